"""`heapq`, with the same comparisons in the same order, so that ties are broken as in Python."""

import heapq
from typing import Any

from ..types.base import implements
from ..types.iterators import AnIterator
from . import sifting
from .inspection import (
    are_equal_if_tied,
    is_exactly,
    is_whole_call,
    matches,
    may_lack_order,
    require_total_order,
    without_changes,
    without_handlers,
)
from .lists import places_of
from .unordered import is_shuffled


def is_less(a: Any, b: Any) -> Any:
    return a < b


def is_more(a: Any, b: Any) -> Any:
    return b < a


def sift_up(heap: Any, top: int, at: int, is_above: Any = is_less) -> None:
    item = heap[at]
    while at > top and is_above(item, heap[at - 1 >> 1]):
        heap[at] = heap[at - 1 >> 1]
        at = at - 1 >> 1
    heap[at] = item


def sift_down(heap: Any, top: int, is_above: Any = is_less) -> None:
    """Sift the item at `top` down to a leaf, and then up to its place, as `heapq` does."""
    item, at = heap[top], top
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        if child + 1 < len(heap) and not is_above(heap[child], heap[child + 1]):
            child += 1
        heap[at], at = heap[child], child
    heap[at] = item
    sift_up(heap, top, at, is_above)


@implements(heapq.heappush)
def push(heap: Any, item: Any, /) -> None:
    assert is_exactly(heap, list)
    heap.append(item)
    without_handlers(sifting.sift_up if is_whole_call() else sift_up, heap, 0, len(heap) - 1)


@implements(heapq.heappop)
def pop(heap: Any, /) -> Any:
    assert is_exactly(heap, list)
    last = heap.pop()
    return replace(heap, last) if heap else last


@implements(heapq.heapreplace)
def replace(heap: Any, item: Any, /) -> Any:
    assert is_exactly(heap, list)
    least, heap[0] = heap[0], item
    without_handlers(sifting.sift_down if is_whole_call() else sift_down, heap, 0)
    return least


@implements(heapq.heappushpop)
def push_and_pop(heap: Any, item: Any, /) -> Any:
    assert is_exactly(heap, list)
    return replace(heap, item) if heap and heap[0] < item else item


@implements(heapq.heapify)
def heapify(heap: Any, /) -> None:
    assert is_exactly(heap, list)
    for top in reversed(range(len(heap) // 2)):
        without_handlers(sifting.sift_down if is_whole_call() else sift_down, heap, top)


@implements(heapq.nsmallest.__code__)
def smallest(n: int, iterable: Any, key: Any = None) -> Any:
    return without_handlers(first_few, n, iterable, key, False)


@implements(heapq.nlargest.__code__)
def largest(n: int, iterable: Any, key: Any = None) -> Any:
    return without_handlers(first_few, n, iterable, key, True)


def first_few(n: int, iterable: Any, key: Any, reverse: bool) -> Any:
    """`nsmallest` or `nlargest`. Python's heap method matches a stable sort only if ties compare equal."""
    assert is_exactly(n, int)
    if n <= 0:
        iter(iterable)
        return []
    entries = list(iterable) if key is None else [(key(item), item) for item in iterable]
    rank_of = None if key is None else first
    ranks = entries if key is None else [rank for rank, _ in entries]
    if may_lack_order(ranks):
        without_changes(places_of, ranks)
    else:
        require_total_order(ranks)
    if are_equal_if_tied(ranks):
        chosen = sorted(entries, key=rank_of, reverse=reverse)[:n]
    elif n == 1 and entries:
        chosen = [(max if reverse else min)(entries, key=rank_of)]
    elif is_shuffled(entries) or (is_sized(iterable) and n >= len(iterable)):
        chosen = sorted(entries, key=rank_of, reverse=reverse)[:n]
    else:
        chosen = [entries[abs(at)] for _, at in best_by_heap(n, ranks, reverse)]
    return chosen if key is None else [item for _, item in chosen]


def first(pair: Any) -> Any:
    return pair[0]


def is_sized(items: Any) -> bool:
    return not is_exactly(items, AnIterator) and hasattr(items, "__len__")


def best_by_heap(n: int, ranks: Any, reverse: bool) -> Any:
    """The best n ranks in order, each with its signed index. A heap has the worst so far on top."""
    sign, is_above = -1 if reverse else 1, is_less if reverse else is_more
    heap = [(rank, sign * at) for at, rank in enumerate(ranks[:n])]
    for top in reversed(range(len(heap) // 2)):
        sift_down(heap, top, is_above)
    for at in range(n, len(ranks)):
        if is_above(heap[0][0], ranks[at]):
            heap[0] = ranks[at], sign * at
            sift_down(heap, 0, is_above)
    heap.sort(key=first, reverse=reverse)
    for at, (rank, _) in enumerate(heap):
        for other, _ in heap[at + 1 :]:
            if rank < other or other < rank:
                break
            assert not matches(rank, other)  # the result would depend on Python's method of sorting
    return heap
