"""One inlined call: its variables, and the names that it can see."""

import ast
import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FunctionType

from .. import kinds
from ..context import Context, Place, Use
from ..kinds import Unsupported
from ..machine import Cell, Dead, Label
from ..operations.values import Consumer, Merge, Value, convert, known
from ..scopes import UNSET, Scope, Variable


@dataclass(eq=False)
class Storage:
    """The cells of a variable that is assigned in more than one place, or perhaps not at all."""

    is_set: Cell
    cells: dict[kinds.Kind, list[Cell]] = field(default_factory=dict)


@dataclass
class Frame:
    code: Context
    function: FunctionType
    """The outermost function, whose globals and closure are in reach."""
    file: str | None
    caller: Place | None
    parent: "Frame | None" = None
    scope: Scope | None = None
    """None in a comprehension, whose only names are its `targets`."""
    targets: dict[str, Value | None] = field(default_factory=dict)
    values: dict[Variable, Value] = field(default_factory=dict)
    stored: dict[Variable, Storage] = field(default_factory=dict)
    loops: list[tuple[Label, Label]] = field(default_factory=list)
    """Where `break` and `continue` lead."""
    use: Use | None = None
    returns: Merge | None = None
    consumer: Consumer | None = None

    def __post_init__(self) -> None:
        for variable in dict.fromkeys(self.scope.variables.values()) if self.scope else ():
            if variable.is_stored:
                self.stored[variable] = Storage(self.code.cell(self.code.word(0, 1)))

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        """Write code for this node. An error leaves the place as it is, for the message."""
        before, self.code.place = self.code.place, Place(node, self.file, self.caller)
        try:
            yield
        except Dead:
            self.code.place = before
            raise
        self.code.place = before

    def cells(self, variable: Variable, kind: kinds.Kind) -> list[Cell]:
        cells = self.stored[variable].cells
        return cells.setdefault(
            kind, cells.get(kind) or [Cell(self.code, self.code.bits) for _ in range(kinds.size(kind))]
        )

    def bind(self, name: str, node: ast.AST, value: Value) -> None:
        if self.scope is None:
            if name in self.targets and not isinstance(node, ast.NamedExpr):
                self.targets[name] = value
            elif self.parent:
                self.parent.bind(name, node, value)
            return
        variable = self.scope.variable(name, node)
        assert variable is not None
        if not variable.is_stored:
            self.values[variable] = value
            return
        self.code.changes(frozenset([self.stored[variable]]))
        kind = self.code.knowledge.widen((self.caller, variable), value.kind)
        for cell, word in zip(self.cells(variable, kind), convert(self.code, value, kind).words):
            cell.value = word
        self.stored[variable].is_set.value = 1

    def look_up(self, name: str, node: ast.AST) -> Value:
        if name in self.targets:
            if (value := self.targets[name]) is None:
                raise Unsupported(f"a use of {name} before its loop")
            return value
        if self.scope and name in self.scope.names:
            return self.local(self.scope.variable(name, node))
        return self.parent.look_up(name, node) if self.parent else self.outside(name)

    def local(self, variable: Variable | None) -> Value:
        if variable is None or not variable.is_stored:
            return self.values[variable] if variable in self.values else self.code.give_back()
        if (kind := self.code.knowledge.recall((self.caller, variable))) is None:
            self.code.give_back()
        if UNSET in variable.assignments or variable in (self.scope.shared.values() if self.scope else ()):
            self.code.guard(self.stored[variable].is_set.value)
        self.code.read.add(self.stored[variable])
        return Value(kind, [cell.value for cell in self.cells(variable, kind)])

    def outside(self, name: str) -> Value:
        closure = dict(zip(self.function.__code__.co_freevars, self.function.__closure__ or ()))
        try:
            if name in closure:
                return known(closure[name].cell_contents)
            names = self.function.__globals__
            return known(names[name] if name in names else vars(builtins)[name])
        except (KeyError, ValueError):
            raise Unsupported(f"the name {name}, which is not defined") from None
