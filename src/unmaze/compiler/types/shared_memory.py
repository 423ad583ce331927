"""Memory that lasts for a whole search and that all its threads share, and the hash trie that indexes it.

    heap    │ the number of bytes in use │ on Windows, the number committed │ blocks, which are never freed │

`HashTable` cannot serve here: it moves as it grows, so threads could not share it without a lock.
"""

import ctypes
import gc
import weakref
from collections.abc import Callable, Hashable
from typing import TypeVar

import numpy as np

from .. import pages
from ..context import Context
from ..ir import Reason, Word
from .base import Unsupported
from .libm import c_function

T = TypeVar("T")

HEADER_BYTES, COMMITTED = 16, 8
CHUNK_BYTES = 1 << 20
"""Windows charges for all the memory that is committed, so there a heap is committed in chunks."""


class TrieCursor:
    """A position on one digest's path through a lock-free hash trie.

    The digest's first bits choose a root, and each next two choose a child. Roots and children are *links*:
    each is 0, or refers to an entry. `children_of` gives the address of an entry's four links.
    """

    def __init__(
        self, digest: Word, roots: Word, root_bits: int, link_bits: int, children_of: Callable[[Word], Word]
    ) -> None:
        self.digest, self.link_bits, self.children_of = digest, link_bits, children_of
        self.link = digest.code.variable(roots + digest.shift_unsigned(64 - root_bits) * (link_bits // 8))
        self.shift = digest.code.variable(64 - root_bits)

    def search(self, code: Context, matches: Callable[[Word], Word], new: Callable[[], Word] | None) -> Word:
        """Advance to the entry that matches, or give 0. With `new`, add its entry at the first empty link."""
        entry = code.variable()
        with code.loop() as end, code.block() as again:
            entry.value = self.link.value.atomic_load(self.link_bits, acquires=True).resized(64)
            with code.when(entry.value.equals(0)):
                self.link.value.atomic_claim((new() if new else code.jump(end)).resized(self.link_bits))
                code.jump(again)  # another thread may have been first
            code.jump_if(matches(entry.value), end)
            self.shift.value = self.shift.value - 2 & 63
            child = self.digest.shift_unsigned(self.shift.value) & 3
            self.link.value = self.children_of(entry.value) + child * (self.link_bits // 8)
        return entry.value


def allocate_shared(code: Context, heap: Word, room: int, size: Word, reason: Reason) -> Word:
    """Take `size` bytes of a heap that has `room` bytes, and give their offset."""
    offset = heap.atomic_add(size) + HEADER_BYTES
    code.guard(offset + size <= room, reason)
    if pages.IS_CHARGED:
        # Committing a page twice does no harm, so threads need no lock.
        with code.when(offset + size > (heap + COMMITTED).atomic_load(acquires=True)):
            end = (offset + size + CHUNK_BYTES).at_most(room)
            flags = pages.MEM_COMMIT, pages.PAGE_READWRITE  # type: ignore[attr-defined]
            code.guard(
                code.call_c(code.locate(c_function, "VirtualAlloc"), heap, end, *flags).differs(0),
                reason,
            )
            (heap + COMMITTED).store(end)
    return offset


def make_shared(code: Context, heap: Word, room: int, make: Callable[[], T], reason: Reason) -> T:
    """Run `make` twice: in the arena, to learn how much it allocates, and then in the heap."""
    top = code.top.value
    make()
    size = code.top.value - top
    code.top.value = start = heap + allocate_shared(code, heap, room, size, reason)
    with code.allocating_to(start + size):
        made = make()
    code.top.value = top
    return made


class ZeroedMemory:
    """Zeroed memory that compiled code writes to: `size` bytes, and after those a heap of `room` bytes.

    The system provides each page only when it is touched.
    """

    def __init__(self, size: int, room: int = 0) -> None:
        self.sizes, committed = (size, room), size + (min(room, HEADER_BYTES) if pages.IS_CHARGED else room)
        start = mapped(size + room, committed)
        self.bytes = memoryview(array := (ctypes.c_char * (size + room)).from_address(start)).cast("B")
        weakref.finalize(array, pages.free, start, size + room).atexit = False
        self.words = np.frombuffer(self.bytes, np.int64)

    def __reduce__(self) -> tuple[object, ...]:
        return ZeroedMemory, self.sizes  # a stored program begins with zeros again

    def address(self) -> int:
        return int(self.words.ctypes.data)

    def located(self, code: Context) -> Word:
        return code.locate(ZeroedMemory.address, self)


def zeroed(code: Context, name: Hashable, size: int, room: int = 0) -> Word:
    """The address of the zeroed memory with this name, which lasts as long as the program does."""
    memory: ZeroedMemory = code.inference.once((name, "memory"), lambda: ZeroedMemory(size, room))
    return memory.located(code)


def mapped(size: int, committed: int) -> int:
    for _ in range(2):
        if start := pages.reserve(size):
            if pages.commit(start, committed):
                return start
            pages.free(start, size)
        gc.collect()  # earlier programs may still hold theirs
    raise Unsupported("a table of results or ancestors, for which the system refuses memory")
