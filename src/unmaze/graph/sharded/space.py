"""The client's side of a space on a cluster. States pass from worker to worker, and Dask carries them.

A state lies in the *shard* that its hash names, where duplicates of it are found. While it is needed it is
also in a *page*, a run of consecutive numbers. If a worker dies, Dask reruns the tasks whose results it held.
"""

import pickle
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import inf
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import delayed

from ...errors import NotCompiled, Restart
from ...problem import Problem, State
from ...runtime.checkpoint import inputs
from ...runtime.checkpoint.identity.parcel import parcel
from ...runtime.cluster import POLL_SECONDS, awaited, dask, lost, release, started, threads_of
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

FEWEST_SHARDS = 2
SMALLEST_PAGE = {"native": 1 << 14, "python": 1 << 8}
LARGEST_PAGE = 1 << 24
ROUNDS = 4
"""A round expands up to about 1/ROUNDS of all the states so far, which bounds the data in transit."""
SCATTERED_FROM = 100_000
"""A page of this many bytes is sent by `scatter`. A smaller one goes in a task, which Dask can run again."""
PATIENCE = 3.0
"""The seconds that a call which cannot yield may wait for the workers, even after the `timeout`."""


class RemotePage(NamedTuple):
    """A page that a worker holds, with the numbers of its states."""

    numbers: range
    page: Any
    """The Dask future of the page."""


class ShardedSpace(LayeredSpace):
    """A layered space whose states are divided among the workers of a Dask cluster."""

    numbers_whole_layers = True

    def __init__(
        self, problem: Problem, options: Options, is_native: bool, samples: list[State], names: Names
    ) -> None:
        super().__init__(problem)
        self.options, self.client, self.samples, self.names = options, options.client, samples, names
        self.engine = "native" if is_native else "python"
        self.size = self.tags = self.saved = self.nbytes = 0
        self.pages, self.numbering = list[RemotePage](), dict[str, int]()
        self.deadline = inf if options.timeout is None else perf_counter() + options.timeout

    def open(self, needs: Needs, roots: list[State]) -> None:
        self.needs, self.at = needs, needs.position or LayerPosition()
        there = Options(self.options.engine, workers=1, memory=self.options.memory)
        spec = tasks.WorkerSpec(
            self.problem,
            replace(needs, position=None),
            self.engine == "native",
            there,
            self.samples,
            release(),
            bool(inputs.RECORDING),
        )
        with self.connected():
            self.shards = max(FEWEST_SHARDS, threads_of(self.client))
            self.spec = self.client.submit(bytes, parcel(self.problem, {}, lambda: spec), pure=False)
        self.old: list[Any] = [[] for _ in range(self.shards)]
        self.pending: list[list[Any]] = [[] for _ in range(self.shards)]
        self.last_round: list[Any] = []

    def close(self) -> None:
        self.pages, self.old, self.pending, self.last_round, self.spec = [], [], [], [], None

    def __len__(self) -> int:
        return self.size

    def memory(self) -> int:
        """The bytes that all the shards hold together."""
        return self.nbytes

    # Tasks

    def plan(self, task: Callable[..., Any], results: int, *arguments: Any) -> list[Any]:
        """Plan a task without submitting it. Return its report and `results` results, all delayed."""
        run = delayed(tasks.run, f"unmaze-{task.__name__}", nout=1 + results, pure=False)
        return [*run(task, results, self.spec, *arguments)]

    def compute(self, reports: list[Any], kept: list[Any], most: int = 0) -> Work[tuple[Any, list[Any]]]:
        """Run planned tasks. Return the reports' values, up to the `most`-th goal, and futures for `kept`."""
        values: list[Any] = []
        with self.connected():
            futures = self.client.compute([*reports, *kept], optimize_graph=False)
            yield from self.waiting(futures)
            for report in (yield from self.called(self.client.gather, futures[: len(reports)])):
                if not most or sum(map(len, values)) < most:
                    values.append(self.value_of(report))
        return values, futures[len(reports) :]

    def waiting(self, futures: list[Any]) -> Work[None]:
        while futures := [future for future in futures if future.status != "finished"]:
            if self.client.status != "running":
                raise lost("its scheduler does not answer")
            if any(future.cancelled() for future in futures):  # scattered data has been lost
                raise CancelledError
            with suppress(TimeoutError):
                if error := futures[0].exception(POLL_SECONDS):
                    raise error
            yield

    def called(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Work[Any]:
        with self.connected():
            return (yield from awaited(self.client, started(self.client, method, *arguments, **options)))

    def blocking(self, work: Work[T], patience: float) -> T:
        """Finish work outside the search's loop. It has a deadline, as workers may be stuck or absent."""
        deadline = max(self.deadline, perf_counter() + patience)
        try:
            while perf_counter() < deadline:
                next(work)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        timeout = self.options.timeout
        raise lost("no worker answers") if timeout is None else out_of_time(timeout)

    def value_of(self, report: tasks.ShardReport | tasks.Failure) -> Any:
        if isinstance(report, tasks.Failure):
            raise pickle.loads(report.exception)
        inputs.merge(report.inputs)
        self.notes.has_labels |= report.notes.has_labels
        self.notes.fallback = self.notes.fallback or report.notes.fallback
        for name, number in report.numbering.items():
            if self.numbering.setdefault(name, number) != number:
                raise NotCompiled("the workers number the objects in keys differently")
        return report.value

    @contextmanager
    def connected(self) -> Iterator[None]:
        try:
            yield
        except (tasks.Diverged, CancelledError) as error:
            raise Restart(lost("what a worker held could not be made again")) from error
        except (
            ConnectionError,
            dask().core.CommClosedError,
            dask().client.ClosedClientError,
            dask().KilledWorker,
        ) as error:
            raise lost(error) from None

    # Searching

    def pages_in(self, numbers: range) -> list[RemotePage]:
        first = bisect_right(self.pages, numbers.start, key=lambda page: page.numbers.stop)
        return [page for page in self.pages[first:] if page.numbers.start < numbers.stop]

    def goals(self, numbers: range, most: int = UNLIMITED) -> Work[list[int]]:
        plans = [self.plan(tasks.test, 0, page, some.start, most)[0] for some, page in self.pages_in(numbers)]
        found, _ = yield from self.compute(plans, [], most)
        return [number for some in found for number in some][:most]

    def expand(self, numbers: range, edges_from: int = UNLIMITED, is_backward: bool = False) -> Expansion:
        """Expand one round of pages. A layer's last round is merged by `settle`, which saves a merge."""
        pages = self.pages_in(numbers)[: self.shards]
        self.last_round = [
            self.plan(tasks.expand, self.shards, p, n.start, numbers.start, self.tag(), self.shards)
            for n, p in pages
        ]
        if pages[-1].numbers.stop < numbers.stop:
            _, merged = yield from self.merge([None] * self.shards)
            self.pending = [[parcel] for parcel in merged]
        return pages[-1].numbers.stop - numbers.start, []

    def tag(self) -> int:
        self.tags += 1 << 32
        return self.tags

    def merge(self, old: list[Any]) -> Work[tuple[list[Any], list[Any]]]:
        reports, *parcels = [[plan[at] for plan in self.last_round] for at in range(1 + self.shards)]
        self.last_round = []
        merges = [self.plan(tasks.merge, 1, [*a, *b], c) for a, b, c in zip(self.pending, parcels, old)]
        values, merged = yield from self.compute([*reports, *(m[0] for m in merges)], [m[1] for m in merges])
        return values[len(reports) :], merged

    def should_settle(self) -> bool:
        return True

    def settle(self) -> Work[None]:
        if not self.last_round and not any(self.pending):
            return
        summaries, new = yield from self.merge(self.old)
        self.pending, (sizes, nbytes, checksums, samples) = [[] for _ in new], zip(*summaries)
        self.nbytes += sum(nbytes)
        if not sum(sizes):
            return
        bounds = self.bounds(sum(sizes), np.sort(np.concatenate(samples)))
        splits = [self.plan(tasks.split, len(bounds) + 1, *pair, bounds)[1:] for pair in zip(new, checksums)]
        reports, pages = zip(*(self.plan(tasks.gather, 1, [*parcels]) for parcels in zip(*splits)))
        old = self.extended(new)
        lengths, futures = yield from self.compute([*reports], [*pages, *old])
        if not self.needs.parents:
            self.pages = self.pages_in(range(self.saved if self.options.checkpoint else self.size, self.size))
        self.old = futures[len(pages) :]
        for length, page in zip(lengths, futures):
            self.add_page(length, page)

    def bounds(self, states: int, tags: Any) -> Any:
        """The tags at which pages begin."""
        in_proportion = min((self.size + states) // (ROUNDS * self.shards), LARGEST_PAGE)
        largest = max(32 * SMALLEST_PAGE[self.engine], in_proportion)
        rounds = -(-states // (largest * self.shards))
        count = min(-(-states // SMALLEST_PAGE[self.engine]), self.shards * rounds)
        return tags[np.arange(1, count) * len(tags) // count]

    def extended(self, parcels: list[Any]) -> list[Any]:
        return [delayed(tasks.extended, pure=False)(*pair) for pair in zip(self.old, parcels)]

    def add_page(self, length: int, page: Any) -> None:
        if length:
            self.pages.append(RemotePage(range(self.size, self.size + length), page))
            self.size += length

    # States in and out

    def add(self, states: list[State]) -> None:
        space = InterpretedSpace(self.problem)
        space.add(states)
        packet = Serializer(space, self.names).packet(np.arange(len(space)))
        ones = np.ones(len(space), np.int64)
        page = Page(packet, 0 * ones if self.needs.parents else None, ones if self.needs.edges else None)
        self.blocking(self.restore(page), PATIENCE)

    def restore(self, page: Page) -> Work[None]:
        """Add saved states. Those of an unfinished layer become pending again, ahead of any found later."""
        if page.packet.data.nbytes < SCATTERED_FROM:
            with self.connected():
                future = self.client.submit(pickle.loads, pickle.dumps(page), pure=False)
        else:
            future = yield from self.scattered(page)
        report, *parcels = self.plan(tasks.partition, self.shards, future, self.tag(), self.shards)
        if self.at.layers and self.size == self.at.layer.stop:
            _, futures = yield from self.compute([report], parcels)
            self.pending = [[*old, new] for old, new in zip(self.pending, futures)]
            return
        _, self.old = yield from self.compute([report], self.extended(parcels))
        self.add_page(page.packet.length, future)
        self.saved = self.size * bool(self.at.layers)

    def scattered(self, page: Page) -> Work[Any]:
        """Send a page to a worker. Retry, since Dask gives up if it has no worker or picks a dead one."""
        while True:
            with suppress(OSError):
                sending = started(self.client, self.client.scatter, [page], hash=False)
                return (yield from awaited(self.client, sending))[0]
            yield

    def page(self, numbers: range) -> Page:
        """Fetch a page for a checkpoint. It is fetched whole: a stuck worker would run no task to cut it."""
        [(some, future)] = self.pages_in(numbers[:1])
        page = self.blocking(self.called(self.client.gather, future), PATIENCE + len(some) / 1e5)
        if isinstance(page, tasks.Failure):
            with self.connected():
                self.value_of(page)
        indices = np.arange(numbers.start, min(numbers.stop, some.stop)) - some.start
        self.saved = max(self.saved, numbers.start + len(indices))
        return page if len(indices) == len(some) else page.parts([indices], self.names)[0]  # type: ignore[no-any-return]

    def part(self, numbers: range) -> Page:
        """Fetch the first few of these states, cut from their page by the worker that holds it."""
        [(some, page)] = self.pages_in(numbers[:1])
        indices = range(numbers.start - some.start, min(numbers.stop, some.stop) - some.start)
        [found], _ = self.blocking(self.compute(self.plan(tasks.fetch, 0, page, indices), []), PATIENCE)
        return found  # type: ignore[no-any-return]

    def states(self, numbers: Sequence[int]) -> list[State]:
        states: list[State] = []
        while left := numbers[len(states) :]:
            run = next((at for at, number in enumerate(left) if number != left[0] + at), len(left))
            states += self.part(range(left[0], left[0] + run)).packet.states(self.names)
        return states

    def parent(self, number: int) -> int:
        return int(self.part(range(number, number + 1)).parents[0])  # type: ignore[index]

    def layer_counts(self) -> KeptCounts:
        return KeptCounts(lambda numbers: self.page(numbers).counts, lambda layer: None)  # type: ignore[arg-type, return-value]
