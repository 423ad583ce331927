"""Tuples: a `Record` has a known length and holds its items' words; an `Array` is │ address │ length │."""

import pickle
from collections import namedtuple
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import cycle, islice
from operator import itemgetter
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Variable, Word
from ..marshalling.constants import Constants, Image, Words, flattened, infers
from ..marshalling.packing import Packer, Unpacker
from ..marshalling.pickling import Pickler
from .ancestors import infer_attribute
from .base import (
    NOTHING,
    UNKNOWN,
    Consumer,
    Relation,
    Type,
    Unsupported,
    Value,
    join,
    join_all,
    member,
    primitive,
    split,
)
from .comparisons import every, have_same_words, order, same_or_equal
from .integers import Int
from .known import concrete, known, laid_out
from .sequences import Contiguous, Indexed, Slice, calls_users_eq, chained, gathered, side_by_side
from .spans import ItemSpan, collect, unpacked
from .unions import cases, convert

LONGEST_RECORD = 8
"""A longer tuple is an `Array`. If its items differ in type, the limit is `LONGEST_MIXED` instead."""
LONGEST_MIXED = 32
LONGEST_OF_OBJECTS = 3
"""The limit for a given tuple of objects, each of which would need much code of its own in a state."""
OWN_METHODS = "eq ne lt le gt ge hash len iter reversed getitem contains bool getattribute getattr init del"
"""A named tuple is held as a tuple only if it overrides none of these special methods."""
EMPTY_DIGEST = 0x7475706C65_7475
SAMPLE = namedtuple("SAMPLE", "field")


class Tuple(Contiguous):
    base = tuple

    def holding(self, code: Context, items: ItemSpan) -> Value:
        return array(items)

    def shuffled(self, code: Context, items: ItemSpan) -> Value:
        return array(items, is_shuffled=True)

    def equal_to(self, value: Any) -> Any:
        if type(value) is not tuple or (isinstance(self, Record) and len(value) != len(self.parts)):
            return UNKNOWN
        items = [typ.equal_to(item) for typ, item in zip(cycle(self.parts), value)]
        return UNKNOWN if any(item is UNKNOWN for item in items) else tuple.__new__(self.cls, items)


@dataclass(frozen=True)
class Array(Tuple):
    item: Type
    is_shuffled: bool = False
    cls = tuple
    size = 2
    own_fields = 1

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.item,)

    def made_of(self, parts: Iterable[Type]) -> Type:
        return Array(next(iter(parts)), self.is_shuffled)

    def unshuffled(self) -> Type:
        return Array(self.item)

    @cached_property
    def layout(self) -> Type:
        return Array(self.item.layout)

    def join(self, other: Type) -> Type:
        return Array(join_all([self.item, *other.parts]), self.is_shuffled or other.is_shuffled)

    def converted(self, code: Context, value: Value) -> Value:
        if isinstance(value.type, Record):
            items = side_by_side(code, [convert(code, item, self.item) for item in split(value)])
        else:
            items = ItemSpan(value.type.parts[0], *value.words).copy(code, self.item)
        return Value(self, items[1:])

    def view(self, code: Context, value: Value) -> ItemSpan:
        self.require_order()
        return ItemSpan(self.item, *value.words)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        is_left_to_record = isinstance(other.type, Record) and not calls_users_eq(self, other.type)
        return None if is_left_to_record else super().equal(code, value, other)

    def digest(self, code: Context, value: Value) -> Word:
        digest = code.variable(EMPTY_DIGEST)
        value.each(code, lambda item: setattr(digest, "value", chained(digest.value, item.digest(code))))
        return digest.value

    def encode(self, image: Image, values: list[Any]) -> Words:
        return np.column_stack(image.spans(image.encode(self.item, flattened(values)), values))

    def dump(self, pickler: Pickler, value: Value) -> None:
        self.view(pickler.code, value).dump(pickler, pickle.TUPLE)

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        return array(unpacked(unpacker, self.item, field))

    @property
    def is_own_key(self) -> bool:
        return self.item.is_own_key

    def key(self, code: Context, value: Value) -> Value:
        if isinstance(self.item, Int) or self.item.cls is str:
            return value
        return array(
            collect(code, lambda add: self.each(code, value, lambda v: add(v.key(code))), self.depth)
        )


@dataclass(frozen=True)
class Record(Tuple):
    items: tuple[Type, ...]
    cls: Any = tuple
    is_flat = True
    has_address = False

    @property
    def size(self) -> int:
        return sum(item.size for item in self.items)

    @property
    def parts(self) -> tuple[Type, ...]:
        return self.items

    def made_of(self, parts: Iterable[Type]) -> Type:
        return Record(tuple(parts), self.cls)

    def join(self, other: Type) -> Type:
        if isinstance(other, Record) and len(other.items) == len(self.items):
            return super().join(other)
        return Array(join_all([*self.items, *other.parts]), other.is_shuffled)

    def converted(self, code: Context, value: Value) -> Value:
        return record(map(partial(convert, code), split(value), self.items), self.cls)

    def is_uniform(self, code: Context) -> bool:
        """Whether the items are so alike that one loop handles them as well as unrolled code would."""
        try:
            typ = join_all(item.general(code.constants) for item in self.items)
        except Unsupported:
            return False
        return len(typ.members) < 2 and all(inner.is_data and inner.can_be_stored for inner in typ.within)

    def length(self, code: Context, value: Value) -> Word:
        return code.word(len(self.items))

    def pieces(self, code: Context, value: Value) -> Sequence[Value | ItemSpan]:
        return split(value)

    def view(self, code: Context, value: Value) -> ItemSpan:
        return side_by_side(code, split(value))

    def item_at(self, code: Context, value: Value, index: Word) -> Value:
        if index.constant is not None:
            return split(value)[index.constant]
        if not self.items:
            code.fail()
        typ = join_all(item.general(code.constants) for item in self.items).stored()
        chosen, *others = (convert(code, item, typ) for item in split(value))
        for at, other in enumerate(others, 1):
            chosen = Value(typ, [*map(index.equals(at).choose, other.words, chosen.words)])
        return chosen

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        if len(self.items) < 2 or not self.is_uniform(code):
            for item in split(value):
                consume(item)
        else:
            Indexed.each(self, code, value, consume)

    def slice(self, code: Context, value: Value, cut: Slice) -> Value:
        bounds = [part.constant for part in (cut.start, cut.stop, cut.step)]
        if all(type(bound) in (int, type(None)) for bound in bounds) and bounds[2] != 0:
            return record(split(value)[slice(*bounds)])
        return super().slice(code, value, cut)

    def joined(self, code: Context, values: Sequence[Value]) -> Value:
        values = [concrete(code, value) for value in values]
        if all(isinstance(value.type, Record) for value in values):
            return tuple_of(code, [item for value in values for item in split(value)])
        return super().joined(code, values)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        calls_eq = calls_users_eq(self, other.type)
        if isinstance(other.type, Array) and calls_eq:
            return super().equal(code, value, other)
        if isinstance(other.type, Array):
            items = other.type.view(code, other)
            each = (
                partial(lambda at, item: same_or_equal(code, item, items.get(code, at)), *pair)
                for pair in enumerate(split(value))
            )
            return every(code, [lambda: items.length.equals(len(self.items)), *each])
        if not isinstance(other.type, Record):
            return None
        tests = [partial(same_or_equal, code, a, b) for a, b in zip(split(value), split(other))]
        if len(self.items) != len(other.type.items):
            return every(code, [*tests * calls_eq, lambda: code.test(False)])
        if all(item.size == 1 and item.cls is int for item in self.items + other.type.items):
            return have_same_words(code, value, other)
        return every(code, tests)

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        if not isinstance(other.type, Record):
            return super().order(code, relation, value, other)
        result = Variable(code, 1)
        with code.block() as end:
            for a, b in zip(split(value), split(other)):
                with code.when(~same_or_equal(code, a, b)):
                    result.value = order(code, relation, a, b)
                    code.jump(end)
            result.value = int(relation(len(self.items), len(other.type.items)))
        return result.value

    def digest(self, code: Context, value: Value) -> Word:
        return reduce(chained, (item.digest(code) for item in split(value)), code.word(EMPTY_DIGEST))

    def encode(self, image: Image, values: list[Any]) -> Words:
        return np.hstack([image.encode(item, column(values, at)) for at, item in enumerate(self.items)])

    def decode(self, words: Sequence[int]) -> Any:
        rest = iter(words)
        return tuple(item.decode([*islice(rest, item.size)]) for item in self.items)

    def dump(self, pickler: Pickler, value: Value) -> None:
        is_named, count = self.cls is not tuple, len(self.items)
        if is_named:
            pickler.refer_to(tuple.__new__)
            pickler.refer_to(self.cls)
        if count > 3:
            pickler.put(pickle.MARK)
        for item in split(value):
            pickler.dump(item)
        ends = pickle.EMPTY_TUPLE, pickle.TUPLE1, pickle.TUPLE2, pickle.TUPLE3, pickle.TUPLE
        pickler.put(ends[min(count, 4)] + (pickle.TUPLE2 + pickle.REDUCE) * is_named)

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        for item, first in zip(split(value), self.part_fields(field)):
            packer.pack(item, first)

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        return record(
            (unpacker.unpack(k, at) for k, at in zip(self.items, self.part_fields(field))), self.cls
        )

    @property
    def is_own_key(self) -> bool:
        return all(item.is_own_key for item in self.items)

    def key(self, code: Context, value: Value) -> Value:
        return record(item.key(code) for item in split(value))


def array(items: ItemSpan, is_shuffled: bool = False) -> Value:
    return Value(Array(items.item, is_shuffled), items[1:])


def record(items: Iterable[Value], cls: Any = tuple) -> Value:
    items = [*items]
    return Value(Record(tuple(item.type for item in items), cls), [w for item in items for w in item.words])


def tuple_of(code: Context, items: Sequence[Value]) -> Value:
    if all(item.constant is not UNKNOWN for item in items):
        return known(tuple(item.constant for item in items))
    whole = record(items)
    assert isinstance(whole.type, Record)
    is_long = len(items) > LONGEST_RECORD and whole.type.is_uniform(code)
    return array(side_by_side(code, items)) if is_long else whole


def as_array(code: Context, constant: Value) -> Value:
    return laid_out(code, constant.constant, join(code.constants.type_of(constant.constant), Array(NOTHING)))


def column(rows: list[Any], at: int) -> list[Any]:
    return [*map(itemgetter(at), rows)]


def is_named_tuple(cls: Any) -> bool:
    """Whether a class is a named tuple that behaves as a plain tuple does."""
    if type(cls) is not type or not issubclass(cls, tuple) or not hasattr(cls, "_fields"):
        return False
    methods = (f"__{name}__" for name in OWN_METHODS.split())
    return all(member(cls, name) is member(tuple, name) for name in methods)


def is_record(value: Any) -> bool:
    if type(value) is tuple:
        return len(value) <= LONGEST_RECORD
    return is_named_tuple(type(value)) and not getattr(value, "__dict__", None)


@infers(tuple)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    cls, (length, *others) = type(values[0]), set(map(len, values))
    if cls is not tuple and (others or any(getattr(value, "__dict__", None) for value in values)):
        raise Unsupported(f"a {cls.__name__} with attributes besides its fields")
    if others or (length > LONGEST_MIXED and cls is tuple):
        return Array(constants.infer(flattened(values), depth - 1))
    infer_item = constants.infer if cls is tuple else partial(infer_attribute, constants, cls)
    items = tuple(infer_item(column(values, at), depth - 1) for at in range(length))
    are_objects = all(item.owner_at is not None and not item.is_data for item in items)
    longest = LONGEST_OF_OBJECTS if are_objects else LONGEST_RECORD
    is_long = cls is tuple and length > longest and len(join_all(items).members) == 1
    return Array(join_all(items)) if is_long else Record(items, cls)


@primitive(tuple)
def new_tuple(code: Context, source: Value = known(()), /) -> Value:
    def make(source: Value) -> Value:
        if isinstance(source.type, Record):
            return record(split(source))
        if source.cls is tuple:
            return source
        return array(gathered(code, source)) if source.cls is str else Array(NOTHING).gathering(code, source)

    return cases(code, source, make)
