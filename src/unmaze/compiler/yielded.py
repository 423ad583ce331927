"""Children that a generator changes after it has yielded them.

Breadth-first search in the interpreter hashes each child as it comes, and compiled code only after the
last. So such a change ends the compiled search. A yielded container loses its owner, which a change tests.
"""

from .context import Context, Why
from .kinds.base import Kind, Value, load
from .kinds.instances import Instance
from .kinds.integers import mixed
from .kinds.mutable import CHANGES_LATE, GIVEN, IS_YIELDED, Mutable
from .kinds.numpy_arrays import NumpyArray
from .kinds.sharing import changeables, each_changeable, is_owned
from .machine import Cell, Word
from .ordering import entries, linked


class Yielded:
    def __init__(self, code: Context) -> None:
        self.code, self.start = code, code.gap()
        self.arrays: list[tuple[NumpyArray, Cell]] = []
        """An array has no header, so each is kept in a linked list, with the checksum that it had."""

    def add(self, child: Value) -> None:
        self.code.unyielded.clear()
        if any(isinstance(k, Instance) and is_hashed_by_value(k) and is_owned(k) for k in child.kind.within):
            each_changeable(self.code, child, self.note, self.may_change)

    def may_change(self, kind: Kind) -> bool:
        return any(map(self.changes_late, changeables(kind)))

    def changes_late(self, kind: Mutable | NumpyArray) -> bool:
        fact = "changes" if isinstance(kind, NumpyArray) else CHANGES_LATE
        return any(self.code.knowledge.holds((origin, fact)) for origin in kind.origins - {GIVEN})

    def note(self, part: Value) -> None:
        code, kind = self.code, part.kind
        if isinstance(kind, Mutable) and self.changes_late(kind):
            for origin in kind.origins - {GIVEN}:
                code.knowledge.learn((origin, IS_YIELDED))
            with code.when((owner := part.word + 8 * kind.owner_at).load() > 0):
                owner.store(0)
        elif isinstance(kind, NumpyArray) and self.changes_late(kind):
            self.arrays.append((kind, linked(code, self.start, [self.checksum(kind, part), *part.words])))

    def checksum(self, kind: NumpyArray, array: Value) -> Word:
        total = self.code.cell()
        kind.each_address(
            self.code, array, lambda at: setattr(total, "value", mixed(total.value ^ at.load()))
        )
        return total.value

    def guard_arrays(self) -> None:
        for kind, last in self.arrays:
            with entries(self.code, last) as entry:
                now = self.checksum(kind, load(self.code, kind, entry + 16))
                self.code.guard(now.equals((entry + 8).load()), Why.YIELDED)


def is_hashed_by_value(kind: Instance) -> bool:
    return kind.type.__hash__ not in (None, object.__hash__)
