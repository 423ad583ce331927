"""Knuth's `.dlx` files.

| a comment
A B 2:3|C | x y      the items; C is held two or three times, and those after the bar are secondary
A B x:red            each later line is an option
"""

import re
from collections.abc import Iterator
from itertools import chain, islice

from ..errors import InputError, plural, quoted
from ..files import numbered_lines
from .table import ONCE, Table, Times

Line = tuple[int, str]

OTHER_COMMENT = re.compile(r"\s*(//|[#%]+(\s|$))")
COUNTS = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})\s*")
MULTIPLICITY = re.compile(r"(?:(\d{1,18}):)?(\d{1,18})\|(.+)")
AT_ONCE = 1 << 13
"""Characters that are taken apart together."""


def read_dlx(text: str) -> Table:
    (number, line), promise = find_items(text)
    try:
        reader = Reader(read_items(line))
    except InputError as error:
        raise InputError(f"line {number}: {error}") from None
    start = sum(len(above[0]) for above in islice(re.finditer(".*\n?", text), number))
    while start < len(text):
        end = text.find("\n", start + AT_ONCE) + 1 or len(text)
        reader.read_options(text[start:end], number)
        start, number = end, number + text.count("\n", start, end)
    if promise and (promised := int(promise[1].split()[1])) != reader.table.option_count:
        raise InputError(
            f"line {promise[0]} promises {plural(promised, 'option')}, "
            f"but the file has {reader.table.option_count:,}"
        )
    return reader.table


def find_items(text: str) -> tuple[Line, Line | None]:
    """The line that names the items, and any before it that gives the numbers of items and options.

    Other programs' comments and counts could also be items. They are, if the next line reads as an option.
    """
    lines: Iterator[Line] = (line for line in numbered_lines(text, "\n") if line[1].lstrip()[0] != "|")
    if not (first := next(lines, None)):
        raise InputError("the file names no items: its first line that is not a comment must")
    lines = (line for line in lines if not OTHER_COMMENT.match(line[1]))
    if OTHER_COMMENT.match(first[1]) and (second := next(lines, None)) and not fits(second[1], first[1]):
        first = second
    if (
        (counts := COUNTS.fullmatch(first[1]))
        and (second := next(lines, None))
        and not fits(second[1], first[1])
        and sum(word != "|" for word in words(second[1])) == int(counts[1])
    ):
        return second, first
    return first, None


def words(line: str) -> Iterator[str]:
    """As in Knuth's programs, the bar needs a space before it, and none after it."""
    return (word[0] for word in re.finditer(r"\||\S+", line))


def fits(option: str, items: str) -> bool:
    names = {word.rpartition("|")[2] for word in words(items)}
    return all(word.partition(":")[0] in names for word in words(option))


def read_items(line: str) -> Table:
    items: dict[str, None] = {}
    times: dict[int, Times] = {}
    primary_count = None
    for word in words(line):
        if word == "|":
            if primary_count is not None:
                raise InputError("the items have more than one | between them")
            primary_count = len(items)
            continue
        item = word
        if "|" in word and (match := MULTIPLICITY.fullmatch(word)):
            least, most, item = int(match[1] or match[2]), int(match[2]), match[3]
            if primary_count is not None:
                raise InputError(f"{quoted(word)} is secondary, and only a primary item has a multiplicity")
            if least > most:
                raise InputError(f"{quoted(word)} must have the smaller number first")
            if (least, most) != ONCE:
                times[len(items)] = least, most
        if ":" in item or "|" in item:
            raise InputError(f"the name of an item cannot hold : or |, as {quoted(word)} does")
        if item in items:
            raise InputError(f"the item {quoted(item)} is repeated")
        items[item] = None
    return Table([*items], len(items) if primary_count is None else primary_count, times)


class Reader:
    """Reads options many lines at a time. A word is worked out only when it is first met."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.numbers = {item: number for number, item in enumerate(table.items)}
        """The item of each word."""
        self.colours: dict[str, str] = {}

    def read_options(self, text: str, lines_above: int) -> None:
        # With more words than items, there is a fault among the first.
        lines = [line.split(None, len(self.table.items) + 1) for line in text.split("\n")]
        if not self.add([*filter(None, lines)]):
            options = [line for at, line in enumerate(lines, 1) if self.is_option(line, lines_above + at)]
            self.add(options)

    def add(self, options: list[list[str]]) -> bool:
        """Add the options, unless one has a new word or repeats an item."""
        entries = [*chain.from_iterable(options)]
        try:
            items = [*map(self.numbers.__getitem__, entries)]
        except KeyError:
            return False
        names = (map(self.numbers.__getitem__, option) for option in options) if self.colours else options
        if sum(map(len, map(set, names))) < len(entries):
            return False
        self.table.extend(map(len, options), items, map(self.colours.get, entries) if self.colours else ())
        return True

    def is_option(self, line: list[str], number: int) -> bool:
        if not line or line[0][0] == "|" or (OTHER_COMMENT.match(line[0]) and not self.is_item(line[0])):
            return False
        held = set()
        for word in line:
            if word not in self.numbers:
                self.learn(word, number)
            if (item := self.numbers[word]) in held:
                raise InputError(f"line {number}: the item {quoted(self.table.items[item])} is repeated")
            held.add(item)
        return True

    def is_item(self, word: str) -> bool:
        return word.partition(":")[0] in self.numbers

    def learn(self, word: str, number: int) -> None:
        item, _, colour = word.partition(":")
        if item not in self.numbers:
            raise InputError(f"line {number}: the item {quoted(item)} is unknown")
        if self.numbers[item] < self.table.primary_count or not colour:
            fault = "colours a primary item" if colour else "has no colour after its colon"
            raise InputError(f"line {number}: {quoted(word)} {fault}")
        self.numbers[word], self.colours[word] = self.numbers[item], colour
