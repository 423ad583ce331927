"""Sorting in a whole call. It makes CPython's very comparisons, so the order need not be total.

The sort is one subroutine, which knows no type: it sorts the indexes of the ranks. Whenever it needs a
comparison it returns, and its caller calls it again with the answer. So all its variables are in memory.
Tim Peters describes the method in CPython's `Objects/listsort.txt`.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cmp_to_key
from itertools import count
from operator import lt
from typing import NamedTuple
from zlib import crc32

from ..context import Context
from ..ir import Builder, Operand, Unreachable, Word
from ..types.base import Value, primitive
from ..types.comparisons import order
from ..types.known import NONE
from ..types.lists import changing
from ..types.sequences import view
from .inspection import is_ranked

LEAST_GALLOP = 7
VARIABLES, RUN_WORDS, MOST_RUNS = 24, 3, 40
"""The words for the variables, and then the stack of runs: │ start │ length │ power │."""


class Version(NamedTuple):
    descends_through_ties: bool
    varies_least_run: bool


VERSIONS = {
    198341841: Version(False, False),
    2362858640: Version(True, False),
    2104540351: Version(True, True),
}
"""The ways of Python 3.11, 3.13 and 3.15, by what `sample_comparisons` gives."""


@cache
def sample_comparisons() -> int:
    """A checksum of the comparisons that this Python makes, on a list that has runs and ties."""
    made = list[int]()

    def compare(a: int, b: int) -> int:
        made.extend((a, b))
        return a // 3 - b // 3

    sample = [*range(30, 0, -1), *range(90), *(at * at % 101 for at in range(75))]
    sample.sort(key=cmp_to_key(compare))
    return crc32(bytes(made))


class Cell:
    """A variable in memory."""

    def __init__(self, address: Word) -> None:
        self.address = address

    @property
    def value(self) -> Word:
        return self.address.load()

    @value.setter
    def value(self, word: Operand) -> None:
        self.address.store(word)


class State:
    """The variables that the sort shares with its caller. `items` has room for half as many again."""

    def __init__(self, address: Word) -> None:
        self.address, self.offsets = address, count(0, 8)
        self.resumes_at, self.items, self.length, self.left, self.right = self.cells(5)

    def cells(self, number: int) -> list[Cell]:
        return [Cell(self.address + next(self.offsets)) for _ in range(number)]


class Sorter(State):
    """Writes the subroutine. A position in the list is an address, and a length is in bytes."""

    def __init__(self, code: Builder, address: Word, answer: Word) -> None:
        super().__init__(address)
        self.code, self.answer = code, answer.differs(0)
        self.version = VERSIONS.get(sample_comparisons(), Version(False, False))
        self.low, self.high, self.pivot, self.step, self.direction = self.cells(5)
        self.start, self.run, self.ties, self.depth, self.power, self.spare, self.gallops_at = self.cells(7)
        self.a, self.b, self.a_left, self.b_left, self.a_wins, self.b_wins, self.target = self.cells(7)
        start = code.new_block()
        self.resumptions, code.here = code.switch(self.resumes_at.value, start), start

    def is_less(self, left: Word, right: Word) -> Word:
        """Ask the caller. No word from before may be used afterwards."""
        code, onward = self.code, self.code.new_block()
        self.left.value, self.right.value = left, right
        self.resumes_at.value = self.resumptions.add_successor(onward)
        with suppress(Unreachable):
            code.finish(1)
        code.here = onward
        return self.answer

    def sort(self) -> None:
        """Find each run, and merge those on the stack as the powersort policy says."""
        code, start, run, depth = self.code, self.start, self.run, self.depth
        start.value, depth.value, self.spare.value, self.gallops_at.value = (
            self.items.value,
            0,
            0,
            LEAST_GALLOP,
        )
        with code.loop():
            run.value = self.power.value = 0
            with code.when(self.remaining() > 0):
                self.find_run()
                self.extend_run(self.least_run().at_most(self.remaining()))
                with code.when(depth.value > 0):
                    self.find_power()
            with code.loop() as settled:
                code.jump_if(depth.value < 2, settled)
                code.jump_if(self.stacked(depth.value - 2)[2].value <= self.power.value, settled)
                third, last = self.stacked((depth.value - 3).at_least(0)), self.stacked(depth.value - 1)
                is_lower = run.value.equals(0) & (depth.value > 2) & (third[1].value < last[1].value)
                self.merge_at(depth.value - 2 - is_lower.resized(64))
            with code.when(run.value.equals(0)):
                code.finish(0)
            self.stacked((depth.value - 1).at_least(0))[2].value = self.power.value
            for cell, word in zip(self.stacked(depth.value), [start.value, run.value, 1]):
                cell.value = word
            depth.value, start.value = depth.value + 1, start.value + run.value

    def remaining(self) -> Word:
        return self.items.value + self.length.value - self.start.value

    def stacked(self, index: Word) -> list[Cell]:
        return [Cell(self.address + (index * RUN_WORDS + (VARIABLES + at)) * 8) for at in range(RUN_WORDS)]

    def least_run(self) -> Word:
        length = self.length.value >> 3
        shift = (length.like(64) - (length >> 6).leading_zeros()).at_least(0)
        rest = (length.like(1) << shift) - 1
        total = length + (self.spare.value if self.version.varies_least_run else rest)
        self.spare.value = total & rest
        return total >> shift << 3

    def find_power(self) -> None:
        """The depth, in a perfectly balanced tree of merges, of the boundary before the new run."""
        code, (start, length, _), whole = self.code, self.stacked(self.depth.value - 1), self.length.value
        a = code.variable((start.value - self.items.value) * 2 + length.value)
        b = code.variable(a.value + length.value + self.run.value)
        with code.loop() as end:
            self.power.value += 1
            code.jump_if((a.value < whole) & (b.value >= whole), end)
            taken = (a.value >= whole).choose(whole, 0)
            a.value, b.value = a.value - taken << 1, b.value - taken << 1

    # Runs

    def item(self, offset: Operand) -> Word:
        return (self.start.value + offset).load()

    def is_next_smaller(self) -> Word:
        return self.is_less(self.item(self.run.value), self.item(self.run.value - 8))

    def scan(self, goes_on: Callable[[], Word]) -> None:
        with self.code.loop() as end:
            self.code.jump_if(self.run.value >= self.remaining(), end)
            self.code.jump_if(~goes_on(), end)
            self.run.value += 8

    def reverse(self, length: Word) -> None:
        """Reverse the last items of the run."""
        end = self.start.value + self.run.value
        with self.code.counting(length >> 4) as at:
            first, last = end - length + at * 8, end - 8 - at * 8
            item = first.load()
            first.store(last.load())
            last.store(item)

    def find_run(self) -> None:
        code, run, ties = self.code, self.run, self.ties
        run.value = 8
        self.scan(lambda: ~self.is_next_smaller())
        with code.block() as end:
            code.jump_if(run.value.equals(self.remaining()), end)
            if not self.version.descends_through_ties:
                code.jump_if(run.value > 8, end)
                run.value = 16
                self.scan(self.is_next_smaller)
                self.reverse(run.value)
                code.jump(end)
            with code.when(run.value > 8):
                code.jump_if(self.is_less(self.item(0), self.item(run.value - 8)), end)
                self.reverse(run.value)
            run.value, ties.value = run.value + 8, 8
            with code.loop() as descended:
                code.jump_if(run.value >= self.remaining(), descended)
                with code.block() as onward:
                    with code.when(self.is_next_smaller()):
                        self.reverse(ties.value)  # twice in all, so that ties keep their order
                        ties.value = 0
                        code.jump(onward)
                    code.jump_if(self.is_less(self.item(run.value - 8), self.item(run.value)), descended)
                run.value, ties.value = run.value + 8, ties.value + 8
            self.reverse(ties.value)
            self.reverse(run.value)
            self.scan(lambda: ~self.is_next_smaller())

    def bisect(self, goes_before: Callable[[Word], Word]) -> None:
        """Narrow `low` and `high` to the first position whose item does not go before the pivot."""
        low, high = self.low, self.high

        def middle() -> Word:
            return low.value + (high.value - low.value >> 4 << 3)

        with self.code.loop() as end:
            self.code.jump_if(low.value >= high.value, end)
            is_before, at = goes_before(middle().load()), middle()
            low.value, high.value = is_before.choose(at + 8, low.value), is_before.choose(high.value, at)

    def is_not_above(self, item: Word) -> Word:
        return ~self.is_less(self.pivot.value, item)

    def is_below(self, item: Word) -> Word:
        return self.is_less(item, self.pivot.value)

    def extend_run(self, length: Word) -> None:
        code, run = self.code, self.run
        self.target.value = length
        with code.loop() as end:
            code.jump_if(run.value >= self.target.value, end)
            self.low.value, self.high.value = self.start.value, self.start.value + run.value
            self.pivot.value = self.item(run.value)
            self.bisect(self.is_not_above)
            code.move(self.low.value + 8, self.low.value, self.start.value + run.value - self.low.value)
            self.low.value.store(self.pivot.value)
            run.value += 8

    # Merging

    def gallop(self, pivot: Word, near: Cell, length: Cell, goes_before: Callable[[Word], Word]) -> Word:
        """The length of what a merge takes before the pivot, of a run that it reads from `near`."""
        code, step = self.code, self.step

        def at(offset: Word) -> Word:
            return near.value + offset * self.direction.value

        self.pivot.value, self.low.value, step.value = pivot, -8, 0
        with code.loop() as end:
            code.jump_if(step.value >= length.value, end)
            is_before = goes_before(at(step.value).load())
            code.jump_if(is_before.differs(self.direction.value > 0), end)
            self.low.value, step.value = step.value, step.value * 2 + 8
        is_forward, passed, stop = (
            self.direction.value > 0,
            at(self.low.value),
            at(step.value.at_most(length.value)),
        )
        self.low.value, self.high.value = is_forward.choose(passed, stop) + 8, is_forward.choose(stop, passed)
        self.bisect(goes_before)
        return (self.direction.value > 0).choose(self.low.value - near.value, near.value + 8 - self.low.value)

    def merge_at(self, index: Word) -> None:
        """Merge two runs of the stack, leaving out the ends that are already in place."""
        code, a, b, a_left, b_left = self.code, self.a, self.b, self.a_left, self.b_left
        first, second, third = (self.stacked(index + at) for at in range(3))
        a.value, a_left.value, b.value, b_left.value = (cell.value for cell in (*first[:2], *second[:2]))
        first[1].value += b_left.value
        for cell, later in zip(second, third):
            cell.value = later.value
        self.depth.value, self.direction.value = self.depth.value - 1, 1
        with code.block() as end:
            placed = self.gallop(b.value.load(), a, a_left, self.is_not_above)
            a.value, a_left.value = a.value + placed, a_left.value - placed
            code.jump_if(a_left.value.equals(0), end)
            self.direction.value, last, b.value = -1, (b.value - 8).load(), b.value + b_left.value - 8
            placed = self.gallop(last, b, b_left, self.is_below)
            b_left.value -= placed
            code.jump_if(b_left.value.equals(0), end)
            self.begin_merge()
            self.merge()

    def begin_merge(self) -> None:
        """Copy the shorter run aside. The merge goes forwards if that is the first, and else backwards."""
        a, a_left, b_left = self.a.value, self.a_left.value, self.b_left.value
        is_forward, b, aside = a_left <= b_left, a + a_left, self.items.value + self.length.value
        self.code.move(aside, is_forward.choose(a, b), a_left.at_most(b_left))
        self.direction.value = is_forward.choose(1, -1)
        self.a.value, self.b.value = is_forward.choose(aside, b - 8), is_forward.choose(b, aside + b_left - 8)
        self.target.value = is_forward.choose(a, b + b_left - 8)

    def take(self, is_a: Word, length: Word) -> None:
        """Move the next items of one run to the target."""
        step, source = length * self.direction.value, is_a.choose(self.a.value, self.b.value)
        if length.constant == 8:
            self.target.value.store(source.load())
        else:
            back = (step < 0).choose(step + 8, 0)
            self.code.move(self.target.value + back, source + back, length)
        self.target.value += step
        for near, left, is_taken in (self.a, self.a_left, is_a), (self.b, self.b_left, ~is_a):
            near.value += is_taken.choose(step, 0)
            left.value -= is_taken.choose(length, 0)

    def merge(self) -> None:
        code, a_wins, b_wins, limit = self.code, self.a_wins, self.b_wins, self.gallops_at
        one, yes, no = code.word(8), code.test(True), code.test(False)
        with code.block() as end:

            def take(is_a: Word, length: Word) -> None:
                """The last item that is aside goes last of all, so it needs no comparison."""
                self.take(is_a, length)
                is_forward, a_left, b_left = self.direction.value > 0, self.a_left.value, self.b_left.value
                code.jump_if((a_left <= is_forward.choose(8, 0)) | (b_left <= is_forward.choose(0, 8)), end)

            take(self.direction.value < 0, one)
            with code.loop():
                a_wins.value = b_wins.value = 0
                with code.loop() as is_lopsided:
                    is_less = self.is_less(self.b.value.load(), self.a.value.load())
                    take(is_a := is_less.equals(self.direction.value < 0), one)
                    a_wins.value, b_wins.value = (
                        is_a.choose(a_wins.value + 8, 0),
                        is_a.choose(0, b_wins.value + 8),
                    )
                    code.jump_if(a_wins.value + b_wins.value >= limit.value * 8, is_lopsided)
                limit.value += 1
                with code.loop() as is_even:
                    limit.value = (limit.value - 1).at_least(1)
                    a_wins.value = self.gallop(self.b.value.load(), self.a, self.a_left, self.is_not_above)
                    take(yes, a_wins.value)
                    take(no, one)
                    b_wins.value = self.gallop(self.a.value.load(), self.b, self.b_left, self.is_below)
                    take(no, b_wins.value)
                    take(yes, one)
                    code.jump_if(a_wins.value.at_least(b_wins.value) < LEAST_GALLOP * 8, is_even)
                limit.value += 1
        for is_aside in no, yes:
            is_a = (self.direction.value > 0).equals(is_aside)
            self.take(is_a, is_a.choose(self.a_left.value, self.b_left.value))


def timsort(code: Builder, state: Word, answer: Word) -> None:
    """Go on with a sort. Return 1 to ask whether the rank `left` is less than `right`, and 0 at the end."""
    Sorter(code, state, answer).sort()


@primitive()
def sort_by(code: Context, target: Value, ranks: Value, reverse: Value, /) -> Value:
    """Sort a new list by the list of its items' ranks, which may be the same list."""
    items, keys, is_reversed = changing(code, target), view(code, ranks), reverse.truth(code)
    if sample_comparisons() not in VERSIONS and not is_ranked(code, keys.item):
        keys.item.refuse("sorting by {}, in this version of Python")

    def mirrored(index: Word) -> Word:
        return is_reversed.choose(items.length - 1 - index, index)

    with code.when(items.length > 1):
        state = State(code.on_stack(VARIABLES + RUN_WORDS * MOST_RUNS))
        indexes, answer = code.allocate(items.length + (items.length >> 1)), code.variable()
        state.resumes_at.value, state.items.value, state.length.value = 0, indexes, items.length * 8
        with code.counting(items.length) as at:
            (indexes + at * 8).store(mirrored(at))
        with code.loop() as end:
            code.spend_fuel()
            code.jump_if(code.subroutine(timsort, state.address, answer.value).equals(0), end)
            left, right = (keys.get(code, cell.value) for cell in (state.left, state.right))
            answer.value = order(code, lt, left, right).resized(64)
        before = items.copy(code)
        with code.counting(items.length) as at:
            items.set(code, mirrored(at), before.get(code, (indexes + at * 8).load()))
    return NONE
