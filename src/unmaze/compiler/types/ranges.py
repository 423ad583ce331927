"""Ranges: │ start │ stop │ step │."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Word
from ..marshalling.constants import Constants, Image, Words, infers
from ..marshalling.pickling import Pickler
from .base import Consumer, Relation, Type, Unsupported, Value, primitive
from .integers import Integer, boolean, divide, integer, number, whole
from .known import concrete, known
from .sequences import Indexed, Slice, contains, position, range_length
from .unions import cases

BITS = 62
"""If a range's start, stop and step fit this many bits, no operation on it can overflow."""


@dataclass(frozen=True)
class TypeOfRange(Indexed):
    cls = range
    size = 3

    def length(self, code: Context, value: Value) -> Word:
        return range_length(code, *value.words)

    def item_at(self, code: Context, value: Value, index: Word) -> Value:
        return integer(value.words[0] + index * value.words[2])

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        length = self.length(code, value)
        is_short = length.constant is not None and length.constant < 1 << 16
        if is_short:
            code.spend_fuel(length)
        with code.counting(length) as index:
            if not is_short:  # pay by the item, since the loop may be left early
                code.spend_fuel()
            consume(self.item_at(code, value, index))

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        if other.type != RANGE:
            return None
        length, (start, _, step) = self.length(code, value), map(Word.equals, value.words, other.words)
        return length.equals(other.length(code)) & ((length < 1) | start) & ((length < 2) | step)

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> None:
        return None

    def encode(self, image: Image, values: list[Any]) -> Words:
        return np.array([(value.start, value.stop, value.step) for value in values], np.int64)

    def dump(self, pickler: Pickler, value: Value) -> None:
        with pickler.calling(range):
            for word in value.words:
                pickler.dump(integer(word))


RANGE = TypeOfRange()


@infers(range)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    if any(abs(bound) >> BITS - 1 for value in values for bound in (value.start, value.stop, value.step)):
        raise Unsupported("a range of very large numbers")
    return RANGE


@primitive(range)
def new_range(code: Context, first: Value, stop: Value | None = None, step: Value = known(1), /) -> Value:
    bounds = [number(code, bound) for bound in ((first, stop, step) if stop else (known(0), first, step))]
    code.require(bounds[2].differs(0), ValueError)
    code.guard(bounds[0].fits(BITS) & bounds[1].fits(BITS) & bounds[2].fits(BITS))
    return Value(RANGE, bounds)


def bound(at: int, code: Context, value: Value, /) -> Value:
    return integer(value.words[at])


for at, name in enumerate(["start", "stop", "step"]):
    primitive(vars(range)[name])(partial(bound, at))


@primitive(range.__getitem__)
def get_item(code: Context, value: Value, index: Value, /) -> Value:
    if isinstance(index.type, Slice):
        first, stride, stop = index.type.bounds(code, value.length(code))
        code.guard(stride.fits(31) & value.words[2].fits(31))
        ends = [RANGE.item_at(code, value, at) for at in (first, stop)]
        return code.call(range, *ends, integer(stride * value.words[2]))
    return RANGE.item_at(code, value, position(code, index, value.length(code)))


@primitive(range.__contains__)
def has(code: Context, value: Value, wanted: Value, /) -> Value:
    def search(wanted: Value) -> Value:
        if not isinstance((wanted := concrete(code, wanted)).type, Integer):
            return code.call(contains, value, wanted)
        steps, rest = divide(code, wanted.word - value.words[0], value.words[2])
        return boolean(whole(wanted).fits(BITS) & rest.equals(0) & steps.below(value.length(code)))

    return cases(code, wanted, search)
