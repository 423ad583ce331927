"""A *universe* numbers the members of bit sets, as a search meets them. Each layout of member has one.

    │ count │ slots │ entries │ heap │

It is a hash table that never moves, and that all threads share: one atomic instruction adds an entry. A slot,
of 32 bits, is the number of an entry plus 1, or 0. An entry is │ digest │ member │, and points into the heap.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..context import Context
from ..ir import Reason, Word
from .base import Nothing, Scalar, Type, Value, load, store
from .comparisons import equal, is_same
from .mutable import IS_COMPARED
from .strings import Str, Symbol
from .tuples import Array, Record
from .unions import Union

SLOTS = 8
SLOTS_EACH, HEAP_BYTES_EACH = 8, 512
"""For each member that there is room for."""


def is_in_words(typ: Type) -> bool:
    return all(isinstance(inner, Scalar | Record | Union | Nothing) for inner in typ.within)


def can_be_numbered(member: Type) -> bool:
    """It never changes, and it is plain to see whether one that is equal is as good."""
    from .instances import Attributes

    def is_frozen(typ: Type) -> bool:
        is_dataclass = getattr(getattr(typ.cls, "__dataclass_params__", None), "frozen", False)
        return is_dataclass or isinstance(typ, Scalar | Record | Union | Nothing | Array | Str | Attributes)

    if member.is_own_key:
        return all(is_frozen(typ) and not typ.is_shuffled for typ in member.within)
    return is_in_words(member) and all(
        typ.is_own_key or typ.cls in (float, complex) for typ in member.within if isinstance(typ, Scalar)
    )


def widest(typ: Type) -> Type:
    """Of the types with its layout."""
    return Symbol(may_be_char=True) if isinstance(typ, Symbol) else typ.made_of(map(widest, typ.parts))


class Universe:
    def __init__(self, code: Context, member: Type) -> None:
        self.code, self.member, self.stride = code, widest(member).given(), 8 * (1 + member.size)
        self.size, self.slots = code.constants.set_bits, code.constants.set_bits * SLOTS_EACH
        self.heap_bytes = 0 if is_in_words(member) else self.size * HEAP_BYTES_EACH
        pools, name, entries = code.constants.pools, (Universe, member.layout), SLOTS + 4 * self.slots
        if name not in pools:
            words = (entries + self.size * self.stride + self.heap_bytes) // 8
            pools[name] = code.constants.block(np.zeros(words, np.int64))
        self.address, self.entries = code.address(pools[name]), entries

    def count(self) -> Word:
        return self.address.atomic_load().at_most(self.size)

    def entry(self, number: Word) -> Word:
        return self.address + self.entries + number * self.stride

    def search(self, key: Value, digest: Word, at_gap: Callable[[Word], Word]) -> Word:
        """The number of what equals the key. `at_gap` says what to take for an empty slot."""
        code = self.code
        position, number = code.variable(digest.shift_unsigned(65 - self.slots.bit_length())), code.variable()
        with code.loop() as end:
            slot = self.address + SLOTS + (position.value & self.slots - 1) * 4
            number.value = slot.atomic_load(32, acquires=True).resized(64) - 1
            with code.when(number.value < 0):
                number.value = at_gap(slot)
                code.jump_if(number.value < 0, end)
            entry = self.entry(number.value)
            with code.when(code.test(True) if is_in_words(self.member) else entry.load().equals(digest)):
                code.jump_if(equal(code, load(code, self.member, entry + 8), key), end)
            position.value += 1
        return number.value

    def find(self, key: Value, digest: Word) -> Word:
        """Its number, or -1."""
        return self.search(key, digest, lambda slot: self.code.word(-1))

    def number(self, member: Value, digest: Word, when_full: Callable[[], object]) -> Word:
        """It is given one if it has none."""
        code = self.code
        if any(code.inference.holds((typ.cls, IS_COMPARED)) for typ in self.member.within):
            code.deoptimize(Reason.MEMBERS)
        number = self.search(member, digest, partial(self.fill, member, digest, when_full))
        if not self.member.is_own_key:
            code.guard(is_same(code, load(code, self.member, self.entry(number) + 8), member), Reason.MEMBERS)
        return number

    def fill(self, member: Value, digest: Word, when_full: Callable[[], object], slot: Word) -> Word:
        """The number that the slot then has, since another thread may be first."""
        from ..frontend.memo import deep_copy, made_in

        code = self.code
        number = self.address.atomic_add(1)
        with code.when(number >= self.size):
            when_full()
        if self.heap_bytes:
            heap = self.entry(code.word(self.size))
            member = made_in(code, heap, self.heap_bytes, partial(deep_copy, code, member), Reason.MEMBERS)
        self.entry(number).store(digest)
        store(code, member, self.entry(number) + 8)
        other = slot.atomic_claim((number + 1).resized(32)).resized(64)
        return other.equals(0).choose(number, other - 1)
