"""The messages that tell a user why code was left to Python.

    walks.py, line 3: a side effect: a call to print
        print("at", n)
        ^^^^^^^^^^^^^^
        Remove it. ...

The file's name, the reason and the line may hold any of the user's text, so each is made printable.
"""

import ast
import linecache
import re
from collections import deque
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from ..errors import plural, printable
from .advice import advice_for
from .syntax.places import Place

MOST_SHOWN = 20
LONGEST_LINE, LONGEST_NAME = 110, 50
INDENT = "    "
CHANGING = list, set, dict, deque


@lru_cache(1024)
def is_installed(file: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(PurePath(file).parts)


def blamed(place: Place) -> Place:
    """The innermost place that the user wrote: not in unmaze, nor in a package that their code calls."""
    written = [outer for outer in place.outwards() if outer.file]
    return next((p for p in written if p.caller and not is_installed(str(p.file))), written[0])


def listed(faults: Iterable[tuple[Place, str]]) -> str:
    def position(fault: tuple[Place, str]) -> tuple[str, int]:
        return str((place := blamed(fault[0])).file), getattr(place.node, "lineno", 0)

    texts = [*dict.fromkeys(described(*fault) for fault in sorted(faults, key=position))]
    more = len(texts) - MOST_SHOWN
    return "\n".join(texts[:MOST_SHOWN] + [f"and {plural(more, 'other reason')}"] * (more > 0))


def commonest(failures: Mapping[Any, int], total: int) -> str:
    """Describe the commonest guard failure, and any other that makes up a tenth of the total."""
    ranked = sorted([*failures.items()], key=lambda pair: -pair[1])
    return "\n".join(
        str(failure) for at, (failure, count) in enumerate(ranked) if not at or 10 * count >= total
    )


def described(place: Place, reason: str) -> str:
    own, advice = blamed(place), advice_for(reason)
    if place is own:
        reason = as_written(reason, own.node)
    elif (inner := place.in_a_file) is not own:
        reason = f"{code_of(own.node)} leads to {inner}, where there is {reason}"
        advice = "Copy what you need from that package into lists or dicts before the search, and read those."
    lines = [*excerpt(own), *[advice] * bool(advice)]
    return "\n".join([printable(f"{own}: {reason}"), *(INDENT + line for line in lines)])


def as_written(reason: str, node: ast.AST) -> str:
    """Reword a reason with the names and operators in the user's source, in place of the compiler's."""
    if changed := reason.startswith("a side effect") and target_of(node):
        return re.sub(
            r"an attribute$|(?=a global or a state)",
            lambda at: f"{code_of(changed)}{', ' * (not at[0])}",
            reason,
        )
    if isinstance(node, ast.Call):
        callee = clipped(ast.unparse(node.func), LONGEST_NAME)
        name = re.search(r"(?<=call to )[\w.<>]+(?=$| with| \()", reason)
        if name and "__" not in name[0]:
            alias = "" if name[0].rpartition(".")[2] == callee.rpartition(".")[2] else f", which is {name[0]}"
            return reason[: name.start()] + callee + alias + reason[name.end() :]
    elif special := re.fullmatch(r"a call to (\w+)\.__\w+__|(?:\w+\.)?__\w+__ on (.*)", reason):
        return f"{code_of(node)} on {special[2] or f'a value of type {special[1]}'}"
    return reason.replace("this expression", code_of(node))


def target_of(node: ast.AST) -> ast.AST | None:
    """The expression that a statement or a call changes, if the syntax shows it."""
    match node:
        case ast.Assign(targets=[target]) | ast.AugAssign(target=target) | ast.Delete(targets=[target]):
            return target.value if isinstance(target, ast.Subscript) else target
        case ast.Call(func=ast.Attribute(value=owner, attr=name)) if any(hasattr(c, name) for c in CHANGING):
            return owner
    return None


def code_of(node: ast.AST) -> str:
    return f"`{clipped(ast.unparse(node).partition(chr(10))[0], LONGEST_NAME)}`"


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def excerpt(place: Place) -> list[str]:
    """The source line of a place, with carets under the part that is meant, unless that is the whole line."""
    node = place.node
    line = linecache.getline(str(place.file), number := getattr(node, "lineno", 0)).rstrip().encode()
    if not line:
        return [printable(code_of(node)[1:-1])] if hasattr(node, "col_offset") else []
    start = getattr(node, "col_offset", 0)
    end = getattr(node, "end_col_offset", None) if getattr(node, "end_lineno", None) == number else None
    pieces = line[:start].lstrip(), line[start:end], line[end or len(line) :]
    before, part, after = (printable(piece.decode(errors="replace")) for piece in pieces)
    if len(before + part) > LONGEST_LINE:
        before, part = before and "... ", clipped(part, LONGEST_LINE // 2)
    shown = clipped(before + part + after, LONGEST_LINE + 3)
    return [shown, " " * len(before) + "^" * len(part)] if before or after else [shown.lstrip()]
