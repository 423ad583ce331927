"""Backtracking in the interpreter, in a form that can pause, resume and be cut into tasks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from ..errors import InputError, Limit
from ..problem import Move, Problem, State, starts_of, state_of
from ..runtime.findings import Findings
from ..runtime.memory import all_children, lister, mean_size
from ..runtime.search import Notes, users_stop
from ..runtime.tree import Job, Position, Root, Task, Walk, Want

CYCLE_DEPTH = 1_000_000
"""With no `max_depth`, a path this long is assumed to be a cycle."""
MOST_SAMPLES = 200


class Visitor(ABC):
    """The work that a search does at each node, when that is more than testing the goal."""

    prunes = False
    """Whether the findings of one walk let other walks skip nodes."""
    is_serial = False
    """Whether each node depends on all before it, so that threads are of no use."""

    @property
    def functions(self) -> dict[str, Any]:
        """The user's functions, by the names of the verb's arguments."""
        return {}

    @abstractmethod
    def findings(self, problem: Problem) -> Findings: ...

    @abstractmethod
    def walk(self) -> "type[Backtrack]": ...

    @abstractmethod
    def native_walk(self) -> Any: ...


@dataclass(frozen=True)
class Tree:
    """A tree to search: the problem, its roots, the depth limit and the kind of answer that is wanted."""

    problem: Problem
    want: Want
    max_depth: int | None
    roots: list[Root]
    visitor: Visitor | None = None
    notes: Notes = field(default_factory=Notes)

    @classmethod
    def of(cls, problem: Problem, want: Want, max_depth: int | None, visitor: Visitor | None = None) -> Self:
        return cls(problem, want, max_depth, [*map(Root, starts_of(problem))], visitor)

    def walk(self, task: Task, above: Sequence[State] = ()) -> "Backtrack":
        """An interpreted walk of a task. If this tree is a subtree, `above` has its root's ancestors."""
        return (self.visitor.walk() if self.visitor else Backtrack)(self, task, above)

    @property
    def whole(self) -> Task:
        return Task(stop=(len(self.roots),))

    @property
    def deepest(self) -> int:
        return CYCLE_DEPTH - 1 if self.max_depth is None else min(self.max_depth, 1 << 40)


def interpreted_job(tree: Tree) -> Job:
    return Job(tree.walk, tasks=[tree.whole], notes=tree.notes, nodes_per_second=3e5)


class Backtrack(Walk):
    """Backtracking through one task, in the interpreter.

    The stack has a level for each depth: (parent, its number of children, those not yet visited).

    The children to visit are in reverse order, so that `pop` gives the next one. They and the parent are
    as `moves` gave them, bare or in a `Move`.
    """

    needs_caller = True

    def __init__(self, tree: Tree, task: Task, above: Sequence[State] = ()) -> None:
        super().__init__(task)
        self.tree, self.above = tree, above
        self.stack: list[tuple[State, int, list[State]]] = []
        self.ends: list[int] = []
        self.move: Move | None = None
        """The latest child that was a `Move`."""
        self.safe_depth = tree.deepest - max(root.depth for root in tree.roots)
        floor = len(task.stop) - 1
        parent = None
        for depth, index in enumerate(task.first):
            children = self.children_of(state_of(parent)) if depth else [root.state for root in tree.roots]
            if index >= len(children):
                raise InputError("moves gave other children than before for the same state: it must be pure")
            following = index if depth == len(task.first) - 1 else index + 1
            end = following if depth < floor else task.stop[-1] if depth == floor else len(children)
            self.stack.append((parent, len(children), children[following:end][::-1]))
            self.ends.append(min(end, len(children)))
            parent = children[index]

    def children_of(self, state: State) -> list[Any]:
        return all_children(self.tree.problem.moves(state), self.tree.notes)

    def as_given(self, state: State) -> Any:
        """The state that is being visited, as `moves` gave it. Call this at most once for each visit."""
        move, self.move = self.move, None
        return move if move and move.state is state else state

    def ancestors(self) -> list[Any]:
        return [*self.above, *(parent for parent, _, _ in self.stack[1:])]

    def examiner(self) -> Callable[[State], object]:
        """Make the test for states that must not be expanded. A subclass's test also updates `found`."""
        assert self.tree.problem.goal is not None
        return self.tree.problem.goal

    def advance(self, budget: int) -> None:
        try:
            next(self.stream(budget, yields=False), None)
        except RuntimeError as error:
            if stop := users_stop(error):
                raise stop from None
            raise

    def stream(self, budget: int, yields: bool = True) -> Iterator[State]:
        """Visit up to `budget` nodes. If it `yields` the solutions, no user code runs ahead of the reader."""
        moves, is_leaf, stack = self.tree.problem.moves, self.examiner(), self.stack
        safe_depth, keeps, listed = self.safe_depth, self.tree.want != "count", lister(self.tree.notes)
        todo = stack[-1][2]
        visited, found, is_last = 0, 0, False
        self.sample(state_of(todo[-1]))
        try:
            for visited in range(1, budget + 1):  # noqa: B007
                child = state = todo.pop()
                if type(child) is Move:
                    state, self.move = child.state, child
                if is_leaf(state):
                    if not found:
                        self.sample(state)
                    found += 1
                    if yields:
                        yield state
                    elif is_last := keeps:  # stop here, since the caller may want no more solutions
                        self.keep(child)
                elif (children := listed(moves(state))) and (
                    len(stack) <= safe_depth or self.may_go_deeper()
                ):
                    children.reverse()
                    stack.append((child, len(children), children))
                    todo = children
                    continue
                while not todo:
                    stack.pop()
                    if not stack:
                        self.done = True
                        return
                    todo = stack[-1][2]
                if is_last:
                    return
        finally:
            self.nodes += visited
            self.found += 0 if self.tree.visitor else found

    def sample(self, state: State) -> None:
        if len(self.samples) < MOST_SAMPLES:
            self.samples += [state, state_of(self.stack[-1][0])] if len(self.stack) > 1 else [state]

    def position(self) -> Position:
        widths = [width for _, width, _ in self.stack]
        ends = self.ends[: len(self.task.stop)] + widths[len(self.task.stop) :]
        path = [end - len(todo) - 1 for end, (_, _, todo) in zip(ends, self.stack)]
        path[-1] += 1
        return Position(tuple(path), widths)

    @property
    def roots_begun(self) -> int:
        return self.ends[0] - len(self.stack[0][2])

    def frontier(self) -> list[Root]:
        above = self.tree.roots[self.roots_begun - 1].depth
        levels = [*enumerate(self.stack)][:0:-1]
        below = [
            Root(state_of(child), above + depth) for depth, (_, _, todo) in levels for child in todo[::-1]
        ]
        return below + self.tree.roots[self.roots_begun :]

    def open_states(self) -> Iterator[tuple[State, bool]]:
        for depth, (parent, _, todo) in enumerate(self.stack):
            if depth:
                yield state_of(parent), True
            for child in todo:
                yield state_of(child), False

    def memory(self) -> int:
        levels = self.stack[:: 1 + len(self.stack) // 8]
        sizes = [
            160 + mean_size([parent]) + len(todo) * (8 + mean_size(todo[-2:])) for parent, _, todo in levels
        ]
        return len(self.stack) * sum(sizes) // max(len(sizes), 1)

    def keep(self, solution: Any) -> None:
        self.solutions.append(state_of(solution))
        if self.tree.want == "first":
            self.path = [*self.ancestors(), solution]

    def may_go_deeper(self) -> bool:
        if self.tree.roots[self.roots_begun - 1].depth + len(self.stack) <= self.tree.deepest:
            return True
        if self.tree.max_depth is None:
            raise endless_path()
        self.cut = True
        return False


def endless_path() -> Limit:
    return Limit(
        "max_depth",
        f"a path of {CYCLE_DEPTH:,} steps is taken for a cycle. Backtracking remembers no states: "
        "use shortest or explore, or give a max_depth",
    )
