"""What the cells of a grid mean as a board.

    text = [size] row...      a row may also end at "/", and its cells may be digits run together
    size = RxC, "R C", or the side of a square board and perhaps the cell in which the blank ends
    cell = a number; the blank is 0, one of a few marks, or nothing between two separators

"#" starts a comment. One row that nothing ends, and whose length is a square, is a square board.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from math import isqrt
from typing import Any, NamedTuple

from .. import grid
from ..errors import InputError, plural, quoted
from ..files import has_more_than
from ..grid import Line, Rows, whole
from .board import MAX_CELLS, Shape, Tiles, checked

MAX_CHARACTERS, MAX_LINES = 100 * MAX_CELLS, 4 * MAX_CELLS
"""More than any way of writing a board takes."""
BLANK = re.compile(r"0+(\.0*)?|[_.]+|-1(\.0*)?|[-*xXbB\u25a1]|null|None")
SIZE = re.compile(r"([0-9]{1,9}) *[x\N{MULTIPLICATION SIGN}] *([0-9]{1,9})", re.IGNORECASE)
PLAIN = str.maketrans("{}", "[]", "\ufeff\"'")
ONE_A_LINE = "to read a board from each line, use --each-line"
FROM_ZERO = "the blank is -1 and the tiles count from 0, so each tile is shown as 1 more"


class Board(NamedTuple):
    shape: Shape
    tiles: Tiles
    goal: str | None = None
    """The goal, if the text gives one."""
    remark: str | None = None
    """What its writer must know of how it was read."""


def read_shape(text: str) -> Shape:
    if not (size := SIZE.fullmatch(text.strip())):
        raise InputError(f"a size is rows x columns, such as 3x4, not {quoted(text)}")
    return Shape(int(size[1]), int(size[2]))


def read_board(board: Any) -> Board:
    """A board given as text, as a list of rows, or as one flat list."""
    if isinstance(board, str):
        return parse(line for _, line in grid.split_titles(content_lines(board), is_title)[1])
    if not is_list(board):
        raise InputError(f"a board is text or a list of rows, not {quoted(board)}")
    items = list(board)
    rows = [list(row) for row in items] if all(map(is_list, items)) else squared(items)
    for number, row in enumerate(rows, 1):
        for cell in row:
            if not hasattr(cell, "__index__") or is_list(cell):
                kind = type(cell).__name__
                raise InputError(f"{quoted(cell)} in row {number} is not a tile number: it is a {kind}")
    return Board(*checked([[int(cell) for cell in row] for row in rows]))


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def content_lines(text: str) -> Iterator[Line]:
    lines = grid.content_lines(text)
    return (line for line in lines if re.search(r"[^\s,;]", bare(line[1])))


def is_title(line: str) -> bool:
    return grid.is_title(bare(line))


def bare(line: str) -> str:
    """Without its comment and quotes, and in plain characters."""
    if len(line := line.partition("#")[0]) > MAX_CHARACTERS:
        return line  # to be refused
    return unicodedata.normalize("NFKC", line).partition("#")[0].translate(PLAIN)


def parse(given: Iterable[str]) -> Board:
    lines = [*map(bare, islice(given, MAX_LINES + 1))]
    is_long = len(lines) > MAX_LINES or sum(map(len, lines)) > MAX_CHARACTERS
    if is_long or has_more_than(MAX_CELLS + 2, r"[0-9][-+.0-9eE]*", " ".join(lines)):  # two may be a size
        raise InputError(f"a board may have at most {MAX_CELLS:,} cells, and this text is longer")
    goal, shape = None, read_shape(lines.pop(0)) if gives_shape(lines) else None
    rows, is_flat = rows_of("\n".join(lines))
    if shape is None and len(lines) > 1:
        shape, goal, rows = without_size(rows)
    if shape is None and gives_side(rows):
        shape = Shape(*[int(rows.pop(0)[0])] * 2)
    rows = digits_apart(rows)
    numbers = {whole(cell) for row in rows for cell in row}
    is_from_zero = {-1, 0} <= numbers and len(numbers) - 1 not in numbers
    tiles = [[number(cell, at, is_from_zero) for cell in row] for at, row in enumerate(rows, 1)]
    if shape:
        tiles = reshaped(tiles, shape)
    elif len(lines) > 1 and sum(len(row) > 1 and is_complete(row) for row in tiles) > 1:
        raise InputError(f"several lines look like a whole board each; {ONE_A_LINE}")
    elif is_flat:
        tiles = squared(tiles[0])
    return Board(*checked(tiles), goal, FROM_ZERO if is_from_zero else None)


def gives_shape(lines: list[str]) -> bool:
    """`2 x 3` is a row with its blank, if no other has one."""
    if len(lines) < 2 or not SIZE.fullmatch(lines[0].strip()):
        return False
    rest = digits_apart(rows_of("\n".join(lines[1:]))[0])
    return " " not in lines[0].strip() or any(not cell or BLANK.fullmatch(cell) for cell in chain(*rest))


def rows_of(text: str) -> tuple[Rows, bool]:
    """The rows, and whether they are one that nothing ends."""
    if not text:
        return [], False
    if grid.IN_BRACKETS.match(text):
        is_flat = sum(map(text.count, "[(")) == 1
    else:
        is_flat = not re.search("[/\n]", text)
        text = re.sub(r"\n *\Z", "", re.sub(r"/[ \t]*\n?", "\n", text))
    rows = [[cell for part in row for cell in part.split() or [""]] for row in grid.rows(text)]
    rows = grid.without_labels(rows)
    if any(map(BLANK.fullmatch, chain(*rows))):  # so no empty cell is the blank
        rows = [",".join(row).strip(",").split(",") for row in rows]
    return grid.without_margins(rows) if len(rows) > 1 else rows, is_flat and len(rows) == 1


def without_size(rows: Rows) -> tuple[Shape | None, str | None, Rows]:
    """The shape and the goal that one or two numbers above a whole board give, and that board."""
    for count in 1, 2:
        head, rest = [*chain(*rows[:count])], rows[count:]
        if not rest or len(rest[0]) < 2 or not re.fullmatch(r"[1-9]\d{0,4}( -1| \d{1,4})?", " ".join(head)):
            continue
        tiles = [max(whole(cell) or 0, 0) for cell in chain(*rest)]
        first, last, size, side = int(head[0]), int(head[-1]), len(tiles), isqrt(len(tiles))
        if size < 4 or not is_complete(tiles):
            continue
        if len(head) == 2 and first * last == size:
            return Shape(last, first) if len(rest) == last > 1 else Shape(first, last), None, rest
        if (
            side > 2
            and side * side == size
            and first in (side, size - 1, size)
            and last < size + 2 - len(head)
        ):
            goal = [*range(1, size)]
            goal.insert(last % size, 0)
            return Shape(side, side), " ".join(map(str, goal)) if len(head) == 2 else None, rest
    return None, None, rows


def gives_side(rows: Rows) -> bool:
    """Whether the first row is a side, and not the top of a single column, where it could not recur."""
    if len(rows) < 2 or len(rows[0]) != 1 or not re.fullmatch("[1-9][0-9]?|100", rows[0][0]):
        return False
    side, rest = rows[0][0], [*chain(*rows[1:])] or [""]
    if len(rest) > len(rows) - 1:
        return True
    return (len(rest) == int(side) ** 2 and side in rest) or (len(side) == 1 and len(rest[0]) > 2)


def digits_apart(rows: Rows) -> Rows:
    """Rows such as `867` as their single digits, unless they are the numbers of a single column."""
    if not all(len(row) == 1 and len(row[0]) > 1 for row in rows):
        return rows
    if len(rows) > 1 and all(
        number(row[0], at) < len(rows) for at, row in enumerate(rows, 1) if row[0].isdigit()
    ):
        return rows
    return [list(row[0]) if re.fullmatch("[0-9_.xX*]+", row[0]) else row for row in rows]


def number(cell: str, row: int, is_from_zero: bool = False) -> int:
    tile = whole(cell)
    if tile is not None and tile >= 0:
        return tile + is_from_zero
    if tile == -1 or not cell or BLANK.fullmatch(cell):
        return 0
    raise InputError(f"{quoted(cell)} in row {row} is not a tile number")


def is_complete(tiles: list[int]) -> bool:
    return sorted(tiles) == [*range(len(tiles))]


def squared(row: list[Any]) -> list[list[Any]]:
    side = isqrt(len(row))
    return in_rows(row, side) if side and side * side == len(row) else [row]


def in_rows(flat: list[Any], width: int) -> list[list[Any]]:
    return [flat[at : at + width] for at in range(0, len(flat), width)]


def reshaped(rows: list[list[int]], shape: Shape) -> list[list[int]]:
    flat = [*chain(*rows)]
    if len(flat) != shape.cells or len(rows) not in (1, shape.rows, shape.cells):
        given = f"{plural(len(flat), 'cell')} in {plural(len(rows), 'row')}"
        raise InputError(f"the first line gives the size {shape}, but after it come {given}")
    return rows if len(rows) == shape.rows else in_rows(flat, shape.cols)
