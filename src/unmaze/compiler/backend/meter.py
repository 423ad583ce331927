"""How much of a program's time goes to calling Python back."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from time import perf_counter

PATIENCE_SECONDS = 0.25


class Meter:
    def __init__(self, reason: str) -> None:
        self.reason, self.lock = reason, threading.Lock()
        self.in_all = self.in_python = 0.0
        self.interruptions: list[BaseException] = []
        """What signals raised in callbacks. That gave the node back."""

    def run(self, native: Callable[[], int]) -> int:
        """Threads that would only fight over the GIL take turns."""
        with self.lock if 4 * self.in_python >= self.in_all else nullcontext():
            began = perf_counter()
            status = native()
            self.in_all += perf_counter() - began
        if self.interruptions and threading.current_thread() is threading.main_thread():
            raise self.interruptions.pop()
        return status

    @property
    def is_most(self) -> bool:
        return 2 * self.in_python > self.in_all > PATIENCE_SECONDS / 4

    @property
    def is_worth_it(self) -> bool:
        """If compiled code does next to nothing else, Python is quicker alone."""
        return self.in_all < PATIENCE_SECONDS or self.in_python < 0.8 * self.in_all
