"""A call that is several runs, one after another, which share its limits and its progress reports."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from time import perf_counter
from typing import Any

from ..errors import Limit, plural
from ..results import NO_SEARCH, Partial, Stopped
from .loop import Run
from .options import Options
from .setup import out_of_time
from .watchdog import GRACE_SECONDS


class Stages:
    """Adds up the runs of one call. Each run is made within `next`, and is then given to `add`."""

    def __init__(self, options: Options) -> None:
        self.options, self.nodes, self.seconds, self.overhead = options, 0, 0.0, 0.0
        self.longest: dict[str, Any] = NO_SEARCH
        """The facts of the run with the most nodes."""

    @contextmanager
    def next(self) -> Iterator[Options]:
        """Yield the options for one more run, with what is left of the limits."""
        whole, last = self.options, self.options.watchdog.run
        if whole.max_nodes and self.nodes >= whole.max_nodes:
            raise self.stopped(Limit("max_nodes", ""), Partial(nodes=0, seconds=0.0))
        whole.watchdog.grace = GRACE_SECONDS  # the last run has raised it, for its own end
        try:
            yield replace(
                whole,
                timeout=whole.timeout and max(last.deadline - perf_counter(), 0.0) if last else whole.timeout,
                max_nodes=whole.max_nodes and whole.max_nodes - self.nodes,
                progress=self.reporter(whole.progress) if callable(whole.progress) else whole.progress,
                feedback={},
            )
        except Stopped as stop:
            whole_stop = self.stopped(Limit(stop.reason, stop.args[2]), stop.partial)
            self.nodes, self.seconds = whole_stop.partial.nodes, whole_stop.partial.seconds
            raise whole_stop from None

    def reporter(self, report: Callable[[Partial], object]) -> Callable[[Partial], object]:
        return lambda partial: report(self.in_all(partial))

    def in_all(self, partial: Partial) -> Partial:
        return replace(partial, nodes=self.nodes + partial.nodes, seconds=self.seconds + partial.seconds)

    def stopped(self, limit: Limit, partial: Partial) -> Stopped:
        """The exception for a run's limit, in terms of the whole call."""
        details = {
            "timeout": out_of_time(self.options.timeout or 0).detail,
            "max_nodes": f"no answer within {plural(self.options.max_nodes or 0, 'node')}",
        }
        return Stopped(limit.reason, self.in_all(partial), details.get(limit.reason, limit.detail))

    def add(self, run: Run[Any]) -> None:
        facts = run.facts()
        self.nodes, self.seconds = self.nodes + facts["nodes"], self.seconds + facts["seconds"]
        self.overhead += facts["overhead"]
        self.longest = max(facts, self.longest, key=lambda facts: facts["nodes"])

    def facts(self) -> dict[str, Any]:
        """The fields that every result has, but for the problem."""
        return self.longest | {"nodes": self.nodes or 1, "seconds": self.seconds, "overhead": self.overhead}
