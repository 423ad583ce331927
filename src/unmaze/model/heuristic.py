"""How A* and IDA* check and convert a heuristic's value."""

from collections.abc import Callable
from decimal import Decimal
from math import inf
from numbers import Real
from typing import Any, TypeAlias

from ..errors import BrokenPromise, InputError, quoted
from ..problem import Cost, State, plain_number
from ..rounding import PROMISE_SHARE, TIE_SHARE, clearly_exceeds

Heuristic: TypeAlias = Callable[[State], Any]


def still_to_pay(heuristic: Heuristic, state: State, paid: Cost) -> Any:
    return lower_bound(heuristic(state), state, paid)


def lower_bound(given: Any, state: State, paid: Cost) -> Any:
    """The heuristic's value as a lower bound on the remaining cost; negative if no goal can be reached.

    The bound can be added to `paid`, and the sum is exact if `paid` is. This function is also compiled.
    """
    left = plain_number(given)
    if not isinstance(left, (int, float, Real, Decimal)) or left != left:
        raise InputError(f"the heuristic must give a number, but gives {quoted(left)} for {quoted(state)}")
    if isinstance(left, int):
        return max(left + 0, 0)
    if isinstance(paid, float):
        return -1.0 if left == inf else max(float(left), 0.0)
    if isinstance(paid, int):
        return -1 if left == inf else int(max(left, 0.0)) if isinstance(left, float) else max(left, 0)
    return -1 if left == inf else in_type_of(paid, max(left, 0))


def in_type_of(paid: Any, left: Any) -> Any:
    """Convert a lower bound to `paid`'s type, `Fraction` or `Decimal`, lowering it to allow for rounding."""
    return left if type(left) is type(paid) else type(paid)(float(left) * (1 - TIE_SHARE))


def require_admissible(heuristic: Heuristic, state: State, left: Cost, total: Cost) -> None:
    """Raise if the heuristic exceeds `left`, the cost that remains at `state` on a path of cost `total`."""
    if (given := plain_number(heuristic(state))) > left and clearly_exceeds(
        given, left, PROMISE_SHARE, total
    ):
        where = "from which a goal can be reached at a cost of" if left else "where the cost still to pay is"
        raise BrokenPromise(
            f"the heuristic must never overestimate, but gives {quoted(given)} for {quoted(state)}, "
            f"{where} {quoted(left)}"
        )
