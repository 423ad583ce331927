"""IDA* (Korf, 1985): rounds of backtracking, each with a bound that is two moves higher than the last.

The runtime runs each round, on threads or on a cluster. The search starts with the Manhattan distance, and
can switch to pattern tables, or to better ones, in the middle of a round.
"""

from __future__ import annotations

import pickle
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any

from ...errors import Limit
from ...runtime.options import Options
from ...runtime.search import STEP_SECONDS, Pace
from ...runtime.sweep import Sweep, Tally, TreeSearch
from ...runtime.tree import Job, Task
from .board import Shape, Tiles
from .ida_manhattan import manhattan_job
from .ida_rounds import SCHEME, FoundRoute, whole_round
from .orientation import Orientation
from .routes import RouteSearch

if TYPE_CHECKING:
    from .pattern_tables import PatternTables
    from .table_policy import TablePolicy

TABLE_CELLS = 25
FIRST_BUDGET = 20_000


class IDAStar(RouteSearch, TreeSearch):
    """Finds an optimal solution. It runs the rounds, and asks a `TablePolicy` when to switch to tables."""

    findings: FoundRoute

    def __init__(
        self,
        shape: Shape,
        start: Tiles,
        goal: Tiles,
        options: Options,
        native: bool,
        saved: Tally | None = None,
    ) -> None:
        self.orientation = turned = Orientation(shape, goal)
        self.options, self.labels = options, turned.labels(start)
        job = manhattan_job(turned.shape, turned.home, self.labels, native)
        TreeSearch.__init__(self, job, saved or Tally(SCHEME, [whole_round(shape.manhattan(start, goal))]))
        self.nodes, self.tasks = 0 if saved else 1, self.begun.tasks
        """The tasks that were left of the current round when `self.round` began."""
        self.bound = self.tasks[0].first[0] if self.tasks else len(self.findings.ways or ())
        """The current round's bound. It is proved that no solution is shorter."""
        self.round: TreeSearch | None = None
        self.tables: PatternTables | None = None
        self.policy: TablePolicy | None = None
        self.building: float | None = None
        self.paces = [Pace(STEP_SECONDS / 2) for _ in range(options.workers)]
        for pace in self.paces:
            pace.budget = FIRST_BUDGET if native else 1
        if start == goal:
            self.findings.offer(())
        if native and shape.cells <= TABLE_CELLS:
            from .table_policy import TablePolicy

            self.policy = TablePolicy(turned.shape, turned.home, options, self.earlier_seconds)

    def run(self) -> Iterator[None]:
        policy, max_depth = self.policy, self.options.max_depth
        better = policy and policy.best_cached()
        while max_depth is None or self.bound <= max_depth:
            if self.findings.is_within(self.bound):
                self.route = self.best_route()
                return
            if better:
                yield from self.switch_to(better)
                better = None
            else:
                began = perf_counter()
                self.work()
                better = policy and policy.worth_building(perf_counter() - began)
                if not self.findings.is_within(self.bound):
                    yield
        raise Limit("max_depth", f"every solution has more than {max_depth} moves")

    def work(self) -> None:
        search = self.round = self.round or self.begin_round()
        before = search.nodes
        search.advance(max(1, self.full - self.nodes))
        self.nodes += search.nodes - before
        if search.done and not self.findings.is_within(self.bound):
            self.findings.totals += (self.earlier_nodes + self.nodes,)
            self.raise_bound(self.bound + 2)

    def begin_round(self) -> TreeSearch:
        job, left = replace(self.job, findings=lambda: self.findings), Tally(SCHEME, self.tasks)
        if self.options.client is None:
            sweep = Sweep(job, "count", self.options.workers, left)
            sweep.paces = self.paces
            return sweep
        from ...runtime.cluster import Cluster

        board = self.orientation.shape, self.orientation.home, self.labels
        recipe = partial(job_on_worker, *board, self.engine == "native", self.tables)
        return Cluster(job, pickle.dumps(recipe), self.options.client, left)

    def end_round(self) -> None:
        if self.round:
            self.tasks = self.round.remaining()
            self.round.close()
            self.round = None

    def raise_bound(self, bound: int) -> None:
        self.end_round()
        self.bound, self.tasks = bound, [whole_round(bound)]

    def switch_to(self, tables: PatternTables) -> Iterator[None]:
        """Load or build tables, and go on with them. That time is not counted as the search's."""
        began = perf_counter()
        from .ida_tables import table_job
        from .table_policy import load, loaded

        self.end_round()
        for share in load(tables, self.options.workers):
            self.building, self.notes.compiling = share, self.notes.compiling + perf_counter() - began
            yield
            began = perf_counter()
        self.job, least = table_job(loaded[tables], self.labels)
        self.notes.compiling += perf_counter() - began
        self.tables, self.building = tables, None
        if self.nodes:  # rounds with a weaker heuristic do not predict the next ones
            self.findings.totals = ()
        if least > self.bound:
            self.raise_bound(least)

    def best_route(self) -> list[int] | None:
        if self.findings.ways is None:
            return None
        cells = [self.labels.index(self.orientation.home)]
        for way in self.findings.ways:
            cells.append(self.orientation.shape.beside[cells[-1]][way])
        return self.orientation.route(cells[1:])

    def remaining(self) -> list[Task]:
        if self.findings.is_within(self.bound):
            return []
        return self.round.remaining() if self.round else self.tasks

    def close(self) -> None:
        super().close()
        if self.round:
            self.round.close()
        self.round = None

    def memory(self) -> int:
        """The tables' memory. The default limit is the memory still free, which already leaves them out."""
        return self.tables.memory if self.tables and self.options.memory else 0

    def figures(self) -> dict[str, Any]:
        """Report progress. `share` assumes that this round grows by the same factor as the last one did."""
        before, last = (0, 1, *self.findings.totals)[-2:]
        share = min((self.earlier_nodes + self.nodes) * before / last**2, 0.99) if before > 1 else 0.0
        return {"found": 0, "cost": self.bound, "share": share if self.building is None else self.building}


def job_on_worker(
    shape: Shape, home: int, labels: list[int], native: bool, tables: PatternTables | None
) -> Job:
    """Make the job on a cluster's worker, which builds the tables for itself unless its cache has them."""
    if tables is None:
        return manhattan_job(shape, home, labels, native)
    from .ida_tables import table_job
    from .table_policy import load, loaded

    deque(load(tables, workers=1), 0)
    return table_job(loaded[tables], labels)[0]
