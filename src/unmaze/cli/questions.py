"""Each verb of `unmaze run`: what it takes from the file, and how its answer is printed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from .. import verbs
from ..errors import InputError, plural, quoted
from ..problem import Problem, State
from ..results import Best, Cheapest, Counts, Partial, PathResult, PruningEvent, Result, Stopped, Trace
from ..runtime.progress import QUIET_SECONDS, is_terminal, standing
from ..search.best import METHODS as BEST_METHODS
from ..search.best import search_for as search_for_best
from ..search.cheapest import search_for as search_for_cheapest
from ..search.trace import up_to
from ..views import terminal
from ..views.terminal import Film
from ..views.text import (
    UNREACHABLE,
    claim,
    count_chart,
    estimate_table,
    in_order,
    known_labels,
    labels_along,
    unproved,
)
from .backtracking import NO_SOLUTION, Backtracking, connection
from .flags import for_trace
from .looks import FileLooks, looks_in, on_one_line
from .names import ScriptNames
from .output import DONE, NONE, ImprovementLog, Output, partial_of
from .records import Pairs

if TYPE_CHECKING:
    from ..views.replay import Method

SEARCHES: "dict[str, Method | None]" = {
    "first": "backtrack",
    "solutions": "backtrack",
    "count": "backtrack",
    "estimate": None,
    "shortest": "bfs",
    "count-shortest": "bfs",
    "explore": "explore",
    "trace": None,
    "cheapest": "cheapest",
    "cheapest-paths": "cheapest",
    "distances": "distances",
    "count-paths": "count_paths",
    "best": "best",
    "sample": None,
}
"""Each verb, and the plain search that shows it."""
VERBS = [*SEARCHES]
ARGUMENTS = {
    "count": ["by"],
    "count-paths": ["by"],
    "shortest": ["backward", "target"],
    "cheapest": ["heuristic", "dominance"],
    "best": ["maximize", "minimize", "bound", "dominance"],
}
SETTINGS = {
    "cheapest": ("method", str),
    "best": ("method", str),
    "trace": ("search", str),
    "estimate": ("seed", int),
    "sample": ("seed", int),
}
"""The argument of a verb that either a flag or the file may give, with its type."""
PARTS = "start", "starts", "moves", "goal", "key"
NEED_NO_GOAL = "explore", "trace", "distances", "best", "by", "target"
"""The verbs and the arguments with which a problem needs no goal."""


@dataclass
class FileQuestion:
    """One call of `unmaze run`. Each verb has a method, which asks it and prints the answer."""

    file: str
    verb: str
    names: ScriptNames
    output: Output
    options: dict[str, Any]
    film: Film | None
    limit: int | None
    draws: int | None
    method: str | None
    search: str | None
    seed: int | None
    scheduler: str | None

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """The verb's own arguments. A flag overrides the file, where `search` or `seed` may be a function."""
        found: dict[str, Any] = {}
        if self.verb in SETTINGS:
            name, cls = SETTINGS[self.verb]
            value = self.names.take(name) if getattr(self, name) is None else getattr(self, name)
            found = {name: value} if isinstance(value, cls) else {}
            if self.verb == "best" and self.method is None and found.get(name) not in BEST_METHODS:
                found = {}  # the file's method may be meant for `cheapest`
        for name in (
            self.traced(found.get("search")) if self.verb == "trace" else ARGUMENTS.get(self.verb, ())
        ):
            is_needed = name == "target" and ("backward" in found or not self.has_goal)
            if (value := self.names.take(name, is_needed)) is not None:
                found[name] = value
        return found

    def traced(self, search: str | None) -> list[str]:
        """The names that the verb `trace` takes for a search. A beam takes a score if the file has one."""
        has_score = "maximize" in self.names or "minimize" in self.names
        if search in ("best", "best-first") or (search == "beam" and has_score):
            return ARGUMENTS["best"]
        if search in ("cheapest", "beam"):
            return ARGUMENTS["cheapest"]
        return ["heuristic"] * (search is None)

    @property
    def has_goal(self) -> bool:
        return bool(self.whole_problem.goal) if self.whole_problem else "goal" in self.names

    @cached_property
    def whole_problem(self) -> Problem | None:
        """The file's `problem`, if it has that and not only the parts of one."""
        if "problem" not in self.names:
            return None
        if not isinstance(problem := self.names.take("problem"), Problem):
            raise InputError(
                f"problem must be an unmaze.Problem or a built-in puzzle, not {quoted(problem)}: "
                "if it is something else, give --ignore problem"
            )
        for name in sorted({*PARTS} & {*self.names.used}):
            raise InputError(f"--use {name} needs --ignore problem, since the file's problem is complete")
        return problem

    @cached_property
    def problem(self) -> Problem:
        names = self.names
        needs_goal = self.verb == "count-paths" or not {self.verb, *self.arguments}.intersection(NEED_NO_GOAL)
        parts = [] if self.whole_problem else ["start or starts", "moves", *["goal"] * needs_goal]
        scores = ["maximize or minimize"] * (self.verb == "best")
        if missing := [need for need in parts + scores if not any(it in names for it in need.split(" or "))]:
            needs = "; and ".join(
                [f"problem, or start (or starts), moves{' and goal' * needs_goal}", *scores]
            )
            raise InputError(f"{self.file!r} has no {', no '.join(missing)}: {self.verb} needs {needs}")
        if "start" in names and "starts" in names and not self.whole_problem:
            raise InputError("the file has both start and starts: give --ignore start, or --ignore starts")
        return self.whole_problem or Problem(**{name: names.take(name) for name in PARTS if name in names})

    @cached_property
    def plain_search(self) -> "tuple[Problem, Method | None, dict[str, Any]]":
        """The search that `--trace` shows, as does the page of a search that is stopped."""
        problem, given = self.problem, self.arguments
        if self.verb in ("best", "cheapest"):
            functions = {name: given.get(name) for name in ARGUMENTS[self.verb]}
            method, depth = given.get("method", "auto"), self.options.get("max_depth")
            if self.verb == "cheapest":
                return problem, search_for_cheapest(method), functions
            return problem, search_for_best(method, functions, depth), functions
        if "backward" in given or ("by" in given and not problem.goal):
            return problem, None, {}
        if "target" in given:
            problem = verbs._with_target(problem, given["target"])
        return problem, SEARCHES[self.verb], {}

    @cached_property
    def looks(self) -> FileLooks:
        return looks_in(self.names, self.problem, self.output)

    def shown(self, state: State) -> str:
        return self.looks.text(state, on_map=True)

    def answer(self) -> int:
        if self.output.page:
            self.output.page.looks = self.looks
        if "target" in self.arguments and self.problem.goal:
            self.output.note(f"the file's target, {quoted(self.arguments['target'])}, takes the goal's place")
        problem, method, arguments = self.plain_search
        if self.verb == "trace":
            return self.trace()
        with self.output.watching(problem, method, self.options | arguments):
            if self.film:
                from ..views.replay import trace_of

                if method is None:
                    raise InputError(f"--trace cannot show this kind of {self.verb}")
                steps = trace_of(problem, method, **arguments, **for_trace(self.options))
                self.show_steps(
                    steps, 1 if self.verb == "first" else self.limit if method == "backtrack" else None
                )
            if self.verb not in ("solutions", "sample"):  # these watch their own searches
                return int(getattr(self, self.verb.replace("-", "_"))())
        return int(getattr(self, self.verb)())

    def ask(self, **overrides: Any) -> Any:
        verb = getattr(verbs, self.verb.replace("-", "_"))
        with connection(self.scheduler) as client:
            return verb(self.problem, **self.arguments, **self.options | overrides, client=client)

    def optimize(self) -> Any:
        """Ask `cheapest` or `best`. If a limit or Ctrl-C ends the search, print the best solution so far."""
        progress = self.options.get("progress")
        if progress is not False and not is_terminal():
            progress = ImprovementLog(0 if progress else QUIET_SECONDS)
        try:
            return self.ask(progress=progress)
        except Stopped as stop:
            self.show_unproved(stop.partial)
            raise
        except KeyboardInterrupt as interrupt:
            with suppress(OSError):  # the same Ctrl-C may have ended the reader of a pipe
                if partial := partial_of(interrupt):
                    self.show_unproved(partial)
            raise

    def show_unproved(self, partial: Partial) -> None:
        match partial.best:
            case Best() as best:
                self.output.text(f"value {best.value}, {unproved(partial, str)}\n{self.shown(best.solution)}")
                self.show_labels(known_labels(best))
            case Cheapest() as best:
                moves = plural(best.length or 0, "move")
                self.output.text(f"cost {best.cost}, in {moves}, {unproved(partial, str)}")
                self.show_path(best.path, known_labels(best))
            case None if known := standing(partial):
                self.output.note(f"no solution yet, {known}")

    def close(self, status: int, result: Result, **values: Any) -> int:
        labels: dict[str, Any] = {"labels": result.labels} if isinstance(result, PathResult) else {}
        return self.output.result(status, result, with_search=None, **labels, **values)

    def first(self) -> int:
        result = self.ask()
        is_found = result.solution is not None or result.path is not None
        self.output.text(self.shown(result.solution) if is_found else NO_SOLUTION)
        self.show_labels(result.labels)
        return self.close(DONE if is_found else NONE, result)

    def solutions(self) -> int:
        return self.backtracking().list_all(self.limit)

    def sample(self) -> int:
        return self.backtracking().sample(self.draws, self.arguments.get("seed"))

    def backtracking(self) -> Backtracking:
        gap = "\n" * ("\n" in self.shown(self.problem.start))
        return Backtracking(self.problem, self.output, self.options, self.shown, gap)

    def count(self) -> int:
        result = self.ask()
        if not isinstance(result, Counts):
            self.output.text(str(result.count))
            return self.close(DONE, result)
        rows = [(on_one_line(value), result.counts[value]) for value in in_order(result.counts)]
        for line in count_chart(rows) if self.output.colour else (f"{name} {count}" for name, count in rows):
            self.output.text(line)
        self.output.text(f"total {result.count}")
        return self.close(DONE, result)

    count_paths = count

    def estimate(self) -> int:
        self.output.text(estimate_table(result := self.ask()))
        return self.close(DONE, result)

    def shortest(self) -> int:
        result = self.ask()
        self.output.text(plural(result.length, "move") if result.path else UNREACHABLE)
        self.show_path(result.path, result.labels)
        return self.close(DONE if result.path else NONE, result)

    def count_shortest(self) -> int:
        result = self.ask()
        why = f"of {plural(result.length, 'move')} each" if result.count else UNREACHABLE
        self.output.text(f"{result.count}\n{why}")
        return self.close(DONE, result)

    def explore(self) -> int:
        return self.close(DONE, self.output.census(self.ask, "away", self.looks.text))

    def trace(self) -> int:
        if self.output.stats:
            raise InputError("--stats needs an answer, and a trace has none")
        steps = verbs.trace(self.problem, **self.arguments, **self.options)
        if self.output.page:
            self.output.page.add_trace(steps, self.limit)
        self.show_steps(steps, self.limit)
        return self.output.record(DONE)

    def cheapest(self) -> int:
        result = self.optimize()
        if result.path:
            caveat = f": {claim(result)}" * bool(self.arguments.keys() & {"heuristic", "dominance"})
            self.output.text(f"cost {result.cost}, in {plural(result.length, 'move')}{caveat}")
        else:
            self.output.text(UNREACHABLE)
        self.show_path(result.path, result.labels)
        return self.close(DONE if result.path else NONE, result)

    def cheapest_paths(self) -> int:
        result = self.ask()
        self.output.text(f"{result.count}\nat a cost of {result.cost} each" if result.count else UNREACHABLE)
        paths = [*islice(result, self.limit or 0)]
        has_labels = terminal.is_terminal() and not self.output.as_json  # a pipe gets only the states
        for path in paths:
            self.output.text("")
            self.show_path(path, labels_along(self.problem, path) if has_labels else None)
        more = {"states": result.states, "paths": paths} if self.output.as_json else {}
        return self.close(DONE if result.count else NONE, result, **more)

    def distances(self) -> int:
        result = self.ask()
        nearest = sorted(result.items(), key=itemgetter(1))[: self.limit]
        for state, cost in () if self.output.as_json else nearest:
            print(cost, on_one_line(state))
        return self.close(DONE, result, total=len(result), distances=Pairs(nearest))

    def best(self) -> int:
        result = self.optimize()
        is_found = result.value is not None
        self.output.text(f"value {result.value}\n{self.shown(result.solution)}" if is_found else NO_SOLUTION)
        if is_found and self.arguments.keys() & {"bound", "dominance"}:
            self.output.note(f"this value is {claim(result)}")
        self.show_labels(result.labels)
        return self.close(DONE if is_found else NONE, result)

    def show_labels(self, labels: list[Any] | None) -> None:
        for label in labels or ():
            if label is not None:
                self.output.text(f"  {on_one_line(label)}")

    def show_path(self, path: Sequence[State] | None, labels: list[Any] | None) -> None:
        whole = self.looks.path_on_map(path) if path else None
        for at, state in enumerate(path or ()):
            text, label = self.looks.text(state), labels[at - 1] if labels and at else None
            is_drawn = "\n" in text
            move = "" if label is None else f"{on_one_line(label)}:" + ("" if is_drawn else " ")
            self.output.text(move + "\n" * is_drawn + text)
        if whole:
            self.output.text(whole)

    def show_steps(self, steps: Trace, solutions: int | None) -> None:
        assert self.film
        picture = self.looks.painter()
        for event in up_to(solutions, steps):
            cost, text = "" if event.cost is None else f", cost {event.cost}", picture(event)
            move = "" if event.label is None else f", by {on_one_line(event.label)}"
            gap = "\n" if "\n" in text else " "
            bound, reasons = "", ""
            if isinstance(event, PruningEvent):
                bound = "" if event.bound in (None, event.cost) else f", bound {event.bound}"
                reasons = self.reasons(event)
            heading = f"{event.kind}, depth {event.depth}{cost}{bound}{move}"
            self.output.event(event, self.film, f"{heading}:{gap}{text}{reasons}")

    def reasons(self, event: PruningEvent) -> str:
        """The lines that follow an event, if it needs a reason."""
        from ..views.pruning import VERDICTS, reason

        lines = f"\n  {reason(event)}" if event.kind in VERDICTS else ""
        if event.kind == "dominated":
            text = self.looks.text(event.dominator, on_map=False)
            lines += "\n  the earlier state:" + ("\n" if "\n" in text else " ") + text
        return lines
