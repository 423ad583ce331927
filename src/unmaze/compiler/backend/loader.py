"""The loader, which runs a module's machine code, and replaces quick code with optimized code."""

import ctypes
import threading
import weakref
from functools import partial
from time import perf_counter

from ..meter import Meter
from .linker import Linked
from .llvm import SLOT, Assembly
from .object_cache import file_for, object_code
from .optimizer import Optimizer

ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
HOT_SECONDS, POLL_SECONDS = 0.05, 0.02
"""Quick code is optimized once it has run for `HOT_SECONDS`. The result is then asked for at intervals."""


class Library:
    """A module's functions, as machine code. They release the GIL while they run.

    All their data lies outside the code. So *quick* code, which is not optimized, can be replaced any time.
    """

    def __init__(
        self,
        assembly: Assembly,
        meter: Meter | None = None,
        is_quick: bool = False,
    ) -> None:
        """With `is_quick`, the code may begin as quick code."""
        self.assembly, self.meter = assembly, meter
        self.addresses: dict[str, int] = {}
        text, file = assembly.text, file_for(assembly.text)
        self.optimizer = Optimizer(text, file) if is_quick and not file.exists() else None
        self.seconds, self.next_poll, self.polling = 0.0, HOT_SECONDS, threading.Lock()
        file = file.with_suffix(".quick") if self.optimizer else file
        self.link(object_code(text, file, is_optimized=not self.optimizer))

    def link(self, code: bytes) -> None:
        linked = Linked(code, self.assembly.exported, self.assembly.symbols)
        # Replaced code stays, since another thread may still be in it. At exit all stays, for daemon threads.
        weakref.finalize(self, linked.close).atexit = False
        for name, slot in self.addresses.items():
            if name.startswith(SLOT):
                ctypes.c_int64.from_address(slot).value = ctypes.c_int64.from_address(
                    linked.addresses[name]
                ).value
        self.addresses = linked.addresses
        self.functions = {name: ENTRY(address) for name, address in self.addresses.items()}

    def call(self, name: str, registers: ctypes.Structure) -> int:
        if self.optimizer and self.seconds >= self.next_poll:
            self.poll()
        function, address, began = self.functions[name], ctypes.addressof(registers), perf_counter()
        status: int = self.meter.run(partial(function, address)) if self.meter else function(address)
        self.seconds += perf_counter() - began
        return status

    def note_time(self, seconds: float) -> None:
        """Account for a run that did not go through `call`."""
        self.seconds += seconds
        if self.meter:
            self.meter.in_all += seconds
        if self.optimizer and self.seconds >= self.next_poll:
            self.poll()

    def optimize(self) -> None:
        """Replace the quick code at once."""
        with self.polling:
            if self.optimizer:
                self.link(object_code(self.optimizer.text, self.optimizer.file))
                self.optimizer = None

    def poll(self) -> bool:
        """Replace the quick code if the optimized code is ready, and say whether this is now optimized."""
        with self.polling:
            self.next_poll = self.seconds + POLL_SECONDS
            if self.optimizer and (code := self.optimizer.poll(self.seconds)):
                self.link(code)
                self.optimizer = None
        return self.optimizer is None
