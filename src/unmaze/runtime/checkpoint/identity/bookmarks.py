"""A solution as plain numbers, from which another process can find it again."""

from typing import Any

from ....errors import InputError
from ....problem import Problem, State, starts_of, state_of
from ...puzzle import Puzzle
from ...tree import Task
from .behaviour import Behaviour


def bookmark(problem: Problem, path: list[State]) -> tuple[tuple[int, ...], str]:
    """The index of each state of a path among its siblings, and the witness for those indices."""
    if isinstance(problem, Puzzle):
        return tuple(problem._indices(path[-1])), ""
    behaviour = Behaviour(problem)
    states, indices = starts_of(problem), list[int]()
    for wanted in behaviour.digests(path):
        if indices:
            states = behaviour.children(states[indices[-1]]).states
        if wanted not in (digests := behaviour.digests(states)):
            raise InputError("moves gave other children than before for the same state: it must be pure")
        indices.append(digests.index(wanted))
    return tuple(indices), behaviour.witness(tuple(indices))


def path_at(problem: Problem, mark: Any) -> list[State]:
    indices, witness = mark
    if isinstance(problem, Puzzle):
        return [problem._chosen(indices)]
    (task,) = Behaviour(problem).localized(Task(indices, (*indices[:-1], indices[-1] + 1), witness=witness))
    path = [starts_of(problem)[task.first[0]]]
    for index in task.first[1:]:
        path.append(state_of([*problem.moves(path[-1])][index]))
    return path
