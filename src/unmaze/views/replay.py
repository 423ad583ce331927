"""`html`: a page for a result or a trace. A result keeps no steps, so its search is traced again here."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal, TypeAlias

from ..errors import InputError, quoted
from ..files import FileName, write_text
from ..graph.distances import Distances
from ..model.routes import prices_of, route_along
from ..problem import Problem, State, starts_of
from ..puzzles.sliding.routes import Slides
from ..results import (
    Best,
    Census,
    Cheapest,
    CheapestPaths,
    Count,
    Event,
    First,
    PathCount,
    Result,
    Sample,
    Shortest,
    ShortestCount,
    Stopped,
    Trace,
)
from ..runtime.options import Options
from ..search.cheapest import search_for
from ..search.trace import BreadthTracer, events, up_to
from ..verbs import trace
from .answers import answer
from .choice import look_of, shown_with, view_of
from .drawings import Draw
from .markup import Markup
from .page import PAGE, Chapter, page
from .painting import record_on_map, saving
from .recording import Recording, Size, Unreplayable, record_path, record_search, record_solutions
from .solutions import Examples, examples_of
from .text import claim, known_labels
from .view import View

Method: TypeAlias = Literal[
    "backtrack", "bfs", "cheapest", "best", "best-first", "beam", "explore", "distances", "count_paths"
]

NAMES = {
    "backtrack": "backtracking",
    "bfs": "breadth-first search",
    "cheapest": "the search by cost",
    "best": "branch and bound",
    "best-first": "best-first search",
    "beam": "beam search",
    "path": "the solution",
    "solutions": "the gallery",
}
RIVAL = Size(steps=PAGE.steps, seconds=2, letters=PAGE.letters // 2)
"""The limits of a search that is recorded only for comparison."""


def html(
    result_or_trace: Result | Iterable[Event],
    path: FileName | None = None,
    *,
    title: str | None = None,
    draw: Draw | None = None,
    grid: object = None,
) -> str:
    """One page, which works offline, that plays a search or a solution. With a `path`, it is also saved.

    `draw(state)` gives a drawing, as text with line breaks or as rows of cells. With a `grid`, each state
    is or begins with `(row, col)`, and the search is painted on that map.

    >>> from unmaze import Queens, first, html
    >>> "<title>Four queens</title>" in html(first(Queens(4)), title="Four queens")
    True
    """
    shown = result_or_trace
    with shown_with(look_of(draw, grid, shown.problem if isinstance(shown, Result | Trace) else None)):
        view, parts = view_and_chapters(shown)
    text = page(parts, view.title if title is None else str(title))
    if path is not None:
        write_text(path, text)
    return text


def view_and_chapters(shown: Result | Iterable[Event]) -> tuple[View, list[Chapter]]:
    if isinstance(shown, Result):
        view, parts = view_of(shown.problem), chapters_of(shown)
    elif isinstance(shown, Trace):
        view = view_of(shown.problem)
        parts = chapters([record(view, shown.problem, shown._again())])
    elif isinstance(shown, Iterable) and not isinstance(shown, str):
        view = view_of(None)
        parts = chapters([record(view, None, shown)])
    else:
        raise InputError(f"html takes the result of a verb, or a trace, not {quoted(shown)}")
    return view, parts


def chapters_of(result: Result, with_search: bool | None = None) -> list[Chapter]:
    """The chapters for a result's search and path. By default, a path's search plays if breadth-first."""
    problem, view = result.problem, view_of(result.problem)
    recordings, examples = [], examples_of(result)
    match result:
        case First():
            recordings = replay(problem, "backtrack", solutions=1, max_depth=result._max_depth)
            if result.path and any(label is not None for label in result.labels or ()):
                recordings.append(record_path(view, result.path, PAGE, result.labels))
        case PathCount():
            recordings = replay(problem, "count_paths")
        case Count() if problem.goal:
            recordings = replay(problem, "backtrack")
        case Sample(paths=[path, *_], labels=[moves, *_]):
            recordings = [record_path(view, path, PAGE, moves)]
        case Census():
            recordings = replay(problem, "explore")
        case Distances():
            recordings = replay(problem, "distances")
        case Cheapest():
            recordings = best_path(result) + anytime_replay(result)
        case Best():
            recordings = anytime_replay(result) + best_path(result)
        case CheapestPaths():
            recordings = priced_path(problem, next(iter(result), None)) + replay(problem, "cheapest")
        case ShortestCount():
            recordings = replay_layers(problem, result.length)
        case Shortest() | Slides():
            asked, labels = (result._asked, result.labels) if isinstance(result, Shortest) else (None, None)
            if result.layers if with_search is None else with_search:
                recordings = replay_layers(asked or problem, result.length)
            if result.path:
                comes_first = view.board is not None and not with_search
                recordings.insert(0 if comes_first else 1, record_path(view, result.path, PAGE, labels))
    recordings += browsing(view, examples, recordings)
    return chapters(recordings, *answer(result, view, examples), has_answer=getattr(result, "optimal", True))


def browsing(view: View, examples: Examples | None, recordings: list[Recording]) -> list[Recording]:
    """A list with a recording of the gallery's solutions, if the other recordings do not reach as many."""
    if not examples or not view.is_replayed or len(examples.solutions) < 2 or examples.look_alike(view):
        return []
    if sum(step.kind == "solution" for it in recordings for step in it.steps) >= len(examples.solutions):
        return []
    return [record_solutions(view, examples.solutions, examples.name)]


def chapters(
    recordings: list[Recording], headline: str = "", figures: Markup | None = None, has_answer: bool = False
) -> list[Chapter]:
    played = [
        Chapter(NAMES[recording.search], headline, figures, recording, has_answer)
        for recording in sorted(recordings, key=lambda it: it.view.is_map and it.search == "path")
    ]
    return played or [Chapter("the answer", headline, figures)]


def anytime_replay(result: Best | Cheapest, **limits: Any) -> list[Recording]:
    """A list with the recording of the search that proves a result, if `trace` has that search."""
    if isinstance(result, Best):
        method, functions = result._search, result._functions
    else:
        method = search_for(result._method)
        functions = {"heuristic": result._heuristic, "dominance": result._dominance}
    if method is None:
        return []
    steps = until_an_error(trace(result.problem, method, **functions, **limits))
    recordings = recorded(view_of(result.problem), result.problem, steps)
    for recording in recordings if result._took_turns else ():
        name = NAMES[recording.search]
        recording.caveat = f"A beam search took turns with {name}, which this replay shows alone."
    return [recording for recording in recordings if recording.steps]


def until_an_error(steps: Iterator[Event]) -> Iterator[Event]:
    """The steps of a replay that may meet states which the real search did not, and may fail on them."""
    try:
        yield from steps
    except Stopped:
        raise
    except Exception as error:
        raise Unreplayable from error


def best_path(result: Best | Cheapest) -> list[Recording]:
    """A list with the recording of a result's path, if it has one."""
    if not result.path:
        return []
    prices = result._prices if isinstance(result, Cheapest) else None
    is_plain = isinstance(result, Cheapest) and result.optimal
    ending = None if is_plain else f"the solution is reached: {claim(result)}"
    return [record_path(view_of(result.problem), result.path, PAGE, known_labels(result), prices, ending)]


def priced_path(problem: Problem, path: Sequence[State] | None) -> list[Recording]:
    if path is None:
        return []
    route = route_along(problem, path[: PAGE.steps + 1], by_cost=True)
    return [record_path(view_of(problem), path, PAGE, [move.label for move in route[1:]], prices_of(route))]


def replay(problem: Problem, method: Method, solutions: int | None = None, **options: Any) -> list[Recording]:
    steps = trace_of(problem, method, **options)
    return recorded(view_of(problem), steps.problem, up_to(solutions, steps))


def trace_of(problem: Problem, method: Method, **options: Any) -> Trace:
    """The plain search that answers a question."""
    if method != "explore" and method != "distances" and method != "count_paths":
        return trace(problem, method, **options)

    def moves(state: State) -> Iterable[State]:
        is_end = method == "count_paths" and problem.goal and problem.goal(state)
        return () if is_end else problem.moves(state)

    everywhere = Problem(starts=starts_of(problem), moves=moves, key=problem.key)
    return trace(everywhere, "cheapest" if method == "distances" else "bfs", **options)


def replay_layers(problem: Problem, length: int | None) -> list[Recording]:
    """Record the breadth-first search that found a goal `length` moves away."""
    steps = events(BreadthTracer(problem, None, length), Options.of("trace", {}))
    return recorded(view_of(problem), problem, steps)


def recorded(view: View, problem: Problem, steps: Iterable[Event]) -> list[Recording]:
    """A list of one recording, or an empty list if this problem's search is not worth playing."""
    return [record(view, problem, steps)] if view.is_replayed else []


def record(view: View, problem: Problem | None, steps: Iterable[Event]) -> Recording:
    """Record a search. One by cost is compared with having no heuristic, and off a map with breadth-first."""
    recording = record_alone(view, problem, steps, PAGE)
    if recording.search != "cheapest" or problem is None:
        return recording
    blind = rival(view, problem, "cheapest") if recording.has_heuristic else None
    if view.is_map:
        recording.beside = blind
        recording.tally = saving(recording, blind) if blind and not recording.cut else ""
        return recording
    recording.beside = rival(view, problem, "bfs")
    own = "with the heuristic" if recording.has_heuristic else "by cost"
    searches = {own: recording, "without it": blind, "breadth-first": recording.beside}
    counts = [f"{'at least ' * bool(it.cut)}{it.taken:,} {name}" for name, it in searches.items() if it]
    recording.tally = f"States taken in all: {', '.join(counts)}" if problem.goal and counts[1:] else ""
    return recording


def record_alone(view: View, problem: Problem | None, steps: Iterable[Event], size: Size) -> Recording:
    return record_on_map(view, steps, problem) if view.is_map else record_search(view, steps, size, problem)


def rival(view: View, problem: Problem, search: Literal["bfs", "cheapest"]) -> Recording | None:
    # This search meets states that the user's own did not, and the user's functions may fail on those.
    with suppress(Exception):
        return record_alone(view, problem, trace(problem, search), RIVAL)
    return None
