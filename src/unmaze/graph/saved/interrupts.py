"""Delays the first Ctrl-C while unmaze's own code is at a point where the search could not be saved."""

import signal
import sys
import threading
import traceback
from collections.abc import Callable
from types import FrameType

from ...runtime.frames import enters_users_code

STUCK_SECONDS = 0.2


class Interrupts:
    """A Ctrl-C handler. `may_raise(is_in_users_code)` says whether the search can be interrupted now."""

    def __init__(self, may_raise: Callable[[bool], bool]) -> None:
        self.may_raise, self.ended = may_raise, threading.Event()
        self.received = self.raised = 0
        """How often Ctrl-C has come, and how often it was raised in a user's function."""

    def take_over(self) -> None:
        """Handle Ctrl-C, unless this is not the main thread or the program has its own handler."""
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self.handle)

    def handle(self, _: int, frame: FrameType | None) -> None:
        self.received += 1
        is_in_users_code = enters_users_code(stack_of(frame))
        if self.received > 1 or self.may_raise(is_in_users_code):
            self.raised += is_in_users_code
            raise KeyboardInterrupt
        threading.Thread(target=self.repeat_if_stuck, name="unmaze", daemon=True).start()

    def repeat_if_stuck(self) -> None:
        """Send Ctrl-C again if the step that it waits for gets stuck in a user's function."""
        main, before = threading.main_thread().ident or 0, list[FrameType]()
        while not self.ended.wait(STUCK_SECONDS):
            frames = stack_of(sys._current_frames().get(main))
            if enters_users_code(frame for frame, earlier in zip(frames, before) if frame is earlier):
                if hasattr(signal, "pthread_kill"):
                    return signal.pthread_kill(main, signal.SIGINT)  # which also ends a blocking call
                return signal.raise_signal(signal.SIGINT)
            before = frames

    def close(self) -> None:
        self.ended.set()
        if signal.getsignal(signal.SIGINT) == self.handle:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def stack_of(frame: FrameType | None) -> list[FrameType]:
    """The frames down to this one, outermost first."""
    return [each for each, _ in traceback.walk_stack(frame)][::-1] if frame else []
