"""Reads one sliding board from text or from lists.

    text = [size] row...      a row may also end at "/", and its cells may be digits run together
    size = RxC, "R C", or the side of a square board and perhaps the cell in which the blank ends
    cell = a number; the blank is 0, one of a few marks, or nothing between two separators

"#" starts a comment. A single row with no "/" is a square board, if its length is a square number.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import islice
from math import isqrt
from typing import Any, NamedTuple

from ...errors import InputError, quoted
from ...files import has_more_than
from .. import grid
from ..grid import Rows, whole
from .board import MAX_CELLS, Shape, Tiles, checked, in_rows

MAX_CHARACTERS, MAX_LINES = 100 * MAX_CELLS, 4 * MAX_CELLS
"""Limits on a board's text, which are more than any way of writing a board needs."""
BLANK = re.compile(r"0+(\.0*)?|[_.]+|-1(\.0*)?|[-*xXbB\u25a1]|null|None")
HEAD = re.compile(r"[\s,;]*([1-9]\d{0,4})(?:(?: *([xX\xd7]) *|[\s,;]+)(-1|\d{1,5}))?[\s,;]*")
"""Matches the one or two lines above a board that give its size."""
TILES = re.compile(r"(?<!\d)(\d{9}|\d{3}/\d{3}|(\d\d?[ ,/]+){3}\d\d?)(?![\d:])")
"""Matches a run of numbers that is not a date or a time. A line that has one is not a title."""
SLASH = re.compile(r"(?<![nNV])/[ \t]*\n?")  # but not that of #N/A or #DIV/0!
PLAIN = str.maketrans("{}", "[]", "\ufeff\"'")
FROM_ZERO = "the blank is -1 and the tiles count from 0, so each tile is shown as 1 more"


class WrittenBoard(NamedTuple):
    shape: Shape
    tiles: Tiles
    goal: str | None = None
    """The goal, if the text gives one."""
    remark: str | None = None
    """A note for the user on how the text was understood, if one is needed."""


def read_shape(text: str) -> Shape:
    if not (size := re.fullmatch(r"([0-9]{1,9}) *[xX\xd7] *([0-9]{1,9})", text.strip())):
        raise InputError(f"a size is rows x columns, such as 3x4, not {quoted(text)}")
    return Shape(int(size[1]), int(size[2]))


def read_board(board: Any) -> WrittenBoard:
    """Read a board that is given as text, as a list of rows, or as one flat list."""
    if isinstance(board, str):
        return parse(line for _, line in grid.content_lines(board))
    if not is_list(board):
        raise InputError(f"a board is text or a list of rows, not {quoted(board)}")
    items = list(board)
    rows = [list(row) for row in items] if all(map(is_list, items)) else squared(items)
    for number, row in enumerate(rows, 1):
        for cell in row:
            if not hasattr(cell, "__index__") or is_list(cell):
                kind = type(cell).__name__
                raise InputError(f"{quoted(cell)} in row {number} is not a tile number: it is a {kind}")
    return WrittenBoard(*checked([[int(cell) for cell in row] for row in rows]))


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def is_title(line: str) -> bool:
    return grid.is_title(line := bare(line)) and not TILES.search(line)


def bare(line: str) -> str:
    """The line without its comment and quotes, and with Unicode variants turned into plain characters."""
    is_long = len(line) > MAX_CHARACTERS  # such a line will be refused anyway
    return grid.without_comment(line if is_long else unicodedata.normalize("NFKC", line).translate(PLAIN))


def attempt(read: Callable[..., WrittenBoard], *given: Any) -> WrittenBoard | InputError:
    try:
        return read(*given)
    except InputError as error:
        return error


def parse(given: Iterable[str]) -> WrittenBoard:
    titles, content = grid.split_titles(enumerate(given), is_title)
    lines = [bare(line) for _, line in islice(content, MAX_LINES + 1)]
    is_long = len(lines) > MAX_LINES or sum(map(len, lines)) > MAX_CHARACTERS
    if is_long or has_more_than(MAX_CELLS + 2, r"[0-9][-+.0-9eE]*", " ".join(lines)):  # two may be a size
        raise InputError(f"a board may have at most {MAX_CELLS:,} cells, and this text is longer")
    above, board = [bare(title) for _, title in titles[-1:]], attempt(unsized, lines)
    if isinstance(board, WrittenBoard):
        return unsized(above + lines) if above and may_be_row(above[0], board) else board
    for count in 1, 2:
        if lines[count:] and (size := HEAD.fullmatch("\n".join(lines[:count]))):
            if isinstance(rest := attempt(unsized, lines[count:]), WrittenBoard):
                return sized(rest, size, is_flat=is_flat(lines[count:]))
            if count == 1 and len(grid.cells(lines[0])) < len(grid.cells(lines[-1])):
                board = InputError(f"below the size {lines[0].strip()}, {rest}")
    if isinstance(with_header := attempt(unsized, above + lines), WrittenBoard):
        return with_header
    raise board


def may_be_row(title: str, board: WrittenBoard) -> bool:
    """Whether a title may really be the board's top row, with a typing error in it."""
    cells, shape = [*filter(None, grid.cells(title))], board.shape
    has_tile = any(0 <= (whole(cell) or 0) - shape.cells < shape.cols for cell in cells)
    return len(cells) == shape.cols and (has_tile or len({*cells}) < len(cells))


def is_flat(lines: list[str]) -> bool:
    """Whether the lines are a single flat list of tiles, with no mark for the end of a row."""
    text = "\n".join(lines)
    return sum(map(text.count, "[(")) == 1 if grid.IN_BRACKETS.match(text) else not re.search("[/\n]", text)


def unsized(lines: list[str]) -> WrittenBoard:
    rows = digits_apart(rows_of("\n".join(lines))) if lines else []
    numbers = {whole(cell) for row in rows for cell in row}
    is_from_zero = {-1, 0} <= numbers and len(numbers) - 1 not in numbers
    tiles = [[number(cell, at, is_from_zero) for cell in row] for at, row in enumerate(rows, 1)]
    tiles = squared(tiles[0]) if len(tiles) == 1 and is_flat(lines) else tiles
    return WrittenBoard(*checked(tiles), None, FROM_ZERO if is_from_zero else None)


def rows_of(text: str) -> Rows:
    if not grid.IN_BRACKETS.match(text):
        text = re.sub(r"\n *\Z", "", SLASH.sub("\n", text))
    text = re.sub(r"(?m)^ *[\d_.*xX]+(-[\d_.*xX]+)+ *$", lambda row: row[0].replace("-", " "), text)
    text = re.sub(r"(?m)(^|(?<=;))\t+(?=\S+ +\S)", "", text)  # drop tabs that only indent a row
    rows = [[cell for part in row for cell in part.split() or [""]] for row in grid.rows(text)]
    rows = grid.without_labels(rows)
    may_end_in_blank = len(rows) == 1 and not any(map(BLANK.fullmatch, rows[0]))
    return rows if may_end_in_blank else grid.without_margins(rows)


def sized(board: WrittenBoard, size: re.Match[str], is_flat: bool) -> WrittenBoard:
    """Give a board the shape, and any goal, that the numbers above it state."""
    first, last, cells, goal = int(size[1]), int(size[3] or -1), board.shape.cells, None
    side, is_shapeless = isqrt(cells), is_flat or board.shape.is_line
    gives_side = side > 2 and side * side == cells and first in (side, cells - 1, cells) and last < cells
    if gives_side and not size[2] and first * last != cells:
        shape, tiles = Shape(side, side), [*range(1, cells)]
        tiles.insert(last % cells, 0)
        goal = size[3] and " ".join(map(str, tiles))
    else:
        shape = Shape(first, last if size[3] else first)
    if shape != board.shape and not (is_shapeless and shape.cells == cells):
        raise InputError(f"the first line gives the size {shape}, but the board after it is {board.shape}")
    return board._replace(shape=shape, goal=goal)


def digits_apart(rows: Rows) -> Rows:
    """Split rows such as `867` into single digits, unless they are the tiles of a one-column board."""
    is_column = len(rows) > 1 and all((whole(row[0]) or 0) < len(rows) for row in rows if row)
    if is_column or not all(len(row) == 1 and len(row[0]) > 1 for row in rows):
        return rows
    return [list(row[0]) if re.fullmatch("[0-9_.xX*]+", row[0]) else row for row in rows]


def number(cell: str, row: int, is_from_zero: bool = False) -> int:
    tile = whole(cell)
    if tile is not None and tile >= 0:
        return tile + is_from_zero
    if tile == -1 or not cell or BLANK.fullmatch(cell):
        return 0
    raise InputError(f"{quoted(cell)} in row {row} is not a tile number")


def squared(row: list[Any]) -> list[list[Any]]:
    side = isqrt(len(row))
    return in_rows(row, side) if side and side * side == len(row) else [row]
