"""Iterative-deepening A* (Korf, 1985): backtrack up to a limit on cost plus heuristic, then raise the limit.

A node of the tree is (state, cost so far). The next limit is the least estimate that was beyond this one.
If all costs differ, that adds only one node in each round. So after a round that has added few, the limit
is raised further, and a round goes on past a goal until it has the cheapest (Sarkar et al., 1991).
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..model.heuristic import Heuristic, still_to_pay
from ..model.scores import Incumbent
from ..problem import Cost, Move, Problem, State, added, price_of, priced, remembered, starts_of, state_of
from ..rounding import farthest_tie
from ..runtime.findings import Findings
from ..runtime.search import Search
from ..runtime.sweep import Sweep
from ..runtime.tree import Job, Task
from .backtrack import Backtrack, Tree, Visitor

FEW_NODES = 200


def with_costs(problem: Problem, keeps_moves: bool) -> Problem:
    """The problem with (state, cost) nodes. With `keeps_moves`, a move's label is the user's own `Move`."""
    moves, goal, key = problem.moves, problem.goal, problem.key

    def paying(node: tuple[State, Cost]) -> Iterator[tuple[State, Cost]]:
        for child, price in priced(moves, node[0]):
            yield child, added(node[1], price)

    def labelling(node: tuple[State, Cost]) -> Iterator[Any]:
        state, paid = node
        for move in moves(state):
            if type(move) is not Move:
                yield move, paid + 1
            elif (price := price_of(state, move)) is not None:
                yield Move((move.state, added(paid, price)), price, move)

    def is_goal(node: tuple[State, Cost]) -> object:
        return goal(node[0])  # type: ignore[misc]

    def name(node: tuple[State, Cost]) -> Any:
        return node[0] if key is None else key(node[0])

    starts = [(start, 0) for start in starts_of(problem)]
    return Problem(starts=starts, moves=labelling if keeps_moves else paying, goal=is_goal, key=name)


def estimate(heuristic: Heuristic | None, node: tuple[State, Cost]) -> Any:
    """A node's cost plus heuristic; negative if no goal can be reached. This function is also compiled."""
    state, paid = node
    if heuristic is None:
        return paid
    left = still_to_pay(heuristic, state, paid)
    return left if left < 0 else paid + left


@dataclass(frozen=True)
class Estimating(Visitor):
    """The visitor for IDA*, which prunes each node whose cost plus heuristic is over the round's limit."""

    heuristic: Heuristic | None
    prunes = True

    def findings(self, problem: Problem) -> "Round":
        return Round()

    def walk(self) -> "type[Bounded]":
        return Bounded

    def native_walk(self) -> Any:
        from .native.ida import NativeBounded

        return NativeBounded


class Round(Findings):
    """The findings of one round of IDA*: its limit, and the cheapest path found so far."""

    may_end_search = True

    def __init__(self) -> None:
        super().__init__()
        self.lock = threading.Lock()
        self.proved: Cost = 0
        """A lower bound on the cost of any path to a goal."""
        self.limit: Cost = 0
        self.beyond: Cost | None = None
        """The least estimate past the limit."""
        self.cost: Cost | None = None
        self.path: list[Any] = []

    @property
    def is_settled(self) -> bool:
        return self.cost is not None and self.cost <= farthest_tie(self.proved, 1)

    def note_beyond(self, estimate: Cost) -> None:
        with self.lock:
            self.beyond = estimate if self.beyond is None else min(self.beyond, estimate)

    def offer_path(self, path: list[Any]) -> None:
        with self.lock:
            _, cost = state_of(path[-1])
            if self.cost is None or cost < self.cost:
                self.cost, self.path = cost, path


class Bounded(Backtrack):
    """A walk for one round of IDA*, in the interpreter. Its `found` counts the nodes that it expands."""

    findings: Round

    def __init__(self, tree: Tree, task: Task, above: Sequence[State] = ()) -> None:
        super().__init__(tree, task, above)
        assert tree.problem.key is not None
        self.name = tree.problem.key
        self.on_path = {remembered(self.name(state_of(child))): child for child in self.ancestors()}

    def examiner(self) -> Callable[[State], object]:
        this, goal, on_path = self.findings, self.tree.problem.goal, self.on_path
        assert goal is not None and isinstance(self.tree.visitor, Estimating)
        heuristic, above = self.tree.visitor.heuristic, len(self.above) - 1

        def is_leaf(node: State) -> object:
            child, least = self.as_given(node) if self.move else node, estimate(heuristic, node)
            if least < 0 or (this.cost is not None and least >= this.cost):
                return True
            if least > this.limit:
                if this.beyond is None or least < this.beyond:
                    this.note_beyond(least)
                return True
            while len(on_path) > above + len(self.stack):
                on_path.popitem()
            if (name := remembered(self.name(node))) in on_path:
                return True
            on_path[name] = child
            if goal(node):
                this.offer_path([*on_path.values()])
                return True
            self.found += 1
            return False

        return is_leaf


class Deepening(Search):
    """The IDA* search: a series of sweeps, each with a higher limit on cost."""

    is_depth_first = True

    def __init__(self, job: Job, workers: int) -> None:
        self.job, self.workers, self.engine, self.notes = job, workers, job.engine, job.notes
        self.expanded, self.nodes_before, self.last_size = 0, 0, 0
        self.extra: Cost = 0
        """The amount by which the limit exceeds the proved lower bound."""
        self.met: list[State] = []
        self.begin(0)

    def begin(self, proved: Cost) -> None:
        self.sweep = Sweep(self.job, "count", self.workers)
        assert isinstance(self.sweep.findings, Round)
        self.round = self.sweep.findings
        self.round.proved, self.round.limit = proved, farthest_tie(added(proved, self.extra), 1)

    def advance(self, nodes_left: int) -> None:
        sweep, this, before = self.sweep, self.round, self.sweep.total
        sweep.advance(nodes_left)
        self.nodes, self.expanded = self.nodes_before + sweep.nodes, self.expanded + sweep.total - before
        self.met = sweep.samples() or self.met
        if this.is_settled or (sweep.done and (this.cost is not None or this.beyond is None)):
            self.done = True
        elif sweep.done and this.beyond is not None:
            is_slow = FEW_NODES < sweep.nodes < 1.5 * self.last_size
            self.extra = 2 * self.extra + (this.beyond - this.limit) if is_slow else self.extra // 2
            self.nodes_before, self.last_size = self.nodes, sweep.nodes
            self.begin(this.beyond)

    def incumbent(self) -> Incumbent | None:
        """The cheapest path so far, in the states and the moves of the user's problem."""
        if not (path := self.round.path):
            return None
        if self.notes.is_compiled:
            return Incumbent(self.round.cost, lambda: [state_of(node)[0] for node in path])
        return Incumbent(
            self.round.cost,
            lambda: [child.label if type(child) is Move else child[0] for child in path],
            True,
        )

    @property
    def least_cost(self) -> Cost:
        return self.round.proved

    def samples(self) -> list[State]:
        return self.met

    def memory(self) -> int:
        return self.sweep.memory()
