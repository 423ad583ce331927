"""Chooses the engine for each call of a decorated function.

Calls are compiled until the short ones among them have lost some time to copying. The interpreter then makes
them, until one is long. If a great many are short, the trampoline is taken out for a moment at a time.
"""

import inspect
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from time import perf_counter
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from ..errors import InputError, NotCompiled, printable_lines
from ..runtime.loop import reason_for
from ..runtime.progress import announce, is_terminal

if TYPE_CHECKING:
    from .transaction import Outcome

MOST_LOST = 0.02
"""The seconds that short calls may lose in compiled code, before the interpreter gets them."""
SPEED_UP = 10
"""Compiled code is taken to be this many times as quick as the interpreter."""
SHORT_CALLS, UNWATCHED_SECONDS = 1000, 0.05
"""After this many short calls in a row in the interpreter, none is timed for these seconds."""
SUSPENDS = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
NOTHING_AROUND = nullcontext()
TOO_SHORT = "its calls are too short to gain from compiled code"


class Dispatcher:
    def __init__(self, decorated: FunctionType, plain: FunctionType, engine: str) -> None:
        self.decorated, self.plain, self.engine = decorated, plain, engine
        self.reported_to: list[Any] = [decorated]
        self.lock, self.interpreting = threading.RLock(), 0
        """`interpreting` counts the reasons for which the trampoline is out at present."""
        self.lost = self.overhead = 0.0
        """The seconds that short compiled calls have lost, and those that the last one spent on copying."""
        self.short_calls, self.has_told = 0, False
        self.refusal: str | None = None
        self.compiled: dict[Any, Any] = {}

    def install(self, trampoline: CodeType) -> None:
        self.trampoline, suspends = trampoline, self.plain.__code__.co_flags & SUSPENDS
        self.refusal = "a coroutine" if suspends else None
        is_plain = self.engine == "python" or (self.refusal and self.engine == "auto")
        self.decorated.__code__ = self.plain.__code__ if is_plain else trampoline
        self.report("python" if is_plain else None, self.refusal if is_plain else None)

    def report_to(self, wrapper: Any) -> None:
        self.reported_to.append(wrapper)
        self.report(*(vars(self.decorated)[name] for name in ("engine", "fallback")))

    def report(self, engine: str | None, fallback: str | None) -> None:
        for function in self.reported_to:
            function.engine, function.fallback = engine, fallback

    def call(self, arguments: tuple[Any, ...], keywords: dict[str, Any], function: Any = None) -> Any:
        """Make a call. Compiled code makes it through `function`, if that is given."""
        if self.engine == "auto" and (self.refusal or self.lost > MOST_LOST):
            return self.interpret(arguments, keywords, self.refusal or TOO_SHORT)
        outcome = self.attempt(function or self.plain, arguments, keywords)
        if isinstance(outcome, str):
            return self.interpret(arguments, keywords, outcome)
        if outcome.failure:
            self.tell(outcome.failure)
            return self.interpret(arguments, keywords, outcome.failure, outcome.replaying())
        self.overhead = outcome.overhead
        self.lost = max(0.0, self.lost + outcome.overhead - (SPEED_UP - 1) * outcome.seconds)
        self.report("native", None)
        return outcome.result()

    def attempt(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> "Outcome | str":
        """Make the call in compiled code; or else give the reason why it does not compile."""
        from .transaction import CompiledFunction  # until now, nothing heavy has been imported

        try:
            if self.refusal:
                raise NotCompiled(self.refusal)
            if function not in self.compiled:
                self.compiled[function] = CompiledFunction(function, self.engine)
            transaction = self.compiled[function].prepare(arguments, keywords)
        except Exception as error:
            reason = reason_for(error)
        else:
            outcome: Outcome = transaction.run()
            return outcome
        if self.engine == "native":
            raise InputError(f"this function does not compile: {reason}")
        self.refusal = reason
        self.tell(reason)
        return reason

    def interpret(
        self,
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        reason: str,
        around: AbstractContextManager[None] = NOTHING_AROUND,
    ) -> Any:
        began = perf_counter()
        self.report("python", reason)
        try:
            with around, self.without_trampoline():
                return self.plain(*arguments, **keywords)
        finally:
            self.judge(perf_counter() - began)

    def judge(self, seconds: float) -> None:
        """Decide about the next calls, after one that took the interpreter this long."""
        if seconds > 2 * self.overhead and not self.refusal:
            self.lost = min(self.lost, MOST_LOST - 2 * self.overhead)
            self.short_calls = 0
        elif self.engine == "auto":
            self.short_calls += 1
        if self.short_calls >= SHORT_CALLS:
            self.short_calls -= SHORT_CALLS // 100
            self.count_interpreting(1)
            if not self.refusal:
                timer = threading.Timer(UNWATCHED_SECONDS, self.count_interpreting, [-1])
                timer.daemon = True
                timer.start()

    @contextmanager
    def without_trampoline(self) -> Iterator[None]:
        self.count_interpreting(1)
        try:
            yield
        finally:
            self.count_interpreting(-1)

    def count_interpreting(self, change: int) -> None:
        with self.lock:
            self.interpreting += change
            self.decorated.__code__ = self.plain.__code__ if self.interpreting else self.trampoline

    def tell(self, reason: str) -> None:
        if not self.has_told and is_terminal():
            self.has_told = True
            announce(f"Python runs {self.plain.__qualname__}, slowly:\n{printable_lines(reason)}")
