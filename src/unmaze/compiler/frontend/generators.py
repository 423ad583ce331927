"""Iterators in the heap, which a whole call may keep anywhere. Their code is a routine that is resumed.

An iterator is written inline if it can be (`types/iterators.py`). One that turns out to be stored, to recurse
or to be read in another routine is *kept*: in the next pass, its code goes to a function of its own, and its
value is the address of that function's frame:

    │ the function's address │ where it resumes │ what lasts between two items (`ir/resumable.py`) │

The frame gets a copy of each word that the code takes from the function around it. A variable that may be
assigned again is shared instead, through a cell (`types/cells.py`).
"""

import copy
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Self

from .. import propagation
from ..context import Context, Handler
from ..ir import Block, Op, Unreachable, Word
from ..ir.resumable import CannotResume, FrameLayout, make_resumable
from ..set_loops import UNKNOWN_ORDER
from ..types.base import NOTHING, Consumer, Type, Unsupported, Value, join_all
from ..types.iterators import AnIterator
from ..types.unions import convert
from . import routines

RESUMES_AT, HEADER = 8, 16
STARTS, FINISHED, RUNNING = range(3)
"""Where a frame resumes, besides after each `yield`. To resume one that is `RUNNING` fails a guard."""


@dataclass(frozen=True)
class Generator(Type):
    sites: frozenset[Hashable]
    """The places that may have made the iterator. Each has an inferred type of item."""
    cls = AnIterator
    name = family = "iterator"
    can_be_stored = is_opaque = True
    is_data = False

    def join(self, other: Self) -> Type:
        return Generator(self.sites | other.sites)

    @property
    def layout(self) -> Type:
        return Generator(frozenset())

    def truth(self, code: Context, value: Value) -> Word:
        return code.test(True)

    def start_loop(self, code: Context, value: Value) -> Value:
        return value

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        with code.loop() as end:
            consume(self.pull(code, value.word, end))

    def pull(self, code: Context, frame: Word, exhausted: Block) -> Value:
        if code.here.unordered:
            raise Unsupported(f"an iterator that is read in step with a loop over a set, {UNKNOWN_ORDER}")
        typ = join_all(code.inference.recall(site) or NOTHING for site in self.sites)
        for site in self.sites:  # they must all give their items in one form
            code.inference.widen(site, typ)
        code.long_loops += 1
        block = routines.new_link(code, 1 + typ.size)
        slots = routines.slots_of(block)
        next(slots).store(frame)
        propagation.expect(code, Generator)
        routines.enter(code, block, lambda: code.call_c(frame.load(), block), Generator, lambda: None)
        code.jump_if((frame + RESUMES_AT).load().equals(FINISHED), exhausted)
        return code.fail() if typ == NOTHING else routines.load_words(typ, slots)


def recursive(code: "routines.Routine", run: Callable[[Consumer], object]) -> Value:
    """The result of a recursive generator function, whose routine only makes the frame."""
    site, result = (code.entry, "yielded"), (code.entry, "result")
    code.inference.learn((result, routines.VARIES))  # the calls within it need its type already
    code.inference.widen(result, Generator(frozenset([site])))
    return kept(code, run, site, stays_finished=True)


def kept(code: Context, run: Callable[[Consumer], object], site: Hashable, stays_finished: bool) -> Value:
    """Write an iterator's function, and the code that makes its frame."""
    with writing_routine(code) as number:
        own_frame = write_resumable(code, run, site, stays_finished)
    function, layout = code.module.functions[number], FrameLayout({}, range(0), HEADER)
    try:
        if not code.inference.stale:
            layout = make_resumable(function, own_frame, HEADER)
    except CannotResume:
        raise Unsupported("an iterator of this kind that is kept, or given to a recursive function") from None
    frame = code.allocate(layout.size // 8)
    frame.store(code.emit(Op.FUNCTION, 64, detail=function.name))
    (frame + RESUMES_AT).store(STARTS)
    for word, offset in layout.captured.items():
        (frame + offset).store(word)
    if layout.zeros:
        code.clear(frame + layout.zeros.start, code.word(len(layout.zeros)))
    return Value(Generator(frozenset([site])), [frame])


def write_resumable(
    code: Context, run: Callable[[Consumer], object], site: Hashable, stays_finished: bool
) -> Word:
    """Write the function, as if nothing were lost between its calls. Give the address of its frame."""
    assert isinstance(code, routines.Routine)
    frame = next(routines.slots_of(code.register("arena"))).load()
    start, finished, running = (code.new_block() for _ in range(3))

    def leave(resumes_at: int, status: int = 0) -> None:
        (frame + RESUMES_AT).store(resumes_at)
        with suppress(Unreachable):
            code.give_back()
            code.stop(status)

    def suspend(item: Value) -> None:
        if code.here.unordered:
            raise Unsupported(f"an iterator that is kept, and loops over a set, {UNKNOWN_ORDER}")
        item = convert(code, item, code.inference.widen(site, item.type))
        slots, onward = routines.slots_of(code.register("arena")), code.new_block()
        next(slots)
        routines.store_words(item, slots)
        leave(resumptions.add_successor(onward))
        code.here = onward

    with code.body():
        code.check_depth()
        resumes_at = (frame + RESUMES_AT).load()
        (frame + RESUMES_AT).store(RUNNING)
        resumptions = code.switch(resumes_at, start, finished, running)
        with code.writing(running):
            code.deoptimize()
        with code.writing(finished):
            code.guard(code.test(stays_finished))
            leave(FINISHED)
        code.here = start
        after_raising = FINISHED if stays_finished else RUNNING
        with propagation.boundary(code, Generator, lambda: leave(after_raising, propagation.RAISED)):
            with code.handling((Handler(StopIteration, None), *code.handlers)):  # it becomes a RuntimeError
                run(suspend)
            leave(FINISHED)
    code.leave()
    return frame


@contextmanager
def writing_routine(code: Context) -> Iterator[int]:
    """Have a context write a new routine for a while, and give its index among the module's functions.

    An iterator's code is a Python closure over the context and its words, so it cannot be given another one.
    """
    functions, outer = code.module.functions, copy.copy(code)
    number = len(functions)
    vars(code).clear()
    code.__class__ = routines.Routine
    routines.Routine.__init__(code, outer, outer.place, is_recursive=False)  # type: ignore[arg-type]
    code.open.pop()  # type: ignore[attr-defined]
    try:
        yield number
    finally:
        functions[number] = routine = copy.copy(code)
        code.__class__, code.__dict__ = type(outer), vars(outer)
    words = (word for block in routine.blocks for word in block.instructions)
    for thing in *words, *routine.variables, *routine.parameters:
        thing.code = routine  # type: ignore[attr-defined]
