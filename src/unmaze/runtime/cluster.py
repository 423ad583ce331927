"""A tree search on a Dask cluster.

A Dask task works on one of our tasks for a short time, and returns what it found with what is left. It
changes nothing, so it may run twice, and a worker that dies loses only those seconds.
"""

import asyncio
import hashlib
import pathlib
import pickle
import queue
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, Future, wait
from contextlib import nullcontext, suppress
from functools import cache, lru_cache
from importlib import metadata
from time import perf_counter
from typing import Any, NamedTuple
from uuid import uuid4

from ..errors import InputError, Limit
from .checkpoint import inputs
from .search import UNLIMITED, Notes
from .sweep import Sweep, Tally, TreeSearch
from .tree import Job, Path, Task

SHORT_SECONDS, LONG_SECONDS = 0.25, 2.0
"""How long a Dask task works while tasks are scarce, and while there are plenty."""
FEW_TASKS, MANY_TASKS, ENOUGH_TASKS = 2, 8, 12
"""For each thread, `MANY_TASKS` are submitted; or `FEW_TASKS` while there are fewer than `ENOUGH_TASKS`.

An adaptive cluster grows only while its queue holds over five seconds of work for each thread.
"""
POLL_SECONDS = 0.1


def dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError('a cluster needs Dask: in a clone of unmaze, run pip install ".[cluster]"') from None
    return distributed


def threads_of(client: Any) -> int:
    return max(1, sum(client.sync(client.scheduler.ncores, callback_timeout=10).values()))


def lost(cause: object) -> Limit:
    return Limit("client", f"the Dask cluster was lost ({cause})")


def require_running(client: Any) -> None:
    if client.status != "running":
        raise lost("its scheduler does not answer")


def started(client: Any, method: Callable[..., Any], *arguments: Any, **options: Any) -> Future[Any]:
    """Start one of the client's calls asynchronously, since it would block while there is no worker.

    The call must not be cancelled: the client's other calls may be waiting for the same transfer.
    """

    async def call() -> Any:
        return await method(*arguments, **options, asynchronous=True)

    require_running(client)
    return asyncio.run_coroutine_threadsafe(call(), client.loop.asyncio_loop)


def awaited(client: Any, call: Future[Any]) -> Generator[None, None, Any]:
    """The result of a call that was `started`. It yields while it waits."""
    while not wait([call], POLL_SECONDS).done:
        require_running(client)
        yield
    return call.result()


class Report(NamedTuple):
    """The outcome of one Dask task: its counts, the tasks that are left, and any pickled exception."""

    tally: Tally
    notes: Notes
    failure: bytes | None = None
    inputs: dict[str, str] | None = None


@cache
def release() -> str:
    """unmaze's version and source digest. Workers need the same code, and one version's clones may differ."""
    source, version = hashlib.sha256(), "unknown"
    for file in sorted(pathlib.Path(__file__).parents[1].rglob("*.py"), key=pathlib.Path.as_posix):
        source.update(file.read_text("utf-8").encode())
    with suppress(metadata.PackageNotFoundError):
        version = metadata.version("unmaze")
    return f"{version} (source {source.hexdigest()[:8]})"


def checked_work() -> Callable[..., Report | str]:
    """A function that calls `work`, or returns the worker's release if that differs from ours.

    An inner function is pickled by value, so a worker with any release can run it.
    """
    ours = release()

    def work_if_alike(*arguments: Any) -> Any:
        from . import cluster

        theirs = cluster.release() if hasattr(cluster, "release") else "an earlier one"
        return cluster.work(*arguments) if theirs == ours else theirs

    return work_if_alike


@lru_cache(4)
def job_from(recipe: bytes) -> Job:
    """Build a job from its pickle. It is cached, so each worker compiles once, for its own CPU."""
    import cloudpickle

    make: Callable[[], Job] = cloudpickle.loads(recipe)
    return make()


def work(records_inputs: bool, *arguments: Any) -> Report:
    read = inputs.Inputs()
    with read if records_inputs else nullcontext():
        report = work_on(*arguments)
    return report._replace(inputs=read.saved())


def work_on(recipe: bytes, task: Task, hint: Any, seconds: float, nodes_left: int, cuts: int) -> Report:
    job = job_from(recipe)
    try:
        sweep, began = Sweep(job, "count", 1, Tally(job.scheme, [task], findings=hint)), perf_counter()
        while (
            sweep.pieces
            and sweep.nodes < nodes_left
            and (not sweep.nodes or perf_counter() < began + seconds)
        ):
            sweep.work_round(nodes_left - sweep.nodes)
        left = [part for piece in sweep.pieces for part in piece.split(cuts)]
        done = sweep.total, sweep.cut, sweep.nodes
        tally = Tally(job.scheme, [*map(job.stamped, left)], *done, findings=sweep.findings.saved())
        return Report(tally, job.notes)
    except Exception as failure:
        from .failures import packed

        return Report(Tally(job.scheme, [task]), Notes(), packed(failure))


class Cluster(TreeSearch):
    """A tree search that sends its tasks to Dask workers, and adds up their reports."""

    python_nodes = 0

    def __init__(self, job: Job, recipe: bytes, client: Any, saved: Tally | None) -> None:
        super().__init__(job, saved)
        self.client, self.recipe, self.work = client, recipe, checked_work()
        self.shared_recipe: Any = None
        self.waiting = [*map(job.stamped, job.localized(self.begun.tasks))]
        self.running: dict[Any, Task] = {}
        self.fetches: dict[Any, Future[Any]] = {}
        self.finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.failure: tuple[Path, bytes] | None = None
        """The first exception in the order of the tree, of those met so far."""
        self.slots, self.counted_at = 1, 0.0

    def advance(self, nodes_left: int) -> None:
        try:
            with self.stepping():
                self.hand_out(nodes_left)
                if self.running:
                    self.take_in()
        except (OSError, CancelledError, dask().KilledWorker, dask().client.ClosedClientError) as error:
            raise lost(error) from None
        if self.failure and self.remaining()[0].first >= self.failure[0]:
            raise pickle.loads(self.failure[1])
        if not self.running and not self.waiting:
            self.conclude()

    def hand_out(self, nodes_left: int) -> None:
        client = self.client
        require_running(client)
        if perf_counter() > self.counted_at + 2:  # workers come and go
            self.slots, self.counted_at = threads_of(client), perf_counter()
        if self.shared_recipe is None:
            self.shared_recipe = client.submit(bytes, self.recipe, pure=False)
        self.waiting.sort(key=lambda task: (not self.failure or task.first < self.failure[0], task.share))
        is_scarce = len(self.waiting) + len(self.running) < ENOUGH_TASKS * self.slots
        most = (FEW_TASKS if is_scarce else MANY_TASKS) * self.slots
        while self.waiting and len(self.running) < most:
            if self.failure and self.waiting[-1].first >= self.failure[0]:
                break
            seconds = SHORT_SECONDS if is_scarce else LONG_SECONDS
            if len(self.waiting) + len(self.running) < self.slots:
                seconds = 0  # some worker has no task, so only cut this one up
            limits = (
                self.findings.hint(),
                seconds,
                nodes_left if nodes_left == UNLIMITED else max(1, nodes_left // most),
                16 * is_scarce,
            )
            arguments = bool(inputs.RECORDING), self.shared_recipe, self.waiting[-1], *limits
            future = client.submit(self.work, *arguments, key=f"unmaze-{uuid4().hex}")
            self.running[future] = self.waiting.pop()
            future.add_done_callback(self.finished.put)

    def take_in(self) -> None:
        try:
            future = self.finished.get(timeout=POLL_SECONDS)
        except queue.Empty:
            return
        if future not in self.fetches:  # fetch without blocking: if its worker has died, Dask runs it again
            finished, self.fetches[future] = self.finished, started(self.client, self.client.gather, future)
            self.fetches[future].add_done_callback(lambda _: finished.put(future))
            return
        report = self.fetches.pop(future).result()
        if isinstance(report, str):
            raise InputError(f"a worker has another version of unmaze: {report}, and not {release()}")
        task, (tally, notes, failure, read) = self.running.pop(future), report
        inputs.merge(read)
        self.waiting += tally.tasks
        self.total += tally.total
        self.nodes += tally.nodes
        self.cut |= tally.cut
        if tally.cut and self.findings.proved_bound:
            self.findings.proved_bound.note_cut(None)
        self.findings.merge(tally.findings)
        self.notes.has_labels |= notes.has_labels
        self.python_nodes += tally.nodes * notes.is_mostly_python
        self.notes.is_mostly_python = 2 * self.python_nodes > self.nodes
        self.notes.fallback = self.notes.fallback or notes.fallback
        if failure and (not self.failure or task.first < self.failure[0]):
            self.failure = task.first, failure

    def remaining(self) -> list[Task]:
        return sorted([*self.waiting, *self.running.values()])

    def close(self) -> None:
        for future in self.running:
            future.release()
