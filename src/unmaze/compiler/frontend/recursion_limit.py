"""A model of Python's recursion limit. Compiled code deoptimizes before Python would raise RecursionError.

A search keeps well away from the limit. A whole call counts frames as Python does, and where Python's count
varies, as it does for a call through C, takes the highest.
"""

import ast
import sys
from collections import Counter
from contextlib import suppress
from functools import cache, lru_cache

from ..context import Context
from ..ir import Place, Reason, Variable, Word
from ..syntax.memos import Memoized
from ..syntax.scopes import Comprehension

LEAF_FRAMES = 3
"""The depth that the C code of one operation may add, as `print` does, or comparing nested tuples."""
COMPREHENSION_FRAMES = int(sys.version_info < (3, 12))
OWN_FRAMES = 1 + (sys.version_info < (3, 12))
THROUGH_C = 1 << 20
"""In a whole call's count of frames, this stands for one call through C, whose cost depends on the limit."""


def frames_open(code: Context, start: Place | None) -> int:
    """An upper bound on Python's frames since the entry `start`."""
    frames, place = code.hidden_frames, code.place
    while entry := place.caller:
        if isinstance(entry.node, ast.FunctionDef | ast.Lambda) and entry.node is not place.node:
            frames += frames_of_call(code, entry)
        frames += comprehension_frames(entry.node, code.is_whole_call)[place.node] if entry.file else 0
        if entry is start:
            break
        place = entry
    return max(frames, 1)


@lru_cache(1024)
def comprehension_frames(whole: ast.AST, is_whole_call: bool) -> Counter[ast.AST]:
    """For each part of some syntax, the frames of the comprehensions that it is in."""
    frames = Counter[ast.AST]()
    for node in ast.walk(whole):
        if isinstance(node, Comprehension):
            exact = THROUGH_C if isinstance(node, ast.GeneratorExp) else COMPREHENSION_FRAMES
            frames.update(dict.fromkeys(ast.walk(node), exact if is_whole_call else 2))
    return frames


def frames_of_call(code: Context, entry: Place) -> int:
    """The frames that one call adds towards Python's recursion limit, with those of C code on the way."""
    caller = entry.caller
    if caller and isinstance(caller.node, Memoized):  # Python makes no call here
        return 0
    if not entry.file or not caller or caller in code.unit.direct_calls:
        return 1
    is_operator = caller.file and not isinstance(caller.node, ast.Call)
    through_c = THROUGH_C if code.is_whole_call else frames_through_c(sys.getrecursionlimit())
    return through_c + 2 * bool(is_operator)


def frames_through_c(limit: int) -> int:
    return max(2, frames_of_c_call(limit))


def python_depth() -> int:
    """The caller's depth, as it counts towards the limit. Only the refusal of a lower limit reveals that."""
    try:
        sys.setrecursionlimit(1)
    except RecursionError as error:
        return int(str(error).partition("depth ")[2].partition(":")[0]) - OWN_FRAMES
    raise AssertionError("every frame is at a depth of 1 or more")


@cache
def frames_of_c_call(limit: int) -> int:
    """The frames to count for a call through C. Python 3.12 and 3.13 have a fixed limit on such calls."""
    depth = 0

    @cache
    def descend() -> None:
        nonlocal depth
        depth += 1
        descend()

    if not (3, 12) <= sys.version_info < (3, 14):
        return 2 if sys.version_info < (3, 12) else 1
    with suppress(RecursionError):
        descend()
    return -(-(limit - python_depth() - LEAF_FRAMES) // max(depth, 1)) or 1


def frames_left(code: Context) -> int:
    """The recursion depth that is safe in Python, estimated coarsely so that cached code stays usable."""
    limit = sys.getrecursionlimit()
    return limit - max(limit // 4, code.unit.stack_depth) - 50


# In a whole call


def in_frames(code: Context, count: int) -> Word:
    calls, frames = divmod(count, THROUGH_C)
    return code.runtime("frames_of_c_call").load() * calls + frames if calls else code.word(frames)


def depth_here(code: Context) -> Word:
    """The frames that are open, from the decorated function's on."""
    before = code.register("depth").load() if hasattr(code.registers, "depth") else code.word(0)
    return before + in_frames(code, frames_open(code, getattr(code, "entry", None)))


def depth_of_call(code: Context, site: Place, entry: Place) -> Word:
    """The depth to give a routine. It counts its own frames as in its first call, which may differ."""
    own, counted = (in_frames(code, frames_of_call(code, place)) for place in (site, entry))
    return depth_here(code) + own - counted


def note_frame(code: Context, node: ast.AST) -> None:
    """Note that one of the user's functions is being inlined here."""
    inner = max(comprehension_frames(node, True).values(), default=0)
    frames = frames_open(code, getattr(code, "entry", None)) + inner
    code.deepest = max(code.deepest, frames, key=lambda count: count // THROUGH_C * 2 + count % THROUGH_C)


def guard_depth(code: Context, before: Word) -> None:
    """Guard that all the frames that this function stands for are within the limit."""
    gap, deepest = code.gap(), Variable(code, is_bookkeeping=True)

    def fill_in() -> None:
        with code.writing(gap):
            deepest.value = in_frames(code, code.deepest + LEAF_FRAMES)

    code.on_leaving.append(fill_in)
    code.guard(before + deepest.value <= code.runtime("frames_left").load(), Reason.DEPTH)
