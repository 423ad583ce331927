"""Dicts, their subclasses, and their views. An item is a pair: the key and the value."""

import operator
import pickle
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from typing import Any, Self

import numpy as np

from ..context import Context
from ..ir import Operand, Reason, Update, Word
from ..marshalling.constants import Constants, Image, Words, distinct, flattened, infers
from ..marshalling.packing import Packer
from ..marshalling.pickling import Pickler
from ..set_loops import check_later
from .base import (
    NOTHING,
    UNKNOWN,
    Consumer,
    Relation,
    Type,
    Unsupported,
    Value,
    member,
    primitive,
    split,
    store,
)
from .cells import Cell
from .comparisons import equal, is_same, order, same_or_equal
from .known import NONE, Known, concrete, known
from .mutable import GIVEN
from .sequences import Wrapper
from .tables import FIELDS, HashTable, table_type
from .tuples import Record, record
from .unions import branch, convert

KEYS_ARE_SEEN = "code depends on which keys a global defaultdict has"
OWN_METHODS = "__len__ __bool__ __iter__ __getattribute__ __getattr__ keys values __hash__"
"""A subclass of dict compiles only if it overrides none of these."""
FACTORY = FIELDS
MIXED_FACTORIES = "defaultdicts with different factories in one place"


@dataclass(frozen=True)
class Dict(HashTable):
    cls: Any = dict
    factory: Type = NONE.type
    """The type of a defaultdict's `default_factory`, or of its `Cell`. Its words end the header."""
    base = dict

    def key_of(self, item: Value) -> Value:
        return split(item)[0]

    def join(self, other: Self) -> Self:
        if self.factory != other.factory:
            raise Unsupported(MIXED_FACTORIES)
        return super().join(other)

    def header(self, code: Context, *fields: Operand, spare: int = 0) -> Value:
        return super().header(code, *fields, *[0] * self.factory.size, spare=spare)

    def factory_of(self, code: Context, table: Value) -> Value:
        if not isinstance(self.factory, Cell):
            return Value(self.factory)
        code.guard((cell := (table.word + 8 * FACTORY).load()).differs(0))
        return self.factory.get(code, Value(self.factory, [cell]))

    def copy_of(self, code: Context, value: Value, owner: Word | None = None) -> Value:
        copy = super().copy_of(code, value, owner)
        if self.factory.size:
            (copy.word + 8 * FACTORY).store((value.word + 8 * FACTORY).load())
        return copy

    def observe(self, code: Context) -> None:
        if self.factory != NONE.type and GIVEN in self.origins:
            code.inference.learn(KEYS_ARE_SEEN)

    def field(self, code: Context, value: Value, name: str) -> Value | None:
        if self.cls not in (dict, defaultdict) and member(self.cls, name) is UNKNOWN:
            self.refuse("an attribute of {}")
        return None

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        if self.cls is other.cls is Counter:
            return compare_counts(code, operator.eq, value, other)
        if self.cls is other.cls is OrderedDict:
            from ..stdlib.ordered_dicts import are_equal

            return code.call(are_equal, value, other).truth(code)
        if member(self.cls, "__eq__") is not dict.__eq__ and (
            self.cls not in (Counter, OrderedDict) or other.cls is not dict
        ):
            self.refuse("== on {}")
        if not isinstance(theirs := other.type, Dict):
            return None
        same = code.variable(code.test(False))
        with code.block() as end:
            code.jump_if(value.length(code).differs(other.length(code)), end)

            def compare(item: Value) -> None:
                entry = theirs.find(code, other, self.key_of(item)).entry
                code.jump_if(entry.equals(0), end)
                code.jump_if(~same_or_equal(code, value_of(item), value_of(theirs.item_in(code, entry))), end)

            self.each_item(code, value, compare)
            same.value = 1
        return same.value

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        if self.cls is other.cls is Counter and relation in (operator.le, operator.ge):
            return compare_counts(code, relation, value, other)
        return None if self.cls is dict else self.refuse("an order on {}")

    def is_ordered(self, is_alone: bool = False) -> bool:
        return False

    def encode(self, image: Image, values: list[Any]) -> Words:
        types, owners = self.item.parts or (NOTHING, NOTHING), image.owners(self, values)
        if issubclass(self.cls, defaultdict):
            values = image.constants.snapshots_of(values)
        items = np.hstack([*map(image.encode, types, keys_and_values(values))])
        return self.laid_out(image, items, values, owners)

    def dump(self, pickler: Pickler, value: Value) -> None:
        self.require_order()
        if self.cls not in (dict, defaultdict, Counter, OrderedDict) or not isinstance(self.factory, Known):
            self.refuse("{} in a state")
        if self.cls is dict:
            pickler.put(pickle.EMPTY_DICT)
        else:
            with pickler.calling(self.cls):
                if self.cls is defaultdict:
                    pickler.refer_to(self.factory.value)
        pickler.put(pickle.MARK)
        self.each_item(pickler.code, value, lambda item: [*map(pickler.dump, split(item))])
        pickler.put(pickle.SETITEMS)

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        self.require_order()
        packer.put(field, value.length(packer.code))
        self.each_item(packer.code, value, lambda item: packer.pack(item, field + 1))


def compare_counts(code: Context, relation: Relation, ours: Value, theirs: Value) -> Word:
    from ..stdlib.counters import are_related

    return code.call(are_related, known(relation), ours, theirs).truth(code)


def value_of(item: Value) -> Value:
    return split(item)[1]


def keys_and_values(tables: list[Any]) -> list[list[Any]]:
    return [flattened(tables), flattened(tables, methodcaller("values"))]


def is_plain_dict(cls: Any) -> bool:
    like = next((base for base in (OrderedDict, defaultdict) if issubclass(cls, base)), dict)
    names = OWN_METHODS.split() + ["__getitem__"] * (like is OrderedDict)  # its `copy` calls this
    return issubclass(cls, dict) and all(member(cls, name) is member(like, name) for name in names)


@infers(dict)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    values, cls, factory = distinct(values), type(values[0]), NONE.type
    if issubclass(cls, defaultdict):
        factory, *others = {Known(table.default_factory) for table in values}
        if others:
            raise Unsupported(MIXED_FACTORIES)
        values = constants.snapshots_of(values)
    pair = tuple(constants.infer(column, depth - 1) for column in keys_and_values(values))
    return Dict(cls, NOTHING if NOTHING in pair else Record(pair), factory=factory)


@primitive()
def new_dict(code: Context, /) -> Value:
    return Dict().new(code)


@primitive(dict.copy)
def copy(code: Context, table: Value, /) -> Value:
    return Dict().copy(code, concrete(code, table))


@primitive(dict.__getitem__)
def get_item(code: Context, table: Value, key: Value, /) -> Value:
    typ = table_type(table)
    entry = typ.find(code, table, key).entry
    if (missing := member(typ.cls, "__missing__")) is UNKNOWN:
        code.require(entry.differs(0), KeyError)
        return value_of(typ.item_in(code, entry))
    return value_or(code, table, entry, partial(code.call, missing, table, key))


def value_or(code: Context, table: Value, entry: Word, default: Callable[[], Value]) -> Value:
    return branch(code, entry.differs(0), lambda: value_of(table_type(table).item_in(code, entry)), default)


@primitive(defaultdict.__missing__)
def default(code: Context, table: Value, key: Value, /) -> Value:
    """The default for a missing key. A global dict does not gain the key, so no code may look at its keys."""
    typ = table_type(table)
    if typ.factory == NONE.type:
        code.throw(KeyError)
    if typ.origins == {GIVEN} and code.inference.holds(KEYS_ARE_SEEN):
        code.deoptimize(Reason.EFFECT)
    is_global = typ.origins == {GIVEN}
    with code.owning_apart() if is_global else nullcontext():  # to change a global's item is a side effect
        factory = typ.factory_of(code, table)
        made: Value = factory.type.call(code, factory, [], {})
    if is_global:
        key.digest(code)  # an unhashable key must raise
        made = convert(code, made, made.type.general(code.constants))
        return Value(made.type.given(), made.words)
    code.call(set_item, table, key, made)
    return made


@primitive(dict.get)
def get(code: Context, table: Value, key: Value, default: Value = NONE, /) -> Value:
    typ = table_type(table)
    typ.observe(code)
    return value_or(code, table, typ.find(code, table, key).entry, lambda: default)


@primitive(dict.__setitem__)
def set_item(code: Context, table: Value, key: Value, value: Value, /) -> Value:
    return put_item(code, table, key, value)


def put_item(code: Context, table: Value, key: Value, value: Value, digest: Word | None = None) -> Value:
    table, item = concrete(code, table), record([key, value])
    with code.updating(update := Update("store", table.word)):
        typ = table_type(table).changing(code, table, item.type)
        typ.grows(code)
        key_type, value_type = typ.item.parts
        entry, digest = typ.find(code, table, key, digest)
        with code.block() as end:
            with code.when(entry.equals(0)):
                typ.append(code, table, item, digest)
                code.jump(end)
            typ.guard_same_key(code, entry, key)
            store(code, convert(code, value, value_type), entry + 8 * (1 + key_type.size))
        if (loops := typ.foreign_loops(code)) and code.update_of(table.word) is update:
            stored = record([Value(typ, table.words), convert(code, item, typ.item)])
            check_later(code, loops[0], stored, lambda pair: guard_not_overwritten(code, *split(pair)))
    return NONE


def guard_not_overwritten(code: Context, table: Value, item: Value) -> None:
    """Guard that no other iteration of a loop over a set has stored another value under this key."""
    typ = table_type(table)
    kept = typ.item_in(code, typ.find(code, table, typ.key_of(item)).entry)
    code.guard(is_same(code, value_of(kept), value_of(item)), Reason.ORDER)


@primitive(dict.__delitem__)
def delete(code: Context, table: Value, key: Value, /) -> Value:
    table = concrete(code, table)
    with code.updating(Update(None if code.handlers else "delete", table.word)):
        typ = table_type(table).changing(code, table)
        entry = typ.find(code, table, key).entry
        code.require(entry.differs(0), KeyError)
        typ.remove(code, table, entry)
    return NONE


KEYS, VALUES, ITEMS = type({}.keys()), type({}.values()), type({}.items())  # type: ignore[var-annotated]


@dataclass(frozen=True)
class DictView(Wrapper):
    def join(self, other: "DictView") -> Type:
        if self.items.family != other.items.family:
            self.refuse("{} of dicts of different classes")
        return super().join(other)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return equal(code, *self.as_sets(code, value, other))

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        return order(code, relation, *self.as_sets(code, value, other))

    def as_sets(self, code: Context, value: Value, other: Value) -> tuple[Value, Value]:
        if self.cls is not KEYS or other.cls not in (KEYS, set, frozenset):
            self.refuse("this comparison of {}")
        with code.apart("other"):
            other = code.call(set, other)
        return code.call(set, value), other

    def part(self, item: Value) -> Value:
        return item if self.cls is ITEMS else split(item)[self.cls is VALUES]

    def start_loop(self, code: Context, value: Value) -> Value:
        loop: Value = table_type(split(value)[0]).loop_over(code, split(value)[0], self.part)
        return loop

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        self.start_loop(code, value).type.run(consume)  # type: ignore[attr-defined]


def view(owner: type, cls: Any, code: Context, table: Value, /) -> Value:
    if owner is dict and issubclass(table.cls, OrderedDict):  # dict's methods see another order
        table.type.refuse("a method of dict on {}")
    return Value(DictView(cls, table.type), table.words)


for cls, name in (KEYS, "keys"), (VALUES, "values"), (ITEMS, "items"):
    for owner in dict, OrderedDict:
        primitive(getattr(owner, name))(partial(view, owner, cls))


@primitive()
def viewed(code: Context, value: Value, /) -> Value:
    """The dict that a view shows."""
    return split(value)[0]
