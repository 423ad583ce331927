"""Results that are remembered for a whole search, and that all its threads share.

A memo is a hash trie: it never moves, and one atomic instruction adds an entry.

    entry    │ four children │ digest │ key │ result │
    heap     │ the bytes in use │ the entries of all memos, each followed by what it points to │
"""

import gc
import mmap
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from ..context import Context
from ..ir import Reason, Word
from ..types.base import NOTHING, Nothing, Scalar, Unsupported, Value, load, split, store
from ..types.bit_sets import BitSet
from ..types.comparisons import equal
from ..types.foreign import MATCH, Foreign
from ..types.instances import IDENTITY, Attributes, Instance
from ..types.lists import List
from ..types.spans import allocated
from ..types.strings import Str
from ..types.tables import HashTable, spread
from ..types.tuples import Array, Record, record
from ..types.unions import Union, convert, merging, select

T = TypeVar("T")

HEAP_BYTES = 1 << 29
"""The system gives pages only as they are touched."""
SPARE_BYTES = 1 << 27
"""For results that Python would not have kept. None is added once half of it is in use."""
WORTH_KEEPING = 200
"""A result that took fewer steps is as quickly worked out again."""
ROOT_BITS = 16
DIGEST, KEY = 32, 40


def remembered(
    code: Context, name: Hashable, key: Value, compute: Callable[[], Value], may_forget: bool = False
) -> Value:
    """The result for a key. Equal keys must have the same one, and nothing may change either."""
    inference = code.inference
    key = convert(code, key, inference.widen((name, "key"), key.type.general(code.constants).given()))
    digest, roots = spread(key.digest(code)), memory(code, name, 8 << ROOT_BITS)
    link, bits = (
        code.variable(roots + digest.shift_unsigned(64 - ROOT_BITS) * 8),
        code.variable(digest << ROOT_BITS),
    )

    def descend(entry: Word) -> None:
        link.value, bits.value = entry + bits.value.shift_unsigned(62) * 8, bits.value << 2

    with merging(code) as merge:
        with code.loop() as missing:
            entry = link.value.atomic_load(acquires=True)
            code.jump_if(entry.equals(0), missing)
            if typ := inference.recall((name, "result")):
                with (
                    code.when((entry + DIGEST).load().equals(digest)),
                    code.when(equal(code, load(code, key.type, entry + KEY), key)),
                ):
                    merge.arrive(load(code, typ, entry + (KEY + 8 * key.type.size)))
            descend(entry)
        fuel = code.fuel.value
        with code.trying(code.trial and code.trial._replace(digits=None)):
            result = compute()
        typ = inference.widen((name, "result"), result.type.general(code.constants).given())
        result, room = convert(code, result, typ), SPARE_BYTES if may_forget else HEAP_BYTES
        heap = memory(code, ("heap", room), room)
        if may_forget:
            with code.when(fuel - code.fuel.value < WORTH_KEEPING):
                merge.arrive(result)
            with code.when(heap.atomic_load() > room // 2):
                merge.arrive(result)
        if all(any(inner.is_shuffled for inner in whole.within) for whole in (key.type, typ)):
            if may_forget:  # its order would depend on which of the equal keys came first
                merge.arrive(result)
            typ.refuse("a cached recursive function that takes a set, and gives {} in an order of its own")
        entry = in_heap(code, heap, room, digest, record([key, result]))
        with code.loop() as linked:  # the place may have been taken meanwhile
            other = link.value.atomic_claim(entry)
            code.jump_if(other.equals(0), linked)
            descend(other)
        merge.arrive(load(code, typ, entry + (KEY + 8 * key.type.size)))
    return merge.value


def in_heap(code: Context, heap: Word, room: int, digest: Word, pair: Value) -> Word:
    def new_entry() -> Word:
        entry = code.allocate(KEY // 8 + pair.type.size)
        (entry + DIGEST).store(digest)
        store(code, deep_copy(code, pair), entry + KEY)
        return entry

    return made_in(code, heap, room, new_entry, Reason.CACHE)


def made_in(code: Context, heap: Word, room: int, make: Callable[[], T], reason: Reason) -> T:
    """It is made twice: in the arena, to learn its size, and then in the heap."""
    top = code.top.value
    make()
    size = code.top.value - top
    used = heap.atomic_add(size) + 8
    code.guard(used + size <= room, reason)
    code.top.value = heap + used
    with code.allocating_to(heap + used + size):
        made = make()
    code.top.value = top
    return made


def memory(code: Context, name: Hashable, size: int) -> Word:
    """Zeros, which last as long as the program does."""
    block = code.inference.once((name, "memory"), lambda: np.frombuffer(mapped(size), np.uint8))
    code.unit.kept.append(block)
    return code.address(block.ctypes.data)


def mapped(size: int) -> mmap.mmap:
    for _ in range(2):
        with suppress(OSError):
            return mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        gc.collect()  # earlier programs may still hold theirs
    raise Unsupported("a cache, for which the system refuses the memory")


def can_be_kept(code: Context, *values: Value) -> bool:
    copyable = (
        Scalar | Nothing | Foreign | Union | Record | Array | Str | List | HashTable | Instance | Attributes
    )
    types = (typ for value in values for typ in value.type.general(code.constants).within)
    return all(isinstance(k, copyable) and (isinstance(k, HashTable) or not k.is_shuffled) for k in types)


def deep_copy(code: Context, value: Value) -> Value:
    typ = value.type
    if isinstance(typ, Scalar) or typ == NOTHING:
        return value
    if isinstance(typ, Foreign):
        return typ.copy(code, value)
    if typ == MATCH:
        return Value(typ, deep_copy(code, Value(MATCH.contents, value.words)).words)
    if isinstance(typ, Union):
        return select(code, value, lambda case: convert(code, deep_copy(code, case), typ))
    if isinstance(typ, Record):
        return Value(typ, [word for part in split(value) for word in deep_copy(code, part).words])
    if isinstance(typ, Array | Str | List):
        items = typ.view(code, value)
        copies = allocated(code, items.item, items.length)
        with code.counting(items.length) as index:
            copies.set(code, index, deep_copy(code, items.get(code, index)))
        return typ.around(code, copies) if isinstance(typ, List) else Value(typ, copies[1:])
    if isinstance(typ, Instance):
        twin = typ.blank(code, code.read(value.word, IDENTITY))
        typ.present(
            code, value, lambda name, attribute: typ.put(code, twin, name, deep_copy(code, attribute))
        )
        return twin
    if isinstance(typ, BitSet):
        return Value(typ, typ.copy_of(code, value).words)
    if isinstance(typ, HashTable):
        table = typ.empty(code)
        typ.reserve(code, table, value.length(code) + 1)
        typ.entries(code, value)(
            lambda entry: typ.append(code, table, deep_copy(code, typ.item_in(code, entry)), entry.load())
        )
        return table
    typ.refuse("{} that a cache would keep")
