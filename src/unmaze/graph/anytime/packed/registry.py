"""The packed registry. If a guard fails on a node, Python expands that node alone."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf, nan, nextafter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....compiler.functions import Functions
from ....compiler.marshalling.arrays import address
from ....compiler.reuse.program_cache import Inputs
from ....model.scores import Incumbent
from ....problem import Cost, Problem, State, starts_of
from ....rounding import farthest_tie
from ....runtime.options import Options
from ....runtime.search import UNLIMITED
from ...packed.counts import EdgeArrays
from ...packed.expander import EXPAND, Expander
from ...packed.layout import Layout
from ...packed.rounds import Rounds
from ...packed.space import PackedSpace
from ...space import Needs, Work, finished, lineage
from ..criteria import Criterion
from ..record import Record, least
from ..registry import Layer, Registry
from .expander import (
    COST,
    ESTIMATE,
    TYING_COST,
    NodeExpander,
    as_resource,
    assessed,
    cost_of_solution,
    paid_after,
    resources_of,
    stored_words,
)
from .fronts import REMOVES
from .heap import Heap
from .pending import Pending
from .store import NodeStore, NodeWorkspace, bits_of


def no_group(state: State) -> int:
    return 0


def at_least(cost: Cost | None) -> float | None:
    """The least float that is not below a cost, which may be a `Fraction` or a huge integer."""
    if cost is None or isinstance(cost, float):
        return cost
    if abs(cost) > 1e308:
        return inf if cost > 0 else -1e308
    return nextafter(float(cost), inf) if float(cost) < cost else float(cost)


class NodeSpace(PackedSpace):
    """The packed space of a registry. Its key is a state's group, and its kernel follows the criterion."""

    store: NodeStore

    def __init__(
        self, problem: Problem, criterion: Criterion, options: Options, samples: list[State]
    ) -> None:
        starts, dominance = starts_of(problem), criterion.dominance
        key = dominance.group if dominance else problem.key if criterion.has_groups else no_group
        grouped = Problem(starts=starts, moves=problem.moves, goal=problem.goal, key=key)
        super().__init__(grouped, options, samples, partial(NodeStore, stored_words(criterion)))
        self.criterion = criterion
        has_goal = problem.goal is not None
        self.open(Needs(goal=has_goal, parents=True, prices=criterion.has_prices, numbers=True), starts)

    def compilers_inputs(self) -> Inputs:
        inputs = super().compilers_inputs()
        return replace(inputs, roots=(inputs.roots, self.criterion))

    def expander(self, older: Layout | None, user: Functions) -> Expander:
        return NodeExpander(self.problem, self.needs, older, user, self.criterion)


class LaterPath:
    """The path to a solution. It is read from the registry on demand, or else before the nodes change."""

    def __init__(self, read: Callable[[], list[State]]) -> None:
        self.read = read

    def __call__(self) -> list[State]:
        self.read = self.read().copy
        return self.read()


class PackedRegistry(Registry):
    """A registry that keeps its nodes as rows of bits, and expands them with compiled code on threads."""

    engine = "native"

    def __init__(self, problem: Problem, record: Record, options: Options, samples: list[State]) -> None:
        self.record, self.criterion, self.max_depth = record, record.criterion, options.max_depth
        self.space = NodeSpace(problem, self.criterion, options, samples)
        self.store, self.notes = self.space.store, self.space.notes
        self.notes.is_reordered = True
        self.pending, self.heap = (
            Pending(self.store, self.criterion.has_groups),
            Heap(self.store.require_room),
        )
        self.store.other_arrays, self.rounds = (
            [self.pending, self.heap],
            Rounds[NodeWorkspace](options.workers),
        )
        self.depths = np.zeros(0, np.uint32)
        """The depth of each node, if there is a `max_depth`."""
        self.roots, self.last_path = 0, LaterPath(list)

    def __len__(self) -> int:
        return self.store.size

    def memory(self) -> int:
        return self.space.memory() + self.depths.nbytes

    def clear(self) -> None:
        self.last_path()
        store, self.cut = self.store, None
        self.space.forgotten, wanted, store.size = self.space.forgotten + store.size, 9 * store.size // 4, 0
        # The next pass is twice as wide, and a table that is made now need not grow.
        has_room = store.options.has_room_for(2 * store.bytes_at(wanted) + 2 * store.other_bytes())
        finished(store.rebuild(max(store.places, wanted * has_room)))

    def close(self) -> None:
        self.last_path()
        self.space.close()

    # A layer

    def layer_after(self, parents: Any, width: int = UNLIMITED) -> Work[Layer]:
        pending, expanded, ceiling = self.pending, self.expanded, at_least(self.record.ceiling)
        while True:
            self.expanded = expanded
            pending.begin(0 if parents is None else len(parents), width, ceiling)
            if parents is None:
                self.offer([(start, 0.0) for start in starts_of(self.space.problem)], 0)
            else:
                yield from self.expand(parents)
            if pending.layout is self.store.layout:  # or else the pending rows are of no use
                return (yield from self.admit(are_starts=parents is None))

    def expand(self, parents: NDArray[np.int64]) -> Work[None]:
        space, store, done = self.space, self.store, 0
        while done < len(parents) and self.pending.layout is store.layout:
            space.review()
            some = range(done, min(len(parents), done + max(1, self.most_expanded - self.expanded)))
            workspaces = [*map(store.workspace, range(self.rounds.workers_for(len(some))))]
            expand = partial(self.expand_chunk, address(parents))
            done, stop = self.rounds.run(some, workspaces, expand, self.hand_over)
            self.expanded += done - some.start
            if stop:
                self.last_path()
                if not (yield from space.recover(stop[0], stop[1].registers)):
                    space.in_python(partial(self.expand_in_python, int(parents[done])))
                    self.expanded, done = self.expanded + 1, done + 1
            if done < len(parents):
                yield

    def expand_chunk(self, parents: int, workspace: NodeWorkspace, chunk: range) -> int:
        """Expand some nodes, and sift their children. Any thread may do this, since it only reads."""
        registers, record = workspace.registers, at_least(self.record.cost)
        registers.cutoff, registers.cutoff_rank = bits_of(*self.pending.cutoff)
        registers.record, registers.record_number = bits_of(nan if record is None else record)[0], -1
        status = workspace.search(EXPAND, chunk, chosen=parents)
        if self.criterion.has_groups:
            registers.count = self.store.on_fronts("sift", registers)
        return status

    def hand_over(self, workspace: NodeWorkspace) -> None:
        registers = workspace.registers
        self.pending.take(workspace.found(registers.count))
        if registers.record_number >= 0:
            self.note_solution(registers.record_number, float(np.int64(registers.record).view(np.float64)))

    def note_solution(self, number: int, cost: float) -> None:
        if self.record.cost is None or cost < self.record.cost:
            self.last_path = LaterPath(partial(self.path_to, number))
            self.record.offer(Incumbent(self.criterion.to_cost(cost), self.last_path))

    def path_to(self, number: int) -> list[State]:
        return self.space.states([*lineage(number, self.space.parent, self.roots)][::-1])

    def expand_in_python(self, number: int) -> None:
        space, criterion, goal = self.space, self.criterion, self.space.problem.goal
        state, cost = space.state(number), float(self.store.numbers[number, COST])
        if goal is None or goal(state):
            self.note_solution(number, cost_of_solution(criterion, state, cost))
            self.last_path()
            if goal is not None:
                return
        children, self.notes.has_labels = space.children_of(space.problem.moves, state), True
        self.offer(
            [(child, paid_after(cost, price) * criterion.has_prices) for child, price in children], number
        )

    def offer(self, children: list[tuple[State, float]], parent: int) -> None:
        """Do in Python what the kernel does for some states, each of which comes with the cost paid."""
        states, numbers, criterion = [], [], self.criterion
        for state, paid in children:
            is_open, cost, estimate, rank = assessed(criterion, state, paid)
            if is_open and not (estimate, rank) >= self.pending.cutoff:
                resources = map(as_resource, resources_of(criterion, state))
                numbers.append([cost, *resources, estimate, rank, farthest_tie(cost, 1)])
                states.append(state)

        def take(count: int) -> Work[EdgeArrays]:
            workspace = self.store.workspace()
            workspace.offered[:count], numbers[:count] = numbers[:count], []
            if self.pending.layout is self.store.layout:
                left = self.store.on_fronts("sift", workspace.registers) if criterion.has_groups else count
                self.pending.take(workspace.found(left))
            return EdgeArrays(workspace.sources[:0], workspace.hashes[:0])
            yield

        self.space.add(states, parent, take)

    def admit(self, are_starts: bool) -> Work[Layer]:
        store, found = self.store, self.pending.select()
        if self.max_depth is not None:
            depths = np.zeros_like(found.parents) if are_starts else self.depths[found.parents] + 1
            if (is_deep := depths > self.max_depth).any():
                self.cut = least(self.cut, float(found.numbers[is_deep, ESTIMATE].min()))
                found = found.at(np.flatnonzero(~is_deep))
        ceiling = at_least(self.record.ceiling)
        if ceiling is not None and (is_useless := found.numbers[:, ESTIMATE] >= ceiling).any():
            found = found.at(np.flatnonzero(~is_useless))
        first, count = store.size, len(found.rows)
        while first + count > store.places:
            yield from store.grow()
        table = store.table()
        table.size = first
        store.insert(table, found, REMOVES * self.criterion.has_groups)
        store.size, self.priorities = table.size, found.numbers[:, ESTIMATE:TYING_COST]
        self.roots = count if are_starts else self.roots
        if self.max_depth is not None:
            self.depths = (
                np.resize(self.depths, store.places) if len(self.depths) < store.size else self.depths
            )
            self.depths[first : store.size] = 0 if are_starts else self.depths[found.parents] + 1
        lowest = float(self.priorities[:, 0].min()) if count else None
        return Layer(np.arange(first, first + count), lowest, self.pending.dropped)

    # The queue

    def enqueue(self, layer: Layer) -> None:
        self.heap.push(self.priorities, layer.nodes)  # type: ignore[arg-type]

    def dequeue(self, most: int) -> NDArray[np.int64]:
        return self.heap.pop(most, self.store.links)

    def first_estimate(self) -> float | None:
        self.heap.pop(0, self.store.links)
        return self.heap.first_estimate
