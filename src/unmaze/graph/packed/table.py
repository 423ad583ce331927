"""The set of states that breadth-first search has seen: open addressing, a cache line to a bucket.

    rows    each state in the order found: │ packed key │ packed state │, or just one if they are the same

    slots of `Keys`       │ a key of one word, which is never 0 │      one cache miss for a look-up
    slots of `Numbers`    │ spare bits of the hash │ row number + 1 │  two, but for any key, in 32 bits

Whether a candidate is new cannot be guessed, so no branch here depends on it.
"""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...compiler.kinds.integers import MIXER
from ...compiler.machine import Code, Dead, Module, Word

AHEAD = 24
"""How many candidates ahead memory is fetched, so that the cache misses overlap."""
CACHED_SLOTS = 1 << 16


class Table(ABC):
    slot_bits: int

    def __init__(self, code: Code) -> None:
        self.code, self.lanes = code, 512 // self.slot_bits
        self.given = {name: code.register(name).load() for name, *_ in code.registers._fields_}

    @abstractmethod
    def probe(self, candidate: Word) -> tuple[Word, Word, Word]:
        """The candidate's slot, what that holds now, and whether the candidate is still of interest."""

    @abstractmethod
    def fill(self, candidate: Word, slot: Word, entry: Word, number: Word) -> None:
        """Write the slot, for a candidate that takes this number if it is new."""

    def sift(self) -> None:
        """Drop the candidates that are known, and return how many are left. It only reads the table."""
        kept = self.code.cell(0)
        with self.candidates() as candidate:
            _, _, is_wanted = self.probe(candidate)
            self.copy(candidate, self.row("candidates", kept.value), self.item("sources", kept.value))
            kept.value += is_wanted.resized(64)
        self.code.finish(kept.value)

    def insert(self) -> None:
        """Add the new candidates in order, and return the size of the table."""
        size = self.code.cell(self.given["size"])
        with self.candidates() as candidate:
            slot, entry, _ = self.probe(candidate)
            self.fill(candidate, slot, entry, size.value)
            parent = self.item("parents", size.value * self.given["has_parents"])
            self.copy(candidate, self.row("rows", size.value), parent)
            size.value += entry.equals(0).resized(64)
        self.code.finish(size.value)

    @contextmanager
    def candidates(self) -> Iterator[Word]:
        code = self.code
        with code.counting(self.given["count"]) as candidate:
            mixed = code.cell(0)
            with code.counting(self.given["key_words"]) as at:
                product = (mixed.value ^ (self.row("candidates", candidate) + at * 8).load()).resized(128) * (
                    MIXER % 2**64
                )
                mixed.value = (product ^ product >> 64).resized(64) * MIXER
            self.item("hashes", candidate, 8).store(mixed.value.shift_unsigned(32) | mixed.value << 32)
            with code.when(candidate < 2 * AHEAD):
                code.prefetch(self.slot(self.home(candidate)))
        count = self.given["count"]
        fetched = (self.given["mask"] < CACHED_SLOTS).choose(0, count)
        with code.counting(fetched.at_most(AHEAD)) as candidate:
            self.prefetch_row(candidate)
        with code.counting(count) as candidate:
            with code.when(candidate + AHEAD < fetched):
                code.prefetch(self.slot(self.home((candidate + 2 * AHEAD).at_most(count - 1))))
                self.prefetch_row(candidate + AHEAD)
            yield candidate

    def prefetch_row(self, candidate: Word) -> None:  # noqa: B027
        pass

    def row(self, array: str, number: Word) -> Word:
        return self.given[array] + number * self.given["row_words"] * 8

    def item(self, array: str, index: Word, size: int = 4) -> Word:
        return self.given[array] + index * size

    def hash_of(self, candidate: Word) -> Word:
        return self.item("hashes", candidate, 8).load()

    def home(self, candidate: Word) -> Word:
        return self.hash_of(candidate) & -self.lanes

    def slot(self, position: Word) -> Word:
        return self.item("slots", position & self.given["mask"], self.slot_bits // 8)

    def copy(self, candidate: Word, row: Word, source: Word) -> None:
        source.store(self.item("sources", candidate).load(32))
        with self.code.counting(self.given["row_words"]) as at:
            (row + at * 8).store((self.row("candidates", candidate) + at * 8).load())

    def scan(self, bucket: Word, wanted: Word, compared: Word) -> Word:
        """The first lane of a bucket that is empty, or whose `compared` bits are `wanted`; else `lanes`."""
        code, lane = self.code, f"i{self.slot_bits}"
        vector = f"<{self.lanes} x {lane}>"

        def spread(word: Word) -> Word:
            one = code.emit(0, f"insertelement {vector} poison, {word.resized(self.slot_bits).typed}, i32 0")
            return code.emit(
                0, f"shufflevector {vector} {one}, {vector} poison, <{self.lanes} x i32> zeroinitializer"
            )

        entries = code.emit(0, f"load {vector}, {self.slot(bucket).pointer}, align 4")
        masked = code.emit(0, f"and {vector} {entries}, {spread(compared)}")
        matches = code.emit(0, f"icmp eq {vector} {masked}, {spread(wanted)}")
        empties = code.emit(0, f"icmp eq {vector} {entries}, zeroinitializer")
        stops = code.emit(0, f"or <{self.lanes} x i1> {matches}, {empties}")
        return code.emit(self.lanes, f"bitcast <{self.lanes} x i1> {stops} to i{self.lanes}").count_bits(
            "cttz"
        )


class Keys(Table):
    slot_bits = 64

    def __init__(self, code: Code, has_key: bool) -> None:
        super().__init__(code)
        self.given |= {"key_words": code.word(1)} | ({} if has_key else {"row_words": code.word(1)})

    def probe(self, candidate: Word) -> tuple[Word, Word, Word]:
        position, key = self.code.cell(self.home(candidate)), self.row("candidates", candidate).load()
        with self.code.loop() as ended:
            lane = self.scan(position.value, key, self.code.word(-1))
            position.value += lane
            self.code.jump_if(lane < self.lanes, ended)
        entry = self.slot(position.value).load()
        return self.slot(position.value), entry, entry.equals(0)

    def fill(self, candidate: Word, slot: Word, entry: Word, number: Word) -> None:
        slot.store(self.row("candidates", candidate).load())


class Numbers(Table):
    """`insert` leaves each candidate's number in `hashes`, and `sift` keeps those from `counted_from` on."""

    slot_bits = 32

    def tag(self, candidate: Word) -> Word:
        return self.hash_of(candidate).shift_unsigned(32) & ~self.given["mask"]

    def first_stop(self, candidate: Word) -> Word:
        return self.home(candidate) + self.scan(
            self.home(candidate), self.tag(candidate), ~self.given["mask"]
        )

    def prefetch_row(self, candidate: Word) -> None:
        likely = self.slot(self.first_stop(candidate)).load(32).resized(64) & self.given["mask"]
        self.code.prefetch(self.row("rows", (likely - 1).at_least(0)))

    def insert(self) -> None:
        """Most rows are one word, and code for just those has no inner loops."""
        given = self.given
        with self.code.when(given["row_words"].equals(1)):
            self.given = given | dict.fromkeys(["key_words", "row_words"], self.code.word(1))
            super().insert()
        self.given = given
        super().insert()

    def probe(self, candidate: Word) -> tuple[Word, Word, Word]:
        code, mask = self.code, self.given["mask"]
        position = code.cell(self.first_stop(candidate))
        with code.loop() as ended:
            entry = self.slot(position.value).load(32).resized(64)
            number = (entry & mask) - 1
            tagged = (entry & ~mask).equals(self.tag(candidate)) & entry.differs(0)
            ours, theirs = self.row("candidates", candidate), self.row("rows", tagged.choose(number, 0))
            difference = code.cell((~tagged).resized(64))
            with code.counting(self.given["key_words"]) as at:
                difference.value |= (ours + at * 8).load() ^ (theirs + at * 8).load()
            code.jump_if((difference.value * entry.differs(0).resized(64)).equals(0), ended)
            position.value += 1
        return self.slot(position.value), entry, ~number.below(self.given["counted_from"])

    def find(self) -> None:
        """Return the number of the first candidate, or -1."""
        with self.candidates() as candidate:
            self.code.finish((self.probe(candidate)[1] & self.given["mask"]) - 1)

    def fill(self, candidate: Word, slot: Word, entry: Word, number: Word) -> None:
        entry = entry.equals(0).choose(self.tag(candidate) | number + 1, entry)
        slot.store(entry.resized(32))
        self.item("hashes", candidate, 8).store((entry & self.given["mask"]) - 1)


def write_table(
    module: Module, registers: type[ctypes.Structure], has_key: bool, needs_numbers: bool
) -> None:
    """The functions `sift32` and `insert32` on `Numbers`; and either `find32`, or the same two on `Keys`."""
    for step in Table.sift, Table.insert:
        with suppress(Dead):
            step(Numbers(Code(module, f"{step.__name__}32", registers)))
        if not needs_numbers:
            with suppress(Dead):
                step(Keys(Code(module, f"{step.__name__}64", registers), has_key))
    if needs_numbers:
        with suppress(Dead):
            Numbers(Code(module, "find32", registers)).find()
