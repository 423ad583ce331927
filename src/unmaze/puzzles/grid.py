"""Reads a grid of cells, as people type it and programs save it. Each puzzle says what a cell means.

    text = [title...] row...    a row is a line, or a list in brackets; or it ends at ";" or "|",
                                if something else separates its cells
    row  = cell...              separated by commas, semicolons, bars, tabs or spaces, and perhaps in quotes

Every step is lazy or bounded, so that a huge file is refused before it is parsed.
"""

import csv
import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TypeAlias

from ..errors import InputError

Line: TypeAlias = tuple[int, str]
Rows: TypeAlias = list[list[str]]

MAX_TITLES, LONGEST_TITLE = 20, 1_000_000
ERROR = r"#[^\sa-z]*[A-Z0][!?]|#N/A\b"
"""Matches what a spreadsheet writes for a formula that fails, such as `#REF!`."""
COMMENT = rf"(?!{ERROR})(?:# |(?<![,;])(?:[#%]|//)(?![^\s,;]*+[,;\t](?! [^\W\d]))).*"
"""Matches a comment. A mark at the start of a cell, as in `#1,0,1`, does not start one."""
NOISE = r"(?:```|sep=).*|[-|: ]*+[+=\u2500][-+=|: \u2500-\u257f]*+|[\u250c-\u253c][\u2500-\u257f ]*+"
"""Matches a code fence, Excel's `sep=` line, or a horizontal line of a drawn table."""
PADDING = r"[,;'\"\ufeff\uff0c\uff1b]*+"
NO_CELLS = rf"{PADDING}(?:[^\S\n]++{PADDING})*+(?:{COMMENT}|[\uff03\ufe5f].*)?|[|: ]*+--[-|: ]*+"
"""Matches a line without cells: an empty row, a comment, or a line of dashes."""
NAME = re.compile(
    r"id|no\.?|nr|#|num(ber)?|name|label|index|instance|case|option|row|\w+[ _](id|no)|unnamed: 0|"
)
"""Matches the heading of a column that holds the names of the rows."""
ARRAY = re.compile(r"(?:np\.|numpy\.)?array\((\[[^()]*\])(?:,\s*dtype=[\w.]+)?\)")
IN_BRACKETS = re.compile(r"[\s,;]*[\[(]")
BEFORE_JSON = re.compile(r"(?:\s*+(?://|```|# ).*+)*+\s*+(\S)")
OBJECT = re.compile(r"""[\s\[]*+\{\s*+["'][^"']*+["']\s*+:""")
LIST = re.compile(r"[\[(]([^\[\]()]*)[\])]")


def content_lines(text: str, ignored: str = NO_CELLS) -> Iterator[Line]:
    """Yield each line with its number, except those that match `NOISE` or `ignored`."""
    for line_break in ("\r\n", *"\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"):  # those of `str.splitlines`
        text = text.replace(line_break, "\n")
    text = ARRAY.sub(r"\1", text) if "array(" in text else text
    skip, number, at = re.compile(rf"(?:\s*\n|[^\S\n]*+(?:{ignored}|{NOISE})(?:\n|\Z)){{0,1000}}"), 1, 0
    while at < len(text):
        if (end := skip.match(text, at).end()) == at:  # type: ignore[union-attr]
            end = text.find("\n", at) + 1 or len(text)
            yield number, text[at : end - (text[end - 1] == "\n")]
        number, at = number + text.count("\n", at, end), end


def without_comment(line: str) -> str:
    return re.sub(rf"(?=#){COMMENT}", "", line) if "#" in line else line


def is_title(line: str) -> bool:
    """Whether a line is mostly words. A row of cells is not, even with a typing error or two."""
    if len(line) > LONGEST_TITLE or re.search(ERROR, line):
        return False
    line = re.sub(r"(?i)\b(true|false)\b", "0", line)
    tokens = [token for token in re.split(r"[\s,;]+", line) if re.search(r"[^\W_]", token)]
    words = sum(bool(re.search(r"[^\W\d_]{2}|^\"?[^\W\d_xXqQ]\w", token)) for token in tokens)
    return bool(tokens) and (not re.search(r"\d", line) or 2 * words >= len(tokens))


def split_titles(
    lines: Iterator[Line], test: Callable[[str], bool] = is_title
) -> tuple[list[Line], Iterator[Line]]:
    """Split lines into the titles at the top and the rest. The last line is never a title."""
    head = [*islice(lines, MAX_TITLES + 1)]
    first = next((at for at, (_, line) in enumerate(head) if not test(line)), len(head) - 1)
    return head[:first], chain(head[first:], lines)


def rows(text: str) -> Rows:
    """Split the text of a grid into rows, and each row into cells."""
    lines = text.split("\n")
    if IN_BRACKETS.match(text):
        if not re.fullmatch(r"r+|\[r+\]|\(r+\)", re.sub(r"[\s,;]", "", LIST.sub("r", text))):
            raise InputError("the brackets do not make one list of rows")
        lines = [" ".join(row.split()).removesuffix(",") for row in LIST.findall(text)]
    if are_ended_by_semicolons(lines := [*map(without_bars, lines)]):
        lines = [row for line in lines for row in line.split(";") if row.strip()]
    return [*map(cells, lines)]


def without_bars(line: str) -> str:
    """Rewrite a row of a drawn table, such as `| 1 | 2 |`, with semicolons between its cells."""
    return re.sub("[|\u2502]", ";", re.sub(r"^\s*[|\u2502](.*)[|\u2502]\s*$", r"\1", line))


def are_ended_by_semicolons(lines: list[str]) -> bool:
    """Whether semicolons end rows, as in `1 2; 3 4`, and do not separate cells, as in `my name;1,00`."""
    split = [line.strip("; ").split(";") for line in lines if ";" in line and '"' not in line]
    parts, is_table = {*chain(*split)}, len(lines) > 1 and any(len(row) > 1 for row in split)
    if is_table and any(re.fullmatch(r"\d+,0+", part) for part in parts):
        return False
    return any(len(cells(part.strip())) > 1 and not re.search(r"[^\W\d_xXqQ]", part) for part in parts)


def delimiter_of(row: str) -> str:
    """The first of `;`, `,` and tab that the row has outside quotes, or else a space."""
    return next((mark for mark in ";,\t" if mark in re.sub('"[^"]*"', "", row)), " ")


def cells(row: str, delimiter: str | None = None) -> list[str]:
    delimiter = delimiter or delimiter_of(row := without_bars(row))
    row = " ".join(row.split()) if delimiter == " " else row
    try:
        parts = next(csv.reader([row], delimiter=delimiter, skipinitialspace=True)) or [""]
    except csv.Error as error:
        raise InputError(f"a row cannot be taken apart into cells: {error}") from None
    return [part.strip() for part in parts]


def without_margins(grid: Rows) -> Rows:
    """Drop the empty columns that a spreadsheet or a trailing comma leaves on either side."""
    filled = {at for row in grid for at, cell in enumerate(row) if cell} or {0}
    columns = slice(min(filled), max(filled) + 1)
    return [row[columns] for row in grid]


def without_labels(grid: Rows) -> Rows:
    """Drop a data frame's header and row numbers, if the grid has them."""
    if len(grid) < 3 or not counts_up([row[0] for row in grid[1:]]):
        return grid
    header, body = grid[0] if grid[0][0] else grid[0][1:], [row[1:] for row in grid[1:]]
    is_header = counts_up(header) or all(name and whole(name) is None for name in header)
    return body if header and is_header and {*map(len, body)} == {len(header)} else grid


def counts_up(labels: list[str]) -> bool:
    """Whether the labels are consecutive numbers from 0 or from 1."""
    return any(labels == [*map(str, range(first, first + len(labels)))] for first in (0, 1))


def bit(cell: str) -> int | None:
    number = {"false": 0, "true": 1}.get(cell.lower(), whole(cell))
    return number if number in (0, 1) and not re.match(r"\d\d", cell) else None


def whole(cell: str) -> int | None:
    """The whole number in a cell, also if it is written as 1.0, 1,00 or 1e+00."""
    if not re.fullmatch(r"-?[0-9]{1,20}(\.[0-9]{0,30}|,0{1,30})?([eE][-+]?0*[0-9])?", cell):
        return None
    return int(number) if (number := Decimal(cell.replace(",", "."))) == int(number) else None


def json_values(text: str, most: int) -> list[Any]:
    """The JSON values in a text. The list is empty if it is not JSON, or has more than `most` parts."""
    if not any(mark in text for mark in "[{") or sum(map(text.count, ",[{")) > most:
        return []
    decoder, values, at = json.JSONDecoder(object_pairs_hook=record), [], 0
    while start := BEFORE_JSON.match(text, at):
        if start[1] not in "[{":
            return []
        try:
            value, at = decoder.raw_decode(text, start.start(1))
        except (ValueError, RecursionError) as error:
            if OBJECT.match(text, start.start(1)):
                raise InputError(f"this is not valid JSON: {error}") from None
            return []
        values.append(value)
    return values


def record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := {key.strip().lower(): value for key, value in pairs}) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found


def as_text(value: Any) -> str:
    """Write a JSON value as the text of a grid. Strings in a list are rows, unless they are very short."""
    is_rows = isinstance(value, list) and all(isinstance(row, str) and len(row) > 2 for row in value)
    return value if isinstance(value, str) else "\n".join(value) if value and is_rows else json.dumps(value)
