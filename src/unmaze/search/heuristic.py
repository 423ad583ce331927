"""What A* and IDA* make of a heuristic's value."""

from collections.abc import Callable
from math import inf
from numbers import Real
from typing import Any, TypeAlias

from ..errors import InputError, quoted
from ..problem import Cost, State, plain_number

Heuristic: TypeAlias = Callable[[State], Any]


def still_to_pay(heuristic: Heuristic, state: State, paid: Cost) -> Any:
    """At least so much; or less than 0 if no goal can be reached. This compiles, with the user's code."""
    left = plain_number(heuristic(state))
    if not isinstance(left, (int, float, Real)) or left != left:
        raise InputError(f"the heuristic must give a number, but gives {quoted(left)} for {quoted(state)}")
    if not isinstance(left, float):
        return max(left + 0, 0)  # type: ignore[call-overload]
    if isinstance(paid, float):
        return -1.0 if left == inf else max(left, 0.0)
    return -1 if left == inf else int(max(left, 0.0))  # the sum of an int and a float might be rounded up


def require_admissible(heuristic: Heuristic | None, goal: State) -> None:
    if heuristic and (left := heuristic(goal)) > 0:
        raise InputError(
            f"the heuristic must never overestimate, but gives {quoted(left)} for the goal {quoted(goal)}"
        )
