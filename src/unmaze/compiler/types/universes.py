"""A *universe* numbers the members of bit sets, as a search meets them. There is one for each layout.

    │ count │ roots │ four children for each entry │ entries │ heap │

It is a hash trie that all threads share. A link, of 32 bits, is the number of an entry plus 1, or 0. An entry
is │ digest │ member │, and whatever the member points to is in the heap.
"""

from collections.abc import Callable
from functools import partial

from ..context import Context
from ..ir import Reason, Word
from .base import Nothing, Scalar, Type, Value, load, store
from .comparisons import equal, every, is_same
from .mutable import IS_COMPARED
from .shared_memory import TrieCursor, ZeroedMemory, make_shared
from .strings import Str, Symbol
from .tuples import Array, Record
from .unions import Union

ROOTS = 8
ROOTS_EACH, CHILDREN_BYTES_EACH, HEAP_BYTES_EACH = 8, 16, 512
"""The roots, bytes of child links and bytes of heap that a universe reserves for each possible member."""


def is_in_words(typ: Type) -> bool:
    return all(isinstance(inner, Scalar | Record | Union | Nothing) for inner in typ.within)


def can_be_numbered(member: Type) -> bool:
    """Whether values of this type can be in a universe: they never change, and `is_same` works on them."""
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
    """The widest type that has the same layout."""
    return Symbol(may_be_char=True) if isinstance(typ, Symbol) else typ.made_of(map(widest, typ.parts))


class Universe:
    def __init__(self, code: Context, member: Type) -> None:
        self.code, self.member, self.stride = code, widest(member).given(), 8 * (1 + member.size)
        self.size, self.roots = code.constants.set_bits, code.constants.set_bits * ROOTS_EACH
        self.heap_bytes = 0 if is_in_words(member) else self.size * HEAP_BYTES_EACH
        self.entries = ROOTS + 4 * self.roots + self.size * CHILDREN_BYTES_EACH
        pools, name = code.constants.pools, (Universe, member.layout)
        if name not in pools:
            pools[name] = ZeroedMemory(self.entries + self.size * self.stride, self.heap_bytes)
        self.address: Word = pools[name].located(code)

    def count(self) -> Word:
        return self.address.atomic_load().at_most(self.size)

    def entry(self, number: Word) -> Word:
        return self.address + self.entries + number * self.stride

    def children(self, link: Word) -> Word:
        return self.address + (ROOTS + 4 * self.roots) + (link - 1) * CHILDREN_BYTES_EACH

    def find(self, key: Value, digest: Word, new: Callable[[], Word] | None = None) -> Word:
        """The number of the member that equals the key, or -1. `new` is as for `TrieCursor.search`."""
        code = self.code

        def matches(link: Word) -> Word:
            entry = self.entry(link - 1)
            may_match = code.test(True) if is_in_words(self.member) else entry.load().equals(digest)
            member = partial(load, code, self.member, entry + 8)
            return every(code, [lambda: may_match, lambda: equal(code, member(), key)])

        cursor = TrieCursor(digest, self.address + ROOTS, self.roots.bit_length() - 1, 32, self.children)
        return cursor.search(code, matches, new) - 1

    def number(self, member: Value, digest: Word, when_full: Callable[[], object]) -> Word:
        """The number of a member, which is added to the universe if it is new."""
        code = self.code
        if any(code.inference.holds((typ.cls, IS_COMPARED)) for typ in self.member.within):
            code.deoptimize(Reason.MEMBERS)
        number = self.find(member, digest, partial(self.new_entry, member, digest, when_full))
        if not self.member.is_own_key:
            code.guard(is_same(code, load(code, self.member, self.entry(number) + 8), member), Reason.MEMBERS)
        return number

    def new_entry(self, member: Value, digest: Word, when_full: Callable[[], object]) -> Word:
        """Store a member under the next number, and give a link to it."""
        from .deep_copies import deep_copy

        code = self.code
        number = self.address.atomic_add(1)
        with code.when(number >= self.size):
            when_full()
        if self.heap_bytes:
            heap, copy = self.entry(code.word(self.size)), partial(deep_copy, code, member)
            member = make_shared(code, heap, self.heap_bytes, copy, Reason.MEMBERS)
        self.entry(number).store(digest)
        store(code, member, self.entry(number) + 8)
        return number + 1
