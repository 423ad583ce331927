"""The methods of strings. Only Python knows the classes of the characters beyond ASCII."""

from typing import Any

from ..kinds.base import implements
from ..kinds.strings import from_characters, is_character
from .inspection import LeftToPython, index, is_exactly, refuse
from .lists import from_end
from .numbers import digits_of


def text(value: Any) -> Any:
    if not is_exactly(value, str):
        raise LeftToPython
    return value


def window(length: int, start: Any, stop: Any) -> tuple[int, int]:
    """The bounds of a search. The first may lie past the end."""
    return 0 if start is None else from_end(start, length), length if stop is None else min(
        from_end(stop, length), length
    )


@implements(str)
def str_(value: Any = "", /) -> Any:
    if is_exactly(value, str):
        return value
    if is_exactly(value, int):
        return "-" * (value < 0) + digits_of(abs(value), 10)
    if is_exactly(value, bool):
        return "True" if value else "False"
    return "None" if value is None else refuse("str() of {}", value)


@implements(format)
def format_(value: Any, spec: str = "", /) -> Any:
    return str(value) if spec == "" else refuse("a format for {}", value)


@implements(str.__contains__)
def contains(self: Any, part: Any, /) -> bool:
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
        if self[at] == part if is_character(part) else self[at : at + len(part)] == part:
            return at
    return -1


@implements(str.index)
def index_of(self: Any, part: str, start: Any = None, stop: Any = None, /) -> Any:
    at = self.find(part, start, stop)
    if at < 0:
        raise ValueError
    return at


@implements(str.count)
def count(self: Any, part: str, start: Any = None, stop: Any = None, /) -> int:
    (at, last), found = window(len(self), start, stop), 0
    while (at := self.find(part, at, last)) >= 0:
        found, at = found + 1, at + (len(part) or 1)
    return found


@implements(str.replace)
def replace(self: Any, old: str, new: str, count: int = -1, /) -> Any:
    if not text(old):
        raise LeftToPython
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
    return from_characters(
        tuple(c for at, piece in enumerate(pieces) for c in (self if at else "") + text(piece))
    )


@implements(str.startswith)
def startswith(self: Any, start: Any, /) -> Any:
    return any(self[: len(text(part))] == part for part in (start if is_exactly(start, tuple) else (start,)))


@implements(str.endswith)
def endswith(self: Any, end: Any, /) -> Any:
    parts = end if is_exactly(end, tuple) else (end,)
    return any(len(self) >= len(text(part)) and self[len(self) - len(part) :] == part for part in parts)


def has(characters: str, low: str, high: str) -> bool:
    """Whether a character lies in the range."""
    found = False
    for character in characters:
        if character > "\x7f":
            raise LeftToPython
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
    return len(self) > 0 and all(has(c, "\t", "\r") or has(c, "\x1c", " ") for c in self)


def shifted(self: Any, low: str, high: str, by: int) -> Any:
    if is_character(self):
        return chr(ord(self) + by * has(self, low, high))
    return from_characters(tuple(chr(ord(c) + by * has(c, low, high)) for c in self))


@implements(str.upper)
def upper(self: Any, /) -> Any:
    return shifted(self, "a", "z", -32)


@implements(str.lower)
def lower(self: Any, /) -> Any:
    return shifted(self, "A", "Z", 32)
