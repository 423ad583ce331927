"""Queens problems in files: CSPLib's `.param` files, and boards drawn in text."""

import re
from collections.abc import Iterator
from itertools import islice
from math import isqrt
from typing import TypeAlias

from ..errors import InputError, quoted, whole_number
from ..files import MAX_CHARACTERS, has_more_than, numbered_lines
from .geometry import MAX_N, Square

Instance: TypeAlias = tuple[int, list[Square], list[Square]]
"""n, the placed squares and the blocked ones."""

QUEEN, EMPTY, BLOCKED = "Qq1\u265b\u2655", ".0_-", "xX#"
SEPARATORS = dict.fromkeys([*map(ord, ",;| \t\x1f\xa0\u1680\u202f\u205f\u3000"), *range(0x2000, 0x200B)])
"""For `str.translate`, which unlike `re.sub` makes no list of the pieces."""
MAX_DRAWN = isqrt(MAX_CHARACTERS)
TOO_MANY = f"a file may place or block at most {MAX_N:,} squares, and this one has more"
PAIR = re.compile(r"\[\s*(-?\d{1,9})\s*,\s*(-?\d{1,9})\s*\]")


def read_instance(text: str) -> Instance:
    is_param = "letting" in text and re.search(r"^[ \t]*letting\b", text, re.MULTILINE)
    return read_param(text) if is_param else read_drawing(text)


def read_param(text: str) -> Instance:
    """`letting n = 8`, with `blocks` from 1 (CSPLib problem 80) or `init` from 0 (problem 79)."""
    bare = re.sub(r"\$.*", "", text)
    if bare.count("[") > MAX_N + 2:
        raise InputError(TOO_MANY)
    preamble, *statements = re.split(r"\bletting\b", re.sub(r"(?m)^[ \t]*language\b.*", "", bare), maxsplit=4)
    values: dict[str, tuple[int, str]] = {}
    line = 1 + preamble.count("\n")
    if preamble.strip():
        raise InputError(
            f"{quoted(preamble.strip())} before line {line} is neither a letting nor a $ comment"
        )
    for statement in statements:
        parts = re.fullmatch(r"\s*(\w+)\s*(?:=|be\b)(.*)", statement, re.DOTALL)
        if not parts or parts[1] not in ("n", "blocks", "init") or parts[1] in values:
            raise InputError(
                f"line {line}: expected n, blocks or init, once each, not {quoted(statement.strip())}"
            )
        values[parts[1]] = line, parts[2].strip()
        line += statement.count("\n")
    if not re.fullmatch(r"\d{1,18}", values.get("n", (0, ""))[1]):
        raise InputError("the file must give the size of the board, as in: letting n = 8")
    n = whole_number("n", int(values["n"][1]), 1, MAX_N)

    def squares(name: str, base: int) -> list[Square]:
        line, value = values.get(name, (0, "[]"))
        found = []
        for match in PAIR.finditer(value):
            row, col = int(match[1]), int(match[2])
            if not (base <= row < n + base and base <= col < n + base):
                raise InputError(
                    f"line {line}: {[row, col]} is off the board: {name} runs from {base} to {n + base - 1}"
                )
            found.append((row - base, col - base))
        if not re.fullmatch(r"[\s,]*\[[\s,]*\][\s,]*", PAIR.sub("", value)):
            raise InputError(f"line {line}: {name} must be a list of [row, column] pairs")
        return found

    return n, squares("init", 0), squares("blocks", 1)


def read_drawing(text: str) -> Instance:
    """Any of the forms that `queens solve` prints. A line of words after a `#` is a comment."""
    content = (line for line in numbered_lines(text) if not re.match(r"\s*#.*?[^\W_xXQq01]", line[1]))
    lines = [*islice(content, MAX_DRAWN + 1)]
    if not lines:
        raise InputError("the file is empty")
    if len(lines) > MAX_DRAWN:
        raise InputError(f"a drawn board may have at most {MAX_DRAWN:,} rows, and this one has more")
    if len(lines) == 1 and (columns := read_columns(lines[0][1].strip())):
        return len(columns), [*enumerate(columns)], []
    n, rows = len(lines), [line.translate(SEPARATORS) for _, line in lines]
    for (number, _), marks in zip(lines, rows):
        if odd := re.search(f"[^{re.escape(QUEEN + EMPTY + BLOCKED)}]", marks):
            raise InputError(f"line {number}: {quoted(odd[0])} is not Q (a queen), . (empty) or x (blocked)")
    for (number, _), marks in zip(lines, rows):
        if len(marks) != n:
            raise InputError(f"line {number} has {len(marks)} squares, but the board has {n} rows")
    if sum(marks.count(mark) for marks in rows for mark in BLOCKED) > MAX_N:
        raise InputError(TOO_MANY)

    def squares(wanted: str) -> Iterator[Square]:
        pattern = re.compile(f"[{wanted}]")
        return ((row, mark.start()) for row, marks in enumerate(rows) for mark in pattern.finditer(marks))

    # Of n + 1 queens two share a row, and `Queens` refuses them.
    return n, [*islice(squares(QUEEN), n + 1)], [*squares(BLOCKED)]


def read_columns(line: str) -> list[int]:
    """The column of each row's queen, if the line is two or more numbers."""
    if not re.fullmatch(r"\d{1,9}[\s,][\d\s,]*\d", line):
        return []
    if has_more_than(MAX_N, r"\d+", line):
        raise InputError(f"a board may have at most {MAX_N:,} rows, and this line gives columns for more")
    return [] if re.search(r"\d{10}", line) else [*map(int, re.findall(r"\d+", line))]
