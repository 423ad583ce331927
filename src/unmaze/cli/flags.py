"""The flags that commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import click

from ..errors import InputError
from ..runtime.options import CHECKS, ENGINES
from ..views.terminal import Film
from .output import Output, is_closed_pipe

DELAY, LONGEST_DELAY = 0.25, 60

Command: TypeAlias = Callable[..., int]
Flag: TypeAlias = Callable[[Command], Command]


def together(*flags: Flag) -> Flag:
    def add(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return add


def gathered(command: Command) -> Command:
    """Hand a command the verbs' options as `options`, and the way to print as `output`."""

    @wraps(command)
    def gather(as_json: bool, stats: bool, html: str | None = None, **given: Any) -> int:
        options = {name: value for name in CHECKS if (value := given.pop(name, None)) is not None}
        if html is None:
            return command(output=Output(as_json, stats), options=options, **given)
        from .page import PageWriter

        page = PageWriter(html, other_files=[given.get("file"), options.get("checkpoint"), "/dev/stdin"])
        try:
            return command(output=Output(as_json, stats, page), options=options, **given)
        except OSError as error:
            if is_closed_pipe(error):
                fate = "is cut short" if page.titles else "is not written"
                Output().note(f"the output was closed before the end, so {html!r} {fate}")
            raise
        finally:
            page.save()

    return gather


def timed(command: Command) -> Command:
    """Hand a command the `delay` between frames, which is `None` unless it is to animate."""

    @wraps(command)
    def time(animate: bool, delay: float | None, **given: Any) -> int:
        if delay is not None and not 0 <= delay <= LONGEST_DELAY:
            raise InputError(f"--delay must be from 0 to {LONGEST_DELAY} seconds, not {delay:g}")
        return command(delay=DELAY if animate and delay is None else delay, **given)

    return time


def film_for(trace: bool, delay: float | None) -> Film | None:
    """The film that shows the steps of a search, if a flag asks for them."""
    return Film(delay) if trace or delay is not None else None


def for_trace(options: dict[str, Any]) -> dict[str, Any]:
    """The options for a trace, which shares only the engine and the limits with the real search."""
    return {
        name: options[name]
        for name in ("engine", "timeout", "max_nodes", "max_depth", "memory")
        if name in options
    }


json_flag = click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each answer.")
with_goal = click.option(
    "--goal", default="last", metavar="last|first|spiral|BOARD", help="A usual order, or a whole board."
)
searching = together(
    click.option(
        "--engine", type=click.Choice(ENGINES), help="The interpreter or compiled code.  [default: auto]"
    ),
    click.option("--workers", type=int, metavar="N", help="Threads.  [default: all cores]"),
    click.option("--timeout", type=float, metavar="SECONDS", help="Stop after this long."),
    click.option("--max-nodes", type=int, metavar="N", help="Stop after this many nodes."),
    click.option("--max-depth", type=int, metavar="N", help="Cut deeper branches."),
    click.option("--memory", metavar="SIZE", help="Stop before using more, such as 2GB."),
    click.option("--progress/--no-progress", default=None, help="A bar, on a terminal."),
    click.option("--stats", is_flag=True, help="Add nodes, time, overhead and engine."),
    json_flag,
    gathered,
)

long_running = together(
    click.option("--checkpoint", metavar="PATH", help="Save there, and resume from there."),
    click.option("--checkpoint-every", type=float, metavar="SECONDS", help="[default: 60]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)
spilling = click.option("--disk", metavar="FOLDER", help="Go on in this folder when memory is full.")
counting = together(
    click.option("--estimate", is_flag=True, help="Only guess the count, and how long it would take."),
    click.option("--seed", type=int, metavar="S", help="Make the random choices repeatable."),
    long_running,
)
draw_count = click.option(
    "--count", "draws", type=int, metavar="K", help="Draw K solutions at random.  [default: 1]"
)
drawing = together(
    draw_count, click.option("--seed", type=int, metavar="S", help="Make the draws repeatable.")
)
with_page = click.option("--html", metavar="FILE", help="Also write a page that shows it, for a browser.")
tracing = together(
    click.option("--trace", is_flag=True, help="Show every step of the search."),
    click.option("--animate", is_flag=True, help="On a terminal, draw each board in the place of the last."),
    click.option("--delay", type=float, metavar="SECONDS", help=f"Animate at this pace.  [default: {DELAY}]"),
    timed,
)
limiting = click.option("--limit", type=click.IntRange(min=0), metavar="K", help="Stop after K solutions.")
