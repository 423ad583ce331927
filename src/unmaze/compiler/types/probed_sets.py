"""The sets of a whole call. Each has the very table that CPython would have, and so the same order.

    header    │ table │ length │ mask │ owner │ fill │ finger │ occupied │ total │ its first table │
    entry     │ tag │ member │

A slot of the table is an entry. But frozensets are small and many, and are made from one another. So if a
member has several words, a frozenset's slot is *indirect*: `EMPTY`, `DUMMY`, or a shared entry's address.

A tag is `EMPTY`, `DUMMY`, or the complement of Python's hash of the member. `fill` counts the members and the
dummies. A frozenset has no `pop`, so its `finger` is the `id` of Python's original, or 0.

Two words are only for speed. If a table has at most 64 slots, `occupied` has a bit for each member, so that a
loop need not test each slot. `total` is the exclusive or of the members' shuffled hashes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..context import Context
from ..ir import Block, Builder, Operand, Word
from ..marshalling.constants import Image, Words, flattened
from ..marshalling.pickling import Pickler
from ..marshalling.set_tables import DUMMY, EMPTY, LEAST_SLOTS, require_known_sets, table_of
from .base import NOTHING, Relation, Type, Value, join, store
from .comparisons import same_or_equal
from .hash_sets import Set
from .iterators import Loop
from .mutable import LENGTH, Mutable
from .tables import Found, sized
from .unions import convert, word_cases

TABLE, MASK, FILL, FINGER, OCCUPIED, TOTAL, FIELDS = 0, 2, 4, 5, 6, 7, 8
LINEAR_PROBES, PERTURB_SHIFT = 9, 5
LARGE = 50_000
"""A set with more members than this grows by a smaller factor."""


class Header:
    """The fields of a set's header, by their indexes."""

    def __init__(self, address: Word) -> None:
        self.address = address

    def __getitem__(self, field: int) -> Word:
        return (self.address + 8 * field).load()

    def __setitem__(self, field: int, word: Operand) -> None:
        (self.address + 8 * field).store(word)


@dataclass(frozen=True)
class ProbedSet(Set):
    is_shuffled: bool = False
    signs_of_change = TABLE, LENGTH, FILL, TOTAL

    def made_here(self, code: Context, item: Type = NOTHING, is_shuffled: bool = False) -> Self:
        require_known_sets()
        return Mutable.made_here(self, code, item)

    def given(self) -> Type:
        return Mutable.given(self)

    def slot_at(self, code: Context, table: Value, at: Word) -> Word:
        return Header(table.word)[TABLE] + at * (8 * self.slot_words(code))

    def is_indirect(self, item: Type) -> bool:
        return self.cls is frozenset and item.size > 1

    def slot_words(self, code: Context) -> int:
        return 1 if self.is_indirect(self.latest(code)) else self.entry_words(code)

    def entry_of(self, code: Context, slot: Word) -> Word:
        """A slot's entry. Without a member, that is the slot itself, which then holds the tag."""
        return (
            is_member(slot.load()).choose(slot.load(), slot) if self.is_indirect(self.latest(code)) else slot
        )

    def put(self, code: Context, slot: Word, item: Value, tag: Word, shared: Word | None = None) -> None:
        """Fill a slot. `shared` is an entry of an indirect set with this tag and item, if there is one."""
        entry, member = slot, self.latest(code)
        if self.is_indirect(member):
            if shared is not None and item.type.layout == member.layout:
                return slot.store(shared)
            slot.store(entry := code.allocate(self.entry_words(code)))
        entry.store(tag)
        store(code, convert(code, item, member), entry + 8)

    def subroutine(self, code: Context, write: Callable[..., None], *arguments: Word) -> None:
        """Call a subroutine for this type's slots. It takes indirect ones to have no words."""
        words = 0 if self.is_indirect(self.latest(code)) else self.entry_words(code)
        code.subroutine(sized(write, words), *arguments)

    # Making one

    def with_slots(self, code: Context, slots: Word, owner: Operand) -> Value:
        """An empty set. The heap gives zeros, so each slot is `EMPTY`."""
        address = code.allocate(slots * self.slot_words(code) + FIELDS)
        for at, word in enumerate([address + 8 * FIELDS, 0, slots - 1, owner, 0, 0, 0, 0]):
            Header(address)[at] = word
        return Value(self, [address])

    def empty(self, code: Context, owner: Operand = 0) -> Value:
        return self.with_slots(code, code.word(LEAST_SLOTS), owner)

    def copy(self, code: Context, value: Value) -> Value:
        """A new set of this class, as `set.copy` makes it."""
        typ, length = self.made_here(code, set_type(value).latest(code)), value.length(code)
        slots = is_crowded(length, code.word(LEAST_SLOTS - 1)).choose(slots_for(length * 2), LEAST_SLOTS)
        copy = typ.with_slots(code, slots, code.owner.value)
        typ.fill_from(code, copy, value)
        return copy

    def fill_from(self, code: Context, table: Value, source: Value) -> None:
        """Put the members of another set into one that has room, and neither members nor dummies."""
        typ = set_type(source)
        if typ.latest(code).layout != self.latest(code).layout or typ.slot_words(code) != self.slot_words(
            code
        ):
            source = self.copy_of(code, source)
        self.subroutine(code, copy_members, table.word, source.word)

    def copy_of(self, code: Context, value: Value, owner: Word | None = None) -> Value:
        """The same table, slot for slot, with a wider type of member or in another class."""
        if not isinstance(source := value.type, ProbedSet):  # its origins will change, so this pass is stale
            return self.empty(code)
        old = Header(value.word)
        typ = self.made_of([join(self.latest(code), source.latest(code))])
        copy = typ.with_slots(code, old[MASK] + 1, source.original(code, value) if owner is None else owner)
        for field in LENGTH, FILL, FINGER, OCCUPIED, TOTAL:
            Header(copy.word)[field] = old[field]
        with code.counting(old[MASK] + 1) as at:
            entry, new = source.entry_of(code, source.slot_at(code, value, at)), typ.slot_at(code, copy, at)
            new.store(tag := entry.load())
            with code.when(is_member(tag)):
                typ.put(code, new, source.item_in(code, entry), tag)
        return copy

    def reserve(self, code: Context, table: Value, length: Word) -> None:
        self.refuse("{} that a cache would keep")

    # Looking for a member

    def digest_of(self, code: Context, key: Value, digest: Word | None = None) -> Word:
        """The tag for a key, unless it is given."""
        if digest is not None:
            return digest
        tag = ~code.call(hash, key).word
        if key.cls is not int:
            code.guard(tag.differs(DUMMY))
        return tag

    def tag_to_find(self, code: Context, key: Value) -> Word:
        """The tag for a key that will not be added. Python then takes a set for the equal frozenset."""
        return word_cases(
            code, key, lambda k: ~frozen_hash(code, k) if k.cls is set else self.digest_of(code, k)
        )

    def is_same_key(self, code: Context, kept: Value, key: Value) -> Word:
        return same_or_equal(code, kept, key)

    def find(self, code: Context, table: Value, key: Value, digest: Word | None = None) -> Found:
        tag, found = self.tag_to_find(code, key) if digest is None else digest, code.variable()
        if self.latest(code) != NOTHING:
            with probing(code, Header(table.word)[MASK], tag) as (at, end):
                entry = self.entry_of(code, slot := self.slot_at(code, table, at))
                with code.when(entry.load().equals(tag)):
                    found.value = slot
                    code.jump_if(self.holds_at(code, table, entry, key), end)
                found.value = 0
                code.jump_if(slot.load().equals(EMPTY), end)
        return Found(found.value, tag)

    # Changing one

    def add(
        self, code: Context, value: Value, item: Value, digest: Word | None = None, shared: Word | None = None
    ) -> None:
        """Add an item, unless an equal one is there. It takes the last dummy on its way, if it meets any."""
        tag, header, dummy = self.digest_of(code, item, digest), Header(value.word), code.variable(-1)
        with code.block() as done:
            with probing(code, header[MASK], tag) as (at, end):
                entry = self.entry_of(code, self.slot_at(code, value, at))
                code.jump_if((kept := entry.load()).equals(EMPTY), end)
                with code.when(kept.equals(tag)):
                    code.jump_if(self.holds_at(code, value, entry, item), done)
                dummy.value = kept.equals(DUMMY).choose(at, dummy.value)
            is_unused = dummy.value < 0
            at = is_unused.choose(at, dummy.value)
            self.put(code, self.slot_at(code, value, at), item, tag, shared)
            count(header, at, tag, 1)
            header[FILL] = fill = header[FILL] + is_unused.resized(64)
            self.resize_if(code, value, is_unused & is_crowded(fill, header[MASK]))

    def remove(self, code: Context, table: Value, entry: Word) -> None:
        """Leave a dummy in a slot, which `find` has given."""
        header, words = Header(table.word), self.slot_words(code)
        count(
            header,
            (entry - header[TABLE]).unsigned_quotient(8 * words),
            self.entry_of(code, entry).load(),
            -1,
        )
        for at in range(words):  # so that the collector can free the member
            (entry + 8 * at).store(0 if at else DUMMY)

    def pop(self, code: Context, table: Value) -> Value:
        header = Header(table.word)
        code.require(header[LENGTH] > 0, KeyError)
        at = code.variable(header[FINGER])
        with code.loop() as end:
            slot = self.slot_at(code, table, index := at.value & header[MASK])
            at.value = index + 1
            code.jump_if(is_member(slot.load()), end)
        header[FINGER], item = at.value, self.item_in(code, slot)
        self.remove(code, table, slot)
        return item

    def clear(self, code: Context, table: Value) -> None:
        self.take_table(table, self.empty(code))

    def take_table(self, table: Value, source: Value) -> None:
        """Give a set the table of another, which is not used again. The set keeps its finger."""
        for field in TABLE, LENGTH, MASK, FILL, OCCUPIED, TOTAL:
            Header(table.word)[field] = Header(source.word)[field]

    def resize_if(self, code: Context, table: Value, test: Word, room: Word | None = None) -> None:
        """If the test holds, move the members to a table of more than `room` slots, and drop the dummies."""
        with code.when(test):
            length, words = Header(table.word)[LENGTH], self.slot_words(code)
            slots = slots_for(length * (length > LARGE).choose(2, 4) if room is None else room)
            self.subroutine(code, move_members, table.word, code.allocate(slots, words), slots)

    def make_room(self, code: Context, table: Value, more: Word) -> None:
        """Resize once, before the members of a set or the keys of a dict are added."""
        header = Header(table.word)
        self.resize_if(
            code, table, is_crowded(header[FILL] + more, header[MASK]), (header[LENGTH] + more) * 2
        )

    def drop_dummies(self, code: Context, table: Value) -> None:
        header = Header(table.word)
        self.resize_if(code, table, header[FILL] - header[LENGTH] > header[MASK] >> 2)

    # Reading all of one

    def entries(self, code: Context, table: Value, is_reversed: bool = False) -> Loop:
        """Begin a loop over the members' entries. As in Python, the set may change if its length does not."""
        header = Header(table.word)
        length = header[LENGTH]

        def guard_length() -> None:
            if self.cls is set:
                code.guard(header[LENGTH].equals(length))

        def loop(visit: Callable[[Word], object]) -> None:
            if self.latest(code) != NOTHING:
                code.spend_fuel(length)
                with each_slot(code, header, self.slot_words(code), guard_length) as slot:
                    visit(slot.load() if self.is_indirect(self.latest(code)) else slot)

        return loop

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        return super().order(code, relation, value, other) if isinstance(other.type, ProbedSet) else None

    def join(self, other: Any) -> Any:
        return super().join(other) if isinstance(other, ProbedSet) else other.join(self)

    def digest(self, code: Context, value: Value) -> Word:
        return code.deoptimize() if self.cls is set else Header(value.word)[TOTAL]

    def is_same_object(self, value: Value, other: Value) -> Word:
        """Whether Python has one object for two sets. It then takes shortcuts, which may change the order."""
        if value.cls is not other.cls:
            return value.word.code.test(False)
        is_same, original = value.word.equals(other.word), Header(value.word)[FINGER]
        if self.cls is set:
            return is_same
        return is_same | (original.differs(0) & original.equals(Header(other.word)[FINGER]))

    # To and from Python

    def encode(self, image: Image, values: list[Any]) -> Words:
        tables = [*map(table_of, values)]
        tags, sizes = np.concatenate([t.tags for t in tables]), np.array([len(t.tags) for t in tables])
        starts, has_member = sizes.cumsum() - sizes, tags << 1 != 0
        members = image.encode(self.item, flattened([table.members for table in tables]))
        slots = np.column_stack([tags, np.zeros((len(tags), self.item.size), np.int64)])
        slots[np.flatnonzero(has_member)[: len(members)], 1:] = members  # there may be only a sample
        if self.is_indirect(self.item):
            tags_or_entries = tags.copy()
            tags_or_entries[has_member] = image.rows(slots[has_member])
            slots = tags_or_entries[:, None]
        places = np.arange(len(tags)) - starts.repeat(sizes)
        fields = [
            image.block(slots) + starts * (8 * slots.shape[1]),
            [len(table.members) for table in tables],
            sizes - 1,
            image.owners(self, values),
            np.add.reduceat(tags != EMPTY, starts, dtype=np.int64),
            [table.finger for table in tables] if self.cls is set else [*map(id, values)],
            np.bitwise_or.reduceat(has_member.astype(np.int64) << (places & 63), starts),
            np.bitwise_xor.reduceat(has_member * shuffled(~tags), starts),
        ]
        return image.rows(np.column_stack(fields))

    def index(self, code: Context, header: Word) -> None:
        """A set from Python comes with its hashes."""

    def dump(self, pickler: Pickler, value: Value) -> None:
        self.refuse("{} that is given to Python during the call")  # a pickle would lose its order


def set_type(value: Value) -> ProbedSet:
    typ: Type = value.type
    return typ if isinstance(typ, ProbedSet) else typ.refuse("{} where a set is needed")


def is_member(tag: Word) -> Word:
    return (tag << 1).differs(0)


def is_crowded(fill: Word, mask: Word) -> Word:
    return fill * 5 >= mask * 3


def slots_for(room: Word) -> Word:
    """The least size of a table that is greater than `room`."""
    return room.like(1) << room.like(64) - room.at_least(LEAST_SLOTS - 1).leading_zeros()


def shuffled(hashed: Any) -> Any:
    """A member's share in the hash of a frozenset, for a word or for an array of hashes."""
    return (hashed ^ 89869747 ^ hashed << 16) * 3644798167


def finished_hash(total: Word, length: Word) -> Word:
    word = total ^ (length + 1) * 1927868237
    word = (word ^ word.shift_unsigned(11) ^ word.shift_unsigned(25)) * 69069 + 907133923
    return word.equals(-1).choose(590923713, word)


def frozen_hash(code: Context, value: Value) -> Word:
    """Python's hash of the frozenset that equals a set."""
    header = Header(convert(code, value, typ := value.type.general(code.constants)).word)
    assert isinstance(typ, Set)
    typ.require_form(code, ProbedSet())
    return finished_hash(header[TOTAL], header[LENGTH])


def count(header: Header, at: Word, tag: Word, change: int) -> None:
    """Note that the slot with this index has gained or lost a member."""
    header[LENGTH] += change
    header[OCCUPIED] ^= at.like(1) << (at & 63)
    header[TOTAL] ^= shuffled(~tag)


@contextmanager
def probing(code: Builder, mask: Word, tag: Word) -> Iterator[tuple[Word, Block]]:
    """Write a loop over the indexes that CPython tries for a tag: ten in a row if they fit, then a jump."""
    perturb, first = code.variable(~tag), code.variable(~tag & mask)
    index = code.variable(first.value)
    with code.loop() as end:
        yield (at := index.value), end
        last = first.value + LINEAR_PROBES
        is_linear = (at < last) & (last <= mask)
        perturb.value = is_linear.choose(perturb.value, perturb.value.shift_unsigned(PERTURB_SHIFT))
        first.value = is_linear.choose(first.value, first.value * 5 + 1 + perturb.value & mask)
        index.value = is_linear.choose(at + 1, first.value)


@contextmanager
def each_slot(
    code: Builder, header: Header, words: int, before_each: Callable[[], None] = lambda: None
) -> Iterator[Word]:
    """Write a loop over the slots that have members. It reads the header anew for each."""
    index = code.variable()
    with code.loop(rounds=None) as end:
        before_each()
        first, mask = index.value, header[MASK]
        ahead = (first < 64).choose(header[OCCUPIED].shift_unsigned(first & 63), 0)
        at = first + (mask < 64).choose(ahead.trailing_zeros(), 0)
        code.jump_if(at > mask, end)
        index.value, slot = at + 1, header[TABLE] + at * (8 * words)
        with code.when(is_member(slot.load())):
            yield slot


def place_members(code: Builder, words: int, source: Word, table: Word, mask: Word) -> None:
    """Put each member of a set into its first empty slot of a new table. Return `occupied`."""
    occupied, size = code.variable(), 8 * max(words, 1)
    with each_slot(code, Header(source), size // 8) as slot:
        with probing(code, mask, slot.load() if words else slot.load().load()) as (at, end):
            code.jump_if((new := table + at * size).load().equals(EMPTY), end)
        for offset in range(0, size, 8):
            (new + offset).store((slot + offset).load())
        occupied.value |= at.like(1) << (at & 63)
    code.finish(occupied.value)


def move_members(code: Builder, words: int, address: Word, table: Word, slots: Word) -> None:
    header = Header(address)
    header[OCCUPIED] = code.subroutine(sized(place_members, words), address, table, slots - 1)
    header[TABLE], header[MASK], header[FILL] = table, slots - 1, header[LENGTH]


def copy_members(code: Builder, words: int, address: Word, source: Word) -> None:
    """Fill an unused table. Members keep their slots if the tables are of one size, and have no dummies."""
    new, old = Header(address), Header(source)
    new[LENGTH], new[FILL], new[TOTAL] = old[LENGTH], old[LENGTH], old[TOTAL]
    with code.when(new[MASK].equals(old[MASK]) & old[FILL].equals(old[LENGTH])):
        code.move(new[TABLE], old[TABLE], (old[MASK] + 1) * (8 * max(words, 1)))
        new[OCCUPIED] = old[OCCUPIED]
        code.finish(0)
    new[OCCUPIED] = code.subroutine(sized(place_members, words), source, new[TABLE], new[MASK])
