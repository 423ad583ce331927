"""The dispatcher of a generator function. A call is compiled together with its reader, if that is known."""

import sys
from functools import partial
from typing import Any

from ..errors import NotCompiled
from .dispatcher import NOTHING_AROUND, Arguments, Around, Dispatcher, Keywords
from .readers import reader_of

UNKNOWN_READER = (
    "a generator whose reader may do anything between two items: decorate the function that reads it, "
    "or pass the call straight to list, tuple, sorted, set, sum, max, min or next"
)


class GeneratorDispatcher(Dispatcher):
    def call(self, arguments: Arguments, keywords: Keywords, reader: Any = None) -> Any:
        caller = sys._getframe(1).f_back  # the one after the trampoline
        return iter(super().call(arguments, keywords, caller and reader_of(caller, self.decorated)))

    def function_to_compile(self, reader: Any) -> Any:
        if not reader:
            raise NotCompiled(UNKNOWN_READER)
        from ..compiler.stdlib.readers import read

        return partial(read, reader, self.decoration.plain)

    def interpret(
        self, arguments: Arguments, keywords: Keywords, reason: str, around: Around = NOTHING_AROUND
    ) -> Any:
        """Give a generator that has the trampoline out while it runs, so that its recursion costs no more."""

        def delegate(items: Any) -> Any:
            with around, self.without_trampoline():
                return (yield from items)

        self.report("python", reason)
        generator: Any = delegate(items := self.decoration.plain(*arguments, **keywords))
        generator.__name__, generator.__qualname__ = items.__name__, items.__qualname__
        return generator
