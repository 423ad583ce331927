"""Set displays in a whole call. Python's compiler turns one of constants into a frozenset.

The order of that frozenset depends on how the code was loaded, so it is taken from the function's bytecode.
"""

import ast
import dis
from functools import cache
from itertools import pairwise
from types import CodeType

from ...model.functions import codes_in
from ..syntax.scopes import names_in
from ..types.base import Unsupported, Value
from ..types.known import known
from .frames import Frame


def precomputed(frame: Frame, node: ast.Set) -> Value | None:
    """The value of a display, if Python's compiler has made its members into a constant."""
    if names_in(node) - {"__debug__"}:
        return None
    if not are_constants_found():
        raise Unsupported("a set of constants, in this Python")
    code, function = frame.code, frame.function
    if not (found := code.inference.once((node, function), lambda: constant_for(function.__code__, node))):
        return None
    members, is_copied = found
    return code.call(set, known(members)) if is_copied else known(members)


def constant_for(outer: CodeType, node: ast.Set) -> tuple[frozenset[object], bool] | None:
    """The frozenset that is loaded for a display, and whether it is copied. A loop reads it as it is."""
    span = node.lineno, node.end_lineno, node.col_offset, node.end_col_offset
    for code in codes_in(outer):
        if frozenset in map(type, code.co_consts):
            for load, after in pairwise(dis.get_instructions(code)):
                if not load.positions or (type(load.argval) is frozenset and load.positions[2] is None):
                    raise Unsupported("a set of constants, in code that has no columns")
                if type(load.argval) is frozenset and load.positions == span:
                    return load.argval, after.opname == "SET_UPDATE"
    return None


@cache
def are_constants_found() -> bool:
    """Whether this Python's bytecode gives such a constant the position of its display."""
    tree = ast.parse("a = {1, 2, 3}\nfor x in {4, 5, 6}: [y for y in {7, 8, 9} for z in {10, 11, 12}]")
    code = compile(tree, "", "exec")
    return all(constant_for(code, node) for node in ast.walk(tree) if isinstance(node, ast.Set))
