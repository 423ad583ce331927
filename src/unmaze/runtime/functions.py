"""Looks inside a Python function without running it: at its bytecode, and at its closure."""

import dis
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

GLOBAL_READS = "LOAD_GLOBAL", "LOAD_NAME"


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
