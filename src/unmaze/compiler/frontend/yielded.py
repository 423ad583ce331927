"""Guards against a generator that changes a child after yielding it.

The interpreter's breadth-first search hashes each child as it comes, but compiled code only after the last.
So such a change ends the compiled search. A yielded container loses its owner, which every change checks.
"""

from ..context import Context
from ..ir import Reason, Variable, Word
from ..set_loops import entries, linked
from ..types.base import Type, Value, load
from ..types.instances import Instance
from ..types.integers import mixed
from ..types.mutable import CHANGES_LATE, GIVEN, IS_YIELDED, Mutable
from ..types.numpy_arrays import NumpyArray
from ..types.sharing import changeables, each_changeable, is_owned


class Yielded:
    def __init__(self, code: Context) -> None:
        self.code, self.start = code, code.gap()
        self.arrays: list[tuple[NumpyArray, Variable]] = []
        """The yielded arrays, with their checksums, in linked lists. An array has no header for an owner."""

    def add(self, child: Value) -> None:
        self.code.unyielded.clear()
        if any(isinstance(k, Instance) and is_hashed_by_value(k) and is_owned(k) for k in child.type.within):
            each_changeable(self.code, child, self.note, self.may_change)

    def may_change(self, typ: Type) -> bool:
        return any(map(self.changes_late, changeables(typ)))

    def changes_late(self, typ: Mutable | NumpyArray) -> bool:
        fact = "changes" if isinstance(typ, NumpyArray) else CHANGES_LATE
        return any(self.code.inference.holds((origin, fact)) for origin in typ.origins - {GIVEN})

    def note(self, part: Value) -> None:
        code, typ = self.code, part.type
        if isinstance(typ, Mutable) and self.changes_late(typ):
            for origin in typ.origins - {GIVEN}:
                code.inference.learn((origin, IS_YIELDED))
            with code.when((owner := part.word + 8 * typ.owner_at).load() > 0):
                owner.store(0)
        elif isinstance(typ, NumpyArray) and self.changes_late(typ):
            self.arrays.append((typ, linked(code, self.start, [self.checksum(typ, part), *part.words])))

    def checksum(self, typ: NumpyArray, array: Value) -> Word:
        total = self.code.variable()
        typ.each_address(self.code, array, lambda at: setattr(total, "value", mixed(total.value ^ at.load())))
        return total.value

    def guard_arrays(self) -> None:
        for typ, last in self.arrays:
            with entries(self.code, last) as entry:
                now = self.checksum(typ, load(self.code, typ, entry + 16))
                self.code.guard(now.equals((entry + 8).load()), Reason.YIELDED)


def is_hashed_by_value(typ: Instance) -> bool:
    return typ.cls.__hash__ not in (None, object.__hash__)
