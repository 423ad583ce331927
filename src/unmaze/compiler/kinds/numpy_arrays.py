"""NumPy's arrays, as tables that are only read: │ address │ and then │ length │ stride │ for each axis.

The items are copied, a word for each.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from ..constants import LONGEST, Constants, Image, Words, surveys
from ..context import Context
from ..machine import Word
from .base import Consumer, Kind, Unsupported, Value, load, primitive, split
from .integers import integer
from .known import concrete, known
from .numpy_scalars import NumpyScalar, kind_of_items, words_of
from .sequences import Indexed, Slice, position
from .tuples import Record, record

UNLIKE = "NumPy arrays of different types or dimensions in one place"


@dataclass(frozen=True)
class NumpyArray(Indexed):
    item: NumpyScalar
    dimensions: int
    type = np.ndarray
    is_data = False

    @property
    def size(self) -> int:
        return 1 + 2 * self.dimensions

    def join(self, other: Kind) -> Kind:
        raise Unsupported(UNLIKE)

    def truth(self, code: Context, value: Value) -> Word:
        self.refuse("the truth of {}")

    def length(self, code: Context, value: Value) -> Word:
        return value.words[1]

    def item_at(self, code: Context, value: Value, index: Word) -> Value:
        first, *others = axes(value)
        return self.part(code, value.word + index * first[1], others)

    def part(self, code: Context, address: Word, axes: Iterable[tuple[Word, Word]]) -> Value:
        words = [word for axis in axes for word in axis]
        if not words:
            return load(code, self.item, address)
        return Value(NumpyArray(self.item, len(words) // 2), [address, *words])

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        code.burn(self.length(code, value))
        with code.counting(self.length(code, value)) as index:
            consume(self.item_at(code, value, index))

    def encode(self, image: Image, values: list[Any]) -> Words:
        shapes = np.array([array.shape for array in values], np.int64)
        spans = (
            8 * np.column_stack([shapes, np.ones(len(values), np.int64)])[:, ::-1].cumprod(axis=1)[:, ::-1]
        )
        start = image.block(np.concatenate([*map(words_of, values)]))
        each_axis = np.dstack([shapes, spans[:, 1:]]).reshape(len(values), -1)
        return np.column_stack([start + spans[:, 0].cumsum() - spans[:, 0], each_axis])


def axes(array: Value) -> list[tuple[Word, Word]]:
    return [*zip(array.words[1::2], array.words[2::2])]


@surveys(np.ndarray)
def survey(constants: Constants, values: list[Any], depth: int) -> Kind:
    if sum(array.size for array in values) > LONGEST:
        raise Unsupported(f"a global of more than {LONGEST:,} items")
    kind, *others = {NumpyArray(kind_of_items(array), array.ndim) for array in values}
    if others or not kind.dimensions:
        raise Unsupported(UNLIKE if others else "a NumPy array of no dimensions")
    return kind


def is_position(index: Value) -> bool:
    """To NumPy a bool is a mask."""
    classes = [kind.type or object for kind in index.kind.members]
    return all(cls is int or issubclass(cls, np.integer) for cls in classes)


@primitive(np.ndarray.__getitem__)
def get_item(code: Context, array: Value, index: Value, /) -> Value:
    kind, address, left, kept = array.kind, array.word, axes(array), []
    assert isinstance(kind, NumpyArray)
    indices = [index]
    if issubclass(index.type or object, tuple):
        if isinstance((index := concrete(code, index)).kind, Record):
            indices = split(index)
        else:
            code.guard(index.length(code).equals(kind.dimensions))
            indices = [code.call(tuple.__getitem__, index, known(at)) for at in range(kind.dimensions)]
    if len(indices) > len(left):
        code.give_back()
    for part in indices:
        if not isinstance(part.kind, Slice) and not is_position(part):
            part.kind.refuse("{} as an index of a NumPy array")
    with code.handling(code.handlers if all(map(is_position, indices)) else ()):
        for part, (length, stride) in zip(indices, left):
            if isinstance(part.kind, Slice):
                start, step, count = part.kind.indices(code, length)
                kept.append((count, stride * step))
            else:
                start = position(code, part, length)
            address += start * stride
    return kind.part(code, address, kept + left[len(indices) :])


@primitive(vars(np.ndarray)["shape"])
def shape(code: Context, array: Value, /) -> Value:
    return record(integer(length) for length, _ in axes(array))


@primitive(vars(np.ndarray)["ndim"])
def dimensions(code: Context, array: Value, /) -> Value:
    return known(len(axes(array)))


@primitive(vars(np.ndarray)["size"])
def size(code: Context, array: Value, /) -> Value:
    return integer(reduce(Word.__mul__, (length for length, _ in axes(array))))


@primitive(vars(np.ndarray)["T"])
def transposed(code: Context, array: Value, /) -> Value:
    assert isinstance(array.kind, NumpyArray)
    return array.kind.part(code, array.word, axes(array)[::-1])
