"""Reads an exact cover problem from a matrix of 0 and 1, which may have labels on its rows and columns.

Unless the user says so, the first row or column is labels only if it could not be cells:

    distinct names, such as `mon,tue` or `L,T,0,1`       labels
    numbers that count up to 3 or more                   labels; under an ordinary heading they must reach 4
    after a corner that is empty, `id` or `name`         labels, if distinct and not all 0 and 1
    numbers that count up after an empty corner          labels, as pandas and R write them
    just `0,1,2`                                         labels if it is the whole first row, else refused
    just `0` or `0,1`                                    refused; but cells under an ordinary heading
    only 0 and 1, in any other order                     cells
    anything else                                        refused
"""

import re
from functools import partial
from itertools import chain, islice
from typing import Any

from ...errors import InputError, plural, quoted
from .. import grid
from ..grid import Rows
from .dlx import read_dlx
from .table import Table

MAX_CHARACTERS, MAX_LINES = 20_000_000, 1_000_000
SAMPLED_LINES, SAMPLED_CHARACTERS = 50, 10_000
TICKS = "x", "X", "\u2713", "\u2714"
NO_NAME = re.compile(r"yes|no|n/?a|nan|null|[#%].*|//.*|", re.IGNORECASE)
"""Matches a cell that is more likely a wrong entry, or the start of a comment, than a label."""


def read_unless_matrix(text: str, is_named_dlx: bool) -> Table | None:
    """Read the text as a `.dlx` file, or return `None` if it is meant as a matrix."""
    try:
        table = read_dlx(text)
    except InputError:
        if looks_like_matrix(text):
            return None
        raise
    if not table.option_count:
        return None if looks_like_matrix(text) else table
    first_row = split_bits(grid.cells(" ".join(table.items)[:SAMPLED_CHARACTERS]))
    if not (is_named_dlx or re.match(r"\s*\|", text) or non_bits(first_row, [])):
        raise InputError(
            "this may be a matrix, or a .dlx file whose first line names the items: for a matrix give "
            "--no-header (in Python, header=False), and otherwise end the file's name in .dlx"
        )
    return table


def looks_like_matrix(text: str) -> bool:
    """Whether the text is a JSON object, is mostly 0 and 1, or is a table with bits, ticks or equal rows."""
    lines = [line[:SAMPLED_CHARACTERS] for _, line in islice(grid.content_lines(text), SAMPLED_LINES)]
    words = re.findall(r"""[^\s,;|"'\[\](){}]+""", " ".join(lines[(len(lines) - 1) // 2 :]))
    bits = sum(grid.bit(word) is not None or not word.strip("01") for word in words)
    rows = [grid.cells(line) for line in lines if re.search(r"[,;\t]|\|\S*\||\|$", line)]
    is_even = 2 * len(rows) > len(lines) > 1 and len(rows[0]) == len(rows[-1])
    is_table = is_even or any(cell in ("0", "1", *TICKS) for row in rows for cell in row[1:])
    return 2 * bits >= max(1, len(words)) or is_table or bool(grid.OBJECT.match(text))


def read_matrix(text: str, header: bool | None, index: bool | None) -> tuple[Any, list[str] | None]:
    """Returns the rows of 0 and 1, as a dict if they have names, and the columns' names if there are any."""
    if grid.OBJECT.match(text) and not (header or index):
        return read_object(grid.json_values(text, MAX_CHARACTERS // 2))
    written, may_be_frame = rows_of(text)
    rows = grid.without_margins(written)
    header = len(rows) > 1 and has_header(rows, may_be_frame) if header is None else header
    if not header and rows != written and 0 not in map(grid.bit, {*chain(*rows)}):
        raise InputError("an empty outer column may be an item or a margin: add a header, or write each 0")
    items = rows.pop(0) if header else None
    for number, row in enumerate(rows, 1):
        if len(row) != len(model := items or rows[0]):
            other = f"{'the header' if items else 'row 1'} has {plural(len(model), 'cell')}"
            raise InputError(f"row {number} has {plural(len(row), 'cell')}, but {other}")
    names = [row[0] for row in rows if len(row) > 1]
    if index is None:
        corner = items[0] if items else None
        index = bool(names) and are_labels("index", names, corner, rows, may_be_frame and not header)
    bits = as_bits(rows, items, first=int(index))
    is_numbered = items and not items[0] and grid.counts_up(names) and grid.counts_up(items[1:])
    is_named = index and not is_numbered and len({*names}) == len(rows)
    return dict(zip(names, bits)) if is_named else bits, items and items[index:]


def rows_of(text: str) -> tuple[Rows, bool]:
    """Returns the rows of cells, with any header, and whether they may have been saved from a data frame."""
    lines = [*islice(grid.content_lines(text), MAX_LINES + 1)]
    if not 0 < len(lines) <= MAX_LINES or sum(len(line) for _, line in lines) > MAX_CHARACTERS:
        raise InputError(f"a matrix has 1 to {MAX_LINES:,} rows, and at most {MAX_CHARACTERS:,} characters")
    last = grid.without_bars(grid.without_comment(lines[-1][1]))
    content = grid.split_titles(iter(lines), partial(is_title, last_row=last))[1]
    body = "\n".join(grid.without_comment(line) for _, line in content)
    rows = [*map(split_bits, written := grid.rows(body))]
    top, height, width = rows[0], len(rows) - 1, len(rows[-1])
    is_size = [*map(grid.whole, filter(None, top))] in ([width], [height, width]) and height and width > 1
    is_apart = len(top) < width or ("" in top and "0" in rows[-1])
    if is_size and (is_apart or (grid.delimiter_of(last) == " " and height > 1)):
        return rows[1:], False
    is_short = len(top) == width - 1 and any(row[-1] for row in rows[1:])
    if is_short and (grid.counts_up(top) or non_bits(top, rows) == top):
        top.insert(0, "")  # a printed data frame has no corner
        if len(rows[1]) == 1 and rows[1][0].isidentifier():
            del rows[1]  # and gives the name of its index a line to itself
    return rows, rows == written and not grid.IN_BRACKETS.match(body)


def split_bits(row: list[str]) -> list[str]:
    """Split a row such as `0110` into one cell for each bit."""
    return [*row[0]] if len(row) == 1 and re.fullmatch("[01]+", row[0]) else row


def is_title(line: str, last_row: str) -> bool:
    """Whether a line is a title: it has words, and its cells suit neither a header nor a mistyped row."""
    if not grid.is_title(line) or line.lstrip().startswith("["):
        return False
    if re.search(r"(?i)\bsecondary\b|^[^|]*\w [^|]*\|[^|]*$", line):
        raise InputError(f"a matrix has no secondary items, as in {quoted(line)}: write a .dlx file")
    delimiter, last = grid.delimiter_of(last_row), split_bits(grid.cells(last_row))
    cells, least = grid.cells(grid.without_bars(line), delimiter), len(last) - len(non_bits(last[:1], []))
    words = [cell for cell in non_bits(cells, []) if len(cell) > 1 and not NO_NAME.fullmatch(cell)]
    if delimiter == " ":
        has_bits = len(cells) - len(non_bits(cells, [])) >= min(2, least)
        return bool(words) and not has_bits and not least <= len(cells) <= len(last)
    is_alone = len(words) == 1 and len(last) > (1 if cells[0] else 2)  # but `,mon` heads a single item
    return words == [*filter(None, cells)] and (len(cells) < least or is_alone)


def has_header(rows: Rows, may_be_frame: bool) -> bool:
    corner, *names = rows[0]
    if may_be_frame and rows[0] == ["0", "1", "2"]:
        return True
    if grid.whole(corner) is not None or not (corner or non_bits(names, rows) or names[:1] == ["0"]):
        return are_labels("header", rows[0], None, rows, may_be_frame)
    return bool(names or non_bits([corner], rows)) and are_labels("header", names, corner, rows, may_be_frame)


def are_labels(option: str, cells: list[str], corner: str | None, rows: Rows, may_be_frame: bool) -> bool:
    """Whether the first row or column is labels. If it could also be mistyped data, the user must choose."""
    others, small = non_bits(cells, rows), [cell for cell in cells if re.fullmatch(r"-?\d(\.\d+)?", cell)]
    is_distinct = len({*cells}) == len(cells) and not any(map(NO_NAME.fullmatch, cells))
    is_announced = is_distinct and corner is not None and grid.NAME.fullmatch(corner.lower())
    # In a column with an ordinary heading, a few small numbers may be amounts.
    may_be_amounts = option == "index" and (not grid.counts_up(cells) or (bool(corner) and len(others) < 3))
    is_counted = grid.counts_up(small) and not may_be_amounts
    is_names = is_distinct and (is_counted or not small) and (len(others) > 1 or others == cells)
    if is_names or (is_announced and others) or (corner == "" and grid.counts_up(cells)):
        return True
    if not (others or corner == "" or is_announced or (may_be_frame and cells in (["0"], ["0", "1"]))):
        return False
    odd = next(filter(NO_NAME.fullmatch, cells), (others or cells)[-1])
    part, number = ("row", 1) if option == "header" else ("column", cells.index(odd) + 1)
    fault = f", where {quoted(odd)} in row {number} is neither 0 nor 1" if others else ""
    raise InputError(
        f"the first {part}, {quoted(cells)}, may be labels or part of the matrix{fault}: "
        f"choose with --{option} or --no-{option} (in Python, {option}=True or False)"
    )


def non_bits(cells: list[str], rows: Rows) -> list[str]:
    """The cells that are not 0, 1 or empty. An `x` counts as 1, unless the later rows use digits."""
    has_digits = any(grid.bit(cell) is not None for row in rows[1:SAMPLED_LINES] for cell in row[1:])
    return [cell for cell in cells if cell and grid.bit(cell) is None and (has_digits or cell not in TICKS)]


def read_object(values: list[Any]) -> tuple[Any, list[str] | None]:
    if len(values) != 1 or not isinstance(given := values[0], dict):
        raise InputError("a matrix in JSON is a list of rows, or one object with a 'matrix' and its 'items'")
    if (others := [key for key in given if key not in ("matrix", "items")]) or "matrix" not in given:
        raise InputError(f"expected a 'matrix' and perhaps its 'items', not {quoted(others or [*given])}")
    return given["matrix"], given.get("items")


def as_bits(rows: Rows, items: list[str] | None, first: int) -> list[list[int]]:
    """Turn the cells from column `first` on into bits. Empty cells and ticks count where no digit is used."""
    cells = {cell for row in rows for cell in row[first:]}
    bits = {cell: bit for cell in cells if (bit := grid.bit(cell)) is not None}
    if not bits and len({cell.lower() for cell in cells if cell in TICKS}) == 1:
        bits = dict.fromkeys(TICKS, 1)
    if 0 not in bits.values():
        bits[""] = 0
    for number, row in enumerate(rows, 1) if cells - bits.keys() else ():
        for at in (at for at in range(first, len(row)) if row[at] not in bits):
            column = quoted(items[at]) if items and items[at] else at + 1
            raise InputError(f"{quoted(row[at])} in row {number}, column {column}, is neither 0 nor 1")
    return [[bits[cell] for cell in row[first:]] for row in rows]
