"""A series is all the calls in one process whose `moves` has the same code.

Each may be too short to pay for compiling, and yet all of them together may not be. They can then share one
program, in which the variables that change from call to call are parameters.
"""

from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from ..model.decorated import undecorated
from . import loop, profile
from .profile import Outcome, Profile

SHORTEST, LONGEST = 0.002, 10.0
"""The limits on the mean seconds of a call in the interpreter. A shorter call is over before compiled code
has been set up, and a longer one gains more from code in which every variable is a constant."""
FIRST_BALANCE, SHARE = 1.5, 0.1
"""Compiled calls may lose this many seconds, plus this fraction of the interpreter's time."""
COMPILING = 0.03
"""A call that loses this many seconds has compiled."""
LOOKS = 4
"""If so many calls in a row read different things, the next look waits until the series is twice as long."""


class Series:
    def __init__(self, moves: object) -> None:
        self.profile = Profile(moves, "series")
        self.calls = self.interpreted_nodes = 0
        self.seconds = self.interpreted_seconds = 0.0
        """How long the interpreter would have taken for all the calls, and how long it did run."""
        self.balance = FIRST_BALANCE
        self.varying: set[str] | None = None
        """The names of the variables that have changed between calls, or None if nobody has looked."""
        self.values: dict[str, list[str]] = {}
        self.digest: str | None = None
        """The digests of each variable, and of all that does not vary, as they were at the last look."""
        self.is_steady = self.is_checked = self.is_recorded = False
        self.looks, self.next_look = 0, 0.0
        self.layouts: dict[str | None, Any] = {}
        """The layout of the last call's packed states, by the digest of its program."""

    def is_hot(self, functions: object) -> bool:
        """Whether the next call should begin in compiled code, which is then likely to be found at once."""
        if (
            self.seconds < profile.SHORT_TRIAL
            or not SHORTEST * self.calls < self.seconds < LONGEST * self.calls
        ):
            return False
        if self.balance <= 0 or (self.seconds < loop.TRIAL_SECONDS and not self.profile.last.seconds):
            return False
        if not self.is_steady and self.seconds >= self.next_look:
            self.is_steady, self.looks = self.look_at(functions), self.looks + 1
            if self.looks % LOOKS == 0 and not self.is_steady:
                self.next_look = 2 * self.seconds
        return self.is_steady

    def look_at(self, functions: object) -> bool:
        """Find the variables that vary, and say whether all else is as it was at the last look."""
        from ..compiler.reuse.fingerprint import Fingerprint, Indescribable, digest_of_data

        values, last, self.digest = dict[str, list[Any]](), self.digest, None
        with suppress(Indescribable):
            for name, value in Fingerprint(functions).variables:
                values.setdefault(name, []).append(digest_of_data(value))
            changed = {name for name, now in values.items() if all(now) and self.values.get(name, now) != now}
            self.values, self.varying = values, (self.varying or set()) | changed
            self.digest = Fingerprint(functions, varying=self.varying).digest
        return self.digest is not None and self.digest == last

    def add_interpreted(self, nodes: int, seconds: float) -> None:
        self.interpreted_nodes += nodes
        self.interpreted_seconds += seconds
        self.balance += SHARE * seconds

    def interpreters_seconds(self, nodes: int) -> float:
        return self.interpreted_seconds * nodes / max(self.interpreted_nodes, 1)

    def add_call(self, seconds: float, saved: float) -> None:
        """Add a call that the interpreter takes `seconds` for. Compiled code has `saved` some of them."""
        self.calls, self.seconds = self.calls + 1, self.seconds + seconds
        self.balance += max(saved, -FIRST_BALANCE / 2)  # one slow compilation must not end the series
        self.is_steady &= saved > -COMPILING  # something else may vary
        if self.is_steady and self.seconds >= profile.LONG and not self.is_recorded:
            self.profile.record(Outcome(self.seconds))
            self.is_recorded = True


SERIES = WeakKeyDictionary[Any, Series]()


def series_of(moves: object) -> Series:
    if (code := getattr(undecorated(moves), "__code__", None)) is None:
        return Series(moves)
    return SERIES.get(code) or SERIES.setdefault(code, Series(moves))
