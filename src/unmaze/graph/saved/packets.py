"""Some states, in order: as the rows that compiled code packed, or else as a pickle."""

import io
import pickle
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError, quoted
from ...problem import State
from .names import Names
from .shapes import Decoder

Integers: TypeAlias = NDArray[Any]

HARMLESS = {
    "builtins": {
        "bytearray",
        "complex",
        "range",
        "slice",
        "dict",
        "list",
        "set",
        "frozenset",
        "tuple",
        "int",
    },
    "collections": {"Counter", "OrderedDict", "defaultdict", "deque"},
    "decimal": {"Decimal"},
    "fractions": {"Fraction"},
    "numpy": {"dtype", "ndarray"},
    "numpy._core.multiarray": {"scalar", "_reconstruct"},
}
"""The only names that a pickle may load, besides the objects that the problem itself holds."""


class Packet(NamedTuple):
    """Some states, in a form that can be saved or sent."""

    length: int
    form: dict[str, Any] | None
    """The `shape` of the rows and the widths of their `fields`; or None, for a pickle."""
    data: NDArray[Any]
    """A row of words for each state, or the pickle's bytes."""

    @staticmethod
    def pickled(states: list[State], names: Names) -> "Packet":
        try:
            NamingPickler(file := io.BytesIO(), names).dump(states)
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"these states cannot be saved or sent: {error}") from None
        return Packet(len(states), None, np.frombuffer(file.getvalue(), np.uint8))

    def states(self, names: Names) -> list[State]:
        if self.form is None:
            return NamingUnpickler(io.BytesIO(self.data.tobytes()), names).load()  # type: ignore[no-any-return]
        decoder = Decoder(self.form["shape"], self.form["fields"], names)
        return [*decoder.states(self.data.astype("<i8").tobytes(), 8 * self.data.shape[1])]

    def parts(self, choices: Sequence[Integers], names: Names) -> list["Packet"]:
        """Make one packet for each array of indices, with the states at those indices."""
        if self.form:
            return [Packet(len(chosen), self.form, self.data.take(chosen, 0)) for chosen in choices]
        states = self.states(names)
        return [Packet.pickled([states[at] for at in chosen.tolist()], names) for chosen in choices]


class Page(NamedTuple):
    """A packet with its states' parents and path counts. An array that the search does not need is None."""

    packet: Packet
    parents: Integers | None = None
    counts: Integers | None = None

    def parts(self, choices: Sequence[Integers], names: Names) -> list["Page"]:
        return [
            Page(packet, picked(self.parents, chosen), picked(self.counts, chosen))
            for packet, chosen in zip(self.packet.parts(choices, names), choices)
        ]

    def span(self, span: slice, names: Names) -> "Page":
        chosen = range(self.packet.length)[span]
        if len(chosen) == self.packet.length:
            return self
        return self.parts([np.arange(chosen.start, chosen.stop)], names)[0]

    def cut(self, places: Sequence[int], names: Names) -> list["Page"]:
        edges = sorted({0, self.packet.length, *(at for at in places if 0 < at < self.packet.length)})
        return self.parts([np.arange(*pair) for pair in pairwise(edges)], names) if edges[2:] else [self]


def picked(column: Integers | None, chosen: Integers) -> Integers | None:
    return None if column is None else column.take(chosen)


def named(name: str) -> Any:
    """A placeholder that pickles call. `NamingUnpickler` replaces it with a look-up in its `Names`."""
    raise NotImplementedError


class NamingPickler(pickle.Pickler):
    """A pickler that writes the problem's own objects by name."""

    def __init__(self, file: io.BytesIO, names: Names) -> None:
        super().__init__(file, 4)
        self.names = names

    def reducer_override(self, thing: Any) -> Any:
        return NotImplemented if (name := self.names.of(thing)) is None else (named, (name,))


class NamingUnpickler(pickle.Unpickler):
    """An unpickler that loads only named objects and what `HARMLESS` lists."""

    def __init__(self, file: io.BytesIO, names: Names) -> None:
        super().__init__(file)
        self.names = names

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("unmaze.graph.saved.packets", "named"):
            return self.names.__getitem__
        if name not in HARMLESS.get(module, ()):
            raise InputError(f"states that are saved or sent cannot hold {quoted(f'{module}.{name}')}")
        return super().find_class(module, name)
