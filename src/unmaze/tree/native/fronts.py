"""Dominance for branch and bound as machine code: a table from each group to its front, a linked list.

    entry    │ next │ is dominated │ score │ resources… │

A link is an entry's offset in bytes, or 0 for none. The first word of all links to the free entries.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...compiler.context import Context
from ...compiler.ir import Word
from ...compiler.marshalling.arrays import address
from ...compiler.program import Program
from ...compiler.types.base import Value, load, store
from .table import FIRST_ROWS, TABLE_IS_FULL, ValueTable

IS_DOMINATED, HEADER_WORDS = 8, 2
Comparison = Callable[[list[Value], list[Value]], Word]


class FrontCode:
    """Writes the machine code that looks through a front, and that adds to it."""

    def __init__(self, code: Context) -> None:
        self.code, self.first = code, code.register("entries").load()
        self.ousts = code.variable(code.test(False))
        """Whether the last candidate dominates any entry."""

    def numbers_in(self, entry: Word, like: list[Value]) -> list[Value]:
        return [load(self.code, number.type, place) for number, place in zip(like, places(entry, like))]

    def is_dominated(self, row: Word, numbers: list[Value], loses: Comparison, wins: Comparison) -> Word:
        """Compare a candidate with a row's front. It changes no link, since a guard may yet fail."""
        code, first = self.code, self.first
        code.stop_if(first.load().equals(0), TABLE_IS_FULL, is_rare=True)
        link, self.ousts.value = code.variable(row.load()), code.test(False)
        with code.loop(None) as ended:
            code.jump_if(link.value.equals(0), ended)
            theirs = self.numbers_in(entry := first + link.value, numbers)
            code.jump_if(loses(numbers, theirs), ended)
            (entry + IS_DOMINATED).store((is_ousted := wins(numbers, theirs)).resized(64))
            self.ousts.value |= is_ousted
            link.value = entry.load()
        for number, place in zip(numbers, places(first + first.load(), numbers)):
            store(code, number, place)
        return link.value.differs(0)

    def add(self, row: Word) -> None:
        """Link the last candidate into its front, and free the entries that it dominates."""
        code, first = self.code, self.first
        own = first.load()
        first.store((first + own).load())
        holder = code.variable(row)
        with code.when(self.ousts.value), code.loop(None) as ended:
            code.jump_if((link := holder.value.load()).equals(0), ended)
            is_ousted = (first + link + IS_DOMINATED).load().differs(0)
            with code.when(is_ousted):
                holder.value.store((first + link).load())
                (first + link).store(first.load())
                first.store(link)
            holder.value = is_ousted.choose(holder.value, first + link)
        (first + own).store(row.load())
        row.store(own)


def places(entry: Word, numbers: list[Value]) -> list[Word]:
    sizes = [number.type.size for number in numbers]
    return [entry + 8 * (HEADER_WORDS + sum(sizes[:at])) for at in range(len(numbers))]


class FrontTable(ValueTable):
    """A table of fronts, as Python sees it. An entry's numbers have so many `words`."""

    def __init__(self, program: Program, words: int) -> None:
        super().__init__(program, 1)
        self.entries = np.zeros((1, HEADER_WORDS + words), np.int64)
        self.add_entries(FIRST_ROWS)

    @property
    def nbytes(self) -> int:
        return super().nbytes + int(self.entries.nbytes) * (len(self.entries) > 1 + FIRST_ROWS)

    def describe(self, registers: Any) -> None:
        super().describe(registers)
        registers.entries = address(self.entries)

    def grow(self, require_room: Callable[[int], None]) -> None:
        if self.entries[0, 0]:
            super().grow(require_room)
        else:
            require_room(2 * self.entries.nbytes)
            self.add_entries(len(self.entries))

    def add_entries(self, count: int) -> None:
        old, entries = len(self.entries), np.pad(self.entries, [(0, count), (0, 0)])
        links = np.arange(old, len(entries)) * entries.strides[0]
        entries[0, 0], entries[old:-1, 0] = links[0], links[1:]
        self.entries = entries
