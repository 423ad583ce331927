"""The client's side of a space on a cluster. States pass from worker to worker, and Dask carries them.

A state lies in the *shard* that its hash names, where duplicates of it are found. While it is needed it is
also in a *page*, a run of consecutive numbers. If a worker dies, Dask reruns the tasks whose results it held.
"""

import pickle
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from math import inf
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ...problem import Problem, State
from ...runtime.checkpoint import inputs
from ...runtime.checkpoint.identity.parcel import parcel
from ...runtime.cluster import lost, release
from ...runtime.options import Options
from ...runtime.search import UNLIMITED
from ...runtime.setup import out_of_time
from ..interpreted import InterpretedSpace
from ..packed.counts import KeptCounts
from ..position import LayerPosition
from ..saved.names import Names
from ..saved.packets import Page
from ..saved.serializer import Serializer
from ..space import Expansion, LayeredSpace, Needs, T, Work
from . import tasks
from .dispatch import Dispatcher, Finished, Remote
from .workers import Shard, WorkerSpec

FEWEST_SHARDS = 2
SMALLEST_PAGE = {"native": 1 << 14, "python": 1 << 8}
"""Fewer states than this are not divided among workers."""
PAGES_IN_A_TASK, LARGEST_PAGE = 64, 1 << 24
"""A task may always expand this many of the smallest pages, and never more states than the largest has."""
ROUNDS = 4
"""A round expands up to about 1/ROUNDS of all the states so far, which bounds the data in transit."""
LAYER_SECONDS, STATE_SECONDS = 0.1, {"native": 1e-6, "python": 3e-5}
"""What it costs to share a layer among workers: its round trips, and sending each state's children."""
DEEPENING_SECONDS = 0.5
"""How long one task should go on from layer to layer, while there is one shard."""
USUAL_MEMORY, MEMORY_SHARE = 1 << 33, 4
"""A worker's memory, unless Dask knows it. The states are spread once they take 1/MEMORY_SHARE of it."""
SLOT_BYTES = 32
"""About what a table takes for a state, besides the state itself."""
SCATTERED_FROM = 100_000
"""A page of this many bytes is sent by `scatter`. A smaller one goes in a task, which Dask can run again."""
PATIENCE = 3.0
"""The seconds that a call which cannot yield may wait for the workers, even after the `timeout`."""


class RemotePage(NamedTuple):
    """A page that a worker holds, with the numbers of its states."""

    numbers: range
    home: int
    page: Remote


class Found(NamedTuple):
    """A page of the unfinished layer, with the number of its states that each shard holds."""

    lengths: Sequence[int]
    home: int
    page: Remote


class ShardedSpace(LayeredSpace):
    """A layered space whose states are divided among a Dask cluster's workers, once that is worth while."""

    numbers_whole_layers = True

    def __init__(
        self, problem: Problem, options: Options, is_native: bool, samples: list[State], names: Names
    ) -> None:
        super().__init__(problem)
        self.options, self.samples, self.names = options, samples, names
        self.engine = "native" if is_native else "python"
        self.size = self.saved = self.nbytes = 0
        self.pages, self.found, self.parents = list[RemotePage](), list[Found](), dict[int, int]()
        self.shards: list[Remote] = [Shard()]
        self.deepened, self.deepening_seconds = 0, 0.0
        """The states that were expanded in the one shard, and the time that they took."""
        self.unexpanded = range(0)
        """The states that `expand` has left to `settle`."""
        self.is_exhausted = False
        """Whether the last layer is known to have no new children."""
        self.deadline = inf if options.timeout is None else perf_counter() + options.timeout

    def open(self, needs: Needs, roots: list[State]) -> None:
        self.needs, self.at = needs, needs.position or LayerPosition()
        there = Options(self.options.engine, workers=1, memory=self.options.memory)
        spec = WorkerSpec(
            self.problem,
            replace(needs, position=None),
            self.engine == "native",
            there,
            self.samples,
            release(),
            bool(inputs.RECORDING),
        )
        self.cluster = Dispatcher(self.options.client, parcel(self.problem, {}, lambda: spec), self.notes)

    def close(self) -> None:
        self.pages, self.found, self.shards, self.cluster.spec = [], [], [], None

    def __len__(self) -> int:
        return self.size

    def memory(self) -> int:
        """The bytes that all the shards hold together."""
        return self.nbytes

    def blocking(self, work: Work[T], patience: float = PATIENCE) -> T:
        """Finish work outside the search's loop. It has a deadline, as workers may be stuck or absent."""
        deadline = max(self.deadline, perf_counter() + patience)
        try:
            while perf_counter() < deadline:
                next(work)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        timeout = self.options.timeout
        raise lost("no worker answers") if timeout is None else out_of_time(timeout)

    # Searching

    def pages_in(self, numbers: range) -> list[RemotePage]:
        first = bisect_right(self.pages, numbers.start, key=lambda page: page.numbers.stop)
        return [page for page in self.pages[first:] if page.numbers.start < numbers.stop]

    def goals(self, numbers: range, most: int = UNLIMITED) -> Work[list[int]]:
        calls = [(home, page, some.start, most) for some, home, page in self.pages_in(numbers)]
        found = list[int]()
        for test in (yield from self.cluster.start(tasks.test, calls)):
            found += test.report.value
            if len(found) >= most:
                break
        return found[:most]

    def expand(self, numbers: range, edges_from: int = UNLIMITED, is_backward: bool = False) -> Expansion:
        """Expand one round of states. With one shard, leave them all to `settle`."""
        if self.is_exhausted:
            return len(numbers), []
        if len(self.shards) == 1:
            if self.found or self.suits_one_shard():
                self.unexpanded = numbers
                return len(numbers), []
            yield from self.spread()
        calls = []
        for home, share in enumerate(shares := self.shares(numbers)):
            pages = self.pages_in(share)
            spans = [slice(max(0, share.start - some.start), share.stop - some.start) for some, *_ in pages]
            calls.append((home, [page for *_, page in pages], spans, share.start, len(self.shards)))
        yield from self.merge((yield from self.cluster.run(tasks.expand, calls)))
        return shares[-1].stop - numbers.start, []

    def shares(self, numbers: range) -> list[range]:
        """The states that each task of the next round expands. The rounds of a layer are of one size."""
        shards, smallest = len(self.shards), SMALLEST_PAGE[self.engine]
        largest = max(PAGES_IN_A_TASK * smallest, min(self.size // (ROUNDS * shards), LARGEST_PAGE))
        states = -(-len(numbers) // -(-len(numbers) // (largest * shards)))
        count = min(-(-states // smallest), shards)
        return [numbers[states * at // count : states * (at + 1) // count] for at in range(count)]

    def merge(self, expansions: list[Finished]) -> Work[None]:
        """Add these tasks' children to the shards, and make a page of each task's new ones."""
        cluster = self.cluster
        children, *parcels = zip(*(cluster.parts(task, range(1 + len(self.shards))) for task in expansions))
        calls = [(home, shard, [*parcels[home]], not self.found) for home, shard in enumerate(self.shards)]
        merges = yield from cluster.run(tasks.merge, calls)
        shards, *flags = zip(*(cluster.parts(task, range(1 + len(expansions))) for task in merges))
        self.shards, self.nbytes = [*shards], sum(task.report.nbytes for task in merges)
        for at, lengths in enumerate(zip(*(task.report.value for task in merges))):
            if any(lengths):
                home, arguments = expansions[at].home, (children[at], [*flags[at]], self.needs.edges)
                page = cluster.submit(home, tasks.select, cluster.spec, *arguments)
                self.found.append(Found(lengths, home, page))

    def should_settle(self) -> bool:
        return True

    def settle(self) -> Work[None]:
        if len(self.shards) > 1:
            yield from self.number(self.counted() if self.needs.edges else self.found)
        elif not self.is_exhausted:
            yield from self.deepen()

    def counted(self) -> list[Found]:
        """The pages of a layer that is now complete, with the counts that the shards have added up."""
        counts = []
        for home, lengths in enumerate(zip(*(found.lengths for found in self.found))):
            spans = [range(*pair) for pair in pairwise([0, *accumulate(lengths)])]
            counts.append(self.cluster.map(home, tasks.counts_in, spans, shard=self.shards[home]))
        return [
            Found(lengths, home, self.cluster.submit(home, tasks.with_counts, page, own))
            for (lengths, home, page), *own in zip(self.found, *counts)
        ]

    def number(self, pages: list[Found]) -> Work[None]:
        """Give these pages the next numbers once they exist: a stuck worker might never make them."""
        if pages := [found for found in pages if any(found.lengths)]:
            yield from self.cluster.wait([found.page for found in pages])
            if not self.needs.parents:
                self.pages = self.pages_in(
                    range(self.saved if self.options.checkpoint else self.size, self.size)
                )
        self.found = []
        for lengths, home, page in pages:
            self.add_page(sum(lengths), home, page)

    def add_page(self, length: int, home: int, page: Remote) -> None:
        self.pages.append(RemotePage(range(self.size, self.size + length), home, page))
        self.size += length

    # While there is one shard

    def suits_one_shard(self) -> bool:
        at = self.at
        likely_size = at.layer.stop + tasks.likely_next(at.layers)
        return len(at.layer) <= self.widest() and likely_size < self.most_in_one_shard()

    def widest(self) -> int:
        """The widest layer that one worker expands sooner than all of them together would."""
        smallest = SMALLEST_PAGE[self.engine]
        if not self.deepened:
            return 16 * smallest
        alone = self.seconds_per_state()
        saving = alone - (alone + STATE_SECONDS[self.engine]) / max(1, len(self.cluster.addresses))
        return max(smallest, int(LAYER_SECONDS / saving)) if saving > 0 else UNLIMITED

    def seconds_per_state(self) -> float:
        return max(self.deepening_seconds, 1e-6) / max(self.deepened, 1)

    def most_in_one_shard(self) -> int:
        limit = min([*self.cluster.memory_limits] or [USUAL_MEMORY])
        return (
            min(limit, self.options.memory or limit)
            // MEMORY_SHARE
            * max(1, self.size)
            // max(1, self.nbytes)
        )

    def deepen(self) -> Work[None]:
        """Search some layers in one task, and move the search on to the last but one."""
        at, layer, depth = self.at, self.at.layer, self.options.max_depth
        in_time = int(DEEPENING_SECONDS / self.seconds_per_state()) if self.deepened else 0
        more = max(SMALLEST_PAGE[self.engine] // 16, min(in_time, 64 * self.size))
        bounds = tasks.Bounds(
            UNLIMITED if depth is None else depth + 1 - len(at.layers),
            min(self.size + more, self.full, self.most_in_one_shard()),
            self.widest(),
        )
        start = self.unexpanded.start if self.unexpanded.stop == layer.stop else layer.stop
        own = [page for *_, page in self.pages_in(layer) if self.needs.edges]
        call = 0, self.shards[0], layer, start, own, [found.page for found in self.found], bounds
        [task] = yield from self.cluster.run(tasks.deepen, [call])
        (sizes, seconds), (shard, *pages) = task.report.value, self.cluster.parts(task, range(3))
        self.shards, self.nbytes, self.is_exhausted = [shard], task.report.nbytes, not sizes[-1]
        self.deepened += layer.stop - start + sum(sizes[:-1])
        self.deepening_seconds += seconds
        sizes = [size for size in sizes if size]
        yield from self.number([Found(sizes[:-1], 0, pages[0]), Found(sizes[-1:], 0, pages[1])])
        for size in sizes[:-1]:
            at.descend(at.layer.stop + size)

    def spread(self) -> Work[None]:
        """Divide the one shard into a shard for each of the cluster's threads."""
        count = max(FEWEST_SHARDS, len(self.cluster.addresses))
        [task] = yield from self.cluster.run(tasks.spread, [(0, self.shards[0], count)])
        self.shards = self.cluster.parts(task, range(1, 1 + count))

    # States in and out

    def add(self, states: list[State]) -> None:
        space = InterpretedSpace(self.problem)
        space.add(states)
        packet = Serializer(space, self.names).packet(range(len(space)))
        ones = np.ones(len(space), np.int64)
        page = Page(packet, 0 * ones if self.needs.parents else None, ones if self.needs.edges else None)
        self.blocking(self.restore(page))

    def restore(self, page: Page) -> Work[None]:
        """Add saved states. Those of an unfinished layer are found again, ahead of any found later."""
        cluster, length = self.cluster, page.packet.length
        if page.packet.data.nbytes < SCATTERED_FROM:
            future = cluster.submit(0, pickle.loads, pickle.dumps(page))
        else:
            future = yield from cluster.scattered(page)
        is_unfinished = self.at.layers and self.size == self.at.layer.stop
        if len(self.shards) == 1 and self.at.layers and not self.found and not self.suits_one_shard():
            yield from self.spread()
        parcels = [future]
        if len(self.shards) > 1:
            [task] = yield from cluster.run(tasks.partition, [(0, future, len(self.shards))])
            if is_unfinished:
                return (yield from self.merge([task]))
            parcels = cluster.parts(task, range(1, 1 + len(self.shards)))
        elif is_unfinished:
            return self.found.append(Found([length], 0, future))
        pairs = enumerate(zip(self.shards, parcels))
        self.shards = [cluster.submit(home, tasks.extended, *pair) for home, pair in pairs]
        yield from cluster.wait(self.shards)
        self.add_page(length, 0, future)
        self.nbytes += page.packet.data.nbytes + SLOT_BYTES * length
        self.saved = self.size * bool(self.at.layers)

    def page(self, numbers: range) -> Page:
        """Fetch a page for a checkpoint. It is fetched whole: a stuck worker would run no task to cut it."""
        [(some, _, future)] = self.pages_in(numbers[:1])
        fetching = self.cluster.called(self.cluster.client.gather, future)
        page: Page = self.blocking(fetching, PATIENCE + len(some) / 1e5)
        self.saved = max(self.saved, min(numbers.stop, some.stop))
        return page.span(slice(numbers.start - some.start, numbers.stop - some.start), self.names)

    def states(self, numbers: Sequence[int]) -> list[State]:
        cluster, packets = self.cluster, []
        for [(some, home, page)], own in groupby(numbers, lambda at: self.pages_in(range(at, at + 1))):
            indices = np.fromiter(own, np.int64) - some.start
            packets.append(cluster.submit(home, tasks.states_at, cluster.spec, page, indices))
        fetched = self.blocking(cluster.fetched(packets), PATIENCE * max(1, len(packets)))
        return [state for packet in fetched for state in packet.states(self.names)]

    def parent(self, number: int) -> int:
        if number not in self.parents:
            [(some, home, page)] = self.pages_in(range(number, number + 1))
            ancestors = self.cluster.submit(home, tasks.ancestors, page, some.start, number)
            [self.parents] = self.blocking(self.cluster.fetched([ancestors]))
        return self.parents[number]

    def layer_counts(self) -> KeptCounts:
        return KeptCounts(lambda numbers: self.page(numbers).counts, lambda layer: None)  # type: ignore[arg-type, return-value]
