"""The search of `cheapest`: A*, IDA* or a beam, with a record of the cheapest path so far."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from ..graph.anytime.beam import BeamSearch
from ..graph.anytime.best_first import BoundedBestFirst
from ..graph.anytime.criteria import LeastCost
from ..graph.anytime.record import Record
from ..graph.best_first import BestFirst
from ..graph.inlined import best_first
from ..model.dominance import Dominance, DominanceFunction
from ..model.heuristic import Heuristic
from ..model.routes import Route, cost_of, path_fields, prices_of, route_of, route_to_cost
from ..model.scores import Incumbent
from ..problem import Problem, state_of
from ..results import Cheapest
from ..runtime.loop import Run
from ..runtime.options import Options
from ..runtime.search import Search
from ..tree.backtrack import Tree
from ..tree.ida import Deepening, Estimating, with_costs
from .dominance_audit import audit_dominance, dominated_in
from .engines import general_job, run_for, space_for
from .portfolio import Portfolio, registry_for
from .promises import check_cheapest

METHODS = "auto", "astar", "beam", "ida"


def search_for(method: str) -> Literal["cheapest", "beam"] | None:
    """The search of `trace` that shows a method of `cheapest`. IDA* has none."""
    return None if method == "ida" else "beam" if method == "beam" else "cheapest"


@dataclass(frozen=True)
class CheapestQuestion:
    """One call of `cheapest`, after its arguments have been checked."""

    problem: Problem
    heuristic: Heuristic | None
    dominance: DominanceFunction | None
    method: str
    options: Options

    def answer(self) -> Cheapest:
        problem, options = self.problem, self.options
        dominance = Dominance.of(self.dominance, problem.start) if self.dominance else None
        criterion = LeastCost(dominance, True, self.heuristic)

        def make(native: bool, before: CheapestSearch | None) -> CheapestSearch:
            record = Record(criterion)
            return CheapestSearch(self, record, self.prover(record, native, before))

        run: Run[CheapestSearch] = run_for(problem, options, make, functions=[self.heuristic, self.dominance])
        route = run.answer(CheapestSearch.conclude)
        course = run.search.course(cost_of(route) if route else None)
        return self.result(route, run.search.expanded, run.facts() | course)

    def prover(self, record: Record, native: bool, trial: Search | None) -> Search:
        problem, options = self.problem, self.options
        if self.method == "ida":
            paying = with_costs(problem, keeps_moves=not native)
            tree = Tree.of(paying, "count", options.max_depth, Estimating(self.heuristic))
            return Deepening(general_job(tree, options, native, trial), options.workers)
        if self.method == "beam" or self.dominance:
            registry = registry_for(problem, record, options, native, trial.samples() if trial else [])
            return (BeamSearch if self.method == "beam" else BoundedBestFirst)(registry, options.max_depth)
        space = space_for(problem, options, native, trial)
        return best_first(space, problem.goal, options.max_depth, self.heuristic)

    def result(self, route: Route | None, expanded: int, facts: dict[str, Any]) -> Cheapest:
        found: dict[str, Any] = {"cost": None, "length": None, "expanded": expanded, **path_fields(route)}
        if route:
            found |= {"cost": cost_of(route), "length": len(route) - 1, "_prices": prices_of(route)}
        asked: dict[str, Any] = {"_heuristic": self.heuristic, "_dominance": self.dominance}
        return Cheapest(**found, **asked, _method=self.method, problem=self.problem, **facts)


class CheapestSearch(Portfolio):
    """The portfolio of `cheapest`."""

    def __init__(self, question: CheapestQuestion, record: Record, prover: Search) -> None:
        super().__init__(question.problem, record, prover, question.options, question.method == "auto")
        self.question = question
        self.routed: tuple[Incumbent, Route] | None = None
        self.exchange(prover)

    def exchange(self, prover: Search) -> None:
        if isinstance(prover, BestFirst | Deepening) and not prover.done:
            self.record.prove(prover.least_cost)
        if isinstance(prover, Deepening) and (found := prover.incumbent()):
            self.record.offer(found)

    def route(self) -> Route | None:
        """The moves to the record's incumbent."""
        if (found := self.record.incumbent) is None:
            return None
        if self.routed is None or self.routed[0] is not found:
            path, has_keys = found.path(), not self.question.dominance
            self.routed = (
                found,
                route_of(path)
                if found.has_moves
                else route_to_cost(self.problem, path, found.value, has_keys),
            )
        return self.routed[1]

    def conclude(self) -> Route | None:
        prover = self.prover
        route = prover.route() if isinstance(prover, BestFirst) else None
        if route is None or (self.record.cost is not None and self.record.cost < cost_of(route)):
            route = self.route()
        audit_dominance(self.problem, self.record.criterion, route, dominated_in(prover), self.options)
        check_cheapest(self.problem, self.question.heuristic, route, prover, self.options)
        return route

    def known_bound(self) -> Any:
        return self.least_cost()

    def figures(self) -> dict[str, Any]:
        return {"cost": self.least_cost()}

    def best(self, facts: dict[str, Any]) -> Cheapest | None:
        if (found := self.record.incumbent) is None:
            return None
        facts = facts | self.course(found.value)
        try:
            return self.question.result(self.route(), self.expanded, facts)
        except Exception as error:  # an unfinished search cannot fall back, so `labels` gets the error
            path = [*map(state_of, found.path())]
            found_: dict[str, Any] = {
                "cost": found.value,
                "length": len(path) - 1,
                "path": path,
                "_labels": error,
            }
            return replace(self.question.result(None, self.expanded, facts), **found_)
