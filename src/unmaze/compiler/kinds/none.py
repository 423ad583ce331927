"""`None`."""

from dataclasses import dataclass
from pickle import NONE as PICKLED_NONE
from typing import Any

from ..constants import Constants, surveys
from ..context import Context
from ..machine import Word
from ..pickling import Pickler
from .base import UNKNOWN, Kind, Relation, Scalar, Value


@dataclass(frozen=True)
class NoneKind(Scalar):
    type = type(None)
    size = 0
    is_own_key = True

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


@surveys(type(None))
def survey(constants: Constants, values: list[Any], depth: int) -> Kind:
    return NoneKind()


def is_none(value: Value) -> bool:
    return value.type is type(None)
