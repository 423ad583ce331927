"""Finds what a whole call has changed, and writes it back to the caller's own objects.

Compiled code sets the owner word of each outside container that it changes. Instances and variables are
compared with what they were. All new objects are built first, which the caller cannot see. Then one call of
`any` checks that Python has changed nothing meanwhile, and takes every step. No bytecode runs within it, so
neither another thread nor Ctrl-C can come in between.
"""

import ctypes
import gc
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import chain, compress, repeat
from operator import ne, setitem
from types import MemberDescriptorType
from typing import Any

import numpy as np

from ..marshalling.set_tables import LEAST_SLOTS, SetObject, fields_of
from ..types.base import UNKNOWN, member
from ..types.classes import native_base
from ..types.deques import Deque
from ..types.dicts import Dict
from ..types.instances import MISSING, Attributes
from ..types.lists import List
from ..types.mutable import OWNER, Outside
from ..types.objects import CONTENTS
from ..types.probed_sets import ProbedSet
from ..types.references import Reference
from .building import (
    EVERYTHING,
    REFILLS,
    WORDS,
    Builder,
    Mapped,
    assignments,
    items_in,
    new_sets,
    pieces,
    refills,
    words_at,
)
from .copying import Copy, Laid
from .snapshots import Changed
from .survey import Batch, base_of, mutable_in
from .variables import Step


class Commit:
    """The changes of a call that has ended. Nothing has happened to the caller's objects until `write`."""

    def __init__(self, copy: Copy) -> None:
        self.copy, self.interface, self.builder = copy, copy.interface, Builder(copy)
        self.steps: list[Step] = []
        self.changed: set[int] = set()
        """The `id` of each container that has changed."""
        self.refills: list[Step] = []
        self.swaps: list[Swap] = []
        words, changing = (
            copy.words.tolist(),
            [item for item in copy.laid.items() if item[1].before is not None],
        )
        self.results = self.variables(words)
        for batch, laid in changing:
            if type(batch.origin) is Outside:
                self.containers(batch, laid)
        for batch, laid in copy.laid.items():
            if type(batch.origin) is not Outside:
                self.instances(batch, laid)
        self.builder.complete()
        self.steps += self.builder.hashing + self.refills
        for variable, column in copy.survey.values.items():
            self.steps += chain.from_iterable(map(variable.written, column.values))

    def variables(self, words: list[int]) -> dict[str, Any]:
        interface, before = self.interface, self.copy.before

        def own(thing: Any, row: list[int] = words) -> list[int]:
            return row[(slot := interface.slots[thing]) : slot + 1 + interface.types[thing].size]

        def built(thing: Any) -> Any:
            typ, mine = interface.types[thing], own(thing)[1:]
            for variable, column in self.copy.survey.values.items():  # even a tuple stays the same object
                if column.values and own(variable, before)[1:] == mine and interface.types[variable] == typ:
                    return column.values[0]
            return self.builder.value(typ, mine)

        for variable in sorted(interface.assigned, key=lambda variable: own(variable)[0]):
            if own(variable) != own(variable, before):
                self.steps.append(variable.assigned(built(variable)))
        results = {name: (name, "is handed back") for name in interface.results}
        return {name: built(thing) for name, thing in results.items() if own(thing)[0]}

    def containers(self, batch: Batch, laid: Laid) -> None:
        origin = batch.origin
        assert isinstance(origin, Outside) and laid.before is not None
        marks = words_at(addresses := laid.addresses.tolist(), OWNER)
        if not any(marks):
            return
        typ, item, things = (
            mutable_in(origin.form),
            self.interface.types[origin],
            [*compress(batch.objects, marks)],
        )
        if isinstance(typ, ProbedSet):
            self.changed.update(map(id, things))
            self.swaps += map(Swap, things, new_sets(self.builder, set, item, [*compress(addresses, marks)]))
            return
        columns, lengths = items_in(typ, item, [*compress(addresses, marks)])
        chosen = np.repeat(np.array(marks, bool), batch.lengths)
        old_columns, old_lengths = laid.before[chosen].T.tolist(), [*compress(batch.lengths, marks)]
        if columns == old_columns and lengths == old_lengths:
            return
        self.changed.update(map(id, things))
        if typ.cls is dict and old_lengths == [0]:  # a memo that was empty needs no comparing
            keys, values = self.builder.parts(item, columns, *lengths)
            self.builder.hashing.append(Step(setitem, [repeat(things[0]), keys, values]))
            return
        types = item.parts if isinstance(typ, Dict) else [item]
        sizes, old, new = [part.size for part in types], list[Any](), list[Any]()
        for part, column, own, old_own in zip(
            types, batch.columns.values(), pieces(columns, sizes), pieces(old_columns, sizes)
        ):
            old_items = [*compress(column.values, chosen.tolist())]
            old_rows, rows = rows_of(old_own, len(old_items)), rows_of(own, sum(lengths))
            items = self.builder.values(part, own, len(rows))
            if any(issubclass(inner.cls or object, tuple | str) for inner in part.members):
                items = [*map(dict(zip(old_rows, old_items)).get, rows, items)]  # each stays the same object
            old.append(zip(pieces(old_rows, old_lengths), pieces(old_items, old_lengths)))
            new.append(zip(pieces(rows, lengths), pieces(items, lengths)))
        if isinstance(typ, List):
            pairs = [(t, items) for t, (rows, _), (now, items) in zip(things, *old, *new) if rows != now]
            things, contents = [thing for thing, _ in pairs], [items for _, items in pairs]
            if isinstance(origin.form, Deque):
                self.steps += Step(deque.clear, [things]), Step(deque.extend, [things, contents])
            else:
                self.steps += REFILLS[list](things, contents)
        else:
            self.dicts(base_of(typ.cls), zip(things, *old, *new))

    def dicts(self, base: Any, tables: Iterable[Any]) -> None:
        """Delete and assign only what it takes to give each dict its new items in their order."""
        removed, stored = (list[Any](), list[Any]()), (list[Any](), list[Any](), list[Any]())
        for table, (old_rows, old_keys), (old_values, _), (rows, keys), (value_rows, values) in tables:
            if rows[: len(old_rows)] != old_rows:
                kept = staying(old_rows, rows)
                old_values, gone = (
                    [*compress(old_values, kept)],
                    [k for k, stays in zip(old_keys, kept) if not stays],
                )
                removed[0].extend(repeat(table, len(gone)))
                removed[1].extend(gone)
            differs = [*map(ne, old_values, value_rows), *repeat(True, len(rows) - len(old_values))]
            for column, more in zip(stored, (repeat(table), keys, values)):
                column.extend(compress(more, differs))
        self.builder.hashing += Step(base.pop, [*removed, repeat(None)]), Step(base.__setitem__, stored)

    def instances(self, batch: Batch, laid: Laid) -> None:
        typ, builder = Reference.of(type(batch.objects[0])), self.builder
        if native_base(typ.cls) in REFILLS and CONTENTS in batch.columns:
            contents = batch.columns[CONTENTS].values
            has_changed = [id(own) in self.changed for own in contents]
            self.refills += refills(
                [*compress(batch.objects, has_changed)], [*compress(contents, has_changed)]
            )
        if laid.before is None:
            return
        layout, start = self.interface.types[batch.origin], int(laid.addresses[0]) >> 3
        assert isinstance(layout, Attributes)
        rows = np.array(WORDS[start : start + laid.before.size]).reshape(laid.before.shape)
        differs, toggled = rows != laid.before, rows[:, MISSING] ^ laid.before[:, MISSING]
        for name in builder.names(typ) + [CONTENTS] * (CONTENTS in layout.names):
            at, size = layout.offsets[name] // 8, layout.by_name[name].size
            chosen = differs[:, at : at + size].any(axis=1) | (toggled & layout.bit(name) != 0)
            if things := [*compress(batch.objects, chosen.tolist())]:
                values = builder.attributes(typ, laid.addresses[chosen].tolist(), name)
                if name == CONTENTS:
                    self.refills += refills(things, values)
                    continue
                self.steps.append(assignments(things, name, values))
                self.steps += deletions(
                    [thing for thing, value in zip(things, values) if value is UNKNOWN], name
                )
        changed = np.flatnonzero(differs.any(axis=1))
        for at, order in builder.reordered(typ, laid.addresses[changed].tolist()):
            own = vars(batch.objects[changed[at]])
            names = [name for name in order if name not in own]
            self.steps.append(Step(own.__setitem__, [names, Mapped(own.pop, names)]))

    def write(self) -> None:
        """Make all the changes, or else none and raise `Changed`."""
        copy, begun = self.copy, list[bool]()
        changing = [batch.snapshot for batch, laid in copy.laid.items() if laid.before is not None]
        if not copy.kept.holds() or not all(
            batch.snapshot.holds() for batch, laid in copy.laid.items() if laid.before is None
        ):
            raise Changed
        differences = [snapshot.differences() for snapshot in (copy.survey.snapshot, *changing)]
        fields, before, after = (
            [own for swap in self.swaps for own in getattr(swap, name)]
            for name in ("fields", "before", "after")
        )
        first = [Step.once(begun.append, True), Step(setitem, [fields, repeat(EVERYTHING), after])]
        steps, was_collecting = self.steps, gc.isenabled()
        try:
            gc.disable()  # a collection may run a finalizer
            if any(chain(*differences, map(ne, fields, before), taking(first + steps))):
                raise Changed
            begun.clear()
        finally:
            if was_collecting:
                gc.enable()
            if begun:  # a key's `__hash__` was interrupted
                any(taking(steps))


class Swap:
    """The exchange of two sets' tables, by a copy of each one's fields to the other."""

    def __init__(self, *sets: set[Any]) -> None:
        self.sets, self.fields = sets, [memoryview(fields_of(each)).cast("B") for each in sets]
        self.before = [*map(bytes, self.fields)]
        self.after = [*map(moved, self.before[::-1], sets)]


def moved(fields: bytes, target: set[Any]) -> bytes:
    """A set's fields, as they must be in another set. A small table lies within the set."""
    own = SetObject.from_buffer_copy(fields)
    if own.mask < LEAST_SLOTS:
        own.table = ctypes.addressof(fields_of(target)) + SetObject.small_table.offset
    return bytes(own)


def taking(steps: Iterable[Step]) -> Iterable[Any]:
    """An iterator that takes the steps when it is advanced, and gives nothing."""
    return compress(chain(*[map(step.function, *step.columns) for step in steps]), repeat(False))


def deletions(things: list[Any], name: str) -> list[Step]:
    if things and isinstance(slot := member(type(things[0]), name), MemberDescriptorType):
        return [Step(slot.__set__, [things, repeat(None)]), Step(slot.__delete__, [things])]
    return [Step(dict.pop, [[*map(vars, things)], repeat(name), repeat(None)])]


def rows_of(columns: Sequence[Sequence[int]], count: int) -> Sequence[Any]:
    """Something for each value, that is equal only if the values have the same words."""
    return columns[0] if len(columns) == 1 else [*zip(*columns)] if columns else [()] * count


def staying(old: Sequence[Any], new: Sequence[Any]) -> list[bool]:
    """Which of a dict's old keys can stay: those that begin the new keys, in the same order."""
    places, stays, last = {key: at for at, key in enumerate(old)}, [False] * len(old), -1
    for key in new:
        if (at := places.get(key, -1)) <= last:
            break
        stays[last := at] = True
    return stays
