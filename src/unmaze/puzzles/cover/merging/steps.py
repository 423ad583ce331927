"""What each step of a frontier method does to a state. A state is an integer, with a field for each item of
the frontier. A field is 0 before its item's first step, and is cleared and reused after the last.

    held at most once   │ 1 │          set once an option holds the item
    with colours        │ 0 1 0 1 │    half of the bits are a colour's, so none has all the bits of another
    with `times`        │ 1 0 1 │      how many options hold the item

A checkpoint stores states, so this layout must never change.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import reduce
from itertools import combinations, count
from math import comb, log2
from operator import and_
from typing import NamedTuple

from ..table import ONCE, Table

WORD_BITS = 64
NO_OPTION = -1


class Choice(NamedTuple):
    """An option, or `NO_OPTION`. A state without any `conflicts` becomes `(state | marks) + increments`."""

    option: int
    conflicts: int
    marks: int
    increments: int


class Tally(NamedTuple):
    """The field of an item with `times`, and what its value may be after a step."""

    shift: int
    mask: int
    lowest: int
    most: int
    least: int
    highest_alike: int
    """The values from `least` up to this one have the same future, so all of them become `least`."""


class Step(NamedTuple):
    """Some options of which at most one can be chosen. The first choice is to take none of them."""

    choices: list[Choice]
    shared: int
    """The bits that conflict with every option."""
    required: int
    """The bits that must be set after the step, since no later option holds their items."""
    leaving: int
    tallies: list[Tally]
    turn: int
    """The place in the order of the item whose step this is."""


class Plan(NamedTuple):
    steps: list[Step]
    words: int
    """The number of words that a state takes."""


class Rules:
    """The options that can be chosen, and what each item demands of them."""

    def __init__(self, table: Table) -> None:
        self.table, primary_count = table, table.primary_count
        banned = {item for item, (_, most) in table.times.items() if not most}
        self.options = [
            option
            for option, row in enumerate(table.rows)
            if row and min(row) < primary_count and banned.isdisjoint(row)
        ]
        self.rows = [table.rows[option] for option in self.options]
        self.colours: dict[int, dict[int, int]] = defaultdict(dict)
        """For each item that has colours, a number from 0 for each of them."""
        for item, colour in zip(table.entries, table.colours) if len(table.palette) > 1 else ():
            if colour:
                self.colours[item].setdefault(colour, len(self.colours[item]))

    def times(self, item: int) -> tuple[int, int]:
        return self.table.times.get(item, ONCE) if item < self.table.primary_count else (0, 1)

    def is_exclusive(self, item: int) -> bool:
        return self.times(item)[1] == 1 and item not in self.colours

    def bits(self) -> list[float]:
        """About how many bits of information each item adds to the frontier."""
        bits = [1.0] * len(self.table.items)
        for item, (least, most) in self.table.times.items():
            bits[item] = log2(1 + (least if most >= len(self.table.holders[item]) else most))
        for item, colours in self.colours.items():
            bits[item] = log2(1 + len(colours))
        return bits

    def groups(self, turns: Sequence[int], order: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
        """Each step's turn and options. These share an exclusive item, or else the step has only one."""
        grouped = defaultdict[tuple[int, int], list[int]](list)
        for option, turn in zip(self.options, turns):
            grouped[turn, -1 if self.is_exclusive(order[turn]) else option].append(option)
        return ((turn, options) for (turn, _), options in sorted(grouped.items()))


class Fields:
    """Hands out the fields of a state. None crosses from one word into the next."""

    def __init__(self) -> None:
        self.free, self.top = defaultdict[int, list[int]](list), 0

    def take(self, width: int) -> int:
        if self.free[width]:
            return self.free[width].pop()
        if self.top % WORD_BITS + width > WORD_BITS:
            self.top += -self.top % WORD_BITS
        self.top += width
        return self.top - width


class Field(NamedTuple):
    shift: int
    width: int
    patterns: dict[int, int]
    """The bits for each colour, where 0 is no colour; or nothing, if the field is a tally."""

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1 << self.shift


def field_for(item: int, rules: Rules, steps: int, fields: Fields) -> Field:
    """Make the field of an item that has options in so many steps."""
    least, most = rules.times(item)
    if most > 1:
        width = (1 + (least if most >= steps else most)).bit_length()
        return Field(fields.take(width), width, {})
    colours = rules.colours.get(item, {})
    width = next(width for width in count(2) if comb(width, width // 2) >= len(colours)) if colours else 1
    shift = fields.take(width)
    halves = (sum(1 << shift + bit for bit in bits) for bits in combinations(range(width), width // 2))
    return Field(shift, width, {0: (1 << width) - 1 << shift, **dict(zip(colours, halves))})


def plan_for(
    rules: Rules, turns: Sequence[int], order: Sequence[int], note: Callable[[Step], None]
) -> Generator[None, None, Plan | None]:
    """The steps for an order of the items; or None if an item is in too few of them for any solution.

    Each step is given to `note` when it is made.
    """
    table, groups = rules.table, [*rules.groups(turns, order)]
    items_of = [sorted({item for option in options for item in table.rows[option]}) for _, options in groups]
    left = Counter(item for items in items_of for item in items)
    if any(left[item] < rules.times(item)[0] for item in range(table.primary_count)):
        return None
    fields, frontier, steps = Fields(), dict[int, Field](), list[Step]()
    for (turn, options), items in zip(groups, items_of):
        for item in items:
            if item not in frontier:
                frontier[item] = field_for(item, rules, left[item], fields)
        choices = [choice_of(option, table, frontier) for option in options]
        required, leaving, tallies = 0, 0, list[Tally]()
        for item in items:
            left[item] -= 1
            (least, most), field = rules.times(item), frontier[item]
            if not field.patterns:
                limits = least - left[item], most, least, most - left[item]
                tallies.append(Tally(field.shift, field.mask >> field.shift, *limits))
            if not left[item]:
                required |= field.mask if field.patterns and least else 0
                leaving |= frontier.pop(item).mask
                fields.free[field.width].append(field.shift)
        shared = reduce(and_, (choice.conflicts for choice in choices))
        steps.append(Step([Choice(NO_OPTION, 0, 0, 0), *choices], shared, required, leaving, tallies, turn))
        note(steps[-1])
        yield
    return Plan(steps, max(1, -(-fields.top // WORD_BITS)))


def choice_of(option: int, table: Table, frontier: dict[int, Field]) -> Choice:
    conflicts = marks = increments = 0
    for item, colour in zip(
        table.rows[option], table.colours[table.starts[option] : table.starts[option + 1]]
    ):
        shift, _, patterns = frontier[item]
        if patterns:
            marks |= patterns[colour]
            conflicts |= patterns[0] ^ patterns[colour] if colour else patterns[0]
        else:
            increments += 1 << shift
    return Choice(option, conflicts, marks, increments)
