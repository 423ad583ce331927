"""Unions, whose values have one of several types, and the merges of control flow that make them.

│ tag │ the words of that member, then zeros │
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import permutations
from numbers import Number
from types import FunctionType, NoneType
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ..ir import Block, Unreachable, Variable, Word
from .base import UNKNOWN, Consumer, Keywords, Transient, Type, Value, join_all, member
from .classes import declines_others, is_generated
from .known import NONE, laid_out

if TYPE_CHECKING:
    from ..context import Context
    from ..marshalling.constants import Image, Words
    from ..marshalling.packing import Packer, Unpacker
    from ..marshalling.pickling import Pickler


class Alternatives(Type):
    """A type that does everything by finding out which of its `alternatives` a value is."""

    can_be_stored = True

    def truth(self, code: Context, value: Value) -> Word:
        return word_cases(code, value, lambda case: case.truth(code))

    def digest(self, code: Context, value: Value) -> Word:
        return word_cases(code, value, lambda case: case.digest(code), cases_or_boxes)

    def length(self, code: Context, value: Value) -> Word:
        return word_cases(code, value, lambda case: case.length(code))

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        cases(code, value, lambda case: case.each(code, consume))

    def start_loop(self, code: Context, value: Value) -> Value:
        return cases(code, value, lambda case: case.type.start_loop(code, case))

    def call(self, code: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return cases(code, callee, lambda case: case.type.call(code, case, arguments, keywords))

    def key(self, code: Context, value: Value) -> Value:
        return cases(code, value, lambda case: case.key(code))


@dataclass(frozen=True)
class Union(Alternatives):
    """A tagged union. It has one member for each family of types."""

    types: tuple[Type, ...]
    own_fields = 1
    has_address = False

    @staticmethod
    def of(types: Iterable[Type]) -> Union:
        return Union(tuple(sorted(types, key=lambda typ: typ.name)))

    @property
    def name(self) -> str:
        return " or ".join(typ.name for typ in self.types)

    def __str__(self) -> str:
        return " | ".join(map(str, self.types))

    @property
    def size(self) -> int:
        return 1 + max(typ.size for typ in self.types)

    @property
    def parts(self) -> tuple[Type, ...]:
        return self.types

    members = parts

    def made_of(self, parts: Iterable[Type]) -> Type:
        return Union(tuple(parts))

    def alternatives(self, code: Context, value: Value) -> list[tuple[Word, Value]]:
        return [
            (value.word.equals(tag), Value(typ, value.words[1 : 1 + typ.size]))
            for tag, typ in enumerate(self.types)
        ]

    def tag(self, typ: Type) -> int:
        families = [own.family for own in self.types]
        return families.index(typ.family if typ.family in families else ("ancestor", typ.family))

    def converted(self, code: Context, value: Value) -> Value:
        tag = self.tag(value.type.general(code.constants))
        words = [code.word(tag), *convert(code, value, self.types[tag]).words]
        return Value(self, words + [code.word(0)] * (self.size - len(words)))

    def encode(self, image: Image, values: list[Any]) -> Words:
        image.constants.pause(6 * len(values))
        words = np.zeros((len(values), self.size), np.int64)
        classes = [*map(type, values)]
        for cls in dict.fromkeys(classes):
            rows = [at for at, other in enumerate(classes) if other is cls]
            tag = self.tag(image.constants.infer([values[rows[0]]]))
            words[rows, 0] = tag
            words[rows, 1 : 1 + self.types[tag].size] = image.encode(
                self.types[tag], [values[at] for at in rows]
            )
        return words

    def decode(self, words: Sequence[int]) -> Any:
        return self.types[words[0]].decode(words[1 : 1 + self.types[words[0]].size])

    def equal_to(self, value: Any) -> Any:
        return next((same for typ in self.types if (same := typ.equal_to(value)) is not UNKNOWN), UNKNOWN)

    def dump(self, pickler: Pickler, value: Value) -> None:
        select(pickler.code, value, pickler.dump)

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        packer.put(field, value.word)
        fields = dict(zip(self.types, self.part_fields(field)))
        select(packer.code, value, lambda case: packer.pack(case, fields[case.type]))

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        code, tag = unpacker.code, unpacker.get(field)
        with merging(code) as merge:
            for at, (typ, first) in enumerate(zip(self.types, self.part_fields(field))):
                with code.when(tag.equals(at)):
                    merge.arrive(convert(code, unpacker.unpack(typ, first), self))
        return merge.value

    @property
    def is_own_key(self) -> bool:
        """Whether keys need no conversion. Values of different classes can be equal, such as 1 and True."""
        classes = [typ.cls or object for typ in self.types]
        rivals = (sum(issubclass(cls, group) for cls in classes) for group in (Number, tuple, str))
        if max(rivals) > 1 or not all(typ.is_own_key for typ in self.types):
            return False
        return not any(a.may_equal(b) or a.is_peer(b) for a, b in permutations(self.types, 2))

    def is_ordered(self, is_alone: bool = False) -> bool:
        """Whether `<` ranks its values. Objects of several classes are ranked only by a single `__lt__`."""
        classes = [typ.cls for typ in self.types if typ.cls and typ.cls is not NoneType]
        methods = {member(cls, "__lt__") for cls in classes}
        if any(isinstance(method, FunctionType) for method in methods):
            is_generated_alone = all(map(is_generated, methods))  # a dataclass's `<` rejects other classes
            is_one = len(methods) == 1 and (is_alone or len(classes) == 1) and declines_others(classes[0])
            if not (is_generated_alone or is_one):
                return False
        is_alike = len(classes) == 1 or self.is_mirrored()  # a subclass is asked first, with its `__gt__`
        return is_alike and all(typ.is_ordered(is_alone) for typ in self.types)

    @property
    def has_lookalikes(self) -> bool:
        return any(a.may_equal(b) for a, b in permutations(self.types, 2))

    def key(self, code: Context, value: Value) -> Value:
        require_no_lookalikes(self)
        return super().key(code, value)


def require_no_lookalikes(typ: Type) -> None:
    for inner in typ.within:
        if isinstance(inner, Union) and inner.has_lookalikes:
            inner.refuse("{} as a key, with an __eq__ that accepts other classes")


def convert(code: Context, value: Value, typ: Type) -> Value:
    """The value in a type that is at least as wide as its own."""
    if value.type == typ or value.type.layout == typ.layout:
        return Value(typ, value.words)
    if isinstance(value.type, Union):
        return select(code, value, lambda case: convert(code, case, typ))
    if value.constant is not UNKNOWN and not isinstance(typ, Union):
        return laid_out(code, value.constant, typ)
    return typ.converted(code, value)


class Merge:
    """A point where several branches of code meet, each with a value."""

    value: Value

    def __init__(self, code: Context) -> None:
        self.code, self.arrivals = code, list[tuple[Block, Value]]()
        self.unordered = code.here.unordered

    def arrive(self, value: Value) -> NoReturn:
        self.arrivals.append((self.code.here, value))
        raise Unreachable

    def close(self) -> None:
        """Join the types of the branches' values, and end each branch with a conversion and a jump."""
        code, types = self.code, dict.fromkeys(value.type for _, value in self.arrivals)
        leaves_loop = any(block.unordered != self.unordered for block, _ in self.arrivals)
        if len(self.arrivals) == 1 and not leaves_loop:
            code.here, self.value = self.arrivals[0]
            return
        typ = next(iter(types)) if len(types) == 1 else join_all(k.general(code.constants) for k in types)
        for inner in (inner for inner in typ.within if isinstance(inner, Transient)):
            code.module.has_coroutines = True
            if leaves_loop:
                inner.refuse("{} that is returned from within a loop over a set")
        cells = [Variable(code) for _ in range(typ.size)]
        end = code.new_block()
        for code.here, value in self.arrivals:
            with suppress(Unreachable):
                for cell, word in zip(cells, convert(code, value, typ).words, strict=True):
                    cell.value = word
                code.jump(end)
        code.here = end
        if not end.is_reached:
            raise Unreachable
        self.value = Value(typ, [cell.value for cell in cells])


@contextmanager
def merging(code: Context) -> Iterator[Merge]:
    merge = Merge(code)
    with suppress(Unreachable):
        yield merge
    merge.close()


def branch(code: Context, test: Word, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
    if test.constant is not None:
        return yes() if test.constant else no()
    with merging(code) as merge:
        with code.when(test):
            merge.arrive(yes())
        merge.arrive(no())
    return merge.value


def select(code: Context, value: Value, handle: Callable[[Value], Value | None]) -> Value:
    """Write code for each of a value's alternatives."""
    possible = [(test, case) for test, case in value.type.alternatives(code, value) if test.constant != 0]
    with merging(code) as merge:
        for test, case in possible[:-1]:
            with code.when(test):
                merge.arrive(handle(case) or NONE)
        merge.arrive(handle(possible[-1][1]) or NONE)
    return merge.value


def cases(code: Context, value: Value, handle: Callable[[Value], Value | None]) -> Value:
    """Write code for each class that a value may have."""
    if isinstance(value.type, Alternatives):
        return select(code, value, lambda case: cases(code, case, handle))
    return handle(value) or NONE


def cases_or_boxes(code: Context, value: Value, handle: Callable[[Value], Value | None]) -> Value:
    """As `cases`, but a box is not opened."""
    if isinstance(value.type, Alternatives) and not value.type.is_boxed:
        return select(code, value, lambda case: cases_or_boxes(code, case, handle))
    return handle(value) or NONE


def word_cases(code: Context, value: Value, handle: Callable[[Value], Word], by: Any = cases) -> Word:
    """As `cases`, for a result that is a word or a test."""
    if not isinstance(value.type, Alternatives):
        return handle(value)
    words: list[Word] = []
    result = Variable(code)

    def note(case: Value) -> None:
        words.append(handle(case))
        result.value = words[-1].resized(64)

    by(code, value, note)
    is_settled = len({word.constant for word in words}) == 1 and words[0].constant is not None
    return words[0] if is_settled else result.value.resized(words[0].bits)
