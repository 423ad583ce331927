"""Boards as people type and save them.

    text   = [title] [size] row...      rows end at a line's end, at "/" or at a closing bracket,
                                        or at ";" if something else parts the cells
    size   = the side of a square board, or RxC
    row    = cell...                    apart by spaces, commas, semicolons or tabs; or all digits
    cell   = a number; the blank is 0, "_", "." or nothing between two separators

"#" starts a comment. One row that nothing ends, and whose length is a square, is a square board.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from math import isqrt
from typing import Any, TypeAlias

from ..errors import InputError, plural, quoted
from ..files import has_more_than, numbered_lines
from .board import MAX_CELLS, Shape, Tiles, checked

Rows: TypeAlias = list[list[str]]
Board: TypeAlias = tuple[Shape, Tiles]

MAX_CHARACTERS, MAX_LINES = 100 * MAX_CELLS, 4 * MAX_CELLS
"""More than any way of writing a board takes."""
BLANK = re.compile(r"0+|[_.]+")
SIZE = re.compile(r"([0-9]{1,9}) *[x\N{MULTIPLICATION SIGN}] *([0-9]{1,9})", re.IGNORECASE)
LIST = re.compile(r"[\[(]([^\[\]()]*)[\])]")
ONE_A_LINE = "to read a board from each line, use --each-line"


def read_board(board: Any) -> Board:
    """A board given as text, as a list of rows, or as one flat list."""
    if isinstance(board, str):
        return parse([line for _, line in islice(content_lines(board), MAX_LINES + 1)])
    if not is_list(board):
        raise InputError(f"a board is text or a list of rows, not {quoted(board)}")
    items = list(board)
    rows = [list(row) for row in items] if all(map(is_list, items)) else squared(items)
    for number, row in enumerate(rows, 1):
        for cell in row:
            if not hasattr(cell, "__index__") or is_list(cell):
                kind = type(cell).__name__
                raise InputError(f"{quoted(cell)} in row {number} is not a tile number: it is a {kind}")
    return checked([[int(cell) for cell in row] for row in rows])


def read_boards(text: str, each_line: bool) -> Iterator[tuple[int | None, Board | InputError]]:
    """Each board of a file, or what is wrong with it, with its line if it has one to itself."""
    lines = content_lines(text)
    head = [*islice(lines, MAX_LINES + 1)]
    if not head or not (each_line or any("/" in line for _, line in head)):
        yield None, parse([line for _, line in head])
        return
    for number, line in chain(head, lines):
        try:
            if not each_line and "/" not in line and not is_title(line):
                raise InputError(
                    f"other lines hold '/' and are a board each, but this one has none; {ONE_A_LINE}"
                )
            yield number, parse([line])
        except InputError as error:
            yield number, error


def read_shape(text: str) -> Shape:
    if not (size := SIZE.fullmatch(text.strip())):
        raise InputError(f"a size is rows x columns, such as 3x4, not {quoted(text)}")
    return Shape(int(size[1]), int(size[2]))


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """The numbered lines, without comments, empty lines or a title."""
    bare = ((number, without_comment(line)) for number, line in numbered_lines(text))
    lines = ((number, line) for number, line in bare if re.search(r"[^\s,;]", line))
    head = [*islice(lines, 2)]
    return chain(head[1:] if len(head) > 1 and is_title(head[0][1]) else head, lines)


def without_comment(line: str) -> str:
    if len(line := line.partition("#")[0]) > MAX_CHARACTERS:
        return line  # to be refused
    return unicodedata.normalize("NFKC", line).partition("#")[0].replace("\ufeff", "").replace('"', "")


def is_title(line: str) -> bool:
    """A title is mostly words, which no row is after a slip or two of the fingers."""
    if len(line) > MAX_CHARACTERS:
        return False
    tokens = [token for token in re.split(r"[\s,;]+", line) if re.search(r"[^\W_]", token)]
    words = sum(bool(re.search(r"[^\W\d_]{2}", token)) for token in tokens)
    numbers = sum(bool(re.search(r"\d", token)) for token in tokens)
    return bool(tokens) and (not numbers or words >= len(tokens) - words)


def parse(lines: list[str]) -> Board:
    is_long = len(lines) > MAX_LINES or sum(map(len, lines)) > MAX_CHARACTERS
    if is_long or has_more_than(MAX_CELLS + 2, "[0-9]+", " ".join(lines)):  # two may give the size
        hint = f"; {ONE_A_LINE}" * (len(lines) > 1)
        raise InputError(f"a board may have at most {MAX_CELLS:,} cells, and this text is longer{hint}")
    shape = read_shape(lines[0]) if len(lines) > 1 and SIZE.fullmatch(lines[0].strip()) else None
    texts, is_flat = row_texts("\n".join(lines[bool(shape) :]))
    rows = without_padding([cells(row) for text in texts for row in at_semicolons(text)])
    is_flat &= len(rows) == 1
    if shape is None and gives_side(rows):
        side = int(rows.pop(0)[0])
        shape = Shape(side, side)
    tiles = [[number(cell, at) for cell in row] for at, row in enumerate(digits_apart(rows), 1)]
    if shape:
        return checked(reshaped(tiles, shape))
    if len(lines) > 1 and sum(len(row) > 1 and sorted(row) == [*range(len(row))] for row in tiles) > 1:
        raise InputError(f"several lines look like a whole board each; {ONE_A_LINE}")
    return checked(squared(tiles[0]) if is_flat and tiles else tiles)


def row_texts(text: str) -> tuple[list[str], bool]:
    """The text of each row, and whether it is one row that nothing ends."""
    if not re.search(r"[\[\]()]", text):
        rows = re.split(r"/[ \t]*\n?|\n", text.strip(" "))
        return [row for at, row in enumerate(rows) if row.strip(" ") or at < len(rows) - 1], len(rows) == 1
    outline = re.sub(r"[\s,;]", "", LIST.sub("r", text))
    if not re.fullmatch(r"r+|\[r+\]|\(r+\)", outline):
        hint = f"; {ONE_A_LINE}" if len(re.findall(r"[\[(]r", outline)) > 1 else ""
        raise InputError(f"the brackets do not make one list of rows{hint}")
    return [" ".join(row.split()).removesuffix(",") for row in LIST.findall(text)], outline == "r"


def at_semicolons(text: str) -> list[str]:
    parts = [part for part in text.split(";") if part.strip()]
    return parts if ";" in text and any(len(cells(part)) > 1 for part in parts) else [text]


def cells(row: str) -> list[str]:
    parts = re.split("[,;]" if re.search("[,;]", row) else "\t", row)
    return [cell for part in parts for cell in part.split() or [""]]


def without_padding(rows: Rows) -> Rows:
    """Drop the empty cells that a spreadsheet or a trailing comma leaves, and that are not the blank."""
    if any(BLANK.fullmatch(cell) for row in rows for cell in row):
        return [",".join(row).strip(",").split(",") for row in rows]
    if len(rows) > 1:
        filled = [at for row in rows for at, cell in enumerate(row) if cell] or [0]
        return [row[min(filled) : max(filled) + 1] for row in rows]
    return rows


def gives_side(rows: Rows) -> bool:
    """Whether the first row is a side, and not the top of a single column, where it could not recur."""
    if len(rows) < 2 or len(rows[0]) != 1 or not re.fullmatch("[1-9][0-9]?|100", rows[0][0]):
        return False
    side, rest = rows[0][0], [cell for row in rows[1:] for cell in row]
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
    return [list(row[0]) if re.fullmatch("[0-9_.]+", row[0]) else row for row in rows]


def number(cell: str, row: int) -> int:
    if not cell or BLANK.fullmatch(cell):
        return 0
    if not re.fullmatch("[0-9]{1,20}", cell):
        raise InputError(f"{quoted(cell)} in row {row} is not a tile number")
    return int(cell)


def squared(row: list[Any]) -> list[list[Any]]:
    side = isqrt(len(row))
    return in_rows(row, side) if side and side * side == len(row) else [row]


def in_rows(flat: list[Any], width: int) -> list[list[Any]]:
    return [flat[at : at + width] for at in range(0, len(flat), width)]


def reshaped(rows: list[list[int]], shape: Shape) -> list[list[int]]:
    flat = [tile for row in rows for tile in row]
    if len(flat) != shape.cells or len(rows) not in (1, shape.rows, shape.cells):
        given = f"{plural(len(flat), 'cell')} in {plural(len(rows), 'row')}"
        raise InputError(f"the first line gives the size {shape}, but after it come {given}")
    return rows if len(rows) == shape.rows else in_rows(flat, shape.cols)
