"""Points at which the compiler pauses, so that the interpreter can go on with the search meanwhile."""

import gc
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from ..scopes import set_to


class Pauses:
    """The policy for pausing. This default never waits; the runtime's subclass advances a search."""

    taken = 0
    """The number of pauses in which the interpreter has advanced."""
    empty_caches: Collection[object] = ()
    """The `functools` caches that were empty when the search began, so that their results are up to date."""

    def before(self, reading: float) -> None:
        """Called before each step of compiling, with the seconds that it will spend on reading tables."""

    def elsewhere(self, compile: Callable[[], object]) -> bool:
        """Call `compile` in a copy of this process if possible, and say whether it has returned there.

        Raises `NotCompiled` if that does.
        """
        return False


class Unwinding(BaseException):
    """Abandons a compilation. It is not an `Exception`, which the compiler would report as a refusal."""


NEVER = Pauses()
CURRENT = ContextVar("pauses", default=NEVER)
pauses = CURRENT.get


def pausing(how: Pauses) -> AbstractContextManager[None]:
    return set_to(CURRENT, how)


@contextmanager
def collector_off() -> Iterator[None]:
    """Enclose work that makes many objects and frees none, which the collector would only slow down."""
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
