"""The methods of `OrderedDict`. Every hash table keeps its order, so most are those of `dict`."""

from collections import OrderedDict
from typing import Any

from ..context import Context
from ..types.base import Value, implements, primitive
from ..types.dicts import ITEMS, KEYS, Dict, delete, set_item
from ..types.known import concrete
from . import dicts
from .inspection import MISSING, is_exactly, matches, small_index


@primitive()
def new(code: Context, /) -> Value:
    return Dict(OrderedDict).new(code)


@primitive()
def exact(code: Context, table: Value, /) -> Value:
    """Refuse a subclass, whose own methods those of `OrderedDict` would call."""
    return concrete(code, table) if table.cls is OrderedDict else table.type.refuse("this method of {}")


@implements(OrderedDict)
def ordered_dict(source: Any = (), /, **keywords: Any) -> Any:
    table = new()
    update(table, source, **keywords)
    return table


@implements(OrderedDict.update)
def update(self: Any, source: Any = (), /, **keywords: Any) -> None:
    assert is_exactly(source, dict, OrderedDict) or not isinstance(source, dict)  # Python asks for each item
    dicts.update(exact(self), source, **keywords)


@implements(OrderedDict.copy)
def copy(self: Any, /) -> Any:
    return ordered_dict(exact(self))


@implements(OrderedDict.fromkeys)
def fromkeys(iterable: Any, value: Any = None) -> Any:
    return ordered_dict((key, value) for key in iterable)


@implements(OrderedDict.__setitem__)
def put(self: Any, key: Any, value: Any, /) -> None:
    set_item(exact(self), key, value)


@implements(OrderedDict.__delitem__)
def remove(self: Any, key: Any, /) -> None:
    delete(exact(self), key)


@implements(OrderedDict.clear)
def clear(self: Any, /) -> None:
    dict.clear(exact(self))


@implements(OrderedDict.setdefault)
def setdefault(self: Any, /, key: Any, default: Any = None) -> Any:
    return dicts.setdefault(exact(self), key, default)


@implements(OrderedDict.pop)
def pop(self: Any, /, key: Any, default: Any = MISSING) -> Any:
    return dicts.pop(self, key) if key in exact(self) or default is MISSING else default


@implements(OrderedDict.popitem)
def pop_item(self: Any, /, last: Any = True) -> Any:
    if not exact(self):
        raise KeyError
    item = next(dicts.backwards(self, ITEMS)) if small_index(last) else next(iter(self.items()))
    delete(self, item[0])
    return item


@implements(OrderedDict.move_to_end)
def move_to_end(self: Any, /, key: Any, last: Any = True) -> None:
    is_last, (key, value) = small_index(last), entry_for(exact(self), key)
    delete(self, key)
    others = () if is_last else tuple(self.items())
    if not is_last:
        clear(self)
    set_item(self, key, value)
    for key, value in others:
        set_item(self, key, value)


@primitive()
def entry_for(code: Context, table: Value, key: Value, /) -> Value:
    """The item with an equal key. Its own key may differ, as 1 does from True."""
    assert isinstance(table.type, Dict)
    entry = table.type.find(code, table, key).entry
    code.require(entry.differs(0), KeyError)
    return table.type.item_in(code, entry)


@implements(OrderedDict.__reversed__)
def reversed_(self: Any, /) -> Any:
    return dicts.backwards(exact(self), KEYS)


def are_equal(ours: Any, theirs: Any) -> bool:
    return dict(ours) == dict(theirs) and all(matches(a, b) for a, b in zip(ours, theirs))
