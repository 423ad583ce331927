"""Submitting a search's tasks to Dask, and waiting for them without blocking the search's loop."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import zip_longest
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias
from uuid import uuid4

from ...errors import NotCompiled, Restart
from ...runtime.checkpoint import inputs
from ...runtime.cluster import awaited, dask, lost, started
from ...runtime.search import Notes
from ..space import Work
from . import tasks, workers

Remote: TypeAlias = Any
"""A Dask future."""

RECOUNT_SECONDS = 2.0


class Finished(NamedTuple):
    """A task that has been reported, whose parts are still on the cluster."""

    home: int
    outcome: Remote
    report: workers.Report


class Dispatcher:
    """Submits tasks, each to its *home*: the number of one of the cluster's threads.

    Left to itself, Dask would move a shard away from its table. It still may, if a home is lost or busy.
    """

    def __init__(self, client: Any, spec: bytes, notes: Notes) -> None:
        self.client, self.notes, self.numbering = client, notes, dict[str, int]()
        with self.connected():
            self.survey(client.sync(client.scheduler.identity, callback_timeout=10))
            self.spec = client.submit(bytes, spec, pure=False)

    def survey(self, scheduler: dict[str, Any]) -> None:
        """Note the workers that the cluster has now. Neighbouring homes are on different workers."""
        found = sorted(scheduler["workers"].items())
        threads = zip_longest(*([address] * worker["nthreads"] for address, worker in found))
        self.addresses = [address for row in threads for address in row if address]
        self.memory_limits = [worker["memory_limit"] for _, worker in found if worker["memory_limit"]]
        self.surveyed_at = perf_counter()

    def placed(self, home: int) -> dict[str, Any]:
        if not self.addresses:
            return {}
        return {"workers": [self.addresses[home % len(self.addresses)]], "allow_other_workers": True}

    def submit(self, home: int, function: Callable[..., Any], *arguments: Any, name: str = "") -> Remote:
        key = f"unmaze-{name or function.__name__}-{uuid4().hex}"
        with self.connected():
            return self.client.submit(function, *arguments, key=key, **self.placed(home))

    def map(self, home: int, function: Callable[..., Any], items: Sequence[Any], **rest: Any) -> list[Remote]:
        with self.connected():
            return self.client.map(function, items, pure=False, **rest, **self.placed(home))  # type: ignore[no-any-return]

    def start(
        self, task: Callable[..., workers.Result], calls: Sequence[Sequence[Any]]
    ) -> Work[Iterator[Finished]]:
        """Run a task once for each call: a home, and then arguments. A failure is raised in its turn."""
        if perf_counter() > self.surveyed_at + RECOUNT_SECONDS:  # workers come and go
            self.survey((yield from self.called(self.client.sync, self.client.scheduler.identity)))
        common = workers.run, task, task is tasks.merge, self.spec
        outcomes = [self.submit(home, *common, *rest, name=task.__name__) for home, *rest in calls]
        homes = [home for home, *_ in calls]
        reports = [self.submit(home, workers.report_of, outcome) for home, outcome in zip(homes, outcomes)]
        fetched = yield from self.fetched(reports)
        return map(Finished, homes, outcomes, map(self.accepted, fetched))

    def run(
        self, task: Callable[..., workers.Result], calls: Sequence[Sequence[Any]]
    ) -> Work[list[Finished]]:
        return [*(yield from self.start(task, calls))]

    def parts(self, task: Finished, indices: range) -> list[Remote]:
        return self.map(
            task.home, workers.part_of, indices, outcome=task.outcome, checksum=task.report.checksum
        )

    def accepted(self, report: workers.Report | bytes) -> workers.Report:
        if isinstance(report, bytes):
            raise pickle.loads(report)
        inputs.merge(report.inputs)
        self.notes.has_labels |= report.notes.has_labels
        self.notes.fallback = self.notes.fallback or report.notes.fallback
        for name, number in report.numbering.items():
            if self.numbering.setdefault(name, number) != number:
                raise NotCompiled("the workers number the objects in keys differently")
        return report

    def fetched(self, futures: list[Remote]) -> Work[list[Any]]:
        yield from self.wait(futures)
        return (yield from self.called(self.client.gather, futures))  # type: ignore[no-any-return]

    def wait(self, futures: list[Remote]) -> Work[None]:
        """Wait for tasks. Dask's own `timeout` would leave cycles, which keep the results on the workers."""
        with self.connected():
            for future in futures:
                if future.status != "finished" and (error := (yield from self.called(future.exception))):
                    raise error
                if future.cancelled():  # scattered data has been lost
                    raise CancelledError

    def called(self, method: Callable[..., Any], *arguments: Any) -> Work[Any]:
        with self.connected():
            return (yield from awaited(self.client, started(self.client, method, *arguments)))

    def scattered(self, value: Any) -> Work[Remote]:
        """Send a value to a worker. Retry, since Dask gives up if it has no worker or picks a dead one."""
        while True:
            with suppress(OSError):
                sending = started(self.client, self.client.scatter, [value], hash=False)
                return (yield from awaited(self.client, sending))[0]
            yield

    @contextmanager
    def connected(self) -> Iterator[None]:
        try:
            yield
        except (workers.Diverged, CancelledError) as error:
            raise Restart(lost("what a worker held could not be made again")) from error
        except (
            ConnectionError,
            dask().core.CommClosedError,
            dask().client.ClosedClientError,
            dask().KilledWorker,
        ) as error:
            raise lost(error) from None
