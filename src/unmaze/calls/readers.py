"""Finds who will read a generator that is being made, from the bytecode of its caller.

Between two items a reader may look at the generator's arguments, change them, or stop. So a generator may run
ahead only in `list(f(...))` and the like, where nothing else runs until the generator is dropped.
The reader of `sum(1 for _ in f(...))` is taken to be `len`.
"""

import dis
from collections.abc import Mapping
from functools import lru_cache
from itertools import dropwhile, takewhile
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

READERS = list, tuple, sorted, set, frozenset, sum, max, min, next
UNIMPORTANT = "PRECALL", "PUSH_NULL", "EXTENDED_ARG", "NOP"
GLOBAL_LOADS = "LOAD_GLOBAL", "LOAD_NAME"
OTHER_LOADS = "LOAD_METHOD", "LOAD_ATTR", "LOAD_FAST", "LOAD_DEREF"


class NestedCall(NamedTuple):
    """The instructions that load the two names in `outer(inner(...))`, and what else the form has."""

    outer: dis.Instruction
    inner: dis.Instruction
    readers: Mapping[Any, Any]
    """The built-ins that `outer` may be, each with the reader that it then is."""


def reader_of(caller: FrameType, function: FunctionType) -> Any:
    """The built-in to which a frame will pass the result of its present call of a function, or None."""
    if (call := nested_call(caller.f_code, caller.f_lasti)) is None:
        return None
    if call.inner.opname in GLOBAL_LOADS:  # the frame may be calling C code, which has called the function
        is_direct = loaded(caller, call.inner) is function
    else:
        is_direct = call.inner.opname.startswith(OTHER_LOADS) and call.inner.argval == function.__name__
    outer = loaded(caller, call.outer)
    return next((reader for name, reader in call.readers.items() if name is outer and is_direct), None)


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
def nested_call(code: CodeType, offset: int) -> NestedCall | None:
    """The form around the call at an offset, if it is one in which the reader may be known."""
    instructions = [each for each in dis.get_instructions(code) if each.opname not in UNIMPORTANT]
    *before, inner = [each for each in instructions if each.offset <= offset]
    after, (start, end) = instructions[len(before) + 1 :], span_of(inner)
    if not inner.opname.startswith("CALL") or None in (*start, *end):
        return None

    def is_inside(each: dis.Instruction) -> bool:
        first, last = span_of(each)
        return None not in (*first, *last) and start <= first and last <= end

    parts = [each for each in takewhile(is_inside, reversed(before)) if span_of(each)[0] == start]
    callee = max((each for each in parts if span_of(each)[1] < end), key=span_of, default=None)
    readers: Mapping[Any, Any] = {reader: reader for reader in READERS}
    match [*dropwhile(is_inside, reversed(before))][:3], [(each.opname, each.arg) for each in after[:3]]:
        case [name, *_], [("CALL", 1), *_]:
            outer = after[0]
        case [name, *_], [("LOAD_CONST" | "LOAD_SMALL_INT", _), ("CALL", 2), *_]:
            outer, readers = after[1], {next: next}
        case [_, ones, name], [("GET_ITER", _), ("CALL", 0), ("CALL", 1)] if is_ones(ones):
            outer, readers = after[2], {sum: len}
        case _:
            return None
    is_called = name.opname in GLOBAL_LOADS and span_of(name)[0] == span_of(outer)[0]
    return NestedCall(name, callee, readers) if callee and is_called else None


def is_ones(load: dis.Instruction) -> bool:
    """Whether an instruction loads the code of `(1 for _ in ...)`."""
    code, model = load.argval, (1 for _ in "").gi_code  # type: ignore[attr-defined]
    is_alike = type(code) is CodeType and code.co_code == model.co_code
    return is_alike and repr(code.co_consts) == repr(model.co_consts)


def span_of(instruction: dis.Instruction) -> tuple[Any, Any]:
    """The line and the column where an instruction's source begins, and where it ends."""
    line, last_line, column, last_column = instruction.positions or [None] * 4
    return (line, column), (last_line, last_column)
