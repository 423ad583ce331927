"""What a worker does. No task changes the value of an input, so Dask may run any of them again.

At first there is one shard, and `deepen` searches many layers in it at a time. Once it has been `spread`,
each layer takes one or more rounds:

    pages ── expand ──▶ a parcel for each shard ── merge ──▶ which of each parcel are new ── select ──▶ a page
                   └──▶ all the children, which stay where they are ─────────────────────────┘

A shard merges its parcels in the order of their parents, and a page keeps the order of the children. So
states are numbered just as in a search in one process.
"""

import zlib
from collections.abc import Callable, Iterator
from time import perf_counter, thread_time
from typing import Any, NamedTuple

import numpy as np

from ...runtime.search import UNLIMITED
from ..packed.counts import added
from ..saved.packets import Integers, Packet, Page, picked
from ..space import LayerCounts, Space, finished
from .workers import Result, Shard, Worker, pool_for

MIXER = np.uint64(0x9E3779B97F4A7C15)
PIECE = 16_000
"""The number of digests that are worked on at a time, so that they stay in the CPU's cache."""
LIKELY_CHILDREN = 3
"""Room for this many children of each parent is reserved at once, which avoids most of the growing."""


class Bounds(NamedTuple):
    """When `deepen` stops: after so many layers, near so many states in all, or before a wider layer."""

    layers: int
    states: int
    width: int


class Children(NamedTuple):
    """The children of some states, and for each shard the indices of those that were sent to it."""

    page: Page
    sent: list[Integers]


# Tasks that need a worker


def deepen(
    worker: Worker, shard: Shard, layer: range, start: int, own: list[Page], found: list[Page], bounds: Bounds
) -> Result:
    """Search on from a layer that is expanded up to `start`, in a shard that has every state.

    `own` are that layer's pages, if paths are counted, and `found` are those of its children so far. The
    value is the sizes of the new layers, of which the last may be 0, and the seconds taken. The parts are the
    shard and two pages of the new states; the second is the last layer that has any.
    """
    space, first, sizes = worker.space, layer.stop, list[int]()
    elapsed = stopwatch(space)
    if ways := space.layer_counts() if worker.needs.edges else None:
        ways.enter(layer)
        ways.put(layer.start, joined([page.counts for page in own]))
    for page in found:
        finished(worker.serializer.restore(page))
    while True:
        add_children(worker, range(start, layer.stop), ways)
        sizes.append(len(space) - layer.stop)
        if not sizes[-1]:
            break
        start, layer = layer.stop, range(layer.stop, len(space))
        if ways:
            ways.enter(layer)
        likely_size = layer.stop + likely_next(sizes)
        is_bounded = len(sizes) >= bounds.layers or likely_size >= bounds.states or len(layer) > bounds.width
        if is_bounded or (worker.needs.goal and finished(space.goals(layer, 1))):
            break
    last = range(max(first, layer.start), layer.stop)
    pages = page_of(worker, range(first, last.start), None), page_of(worker, last, ways)
    checksum = zlib.crc32(np.array(sizes).data)
    for _, digests in digests_of(worker, range(first, last.stop)):
        checksum = zlib.crc32(digests.data, checksum)
    shard = Shard([*shard.pages, *(Page(page.packet) for page in pages)])
    return Result((sizes, elapsed()), [shard, *pages], checksum)


def spread(worker: Worker, shard: Shard, shards: int) -> Result:
    """Divide a shard into several. The first part is None, so that none of them keeps the worker."""
    sent, _ = destinations(worker, range(len(worker.space)), shards)
    return Result(None, [None, *(Shard([Page(worker.serializer.packet(chosen))]) for chosen in sent)])


def expand(worker: Worker, pages: list[Page], spans: list[slice], first: int, shards: int) -> Result:
    """Expand a span of each page. Those states are consecutive, and the first has the number `first`."""
    space = worker.space
    pages = [page.span(span, worker.names) for page, span in zip(pages, spans)]
    worker.load(pages, spare=LIKELY_CHILDREN)
    parents = range(len(space))
    if ways := space.layer_counts() if worker.needs.edges else None:
        ways.put(0, joined([page.counts for page in pages]))
    add_children(worker, parents, ways)
    children = range(parents.stop, len(space))
    return dispatched(worker, page_of(worker, children, ways, first), children, shards)


def partition(worker: Worker, page: Page, shards: int) -> Result:
    """Treat a page that comes from the client as `expand` treats children."""
    worker.load([page])
    return dispatched(worker, page, range(page.packet.length), shards)


def merge(worker: Worker, shard: Shard, parcels: list[Page], is_new_layer: bool) -> Result:
    """Add parcels to a shard. For each, the value counts its new states, and a part has their flags."""
    space, size, flags, counted = worker.space, len(worker.space), [], []
    for parcel in parcels:  # the states of one parcel are distinct
        known = len(space)
        numbers = finished(worker.serializer.load(parcel.packet))
        flags.append(numbers >= known)
        if parcel.counts is not None:
            counted.append((numbers, parcel.counts))
    counts = None
    if counted:
        earlier = np.zeros(0, np.int64) if is_new_layer or shard.counts is None else shard.counts
        counts, first = joined([earlier, np.zeros(len(space) - size, np.int64)]), size - len(earlier)
        for numbers, amounts in counted:
            in_layer = np.flatnonzero(numbers >= first)
            counts = added(counts, numbers.take(in_layer) - first, amounts.take(in_layer))
    new = Page(worker.serializer.packet(range(size, len(space))))
    return Result([int(np.count_nonzero(own)) for own in flags], [Shard([*shard.pages, new], counts), *flags])


def test(worker: Worker, page: Page, first: int, most: int) -> Result:
    worker.load([page])
    return Result([first + number for number in finished(worker.space.goals(range(len(worker.space)), most))])


def stopwatch(space: Space) -> Callable[[], float]:
    """A function that gives the seconds of searching from now on, without those of compiling.

    Compiled code is timed by its CPU time, which a busy machine does not stretch. Python code may also wait.
    """
    clock = thread_time if space.engine == "native" else perf_counter
    began, began_on_clock, compiling = perf_counter(), clock(), space.notes.compiling

    def elapsed() -> float:
        compiling_share = (space.notes.compiling - compiling) / max(perf_counter() - began, 1e-9)
        return (clock() - began_on_clock) * max(0.0, 1 - compiling_share)

    return elapsed


def likely_next(layers: list[int]) -> int:
    """The size of the next layer, if it grows as the last one did."""
    return layers[-1] ** 2 // layers[-2:][0]


def add_children(worker: Worker, parents: range, ways: LayerCounts | None) -> None:
    while parents:
        expanded, found = finished(worker.space.expand(parents, parents.stop if ways else UNLIMITED))
        parents = parents[expanded:]
        if ways:
            for edges in found:
                ways.add_along(edges)


def page_of(worker: Worker, numbers: range, ways: LayerCounts | None, offset: int = 0) -> Page:
    """A page of these states. `offset` is added to the numbers of their parents."""
    packet, parents = worker.serializer.packet(numbers), None
    if worker.needs.parents:
        parents = np.array(worker.space.parents[numbers.start : numbers.stop], np.int64)
        parents += offset
    return Page(packet, parents, ways.of(numbers).copy() if ways else None)


def dispatched(worker: Worker, page: Page, numbers: range, shards: int) -> Result:
    """A result whose parts are the `Children`, and a parcel for each shard. The page has these states."""
    sent, checksum = destinations(worker, numbers, shards)
    parcels = Page(page.packet, None, page.counts).parts(sent, worker.names)
    return Result(None, [Children(Page(page.packet, page.parents), sent), *parcels], checksum)


def destinations(worker: Worker, numbers: range, shards: int) -> tuple[list[Integers], int]:
    """For each shard, the indices among these states of those that belong to it; and a checksum of all."""
    homes, checksum = np.empty(len(numbers), np.min_scalar_type(shards)), 0
    for at, digests in digests_of(worker, numbers):
        checksum = zlib.crc32(digests.data, checksum)
        homes[at : at + PIECE] = (digests.view(np.uint64) * MIXER >> 32) * shards >> 32
    return [np.flatnonzero(homes == shard) for shard in range(shards)], checksum


def digests_of(worker: Worker, numbers: range) -> Iterator[tuple[int, Integers]]:
    for at in range(0, len(numbers), PIECE):
        yield at, worker.serializer.digests(numbers[at : at + PIECE])


def joined(columns: list[Any]) -> Integers:
    return np.concatenate(columns)


# Tasks that only move data


def select(spec: bytes, children: Children, flags: list[Integers], is_counted: bool) -> Page:
    """A page of the children that their shards found new.

    Later rounds may add to their counts. So for now each has its index among the shards' `counts_in` instead.
    """
    is_new = np.empty(children.page.packet.length, np.bool_)
    for sent, own in zip(children.sent, flags):
        is_new[sent] = own
    [page] = children.page.parts([np.flatnonzero(is_new)], pool_for(spec).names)
    if not is_counted:
        return page
    by_shard = joined([sent[own] for sent, own in zip(children.sent, flags)])
    return page._replace(counts=np.argsort(by_shard, kind="stable"))


def counts_in(span: range, shard: Shard) -> Integers:
    assert shard.counts is not None
    return shard.counts[span.start : span.stop]


def with_counts(page: Page, counts: list[Integers]) -> Page:
    """Complete a page from `select`."""
    assert page.counts is not None
    return page._replace(counts=picked(joined(counts), page.counts))


def extended(shard: Shard, page: Page) -> Shard:
    return Shard([*shard.pages, Page(page.packet)])


def states_at(spec: bytes, page: Page, indices: Integers) -> Packet:
    return page.packet.parts([indices], pool_for(spec).names)[0]


def ancestors(page: Page, first: int, number: int) -> dict[int, int]:
    """The parent of a state and of each of its ancestors, as far as they are in this page."""
    assert page.parents is not None
    parents = dict[int, int]()
    while first <= number < first + len(page.parents) and number not in parents:  # a start has no true parent
        parents[number] = int(page.parents[number - first])
        number = parents[number]
    return parents
