"""Children that a generator changes after it has yielded them.

Breadth-first search in the interpreter hashes each child as it comes, and compiled code only after the
last. So such a change ends the compiled search. A yielded container loses its owner, which a change tests.
"""

from .context import Context, Why
from .kinds.base import Value, load
from .kinds.instances import Instance
from .kinds.integers import mixed
from .kinds.mutable import GIVEN, IS_YIELDED, Mutable
from .kinds.numpy_arrays import NEW, NumpyArray
from .kinds.sharing import each_changeable, is_owned
from .machine import Cell, Word
from .ordering import entries, linked


class Yielded:
    def __init__(self, code: Context) -> None:
        self.code, self.start = code, code.gap()
        self.arrays: list[tuple[NumpyArray, Cell]] = []
        """An array has no header, so each is kept in a linked list, with the checksum that it had."""

    def add(self, child: Value) -> None:
        within = child.kind.within
        if any(isinstance(kind, Instance) and is_hashed_by_value(kind) and is_owned(kind) for kind in within):
            each_changeable(self.code, child, self.note, is_owned)

    def note(self, part: Value) -> None:
        code, kind = self.code, part.kind
        if isinstance(kind, Mutable):
            for origin in kind.origins - {GIVEN}:
                code.knowledge.learn((origin, IS_YIELDED))
            if any(code.knowledge.holds((origin, "changes")) for origin in kind.origins):
                with code.when((owner := part.word + 8 * kind.owner_at).load() > 0):
                    owner.store(0)
        elif isinstance(kind, NumpyArray) and code.knowledge.holds((NEW, "changes")):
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
