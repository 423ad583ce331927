"""Finds who will read a generator that is being made, from the bytecode of its caller.

Between two items a reader may look at the generator's arguments, change them, or stop. So a generator may run
ahead only in `list(f(...))` and the like, where nothing else runs until the generator is dropped.
"""

import dis
from functools import lru_cache
from itertools import dropwhile, takewhile
from types import CodeType, FrameType, FunctionType
from typing import Any

READERS = list, tuple, sorted, set, frozenset, sum, max, min, next
UNIMPORTANT = "PRECALL", "PUSH_NULL", "EXTENDED_ARG", "NOP"
GLOBAL_LOADS = "LOAD_GLOBAL", "LOAD_NAME"
OTHER_LOADS = "LOAD_METHOD", "LOAD_ATTR", "LOAD_FAST", "LOAD_DEREF"


def reader_of(caller: FrameType, function: FunctionType) -> Any:
    """The built-in to which a frame will pass the result of its present call of a function, or None."""
    if (call := nested_call(caller.f_code, caller.f_lasti)) is None:
        return None
    outer, inner, has_default = call
    if inner.opname in GLOBAL_LOADS:  # the frame may be calling C code, which has called the function
        is_direct = loaded(caller, inner) is function
    else:
        is_direct = inner.opname.startswith(OTHER_LOADS) and inner.argval == function.__name__
    reader = loaded(caller, outer)
    is_known = any(reader is known for known in ([next] if has_default else READERS))
    return reader if is_direct and is_known else None


def loaded(frame: FrameType, load: dis.Instruction) -> object:
    """What an instruction that loads a name would give now."""
    scopes = [frame.f_locals] if load.opname == "LOAD_NAME" else []
    for scope in *scopes, frame.f_globals, frame.f_builtins:
        if type(scope) is not dict:
            break
        if load.argval in scope:
            return scope[load.argval]
    return None


@lru_cache(256)
def nested_call(code: CodeType, offset: int) -> tuple[dis.Instruction, dis.Instruction, bool] | None:
    """For the inner call of `outer(inner(...))`: the loads of both names, and if a constant follows."""
    instructions = [each for each in dis.get_instructions(code) if each.opname not in UNIMPORTANT]
    *before, inner = [each for each in instructions if each.offset <= offset]
    after = instructions[len(before) + 1 :]
    has_default = bool(after) and after[0].opname.startswith(("LOAD_CONST", "LOAD_SMALL_INT"))
    if not inner.opname.startswith("CALL") or len(after) <= has_default:
        return None
    outer, (start, end) = after[has_default], span_of(inner)
    if (outer.opname, outer.arg) != ("CALL", 1 + has_default) or None in (*start, *end):
        return None

    def is_inside(each: dis.Instruction) -> bool:
        first, last = span_of(each)
        return None not in (*first, *last) and start <= first and last <= end

    parts = [each for each in takewhile(is_inside, reversed(before)) if span_of(each)[0] == start]
    callee = max((each for each in parts if span_of(each)[1] < end), key=span_of, default=None)
    name = next(dropwhile(is_inside, reversed(before)), None)
    if not (callee and name and name.opname in GLOBAL_LOADS and span_of(name)[0] == span_of(outer)[0]):
        return None
    return name, callee, has_default


def span_of(instruction: dis.Instruction) -> tuple[Any, Any]:
    """The line and the column where an instruction's source begins, and where it ends."""
    line, last_line, column, last_column = instruction.positions or [None] * 4
    return (line, column), (last_line, last_column)
