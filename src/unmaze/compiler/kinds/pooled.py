"""Objects that are older than the search, such as the members of an enum: a number in their class's pool."""

import functools
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np

from ..constants import Constants, Image, Pool, Words, distinct, surveys
from ..context import Context
from ..machine import Word
from ..pickling import Pickler
from . import dicts, functions, tuples
from .base import UNKNOWN, Kind, Scalar, Value, member
from .integers import integer
from .known import known
from .objects import Object, own_attribute
from .sequences import view


@dataclass(frozen=True)
class Pooled(Object, Scalar):
    type: Any = object
    is_flat = False

    def pool(self, constants: Constants) -> Pool:
        pool: Pool = constants.pools.setdefault(self.type, Pool())
        return pool

    def field(self, code: Context, value: Value, name: str) -> Value | None:
        """A look-up in a table of that attribute. Its values may bring more objects to the pool."""
        pool, column = self.pool(code.constants), list[Any]()
        if value.word.constant is not None:
            own = own_attribute(pool.values[value.word.constant], name)
            return None if own is UNKNOWN else known(own)
        while new := [own_attribute(thing, name) for thing in pool.values[len(column) :]]:
            column += new
            code.constants.survey([own for own in new if own is not UNKNOWN])
        code.draft.tabulated.setdefault(pool, len(column))
        if all(own is UNKNOWN for own in column):
            return None
        if any(own is UNKNOWN for own in column):
            self.refuse(f"the attribute {name}, which {{}} has only sometimes")
        table = code.knowledge.once((pool, name, len(column)), lambda: tuple(column))
        return view(code, tuples.as_array(code, known(table))).get(code, value.word)

    def identical(self, code: Context, value: Value, other: Value) -> Word:
        if other.kind != self:
            self.refuse("`is` on {}: use ==")
        return value.word.equals(other.word)

    @property
    def is_own_key(self) -> bool:
        hashes = object.__hash__, Enum.__hash__
        return member(self.type, "__eq__") is object.__eq__ and member(self.type, "__hash__") in hashes

    def digest(self, code: Context, value: Value) -> Word:
        return value.word + 0x706F6F6C_0000 if self.is_own_key else super().digest(code, value)

    def key(self, code: Context, value: Value) -> Value:
        return value if self.is_own_key else super().key(code, value)

    def encode(self, image: Image, values: list[Any]) -> Words:
        return np.array([*map(self.pool(image.constants).number, values)], np.int64)

    def dump(self, pickler: Pickler, value: Value) -> None:
        with pickler.calling(list.__getitem__):
            pickler.refer_to(self.pool(pickler.code.constants).values)
            pickler.dump(integer(value.word))


@surveys(object)
def survey(constants: Constants, values: list[Any], depth: int) -> Kind:
    cls = type(values[0])
    if tuples.is_named_tuple(cls):
        return tuples.survey(constants, values, depth)
    if dicts.is_plain_dict(cls):
        return dicts.survey(constants, values, depth)
    if issubclass(cls, (type, functools._lru_cache_wrapper)):
        return functions.survey(constants, values, depth)
    kind = Pooled(cls)
    for value in distinct(values):
        kind.pool(constants).number(value)
    return kind
