"""Machine code for a table of fronts. A slot leads to its group's newest node, and links to the others.

slots     │ spare bits of the hash │ number + 1 │
rows      │ packed group │ packed state │
numbers   │ cost │ resources… │ and for a pending node the rest of a candidate's numbers
links     the number + 1 of the next node in the front; 0 for the last; `DOMINATED` for one that has left
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from ....compiler.backend.codegen import assembly_of
from ....compiler.backend.loader import Library
from ....compiler.ir import Block, Builder, Module, Op, Unreachable, Word
from ...packed.expander import GraphRegisters
from ...packed.table import NumberTable
from .expander import ESTIMATE, RANK, TYING_COST, is_beyond_cutoff

DOMINATED = 2**32 - 1
CHECKS, REMOVES = 1, 2
"""The bits of `mode` in `insert`: whether it drops dominated candidates, and the nodes that they dominate."""


class FrontTable(NumberTable):
    """Writes the operations on the table. The candidates' numbers are in `offered`."""

    def __init__(self, code: Builder, key_words: int, row_words: int, stored_words: int) -> None:
        super().__init__(code, key_words, row_words)
        if stored_words:
            self.given["stored_words"] = code.word(stored_words)

    def sift(self) -> None:
        """Drop the candidates that a node dominates, and return how many are left. It writes no node."""
        code, given, kept = self.code, self.given, self.code.variable(0)
        with self.candidates() as candidate, code.block() as dropped:
            self.drop_if_dominated(candidate, self.probe(candidate)[1] & given["mask"], dropped)
            with code.when(kept.value < candidate):
                self.copy(candidate, self.row("candidates", kept.value), self.item("sources", kept.value))
                self.copy_numbers(self.offered(kept.value), candidate, given["stored_words"] + 3)
            kept.value += 1
        code.finish(kept.value)

    def insert(self) -> None:
        """Add the candidates in order until the table has `places` nodes. Return how many were dealt with."""
        code, given = self.code, self.given
        size, head = code.variable(given["size"]), code.on_stack(1)
        with self.candidates() as candidate, code.block() as dropped:
            with code.when(size.value >= given["places"]):
                code.register("size").store(size.value)
                code.finish(candidate)
            estimate, rank = (self.from_end(candidate, at) for at in (ESTIMATE, RANK))
            code.jump_if(is_beyond_cutoff(code, estimate, rank), dropped)
            slot, entry, _ = self.probe(candidate)
            head.store((entry & given["mask"]).resized(32))
            with code.when((given["mode"] & CHECKS).differs(0)):
                self.drop_if_dominated(candidate, entry & given["mask"], dropped)
            with code.when((given["mode"] & REMOVES).differs(0)):
                self.remove_dominated(candidate, head)
            self.copy(candidate, self.row("rows", size.value), self.item("parents", size.value))
            for words in given["stored_words"], given["stored_words"] + 3:  # a known length is quicker
                with code.when(given["number_words"].equals(words)):
                    self.copy_numbers(self.numbers(size.value), candidate, words)
            self.lead(size.value, candidate, slot, head.load(32))
            size.value += 1
        code.register("size").store(size.value)
        code.finish(given["count"])

    def relink(self) -> None:
        """Put back in their fronts the candidates, which are the table's own rows from `size` on."""
        code, given = self.code, self.given
        with self.candidates() as candidate:
            number = given["size"] + candidate
            with code.when(self.item("links", number).load(32).differs(DOMINATED)):
                slot, entry, _ = self.probe(candidate)
                self.lead(number, candidate, slot, (entry & given["mask"]).resized(32))
        code.finish(0)

    def lead(self, number: Word, candidate: Word, slot: Word, rest: Word) -> None:
        self.item("links", number).store(rest)
        slot.store((self.tag(candidate) | number + 1).resized(32))

    def drop_if_dominated(self, candidate: Word, head: Word, dropped: Block) -> None:
        code, link, tying_cost = self.code, self.code.variable(head), self.from_end(candidate, TYING_COST)
        with code.loop() as ended:
            code.jump_if(link.value.equals(0), ended)
            theirs = self.numbers(link.value - 1)
            with self.when_no_worse(theirs, self.offered(candidate), tying_cost):
                code.jump(dropped)
            link.value = self.item("links", link.value - 1).load(32).resized(64)

    def remove_dominated(self, candidate: Word, head: Word) -> None:
        code, place = self.code, self.code.variable(head)
        with code.loop() as ended, code.block() as onward:
            number = place.value.load(32).resized(64) - 1
            code.jump_if(number < 0, ended)
            theirs, link = self.numbers(number), self.item("links", number)
            with self.when_no_worse(self.offered(candidate), theirs, theirs.load()):
                place.value.store(link.load(32))
                link.store(code.word(DOMINATED, 32))
                code.jump(onward)
            place.value = link

    @contextmanager
    def when_no_worse(self, numbers: Word, others: Word, other_cost: Word) -> Iterator[None]:
        code = self.code
        with code.block() as worse:
            code.jump_if(code.emit(Op.FGT, 1, numbers.load(), other_cost), worse)
            with code.counting(self.given["stored_words"], 1) as at:
                code.jump_if(code.emit(Op.FGT, 1, (numbers + at * 8).load(), (others + at * 8).load()), worse)
            yield

    def prefetch_row(self, candidate: Word) -> None:
        likely = (self.slot(self.first_stop(candidate)).load(32).resized(64) & self.given["mask"]) - 1
        number = likely.at_least(0)
        for address in self.row("rows", number), self.numbers(number), self.item("links", number):
            self.code.prefetch(address)

    def numbers(self, number: Word) -> Word:
        return self.given["numbers"] + number * self.given["number_words"] * 8

    def offered(self, candidate: Word) -> Word:
        return self.given["offered"] + candidate * (self.given["stored_words"] + 3) * 8

    def from_end(self, candidate: Word, at: int) -> Word:
        return (self.offered(candidate + 1) + 8 * at).load()

    def copy_numbers(self, target: Word, candidate: Word, words: Word) -> None:
        with self.code.counting(words) as at:
            (target + at * 8).store((self.offered(candidate) + at * 8).load())


@cache
def front_operations(key_words: int, row_words: int, stored_words: int) -> Library:
    """Compile the operations, for rows and numbers of these sizes. A size of 0 is read at run time."""
    module = Module()
    for name in "sift", "insert", "relink":
        with suppress(Unreachable):
            getattr(
                FrontTable(Builder(module, name, GraphRegisters), key_words, row_words, stored_words), name
            )()
    return Library(assembly_of(module))
