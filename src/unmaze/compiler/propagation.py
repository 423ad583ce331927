"""How an exception travels in a whole call.

Within a function of the IR it jumps to a `Landing`. From a routine or a coroutine it goes through the call's
registers, and the caller sends it on. A routine then gives the status `RAISED`, which its caller tells from a
guard's only once it has found that the status is not 0. So a call that raises nothing costs no more.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from .context import Context, Handler
from .ir import Unreachable, Word
from .landings import Boundary, Landing
from .types.base import Value, load, store
from .types.unions import cases, convert

RAISED = 1
ERRORS = (
    *(ArithmeticError, AttributeError, IndexError, KeyError, OverflowError),
    *(StopIteration, TypeError, ValueError, ZeroDivisionError),
)
"""The errors of Python's operations that may leave a routine."""
IS_HANDLING = "is called while an exception is handled"

Write = Callable[[], object]


def throw(code: Context, exception: Value) -> NoReturn:
    """Send an exception on its way, as it is."""

    def of_one_class(case: Value) -> NoReturn:
        if isinstance(case.constant, type):
            code.throw(case.constant)
        if isinstance(target := code.target_of(case.cls), Landing):
            target.arrive(case)
        code.jump(target or code.fail())

    cases(code, exception, of_one_class)
    raise AssertionError("every case has jumped")


def handled(code: Context) -> Value | None:
    """The exception that is being handled, if this function of the IR has caught it."""
    return next((at.value for catches, at in code.handlers if not catches and isinstance(at, Landing)), None)


def may_be_handling(code: Context) -> bool:
    ways_out = (target.name for _, target in code.handlers if isinstance(target, Boundary))
    return bool(handled(code)) or any(code.inference.holds((name, IS_HANDLING)) for name in ways_out)


@contextmanager
def boundary(code: Context, name: Hashable, leave: Write) -> Iterator[None]:
    """Write code that has many callers, each of which uses `expect` and `rethrow` with the same name.

    The `with` block must not come to its end. For an exception, `leave` writes the jump back to the caller.
    """
    landing = Boundary(code, name)
    with suppress(Unreachable), code.handling((Handler(BaseException, landing),) * code.is_whole_call):
        yield
    if not landing.arrivals:
        raise Unreachable
    landing.close()
    exception = convert(code, landing.value, code.inference.widen((name, "raised"), landing.value.type))
    store(code, exception, code.shared("exception"))
    leave()
    raise Unreachable


def expect(code: Context, name: Hashable) -> None:
    """Let a callee know, before it is written, of the clauses that are in force around this call."""
    for error in filter(code.catches, ERRORS if code.is_whole_call else ()):
        code.inference.learn((name, Boundary.CATCHES, error))
    if may_be_handling(code):
        code.inference.learn((name, IS_HANDLING))


def rethrow(
    code: Context, name: Hashable, has_raised: Callable[[], Word], resume: Write = lambda: None
) -> None:
    """After a call, pass on its exception, if it can have one. `resume` first takes back what it changed."""
    if typ := code.inference.recall((name, "raised")):
        code.branch(has_raised(), raised := code.new_block(), is_rare=True)
        with code.writing(raised):
            resume()
            throw(code, load(code, typ, code.shared("exception")))


@contextmanager
def escaping(code: Context, hand_back: Callable[[Value], object]) -> Iterator[None]:
    """Enclose the whole call. An exception object that leaves it is handed back, in place of a result."""
    landing = Landing(code, is_waiting=False)
    with code.block() as end:
        with suppress(Unreachable), code.handling((Handler(BaseException, landing),)):
            yield
            code.jump(end)
        landing.close()
        hand_back(landing.value)
