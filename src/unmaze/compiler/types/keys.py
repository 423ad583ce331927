"""Keys for what `==` compares but Python cannot hash, such as the lists in an object that is a state."""

from typing import Any

from ..context import Context
from .base import Value, split
from .deques import Deque
from .dicts import Dict, value_of
from .integers import Int
from .known import concrete, known
from .sequences import view
from .sets import add, new_set
from .spans import collect
from .tuples import Record, array, record
from .unions import cases


def tagged(tag: Any, *keys: Value) -> Value:
    """The tag keeps it apart from a tuple of the same keys."""
    return record([known(tag), *keys])


def comparison_key(code: Context, value: Value) -> Value:
    """Two values are equal just if these keys are. One may share a list's items, so use it at once."""
    from .objects import Object

    def key(case: Value) -> Value:
        case = concrete(code, case.type.compared_as(code, case))
        if isinstance(case.type, Object):
            return case.type.comparison_key(code, case)
        if isinstance(case.type, Record):
            return record(inner(item, at) for at, item in enumerate(split(case)))
        if case.cls in (tuple, list):
            items = view(code, case)
            if not isinstance(items.item, Int) and items.item.cls is not str:
                items = collect(code, lambda add: case.each(code, lambda item: add(inner(item))), "keys")
            return array(items) if case.cls is tuple else tagged(list, array(items))
        if isinstance(case.type, Deque):
            return tagged(case.cls, inner(split(case)[0]))
        if isinstance(case.type, Dict):
            return tagged(dict, pairs(case.type, case))
        return (code.call(frozenset, case) if case.cls is set else case).key(code)

    def inner(item: Value, at: int = 0) -> Value:
        with code.apart(at):
            return comparison_key(code, item)

    def pairs(typ: Dict, table: Value) -> Value:
        if typ.cls.__eq__ is not dict.__eq__:
            typ.refuse("{} in a key")
        keys = code.call(new_set, known(frozenset))
        typ.each_item(
            code,
            table,
            lambda item: code.call(add, keys, record([typ.key_of(item).key(code), inner(value_of(item))])),
        )
        return keys

    return cases(code, value, key)
