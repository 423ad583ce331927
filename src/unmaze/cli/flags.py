"""The flags that commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import click

from ..runtime.options import CHECKS, ENGINES
from .output import Output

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
    def gather(as_json: bool, stats: bool, **given: Any) -> int:
        options = {name: value for name in CHECKS if (value := given.pop(name, None)) is not None}
        return command(output=Output(as_json, stats), options=options, **given)

    return gather


def for_trace(options: dict[str, Any]) -> dict[str, Any]:
    """A trace is shown beside the search that gives the answer, and shares only its limits."""
    return {
        name: options[name]
        for name in ("engine", "timeout", "max_nodes", "max_depth", "memory")
        if name in options
    }


json_flag = click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each answer.")
with_goal = click.option(
    "--goal", default="last", metavar="last|first|BOARD", help="Where the blank ends, or a whole board."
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
    click.option("--stats", is_flag=True, help="Add nodes, time and engine."),
    json_flag,
    gathered,
)

counting = together(
    click.option("--estimate", is_flag=True, help="Only guess the count, and how long it would take."),
    click.option("--seed", type=int, metavar="S", help="Make the estimate repeatable."),
    click.option("--checkpoint", metavar="FILE", help="Save to this file, and resume from it."),
    click.option("--checkpoint-every", type=float, metavar="SECONDS", help="[default: 60]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)
tracing = click.option("--trace", is_flag=True, help="Show every step of the search.")
limiting = click.option("--limit", type=click.IntRange(min=0), metavar="K", help="Stop after K solutions.")
