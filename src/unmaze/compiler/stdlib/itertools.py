"""The `itertools` module. Python's functions call `iter` at once, so most here return an inner generator."""

import itertools
from collections.abc import Iterator
from typing import Any

from ..types.base import implements
from ..types.iterators import start_loop
from .inspection import MISSING, index, is_exactly, is_known, matches, small_index
from .unordered import has_shuffled, is_shuffled, shuffled, unshuffled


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


@implements(itertools.tee)
def tee(source: Any, n: int = 2, /) -> Any:
    assert small_index(n) == 2
    items, seen = iter(source), list[Any]()
    return replayed(items, seen), replayed(items, seen)


def replayed(items: Any, seen: list[Any]) -> Iterator[Any]:
    at = 0
    while True:
        if at == len(seen):
            seen.extend(sliced(items, 0, 1, 1))
        if at == len(seen):
            return
        yield seen[at]
        at += 1


@implements(itertools.product)
def product(*sources: Any, repeat: int = 1) -> Any:
    if len(sources) == 1 and is_known(repeat) and small_index(repeat) == 2:
        items = tuple(sources[0])
        return ((a, b) for a in items for b in items)
    if len(sources) == 2 and is_known(repeat) and small_index(repeat) == 1:
        rows, cols = tuple(sources[0]), tuple(sources[1])
        return ((row, col) for row in rows for col in cols)
    if small_index(repeat) < 0:
        raise ValueError
    return choices(tuple(tuple(source) for source in sources) * repeat if repeat else ())


@implements((itertools.product, "*"))
def product_of(sources: Any) -> Any:
    return choices(tuple(tuple(source) for source in sources))


def choices(pools: Any) -> Any:
    return shuffled(cartesian_product(pools)) if has_shuffled(pools) else cartesian_product(pools)


def cartesian_product(pools: Any) -> Iterator[Any]:
    places = [0] * len(pools)
    while all(pools):
        yield tuple(unshuffled(pool)[at] for pool, at in zip(pools, places))
        position = len(pools) - 1
        while position >= 0 and places[position] == len(pools[position]) - 1:
            places[position] = 0
            position -= 1
        if position < 0:
            return
        places[position] += 1


@implements(itertools.combinations)
def combinations(iterable: Any, r: int) -> Any:
    items, count = tuple(iterable), small_index(r)
    n = len(items)
    if count < 0:
        raise ValueError
    if is_shuffled(items):
        return shuffled(shuffled(some) for some in combinations(unshuffled(items), count))
    if is_known(count) and count == 2:
        return ((items[i], items[j]) for i in range(n) for j in range(i + 1, n))
    if is_known(count) and count == 3:
        return (
            (items[i], items[j], items[k]) for i in range(n) for j in range(i + 1, n) for k in range(j + 1, n)
        )
    return rising(items, count, 1)


@implements(itertools.combinations_with_replacement)
def combinations_with_replacement(iterable: Any, r: int) -> Any:
    items = tuple(iterable)
    if small_index(r) < 0:
        raise ValueError
    if is_shuffled(items):
        return shuffled(shuffled(some) for some in rising(unshuffled(items), small_index(r), 0))
    return rising(items, small_index(r), 0)


def rising(items: Any, count: int, gap: int) -> Iterator[Any]:
    """Yield each choice of `count` items in which every index is at least `gap` past the one before."""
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
def permutations(iterable: Any, r: int | None = None) -> Any:
    assert r is None or isinstance(r, int)
    items = tuple(iterable)
    count = len(items) if r is None else small_index(r)
    if count < 0:
        raise ValueError
    if is_shuffled(items):
        return shuffled(permutations(unshuffled(items), count))
    if is_known(count) and count == 2:
        return ((a, b) for i, a in enumerate(items) for j, b in enumerate(items) if i != j)
    return arrangements(items, count)


def arrangements(items: Any, count: int) -> Iterator[Any]:
    """Yield the permutations of `count` items. The unused indices, `places[count:]`, stay in rising order."""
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


@implements(itertools.accumulate)
def accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    return totals(start_loop(iterable), func, initial)


def totals(items: Any, function: Any, initial: Any) -> Iterator[Any]:
    has_begun = initial is not None
    if initial is not None:
        total = initial
        yield total
    for item in items:
        total = item if not has_begun else total + item if function is None else function(total, item)
        has_begun = True
        yield total


@implements(itertools.count)
def count_from(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    assert is_exactly(start, int, float) and is_exactly(step, int, float)
    return steps(start, step)


def steps(number: Any, step: Any) -> Iterator[Any]:
    while True:
        yield number
        number += step


@implements(itertools.cycle)
def cycle(items: Any, /) -> Iterator[Any]:
    return rounds(start_loop(items))


def rounds(items: Any) -> Iterator[Any]:
    seen = []
    for item in items:
        seen.append(item)
        yield item
    while seen:
        yield from seen


@implements(itertools.repeat)
def repeat_(object: Any, times: Any = MISSING) -> Iterator[Any]:
    return (object for _ in (steps(0, 0) if times is MISSING else range(times)))


@implements(itertools.islice)
def islice(items: Any, first: Any, stop: Any = MISSING, step: Any = None, /) -> Iterator[Any]:
    if stop is MISSING:
        return sliced(start_loop(items), 0, bound(first, -1), 1)
    assert bound(step, 1) != 0
    return sliced(start_loop(items), bound(first, 0), bound(stop, -1), bound(step, 1))


def bound(given: Any, default: int) -> Any:
    if given is None:
        return default
    assert 0 <= index(given) < 1 << 62
    return index(given)


def sliced(items: Any, start: int, stop: int, step: int) -> Iterator[Any]:
    """Yield a slice of an iterator, reading only as far as the later bound. A `stop` of -1 means no end."""
    wanted, end = start, -1 if stop < 0 else max(start, stop)
    if end == 0:
        return
    for at, item in enumerate(items):
        if at == wanted:
            yield item
            wanted += step
        if at + 1 == end:
            return


@implements(itertools.takewhile)
def takewhile(predicate: Any, items: Any, /) -> Iterator[Any]:
    return leading(predicate, start_loop(items))


def leading(predicate: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if not predicate(item):
            return
        yield item


@implements(itertools.dropwhile)
def dropwhile(predicate: Any, items: Any, /) -> Iterator[Any]:
    return trailing(predicate, start_loop(items))


def trailing(predicate: Any, items: Any) -> Iterator[Any]:
    has_begun = False
    for item in items:
        if has_begun or not predicate(item):
            has_begun = True
            yield item


@implements(itertools.filterfalse)
def filterfalse(predicate: Any, items: Any, /) -> Iterator[Any]:
    return (item for item in items if not (item if predicate is None else predicate(item)))


@implements(itertools.compress)
def compress(data: Any, selectors: Any) -> Iterator[Any]:
    return (item for item, is_chosen in zip(data, selectors) if is_chosen)


@implements(itertools.starmap)
def starmap(function: Any, rows: Any, /) -> Iterator[Any]:
    return (function(*row) for row in rows)


@implements(itertools.zip_longest)
def zip_longest(*sources: Any, fillvalue: Any = None) -> Iterator[Any]:
    if len(sources) == 2:
        return longer_of_two(iter(sources[0]), iter(sources[1]), fillvalue)
    return longest(sources, fillvalue)


def longer_of_two(first: Any, second: Any, fill: Any) -> Iterator[Any]:
    has_second = True
    for a in first:
        b = fill
        if has_second:
            for b in second:  # noqa: B007
                break
            else:
                has_second = False
        yield a, b
    if has_second:
        for b in second:
            yield fill, b


@implements((itertools.zip_longest, "*"))
def longest(rows: Any, fill: Any = None) -> Iterator[Any]:
    assert all(is_exactly(row, tuple, list, str, range) for row in rows)
    return padded_columns(rows, [len(row) for row in rows], fill)


def padded_columns(rows: Any, lengths: list[int], fill: Any) -> Iterator[Any]:
    for at in range(max(lengths, default=0) + 1):
        assert all(len(row) == length for row, length in zip(rows, lengths))
        if any(at < length for length in lengths):
            yield tuple(row[at] if at < len(row) else fill for row in rows)


@implements(itertools.groupby)
def groupby(iterable: Any, key: Any = None) -> Iterator[Any]:
    return groups(iter(iterable), key)


def groups(items: Any, key: Any) -> Iterator[Any]:
    """Yield the groups of `groupby`. A group gives no more items once the next has been asked for."""
    for item in items:  # noqa: B007
        break
    else:
        return
    rank, has_ended, current = item if key is None else key(item), False, 0

    def advance() -> None:
        nonlocal item, rank, has_ended
        for item in items:
            rank = item if key is None else key(item)
            return
        has_ended = True

    def group(wanted: Any, number: int) -> Iterator[Any]:
        while number == current and not has_ended and matches(wanted, rank):
            yield item
            if number == current:
                advance()

    while not has_ended:
        wanted = rank
        yield wanted, group(wanted, current)
        current += 1
        while not has_ended and matches(wanted, rank):
            advance()


def batched(iterable: Any, n: int) -> Iterator[Any]:
    assert small_index(n) > 0
    return batches(start_loop(iterable), index(n))


def batches(items: Any, size: int) -> Iterator[Any]:
    batch = []
    for item in items:
        batch.append(item)
        if len(batch) == size:
            yield tuple(batch)
            batch.clear()
    if batch:
        yield tuple(batch)


if hasattr(itertools, "batched"):
    implements(itertools.batched)(batched)
