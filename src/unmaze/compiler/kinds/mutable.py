"""What containers that can change have in common. A value is the address of a header:

    │ address of the items │ length │ capacity │ owner │ …

Two names may mean one container, so it cannot be copied to take a wider kind of item. Instead its kind lists
its *origins*, the places that may have made it, and they learn to make it wide enough from the start.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from ..context import Context, Why
from ..machine import Operand, Word
from ..ordering import Unordered
from .base import NOTHING, Kind, Unsupported, Value, join, join_all
from .known import laid_out

ADDRESS, LENGTH, CAPACITY, OWNER = range(4)
GIVEN = "given"
"""The origin of what is in a global or a state. It never changes, and so may be copied."""
SHUFFLED = "is filled in a loop over a set"
IS_YIELDED = "is part of a child that a generator yields"
CHANGES_LATE = "may change after a child has been yielded"
IS_COMPARED = "is compared by `is`"
SHARING_MATTERS = "a deep copy is made of what is given"


@dataclass(frozen=True)
class Mutable(Kind):
    type: Any = None
    item: Kind = NOTHING
    origins: frozenset[Hashable] = frozenset([GIVEN])
    is_shuffled: bool = False

    can_be_stored = True
    own_fields = 1
    owner_at: ClassVar[int] = OWNER

    @property
    def parts(self) -> tuple[Kind, ...]:
        return (self.item,)

    def made_of(self, parts: Iterable[Kind]) -> Self:
        return replace(self, item=next(iter(parts)))

    def join(self, other: Self) -> Self:
        item, origins = join(self.item, other.item), self.origins | other.origins
        return replace(self, item=item, origins=origins, is_shuffled=self.is_shuffled or other.is_shuffled)

    def unshuffled(self) -> Self:
        return replace(self, is_shuffled=False)

    @cached_property
    def layout(self) -> Kind:
        return type(self)(self.type, self.item.layout)

    def given(self) -> Kind:
        return replace(self, item=self.item.given(), origins=frozenset([GIVEN]))

    def converted(self, code: Context, value: Value) -> Value:
        assert isinstance(value.kind, Mutable)
        value.kind.teach(code, self.item)
        if GIVEN in value.kind.origins and code.draft.place and code.knowledge.holds(SHARING_MATTERS):
            self.refuse("{} that changes its form, where deep copies are made")
        return self.copy_of(code, value)

    def copy_of(self, code: Context, value: Value) -> Value:
        """A copy in this kind, which nobody owns."""
        raise NotImplementedError

    def latest(self, code: Context) -> Kind:
        """The kind of its items, with what has been learnt since it was made. That saves drafts."""
        return join_all([self.item, *(code.knowledge.recall(origin) or NOTHING for origin in self.origins)])

    def made_here(self, code: Context, item: Kind = NOTHING, is_shuffled: bool = False) -> Self:
        origin = code.place, self.type
        if is_shuffled:
            code.knowledge.learn((origin, SHUFFLED))
        for loop in code.here.unordered:
            loop.origins.add(origin)
        item, is_shuffled = code.knowledge.widen(origin, item), code.knowledge.holds((origin, SHUFFLED))
        return replace(self, item=item, origins=frozenset([origin]), is_shuffled=is_shuffled)

    def header(self, code: Context, *fields: Operand, spare: int = 0) -> Value:
        header = code.allocate(len(fields) + spare)
        code.unyielded[header.text] = code.loops
        for loop in code.here.unordered:
            loop.fresh.add(header.text)
        for at, field in enumerate(fields):
            (header + 8 * at).store(field)
        return Value(self, [header])

    def changing(self, code: Context, value: Value, item: Kind = NOTHING) -> Self:
        """Its kind, once it is ready to be changed, and to take such an item."""
        if self.origins == {GIVEN}:
            raise Unsupported(Why.EFFECT.value)
        if GIVEN in self.origins:
            code.guard(code.read(value.word, self.owner_at).equals(code.owner.value), Why.EFFECT)
        if code.module.has_coroutines or code.unyielded.get(value.word.text) != code.loops:
            self.guard_unyielded(code, value)
        for origin in self.origins - {GIVEN}:
            code.knowledge.learn((origin, "changes"))
        for loop in (foreign := self.foreign_loops(code)):
            code.note_header(loop, value.word, is_change=True)
            loop.changed |= self.origins - {GIVEN}
        code.guard_own(value.word, [loop for loop in code.here.unordered if loop not in foreign])
        wider = join(self.latest(code), item.general(code.constants))
        self.teach(code, wider)
        return replace(self, item=wider)

    def guard_unyielded(self, code: Context, value: Value) -> None:
        for origin in self.origins - {GIVEN}:
            code.knowledge.learn((origin, CHANGES_LATE))
        if any(code.knowledge.holds((origin, IS_YIELDED)) for origin in self.origins):
            code.guard((value.word + 8 * self.owner_at).load() > 0, Why.YIELDED)

    def foreign_loops(self, code: Context) -> list[Unordered]:
        """The open loops over sets whose iterations share it."""
        return [loop for loop in code.here.unordered if not self.origins - {GIVEN} <= loop.origins]

    def grows(self, code: Context) -> None:
        """It takes a new last item."""
        if self.foreign_loops(code) and not self.is_shuffled:
            for origin in self.origins - {GIVEN}:
                code.knowledge.learn((origin, SHUFFLED))
            if not code.knowledge.stale:
                self.refuse("{} that grows in a loop over a set")

    def teach(self, code: Context, item: Kind) -> None:
        """Tell its origins to make a container of its own each time, and one that can take such an item."""
        for origin in self.origins - {GIVEN}:
            code.knowledge.learn((origin, "is not constant"))
            code.knowledge.widen(origin, item)

    def is_constant(self, code: Context) -> bool:
        """Whether it never changes once it is made."""
        return not any(code.knowledge.holds((origin, "is not constant")) for origin in self.origins - {GIVEN})

    def read(self, code: Context, header: Word, at: int) -> Word:
        return code.read(header, at, can_change=self.type is not frozenset and self.origins != {GIVEN})

    def length(self, code: Context, value: Value) -> Word:
        return self.read(code, value.word, LENGTH)

    def truth(self, code: Context, value: Value) -> Word:
        return self.length(code, value) > 0

    def identical(self, code: Context, value: Value, other: Value) -> Word:
        assert isinstance(other.kind, Mutable)
        if GIVEN in self.origins & other.kind.origins or self.type is frozenset:
            self.refuse("`is` on {}: use ==")
        self.teach(code, NOTHING)
        code.knowledge.learn((self.type, IS_COMPARED))
        return value.word.equals(other.word)

    def key(self, code: Context, value: Value) -> Value:
        code.fail()


def may_change(code: Context, kind: Kind) -> bool:
    """Whether any code, at any time, changes a part of such a value."""
    return any(
        code.knowledge.holds((origin, "changes")) or (origin != GIVEN and not isinstance(inner, Mutable))
        for inner in kind.within
        if inner.type is not frozenset
        for origin in getattr(inner, "origins", ())
    )


def literal(code: Context, container: Any) -> Value | None:
    """A list, set or dict of constants. It is made only once, unless it turns out to change."""
    origin: Any = code.place, type(container)
    if code.knowledge.holds((origin, "is not constant")):
        return None
    kind = code.constants.kind_of(container).given()
    assert isinstance(kind, Mutable)
    return laid_out(code, container, kind.made_here(code, kind.item))
