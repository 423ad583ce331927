"""`str`, `repr` and `format` of objects: by their own methods, or as a dataclass, named tuple or enum."""

import dataclasses
from collections.abc import Callable, Iterable
from enum import Enum
from types import FunctionType
from typing import Any

from ..context import Context
from ..frontend.attributes import attribute
from ..types.base import WHOLE_CALL_IMPLEMENTATIONS, Value, member, primitive
from ..types.classes import author_of, is_generated, native_base
from ..types.instances import Instance
from ..types.known import concrete, is_data, known
from ..types.pooled import Pooled
from ..types.sequences import concatenate
from ..types.tuples import SAMPLE
from .nested import of_dataclass, repr_again


@primitive()
def object_text(code: Context, function: Value, value: Value, /) -> Value:
    """`str` or `repr` of a value whose class is not a built-in."""
    cls = value.cls or value.type.refuse("{} as text")
    if cls is type and code.is_whole_call and native_base(value.constant) is value.constant:
        return known(repr(value.constant))
    if issubclass(cls, Enum) and not is_users(cls, f"__{function.constant.__name__}__"):
        return of_member(code, value, function.constant.__name__, function.constant)
    method = member(cls, "__str__")
    if function.constant is repr or method is object.__str__:
        method = member(cls, "__repr__")
    if is_generated(getattr(method, "__wrapped__", None)) and (author := author_of(method, cls)):
        names = [field.name for field in dataclasses.fields(author) if field.repr]
        return of_dataclass(
            code, repr_again, [value], lambda: with_fields(code, value, cls.__qualname__, names)
        )
    return own_text(code, method, value)


def own_text(code: Context, method: Any, value: Value, *arguments: Value) -> Value:
    is_of_exception = (
        code.is_whole_call and isinstance(value.type, Instance) and id(method) in WHOLE_CALL_IMPLEMENTATIONS
    )
    if code.is_whole_call and method is object.__repr__:  # it shows an address, but may never be reached
        code.deoptimize()
    if not (isinstance(method, FunctionType) or is_of_exception):
        value.type.refuse("{} as text")
    text = code.call(method, value, *arguments)
    return text if text.cls is str else value.type.refuse("{} as text, where its method gives no str")


def object_format(code: Context, value: Value, specification: str) -> Value | None:
    """`format` of an object. The result is None unless its class has a `__format__` written in Python."""
    cls = value.cls or object
    method = member(cls, "__format__")
    if method is vars(Enum)["__format__"] and is_users(cls, "__str__"):
        return code.call(format, code.call(str, value), known(specification))
    if issubclass(cls, Enum) and not is_users(cls, "__format__"):
        return of_member(code, value, f"format {specification}", lambda thing: format(thing, specification))
    return own_text(code, method, value, known(specification)) if isinstance(method, FunctionType) else None


def is_users(cls: Any, name: str) -> bool:
    """Whether this method of an enum is the user's own, which may raise or have a side effect."""
    return isinstance(method := member(cls, name), FunctionType) and method.__module__ != Enum.__module__


def of_member(code: Context, value: Value, name: str, show: Callable[[Any], str]) -> Value:
    """The text of an enum's member, from a table that Python fills, since the text differs by version."""
    value = concrete(code, value)
    assert isinstance(value.type, Pooled)
    if name == "repr" or value.type.builtin:  # the text shows the value
        value.type.require_fixed(code, "_value_")
    values = [thing._value_ for thing in value.type.pool(code.constants).values]
    code.unit.is_portable &= is_data(
        values, frozenset([tuple, list])
    )  # others may show an address or an order
    try:
        return value.type.tabulated(code, value, f"({name})", show)
    except ValueError:  # the format is not valid
        code.deoptimize()


def with_fields(code: Context, value: Value, title: str, names: Iterable[str]) -> Value:
    pieces = [known(f"{title}(")]
    for at, name in enumerate(names):
        with code.apart(name):
            pieces += known(f"{', ' * bool(at)}{name}="), code.call(repr, attribute(code, value, name))
    return code.call(concatenate, *pieces, known(")"))


@primitive(SAMPLE.__repr__.__code__)
def of_named_tuple(code: Context, value: Value, /) -> Value:
    fields = next(vars(base)["_fields"] for base in value.cls.__mro__[::-1] if "_fields" in vars(base))
    if any(type(member(value.cls, name)) is not type(vars(SAMPLE)["field"]) for name in fields):
        value.type.refuse("{} as text")
    return with_fields(code, value, value.cls.__name__, fields)
