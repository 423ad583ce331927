"""Inner functions that are kept in a container. Their words hold their defaults and what they capture.

A captured variable is copied, which is right only if the variable is assigned just once. In a whole call
any other moves to a cell (`types/cells.py`), as does one that holds a function, which may capture itself.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import FunctionType
from typing import TYPE_CHECKING

from ..assumptions import AssumptionFailed, Assumptions
from ..context import Context
from ..ir import Word
from ..syntax.scopes import Local, names_in, scope_of
from ..syntax.source import Definition
from ..types.base import Keywords, Transient, Type, Value, split
from ..types.cells import Cell
from ..types.tuples import record
from ..types.unions import convert
from .frames import Frame
from .signatures import Signature

if TYPE_CHECKING:
    from .calls import Closure


class MustBeKept(AssumptionFailed):
    def __init__(self, node: Definition) -> None:
        super().__init__("a function in a container")
        self.node = node

    def amend(self, assumptions: Assumptions) -> None:
        assumptions.kept.add(self.node)


def environment(closure: "Closure") -> dict[str, Value] | None:
    """The closure's defaults and captured values by name, or None if one of them cannot be copied."""
    found = {**closure.signature.defaults}
    for name, frame, variable in captured_by(closure):
        if (value := copyable(frame, name, variable)) is None:
            return None
        found[name] = value
    if closure.parent and closure.parent.code.is_whole_call:
        return found
    is_plain = not any(isinstance(typ, Transient) for value in found.values() for typ in value.type.within)
    assigns = any(isinstance(part, ast.Nonlocal) for part in ast.walk(closure.node))
    return found if is_plain and not assigns else None


def captured_by(closure: "Closure") -> Iterator[tuple[str, Frame, Local | None]]:
    """The names that a function captures, each with the frame that decides its meaning, and the variable."""
    scope = scope_of(closure.node)
    for name in sorted(frozenset().union(*map(names_in, scope.body)) - scope.names - scope.globals):
        frame = closure.parent
        while frame and name not in frame.targets:
            if frame.scope and name in frame.scope.names | frame.scope.globals:
                break
            frame = frame.parent
        if frame:
            yield name, frame, frame.scope.shared.get(name) if frame.scope else None


def copyable(frame: Frame, name: str, variable: Local | None) -> Value | None:
    """The value or the cell of a captured variable, unless a copy would not do."""
    if not frame.code.is_whole_call:
        return frame.values.get(variable) if variable else None
    if variable is None:  # only a kept function has targets and no parent, and they never change
        return None if frame.parent else frame.targets.get(name)
    value = frame.values.get(variable)
    return None if not value or any(isinstance(typ, Transient | Kept) for typ in value.type.within) else value


def move_to_cells(closure: "Closure", seen: set[Type]) -> None:
    """Have the next pass give a cell to each variable that keeps a function from being stored."""
    seen.add(closure)
    for name, frame, variable in captured_by(closure):
        if variable and copyable(frame, name, variable) is None:
            frame.move_to_cell(variable)
            inner = frame.values[variable].type if variable in frame.values else closure
            if isinstance(inner, type(closure)) and inner not in seen:
                move_to_cells(inner, seen)


@dataclass(frozen=True)
class Kept(Type):
    node: Definition
    function: FunctionType
    names: tuple[str, ...]
    values: Type
    name = "function"
    can_be_stored = True
    is_data = may_be_none = False

    @property
    def family(self) -> object:
        cells = (part for part in self.values.parts if isinstance(part, Cell))
        return self.node, self.function, self.names, *cells

    @property
    def size(self) -> int:
        return self.values.size

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.values,)

    def made_of(self, parts: Iterable[Type]) -> Type:
        return replace(self, values=next(iter(parts)))

    def converted(self, code: Context, value: Value) -> Value:
        if isinstance(value.type, Kept):
            values = split(value)[0]
        else:
            values = record((environment(value.type) or {}).values())  # type: ignore[arg-type]
        return Value(self, convert(code, values, self.values).words)

    def truth(self, code: Context, value: Value) -> Word:
        return code.test(True)

    def call(self, code: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return (inner := self.as_closure(code, callee)).type.call(code, inner, arguments, keywords)

    def as_closure(self, code: Context, callee: Value) -> Value:
        from .calls import Closure

        values = dict(zip(self.names, split(split(callee)[0])))
        signature = Signature.written(self.node.args, lambda default: callee)
        signature.defaults = {name: values.pop(name) for name in signature.defaults}
        around = Frame(code, self.function, code.inference.assumptions.root, targets={**values})
        return Value(Closure(self.node, signature, self.function, around))
