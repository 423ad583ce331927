"""A program: a driver and the user's functions that it calls, as machine code."""

import ctypes
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from ..errors import NotCompiled, Outgrown
from .analysis import effects
from .analysis.deoptimization import Deoptimization
from .assumptions import Assumptions
from .backend.loader import Library
from .context import Context
from .fixpoint import Fixpoint
from .functions import GIVES_MOVES, Driver, Examples, Functions
from .ir import GuardFailure, Reason, Word
from .marshalling.constants import Constants, Image, Words
from .marshalling.pickling import Pickler, Unpickler
from .refusals import described
from .types.base import Type, Unsupported, Value, join, load
from .types.mutable import SHARING_MATTERS
from .types.sharing import has_sharing
from .types.tables import HashTable
from .unit import Unit

FIRST_ROOM = 1 << 16


class Transfer(ctypes.Structure):
    """The registers of the compiled functions that move values between Python and compiled code."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in ["arena", "arena_end", "output", "output_end", "addresses", "count"]
    ]


@contextmanager
def each_address(code: Context) -> Iterator[Word]:
    addresses, top = code.register("addresses").load(), code.top.value
    with code.counting(code.register("count").load()) as at:
        code.top.value = top
        yield (addresses + at * 8).load()


def dumping(unit: Unit, name: str, value_at: Callable[[Context, Word], Value]) -> None:
    """Write a function for `transfer`, that pickles the value at each address."""
    code = Context(unit, name, Transfer)
    pickler = Pickler(code)
    with code.body(), each_address(code) as address:
        code.fuel.value = 1 << 62
        pickler.dump(value_at(code, address))
    code.register("output").store(pickler.cursor.value)
    code.leave()


class Program:
    """Machine code for one search.

    A program that replaces an `earlier` one keeps that one's constants, and may only widen its types.
    """

    constants: Constants
    types: dict[str, Type]
    """The types of the things that the driver has named, such as "state"."""
    failures: list[GuardFailure]

    def __init__(
        self, driver: Driver, examples: Examples, assumptions: Assumptions, earlier: "Program | None" = None
    ) -> None:
        def write(user: Functions) -> None:
            driver(user)
            self.write_transfers(user.unit)

        self.lock: threading.RLock = earlier.lock if earlier else threading.RLock()
        self.assumptions, fixpoint = assumptions, Fixpoint(write, examples, assumptions)
        with self.lock:
            if earlier:
                unit = fixpoint.wider(earlier.constants, earlier.types, effects.are_guarded(earlier.failures))
            else:
                unit = fixpoint.first()
            inference, self.tabulated, self.shuffled_at = unit.inference, unit.tabulated, unit.shuffled_at
            self.constants, self.sharing_matters = inference.constants, SHARING_MATTERS in inference.facts
            given = [value for value, _ in self.constants.laid_out.values()]
            if self.has_sharing(chain(given, *examples.values())):
                raise NotCompiled(described(assumptions.root, Reason.SHARED.value))
            self.types = {name: typ for name, typ in inference.types.items() if isinstance(name, str)}
            self.state, self.gives_moves = self.types["state"], GIVES_MOVES in inference.facts
            self.failures = unit.failures()
            self.deoptimization = Deoptimization(unit, self.failures)
            self.load(unit)

    def load(self, unit: Unit) -> None:
        self.library = Library(unit, unit.kept, unit.meter)
        self.index(self.constants)

    def has_sharing(self, values: Iterable[Any]) -> bool:
        return self.sharing_matters and any(has_sharing(value, self.constants.made) for value in values)

    def write_transfers(self, unit: Unit) -> None:
        """Write `dump`, which pickles states, and a function to fill the slots of each layout of table."""
        dumping(unit, "dump", lambda code, address: load(code, unit.inference.types["state"], address))
        named = [typ for name, typ in unit.inference.types.items() if isinstance(name, str)]
        tables = [inner for typ in named for inner in typ.within if isinstance(inner, HashTable)]
        self.indexers: dict[Type, str] = {}
        for typ in tables + [typ for typ, _ in unit.inference.constants.unindexed]:
            if typ.layout not in self.indexers:
                self.indexers[typ.layout] = f"index{len(self.indexers)}"
                code = Context(unit, self.indexers[typ.layout], Transfer)
                with code.body(), each_address(code) as header:
                    typ.given().index(code, header)  # type: ignore[attr-defined]
                code.leave()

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

    @property
    def slow_calls(self) -> str | None:
        """The text for `.fallback`, if calls back into Python are most of the work."""
        meter = self.library.meter
        return meter.reason if meter and meter.is_most else None

    def require_quick_calls(self) -> None:
        if (meter := self.library.meter) and not meter.is_worth_it:
            raise NotCompiled(meter.reason)

    def failure(self, status: int) -> GuardFailure:
        """The guard failure that a negative status stands for."""
        return self.failures[~status]

    def error_for(self, failure: GuardFailure) -> NotCompiled:
        """The error that ends the compiled search. If bit sets were too small, a new search can begin."""
        if failure.reason is not Reason.MEMBERS:
            return NotCompiled(str(failure))
        self.assumptions.drop(failure, 1)
        return Outgrown(str(failure))
