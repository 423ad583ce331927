"""Telling the caller how a search is going: by a callback, or by a bar on stderr or in a notebook."""

from __future__ import annotations

import sys
from collections.abc import Callable
from decimal import Context
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, Any

from ..errors import amount, printable_lines
from ..results import Partial, as_fraction
from .memory import in_units

if TYPE_CHECKING:
    from .loop import Run

QUIET_SECONDS = 1.0
CALLBACK_SECONDS, BAR_SECONDS = 0.1, 0.25
COLUMNS, BAR_COLUMNS, LONGEST_NUMBER = 80, 16, 14


class Progress:
    """A watcher that reports a run's progress, by the user's callback or by a bar."""

    def __init__(self, setting: bool | Callable[[Partial], object] | None) -> None:
        self.callback = setting if callable(setting) else None
        self.setting = setting
        self.quiet = QUIET_SECONDS * (setting is None)
        self.due = perf_counter() + self.quiet
        self.bar: Bar | None = None

    @cached_property
    def has_bar(self) -> bool:
        return self.setting is True or (self.setting is None and (in_notebook() or is_terminal()))

    @cached_property
    def tells_fallback(self) -> bool:
        return self.setting is not False and is_terminal()

    def stepped(self, run: Run[Any]) -> None:
        if run.seconds > QUIET_SECONDS and self.tells_fallback and (why := run.facts()["fallback"]):
            self.tells_fallback = False
            self.close()
            announce(f"Python does much of this search, slowly:\n{printable_lines(why)}")
        if self.callback and (perf_counter() >= self.due or run.search.done):
            self.report(run, self.callback, CALLBACK_SECONDS)
        elif perf_counter() >= self.due and not run.search.done and self.has_bar:
            self.bar = self.bar or Bar()
            self.report(run, self.bar.show, BAR_SECONDS)

    def report(self, run: Run[Any], show: Callable[[Partial], object], interval: float) -> None:
        """Show the progress. Computing it takes longer on a deep path, so reports are then less frequent."""
        began = perf_counter()
        figures = run.partial()
        interval = max(interval, 5 * (perf_counter() - began))
        show(figures)
        self.due = perf_counter() + interval

    def close(self) -> None:
        """Take the bar down. If the search goes on, the bar comes back after a pause."""
        if not self.callback:
            self.due = perf_counter() + max(self.quiet, BAR_SECONDS)
        if self.bar:
            self.bar.close()
            self.bar = None


def in_notebook() -> bool:
    return "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def is_terminal() -> bool:
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):  # there is no stream, or it is closed, or it can only write
        return False


def announce(text: str) -> None:
    """Print a line on stderr, even if it is not a terminal. Any progress bar is redrawn below it."""
    if sys.stderr is not None:
        print("\r\x1b[K" * is_terminal() + f"unmaze: {text}", file=sys.stderr, flush=True)


class Bar:
    """A progress bar, on stderr or in a notebook's cell."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        self.live = self.cell = None
        if in_notebook():
            self.cell = sys.modules["IPython"].display.display({"text/plain": ""}, raw=True, display_id=True)
        else:
            console, redirect = Console(stderr=True), {"redirect_stdout": False, "redirect_stderr": False}
            self.live = Live(console=console, auto_refresh=False, transient=True, **redirect)  # type: ignore[arg-type]
            self.live.start()

    def show(self, figures: Partial) -> None:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        line = Table.grid(padding=(0, 1))
        total = None if figures.share is None else 1
        bar = ProgressBar(total, figures.share or 0, width=BAR_COLUMNS)
        line.add_row(bar, Text(summary(figures), no_wrap=True))
        if self.live:
            self.live.update(line, refresh=True)
        elif self.cell:
            self.cell.update(line)

    def close(self) -> None:
        if self.live:
            self.live.stop()
        elif self.cell:
            self.cell.update({"text/plain": ""}, raw=True)


def summary(figures: Partial) -> str:
    """The text beside the bar."""
    speed = f"{rounded(figures.nodes / max(figures.seconds, 1e-9))} nodes/s"
    stored = [f"{figures.nodes:,} states", in_units(figures.memory)]
    stored += [f"{in_units(figures.disk)} on disk"] * (figures.disk > 0)
    found = [] if figures.found is None else [f"{figures.found:,} found"]
    done, left = [], []
    if share := figures.share:
        done, left = [f"{share:.1%}"], [f"{duration(figures.seconds * (1 / share - 1))} left"]
    if figures.layers is not None:
        return ", ".join([*done, f"depth {len(figures.layers) - 1}", *stored, speed, *found, *left])
    if not (known := standing(figures)):
        return ", ".join([*done, speed, *found, *left])
    done = [f"{text} done" for text in done]
    for part in *done, *left, *stored * (figures.cost is not None and share is None), speed, *found:
        if len(longer := f"{known}, {part}") < COLUMNS - BAR_COLUMNS:
            known = longer
    return known


def standing(figures: Partial) -> str:
    """The best so far, the bound and the gap, in a few words. The text is empty if none is known."""
    value, bound = figures._bracket
    if value is None:
        name = "bound" if figures.cost is None else "cost at least"
        return "" if bound is None else f"{name} {briefly(bound)}"
    best = f"best so far {briefly(value)}"
    return best if figures.gap is None else f"{best}, bound {briefly(bound)}, gap {percent(figures.gap)}"


def briefly(number: Any) -> str:
    if len(text := amount(number)) <= LONGEST_NUMBER:
        return text
    exact = as_fraction(number)
    return f"{Context(prec=7).divide(exact.numerator, exact.denominator):g}"


def percent(gap: float) -> str:
    return "<0.1%" if 0 < gap < 0.001 else f"{gap:.1%}"


def rounded(number: float) -> str:
    return in_units(number).removesuffix("B").replace(" ", "")


def duration(seconds: float) -> str:
    for unit, length in ("years", 31_557_600), ("days", 86_400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:.3g} {unit}"
    if 0 < seconds < 0.01:
        return f"{max(seconds * 1000, 0.001):.2g} ms"
    return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
