"""Scratch variables: globals and attributes that a call assigns before it reads them.

No call can see the value that an earlier one left, so compiled code keeps each in a local of the call.
Any other assignment to a global or an attribute is a side effect.
"""

import ast
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ..context import Context
from ..ir import Builder, Place, Variable
from ..ir.flow import Flow
from ..types.base import Transient, Value
from ..types.unions import convert
from ..unit import Unit

Name: TypeAlias = tuple[Any, str]
"""The class of the object that has an attribute, or None for a global or a closure; and the identifier."""
ALL_ATTRIBUTES = "__dict__"
HANDS_BACK_COPIES = "the user is given states that compiled code has made"
USER_LOOKS_ON = "the user's own code runs while the search is under way"


@dataclass(eq=False)
class Scratch:
    """A scratch variable in one call of one of the problem's functions."""

    name: Name
    holder: Hashable
    """Which object or namespace it belongs to."""
    is_set: Variable
    cells: list[Variable] = field(default_factory=list)
    assignments: dict[Place, str] = field(default_factory=dict)
    """The places that assign to it, each with the reason for a refusal if it is not scratch after all."""
    is_read: bool = False

    @property
    def site(self) -> Hashable:
        return next(iter(self.assignments)), self.name

    def cells_for(self, size: int) -> list[Variable]:
        self.cells += [outside_loops(self.is_set.code) for _ in range(len(self.cells), size)]
        return self.cells[:size]


def outside_loops(code: Builder) -> Variable:
    """A new variable that is local to no loop over a set."""
    variable = Variable(code)
    variable.unordered = ()
    return variable


def assign(code: Context, name: Name, holder: Hashable, value: Value, reason: str) -> bool:
    """Write an assignment if the variable may be scratch, and say whether it may."""
    unit = code.unit
    if code.scratch is None or name in unit.outside_reads or code.inference.holds(USER_LOOKS_ON):
        return False
    if (
        code.order_run
        or is_in_special_method(code.place)
        or any(isinstance(typ, Transient) for typ in value.type.within)
    ):
        return False
    if name not in code.scratch:
        code.scratch[name] = Scratch(name, holder, outside_loops(code))
        unit.scratch.append(code.scratch[name])
        unit.hidden_names.add(name[1])
    if (scratch := code.scratch[name]).holder != holder:
        return False
    scratch.assignments[code.place] = reason
    typ = code.inference.widen(scratch.site, value.type)
    for cell, word in zip(scratch.cells_for(typ.size), convert(code, value, typ).words, strict=True):
        cell.value = word
    scratch.is_set.value = 1
    return True


def is_in_special_method(place: Place) -> bool:
    """Whether a place is in a method such as `__lt__`, which compiled code calls in an order of its own."""
    names = (getattr(outer.node, "name", None) or "" for outer in place.outwards() if outer.file)
    return any(name.endswith("__") and name not in ("__init__", "__call__") for name in names)


def read(code: Context, name: Name, holder: Hashable) -> Value | None:
    """The value that this call has assigned, or None if the variable must be read from outside the call."""
    scratch = (code.scratch or {}).get(name)
    if not scratch or scratch.holder != holder:
        code.unit.outside_reads.add(name)
        return None
    scratch.is_read |= not isinstance(code.place.node, ast.AugAssign)  # a tally is kept for the user to read
    _ = scratch.is_set.value  # its liveness shows whether an assignment always comes first
    typ = code.inference.recall(scratch.site)
    assert typ is not None
    return Value(typ, [cell.value for cell in scratch.cells_for(typ.size)])


def is_read_outside(unit: Unit, name: Name) -> bool:
    """Whether code reads a variable's old value. Any dict with its name as a key may be its namespace."""
    tables = (table for table in unit.containers.values() if type(table) is dict)
    is_named = not unit.outside_reads.isdisjoint([name, (name[0], ALL_ATTRIBUTES)])
    return is_named or any(name[1] in table for table in tables)


def is_used_otherwise(unit: Unit, name: Name) -> bool:
    """Whether any code reads or assigns to an attribute of an older object, other than as a lazy one."""
    return is_read_outside(unit, name) or any(scratch.name == name for scratch in unit.scratch)


def refusals(unit: Unit) -> list[tuple[Place, str]]:
    """The assignments to variables that are not scratch: a call may see an old value, or none reads."""
    flows = {code: Flow(code) for code in {scratch.is_set.code for scratch in unit.scratch}}
    read = {scratch.name for scratch in unit.scratch if scratch.is_read}
    wrong = {
        name
        for scratch in unit.scratch
        if (name := scratch.name) not in read
        or is_read_outside(unit, name)
        or (code := scratch.is_set.code).blocks[0] in flows[code].live_blocks(scratch.is_set)
    }
    return [
        (place, reason)
        for scratch in unit.scratch
        if scratch.name in wrong
        for place, reason in scratch.assignments.items()
    ]
