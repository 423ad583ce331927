"""The thread that sets the alarm of each running call at intervals, so that its code polls Python."""

import _thread
import os
import threading
import time
from contextlib import suppress

from ..compiler.whole_call import RINGING, Runtime

TICK_SECONDS = 0.02


class Ticker:
    """Its thread ends at the first tick at which no call is running."""

    def __init__(self) -> None:
        self.running: dict[int, Runtime] = {}
        self.lock, self.is_ticking = threading.RLock(), False

    def add(self, runtime: Runtime) -> None:
        with self.lock:
            self.running[id(runtime)] = runtime
            if not self.is_ticking:
                self.start()

    def remove(self, runtime: Runtime) -> None:
        with self.lock:
            self.running.pop(id(runtime), None)

    def start(self) -> None:
        with suppress(RuntimeError):  # no thread can start while Python exits
            _thread.start_new_thread(self.run, ())
            self.is_ticking = True

    def run(self) -> None:
        while True:
            time.sleep(TICK_SECONDS)
            with self.lock:
                for runtime in self.running.values():
                    runtime.alarm = RINGING
                if not self.running:
                    self.is_ticking = False
                    return


TICKER = Ticker()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=TICKER.__init__)  # type: ignore[misc]
