"""Links object code into this process with LLVM's MCJIT, as Numba does.

llvmlite does not support its other linker, ORC, on ARM. There MCJIT gets llvmlite's memory manager, which
keeps a module's sections near enough to reach each other. No page is ever both writable and executable.
"""

import ctypes
from collections.abc import Iterable, Mapping
from functools import cache

from llvmlite import binding

from ...errors import NotCompiled
from .llvm import LLVM_LOCK, target_machine

WITNESS = "@unmaze.witness = global ptr @unmaze.outside\n@unmaze.outside = external global i8"
"""If one symbol is missing, MCJIT silently resolves none. So this word is 0 unless all were found."""
OUTSIDE = 0x10000


@cache
def witness_code() -> bytes:
    with target_machine(0) as machine, binding.parse_assembly(WITNESS) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        return bytes(machine.emit_object(module))


class Linked:
    """Object code in memory, with the `addresses` of the names that it exports."""

    def __init__(self, code: bytes, exported: Iterable[str], imported: Mapping[int, str]) -> None:
        with LLVM_LOCK:
            # These names are global to the process, but they are read only while the lock is held.
            for address, name in [*imported.items(), (OUTSIDE, "unmaze.outside")]:
                binding.add_symbol(name, address)
            self.engine = engine = binding.create_mcjit_compiler(
                binding.parse_assembly(""), target_machine(0)
            )
            for data in code, witness_code():
                engine.add_object_file(binding.ObjectFileRef.from_data(data))
            engine.finalize_object()
            self.addresses: dict[str, int] = {
                name: engine.get_global_value_address(name) for name in exported
            }
            witness = ctypes.c_int64.from_address(engine.get_global_value_address("unmaze.witness"))
            for name in imported.values():
                binding.add_symbol(name, 0)  # or a later module that lacks this symbol would get our address
        if witness.value != OUTSIDE or not all(self.addresses.values()):
            raise NotCompiled("LLVM could not load the code, which needs a function that is not there")

    def close(self) -> None:
        self.engine.close()

    def keep(self) -> None:
        """Never free the code, not even at exit, when a daemon thread may still be in it."""
        self.engine.detach()
