"""`solve`, `list` and `count`, for any puzzle that is solved by backtracking."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from itertools import islice
from typing import Any, TypeAlias

from .. import verbs
from ..errors import InputError
from ..problem import Problem, State
from ..results import Result
from ..runtime.options import Options
from ..search.engines import backtracking, stream
from ..views.text import estimate_table, statistics
from .output import DONE, NONE, Output

Draw: TypeAlias = Callable[[State], str]

NO_SOLUTION = "no solution"
CONNECT_SECONDS = 10


def solve(problem: Problem, draw: Draw, output: Output, options: dict[str, Any]) -> int:
    result = verbs.first(problem, **options)
    output.text(NO_SOLUTION if result.solution is None else draw(result.solution))
    return output.result(NONE if result.solution is None else DONE, result, without=["path"])


def list_all(problem: Problem, draw: Draw, limit: int | None, output: Output, options: dict[str, Any]) -> int:
    run = backtracking(problem, "all", Options.of("list", options))
    gap = None
    for solution in islice(stream(run), limit):
        text = "" if output.as_json else draw(solution)
        output.text((gap or "") + text)
        output.record(DONE, solution=solution)
        gap = "\n" * ("\n" in text)
    status = NONE if gap is None and limit != 0 else DONE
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
    with connection(scheduler) as client:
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
