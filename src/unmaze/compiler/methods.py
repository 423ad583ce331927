"""The methods of Python's types, written like the `prelude` in the subset that compiles."""

from typing import Any

from .prelude import MISSING


def unordered(items: Any) -> Any:
    """A primitive: the members of a set, in some order."""


def push(items: Any, item: Any) -> None:
    """A primitive: add an item at the end of a list, or of a set."""


def drop(members: Any, at: int) -> None:
    """A primitive: take the member at this place out of a set."""


def from_characters(characters: Any) -> Any:
    """A primitive: `"".join`, where every piece is known to be one character; otherwise None."""


def window(size: int, start: Any, stop: Any) -> tuple[int, int]:
    """The bounds of a search, as slices have them."""
    if start is not MISSING and start > size:
        raise NotImplementedError
    first = 0 if start is MISSING else max(start + size, 0) if start < 0 else start
    return first, size if stop is MISSING else max(stop + size, 0) if stop < 0 else min(stop, size)


class Tuple:
    def index(self: Any, wanted: Any, start: Any = MISSING, stop: Any = MISSING, /) -> int:
        first, last = window(len(self), start, stop)
        for at, item in enumerate(self):
            if first <= at < last and item == wanted:
                return at
        raise ValueError

    def count(self: Any, wanted: Any, /) -> Any:
        return sum(item == wanted for item in self)


class List(Tuple):
    def append(self: Any, item: Any, /) -> None:
        push(self, item)

    def extend(self: Any, items: Any, /) -> None:
        for item in tuple(items) if isinstance(items, list) else items:
            push(self, item)

    def insert(self: Any, at: int, item: Any, /) -> None:
        self[at | 0 : at] = (item,)

    def pop(self: Any, at: int = -1, /) -> Any:
        item = self[at]
        self[at : at + 1 or len(self)] = ()
        return item

    def remove(self: Any, item: Any, /) -> None:
        self.pop(self.index(item))

    def clear(self: Any) -> None:
        self[:] = ()

    def copy(self: Any) -> Any:
        return self[:]

    def reverse(self: Any) -> None:
        self[:] = self[::-1]

    def sort(self: Any, *, key: Any = None, reverse: bool = False) -> None:
        self[:] = sorted(self, key=key, reverse=reverse)


class Str:
    def find(self: Any, part: str, start: Any = MISSING, stop: Any = MISSING, /) -> int:
        first, last = window(len(self), start, stop)
        for at in range(first, last - len("" + part) + 1):
            if self[at] == part if len(part) == 1 else self[at : at + len(part)] == part:
                return at
        return -1

    def index(self: Any, part: str, start: Any = MISSING, stop: Any = MISSING, /) -> Any:
        at = self.find(part, start, stop)
        if at < 0:
            raise ValueError
        return at

    def count(self: Any, part: str, /) -> int:
        found = at = 0
        while at <= len(self) and (at := self.find(part, at)) >= 0:
            found, at = found + 1, at + (len(part) or 1)
        return found

    def replace(self: Any, old: str, new: str, count: int = -1, /) -> Any:
        if not old or not isinstance(new, str):
            raise NotImplementedError
        pieces, start = [], 0
        while count | 0 and (at := self.find(old, start)) >= 0:
            pieces += [self[start:at], new]
            start, count = at + len(old), count - 1
        return "".join(pieces) + self[start:]

    def join(self: Any, pieces: Any, /) -> Any:
        pieces = tuple(pieces)
        if self == "" and (whole := from_characters(pieces)) is not None:
            return whole
        return from_characters(
            tuple(c for at, piece in enumerate(pieces) for c in (self if at else "") + piece)
        )

    def startswith(self: Any, part: str, /) -> Any:
        return self[: len("" + part)] == part

    def endswith(self: Any, part: str, /) -> Any:
        return len(self) >= len("" + part) and self[len(self) - len(part) :] == part

    def isupper(self: Any) -> bool:
        return has(self, "A", "Z") and not has(self, "a", "z")

    def islower(self: Any) -> bool:
        return has(self, "a", "z") and not has(self, "A", "Z")

    def isdigit(self: Any) -> bool:
        return len(self) > 0 and all(has(c, "0", "9") for c in self)

    isdecimal = isnumeric = isdigit

    def isalpha(self: Any) -> bool:
        return len(self) > 0 and all(has(c, "A", "Z") or has(c, "a", "z") for c in self)

    def isalnum(self: Any) -> bool:
        return len(self) > 0 and all(c.isalpha() or c.isdigit() for c in self)

    def isspace(self: Any) -> bool:
        return len(self) > 0 and all(has(c, "\t", "\r") or has(c, "\x1c", " ") for c in self)

    def upper(self: Any) -> Any:
        return from_characters(tuple(chr(ord(c) - 32) if c.islower() else c for c in self))

    def lower(self: Any) -> Any:
        return from_characters(tuple(chr(ord(c) + 32) if c.isupper() else c for c in self))


def has(text: str, low: str, high: str) -> bool:
    """Whether a character lies in the range. Only Python knows the classes of those beyond ASCII."""
    found = False
    for character in text:
        if character > "\x7f":
            raise NotImplementedError
        found |= low <= character <= high
    return found


class Set:
    """A local set is a list without repeats, which is quick at the sizes that states have."""

    def add(self: Any, item: Any, /) -> None:
        if item not in self:
            push(self, item)

    def discard(self: Any, item: Any, /) -> None:
        if item in self:
            drop(self, unordered(self).index(item))

    def remove(self: Any, item: Any, /) -> None:
        if item not in self:
            raise KeyError
        self.discard(item)

    def update(self: Any, items: Any, /) -> None:
        for item in unordered(items):
            self.add(item)

    def issubset(self: Any, other: Any, /) -> bool:
        others = other if isinstance(other, (set, frozenset)) else set(other)
        return all(item in others for item in unordered(self))

    def isdisjoint(self: Any, other: Any, /) -> bool:
        return not any(item in self for item in unordered(other))

    def union(self: Any, other: Any, /) -> Any:
        return {*unordered(self), *unordered(other)}

    def intersection(self: Any, other: Any, /) -> Any:
        return {item for item in unordered(self) if item in other}

    def difference(self: Any, other: Any, /) -> Any:
        return {item for item in unordered(self) if item not in other}

    def symmetric_difference(self: Any, other: Any, /) -> Any:
        return (self - other) | (other - self)


def set_of(items: Any) -> Any:
    members: Any = set()
    members.update(items)
    return members
