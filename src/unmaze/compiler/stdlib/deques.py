"""The methods of deques. Most are those of the list that holds a deque's items."""

from collections import deque
from typing import Any

from ..types.base import IMPLEMENTATIONS, implements
from ..types.deques import changing, items_of, prepend
from .inspection import index, is_exactly, is_whole_call
from .lists import add_in_place

FEW = 16
"""The most items that a rotation moves one at a time."""

IMPLEMENTATIONS |= {
    deque.pop: lambda self, /: changing(self).pop(),
    deque.clear: lambda self, /: changing(self).clear(),
    deque.reverse: lambda self, /: changing(self).reverse(),
    deque.remove: lambda self, item, /: changing(self).remove(item),
    deque.count: lambda self, item, /: items_of(self).count(item),
    deque.index: lambda self, item, /: items_of(self).index(item),
    deque.__getitem__: lambda self, at, /: items_of(self)[index(at)],
    deque.__contains__: lambda self, item, /: item in items_of(self),
    deque.__iadd__: add_in_place,
}


def has_too_many(self: Any, more: int = 0) -> Any:
    return self.maxlen is not None and len(self) + more > self.maxlen


@implements(deque.append)
def append(self: Any, item: Any, /) -> None:
    changing(self).append(item)
    if has_too_many(self):
        self.popleft()


@implements(deque.appendleft)
def append_left(self: Any, item: Any, /) -> None:
    prepend(self, item)
    if has_too_many(self):
        self.pop()


@implements(deque.insert)
def insert(self: Any, at: Any, item: Any, /) -> None:
    assert not has_too_many(self, 1)
    changing(self).insert(at, item)


@implements(deque.extend)
def extend(self: Any, items: Any, /) -> None:
    for item in tuple(items) if is_exactly(items, deque) else items:
        self.append(item)


@implements(deque.extendleft)
def extend_left(self: Any, items: Any, /) -> None:
    for item in tuple(items) if is_exactly(items, deque) else items:
        self.appendleft(item)


@implements(deque.rotate)
def rotate(self: Any, steps: Any = 1, /) -> None:
    assert -(2**63) <= index(steps) < 2**63
    if len(self) > 1:
        items, cut = changing(self), -index(steps) % len(self)
        if is_whole_call() and cut <= FEW:
            for _ in range(cut):
                self.append(self.popleft())
        elif is_whole_call() and len(self) - cut <= FEW:
            for _ in range(len(self) - cut):
                prepend(self, self.pop())
        else:
            items[:] = items[cut:] + items[:cut]


@implements(deque.__setitem__)
def set_item(self: Any, at: Any, item: Any, /) -> None:
    items_of(self)[index(at)] = item


@implements(deque.__delitem__)
def delete(self: Any, at: Any, /) -> None:
    del changing(self)[index(at)]


@implements(deque.copy, deque.__copy__)
def copy(self: Any, /) -> Any:
    return deque(items_of(self), self.maxlen)
