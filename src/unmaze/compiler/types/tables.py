"""Hash tables, for sets and dicts. As in Python's dict, the entries are in the order of insertion.

    header    │ entries │ length │ capacity │ owner │ used │ slots │ first │ removals │
    entry     │ digest, or 0 if it was deleted │ key │ a dict's value │
    slots     twice as many as the capacity, of 32 bits: the number of an entry plus 1, or 0

A whole call's tables may be large, and see deletions without end. So there a slot's spare bits are from the
digest, which saves reading most entries with other keys, and no slot leads to a deleted entry. Only there
does the header have its last two words. No entry before `first` is in use.

Unlike the trie in `shared_memory`, a table serves one thread, is ordered, and can be copied and deleted from.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..context import Context
from ..ir import Builder, Operand, Reason, Word
from ..marshalling.constants import Image, Words
from ..marshalling.packing import Unpacker
from ..set_loops import in_any_order
from ..unit import Unit
from .base import NOTHING, UNKNOWN, Consumer, Type, Value, join, load, store
from .comparisons import every, has_own_equality, is_same, same_or_equal
from .integers import mixed
from .iterators import Loop, fail_fast, iterator
from .mutable import ADDRESS, CAPACITY, GIVEN, LENGTH, Mutable
from .unions import convert, require_no_lookalikes

USED, SLOTS, FIRST, REMOVALS, FIELDS = range(4, 9)
LEAST_CAPACITY = 8
AHEAD = 24
"""How many entries early a slot is fetched, when a table is moved."""


class Found(NamedTuple):
    entry: Word
    """The address of the key's entry, or 0 if there is none."""
    digest: Word


@dataclass(frozen=True)
class HashTable(Mutable):
    signs_of_change: ClassVar[tuple[int, ...]] = LENGTH, REMOVALS
    """In a whole call, the header's fields of which some change whenever the keys do."""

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
        return self.header(code, 0, 0, 0, owner, 0, 0, *[0, 0] * code.is_whole_call)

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
            marked = slot(slots, capacity, position.value).load(32)
            code.jump_if(marked.equals(0), end)
            number = (marked ^ mark(code, capacity, digest)).resized(64) - 1
            with code.when(number.below(capacity)) if code.is_whole_call else nullcontext():
                found.value = entry = entries + number * (8 * self.entry_words(code))
                with code.when(entry.load().equals(digest)):
                    code.jump_if(self.holds_at(code, table, entry, key), end)
            found.value, position.value = 0, position.value + 1
        return Found(found.value, digest)

    def holds_at(self, code: Context, table: Value, entry: Word, key: Value) -> Word:
        """Whether an entry that has the key's digest holds the key. An `__eq__` may not change the table."""
        kept = self.key_of(self.item_in(code, entry))
        may_change = code.is_whole_call and any(map(has_own_equality, (*kept.type.within, *key.type.within)))
        fields = [table.word + 8 * at for at in self.signs_of_change if may_change]
        before, is_same = [*map(Word.load, fields)], self.is_same_key(code, kept, key)
        code.guard(reduce(Word.__and__, map(Word.equals, map(Word.load, fields), before), code.test(True)))
        return is_same

    def is_same_key(self, code: Context, kept: Value, key: Value) -> Word:
        """Whether Python takes two keys for the same one, given that their digests are equal."""
        types = (*kept.type.within, *key.type.general(code.constants).within)
        if not any(typ.digest_hides_hash for typ in types):
            return same_or_equal(code, kept, key)
        is_hashed_alike = code.call(hash, kept).word.equals(code.call(hash, key).word)
        return every(code, [lambda: is_hashed_alike, partial(same_or_equal, code, kept, key)])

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
        if code.is_whole_call:
            (table.word + 8 * FIRST).store(0)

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
        if code.is_whole_call:
            code.subroutine(sized(unlink, self.entry_words(code)), table.word, entry)
        entry.store(0)
        (table.word + 8 * LENGTH).store(self.read(code, table.word, LENGTH) - 1)

    def clear(self, code: Context, table: Value) -> None:
        for at in ADDRESS, LENGTH, CAPACITY, USED:
            (table.word + 8 * at).store(0)
        if code.is_whole_call:
            (table.word + 8 * FIRST).store(0)
            (removals := table.word + 8 * REMOVALS).store(removals.load() + 1)

    def entries(self, code: Context, table: Value, is_reversed: bool = False) -> Loop:
        """Begin a loop over the entries. If they change from now on, Python raises or may miss some."""
        self.observe(code)
        read = partial(self.read, code, table.word)
        before = {at: read(at) for at in (self.signs_of_change if code.is_whole_call else ())}
        entries, used = read(ADDRESS), read(USED)
        first = read(FIRST) if code.is_whole_call else code.word(0)
        before = before or {ADDRESS: entries, LENGTH: read(LENGTH), USED: used}

        def loop(visit: Callable[[Word], object]) -> None:
            code.spend_fuel(used)
            with code.counting(used, first) as index:
                at = used - 1 - index + first if is_reversed else index
                entry = entries + at * (8 * self.entry_words(code))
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
        others = np.zeros((len(tables), 2 * image.constants.is_whole_call), np.int64)
        headers = image.rows(np.column_stack([entries, lengths, capacities, owners, lengths, slots, others]))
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


def spread(digest: Word) -> Word:
    """A digest as entries hold it: well mixed, and never 0."""
    return mixed(mixed(digest)) | 1


def slot(slots: Word, capacity: Word, position: Word) -> Word:
    return slots + (position & capacity * 2 - 1) * 4


def may_be_large(code: Builder) -> bool:
    """Whether to write code that saves cache misses. It would only slow a search's small tables down."""
    return isinstance(code.module, Unit) and code.module.inference.assumptions.is_whole_call


def mark(code: Builder, capacity: Word, digest: Word) -> Word:
    """The bits of a digest that a slot has room for."""
    return (digest & capacity * -2).resized(32) if may_be_large(code) else code.word(0, 32)


def link(code: Builder, slots: Word, capacity: Word, digest: Word, number: Word) -> None:
    position = code.variable(digest.shift_unsigned(32))
    with code.loop() as free:
        code.jump_if(slot(slots, capacity, position.value).load(32).equals(0), free)
        position.value += 1
    slot(slots, capacity, position.value).store((number + 1).resized(32) | mark(code, capacity, digest))


def sized(write: Callable[..., None], words: int) -> Callable[..., None]:
    """A subroutine for entries of this many words."""

    def specialized(code: Builder, *arguments: Word) -> None:
        write(code, words, *arguments)

    specialized.__name__ = f"{write.__name__}{words}"
    return specialized


def unlink(code: Builder, words: int, header: Word, entry: Word) -> None:
    """Delete an entry, and close the gap in the slots. Then drop the deleted entries at both ends."""
    entries, _, capacity, _, used, slots, first, removals = ((header + 8 * at).load() for at in range(FIELDS))
    mask, position = capacity * 2 - 1, code.variable(entry.load().shift_unsigned(32))

    def entry_at(position: Word) -> Word:
        return entries + ((slot(slots, capacity, position).load(32).resized(64) & mask) - 1) * (8 * words)

    with code.loop() as found:
        code.jump_if(entry_at(position.value).equals(entry), found)
        position.value += 1
    gap = code.variable(position.value)
    with code.loop() as closed:
        position.value = at = position.value + 1
        code.jump_if((marked := slot(slots, capacity, at).load(32)).equals(0), closed)
        with code.when(at - entry_at(at).load().shift_unsigned(32) & mask >= at - gap.value):
            slot(slots, capacity, gap.value).store(marked)
            gap.value = at
    slot(slots, capacity, gap.value).store(code.word(0, 32))
    for offset in range(0, 8 * words, 8):  # so that the collector can free the item
        (entry + offset).store(0)
    low, high = code.variable(first), code.variable(used)
    for end, step in (high, -1), (low, 1):
        with code.loop() as done:
            code.jump_if(low.value.equals(high.value), done)
            code.jump_if((entries + (end.value + min(step, 0)) * (8 * words)).load().differs(0), done)
            end.value += step
    is_empty = low.value.equals(high.value)
    for field, bound in (FIRST, low), (USED, high):
        (header + 8 * field).store(is_empty.choose(0, bound.value))
    (header + 8 * REMOVALS).store(removals + 1)


def move_entries(code: Builder, header: Word, block: Word, capacity: Word, words: Word) -> None:
    """Move a table's entries, except deleted ones, to a new block that has room for the slots too."""
    slots, kept, used = block + capacity * words * 8, code.variable(), (header + 8 * USED).load()
    code.clear(slots, capacity * 8)
    with code.counting(used) as index:
        entry = (header + 8 * ADDRESS).load() + index * words * 8
        if may_be_large(code):
            later = entry + (index + AHEAD < used).choose(words * (8 * AHEAD), 0)
            code.prefetch(slot(slots, capacity, later.load().shift_unsigned(32)))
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
