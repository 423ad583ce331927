"""`None`."""

from dataclasses import dataclass
from pickle import NONE as PICKLED_NONE
from typing import Any

from ..context import Context
from ..ir import Word
from ..marshalling.constants import Constants, infers
from ..marshalling.pickling import Pickler
from .base import UNKNOWN, Relation, Scalar, Type, Value


@dataclass(frozen=True)
class TypeOfNone(Scalar):
    cls = type(None)
    size = 0
    is_own_key = True
    has_address = False

    def truth(self, code: Context, value: Value) -> Word:
        return code.test(False)

    def equal(self, code: Context, value: Value, other: Value) -> None:
        return None

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> None:
        return None

    def identical(self, code: Context, value: Value, other: Value) -> Word:
        return code.test(True)

    def digest(self, code: Context, value: Value) -> Word:
        return code.word(0x6E6F6E65)

    def equal_to(self, value: Any) -> Any:
        return None if value is None else UNKNOWN

    def dump(self, pickler: Pickler, value: Value) -> None:
        pickler.put(PICKLED_NONE)

    def key(self, code: Context, value: Value) -> Value:
        return value


@infers(type(None))
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    return TypeOfNone()


def is_none(value: Value) -> bool:
    return value.cls is type(None)
