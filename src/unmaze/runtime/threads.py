"""Threads live for one step of a search, so none is left running when a caller walks away."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from . import cgroups


def usable_cores() -> int:
    return min(len(os.sched_getaffinity(0)), quota()) if sys.platform == "linux" else os.cpu_count() or 1


@cache
def quota() -> int:
    """The CPU quota in cores. It is cached, since reading the files takes longer than a small search."""
    return min(cgroups.cpu_quotas(), default=sys.maxsize)


def in_phases(workers: int, *phases: Callable[[int], object]) -> None:
    """Every worker does each phase, and begins it once all have ended the one before."""
    barrier = threading.Barrier(workers)

    def work(worker: int) -> None:
        with suppress(threading.BrokenBarrierError):  # another worker has failed, and its error is raised
            for phase in phases:
                phase(worker)
                barrier.wait()

    in_parallel(workers, work, barrier.abort)


def in_parallel(
    workers: int, work: Callable[[int], object], halt: Callable[[], object] = lambda: None
) -> None:
    """Call `work(0)` on this thread, and `work(1)`, `work(2)`… on new ones. `halt` asks them to end soon."""
    faults: list[BaseException] = []

    def guarded(worker: int) -> None:
        try:
            work(worker)
        except BaseException as fault:
            faults.append(fault)
            halt()

    threads = [threading.Thread(target=guarded, args=[w], name="unmaze") for w in range(1, workers)]
    try:
        for thread in threads:
            thread.start()
        work(0)
    finally:
        halt()
        for thread in threads:
            if thread.ident:
                thread.join()
    if faults:
        raise faults[0]
