"""Queens problems in files: CSPLib's `.param` files, and boards drawn in text."""

import re
from typing import TypeAlias

from ..errors import InputError, quoted
from .geometry import Square

Instance: TypeAlias = tuple[int, list[Square], list[Square]]
"""n, the placed squares and the blocked ones."""

QUEEN, EMPTY, BLOCKED = "Qq1\u265b\u2655", ".0_-", "xX#"
PAIR = re.compile(r"\[\s*(-?\d{1,9})\s*,\s*(-?\d{1,9})\s*\]")


def read_instance(text: str) -> Instance:
    return read_param(text) if re.search(r"^[ \t]*letting\b", text, re.MULTILINE) else read_drawing(text)


def read_param(text: str) -> Instance:
    """`letting n = 8`, with `blocks` from 1 (CSPLib problem 80) or `init` from 0 (problem 79)."""
    preamble, *statements = re.split(
        r"\bletting\b", re.sub(r"\$.*|^[ \t]*language\b.*", "", text, flags=re.MULTILINE)
    )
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
    n = int(values["n"][1])

    def squares(name: str, base: int) -> list[Square]:
        line, value = values.get(name, (0, "[]"))
        if re.sub(r"[\s,]", "", PAIR.sub("", value)) != "[]":
            raise InputError(f"line {line}: {name} must be a list of [row, column] pairs")
        pairs = [(int(row), int(col)) for row, col in PAIR.findall(value)]
        for pair in pairs:
            if not base <= min(pair) <= max(pair) < n + base:
                raise InputError(
                    f"line {line}: {[*pair]} is off the board: {name} runs from {base} to {n + base - 1}"
                )
        return [(row - base, col - base) for row, col in pairs]

    return n, squares("init", 0), squares("blocks", 1)


def read_drawing(text: str) -> Instance:
    """Any of the forms that `queens solve` prints. A line of words after a `#` is a comment."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    lines = [(number, line) for number, line in lines if not re.match(r"\s*#.*[^\W_xXQq01]", line)]
    if not lines:
        raise InputError("the file is empty")
    if len(lines) == 1 and re.fullmatch(r"\d{1,9}([\s,]+\d{1,9})+", lines[0][1].strip()):
        columns = [*map(int, re.findall(r"\d+", lines[0][1]))]
        return len(columns), [*enumerate(columns)], []
    placed, blocked = [], []
    for row, (number, line) in enumerate(lines):
        marks = re.sub(r"[\s,;|]", "", line)
        if odd := re.search(f"[^{re.escape(QUEEN + EMPTY + BLOCKED)}]", marks):
            raise InputError(f"line {number}: {quoted(odd[0])} is not Q (a queen), . (empty) or x (blocked)")
        placed += [(row, col) for col, mark in enumerate(marks) if mark in QUEEN]
        blocked += [(row, col) for col, mark in enumerate(marks) if mark in BLOCKED]
    for number, line in lines:
        if (width := len(re.sub(r"[\s,;|]", "", line))) != len(lines):
            raise InputError(f"line {number} has {width} squares, but the board has {len(lines)} rows")
    return len(lines), placed, blocked
