"""The spaces that a worker process keeps from one task to the next. They are caches: any may be dropped."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import cloudpickle

from ...errors import InputError
from ...problem import Problem, State, starts_of
from ...runtime.checkpoint.inputs import Inputs
from ...runtime.cluster import release
from ...runtime.failures import packed
from ...runtime.options import Options
from ...runtime.search import Notes
from ..interpreted import InterpretedSpace
from ..saved.names import Names
from ..saved.packets import Integers, Page
from ..saved.serializer import Serializer
from ..space import Needs, finished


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


class Worker:
    """A space and its serializer, for one thread at a time. A packed space is compiled once, for this CPU."""

    def __init__(self, spec: WorkerSpec, names: Names, is_numbered: bool) -> None:
        if spec.release != release():
            raise InputError(f"a worker has another version of unmaze: {release()}, and not {spec.release}")
        self.needs, self.names, self.is_numbered, problem = spec.needs, names, is_numbered, spec.problem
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

    def load(self, pages: Sequence[Page], spare: int = 0) -> None:
        """Add pages of states that are all new, and make room for `spare` more for each state."""
        if pages and not len(self.space):
            self.serializer.adopt_layout(pages[-1].packet)
        self.space.reserve((1 + spare) * sum(page.packet.length for page in pages))
        for page in pages:
            finished(self.serializer.restore(Page(page.packet)))


class Shard:
    """The states of one shard, and perhaps a worker whose table holds them.

    The next task takes that worker for the shard that it makes. A copy of a shard has none, and nor has one
    whose task runs again, so the table is then filled anew from the pages.
    """

    def __init__(self, pages: Sequence[Page] = (), counts: Integers | None = None) -> None:
        self.pages, self.counts = [page for page in pages if page.packet.length], counts
        """`counts` has the paths to the last few states, which are those of the unfinished layer."""
        self.workers: list[Worker] = []
        self.nbytes = sum(page.packet.data.nbytes for page in pages)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shard, (self.pages, self.counts)

    def __sizeof__(self) -> int:
        """The size by which Dask decides what to move or spill."""
        return self.nbytes


class Result(NamedTuple):
    """What a task returns: a value for the client, and parts that stay on the cluster."""

    value: Any
    parts: Sequence[Any] = ()
    checksum: int = 0
    """A digest of the order of the children, if the task has called `moves`."""


class Report(NamedTuple):
    """What the client learns of a task."""

    value: Any
    checksum: int
    notes: Notes
    numbering: dict[str, int]
    inputs: dict[str, str]
    nbytes: int
    """The size of the shard that the task has made, if any."""


class Outcome(NamedTuple):
    """A task's report and its parts; or its pickled exception, and no parts."""

    report: Report | bytes
    parts: Sequence[Any] = ()


class Diverged(Exception):
    """Raised when Dask has recomputed a lost result, and the children came in another order than before."""


class Pool:
    """The idle workers for one problem, in one process."""

    def __init__(self, spec: WorkerSpec) -> None:
        self.spec, self.names = spec, Names(spec.problem)
        self.idle: dict[bool, list[Worker]] = {False: [], True: []}

    def take(self, shard: Shard, is_numbered: bool) -> Worker:
        """A worker whose table holds just the states of this shard."""
        if worker := popped(shard.workers):
            return worker
        worker = popped(self.idle[is_numbered]) or Worker(self.spec, self.names, is_numbered)
        worker.load(shard.pages, spare=1)
        return worker

    def put_back(self, worker: Worker) -> None:
        worker.space.clear()
        self.idle[worker.is_numbered].append(worker)


def popped(workers: list[Worker]) -> Worker | None:
    try:
        return workers.pop()
    except IndexError:  # a test beforehand would race with other threads
        return None


@lru_cache(2)
def pool_for(spec: bytes) -> Pool:
    return Pool(cloudpickle.loads(spec)())


# The functions that Dask calls


def run(task: Callable[..., Result], is_numbered: bool, spec: bytes, *arguments: Any) -> Outcome:
    """Run a task with a worker. A worker whose task fails is not used again.

    If the first argument is a shard, the worker has its states. A shard as the first part keeps the worker.
    """
    try:
        pool, inputs, nbytes = pool_for(spec), Inputs(), 0
        with inputs if pool.spec.records_inputs else nullcontext():
            worker = pool.take(arguments[0] if isinstance(arguments[0], Shard) else Shard(), is_numbered)
            value, parts, checksum = task(worker, *arguments)
            notes, numbering = replace(worker.space.notes), worker.serializer.numbering()
            if parts and isinstance(shard := parts[0], Shard):
                shard.workers.append(worker)
                nbytes = shard.nbytes = shard.nbytes + worker.space.memory()
            else:
                pool.put_back(worker)
        return Outcome(Report(value, checksum, notes, numbering, inputs.saved(), nbytes), parts)
    except Exception as error:
        return Outcome(packed(error))


def report_of(outcome: Outcome) -> Report | bytes:
    return outcome.report


def part_of(index: int, outcome: Outcome, checksum: int) -> Any:
    """One part of an outcome, which must be the same outcome that the client has had a report of."""
    if isinstance(outcome.report, bytes) or outcome.report.checksum != checksum:
        raise Diverged
    return outcome.parts[index]
