"""Gets a call that began in quick code into optimized code, which a subprocess makes once the call is hot.

A recursive function is called through a slot, so a recursion goes on in optimized code and loses nothing. A
loop cannot leave the code that it is in. If the polls still come from there, the call begins again.
"""

from time import perf_counter

from ..compiler.backend.loader import Library
from ..compiler.whole_call import Runtime

MOST_STACK = 48 << 20
"""Quick code has large frames, so a recursion that needs more waits for optimized code."""
SAMPLED_SECONDS, EARLY_SECONDS = 0.05, 0.8
"""A restart pays if more remains than has been done. Only early in a call is that likely."""


class QuickRun:
    def __init__(self, library: Library) -> None:
        self.library, self.began = library, perf_counter()
        self.replaced_at = self.polled_at = 0.0
        self.seconds_in_replaced: float = 0.0

    def is_better_restarted(self, runtime: Runtime, stack_bytes: int) -> bool:
        """Call this at each poll."""
        before, self.polled_at = self.polled_at, perf_counter() - self.began
        if self.library.optimizer:
            self.replaced_at = self.polled_at
            if is_too_deep := stack_bytes > MOST_STACK:
                self.library.optimize()
            return is_too_deep
        self.seconds_in_replaced += (self.polled_at - before) * bool(runtime.is_in_replaced_code)
        patience = SAMPLED_SECONDS if self.replaced_at < EARLY_SECONDS else self.replaced_at
        return self.seconds_in_replaced > max(patience, (self.polled_at - self.replaced_at) / 2)
