"""The methods of dicts and their views."""

from collections import OrderedDict
from typing import Any

from ..context import Context
from ..ir import Reason
from ..types.base import Value, implements, in_whole_calls, primitive
from ..types.dicts import (
    ITEMS,
    KEYS,
    VALUES,
    DictView,
    copy,
    delete,
    new_dict,
    set_item,
    value_of,
    value_or,
    viewed,
)
from ..types.iterators import AnIterator
from ..types.known import NONE, concrete, known
from ..types.mutable import GIVEN
from ..types.sets import contains, members
from ..types.tables import table_type
from ..types.tuples import record
from ..types.unions import merging
from .inspection import MISSING, LeftToPython, is_exactly, is_plain, matches


@implements(dict)
def dict_(source: Any = (), /, **keywords: Any) -> Any:
    if is_exactly(source, dict) and not keywords:
        return copy(source)
    table = new_dict()
    update(table, source)
    merge(table, keywords)
    return table


def spread(mapping: Any) -> Any:
    """The dict `{**mapping}`."""
    if is_exactly(mapping, dict):
        return copy(mapping)
    table = new_dict()
    merge(table, mapping)
    return table


def merge(table: Any, mapping: Any) -> None:
    assert isinstance(mapping, dict)
    assert is_plain(mapping, dict) or type(mapping).__iter__ is dict.__iter__
    for key, value in (OrderedDict if isinstance(mapping, OrderedDict) else dict).items(mapping):
        set_item(table, key, value)


@implements(dict.update)
def update(self: Any, source: Any = (), /, **keywords: Any) -> None:
    if isinstance(source, dict):
        merge(self, source)
    elif is_exactly(source, tuple, list, AnIterator, ITEMS):
        for key, value in source:
            set_item(self, key, value)
    else:
        raise LeftToPython
    set_named(self, **keywords)


@primitive()
def set_named(code: Context, table: Value, /, **keywords: Value) -> Value:
    for name, value in keywords.items():
        code.call(set_item, table, known(name), value)
    return NONE


@implements(dict.fromkeys)
def fromkeys(keys: Any, value: Any = None, /) -> Any:
    return {key: value for key in keys}  # noqa: C420


@implements(dict.__or__)
def either(self: Any, other: Any, /) -> Any:
    return {**self, **other} if isinstance(other, dict) else NotImplemented


@implements(dict.__ror__)
def either_reflected(self: Any, other: Any, /) -> Any:
    return {**other, **self} if isinstance(other, dict) else NotImplemented


@implements(dict.__ior__)
def update_in_place(self: Any, source: Any, /) -> Any:
    update(self, source)
    return self


@implements(dict.pop)
def pop(self: Any, key: Any, default: Any = MISSING, /) -> Any:
    if not self and default is not MISSING:  # Python does not even hash the key
        return default
    if dict.__contains__(self, key):
        value = dict.__getitem__(self, key)
        delete(self, key)
        return value
    if default is MISSING:
        raise KeyError
    return default


@in_whole_calls(dict.pop)
@primitive()
def pop_at_once(code: Context, table: Value, key: Value, default: Value | None = None, /) -> Value:
    """`pop` with one look-up, since the user can count the calls of a key's `__hash__`."""
    typ = table_type(table).changing(code, table)
    with merging(code) as merge:
        with code.when(table.truth(code)), code.when((entry := typ.find(code, table, key).entry).differs(0)):
            value = value_of(typ.item_in(code, entry))
            typ.remove(code, table, entry)
            merge.arrive(value)
        merge.arrive(default or code.throw(KeyError))
    return merge.value


@implements(dict.popitem)
def pop_item(self: Any, /) -> Any:
    if not self:
        raise KeyError
    last = next(backwards(self, ITEMS))
    delete(self, last[0])
    return last


@implements(dict.__reversed__, KEYS.__reversed__, VALUES.__reversed__, ITEMS.__reversed__)
def reversed_(self: Any, /) -> Any:
    if is_exactly(self, KEYS, VALUES, ITEMS):
        return backwards(viewed(self), type(self))
    return backwards(self, KEYS)


@primitive()
def backwards(code: Context, table: Value, view: Value, /) -> Value:
    table = concrete(code, table)
    return table_type(table).loop_over(code, table, DictView(view.constant).part, is_reversed=True)  # type: ignore[no-any-return]


@implements(KEYS.__and__, KEYS.__rand__)
def common_keys(self: Any, other: Any, /) -> Any:
    if is_exactly(other, set) and len(self) <= len(other):
        return other.intersection(list(self))
    if is_exactly(other, KEYS) and len(other) > len(self):
        return {key for key in self if key in other}
    return {key for key in members(other) if key in self}


for name, method in ("or", set.union), ("sub", set.difference), ("xor", set.symmetric_difference):
    implements(getattr(KEYS, f"__{name}__"))(lambda keys, other, method=method, /: method(set(keys), other))
    implements(getattr(KEYS, f"__r{name}__"))(lambda keys, other, method=method, /: method(set(other), keys))


@implements(dict.setdefault)
def setdefault(self: Any, key: Any, default: Any = None, /) -> Any:
    if not dict.__contains__(self, key):
        require_own(self)
        set_item(self, key, default)
    return dict.__getitem__(self, key)


@in_whole_calls(dict.setdefault)
@primitive()
def setdefault_at_once(code: Context, table: Value, key: Value, default: Value = NONE, /) -> Value:
    item = record([key, default])
    typ = table_type(table).changing(code, table, item.type)
    entry, digest = typ.find(code, table, key)
    return value_or(code, table, entry, lambda: typ.append(code, table, item, digest) or default)


@primitive()
def require_own(code: Context, table: Value, /) -> Value:
    """Deoptimize if the dict is a global or part of a state, since a new key would be a side effect."""
    if table_type(concrete(code, table)).origins == {GIVEN}:
        code.deoptimize(Reason.EFFECT)
    return NONE


@implements(KEYS.__contains__)
def has_key(self: Any, key: Any, /) -> Any:
    return contains(viewed(self), key)


@implements(ITEMS.__contains__)
def has_item(self: Any, item: Any, /) -> Any:
    if not isinstance(item, tuple):
        return False
    assert is_plain(item, tuple)
    if len(item) != 2:
        return False
    return contains(viewed(self), item[0]) and matches(dict.__getitem__(viewed(self), item[0]), item[1])
