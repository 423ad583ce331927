"""The methods of deques."""

from collections import deque
from typing import Any

from ..types.base import implements
from ..types.deques import changing, items_of
from .inspection import index, is_exactly


@implements(deque.append)
def append(self: Any, item: Any, /) -> None:
    changing(self).append(item)


@implements(deque.appendleft)
def append_left(self: Any, item: Any, /) -> None:
    changing(self).insert(0, item)


@implements(deque.pop)
def pop(self: Any, /) -> Any:
    return changing(self).pop()


@implements(deque.extend)
def extend(self: Any, items: Any, /) -> None:
    for item in tuple(items) if is_exactly(items, deque) else items:
        self.append(item)


@implements(deque.extendleft)
def extend_left(self: Any, items: Any, /) -> None:
    for item in tuple(items) if is_exactly(items, deque) else items:
        self.appendleft(item)


@implements(deque.__iadd__)
def add_in_place(self: Any, items: Any, /) -> Any:
    self.extend(items)
    return self


@implements(deque.rotate)
def rotate(self: Any, steps: Any = 1, /) -> None:
    assert -(2**63) <= index(steps) < 2**63
    if len(self) > 1:
        items, cut = changing(self), -index(steps) % len(self)
        items[:] = items[cut:] + items[:cut]


@implements(deque.clear)
def clear(self: Any, /) -> None:
    changing(self).clear()


@implements(deque.reverse)
def reverse(self: Any, /) -> None:
    changing(self).reverse()


@implements(deque.remove)
def remove(self: Any, item: Any, /) -> None:
    changing(self).remove(item)


@implements(deque.insert)
def insert(self: Any, at: Any, item: Any, /) -> None:
    changing(self).insert(at, item)


@implements(deque.__getitem__)
def get_item(self: Any, at: Any, /) -> Any:
    return items_of(self)[index(at)]


@implements(deque.__setitem__)
def set_item(self: Any, at: Any, item: Any, /) -> None:
    items_of(self)[index(at)] = item


@implements(deque.__delitem__)
def delete(self: Any, at: Any, /) -> None:
    del changing(self)[index(at)]


@implements(deque.__contains__)
def contains(self: Any, item: Any, /) -> Any:
    return item in items_of(self)


@implements(deque.count)
def count(self: Any, item: Any, /) -> Any:
    return items_of(self).count(item)


@implements(deque.index)
def index_of(self: Any, item: Any, /) -> Any:
    return items_of(self).index(item)


@implements(deque.copy, deque.__copy__)
def copy(self: Any, /) -> Any:
    return deque(items_of(self))
