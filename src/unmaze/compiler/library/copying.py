"""`copy.copy` and `copy.deepcopy`.

A deep copy of a value that holds one list twice holds one new list twice. Compiled code makes no such copies,
and states lose such sharing when they are packed. So it makes sure that there is none.
"""

import copy
import copyreg
from collections.abc import Callable
from enum import Enum
from typing import Any

from ..classes import cached_names, is_users_class
from ..context import Context
from ..kinds import instances
from ..kinds.ancestors import Ancestor
from ..kinds.base import UNKNOWN, Kind, Value, member, primitive, split
from ..kinds.dicts import Dict, set_item
from ..kinds.functions import Choice
from ..kinds.instances import Instance
from ..kinds.known import ATOMS, concrete, is_data
from ..kinds.mutable import GIVEN, SHARING_MATTERS
from ..kinds.numpy_arrays import NumpyArray
from ..kinds.numpy_scalars import NumpyScalar
from ..kinds.objects import CONTENTS, Object, without_order
from ..kinds.sharing import can_share, guard_unshared
from ..kinds.tuples import Record, record
from ..kinds.unions import cases

PROTOCOL = "__reduce_ex__ __reduce__ __getstate__ __setstate__ __getnewargs__ __getnewargs_ex__ __new__"


def is_atom(kind: Kind) -> bool:
    """Whether a copy of such a value is the value itself."""
    if isinstance(kind, Choice):
        return kind.is_own_key
    return (
        isinstance(kind, Ancestor | NumpyScalar)
        or kind.type in ATOMS
        or issubclass(kind.type or object, Enum)
    )


def copy_object(code: Context, value: Value, copy_attribute: Callable[[str, Value], Value]) -> Value:
    kind, cls = value.kind, value.type
    if not isinstance(kind, Object) or not is_users_class(cls) or cls in copyreg.dispatch_table:
        kind.refuse("a copy of {}")
    names = [
        *PROTOCOL.split(),
        *["__iter__", "__setitem__", "items", "append", "extend"] * bool(kind.builtin),
    ]
    for name in names:
        method = member(cls, name)
        is_dataclasses = getattr(method, "__module__", None) == "dataclasses"
        if method is not member(kind.builtin or object, name) and not is_dataclasses:
            kind.refuse(f"a copy of {{}}, which has its own {name}")
    if kind.builtin not in (None, dict, list) or member(cls, "__getattr__") is not UNKNOWN:
        kind.refuse("a copy of {}")
    if cached_names(cls):
        kind.refuse("a copy of {}, which has a cached_property")
    instances.made(code, cls)
    assert isinstance(kind, Instance)
    twin = instances.new(code, cls)

    def put(name: str, attribute: Value) -> None:
        assert isinstance(twin.kind, Instance)
        twin.kind.assign(code, twin, name, copy_attribute(name, attribute))

    kind.present(code, value, put)
    return twin


@primitive(copy.copy.__code__)
def shallow_copy(code: Context, value: Value, /) -> Value:
    def copied(case: Value) -> Value:
        whole = concrete(code, case)
        if is_atom(whole.kind) or case.type in (tuple, frozenset):
            return case
        if isinstance(whole.kind, Record) and not hasattr(case.type, "__copy__"):
            return code.call(case.type, *split(whole))
        if isinstance(whole.kind, Object) and (method := whole.kind.method("__copy__")):
            return code.call(method, case)
        if isinstance(whole.kind, Object) or is_users_class(case.type):
            return copy_object(
                code, as_instance(code, whole), lambda name, a: copied(a) if name == CONTENTS else a
            )
        return code.call(getattr(case.type, "copy", None) or case.kind.refuse("a copy of {}"), case)

    return cases(code, value, copied)


def as_instance(code: Context, value: Value) -> Value:
    if isinstance(value.kind, Dict):
        instances.made(code, value.type)
    return value


@primitive(copy.deepcopy.__code__)
def deep_copy(code: Context, value: Value, /) -> Value:
    if value.constant is not UNKNOWN and is_data(value.constant, frozenset([tuple])):
        return value
    whole = concrete(code, value)
    if can_share(whole.kind):
        if any(GIVEN in getattr(kind, "origins", ()) for kind in whole.kind.within):
            code.knowledge.learn(SHARING_MATTERS)
        if getattr(whole.kind, "origins", None) != {GIVEN}:  # states and globals are checked as they come in
            guard_unshared(code, whole)
    return code.call(unshared_copy, whole)


@primitive()
def unshared_copy(code: Context, value: Value, /) -> Value:
    def copied(case: Value) -> Value:
        case = concrete(code, case)
        kind = case.kind
        if is_atom(kind):
            return case
        if case.type in (tuple, frozenset) and all(map(is_immutable, kind.general(code.constants).within)):
            return without_order(code, case)  # Python rebuilds each frozenset
        if isinstance(kind, Record):
            if any(hasattr(case.type, name) for name in ("__deepcopy__", "__setstate__")):
                kind.refuse("a copy of {}")
            items = [inner(at, item) for at, item in enumerate(split(case))]
            return record(items) if case.type is tuple else code.call(case.type, *items)
        if isinstance(kind, Object) or is_users_class(case.type):
            if member(case.type, "__deepcopy__") is not UNKNOWN:
                kind.refuse("a deep copy of {}, which has a __deepcopy__")
            return copy_object(code, as_instance(code, case), inner)
        if isinstance(kind, NumpyArray):
            return code.call(case.type.copy, case)
        if isinstance(kind, Dict):
            return code.call(copy_items, case, kind.new(code))
        if case.type in (list, set) and all(map(is_immutable, kind.parts[0].within)):
            return code.call(case.type, case)
        return code.call(copy_members, case)

    def inner(name: Any, item: Value) -> Value:
        with code.apart(name):
            return code.call(unshared_copy, item)

    return cases(code, value, copied)


def is_immutable(kind: Kind) -> bool:
    return is_atom(kind) or kind.type in (tuple, frozenset) or len(kind.members) != 1


def copy_members(items: Any) -> Any:
    return type(items)([unshared_copy(item) for item in items])


def copy_items(table: Any, twin: Any) -> Any:
    for key, value in dict.items(table):
        set_item(twin, unshared_copy(key), unshared_copy(value))
    return twin
