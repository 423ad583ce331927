"""Hash tables, for sets and dicts. As in Python's dict, the entries are in the order of insertion.

    header    │ entries │ length │ capacity │ owner │ used │ slots │
    entry     │ digest, or 0 if it was deleted │ key │ a dict's value │
    slots     twice as many as the capacity, of 32 bits: the number of an entry plus 1, or 0

Unlike the trie in `shared_memory`, a table serves one thread, is ordered, and can be copied and deleted from.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..context import Context
from ..ir import Builder, Operand, Reason, Word
from ..marshalling.constants import Image, Words
from ..marshalling.packing import Unpacker
from ..set_loops import in_any_order
from .base import NOTHING, UNKNOWN, Consumer, Type, Value, join, load, store
from .comparisons import every, is_same, same_or_equal
from .integers import mixed
from .iterators import Loop, fail_fast, iterator
from .mutable import ADDRESS, CAPACITY, GIVEN, LENGTH, Mutable
from .unions import convert, require_no_lookalikes

USED, SLOTS = 4, 5
LEAST_CAPACITY = 8


class Found(NamedTuple):
    entry: Word
    """The address of the key's entry, or 0 if there is none."""
    digest: Word


@dataclass(frozen=True)
class HashTable(Mutable):
    def key_of(self, item: Value) -> Value:
        raise NotImplementedError

    def entry_words(self, code: Context) -> int:
        return 1 + self.latest(code).size

    def item_in(self, code: Context, entry: Word) -> Value:
        return load(code, self.latest(code), entry + 8)

    def observe(self, code: Context) -> None:
        """Note that the code being written depends on which keys the table has."""

    def length(self, code: Context, value: Value) -> Word:
        self.observe(code)
        return super().length(code, value)

    def empty(self, code: Context, owner: Operand = 0) -> Value:
        return self.header(code, 0, 0, 0, owner, 0, 0)

    def new(self, code: Context) -> Value:
        return self.made_here(code).empty(code, code.owner.value)

    def digest_of(self, code: Context, key: Value, digest: Word | None = None) -> Word:
        if (item := self.latest(code)) != NOTHING:
            types = self.key_of(Value(item, [code.word(0)] * item.size)).type, key.type
            if not all(inner.is_data and inner.constant is UNKNOWN for typ in types for inner in typ.within):
                require_no_lookalikes(join(types[0], types[1].general(code.constants)))
        return spread(key.digest(code)) if digest is None else digest

    def has(self, code: Context, table: Value, key: Value, digest: Word | None = None) -> Word:
        return self.find(code, table, key, digest).entry.differs(0)

    def find(self, code: Context, table: Value, key: Value, digest: Word | None = None) -> Found:
        digest = self.digest_of(code, key, digest)
        found, position = code.variable(), code.variable(digest.shift_unsigned(32))
        entries, capacity, slots = (self.read(code, table.word, at) for at in (ADDRESS, CAPACITY, SLOTS))
        with code.loop() as end:
            code.jump_if(capacity.equals(0) | code.test(self.latest(code) == NOTHING), end)
            number = slot(slots, capacity, position.value).load(32).resized(64)
            code.jump_if(number.equals(0), end)
            entry = entries + (number - 1) * (8 * self.entry_words(code))
            with code.when(entry.load().equals(digest)):
                found.value = entry
                code.jump_if(is_same_key(code, self.key_of(self.item_in(code, entry)), key), end)
            found.value, position.value = 0, position.value + 1
        return Found(found.value, digest)

    def guard_same_key(self, code: Context, entry: Word, key: Value) -> None:
        """Guard that the order of a set does not decide between equal keys, such as 1 and True."""
        if self.foreign_loops(code) and self.latest(code) != NOTHING:
            kept = self.key_of(self.item_in(code, entry))
            if not kept.type.is_own_key:
                code.guard(is_same(code, kept, convert(code, key, kept.type)), Reason.ORDER)

    def reserve(self, code: Context, table: Value, length: Word) -> None:
        """Move the entries to a new block, with room for `length` of them."""
        capacity = code.word(1) << code.word(64) - (length.at_least(LEAST_CAPACITY) - 1).leading_zeros()
        block = code.allocate(capacity, self.entry_words(code) + 1)
        code.subroutine(move_entries, table.word, block, capacity, self.entry_words(code))

    def append(self, code: Context, table: Value, item: Value, digest: Word) -> None:
        """Add an entry for a key that is not yet in the table."""
        item, header = convert(code, item, self.latest(code)), table.word
        with code.when(self.read(code, header, USED).equals(self.read(code, header, CAPACITY))):
            self.reserve(code, table, self.read(code, header, LENGTH) * 2)
        entries, length, capacity, _, used, slots = (self.read(code, header, at) for at in range(6))
        entry = entries + used * (8 * self.entry_words(code))
        entry.store(digest)
        store(code, item, entry + 8)
        link(code, slots, capacity, digest, used)
        (header + 8 * USED).store(used + 1)
        (header + 8 * LENGTH).store(length + 1)

    def append_all(
        self, code: Context, table: Value, source: Value, change: Callable[[Value], Value] = lambda item: item
    ) -> None:
        """Add the entries of another table, whose keys must all be new."""
        typ = table_type(source)
        typ.entries(code, source)(lambda e: self.append(code, table, change(typ.item_in(code, e)), e.load()))

    def remove(self, code: Context, table: Value, entry: Word) -> None:
        entry.store(0)
        (table.word + 8 * LENGTH).store(self.read(code, table.word, LENGTH) - 1)

    def clear(self, code: Context, table: Value) -> None:
        for at in ADDRESS, LENGTH, CAPACITY, USED:
            (table.word + 8 * at).store(0)

    def entries(self, code: Context, table: Value, is_reversed: bool = False) -> Loop:
        """Begin a loop over the entries. If they change from now on, Python raises or may miss some."""
        self.observe(code)
        read = partial(self.read, code, table.word)
        before = {at: read(at) for at in (ADDRESS, LENGTH, USED)}

        def loop(visit: Callable[[Word], object]) -> None:
            code.spend_fuel(before[USED])
            with code.counting(before[USED]) as index:
                at = before[USED] - 1 - index if is_reversed else index
                entry = before[ADDRESS] + at * (8 * self.entry_words(code))
                with code.when(entry.load().differs(0)):
                    visit(entry)

        return loop if self.origins == {GIVEN} else fail_fast(code, loop, read, before)

    def each_item(self, code: Context, table: Value, consume: Consumer) -> None:
        self.entries(code, table)(lambda entry: consume(self.item_in(code, entry)))

    def loop_over(
        self, code: Context, table: Value, part: Callable[[Value], Value], is_reversed: bool = False
    ) -> Value:
        loop = self.entries(code, table, is_reversed)

        def run(consume: Consumer) -> None:
            loop(lambda entry: consume(part(self.item_in(code, entry))))

        return iterator(
            code, partial(in_any_order, code, run, source=table.word) if self.is_shuffled else run
        )

    def start_loop(self, code: Context, value: Value) -> Value:
        return self.loop_over(code, value, self.key_of)

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        self.start_loop(code, value).type.run(consume)  # type: ignore[attr-defined]

    def copy_of(self, code: Context, value: Value, owner: Word | None = None) -> Value:
        source, owner = value.type, value.type.original(code, value) if owner is None else owner
        assert isinstance(source, HashTable)
        typ = self.made_of([join(self.latest(code), source.latest(code))])
        copy, length = typ.empty(code, owner), value.length(code)
        if type(source) is not type(typ) or source.latest(code).layout != typ.item.layout:
            typ.reserve(code, copy, length + 1)
            typ.append_all(code, copy, value)
            return copy
        words, capacity = typ.entry_words(code), source.read(code, value.word, CAPACITY)
        block = code.allocate(capacity, words + 1)
        code.subroutine(copy_entries, copy.word, value.word, block, words)
        return copy

    def copy(self, code: Context, value: Value) -> Value:
        """A new table of this class, with the entries of another."""
        assert isinstance(value.type, HashTable)
        typ = self.made_here(code, value.type.latest(code), value.type.is_shuffled)
        return typ.copy_of(code, value, code.owner.value)

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        code, length = unpacker.code, unpacker.get(field)
        table = self.empty(code)
        self.reserve(code, table, length)
        with code.counting(length):
            item = unpacker.unpack(self.item, field + 1)
            self.append(code, table, item, spread(self.key_of(item).digest(code)))
        return table

    def laid_out(self, image: Image, items: Words, tables: list[Any], owners: Words) -> Words:
        """Lay out tables from Python, given all their items. `index` fills in the digests and slots later."""
        lengths = np.fromiter(map(len, tables), np.int64, len(tables))
        capacities = np.int64(1) << np.frexp(lengths)[1]
        room = capacities if image.constants.is_whole_call else lengths  # only then may a table grow
        starts, rows = room.cumsum() - room, np.zeros((room.sum(), 1 + items.shape[1]), np.int64)
        places = np.arange(lengths.sum()) + (starts - lengths.cumsum() + lengths).repeat(lengths)
        rows[places[: len(items)], 1:] = items  # there may be only a sample
        entries = image.block(rows) + starts * (8 * rows.shape[1])
        slots = image.block(np.zeros(capacities.sum(), np.int64)) + 8 * (capacities.cumsum() - capacities)
        headers = image.rows(np.column_stack([entries, lengths, capacities, owners, lengths, slots]))
        if len(items):
            image.unindexed.append((self, headers))
        return headers

    def index(self, code: Context, header: Word) -> None:
        """Hash the keys of a table from Python, and fill in its slots."""
        entries, length, capacity, _, _, slots = (self.read(code, header, at) for at in range(6))
        with code.counting(length) as number:
            entry = entries + number * (8 * self.entry_words(code))
            code.fuel.value = 1 << 62
            entry.store(spread(self.key_of(self.item_in(code, entry)).digest(code)))
            link(code, slots, capacity, entry.load(), number)


def is_same_key(code: Context, kept: Value, key: Value) -> Word:
    """Whether Python takes two keys for the same one, given that their digests are equal."""
    types = (*kept.type.within, *key.type.general(code.constants).within)
    if not any(typ.digest_hides_hash for typ in types):
        return same_or_equal(code, kept, key)
    is_hashed_alike = code.call(hash, kept).word.equals(code.call(hash, key).word)
    return every(code, [lambda: is_hashed_alike, partial(same_or_equal, code, kept, key)])


def spread(digest: Word) -> Word:
    """A digest as entries hold it: well mixed, and never 0."""
    return mixed(mixed(digest)) | 1


def slot(slots: Word, capacity: Word, position: Word) -> Word:
    return slots + (position & capacity * 2 - 1) * 4


def link(code: Builder, slots: Word, capacity: Word, digest: Word, number: Word) -> None:
    position = code.variable(digest.shift_unsigned(32))
    with code.loop() as free:
        code.jump_if(slot(slots, capacity, position.value).load(32).equals(0), free)
        position.value += 1
    slot(slots, capacity, position.value).store((number + 1).resized(32))


def move_entries(code: Builder, header: Word, block: Word, capacity: Word, words: Word) -> None:
    """Move a table's entries, except deleted ones, to a new block that has room for the slots too."""
    slots, kept = block + capacity * words * 8, code.variable()
    code.clear(slots, capacity * 8)
    with code.counting((header + 8 * USED).load()) as index:
        entry = (header + 8 * ADDRESS).load() + index * words * 8
        with code.when(entry.load().differs(0)):
            with code.counting(words) as at:
                (block + (kept.value * words + at) * 8).store((entry + at * 8).load())
            link(code, slots, capacity, entry.load(), kept.value)
            kept.value += 1
    for field, word in (ADDRESS, block), (CAPACITY, capacity), (USED, kept.value), (SLOTS, slots):
        (header + 8 * field).store(word)


def copy_entries(code: Builder, copy: Word, header: Word, block: Word, words: Word) -> None:
    """Copy a table's entries and slots to a block of the same capacity, so that nothing is hashed again."""
    entries, length, capacity, _, used, old_slots = ((header + 8 * at).load() for at in range(6))
    code.move(block, entries, used * words * 8)
    code.move(slots := block + capacity * words * 8, old_slots, capacity * 8)
    for field, word in {ADDRESS: block, LENGTH: length, CAPACITY: capacity, USED: used, SLOTS: slots}.items():
        (copy + 8 * field).store(word)


def table_type(value: Value) -> Any:
    typ: Type = value.type
    return typ if isinstance(typ, HashTable) else typ.refuse("{} where a set or a dict is needed")
