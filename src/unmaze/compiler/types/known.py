"""Values that are known while compiling: literals, globals, and what follows from them."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from enum import EnumType
from typing import TYPE_CHECKING, Any

from .base import UNKNOWN, Consumer, Keywords, Type, Unsupported, Value

if TYPE_CHECKING:
    from ..context import Context
    from ..ir import Word
    from ..marshalling.constants import Constants

ATOMS = frozenset([type(None), bool, int, float, complex, str, range])
FROZEN = frozenset([tuple, frozenset])
CONTAINERS = FROZEN | {list, set, dict}
MOST_FOLDED = 100_000
MOST_WRITTEN_OUT = 32
MOST_REPEATED_BLOCKS = 400
"""The most blocks that unrolling a loop may add. LLVM needs a third of a second to compile that many."""
IS_LONG = "is a loop that would be too much code if it were written out"
NAMES_VARY = "code is written for each name that a string may be"
LONG_LOOPS_TOO = "loops over a few objects are written out however long they are"


class Known(Type):
    size = 0

    def __init__(self, value: Any) -> None:
        self.value = value
        self.identity = (type(value), value) if type(value) in (int, str) else id(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Known) and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)

    def __str__(self) -> str:
        return f"Literal[{reprlib.repr(self.value)}]"

    @property
    def cls(self) -> Any:
        return type(self.value)

    @property
    def constant(self) -> Any:
        return self.value

    def general(self, constants: Constants) -> Type:
        return constants.type_of(self.value)

    def truth(self, code: Context, value: Value) -> Word:
        if self.cls in ATOMS | CONTAINERS:
            return code.test(self.value)
        return concrete(code, value).truth(code)

    def digest(self, code: Context, value: Value) -> Word:
        return concrete(code, value).digest(code)

    def length(self, code: Context, value: Value) -> Word:
        if self.cls in CONTAINERS | {str}:
            return code.word(len(self.value))
        if self.cls is EnumType:
            return code.word(len(self.value))
        return concrete(code, value).length(code)

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        if self.cls is EnumType:
            self.start_loop(code, value).each(code, consume)
        elif is_written_out(code, self.value):
            write_out(code, self.value, consume)
        elif self.cls is tuple:
            from .tuples import as_array

            as_array(code, value).each(code, consume)
        else:
            concrete(code, value).each(code, consume)

    def start_loop(self, code: Context, value: Value) -> Value:
        if self.cls in CONTAINERS:
            return value
        if self.cls is EnumType:
            return known(code.inference.once((self.value, "members"), lambda: tuple(self.value)))
        value = concrete(code, value)
        return value.type.start_loop(code, value)

    def call(self, code: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        from ..frontend.calls import call_known

        return call_known(code, self.value, arguments, keywords)

    def key(self, code: Context, value: Value) -> Value:
        return concrete(code, value).key(code)


def known(value: Any) -> Value:
    return Value(Known(value))


NONE, NOT_IMPLEMENTED = known(None), known(NotImplemented)


def concrete(code: Context, value: Value) -> Value:
    """Convert a `Known` value to one that words hold. The items of a short tuple stay `Known`."""
    if (constant := value.type.constant) is UNKNOWN:
        return value
    if isinstance(constant, tuple):
        from .tuples import is_record, record

        if is_record(constant):
            return record(map(known, constant), type(constant))
    return laid_out(code, constant, code.constants.type_of(constant))


def laid_out(code: Context, constant: Any, typ: Type) -> Value:
    code.unit.tables[id(constant), typ] = constant
    return Value(typ, [*map(code.constant, code.constants.lay_out(constant, typ).words)])


def is_written_out(code: Context, items: Any) -> bool:
    """Whether to unroll a loop over a constant: its items are few, and each needs code of its own."""
    if type(items) not in CONTAINERS or len(items) > MOST_WRITTEN_OUT:
        return False
    try:
        typ = code.constants.infer([*items])
    except Unsupported:
        return True
    if len(items) < 2 or any(inner.family == "function" for inner in typ.within):
        return True
    is_better = len(typ.members) > 1 or not all(inner.is_data for inner in typ.within)
    is_better |= typ.cls is str and NAMES_VARY in code.inference.facts
    is_long = code.inference.holds((code.place, IS_LONG)) and len(typ.members) < len(items)
    return is_better and (not is_long or code.inference.holds(LONG_LOOPS_TOO))


def write_out(code: Context, items: Any, consume: Consumer) -> None:
    place, first = code.place, code.size
    code.unit.ordered_sets += [items] * (type(items) in (set, frozenset))
    for done, item in enumerate(items, 1):
        consume(known(item))
        is_long = (code.size - first) * (len(items) - 1) > MOST_REPEATED_BLOCKS * done
        if is_long and (place, IS_LONG) not in code.inference.facts:
            code.inference.learn((place, IS_LONG))
            if code.inference.stale:
                return


def is_data(value: Any, containers: frozenset[type] = CONTAINERS) -> bool:
    """Whether a value is small, and so plain that no operation on it runs a user's code."""
    pending = [value]
    for part in pending:
        if type(part) in containers or type(part) is range:
            if part[MOST_FOLDED:] if type(part) is range else len(pending) + len(part) > MOST_FOLDED:
                return False
            pending += () if type(part) is range else part.items() if type(part) is dict else part
        elif type(part) not in ATOMS:
            return False
    return True


def is_frozen(value: Any) -> bool:
    """Whether a value is data that nothing can change, so that one copy can stand for all."""
    return is_data(value, FROZEN)
