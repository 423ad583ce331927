"""The work before a native search that is neither loading nor compiling, and so counts towards `timeout`."""

from time import perf_counter

from ..errors import Limit


def out_of_time(timeout: float) -> Limit:
    return Limit("timeout", f"no answer within {timeout:g} s")


class Setup:
    """Times the set-up of a search, and checks it against `timeout`."""

    def __init__(self, timeout: float | None = None) -> None:
        self.timeout, self.began = timeout, perf_counter()

    def check(self) -> float:
        """The seconds of the timeout that the set-up has used. Raises `Limit` if it has used them all."""
        if self.timeout is None:
            return 0.0
        if (seconds := perf_counter() - self.began) > self.timeout:
            raise out_of_time(self.timeout)
        return seconds
