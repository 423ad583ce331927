"""What containers that can change have in common. A value is the address of a header:

    │ address of the items │ length │ capacity │ owner │ …

Two names may refer to one container, so it cannot be copied to take a wider type of item. Instead its type
lists its *origins*, the places that may have made it. In the next pass they make it wide from the start.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

from ..context import Context
from ..ir import Mutation, Operand, Reason, UnorderedLoop, Word
from .base import NOTHING, Type, Value, join, join_all
from .known import laid_out

ADDRESS, LENGTH, CAPACITY, OWNER = range(4)
GIVEN = "given"
"""The origin of a container in a global or a state. Such a container never changes, and so may be copied."""
SHUFFLED = "is filled in a loop over a set"
IS_YIELDED = "is part of a child that a generator yields"
CHANGES_LATE = "may change after a child has been yielded"
IS_COMPARED = "is compared by `is`"
SHARING_MATTERS = "a deep copy is made of what is given"


class Outside(NamedTuple):
    """The origin of the containers that a whole call copies in by one path. They change like any other."""

    path: tuple[Hashable, ...]
    form: Type
    """Their type, without items or origins."""


@dataclass(frozen=True)
class Mutable(Type):
    cls: Any = None
    item: Type = NOTHING
    origins: frozenset[Hashable] = frozenset([GIVEN])
    is_shuffled: bool = False

    can_be_stored = True
    own_fields = 1
    owner_at: ClassVar[int] = OWNER

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.item,)

    def made_of(self, parts: Iterable[Type]) -> Self:
        return replace(self, item=next(iter(parts)))

    def join(self, other: Self) -> Self:
        item, origins = join(self.item, other.item), self.origins | other.origins
        return replace(self, item=item, origins=origins, is_shuffled=self.is_shuffled or other.is_shuffled)

    def unshuffled(self) -> Self:
        return replace(self, is_shuffled=False)

    @cached_property
    def layout(self) -> Type:
        return type(self)(self.cls, self.item.layout)

    def given(self) -> Type:
        return replace(self, item=self.item.given(), origins=frozenset([GIVEN]))

    def converted(self, code: Context, value: Value) -> Value:
        assert isinstance(value.type, Mutable)
        value.type.widen_origins(code, self.item)
        if GIVEN in value.type.origins and code.unit.place and code.inference.holds(SHARING_MATTERS):
            self.refuse("{} that changes its form, where deep copies are made")
        return self.copy_of(code, value)

    def copy_of(self, code: Context, value: Value) -> Value:
        """A copy of the value in this type. Nobody owns the copy."""
        raise NotImplementedError

    def latest(self, code: Context) -> Type:
        """The type of the items, as inferred up to now. Using the newest type saves inference passes."""
        return join_all([self.item, *(code.inference.recall(origin) or NOTHING for origin in self.origins)])

    def made_here(self, code: Context, item: Type = NOTHING, is_shuffled: bool = False) -> Self:
        origin = code.place, self.cls
        if is_shuffled:
            code.inference.learn((origin, SHUFFLED))
        for loop in code.here.unordered:
            loop.origins.add(origin)
        item, is_shuffled = code.inference.widen(origin, item), code.inference.holds((origin, SHUFFLED))
        return replace(self, item=item, origins=frozenset([origin]), is_shuffled=is_shuffled)

    def header(self, code: Context, *fields: Operand, spare: int = 0) -> Value:
        header = code.allocate(len(fields) + spare)
        code.unyielded[header] = code.loops
        for at, field in enumerate(fields):
            (header + 8 * at).store(field)
        return Value(self, [header])

    def changing(self, code: Context, value: Value, item: Type = NOTHING) -> Self:
        """Announce a change to the value, and give its type, widened to take such an item."""
        owner = code.read(value.word, self.owner_at) if GIVEN in self.origins else None
        code.mutate(
            value.word, owner, Mutation(self.origins - {GIVEN}, (*self.foreign_loops(code),), code.order_run)
        )
        if any(type(origin) is Outside for origin in self.origins):
            (value.word + 8 * self.owner_at).store(code.owner.value)  # only those so marked are written back
        if code.module.has_coroutines or code.unyielded.get(value.word) != code.loops:
            self.guard_unyielded(code, value)
        for origin in self.origins - {GIVEN}:
            code.inference.learn((origin, "changes"))
        wider = join(self.latest(code), item.general(code.constants))
        self.widen_origins(code, wider)
        return replace(self, item=wider)

    def guard_unyielded(self, code: Context, value: Value) -> None:
        for origin in self.origins - {GIVEN}:
            code.inference.learn((origin, CHANGES_LATE))
        if any(code.inference.holds((origin, IS_YIELDED)) for origin in self.origins):
            code.guard((value.word + 8 * self.owner_at).load() > 0, Reason.YIELDED)

    def foreign_loops(self, code: Context) -> list[UnorderedLoop]:
        """The enclosing loops over sets that did not make this container, so their iterations share it."""
        return [loop for loop in code.here.unordered if not self.origins - {GIVEN} <= loop.origins]

    def grows(self, code: Context) -> None:
        """Note that an item is appended. In a loop over a set, that makes the container shuffled."""
        if self.foreign_loops(code):
            for origin in self.origins - {GIVEN}:
                code.inference.learn((origin, SHUFFLED))
            if not (self.is_shuffled or code.inference.stale):
                self.refuse("{} that grows in a loop over a set")

    def widen_origins(self, code: Context, item: Type) -> None:
        """Have each origin make a new container every time, and one that can take such an item."""
        for origin in self.origins - {GIVEN}:
            code.inference.learn((origin, "is not constant"))
            code.inference.widen(origin, item)
        if code.is_whole_call and item.parts:
            from .boxes import box_if_within_itself

            box_if_within_itself(code, self, item)

    def is_constant(self, code: Context) -> bool:
        """Whether a container of this type never changes once it is made."""
        return not any(code.inference.holds((origin, "is not constant")) for origin in self.origins - {GIVEN})

    def read(self, code: Context, header: Word, at: int) -> Word:
        return code.read(header, at, can_change=self.cls is not frozenset and self.origins != {GIVEN})

    def length(self, code: Context, value: Value) -> Word:
        return self.read(code, value.word, LENGTH)

    def truth(self, code: Context, value: Value) -> Word:
        return self.length(code, value) > 0

    def identical(self, code: Context, value: Value, other: Value) -> Word:
        assert isinstance(other.type, Mutable)
        if GIVEN in self.origins & other.type.origins or self.cls is frozenset:
            self.refuse("`is` on {}: use ==")
        self.widen_origins(code, NOTHING)
        code.inference.learn((self.cls, IS_COMPARED))
        return value.word.equals(other.word)

    def key(self, code: Context, value: Value) -> Value:
        code.fail()


def may_change(code: Context, typ: Type) -> bool:
    """Whether any code, at any time, changes a part of such a value."""
    return any(
        code.inference.holds((origin, "changes")) or (origin != GIVEN and not isinstance(inner, Mutable))
        for inner in typ.within
        if inner.cls is not frozenset
        for origin in getattr(inner, "origins", ())
    )


def literal(code: Context, container: Any) -> Value | None:
    """A list, set or dict of constants that is made only once; or None if it has turned out to change."""
    origin: Any = code.place, type(container)
    if code.inference.holds((origin, "is not constant")):
        return None
    typ = code.constants.type_of(container).given()
    assert isinstance(typ, Mutable)
    return laid_out(code, container, typ.made_here(code, typ.item))
