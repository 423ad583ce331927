"""A *universe* numbers the members of bit sets, as a search meets them. Each layout of member has one.

    │ count │ slots │ entries │ heap │

It is a hash table that never moves, and that all threads share: one atomic instruction adds an entry. A slot,
of 32 bits, is the number of an entry plus 1, or 0. An entry is │ digest │ member │, and points into the heap.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..context import Context, Why
from ..machine import Word
from .base import Kind, Nothing, Scalar, Value, load, store
from .comparisons import equal, is_same
from .mutable import IS_COMPARED
from .strings import Str, Symbol
from .tuples import Array, Record
from .unions import Union

SLOTS = 8
SLOTS_EACH, HEAP_BYTES_EACH = 8, 512
"""For each member that there is room for."""


def is_in_words(kind: Kind) -> bool:
    return all(isinstance(inner, Scalar | Record | Union | Nothing) for inner in kind.within)


def can_be_numbered(member: Kind) -> bool:
    """It never changes, and it is plain to see whether one that is equal is as good."""
    from .instances import Attributes

    def is_frozen(kind: Kind) -> bool:
        is_dataclass = getattr(getattr(kind.type, "__dataclass_params__", None), "frozen", False)
        return is_dataclass or isinstance(kind, Scalar | Record | Union | Nothing | Array | Str | Attributes)

    if member.is_own_key:
        return all(is_frozen(kind) and not kind.is_shuffled for kind in member.within)
    return is_in_words(member) and all(
        kind.is_own_key or kind.type in (float, complex) for kind in member.within if isinstance(kind, Scalar)
    )


def widest(kind: Kind) -> Kind:
    """Of the kinds with its layout."""
    return Symbol(may_be_char=True) if isinstance(kind, Symbol) else kind.made_of(map(widest, kind.parts))


class Universe:
    def __init__(self, code: Context, member: Kind) -> None:
        self.code, self.member, self.stride = code, widest(member).given(), 8 * (1 + member.size)
        self.size, self.slots = code.constants.set_bits, code.constants.set_bits * SLOTS_EACH
        self.heap_bytes = 0 if is_in_words(member) else self.size * HEAP_BYTES_EACH
        pools, name, entries = code.constants.pools, (Universe, member.layout), SLOTS + 4 * self.slots
        if name not in pools:
            words = (entries + self.size * self.stride + self.heap_bytes) // 8
            pools[name] = code.constants.block(np.zeros(words, np.int64))
        self.address, self.entries = code.address(pools[name]), entries

    def count(self) -> Word:
        count = self.code.emit(64, f"load atomic i64, {self.address.pointer} monotonic, align 8")
        return count.at_most(self.size)

    def entry(self, number: Word) -> Word:
        return self.address + self.entries + number * self.stride

    def search(self, key: Value, digest: Word, at_gap: Callable[[Word], Word]) -> Word:
        """The number of what equals the key. `at_gap` says what to take for an empty slot."""
        code = self.code
        position, number = code.cell(digest.shift_unsigned(65 - self.slots.bit_length())), code.cell()
        with code.loop() as end:
            slot = self.address + SLOTS + (position.value & self.slots - 1) * 4
            number.value = code.emit(32, f"load atomic i32, {slot.pointer} acquire, align 4").resized(64) - 1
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
        if any(code.knowledge.holds((kind.type, IS_COMPARED)) for kind in self.member.within):
            code.give_back(Why.MEMBERS)
        number = self.search(member, digest, partial(self.fill, member, digest, when_full))
        if not self.member.is_own_key:
            code.guard(is_same(code, load(code, self.member, self.entry(number) + 8), member), Why.MEMBERS)
        return number

    def fill(self, member: Value, digest: Word, when_full: Callable[[], object], slot: Word) -> Word:
        """The number that the slot then has, since another thread may be first."""
        from ..memo import deep_copy, made_in

        code = self.code
        number = code.emit(64, f"atomicrmw add {self.address.pointer}, i64 1 monotonic")
        with code.when(number >= self.size):
            when_full()
        if self.heap_bytes:
            heap = self.entry(code.word(self.size))
            member = made_in(code, heap, self.heap_bytes, partial(deep_copy, code, member), Why.MEMBERS)
        self.entry(number).store(digest)
        store(code, member, self.entry(number) + 8)
        swap = code.emit(
            64, f"cmpxchg {slot.pointer}, i32 0, {(number + 1).resized(32).typed} acq_rel acquire"
        )
        other = code.emit(32, f"extractvalue {{i32, i1}} {swap}, 0").resized(64)
        return other.equals(0).choose(number, other - 1)
