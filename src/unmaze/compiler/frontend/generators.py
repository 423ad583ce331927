"""Iterators in the heap, which a whole call may keep anywhere. Their code is a routine that is resumed.

An iterator is written inline if it can be (`types/iterators.py`). One that turns out to be stored, to recurse
or to be read in another routine is *kept*: in the next pass, its code goes to a function of its own, and its
value is the address of that function's frame:

    │ function │ where it resumes │ link │ depth │ what lasts between two items (`ir/resumable.py`) │

The frame gets a copy of each word that the code takes from the function around it. A variable that may be
assigned again is shared instead, through a cell (`types/cells.py`).

An item does not climb through each `yield from f(...)` of a recursion. The *link* of the outermost frame is
the innermost one, which the reader resumes. That of any other is the frame that goes on when it finishes, and
its *depth* is the number of Python's frames between it and the outermost.
"""

import ast
import copy
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Self

from .. import propagation
from ..context import Context, Handler
from ..ir import Block, Op, Operand, Unreachable, Word
from ..ir.resumable import CannotResume, FrameLayout, make_resumable
from ..set_loops import UNKNOWN_ORDER
from ..types.base import NOTHING, Consumer, Relation, Type, Unsupported, Value, join_all
from ..types.iterators import AnIterator
from ..types.unions import convert
from . import routines
from .frames import Frame
from .recursion_limit import depth_here

RESUMES_AT, LINK, DEPTH, HEADER = 8, 16, 24, 32
DELEGATES = "has a `yield from` that its reader may skip"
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

    def identical(self, code: Context, value: Value, other: Value) -> Word:
        if not isinstance(other.type, Generator):
            other.type.refuse_storage()
        return value.word.equals(other.word)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return self.identical(code, value, other) if other.cls is AnIterator else None

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> None:
        """Iterators have no order, but may come last in the tuples of a heap."""

    def start_loop(self, code: Context, value: Value) -> Value:
        return value

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        with code.loop() as end:
            consume(self.pull(code, value.word, end))

    def pull(self, code: Context, frame: Word, exhausted: Block) -> Value:
        typ = common_item(code, self.sites)
        if not any(code.inference.holds((site, DELEGATES)) for site in self.sites):
            item = resume(code, frame, typ)
            code.jump_if(is_finished(frame), exhausted)
            return item()[1]

        def finish_all() -> None:
            with code.when(inner.differs(frame)):
                (frame + LINK).store(frame)
                (frame + RESUMES_AT).store(FINISHED)

        with code.loop() as has_yielded:
            inner = (frame + LINK).load()
            item = resume(code, inner, typ, (inner + DEPTH).load(), finish_all)
            code.jump_if(~is_finished(inner), has_yielded)
            code.jump_if(inner.equals(frame), exhausted)
            (frame + LINK).store((inner + LINK).load())
        innermost, value = item()
        (frame + LINK).store(innermost)
        return value


def common_item(code: Context, sites: frozenset[Hashable]) -> Type:
    """The type in which the iterators of all these sites are to give their items."""
    typ = join_all(code.inference.recall(site) or NOTHING for site in sites)
    for site in sites:
        code.inference.widen(site, typ)
    return typ


def is_finished(frame: Word) -> Word:
    return (frame + RESUMES_AT).load().equals(FINISHED)


def resume(
    code: Context, frame: Word, typ: Type, deeper: Operand = 0, unwind: Callable[[], object] = lambda: None
) -> Callable[[], tuple[Word, Value]]:
    """Call a frame's function. If it has yielded, the result reads the frame that did so, and the item."""
    if code.here.unordered:
        raise Unsupported(f"an iterator that is read in step with a loop over a set, {UNKNOWN_ORDER}")
    code.long_loops += 1
    block = routines.new_link(code, 1 + typ.size)
    depth, slots = block + routines.Link.depth.offset, routines.slots_of(block)
    depth.store(depth.load() + deeper)
    (first := next(slots)).store(frame)
    propagation.expect(code, Generator)
    routines.enter(code, block, lambda: code.call_c(frame.load(), block), Generator, unwind)
    return lambda: code.fail() if typ == NOTHING else (first.load(), routines.load_words(typ, slots))


def recursive(code: "routines.Routine", run: Callable[[Consumer], object]) -> Value:
    """The result of a recursive generator function, whose routine only makes the frame."""
    site, result = (code.entry, "yielded"), (code.entry, "result")
    code.inference.learn((result, routines.VARIES))  # the calls within it need its type already
    code.inference.widen(result, Generator(frozenset([site])))
    return kept(code, run, site, stays_finished=True)


def kept(code: Context, run: Callable[[Consumer], object], site: Hashable, stays_finished: bool) -> Value:
    """Write an iterator's function, and the code that makes its frame."""
    with writing_routine(code) as number:
        (writer := Resumable(code, site)).write(run, stays_finished)
    function, layout = code.module.functions[number], FrameLayout({}, range(0), HEADER)
    try:
        if not code.inference.stale:
            layout = make_resumable(function, writer.frame, HEADER)
    except CannotResume:
        raise Unsupported("an iterator of this kind that is kept, or given to a recursive function") from None
    frame = code.allocate(layout.size // 8)
    frame.store(code.emit(Op.FUNCTION, 64, detail=function.name))
    (frame + RESUMES_AT).store(STARTS)
    (frame + LINK).store(frame)
    (frame + DEPTH).store(0)
    for word, offset in layout.captured.items():
        (frame + offset).store(word)
    if layout.zeros:
        code.clear(frame + layout.zeros.start, code.word(len(layout.zeros)))
    return Value(Generator(frozenset([site])), [frame])


class Resumable:
    """Writes an iterator's function, as if nothing were lost between its calls. It is its code's consumer."""

    def __init__(self, code: Context, site: Hashable) -> None:
        assert isinstance(code, routines.Routine)
        self.code, self.site = code, site
        self.handlers: tuple[Handler, ...] = ()
        """The clauses in force where the code has none of its own."""
        self.frame = next(routines.slots_of(code.register("arena"))).load()

    def write(self, run: Callable[[Consumer], object], stays_finished: bool) -> None:
        code = self.code
        start, finished, running = (code.new_block() for _ in range(3))
        with code.body():
            code.check_depth()
            resumes_at = (self.frame + RESUMES_AT).load()
            (self.frame + RESUMES_AT).store(RUNNING)
            self.resumptions = code.switch(resumes_at, start, finished, running)
            with code.writing(running):
                code.deoptimize()
            with code.writing(finished):
                code.guard(code.test(stays_finished))
                self.leave(FINISHED)
            code.here = start
            raised = partial(self.leave, FINISHED if stays_finished else RUNNING, propagation.RAISED)
            with propagation.boundary(code, Generator, raised):
                self.handlers = Handler(StopIteration, None), *code.handlers  # it becomes a RuntimeError
                with code.handling(self.handlers):
                    run(self)
                self.leave(FINISHED)
        code.leave()

    def leave(self, resumes_at: int, status: int = 0) -> None:
        (self.frame + RESUMES_AT).store(resumes_at)
        with suppress(Unreachable):
            self.code.stop(status)

    def __call__(self, item: Value, innermost: Word | None = None) -> None:
        """Write a `yield`."""
        code = self.code
        if code.here.unordered:
            raise Unsupported(f"an iterator that is kept, and loops over a set, {UNKNOWN_ORDER}")
        item = convert(code, item, code.inference.widen(self.site, item.type))
        slots, onward = routines.slots_of(code.register("arena")), code.new_block()
        next(slots).store(self.frame if innermost is None else innermost)
        routines.store_words(item, slots)
        self.leave(self.resumptions.add_successor(onward))
        code.here = onward

    def delegate(self, inner: Word, sites: frozenset[Hashable]) -> None:
        """Pass on the first item of a new generator. The reader gets the others from it, and then resumes."""
        code, typ = self.code, common_item(self.code, sites | {self.site})
        code.inference.learn((self.site, DELEGATES))
        (inner + LINK).store(self.frame)
        (inner + DEPTH).store((self.frame + DEPTH).load() + depth_here(code) - code.register("depth").load())
        item = resume(code, inner, typ)
        with code.when(~is_finished(inner)):
            innermost, value = item()
            self(value, innermost)


def delegate(frame: Frame, source: ast.expr, items: Value) -> bool:
    """Write `yield from source` as a delegation, if nothing else has the generator or sees its items pass."""
    code, consumer = frame.code, frame.consumer
    if not (isinstance(consumer, Resumable) and isinstance(items.type, Generator) and frame.entry.file):
        return False
    place = frame.entry.within(source, frame.entry.file)
    if code.handlers != consumer.handlers or code.unit.new_generators.get(items.word) is not place:
        return False
    consumer.delegate(items.word, items.type.sites)
    return True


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
