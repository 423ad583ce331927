"""The items of NumPy's arrays of single characters. Each is held as its code point, which is never 0."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Word
from ..marshalling.constants import Constants, Image, Words, infers
from ..marshalling.pickling import Pickler
from .base import Relation, Scalar, Type, Unsupported, Value, primitive
from .comparisons import equal, order
from .functions import Bound
from .integers import number
from .known import concrete, known
from .sequences import side_by_side
from .spans import ItemSpan
from .strings import CHAR, String, code_points
from .unions import cases

NOT_CHARACTERS = "NumPy strings that are not single characters"
ADDS_AS_TEXT = type("a" + np.str_("b")) is str
"""Whether a string plus one of NumPy's is a plain string, which depends on NumPy's version."""


@dataclass(frozen=True)
class NumpyCharacter(Scalar, String):
    cls: Any = np.str_
    base, plain, name = str, CHAR, "numpy.str_"

    def field(self, code: Context, value: Value, name: str) -> Value | None:
        return Value(Bound(known(as_plain_text), [value])) if name == "item" else None

    def view(self, code: Context, value: Value) -> ItemSpan:
        return side_by_side(code, [plain_text(code, value)])

    def compared(self, code: Context, value: Value, other: Value) -> tuple[Value, Value]:
        if other.cls not in (str, np.str_, type(None), int):
            other.type.refuse("a comparison of a NumPy string with {}")
        return plain_text(code, value), plain_text(code, other)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return equal(code, *self.compared(code, value, other))

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        return order(code, relation, *self.compared(code, value, other))

    def digest(self, code: Context, value: Value) -> Word:
        return plain_text(code, value).digest(code)

    def key(self, code: Context, value: Value) -> Value:
        return plain_text(code, value)

    def equal_to(self, value: Any) -> Any:
        self.refuse("a look-up of {}")

    def encode(self, image: Image, values: list[Any]) -> Words:
        return code_points(values)

    def dump(self, pickler: Pickler, value: Value) -> None:
        with pickler.calling(np.str_):
            pickler.dump(plain_text(pickler.code, value))

    def converted_from(self, code: Context, text: Value) -> Value:
        def of_one_class(case: Value) -> Value:
            if case.cls not in (str, np.str_):
                case.type.refuse("{} in a NumPy array of strings")
            point = number(code, code.call(ord, case))
            code.guard(point.differs(0))
            return Value(self, [point])

        return cases(code, text, of_one_class)


CHARACTER = NumpyCharacter()


def plain_text(code: Context, value: Value, /) -> Value:
    """The string that one of NumPy's stands for. Any other value is left as it is."""
    return Value(CHAR, concrete(code, value).words) if value.cls is np.str_ else value


@primitive()
def as_plain_text(code: Context, value: Value, /) -> Value:
    return cases(code, value, partial(plain_text, code))


@infers(np.str_)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    if any(len(value) != 1 or value == "\0" for value in values):
        raise Unsupported(NOT_CHARACTERS)
    return CHARACTER
