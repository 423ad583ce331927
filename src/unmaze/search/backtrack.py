"""Backtracking in the interpreter: the plain method, and the reference for every kernel."""

from functools import partial

from ..errors import InputError, Limit
from ..problem import Problem, State
from ..runtime.memory import mean_size
from ..runtime.tree import Job, Position, Task, Walk, Want

CYCLE_DEPTH = 1_000_000
"""With no `max_depth`, a path this long is taken for a cycle."""


def interpreted_job(problem: Problem, want: Want, max_depth: int | None) -> Job:
    return Job(partial(Backtrack, problem, want, max_depth), nodes_per_second=3e5)


class Backtrack(Walk):
    """The stack has a level for each depth: (parent, its number of children, those not yet visited).

    The children to visit are kept last first, so that the next one is a `pop` away.
    """

    needs_caller = True

    def __init__(self, problem: Problem, want: Want, max_depth: int | None, task: Task) -> None:
        super().__init__(task)
        self.problem, self.want, self.max_depth = problem, want, max_depth
        self.stack: list[tuple[State, int, list[State]]] = []
        self.ends: list[int] = []
        floor = len(task.stop) - 1
        parent = None
        for depth, index in enumerate((0, *task.first[1:])):
            children = [*problem.moves(parent)] if depth else [problem.start]
            if index >= len(children):
                raise InputError("moves gave other children than before for the same state: it must be pure")
            following = index if depth == len(task.first) - 1 else index + 1
            end = following if depth < floor else task.stop[-1] if depth == floor else len(children)
            self.stack.append((parent, len(children), children[following:end][::-1]))
            self.ends.append(min(end, len(children)))
            parent = children[index]

    def advance(self, budget: int) -> None:
        moves, goal, stack = self.problem.moves, self.problem.goal, self.stack
        assert goal is not None
        deepest = CYCLE_DEPTH - 1 if self.max_depth is None else self.max_depth
        counting = self.want == "count"
        todo = stack[-1][2]
        visited = found = 0
        try:
            while visited < budget:
                visited += 1
                state = todo.pop()
                if goal(state):
                    found += 1
                    if not counting:
                        self.keep(state)
                        budget = 0  # the caller may want no more
                elif children := [*moves(state)]:
                    if len(stack) <= deepest:
                        children.reverse()
                        stack.append((state, len(children), children))
                        todo = children
                        continue
                    self.too_deep()
                while not todo:
                    stack.pop()
                    if not stack:
                        self.done = True
                        return
                    todo = stack[-1][2]
        finally:
            self.nodes += visited
            self.found += found

    def position(self) -> Position:
        widths = [width for _, width, _ in self.stack]
        ends = self.ends[: len(self.task.stop)] + widths[len(self.task.stop) :]
        path = [end - len(todo) - 1 for end, (_, _, todo) in zip(ends, self.stack)]
        path[-1] += 1
        return Position((self.task.first[0], *path[1:]), widths)

    def memory(self) -> int:
        levels = self.stack[:: 1 + len(self.stack) // 8]
        sizes = [
            160 + mean_size([parent]) + len(todo) * (8 + mean_size(todo[-2:])) for parent, _, todo in levels
        ]
        return len(self.stack) * sum(sizes) // max(len(sizes), 1)

    def keep(self, solution: State) -> None:
        self.solutions.append(solution)
        if self.want == "first":
            self.path = [parent for parent, _, _ in self.stack[1:]] + [solution]

    def too_deep(self) -> None:
        if self.max_depth is None:
            raise endless_path()
        self.cut = True


def endless_path() -> Limit:
    return Limit(
        "max_depth",
        f"a path of {CYCLE_DEPTH:,} steps is taken for a cycle. Backtracking remembers no states: "
        "use shortest or explore, or give a max_depth",
    )
