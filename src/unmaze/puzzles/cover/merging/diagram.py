"""A frontier count that keeps every layer and move, as a decision diagram of all the solutions."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ....errors import Limit
from ....runtime.memory import in_units
from ....runtime.search import UNLIMITED
from ...kernels.jit import Numbers
from ..table import Table
from .count import FrontierCount, Part
from .layers import Edges, Layer
from .steps import NO_OPTION

SOURCE, CHOICE, TARGET = range(3)
OPTIONS_AT_ONCE, OPTION_BYTES = 1 << 19, 48


class FrontierDiagram(FrontierCount):
    """It is hopeless if it passes `most_states` or its memory. Both engines rank the solutions alike."""

    def __init__(self, table: Table, native: bool, limit: int, most_states: int) -> None:
        super().__init__(table, False, native, limit)
        self.most_states, self.kept_bytes = most_states, 0
        self.layers: list[Layer] = []
        self.edges: list[Edges] = []

    @property
    def total(self) -> int:
        return self.counts.get(None, 0)

    def advance_part(self, part: Part, edges: Edges | None = None) -> Iterator[None]:
        self.edges.append(edges := [])
        for _ in super().advance_part(part, edges):
            self.kept_bytes += edges[-1].nbytes
            yield
        self.is_hopeless |= self.is_split or self.nodes > self.most_states

    def retire(self, layer: Layer) -> None:
        self.layers.append(layer.compacted())
        self.kept_bytes += layer.bytes_for(len(layer))

    def does_merge(self, layer: Layer) -> bool:
        return True

    def memory(self) -> int:
        return super().memory() + self.kept_bytes

    def solutions_at(self, ranks: Sequence[int]) -> list[list[int]]:
        """The options of the solutions with these ranks, each of which is less than `total`.

        All go back through the layers together. The moves into a state share out its ranks, each as many as
        its source has.
        """
        numbers = np.int64 if self.total < 1 << 62 else object
        left, states = np.array(ranks, numbers), np.zeros(len(ranks), np.intp)
        solutions: list[list[int]] = [[] for _ in ranks]
        for step, layer, pieces in reversed(
            [*zip(self.plan.steps, self.layers, self.edges)] if ranks else []
        ):
            edges = edges_into(states, np.concatenate(pieces))
            ways = layer.rows(edges[:, SOURCE]).whole_numbers()[:, 0].astype(numbers)
            firsts: Any = ways.cumsum() - ways
            left += firsts[np.searchsorted(edges[:, TARGET], states)]
            taken = np.searchsorted(firsts, left, "right") - 1
            left, states = left - firsts[taken], edges[taken, SOURCE]
            options = np.array([choice.option for choice in step.choices])[edges[taken, CHOICE]]
            draws = np.flatnonzero(options != NO_OPTION)
            for draw, option in zip(draws.tolist(), options[draws].tolist()):
                solutions[draw].append(option)
        return solutions


class DiagramDraws(FrontierDiagram):
    """A diagram that ends by finding the solutions with some ranks, unless it is hopeless.

    With `most_states`, only that may make it so: a lack of memory stops the search.
    """

    def __init__(
        self, table: Table, native: bool, limit: int, most_states: int | None, ranks: Sequence[int]
    ) -> None:
        super().__init__(table, native, limit, min(most_states or UNLIMITED, UNLIMITED))
        self.ranks, self.drawn, self.may_lack_memory = ranks, list[list[int]](), most_states is None

    def run(self) -> Iterator[None]:
        yield from super().run()
        if self.is_hopeless and self.nodes <= self.most_states and not self.may_lack_memory:
            raise Limit("memory", f"the diagram of all the solutions needs more than {in_units(self.limit)}")
        while not self.is_hopeless and (ranks := self.ranks[len(self.drawn) : len(self.drawn) + self.batch]):
            self.drawn += (solutions := self.solutions_at(ranks))
            self.kept_bytes += OPTION_BYTES * sum(map(len, solutions))
            yield

    @property
    def batch(self) -> int:
        return 1 + OPTIONS_AT_ONCE // (1 + len(self.plan.steps))


def edges_into(targets: Any, edges: Any) -> Numbers:
    """The edges that lead to some states, sorted by those, and otherwise in the order that they were made."""
    is_wanted = np.zeros(edges[:, TARGET].max() + 1, bool)
    is_wanted[targets] = True
    wanted = edges[is_wanted[edges[:, TARGET]]]
    return wanted[np.argsort(wanted[:, TARGET], kind="stable")]  # type: ignore[no-any-return]
