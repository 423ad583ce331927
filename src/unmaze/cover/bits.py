"""What the cells of a grid mean as an exact cover: a matrix of 0 and 1."""

import re
from itertools import chain, islice
from typing import Any, NamedTuple

from .. import grid
from ..errors import InputError, plural, quoted
from ..grid import Rows
from .dlx import read_dlx

MAX_CHARACTERS, MAX_LINES = 20_000_000, 1_000_000
SAMPLED_LINES, SAMPLED_CHARACTERS = 50, 10_000
NO_BITS = rf"(?!#(?:[A-Z/0]+[!?]|N/A)[,;\t])(?:{grid.NO_CELLS})"
"""A row that begins with a spreadsheet's error, such as `#REF!`, is no comment."""


class Bits(NamedTuple):
    rows: Any
    """Lists of 0 and 1; by name, if the file names them."""
    items: list[str] | None


def is_matrix(text: str) -> bool:
    """Whether it is mostly 0 and 1, and no `.dlx` file. A line of JSON would be one, with no options."""
    lines = islice(grid.split_titles(grid.content_lines(text, NO_BITS), is_title)[1], SAMPLED_LINES)
    words = [word for _, line in lines for word in words_in(line)]
    if 2 * sum(map(is_bits, words)) < max(1, len(words)) and not re.match(r'\s*\{\s*"', text):
        return False
    try:
        return not read_dlx(text).option_count and bool(re.match(r"\s*[\[({]", text))
    except InputError:
        return True


def doubt(items: list[Any]) -> str | None:
    """A few matrices are also `.dlx` files, whose items are then their first row."""
    if items and all(isinstance(item, str) and all(map(is_bits, words_in(item) or "?")) for item in items):
        return "this was read as a .dlx file, whose first line names the items: give a matrix a header"
    return None


def words_in(line: str) -> list[str]:
    return re.findall(r"""[^\s,;|"'\[\](){}]+""", line[:SAMPLED_CHARACTERS])


def is_bits(word: str) -> bool:
    return grid.bit(word) is not None or not word.strip("01")


def is_title(line: str) -> bool:
    return grid.is_title(line) and len(re.findall(r"(?i)(?<![\w.])(?:[01](?!\d)|true|false)", line)) < 2


def read_matrix(text: str) -> Bits:
    """A row is an option. A header may name the columns, and a first column the rows."""
    if len(values := grid.json_values(text, MAX_CHARACTERS // 2)) == 1 and isinstance(values[0], dict):
        return read_object(values[0])
    titles, content = grid.split_titles(grid.content_lines(text, NO_BITS), is_title)
    lines = [line for _, line in islice(content, MAX_LINES + 1)]
    if len(lines) > MAX_LINES or sum(map(len, lines)) > MAX_CHARACTERS:
        raise InputError(f"a matrix may have at most {MAX_LINES:,} rows and {MAX_CHARACTERS:,} characters")
    rows = grid.without_labels(grid.rows("\n".join(line.partition(" #")[0] for line in lines)))
    rows = without_size([*map(spread, rows)])
    items, rows = split_header([title for _, title in titles], rows)
    if not has_names(rows, items[0] if items else None):
        return Bits(as_bits(rows), items)
    named = dict(zip((row[0] for row in rows), as_bits([row[1:] for row in rows])))
    if len(named) < len(rows):
        raise InputError("the first column is not 0 and 1, and cannot be names, since one is repeated")
    return Bits(named, items and items[1:])


def split_header(titles: list[str], rows: Rows) -> tuple[list[str] | None, Rows]:
    """The header is the first row, or the last title that has a name for each column."""
    for title in titles:
        if re.search(r"(?i)\bsecondary\b|^[^|]*\w [^|]*\|[^|]*$", title):
            raise InputError(f"a matrix has no secondary items, as in {quoted(title)}: write a .dlx file")
    above = [grid.cells(title.replace("|", ";")) for title in titles]
    width, has_corner = len(rows[-1]), has_names(rows[1:] or rows)
    widths = range(width - has_corner, width + 1)
    # A row with a long name, or with a slip, may look like a title.
    first = next((at for at, row in enumerate(above) if len(row) == width and has_bits(row)), len(above))
    above, rows = above[:first], above[first:] + rows
    if len(rows) > 1 and is_header(rows[0]) and len(rows[0]) in widths:
        above.append(rows.pop(0))
    elif above and re.search(r"[,;].*\w.*[,;]", titles[first - 1]) and len(above[-1]) not in widths:
        raise InputError(f"the header has {len(above[-1]):,} cells, but the last row has {width:,}")
    above = [[""] * (width - len(row)) + row for row in above if len(row) in widths]
    header = [row for row in above if is_header(row) and 2 * row.count("") <= width][-1:]
    rows = grid.without_margins(header + rows)
    return rows.pop(0) if header else None, rows


def read_object(given: dict[str, Any]) -> Bits:
    """A `matrix`, and perhaps its `items`. Plain facts beside them are ignored."""
    rows, items = given.pop("matrix", None), given.pop("items", None) or given.pop("columns", None)
    others = [
        key
        for key, value in given.items()
        if isinstance(value, list | dict) or re.search("primary|secondary", key)
    ]
    if rows is None or others:
        raise InputError(f"expected a 'matrix' and perhaps its 'items', not {quoted(others or [*given])}")
    return Bits(rows, items)


def spread(row: list[str]) -> list[str]:
    """Bits that are run together, as cells."""
    return [*row[0]] if len(row) == 1 and not row[0].strip("01") else row


def without_size(rows: Rows) -> Rows:
    """Without a first line that gives the number of columns, and perhaps of rows."""
    size, height, width = [grid.whole(cell) for cell in rows[0] if cell], len(rows) - 1, len(rows[-1])
    # After the columns, a smaller number could be that of the secondary ones.
    sizes = [[width], [height, width], *[[width, height]] * (height > width)]
    return rows[1:] if width > 1 and height and size in sizes else rows


def counts_up(cells: list[str]) -> bool:
    numbers = [*map(grid.whole, cells)]
    return numbers in ([*range(len(cells))], [*range(1, len(cells) + 1)]) and (numbers[-1] or 0) > 1


def has_bits(row: list[str]) -> bool:
    return any(grid.bit(cell) is not None for cell in row)


def is_header(row: list[str]) -> bool:
    """A row with a slip in it is none: it would be lost without a word."""
    names = [*filter(None, row)]
    if not names or len({*names}) < len(names):
        return False
    is_numbered = counts_up(names) or (len(names) > 2 and counts_up(names[1:]) and names[0].isalpha())
    return is_numbered or not has_bits(names)


def has_names(rows: Rows, title: str | None = None) -> bool:
    """Whether the first column names the rows. `title` is its header."""
    firsts = [row[0] if row else "" for row in rows]
    is_titled = title is not None and grid.NAME.fullmatch(title.lower()) and len({*firsts}) == len(firsts)
    is_words = all(firsts) and not has_bits(firsts)
    return len(rows[0]) > 1 and bool(is_titled or is_words or (len(rows) > 2 and counts_up(firsts)))


def as_bits(rows: Rows) -> list[list[int]]:
    """An empty cell is 0, if nothing else is."""
    bits = {cell: grid.bit(cell) for cell in {*chain(*rows)}}
    if 0 not in bits.values():
        bits[""] = 0
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(f"row {number} has {plural(len(row), 'cell')}, but row 1 has {len(rows[0]):,}")
        for cell in row if None in bits.values() else ():
            if bits[cell] is None:
                raise InputError(f"{quoted(cell)} in row {number} of the matrix is neither 0 nor 1")
    return [[bits[cell] or 0 for cell in row] for row in rows]
