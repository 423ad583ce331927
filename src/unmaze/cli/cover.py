"""`unmaze cover`."""

from functools import partial, wraps
from typing import Any

import click

from ..puzzles.cover import Cover
from ..views import cover as view
from ..views.terminal import Film
from . import backtracking
from .backtracking import Style
from .flags import Command, counting, limiting, searching, together, tracing, with_page
from .output import Output


@click.group()
def cover() -> None:
    """Exact cover, from one of Knuth's .dlx files or a matrix of 0 and 1; - is standard input."""


def with_problem(command: Command) -> Command:
    """Hand a command the `problem` in the file, and the `film` for its trace, if any."""

    @wraps(command)
    def build(
        file: str, header: bool | None, index: bool | None, trace: bool, delay: float | None, **rest: Any
    ) -> int:
        problem = Cover.read(file, header, index)
        if shortage := problem._shortage():
            rest["output"].note(shortage)
        return command(problem=problem, film=Film(delay) if trace or delay is not None else None, **rest)

    return build


with_file = together(
    click.argument("file"),
    click.option("--header/--no-header", default=None, help="Whether a matrix's first row is labels."),
    click.option("--index/--no-index", default=None, help="Whether a matrix's first column is labels."),
    tracing,
    with_page,
    searching,
    with_problem,
)


def style(problem: Cover) -> Style:
    return Style(
        partial(view.solution, problem), "\n", lambda chosen: {"options": view.names(problem, chosen)}
    )


@cover.command()
@with_file
def solve(problem: Cover, film: Film | None, output: Output, options: dict[str, Any]) -> int:
    """Print the options of one solution."""
    if film:
        backtracking.show_trace(problem, partial(view.step, problem), 1, film, output, options)
    return backtracking.solve(problem, style(problem), output, options)


@cover.command("list")
@limiting
@with_file
def list_all(
    problem: Cover, film: Film | None, limit: int | None, output: Output, options: dict[str, Any]
) -> int:
    """Print every solution, with an empty line between two."""
    if film:
        backtracking.show_trace(problem, partial(view.step, problem), limit, film, output, options)
    return backtracking.list_all(problem, style(problem), limit, output, options)


@cover.command()
@counting
@with_file
def count(problem: Cover, film: Film | None, output: Output, options: dict[str, Any], **how: Any) -> int:
    """Count the solutions."""
    if film:
        backtracking.show_trace(problem, partial(view.step, problem), None, film, output, options)
    return backtracking.count(problem, output, options, **how)
