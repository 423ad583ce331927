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

from .context import Context, Why
from .kinds.base import NOTHING, Nothing, Scalar, Unsupported, Value, load, split, store
from .kinds.bit_sets import BitSet
from .kinds.comparisons import equal
from .kinds.foreign import MATCH, Foreign
from .kinds.instances import IDENTITY, Attributes, Instance
from .kinds.lists import List
from .kinds.strings import Str
from .kinds.tables import Table, spread
from .kinds.tuples import Array, Record, record
from .kinds.unions import Union, convert, merging, select
from .kinds.views import allocated
from .machine import Word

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
    knowledge = code.knowledge
    key = convert(code, key, knowledge.widen((name, "key"), key.kind.general(code.constants).given()))
    digest, roots = spread(key.digest(code)), memory(code, name, 8 << ROOT_BITS)
    link, bits = code.cell(roots + digest.shift_unsigned(64 - ROOT_BITS) * 8), code.cell(digest << ROOT_BITS)

    def descend(entry: Word) -> None:
        link.value, bits.value = entry + bits.value.shift_unsigned(62) * 8, bits.value << 2

    with merging(code) as merge:
        with code.loop() as missing:
            entry = code.emit(64, f"load atomic i64, {link.value.pointer} acquire, align 8")
            code.jump_if(entry.equals(0), missing)
            if kind := knowledge.recall((name, "result")):
                with (
                    code.when((entry + DIGEST).load().equals(digest)),
                    code.when(equal(code, load(code, key.kind, entry + KEY), key)),
                ):
                    merge.arrive(load(code, kind, entry + (KEY + 8 * key.kind.size)))
            descend(entry)
        fuel = code.fuel.value
        with code.trying(code.trial and code.trial._replace(digits=None)):
            result = compute()
        kind = knowledge.widen((name, "result"), result.kind.general(code.constants).given())
        result, room = convert(code, result, kind), SPARE_BYTES if may_forget else HEAP_BYTES
        heap = memory(code, ("heap", room), room)
        if may_forget:
            with code.when(fuel - code.fuel.value < WORTH_KEEPING):
                merge.arrive(result)
            with code.when(code.emit(64, f"load atomic i64, {heap.pointer} monotonic, align 8") > room // 2):
                merge.arrive(result)
        if all(any(inner.is_shuffled for inner in whole.within) for whole in (key.kind, kind)):
            if may_forget:  # its order would depend on which of the equal keys came first
                merge.arrive(result)
            kind.refuse("a cached recursive function that takes a set, and gives {} in an order of its own")
        entry = in_heap(code, heap, room, digest, record([key, result]))
        with code.loop() as linked:  # the place may have been taken meanwhile
            swap = code.emit(64, f"cmpxchg {link.value.pointer}, i64 0, {entry.typed} acq_rel acquire")
            other = code.emit(64, f"extractvalue {{i64, i1}} {swap}, 0")
            code.jump_if(other.equals(0), linked)
            descend(other)
        merge.arrive(load(code, kind, entry + (KEY + 8 * key.kind.size)))
    return merge.value


def in_heap(code: Context, heap: Word, room: int, digest: Word, pair: Value) -> Word:
    def new_entry() -> Word:
        entry = code.allocate(KEY // 8 + pair.kind.size)
        (entry + DIGEST).store(digest)
        store(code, deep_copy(code, pair), entry + KEY)
        return entry

    return made_in(code, heap, room, new_entry, Why.CACHE)


def made_in(code: Context, heap: Word, room: int, make: Callable[[], T], why: Why) -> T:
    """It is made twice: in the arena, to learn its size, and then in the heap."""
    top = code.top.value
    make()
    size = code.top.value - top
    used = code.emit(64, f"atomicrmw add {heap.pointer}, {size.typed} monotonic") + 8
    code.guard(used + size <= room, why)
    code.top.value = heap + used
    with code.allocating_to(heap + used + size):
        made = make()
    code.top.value = top
    return made


def memory(code: Context, name: Hashable, size: int) -> Word:
    """Zeros, which last as long as the program does."""
    block = code.knowledge.once((name, "memory"), lambda: np.frombuffer(mapped(size), np.uint8))
    code.module.kept.append(block)
    return code.address(block.ctypes.data)


def mapped(size: int) -> mmap.mmap:
    for _ in range(2):
        with suppress(OSError):
            return mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        gc.collect()  # earlier programs may still hold theirs
    raise Unsupported("a cache, for which the system refuses the memory")


def can_be_kept(code: Context, *values: Value) -> bool:
    copyable = (
        Scalar | Nothing | Foreign | Union | Record | Array | Str | List | Table | Instance | Attributes
    )
    kinds = (kind for value in values for kind in value.kind.general(code.constants).within)
    return all(isinstance(k, copyable) and (isinstance(k, Table) or not k.is_shuffled) for k in kinds)


def deep_copy(code: Context, value: Value) -> Value:
    kind = value.kind
    if isinstance(kind, Scalar) or kind == NOTHING:
        return value
    if isinstance(kind, Foreign):
        return kind.copy(code, value)
    if kind == MATCH:
        return Value(kind, deep_copy(code, Value(MATCH.contents, value.words)).words)
    if isinstance(kind, Union):
        return select(code, value, lambda case: convert(code, deep_copy(code, case), kind))
    if isinstance(kind, Record):
        return Value(kind, [word for part in split(value) for word in deep_copy(code, part).words])
    if isinstance(kind, Array | Str | List):
        items = kind.view(code, value)
        copies = allocated(code, items.item, items.length)
        with code.counting(items.length) as index:
            copies.set(code, index, deep_copy(code, items.get(code, index)))
        return kind.around(code, copies) if isinstance(kind, List) else Value(kind, copies[1:])
    if isinstance(kind, Instance):
        twin = kind.blank(code, code.read(value.word, IDENTITY))
        kind.present(
            code, value, lambda name, attribute: kind.put(code, twin, name, deep_copy(code, attribute))
        )
        return twin
    if isinstance(kind, BitSet):
        return Value(kind, kind.copy_of(code, value).words)
    if isinstance(kind, Table):
        table = kind.empty(code)
        kind.reserve(code, table, value.length(code) + 1)
        kind.entries(code, value)(
            lambda entry: kind.append(code, table, deep_copy(code, kind.item_in(code, entry)), entry.load())
        )
        return table
    kind.refuse("{} that a cache would keep")
