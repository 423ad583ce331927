"""Reads Knuth's `.dlx` files.

| a comment
A B 2:3|C | x y      the items; C is held two or three times, and those after the bar are secondary
A B x:red            each later line is an option

A line that starts with `//`, `#` or `%` is also a comment, unless the file reads with that mark as an item.
"""

import re
from collections.abc import Iterator

from ...errors import InputError, plural, quoted
from .table import ONCE, Table, Times

Line = re.Match[str]

BAR, OTHER_MARK = r"\|", r"//|[#%]+(?!\S)"
"""The marks that start a comment: `BAR` in Knuth's programs, and `OTHER_MARK` in other people's."""
ANY_MARK = f"{BAR}|{OTHER_MARK}"
UNUSED_MARK = "may be an item that no option holds, or start a comment: begin a comment's line with |"
COUNTS = re.compile(r"(\d{1,18})\s+(\d{1,18})\s*")
MULTIPLICITY = re.compile(r"(?:(\d{1,18}):)?(\d{1,18})\|(.+)")
AT_ONCE = 1 << 16
"""A file is parsed in pieces of about this many characters."""
LARGE = 1 << 19
"""A text longer than this is parsed with NumPy, which is then worth the time to import."""
LONGEST = 1 << 20
"""A piece longer than this probably has an error, which the slow parser finds without splitting it all."""
COLOUR = 32
"""A word's code holds its item in the low bits, and its colour from this bit up."""


def read_dlx(text: str) -> Table:
    items, counts = find_items(text)
    try:
        table = read_items(items[1])
    except InputError as error:
        raise InputError(f"line {number_of(items)}: {error}") from None
    reader, start, number = OptionReader(table), items.end(), number_of(items)
    while start < len(text):
        end = text.find("\n", start + AT_ONCE) + 1 or len(text)
        lines = text[start:end]
        if not (len(text) > LARGE and len(lines) < LONGEST and reader.read_at_once(lines)):
            reader.read_one_by_one(lines, number)
        start, number = end, number + lines.count("\n")
    for mark in {"#", "%", "//"} & reader.numbers.keys():
        if reader.numbers[mark] not in table.entries:
            raise InputError(f"line {number_of(items)}: {mark} {UNUSED_MARK}")
    if counts and (promised := int(counts[1].split()[1])) != table.option_count:
        raise InputError(
            f"line {number_of(counts)} promises {plural(promised, 'option')}, "
            f"but the file has {table.option_count:,}"
        )
    return table


def find_items(text: str) -> tuple[Line, Line | None]:
    """Find the line that names the items, and a line before it with the counts of items and options, if any.

    What looks like a comment or like counts is taken for the items if the next line is an option of them.
    """

    def line_from(start: int, mark: str) -> Line | None:
        return re.compile(rf"(?:\s*+(?:{mark}).*)*+\s*+(.+)").match(text, start)

    def next_unless_option(line: Line) -> Line | None:
        following = line_from(line.end(), ANY_MARK)
        return following if following and not fits(following[1], line[1]) else None

    if not (first := line_from(0, BAR)):
        raise InputError("the file names no items: its first line that is not a comment must")
    if re.match(OTHER_MARK, first[1]):
        first = next_unless_option(first) or first
    if (
        (counts := COUNTS.fullmatch(first[1]))
        and (second := next_unless_option(first))
        and sum(word != "|" for word in words(second[1])) == int(counts[1])
    ):
        return second, first
    return first, None


def number_of(line: Line) -> int:
    return line.string.count("\n", 0, line.end()) + 1


def words(line: str) -> Iterator[str]:
    """The words of a line. As in Knuth's programs, a bar needs a space before it, but none after it."""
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


class OptionReader(dict[str, int]):
    """Adds a file's options to a table. As a dict, it remembers the code of each word that it has met."""

    def __init__(self, table: Table) -> None:
        super().__init__({"|": -1})  # no option holds a bar, so it can stand for the end of a line
        self.table, self.numbers = table, dict(zip(table.items, range(len(table.items))))

    def __missing__(self, word: str) -> int:
        item, colon, colour = word.partition(":")
        if item not in self.numbers:
            raise InputError(f"the item {quoted(item)} is unknown")
        if colon and (self.numbers[item] < self.table.primary_count or not colour):
            fault = "colours a primary item" if colour else "has no colour after its colon"
            raise InputError(f"{quoted(word)} {fault}")
        return self.setdefault(word, self.numbers[item] | self.table.palette[colour or None] << COLOUR)

    def is_option(self, line: str) -> bool:
        """Whether a line is an option. One that starts with `#`, `%` or `//` is, only if that is an item."""
        if line.startswith(("#", "%", "//")) and re.match(OTHER_MARK, line):
            return line.split(None, 1)[0].partition(":")[0] in self.numbers
        return line[:1] not in ("", "|")

    def read_one_by_one(self, lines: str, first_number: int) -> None:
        for number, line in enumerate(map(str.lstrip, lines.split("\n")), first_number):
            if self.is_option(line):
                try:
                    option = self.option(line)
                except InputError as error:
                    raise InputError(f"line {number}: {error}") from None
                self.table.starts.append(len(self.table.entries) + len(option))
                self.table.entries.extend(option)
                self.table.colours.extend(option.values())

    def option(self, line: str) -> dict[int, int]:
        option = {}
        # A line with more words than there are items has an error among its first words.
        for word in line.split(maxsplit=len(self.numbers) + 1):
            if word == "|":
                raise InputError("the item '|' is unknown")
            colour, item = divmod(self[word], 1 << COLOUR)
            if item in option:
                raise InputError(f"the item {quoted(self.table.items[item])} is repeated")
            option[item] = colour
        return option

    def read_at_once(self, lines: str) -> bool:
        """Read many lines with NumPy. Returns False on an error, which `read_one_by_one` then describes."""
        import numpy as np

        if any(mark in lines for mark in ("|", "#", "%", "//", "\n\n\n")):
            lines = "\n".join(filter(self.is_option, map(str.lstrip, lines.split("\n"))))
        if "|" in lines:
            return False
        words = f"{lines}\n".replace("\n", " | ").split()
        try:
            codes = np.fromiter(map(self.__getitem__, words), np.int64, len(words))
        except InputError:
            return False
        rows, codes = np.cumsum(codes < 0)[codes >= 0], codes[codes >= 0]
        items = codes.astype(np.int32)
        if not np.diff(np.sort(rows << 32 | items)).all():
            return False
        ends = len(self.table.entries) + 1 + np.flatnonzero(np.diff(rows, append=-1))
        self.table.starts.frombytes(ends.astype(np.int32).tobytes())
        self.table.entries.frombytes(items.tobytes())
        self.table.colours.frombytes((codes >> COLOUR).astype(np.int32).tobytes())
        return True
