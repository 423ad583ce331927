"""`jit`. A decorated function has the plain one's globals and closure, and one of two code objects.

Its *trampoline* hands a call to the dispatcher. While the interpreter is to make its calls, it has the plain
function's own code instead. Those calls then cost nothing more, and recursion takes no more frames.
"""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, Literal, TypeVar, overload

from ..errors import InputError, quoted
from ..model.decorated import copy_of, undecorated
from ..problem import NOT_GIVEN
from ..runtime.options import engine_name
from .dispatcher import Dispatcher
from .generator_dispatcher import GeneratorDispatcher

F = TypeVar("F", bound=Callable[..., Any])
Engine = Literal["auto", "python", "native"]


@overload
def jit(function: F, /, *, engine: Engine = "auto") -> F: ...
@overload
def jit(*, engine: Engine = "auto") -> Callable[[F], F]: ...
def jit(function: Any = NOT_GIVEN, /, *, engine: Engine = "auto") -> Any:
    """Make a function run as machine code, with all that it calls. Only the clock can tell the difference.

    With `engine="auto"`, a function that does not compile runs in the interpreter. With `"native"` that is an
    `InputError`. After a call, the function's `.engine` and `.fallback` are as on a result.

    >>> from unmaze import jit
    >>> @jit
    ... def ways(stairs):
    ...     return 1 if stairs < 2 else ways(stairs - 1) + ways(stairs - 2)
    >>> ways(10)
    89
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
    cls = GeneratorDispatcher if plain.__code__.co_flags & inspect.CO_GENERATOR else Dispatcher
    if inner is function:
        return cls(copy_of(inner, plain.__code__), plain, engine).decorated
    # Nothing can change which function a cache calls, so that function itself gets the trampoline.
    cls(inner, copy_of(inner, plain.__code__), engine).mark(function)
    return function
