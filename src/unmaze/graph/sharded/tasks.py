"""What a worker does. Each task fills a space of its own from its inputs, and changes none of them.

    page ── expand ──▶ a parcel for each shard ── merge ──▶ the shard's pending parcel      round by round
    pending ── remove the shard's old states ── split by tags ── gather ──▶ pages       once for a layer

A child's *tag* says where it came from: the number of its page, and its place among that page's children. Of
equal children the first is kept, and pages are in the order of the tags, just as in a search in one process.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from ...errors import InputError
from ...problem import Problem, State, starts_of
from ...runtime.checkpoint.inputs import Inputs
from ...runtime.cluster import release
from ...runtime.failures import packed
from ...runtime.options import Options
from ...runtime.search import UNLIMITED, Notes
from ..interpreted import InterpretedSpace
from ..packed.counts import added
from ..saved.names import Names
from ..saved.packets import Integers, Packet, Page, picked
from ..saved.serializer import Serializer
from ..space import Needs, Space, finished

SAMPLED_TAGS = 256
PIECE = 1 << 16
MIXER = np.uint64(0x9E3779B97F4A7C15)
CACHED = 1 << 13
"""The number of digests that are mixed at a time, so that they stay in the CPU's cache."""
LIKELY_CHILDREN = 3
"""Room for this many children of each parent is reserved at once, which avoids most of the growing."""


@dataclass(frozen=True)
class WorkerSpec:
    """All that a worker needs to build its space."""

    problem: Problem
    needs: Needs
    is_native: bool
    options: Options
    samples: list[State]
    release: str
    records_inputs: bool


class Parcel(NamedTuple):
    """States on their way between tasks, each with its tag."""

    page: Page
    tags: Integers
    """The tag of each state, in rising order."""
    checksum: int = 0


class ShardReport(NamedTuple):
    """The part of a task's result that goes to the client."""

    value: Any
    notes: Notes
    numbering: dict[str, int]
    inputs: dict[str, str]


class Failure(NamedTuple):
    """A task's exception. It replaces each result of that task, and of the tasks that depend on it."""

    exception: bytes


class Diverged(Exception):
    """Raised when Dask has recomputed a lost result, and the children came in another order than before."""


class Worker:
    """A space and its serializer, for one thread at a time. A packed space is compiled once, for this CPU."""

    def __init__(self, spec: WorkerSpec, names: Names, is_numbered: bool) -> None:
        if spec.release != release():
            raise InputError(f"a worker has another version of unmaze: {release()}, and not {spec.release}")
        self.needs, self.names, problem = spec.needs, names, spec.problem
        self.space: Any
        if spec.is_native:
            from ..packed.serializer import PackedSerializer
            from ..packed.space import PackedSpace

            self.space = PackedSpace(problem, replace(spec.options, feedback={}), spec.samples)
            self.space.assumptions.set_bits, self.space.assumptions.packs_sharing = 0, False
            self.space.assumptions.is_long_run = True
            self.serializer: Serializer = PackedSerializer(self.space, names)
        else:
            self.space = InterpretedSpace(problem)
            self.serializer = Serializer(self.space, names)
        self.space.open(replace(spec.needs, digests=True, numbers=is_numbered), starts_of(problem))

    def report(self, value: Any, inputs: Inputs) -> ShardReport:
        return ShardReport(value, replace(self.space.notes), self.serializer.numbering(), inputs.saved())

    def load(self, pages: Sequence[Page]) -> list[Integers]:
        """Add the states of these pages, and return their numbers, page by page."""
        self.space.reserve(sum(page.packet.length for page in pages))
        return [finished(self.serializer.load(page.packet)) for page in pages]

    def page(self, numbers: Integers, parents: Integers | None, counts: Integers | None) -> Page:
        return Page(self.serializer.packet(numbers), parents, counts)

    def partition(self, numbers: range, columns: Page, first_tag: int, shards: int) -> list[Parcel]:
        """Divide these states into a parcel for each shard. `columns` has their parents and counts."""
        pieces = (np.arange(at, min(at + PIECE, numbers.stop)) for at in numbers[::PIECE])
        by_shard: list[list[Integers]] = [[np.zeros(0, np.int64)] for _ in range(shards)]
        for piece in pieces:
            homes = shards_of(self.serializer.digests(piece), shards)
            edges = np.cumsum(np.bincount(homes, minlength=shards))[:-1]
            for parts, part in zip(by_shard, np.split(piece[0] + np.argsort(homes, kind="stable"), edges)):
                parts.append(part)
        parcels = []
        for chosen in map(np.concatenate, by_shard):
            packet = self.serializer.packet(chosen)
            chosen -= numbers.start
            page = Page(packet, picked(columns.parents, chosen), picked(columns.counts, chosen))
            parcels.append(Parcel(page, np.add(chosen, first_tag, out=chosen)))
        return parcels


def joined(columns: list[Any]) -> Integers | None:
    return None if columns[0] is None else np.concatenate(columns)


def shards_of(digests: Integers, shards: int) -> Integers:
    """The shard that each of these digests belongs to."""
    homes = np.empty(len(digests), np.min_scalar_type(shards))
    for at in range(0, len(digests), CACHED):
        mixed = digests[at : at + CACHED].view(np.uint64) * MIXER
        homes[at : at + CACHED] = ((mixed ^ mixed >> 32) * MIXER >> 32) * shards >> 32
    return homes


# The tasks. Each returns a value for its `ShardReport`, and then its results


def expand(
    worker: Worker, page: Page, first: int, start: int, first_tag: int, shards: int
) -> tuple[Any, ...]:
    """Expand a page whose first state has the number `first`. Those before `start` are already expanded."""
    space: Space = worker.space
    space.reserve((1 + LIKELY_CHILDREN) * page.packet.length)
    worker.load([page])
    parents = range(page.packet.length)
    left = parents[max(0, start - first) :]
    if ways := space.layer_counts() if worker.needs.edges else None:
        ways.put(0, page.counts)
    while left:
        expanded, found = finished(space.expand(left, parents.stop if ways else UNLIMITED))
        left = left[expanded:]
        for edges in found if ways else ():
            ways.add_along(edges)  # type: ignore[union-attr]
    children = range(parents.stop, len(space))
    sources = first + np.array(space.parents[children.start : children.stop], np.int64)
    counts = ways.of(children) if ways else None
    columns = Page(page.packet, sources if worker.needs.parents else None, counts)
    return None, *worker.partition(children, columns, first_tag, shards)


def partition(worker: Worker, page: Page, first_tag: int, shards: int) -> tuple[Any, ...]:
    """Divide a page that comes from the client into a parcel for each shard."""
    worker.load([page])
    return None, *worker.partition(range(page.packet.length), page, first_tag, shards)


def merge(worker: Worker, parcels: list[Parcel], old: list[Page] | None) -> tuple[Any, Parcel]:
    """Keep the first of equal states. With the shard's `old` states, keep only those that are new."""
    pages = [parcel.page for parcel in parcels]
    numbers = worker.load(pages)
    is_kept = np.ones(len(worker.space) + 1, np.bool_)
    for page in old or ():
        is_kept[finished(worker.serializer.look_up(page.packet))] = False
    kept, size, firsts = np.flatnonzero(is_kept[:-1]), 0, list[Integers]()
    counts = np.zeros(len(is_kept), np.int64) if worker.needs.edges else None
    for page, own in zip(pages, numbers):  # the states of one parcel are distinct
        firsts.append(np.flatnonzero((is_new := own >= size) & is_kept.take(own)))
        size += int(np.count_nonzero(is_new))
        if counts is not None and page.counts is not None:
            counts = added(counts, own, page.counts)
    tags = np.concatenate([parcel.tags.take(chosen) for parcel, chosen in zip(parcels, firsts)])
    parents = [picked(page.parents, chosen) for page, chosen in zip(pages, firsts)]
    page = worker.page(kept, joined(parents), picked(counts, kept))
    if old is None:
        return None, Parcel(page, tags)
    checksum = zlib.crc32(tags.data, zlib.crc32(worker.serializer.digests(kept).data))
    summary = len(tags), page.packet.data.nbytes, checksum, tags[:: 1 + len(tags) // SAMPLED_TAGS]
    return summary, Parcel(page, tags, checksum)


def split(worker: Worker, parcel: Parcel, checksum: int, bounds: Integers) -> tuple[Any, ...]:
    if parcel.checksum != checksum:
        raise Diverged
    edges = [0, *np.searchsorted(parcel.tags, bounds), len(parcel.tags)]
    choices = [np.arange(*pair) for pair in pairwise(edges)]
    return None, *map(Parcel, parcel.page.parts(choices, worker.names), map(parcel.tags.take, choices))


def gather(worker: Worker, parcels: list[Parcel]) -> tuple[int, Page]:
    pages = [parcel.page for parcel in parcels]
    order = np.argsort(np.concatenate([parcel.tags for parcel in parcels]), kind="stable")
    columns = [picked(joined([*column]), order) for column in [*zip(*pages)][1:]]
    forms = {(str(page.packet.form), page.packet.data.shape[1:]) for page in pages}
    if (form := pages[0].packet.form) and len(forms) == 1:
        rows = np.concatenate([page.packet.data for page in pages]).take(order, 0)
        return len(order), Page(Packet(len(order), form, rows), *columns)
    worker.load(pages)
    return len(order), worker.page(order, *columns)


def test(worker: Worker, page: Page, first: int, most: int) -> tuple[list[int]]:
    worker.load([page])
    return ([first + number for number in finished(worker.space.goals(range(page.packet.length), most))],)


def fetch(worker: Worker, page: Page, indices: range) -> tuple[Page]:
    return (page.parts([np.array(indices)], worker.names)[0],)


def extended(pages: list[Page] | Failure, parcel: Parcel | Failure) -> list[Page] | Failure:
    """A shard's old pages with a parcel's states added; or a `Failure`, if either is one."""
    if isinstance(pages, Failure):
        return pages
    if isinstance(parcel, Failure):
        return parcel
    return [*pages, Page(parcel.page.packet)] if parcel.page.packet.length else pages


@lru_cache(2)
def workers_for(spec: bytes) -> tuple[WorkerSpec, Names, dict[bool, list[Worker]]]:
    """Unpickle a spec. Return it with its names and its lists of idle workers."""
    unpacked: WorkerSpec = cloudpickle.loads(spec)()
    return unpacked, Names(unpacked.problem), {False: [], True: []}


@contextmanager
def borrowed_worker(spec: bytes, is_numbered: bool) -> Iterator[Worker]:
    """Provide an idle worker, or a new one. A worker whose task fails is not used again."""
    unpacked, names, idle = workers_for(spec)
    try:
        worker = idle[is_numbered].pop()
    except IndexError:
        worker = Worker(unpacked, names, is_numbered)
    yield worker
    worker.space.clear()
    idle[is_numbered].append(worker)


def run(task: Callable[..., tuple[Any, ...]], results: int, spec: bytes, *arguments: Any) -> tuple[Any, ...]:
    """Run a task on a worker. Return its report, and then its `results` results."""
    parts = [part for argument in arguments for part in (argument if type(argument) is list else [argument])]
    if failures := [part for part in parts if isinstance(part, Failure)]:
        return (failures[0],) * (1 + results)
    try:
        inputs, is_recorded = Inputs(), workers_for(spec)[0].records_inputs
        with inputs if is_recorded else nullcontext(), borrowed_worker(spec, task is not expand) as worker:
            value, *rest = task(worker, *arguments)
            return worker.report(value, inputs), *rest
    except Exception as error:
        return (Failure(packed(error)),) * (1 + results)
