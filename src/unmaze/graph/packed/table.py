"""The hash table of a packed space's states. It uses open addressing, and each bucket is one cache line.

    rows    each state in the order found: │ packed key │ packed state │, or one part if they are the same

    slots of `KeyTable`       │ a key of one word, which is never 0 │      one cache miss for a look-up
    slots of `NumberTable`    │ spare bits of the hash │ row number + 1 │  two misses; 32 bits, for any key

The CPU cannot predict whether a candidate is new, so no branch here depends on it. A probe wraps round within
a *block* of slots, so threads that own different blocks can write at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from ...compiler.backend.codegen import assembly_of
from ...compiler.backend.loader import Library
from ...compiler.ir import Builder, Module, Operand, Unreachable, Word
from ...compiler.types.integers import MIXER
from .expander import GraphRegisters

AHEAD = 24
"""How many candidates ahead memory is fetched, so that the cache misses overlap."""
CACHED_SLOTS = 1 << 16
BLOCK = 1 << 12


class StateTable(ABC):
    """Writes the machine code for the operations on the hash table."""

    slot_bits: int

    def __init__(self, code: Builder, key_words: int, row_words: int) -> None:
        self.code, self.lanes = code, 512 // self.slot_bits
        self.given = {name: code.register(name).load() for name, *_ in code.registers._fields_}
        known = {"key_words": key_words, "row_words": row_words}
        self.given |= {name: code.word(words) for name, words in known.items() if words}

    @abstractmethod
    def probe(self, candidate: Word) -> tuple[Word, Word, Word]:
        """The candidate's slot, the entry that is in it now, and whether `sift` should keep the candidate."""

    @abstractmethod
    def fill(self, candidate: Word, slot: Word, entry: Word, number: Word) -> None:
        """Write the slot, for a candidate that takes this number if it is new."""

    def sift(self) -> None:
        """Drop the candidates that are known, and return how many are left. It only reads the table."""
        kept = self.code.variable(0)
        with self.candidates() as candidate:
            _, _, is_wanted = self.probe(candidate)
            self.copy(candidate, self.row("candidates", kept.value), self.item("sources", kept.value))
            kept.value += is_wanted.resized(64)
        self.code.finish(kept.value)

    def insert(self) -> None:
        """Add the new candidates in order, and return the size of the table."""
        size = self.code.variable(self.given["size"])
        with self.candidates() as candidate:
            slot, entry, _ = self.probe(candidate)
            self.fill(candidate, slot, entry, size.value)
            parent = self.item("parents", size.value * self.given["has_parents"])
            self.copy(candidate, self.row("rows", size.value), parent)
            size.value += entry.equals(0).resized(64)
        self.code.finish(size.value)

    def claim(self) -> None:
        """Give a slot to each of the `rows` that hashes to a block from `own_from` up to `own_to`.

        The rows come in `pieces` of │ first │ count │ new │. A row that equals an earlier one is left out.
        Each row's byte in `flags` says whether it is new, and each piece's `new` counts its new rows.
        """
        code, given = self.code, self.given
        with code.counting(given["piece_count"]) as at:
            piece, own, new = given["pieces"] + at * 24, code.variable(0), code.variable(0)
            with code.counting(piece.load() + (piece + 8).load(), piece.load()) as number:
                self.copy_row(self.row("candidates", own.value), self.row("rows", number))
                self.item("sources", own.value).store(number.resized(32))
                place = (self.hash(self.row("rows", number)) & given["mask"]) - given["own_from"]
                own.value += place.below(given["own_to"] - given["own_from"]).resized(64)
            with self.candidates(own.value) as candidate:
                number = self.item("sources", candidate).load(32).resized(64)
                slot, entry, _ = self.probe(candidate)
                self.fill(candidate, slot, entry, number)
                new.value += entry.equals(0).resized(64)
                with code.when(given["flags"].differs(0)):
                    self.item("flags", number, 1).store(entry.equals(0).resized(8))
            (piece + 16).store(new.value)
        code.finish(0)

    def place(self) -> None:
        """Copy the candidates whose `flags` are set to the rows from `size` on. No other row is written."""
        code, kept = self.code, self.code.variable(0)
        with code.counting(self.given["count"]) as candidate:
            self.item("hashes", kept.value, 8).store(candidate)
            kept.value += self.item("flags", candidate, 1).load(8).resized(64)
        with code.counting(kept.value) as at:
            number, candidate = self.given["size"] + at, self.item("hashes", at, 8).load()
            self.copy_row(self.row("rows", number), self.row("candidates", candidate))
            with code.when(self.given["has_parents"].differs(0)):
                self.item("parents", number).store(self.item("sources", candidate).load(32))
        code.finish(0)

    def hash(self, row: Word) -> Word:
        mixed = self.code.variable(0)
        with self.code.counting(self.given["key_words"]) as at:
            product = (mixed.value ^ (row + at * 8).load()).resized(128) * (MIXER % 2**64)
            mixed.value = (product ^ product >> 64).resized(64) * MIXER
        return mixed.value.shift_unsigned(32) | mixed.value << 32

    @contextmanager
    def candidates(self, count: Word | None = None, reads_rows: bool = True) -> Iterator[Word]:
        code, count = self.code, self.given["count"] if count is None else count
        with code.counting(count) as candidate:
            self.item("hashes", candidate, 8).store(self.hash(self.row("candidates", candidate)))
            with code.when(candidate < 2 * AHEAD):
                code.prefetch(self.slot(self.home(candidate)))
        fetched = (self.given["mask"] < CACHED_SLOTS).choose(0, count)
        prefetch_row = self.prefetch_row if reads_rows else lambda candidate: None
        with code.counting(fetched.at_most(AHEAD)) as candidate:
            prefetch_row(candidate)
        with code.counting(count) as candidate:
            with code.when(candidate + AHEAD < fetched):
                code.prefetch(self.slot(self.home((candidate + 2 * AHEAD).at_most(count - 1))))
                prefetch_row(candidate + AHEAD)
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
        self.copy_row(row, self.row("candidates", candidate))

    def copy_row(self, target: Word, row: Word) -> None:
        with self.code.counting(self.given["row_words"]) as at:
            (target + at * 8).store((row + at * 8).load())

    def further(self, position: Word, slots: Operand) -> Word:
        return position & -BLOCK | position + slots & BLOCK - 1

    def scan(self, bucket: Word, wanted: Word, compared: Word) -> Word:
        """The first lane of a bucket that is empty, or whose `compared` bits are `wanted`; else `lanes`."""
        bits = self.slot_bits
        return self.code.scan(self.slot(bucket), wanted.resized(bits), compared.resized(bits))


class KeyTable(StateTable):
    """A table whose slots hold the keys themselves, each of one word."""

    slot_bits = 64

    def probe(self, candidate: Word) -> tuple[Word, Word, Word]:
        position, key = self.code.variable(self.home(candidate)), self.row("candidates", candidate).load()
        with self.code.loop() as ended:
            lane = self.scan(position.value, key, self.code.word(-1))
            position.value = self.further(position.value, lane)
            self.code.jump_if(lane < self.lanes, ended)
        entry = self.slot(position.value).load()
        return self.slot(position.value), entry, entry.equals(0)

    def fill(self, candidate: Word, slot: Word, entry: Word, number: Word) -> None:
        slot.store(self.row("candidates", candidate).load())


class NumberTable(StateTable):
    """A table whose slots hold row numbers.

    `insert` leaves each candidate's number in `hashes`. `sift` keeps the known candidates too, if their
    numbers are `counted_from` or higher.
    """

    slot_bits = 32

    def tag(self, candidate: Word) -> Word:
        return self.hash_of(candidate).shift_unsigned(32) & ~self.given["mask"]

    def first_stop(self, candidate: Word) -> Word:
        home = self.home(candidate)
        return self.further(home, self.scan(home, self.tag(candidate), ~self.given["mask"]))

    def prefetch_row(self, candidate: Word) -> None:
        likely = self.slot(self.first_stop(candidate)).load(32).resized(64) & self.given["mask"]
        self.code.prefetch(self.row("rows", (likely - 1).at_least(0)))

    def probe(self, candidate: Word) -> tuple[Word, Word, Word]:
        code, mask = self.code, self.given["mask"]
        position = code.variable(self.first_stop(candidate))
        with code.loop() as ended:
            entry = self.slot(position.value).load(32).resized(64)
            number = (entry & mask) - 1
            tagged = (entry & ~mask).equals(self.tag(candidate)) & entry.differs(0)
            ours, theirs = self.row("candidates", candidate), self.row("rows", tagged.choose(number, 0))
            difference = code.variable((~tagged).resized(64))
            with code.counting(self.given["key_words"]) as at:
                difference.value |= (ours + at * 8).load() ^ (theirs + at * 8).load()
            code.jump_if((difference.value * entry.differs(0).resized(64)).equals(0), ended)
            position.value = self.further(position.value, 1)
        return self.slot(position.value), entry, ~number.below(self.given["counted_from"])

    def number_of(self, candidate: Word) -> Word:
        return (self.probe(candidate)[1] & self.given["mask"]) - 1

    def find(self) -> None:
        """Leave each candidate's number in `hashes`, or -1. It only reads the table."""
        with self.candidates() as candidate:
            self.item("hashes", candidate, 8).store(self.number_of(candidate))
        self.code.finish(0)

    def mark(self) -> None:
        """Set the byte in `flags` of each row that equals a candidate.

        Few candidates match, so first keep those that one scan of a bucket does not rule out, with their
        indices as `sources`. Return how many were kept, and leave their numbers as `find` does.
        """
        code, kept = self.code, self.code.variable(0)
        with self.candidates(reads_rows=False) as candidate:
            lane = self.scan(self.home(candidate), self.tag(candidate), ~self.given["mask"])
            entry = self.slot(self.home(candidate) + lane.at_most(self.lanes - 1)).load(32)
            self.copy_row(self.row("candidates", kept.value), self.row("candidates", candidate))
            self.item("sources", kept.value).store(candidate.resized(32))
            kept.value += entry.differs(0).resized(64)
        with self.candidates(kept.value) as candidate:
            number, result = self.number_of(candidate), self.item("hashes", candidate, 8)
            (number < 0).choose(result, self.item("flags", number, 1)).store(code.word(1, 8))
            result.store(number)
        code.finish(kept.value)

    def fill(self, candidate: Word, slot: Word, entry: Word, number: Word) -> None:
        entry = entry.equals(0).choose(self.tag(candidate) | number + 1, entry)
        slot.store(entry.resized(32))
        self.item("hashes", candidate, 8).store((entry & self.given["mask"]) - 1)


@cache
def table_step(name: str, slot_bytes: int, key_words: int, row_words: int) -> Library:
    """Compile one operation on the table, for rows of these sizes. A size of 0 is read at run time."""
    code = Builder(module := Module(), name, GraphRegisters)
    with suppress(Unreachable):
        getattr((KeyTable if slot_bytes == 8 else NumberTable)(code, key_words, row_words), name)()
    return Library(assembly_of(module))


def write_insert(module: Module) -> None:
    """Write `insert`, for compiled code to call. Most rows are one word, and get code with no inner loops."""
    code = Builder(module, "insert", GraphRegisters)
    with suppress(Unreachable):
        with code.when(code.register("row_words").load().equals(1)):
            NumberTable(code, 1, 1).insert()
        NumberTable(code, 0, 0).insert()
