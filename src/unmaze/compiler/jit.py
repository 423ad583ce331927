"""A module, as machine code for this CPU.

The code is cached under the digest of the module's text. That text is written anew in every run, from all
that the functions read, so it cannot be stale; and it is LLVM's work on it that takes the time.
"""

import ctypes
import hashlib
import os
import threading
import weakref
from contextlib import ExitStack, suppress
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding

from ..errors import NotCompiled
from ..native.cache import cache_folder
from .machine import Module

LLVM_LOCK = threading.Lock()
ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
MOST_CACHED = 2000
LIBRARY_NUMBERS = count()


class Library:
    """A module's functions. They free the GIL while they run."""

    def __init__(self, module: Module) -> None:
        names = [code.function for code in module.functions if not code.parameters]
        with LLVM_LOCK:
            builder = binding.JITLibraryBuilder().add_object_img(cached_code(module)).add_current_process()
            for address, name in module.symbols.items():
                builder.import_symbol(name, address)
            for name in names:
                builder.export_symbol(name)
            try:
                linked = builder.link(linker(), f"program{next(LIBRARY_NUMBERS)}")
            except RuntimeError as fault:
                raise NotCompiled(f"LLVM could not load the code ({fault})") from None
        # At exit the code stays, since a daemon thread may still be in it.
        weakref.finalize(self, linked.close).atexit = False
        self.kept, self.meter = module.kept, module.meter
        self.functions = {name: ENTRY(linked[name]) for name in names}

    def call(self, name: str, registers: ctypes.Structure) -> int:
        if self.meter:
            return self.meter.run(partial(self.functions[name], ctypes.addressof(registers)))
        return int(self.functions[name](ctypes.addressof(registers)))


@cache
def host() -> tuple[str, str]:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def target_machine() -> Any:
    cpu, features = host()
    return binding.Target.from_default_triple().create_target_machine(cpu, features, opt=2, jit=True)


@cache
def linker() -> Any:
    """Unlike LLVM's older one, it reports a missing function, and does not leave a call to address 0."""
    return binding.create_lljit_compiler(target_machine(), suppress_errors=True)


def cached_code(module: Module) -> bytes:
    """A cache that is read-only, full or damaged only costs time."""
    text, folder = str(module), cache_folder() / "programs"
    name = checksum(f"{text} {module.has_coroutines} {host()} {recipe()}".encode())
    file = folder / f"{name.decode()}.o"
    with suppress(OSError):
        stamp, _, code = file.read_bytes().partition(b"\n")
        if stamp == checksum(name + code):
            return code
    code = machine_code(text, module.has_coroutines)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if len(files := [*folder.iterdir()]) >= MOST_CACHED:
            for old in sorted(files, key=os.path.getmtime)[: MOST_CACHED // 2]:
                old.unlink()
        file.write_bytes(checksum(name + code) + b"\n" + code)
    return code


def checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


@cache
def recipe() -> tuple[object, ...]:
    return llvmlite.__version__, binding.get_process_triple(), checksum(Path(__file__).read_bytes())


def machine_code(text: str, has_coroutines: bool) -> bytes:
    with ExitStack() as owned:
        machine = owned.enter_context(target_machine())
        context = owned.enter_context(binding.create_context())
        parsed = owned.enter_context(binding.parse_assembly(text, context))
        parsed.triple, parsed.data_layout = machine.triple, str(machine.target_data)
        if has_coroutines:
            repair = binding.create_new_module_pass_manager()
            repair.add_register_to_memory_pass()
            run_passes(parsed, machine, repair)
        parsed.verify()
        run_passes(parsed, machine)
        return bytes(machine.emit_object(parsed))


def run_passes(parsed: Any, machine: Any, manager: Any = None) -> None:
    """These passes, or else the usual ones."""
    with binding.create_pipeline_tuning_options(speed_level=2) as tuning:
        tuning.loop_vectorization = False  # states are short
        with binding.create_pass_builder(machine, tuning) as builder:
            manager = manager or builder.getModulePassManager()
            manager.run(parsed, builder)
            # The manager's own `close` finds the empty `_dispose` of its first base class, and frees nothing.
            binding.NewPassManager._dispose(manager)
            manager.detach()
