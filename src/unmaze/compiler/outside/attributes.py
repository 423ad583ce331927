"""The attributes of constants, such as classes, modules and functions. In a whole call they are variables."""

from collections.abc import Sequence
from enum import Enum
from types import FunctionType, ModuleType

from ..context import Context
from ..reuse.fingerprint import is_library
from ..types.base import UNKNOWN, Value, member
from ..types.unions import branch
from . import access
from .variables import Attribute, ClassAttribute, Variable


def outside_attribute(code: Context, owner: Value, name: str) -> Variable | None:
    """The variable for an entry in a constant's own `__dict__`, unless that can only be a constant too."""
    thing, cls = owner.constant, owner.cls
    if not code.is_whole_call or thing is UNKNOWN or name.endswith("__") or issubclass(cls, type | Enum):
        return None
    if cls is ModuleType and not code.place.file and is_library(thing.__name__):
        return None
    is_in_dict = cls.__dictoffset__ and not hasattr(type(member(cls, name)), "__set__")
    return Attribute(thing, name) if is_in_dict else None


def is_open(cls: type, name: str) -> bool:
    """Whether an attribute of a class is a variable."""
    return not (name.endswith("__") or issubclass(cls, Enum) or is_library(cls.__module__))


def class_attribute(code: Context, bases: Sequence[type], name: str) -> Value | None:
    """The value that the first of these classes has or inherits, if it is a variable's."""
    base, *rest = bases
    variable = ClassAttribute(base, name)
    if name in vars(base):
        return access.value_of(code, variable) if is_open(base, name) else None
    if not code.inference.holds((variable, access.IS_ASSIGNED)):
        return class_attribute(code, rest, name)
    inherited = class_attribute(code, rest, name) or code.deoptimize()
    return branch(code, access.is_set(code, variable), lambda: access.read(code, variable), lambda: inherited)


def assignable(code: Context, owner: Value, name: str, value: Value) -> Variable | None:
    """The variable that an assignment to an attribute of a constant changes, if that is all that it does."""
    thing, cls = owner.constant, owner.cls
    if not code.is_whole_call or thing is UNKNOWN or isinstance(member(cls, "__setattr__"), FunctionType):
        return None
    if not issubclass(cls, type):
        is_librarys = cls is ModuleType and is_library(thing.__name__)  # such as `sys.stdout`
        return (
            None if is_librarys or member(cls, name) is not UNKNOWN else outside_attribute(code, owner, name)
        )
    # All code has taken the attribute for one that exists, and that is no method.
    inherited, types = member(thing, name), value.type.general(code.constants).members
    classes = [type(inherited), *(typ.cls or FunctionType for typ in types)]
    is_plain = inherited is not UNKNOWN and not any(hasattr(own, "__get__") for own in classes)
    is_shadowed = member(cls, name) is not UNKNOWN
    return ClassAttribute(thing, name) if is_plain and not is_shadowed and is_open(thing, name) else None
