"""The loader, which links a module's object code into this process."""

import ctypes
import weakref
from collections.abc import Iterable
from functools import cache, partial
from itertools import count
from typing import Any

from llvmlite import binding

from ...errors import NotCompiled
from ..ir import Module
from ..meter import Meter
from .codegen import Assembly
from .llvm import LLVM_LOCK, target_machine
from .object_cache import object_code

ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
LIBRARY_NUMBERS = count()


class Library:
    """A module's functions, as machine code. They release the GIL while they run."""

    def __init__(self, module: Module, kept: Iterable[object] = (), meter: Meter | None = None) -> None:
        """`kept` has the objects that the code points into."""
        names = [function.name for function in module.functions if function.is_exported]
        assembly = Assembly(module)
        code = object_code(assembly.text)
        with LLVM_LOCK:
            builder = binding.JITLibraryBuilder().add_object_img(code).add_current_process()
            for address, name in assembly.symbols.items():
                builder.import_symbol(name, address)
            for name in names:
                builder.export_symbol(name)
            try:
                linked = builder.link(linker(), f"program{next(LIBRARY_NUMBERS)}")
            except RuntimeError as fault:
                raise NotCompiled(f"LLVM could not load the code ({fault})") from None
        # At exit the code stays, since a daemon thread may still be in it.
        weakref.finalize(self, linked.close).atexit = False
        self.kept, self.meter = kept, meter
        self.functions = {name: ENTRY(linked[name]) for name in names}

    def call(self, name: str, registers: ctypes.Structure) -> int:
        if self.meter:
            return self.meter.run(partial(self.functions[name], ctypes.addressof(registers)))
        return int(self.functions[name](ctypes.addressof(registers)))


@cache
def linker() -> Any:
    """LLVM's ORC linker. Unlike MCJIT, it reports a missing function, and never calls address 0."""
    return binding.create_lljit_compiler(target_machine(), suppress_errors=True)
