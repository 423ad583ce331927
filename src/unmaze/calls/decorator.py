"""`jit`. A decorated function has the plain one's globals and closure, and one of two code objects.

Its *trampoline* hands a call to the dispatcher. While the interpreter is to make its calls, it has the plain
function's own code instead. Those calls then cost nothing more, and recursion takes no more frames.
"""

import functools
import inspect
import weakref
from collections.abc import Callable
from types import CodeType, FunctionType, MethodType
from typing import Any, Literal, TypeVar, overload

from ..errors import InputError, quoted
from ..model.decorated import DISPATCHER, undecorated
from ..problem import NOT_GIVEN
from ..runtime.options import engine_name
from .dispatcher import Dispatcher
from .generator_dispatcher import GeneratorDispatcher

F = TypeVar("F", bound=Callable[..., Any])
Engine = Literal["auto", "python", "native"]

TRAMPOLINE = """
def outer({names}):
    def trampoline(*unmaze_arguments, **unmaze_keywords):
        if False:
            [{names}]
        return "dispatcher".__call__().call(unmaze_arguments, unmaze_keywords)
    return trampoline
"""


@overload
def jit(function: F, /, *, engine: Engine = "auto") -> F: ...
@overload
def jit(*, engine: Engine = "auto") -> Callable[[F], F]: ...
def jit(function: Any = NOT_GIVEN, /, *, engine: Engine = "auto") -> Any:
    """Make a function run as machine code, with all that it calls. Only the clock can tell the difference.

    With `engine="auto"`, a function that does not compile runs in the interpreter. With `"native"` that is an
    `InputError`. After a call, the function's `.engine` and `.fallback` are as on a result.
    """
    engine_name("engine", engine)
    if function is NOT_GIVEN:
        return functools.partial(jit, engine=engine)
    if type(function) is MethodType:
        return MethodType(jit(function.__func__, engine=engine), function.__self__)
    if type(function) in (staticmethod, classmethod):
        return type(function)(jit(function.__func__, engine=engine))
    inner = function.__wrapped__ if type(function) is functools._lru_cache_wrapper else function
    if type(inner) is not FunctionType:
        raise InputError(f"jit needs a function that is written in Python, not {quoted(function)}")
    plain = undecorated(inner)
    if inner is function:
        return decorate(copy_of(plain), plain, engine)
    # Nothing can change which function a cache calls, so that function itself gets the trampoline.
    vars(inner)[DISPATCHER] = None
    vars(decorate(inner, copy_of(plain), engine))[DISPATCHER].report_to(function)
    return function


def copy_of(function: FunctionType) -> FunctionType:
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    functools.update_wrapper(copy, function)
    del copy.__wrapped__  # type: ignore[attr-defined]
    return copy


def decorate(decorated: FunctionType, plain: FunctionType, engine: str) -> FunctionType:
    is_generator = plain.__code__.co_flags & inspect.CO_GENERATOR
    dispatcher = (GeneratorDispatcher if is_generator else Dispatcher)(decorated, plain, engine)
    vars(decorated).update({DISPATCHER: dispatcher, "__wrapped__": plain})
    # The collector does not look inside code, so a strong reference from there would never be freed.
    code, reference = trampoline_with(plain.__code__.co_freevars), weakref.ref(dispatcher)
    constants = tuple(reference if constant == "dispatcher" else constant for constant in code.co_consts)
    dispatcher.install(code.replace(co_consts=constants))
    return decorated


@functools.lru_cache(256)
def trampoline_with(free_names: tuple[str, ...]) -> CodeType:
    """The code of a trampoline. It has the plain function's free variables, since it gets its closure."""
    names: dict[str, Any] = {}
    exec(compile(TRAMPOLINE.format(names=", ".join(free_names)), "<unmaze.jit>", "exec"), names)
    code: CodeType = names["outer"](*free_names).__code__
    return code
