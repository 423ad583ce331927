"""`solve`, `list`, `count` and `sample`, for any puzzle that is solved by backtracking."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from .. import verbs
from ..errors import InputError, plural
from ..problem import Problem, State
from ..results import Event
from ..search.trace import up_to
from ..views.terminal import Film
from ..views.text import estimate_table, statistics
from .flags import for_trace
from .output import DONE, NONE, Output

NO_SOLUTION = "no solution"
CONNECT_SECONDS = 10
MOST_PICTURED = 24


@dataclass
class Backtracking:
    """One command on a problem that is solved by backtracking. Each method prints, and returns a status."""

    problem: Problem
    output: Output
    options: dict[str, Any]
    draw: Callable[[State], str]
    gap: str
    """The text between two solutions."""
    more: Callable[[State], dict[str, Any]] = lambda solution: {}
    """Gives a solution's extra JSON fields."""
    film: Film | None = None
    frame: Callable[[Event], str] = str
    """Draws one step for the film."""

    def watching(self) -> AbstractContextManager[None]:
        return self.output.watching(self.problem, "backtrack", self.options)

    def show_steps(self, solutions: int | None) -> None:
        """If there is a film, show each step up to this many solutions."""
        if self.film:
            with self.watching():
                for event in up_to(solutions, verbs.trace(self.problem, **for_trace(self.options))):
                    self.output.event(event, self.film, self.frame(event))

    def solve(self) -> int:
        output = self.output
        self.show_steps(1)
        with self.watching():
            result = verbs.first(self.problem, **self.options)
        if result.solution is None:
            output.text(NO_SOLUTION)
            return output.result(NONE, result, without=["path"])
        output.text("" if output.as_json else self.draw(result.solution))
        return output.result(DONE, result, without=["path"], **self.more(result.solution))

    def list_all(self, limit: int | None) -> int:
        problem, output, listed, firsts = self.problem, self.output, 0, []
        self.show_steps(limit)
        stream = verbs.solutions(problem, **self.options)
        with self.watching(), closing(stream):
            for listed, solution in enumerate(islice(stream, limit), 1):
                if listed <= MOST_PICTURED and output.page:
                    firsts.append(solution)
                if output.as_json:
                    output.record(DONE, solution=solution, **self.more(solution))
                else:
                    output.text(self.gap * (listed > 1) + self.draw(solution))
        if output.page:
            which = f", the first {MOST_PICTURED} below" if listed > MOST_PICTURED else ""
            output.page.add_states(problem, f"{plural(listed, 'solution')} listed{which}", firsts, limit)
        status = DONE if listed or limit == 0 else NONE
        if status == NONE:
            output.text(NO_SOLUTION)
            output.record(NONE)
        if output.stats:
            output.text(statistics(stream))
        return status

    def sample(self, k: int | None, seed: int | None) -> int:
        output = self.output
        if self.film:
            raise InputError("sample has no steps to show, so it cannot go with --trace")
        with output.watching(self.problem, None, self.options):
            result = verbs.sample(self.problem, 1 if k is None else k, seed=seed, **self.options)
        for at, solution in enumerate(() if output.as_json else result.solutions):
            output.text(self.gap * (at > 0) + self.draw(solution))
        if not result.count:
            output.text(NO_SOLUTION)
        more = [*map(self.more, result.solutions)] if output.as_json else []
        lists: dict[str, Any] = {name: [fields[name] for fields in more] for name in chain(*more[:1])}
        without = ["paths", "labels"] * (result.paths is None)
        return output.result(DONE if result.count else NONE, result, without, **lists)

    def count(self, estimate: bool, seed: int | None, scheduler: str | None) -> int:
        self.show_steps(None)
        if seed is not None and not estimate:
            raise InputError("--seed goes with --estimate")
        if estimate:
            self.options["client"] = scheduler
            guess = verbs.estimate(self.problem, seed, **self.options)
            self.output.text(estimate_table(guess))
            return self.output.result(DONE, guess)
        with connection(scheduler) as client, self.watching():
            result = verbs.count(self.problem, client=client, **self.options)
        self.output.text(str(result.count))
        return self.output.result(DONE, result)


def connection(address: str | None) -> Any:
    if address is None:
        return nullcontext()
    from ..runtime.cluster import dask

    distributed = dask()
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # a lost scheduler is reported once, by us
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None
