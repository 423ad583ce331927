"""`solve`, `list` and `count`, for any puzzle that is solved by backtracking."""

from collections.abc import Callable
from itertools import islice
from typing import Any, TypeAlias

from .. import verbs
from ..problem import Problem, State
from ..results import Result
from ..runtime.options import Options
from ..search.engines import backtracking, stream
from ..views.text import statistics
from .output import DONE, NONE, Output

Draw: TypeAlias = Callable[[State], str]

NO_SOLUTION = "no solution"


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


def count(problem: Problem, output: Output, options: dict[str, Any]) -> int:
    result = verbs.count(problem, **options)
    output.text(str(result.count))
    return output.result(DONE, result)
