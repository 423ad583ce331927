"""Primitives for *shuffled* items: those whose order came from a set, and so may not be Python's."""

from functools import partial

import numpy as np

from ..context import Context
from ..ir import Reason
from ..set_loops import UNKNOWN_ORDER, in_any_order
from ..types import base, comparisons
from ..types.base import NOTHING, Value, primitive
from ..types.integers import Integer, boolean
from ..types.iterators import iterator
from ..types.known import NONE, known
from ..types.pooled import stays_ordered
from ..types.sequences import view
from ..types.tuples import array
from ..types.unions import cases, convert
from ..types.unordered_sets import UnorderedSet


@primitive()
def unordered_depth(code: Context, /) -> Value:
    """The number of loops over sets that enclose this point in the code."""
    return known(len(code.here.unordered))


@primitive()
def is_shuffled(code: Context, items: Value, /) -> Value:
    return cases(code, items, lambda case: known(case.type.is_shuffled))


@primitive()
def has_shuffled(code: Context, rows: Value, /) -> Value:
    return known(any(m.is_shuffled for row in rows.type.general(code.constants).parts for m in row.members))


@primitive()
def unshuffled(code: Context, items: Value, /) -> Value:
    return cases(code, items, base.unshuffled)


@primitive()
def shuffled(code: Context, items: Value, /) -> Value:
    """Mark a tuple or an iterator as shuffled, so that no result may depend on its order."""
    if items.cls is tuple and items.length(code).constant in (0, 1):
        return items
    if items.cls is tuple:
        return array(view(code, items), is_shuffled=True)
    return iterator(code, lambda consume: in_any_order(code, lambda add: items.each(code, add), consume))


@primitive()
def in_no_order(code: Context, items: Value, /) -> Value:
    """Items that will only be ranked. A set need not keep its order for that, if ties are interchangeable."""
    if not isinstance(typ := items.type, UnorderedSet):
        return items
    if not all(inner.cls in (int, str, tuple) or inner == NOTHING for inner in typ.latest(code).within):
        return items
    return iterator(code, partial(typ.each_member, code, items))


@primitive()
def order_decides(code: Context, /) -> Value:
    code.deoptimize(Reason.ORDER)


@primitive()
def require_integers(code: Context, /, *terms: Value) -> Value:
    for typ in (typ for term in terms for typ in term.type.general(code.constants).members):
        if not isinstance(typ, Integer) and typ.cls is not np.int64:
            typ.refuse(f"a sum with {{}} in a loop over a set, {UNKNOWN_ORDER}")
    return NONE


@primitive()
def require_comparable(code: Context, rank: Value, /) -> Value:
    """Refuse ranks that may not all be comparable, since the order then decides whether Python raises."""
    whole = rank.type.general(code.constants)
    is_mixed = any(
        len(typ.members) > 1 and not all(member.cls in (bool, int, float) for member in typ.members)
        for typ in whole.within
    )
    if is_mixed or not stays_ordered(code, whole, is_alone=True):
        whole.refuse(f"a ranking by {{}} of the members of a set, {UNKNOWN_ORDER}")
    return NONE


@primitive()
def are_alike_if_tied(code: Context, item: Value, /) -> Value:
    typ = item.type.general(code.constants)
    return known(typ.is_own_key and stays_ordered(code, typ))


@primitive()
def is_same(code: Context, left: Value, right: Value, /) -> Value:
    typ = base.join(left.type.general(code.constants), right.type.general(code.constants))
    return boolean(comparisons.is_same(code, convert(code, left, typ), convert(code, right, typ)))
