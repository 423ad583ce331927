"""Finds an order of the items that keeps the frontier small, whatever order they were given in.

Several greedy orders are made, and smoothed by FORCE (Aloul, Markov and Sakallah, 2003). The one that
promises the fewest states wins. Nothing here depends on the clock, so a problem always gets the same order.
"""

from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from random import Random
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Order: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]

MOST_PAIRS, WIDEST = 30_000_000, 1000
"""A greedy order is not made if options hold more pairs of items than this, or its frontier gets so wide."""
SMOOTHINGS, ROUNDS = 3, 8
HUB_SPREAD = 3.0
"""An item is a *hub*, such as a piece's name, if its options are this many times as scattered as is usual."""
RULES, FIRST_ATTEMPTS = 3, 6
STATES_PER_ENTRY, MOST_EFFORT = 1000, 2_000_000
"""After the first attempts, there is one for so many expected states per entry, up to so many entries."""


class Hypergraph:
    """The items that some options hold. `bits` says of each item how many bits its state may take.

    An *exclusive* item is held by one option at most, so all its options can be decided in one step.
    """

    def __init__(
        self, rows: Sequence[Sequence[int]], bits: Sequence[float], is_exclusive: Sequence[bool]
    ) -> None:
        self.rows, self.item_count = rows, len(bits)
        self.sizes = np.fromiter(map(len, rows), np.intp, len(rows))
        self.starts = self.sizes.cumsum() - self.sizes
        self.items = np.fromiter(chain.from_iterable(rows), np.intp, int(self.sizes.sum()))
        self.delays = self.item_count * ~np.asarray(is_exclusive)[self.items]
        self.degrees = np.bincount(self.items, minlength=self.item_count)
        # What each of an item's options, in the order of deciding, adds to the entropy of the frontier.
        owners = np.repeat(np.arange(self.item_count), self.degrees)
        before, degrees = (
            np.arange(len(owners)) - (self.degrees.cumsum() - self.degrees)[owners],
            self.degrees[owners],
        )
        self.gains = np.asarray(bits)[owners] * (entropy((before + 1) / degrees) - entropy(before / degrees))

    def per_entry(self, of_options: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(of_options, self.sizes)

    def turns(self, order: Order) -> NDArray[np.intp]:
        """For each option, the place in the order of its first item: an exclusive one, if it has any."""
        return np.minimum.reduceat(places_in(order)[self.items] + self.delays, self.starts) % self.item_count

    def profile(self, order: Order) -> Floats:
        """The frontier's entropy after each item's turn, if every item were held by a random option."""
        turns = np.sort(self.items * self.item_count + self.per_entry(self.turns(order))) % self.item_count
        return np.bincount(turns, self.gains, self.item_count).cumsum()

    def cost(self, order: Order) -> float:
        """The logarithm to base 2 of the number of states to expect."""
        return float(np.logaddexp2.reduce(self.profile(order)))

    def smoothed(self, order: Order) -> Order:
        """Move each item to the mean of the centres of its options, a few times. Hubs go last."""
        degrees = np.maximum(self.degrees, 1)
        places = places_in(order).astype(float)
        for _ in range(ROUNDS):
            centres = self.per_entry(np.add.reduceat(places[self.items], self.starts) / self.sizes)
            means = np.bincount(self.items, centres, self.item_count) / degrees
            places = places_in(np.argsort(means, kind="stable")).astype(float)
        spreads = np.bincount(self.items, abs(centres - means[self.items]), self.item_count) / degrees
        is_hub = spreads > HUB_SPREAD * (1 + np.median(spreads))
        return np.argsort(places + is_hub * self.item_count, kind="stable")


def entropy(shares: Floats) -> Floats:
    """The root of the binary entropy: an unlikely state takes room too, so the entropy alone is too low."""
    inner = np.clip(shares, 1e-30, 1 - 1e-16)
    return np.sqrt(-inner * np.log2(inner) - (1 - inner) * np.log2(1 - inner)) * (shares < 1)


def places_in(order: Order) -> NDArray[np.intp]:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


class Greedy:
    """Makes orders in which the next item is the one of the frontier that adds the least to it."""

    def __init__(self, graph: Hypergraph) -> None:
        self.rows, self.degrees = graph.rows, graph.degrees.tolist()
        self.holders: list[list[int]] = [[] for _ in self.degrees]
        self.neighbours: list[set[int]] = [set() for _ in self.degrees]

    def prepare(self) -> Iterator[None]:
        for option, row in enumerate(self.rows):
            for item in row:
                self.holders[item].append(option)
                self.neighbours[item].update(row)
            if not option % 4096:
                yield

    def order(self, start: int, rule: int) -> Generator[None, None, Order | None]:
        """The `rule` counts an item's new neighbours (0), its undecided options (1), or the one first (2).

        In a tie the item that has been longest in the frontier goes first.
        """
        per_neighbour, per_option = [(1, 0), (0, 1), (len(self.rows) + 1, 1)][rule]
        costs = [per_neighbour * len(near) + per_option * n for near, n in zip(self.neighbours, self.degrees)]
        is_met, is_decided = [False] * len(costs), [False] * len(self.rows)
        order, frontier = list[int](), dict[int, None]()

        def meet(item: int) -> None:
            is_met[item], frontier[item] = True, None
            for neighbour in self.neighbours[item] if per_neighbour else ():
                costs[neighbour] -= per_neighbour

        for first in chain([start], sorted(range(len(costs)), key=self.degrees.__getitem__)):
            if not is_met[first]:
                meet(first)
            while frontier:
                order.append(item := min(frontier, key=costs.__getitem__))
                del frontier[item]
                for neighbour in self.neighbours[item]:
                    if not is_met[neighbour]:
                        meet(neighbour)
                for option in self.holders[item] if per_option else ():
                    if not is_decided[option]:
                        is_decided[option] = True
                        for held in self.rows[option]:
                            costs[held] -= 1
                if len(frontier) > WIDEST:
                    return None
                if not len(order) % 256:
                    yield
        return np.array(order)


def best_order(graph: Hypergraph, most_states: int = 1 << 62) -> Generator[None, None, Order]:
    """The best order found. More are tried while the count is likely to take longer than trying them."""
    best = given = np.arange(graph.item_count)
    least, attempts, effort = graph.cost(best), 0, 0

    def consider(order: Order) -> float:
        nonlocal best, least
        costs = [graph.cost(order), graph.cost(order[::-1])]
        if min(costs) < least:
            best, least = order if costs[0] <= costs[1] else order[::-1], min(costs)
        return min(costs)

    def is_worth_more() -> bool:
        per_entry = STATES_PER_ENTRY if attempts >= FIRST_ATTEMPTS else 1
        return bool(
            effort < MOST_EFFORT and np.log2(per_entry * (effort + 1)) < min(least, np.log2(most_states))
        )

    def smooth(order: Order) -> Iterator[None]:
        for _ in range(SMOOTHINGS):
            consider(order := graph.smoothed(order))
            yield

    if int((graph.sizes**2).sum()) > MOST_PAIRS:
        yield from smooth(given)
        return best
    greedy, chance, held = Greedy(graph), Random(0), np.flatnonzero(graph.degrees)
    yield from greedy.prepare()
    start = int(held[graph.degrees[held].argmin()])
    while is_worth_more():
        order = yield from greedy.order(start, attempts % RULES)
        attempts, effort = attempts + 1, effort + len(graph.items)
        if order is not None and consider(order) < least + 2 and attempts <= FIRST_ATTEMPTS:
            yield from smooth(order)
        if attempts >= FIRST_ATTEMPTS and not attempts % RULES:
            start = int(chance.choice(held))
        elif attempts < RULES and order is not None:  # the far end of an order lies at the edge
            start = int(order[graph.degrees[order] > 0][-1])
        yield
    return best
