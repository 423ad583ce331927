"""Python's recursion limit, which a whole call may read and set."""

import sys
from typing import Any

from ..context import Context
from ..frontend.recursion_limit import depth_here
from ..types.base import Primitive, Value, in_whole_calls
from ..types.integers import INT, integer
from ..types.known import NONE, concrete

HEADROOM = 50
"""A limit that is less than this above the present depth is left to Python."""


def read_limit(machine: Any) -> int:
    return sys.getrecursionlimit()


def write_limit(machine: Any, limit: int, depth: int) -> int:
    if is_safe := machine.depth + depth + HEADROOM < limit < 1 << 31:
        machine.set_recursion_limit(limit)
    return int(is_safe)


@in_whole_calls(sys.getrecursionlimit)
@Primitive
def get_limit(code: Context, /) -> Value:
    return integer(code.ask(read_limit))


@in_whole_calls(sys.setrecursionlimit)
@Primitive
def set_limit(code: Context, limit: Value, /) -> Value:
    if (limit := concrete(code, limit)).type != INT:
        limit.type.refuse("a recursion limit that is {}")
    code.guard(code.ask(write_limit, limit.word, depth_here(code)).differs(0))
    return NONE
