"""The objects of `hashlib`. Each is held as the list of pieces that it has been given, and hashes them late.

A piece is bytes, or else the string that was encoded to make it. MD5 of strings needs no call to Python.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from ..context import Context
from ..ir import Word
from .base import UNKNOWN, Keywords, Primitive, Type, Unsupported, Value, split
from .functions import Bound
from .known import known
from .lists import List
from .sequences import Wrapper
from .tuples import record


@dataclass(frozen=True)
class Algorithm:
    """The call that makes a hash object with no data yet."""

    function: Any
    arguments: tuple[Any, ...]
    keywords: tuple[tuple[str, Any], ...]

    def new(self) -> Any:
        return self.function(*self.arguments, **dict(self.keywords))


@dataclass(frozen=True)
class Hasher(Wrapper):
    algorithm: Any = None
    base = None

    def join(self, other: "Hasher") -> Type:
        if self.algorithm != other.algorithm:
            raise Unsupported("hash objects of different algorithms in one place")
        return super().join(other)

    def length(self, code: Context, value: Value) -> Word:
        code.fail()

    def truth(self, code: Context, value: Value) -> Word:
        return code.test(True)

    def field(self, code: Context, value: Value, name: str) -> Value | None:
        return Value(Bound(known(METHODS[name]), [value])) if name in METHODS else None

    def holding(self, pieces: Value) -> Value:
        return Value(self.made_of([pieces.type]), pieces.words)


def new_hasher(code: Context, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    data = [last for last in arguments[-1:] if last.cls is bytes]
    options = arguments[: len(arguments) - len(data)]
    if any(
        option.constant is UNKNOWN or not option.cls.__hash__ for option in (*options, *keywords.values())
    ):
        raise Unsupported("a hash of anything but bytes, or with options that vary")
    named = tuple((name, option.constant) for name, option in keywords.items())
    algorithm = Algorithm(function, tuple(option.constant for option in options), named)
    try:
        function(*algorithm.arguments, *[b""] * len(data), **dict(named))
        cls = type(algorithm.new())
    except Exception:
        code.deoptimize()
    return Hasher(cls, List(), algorithm).holding(code.call(list, record(piece(code, d) for d in data)))


def piece(code: Context, data: Value) -> Value:
    if data.cls is not bytes:
        data.type.refuse("a hash of {}")
    if data.constant is not UNKNOWN:
        return known(data.constant.decode()) if data.constant.isascii() else data
    return code.spelt.get(data.word, data)


def update(code: Context, hasher: Value, data: Value, /) -> Value:
    return code.call(list.append, split(hasher)[0], piece(code, data))


def copy(code: Context, hasher: Value, /) -> Value:
    assert isinstance(hasher.type, Hasher)
    return hasher.type.holding(code.call(list, split(hasher)[0]))


def digest(code: Context, hasher: Value, /, *length: Value, name: str = "digest") -> Value:
    from ..frontend.callbacks import call_back
    from ..stdlib import md5

    typ = hasher.type
    assert isinstance(typ, Hasher)
    pieces = code.call(tuple, split(hasher)[0])
    is_text = all(member.cls is str for member in pieces.type.parts[0].members)
    if is_text and name == "hexdigest" and not length and is_md5(typ.algorithm.new()):
        return code.call(md5.hexdigest, code.call(str.join, known(""), pieces))
    return call_back(code, digester(typ.algorithm, name), [pieces, *length], {})


def is_md5(made: Any) -> bool:
    return bool(made.name == "md5" and made.digest() == hashlib.md5(usedforsecurity=False).digest())


@cache
def digester(algorithm: Algorithm, name: str) -> Callable[..., Any]:
    return partial(result, algorithm, name)


def result(algorithm: Algorithm, name: str, pieces: tuple[str | bytes, ...], *length: int) -> Any:
    made = algorithm.new()
    for data in pieces:
        made.update(data.encode() if isinstance(data, str) else data)
    return getattr(made, name)(*length)


METHODS = {
    "update": Primitive(update),
    "copy": Primitive(copy),
    "digest": Primitive(lambda code, hasher, /, *length: digest(code, hasher, *length)),
    "hexdigest": Primitive(lambda code, hasher, /, *length: digest(code, hasher, *length, name="hexdigest")),
}
