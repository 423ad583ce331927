"""How much time the calls of a function may lose by being compiled, before the interpreter gets them."""

from time import perf_counter

SHARE = 0.02
"""Calls may go on losing this fraction of the time that passes."""
FREE_CALLS = 4
"""The first calls are not charged, since they import and compile."""


class Budget:
    """A token bucket, which holds at most `seconds`."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.calls, self.last_loss = seconds, 0, 0.0
        self.full_at = 0.0
        """The time at which all losses will have been made up for."""

    def charge(self, loss: float) -> None:
        """Count a call that lost these seconds; or gained, if negative. A single large loss is no trend."""
        charged, self.last_loss, self.calls = min(loss, max(self.last_loss, 0.0)), loss, self.calls + 1
        if self.calls > FREE_CALLS:
            self.full_at = max(self.full_at, perf_counter()) + charged / SHARE

    def wait(self) -> float:
        """The seconds until another call may be compiled; negative if one may be now."""
        return self.full_at - self.seconds / SHARE - perf_counter()
