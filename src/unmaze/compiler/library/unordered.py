"""What the library needs in order to take items in another order than Python would."""

from ..context import Context, Update, Why
from ..kinds import base, comparisons
from ..kinds.base import Value, primitive
from ..kinds.integers import Integer, boolean
from ..kinds.iterators import iterator
from ..kinds.known import NONE, known
from ..kinds.sequences import view
from ..kinds.tuples import array
from ..kinds.unions import cases, convert
from ..ordering import ADVICE, in_any_order, updating


@primitive()
def unordered_depth(code: Context, /) -> Value:
    """How many loops over sets are open."""
    return known(len(code.here.unordered))


@primitive()
def is_shuffled(code: Context, items: Value, /) -> Value:
    return cases(code, items, lambda case: known(case.kind.is_shuffled))


@primitive()
def has_shuffled(code: Context, rows: Value, /) -> Value:
    return known(any(m.is_shuffled for row in rows.kind.general(code.constants).parts for m in row.members))


@primitive()
def unshuffled(code: Context, items: Value, /) -> Value:
    return cases(code, items, base.unshuffled)


@primitive()
def shuffled(code: Context, items: Value, /) -> Value:
    """A tuple, or an iterator, whose order nothing may see."""
    if items.type is tuple and items.length(code).constant in (0, 1):
        return items
    if items.type is tuple:
        return array(view(code, items), is_shuffled=True)
    return iterator(code, lambda consume: in_any_order(code, lambda add: items.each(code, add), consume))


@primitive()
def order_decides(code: Context, /) -> Value:
    code.give_back(Why.ORDER)


@primitive()
def commuting(code: Context, how: Value, target: Value, change: Value, /, *arguments: Value) -> Value:
    """Call a function that changes a container, in a way that commutes with itself."""
    with updating(code, Update(how.constant, target.word)):
        return change.kind.call(code, change, [target, *arguments], {})


@primitive()
def require_integers(code: Context, /, *terms: Value) -> Value:
    for kind in (kind for term in terms for kind in term.kind.general(code.constants).members):
        if not isinstance(kind, Integer):
            kind.refuse(f"a sum with {{}} in a loop over a set, {ADVICE}")
    return NONE


@primitive()
def require_comparable(code: Context, rank: Value, /) -> Value:
    """Any two must compare, or it depends on the order whether Python raises."""
    whole = rank.kind.general(code.constants)
    is_mixed = any(
        len(kind.members) > 1 and not all(member.type in (bool, int, float) for member in kind.members)
        for kind in whole.within
    )
    if is_mixed or not whole.is_ordered(is_alone=True):
        whole.refuse(f"a ranking by {{}} of the members of a set, {ADVICE}")
    return NONE


@primitive()
def are_alike_if_tied(code: Context, item: Value, /) -> Value:
    kind = item.kind.general(code.constants)
    return known(kind.is_own_key and kind.is_ordered())


@primitive()
def is_same(code: Context, left: Value, right: Value, /) -> Value:
    kind = base.join(left.kind.general(code.constants), right.kind.general(code.constants))
    return boolean(comparisons.is_same(code, convert(code, left, kind), convert(code, right, kind)))
