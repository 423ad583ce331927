"""A command's output and exit status. Answers go to stdout, as text or JSON lines, and notes to stderr."""

from __future__ import annotations

import errno
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields
from time import perf_counter
from typing import TYPE_CHECKING, Any, TextIO

from ..errors import InputError, NotCompiled, plural, printable, printable_lines
from ..problem import Problem, State
from ..results import Best, Census, Event, Partial, PruningEvent, Result, Stopped
from ..runtime.progress import announce, standing
from ..views.terminal import Film, has_colour
from ..views.text import known_labels, layer_table, statistics
from .records import as_json

if TYPE_CHECKING:
    from ..views.replay import Method
    from .page import PageWriter

DONE, NONE, INVALID, STOPPED, FAILED, INTERRUPTED = 0, 1, 2, 3, 4, 130
STATUS = {
    DONE: "done",
    NONE: "none",
    INVALID: "invalid",
    STOPPED: "stopped",
    FAILED: "failed",
    INTERRUPTED: "interrupted",
}
LOG_SECONDS = 1.0
PRUNING_FIELDS = "bound", "value", "record", "width", "dominator"
DISK_FAULTS = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO


@dataclass(frozen=True)
class Output:
    """Prints a command's answers, notes and errors, and adds the answers to its page, if any."""

    as_json: bool = False
    stats: bool = False
    page: PageWriter | None = None
    colour: bool = field(default_factory=has_colour)
    records: TextIO = field(default_factory=lambda: sys.stdout)
    """Where JSON goes, even while a user's own printing is sent elsewhere."""

    def text(self, text: str) -> None:
        if not self.as_json:
            print(text, flush=True)

    def record(self, status: int, **values: Any) -> int:
        if self.as_json:
            print(as_json({"status": STATUS[status], **values}), file=self.records, flush=True)
        return status

    def note(self, text: str) -> None:
        print(f"unmaze: {printable(text)}", file=sys.stderr)

    def event(self, event: Event, film: Film, frame: str) -> None:
        if self.as_json:
            cost = {} if event.cost is None else {"cost": event.cost}
            if isinstance(event, PruningEvent):
                cost |= {
                    name: value for name in PRUNING_FIELDS if (value := getattr(event, name)) is not None
                }
            print(as_json(event._asdict() | cost), file=self.records, flush=True)
        else:
            film.show(frame)

    def result(
        self,
        status: int,
        result: Result,
        without: Collection[str] = (),
        with_search: bool | None = False,
        **values: Any,
    ) -> int:
        """Finish an answer, whose text is already printed, with its statistics, its JSON and its page."""
        if self.page:
            self.page.add_result(result, with_search, values.get("line"))
        if self.stats:
            self.text(statistics(result))
        names = [f.name for f in fields(result) if f.name not in ("problem", *without) and f.name[0] != "_"]
        return self.record(status, **values, **{name: getattr(result, name) for name in names})

    def census(self, explore: Callable[[], Census], where: str, show: Callable[[State], str]) -> Census:
        """Call `explore` and print its answer; or, if it stops at a limit, the layers so far."""
        try:
            result = explore()
        except Stopped as stop:
            self.text(layer_table(stop.partial.layers or [1], self.colour))
            raise
        self.text(layer_table(result.layers, self.colour))
        self.text(f"{plural(result.total, 'state')}, at most {plural(result.depth, 'move')} {where}")
        self.text("\n".join(["farthest:", *map(show, result.farthest)]))
        return result

    @contextmanager
    def watching(
        self, problem: Problem, method: Method | None, options: dict[str, Any], line: int | None = None
    ) -> Iterator[None]:
        """Add a search to the page even if it stops at a limit, and keep the best solution of a Ctrl-C."""
        try:
            yield
        except Stopped as stop:
            if self.page:
                self.page.add_stop(str(stop), stop.partial, problem, method, options, line)
            raise
        except KeyboardInterrupt as interrupt:
            if partial := partial_of(interrupt):
                with suppress(OSError):  # the same Ctrl-C may have ended the reader of a pipe
                    self.record(INTERRUPTED, **place_of(line, None), partial=figures_of(partial))
                if self.page:
                    self.page.add_stop("interrupted", partial, problem, None, options, line)
            raise

    def crash(self, message: str) -> int:
        """Report a failure and return its exit status, even if neither stream works."""
        with suppress(OSError):
            self.note(message)
        with suppress(OSError):
            self.record(FAILED, error=message)
        return FAILED

    def failure(self, error: InputError | Stopped, line: int | None = None, name: str | None = None) -> int:
        if isinstance(error.__context__, OSError) and error.__context__.errno in DISK_FAULTS:
            return self.crash(f"failed: {error}")  # a file was not saved, through no fault of the input
        place = place_of(line, name)
        if traceback := getattr(error, "traceback", None):
            print(printable_lines(traceback.expandtabs(1)), file=sys.stderr)
        elif isinstance(error.__context__, NotCompiled):
            print(f"unmaze: {printable_lines(str(error))}", file=sys.stderr)
        else:
            self.note(f"line {line}: {error}" if line else f"{name}: {error}" if name else str(error))
        if isinstance(error, InputError):
            if self.page and line is not None:
                self.page.add_invalid(error, line)
            lines = {"traceback": traceback} if traceback else {}
            return self.record(INVALID, **place, error=str(error), **lines)
        return self.record(STOPPED, **place, reason=error.reason, partial=figures_of(error.partial))


class ImprovementLog:
    """A `progress` for a stderr that is no terminal. It writes a line when the best or the bound improves."""

    def __init__(self, quiet_seconds: float) -> None:
        self.quiet_seconds, self.due, self.last = quiet_seconds, 0.0, ""

    def __call__(self, partial: Partial) -> None:
        is_due = partial.seconds >= self.quiet_seconds and perf_counter() >= self.due
        if is_due and (text := standing(partial)) not in ("", self.last):
            self.last, self.due = text, perf_counter() + LOG_SECONDS
            with suppress(OSError):  # the answer may still have a reader
                announce(text)


def partial_of(ending: Stopped | KeyboardInterrupt) -> Partial | None:
    """How far a search came. A Ctrl-C says so only if there was a best solution."""
    return getattr(ending, "partial", None)


def figures_of(partial: Partial) -> dict[str, Any]:
    """The JSON fields of a search that did not finish."""
    every: dict[str, Any] = vars(partial) | {"gap": partial.gap}
    figures = {name: value for name, value in every.items() if value is not None}
    if best := partial.best:
        names = ("value", "solution", "path") if isinstance(best, Best) else ("cost", "length", "path")
        figures["best"] = {name: getattr(best, name) for name in names}
        figures["best"] |= {"labels": known_labels(best), "optimal": best.optimal}
    return figures


def place_of(line: int | None, name: str | None) -> dict[str, Any]:
    """The JSON fields that identify a board among the others in its file."""
    return {key: value for key, value in {"line": line, "name": name}.items() if value}


@contextmanager
def any_digits() -> Iterator[None]:
    """Lift Python's limit on the digits of a printed integer, since a count may have thousands."""
    most = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(most)


def is_closed_pipe(error: BaseException) -> bool:
    """Whether the reader of the output has closed it. Windows reports that as an invalid argument."""
    if sys.platform == "win32" and type(error) is OSError:
        return error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError)
