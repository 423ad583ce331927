"""Looks inside functions and objects without running their code: at bytecode, closures and slots."""

import dis
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType, MemberDescriptorType
from typing import Any

GLOBAL_READS = "LOAD_GLOBAL", "LOAD_NAME"
EXTENSIONS = [path for path in sys.path if os.path.basename(path) in ("lib-dynload", "DLLs")]
STANDARD_FILES = "<frozen", os.path.dirname(dis.__file__), *EXTENSIONS
"""The prefixes of the standard library's file names. In Homebrew's Python, `sys.base_prefix` is not one."""


def codes_in(outer: CodeType) -> list[CodeType]:
    """A code object, and then those of all its inner functions and classes."""
    codes = [outer]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return codes


def instructions_in(outer: CodeType) -> list[dis.Instruction]:
    """The instructions of all the `codes_in` a code object, without the prefixes of large arguments."""
    steps = (step for code in codes_in(outer) for step in dis.get_instructions(code))
    return [step for step in steps if step.opname != "EXTENDED_ARG"]


def closure_of(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The name and the value of each variable in a function's closure."""
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):  # the cell is empty
            yield name, cell.cell_contents


def defaults_of(function: FunctionType) -> dict[str, Any]:
    """The default value of each argument that has one."""
    positional = function.__code__.co_varnames[: function.__code__.co_argcount]
    return dict(zip(positional[::-1], (function.__defaults__ or ())[::-1])) | (function.__kwdefaults__ or {})


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> tuple[set[str], set[str], set[str]]:
    """All the names that some code reads; the globals among them; and the modules that it imports."""
    steps = instructions_in(code)
    named = [step for step in steps if step.opcode in dis.hasname and not step.opname.startswith("STORE")]
    return (
        {step.argval for step in named}
        | {"__match_args__" for step in steps if step.opname == "MATCH_CLASS"},
        {step.argval for step in named if step.opname in GLOBAL_READS},
        {step.argval for step in named if step.opname == "IMPORT_NAME"},
    )


def slots_of(owner: object) -> list[str]:
    classes = (cls for cls in type(owner).__mro__ if "__slots__" in vars(cls))
    return [name for cls in classes for name, slot in vars(cls).items() if type(slot) is MemberDescriptorType]


def has_fixed_hash(value: Any) -> bool:
    """Whether a value has the same hash in every process. That of a string or of None may differ."""
    if type(value) in (tuple, frozenset):
        return all(map(has_fixed_hash, value))
    return type(value) in (bool, int, float, complex) or (type(value) is range and bool(value[1:]))
