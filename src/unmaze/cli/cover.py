"""`unmaze cover`."""

from functools import partial
from typing import Any

import click

from ..cover import Cover
from ..views import cover as view
from . import backtracking
from .backtracking import Style
from .flags import counting, limiting, searching, together, with_page
from .output import Output


@click.group()
def cover() -> None:
    """Exact cover, from one of Knuth's .dlx files; - is standard input."""


with_file = together(click.argument("file"), with_page, searching)


def style(problem: Cover) -> Style:
    return Style(
        partial(view.solution, problem), "\n", lambda chosen: {"options": view.names(problem, chosen)}
    )


@cover.command()
@with_file
def solve(file: str, output: Output, options: dict[str, Any]) -> int:
    """Print the options of one solution."""
    problem = Cover.read(file)
    return backtracking.solve(problem, style(problem), output, options)


@cover.command("list")
@limiting
@with_file
def list_all(file: str, limit: int | None, output: Output, options: dict[str, Any]) -> int:
    """Print every solution, with an empty line between two."""
    problem = Cover.read(file)
    return backtracking.list_all(problem, style(problem), limit, output, options)


@cover.command()
@counting
@with_file
def count(file: str, output: Output, options: dict[str, Any], **how: Any) -> int:
    """Count the solutions."""
    return backtracking.count(Cover.read(file), output, options, **how)
