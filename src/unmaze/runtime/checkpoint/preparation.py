"""The time spent checking that a checkpoint belongs to a search, which counts towards `timeout`."""

from time import perf_counter
from typing import Any

from ...errors import Limit
from ...results import stopped_before_start
from ..loop import Run
from ..options import Options
from ..setup import out_of_time

LEAST_PREPARING, LEAST_SEARCHING = 1.5, 0.1
"""The least seconds for preparing and for searching, so that runs with a tiny `timeout` still progress."""


class Preparation:
    """Times the checks of a checkpoint before the search, and stops them at `timeout`."""

    def __init__(self, options: Options) -> None:
        self.options, self.began, self.seconds = options, perf_counter(), 0.0

    def check(self) -> None:
        self.options.watchdog.note_step()
        self.seconds, timeout = perf_counter() - self.began, self.options.timeout
        if timeout is not None and self.seconds > max(timeout, LEAST_PREPARING):
            detail = "all of which went to reading the problem for its checkpoint"
            raise stopped_before_start(Limit("timeout", f"{out_of_time(timeout).detail}, {detail}"))

    def count_in(self, run: Run[Any]) -> None:
        """Charge the run with the time up to the last `check`, once."""
        if self.seconds:
            earliest = min(run.deadline, perf_counter() + LEAST_SEARCHING)
            run.count_preparation(self.seconds)
            run.deadline, self.seconds = max(run.deadline, earliest), 0.0
