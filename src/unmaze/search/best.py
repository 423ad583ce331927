"""The search of `best`: branch and bound, best-first search or a beam, with the best solution so far."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from ..errors import quoted
from ..graph.anytime.beam import BeamSearch
from ..graph.anytime.best_first import BoundedBestFirst
from ..graph.anytime.criteria import BestScore
from ..graph.anytime.record import Record, least
from ..model.routes import unlike_the_search
from ..model.scores import Incumbent, measured
from ..problem import Problem
from ..results import Best
from ..runtime.loop import Run
from ..runtime.options import Options
from ..runtime.puzzle import compilable_form, tuned
from ..runtime.search import Notes, Search
from ..runtime.sweep import Sweep, TreeSearch
from ..tree.best import BestSoFar, Objective
from .dominance_audit import audit_dominance, dominated_in
from .engines import job_for, run_for, whole_tree
from .portfolio import Portfolio, registry_for
from .promises import audit_bound

METHODS = "auto", "dfs", "beam"


def search_for(
    method: str, functions: dict[str, Any], max_depth: int | None
) -> Literal["best", "best-first", "beam"]:
    """The search that proves the answer of `best` with these arguments, by its name in `trace`."""
    if method == "auto" and functions.get("dominance") and functions.get("bound") and not max_depth:
        return "best-first"
    return "beam" if method == "beam" else "best"


@dataclass(frozen=True)
class BestQuestion:
    """One call of `best`, after its arguments have been checked."""

    problem: Problem
    objective: Objective
    method: str
    options: Options

    @property
    def search(self) -> str:
        return search_for(self.method, self.objective.functions, self.options.max_depth)

    def answer(self) -> Best:
        problem, objective, options = self.problem, self.objective, self.options
        run: Run[Any]
        if options.checkpoint or options.client:
            run = whole_tree(problem, options, objective, lambda it: self.check(it.findings, it.notes))
        else:
            is_large = self.method != "beam" and tuned(problem, "all", options).is_large
            run = run_for(problem, options, self.make, is_large, objective.functions.values())
            run.answer(BestSearch.check)
        found: Best | None = run.search.best(run.facts())
        asked: dict[str, Any] = {"_functions": objective.functions, "_search": self.search}
        return found or Best(value=None, solution=None, path=None, problem=problem, **asked, **run.facts())

    def make(self, native: bool, before: "BestSearch | None") -> "BestSearch":
        problem, objective, options = self.problem, self.objective, self.options
        score, bound, dominance = objective.score, objective.bound, objective.dominance
        has_groups = bool(dominance or problem.key)
        scores_all = has_groups or problem.goal is None
        record = Record(BestScore(dominance, has_groups, score, bound, objective.name, scores_all))
        prover: Search
        if self.search != "best":
            samples = before.samples() if before else []
            registry = registry_for(compilable_form(problem), record, options, native, samples)
            prover = (BeamSearch if self.method == "beam" else BoundedBestFirst)(registry, options.max_depth)
        else:
            job = job_for(problem, "count", options, native, None, before, objective)
            prover = Sweep(job, "count", options.workers)
        # Without a bound or a score for each state, nothing could guide a beam.
        return BestSearch(self, record, prover, self.method == "auto" and bool(bound or scores_all))

    def check(self, findings: Any, notes: Notes) -> None:
        """Find the route to the answer, and check what the search has taken on trust."""
        objective = self.objective
        if findings.incumbent:
            route = findings.route(notes.has_labels)
            if objective.bound:
                objective.require_bounded([move.state for move in route], findings.incumbent.value)
                audit_bound(findings, route, self.options)


class BestSearch(Portfolio):
    """The portfolio of `best`."""

    def __init__(self, question: BestQuestion, record: Record, prover: Search, has_beam: bool) -> None:
        super().__init__(compilable_form(question.problem), record, prover, question.options, has_beam)
        self.question, self.objective, self.found = question, question.objective, 0
        self.own = BestSoFar(question.problem, self.objective)
        """The findings, unless the prover is branch and bound and so has its own."""
        self.own.is_interpreted = False

    def findings(self) -> BestSoFar:
        """The findings of branch and bound, brought up to date with the record."""
        findings = self.prover.findings if isinstance(self.prover, TreeSearch) else self.own
        assert isinstance(findings, BestSoFar)
        found, known = self.record.incumbent, findings.incumbent
        if found and (known is None or self.objective.beats(found.value, known.value)):
            findings.offer(found if found.has_moves else self.rescored(found))
        return findings

    def check(self) -> None:
        findings, prover = self.findings(), self.prover
        findings.is_interpreted &= bool(prover and prover.done)  # else the beam has pruned what was left
        if self.objective.dominance:
            route = findings.route(self.notes.has_labels) if findings.incumbent else None
            dominated = [(0, state) for state in findings.fronts.dominated] if findings.fronts else []
            dominated += dominated_in(prover)
            audit_dominance(self.question.problem, self.record.criterion, route, dominated, self.options)
        self.question.check(findings, self.notes)

    def rescored(self, found: Incumbent) -> Incumbent:
        """A solution from compiled code, with the value that Python gives it, in its own type."""
        path = found.path()
        if (value := measured(self.objective.score, self.objective.name, path[-1])) != found.value:
            raise unlike_the_search(f"{quoted(path[-1])} does not have the value {quoted(found.value)}")
        return Incumbent(value, path.copy)

    def exchange(self, prover: Search) -> None:
        if isinstance(prover, TreeSearch):
            self.found = max(self.found, prover.count)
            if found := self.findings().incumbent:
                self.record.offer(found)

    def inherit(self, earlier: "BestSearch") -> None:
        super().inherit(earlier)
        self.found = max(self.found, earlier.found)

    def retire(self, prover: Search) -> None:
        self.value_bound()
        super().retire(prover)

    def value_bound(self) -> Any:
        criterion = self.record.criterion
        if self.objective.bound is None:
            return None
        if isinstance(self.prover, TreeSearch) and (bound := self.prover.value_bound()) is not None:
            self.record.prove(criterion.to_cost(bound))
        return None if (cost := self.least_cost()) is None else criterion.to_cost(cost)

    def known_bound(self) -> Any:
        if self.objective.bound is None:
            return None
        to_cost, costs = self.record.criterion.to_cost, [self.least_cost()]
        if isinstance(self.prover, TreeSearch) and (proved := self.prover.findings.proved_bound):
            costs.append(None if proved.value is None else least(to_cost(proved.value), self.record.cost))
        known = [cost for cost in costs if cost is not None]
        return to_cost(max(known)) if known else None

    def figures(self) -> dict[str, Any]:
        return self.prover.figures() | {"found": self.found} if isinstance(self.prover, TreeSearch) else {}

    def best(self, facts: dict[str, Any]) -> Best | None:
        found = self.findings().best(facts, self.notes.has_labels)
        return found and replace(found, _search=self.question.search, **self.course(found.value))
