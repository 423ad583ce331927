"""`bytearray`, and the uses of `bytes` that go with it, in a whole call. Every error is left to Python."""

from typing import Any

from ..context import Context
from ..frontend import pure
from ..types.base import Value, in_whole_calls, primitive
from ..types.bytearrays import ByteArray, frozen, holding, items_of
from ..types.foreign import Foreign, bytes_in
from ..types.integers import integer, number
from ..types.known import concrete, known
from ..types.unions import cases
from .inspection import index, is_exactly, refuse


def byte(value: Any) -> Any:
    assert is_exactly(value, int, bool)
    assert 0 <= value < 256
    return index(value)


def position(items: Any, at: Any) -> Any:
    assert -len(items) <= index(at) < len(items)
    return index(at)


@in_whole_calls(bytearray)
@primitive()
def new_bytearray(code: Context, source: Value = known(0)) -> Value:
    return cases(code, source, lambda case: code.call(made_of, case))


def made_of(source: Any) -> Any:
    assert source is not None
    if is_exactly(source, int, bool):
        assert source >= 0
        return holding([0] * source)
    if not is_exactly(source, bytes, bytearray, list, tuple, range):
        refuse("a bytearray made of {}", source)
    return holding([byte(item) for item in source])


@in_whole_calls(bytearray.__getitem__)
def get_item(self: Any, at: Any, /) -> Any:
    items = items_of(self)
    return holding(items[at]) if is_exactly(at, slice) else items[position(items, at)]


@in_whole_calls(bytearray.__setitem__)
def set_item(self: Any, at: Any, value: Any, /) -> None:
    items = items_of(self)
    if is_exactly(at, slice):
        assert not is_exactly(value, int, bool)
        new = items_of(bytearray(value))
        assert len(new) == len(range(len(items))[at])
        items[at] = new
    else:
        items[position(items, at)] = byte(value)


@in_whole_calls(bytearray.__mul__, bytearray.__rmul__)
def repeated(self: Any, times: Any, /) -> Any:
    assert is_exactly(times, int, bool)
    return holding(items_of(self) * times)


@in_whole_calls(bytearray.index)
def index_of(self: Any, value: Any, /) -> Any:
    assert value in self
    return items_of(self).index(value)


in_whole_calls(bytearray.append)(lambda self, value, /: items_of(self).append(byte(value)))
in_whole_calls(bytearray.copy)(lambda self, /: holding(items_of(self)[:]))
in_whole_calls(bytearray.count)(lambda self, value, /: items_of(self).count(byte(value)))
in_whole_calls(bytearray.__contains__)(lambda self, value, /: byte(value) in items_of(self))


@in_whole_calls(bytes)
@primitive()
def new_bytes(code: Context, /, *arguments: Value, **keywords: Value) -> Value:
    def of_one(source: Value) -> Value:
        is_native = isinstance(source.type, ByteArray)
        return code.call(frozen, source) if is_native else pure.call(code, bytes, [source], {})

    if len(arguments) == 1 and not keywords:
        return cases(code, arguments[0], of_one)
    return pure.call(code, bytes, arguments, keywords)


@in_whole_calls(bytes.__getitem__)
@primitive()
def byte_at(code: Context, text: Value, at: Value, /) -> Value:
    def of_one(at: Value) -> Value:
        if at.cls is not int or (whole := concrete(code, text)).type != Foreign(bytes):
            return pure.call(code, bytes.__getitem__, [text, at], {})
        (address, length), word = bytes_in(code, whole), number(code, at)
        offset = word + (word < 0).choose(length, 0)
        code.guard(offset.below(length))
        return integer((address + offset).load(8).resized(64))

    return cases(code, at, of_one)
