"""Error recovery: after a refusal, the code is translated again, only to list the other reasons.

An expression that is refused has the value `MISSING`, and what then fails for lack of it is no new reason.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn, TypeVar

from ...errors import NotCompiled
from ..context import Context
from ..ir import Word
from ..refusals import blamed
from ..types.base import Consumer, Type, Unsupported, Value

T = TypeVar("T")

STANDS_ALONE = "a call to", "the source of"
"""The beginnings of the reasons that hold whatever the operands are."""
STUMBLES = TypeError, AttributeError, AssertionError, LookupError, ValueError
"""The errors that the compiler may raise because a value is missing."""


@dataclass(frozen=True)
class Missing(Type):
    name = "<missing>"
    size = 0
    can_be_stored = True

    def refuse(self, what: str) -> NoReturn:
        raise Unsupported(self.name)

    def truth(self, code: Context, value: Value) -> Word:
        return code.variable(code.test(False)).value

    def start_loop(self, code: Context, value: Value) -> Value:
        return value

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        with code.perhaps():
            consume(value)


MISSING = Value(Missing())


def is_missing(value: Value) -> bool:
    return Missing in map(type, value.type.within)


def tolerating(code: Context, write: Callable[[], T]) -> T | None:
    """Call `write`. If reasons are being listed and it raises one, note that and give None."""
    unit = code.unit
    if unit.faults is None or not (place := code.place).file or blamed(place) is not place:
        return write()
    misses = unit.misses
    try:
        result = write()
    except (Unsupported, NotCompiled, *STUMBLES) as fault:
        reason = str(fault)
        if unit.size > unit.most_blocks or reason.startswith("recursion"):
            raise
        is_own = (unit.misses == misses or reason.startswith(STANDS_ALONE)) and Missing.name not in reason
        if is_own and not isinstance(fault, STUMBLES) and not code.inference.stale:
            unit.faults.append((code.place, reason))
        unit.place, unit.misses = place, misses + 1
        return None
    unit.misses = misses + (isinstance(result, Value) and is_missing(result))
    return result
