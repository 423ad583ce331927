"""Cells: captured variables that live in the heap, so that inner code can outlive the call that made it.

    │ whether the variable is set │ its words │

A cell's type only names the variable. So a function in a cell may capture that very cell.
"""

from collections.abc import Hashable
from dataclasses import dataclass

from ..context import Context
from .base import NOTHING, Type, Value, load, store
from .unions import convert


@dataclass(frozen=True)
class Cell(Type):
    variable: Hashable
    can_be_stored = True
    is_data = may_be_none = False

    def new(self, code: Context) -> Value:
        cell = code.allocate(1 + (code.inference.recall(self.variable) or NOTHING).size)
        cell.store(0)
        return Value(self, [cell])

    def get(self, code: Context, cell: Value) -> Value:
        code.guard(cell.word.load().differs(0))
        return load(code, code.inference.recall(self.variable) or NOTHING, cell.word + 8)

    def set(self, code: Context, cell: Value, value: Value) -> None:
        store(code, convert(code, value, code.inference.widen(self.variable, value.type)), cell.word + 8)
        cell.word.store(1)

    def delete(self, code: Context, cell: Value) -> None:
        code.guard(cell.word.load().differs(0))
        cell.word.store(0)
