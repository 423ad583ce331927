"""Callables that are not constants: bound methods, partials, and a choice among known functions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Word
from ..marshalling.constants import Constants, Image, Words, distinct, infers
from ..marshalling.pickling import Pickler
from .base import Keywords, Relation, Scalar, Transient, Type, Unsupported, Value, primitive, split
from .known import Known
from .tuples import record
from .unions import Alternatives, convert

MOST_CHOICES = 64


class AFunction:
    """Stands for the class of a function that is made in compiled code."""


@dataclass(eq=False)
class Bound(Transient):
    """A method with its receiver, or any function with some of its arguments."""

    function: Value
    arguments: Sequence[Value]
    keywords: Keywords = field(default_factory=dict)
    cls = AFunction
    name = "function"

    def call(self, code: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return self.function.type.call(
            code, self.function, [*self.arguments, *arguments], {**self.keywords, **keywords}
        )

    @property
    def contents(self) -> Value:
        return record([self.function, *self.arguments, *self.keywords.values()])

    def general(self, constants: Constants) -> Type:
        if not constants.is_whole_call:
            return self
        function = self.function.type if isinstance(self.function.type, Known) else None
        return KeptBound(self.contents.type.general(constants), (*self.keywords,), function)


@dataclass(frozen=True)
class KeptBound(Type):
    """A `Bound` in words, which a whole call may store: its function, its arguments, and its keywords."""

    contents: Type
    keywords: tuple[str, ...]
    function: Known | None
    """The function if it is known, so that each keeps its own types of argument."""
    name = "function"
    can_be_stored = True
    is_data = may_be_none = False

    @property
    def family(self) -> object:
        return self.function, len(self.contents.parts), self.keywords

    @property
    def size(self) -> int:
        return self.contents.size

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.contents,)

    def made_of(self, parts: Iterable[Type]) -> Type:
        return replace(self, contents=next(iter(parts)))

    def converted(self, code: Context, value: Value) -> Value:
        contents = value.type.contents if isinstance(value.type, Bound) else split(value)[0]
        return Value(self, convert(code, contents, self.contents).words)

    def truth(self, code: Context, value: Value) -> Word:
        return code.test(True)

    def as_bound(self, value: Value) -> Value:
        function, *given = split(split(value)[0])
        function, count = Value(self.function) if self.function else function, len(given) - len(self.keywords)
        return Value(Bound(function, given[:count], dict(zip(self.keywords, given[count:]))))

    def call(self, code: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return (bound := self.as_bound(callee)).type.call(code, bound, arguments, keywords)


@primitive(partial)
def bind(code: Context, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
    if function.cls is not AFunction and not callable(function.constant) and function.cls is not None:
        code.deoptimize()
    return Value(Bound(function, arguments, keywords))


@dataclass(frozen=True)
class Choice(Alternatives, Scalar):
    """One of a few functions, classes or modules, by its number among the constants' `objects`."""

    options: frozenset[tuple[int, Known]] = frozenset()
    name = "function"
    family = "function"
    is_data = False

    def alternatives(self, code: Context, value: Value) -> list[tuple[Word, Value]]:
        return [(value.word.equals(number), Value(option)) for number, option in sorted(self.options)]

    def join(self, other: "Choice") -> Type:
        if len(self.options | other.options) > MOST_CHOICES:
            raise Unsupported(f"a choice among more than {MOST_CHOICES} functions")
        return Choice(self.options | other.options)

    @cached_property
    def layout(self) -> Type:
        return Choice()

    @property
    def is_own_key(self) -> bool:
        """False if `==` may differ from `is`: for bound methods, partials and classes with a metaclass."""
        plain = FunctionType, ModuleType, type, MethodDescriptorType
        return all(option.cls in plain or is_builtin(option.value) for _, option in self.options)

    def require_plain(self) -> None:
        if not self.is_own_key:
            self.refuse("a comparison of methods")

    def truth(self, code: Context, value: Value) -> Word:
        if any(hasattr(option.cls, name) for _, option in self.options for name in ("__bool__", "__len__")):
            self.refuse("the truth of {}")
        return code.test(True)

    def equal(self, code: Context, value: Value, other: Value) -> None:
        self.require_plain()

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> None:
        self.require_plain()

    def identical(self, code: Context, value: Value, other: Value) -> Word:
        return value.word.equals(other.word)

    def digest(self, code: Context, value: Value) -> Word:
        self.require_plain()
        return value.word + 0x63616C6C_0000

    def key(self, code: Context, value: Value) -> Value:
        self.require_plain()
        return value

    def length(self, code: Context, value: Value) -> Word:
        self.refuse("the length of {}")

    def each(self, code: Context, value: Value, consume: Any) -> None:
        self.refuse("a loop over {}")

    def start_loop(self, code: Context, value: Value) -> Value:
        self.refuse("a loop over {}")

    def encode(self, image: Image, values: list[Any]) -> Words:
        return np.array([*map(image.constants.objects.number, values)], np.int64)

    def dump(self, pickler: Pickler, value: Value) -> None:
        pickler.refer_by(value.word)


def is_builtin(function: Any) -> bool:
    return isinstance(function, BuiltinFunctionType) and isinstance(function.__self__, ModuleType)


@infers(FunctionType, BuiltinFunctionType, MethodType, MethodDescriptorType, ModuleType, partial, type)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    options = frozenset((constants.objects.number(value), Known(value)) for value in distinct(values))
    return Choice().join(Choice(options))
