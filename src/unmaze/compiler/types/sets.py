"""The primitives behind the methods of sets. A set is a bit set if it can be, and otherwise a hash table."""

import operator
from typing import Any

from ..assumptions import AssumptionFailed, Assumptions
from ..context import Context
from ..ir import Update
from ..marshalling.constants import Constants, distinct, flattened, infers
from .base import NOTHING, Type, Value, primitive, unshuffled
from .bit_sets import BITS_PER_MEMBER, GROWTH, MOST_BITS, BitSet, without
from .hash_sets import Set
from .integers import boolean
from .known import NONE, concrete, known
from .probed_sets import ProbedSet
from .tables import table_type
from .unions import cases
from .universes import can_be_numbered
from .unordered_sets import set_made_here

OPERATIONS = {"add": operator.or_, "discard": without, "and": operator.and_, "xor": operator.xor}


class NeedsMoreBits(AssumptionFailed):
    def amend(self, assumptions: Assumptions) -> None:
        assumptions.set_bits *= GROWTH


@infers(set, frozenset)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    """Use bit sets if half the universe stays free. Only a large set in a state makes the universe grow."""
    cls, sets, bits = type(values[0]), distinct(values), constants.set_bits
    item, longest = constants.infer(flattened(sets), depth - 1), max(map(len, sets))
    if constants.is_whole_call:
        return ProbedSet(cls, item)
    if bits and can_be_numbered(item) and longest <= (bits if constants.knows_states else MOST_BITS) // 2:
        needed = 2 * len(set().union(*sets))
        if needed <= bits:
            return BitSet(cls, item, is_shuffled=False, is_listed=True)
        if not constants.knows_states and needed <= MOST_BITS and longest * BITS_PER_MEMBER >= bits * GROWTH:
            raise NeedsMoreBits
    return Set(cls, item, is_shuffled=False)


@primitive()
def new_set(code: Context, cls: Value, source: Value | None = None, /) -> Value:
    """An empty set or frozenset, or a copy of `source`. Code in `stdlib` may change a frozenset too."""

    def copy(case: Value) -> Value:
        case = concrete(code, case)
        return (BitSet if isinstance(case.type, BitSet) else Set)(cls.constant).copy(code, case)

    if source is not None:
        return code.call(cls.constant, source) if code.is_whole_call else cases(code, source, copy)
    if code.is_whole_call:
        return set_made_here(code, cls.constant).new(code)
    return (BitSet if code.constants.set_bits else Set)(cls.constant).new(code)


@primitive(set.add)
def add(code: Context, target: Value, item: Value, /) -> Value:
    with code.updating(Update("add", target.word)):
        table_type(target).changing(code, target, item.type).add(code, target, item)
    return NONE


@primitive(set.discard)
def discard(code: Context, target: Value, item: Value, /) -> Value:
    with code.updating(Update("discard", target.word)):
        table_type(target).changing(code, target).discard(code, target, item)
    return NONE


@primitive(set.remove)
def remove(code: Context, target: Value, item: Value, /) -> Value:
    with code.updating(Update(None if code.handlers else "remove", target.word)):
        code.require(table_type(target).changing(code, target).discard(code, target, item), KeyError)
    return NONE


@primitive(set.clear, dict.clear)
def clear(code: Context, target: Value, /) -> Value:
    table_type(target).changing(code, target).clear(code, target)
    return NONE


@primitive(set.__contains__, frozenset.__contains__, dict.__contains__)
def contains(code: Context, table: Value, key: Value, /) -> Value:
    table_type(table).observe(code)
    return boolean(table_type(table).has(code, table, key))


@primitive()
def members(code: Context, source: Value, /) -> Value:
    """The same iterable, without the check on a set's order. The caller must not depend on the order."""
    return cases(code, source, lambda case: unshuffled(case) if isinstance(case.type, Set) else case)


@primitive()
def are_alike(code: Context, ours: Value, theirs: Value, /) -> Value:
    """Whether two values are bit sets over the same universe."""
    if not {ours.cls, theirs.cls} <= {set, frozenset}:
        return known(False)
    typ = ours.type.general(code.constants)
    return known(isinstance(typ, BitSet) and typ.is_like(code, theirs.type.general(code.constants)))


@primitive()
def combine(code: Context, how: Value, target: Value, source: Value, /) -> Value:
    """Update a bit set with another over the same universe. `how` is a key of `OPERATIONS`."""
    source = concrete(code, source)
    bits, item = table_type(source).address_of_bits(code, source), table_type(source).latest(code)
    with code.updating(Update(how.constant, target.word)):
        typ = table_type(target).changing(code, target, item if how.constant in ("add", "xor") else NOTHING)
        typ.combine(code, target, OPERATIONS[how.constant], bits)
    return NONE
