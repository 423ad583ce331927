"""The results of a problem's functions: on seeded probes, and along the path of a task.

A set has another order in each process, so children are compared in *canonical* order, that of their digests.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from random import Random
from typing import Any, NamedTuple, TypeAlias

from ....errors import InputError
from ....problem import Problem, State, starts_of, state_of
from ...tree import Path, Position, Task
from .description import Description, attributes, digest

Functions: TypeAlias = Mapping[str, Callable[[State], object] | None]
"""A verb's own functions of a state, by the names of its arguments."""

DEEPEST_DIVE = 200
MOST_RANKS = 10_000
"""A `Task.witness` lists the order of the children along its path, if there are this many or fewer."""
UNSTEADY = "unsteady"
UNVISITED = "^"
"""Marks a witness made with no call on its path's last node, where a user's function might never return."""


class Siblings(NamedTuple):
    """The children of a node as `moves` gave them."""

    states: list[State]
    digests: list[str]

    def canonical(self) -> list[int]:
        return sorted(range(len(self.states)), key=self.digests.__getitem__)


class Behaviour:
    """Calls the user's functions on states, and makes digests of their results.

    An exception counts as a result. The search will raise it itself, if it ever reaches that state.
    """

    def __init__(self, problem: Problem, functions: Functions | None = None) -> None:
        self.problem = problem
        self.functions = [f for _, f in sorted({"key": problem.key, **(functions or {})}.items()) if f]
        self.shared = shared_parts(problem.start)

    def starts(self) -> Siblings:
        starts = starts_of(self.problem)
        return Siblings(starts, self.digests(starts) if len(starts) > 1 else ["start"])

    def digests(self, states: list[State]) -> list[str]:
        return [Description(state, named=self.shared).digest for state in states]

    def children(self, state: State) -> Siblings:
        try:
            states = [*map(state_of, [*self.problem.moves(state)])]
        except Exception:
            return Siblings([], ["raises"])
        return Siblings(states, self.digests(states))

    def values(self, state: State) -> tuple[bool, str]:
        """Whether the search ends at a state, and a digest of the results there, except from `moves`."""
        goal = self.problem.goal
        ends = goal is not None and outcome(lambda state: bool(goal(state)), state)
        values = [ends, *(outcome(function, state) for function in self.functions)]
        return bool(ends), Description(values).digest

    def probes(self, max_depth: int | None) -> Iterator[tuple[State, str]]:
        """Yield states with digests of their results, along seeded random descents that repeat no node."""
        random = Random(0).random  # the one method that is the same in every version of Python
        unseen, width = {0: self.starts().states}, 0
        while unseen:
            top = sorted(unseen)[int(random() * len(unseen))]
            for depth in range(top, top + DEEPEST_DIVE):
                # After its first step, a dive goes on with a child of the last node.
                at = int(random() * (len(unseen[depth]) if depth == top else width))
                state = unseen[depth].pop(-1 - at)
                if not unseen[depth]:
                    del unseen[depth]
                ends, values = self.values(state)
                siblings = Siblings([], []) if ends else self.children(state)
                yield state, digest(" ".join([values, *sorted(siblings.digests)]))
                if not (width := len(siblings.states)) or depth == max_depth:
                    break
                unseen.setdefault(depth + 1, []).extend(siblings.states[at] for at in siblings.canonical())

    def witness(self, path: Path, mark: str = UNVISITED) -> str:
        """A path's witness: a digest of its states, a digest of their order, and each depth's order."""
        seen, orders, steady, _ = self.follow(path, lambda depth, order: path[depth], mark)
        if not steady:
            return UNSTEADY
        spelled = [",".join(map(str, order)) for order in orders] * (sum(map(len, orders)) <= MOST_RANKS)
        return " ".join([seen, digest(str(orders)), *spelled])

    def localized(self, task: Task) -> list[Task]:
        """The nodes of a task from another process, as tasks in the order that children have in this one."""
        if task.witness == UNSTEADY:
            raise InputError(
                "the children of one state, or their order, changed from call to call, "
                "so this search cannot go on in another run: moves must be pure, and sort any set of objects"
            )
        mark = UNVISITED if task.witness.startswith(UNVISITED) else ""  # format 2 had no mark
        if (witness := self.witness(task.first, mark)) == task.witness:
            return [task]
        expected, _, *spelled = task.witness.split(" ")
        if not spelled or witness == UNSTEADY:
            raise InputError(
                "moves gives other children than when this search was begun, or gives them in another order. "
                "If it loops over a set of strings, sort that set, or fix PYTHONHASHSEED"
            )
        ranks = [{int(index): rank for rank, index in enumerate(order.split(","))} for order in spelled]

        def moved(depth: int, order: list[int]) -> int:
            return order[ranks[depth][task.first[depth]]] if len(order) == len(ranks[depth]) else len(order)

        seen, orders, steady, path = self.follow(task.first, moved, mark)
        if seen != expected or not steady:
            raise InputError(
                "this is another problem than when the search was begun: "
                "its functions give other results on the way to where it stopped"
            )
        tasks = []
        for depth, left, share in Position(task.first, [*map(len, orders)]).pending(task):
            indices = sorted(orders[depth][ranks[depth][index]] for index in left)
            for _, run in groupby(enumerate(indices), lambda pair: pair[1] - pair[0]):
                stretch, above = [index for _, index in run], path[:depth]
                first, stop = (*above, stretch[0]), (*above, stretch[-1] + 1)
                tasks.append(Task(first, stop, task.weight, share * len(stretch)))
        return tasks

    def follow(
        self, path: Path, choose: Callable[[int, list[int]], int], mark: str
    ) -> tuple[str, list[list[int]], bool, Path]:
        """Go down as far as `path` does, by the children that `choose` picks from their canonical order.

        Gives a digest of what was seen, each order, whether second calls agreed, and the path taken.
        """
        siblings, seen, orders, steady, taken = self.starts(), "", [], True, []
        for depth in range(len(path)):
            orders.append(siblings.canonical())
            seen = digest(" ".join([seen, *sorted(siblings.digests)]))
            if (index := choose(depth, orders[-1])) >= len(siblings.states):
                break
            taken.append(index)
            state = siblings.states[index]
            is_last = depth == len(path) - 1
            seen = digest(f"{seen} {siblings.digests[index]} {mark * is_last or self.values(state)[1]}")
            if not is_last:
                siblings = self.children(state)
                steady = steady and (
                    len(siblings.states) < 2 or self.children(state).digests == siblings.digests
                )
        return mark + seen, orders, steady, tuple(taken)


def shared_parts(start: State) -> list[tuple[Any, str]]:
    """Objects that a start may hand down to every state, such as the puzzle itself with its memos."""
    parts = enumerate(start) if isinstance(start, tuple) else attributes(start).items()
    return [
        (part, f"start.{name}")
        for name, part in parts
        if attributes(part) and inspect.getattr_static(part, "__hash__") in (None, object.__hash__)
    ]


def outcome(function: Callable[[State], Any], state: State) -> Any:
    try:
        return function(state)
    except Exception:
        return "raises"
