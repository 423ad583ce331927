"""Reads queens problems from CSPLib's `.param` files, from JSON, and from boards drawn in text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from math import isqrt
from typing import Any, NamedTuple

from ...errors import InputError, plural, quoted, whole_number
from ...files import MAX_CHARACTERS, has_more_than
from .. import grid
from .geometry import MAX_N, Square, lines_through

QUEEN, EMPTY, BLOCKED = "Qq1\u265b\u2655", ".0_-\xb7", "xX#"
ODD = re.compile(f"[^{re.escape(QUEEN + EMPTY + BLOCKED)}]")
SPACES = " \t\x1f\xa0\u1680\u202f\u205f\u3000"
SEPARATORS = dict.fromkeys([*map(ord, f"{SPACES},;|\u2502\"'[]()"), *range(0x2000, 0x200B)])
"""A table that deletes separators with `str.translate`, which needs less memory than `re.sub`."""
STATISTICS = "(?:nodes|time|overhead|engine|fallback|without pruning)"
NO_SQUARES = rf"(?:(?!{grid.ERROR})#.*?[^\W_xXQq01].*|(?=%|//){grid.COMMENT}|{STATISTICS}: .*)?"
"""Matches a line without squares: an empty one, words after a `#`, or what `--stats` prints."""
SIZE = re.compile(r"\s*(?:[nN] ?= ?)?([1-9][0-9]{0,8})(?:[ ,x]{1,3}\1)?[\s,;]*")
MAX_DRAWN = isqrt(MAX_CHARACTERS)
TOO_MANY = f"a file may place or block at most {MAX_N:,} squares, and this one has more"
PAIR = re.compile(r"\[\s*(-?\d{1,9})(?:\.0)?\s*,\s*(-?\d{1,9})(?:\.0)?\s*\]")
COLUMNS = re.compile(r'(?:[\s,;"]*+\d{1,9}+(?:\.0++)?+(?![\d.])){2,}+[\s,;"]*')
COLUMN = r"(?<![.\d])\d+"
PARAMETERS = "n", "blocks", "init", "numdiags", "diags"
SYNONYMS = {"blocked": "blocks", "placed": "init", "solution": "board"}
FACTS = "name", "id", "title", "comment", "status", "nodes", "seconds", "overhead", "engine", "fallback"
"""The fields of a JSON object that are ignored. Most are those that `--json` prints."""
ONE_BOARD = "the file holds several boards: give one at a time"
MOST_IN_CELLS = 1_000_000
"""A drawing with more characters is not split into cells, and must have a character for each square."""


class QueensFile(NamedTuple):
    n: int
    placed: list[Square]
    blocked: list[Square]


def read_instance(text: str) -> QueensFile:
    if values := grid.json_values(text, 3 * MAX_N + 100):
        if all(isinstance(value, dict) for value in values):
            if len(values) > 1:
                raise InputError(ONE_BOARD)
            return read_object(values[0])
        if len(values) == 1:
            return read_drawing(grid.as_text(values[0]))
    if "letting" in text and re.search(r"(?m)^[ \t]*letting\b", text):
        return read_param(text, r"\bletting\b")
    if "=" in text and re.search(r"(?m)^[ \t]*(blocks|init|diags)[ \t]*=|\A\s*n ?=\s*+\d++[\s;]*+\Z", text):
        return read_param(text, r"(?m)^(?=[ \t]*\w+[ \t]*=)")
    return read_drawing(text)


def read_param(text: str, keyword: str) -> QueensFile:
    """Read `n`, with `blocks` from 1 (CSPLib problem 80), or `init` or `diags` from 0 (problem 79)."""
    bare = re.sub(r"(?:\$.*\n?){1,1000}", lambda comments: "\n" * comments[0].count("\n"), text)
    bare = re.sub(r"(?m)^[ \t]*language\b.*", "", bare) if "language" in bare else bare
    if bare.count("[") > MAX_N + 3:
        raise InputError(TOO_MANY)
    preamble, *statements = re.split(keyword, bare, maxsplit=len(PARAMETERS) + 1)
    values: dict[str, tuple[str, str]] = {}
    line = 1 + preamble.count("\n")
    if stray := preamble.strip():
        raise InputError(f"{quoted(stray)} before line {line} is neither a letting nor a $ comment")
    for statement in statements:
        parts = re.fullmatch(r"\s*(\w+)\s*(?:=|be\b)(.*)", statement, re.DOTALL)
        if not parts or parts[1] not in PARAMETERS or parts[1] in values:
            raise InputError(
                f"line {line}: expected n, blocks, init or diags, once each, not {quoted(statement.strip())}"
            )
        values[parts[1]] = f"line {line}: ", parts[2].strip().removesuffix(";")
        line += statement.count("\n")
    return from_parameters(values, first_block=1)


def read_object(given: dict[str, Any]) -> QueensFile:
    """Read a JSON object: the parameters of `read_param`, all counted from 0, or a `board` or `solution`."""
    values = {}
    for key in (key for key in given if key not in FACTS):
        if (name := SYNONYMS.get(key, key)) not in (*PARAMETERS, "board") or name in values:
            raise InputError(f"expected n, blocks, init, diags or board, once each, not {quoted(key)}")
        values[name] = "", grid.as_text(given[key]).replace('"', "")
    if "board" not in values:
        return from_parameters(values, first_block=0)
    if (board := values.pop("board")[1]) == "null":
        raise InputError("the file holds no board: its solution is null")
    drawn = read_drawing(board)
    more = from_parameters({"n": ("", str(drawn.n))} | values, first_block=0)
    if more.n != drawn.n:
        raise InputError(f"n is {more.n}, but the board has {plural(drawn.n, 'row')}")
    return drawn._replace(placed=drawn.placed + more.placed, blocked=drawn.blocked + more.blocked)


def from_parameters(values: dict[str, tuple[str, str]], first_block: int) -> QueensFile:
    """Read parameters. `values` has each one's place in the file, for error messages, and its text."""
    if "n" not in values:
        raise InputError("the file must give the size of the board, as n")
    size = grid.whole(values["n"][1])
    n = whole_number("n", values["n"][1] if size is None else size, 1, MAX_N)

    def pairs(name: str, base: int, ends: tuple[int, int] = (n, n)) -> list[Square]:
        (place, value), found = values.get(name, ("", "[]")), []
        for match in PAIR.finditer(value):
            row, col = int(match[1]) - base, int(match[2]) - base
            if not (0 <= row < ends[0] and 0 <= col < ends[1]):
                limits = f"{name} runs from {base} to {ends[0] + base - 1}"
                raise InputError(f"{place}{[row + base, col + base]} is off the board: {limits}")
            found.append((row, col))
        if not re.fullmatch(r"[\s,]*\[[\s,]*\][\s,]*", PAIR.sub("", value)):
            raise InputError(f"{place}{name} must be a list of pairs, such as [[1, 1]]")
        return found

    blocked, diagonals = pairs("blocks", first_block), pairs("diags", 0, (2 * n - 1, 2))
    if "numdiags" in values and grid.whole(values["numdiags"][1]) != len(diagonals):
        raise InputError(f"{values['numdiags'][0]}numdiags must be the number of diags, {len(diagonals):,}")
    if len(blocked) + sum(n - abs(at - n + 1) for at, _ in diagonals) > MAX_N:
        raise InputError(TOO_MANY)
    for at, is_sum in diagonals:
        rows = range(max(0, at - n + 1), min(n, at + 1))
        blocked += [(row, at - row if is_sum else row - at + n - 1) for row in rows]
    return QueensFile(n, pairs("init", 0), blocked)


def read_drawing(text: str) -> QueensFile:
    """Read a board in any of the forms that `queens solve` prints, with or without colours."""
    content = grid.content_lines(re.sub(r"\x1b\[[\d;]*m", "", text), NO_SQUARES)
    lines = [*islice(grid.split_titles(content, is_title)[1], MAX_DRAWN + 1)]
    if not lines:
        raise InputError("the file is empty")
    if len(lines) > MAX_DRAWN:
        raise InputError(f"a drawn board may have at most {MAX_DRAWN:,} rows, and this one has more")
    first = lines[0][1].translate(SEPARATORS)
    is_row = len(lines) == 1 or (len(first) == len(lines) and not ODD.search(first))
    size = None if is_row else SIZE.fullmatch(lines[0][1])
    lines = lines[bool(size) :]
    found = (len(lines) == 1 and read_columns(lines[0][1])) or read_squares(lines)
    if size and int(size[1]) != found.n:
        raise InputError(
            f"the first line gives the size {size[1]}, but the board has {plural(found.n, 'row')}"
        )
    return found


def is_title(line: str) -> bool:
    marks = line.translate(SEPARATORS)
    return grid.is_title(line) and 3 * len(ODD.findall(marks)) > len(marks)


def read_columns(line: str) -> QueensFile | None:
    """Read a line as the column of each row's queen, if it is two or more numbers, perhaps in brackets."""
    if not COLUMNS.fullmatch(line.strip().strip(",;").removeprefix("[").removeprefix("(").rstrip("])")):
        return None
    if has_more_than(MAX_N, COLUMN, line):
        raise InputError(f"a board may have at most {MAX_N:,} rows, and this line gives columns for more")
    columns = [*map(int, re.findall(COLUMN, line))]
    return QueensFile(len(columns), [*enumerate(columns)], [])


def read_squares(lines: list[grid.Line]) -> QueensFile:
    rows = {f"line {number}": line.translate(SEPARATORS) for number, line in lines}
    is_square = all(len(marks) == len(rows) and not ODD.search(marks) for marks in rows.values())
    has_gaps = any(re.search(r"^[,;\t]|[,;\t] *([,;\t]|$)", line) for _, line in lines)
    if (has_gaps or not is_square) and sum(len(line) for _, line in lines) <= MOST_IN_CELLS:
        cells = marks_by_cell("\n".join(line for _, line in lines))
        places = rows if len(cells) == len(rows) else (f"row {at + 1}" for at in range(len(cells)))
        rows = {place: marks for place, marks in zip(places, cells) if marks} or rows
    n = len(rows)
    for place, marks in rows.items():
        if odd := ODD.search(marks):
            hint = "; a line of columns must be the only line" * (n > 1 and odd[0].isdigit())
            raise InputError(f"{place}: {quoted(odd[0])} is not Q (a queen), . (empty) or x (blocked){hint}")
    for place, marks in rows.items():
        if len(marks) != n:
            hint = f"; perhaps {ONE_BOARD}" * (len(marks) > 1 and n % len(marks) == 0)
            raise InputError(f"{place} has {len(marks)} squares, but the board has {n} rows{hint}")
    if sum(marks.count(mark) for marks in rows.values() for mark in BLOCKED) > MAX_N:
        raise InputError(TOO_MANY)
    # It is enough to keep n + 1 queens: two of them share a row, so `Queens` refuses them.
    placed, blocked = [*islice(squares(rows.values(), QUEEN), n + 1)], [*squares(rows.values(), BLOCKED)]
    if len(placed) < n and len(placed) + len(blocked) == n * n:
        raise InputError("x and # block a square, and so no square is open: write . for an empty one")
    is_solution = len(blocked) == n and len({*chain(*map(lines_through, blocked))}) == 4 * n
    if is_solution and not placed and not any("#" in marks for marks in rows.values()):
        raise InputError("each x may be a queen or a blocked square: write Q for a queen, or # for a block")
    return QueensFile(n, placed, blocked)


def squares(rows: Iterable[str], marks: str) -> Iterator[Square]:
    return ((at, found.start()) for at, row in enumerate(rows) for found in re.finditer(f"[{marks}]", row))


def marks_by_cell(text: str) -> list[str]:
    """Split a drawing into cells, and return each row's marks. An empty cell is `.` if no mark is."""
    rows = grid.without_labels(grid.rows(unicodedata.normalize("NFKC", text)))
    rows = [[cell if (bit := grid.bit(cell)) is None else str(bit) for cell in row] for row in rows]
    empty = "" if any(mark in cell for row in rows for cell in row for mark in EMPTY) else "."
    return ["".join(cell or empty for cell in row).translate(SEPARATORS) for row in rows]
