"""Decides which calls are not inlined, although they could be.

Inlined code is the quickest, but helpers that call helpers multiply it. So once a unit has grown large, a
large function that is called again becomes a routine. Calls with arguments of the same classes share it.
"""

from collections.abc import Hashable, Iterable
from types import FunctionType, ModuleType

from ..context import Context
from ..ir import Place
from ..syntax.source import Definition
from ..types.base import UNKNOWN, Type, Value
from ..types.classes import is_users_class
from ..types.mutable import GIVEN

LASTING = str, list, dict, set, FunctionType, ModuleType
"""A constant argument of these classes gets a routine of its own. Others may be made anew in each pass."""
IS_OUTLINED, MUST_BE_INLINED = "is a routine wherever it can be", "must be inlined"


def is_outlined(code: Context, node: Definition, arguments: Iterable[Value]) -> bool:
    """Whether this call of a user's function, which captures no variables, is to go to a shared routine."""
    inference = code.inference
    if code.unit.is_too_much(code.unit.inlined_sizes.get(node, 0)):
        inference.learn((node, IS_OUTLINED))
    if not inference.holds((node, IS_OUTLINED)) or inference.holds((node, MUST_BE_INLINED)):
        return False
    # A routine would not know of its caller's order run, label or `except` clauses.
    if (
        code.order_run
        or code.is_in_label
        or (not code.is_whole_call and any(handler.catches is not StopIteration for handler in code.handlers))
    ):
        return False
    types = [value.type for value in arguments if value.constant is UNKNOWN]
    is_hiding_reads = code.here.unordered and origins_in(types)  # from the analysis of a loop over a set
    return all(map(can_be_passed, types)) and not is_hiding_reads


def can_be_passed(typ: Type) -> bool:
    """Whether nothing is lost if a value goes through memory."""
    return all(inner.can_be_stored or inner.constant is not UNKNOWN for inner in typ.within)


def origins_in(types: Iterable[Type]) -> set[Hashable]:
    """The places in the search that may have made parts of values of these types."""
    return {origin for typ in types for inner in typ.within for origin in getattr(inner, "origins", ())} - {
        GIVEN
    }


def shared_entry(code: Context, site: Place, function: FunctionType, arguments: Iterable[Value]) -> Place:
    """The entry of the routine that a call shares. Each loop over a set has routines of its own."""

    def shape(value: Value) -> Hashable:
        is_lasting = value.cls in LASTING or (is_users_class(value.cls) and not issubclass(value.cls, tuple))
        if value.constant is not UNKNOWN and (is_lasting or isinstance(value.constant, type)):
            return value.type
        return value.cls, value.type.is_shuffled, bool(origins_in([value.type]))

    loop = code.here.unordered[-1].place if code.here.unordered else code.loop_around
    entries, key = code.inference.assumptions.shared_entries, (function, loop, *map(shape, arguments))
    return entries.setdefault(key, Place(site.node, site.file, site.caller))
