"""Exception objects in a whole call. One is an instance like any other, with some `fields` as attributes.

A field that only Python could fill is missing: the `args` of an error that one of its operations raised, or
the `__context__` of an exception that was raised while such an error was handled. To read a missing field
fails a guard, and so does handing the object to Python. An object never has a traceback.
"""

import builtins
from typing import Any

from ..context import Context
from . import instances
from .base import Value
from .classes import exception_fields, native_base
from .instances import MISSING, Instance
from .known import NONE, known

HAVE_OTHER_FIELDS = SyntaxError, ImportError, UnicodeError, BaseExceptionGroup, MemoryError


def can_be_made(cls: Any) -> bool:
    base = native_base(cls)
    return vars(builtins).get(base.__name__) is base and not issubclass(cls, HAVE_OTHER_FIELDS)


def new(code: Context, cls: Any, arguments: Value) -> Value:
    exception = instances.new(code, cls)
    first = {"args": arguments, "__suppress_context__": known(False)}
    for name in exception_fields(cls):
        put(code, exception, name, first.get(name, NONE))
    return exception


def as_object(code: Context, exception: Value) -> Value:
    """An exception on its way, as an object. If only its class is known, all its fields are missing."""
    return instances.new(code, exception.constant) if isinstance(exception.constant, type) else exception


def put(code: Context, exception: Value, name: str, value: Value) -> None:
    assert isinstance(exception.type, Instance)
    exception.type.assign(code, exception, name, value)


def leave_to_python(code: Context, exception: Value, name: str) -> None:
    """Make a field missing."""
    assert isinstance(exception.type, Instance)
    if name in (attributes := exception.type.attributes(code)).names:
        missing = exception.word + 8 * MISSING
        missing.store(missing.load() | attributes.bit(name))
