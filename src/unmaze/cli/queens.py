"""`unmaze queens`."""

import re
from functools import partial, wraps
from typing import Any, cast

import click

from ..errors import InputError, quoted
from ..files import read_text
from ..puzzles.queens import Queens
from ..puzzles.queens.geometry import Square
from ..puzzles.queens.parts import QueensPart
from ..puzzles.queens.reader import QueensFile, read_instance
from ..views import queens as view
from .backtracking import Backtracking
from .flags import Command, counting, drawing, film_for, limiting, searching, together, tracing, with_page


@click.group()
def queens() -> None:
    """Put N queens on an N-by-N board so that no two attack each other."""


def square(flag: str, text: str) -> Square:
    if not (pair := re.fullmatch(r"[\s(]*(-?\d{1,18})\s*,\s*(-?\d{1,18})[\s)]*", text)):
        raise InputError(f"{flag} takes a square as ROW,COL, such as 0,3, not {quoted(text)}")
    return int(pair[1]), int(pair[2])


def with_problem(command: Command) -> Command:
    """Hand a command the `Backtracking` that the flags describe. `--stats` adds the unpruned size."""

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
        placed = placed + [square("--at", text) for text in at]
        blocked = blocked + [square("--block", text) for text in block]
        problem, output = Queens(size, placed=placed, blocked=blocked, unique=unique), rest.pop("output")
        if size > view.LARGEST_DRAWN and style in view.MARKS:
            raise InputError(
                f"a board is drawn with at most {view.LARGEST_DRAWN:,} rows: use --format columns"
            )
        style = style or ("board" if size <= view.LARGEST_BY_DEFAULT else "columns")
        draw = partial(view.board, problem, style=style, colour=output.colour)
        search = Backtracking(problem, output, rest.pop("options"), draw, "\n" * (style != "columns"))
        search.film = film_for(trace, delay)
        search.frame = partial(view.step, problem, style=style, colour=output.colour)
        status = command(search, **rest)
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
def solve(search: Backtracking) -> int:
    """Draw the first solution. N is 8 unless given."""
    return search.solve()


@queens.command("list")
@limiting
@board_flags
def list_all(search: Backtracking, limit: int | None) -> int:
    """Draw every solution, as it is found."""
    return search.list_all(limit)


@queens.command()
@counting
@click.option(
    "--part", metavar="I/K", help="Count only part I, from 1, of K fixed parts that sum to the count."
)
@board_flags
def count(search: Backtracking, part: str | None, **how: Any) -> int:
    """Count the solutions."""
    if part is not None:
        if search.film or search.output.page:
            raise InputError("--part has no steps to show, so it cannot go with --trace or --html")
        search.problem = part_of(cast(Queens, search.problem), part)
    return search.count(**how)


@queens.command()
@drawing
@board_flags
def sample(search: Backtracking, draws: int | None, seed: int | None) -> int:
    """Draw random solutions, each as likely as any other."""
    return search.sample(draws, seed)


def part_of(whole: Queens, text: str) -> Queens:
    if not (pair := re.fullmatch(r"\s*(\d{1,18})\s*/\s*(\d{1,18})\s*", text)):
        raise InputError(f"--part takes I/K, such as 3/100, not {quoted(text)}")
    if whole.placed or whole.blocked or whole.unique:
        raise InputError("--part is for all the solutions of an empty board: no --at, --block or --unique")
    return QueensPart(whole.n, int(pair[1]), int(pair[2]))
