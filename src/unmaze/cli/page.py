"""`--html`: what a command finds is gathered as chapters, and saved as one page when it ends."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError, amount
from ..files import write_text
from ..problem import Problem, State
from ..results import Best, Cheapest, Partial, Result, Trace
from ..search.trace import up_to
from ..views.anytime import anytime_plot
from ..views.choice import view_of
from ..views.markup import markup
from ..views.page import PAGE, Chapter, page
from ..views.pictures import gallery, picture
from ..views.replay import (
    Method,
    anytime_replay,
    best_path,
    browsing,
    chapters,
    chapters_of,
    recorded,
    replay,
)
from ..views.solutions import Examples
from ..views.text import unproved
from ..views.view import View
from .looks import FileLooks, with_looks

MOST_CHAPTERS, MOST_STEPS = 100, 5 * PAGE.steps
FUNCTIONS = "heuristic", "maximize", "minimize", "bound", "dominance"
DOCTYPE = b"<!doctype html"


class PageWriter:
    """Collects the chapters of a command, and saves them as one page."""

    def __init__(self, path: str, other_files: Iterable[str | None]) -> None:
        require_writable(path, other_files)
        self.path = path
        self.chapters: list[Chapter] = []
        self.titles: dict[str, None] = {}
        self.note: str | None = None
        self.question: str | None = None
        """The title for a problem of the user's own, which has no name."""
        self.looks = FileLooks()

    @with_looks
    def add_result(self, result: Result, with_search: bool | None = False, line: int | None = None) -> None:
        if self.has_space():
            self.add(result.problem, chapters_of(result, with_search), line)

    @with_looks
    def add_states(
        self, problem: Problem, headline: str, states: Sequence[State], searched_to: int | None = 0
    ) -> None:
        """Add a gallery of states. Also replay backtracking to `searched_to` solutions, unless that is 0."""
        if self.has_space():
            recordings = replay(problem, "backtrack", searched_to) if searched_to != 0 else []
            view, which = view_of(problem), f"the {len(states)} that are shown below"
            recordings += browsing(view, Examples(states, which), recordings) if recordings else []
            self.add(problem, chapters(recordings, headline, gallery(view, states), has_answer=True))

    @with_looks
    def add_trace(self, trace: Trace, solutions: int | None) -> None:
        steps = up_to(solutions, trace._again())
        self.add(trace.problem, chapters(recorded(view_of(trace.problem), trace.problem, steps)))

    @with_looks
    def add_stop(
        self,
        why: str,
        partial: Partial,
        problem: Problem,
        method: Method | None,
        options: dict[str, Any],
        line: int | None,
    ) -> None:
        if not self.has_space():
            return
        headline, state, best = why, problem.start, partial.best
        limits = {name: options.get(name) for name in ("max_depth", "max_nodes")}
        if method and best:
            recordings = anytime_replay(best, **limits)
        else:
            functions = {name: options[name] for name in FUNCTIONS if name in options}
            recordings = replay(problem, method, **functions, **limits) if method else []
        if isinstance(best, Cheapest) or (best and partial.cost is None):
            measure = "cost" if isinstance(best, Cheapest) else "value"
            headline += f". The best so far has a {measure} of {amount(getattr(best, measure))}"
            headline += f", {unproved(partial)}"
            recordings[:0] = best_path(best)
            state = best.solution if isinstance(best, Best) else state
        figures = markup(
            anytime_plot(best) if best else None, None if recordings else picture(view_of(problem), state)
        )
        self.add(problem, chapters(recordings, headline, figures), line)

    def add_invalid(self, error: InputError, line: int) -> None:
        if self.has_space():
            self.chapters.append(Chapter(f"line {line}: invalid", str(error)))

    def has_space(self) -> bool:
        steps = sum(len(chapter.recording.steps) for chapter in self.chapters if chapter.recording)
        if len(self.chapters) >= MOST_CHAPTERS or steps >= MOST_STEPS:
            self.note = "The page is full, and leaves out the later boards."
        return self.note is None

    def add(self, problem: Problem, parts: list[Chapter], line: int | None = None) -> None:
        title = view_of(problem).title
        self.titles[self.question if self.question and title == View.title else title] = None
        place = "" if line is None else f"line {line}: "
        self.chapters += [part._replace(title=place + part.title) for part in parts]

    def save(self) -> None:
        if self.titles:
            title, *others = self.titles
            write_text(self.path, page(self.chapters, title + " and others" * bool(others), self.note))


def require_writable(name: str, other_files: Iterable[str | None]) -> None:
    """Check that the page can safely be written, before a search that may be long."""
    if name in ("", "-"):
        raise InputError("--html takes the name of a file")
    path = Path(os.path.realpath(name))
    if any(other and os.path.realpath(other) == str(path) for other in other_files):
        raise InputError(f"--html would write over {name!r}, which this command reads")
    if os.path.isfile(path) and path.suffix.lower() not in (".html", ".htm") and not may_be_page(path):
        raise InputError(
            f"--html would write over {name!r}, which is no page: delete it, or use another name"
        )
    if os.path.isdir(path) or not os.path.isdir(path.parent):
        why = "it is a folder" if os.path.isdir(path) else "its folder does not exist"
        raise InputError(f"cannot write {name!r}: {why}")
    if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
        raise InputError(f"cannot write {name!r}: permission denied")


def may_be_page(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(DOCTYPE)).lower() in (b"", DOCTYPE)
    return False
