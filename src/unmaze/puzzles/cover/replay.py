"""The branching rule for multiplicities in a form that compiles. It gives what `MultiplicityBranching` does.

That class remembers its last path, which is a side effect. Here each call goes down from the root again.
"""

from collections.abc import Sequence

from ...errors import InputError, quoted
from .table import ONCE, Table


class ReplayedBranching:
    """A branching rule that keeps nothing between calls. It tracks which options are *live*."""

    def __init__(self, table: Table) -> None:
        self.primary_count, self.rows, self.holders = table.primary_count, table.rows, table.holders
        self.row_colours = [tuple(option.values()) for option in table.options]
        self.holder_colours = [
            tuple(table.options[option][item] for option in holders)
            for item, holders in enumerate(self.holders)
        ]
        times = [table.times.get(item, ONCE) for item in range(self.primary_count)]
        self.least, self.most = [least for least, _ in times], [most for _, most in times]
        self.total_least, self.total_most = sum(self.least), sum(self.most)
        primary = [[item for item in row if item < self.primary_count] for row in self.rows]
        self.live = [bool(items) and all(self.most[item] for item in items) for items in primary]
        self.spare = [
            sum(self.live[option] for option in holders) - least
            for holders, least in zip(self.holders, self.least)
        ]
        """For each primary item, its live and its chosen options, less those that it needs."""
        self.everything = tuple(range(table.option_count))

    def choices(self, chosen: Sequence[int]) -> list[int]:
        live, spare, held = self.live.copy(), self.spare.copy(), [0] * self.primary_count
        is_chosen = [False] * len(live)
        for option in chosen:
            is_chosen[option] = True
        for _ in chosen:
            for option in self.candidates(self.scarcest(spare, held)):
                if live[option]:
                    self.rule_out(option, live, spare)
                    if is_chosen[option]:
                        self.choose(option, live, spare, held)
                        break
            else:
                raise InputError(f"the search never chooses just the options {quoted(chosen)}")
        item = self.scarcest(spare, held)
        left = [option for option in self.candidates(item) if live[option]]
        return left if item < 0 else left[: max(0, spare[item] + 1)]

    def scarcest(self, spare: list[int], held: list[int]) -> int:
        """Of the items that need more options, the first with the fewest to spare; or -1 if none does."""
        found, fewest = -1, len(self.rows) + 1
        for item in range(self.primary_count):
            if spare[item] < fewest and held[item] < self.least[item]:
                found, fewest = item, spare[item]
        return found

    def candidates(self, item: int) -> tuple[int, ...]:
        return self.everything if item < 0 else self.holders[item]

    def rule_out(self, option: int, live: list[bool], spare: list[int]) -> None:
        live[option] = False
        for item in self.rows[option]:
            if item < self.primary_count:
                spare[item] -= 1

    def choose(self, option: int, live: list[bool], spare: list[int], held: list[int]) -> None:
        for item, colour in zip(self.rows[option], self.row_colours[option]):
            if item < self.primary_count:
                held[item] += 1
                spare[item] += 1
                if held[item] < self.most[item]:
                    continue
            for other, theirs in zip(self.holders[item], self.holder_colours[item]):
                if live[other] and (colour == 0 or theirs != colour):
                    self.rule_out(other, live, spare)

    def is_solution(self, chosen: Sequence[int]) -> bool:
        held, missing = [0] * self.primary_count, self.total_least
        for option in chosen:
            for item in self.rows[option]:
                if item < self.primary_count:
                    held[item] += 1
                    missing -= held[item] <= self.least[item]
        return missing == 0

    def is_open(self, chosen: Sequence[int]) -> bool:
        """Whether these options are a solution, and some item has room for one more."""
        if self.total_least == self.total_most or not self.is_solution(chosen):
            return False
        held = sum(item < self.primary_count for option in chosen for item in self.rows[option])
        return held < self.total_most
