"""Inner functions that are kept in a container. Their words hold their defaults and what they capture.

A captured variable is copied, which is right only if the variable is assigned just once.
"""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from types import FunctionType
from typing import TYPE_CHECKING

from ..assumptions import AssumptionFailed, Assumptions
from ..context import Context
from ..ir import Word
from ..syntax.scopes import names_in, scope_of
from ..syntax.source import Definition
from ..types.base import Keywords, Transient, Type, Value, split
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
    scope, found = scope_of(closure.node), {**closure.signature.defaults}
    for name in sorted(frozenset().union(*map(names_in, scope.body)) - scope.names - scope.globals):
        frame = closure.parent
        while frame and name not in frame.targets and not (frame.scope and name in frame.scope.names):
            if frame.scope and name in frame.scope.globals:
                return None
            frame = frame.parent
        if frame:
            variable = frame.scope.shared.get(name) if frame.scope else None
            if variable not in frame.values:
                return None
            found[name] = frame.values[variable]
    is_plain = not any(isinstance(typ, Transient) for value in found.values() for typ in value.type.within)
    assigns = any(isinstance(part, ast.Nonlocal) for part in ast.walk(closure.node))
    return found if is_plain and not assigns else None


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
        return self.node, self.function, self.names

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
        from .calls import Closure

        values = dict(zip(self.names, split(split(callee)[0])))
        signature = Signature.written(self.node.args, lambda default: callee)
        signature.defaults = {name: values.pop(name) for name in signature.defaults}
        around = Frame(code, self.function, code.place, targets={**values})
        closure = Closure(self.node, signature, self.function, around)
        return closure.call(code, Value(closure), arguments, keywords)
