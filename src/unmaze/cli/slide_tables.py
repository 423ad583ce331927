"""`unmaze slide tables`."""

import re
from pathlib import Path
from typing import Any

import click

from ..cache import cache_folder
from ..errors import InputError, printable
from ..files import DRAFT, is_signed
from ..puzzles.sliding.ida_star import TABLE_CELLS
from ..puzzles.sliding.model import goal_tiles
from ..puzzles.sliding.orientation import Orientation
from ..puzzles.sliding.reader import read_shape
from ..puzzles.sliding.solver import SMALL_CELLS
from ..runtime.loop import Run
from ..runtime.memory import in_units
from ..runtime.options import Options
from .flags import json_flag, searching, together, with_goal
from .output import DONE, Output

TABLE = re.compile(r"\d+x\d+-(moves\d+|blank\d+-([\d_]+|small|large))\.table\d")
"""The names that any release has given to its tables. Other files in their folder are the user's."""


@click.group()
def tables() -> None:
    """The pattern tables that make optimal solving quick. They are built when needed, or here."""


@tables.command()
@click.argument("size", metavar="[RxC]", default="4x4")
@with_goal
@searching
def build(size: str, goal: str, output: Output, options: dict[str, Any]) -> int:
    """Build the largest tables for a board, by default 4x4."""
    shape = read_shape(size)
    if shape.is_line or not SMALL_CELLS < shape.cells <= TABLE_CELLS:
        raise InputError(
            f"tables are for boards of 9 to 25 cells in two or more rows and columns, not {shape}"
        )
    from ..puzzles.sliding.table_policy import TableBuild, choices

    orientation, checked = Orientation(shape, goal_tiles(shape, goal)), Options.of("tables build", options)
    wanted = choices(orientation.shape, orientation.home)[-1]
    Run(checked, lambda native, _: TableBuild(wanted, checked), large=True).finish()
    return max(show(path, output) for path in sorted(wanted.paths))


choosing = together(click.argument("size", metavar="[RxC]", required=False), with_goal, json_flag)


def stored(size: str | None) -> list[Path]:
    """The tables of a size, for every goal, with any that a crash left unfinished."""
    shape = size and read_shape(size)
    name = f"{min(shape.rows, shape.cols)}x{max(shape.rows, shape.cols)}" if shape else "*"
    paths = cache_folder().glob(f"tables/{name}-*.table*")
    return sorted(p for p in paths if TABLE.fullmatch(p.name) or (p.suffix == DRAFT and is_signed(p.name)))


def show(path: Path, output: Output) -> int:
    output.text(f"{printable(str(path))}  {in_units(path.stat().st_size)}")
    return output.record(DONE, file=str(path), bytes=path.stat().st_size)


@tables.command("list")
@choosing
def list_all(size: str | None, goal: str, as_json: bool) -> int:
    """Show the tables in the cache."""
    for path in stored(size):
        show(path, Output(as_json))
    return DONE


@tables.command()
@choosing
def clear(size: str | None, goal: str, as_json: bool) -> int:
    """Delete the tables of one size, or all."""
    output = Output(as_json)
    for path in stored(size):
        try:
            path.unlink()
        except OSError as error:
            raise InputError(f"cannot delete {str(path)!r}: {error.strerror}") from None
        output.text(f"deleted {printable(str(path))}")
        output.record(DONE, file=str(path))
    return DONE
