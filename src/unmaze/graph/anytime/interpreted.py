"""The registry that the interpreter uses. It is also the reference for the packed one."""

import sys
from collections import deque
from collections.abc import Hashable, Iterable
from functools import partial
from heapq import heappop, heappush
from operator import attrgetter, le
from time import perf_counter
from typing import Any, TypeAlias

from ...model.dominance import Resources, require_hashable
from ...model.scores import Incumbent
from ...problem import Cost, Move, Problem, State, added, price_of, remembered, starts_of
from ...rounding import farthest_tie
from ...runtime.memory import Gauge, lister
from ...runtime.search import STEP_SECONDS, UNLIMITED, Notes
from ..space import Work
from .record import Record, least
from .registry import Layer, Registry, room_for

NODE_BYTES = 330
"""The bytes of a node and its numbers, with its places in a front and in the queue."""
MOST_DOMINATED = 200
ORDER = attrgetter("estimate", "rank")


class Node:
    """A state, the path to it, and its numbers."""

    __slots__ = "child", "cost", "depth", "estimate", "group", "is_dominated", "parent", "rank", "resources"

    def __init__(self, child: Any, parent: "Node | None", cost: Cost, estimate: Cost, rank: Cost) -> None:
        self.child, self.parent, self.depth = child, parent, parent.depth + 1 if parent else 0  # type: ignore[has-type]
        """`child` is the state as `moves` gave it: bare, or in a `Move`."""
        self.cost, self.estimate, self.rank, self.is_dominated = cost, estimate, rank, False
        self.group: Hashable = None
        self.resources: Resources = ()

    @property
    def state(self) -> State:
        return self.child.state if type(self.child) is Move else self.child


Fronts: TypeAlias = dict[Hashable, list[Node]]


def path_to(node: Node | None) -> list[Any]:
    path = []
    while node:
        path.append(node.child)
        node = node.parent
    return path[::-1]


def dominator(node: Node, front: Iterable[Node]) -> Node | None:
    """A node of the front that dominates this one. Only a real saving in cost is worth another expansion."""
    cost, resources = node.cost if type(node.cost) is int else farthest_tie(node.cost, 1), node.resources
    for other in front:
        if other.cost <= cost and all(map(le, other.resources, resources)):
            return other
    return None


def join_front(node: Node, fronts: Fronts) -> None:
    front = [node]
    for other in fronts.get(node.group, ()):
        if node.cost <= other.cost and all(map(le, node.resources, other.resources)):
            other.is_dominated = True
        else:
            front.append(other)
    fronts[node.group] = front


class InterpretedRegistry(Registry):
    """A registry whose nodes are Python's objects, and whose fronts are lists in a dict."""

    engine = "python"

    def __init__(self, problem: Problem, record: Record, max_depth: int | None) -> None:
        self.problem, self.record, self.criterion = problem, record, record.criterion
        self.notes, self.max_depth = Notes(), UNLIMITED if max_depth is None else max_depth
        self.queue: list[tuple[Cost, Cost, int, Node]] = []
        self.queued = 0
        self.dominated = deque[tuple[Node, Node]](maxlen=MOST_DOMINATED)
        """The last children that were dropped as dominated, each with the node that dominates it."""
        self.clear()

    def __len__(self) -> int:
        return len(self.nodes)

    def clear(self) -> None:
        self.fronts: Fronts = {}
        self.nodes: list[Node] = []
        self.pending: list[Node] = []
        parts = ["child", *["group", "resources"] * bool(self.criterion.dominance or self.problem.key)]
        self.cut, self.gauges = None, {attrgetter(part): Gauge() for part in parts}

    def layer_after(self, parents: Any, width: int = UNLIMITED) -> Work[Layer]:
        self.pending, self.pending_fronts, self.width = [], Fronts(), width
        self.ceiling = self.record.ceiling
        self.cutoff: tuple[Cost, Cost] | None = None
        if parents is None:
            self.offer(starts_of(self.problem), None)
        due = perf_counter() + STEP_SECONDS
        for node in parents or ():
            self.expand(node)
            if self.expanded >= self.most_expanded or perf_counter() > due:
                yield
                due = perf_counter() + STEP_SECONDS
        self.select()
        return self.admit()

    def expand(self, node: Node) -> None:
        goal, state = self.problem.goal, node.state
        self.expanded += 1
        if goal is None or goal(state):
            self.record.offer(Incumbent(self.criterion.value(state, node.cost), partial(path_to, node), True))
            if goal is not None:
                return
        self.offer(lister(self.notes, NODE_BYTES)(self.problem.moves(state)), node)

    def offer(self, children: list[Any], parent: Node | None) -> None:
        """Make each child pending, unless it is pruned or dominated."""
        criterion, ceiling, room = self.criterion, self.ceiling, room_for(self.width)
        assess, has_prices = criterion.assess, criterion.has_prices
        for child in children:
            state, paid = child, 0
            if parent and type(child) is Move:
                state, self.notes.has_labels = child.state, True
                if has_prices:
                    if (type(price := child.cost) is not int or price < 0) and (
                        price := price_of(parent.state, child)
                    ) is None:
                        continue
                    paid = added(parent.cost, price)
            elif parent and has_prices:
                paid = parent.cost + 1
            is_open, cost, estimate, rank = assess(state, paid)
            if not is_open or (ceiling is not None and estimate >= ceiling):
                continue
            if self.cutoff is not None and (estimate, rank) >= self.cutoff:
                continue
            node = Node(child, parent, cost, estimate, rank)
            if criterion.has_groups and not self.enters_front(node, state):
                continue
            self.pending.append(node)
            if len(self.pending) >= room:
                self.select()
                self.pending_fronts = {}
                for kept in self.pending:
                    self.pending_fronts.setdefault(kept.group, []).append(kept)

    def enters_front(self, node: Node, state: State) -> bool:
        """Put a child in the front of the pending nodes, unless it is dominated."""
        dominance, key = self.criterion.dominance, self.problem.key
        node.group, node.resources = (
            dominance.exactly(state) if dominance else (key(state) if key else state, ())
        )
        try:
            registered = self.fronts.get(node.group, ())
        except TypeError:
            require_hashable(node.group, state) if dominance else remembered(node.group)
            raise
        if better := dominator(node, registered) or dominator(node, self.pending_fronts.get(node.group, ())):
            self.dominated.append((node, better))
            return False
        join_front(node, self.pending_fronts)
        return True

    def select(self) -> None:
        """Keep the best `width` of the pending nodes, in the order in which they came."""
        self.pending = [node for node in self.pending if not node.is_dominated]
        if len(self.pending) > self.width:
            ranked = sorted(self.pending, key=ORDER)
            self.cutoff, kept = ORDER(ranked[self.width]), {*ranked[: self.width]}
            self.pending = [node for node in self.pending if node in kept]

    def admit(self) -> Layer:
        admitted = []
        for node in self.pending:
            if node.depth > self.max_depth:
                self.cut = least(self.cut, node.estimate)
            elif not self.record.rules_out(node.estimate):
                admitted.append(node)
                if self.criterion.has_groups:
                    join_front(node, self.fronts)
        self.nodes += admitted
        self.pending, lowest = [], min([node.estimate for node in admitted], default=None)
        return Layer(admitted, lowest, self.cutoff and self.cutoff[0])

    def enqueue(self, layer: Layer) -> None:
        for node in layer.nodes:  # type: ignore[attr-defined]
            self.queued += 1
            heappush(self.queue, (node.estimate, node.rank, -self.queued, node))

    def dequeue(self, most: int) -> list[Node]:
        return [heappop(self.queue)[3]]

    def first_estimate(self) -> Cost | None:
        while self.queue and self.queue[0][3].is_dominated:
            heappop(self.queue)
        return self.queue[0][0] if self.queue else None

    def memory(self) -> int:
        size = (len(self.nodes) + len(self.pending)) * NODE_BYTES + 2 * sys.getsizeof(self.fronts)
        for part, gauge in self.gauges.items():
            size += gauge.read(len(self.nodes), map(part, reversed(self.nodes)))
            size += Gauge().read(len(self.pending), map(part, reversed(self.pending)))
        return size

    def samples(self) -> list[State]:
        return [node.state for node in self.nodes[:: 1 + len(self.nodes) // 64]]

    def close(self) -> None:
        self.fronts, self.pending_fronts, self.queue = {}, {}, []
