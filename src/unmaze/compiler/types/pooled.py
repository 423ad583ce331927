"""Objects that exist before the search, such as enum members, each held as a number in its class's pool."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, Flag
from itertools import product
from types import FunctionType
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Word
from ..marshalling.constants import Constants, Image, Pool, Words, infers
from ..marshalling.pickling import Pickler
from . import dicts, functions, instances, tuples
from .base import UNKNOWN, Scalar, Type, Value, member
from .classes import hashed_parts, is_users_class, native_base, ranking_of
from .comparisons import equal, every, has_own_equality
from .known import known
from .objects import CONTENTS, Object, own_attribute, tagged
from .sequences import view

MOST_COMPARED = 1000


@dataclass(frozen=True)
class Pooled(Object, Scalar):
    cls: Any = object
    is_flat = False

    def pool(self, constants: Constants) -> Pool:
        pool: Pool = constants.pools.setdefault(self.cls, Pool())
        return pool

    def field(self, code: Context, value: Value, name: str) -> Value | None:
        """Write a look-up of an attribute in a table by pool number, and pool any objects that it holds."""
        pool, column = self.pool(code.constants), list[Any]()
        self.require_fixed(code, name)

        def read(thing: Any) -> Any:
            """The attribute of one object. `CONTENTS` is a copy, so it is made only once."""
            reading = functools.partial(own_attribute, thing, name)
            return code.inference.once((id(thing), name), reading) if name == CONTENTS else reading()

        if value.word.constant is not None:
            return None if (own := read(pool.values[value.word.constant])) is UNKNOWN else known(own)
        while new := [*map(read, pool.values[len(column) :])]:
            column += new
            code.constants.infer([own for own in new if own is not UNKNOWN])
        code.unit.tabulated.setdefault(pool, len(column))
        if all(own is UNKNOWN for own in column):
            return None
        if any(own is UNKNOWN for own in column):
            self.refuse(f"the attribute {name}, which {{}} has only sometimes")
        table = code.inference.once((pool, name, len(column)), lambda: tuple(column))
        return item_of(code, table, value.word)

    def require_fixed(self, code: Context, name: str) -> None:
        """Refuse to read an attribute while compiling, if a whole call might change it."""
        from ..outside.variables import is_mutable

        things = self.pool(code.constants).values if code.is_whole_call else ()
        own = (own for thing in things if (own := own_attribute(thing, name)) is not UNKNOWN)
        if any(not issubclass(self.cls, Enum) or is_mutable(value) for value in own):
            self.refuse(f"the attribute {name} of {{}}")

    def identical(self, code: Context, value: Value, other: Value) -> Word:
        if other.type != self:
            self.refuse("`is` on {}: use ==")
        return value.word.equals(other.word)

    def is_reflexive(self, code: Context) -> bool:
        if not has_own_equality(self) or not self.equality:
            return not has_own_equality(self)
        try:
            return all(self.table(code, "(reflexive)", lambda thing: (thing == thing) is True))
        except Exception:
            return False

    def is_compared_by_parts(self, code: Context, other: Type) -> bool:
        """A pooled object is never compared by parts, since the types of its attributes are not known."""
        return False

    def same_or_equal(self, code: Context, value: Value, other: Value) -> Word:
        return ~every(code, [lambda: value.word.differs(other.word), lambda: ~equal(code, value, other)])

    @property
    def is_own_key(self) -> bool:
        return self.is_keyed_by_identity or (self.is_keyed_by_contents and issubclass(self.cls, Enum))

    def is_ordered(self, is_alone: bool = False) -> bool:
        """Whether `<` is a total order. An enum has so few members that every pair is tried."""
        is_enum = issubclass(self.cls, Enum) and not issubclass(self.cls, Flag)
        if self.builtin or not is_enum or not ranking_of(self.cls):
            return super().is_ordered(is_alone)
        try:
            members = sorted(self.cls)
            pairs = product(enumerate(members), repeat=2)
            is_total = all((a < b) is (i < j) for (i, a), (j, b) in pairs)
        except Exception:
            return False
        return is_total and self.is_equal_only_to_itself

    def identity(self, code: Context, value: Value) -> Value:
        return value

    def digest(self, code: Context, value: Value) -> Word:
        if not self.has_pooled_key:
            return super().digest(code, value)
        return self.key(code, value).word + 0x706F6F6C_0000

    @property
    def has_pooled_key(self) -> bool:
        """Whether the key of such an object is itself an object of the same pool."""
        return bool(
            self.cls.__hash__ and (self.is_equal_only_to_itself or (self.equality and not self.builtin))
        )

    def key(self, code: Context, value: Value) -> Value:
        """The first object of the pool that a dict would take for the same key."""
        if self.is_keyed_by_identity:
            return value
        if not self.has_pooled_key:
            return super().key(code, value)
        if hashed_parts(self.cls) is None:
            code.call(hash, value)  # translate `__hash__`, so that any side effect in it is noticed
        firsts: dict[Any, Any] = {}
        try:
            keys = self.table(code, "(key)", lambda thing: firsts.setdefault(thing, thing))
        except Exception:
            code.deoptimize()
        return item_of(code, keys, value.word)

    def comparison_key(self, code: Context, value: Value) -> Value:
        """The index of the first equal object, so that a large one, such as a maze, has a small key."""
        things = self.pool(code.constants).values
        if self.builtin or not self.equality or not self.is_reflexive(code):
            return super().comparison_key(code, value)
        if len(things) > MOST_COMPARED:
            self.refuse(f"more than {MOST_COMPARED} older objects of type {self.name} in keys")
        return tagged(self.cls, self.tabulated(code, value, "(equal)", things.index))

    def table(self, code: Context, name: str, function: Callable[[Any], Any]) -> tuple[Any, ...]:
        """The results of a Python function for each object in the pool."""
        pool = self.pool(code.constants)
        if code.is_whole_call and not self.is_keyed_by_fixed_parts(pool.values):
            self.refuse("{}, whose __eq__ or __hash__ may read something that changes")
        code.unit.tabulated.setdefault(pool, len(pool.values))
        return code.inference.once((pool, name, len(pool.values)), lambda: tuple(map(function, pool.values)))  # type: ignore[no-any-return]

    def is_keyed_by_fixed_parts(self, things: list[Any]) -> bool:
        """Whether any `__eq__` and `__hash__` of the user's read only the objects' own attributes."""
        method = member(self.cls, "__hash__")
        hashed = (
            hashed_parts(self.cls) if type(method) is FunctionType and method is not Enum.__hash__ else []
        )
        if hashed is None or (has_own_equality(self) and not self.equality):
            return False
        compared = self.equality.parts if self.equality and has_own_equality(self) else ()
        return are_own_attributes([*compared, *(name for name, _ in hashed)], things)

    def tabulated(self, code: Context, value: Value, name: str, function: Callable[[Any], Any]) -> Value:
        return item_of(code, self.table(code, name, function), value.word)

    def encode(self, image: Image, values: list[Any]) -> Words:
        (pool := self.pool(image.constants)).extend(values)
        return np.fromiter(map(pool.numbers.__getitem__, map(pool.name, values)), np.int64, len(values))

    def dump(self, pickler: Pickler, value: Value) -> None:
        pickler.put_item(self.pool(pickler.code.constants).values, value.word)


def are_own_attributes(parts: Iterable[object], members: Iterable[Any]) -> bool:
    """Whether the parts that a method reads are all attributes that these members of an enum hold."""
    names = {*parts} - {"name", "value"}
    return all(type(n) is str and own_attribute(each, n) is not UNKNOWN for each in members for n in names)


def stays_ordered(code: Context, typ: Type, is_alone: bool = False) -> bool:
    """Whether `<` is a total order, even after a whole call or its caller has changed what a method reads."""
    ranked = (inner.cls for inner in typ.within if isinstance(inner, Pooled) and not inner.builtin)
    return typ.is_ordered(is_alone) and (
        not code.is_whole_call or all(are_own_attributes(ranking_of(cls) or (), cls) for cls in ranked)
    )


def item_of(code: Context, table: tuple[Any, ...], number: Word) -> Value:
    return view(code, tuples.as_array(code, known(table))).get(code, number)


def has_attributes(cls: Any) -> bool:
    """Whether the instances of a subclass of dict may hold more than their items."""
    return is_users_class(cls) and native_base(cls) in (dict, defaultdict) and not issubclass(cls, Counter)


@infers(object)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    """Infer the type for a class that has no inferrer of its own, with `Pooled` as the last choice."""
    cls = type(values[0])
    if tuples.is_named_tuple(cls):
        return tuples.infer(constants, values, depth)
    if cls in constants.made:
        return instances.infer(constants, values, depth)
    constants.inferred_classes.add(cls)
    if dicts.is_plain_dict(cls) and not has_attributes(cls):
        return dicts.infer(constants, values, depth)
    if issubclass(cls, (type, functools._lru_cache_wrapper)):
        return functions.infer(constants, values, depth)
    constants.pause(6 * len(values))
    (typ := Pooled(cls)).pool(constants).extend(values)
    return typ
