"""Reads a file of boards: a single board, one per line, a table with one per row, or JSON records.

A table's board is in the columns that hold a board in most of the sampled rows. If two choices of columns
fit equally well, the file is refused. A flat board with no `rows` or `cols` must be square.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice, product, takewhile
from math import isqrt
from typing import Any, NamedTuple

from ...errors import InputError, quoted
from .. import grid
from .reader import MAX_LINES, SLASH, WrittenBoard, attempt, bare, is_title, parse, read_board

DELIMITERS = "\t", ";", "|", ",", ":", "  ", " "
SAMPLED_ROWS, TRIED_ROWS, LONGEST_ROW, MOST_COLUMNS, MOST_NUMBERS = 30, 4, 10_000, 50, 8
MAX_JSON_PARTS = 5_000_000
NUMERIC = re.compile(r"[-\d\s.,/_]*|[xXbB*],?")
START = re.compile(r"(board|start|initial|state|tiles|puzzle|grid|scramble)([ _-]?(state|board))?")
GOAL = re.compile(r"(goal|target|final|end)([ _-]?(state|board))?")
RESULT = re.compile("moves|len|cost|depth|steps|nodes|time")
ONE_A_LINE = "to read a board from each line, use --each-line"


class BoardEntry(NamedTuple):
    """One board of a file, or its error; its line, if it has one to itself; and its number or name."""

    board: WrittenBoard | InputError
    line: int | None = None
    name: str | None = None


def read_boards(text: str, each_line: bool) -> Iterator[BoardEntry]:
    if records := json_records(text):
        for number, record in enumerate(records, 1):
            name = name_in(record) or str(number)
            yield BoardEntry(attempt(from_record, record), None, name if len(records) > 1 else None)
        return
    titles, lines = grid.split_titles(grid.content_lines(text), is_title)
    head = [*islice(lines, MAX_LINES + 1)]
    if not head or not (each_line or any(SLASH.search(bare(line)) for _, line in head)):
        board = attempt(parse, (line for _, line in titles + head))
        if isinstance(board, WrittenBoard):
            yield BoardEntry(board)
            return
        is_list = all(isinstance(attempt(parse, [line]), WrittenBoard) for _, line in head[:2])
        raise InputError(f"{board}; {ONE_A_LINE}") if head[1:] and (is_list or table_entries(text)) else board
    if (each_line or len(titles + head) > 1) and (entries := table_entries(text)):
        yield from entries
        return
    mixed = InputError(f"other lines hold '/' and are a board each, but this one has none; {ONE_A_LINE}")
    for number, line in chain(head, lines):
        is_alone = each_line or "/" in bare(line) or is_title(line)
        yield BoardEntry(attempt(parse, [line]) if is_alone else mixed, number)


def table_entries(text: str) -> Iterator[BoardEntry] | None:
    titles, lines = grid.split_titles(whole_rows(grid.content_lines(text)), is_title)
    head = [*islice(lines, SAMPLED_ROWS)]
    if not (table := BoardTable.of(titles, head)):
        return None
    ignored = {title for _, title in titles[: table.titles]}  # also where they come again
    return (table.entry(number, line) for number, line in chain(titles, head, lines) if line not in ignored)


def whole_rows(lines: Iterator[grid.Line]) -> Iterator[grid.Line]:
    """Join the lines of each row, since a field in quotes may go on for several lines."""
    for number, line in lines:
        while len(line) < LONGEST_ROW and line.count('"') % 2 and re.search('(^|[,;\t])"[^"]*\\Z', line):
            if not (more := next(lines, None)):
                break
            line += "\n" + more[1]
        yield number, line


def is_board(text: str) -> bool:
    """Whether a field holds a board. A very small one is not accepted, as other data may match by chance."""
    board = attempt(read_board, text) if 3 < len(text) <= 10 * LONGEST_ROW else None
    return isinstance(board, WrittenBoard) and board.shape.cells >= (4 if re.search(r"[/\[(]", text) else 6)


def json_records(text: str) -> list[dict[str, Any]]:
    """The records in JSON text, which is a sequence of objects, or one list of objects or boards."""
    match values := grid.json_values(text, MAX_JSON_PARTS):
        case [[*items]] if all(isinstance(item, dict) or is_board(grid.as_text(item)) for item in items[:2]):
            return [item if isinstance(item, dict) else {"board": item} for item in items]
    return values if all(isinstance(value, dict) for value in values) else []


def name_in(record: dict[str, Any]) -> str:
    return next((grid.as_text(value) for key, value in record.items() if grid.NAME.fullmatch(key)), "")


def from_record(record: dict[str, Any], *known: str) -> WrittenBoard:
    """Read the one field that holds a board, with the size and the goal that other fields give."""
    boards = [key for key in record if not GOAL.fullmatch(key) and is_board(grid.as_text(record[key]))]
    keys = [*{*known, *boards}] or [*filter(START.fullmatch, record)][:1]
    goals = [grid.as_text(value) for key, value in record.items() if GOAL.fullmatch(key) and value]
    if len(keys) != 1 or len(goals) > 1:
        fault = "several fields hold a board" if keys else "no field holds a board"
        raise InputError(f"{fault}: call the start 'board', and any goal 'goal', not {quoted([*record])}")
    text = grid.as_text(record[keys[0]])
    board = read_board(text)
    sides = [record.get("rows", record.get("height")), *map(record.get, ("cols", "columns", "width"))]
    given = sides if any(sides) and keys != ["rows"] else record.get("shape", record.get("size"))
    if len(size := re.findall(r"(?<![\d.])\d{1,5}", grid.as_text(given)[:100])) == 2:
        board = board if "x".join(size) == str(board.shape) else read_board(f"{'x'.join(size)}\n{text}")
    elif board.shape.is_line and "/" not in text:
        raise InputError(f"{board.shape.cells} tiles make no square: end the board's rows with '/'")
    return board._replace(goal=goals[0]) if goals else board


def fields_of(line: str, delimiter: str) -> list[str]:
    """Split a line into fields. A list in brackets counts as one field."""
    line = re.sub(rf"(?=#\D){grid.COMMENT}", "", line[:LONGEST_ROW])  # but "puzzle #1" is a name
    line = re.sub(
        r'"[^"]*"|[\[({][-\d\s,._\[\](){}]*[\])}]', lambda part: '"{}"'.format(part[0].strip('"')), line
    )
    if delimiter == "  ":
        line, delimiter = re.sub("  +", "\t", line.strip()), "\t"
    return grid.cells(line, delimiter)


class BoardTable(NamedTuple):
    """Says which columns of a table hold the board.

    7   14 13 15 7 11 12 9 5 6 0 2 1 4 8 10 3   41   57   hard
        ^ start = 1                             after = 2
    """

    delimiter: str
    start: int
    after: int | None
    """How many numbers follow a board that is spread over fields; `None` if it is one field."""
    header: tuple[str, ...] = ()
    titles: int | None = None
    """How many title lines there are, up to the header. Later lines of words are rows without a board."""

    @classmethod
    def of(cls, titles: list[grid.Line], lines: list[grid.Line]) -> "BoardTable | None":
        """Find the columns that hold a board in most of the first lines. None if whole lines are boards."""
        sample = [line for _, line in lines if len(line) <= LONGEST_ROW]
        plain = sum(isinstance(attempt(parse, [line]), WrittenBoard) for line in sample)
        tried = sample[:: 1 + len(sample) // TRIED_ROWS] if 2 * plain <= len(sample) else []
        found: dict[BoardTable, list[str]] = {}
        for delimiter, line in product(DELIMITERS, tried):
            for table in cls.all_for(line, delimiter) if delimiter in line else ():
                table = table.under([title for _, title in titles], line)
                if table not in found and not GOAL.fullmatch("".join(table.header[table.start :][:1])):
                    found[table] = [*filter(is_board, map(table.board, sample))]
        best = max(found, key=lambda table: len(found[table]), default=None)
        if best is None or (most := len(found[best])) <= plain or 2 * most < len(sample):
            return None
        for other, boards in found.items():
            is_rival = other.delimiter == best.delimiter and other.after is not None and len(boards) == most
            if is_rival and [*map(read_board, boards)] != [*map(read_board, found[best])]:
                raise InputError("it is not clear which columns hold the board: put it in quotes")
        return best

    @classmethod
    def all_for(cls, line: str, delimiter: str) -> Iterator["BoardTable"]:
        count = len(fields_of(line, delimiter))
        whole = product(range(min(count, MOST_COLUMNS) * (delimiter != "  " and count > 1)), [None])
        spread = product(range(min(count, MOST_NUMBERS)), range(min(count, MOST_NUMBERS)))
        tables = (cls(delimiter, start, after) for start, after in chain(whole, spread))
        return (table for table in tables if is_board(table.board(line)))

    def under(self, titles: list[str], row: str) -> "BoardTable":
        """Add the header: the first title that has a name for each column of this row, or for each tile."""
        width, extra = len(self.fields(row)), len(fields_of(row, self.delimiter)) - len(self.fields(row))
        for count, title in enumerate(titles, 1):
            names = [name.lower() for name in fields_of(title, self.delimiter)]
            if len(names) == width + extra:
                del names[self.start : self.start + extra]
            if len(names) == width and names[self.start]:
                return self._replace(header=tuple(names), titles=None if " " in self.delimiter else count)
        return self

    def fields(self, line: str) -> list[str]:
        """Split a line, with the board as one field. That is empty if it may be part of a larger board."""
        fields = fields_of(line, self.delimiter)
        if self.after is None:
            return fields
        run = [*takewhile(NUMERIC.fullmatch, fields[self.start :])]
        end = self.start + max(1, len(run) - self.after)
        board = ",".join(field.rstrip(",") for field in fields[self.start : end])
        before, after = filter(NUMERIC.fullmatch, fields[: self.start]), run[end - self.start :]
        others = " ".join([*before, *after]).split()
        if "/" in board:
            board, is_part = " ".join(fields[self.start : end]), "/" in "".join(others)
        else:
            cells = len(re.split(r"\s*,\s*|\s+", board))
            goes_on = {str(cells), str(cells + 1)} <= {*after} and len(others) > 3
            is_square = isqrt(cells) ** 2 == cells or len(run) == 1 + self.after
            is_part = goes_on or not is_square or len(others) > 2 * isqrt(cells) > 2
        return [*fields[: self.start], "" if is_part else board, *fields[end:]]

    def board(self, line: str) -> str:
        return "".join(self.fields(line)[self.start : self.start + 1])

    def entry(self, number: int, line: str) -> BoardEntry:
        fields, header = self.fields(line), self.header
        is_ragged = len(fields) != len(header) and any(map(GOAL.fullmatch, header))
        if len(line) > LONGEST_ROW or not self.board(line) or is_ragged:
            return BoardEntry(InputError("this line has not the same columns as the others"), number)
        names = chain(header, (f"column {at + 1}" for at in range(len(header), len(fields))))
        record = {name: field for at, (name, field) in enumerate(zip(names, fields)) if at != self.start}
        before = [cell for key, cell in islice(record.items(), self.start) if cell and not RESULT.search(key)]
        name = name_in(record) or " ".join(before if self.delimiter == " " else before[:1]).rstrip(".:)")
        return BoardEntry(attempt(from_record, record | {"board": fields[self.start]}, "board"), number, name)
