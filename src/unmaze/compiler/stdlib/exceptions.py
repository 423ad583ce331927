"""The methods of Python's exception classes, and the functions that exit, in a whole call."""

import builtins
import sys
from _sitebuiltins import Quitter
from contextlib import suppress
from functools import partial
from typing import Any

from ..context import Context
from ..types import exceptions
from ..types.base import Primitive, Unsupported, Value, in_whole_calls, primitive
from ..types.instances import Instance
from ..types.known import NONE
from ..types.tuples import record
from .inspection import by_class, is_exactly


def new(code: Context, cls: Value, /, *arguments: Value, **keywords: Value) -> Value:
    if not isinstance(cls.constant, type) or not issubclass(cls.constant, BaseException):
        raise Unsupported("this call to an exception's __new__")
    is_own = hasattr(cls.constant.__init__, "__objclass__")
    code.guard(code.test(exceptions.can_be_made(cls.constant)))
    code.guard(code.test(not issubclass(cls.constant, OSError) or (is_own and len(arguments) < 2)))
    return exceptions.new(code, cls.constant, record(arguments))


def initialise(base: type, code: Context, exception: Value, /, *arguments: Value, **keywords: Value) -> Value:
    if keywords or not isinstance(exception.type, Instance) or not issubclass(exception.cls, base):
        code.deoptimize()
    code.guard(code.test(not issubclass(exception.cls, OSError) or len(arguments) < 2))
    exceptions.put(code, exception, "args", record(arguments))
    if issubclass(base, StopIteration):
        exceptions.put(code, exception, "value", arguments[0] if arguments else NONE)
    if issubclass(base, SystemExit) and arguments:
        exceptions.put(code, exception, "code", record(arguments) if arguments[1:] else arguments[0])
    return NONE


for base in vars(builtins).values():
    if isinstance(base, type) and issubclass(base, BaseException) and exceptions.can_be_made(base):
        in_whole_calls(base.__new__)(Primitive(new))
        if "__init__" in vars(base):
            in_whole_calls(base.__init__)(Primitive(by_class(partial(initialise, base))))


@in_whole_calls(*(base.__str__ for base in (BaseException, OSError, AttributeError, NameError)))
def as_text(self: Any, /) -> Any:
    return "" if not self.args else str(self.args[0]) if len(self.args) == 1 else str(self.args)


@in_whole_calls(KeyError.__str__)
def key_as_text(self: Any, /) -> Any:
    return "" if not self.args else repr(self.args[0]) if len(self.args) == 1 else str(self.args)


@in_whole_calls(BaseException.__repr__)
def represented(self: Any, /) -> Any:
    return type(self).__name__ + ("(" + repr(self.args[0]) + ")" if len(self.args) == 1 else repr(self.args))


@primitive()
def throw(code: Context, exception: Value, /) -> Value:
    from ..frontend.unwinding import raise_

    raise_(code, exception, is_new=True)


@in_whole_calls(sys.exit)
def exit_(status: Any = None, /) -> Any:
    assert not isinstance(status, tuple | BaseException)  # what those mean depends on Python's version
    throw(SystemExit() if is_exactly(status, type(None)) else SystemExit(status))


def close_stdin(machine: Any) -> None:
    with suppress(Exception):
        sys.stdin.close()


@primitive()
def close_input(code: Context, /) -> Value:
    code.ask(close_stdin)
    return NONE


@in_whole_calls(Quitter.__call__)
def quit_(self: Any, code: Any = None) -> Any:
    close_input()
    throw(SystemExit(code))
