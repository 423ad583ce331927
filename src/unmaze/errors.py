"""The exceptions that unmaze raises, and the checks on input that every part shares."""

import operator
import reprlib
from collections.abc import Iterable
from decimal import Decimal
from types import GeneratorType
from typing import Any


class InputError(ValueError):
    """A problem, an option or a file is not valid. The message names the cause.

    >>> from unmaze import InputError, Queens
    >>> try:
    ...     Queens(0)
    ... except InputError as error:
    ...     print(error)
    n must be at least 1, not 0
    """


class Limit(Exception):
    """A search has reached a limit. The loop adds the progress so far, and raises `Stopped`."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


class BrokenPromise(Exception):
    """A heuristic, a bound or a cost has broken its rule. The loop raises this as an `InputError`."""


class NotCompiled(Exception):
    """The search cannot run as compiled code. The message says why, and becomes a result's `fallback`."""


class NotForThisData(NotCompiled):
    """A call of a decorated function is refused, but one with other values of the same classes may not be."""


class Outgrown(NotCompiled):
    """The compiled code must be written anew, for wider integers, other lengths or another method."""


class Unsettled(NotCompiled):
    """The interpreter must restart the search, since compiled code's copies of states are not exact."""


class Restart(Exception):
    """The search has lost its data and must restart. If that happens too often, `limit` ends it."""

    def __init__(self, limit: Limit) -> None:
        super().__init__(limit)
        self.limit = limit


class Quoting(reprlib.Repr):
    """A `repr` that is quick and short, however large the value. `most` is roughly its length."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self.maxstring = self.maxlong = self.maxother = most
        self.maxtuple = self.maxlist = self.maxset = self.maxfrozenset = self.maxdict = most // 6

    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to write out thousands of digits.
        return f"{Decimal(x):.3e}" if abs(x) >= 10**self.maxlong else str(x)


def quoted(value: object) -> str:
    """A user's value as a message shows it: short, and with no control characters."""
    return Quoting(40).repr(value)


def printable(text: str) -> str:
    """A user's text with its control characters escaped, so that a terminal does not act on them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def amount(number: object) -> str:
    """A count, a cost or a score: exact, unless it would fill a line, or show a float's last digits."""
    if isinstance(number, int):
        return f"{number:,}" if abs(number) < 10**30 else f"about {Decimal(number):.2e}"
    return f"{number:,.12g}" if isinstance(number, float) else str(number)


def plural(number: int, noun: str) -> str:
    return f"{amount(int(number))} {noun}{'s' * (number != 1)}"


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    """`value` as an int, if it is one and lies in the range."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InputError(f"{name} must be a whole number, not {quoted(value)}")
    number = operator.index(value)
    if number < least:
        raise InputError(f"{name} must be at least {least:,}, not {quoted(number)}")
    if most is not None and number > most:
        raise InputError(f"{name} must be at most {most:,}, not {quoted(number)}")
    return number


def listed(name: str, given: Any, description: str = "a collection") -> list[Any]:
    """`given` as a list, if it is a collection, or a generator that is not yet used up."""
    if not isinstance(given, Iterable):
        raise InputError(f"{name} must be {description}, not {quoted(given)}")
    if isinstance(given, GeneratorType) and given.gi_frame is None:
        raise InputError(f"{name} is a generator that is already used up: give a list")
    return list(given)
