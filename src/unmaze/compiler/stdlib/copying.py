"""`copy.copy` and `copy.deepcopy`.

If a value holds one list twice, its deep copy holds one new list twice. Compiled code cannot make such a
copy, so a guard checks that no part of the value is shared.
"""

import copy
import copyreg
from collections import OrderedDict, deque
from collections.abc import Callable
from enum import Enum
from types import FunctionType
from typing import Any, NoReturn

from ..analysis.scratch import ALL_ATTRIBUTES
from ..context import Context
from ..ir import Word
from ..types import instances
from ..types.ancestors import Ancestor
from ..types.base import UNKNOWN, Transient, Type, Unsupported, Value, member, primitive, split
from ..types.classes import cached_names, is_users_class
from ..types.dicts import Dict, set_item
from ..types.functions import Choice
from ..types.instances import Instance
from ..types.known import ATOMS, concrete, is_data
from ..types.mutable import GIVEN, SHARING_MATTERS
from ..types.numpy_arrays import NumpyArray
from ..types.numpy_scalars import NumpyScalar
from ..types.objects import CONTENTS, Object, without_order
from ..types.references import Reference
from ..types.sharing import can_share, guard_unshared
from ..types.tuples import Record, record
from .inspection import by_class

PROTOCOL = "__reduce_ex__ __reduce__ __getstate__ __setstate__ __getnewargs__ __getnewargs_ex__ __new__"
CONTAINER_PROTOCOL = "__iter__ __setitem__ items append extend"


class Memo(Transient):
    """The dict that a `__deepcopy__` is given. The method compiles only if it has no use for it."""

    def refuse(self, what: str) -> NoReturn:
        raise Unsupported("a __deepcopy__ that uses its memo")

    def truth(self, code: Context, value: Value) -> Word:
        self.refuse("")


def is_atom(typ: Type) -> bool:
    """Whether `copy` returns a value of this type itself, and not a new object."""
    if isinstance(typ, Choice):
        return typ.is_own_key
    return isinstance(typ, Ancestor | NumpyScalar) or typ.cls in ATOMS or issubclass(typ.cls or object, Enum)


def require_copyable(typ: Type) -> None:
    """Refuse an object unless Python copies it attribute by attribute."""
    cls = typ.cls
    if not isinstance(typ, Object) or not is_users_class(cls) or cls in copyreg.dispatch_table:
        typ.refuse("a copy of {}")
    for name in PROTOCOL.split() + (CONTAINER_PROTOCOL.split() if typ.builtin else []):
        method = member(cls, name)
        is_dataclasses = getattr(method, "__module__", None) == "dataclasses"
        if method is not member(typ.builtin or object, name) and not is_dataclasses:
            typ.refuse(f"a copy of {{}}, which has its own {name}")
    if typ.builtin not in (None, dict, list) or member(cls, "__getattr__") is not UNKNOWN:
        typ.refuse("a copy of {}")
    if cached_names(cls) and not isinstance(typ, Reference):
        typ.refuse("a copy of {}, which has a cached_property")


def copy_object(code: Context, value: Value, copy_attribute: Callable[[str, Value], Value]) -> Value:
    typ, cls = value.type, value.cls
    if isinstance(typ, Dict):
        instances.made(code, cls)
    require_copyable(typ)
    instances.made(code, cls)
    assert isinstance(typ, Instance)
    if GIVEN in typ.origins:
        code.unit.outside_reads.add((cls, ALL_ATTRIBUTES))
    twin = instances.new(code, cls)

    def put(name: str, attribute: Value) -> None:
        assert isinstance(twin.type, Instance)
        twin.type.assign(code, twin, name, copy_attribute(name, attribute))

    typ.present(code, value, put)
    return twin


@primitive(copy.copy.__code__)
@by_class
def shallow_copy(code: Context, value: Value, /) -> Value:
    whole = concrete(code, value)
    if is_atom(whole.type) or value.cls in (tuple, frozenset):
        return value
    if isinstance(whole.type, Record) and not hasattr(value.cls, "__copy__"):
        return code.call(value.cls, *split(whole))
    if isinstance(whole.type, Object) and (method := whole.type.method("__copy__")):
        return code.call(method, value)
    if isinstance(whole.type, Object) or is_users_class(value.cls):
        return copy_object(code, whole, lambda name, a: code.call(shallow_copy, a) if name == CONTENTS else a)
    return code.call(getattr(value.cls, "copy", None) or value.type.refuse("a copy of {}"), value)


@primitive(copy.deepcopy.__code__)
def deep_copy(code: Context, value: Value, /) -> Value:
    if value.constant is not UNKNOWN and is_data(value.constant, frozenset([tuple])):
        return value
    whole = concrete(code, value)
    if can_share(whole.type):
        if any(GIVEN in getattr(typ, "origins", ()) for typ in whole.type.within):
            code.inference.learn(SHARING_MATTERS)
        if getattr(whole.type, "origins", None) != {GIVEN}:  # states and globals are checked as they come in
            guard_unshared(code, whole)
    return code.call(unshared_copy, whole)


@primitive()
@by_class
def unshared_copy(code: Context, value: Value, /) -> Value:
    def inner(name: Any, item: Value) -> Value:
        with code.apart(name):
            return code.call(unshared_copy, item)

    value = concrete(code, value)
    typ, cls = value.type, value.cls
    if is_atom(typ):
        return value
    if cls in (tuple, frozenset) and all(map(is_immutable, typ.general(code.constants).within)):
        return without_order(code, value)  # Python rebuilds each frozenset
    if isinstance(typ, Record):
        if any(hasattr(cls, name) for name in ("__deepcopy__", "__setstate__")):
            typ.refuse("a copy of {}")
        items = [inner(at, item) for at, item in enumerate(split(value))]
        return record(items) if cls is tuple else code.call(cls, *items)
    if isinstance(typ, Object) or is_users_class(cls):
        if (method := member(cls, "__deepcopy__")) is UNKNOWN:
            return copy_object(code, value, inner)
        if not isinstance(method, FunctionType) or not is_users_class(cls):
            typ.refuse("a deep copy of {}, which has a __deepcopy__")
        instances.made(code, cls)  # so that a guard finds an object that is in two places
        return code.call(method, value, Value(Memo()))
    if isinstance(typ, NumpyArray):
        return code.call(cls.copy, value)
    if isinstance(typ, Dict):
        return code.call(copy_items, value, typ.new(code))
    if cls in (list, set) and all(map(is_immutable, typ.parts[0].within)):
        return code.call(cls, value)
    return code.call(copy_members, value)


def is_immutable(typ: Type) -> bool:
    return is_atom(typ) or typ.cls in (tuple, frozenset) or len(typ.members) != 1


def copy_members(items: Any) -> Any:
    copies = [unshared_copy(item) for item in items]
    return deque(copies, items.maxlen) if type(items) is deque else type(items)(copies)


def copy_items(table: Any, twin: Any) -> Any:
    for key, value in (OrderedDict if type(table) is OrderedDict else dict).items(table):
        set_item(twin, unshared_copy(key), unshared_copy(value))
    return twin
