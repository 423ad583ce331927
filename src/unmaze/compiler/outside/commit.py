"""Finds what a whole call has changed, and writes it back to the caller's own objects.

Compiled code sets the owner word of each outside container that it changes. Instances and variables are
compared with what they were. All new objects are built first, which the caller cannot see. Then one call of
`any` checks that Python has changed nothing meanwhile, and takes every step. No bytecode runs within it, so
neither another thread nor Ctrl-C can come in between.
"""

import ctypes
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, compress, count, repeat
from operator import ne, setitem
from types import MemberDescriptorType
from typing import Any

import numpy as np

from ..marshalling.constants import Words
from ..marshalling.postponed import KEY, Postponed
from ..marshalling.set_tables import LEAST_SLOTS, SetObject, fields_of
from ..types.base import NOTHING, UNKNOWN, Nothing, Type, member
from ..types.classes import native_base
from ..types.dicts import Dict
from ..types.instances import MISSING, Attributes
from ..types.known import ATOMS
from ..types.mutable import ADDRESS, CAPACITY, LENGTH, OWNER, Mutable, Outside
from ..types.objects import CONTENTS
from ..types.probed_sets import ProbedSet
from ..types.references import Reference
from ..types.tables import USED
from ..types.unions import Union
from .building import (
    EVERYTHING,
    REFILLS,
    Builder,
    Mapped,
    array_at,
    as_items,
    assignments,
    items_in,
    new_sets,
    pieces,
    refills,
    take,
    words_at,
)
from .copying import Copy, Laid
from .snapshots import BYTES, WORDS, Changed
from .survey import Batch, base_of, mutable_in
from .variables import Step

LEAST_POSTPONED = 20_000
WRITING = threading.RLock()
"""Keeps two commits apart, even if a step of one runs Python code."""


class Commit:
    """The changes of a call that has ended. Nothing has happened to the caller's objects until `write`."""

    def __init__(self, copy: Copy) -> None:
        self.copy, self.interface, self.builder = copy, copy.interface, Builder(copy)
        self.steps: list[Step] = []
        self.changed: set[int] = set()
        """The `id` of each container that has changed."""
        self.swaps: list[Swap] = []
        self.unseen = {id(own.unseen(v)) for own, column in copy.survey.values.items() for v in column.values}
        self.late: Builder | None = None
        """The builder of the postponed items, if there are any. The call's memory must last as long as it."""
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
        self.arrays()
        self.builder.complete()
        self.steps += self.builder.last_steps()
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
        origin, item = batch.origin, self.interface.types[batch.origin]
        assert isinstance(origin, Outside) and laid.before is not None
        if not any(marks := words_at(addresses := laid.addresses.tolist(), OWNER)):
            return
        things, headers = [*compress(batch.objects, marks)], [*compress(addresses, marks)]
        self.changed.update(map(id, things))
        if isinstance(typ := mutable_in(origin.form), ProbedSet):
            self.swaps += map(Swap, things, new_sets(self.builder, set, item, headers))
        elif id(things[0]) in self.unseen and is_worth_postponing(batch, item, headers):
            self.postpone(things[0], typ, item, headers)
        elif item != NOTHING:
            self.builder.rehashed.get(item, []).extend(headers)
            change = Change(batch, laid.before, marks, *rows_in(typ, item, headers))
            self.dicts(change, item) if isinstance(typ, Dict) else self.lists(change, item, headers)

    def postpone(self, table: dict[Any, Any], typ: Mutable, item: Type, headers: list[int]) -> None:
        builder = self.late = self.late or Builder(self.copy).without_originals()

        def build() -> Iterable[Any]:
            columns, [length] = items_in(typ, item, headers)
            return zip(*builder.parts(item, columns, length))

        self.steps.append(Step.once(setitem, table, KEY, Postponed(words_at(headers, LENGTH)[0], build)))

    def lists(self, change: "Change", item: Type, headers: list[int]) -> None:
        things, lengths = change.things, change.lengths
        is_changed = change.shrinks | (
            np.bincount(change.owners[new := change.are_new()], None, len(things)) > 0
        )
        if not is_changed.any():
            return
        old = change.batch.columns[0].values
        items = (
            [*map(old.__getitem__, change.sources.tolist())] if old and not new.all() else [None] * len(new)
        )
        take([Step(items.__setitem__, [np.flatnonzero(new).tolist(), self.built(change, item, 0, new)])])
        if type(things[0]) is deque:  # a loop over one goes on if its items have only been assigned
            is_in_place = (lengths == change.old_lengths) & (lengths == words_at(headers, CAPACITY))
            places = np.flatnonzero(new & is_in_place[change.owners])
            owners = change.owners[places]
            queues, indexes = [*map(things.__getitem__, owners)], (places - change.starts[owners]).tolist()
            self.steps.append(Step(setitem, [queues, indexes, [*map(items.__getitem__, places)]]))
            if not (is_changed := is_changed & ~is_in_place).any():
                return
        chosen = is_changed.tolist()
        things, contents = [*compress(things, chosen)], [*compress(pieces(items, lengths.tolist()), chosen)]
        if type(things[0]) is deque:
            self.steps += Step(deque.clear, [things]), Step(deque.extend, [things, contents])
        else:
            self.steps.append(Step(type(things[0]).__setitem__, [things, repeat(EVERYTHING), contents]))

    def dicts(self, change: "Change", item: Type) -> None:
        """Delete and assign only what it takes to give each dict its new items in their order."""
        (key, value), base = item.parts, base_of(type(change.things[0]))
        change.match_keys(key.size)
        gone, new, keys = change.gone(), change.are_new(), change.batch.columns[0].values
        owners = np.searchsorted(change.old_ends, gone, "right").tolist()
        removed = [*map(change.batch.objects.__getitem__, owners)], [*map(keys.__getitem__, gone.tolist())]

        def storing(chosen: Any) -> Step:
            tables = [*map(change.things.__getitem__, change.owners[chosen].tolist())]
            items = self.built(change, key, 0, chosen), self.built(change, value, 1, chosen)
            return Step(base.__setitem__, [tables, *items])

        edits = [Step(base.pop, [*removed, repeat(None)]), storing(new)]
        if item not in self.builder.hashing:
            self.steps += edits
            return
        # A key may have been taken out, changed, and perhaps put back. Its old entry cannot then be found.
        old_keys = [*compress(keys, change.is_marked.tolist())]
        afresh = [Step(base.clear, [change.things]), storing(np.ones_like(new))] if old_keys else edits
        before = hashes(old_keys)
        self.builder.hashing[item].append(
            Step.once(lambda: take(edits if before is not None and hashes(old_keys) == before else afresh))
        )

    def built(self, change: "Change", typ: Type, column: int, chosen: Any) -> list[Any]:
        """The chosen items, keys or values. A tuple or a string that has only moved stays the same object."""
        words = slice(change.rows.shape[1] - typ.size, None) if column else slice(typ.size)
        columns = change.rows[chosen, words].T.tolist()
        values = self.builder.values(typ, columns, int(chosen.sum()))
        has_identity = typ.size and any(issubclass(own.cls or object, tuple | str) for own in typ.members)
        if not (has_identity and len(places := change.vacated(chosen))):
            return values
        old = map(change.batch.columns[column].values.__getitem__, places.tolist())
        moved = dict(zip(zip(*change.before[places, words].T.tolist()), old))
        return [*map(moved.get, zip(*columns), values)]

    def arrays(self) -> None:
        for array, typ, (address, _, *axes) in self.copy.arrays if self.interface.writes_arrays else ():
            if (
                array.size
                and (new := as_items(typ, array_at(int(address), axes))).tobytes() != array.tobytes()
            ):
                self.steps.append(Step.once(np.ndarray.__setitem__, array, ..., new))

    def is_to_check_keys(self) -> bool:
        """Prepare the variables for the run that checks the keys of dicts, if any need that."""
        copy = self.copy
        for item, headers in self.builder.rehashed.items():
            if headers:
                slot, copy.words[0] = self.interface.slots[item], -1
                copy.words[slot : slot + 2] = copy.block(np.array(headers)), len(headers)
        return bool(copy.words[0] < 0)

    def instances(self, batch: Batch, laid: Laid) -> None:
        typ, builder = Reference.of(type(batch.objects[0])), self.builder
        if native_base(typ.cls) in REFILLS and CONTENTS in batch.columns:
            contents = batch.columns[CONTENTS].values
            has_changed = [id(own) in self.changed for own in contents]
            builder.refills += refills(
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
                    builder.refills += refills(things, values)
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
        snapshots, steps, begun = self.copy.snapshots(), self.steps, list[bool]()
        if not (steps or self.swaps):  # it is as if the whole call had come before any later change
            snapshots = snapshots[: len(snapshots) - len(self.copy.kept.batches)]
        fields, before, after = (
            [own for swap in self.swaps for own in getattr(swap, name)]
            for name in ("fields", "before", "after")
        )
        differences = chain(*[snapshot.differences() for snapshot in snapshots], map(ne, fields, before))
        first = [Step.once(begun.append, True), Step(setitem, [fields, repeat(EVERYTHING), after])]
        with WRITING:
            try:
                if any(chain(differences, taking([*first, *steps, Step.once(begun.clear)]))):
                    raise Changed
            finally:
                while begun:  # a step has run Python code, such as a key's `__hash__`, and was interrupted
                    with suppress(KeyboardInterrupt):
                        any(taking([*steps, Step.once(begun.clear)]))


def hashes(keys: list[Any]) -> list[int] | None:
    """None if some key has changed so much that it cannot be hashed."""
    with suppress(Exception):
        return [*map(hash, keys)]
    return None


def is_worth_postponing(batch: Batch, item: Type, headers: list[int]) -> bool:
    """Whether a dict was empty, and now has many items, none of which could be told from an equal one."""
    is_large = [*batch.lengths] == [0] and words_at(headers, LENGTH)[0] >= LEAST_POSTPONED
    return is_large and all(
        isinstance(inner, Union | Nothing)
        or inner.cls in ATOMS | {tuple}
        or (inner.cls is frozenset and is_key)
        for is_key, part in zip((True, False), item.parts)
        for inner in part.within
    )


class Change:
    """The items of the marked containers of a batch, each matched with the old item whose place it has."""

    def __init__(
        self, batch: Batch, before: Words, marks: list[int], rows: Words, lengths: list[int]
    ) -> None:
        self.batch, self.before, self.rows, self.lengths = batch, before, rows, np.array(lengths)
        self.things, is_marked = [*compress(batch.objects, marks)], np.array(marks, bool)
        all_lengths = np.array(batch.lengths)
        self.old_ends, self.is_marked = all_lengths.cumsum(), is_marked.repeat(all_lengths)
        self.old_lengths = all_lengths[is_marked]
        self.old_starts = self.old_ends[is_marked] - self.old_lengths
        self.starts, self.shrinks = self.lengths.cumsum() - self.lengths, self.lengths < self.old_lengths
        self.owners = np.arange(len(lengths)).repeat(self.lengths)
        places = np.arange(len(rows)) - self.starts[self.owners]
        self.sources = np.where(
            places < self.old_lengths[self.owners], places + self.old_starts[self.owners], -1
        )
        """For each item, the index of an old one, or -1."""

    def are_new(self, words: slice = EVERYTHING) -> Any:
        """Which items differ from their sources, or have none."""
        new = self.sources < 0
        new[~new] = (self.rows[~new, words] != self.before[self.sources[~new], words]).any(axis=1)
        return new

    def match_keys(self, size: int) -> None:
        """In each dict, an old key stays only if it and all the keys before it are still in their order."""
        for at in np.unique(self.owners[self.are_new(slice(size)) & (self.sources >= 0)]).tolist():
            start, old_start = self.starts[at], self.old_starts[at]
            old_keys = self.before[old_start : old_start + self.old_lengths[at], :size].tolist()
            places, sources = dict(zip(map(tuple, old_keys), count(old_start))), [-1]
            for key in self.rows[start : start + self.lengths[at], :size].tolist():
                if (place := places.get(tuple(key), -1)) <= sources[-1]:
                    break
                sources.append(place)
            self.sources[start : start + self.lengths[at]] = -1
            self.sources[start : start + len(sources) - 1] = sources[1:]

    def vacated(self, chosen: Any) -> Any:
        """The indexes of the old items that are gone, or in whose places the chosen ones are."""
        is_vacated = self.is_marked.copy()
        is_vacated[self.sources[(self.sources >= 0) & ~chosen]] = False
        return np.flatnonzero(is_vacated)

    def gone(self) -> Any:
        return self.vacated(np.zeros(len(self.rows), bool))


def rows_in(typ: Mutable, item: Type, headers: list[int]) -> tuple[Words, list[int]]:
    """The items of some lists or dicts, and the length of each."""
    lengths, is_dict = words_at(headers, LENGTH), isinstance(typ, Dict)
    counts, size = words_at(headers, USED) if is_dict else lengths, item.size + is_dict
    spans = [BYTES[start : start + 8 * size * n] for start, n in zip(words_at(headers, ADDRESS), counts)]
    rows = np.frombuffer(b"".join(spans), np.int64).reshape(sum(counts), size)
    return rows[rows[:, 0] != 0, 1:] if is_dict else rows, lengths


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
