"""Chooses the engine for each call of a decorated function.

A call is compiled unless one with the same classes of arguments was refused, or short calls have used up
their budget, or a verb makes it. After a few calls in a row in the interpreter, the trampoline is taken out
for a *pause*, in which calls cost nothing more than the plain function's.
"""

import gc
import inspect
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from math import inf
from time import perf_counter
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from ..errors import InputError, NotCompiled, NotForThisData, printable_lines
from ..model.decorated import DECORATION, PAUSES, Decoration
from ..runtime.frames import module_of, stack_from
from ..runtime.loop import reason_for
from ..runtime.progress import announce, is_terminal
from .budget import Budget
from .trampoline import trampoline_for

if TYPE_CHECKING:
    from .transaction import Outcome

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
Around = AbstractContextManager[None]

MOST_LOST, MOST_LOST_BY_DEFINITION = 0.01, 2.0
"""The budget of a function in seconds, and that of all the functions which one inner `def` makes."""
SPEED_UP, ENTRY_SECONDS = 10, 1e-4
"""Compiled code is taken to be this many times as quick as the interpreter, once it has been entered."""
CALLS_BEFORE_PAUSE, SHORTEST_PAUSE = 20, 0.05
REFUSED_PAUSE, MOST_REFUSED_DATA = 1.0, 3
"""A pause for refused calls ends too, since later ones may have other arguments. If the fault may be in the
values, and not in their classes, a few more calls are tried."""
OWN_FRAMES = 3
"""The frames below an interpreted call: the trampoline, `call` and `interpret`."""
SUSPENDS = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
NOTHING_AROUND = nullcontext()
NOT_VERBS = "unmaze.calls", "unmaze.cli", "unmaze.__main__"
TOO_SHORT = "its calls are too short to gain from compiled code"
IN_A_VERB = "a verb called it, and compiles a problem's functions only together"


class Definition:
    """What the functions with one code object share. An inner function may be decorated many times."""

    def __init__(self) -> None:
        self.budget, self.has_told = Budget(MOST_LOST_BY_DEFINITION), False


DEFINITIONS: dict[int, Definition] = {}


def definition_of(code: CodeType) -> Definition:
    if id(code) not in DEFINITIONS:
        weakref.finalize(code, DEFINITIONS.pop, id(code), None)
    return DEFINITIONS.setdefault(id(code), Definition())


class Dispatcher:
    def __init__(self, decorated: FunctionType, plain: FunctionType, engine: str) -> None:
        """Make `decorated`, which is so far like `plain`, hand its calls to this dispatcher."""
        self.decorated, self.engine, self.decoration = decorated, engine, Decoration(decorated, plain, self)
        self.trampoline = trampoline_for(plain.__code__, self)
        self.definition, self.budget = definition_of(plain.__code__), Budget(MOST_LOST)
        self.lock, self.interpreting = threading.RLock(), set[object]()
        """`interpreting` has the reasons for which the trampoline is out at present."""
        self.timer: threading.Timer | None = None
        self.interpreted_calls = self.refused_data = 0
        self.refusals: dict[tuple[object, ...], str] = {}
        self.compiled: dict[tuple[object, object], Any] = {}
        self.refusal = "a coroutine" if plain.__code__.co_flags & SUSPENDS else None
        is_plain = engine == "python" or (self.refusal and engine == "auto")
        decorated.__code__ = plain.__code__ if is_plain else self.trampoline
        self.reported_to: list[dict[str, Any]] = []
        self.mark(decorated)
        self.report("python" if is_plain else None, self.refusal if engine == "auto" else None)
        vars(decorated).setdefault("__wrapped__", plain)

    # `.engine` and `.fallback`

    def mark(self, function: Any) -> None:
        """Give these attributes to the decorated function, or to a cache around it."""
        vars(function).update({name: vars(self.decorated).get(name) for name in ("engine", "fallback")})
        vars(function)[DECORATION] = self.decoration
        self.reported_to.append(vars(function))
        self.references = sys.getrefcount(self.decoration)

    def find_wrappers(self) -> None:
        """A decorator above `jit`, such as `cache`, copies the attributes without a word. Look for copies."""
        if sys.getrefcount(self.decoration) > self.references:
            holders = (each for each in gc.get_referrers(self.decoration) if type(each) is dict)
            self.reported_to += [each for each in holders if DECORATION in each and not self.reports_to(each)]
            self.references = sys.getrefcount(self.decoration)

    def reports_to(self, attributes: dict[str, Any]) -> bool:
        return any(each is attributes for each in self.reported_to)

    def report(self, engine: str | None, fallback: str | None) -> None:
        for attributes in self.reported_to:
            attributes["engine"], attributes["fallback"] = engine, fallback

    def tell(self, reason: str) -> None:
        if not self.definition.has_told and is_terminal():
            self.definition.has_told = True
            announce(f"Python runs {self.decorated.__qualname__}, slowly:\n{printable_lines(reason)}")

    # One call

    def call(self, arguments: Arguments, keywords: Keywords, reader: Any = None) -> Any:
        """The trampoline calls this, with a value for every parameter. Only a generator has a `reader`."""
        kinds = (reader, *map(type, arguments), *keywords, *map(type, keywords.values()))
        if reason := self.reason_to_interpret(kinds):
            return self.interpret(arguments, keywords, reason)
        began, self.interpreted_calls = perf_counter(), 0
        self.find_wrappers()
        outcome = self.attempt(*without_defaults(self.decorated, arguments, keywords), reader)
        useful = (
            0.0 if isinstance(outcome, NotCompiled) or outcome.failure else outcome.seconds - ENTRY_SECONDS
        )
        for budget in self.budget, self.definition.budget:
            budget.charge(perf_counter() - began - SPEED_UP * max(useful, 0.0))
        if isinstance(outcome, NotCompiled):
            if self.engine == "native":
                raise InputError(f"this function does not compile: {outcome}")
            self.refused_data += isinstance(outcome, NotForThisData)
            if not isinstance(outcome, NotForThisData) or self.refused_data >= MOST_REFUSED_DATA:
                self.refusals[kinds] = str(outcome)
            self.tell(str(outcome))
            return self.interpret(arguments, keywords, str(outcome))
        if outcome.failure:
            self.tell(outcome.failure)
            return self.interpret(arguments, keywords, outcome.failure, outcome.replaying())
        self.report("native", None)
        return outcome.result()

    def reason_to_interpret(self, kinds: tuple[object, ...]) -> str | None:
        """Why this call is not to be compiled, if it is not. It may begin a pause."""
        if reason := self.refusals.get(kinds):
            seconds = REFUSED_PAUSE if kinds[1:] else inf
        elif (
            self.engine == "auto" and (seconds := max(self.budget.wait(), self.definition.budget.wait())) > 0
        ):
            reason = TOO_SHORT
        elif is_in_a_verb():
            reason, seconds = IN_A_VERB, 0.0
        else:
            return None
        self.interpreted_calls += 1
        if self.interpreted_calls >= CALLS_BEFORE_PAUSE:
            self.pause(seconds + SHORTEST_PAUSE)
        return reason

    def attempt(self, arguments: Arguments, keywords: Keywords, reader: Any) -> "Outcome | NotCompiled":
        """Make the call in compiled code; or else give the reason why it does not compile."""
        try:
            if (key := (self.decoration.plain, reader)) not in self.compiled:
                function = self.function_to_compile(reader)
                from .programs import Programs  # until now, nothing heavy has been imported

                self.compiled[key] = Programs(function, self.engine)
            from .transaction import Transaction

            transaction = Transaction(self.compiled[key], arguments, keywords)
        except Exception as error:
            return (NotForThisData if isinstance(error, NotForThisData) else NotCompiled)(reason_for(error))
        outcome: Outcome = transaction.run()
        return outcome

    def function_to_compile(self, reader: Any) -> Any:
        if self.refusal:
            raise NotCompiled(self.refusal)
        return self.decoration.plain

    def interpret(
        self, arguments: Arguments, keywords: Keywords, reason: str, around: Around = NOTHING_AROUND
    ) -> Any:
        """Make the call in Python, with its recursive calls."""
        self.report("python", reason)
        with around, self.without_trampoline(), RECURSION_LIMIT.raised():
            return self.decoration.plain(*arguments, **keywords)

    # Taking the trampoline out

    @contextmanager
    def without_trampoline(self) -> Iterator[None]:
        try:
            self.take_out_trampoline(call := object())
            yield
        finally:
            self.put_back_trampoline(call)

    def take_out_trampoline(self, reason: object) -> None:
        with self.lock:
            self.interpreting.add(reason)
            self.decorated.__code__ = self.decoration.last_plain.__code__

    def put_back_trampoline(self, reason: object) -> None:
        with self.lock:
            self.interpreting.discard(reason)
            if not self.interpreting:
                self.decorated.__code__ = self.trampoline

    def pause(self, seconds: float) -> None:
        if seconds == inf:
            return self.take_out_trampoline("refused")
        with self.lock, suppress(RuntimeError):  # there may be no more threads
            if self.timer is None:
                timer = threading.Timer(seconds, self.end_pause)
                timer.name, timer.daemon = "unmaze", True
                timer.start()
                self.timer = timer
                PAUSES.add(self.end_pause)
                self.take_out_trampoline("paused")

    def end_pause(self) -> None:
        with self.lock:
            if self.timer:
                self.timer.cancel()
            self.timer = None
            PAUSES.discard(self.end_pause)
            self.put_back_trampoline("paused")


def without_defaults(
    function: FunctionType, arguments: Arguments, keywords: Keywords
) -> tuple[Arguments, Keywords]:
    """The arguments, without those that are the defaults. The compiler may take these as constants."""
    defaults, named = [*(function.__defaults__ or ())], function.__kwdefaults__ or {}
    if len(arguments) == function.__code__.co_argcount:
        while defaults and arguments and arguments[-1] is defaults.pop():
            arguments = arguments[:-1]
    return arguments, {key: value for key, value in keywords.items() if value is not named.get(key, named)}


def is_in_a_verb() -> bool:
    modules = map(module_of, stack_from(sys._getframe()))
    return any(module.startswith("unmaze.") and not module.startswith(NOT_VERBS) for module in modules)


class RecursionLimit:
    """Raises Python's limit by the dispatcher's own frames, so that a recursion gets as deep as it would."""

    def __init__(self) -> None:
        self.lock, self.expected = threading.RLock(), 0
        self.changes = 0
        """How often the user has been seen to set the limit. That value is then left as it is."""

    @contextmanager
    def raised(self) -> Iterator[None]:
        changes = self.add(OWN_FRAMES)
        try:
            yield
        finally:
            with self.lock:
                if (self.changes, self.expected) == (changes, sys.getrecursionlimit()):
                    self.add(-OWN_FRAMES)

    def add(self, frames: int) -> int:
        with self.lock, suppress(OverflowError):
            self.changes += sys.getrecursionlimit() != self.expected
            sys.setrecursionlimit(limit := sys.getrecursionlimit() + frames)
            self.expected = limit
        return self.changes


RECURSION_LIMIT = RecursionLimit()
