"""A program: a driver and the user's functions that it calls, as machine code. `pipeline.py` makes one."""

import threading
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from typing import Any

import numpy as np

from ..errors import NotCompiled, Outgrown
from .analysis.deoptimization import Deoptimization
from .assumptions import Assumptions
from .backend.llvm import Assembly
from .backend.loader import Library
from .functions import GIVES_MOVES, Examples
from .ir import GuardFailure, Reason
from .marshalling.constants import Image, Words
from .marshalling.pickling import Unpickler
from .marshalling.transfers import Transfer
from .reuse.fingerprint import Parameter
from .reuse.linkage import Linkage
from .types.base import Type, Unsupported, join
from .types.functions import Choice
from .types.instances import Instance
from .types.mutable import IS_COMPARED, SHARING_MATTERS
from .types.shared_memory import ZeroedMemory
from .types.sharing import has_sharing
from .unit import Unit

FIRST_ROOM = 1 << 16


class Program:
    """Machine code for one search, and all that Python needs to run it."""

    library: Library
    digest: str | None = None
    """The digest of the fingerprint of all that the compiler could read for it."""

    def __init__(
        self,
        unit: Unit,
        assembly: Assembly,
        indexers: dict[Type, str],
        deoptimization: Deoptimization,
        lock: threading.RLock,
    ) -> None:
        inference, self.deoptimization, self.lock = unit.inference, deoptimization, lock
        self.constants, self.assumptions = inference.constants, inference.assumptions
        self.types = {name: typ for name, typ in inference.types.items() if isinstance(name, str)}
        """The types of the things that the driver has named, such as "state"."""
        self.facts = {fact for fact in inference.facts if isinstance(fact, str)}
        self.state, self.gives_moves = self.types["state"], GIVES_MOVES in self.facts
        self.indexers, self.tabulated, self.shuffled_at = indexers, unit.tabulated, unit.shuffled_at
        self.assembly, self.linkage, self.meter = assembly, Linkage(unit, assembly.symbols), unit.meter
        self.caches = [function for function in unit.caches if function not in unit.memos]
        is_compared = any(isinstance(fact, tuple) and IS_COMPARED in fact for fact in inference.facts)
        has_originals = any(typ.can_change and not isinstance(typ, Instance) for typ in self.state.within)
        has_originals |= any(isinstance(inner, Choice) for typ in self.types.values() for inner in typ.within)
        has_memory = any(isinstance(thing, ZeroedMemory) for _, thing in unit.located.values())
        self.is_stateless = not (is_compared or has_originals or has_memory or unit.caches or unit.memos)
        """Whether searches can share this program: it writes to no memory, and equal data will do."""
        self.outside: Any = unit.outside
        self.module_attributes, self.is_reused = unit.module_attributes, False

    def load(self, assembly: Assembly, is_quick: bool) -> None:
        self.library = Library(assembly, self.meter, is_quick)
        self.index(self.constants)

    def take(self, parameters: Sequence[Parameter]) -> None:
        """Lay out the values of the parameters. The register "parameters" points to the address of each."""
        self.parameters, self.parameter_image = parameters, Image(self.constants, not self.is_stateless)
        image, addresses = self.parameter_image, []
        with self.lock:
            for name, values in examples_of(parameters).items():
                addresses.append(image.block(image.encode(self.types[name], values)))
            self.index(image)
        self.parameter_address = image.block(np.array(addresses, np.int64))

    # Reuse

    def __getstate__(self) -> object:
        local = "lock", "library", "parameters", "parameter_image", "parameter_address", "module_attributes"
        kept = {name: value for name, value in vars(self).items() if name not in local}
        return kept | {"assembly": self.assembly._replace(symbols={})}

    def link(self, is_quick: bool) -> bool:
        """Load a stored program in this process. Return False if its constants cannot be as they were."""
        self.lock, symbols = threading.RLock(), self.linkage.symbols(self.constants)
        if symbols is not None:
            self.load(self.assembly._replace(symbols=symbols), is_quick and self.assumptions.is_quick)
        return symbols is not None

    def reused(
        self,
        examples: Examples,
        assumptions: Assumptions,
        parameters: Sequence[Parameter],
        good_caches: Collection[object],
    ) -> "Program | None":
        """A copy of this program for another search, which takes on its assumptions; or None if unfit."""
        if not all(self.holds(*named) for named in (examples | examples_of(parameters)).items()):
            return None
        if any(function.cache_info().currsize and function not in good_caches for function in self.caches):
            return None  # only compiling can check those results
        own = {
            "is_quick": assumptions.is_quick and self.assumptions.is_quick,
            "settings": assumptions.settings,
        }
        program = object.__new__(Program)
        vars(program).update(vars(self), assumptions=assumptions, is_reused=True)
        program.deoptimization = copy(self.deoptimization)
        program.deoptimization.assumptions = assumptions
        program.take(parameters)
        vars(assumptions).update(vars(self.assumptions) | own)
        return program

    # Values in and out

    def has_sharing(self, values: Iterable[Any]) -> bool:
        return SHARING_MATTERS in self.facts and any(has_sharing(v, self.constants.made) for v in values)

    def transfer(self, function: str, addresses: Words) -> bytes:
        room, addresses = FIRST_ROOM + 64 * len(addresses), np.ascontiguousarray(addresses, np.int64)
        while True:
            buffer = np.empty(2 * room, np.uint8)
            start = buffer.ctypes.data
            registers = Transfer(
                start + room, start + 2 * room, start, start + room, addresses.ctypes.data, len(addresses)
            )
            if not (status := self.library.call(function, registers)):
                return buffer[: registers.output - start].tobytes()
            if self.failure(status).reason is not Reason.ROOM:
                raise self.error_for(self.failure(status))
            room *= 4

    def index(self, image: Image) -> None:
        for typ, headers in image.unindexed:
            self.transfer(self.indexers[typ.layout], headers)
        image.unindexed.clear()

    def states_at(self, addresses: Words) -> list[Any]:
        return self.unpickled(self.transfer("dump", addresses))

    def unpickled(self, data: bytes) -> list[Any]:
        values: list[Any] = Unpickler(data, self.constants.objects.values).load()
        return values

    def holds(self, name: str, values: list[Any]) -> bool:
        """Whether these values, which Python made, are of the type that the code has for that name."""
        with self.lock:
            if self.has_sharing(values):
                return False
            try:
                typ = join(self.types[name], self.constants.infer(values).given())
            except Unsupported:
                return False
            return typ == self.types[name] and all(
                len(p.values) == size for p, size in self.tabulated.items()
            )

    def image_of(self, name: str, values: list[Any]) -> tuple[Image, Words]:
        """Lay out values that the program `holds`. Give the memory that they point to, and their words."""
        with self.lock:
            image = Image(self.constants)
            words = image.encode(self.types[name], values)
            self.index(image)
        return image, np.ascontiguousarray(words)

    # Failures

    @property
    def slow_calls(self) -> str | None:
        """The text for `.fallback`, if calls back into Python are most of the work."""
        meter = self.meter
        return meter.reason if meter and meter.is_most else None

    def require_quick_calls(self) -> None:
        if (meter := self.meter) and not meter.is_worth_it:
            raise NotCompiled(meter.reason)

    def failure(self, status: int) -> GuardFailure:
        """The guard failure that a negative status stands for."""
        return self.deoptimization.failures[~status]

    def error_for(self, failure: GuardFailure) -> NotCompiled:
        """The error that ends the compiled search. If bit sets were too small, a new search can begin."""
        if failure.reason is not Reason.MEMBERS:
            return NotCompiled(str(failure))
        self.assumptions.drop(failure, 1)
        return Outgrown(str(failure))


def examples_of(parameters: Sequence[Parameter]) -> Examples:
    return {f"parameter {number}": [parameter.value] for number, parameter in enumerate(parameters)}
