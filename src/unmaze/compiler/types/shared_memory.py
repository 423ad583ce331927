"""Memory that lasts for a whole search and that all its threads share, and the hash trie that indexes it.

    heap    │ the number of bytes in use │ blocks, which are never freed │

`HashTable` cannot serve here: it moves as it grows, so threads could not share it without a lock.
"""

import gc
import mmap
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from ..context import Context
from ..ir import Reason, Word
from .base import Unsupported

T = TypeVar("T")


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
    offset = heap.atomic_add(size) + 8
    code.guard(offset + size <= room, reason)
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
    """Zeroed memory that compiled code writes to. The system provides each page only when it is touched."""

    def __init__(self, size: int) -> None:
        self.bytes = mapped(size)
        self.words = np.frombuffer(self.bytes, np.int64)

    def __reduce__(self) -> tuple[object, ...]:
        return ZeroedMemory, (len(self.bytes),)  # a stored program begins with zeros again

    def address(self) -> int:
        return int(self.words.ctypes.data)

    def located(self, code: Context) -> Word:
        return code.locate(ZeroedMemory.address, self)


def zeroed(code: Context, name: Hashable, size: int) -> Word:
    """The address of the zeroed memory with this name, which lasts as long as the program does."""
    memory: ZeroedMemory = code.inference.once((name, "memory"), lambda: ZeroedMemory(size))
    return memory.located(code)


def mapped(size: int) -> mmap.mmap:
    for _ in range(2):
        with suppress(OSError):
            return mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        gc.collect()  # earlier programs may still hold theirs
    raise Unsupported("a table of results or ancestors, for which the system refuses memory")
