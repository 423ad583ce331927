"""The branching rules of the exact cover search, in plain Python. The kernels are tested against them.

Every engine branches on the primary item with the fewest options left. With `times`, it takes the item with
the fewest to spare, and each choice rules out those before it, as in Knuth's Algorithm M. A state does not
show which options are ruled out, so a `dominance` cannot be applied.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ...errors import InputError, quoted
from .table import ONCE, Table


class ExactBranching:
    """Knuth's Algorithm X: each primary item is held once. Branches on the item with the fewest options."""

    def __init__(self, table: Table) -> None:
        self.options, self.primary_count = table.options, table.primary_count
        self.holders = [*map(set, table.holders)]

    def choices(self, chosen: Sequence[int]) -> list[int]:
        used = {item: colour for index in chosen for item, colour in self.options[index].items()}
        ruled_out = self.conflicts(used)
        left = (self.holders[item] - ruled_out for item in range(self.primary_count) if item not in used)
        return sorted(min(left, key=len, default=()))

    def conflicts(self, used: dict[int, int]) -> set[int]:
        """The options that conflict with `used`, a dict from each used item to its colour."""
        found: set[int] = set()
        for item, colour in used.items():
            holders = self.holders[item]
            found.update((h for h in holders if self.options[h][item] != colour) if colour else holders)
        return found

    def is_solution(self, chosen: Sequence[int]) -> bool:
        covered = sum(item < self.primary_count for index in chosen for item in self.options[index])
        return covered == self.primary_count


class Open(tuple[Any, ...]):
    """A copy of a solution that more options may extend. No search goes past a goal, so this is not one."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Open) and tuple(self) == tuple(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__


class BranchPoint(NamedTuple):
    """A node on the current path: the option that was chosen last, and the options that may come next."""

    option: int
    choices: list[int]


class MultiplicityBranching(ExactBranching):
    """The branching rule for multiplicities, where a primary item may be held by several options.

    It branches on which of an item's options is the next to be chosen. A choice rules out the earlier ones,
    so each set of options is met once. Of the items that need more options, it takes the one with the fewest
    to spare. If no item needs more, any option may be next.
    """

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self.times = [table.times.get(item, ONCE) for item in range(self.primary_count)]
        self.useful = set[int]().union(*self.holders[: self.primary_count])
        self.total_least, self.total_most = map(sum, zip(*self.times))
        self.last_path: tuple[BranchPoint, ...] = (BranchPoint(-1, self.choices_after((), [])),)

    def choices(self, chosen: Sequence[int]) -> list[int]:
        """The options that may come next. To know which are ruled out, find the one path to `chosen`."""
        path, wanted = self.last_path, set(chosen)
        for depth in range(1, len(wanted) + 1):
            option = next((option for option in path[depth - 1].choices if option in wanted), None)
            if option is None:
                raise InputError(f"the search never chooses just the options {quoted(chosen)}")
            if depth == len(path) or path[depth].option != option:
                order = [*(step.option for step in path[1:depth]), option]
                path = (*path[:depth], BranchPoint(option, self.choices_after(path, order)))
        self.last_path = path
        return path[len(wanted)].choices

    def choices_after(self, path: Sequence[BranchPoint], order: list[int]) -> list[int]:
        held = self.held(order)
        used = {item: colour for index in order for item, colour in self.options[index].items()}
        full = {item: 0 for item, (_, most) in enumerate(self.times) if held[item] == most}
        ruled_out = self.conflicts({item: used[item] for item in used if item >= self.primary_count} | full)
        for step, option in zip(path, order):
            ruled_out.update(earlier for earlier in step.choices if earlier <= option)
        unsatisfied = [
            (self.holders[item] - ruled_out, least - held[item])
            for item, (least, _) in enumerate(self.times)
            if held[item] < least
        ]
        left, need = min(unsatisfied, key=lambda it: len(it[0]) - it[1], default=(self.useful - ruled_out, 1))
        return sorted(left)[: max(0, len(left) - need + 1)]

    def held(self, chosen: Collection[int]) -> Counter[int]:
        return Counter(item for index in chosen for item in self.options[index] if item < self.primary_count)

    def is_solution(self, chosen: Sequence[int]) -> bool:
        held = self.held(chosen)
        return sum(min(count, self.times[item][0]) for item, count in held.items()) == self.total_least

    def is_open(self, chosen: Sequence[int]) -> bool:
        """Whether these options are a solution, and some item has room for one more."""
        has_slack = self.total_least < self.total_most
        return has_slack and self.is_solution(chosen) and self.held(chosen).total() < self.total_most
