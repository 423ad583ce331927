"""Attributes, found as Python finds them: a property, then the object's own, then its class's."""

import enum
import functools
import types
from collections import _tuplegetter  # type: ignore[attr-defined]
from typing import Any

from ..context import Context
from ..kinds.base import IMPLEMENTATIONS, UNKNOWN, Transient, Unsupported, Value, member, split
from ..kinds.functions import Bound
from ..kinds.known import concrete, known
from ..kinds.objects import own_attribute
from ..kinds.tuples import Record
from ..kinds.unions import cases

METHODS = (
    types.FunctionType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
    functools._lru_cache_wrapper,
)


def attribute(code: Context, owner: Value, name: str) -> Value:
    def read(case: Value) -> Value:
        if found := find(code, case, name):
            return found
        if case.constant is None:  # a search may well never come here
            code.give_back()
        raise Unsupported(f"the attribute {name}, which a value of type {case.kind.name} does not have")

    return cases(code, owner, read)


def find(code: Context, owner: Value, name: str) -> Value | None:
    """None if it is sure that there is no such attribute."""
    thing, cls = owner.constant, owner.type
    if isinstance(owner.kind, Transient) or cls is None:
        owner.kind.refuse(f"the attribute {name} of {{}}")
    if isinstance(thing, types.ModuleType):
        return known(getattr(thing, name)) if hasattr(thing, name) else None
    if isinstance(thing, type):
        return of_class(thing, name)
    if isinstance(member(cls, "__getattribute__"), types.FunctionType):
        owner.kind.refuse("an attribute of {}, which has a __getattribute__")
    inherited = member(cls, name)
    if inherited is not UNKNOWN and hasattr(type(inherited), "__set__"):
        return described(code, owner, name, inherited)
    if own := own_field(code, owner, name):
        return own
    if inherited is not UNKNOWN:
        return bound(owner, name, inherited)
    if member(cls, "__getattr__") is not UNKNOWN or cls in (types.MethodType, super):
        owner.kind.refuse(f"the attribute {name} of {{}}")
    return None


def own_field(code: Context, owner: Value, name: str) -> Value | None:
    if owner.constant is UNKNOWN:
        return owner.kind.field(code, owner, name)
    own = own_attribute(owner.constant, name)
    return None if own is UNKNOWN else known(own)


def described(code: Context, owner: Value, name: str, descriptor: Any) -> Value:
    """An attribute that the class has the last word on."""
    if type(descriptor) is property and descriptor.fget:
        return code.call(descriptor.fget, owner)
    if type(descriptor) is enum.property and descriptor in (
        vars(enum.Enum)["name"],
        vars(enum.Enum)["value"],
    ):
        return attribute(code, owner, f"_{name}_")
    if type(descriptor) is _tuplegetter and isinstance((whole := concrete(code, owner)).kind, Record):
        return split(whole)[int(descriptor.__reduce__()[1][0])]
    if descriptor is vars(object)["__class__"]:
        return known(owner.type)
    if isinstance(descriptor, types.GetSetDescriptorType | types.MemberDescriptorType):
        if descriptor in IMPLEMENTATIONS:
            from .calls import call_builtin

            return call_builtin(code, descriptor, [owner], {})
        if isinstance(descriptor, types.MemberDescriptorType) and (own := own_field(code, owner, name)):
            return own
    owner.kind.refuse(f"the attribute {name} of {{}}")


def bound(owner: Value, name: str, inherited: Any) -> Value:
    """What an instance makes of an attribute of its class."""
    if isinstance(inherited, METHODS):
        return Value(Bound(known(inherited), [owner]))
    return from_class(owner.type, name, inherited)


def of_class(cls: type, name: str) -> Value | None:
    if isinstance(cls, enum.EnumType) and name in cls.__members__:
        return known(cls.__members__[name])
    if name == "__name__":
        return known(cls.__name__)
    inherited = member(cls, name)
    if inherited is UNKNOWN and not hasattr(cls, name):
        return None
    is_shadowed = hasattr(type(member(type(cls), name)), "__set__")
    if (
        inherited is UNKNOWN
        or is_shadowed
        or member(type(cls), "__getattribute__") is not type.__getattribute__
    ):
        raise Unsupported(f"the attribute {name} of the class {cls.__name__}")
    return known(inherited) if isinstance(inherited, METHODS) else from_class(cls, name, inherited)


def from_class(cls: type, name: str, inherited: Any) -> Value:
    if type(inherited) is staticmethod:
        return known(inherited.__func__)
    if type(inherited) is classmethod:
        return Value(Bound(known(inherited.__func__), [known(cls)]))
    if type(inherited) is types.ClassMethodDescriptorType:
        return known(getattr(cls, name))
    if hasattr(type(inherited), "__get__"):
        raise Unsupported(f"the attribute {name}, which is a {type(inherited).__name__}")
    return known(inherited)
