"""The space that the interpreter uses. It is also the reference for the packed one."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import islice, pairwise
from time import perf_counter
from typing import Any, NamedTuple

from ..errors import Limit
from ..problem import NOT_GIVEN, Cost, Move, Moves, Problem, State, price_of, priced, remembered, state_of
from ..runtime.memory import Gauge, all_children, lister, mean_size
from ..runtime.search import MANY_CHILDREN, STEP_SECONDS, UNLIMITED, Notes, Pace
from .plain_counts import PlainCostCounts, PlainPathCounts
from .space import Column, Edge, Expansion, Needs, Pause, Space, Step, Work

STATE_BYTES, EDGE_BYTES = 100, 400
"""The bytes that the tables take for each new state, and that a step takes for each edge."""


class EdgeLists(NamedTuple):
    """Edges, as two parallel lists of state numbers."""

    sources: list[int]
    targets: list[int]

    def first_into(self, targets: range) -> tuple[int, int] | None:
        return next((edge for edge in zip(*self) if edge[1] in targets), None)


class InterpretedSpace(Space):
    """A space that keeps its states as Python objects, in a list and a set or dict."""

    engine = "python"

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        # Python frees these attributes in order. With the lists last, states and keys are freed in the order
        # that they were made, and not at random. Ctrl-C is then answered several times sooner.
        self.seen: set[Any] = set()
        self.numbers: dict[Any, int] = {}
        """Each key's number. If the algorithm needs no numbers, children go in the smaller `seen`."""
        self.keys: list[Any] = []
        self.table: list[State] = []
        self.parents: list[int] = []
        self.children: list[Any] = []
        """Each state as its parent's `moves` gave it: bare, or in a `Move`."""
        self.columns: list[list[Any]] = []
        self.gauges = Gauge(), Gauge(), Gauge()
        self.testing, self.expanding = Pace(STEP_SECONDS / 2), Pace()

    def open(self, needs: Needs, roots: list[State]) -> None:
        # The steps refer to the search. In a cycle, its memory would wait for the garbage collector.
        self.needs = replace(needs, steps=()) if needs.steps else needs

    def __len__(self) -> int:
        return len(self.table)

    def add(self, states: list[State]) -> None:
        for state in states:
            if (name := remembered(self.key_of(state))) not in self.numbers:
                self.numbers[name] = len(self.table)
                self.seen.add(name)
                self.table.append(state)
                self.parents.append(0)
                self.children.append(NOT_GIVEN)

    def clear(self) -> None:
        for table in self.seen, self.numbers, self.keys, self.table, self.parents, self.children:
            table.clear()

    def forget(self, old: range, kept: range) -> None:
        table, dropped = self.table, len(old) - len(kept)
        table[old.start : old.stop] = table[kept.start : kept.stop : kept.step]
        self.numbers = {self.key_of(table[number]): number for number in range(old.start + len(kept))}
        self.forgotten, self.full = self.forgotten + dropped, self.full - dropped

    def find(self, state: State) -> int | None:
        return self.numbers.get(self.problem.key(state) if self.problem.key else state)

    def states(self, numbers: Sequence[int]) -> list[State]:
        return [self.table[number] for number in numbers]

    def arrivals(self, numbers: Sequence[int]) -> list[Any] | None:
        for parent, number in pairwise(numbers):
            if self.parents[number] != parent or self.children[number] is NOT_GIVEN:
                return None
        return [self.table[numbers[0]], *(self.children[number] for number in numbers[1:])]

    def memory(self) -> int:
        keys = (self.numbers if self.needs.is_numbered else self.keys) if self.problem.key else ()
        moves = self.children if self.notes.has_labels else ()
        items = sum(g.read(len(c), reversed(c)) for g, c in zip(self.gauges, (self.table, keys, moves)))
        items += sum(len(column) * mean_size(column[-2:]) for column in self.columns)
        tables = self.table, self.keys, self.seen, self.numbers, self.parents, self.children, *self.columns
        # A table is copied as it grows, so count its size twice.
        return items + 2 * sum(map(sys.getsizeof, tables))

    def room(self) -> int:
        """The size to which the space may grow before the limits must be checked."""
        return min(self.full, len(self.table) + MANY_CHILDREN)

    def goals(self, numbers: range, most: int = UNLIMITED) -> Work[list[int]]:
        goal, table, found = self.problem.goal, self.table, list[int]()
        assert goal is not None
        while numbers and len(found) < most:
            budget, began = self.testing.budget, perf_counter()
            some, numbers = numbers[:budget], numbers[budget:]
            found += islice((number for number in some if goal(table[number])), most - len(found))
            if numbers:
                self.testing.took(perf_counter() - began)
                yield
        return found

    def expand(self, numbers: range, edges_from: int = UNLIMITED, is_backward: bool = False) -> Expansion:
        moves = self.needs.backward if is_backward and self.needs.backward else self.problem.moves
        some, began, edges = numbers[: self.expanding.budget], perf_counter(), EdgeLists([], [])
        if self.needs.is_numbered:
            last = self.number_children(self.expansions(moves, some), edges_from, edges)
        else:
            last = self.add_children(self.expansions(moves, some))
        if last == numbers.start + self.expanding.budget - 1:
            self.expanding.took(perf_counter() - began)
        return last + 1 - numbers.start, [edges]
        yield

    def expansions(self, moves: Moves, numbers: range) -> Iterator[tuple[int, list[Any]]]:
        """Yield the number and the children of each of these states, until the space is full.

        A limit is raised only before any child is added, so that the space can still be saved.
        """
        table, full, listed = self.table, self.full, lister(self.notes, STATE_BYTES)
        for number in numbers:
            try:
                children = listed(moves(table[number]))
            except Limit:
                if number == numbers.start:
                    raise
                return
            yield number, children
            if len(table) >= full:
                return

    def add_children(self, expansions: Iterator[tuple[int, list[Any]]]) -> int:
        key, table, seen, has_parents = self.problem.key, self.table, self.seen, self.needs.parents
        for number, children in expansions:
            for child in children:
                state = child
                if type(child) is Move:
                    state, self.notes.has_labels = child.state, True
                name = key(state) if key else state
                if name not in seen:
                    seen.add(name)
                    table.append(state)
                    if key:
                        self.keys.append(name)
                    if has_parents:
                        self.parents.append(number)
                        self.children.append(child)
        return number

    def number_children(
        self, expansions: Iterator[tuple[int, list[Any]]], edges_from: int, edges: EdgeLists
    ) -> int:
        key, table, numbered = self.problem.key, self.table, self.numbers.setdefault
        (sources, targets), has_parents = edges, self.needs.parents
        for number, children in expansions:
            for child in children:
                state = child
                if type(child) is Move:
                    state, self.notes.has_labels = child.state, True
                target = numbered(key(state) if key else state, size := len(table))
                if target == size:
                    table.append(state)
                    if has_parents:
                        self.parents.append(number)
                        self.children.append(child)
                if target >= edges_from:
                    sources.append(number)
                    targets.append(target)
        return number

    def layer_counts(self) -> "PlainLayerCounts":
        self.ways = PlainLayerCounts(len(self))
        return self.ways

    def repeat(self, step: Step, pause: Pause | None = None) -> Work[None]:
        table = self.table
        for budget in Pace().budgets():
            for _ in range(budget):
                if step():
                    return
                if len(table) >= self.full:
                    break
            yield from pause() if pause else [None]

    def state(self, number: int) -> State:
        return self.table[number]

    def edges(self, numbers: list[int]) -> list[Edge]:
        key, table, numbered, found = self.problem.key, self.table, self.numbers.setdefault, []
        has_prices, has_routes = self.needs.prices, self.needs.routes
        for source in numbers:
            for child in lister(self.notes, EDGE_BYTES)(self.problem.moves(table[source])):
                state, price = child, 1
                if type(child) is Move:
                    state, self.notes.has_labels = child.state, True
                    if has_prices and (price := price_of(table[source], child)) is None:
                        continue
                target = numbered(key(state) if key else state, size := len(table))
                if target == size:
                    table.append(state)
                    if has_routes:
                        self.parents.append(source)
                        self.children.append(child)
                found.append((source, target, price))
        return found

    def column(self, length: int = 0, is_narrow: bool = True) -> Column:
        self.columns.append([0] * length)
        return self.columns[-1]

    def negatives(self, column: Column) -> list[int]:
        return [index for index, number in enumerate(column) if number < 0]

    def queue(self) -> "HeapQueue":
        return HeapQueue(self.column())

    def counts(self) -> PlainPathCounts:
        return PlainPathCounts()

    def cost_counts(self) -> PlainCostCounts:
        return PlainCostCounts()


def children_of(moves: Moves, state: State, has_prices: bool, notes: Notes) -> list[tuple[State, Cost]]:
    """Each child that can be reached, with the cost of its move, or with 1 unless `has_prices`."""
    children = all_children(moves(state), notes, EDGE_BYTES)
    if has_prices:
        return [*priced(lambda _: children, state)]
    return [(state_of(child), 1) for child in children]


class PlainLayerCounts:
    """The `LayerCounts` of an interpreted space, in a list."""

    def __init__(self, roots: int) -> None:
        self.layer, self.counts = range(roots), [1] * roots
        """The current layer; and the count of each state, from that layer's first state on."""

    def add_along(self, edges: EdgeLists) -> None:
        counts, first = self.counts, self.layer.start
        counts += [0] * (max(edges.targets, default=0) + 1 - first - len(counts))
        for source, target in zip(*edges):
            counts[target - first] += counts[source - first]

    def enter(self, layer: range) -> None:
        del self.counts[: len(self.layer)]
        self.layer = layer

    def total(self, numbers: Iterable[int]) -> int:
        return sum(self.counts[number - self.layer.start] for number in numbers)

    def of(self, numbers: range) -> Any:
        import numpy as np

        first = self.layer.start
        return np.array(self.counts[numbers.start - first : numbers.stop - first], object)

    def put(self, first: int, counts: Any) -> None:
        self.counts[first - self.layer.start :] = counts.tolist()


class HeapQueue:
    """The `Queue` of an interpreted space: a binary heap that gives one state at a time."""

    def __init__(self, entries: list[Any]) -> None:
        self.entries = entries

    def push(self, estimate: Cost, left: Cost, number: int) -> None:
        heappush(self.entries, (estimate, left, number))

    def first(self, most: int) -> list[int]:
        return [self.entries[0][2]]

    def pop(self, count: int) -> None:
        heappop(self.entries)
