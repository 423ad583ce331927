"""One compiled call: from its arguments, through machine code, to its result."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from types import FunctionType
from typing import Any

import numpy as np

from ..compiler.assumptions import Assumptions
from ..compiler.frontend.recursion_limit import python_depth
from ..compiler.ir import Reason
from ..compiler.marshalling.arrays import address
from ..compiler.program import Program
from ..compiler.reuse.program_cache import Inputs, program_for
from ..compiler.whole_call import Abandoned
from ..errors import NotCompiled
from .driver import write_call
from .machine import Machine, Restart
from .printer import Printer

ROOM = 1 << 30
DISPATCH_FRAMES = 4
"""The frames from the trampoline's to that of `Transaction.run`. A plain call would have none of them."""


@dataclass
class Outcome:
    """How a compiled call ended."""

    seconds: float
    overhead: float
    """The seconds in machine code, and those that went to copying."""
    value: Any = None
    failure: str | None = None
    """Why Python must make the call after all, if it must. Nothing has then been changed."""
    printer: Printer | None = None

    def result(self) -> Any:
        return self.value

    def replaying(self) -> AbstractContextManager[None]:
        """Enclose the call that Python makes after a failure."""
        return self.printer.replaying() if self.printer else nullcontext()


class CompiledFunction:
    """The programs of one decorated function."""

    def __init__(self, function: FunctionType, engine: str) -> None:
        self.function, self.engine = function, engine

    def prepare(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> "Transaction":
        """Find or compile the program for a call. Raises `NotCompiled`, and runs none of the user's code."""
        return Transaction(self, arguments, keywords)


class Transaction:
    def __init__(self, owner: CompiledFunction, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.function, self.names, self.values = (
            owner.function,
            (*keywords,),
            (*arguments, *keywords.values()),
        )
        self.assumptions = Assumptions(is_quick=owner.engine == "auto", is_whole_call=True, set_bits=0)
        self.program, self.printer = self.compiled(), Printer()

    def compiled(self) -> Program:
        driver, inputs = partial(write_call, self.function, self.names), Inputs((self.function, self.names))
        return program_for(driver, inputs, {"state": [self.values]}, self.assumptions)

    def run(self) -> Outcome:
        """Run the call. If a guard disproves an assumption, compile it again and begin anew."""
        depth = python_depth() - DISPATCH_FRAMES
        while True:
            began = entered = perf_counter()
            program = self.program
            _image, words = program.image_of("state", [self.values])
            output = np.empty(ROOM, np.uint8)
            try:
                with Machine.take() as machine:
                    registers, entered = machine.registers, perf_counter()
                    registers.output, registers.output_end = address(output), address(output) + ROOM
                    registers.arguments = address(words)
                    machine.owner = self
                    status = self.printer.run(machine, program.library, "call", depth)
                    size = registers.output - address(output)
            except Restart:
                continue
            except Abandoned as reason:
                return Outcome(
                    perf_counter() - entered, entered - began, failure=str(reason), printer=self.printer
                )
            seconds = perf_counter() - entered
            if not status:
                [value] = program.unpickled(output[:size].tobytes())
                return Outcome(seconds, perf_counter() - began - seconds, value)
            failure = program.failure(status)
            if failure.reason is Reason.MEMBERS or not self.assumptions.can_drop(failure):
                return Outcome(seconds, entered - began, failure=str(failure), printer=self.printer)
            self.assumptions.drop(failure, program.constants.widest)
            try:
                self.program = self.compiled()
            except NotCompiled as refusal:
                return Outcome(seconds, entered - began, failure=str(refusal), printer=self.printer)
