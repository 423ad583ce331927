"""`unmaze cover`."""

from functools import partial, wraps
from typing import Any

import click

from ..puzzles.cover import Cover
from ..views import cover as view
from .backtracking import Backtracking
from .flags import Command, counting, drawing, film_for, limiting, searching, together, tracing, with_page
from .looks import tiling_in_colour
from .output import any_digits


@click.group()
def cover() -> None:
    """Exact cover, from one of Knuth's .dlx files or a matrix of 0 and 1; - is standard input."""


def with_problem(command: Command) -> Command:
    """Hand a command the `Backtracking` for the problem in the file."""

    @wraps(command)
    def build(
        file: str, header: bool | None, index: bool | None, trace: bool, delay: float | None, **rest: Any
    ) -> int:
        problem, output, options = Cover.read(file, header, index), rest.pop("output"), rest.pop("options")
        if shortage := problem._shortage():
            output.note(shortage)
        search = Backtracking(problem, output, options, partial(view.solution, problem), "\n")
        if output.colour and not output.as_json and (tiling := tiling_in_colour(problem)):
            search.draw = lambda chosen: f"{view.solution(problem, chosen)}\n{tiling(chosen)}"
        search.more = lambda chosen: {"options": view.names(problem, chosen)}
        search.film, search.frame = film_for(trace, delay), partial(view.step, problem)
        with any_digits():
            return command(search, **rest)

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


@cover.command()
@with_file
def solve(search: Backtracking) -> int:
    """Print the options of one solution."""
    return search.solve()


@cover.command("list")
@limiting
@with_file
def list_all(search: Backtracking, limit: int | None) -> int:
    """Print every solution, with an empty line between two."""
    return search.list_all(limit)


@cover.command()
@counting
@with_file
def count(search: Backtracking, **how: Any) -> int:
    """Count the solutions."""
    return search.count(**how)


@cover.command()
@drawing
@with_file
def sample(search: Backtracking, draws: int | None, seed: int | None) -> int:
    """Print solutions that are drawn at random, each as likely as any other."""
    return search.sample(draws, seed)
