"""The sets of a whole call whose order nothing can see. They are quicker than those that keep CPython's.

    header    │ the fields of a `HashTable` │ four words of bits │

Small integers, or small characters, are those bits. Any other member is in the hash table.

Each origin makes such a set until some code needs the order of what it has made. That code then says so, and
in the next inference pass the origin makes a `ProbedSet`. So do the origins of all that has gone into it.
"""

import operator
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

from ..context import Context
from ..ir import Operand, Word
from ..marshalling.pickling import Pickler
from .base import NOTHING, Consumer, Relation, Type, Value, join
from .bit_sets import without
from .comparisons import every
from .hash_sets import Set
from .integers import INT
from .iterators import Loop
from .mutable import ADDRESS, CAPACITY, LENGTH, OWNER, Mutable
from .probed_sets import Header, ProbedSet
from .strings import CHAR
from .tables import FIELDS, USED, Found, copy_entries, table_type
from .unions import convert

BIT_WORDS, LEAST = 4, -64
"""The words of bits, and the number that the first bit stands for."""
BITS = range(FIELDS, FIELDS + BIT_WORDS)
IS_ORDERED = "makes sets whose order may be seen"


@dataclass(frozen=True)
class UnorderedSet(Set):
    is_shuffled: bool = False

    def made_here(self, code: Context, item: Type = NOTHING, is_shuffled: bool = False) -> Self:
        return Mutable.made_here(self, code, item)

    @property
    def probed(self) -> ProbedSet:
        return ProbedSet(self.cls, self.item, self.origins)

    def join(self, other: Any) -> Any:
        return self.probed.join(other) if isinstance(other, ProbedSet) else super().join(other)

    def given(self) -> Type:
        return self.probed.given()

    # Where the order is needed

    def require_form(self, code: Context, typ: Type) -> None:
        if not isinstance(typ, UnorderedSet):
            self.keep_order(code)

    def keep_order(self, code: Context) -> None:
        """Have the origins make sets in CPython's order. The code of this pass will then be discarded."""
        waiting = [*self.origins]
        for origin in waiting:
            if (origin, IS_ORDERED) not in code.inference.facts:
                code.inference.learn((origin, IS_ORDERED))
                waiting += sources_of(code, origin)

    def feed(self, code: Context, target: Type) -> None:
        """Note that the order of this set decides that of another."""
        if not isinstance(target, UnorderedSet):
            return self.keep_order(code)
        for origin in target.origins:
            sources_of(code, origin).update(self.origins)
            if (origin, IS_ORDERED) in code.inference.facts:
                self.keep_order(code)

    def entries(self, code: Context, table: Value, is_reversed: bool = False) -> Loop:
        self.keep_order(code)
        return super().entries(code, table)

    def find(self, code: Context, table: Value, key: Value, digest: Word | None = None) -> Found:
        self.keep_order(code)
        return Found(table.word, code.word(1))

    def pop(self, code: Context, table: Value) -> Value:
        return self.item_in(code, self.find(code, table, table).entry)

    def dump(self, pickler: Pickler, value: Value) -> None:
        self.probed.dump(pickler, value)

    def takes(self, code: Context, key: Value) -> bool:
        """Whether a key can be looked up here. It may run no user's code, and must suit any bits."""
        item, wanted = self.latest(code), key.type.general(code.constants)
        is_plain = all(
            getattr(inner, "is_keyed_by_identity", inner.cls is not set)
            for inner in (*item.within, *wanted.within)
        )
        if is_plain and (wanted == item or not self.has_bits(code)):
            return True
        self.keep_order(code)
        return False

    # Members

    def has_bits(self, code: Context) -> bool:
        return self.latest(code) in (INT, CHAR)

    def empty(self, code: Context, owner: Operand = 0) -> Value:
        return self.header(code, *(owner if at == OWNER else 0 for at in range(BITS.stop)))

    def length(self, code: Context, value: Value) -> Word:
        counts = (Header(value.word)[at].count_ones() for at in BITS if self.has_bits(code))
        return reduce(operator.add, counts, super().length(code, value))

    def access(
        self,
        code: Context,
        table: Value,
        key: Value,
        change_bit: Callable[[Word, Word], Word] | None,
        change_table: Callable[[Found], object] | None,
    ) -> Word:
        """Look a key up, perhaps change its bit or the table, and give whether it was a member."""
        was_member = code.variable(code.test(False))
        if not self.takes(code, key):
            return was_member.value
        with code.block() as end:
            if self.has_bits(code):
                number = convert(code, key, self.latest(code)).word - LEAST
                with code.when(number.below(64 * BIT_WORDS)):
                    address, bit = (
                        table.word + (number >> 6) * 8 + 8 * BITS.start,
                        code.word(1) << (number & 63),
                    )
                    was_member.value = (address.load() & bit).differs(0)
                    if change_bit:
                        address.store(change_bit(address.load(), bit))
                    code.jump(end)
            found = super().find(code, table, key)
            was_member.value = found.entry.differs(0)
            if change_table:
                change_table(found)
        return was_member.value

    def has(self, code: Context, table: Value, key: Value, digest: Word | None = None) -> Word:
        return self.access(code, table, key, None, None)

    def add(self, code: Context, value: Value, item: Value, digest: Word | None = None) -> None:
        def append(found: Found) -> None:
            with code.when(found.entry.equals(0)):
                self.append(code, value, item, found.digest)

        self.access(code, value, item, operator.or_, append)

    def discard(self, code: Context, value: Value, item: Value) -> Word:
        def remove(found: Found) -> None:
            with code.when(found.entry.differs(0)):
                self.remove(code, value, found.entry)

        return self.access(code, value, item, without, remove)

    def clear(self, code: Context, table: Value) -> None:
        super().clear(code, table)
        for at in BITS:
            Header(table.word)[at] = 0

    def take_table(self, table: Value, source: Value) -> None:
        for at in {*range(BITS.stop)} - {OWNER}:
            Header(table.word)[at] = Header(source.word)[at]

    def each_member(self, code: Context, table: Value, consume: Consumer, skips_bits: bool = False) -> None:
        """Write a loop over the members, not in Python's order. The set may not change meanwhile."""
        if (item := self.latest(code)) == NOTHING:
            return
        if skips_bits or not self.has_bits(code):
            return super().entries(code, table)(lambda entry: consume(self.item_in(code, entry)))
        header, at, rest, index = Header(table.word), code.variable(-1), code.variable(), code.variable()
        member = code.variable()
        with code.loop() as end, code.block() as again:
            with code.block() as found:
                with code.when(rest.value.differs(0)):
                    member.value = at.value * 64 + rest.value.trailing_zeros() + LEAST
                    rest.value &= rest.value - 1
                    code.jump(found)
                with code.when(at.value < BIT_WORDS - 1):
                    at.value += 1
                    rest.value = (table.word + at.value * 8 + 8 * BITS.start).load()
                    code.jump(again)
                code.jump_if(index.value >= header[USED], end)
                entry = header[ADDRESS] + index.value * (8 * self.entry_words(code))
                index.value += 1
                code.jump_if(entry.load().equals(0), again)
                member.value = self.item_in(code, entry).word
            consume(Value(item, [member.value]))

    def copy_of(self, code: Context, value: Value, owner: Word | None = None) -> Value:
        source = value.type
        assert isinstance(source, UnorderedSet)
        typ = self.made_of([join(self.latest(code), source.latest(code))])
        copy = typ.empty(code)
        if typ.item != source.latest(code):
            source.each_member(code, value, lambda item: typ.add(code, copy, item))
            return copy
        combine(code, operator.or_, copy, copy, value)
        with code.when(Header(value.word)[LENGTH] > 0):
            words = typ.entry_words(code)
            block = code.allocate(Header(value.word)[CAPACITY], words + 1)
            code.subroutine(copy_entries, copy.word, value.word, block, words)
        return copy

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        if not isinstance(other.type, Set):
            return None
        small, large = (other, value) if relation in (operator.gt, operator.ge) else (value, other)
        sizes = value.length(code), other.length(code)
        return every(code, [lambda: relation(*sizes), lambda: ~has_any(code, small, large, is_common=False)])


def set_made_here(code: Context, cls: type, item: Type = NOTHING) -> ProbedSet | UnorderedSet:
    """The type of the sets that the present place makes."""
    typ = UnorderedSet(cls).made_here(code, item)
    is_ordered = cls is frozenset or any(code.inference.holds((own, IS_ORDERED)) for own in typ.origins)
    return ProbedSet(cls).made_here(code, item) if is_ordered else typ


def sources_of(code: Context, origin: Hashable) -> set[Hashable]:
    sources: set[Hashable] = code.inference.once((origin, "takes its order from"), set)
    return sources


def have_like_bits(code: Context, *sets: Value) -> bool:
    """Whether some sets all have bits, which stand for the same members."""
    types = [value.type for value in sets if isinstance(value.type, UnorderedSet)]
    return len(types) == len(sets) and types[0].has_bits(code) and len({t.latest(code) for t in types}) == 1


def combine(code: Context, how: Callable[[Word, Word], Word], target: Value, a: Value, b: Value) -> bool:
    """Set the target's bits from those of two sets, if all three have like bits. Return whether they do."""
    if are_alike := have_like_bits(code, target, a, b):
        for at in BITS:
            Header(target.word)[at] = how(Header(a.word)[at], Header(b.word)[at])
    return are_alike


def has_any(code: Context, source: Value, other: Value, is_common: bool) -> Word:
    """Whether any member of a set is in another, or else is not in it. One of the two is unordered."""
    found, typ = code.variable(code.test(True)), source.type
    with code.block() as end:
        if are_alike := have_like_bits(code, source, other):
            how = operator.and_ if is_common else without
            words = (how(Header(source.word)[at], Header(other.word)[at]) for at in BITS)
            code.jump_if(reduce(operator.or_, words).differs(0), end)

        def look_for(item: Value) -> None:
            is_there = table_type(other).has(code, other, item)
            code.jump_if(is_there if is_common else ~is_there, end)

        if isinstance(typ, UnorderedSet):
            typ.each_member(code, source, look_for, are_alike)
        else:
            source.each(code, look_for)
        found.value = 0
    return found.value
