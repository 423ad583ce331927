"""Moving packets into and out of a packed space, as rows wherever Python can read those back."""

import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from ...compiler.marshalling.constants import Constants
from ...compiler.types.ancestors import Ancestor
from ...compiler.types.base import Nothing, Type
from ...compiler.types.complexes import Complex
from ...compiler.types.deques import Deque
from ...compiler.types.dicts import Dict
from ...compiler.types.floats import Float
from ...compiler.types.functions import Choice
from ...compiler.types.hash_sets import Set
from ...compiler.types.instances import Instance, usual_order
from ...compiler.types.integers import Bool, Int
from ...compiler.types.lists import List
from ...compiler.types.none import TypeOfNone
from ...compiler.types.pooled import Pooled
from ...compiler.types.strings import Char, Str, Symbol, Symbols
from ...compiler.types.tuples import Array, Record
from ...compiler.types.unions import Union
from ...errors import NotCompiled
from ...model.copies import is_copy
from ..saved.names import Names
from ..saved.packets import Integers, Packet
from ..saved.serializer import PICKLED_AT_ONCE, Serializer
from ..saved.shapes import Shape
from ..space import Work, finished
from .expander import DIGEST, LOAD, PAUSED
from .layout import widths_of
from .space import PackedSpace, TableOperation
from .store import BATCH

WORDS = {
    Nothing: "nothing",
    TypeOfNone: "none",
    Bool: "bool",
    Char: "char",
    Float: "float",
    Complex: "complex",
}
BYTES_AT_ONCE = 1 << 22
CHECKED = 3
"""The number of rows of each packet that are read back, as a check."""


class NoShape(Exception):
    """Raised for a type whose rows Python could not read."""


def shape_of(typ: Type, constants: Constants, names: Names) -> Shape:
    def name(thing: Any) -> str:
        if (found := names.of(thing)) is None:
            raise NoShape
        return found

    def shape(typ: Any) -> Shape:
        exact = type(typ)
        if exact in WORDS:
            return [WORDS[exact]]
        if exact is Int:
            return ["int", typ.size]
        if exact is Str:
            return ["str", ["char"]]
        if exact is Symbol:
            return ["symbol", [*Symbols.of(constants).numbers]]
        if exact is Pooled:
            return ["named", [*map(name, typ.pool(constants).values)]]
        if exact is Union:
            return ["union", *map(shape, typ.parts)]
        if exact is Record:
            return ["record", None if typ.cls is tuple else name(typ.cls), *map(shape, typ.parts)]
        if exact is Deque and typ.maxlen is None:
            return ["deque", shape(typ.items.item)]
        if exact in (Array, List, Set, Dict) and typ.cls in (tuple, list, set, frozenset, dict):
            return [typ.cls.__name__, shape(typ.item)]
        if exact is Instance and not typ.is_equal_only_to_itself:
            attributes = [[attribute, shape(part)] for attribute, part in typ.item.by_name.items()]
            order = [own for own in usual_order(constants, typ.cls) if own in typ.item.names]
            return ["object", name(typ.cls), not typ.is_own_key, attributes, order]
        raise NoShape

    return shape(typ)


class PackedSerializer(Serializer):
    """The serializer of a packed space. It uses rows if the states' type has a shape, or else pickles."""

    space: PackedSpace

    def form(self) -> dict[str, Any] | None:
        assert not self.space.assumptions.packs_sharing, "no shape describes the tags of shared objects"
        layout, constants = self.space.store.layout, self.space.store.program.constants
        try:
            shape = shape_of(layout.state, constants, self.names)
        except NoShape:
            return None
        return {"shape": shape, "fields": [[*field] for field in layout.fields[: layout.state.fields]]}

    def most_at_once(self) -> int:
        return 1 + BYTES_AT_ONCE // self.space.store.rows.strides[0] if self.form() else PICKLED_AT_ONCE

    def packet(self, numbers: Integers | range) -> Packet:
        store = self.space.store
        if form := self.form():
            if isinstance(numbers, range):
                rows = store.rows[numbers.start : numbers.stop : numbers.step].copy()
            else:
                rows = store.rows.take(numbers, 0)
            rows = rows[:, store.layout.key_words * bool(store.layout.key) :]
            some = slice(None, None, 1 + len(numbers) // CHECKED)
            read_back = Packet(len(rows[some]), form, rows[some]).states(self.names)
            if is_copy(read_back, self.space.states([*map(int, numbers[some])])):
                return Packet(len(rows), form, np.ascontiguousarray(rows))
        return super().packet(numbers)

    def adopt_layout(self, packet: Packet) -> None:
        """Give the fields this packet's widths, so that its rows can be copied and need no repacking."""
        store, ours, theirs = self.space.store, self.form(), packet.form
        if ours and theirs and ours["shape"] == theirs["shape"] and not store.layout.key:
            fields = tuple(map(tuple, theirs["fields"]))
            if (
                layout := replace(store.layout, fields=fields, key_words=packet.data.shape[1])
            ) != store.layout:
                store.new_layout = layout
                finished(store.rebuild(store.places))

    def load(self, packet: Packet) -> Work[Integers]:
        return self.enter(packet, self.space.insert)

    def look_up(self, packet: Packet) -> Work[Integers]:
        return self.enter(packet, self.space.look_up)

    def enter(self, packet: Packet, use: TableOperation) -> Work[Integers]:
        """Pass a packet's states to `use`, and return their numbers.

        Rows of another shape go through Python. That may widen the types until the rest have the program's
        own shape.
        """
        space, numbers, done = self.space, np.empty(packet.length, np.int64), 0
        if packet.form is None:
            return np.array(space.add(packet.states(self.names), use=use), np.int64)
        program = form = None
        while done < packet.length:
            if program is not space.store.program:
                program, form = space.store.program, self.form()
            rows, is_ours = packet.data[done : done + BATCH], form and form["shape"] == packet.form["shape"]
            status, count = self.repack(rows, packet.form["fields"]) if is_ours else (PAUSED, 0)
            if count:
                if edges := (yield from use(count)):
                    numbers[done : done + len(edges.targets)], done = edges.targets, done + count
            elif not (is_ours and (yield from space.recover(status, space.store.workspace().registers))):
                rows = rows[: 1 if is_ours else BATCH]
                found = space.add(Packet(len(rows), packet.form, rows).states(self.names), use=use)
                numbers[done : done + len(found)], done = found, done + len(rows)
                program = program if is_ours else None
            yield
        return numbers

    def repack(self, rows: Integers, fields: list[list[Any]]) -> tuple[int, int]:
        """Make candidates of the first few of these rows. Return the kernel's status, and their count."""
        workspace, layout = self.space.store.workspace(), self.space.store.layout
        if not layout.key and rows.shape[1] == layout.row_words and [*map(tuple, fields)] == [*layout.fields]:
            workspace.candidates[: len(rows)] = rows
            return PAUSED, len(rows)
        padded, widths = np.concatenate([rows, rows[:1], rows[:1]]), widths_of(fields)
        with workspace.reading(padded, widths, 0) as registers:
            return workspace.search(LOAD, range(len(rows))), registers.count

    def set_parents(self, first: int, parents: Integers) -> None:
        self.space.parents[first : first + len(parents)] = parents

    def digests(self, numbers: range) -> Integers:
        chosen = np.arange(numbers.start, numbers.stop)
        batches = (w.hashes[: w.registers.count].copy() for w in self.space.batches(DIGEST, chosen))
        return np.concatenate([np.zeros(0, np.int64), *batches])

    def numbering(self) -> dict[str, int]:
        store, found = self.space.store, dict[str, int]()
        for typ in (store.layout.key or store.layout.state).within:
            if isinstance(typ, Pooled):
                if not all(names := [*map(self.names.of, typ.pool(store.program.constants).values)]):
                    raise NotCompiled(f"workers cannot share keys that hold objects of type {typ.name}")
                found[f"all of {typ.name}"] = zlib.crc32(ascii(names).encode())
            elif isinstance(typ, Choice):
                if any(known.value is hash for _, known in typ.options):
                    raise NotCompiled("workers cannot share keys that need their class's own __hash__")
                found |= {getattr(known.value, "__qualname__", ""): number for number, known in typ.options}
            elif isinstance(typ, Ancestor | Instance) and getattr(typ, "is_equal_only_to_itself", True):
                raise NotCompiled("workers cannot share keys that are compared by identity")
        return found
