"""`itertools`."""

import itertools
from collections.abc import Iterator
from typing import Any

from ..kinds.base import implements
from ..kinds.iterators import start_loop
from .inspection import index, is_known


@implements(itertools.chain)
def chain(*sources: Any) -> Iterator[Any]:
    for source in sources:
        yield from source


@implements(itertools.chain.from_iterable, (itertools.chain, "*"))
def flatten(sources: Any, /) -> Iterator[Any]:
    return (item for source in sources for item in source)


@implements(itertools.pairwise)
def pairwise(items: Any, /) -> Iterator[Any]:
    return pairs(start_loop(items))


def pairs(items: Any) -> Iterator[Any]:
    has_begun = False
    for item in items:
        if has_begun:
            yield before, item  # type: ignore[has-type]  # noqa: F821
        before, has_begun = item, True  # noqa: F841


@implements(itertools.product)
def product(*sources: Any, repeat: int = 1) -> Iterator[Any]:
    if len(sources) == 1 and is_known(repeat) and index(repeat) == 2:
        items = tuple(sources[0])
        return ((a, b) for a in items for b in items)
    if len(sources) == 2 and is_known(repeat) and index(repeat) == 1:
        rows, cols = tuple(sources[0]), tuple(sources[1])
        return ((row, col) for row in rows for col in cols)
    if index(repeat) < 0:
        raise ValueError
    return odometer(tuple(tuple(source) for source in sources) * repeat)


@implements((itertools.product, "*"))
def product_of(sources: Any) -> Iterator[Any]:
    return odometer(tuple(tuple(source) for source in sources))


def odometer(pools: Any) -> Iterator[Any]:
    places = [0] * len(pools)
    while all(pools):
        yield tuple(pool[at] for pool, at in zip(pools, places))
        wheel = len(pools) - 1
        while wheel >= 0 and places[wheel] == len(pools[wheel]) - 1:
            places[wheel] = 0
            wheel -= 1
        if wheel < 0:
            return
        places[wheel] += 1


@implements(itertools.combinations)
def combinations(iterable: Any, r: int) -> Iterator[Any]:
    items, count = tuple(iterable), index(r)
    n = len(items)
    if count < 0:
        raise ValueError
    if is_known(count) and count == 2:
        return ((items[i], items[j]) for i in range(n) for j in range(i + 1, n))
    if is_known(count) and count == 3:
        return (
            (items[i], items[j], items[k]) for i in range(n) for j in range(i + 1, n) for k in range(j + 1, n)
        )
    return rising(items, count, 1)


@implements(itertools.combinations_with_replacement)
def combinations_with_replacement(iterable: Any, r: int) -> Iterator[Any]:
    items = tuple(iterable)
    if index(r) < 0:
        raise ValueError
    return rising(items, index(r), 0)


def rising(items: Any, count: int, gap: int) -> Iterator[Any]:
    """Each choice of so many places, with every one at least `gap` past the one before."""
    places = [at * gap for at in range(count)]
    while not places or places[-1] < len(items):
        yield tuple(items[at] for at in places)
        moved = count - 1
        while moved >= 0 and places[moved] + (count - 1 - moved) * gap == len(items) - 1:
            moved -= 1
        if moved < 0:
            return
        places[moved] += 1
        for at in range(moved + 1, count):
            places[at] = places[at - 1] + gap


@implements(itertools.permutations)
def permutations(iterable: Any, r: int | None = None) -> Iterator[Any]:
    items = tuple(iterable)
    count = len(items) if r is None else index(r)
    if count < 0:
        raise ValueError
    if is_known(count) and count == 2:
        return ((a, b) for i, a in enumerate(items) for j, b in enumerate(items) if i != j)
    return arrangements(items, count)


def arrangements(items: Any, count: int) -> Iterator[Any]:
    """The first `count` places are the choice, and the others are kept in rising order."""
    places = list(range(len(items)))
    while count <= len(items):
        yield tuple(items[places[at]] for at in range(count))
        places[count:] = places[count:][::-1]
        low, high = len(items) - 2, len(items) - 1
        while low >= 0 and places[low] > places[low + 1]:
            low -= 1
        if low < 0:
            return
        while places[high] < places[low]:
            high -= 1
        places[low], places[high] = places[high], places[low]
        places[low + 1 :] = places[low + 1 :][::-1]
