"""Runs the code of whole calls: owns a heap and a stack, and serves the code's requests.

A machine's memory is one reservation of address space. Each region is committed as it is needed.

    │ `Runtime`, registers │ scratch │ page table │ marks │ grey stack │ heap │ the stack, which grows down │

A machine serves one call at a time. One that has stayed small is kept for the next, garbage and all.
"""

import ctypes
import sys
import weakref
from collections.abc import Callable, Iterable
from time import perf_counter
from types import TracebackType
from typing import Any

import numpy as np

from ..compiler import pages
from ..compiler.backend.loader import Library
from ..compiler.frontend.recursion_limit import frames_of_c_call
from ..compiler.whole_call import SCRATCH_BYTES, SUPPORT, Abandoned, CallRegisters, Request, Runtime
from ..runtime.memory import address_space_left, available_memory
from . import collector, support
from .quick_runs import QuickRun
from .ticker import TICKER

MB = 1 << 20
STEP = 2 * MB
"""Regions are aligned to this, and grow by multiples of it. It is the size of a huge page."""
MOST_HEAP, LEAST_HEAP = 1 << 37, 64 * MB
STACK_MARGIN = 4 * MB
"""The stack that is committed beyond the last poll, for one frame and the library's."""
FEW_CLOCK_READS = 8
"""A call that reads the clock no more often than this is only timing itself."""
MOST_KEPT, KEPT_BYTES = 4, 32 * MB
UNCHECKED_BYTES = 64 * MB
"""Only a machine that has grown past this asks how much memory is left, which is slow."""
NO_MEMORY = "it needs more memory than the system has left"
ENTER = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
IDLE: list["Machine"] = []
STRESS = 0
"""For tests: if not 0, a new machine collects whenever so many bytes are allocated, and poisons the dead."""


def rounded(size: int, unit: int = STEP) -> int:
    return -(-size // unit) * unit


class Restart(Abandoned):
    """Optimized code has replaced the quick code, so the call is to begin again."""


class Region:
    def __init__(self, start: int, size: int) -> None:
        self.start, self.size, self.committed = start, size, 0

    def grow(self, size: int, is_downwards: bool = False, is_dense: bool = False) -> None:
        if (more := rounded(size) - self.committed) > 0:
            offset = self.size - self.committed - more if is_downwards else self.committed
            if size > self.size or not pages.commit(self.start + offset, more, is_dense):
                raise Abandoned(NO_MEMORY)
            self.committed += more


class Machine:
    """Use `with Machine.take() as machine`. What the code has allocated lasts until the block ends."""

    def __init__(self) -> None:
        self.enter = ENTER((addresses := support.library().addresses)["enter"])
        capacity = max(int(min(MOST_HEAP, address_space_left() / 4)), LEAST_HEAP)
        while True:
            sizes = STEP, SCRATCH_BYTES, capacity >> 8, capacity >> 6, capacity // 4, capacity, capacity // 4
            self.size = sum(map(rounded, sizes)) + STEP
            if address := pages.reserve(self.size):
                break
            if (capacity := capacity // 2) < LEAST_HEAP:
                raise Abandoned(NO_MEMORY)
        self.address, regions = address, list[Region]()
        for size in map(rounded, sizes):
            regions.append(Region(address := rounded(address), size))
            address += size
        own, scratch, self.table, self.marks, self.grey, self.heap, self.stack = regions
        own.grow(STEP)
        scratch.grow(SCRATCH_BYTES)
        self.runtime = runtime = Runtime.from_address(own.start)
        self.registers = CallRegisters.from_address(own.start + ctypes.sizeof(Runtime))
        runtime.scratch, runtime.pages, runtime.marks = scratch.start, self.table.start, self.marks.start
        runtime.heap, runtime.stack = self.heap.start, self.stack.start + self.stack.size
        for name in SUPPORT:
            setattr(runtime, name, addresses[name])
        runtime.grey = runtime.grey_end = self.grey.start
        for row in runtime.classes:
            row[0].top = row[0].end = scratch.start  # an empty block is never written
        runtime.stress, runtime.budget = STRESS, STRESS or collector.LEAST_BUDGET
        self.grow_stack()
        self.on_poll: list[Callable[[], object]] = []
        """What to call at each tick. It may raise `Abandoned`."""
        self.roots: Callable[[], Iterable[tuple[int, int]]] = tuple
        """Gives the address and size of each block outside the heap that may come to point into it."""
        self.owner: Any = None
        """Whoever runs the call, for requests to find."""
        self.is_sound, self.is_left = True, False

    @staticmethod
    def take() -> "Machine":
        try:
            return IDLE.pop()
        except IndexError:
            return Machine()

    def __enter__(self) -> "Machine":
        ctypes.memset(address := ctypes.addressof(self.registers), 0, ctypes.sizeof(CallRegisters))
        self.registers.parameters, self.runtime.roots = address, 0
        self.first_limit: int | None = None
        """The recursion limit before the call changed it, if it has."""
        return self

    def __exit__(self, _: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.on_poll, self.roots, self.owner = [], tuple, None
        vars(self).update(library=None, quick_run=None)
        if self.is_left:
            TICKER.remove(self.runtime)
        elif self.is_sound and self.committed <= KEPT_BYTES and len(IDLE) < MOST_KEPT:
            IDLE.append(self)
        else:
            TICKER.remove(self.runtime)  # a second Ctrl-C may have kept `run` from it
            pages.free(self.address, self.size)

    def leave_to(self, heir: object) -> None:
        """Keep the memory after the `with` block, for as long as an object lives."""
        self.is_left = True
        weakref.finalize(heir, pages.free, self.address, self.size).atexit = False

    @property
    def committed(self) -> int:
        return self.heap.committed + self.stack.committed + self.grey.committed

    def run(self, library: Library, name: str, depth: int = 0) -> int:
        """Run a function on `registers`, and give its status. Python's `depth` counts towards its limit.

        Raises `Abandoned`, or whatever a signal's handler or a request has raised. If the call is abandoned,
        or a guard fails, the recursion limit is put back.
        """
        runtime, server = self.runtime, self.serve
        self.library, self.quick_run = library, QuickRun(library) if library.optimizer else None
        runtime.entry, runtime.server, runtime.alarm = library.addresses[name], id(server), self.stack_limit
        self.depth, self.is_sound, self.timed_until = depth, False, perf_counter()
        self.read_recursion_limit()
        try:
            TICKER.add(runtime)
            status: int = self.enter(ctypes.addressof(runtime))
        except Abandoned:
            self.roll_back()
            raise
        finally:
            TICKER.remove(runtime)
        self.is_sound = True
        self.keep_time()
        if status < 0:
            self.roll_back()
        return status

    def keep_time(self) -> None:
        """Tell the library how long its code has run, so that hot code is optimized."""
        before, self.timed_until = self.timed_until, perf_counter()
        self.library.note_time(self.timed_until - before)

    # The recursion limit

    def read_recursion_limit(self) -> None:
        limit = sys.getrecursionlimit()
        self.runtime.frames_left, self.runtime.frames_of_c_call = limit - self.depth, frames_of_c_call(limit)

    def set_recursion_limit(self, limit: int) -> None:
        self.first_limit = self.first_limit or sys.getrecursionlimit()
        sys.setrecursionlimit(limit)
        self.read_recursion_limit()

    def roll_back(self) -> None:
        """Undo what requests have changed, since the call is to be made again."""
        if self.first_limit:
            sys.setrecursionlimit(self.first_limit)

    # Requests

    def serve(self) -> None:
        runtime = self.runtime
        operands = runtime.operands
        match runtime.request:
            case Request.POLL:
                self.poll(operands[0])
            case Request.HEAP:
                self.grow_heap(operands[0])
            case Request.GREY:
                self.grey.grow(2 * self.grey.committed + 1)
                runtime.grey_end = self.grey.start + self.grey.committed
            case Request.RETURN:
                self.renew(operands[0], operands[1])
            case Request.ROOTS:
                ranges = [(start, start + size // 8 * 8) for start, size in self.roots()]
                self.ranges = np.array([*ranges, (0, 0)], np.int64)
                runtime.roots, runtime.root_count = self.ranges.ctypes.data, len(ranges)
            case identity:
                function = ctypes.cast(identity, ctypes.py_object).value
                runtime.reply = function(self, *operands[: runtime.operand_count]) or 0

    def poll(self, frame: int) -> None:
        """The alarm has rung, or a routine's `frame` is past the stack's limit. Signals have been handled."""
        while 0 < frame < self.stack_limit:
            self.grow_stack()
        self.runtime.alarm = self.stack_limit
        for callback in self.on_poll:
            callback()
        self.keep_time()
        if (meter := self.library.meter) and not meter.is_worth_it:
            raise Abandoned(meter.reason)
        is_due = self.quick_run and self.quick_run.is_better_restarted(self.runtime, self.stack.committed)
        if is_due and not self.follows_the_clock:
            raise Restart

    @property
    def follows_the_clock(self) -> bool:
        """Whether the call may have printed what depends on its speed, and so had better not begin again."""
        return bool(self.registers.printed) and self.registers.clock_reads > FEW_CLOCK_READS

    def require_memory(self, size: int) -> None:
        if self.committed + size > UNCHECKED_BYTES and size + UNCHECKED_BYTES > available_memory():
            raise Abandoned(NO_MEMORY)

    def grow_stack(self) -> None:
        self.require_memory(more := max(self.stack.committed // 2, STACK_MARGIN + STEP))
        self.stack.grow(self.stack.committed + more, is_downwards=True)
        self.stack_limit = self.runtime.stack - self.stack.committed + STACK_MARGIN

    def grow_heap(self, size: int) -> None:
        heap = self.heap
        size = rounded(max(size, heap.committed + heap.committed // 8))
        self.require_memory(size - heap.committed)
        heap.grow(size, is_dense=heap.committed > 0)
        self.table.grow((size >> collector.PAGE_BITS) * collector.ENTRY_BYTES)
        self.marks.grow(size >> 6)
        self.runtime.committed_pages = size >> collector.PAGE_BITS

    def renew(self, address: int, size: int) -> None:
        """Give pages back to the system, and get zeros in their place. Its pages may be larger than ours."""
        start, end = rounded(address), (address + size) // STEP * STEP
        if not (pages.decommit(start, end - start) and pages.commit(start, end - start, is_dense=True)):
            raise Abandoned(NO_MEMORY)
        ctypes.memset(address, 0, start - address)
        ctypes.memset(end, 0, address + size - end)
