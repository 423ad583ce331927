"""`unmaze queens`."""

import re
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import click

from .. import verbs
from ..errors import InputError, quoted
from ..queens import Queens
from ..queens.geometry import Square
from ..views import queens as view
from . import backtracking
from .flags import Command, counting, for_trace, limiting, searching, together, tracing
from .output import Output


@click.group()
def queens() -> None:
    """Put N queens on an N-by-N board so that no two attack each other."""


def square(flag: str, text: str) -> Square:
    if not (pair := re.fullmatch(r"[\s(]*(-?\d{1,18})\s*,\s*(-?\d{1,18})[\s)]*", text)):
        raise InputError(f"{flag} takes a square as ROW,COL, such as 0,3, not {quoted(text)}")
    return int(pair[1]), int(pair[2])


def with_problem(command: Command) -> Command:
    """Hand a command the `problem` that the flags describe, and follow its statistics with a yardstick."""

    @wraps(command)
    def build(n: int, at: list[str], block: list[str], unique: bool, output: Output, **rest: Any) -> int:
        placed, blocked = [square("--at", text) for text in at], [square("--block", text) for text in block]
        problem = Queens(n, placed=placed, blocked=blocked, unique=unique)
        status = command(problem=problem, output=output, **rest)
        if output.stats:
            output.text(view.blind_search(problem.n))
        return status

    return build


board_flags = together(
    click.argument("n", type=int, default=8),
    click.option("--at", multiple=True, metavar="R,C", help="Put a queen on this square, counted from 0."),
    click.option("--block", multiple=True, metavar="R,C", help="Keep queens off this square."),
    click.option("--unique", is_flag=True, help="Take rotations and reflections of a solution as one."),
    click.option("--format", "style", type=click.Choice(["board", "binary", "columns"]), default="board"),
    tracing,
    searching,
    with_problem,
)


@queens.command()
@board_flags
def solve(problem: Queens, style: str, trace: bool, output: Output, options: dict[str, Any]) -> int:
    """Draw the first solution. N is 8 unless given."""
    if trace:
        show_trace(problem, style, 1, output, options)
    return backtracking.solve(problem, drawing(problem, style), output, options)


@queens.command("list")
@limiting
@board_flags
def list_all(
    problem: Queens, style: str, trace: bool, limit: int | None, output: Output, options: dict[str, Any]
) -> int:
    """Draw every solution, as it is found."""
    if trace and limit != 0:
        show_trace(problem, style, limit, output, options)
    return backtracking.list_all(problem, drawing(problem, style), limit, output, options)


@queens.command()
@counting
@board_flags
def count(
    problem: Queens, style: str, trace: bool, output: Output, options: dict[str, Any], **how: Any
) -> int:
    """Count the solutions."""
    if trace:
        show_trace(problem, style, None, output, options)
    return backtracking.count(problem, output, options, **how)


def drawing(problem: Queens, style: str) -> Callable[[Any], str]:
    return partial(view.board, problem, style=style)


def show_trace(
    problem: Queens, style: str, limit: int | None, output: Output, options: dict[str, Any]
) -> None:
    """Show each step, up to the solution numbered `limit`."""
    found = 0
    for event in verbs.trace(problem, **for_trace(options)):
        output.event(event, view.step(problem, event, style))
        found += event.kind == "solution"
        if found == limit:
            return
