"""Columns: lists of numbers, or of tuples of numbers, that Python and compiled code both read and change."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from ...errors import NotCompiled
from ..context import Context
from ..inference import Inference
from ..ir import Reason, Word
from ..types.base import UNKNOWN, Type, Unsupported, Value, join, load, primitive, store
from ..types.floats import FLOAT
from ..types.integers import INT, Int, integer, number
from ..types.known import NONE
from ..types.pooled import Pooled
from ..types.tuples import Record
from ..types.unions import convert
from .constants import Constants, Words

ADDRESS, LENGTH, CAPACITY = range(3)
CHUNK, FEWEST_ROWS = 1 << 14, 32


class Column:
    """A list whose type widens to hold what is put in it. A narrow one holds only 32-bit integers."""

    def __init__(self, headers: Words, number: int, length: int, like: Any, is_narrow: bool) -> None:
        """The register "columns" points to `headers`, and the row with this `number` is this column's."""
        self.is_narrow, self.header, self.number = is_narrow, headers[number].data, number
        self.name = f"column {number}"
        self.like, self.type, self.first_type = like, type_like(like), type_like(like)
        self.grows = f"{self.name} grows"
        """The fact that compiled code appends to the column, which must have reserved the room."""
        self.burst = 1
        """The most rows that compiled code may append for one move."""
        self.has_grown_wider = False
        """Whether Python has stored a value of a type that the compiled code does not handle."""
        self.replace(np.zeros((length, self.type.size), np.int32 if is_narrow else np.int64), length)

    def replace(self, rows: Any, length: int) -> None:
        self.rows = rows
        self.header[ADDRESS], self.header[LENGTH], self.header[CAPACITY] = rows.ctypes.data, length, len(rows)

    @property
    def nbytes(self) -> int:
        return len(self) * int(self.rows.itemsize) * self.type.size

    def reserve(self, more: int) -> None:
        if len(self) + more > len(self.rows):
            factor = 8 if self.nbytes < 1 << 26 and more > 1 else 2  # untouched pages take no memory
            rows = np.empty((factor * len(self) + 2 * more + FEWEST_ROWS, self.type.size), self.rows.dtype)
            rows[: len(self)] = self.rows[: len(self)]
            self.replace(rows, len(self))

    def __len__(self) -> int:
        return int(self.header[LENGTH])

    def __getitem__(self, index: int | slice) -> Any:
        """An item; or, in Python and from a narrow column, a list of them."""
        if isinstance(index, slice):
            return self.rows[: len(self), 0][index].tolist()
        words = self.rows[: len(self)][index].tolist()
        return words[0] if self.is_narrow else self.type.decode(words)

    def __delitem__(self, end: slice) -> None:
        """Drop the items from `end.start` on."""
        self.header[LENGTH] = end.start

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), CHUNK):
            rows = self.rows[: len(self)][start : start + CHUNK]
            yield from rows[:, 0].tolist() if self.type == INT else map(self.type.decode, rows.tolist())

    def __setitem__(self, index: int, value: Any) -> None:
        if self.is_narrow and type(value) is int:
            self.rows[: len(self)][index] = value
            return
        parts = zip(self.type.items, value) if isinstance(self.type, Record) else [(self.type, value)]
        if not all(typ == INT and type(part) is int and -(2**63) <= part < 2**63 for typ, part in parts):
            value, constants = as_floats(self.type, value), Constants()
            try:
                typ = join(self.type, constants.infer([value]))
                self.has_grown_wider |= typ != self.type
                self.adopt(typ)
                value = constants.encode(typ, [value])[0]
            except Unsupported as fault:
                raise NotCompiled(f"the costs: {fault}") from None
        self.rows[: len(self)][index] = value

    def append(self, value: Any) -> None:
        self.reserve(1)
        self.rows[len(self)] = 0
        self.header[LENGTH] += 1
        self[len(self) - 1] = value

    def pop(self) -> Any:
        last = self[len(self) - 1]
        self.header[LENGTH] -= 1
        return last

    def __imul__(self, times: int) -> "Column":
        """Repeat a column, which must hold only zeros. Zeroed pages cost nothing until they are touched."""
        self.replace(np.zeros((len(self) * times, self.type.size), self.rows.dtype), len(self) * times)
        return self

    def adopt(self, typ: Type) -> None:
        if typ != self.type:
            self.replace(np.ascontiguousarray(recoded(self.rows[: len(self)], self.type, typ)), len(self))
            self.type = typ

    def type_in(self, inference: Inference) -> Type:
        return inference.recall(self.name) or self.first_type


@lru_cache(typed=True)
def type_like(example: Any) -> Type:
    return Constants().infer([example])


def is_decodable(typ: Type) -> bool:
    return not (type(typ).decode is Type.decode and typ.members)


def require_decodable(typ: Type) -> None:
    """Refuse numbers that Python cannot read from their words alone, such as a `Fraction`."""
    for inner in typ.within:
        if not is_decodable(inner):
            inner.refuse("{} as a cost, a score or a heuristic")


def as_floats(typ: Type, value: Any) -> Any:
    """Convert an integer that goes into a column of floats, so that the type does not become a union.

    A search's first cost is an integer. It would come back as a float, so no algorithm may read it back.
    """
    if isinstance(typ, Record):
        return tuple(map(as_floats, typ.items, value))
    return float(value) if typ == FLOAT and type(value) is int and abs(value) < 2**53 else value


def recoded(rows: Words, old: Type, new: Type) -> Words:
    if isinstance(old, Record):
        parts = np.hsplit(rows, np.cumsum([part.size for part in old.items[:-1]]))
        return np.hstack([*map(recoded, parts, old.items, new.parts)])
    if isinstance(old, Int) and isinstance(new, Int):
        return np.hstack([rows, *[rows[:, -1:] >> 63] * (new.size - old.size)])
    return rows if old == new else Constants().encode(new, [*map(old.decode, rows.tolist())])


def object_of(code: Context, value: Value) -> Any:
    """The Python object behind a value that is a constant, or a constant index into a pool."""
    if value.constant is not UNKNOWN:
        return value.constant
    assert isinstance(value.type, Pooled) and value.word.constant is not None
    return value.type.pool(code.constants).values[value.word.constant]


def field(code: Context, column: Column, at: int) -> Word:
    """The address of a word of a column's header."""
    return code.register("columns").load_constant() + 8 * (len(column.header) * column.number + at)


def checked_index(code: Context, column: Column, index: Value) -> Word:
    at = number(code, index)
    code.guard(at.below(field(code, column, LENGTH).load()))
    return at


def read(code: Context, column: Column, at: Word) -> Value:
    address = field(code, column, ADDRESS).load()
    if column.is_narrow:
        return integer((address + at * 4).load(32).resized(64, signed=True))
    return load(code, column.type_in(code.inference), address, at)


def prefetch(code: Context, column: Column, at: Word) -> None:
    size = 4 if column.is_narrow else 8 * column.type_in(code.inference).size
    code.prefetch(field(code, column, ADDRESS).load() + at * size)


def write(code: Context, column: Column, at: Word, value: Value) -> None:
    address = field(code, column, ADDRESS).load()
    if column.is_narrow:
        word = number(code, value)
        code.guard(word.fits(32))
        (address + at * 4).store(word.resized(32))
        return
    # The first type is only a guess, so a value of that type must not widen the column's inferred type.
    require_decodable(typ := value.type.general(code.constants))
    if code.inference.recall(column.name) or typ != column.first_type:
        typ = code.inference.widen(column.name, typ)
    store(code, convert(code, value, typ), address, at)


@primitive(Column.__len__.__code__)
def length(code: Context, column: Value, /) -> Value:
    return integer(field(code, object_of(code, column), LENGTH).load())


@primitive(Column.__getitem__.__code__)
def get_item(code: Context, column: Value, index: Value, /) -> Value:
    return read(code, column.constant, checked_index(code, column.constant, index))


@primitive(Column.__setitem__.__code__)
def set_item(code: Context, column: Value, index: Value, value: Value, /) -> Value:
    write(code, column.constant, checked_index(code, column.constant, index), value)
    return NONE


@primitive(Column.append.__code__)
def append(code: Context, column: Value, value: Value, /) -> Value:
    code.inference.learn(column.constant.grows)
    size = field(code, column.constant, LENGTH).load()
    code.guard(size < field(code, column.constant, CAPACITY).load(), Reason.ROOM)
    write(code, column.constant, size, value)
    field(code, column.constant, LENGTH).store(size + 1)
    return NONE


@primitive(Column.pop.__code__)
def pop(code: Context, column: Value, /) -> Value:
    last = field(code, column.constant, LENGTH).load() - 1
    code.guard(last >= 0)
    field(code, column.constant, LENGTH).store(last)
    return read(code, column.constant, last)
