"""`heapq`, with the same comparisons in the same order, so that ties fall as they do in Python."""

import heapq
from typing import Any

from ..kinds.base import implements
from .inspection import is_exactly, without_handlers


def rise(heap: Any, top: int, at: int) -> None:
    item = heap[at]
    while at > top and item < heap[at - 1 >> 1]:
        heap[at] = heap[at - 1 >> 1]
        at = at - 1 >> 1
    heap[at] = item


def sink(heap: Any, top: int) -> None:
    """Down to a leaf, and then up to its place."""
    item, at = heap[top], top
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[at], at = heap[child], child
    heap[at] = item
    rise(heap, top, at)


@implements(heapq.heappush)
def push(heap: Any, item: Any, /) -> None:
    assert is_exactly(heap, list)
    heap.append(item)
    without_handlers(rise, heap, 0, len(heap) - 1)


@implements(heapq.heappop)
def pop(heap: Any, /) -> Any:
    assert is_exactly(heap, list)
    last = heap.pop()
    return replace(heap, last) if heap else last


@implements(heapq.heapreplace)
def replace(heap: Any, item: Any, /) -> Any:
    assert is_exactly(heap, list)
    least, heap[0] = heap[0], item
    without_handlers(sink, heap, 0)
    return least


@implements(heapq.heappushpop)
def push_and_pop(heap: Any, item: Any, /) -> Any:
    assert is_exactly(heap, list)
    return replace(heap, item) if heap and heap[0] < item else item


@implements(heapq.heapify)
def heapify(heap: Any, /) -> None:
    assert is_exactly(heap, list)
    for top in reversed(range(len(heap) // 2)):
        without_handlers(sink, heap, top)


@implements(heapq.nsmallest.__code__)
def smallest(n: int, iterable: Any, key: Any = None) -> Any:
    assert n > 0 and is_exactly(n, int)
    return without_handlers(sorted, iterable, key=key)[:n]


@implements(heapq.nlargest.__code__)
def largest(n: int, iterable: Any, key: Any = None) -> Any:
    assert n > 0 and is_exactly(n, int)
    return without_handlers(sorted, iterable, key=key, reverse=True)[:n]
