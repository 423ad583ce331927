"""A module's text, as object code for this CPU."""

import threading
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any, NamedTuple

from llvmlite import binding

LLVM_LOCK = threading.Lock()
COROUTINES = "; It has coroutines.\n"
"""The first line of a module whose text is valid only after LLVM has moved its registers to memory."""
SLOT = "slot."
"""Begins the name of a word that holds a function's address. Code that replaces the module overwrites it."""
HAND_WRITTEN = "; It is written by hand.\n"
"""The first line of a module that gains from few of LLVM's passes. Those take a third of the time."""


class Assembly(NamedTuple):
    """A module's text. Outside addresses are symbols in it, so that it is the same in every process."""

    text: str
    exported: list[str]
    symbols: dict[int, str]


@cache
def host() -> tuple[str, str]:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every system, and the CPU's name implies most
        features = binding.get_host_cpu_features().flatten()
    return binding.get_host_cpu_name(), features


def target_machine(level: int = 2) -> Any:
    cpu, features = host()
    return binding.Target.from_default_triple().create_target_machine(cpu, features, opt=level, jit=True)


def machine_code(text: str, is_optimized: bool = True) -> bytes:
    """Compile a module. Without optimizing, that is 15 times quicker, and the code 2 or 3 times slower."""
    with LLVM_LOCK, ExitStack() as owned:
        is_light = text.startswith(HAND_WRITTEN)
        machine = owned.enter_context(target_machine(1 if is_light else 2 if is_optimized else 0))
        context = owned.enter_context(binding.create_context())
        parsed = owned.enter_context(binding.parse_assembly(text, context))
        parsed.triple, parsed.data_layout = machine.triple, str(machine.target_data)
        if text.startswith(COROUTINES):
            repair = binding.create_new_module_pass_manager()
            repair.add_register_to_memory_pass()
            run_passes(parsed, machine, repair)
        parsed.verify()
        if is_light:
            light = binding.create_new_module_pass_manager()
            light.add_sroa_pass()
            light.add_simplify_cfg_pass()
            run_passes(parsed, machine, light)
        elif is_optimized:
            run_passes(parsed, machine)
        return bytes(machine.emit_object(parsed))


def run_passes(parsed: Any, machine: Any, manager: Any = None) -> None:
    """Run the manager's passes on a module, or else LLVM's usual ones."""
    with binding.create_pipeline_tuning_options(speed_level=2) as tuning:
        tuning.loop_vectorization = False  # states are short
        with binding.create_pass_builder(machine, tuning) as builder:
            manager = manager or builder.getModulePassManager()
            manager.run(parsed, builder)
            # The manager's own `close` finds the empty `_dispose` of its first base class, and frees nothing.
            binding.NewPassManager._dispose(manager)
            manager.detach()
