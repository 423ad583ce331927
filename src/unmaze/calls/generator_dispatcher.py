"""The dispatcher of a generator function. A call is compiled together with its reader, if that is known."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from time import perf_counter
from types import FunctionType
from typing import Any

from ..errors import InputError
from .dispatcher import NOTHING_AROUND, Dispatcher
from .readers import reader_of

UNKNOWN_READER = (
    "a generator whose reader may do anything between two items: decorate the function that reads it, "
    "or pass the call straight to list, tuple, sorted, set, sum, max, min or next"
)


class GeneratorDispatcher(Dispatcher):
    def __init__(self, decorated: FunctionType, plain: FunctionType, engine: str) -> None:
        super().__init__(decorated, plain, engine)
        self.with_reader: dict[Any, Any] = {}
        """For each built-in that has read the generator, the function that is compiled."""

    def call(self, arguments: tuple[Any, ...], keywords: dict[str, Any], function: Any = None) -> Any:
        caller = sys._getframe(1).f_back  # the one after the trampoline
        if not (reader := caller and reader_of(caller, self.decorated)):
            if self.engine == "native":
                raise InputError(f"this function does not compile: {UNKNOWN_READER}")
            self.tell(UNKNOWN_READER)
            return self.interpret(arguments, keywords, UNKNOWN_READER)
        if reader not in self.with_reader:
            from ..compiler.stdlib.readers import read

            self.with_reader[reader] = partial(read, reader, self.plain)
        return iter(super().call(arguments, keywords, self.with_reader[reader]))

    def interpret(
        self,
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        reason: str,
        around: AbstractContextManager[None] = NOTHING_AROUND,
    ) -> Any:
        """Give a generator that has the trampoline out while it runs, so that its recursion costs no more."""

        def delegate(items: Any) -> Iterator[Any]:
            began = perf_counter()
            try:
                with around, self.without_trampoline():
                    return (yield from items)
            finally:
                self.judge(0 if reason is UNKNOWN_READER else perf_counter() - began)

        self.report("python", reason)
        generator: Any = delegate(items := self.plain(*arguments, **keywords))
        generator.__name__, generator.__qualname__ = items.__name__, items.__qualname__
        return generator
