"""The methods of strings. Those that need the class or the case of a non-ASCII character deoptimize."""

from collections.abc import Iterator
from typing import Any

from ..types.base import implements
from ..types.numpy_characters import as_plain_text
from ..types.strings import from_characters, is_character, stands_at, with_separator
from .inspection import index, is_exactly, small_index
from .lists import from_end

WIDE_SPACES = "".join(filter(str.isspace, map(chr, range(0x80, 0x3001))))
LINE_ENDS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"


def text(value: Any) -> Any:
    assert is_exactly(value, str)
    return value


def window(length: int, start: Any, stop: Any) -> tuple[int, int]:
    """The bounds of a search in a string, as indices. The first may lie past the end."""
    first = 0 if start is None else from_end(start, length)
    return first, length if stop is None else min(from_end(stop, length), length)


@implements(str.__contains__)
def contains(self: Any, wanted: Any, /) -> bool:
    part = as_plain_text(wanted)
    if not is_character(part):
        return bool(self.find(part) >= 0)
    found = False
    for character in self:
        found |= character == part
    return found


@implements(str.find)
def find(self: Any, part: str, start: Any = None, stop: Any = None, /) -> int:
    first, last = window(len(self), start, stop)
    for at in range(first, last - len(text(part)) + 1):
        if stands_at(part, self, at):
            return at
    return -1


@implements(str.index)
def index_of(self: Any, part: str, start: Any = None, stop: Any = None, /) -> Any:
    at = self.find(part, start, stop)
    if at < 0:
        raise ValueError
    return at


@implements(str.rfind)
def rfind(self: Any, part: str, start: Any = None, stop: Any = None, /) -> int:
    first, last = window(len(self), start, stop)
    for at in range(last - len(text(part)), first - 1, -1):
        if stands_at(part, self, at):
            return at
    return -1


@implements(str.rindex)
def rindex(self: Any, part: str, start: Any = None, stop: Any = None, /) -> Any:
    at = self.rfind(part, start, stop)
    if at < 0:
        raise ValueError
    return at


@implements(str.count)
def count(self: Any, part: str, start: Any = None, stop: Any = None, /) -> int:
    if is_character(part) and start is None and stop is None:
        return sum(character == part for character in self)
    (at, last), found = window(len(self), start, stop), 0
    while (at := self.find(part, at, last)) >= 0:
        found, at = found + 1, at + (len(part) or 1)
    return found


@implements(str.replace)
def replace(self: Any, old: str, new: str, count: int = -1, /) -> Any:
    assert text(old)
    pieces: Any = []
    start, left, new = 0, index(count), text(new)
    while left and (at := self.find(old, start)) >= 0:
        pieces += self[start:at], new
        start, left = at + len(old), left - 1
    return "".join(pieces) + self[start:]


@implements(str.join)
def join(self: Any, source: Any, /) -> Any:
    pieces = tuple(source)
    if self == "" and (whole := from_characters(pieces)) is not None:
        return whole
    return with_separator(self, pieces)


@implements(str.startswith)
def startswith(self: Any, prefix: Any, start: Any = None, stop: Any = None, /) -> Any:
    first, last = window(len(self), start, stop)
    parts = prefix if isinstance(prefix, tuple) else (prefix,)
    return any(len(text(part)) <= last - first and stands_at(part, self, first) for part in parts)


@implements(str.endswith)
def endswith(self: Any, suffix: Any, start: Any = None, stop: Any = None, /) -> Any:
    first, last = window(len(self), start, stop)
    parts = suffix if isinstance(suffix, tuple) else (suffix,)
    return any(len(text(part)) <= last - first and stands_at(part, self, last - len(part)) for part in parts)


@implements(str.removeprefix)
def removeprefix(self: Any, prefix: str, /) -> Any:
    return self[len(text(prefix)) * self.startswith(prefix) :]


@implements(str.removesuffix)
def removesuffix(self: Any, suffix: str, /) -> Any:
    return self[: len(self) - len(text(suffix)) * self.endswith(suffix)]


def is_space(c: str) -> bool:
    if c < "\x80":
        return "\t" <= c <= "\r" or "\x1c" <= c <= " "
    return c in WIDE_SPACES


def is_stripped(c: str, characters: str | None) -> bool:
    return is_space(c) if characters is None else c in characters


@implements(str.lstrip)
def lstrip(self: Any, characters: Any = None, /) -> Any:
    start, unwanted = 0, None if characters is None else text(characters)
    while start < len(self) and is_stripped(self[start], unwanted):
        start += 1
    return self[start:]


@implements(str.rstrip)
def rstrip(self: Any, characters: Any = None, /) -> Any:
    stop, unwanted = len(self), None if characters is None else text(characters)
    while stop and is_stripped(self[stop - 1], unwanted):
        stop -= 1
    return self[:stop]


@implements(str.strip)
def strip(self: Any, characters: Any = None, /) -> Any:
    return self.lstrip(characters).rstrip(characters)


def separator(value: Any) -> Any:
    assert text(value)
    return value


@implements(str.split)
def split(self: Any, /, sep: Any = None, maxsplit: int = -1) -> Any:
    pieces, start, left = [], 0, small_index(maxsplit)
    if sep is not None:
        step = len(separator(sep))
        while left and (at := self.find(sep, start)) >= 0:
            pieces.append(self[start:at])
            start, left = at + step, left - 1
        pieces.append(self[start:])
        return pieces
    while start < len(self):
        stop = start
        while stop < len(self) and not is_space(self[stop]):
            stop = stop + 1 if left else len(self)
        if stop > start:
            pieces.append(self[start:stop])
            left -= 1
        start = stop + 1
    return pieces


@implements(str.rsplit)
def rsplit(self: Any, /, sep: Any = None, maxsplit: int = -1) -> Any:
    mirrored = self[::-1].split(None if sep is None else text(sep)[::-1], maxsplit)
    return [piece[::-1] for piece in reversed(mirrored)]


@implements(str.splitlines)
def splitlines(self: Any, /, keepends: Any = False) -> Any:
    assert is_exactly(keepends, bool)
    lines, start = [], 0
    while start < len(self):
        stop = start
        while stop < len(self) and self[stop] not in LINE_ENDS:
            stop += 1
        after = stop + 1 + (self[stop : stop + 2] == "\r\n")
        lines.append(self[start : after if keepends else stop])
        start = after
    return lines


@implements(str.partition)
def partition(self: Any, sep: str, /) -> Any:
    at = self.find(separator(sep))
    start, stop = (at, at + len(sep)) if at >= 0 else (len(self), len(self))
    return self[:start], self[start:stop], self[stop:]


@implements(str.rpartition)
def rpartition(self: Any, sep: str, /) -> Any:
    at = self.rfind(separator(sep))
    start, stop = (at, at + len(sep)) if at >= 0 else (0, 0)
    return self[:start], self[start:stop], self[stop:]


@implements(str.translate)
def translate(self: Any, table: Any, /) -> Any:
    assert is_exactly(table, dict)
    return from_characters(tuple(translated(self, table)))


def translated(characters: str, table: Any) -> Iterator[str]:
    for character in characters:
        replacement = table.get(ord(character), ord(character))
        if is_exactly(replacement, int):
            yield chr(replacement)
        elif replacement is not None:
            for new in text(replacement):
                yield chr(ord(new))


def padded(self: Any, left: int, width: int, fill: str) -> Any:
    assert len(text(fill)) == 1
    return fill * left + self + fill * (width - len(self) - max(left, 0))


@implements(str.ljust)
def ljust(self: Any, width: int, fill: str = " ", /) -> Any:
    return padded(self, 0, small_index(width), fill)


@implements(str.rjust)
def rjust(self: Any, width: int, fill: str = " ", /) -> Any:
    return padded(self, small_index(width) - len(self), 0, fill)


@implements(str.center)
def center(self: Any, width: int, fill: str = " ", /) -> Any:
    padding = max(small_index(width) - len(self), 0)
    return padded(self, padding // 2 + (padding & small_index(width) & 1), small_index(width), fill)


@implements(str.zfill)
def zfill(self: Any, width: int, /) -> Any:
    signs = len(self) > 0 and self[0] in "+-"
    return self[:signs] + "0" * (small_index(width) - len(self)) + self[signs:]


@implements(str.isascii)
def isascii(self: Any, /) -> bool:
    return all(c < "\x80" for c in self)


def has(characters: str, low: str, high: str) -> bool:
    """Whether any character of an ASCII string lies between `low` and `high`."""
    found = False
    for character in characters:
        assert character <= "\x7f"
        found |= (low <= character) & (character <= high)
    return found


@implements(str.isupper)
def isupper(self: Any, /) -> bool:
    return has(self, "A", "Z") and not has(self, "a", "z")


@implements(str.islower)
def islower(self: Any, /) -> bool:
    return has(self, "a", "z") and not has(self, "A", "Z")


@implements(str.isdigit, str.isdecimal, str.isnumeric)
def isdigit(self: Any, /) -> bool:
    return len(self) > 0 and all(has(c, "0", "9") for c in self)


@implements(str.isalpha)
def isalpha(self: Any, /) -> bool:
    return len(self) > 0 and all(has(c, "A", "Z") or has(c, "a", "z") for c in self)


@implements(str.isalnum)
def isalnum(self: Any, /) -> bool:
    return len(self) > 0 and all(c.isalpha() or c.isdigit() for c in self)


@implements(str.isspace)
def isspace(self: Any, /) -> bool:
    return len(self) > 0 and all(is_space(c) for c in self)


def shifted(self: Any, low: str, high: str, by: int) -> Any:
    if is_character(self):
        return chr(ord(self) + by * has(self, low, high))
    return from_characters(tuple(chr(ord(c) + by * has(c, low, high)) for c in self))


@implements(str.upper)
def upper(self: Any, /) -> Any:
    return shifted(self, "a", "z", -32)


@implements(str.lower, str.casefold)
def lower(self: Any, /) -> Any:
    return shifted(self, "A", "Z", 32)


@implements(str.swapcase)
def swapcase(self: Any, /) -> Any:
    if is_character(self):
        return chr(ord(self) ^ 32 * self.isalpha())
    return from_characters(tuple(chr(ord(c) ^ 32 * c.isalpha()) for c in self))


@implements(str.capitalize)
def capitalize(self: Any, /) -> Any:
    return self[:1].upper() + self[1:].lower()


@implements(str.title)
def title(self: Any, /) -> Any:
    return from_characters(
        tuple(c.lower() if at and self[at - 1].isalpha() else c.upper() for at, c in enumerate(self))
    )
