"""A model of Python's recursion limit. Compiled code deoptimizes before Python would raise RecursionError."""

import ast
import sys
from collections import Counter
from contextlib import suppress
from functools import cache, lru_cache

from ..context import Context
from ..ir import Place
from ..syntax.memos import Memoized
from ..syntax.scopes import Comprehension


def frames_open(code: Context, start: Place | None) -> int:
    """An upper bound on Python's frames since the entry `start`. A comprehension counts as two."""
    frames, place = 0, code.place
    while entry := place.caller:
        if isinstance(entry.node, ast.FunctionDef | ast.Lambda) and entry.node is not place.node:
            frames += frames_of_call(code, entry)
        frames += 2 * comprehensions_around(entry.node)[place.node] if entry.file else 0
        if entry is start:
            break
        place = entry
    return max(frames, 1)


@lru_cache(1024)
def comprehensions_around(whole: ast.AST) -> Counter[ast.AST]:
    """For each part of some syntax, the number of comprehensions that it is in."""
    return Counter(
        part for node in ast.walk(whole) if isinstance(node, Comprehension) for part in ast.walk(node)
    )


def frames_of_call(code: Context, entry: Place) -> int:
    """The frames that one call adds towards Python's recursion limit, with those of C code on the way."""
    caller = entry.caller
    if caller and isinstance(caller.node, Memoized):  # Python makes no call here
        return 0
    if not entry.file or not caller or caller in code.unit.direct_calls:
        return 1
    is_operator = caller.file and not isinstance(caller.node, ast.Call)
    return frames_through_c(sys.getrecursionlimit()) + 2 * bool(is_operator)


@cache
def frames_through_c(limit: int) -> int:
    """The frames to count for a call through C. Python 3.12 and 3.13 have a fixed limit on such calls."""
    depth = 0

    @cache
    def descend() -> None:
        nonlocal depth
        depth += 1
        descend()

    if not (3, 12) <= sys.version_info < (3, 14):
        return 2
    with suppress(RecursionError):
        descend()
    return max(2, -(-limit // depth))


def frames_left(code: Context) -> int:
    """The recursion depth that is safe in Python, estimated coarsely so that cached code stays usable."""
    limit = sys.getrecursionlimit()
    return limit - max(limit // 4, code.unit.stack_depth) - 50
