"""`html`: a page for a result or a trace. A result keeps no steps, so its search is traced again here."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from .errors import InputError, quoted
from .files import FileName, write_text
from .problem import Problem
from .results import Census, Count, Event, First, Result, Shortest, ShortestCount, Trace
from .runtime.options import Options
from .search.trace import BreadthStory, events, up_to
from .sliding.routes import Slides
from .verbs import trace
from .views.answers import answer
from .views.choice import view_of
from .views.markup import Markup
from .views.page import PAGE, Chapter, page
from .views.recording import Recording, record_path, record_search
from .views.view import View

Method: TypeAlias = Literal["backtrack", "bfs", "explore"]

NAMES = {"backtrack": "backtracking", "bfs": "breadth-first search", "path": "the solution"}


def html(
    result_or_trace: Result | Iterable[Event], path: FileName | None = None, *, title: str | None = None
) -> str:
    """One page, which works offline, that plays a search or a solution. With a `path`, it is also saved."""
    shown = result_or_trace
    if isinstance(shown, Result):
        view, parts = view_of(shown.problem), chapters_of(shown)
    elif isinstance(shown, Trace):
        view = view_of(shown.problem)
        parts = chapters([record_search(view, shown._again(), PAGE)])
    elif isinstance(shown, Iterable) and not isinstance(shown, str):
        view = View()
        parts = chapters([record_search(view, shown, PAGE)])
    else:
        raise InputError(f"html takes the result of a verb, or a trace, not {quoted(shown)}")
    text = page(parts, view.title if title is None else str(title))
    if path is not None:
        write_text(path, text)
    return text


def chapters_of(result: Result, with_search: bool | None = None) -> list[Chapter]:
    """The search and the path. By default, a path's search is played if it was breadth-first."""
    problem, view = result.problem, view_of(result.problem)
    recordings = []
    match result:
        case First():
            recordings = replay(problem, "backtrack", solutions=1, max_depth=result._max_depth)
        case Count():
            recordings = replay(problem, "backtrack")
        case Census():
            recordings = replay(problem, "explore")
        case ShortestCount():
            recordings = replay_layers(problem, result.length)
        case Shortest() | Slides():
            if result.layers if with_search is None else with_search:
                recordings = replay_layers(problem, result.length)
            if result.path:
                comes_first = view.board is not None and not with_search
                recordings.insert(0 if comes_first else 1, record_path(view, result.path, PAGE))
    return chapters(recordings, *answer(result, view))


def chapters(recordings: list[Recording], headline: str = "", figures: Markup | None = None) -> list[Chapter]:
    played = [Chapter(NAMES[recording.search], headline, figures, recording) for recording in recordings]
    return played or [Chapter("the answer", headline, figures)]


def replay(problem: Problem, method: Method, solutions: int | None = None, **limits: Any) -> list[Recording]:
    """The plain search, up to so many solutions."""
    traced = problem
    if method == "explore":
        traced, method = Problem(problem.start, problem.moves, key=problem.key), "bfs"
    return recorded(problem, up_to(solutions, trace(traced, method, **limits)))


def replay_layers(problem: Problem, length: int | None) -> list[Recording]:
    """The breadth-first search that found a goal so many moves away."""
    return recorded(problem, events(BreadthStory(problem, None, length), Options.of("trace", {})))


def recorded(problem: Problem, steps: Iterable[Event]) -> list[Recording]:
    """The steps; or nothing, if this problem's search is not worth playing."""
    view = view_of(problem)
    return [record_search(view, steps, PAGE)] if view.is_replayed else []
