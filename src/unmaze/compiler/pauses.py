"""Points at which compiling lets the interpreter go on with the search. The loop says whether it does."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Pauses:
    """These never wait: nobody is searching meanwhile."""

    taken = 0
    """How often the interpreter has gone on."""
    empty_caches: Collection[object] = ()
    """The `functools` caches that were empty when the search began, so that their results are up to date."""

    def can_afford(self, seconds: float) -> bool:
        return True

    def before(self, seconds: float) -> None:
        """Work of about this length is next."""

    def until(self, is_ready: Callable[[], bool]) -> None:
        """Called while LLVM runs in its subprocess; may return before that has finished."""


class Unwinding(BaseException):
    """Ends an attempt to compile. It is no `Exception`, which the compiler would take for a refusal."""


NEVER = Pauses()
CURRENT = ContextVar("pauses", default=NEVER)
pauses = CURRENT.get


@contextmanager
def pausing(how: Pauses) -> Iterator[None]:
    token = CURRENT.set(how)
    try:
        yield
    finally:
        CURRENT.reset(token)
