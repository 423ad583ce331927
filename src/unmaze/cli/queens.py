"""`unmaze queens`."""

import re
from functools import partial, wraps
from typing import Any

import click

from ..errors import InputError, quoted
from ..files import read_text
from ..puzzles.queens import Queens
from ..puzzles.queens.geometry import Square
from ..puzzles.queens.parts import QueensPart
from ..puzzles.queens.reader import QueensFile, read_instance
from ..views import queens as view
from ..views.terminal import Film
from . import backtracking
from .flags import Command, counting, limiting, searching, together, tracing, with_page
from .output import Output


@click.group()
def queens() -> None:
    """Put N queens on an N-by-N board so that no two attack each other."""


def square(flag: str, text: str) -> Square:
    if not (pair := re.fullmatch(r"[\s(]*(-?\d{1,18})\s*,\s*(-?\d{1,18})[\s)]*", text)):
        raise InputError(f"{flag} takes a square as ROW,COL, such as 0,3, not {quoted(text)}")
    return int(pair[1]), int(pair[2])


def with_problem(command: Command) -> Command:
    """Hand a command the `problem` that the flags describe. `--stats` also gets the unpruned size."""

    @wraps(command)
    def build(
        n: int | None,
        file: str | None,
        at: list[str],
        block: list[str],
        unique: bool,
        style: str | None,
        trace: bool,
        delay: float | None,
        **rest: Any,
    ) -> int:
        given = read_instance(read_text(file)) if file else QueensFile(8 if n is None else n, [], [])
        size, placed, blocked = given
        if n not in (None, size):
            raise InputError(f"N is {n}, but the file's board has {size} rows")
        placed, blocked = (
            placed + [square("--at", t) for t in at],
            blocked + [square("--block", t) for t in block],
        )
        problem, output = Queens(size, placed=placed, blocked=blocked, unique=unique), rest["output"]
        if size > view.LARGEST_DRAWN and style in view.MARKS:
            raise InputError(
                f"a board is drawn with at most {view.LARGEST_DRAWN:,} rows: use --format columns"
            )
        style = style or ("board" if size <= view.LARGEST_BY_DEFAULT else "columns")
        film = Film(delay) if trace or delay is not None else None
        status = command(problem=problem, style=style, film=film, **rest)
        if output.stats:
            output.text(view.blind_search(problem.n))
        return status

    return build


board_flags = together(
    click.argument("n", type=int, required=False),
    click.option("--file", metavar="INSTANCE", help="A CSPLib .param file, JSON, or a board drawn in text."),
    click.option("--at", multiple=True, metavar="R,C", help="Put a queen on this square, counted from 0."),
    click.option("--block", multiple=True, metavar="R,C", help="Keep queens off this square."),
    click.option("--unique", is_flag=True, help="Take rotations and reflections of a solution as one."),
    click.option("--format", "style", type=click.Choice(["board", "binary", "columns"])),
    tracing,
    with_page,
    searching,
    with_problem,
)


@queens.command()
@board_flags
def solve(problem: Queens, style: str, film: Film | None, output: Output, options: dict[str, Any]) -> int:
    """Draw the first solution. N is 8 unless given."""
    if film:
        backtracking.show_trace(problem, frames(problem, style, output), 1, film, output, options)
    return backtracking.solve(problem, drawing(problem, style, output), output, options)


@queens.command("list")
@limiting
@board_flags
def list_all(
    problem: Queens, style: str, film: Film | None, limit: int | None, output: Output, options: dict[str, Any]
) -> int:
    """Draw every solution, as it is found."""
    if film:
        backtracking.show_trace(problem, frames(problem, style, output), limit, film, output, options)
    return backtracking.list_all(problem, drawing(problem, style, output), limit, output, options)


@queens.command()
@counting
@click.option(
    "--part", metavar="I/K", help="Count only part I, from 1, of K fixed parts that sum to the count."
)
@board_flags
def count(
    problem: Queens,
    part: str | None,
    style: str,
    film: Film | None,
    output: Output,
    options: dict[str, Any],
    **how: Any,
) -> int:
    """Count the solutions."""
    if part is not None:
        if film or output.page:
            raise InputError("--part has no steps to show, so it cannot go with --trace or --html")
        problem = part_of(problem, part)
    if film:
        backtracking.show_trace(problem, frames(problem, style, output), None, film, output, options)
    return backtracking.count(problem, output, options, **how)


def part_of(whole: Queens, text: str) -> Queens:
    if not (pair := re.fullmatch(r"\s*(\d{1,18})\s*/\s*(\d{1,18})\s*", text)):
        raise InputError(f"--part takes I/K, such as 3/100, not {quoted(text)}")
    if whole.placed or whole.blocked or whole.unique:
        raise InputError("--part is for all the solutions of an empty board: no --at, --block or --unique")
    return QueensPart(whole.n, int(pair[1]), int(pair[2]))


def drawing(problem: Queens, style: str, output: Output) -> backtracking.Style:
    draw = partial(view.board, problem, style=style, colour=output.colour)
    return backtracking.Style(draw, "\n" * (style != "columns"))


def frames(problem: Queens, style: str, output: Output) -> backtracking.Frame:
    return partial(view.step, problem, style=style, colour=output.colour)
