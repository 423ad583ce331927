"""Attributes, found as Python finds them: a property, then the object's own, then its class's."""

import enum
import functools
import sys
import types
from collections import _tuplegetter  # type: ignore[attr-defined]
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from types import NoneType
from typing import Any, TypeAlias

from ..analysis import scratch
from ..context import Context, Handler
from ..ir import Reason
from ..outside import access
from ..outside.attributes import assignable, class_attribute, outside_attribute
from ..reuse.fingerprint import is_library
from ..stdlib.cache_tables import cache_in
from ..types import streams
from ..types.base import IMPLEMENTATIONS, UNKNOWN, Transient, Unsupported, Value, member, split
from ..types.classes import cached_names, equality_of, exception_fields, is_users_class, native_base
from ..types.functions import Bound
from ..types.instances import Instance, slots_of
from ..types.iterators import AnIterator
from ..types.known import ATOMS, CONTAINERS, Known, concrete, known
from ..types.mutable import GIVEN
from ..types.objects import Object, own_attribute
from ..types.pooled import Pooled
from ..types.tuples import Record
from ..types.unions import branch, cases
from .caching import cached_attribute
from .namespaces import Namespace
from .signatures import Named

METHODS = (
    types.FunctionType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
    functools._lru_cache_wrapper,
)
ASSIGNS = "this assigns to an attribute"
Then: TypeAlias = Callable[[Value], Value]


@dataclass(eq=False)
class Super(Transient):
    after: Any
    receiver: Value

    def attribute(self, code: Context, name: str) -> Value:
        is_class = isinstance(self.receiver.constant, type)
        cls = self.receiver.constant if is_class else self.receiver.cls
        bases = [*dropwhile(lambda base: base is not self.after, getattr(cls, "__mro__", ()))][1:]
        inherited = next((vars(base)[name] for base in bases if name in vars(base)), UNKNOWN)
        if inherited is UNKNOWN:
            raise Unsupported(f"the attribute {name} of super()")
        if is_class:
            return (
                known(inherited)
                if isinstance(inherited, METHODS)
                else from_class(code, cls, name, inherited, bases)
            )
        if type(inherited) is property:
            return described(code, self.receiver, name, inherited)
        return bound(code, self.receiver, name, inherited, bases)


def attribute(code: Context, owner: Value, name: str) -> Value:
    def missing(case: Value) -> Value:
        if isinstance(case.type, Instance) or (
            (is_caught or code.is_whole_call) and case.cls in ATOMS | CONTAINERS
        ):
            code.throw(AttributeError)
        # The code may well never come here. In a whole call, the containers of one place share an item type.
        if case.cls is NoneType or len(owner.type.members) > 1 or code.is_whole_call:
            code.fail()
        raise Unsupported(f"the attribute {name}, which a value of type {case.type.name} does not have")

    if isinstance(owner.type, Super | Namespace | Named):
        return owner.type.attribute(code, name)
    is_caught = code.catches(AttributeError) or Handler(AttributeError, None) in code.handlers
    return cases(code, owner, lambda case: either(code, case, name, lambda found: found, missing, is_caught))


def attribute_or(code: Context, owner: Value, name: str, then: Then, otherwise: Then) -> Value:
    """Read an attribute that may be missing. `then` takes its value, and `otherwise` an owner without it."""
    with code.handling((Handler(AttributeError, None), *code.handlers)):  # a property may raise it too
        return cases(code, owner, lambda case: either(code, case, name, then, otherwise, True))


def either(code: Context, owner: Value, name: str, then: Then, otherwise: Then, may_lack: bool) -> Value:
    """As `attribute_or`, for one class. Unless `may_lack` is set, a missing attribute deoptimizes."""
    if may_be_older(owner) and (own := scratch.read(code, *variable_of(owner, name))):
        return then(own)
    return as_it_is(code, owner, name, then, otherwise, may_lack)


def as_it_is(code: Context, owner: Value, name: str, then: Then, otherwise: Then, may_lack: bool) -> Value:
    """As `either`, but with no regard to scratch variables."""

    def result(found: Value | None) -> Value:
        return then(found) if found else otherwise(owner)

    if is_exception_field(owner, name):
        return then(own_field(code, owner, name) or code.deoptimize())
    inherited = member(owner.cls or object, name)
    if may_lack and inherited is UNKNOWN and (variable := outside_attribute(code, owner, name)):
        has = access.has_value(code, variable)
        if has.constant is None:
            return branch(code, has, lambda: then(access.read(code, variable)), lambda: otherwise(owner))
    has_default = inherited is not UNKNOWN and not hasattr(type(inherited), "__get__")
    may_lack |= has_default and not getattr(
        getattr(owner.cls, "__dataclass_fields__", {}).get(name), "init", False
    )
    is_own = has_default or inherited is UNKNOWN or isinstance(inherited, types.MemberDescriptorType)
    if not (isinstance(owner.type, Instance) and may_lack and is_own) or has_hooks(owner.cls):
        return result(find(code, owner, name))
    return branch(
        code,
        owner.type.lacks(code, owner, name),
        lambda: result(from_class(code, owner.cls, name, inherited) if has_default else None),
        lambda: result(find(code, owner, name)),
    )


def is_exception_field(owner: Value, name: str) -> bool:
    is_field = isinstance(owner.type, Instance) and name in exception_fields(owner.cls)
    return is_field and member(owner.cls, name) is member(native_base(owner.cls), name)


def has_hooks(cls: Any) -> bool:
    return any(
        isinstance(member(cls, f"__{name}__"), types.FunctionType) for name in ("getattr", "getattribute")
    )


def assign(code: Context, owner: Value, name: str, value: Value) -> None:
    def put(case: Value) -> None:
        if isinstance(case.type, Instance) and (method := case.type.method("__setattr__")):
            code.call(method, case, known(name), value)
        else:
            assign_plainly(code, case, name, value)

    cases(code, owner, put)


def assign_plainly(code: Context, owner: Value, name: str, value: Value) -> None:
    """Write an assignment as `object.__setattr__` makes it."""
    if owner.cls is NoneType:
        code.fail()
    if variable := assignable(code, owner, name, value):
        return access.assign(code, variable, value)
    is_state = isinstance(owner.type, Instance)
    if is_plain_and_older(owner, name) and not (is_state and code.inference.holds(scratch.HANDS_BACK_COPIES)):
        reason = Reason.EFFECT.value if is_state else f"a side effect: {ASSIGNS}"
        if scratch.assign(code, *variable_of(owner, name), value, reason):
            return None
    if not isinstance(owner.type, Instance):
        return code.side_effect(ASSIGNS)
    inherited = member(owner.cls, name)
    if type(inherited) is property:
        code.call(inherited.fset or code.fail(), owner, value)
    elif is_exception_field(owner, name) and name in ("args", "value", "code"):
        owner.type.assign(code, owner, name, code.call(tuple, value) if name == "args" else value)
    elif hasattr(type(inherited), "__set__") and name not in slots_of(owner.cls):
        owner.type.refuse(f"an assignment to the attribute {name} of {{}}")
    elif name in slots_of(owner.cls) or member(owner.cls, "__dict__") is not UNKNOWN:
        owner.type.assign(code, owner, name, value)
    else:
        code.fail()


def may_be_older(owner: Value) -> bool:
    """Whether a value may be a module or an object from before the call."""
    if isinstance(owner.type, Instance):
        return GIVEN in owner.type.origins
    return owner.cls is types.ModuleType or is_users_class(owner.cls)


def variable_of(owner: Value, name: str) -> tuple[scratch.Name, Hashable]:
    """An attribute's name as a scratch variable, and what tells its holder from other objects."""
    if type(owner.constant) is types.ModuleType:
        return (None, name), id(vars(owner.constant))
    return (owner.cls, name), (id(owner.constant), *map(id, owner.words))


def is_plain_and_older(owner: Value, name: str) -> bool:
    """Whether an object is from before the call, and neither a hook nor `==` sees the attribute."""
    cls, typ = owner.cls, owner.type
    is_older = typ.origins == {GIVEN} if isinstance(typ, Instance) else isinstance(typ, Known | Pooled)
    if not (is_older and is_users_class(cls)) or has_hooks(cls) or name.endswith("__"):
        return False
    is_descriptor = any(hasattr(type(member(cls, name)), method) for method in ("__get__", "__set__"))
    is_plain = name in slots_of(cls) or (member(cls, "__dict__") is not UNKNOWN and not is_descriptor)
    is_compared = (equality := equality_of(cls)) is not None and name in equality.parts
    return is_plain and not is_compared and member(cls, "__setattr__") is object.__setattr__


def find(code: Context, owner: Value, name: str) -> Value | None:
    """The value of an attribute, or None if the owner is sure to have none of that name."""
    thing, cls = owner.constant, owner.cls
    if code.is_whole_call and (cache := cache_in(code, owner, name)):
        return cache.attribute(code, name)
    if streams.as_stream(code, owner):
        from ..stdlib.printing import method_of

        return method_of(owner, name)
    if code.is_whole_call and thing is sys and name in streams.NAMES:
        return streams.stream(code, name)
    if cls is AnIterator and name == "__next__":
        return Value(Bound(known(next), [owner]))
    if owner.type.is_opaque or cls is None:
        owner.type.refuse(f"the attribute {name} of {{}}")
    if isinstance(thing, types.ModuleType):
        if code.place.file or not is_library(thing.__name__):
            code.unit.module_attributes.append((thing, name))
        if (variable := outside_attribute(code, owner, name)) and (own := access.value_of(code, variable)):
            return own
        return known(getattr(thing, name)) if hasattr(thing, name) else None
    if isinstance(thing, types.FunctionType | types.BuiltinFunctionType) and name in ("__name__", "__doc__"):
        return known(getattr(thing, name))
    if isinstance(thing, type):
        return of_class(code, thing, name)
    if isinstance(member(cls, "__getattribute__"), types.FunctionType):
        owner.type.refuse("an attribute of {}, which has a __getattribute__")
    inherited = member(cls, name)
    if inherited is not UNKNOWN and hasattr(type(inherited), "__set__"):
        return described(code, owner, name, inherited)
    if type(inherited) is functools.cached_property:
        return cached_attribute(code, owner, name, inherited)
    if own := own_field(code, owner, name):
        return own
    if inherited is not UNKNOWN:
        return bound(code, owner, name, inherited)
    if member(cls, "__getattr__") is not UNKNOWN or cls in (types.MethodType, super):
        owner.type.refuse(f"the attribute {name} of {{}}")
    return None


def own_field(code: Context, owner: Value, name: str) -> Value | None:
    if owner.constant is UNKNOWN:
        return owner.type.field(code, owner, name)
    if variable := outside_attribute(code, owner, name):
        return access.value_of(code, variable)
    own = own_attribute(owner.constant, name)
    return None if own is UNKNOWN else known(own)


def described(code: Context, owner: Value, name: str, descriptor: Any) -> Value:
    """The value of an attribute that a data descriptor of the class provides, such as a property."""
    if type(descriptor) is property and descriptor.fget:
        return code.call(descriptor.fget, owner)
    if type(descriptor) is enum.property and descriptor in (
        vars(enum.Enum)["name"],
        vars(enum.Enum)["value"],
    ):
        return attribute(code, owner, f"_{name}_")
    if type(descriptor) is _tuplegetter and isinstance((whole := concrete(code, owner)).type, Record):
        return split(whole)[int(descriptor.__reduce__()[1][0])]
    if type(descriptor) is _tuplegetter and isinstance(whole.type, Object):
        return code.call(tuple.__getitem__, whole, known(descriptor.__reduce__()[1][0]))
    if name == "__dict__" and isinstance((whole := concrete(code, owner)).type, Instance):
        return Value(Namespace(whole))
    if name == "__dict__" and isinstance(whole.type, Pooled) and not cached_names(owner.cls):
        return whole.type.tabulated(code, whole, name, vars)
    if descriptor is vars(object)["__class__"]:
        return known(owner.cls)
    if isinstance(descriptor, types.GetSetDescriptorType | types.MemberDescriptorType):
        if descriptor in IMPLEMENTATIONS:
            from .calls import call_builtin

            return call_builtin(code, descriptor, [owner], {})
        if isinstance(descriptor, types.MemberDescriptorType) and (own := own_field(code, owner, name)):
            return own
    owner.type.refuse(f"the attribute {name} of {{}}")


def bound(code: Context, owner: Value, name: str, inherited: Any, bases: Sequence[type] = ()) -> Value:
    """An attribute of a class, as an instance sees it. A function becomes a bound method."""
    if isinstance(inherited, METHODS):
        return Value(Bound(known(inherited), [owner]))
    return from_class(code, owner.cls, name, inherited, bases)


def of_class(code: Context, cls: type, name: str) -> Value | None:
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
    return known(inherited) if isinstance(inherited, METHODS) else from_class(code, cls, name, inherited)


def from_class(code: Context, cls: type, name: str, inherited: Any, bases: Sequence[type] = ()) -> Value:
    if type(inherited) is staticmethod:
        return known(inherited.__func__)
    if type(inherited) is classmethod:
        return Value(Bound(known(inherited.__func__), [known(cls)]))
    if type(inherited) is types.ClassMethodDescriptorType:
        return known(getattr(cls, name))
    if hasattr(type(inherited), "__get__"):
        raise Unsupported(f"the attribute {name}, which is a {type(inherited).__name__}")
    return (code.is_whole_call and class_attribute(code, bases or cls.__mro__, name)) or known(inherited)
