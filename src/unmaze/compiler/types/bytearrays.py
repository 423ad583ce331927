"""The bytearrays of a whole call, each held as a list of integers."""

from dataclasses import dataclass
from typing import Any

from ..context import Context
from ..ir import Word
from .base import Consumer, Value, primitive, split
from .comparisons import equal
from .foreign import blank_bytes
from .integers import number
from .known import concrete
from .sequences import Wrapper, view


@dataclass(frozen=True)
class ByteArray(Wrapper):
    cls: Any = bytearray
    can_change = True

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        if other.cls is bytes:
            return equal(code, code.call(frozen, value), other)
        return equal(code, *split(value), *split(other)) if isinstance(other.type, ByteArray) else None

    def start_loop(self, code: Context, value: Value) -> Value:
        return self.items.start_loop(code, *split(value))

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        self.items.each(code, split(value)[0], consume)

    def key(self, code: Context, value: Value) -> Value:
        code.fail()


@primitive()
def holding(code: Context, items: Value, /) -> Value:
    """A bytearray around a new list, whose items are known to be bytes."""
    items = concrete(code, items)
    return Value(ByteArray(items=items.type), items.words)


@primitive()
def items_of(code: Context, array: Value, /) -> Value:
    return split(array)[0] if isinstance(array.type, ByteArray) else array.type.refuse("this use of {}")


@primitive()
def frozen(code: Context, array: Value, /) -> Value:
    """The bytes with a bytearray's contents."""
    items = view(code, code.call(items_of, array))
    code.guard(items.length.fits(32))
    value, start = blank_bytes(code, items.length)
    with items.loop(code) as at:
        (start + at).store(number(code, items.get(code, at)).resized(8))
    return value
