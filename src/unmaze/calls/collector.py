"""The allocator and the garbage collector of whole calls, written in the IR.

The collector is conservative, marks and sweeps, and moves nothing. Any word that points into a block keeps
it, if the word is on the stack, in the call's registers, in one of the roots or in a block that is kept.

The heap is a row of pages, and a *span* is some adjacent pages. A span has cells of one size class, or else
one large block. Compiled code takes cells from a run of free ones, by raising the `top` of their class, and
calls `refill` at the run's end. The marks of the last collection say where the next run is.

    page table    │ the span's first page │ a cell's words, or 0 if free │ 2**32 / a cell's bytes │ link │
    marks         a bit for each word of the heap, which is set for the first word of a live cell
    grey stack    │ start │ end │ of each range that is still to be scanned

The table's fields have 32 bits. The reciprocal has one more bit below it, which says that the span's blocks
are leaves: they hold no addresses. The link of a span leads to the next of its class that has free cells.
That of a free page says whether the page has been written to.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..compiler.ir import Builder, Op, Operand, Word
from ..compiler.whole_call import EXACT_WORDS, NAMES, SIZE_CLASSES, Request, Runtime, SizeClass

PAGE_BITS, ENTRY_BYTES = 12, 16
FIRST, WORDS, RECIPROCAL, LINK = range(0, ENTRY_BYTES, 4)
SPAN_PAGES, LARGEST_CELL = 8, 512
"""The pages of a span of cells, and the words of the largest cell."""
SPAN_BYTES = SPAN_PAGES << PAGE_BITS
RUN_BITS = 11
"""A run has under 2**12 bytes. It is paid for at once, so longer ones of many sizes would use up a budget."""
MOST_WORDS = (1 << 32) - 4096
SLACK = 128
"""Optimized code may keep only an address this far outside a block, such as that of its item -1."""
CHUNK = 4096
"""The bytes of a range that are scanned at a time."""
WAITING = 16
LEAST_BUDGET, AMPLE_BUDGET = 1 << 19, 24 << 20
"""The bytes that may be allocated between collections: if little is live, what a CPU's cache holds."""
LEAF_COST = 64
"""Marking a leaf, or sweeping one of its pages, takes no longer than scanning so many bytes."""
RETURNED_PAGES = 1 << 12
"""A dead block of so many pages goes back to the system."""
POISON = 0x5BAD_5BAD_5BAD_5BAD


def get(code: Builder, name: str) -> Word:
    return code.register(name).load()


def add(code: Builder, name: str, term: Operand) -> None:
    code.register(name).store(get(code, name) + term)


def call(code: Builder, name: str, *arguments: Operand) -> Word:
    """Call a function of the library. If it gives 0, the call has been abandoned, and so this one gives 0."""
    result = code.call_function(name, code.parameters[0], *arguments)
    with code.when(result.equals(0)):
        code.finish(0)
    return result


def request(code: Builder, what: Request, *arguments: Word) -> None:
    code.register("request").store(int(what))
    for at, word in enumerate(arguments):
        (code.register("operands") + 8 * at).store(word)
    call(code, "ask")


@contextmanager
def repeating(code: Builder, start: Word, stop: Word, step: Operand) -> Iterator[Word]:
    cursor = code.variable(start)
    with code.loop() as end:
        code.branch((at := cursor.value) >= stop, end)
        cursor.value = at + step
        yield at


class Page:
    """A page's entry in the table."""

    def __init__(self, code: Builder, number: Word, table: Word | None = None) -> None:
        self.code, self.entry = code, (get(code, "pages") if table is None else table) + number * ENTRY_BYTES

    def __getitem__(self, field: int) -> Word:
        return (self.entry + field).load(32).resized(64)

    def __setitem__(self, field: int, value: Operand) -> None:
        (self.entry + field).store(self.code.word(value).resized(32))


def pages_for(words: Word) -> Word:
    """The number of pages in a span whose cells are of this size."""
    return (words > LARGEST_CELL).choose(words * 8 + ((1 << PAGE_BITS) - 1) >> PAGE_BITS, SPAN_PAGES)


def size_class(code: Builder, words: Word, is_leaf: Word) -> tuple[Word, Word]:
    """The address of a size's class, and the words of its cells. Above the exact ones, 8 classes double."""
    shift = code.word(60) - (words.at_least(EXACT_WORDS + 1) - 1).leading_zeros()
    steps, is_exact = (words - 1 >> shift) + 1, words <= EXACT_WORDS
    number = is_exact.choose(words, shift * 8 + steps + (EXACT_WORDS - 23))
    address = code.register("classes") + (number + is_leaf * SIZE_CLASSES) * ctypes.sizeof(SizeClass)
    return address, is_exact.choose(words, steps << shift)


def fields(address: Word) -> list[Word]:
    return [address + at for at in range(0, ctypes.sizeof(SizeClass), 8)]


# Allocating


def refill(code: Builder, runtime: Word, asked: Word, is_leaf: Word) -> None:
    """Allocate a block of zeros, where compiled code could not."""
    with code.when(~asked.below(MOST_WORDS)):
        request(code, Request.HEAP, code.word(1 << 62))
    # A large block only spends the budget. So the collection comes once the block that it replaces is dead.
    with code.when(get(code, "budget") < 0):
        call(code, "collect")
    with code.when(asked > LARGEST_CELL):
        add(code, "budget", asked * -8)
        code.finish(call(code, "new_span", asked + SLACK // 4, is_leaf) + SLACK)
    address, words = size_class(code, asked, is_leaf)
    (top, end, span_end, spans), size = fields(address), words * 8
    with code.loop(), code.block() as again:
        with code.when((cell := top.load()) + size <= end.load()):
            top.store(cell + size)
            code.finish(cell)
        with code.when((start := end.load()) < span_end.load()):
            run = size << (size.leading_zeros() - (63 - RUN_BITS)).at_least(0)
            stop = next_marked(code, start, span_end.load().at_most(start + run))
            stop = get(code, "stress").equals(0).choose(stop, stop.at_most(start + size))
            code.clear(start, stop - start)
            add(code, "budget", start - stop)
            top.store(stop.equals(start).choose(start + size, start))
            end.store(stop.at_least(start + size))
            code.jump(again)
        with code.block() as found:
            with code.when((link := spans.load()).differs(0)):
                spans.store(Page(code, link - 1)[LINK])
                end.store(get(code, "heap") + (link - 1 << PAGE_BITS))
                code.jump(found)
            end.store(call(code, "new_span", words, is_leaf))
        top.store(end.load())
        span_end.store(end.load() + code.word(SPAN_BYTES).unsigned_quotient(size) * size)


def next_marked(code: Builder, start: Word, stop: Word) -> Word:
    """The address of the first live cell from `start` on, or `stop` if none comes sooner."""
    heap, address = get(code, "heap"), code.variable(start)
    with code.loop() as end:
        offset = address.value - heap
        bits = (get(code, "marks") + (offset >> 9 << 3)).load().shift_unsigned(offset >> 3 & 63)
        address.value = bits.equals(0).choose(
            (address.value | 511) + 1, address.value + bits.trailing_zeros() * 8
        )
        code.branch(bits.differs(0) | (address.value >= stop), end)
    return address.value.at_most(stop)


def new_span(code: Builder, runtime: Word, words: Word, is_leaf: Word) -> None:
    """Take the first free pages that suffice. Spans of like size share a cursor, which only goes forwards."""
    count, is_large = pages_for(words), words > LARGEST_CELL
    cursor = code.register("cursors") + (code.word(63) - count.leading_zeros()) * 8
    first, last, extent = code.variable(cursor.load()), code.variable(cursor.load()), get(code, "extent")
    with code.loop() as found:
        code.branch((last.value - first.value).equals(count) | (last.value >= extent), found)
        page = Page(code, last.value)
        last.value += 1
        with code.when(page[WORDS].differs(0)):
            first.value = last.value = page[FIRST] + pages_for(page[WORDS])
    start, stop = first.value, first.value + count
    with code.when(stop >= get(code, "committed_pages")):  # one more, since a scan may run past a span
        request(code, Request.HEAP, stop + 1 << PAGE_BITS)
    cursor.store(stop)
    code.register("extent").store(extent.at_least(stop))
    heap, reciprocal = get(code, "heap"), is_large.choose(0, code.word(1 << 29).unsigned_quotient(words) + 1)
    with code.counting(stop, start) as number:
        page = Page(code, number)
        with code.when(is_large & page[LINK].differs(0)):
            code.clear(heap + (number << PAGE_BITS), code.word(1 << PAGE_BITS))
        page[FIRST], page[WORDS], page[RECIPROCAL] = start, words, reciprocal * 2 + is_leaf
    code.finish(heap + (start << PAGE_BITS))


def relocate(code: Builder, runtime: Word, new: Word, old: Word, size: Word) -> None:
    """Move a growing list's items to a block that has just been allocated, and give their address.

    A large block that ends where the new one begins takes its pages instead, so no item is ever held twice.
    """
    heap = get(code, "heap")
    with code.block() as apart:
        code.branch((size <= SPAN_BYTES) | ~(old - heap).below(new - heap), apart)
        first, middle = old - heap >> PAGE_BITS, new - heap >> PAGE_BITS
        is_whole = (old - heap).equals((Page(code, first)[FIRST] << PAGE_BITS) + SLACK)
        code.branch(~is_whole | (first + pages_for(Page(code, first)[WORDS])).differs(middle), apart)
        count = pages_for(words := Page(code, middle)[WORDS])
        code.branch(first + count < middle, apart)
        with code.counting(middle + count, first) as number:
            page = Page(code, number)
            page[FIRST], page[WORDS], page[LINK] = first, (number < first + count).choose(words, 0), 0
        code.finish(old)
    code.move(new, old, size)
    code.finish(new)


def poll(code: Builder, runtime: Word, frame: Word) -> None:
    """Let Python run. Collect too if that is due, since a loop may only fill a block that it already has."""
    request(code, Request.POLL, frame)
    with code.when(get(code, "budget") < 0):
        call(code, "collect")


# Marking


class Marker:
    """Writes the code that marks blocks, and puts them on the grey stack."""

    def __init__(self, code: Builder) -> None:
        self.code, self.size = code, get(code, "extent") << PAGE_BITS
        self.heap, self.pages, self.marks = (get(code, name) for name in ("heap", "pages", "marks"))
        self.top = code.variable(get(code, "grey"))

    def make_room(self) -> None:
        """Be sure that a chunk's blocks fit on the grey stack, and poll if it is time."""
        code = self.code
        with code.when(self.top.value + 4 * CHUNK > get(code, "grey_end")):
            request(code, Request.GREY)
        with code.when(code.register("alarm").atomic_load() < 0):
            request(code, Request.POLL, code.word(0))

    def push(self, start: Word, end: Word) -> None:
        self.top.value.store(start)
        (self.top.value + 8).store(end)
        self.top.value += 16

    def visit(self, word: Word) -> None:
        code, offset = self.code, word - self.heap
        with code.block() as end:
            code.branch(~offset.below(self.size), end)
            page = Page(code, offset >> PAGE_BITS, self.pages)
            code.branch((size := page[WORDS] * 8).equals(0), end)
            span = page[FIRST] << PAGE_BITS
            cell = span + ((offset - span) * (page[RECIPROCAL] >> 1) >> 32) * size
            marks, bit = self.marks + (cell >> 9 << 3), code.word(1) << (cell >> 3 & 63)
            code.branch((marks.load() & bit).differs(0), end)
            marks.store(marks.load() | bit)
            code.branch((page[RECIPROCAL] & 1).differs(0), end)
            self.push(self.heap + cell, self.heap + cell + size)

    def drain(self) -> None:
        """Scan the grey ranges. Each first waits in a short queue, while its memory is fetched."""
        code, first, last = self.code, self.code.variable(), self.code.variable()
        queue = code.on_stack(2 * WAITING)
        with code.loop() as end:
            self.make_room()
            with code.loop() as filled:
                is_full = (last.value - first.value).equals(WAITING)
                code.branch(is_full | self.top.value.equals(get(code, "grey")), filled)
                self.top.value -= 16
                start, stop = self.top.value.load(), (self.top.value + 8).load()
                with code.when(stop - start > CHUNK):
                    self.push(start + CHUNK, stop)
                (place := queue + (last.value & WAITING - 1) * 16).store(start)
                (place + 8).store(stop.at_most(start + CHUNK))
                last.value += 1
                for offset in range(0, 320, 64):
                    code.prefetch((start + offset).at_most(stop - 8))
            code.branch(first.value.equals(last.value), end)
            place = queue + (first.value & WAITING - 1) * 16
            first.value += 1
            with repeating(code, place.load(), (place + 8).load(), 8) as address:
                self.visit(address.load())
        code.clear(queue, code.word(16 * WAITING))  # or the next collection would take them for roots


def collect(code: Builder, runtime: Word) -> None:
    """Collect. This function's frame holds the CPU's registers, and `mark` scans all above its own frame."""
    code.emit(Op.SAVE_REGISTERS, 0)
    with code.when(get(code, "roots").equals(0)):
        request(code, Request.ROOTS)
    call(code, "sweep", call(code, "mark"))


def mark(code: Builder, runtime: Word) -> None:
    """Mark all that can be reached, and give the number of bytes in the roots."""
    marker, bottom, stack = Marker(code), code.on_stack(1), get(code, "stack")
    code.clear(marker.marks, marker.size >> 6)
    work = code.variable(stack - bottom)
    with repeating(code, bottom, stack, 8) as address:
        word = address.load()
        with code.when((word + SLACK - marker.heap).below(marker.size + 2 * SLACK)):
            marker.make_room()
            # An item is no larger than its block, so some power of two leads back into the block.
            distance = code.variable()
            with code.loop() as end:
                marker.visit(word + distance.value)
                code.branch(distance.value.equals(-SLACK), end)
                distance.value = (distance.value > 0).choose(
                    distance.value * -1, (distance.value * -2).at_least(8)
                )
    registers = runtime + ctypes.sizeof(Runtime)
    marker.make_room()
    marker.push(registers, registers + 8 * len(NAMES))
    with code.counting(get(code, "root_count")) as at:
        marker.make_room()
        start, stop = ((get(code, "roots") + at * 16 + offset).load() for offset in (0, 8))
        marker.push(start, stop)
        work.value += stop - start
    marker.drain()
    code.finish(work.value)


# Sweeping


def sweep(code: Builder, runtime: Word, root_bytes: Word) -> None:
    """Free the spans that have nothing live, list those that have room, and set the next budget."""
    step = ctypes.sizeof(SizeClass)
    for row in 0, SIZE_CLASSES:
        code.clear(code.register("classes") + (row + 1) * step, code.word((SIZE_CLASSES - 1) * step))
    code.clear(code.register("cursors"), code.word(Runtime.cursors.size))
    after, live, extent = code.variable(get(code, "extent")), code.variable(), code.variable()
    cost = code.variable(root_bytes)
    with code.loop() as end, code.block() as onward:
        code.branch(after.value.equals(0), end)
        after.value -= 1
        code.branch((words := Page(code, after.value)[WORDS]).equals(0), onward)
        after.value = first = Page(code, after.value)[FIRST]
        count, marks, cells = pages_for(words), get(code, "marks") + (first << PAGE_BITS - 6), code.variable()
        with repeating(code, marks, marks + (count.at_most(SPAN_PAGES) << PAGE_BITS - 6), 8) as address:
            cells.value += address.load().count_ones()
        with code.when(get(code, "stress").differs(0)):
            poison(code, first << PAGE_BITS, count << PAGE_BITS, words * 8)
        with code.when(cells.value.equals(0)):
            free(code, first, count)
            code.jump(onward)
        live.value += (size := cells.value * words * 8)
        is_leaf = Page(code, first)[RECIPROCAL] & 1
        cost.value += is_leaf.differs(0).choose(size.at_most((cells.value + count) * LEAF_COST), size)
        extent.value = extent.value.at_least(first + count)
        with code.when((words <= LARGEST_CELL) & (size < SPAN_BYTES * 3 // 4)):
            spans = fields(size_class(code, words, is_leaf)[0])[-1]
            Page(code, first)[LINK] = spans.load()
            spans.store(first + 1)
    code.register("extent").store(extent.value)
    # The budget pays for the next collection. If little was garbage, the heap may as well grow further.
    work, growth = cost.value, live.value - get(code, "live")
    is_growing = growth * 2 > get(code, "last_budget") - get(code, "budget")
    budget = (
        (work * 12).at_most(is_growing.choose(work, work >> 1).at_least(AMPLE_BUDGET)).at_least(LEAST_BUDGET)
    )
    for name in "budget", "last_budget":
        code.register(name).store(get(code, "stress").equals(0).choose(budget, get(code, "stress")))
    code.register("live").store(live.value)
    add(code, "collections", 1)


def free(code: Builder, first: Word, count: Word) -> None:
    with code.counting(first + count, first) as number:
        page = Page(code, number)
        page[WORDS], page[LINK] = 0, (count < RETURNED_PAGES).resized(64)
    with code.when(count >= RETURNED_PAGES):
        request(code, Request.RETURN, get(code, "heap") + (first << PAGE_BITS), count << PAGE_BITS)


def poison(code: Builder, span: Word, span_size: Word, size: Word) -> None:
    """Overwrite the dead cells of a span, so that a test sees it if one is used."""
    with repeating(code, span, span + span_size - size + 1, size) as cell:
        bit = (get(code, "marks") + (cell >> 9 << 3)).load() >> (cell >> 3 & 63) & 1
        with code.when(bit.equals(0)), repeating(code, cell, cell + size, 8) as offset:
            (get(code, "heap") + offset).store(POISON)


FUNCTIONS: list[Callable[..., None]] = [refill, new_span, relocate, poll, collect, mark, sweep]
