"""Points at which the compiler pauses, so that the interpreter can go on with the search meanwhile."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Pauses:
    """The policy for pausing. This default never waits; the runtime's subclass advances a search."""

    taken = 0
    """The number of pauses in which the interpreter has advanced."""
    empty_caches: Collection[object] = ()
    """The `functools` caches that were empty when the search began, so that their results are up to date."""

    def can_afford(self, seconds: float) -> bool:
        return True

    def before(self, seconds: float) -> None:
        """Called before the compiler does work that takes about this many seconds."""

    def until(self, is_ready: Callable[[], bool]) -> None:
        """Called while LLVM runs in its subprocess; may return before that has finished."""


class Unwinding(BaseException):
    """Abandons a compilation. It is not an `Exception`, which the compiler would report as a refusal."""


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
