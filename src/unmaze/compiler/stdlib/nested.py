"""Built-in operations on values that may hold their own kind: instances in a whole call, and boxes.

Writing such an operation out would never end. So where it meets itself, it calls a routine for the rest.
"""

import operator
from collections.abc import Callable
from typing import Any

from ..context import Context
from ..frontend.recursion_limit import frames_open
from ..ir import Word
from ..syntax.source import definition
from ..types.base import Relation, Type, Value, primitive
from ..types.boxes import Boxed
from ..types.integers import boolean, integer
from ..types.known import known
from ..types.references import Reference
from ..types.unions import branch, word_cases

METHOD_FRAMES = 6
"""The most of Python's frames that one level of a dataclass's generated method takes, with those of C."""

RELATED: dict[Relation, Callable[[Any, Any], Any]] = {
    operator.eq: lambda a, b: a == b,
    operator.lt: lambda a, b: a < b,
    operator.le: lambda a, b: a <= b,
    operator.gt: lambda a, b: a > b,
    operator.ge: lambda a, b: a >= b,
}


def hash_again(value: Any) -> int:
    return hash(value)


def repr_again(value: Any) -> str:
    return repr(value)


def digest_again(value: Any) -> Any:
    return digest(value)


@primitive()
def digest(code: Context, value: Value, /) -> Value:
    return integer(value.digest(code))


def call_shared(code: Context, routine: Any, values: list[Value]) -> Value:
    """Call the one routine that the whole program has for an operation."""
    from ..frontend.calls import RECURSES

    root, frames = code.inference.assumptions.root, frames_open(code, getattr(code, "entry", None))
    code.inference.learn((node_of(code, routine), RECURSES))
    first = code.inference.once((routine, "is first needed at"), lambda: code.place.in_a_file)
    with code.at(root.within(first.node, first.file, "nested")), code.setting("hidden_frames", frames):
        return code.call(routine, *values)


def node_of(code: Context, routine: Any) -> Any:
    return code.inference.once((routine, "definition"), lambda: definition(routine))


def unless_open(
    code: Context, routine: Any, values: list[Value], write: Callable[[], Value], frames: int = 0
) -> Value:
    """Write an operation; or within the same one, call `routine` with the values.

    `frames` is the most that Python's depth grows by on the way to the next level.
    """
    if routine in code.open_operations:
        return call_shared(code, routine, values)
    with (
        code.setting("open_operations", (*code.open_operations, routine)),
        code.setting("hidden_frames", code.hidden_frames + frames),
    ):
        return write()


def levels_of(typ: Type) -> int:
    """How many containers lie one within another."""
    return max(map(levels_of, typ.parts), default=0) + (len(typ.members) == 1 and bool(typ.parts))


def of_dataclass(code: Context, routine: Any, values: list[Value], write: Callable[[], Value]) -> Value:
    """Write a generated method of a dataclass, which is what `routine` would call."""
    if not isinstance(typ := values[0].type, Reference):
        return write()
    attributes = typ.attributes(code)
    return unless_open(code, routine, values, write, METHOD_FRAMES + 3 * levels_of(attributes))


def of_box(code: Context, routine: Any, values: list[Value], write: Callable[[], Value]) -> Value:
    if getattr(code, "entry", code.place).node is not node_of(code, routine):
        return call_shared(code, routine, values)
    types = (value.type.contents(code) if isinstance(value.type, Boxed) else value.type for value in values)
    return unless_open(code, routine, values, write, max(map(levels_of, types)))


def digest_of_box(code: Context, box: Value) -> Word:
    def write() -> Value:
        return integer(word_cases(code, box, lambda contents: contents.digest(code)))

    return of_box(code, digest_again, [box], write).word


def compare_boxes(code: Context, relation: Relation, a: Value, b: Value, write: Callable[[], Word]) -> Word:
    """Compare two values, of which one is a box. A container equals itself, as `is` is tried on its items."""

    def compare() -> Value:
        return of_box(code, RELATED[relation], [a, b], lambda: boolean(write()))

    is_same = a.word.equals(b.word) if a.type == b.type else code.test(False)
    return branch(code, is_same, lambda: known(relation(0, 0)), compare).truth(code)
