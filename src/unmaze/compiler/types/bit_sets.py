"""Bit sets: sets with a bit for each member of a universe. They are used until a universe is full.

    │ owner │ the number of changes │ bits, in chunks of 512 │

A global set also has │ address │ length │ of a list of its members in Python's order: │ entry │ member │.
When a universe is full, the search starts again: with more bits if sets are large, or else with hash tables.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from ..context import Context
from ..ir import Operand, Reason, Word
from ..marshalling.constants import Constants, Image, Words
from ..marshalling.packing import Packer, Unpacker
from .base import NOTHING, Relation, Type, Value, join, load
from .hash_sets import Set
from .iterators import Loop, fail_fast
from .mutable import GIVEN
from .tables import Found, spread, table_type
from .unions import convert
from .universes import Universe, can_be_numbered

OWNER, CHANGES, BITS = range(3)
CHUNK, GROWTH, MOST_BITS = 512, 8, 1 << 15
BITS_PER_MEMBER = 256
"""A hash table takes about this many bits for each member."""
HASHED = "meets a set that is a hash table"


@dataclass(frozen=True)
class BitSet(Set):
    is_listed: bool = False
    """Whether the set is a global, which lists its members in Python's order."""
    owner_at = OWNER

    def as_hash_set(self) -> Any:
        return Set(self.cls, self.item, self.origins, self.is_shuffled)

    def made_of(self, parts: Iterable[Type]) -> Self:
        typ = super().made_of(parts)
        return typ if can_be_numbered(typ.item) else typ.as_hash_set()

    def join(self, other: Self) -> Self:
        is_bits = isinstance(other, BitSet)
        if not is_bits or (self.is_listed and other.is_listed and self.layout != other.layout):
            return self.as_hash_set().join(other)  # type: ignore[no-any-return]
        typ = replace(super().join(other), is_listed=self.is_listed and other.is_listed)
        return typ.made_of(typ.parts)

    def given(self) -> Type:
        return replace(super().given(), is_listed=False)  # type: ignore[type-var]

    def made_here(self, code: Context, item: Type = NOTHING, is_shuffled: bool = True) -> Self:
        typ = replace(super().made_here(code, item), is_listed=False)
        is_hashed = any(code.inference.holds((origin, HASHED)) for origin in typ.origins)
        return typ.as_hash_set() if is_hashed else typ.made_of(typ.parts)

    def require_form(self, code: Context, typ: Type) -> None:
        for origin in self.origins - {GIVEN} if not isinstance(typ, BitSet) else ():
            code.inference.learn((origin, HASHED))

    def universe(self, code: Context) -> Universe:
        return Universe(code, self.latest(code))

    def is_like(self, code: Context, other: Type) -> bool:
        """Whether the other type is a bit set over the same universe, or one that is always empty."""
        return isinstance(other, BitSet) and other.latest(code).layout in (self.latest(code).layout, NOTHING)

    # The bits

    def address_of_bits(self, code: Context, value: Value) -> Word:
        self.read(code, value.word, OWNER)  # tells the analysis of set order that the set is read
        return value.word + 8 * BITS

    def bit(self, code: Context, value: Value, number: Word) -> tuple[Word, Word]:
        """The address of the word that holds a member's bit, and the bit's mask, which is 0 for number -1."""
        address = self.address_of_bits(code, value) + (number >> 6 & words(code.constants) - 1) * 8
        return address, (number >= 0).resized(64) << (number & 63)

    def set_bit(self, code: Context, value: Value, number: Word) -> None:
        address, mask = self.bit(code, value, number)
        address.store(address.load() | mask)

    def count_change(self, value: Value) -> None:
        if self.cls is set:
            (value.word + 8 * CHANGES).store((value.word + 8 * CHANGES).load() + 1)

    def combine(self, code: Context, value: Value, operation: Relation, theirs: Word) -> None:
        """Update the set in place, by a bitwise operation with the bits at the address `theirs`."""
        ours = self.address_of_bits(code, value)
        with chunks(code) as at:
            (ours + at).store(operation((ours + at).load(CHUNK), (theirs + at).load(CHUNK)))
        self.count_change(value)

    def number(self, code: Context, value: Value, member: Value, digest: Word) -> Word:
        """The number in the universe of a member that is about to be added to the set."""

        def when_full() -> None:
            more = code.constants.set_bits * GROWTH
            if more <= MOST_BITS:
                code.guard(self.length(code, value) < more // BITS_PER_MEMBER, Reason.MEMBERS, more)
            code.deoptimize(Reason.MEMBERS)

        return self.universe(code).number(member, digest, when_full)

    def each_number(self, code: Context, value: Value, visit: Callable[[Word], object]) -> None:
        address, end = self.address_of_bits(code, value), self.universe(code).count()
        first, left = code.variable(), code.variable(address.load())
        with code.loop() as ended:
            with code.loop() as found:
                code.jump_if(left.value.differs(0), found)
                first.value += 64
                code.jump_if(first.value >= end, ended)
                left.value = (address + (first.value >> 3)).load()
            number = first.value + left.value.trailing_zeros()
            left.value &= left.value - 1
            code.spend_fuel()
            visit(number)

    # The operations of a hash table

    def length(self, code: Context, value: Value) -> Word:
        address, count = self.address_of_bits(code, value), code.variable()
        with chunks(code) as at:
            count.value += (address + at).load(CHUNK).count_ones()
        return count.value

    def truth(self, code: Context, value: Value) -> Word:
        return has_any(code, operator.or_, value, value)

    def item_in(self, code: Context, entry: Word) -> Value:
        return load(code, self.latest(code).given(), entry + 8)

    def empty(self, code: Context, owner: Operand = 0) -> Value:
        value = self.header(code, owner, 0, spare=words(code.constants))
        self.clear(code, value)
        return value

    def number_of(self, code: Context, key: Value, digest: Word | None = None) -> Word:
        digest = self.digest_of(code, key, digest)
        return code.word(-1) if self.latest(code) == NOTHING else self.universe(code).find(key, digest)

    def has(self, code: Context, value: Value, key: Value, digest: Word | None = None) -> Word:
        address, mask = self.bit(code, value, self.number_of(code, key, digest))
        return (address.load() & mask).differs(0)

    def find(self, code: Context, table: Value, key: Value, digest: Word | None = None) -> Found:
        self.refuse("a look-up in {}")

    def add(self, code: Context, value: Value, item: Value) -> None:
        self.append(code, value, item, self.digest_of(code, item))

    def append(self, code: Context, table: Value, item: Value, digest: Word) -> None:
        self.set_bit(code, table, self.number(code, table, convert(code, item, self.latest(code)), digest))
        self.count_change(table)

    def discard(self, code: Context, value: Value, item: Value) -> Word:
        address, mask = self.bit(code, value, self.number_of(code, item))
        address.store((before := address.load()) & ~mask)
        self.count_change(value)
        return (before & mask).differs(0)

    def clear(self, code: Context, table: Value) -> None:
        code.clear(table.word + 8 * BITS, code.word(8 * words(code.constants)))
        self.count_change(table)

    def entries(self, code: Context, table: Value, is_reversed: bool = False) -> Loop:
        read = partial(self.read, code, table.word)
        before = {CHANGES: read(CHANGES)}

        def loop(visit: Callable[[Word], object]) -> None:
            if self.is_listed:
                self.each_listed(code, table.word, lambda row: visit(row.load()))
            elif self.latest(code) != NOTHING:
                self.each_number(code, table, lambda number: visit(self.universe(code).entry(number)))

        return fail_fast(code, loop, read, before) if self.cls is set and self.origins != {GIVEN} else loop

    def each_listed(self, code: Context, header: Word, visit: Callable[[Word], object]) -> None:
        listed = BITS + words(code.constants)
        rows, length = (self.read(code, header, at) for at in (listed, listed + 1))
        code.spend_fuel(length)
        with code.counting(length) as index:
            visit(rows + index * (8 * self.entry_words(code)))

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        if not self.is_like(code, other.type):
            return super().order(code, relation, value, other)
        differ = has_any(code, operator.xor, value, other)
        if relation is Word.equals:
            return ~differ
        small, large = (other, value) if relation in (operator.gt, operator.ge) else (value, other)
        return ~has_any(code, without, small, large) & (differ | code.test(relation(0, 0)))

    def copy_of(self, code: Context, value: Value, owner: Word | None = None) -> Value:
        source, owner = value.type, value.type.original(code, value) if owner is None else owner
        assert isinstance(source, Set)
        typ = replace(self, item=join(self.latest(code), source.latest(code)))
        if isinstance(source, BitSet) and typ.is_like(code, source):
            bits, size = source.address_of_bits(code, value), words(code.constants)
            copy = typ.header(code, owner, 0, spare=size)
            code.move(copy.word + 8 * BITS, bits, code.word(8 * size))
            return copy
        copy = typ.empty(code, owner)
        typ.append_all(code, copy, value)
        return copy

    # Marshalling

    @property
    def is_own_key(self) -> bool:
        return self.cls is frozenset

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        """Pack the bits up to the last that is set, or the members' numbers if those are shorter."""
        code, address = packer.code, self.address_of_bits(packer.code, value)
        count, span, width = code.variable(), code.variable(), number_bits(code)
        with code.counting(self.universe(code).count() + 63 >> 6) as at:
            word = (address + at * 8).load()
            count.value += word.count_ones()
            span.value = word.equals(0).choose(span.value, at * 64 + 64 - word.leading_zeros())
        is_sparse = (span.value > 64) & (count.value * width < span.value)
        packer.put(field, is_sparse.choose(count.value * 2 + 1, span.value * 2))
        with code.block() as end:
            with code.when(is_sparse):
                self.each_number(code, value, lambda number: packer.put_bits(number, width))
                code.jump(end)
            with code.counting(span.value + 63 >> 6) as at:
                packer.put_bits((address + at * 8).load(), (span.value - at * 64).at_most(64))

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        code, shape = unpacker.code, unpacker.get(field)
        value, size = self.empty(code), shape >> 1
        with code.block() as end:
            with code.when((shape & 1).differs(0)):
                with code.counting(size):
                    number = unpacker.get_bits(number_bits(code)) & code.constants.set_bits - 1
                    self.set_bit(code, value, number)
                code.jump(end)
            with code.counting(size + 63 >> 6) as at:
                bits = (size - at * 64).at_most(64)
                word = unpacker.get_bits(bits) & code.word(-1).shift_unsigned(code.word(64) - bits)
                (value.word + (at + BITS) * 8).store(word)
        return value

    def laid_out(self, image: Image, items: Words, tables: list[Any], owners: Words) -> Words:
        listed = image.spans(np.column_stack([np.zeros(len(items), np.int64), items]), tables)
        blank = np.zeros((len(tables), BITS + words(image.constants)), np.int64)
        blank[:, OWNER] = owners
        headers = image.rows(np.column_stack([blank, *listed]))
        if len(items):
            image.unindexed.append((self, headers))
        return headers

    def index(self, code: Context, header: Word) -> None:
        def add(row: Word) -> None:
            member, value = self.item_in(code, row), Value(self, [header])
            number = self.number(code, value, member, spread(member.digest(code)))
            row.store(self.universe(code).entry(number))
            self.set_bit(code, value, number)

        code.fuel.value = 1 << 62
        self.each_listed(code, header, add)


def has_any(code: Context, operation: Relation, value: Value, other: Value) -> Word:
    """Whether a bitwise operation on two sets leaves any bit set."""
    ours, theirs = (table_type(either).address_of_bits(code, either) for either in (value, other))
    found = code.variable(code.word(0, CHUNK))
    with chunks(code) as at:
        found.value |= operation((ours + at).load(CHUNK), (theirs + at).load(CHUNK))
    return code.word(0, CHUNK).differs(found.value)


def without(ours: Word, theirs: Word) -> Word:
    return ours & ~theirs


def words(constants: Constants) -> int:
    return constants.set_bits // 64


def number_bits(code: Context) -> Word:
    return code.word(code.constants.set_bits.bit_length() - 1)


@contextmanager
def chunks(code: Context) -> Iterator[Word]:
    """Write a loop over the chunks of a bit set, and give each chunk's offset in bytes."""
    count = code.constants.set_bits // CHUNK
    with code.counting(code.word(count)) if count > 1 else nullcontext(code.word(0)) as index:
        yield index * (CHUNK // 8)
