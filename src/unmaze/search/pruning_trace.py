"""`trace` for the searches that skip states: branch and bound, a beam, and best-first search with dominance.

The algorithms of `plain` get nodes in the place of states, so that each event knows its path and its numbers.
"""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from math import inf
from operator import le
from typing import Any, ClassVar, Literal

from ..errors import Limit
from ..graph.anytime.criteria import negated
from ..model.dominance import Dominance, DominanceFunction, Resources, require_hashable
from ..model.heuristic import Heuristic, require_admissible, still_to_pay
from ..model.scores import measured
from ..plain.a_star_with_dominance import a_star_with_dominance
from ..plain.beam_search import beam_search
from ..plain.best_first import best_first
from ..plain.branch_and_bound import branch_and_bound
from ..problem import (
    Cost,
    Move,
    Problem,
    State,
    added,
    plain_number,
    price_of,
    remembered,
    starts_of,
    state_of,
)
from ..results import Event, PruningEvent
from ..rounding import farthest_tie
from ..runtime.memory import all_children, mean_size
from ..runtime.tree import branches_cut
from ..tree.backtrack import CYCLE_DEPTH, endless_path
from ..tree.best import Objective
from .trace import STATE_BYTES, Tracer, is_less


@dataclass(eq=False, slots=True)
class Node:
    """A state, the path to it, and its numbers as the user's functions give them."""

    state: State
    parent: "Node | None"
    price: Cost
    """The cost of the move to this node. It is 0 in a search for the best score."""
    label: Any = None
    """The label of that move, until the first event at this node has taken it."""
    left: Cost = 0
    """What the heuristic adds to `value`."""
    value: Any = None
    """The cost of the path, or the score once that is needed."""
    bound: Any = None
    group: Hashable = None
    resources: Resources | None = None


class PruningTracer(Tracer):
    """Traces a search for the best score, if it has an `objective`, and otherwise for the least cost."""

    search: ClassVar[Literal["best", "best-first", "beam"]]

    def __init__(
        self,
        problem: Problem,
        max_depth: int | None,
        objective: Objective | None,
        heuristic: Heuristic | None,
        dominance: DominanceFunction | None,
    ) -> None:
        super().__init__(problem, max_depth)
        self.objective, self.heuristic = objective, heuristic
        self.dominance = Dominance.of(dominance, problem.start) if dominance else None
        self.has_groups = bool(dominance or problem.key or not objective)
        self.goal = None if (goal := problem.goal) is None else lambda node: goal(node.state)
        self.fronts: dict[Hashable, list[Node]] = {}
        """For each group, the nodes that may dominate others."""
        self.record: Any = None
        self.found = self.width = 0
        self.is_cut = self.was_cut = False
        """Whether `max_depth` has cut the children of the current state, and of any state so far."""

    @abstractmethod
    def algorithm(self, roots: list[Node]) -> Iterator[tuple[Any, ...]]: ...

    @abstractmethod
    def keeps(self, kind: str, node: Node) -> bool:
        """Take note of a step, and say whether it is an event."""

    def events(self) -> Iterator[Event]:
        roots = self.assessed([Node(start, None, 0) for start in starts_of(self.problem)])
        for kind, node, depth, *_ in self.algorithm(roots):
            if not self.keeps(kind, node):
                continue
            if kind == "solution":
                self.found += 1
                if self.heuristic:
                    require_admissible(self.heuristic, node.state, 0, node.value)
            event = PruningEvent(kind, node.state, depth)
            vars(event)["_label"], node.label = node.label, None
            event.cost = None if self.objective else node.value
            event.bound, event.record, event.width = node.bound, self.record, self.width or None
            event.value = self.value(node) if kind in ("solution", "record", "dominated") else None
            event._node, event._dominator = node, self.dominator(node) if kind == "dominated" else None
            event._search, event._aim = self.search, self.objective.name if self.objective else "cost"
            event._priority = (self.estimate(node), self.rank(node)) if kind == "enqueue" else None
            if kind == "record":
                self.record = event.value
            yield event
        if self.was_cut:
            raise branches_cut()

    def assessed(self, nodes: list[Node]) -> list[Node]:
        """Give nodes their bounds, and leave out those from which the heuristic sees no way to a goal."""
        for node in nodes:
            if self.objective is None:
                node.value = added(node.parent.value, node.price) if node.parent else 0
                node.left = still_to_pay(self.heuristic, node.state, node.value) if self.heuristic else 0
                node.bound = node.value + node.left
            elif self.objective.bound:
                node.bound = measured(self.objective.bound, "bound", node.state)
        return [node for node in nodes if node.left >= 0]

    def moves(self, node: Node) -> list[Node]:
        children = []
        for child in all_children(self.problem.moves(node.state), self.notes):
            is_move = type(child) is Move
            price = 0 if self.objective else price_of(node.state, child) if is_move else 1
            if price is not None:
                children.append(Node(state_of(child), node, price, child.label if is_move else None))
        return self.assessed(children)

    def moves_within_depth(self, node: Node) -> list[Node]:
        assert self.event
        children = self.moves(node)
        self.is_cut = bool(children) and self.event.depth == self.max_depth
        self.was_cut |= self.is_cut
        return [] if self.is_cut else children

    def value(self, node: Node) -> Any:
        if node.value is None and self.objective:
            node.value = measured(self.objective.score, self.objective.name, node.state)
        return node.value

    # The numbers of a node as the algorithms take them, for which less is better

    def as_cost(self, value: Any) -> Cost:
        number = plain_number(value)
        return negated(number) if self.objective and self.objective.is_maximum else number

    def cost(self, node: Node) -> Cost:
        return self.as_cost(self.value(node))

    def estimate(self, node: Node) -> Cost:
        return -inf if node.bound is None else self.as_cost(node.bound)

    def rank(self, node: Node) -> Cost:
        """The order among equal estimates, which is that of the real searches."""
        if self.objective is None:
            return node.left
        if self.goal and not self.has_groups:
            return 0  # only solutions need have a score
        return cost if (cost := self.cost(node)) > self.estimate(node) else negated(cost)

    def place(self, node: Node) -> tuple[Hashable, Resources]:
        """A node's group and its resources. Without `dominance`, the group is the key or the state."""
        if node.resources is None:
            state, key = node.state, self.problem.key
            if self.dominance:
                node.group, node.resources = self.dominance.exactly(state)
                require_hashable(node.group, state)
            else:
                node.group, node.resources = remembered(key(state) if key else state), ()
        return node.group, node.resources

    def dominator(self, node: Node) -> Node | None:
        (group, resources), cost = self.place(node), farthest_tie(self.cost(node), 1)
        for other in self.fronts.get(group, ()):
            if self.cost(other) <= cost and all(map(le, self.place(other)[1], resources)):
                return other
        return None

    def join_front(self, node: Node) -> None:
        self.fronts.setdefault(self.place(node)[0], []).append(node)

    def figures(self) -> dict[str, Any]:
        return {"found": self.found}

    def held(self) -> int:
        """The number of nodes in memory, roughly."""
        return self.nodes

    def memory(self) -> int:
        return self.held() * (STATE_BYTES + mean_size([self.event.state])) if self.event else 0


class BranchAndBoundTracer(PruningTracer):
    """Traces depth-first branch and bound."""

    search = "best"

    def algorithm(self, roots: list[Node]) -> Iterator[tuple[Any, ...]]:
        assert self.objective
        bound, beats = self.objective.bound and (lambda node: node.bound), self.objective.beats_ties
        return branch_and_bound(
            roots, self.moves_within_depth, self.goal, self.value, bound, beats, self.is_dominated
        )

    def is_dominated(self, node: Node) -> bool:
        if self.has_groups and not self.dominator(node):
            self.join_front(node)
            return False
        return self.has_groups

    def moves(self, node: Node) -> list[Node]:
        assert self.event
        children = super().moves(node)
        if children and self.max_depth is None and self.event.depth + 1 == CYCLE_DEPTH:
            raise endless_path()
        return children

    def keeps(self, kind: str, node: Node) -> bool:
        self.nodes += kind == "step in"
        return not (kind == "dead end" and self.is_cut)

    def held(self) -> int:
        assert self.event
        return self.nodes if self.has_groups else self.event.depth


class BestFirstTracer(PruningTracer):
    """Traces A* with dominance; or for a score, best-first branch and bound."""

    search = "best-first"

    def algorithm(self, roots: list[Node]) -> Iterator[tuple[Any, ...]]:
        if self.objective:
            place = self.place if self.has_groups else lambda node: (node, ())
            return best_first(
                roots, self.moves, self.goal, self.cost, self.estimate, place, self.rank, is_less
            )
        return a_star_with_dominance(
            roots,
            lambda node: [(child, child.price) for child in self.moves(node)],
            self.goal or (lambda node: False),
            lambda node: node.left,
            self.place,
        )

    def keeps(self, kind: str, node: Node) -> bool:
        self.nodes += kind == "enqueue"
        if kind == "dequeue" and self.has_groups:
            self.join_front(node)
        return True

    def events(self) -> Iterator[Event]:
        for event in super().events():
            if event.kind == "dequeue" and self.max_depth is not None and event.depth > self.max_depth:
                raise Limit(
                    "max_depth", f"there are states as good as any answer, and deeper than {self.max_depth}"
                )
            yield event


class BeamTracer(PruningTracer):
    """Traces beam search, whose width is 1 in the first pass, and doubles with each pass."""

    search = "beam"

    def algorithm(self, roots: list[Node]) -> Iterator[tuple[Any, ...]]:
        def moves(node: Node) -> list[tuple[Node, Cost]]:
            return [(child, 0) for child in self.moves_within_depth(node)]

        def dominance(node: Node) -> tuple[Hashable, Resources]:
            if not self.has_groups:
                return node, ()
            group, resources = self.place(node)
            return group, (self.cost(node), *resources)

        # A node's own numbers include the cost of its path, so the moves are free.
        return beam_search(roots, moves, self.goal, self.estimate, dominance, self.cost, self.rank, is_less)

    def keeps(self, kind: str, node: Node) -> bool:
        self.nodes += kind == "kept"
        if kind == "new pass":
            self.width, self.fronts, self.was_cut = 2 * self.width or 1, {}, False
        elif kind == "kept" and self.has_groups:
            self.join_front(node)
        return True


TRACERS: dict[str, Callable[..., Tracer]] = {
    "best": BranchAndBoundTracer,
    "best-first": BestFirstTracer,
    "cheapest": BestFirstTracer,
    "beam": BeamTracer,
}
