"""The methods of tuples and lists, and sorting."""

from typing import Any

from ..types.base import implements
from ..types.lists import sort_integers, to_be_sorted
from .inspection import (
    MISSING,
    index,
    is_exactly,
    is_whole_call,
    matches,
    may_lack_order,
    require_total_order,
    small_index,
    without_changes,
    without_handlers,
)
from .timsort import sort_by
from .unordered import (
    are_alike_if_tied,
    in_no_order,
    is_same,
    is_shuffled,
    order_decides,
    require_comparable,
    unshuffled,
)

RUN = 32
"""The length of the runs that are sorted by insertion, which is fastest for the short lists in states."""


def from_end(bound: int, length: int) -> int:
    return max(index(bound) + length, 0) if bound < 0 else index(bound)


@implements(tuple.index, list.index)
def index_of(self: Any, wanted: Any, start: Any = MISSING, stop: Any = MISSING, /) -> int:
    first = 0 if start is MISSING else from_end(start, len(self))
    last = len(self) if stop is MISSING else from_end(stop, len(self))
    for at, item in enumerate(self):
        if (start is MISSING or first <= at < last) and matches(item, wanted):
            return at
    raise ValueError


@implements(tuple.count, list.count)
def count(self: Any, wanted: Any, /) -> Any:
    return sum(matches(item, wanted) for item in self)


@implements(list.extend)
def extend(self: Any, items: Any, /) -> None:
    for item in tuple(items) if is_exactly(items, list) else items:
        self.append(item)


@implements(list.__iadd__)
def add_in_place(self: Any, items: Any, /) -> Any:
    self.extend(items)
    return self


@implements(list.__imul__)
def repeat_in_place(self: Any, times: int, /) -> Any:
    self[:] = self * index(times)
    return self


@implements(list.insert)
def insert(self: Any, at: int, item: Any, /) -> None:
    self[index(at) : at] = (item,)


@implements(list.pop)
def pop(self: Any, at: int = -1, /) -> Any:
    item = self[index(at)]
    del self[at]
    return item


@implements(list.remove)
def remove(self: Any, item: Any, /) -> None:
    del self[self.index(item)]


@implements(list.clear)
def clear(self: Any, /) -> None:
    del self[:]


@implements(list.copy)
def copy(self: Any, /) -> Any:
    return self[:]


@implements(list.reverse)
def reverse(self: Any, /) -> None:
    for at in range(len(self) // 2):
        self[at], self[~at] = self[~at], self[at]


@implements(list.sort)
def sort(self: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    ordered = without_handlers(sorted, to_be_sorted(self), key=key, reverse=reverse)
    assert not self
    self[:] = ordered


@implements(sorted)
def sorted_(source: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    items, is_reversed = list(in_no_order(source) if key is None else source), small_index(reverse) != 0
    if is_whole_call():
        return sorted_as_python_does(items, key, is_reversed)
    if is_shuffled(items):
        return sorted_from_any_order(items, key, is_reversed)
    return merge_sort(items, key, is_reversed)


def sorted_as_python_does(items: Any, key: Any, is_reversed: bool) -> Any:
    if key is not None or not sort_integers(items):
        sort_by(items, items if key is None else [key(item) for item in items], is_reversed)
    elif is_reversed:
        items.reverse()
    return items


def merge_sort(items: Any, key: Any, is_reversed: bool) -> Any:
    if key is None and sort_integers(items):
        if is_reversed:
            items.reverse()
        return items
    ranks = items if key is None else [key(item) for item in items]
    if may_lack_order(ranks):
        return in_places(items, without_changes(places_of, ranks), is_reversed)
    require_total_order(ranks)
    for end in range(1, len(items)):
        item, rank, at = items[end], ranks[end], end
        while at % RUN and (ranks[at - 1] < rank if is_reversed else rank < ranks[at - 1]):
            items[at] = items[at - 1]
            if key is not None:
                ranks[at] = ranks[at - 1]
            at -= 1
        items[at] = item
        if key is not None:
            ranks[at] = rank
    width = RUN
    while width < len(items):
        merge_runs(items, ranks if key is not None else None, width, is_reversed)
        width *= 2
    return items


def places_of(ranks: Any) -> Any:
    """For each rank, the number of smaller ones. Guards check that these numbers say all that `<` does.

    Then `<` is a strict weak order on the ranks, and so every stable sort has the same result.
    """
    count = len(ranks)
    places, is_less = [0] * count, [False] * (count * count)
    for i in range(count):
        for j in range(count):
            if i != j and ranks[i] < ranks[j]:
                places[j], is_less[i * count + j] = places[j] + 1, True
    for i in range(count):
        for j in range(count):
            assert is_less[i * count + j] == (places[i] < places[j])
    return places


def in_places(items: Any, places: Any, is_reversed: bool) -> Any:
    """Sort items stably, given how many are smaller than each."""
    result, taken = items[:], [0] * len(items)
    for step in range(len(items)):
        at = ~step if is_reversed else step
        place = places[at] + taken[places[at]]
        result[~place if is_reversed else place] = items[at]
        taken[places[at]] += 1
    return result


def sorted_from_any_order(items: Any, key: Any, reverse: bool) -> Any:
    """Sort items whose order came from a set. A stable sort keeps ties in that order, so ties are guarded."""
    if key is None:
        result = merge_sort(unshuffled(items), None, reverse)
        for at in range(1, len(result)):
            guard_untied(result[at - 1], result[at], result[at - 1], result[at], True)
        return list(result)
    pairs = merge_sort(unshuffled([(key(item), item) for item in items]), lambda pair: pair[0], reverse)
    for at in range(1, len(pairs)):
        guard_untied(pairs[at - 1][0], pairs[at][0], pairs[at - 1][1], pairs[at][1], False)
    return [item for _, item in pairs]


def guard_untied(rank: Any, next_rank: Any, item: Any, next_item: Any, is_own_rank: bool) -> None:
    require_comparable(rank)
    may_differ = not (is_own_rank and are_alike_if_tied(item))
    if may_differ and not (rank < next_rank or next_rank < rank or is_same(item, next_item)):
        order_decides()


def merge_runs(items: Any, ranks: Any, width: int, is_reversed: bool) -> None:
    """Merge each pair of adjacent sorted runs of this width."""
    old = items[:]
    keys = old if ranks is None else ranks[:]
    for start in range(0, len(items), 2 * width):
        middle, end = min(start + width, len(items)), min(start + 2 * width, len(items))
        left, right = start, middle
        for at in range(start, end):
            takes_right = left == middle or (
                right < end and (keys[left] < keys[right] if is_reversed else keys[right] < keys[left])
            )
            taken = right if takes_right else left
            left, right = left + (not takes_right), right + takes_right
            items[at] = old[taken]
            if ranks is not None:
                ranks[at] = keys[taken]
