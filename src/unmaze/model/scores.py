"""How `best` calls a score or a bound, and how a search keeps its best solution so far."""

from collections.abc import Callable
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

from ..errors import InputError, quoted
from ..problem import State


class Incumbent(NamedTuple):
    """The best solution so far: its score or its cost, and the path to it."""

    value: Any
    path: Callable[[], list[State]]
    """Builds the path on demand, since on a long path each step may be a new record."""
    has_moves: bool = False
    """Whether the path has the interpreter's own children, bare or in a `Move`, and not copies of states."""


def measured(function: Any, name: str, state: State) -> Any:
    """Call a score or a bound, and check that it gives a number. This function is also compiled."""
    return number_from(name, function(state), state)


def number_from(name: str, value: Any, state: State) -> Any:
    if not isinstance(value, (int, float, Real, Decimal)) or value != value:
        raise InputError(f"{name} must give a number, but gives {quoted(value)} for {quoted(state)}")
    return value
