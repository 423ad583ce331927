"""`solve`, `list` and `count`, for any puzzle that is solved by backtracking."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from itertools import islice
from typing import Any, NamedTuple

from .. import verbs
from ..errors import InputError, plural
from ..problem import Problem, State
from ..results import Event, Result
from ..runtime.options import Options
from ..search.engines import backtracking
from ..search.streaming import stream
from ..search.trace import up_to
from ..views.terminal import Film
from ..views.text import estimate_table, statistics
from .flags import for_trace
from .output import DONE, NONE, Output


class Style(NamedTuple):
    """How a puzzle's solutions are printed: each one's text, the gap between two, and extra JSON fields."""

    draw: Callable[[State], str]
    gap: str
    more: Callable[[State], dict[str, Any]] = lambda solution: {}


Frame = Callable[[Event], str]

NO_SOLUTION = "no solution"
CONNECT_SECONDS = 10
MOST_PICTURED = 24


def show_trace(
    problem: Problem, frame: Frame, limit: int | None, film: Film, output: Output, options: dict[str, Any]
) -> None:
    """Show each step, up to the solution numbered `limit`."""
    with output.watching(problem, "backtrack", options):
        for event in up_to(limit, verbs.trace(problem, **for_trace(options))):
            output.event(event, film, frame(event))


def solve(problem: Problem, style: Style, output: Output, options: dict[str, Any]) -> int:
    with output.watching(problem, "backtrack", options):
        result = verbs.first(problem, **options)
    if result.solution is None:
        output.text(NO_SOLUTION)
        return output.result(NONE, result, without=["path"])
    output.text("" if output.as_json else style.draw(result.solution))
    return output.result(DONE, result, without=["path"], **style.more(result.solution))


def list_all(
    problem: Problem, style: Style, limit: int | None, output: Output, options: dict[str, Any]
) -> int:
    run = backtracking(problem, "all", Options.of("list", options))
    listed, firsts = 0, []
    with output.watching(problem, "backtrack", options):
        for listed, solution in enumerate(islice(stream(run, problem), limit), 1):
            if listed <= MOST_PICTURED and output.page:
                firsts.append(solution)
            if output.as_json:
                output.record(DONE, solution=solution, **style.more(solution))
            else:
                output.text(style.gap * (listed > 1) + style.draw(solution))
    if output.page:
        which = f", the first {MOST_PICTURED} below" if listed > MOST_PICTURED else ""
        output.page.add_states(problem, f"{plural(listed, 'solution')} listed{which}", firsts, limit)
    status = DONE if listed or limit == 0 else NONE
    if status == NONE:
        output.text(NO_SOLUTION)
        output.record(NONE)
    if output.stats:
        output.text(statistics(Result(problem=problem, **run.facts())))
    return status


def count(
    problem: Problem,
    output: Output,
    options: dict[str, Any],
    estimate: bool,
    seed: int | None,
    scheduler: str | None,
) -> int:
    if seed is not None and not estimate:
        raise InputError("--seed goes with --estimate")
    if estimate:
        options["client"] = scheduler
        guess = verbs.estimate(problem, seed, **options)
        output.text(estimate_table(guess))
        return output.result(DONE, guess)
    with (
        connection(scheduler) as client,
        output.watching(problem, "backtrack", options),
    ):
        result = verbs.count(problem, client=client, **options)
    output.text(str(result.count))
    return output.result(DONE, result)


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
