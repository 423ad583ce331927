"""Iterators. One that is used once *pushes* its items: the consumer's code is written inside its loop.

Any other is a *coroutine*, from which items are pulled: its code is written once, and jumped in and out of.
In a whole call, one that is stored or leaves its function is *kept* in the heap (`frontend/generators.py`).
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from itertools import count
from typing import Any, NoReturn, TypeAlias

from .. import propagation
from ..context import Context, Handler
from ..ir import Block, Unreachable, Variable, Word
from ..set_loops import UNKNOWN_ORDER
from .base import Consumer, Transient, Type, Unsupported, Value, primitive, split
from .known import ATOMS, concrete, known
from .sequences import Indexed
from .tuples import Record, as_array, record
from .unions import convert

FINISHED = 1
GENERATOR_RETURNS = "a generator returns a value"
IS_KEPT = "is an iterator in the heap"
Loop: TypeAlias = Callable[[Callable[[Any], object]], None]
"""A function that writes a loop, given the function that writes its body for one item."""


def is_plain_data(typ: Type) -> bool:
    """Whether a coroutine may yield such an item. A string constant, which may be a name, must stay known."""
    return all(inner.can_be_stored or type(inner.constant) in ATOMS - {str} for inner in typ.within)


class AnIterator:
    """Stands for the class of any iterator."""


class Iterator(Transient):
    cls = AnIterator
    name = "iterator"

    def __init__(self, code: Context, run: Callable[[Consumer], object], tag: Hashable) -> None:
        self.run, self.loops, self.unordered = run, code.loops, code.here.unordered
        self.site, self.inference = (code.place, "iterator", tag), code.inference
        self.is_kept = code.place.in_a_file.node, code.place.node, tag, IS_KEPT
        """The fact holds wherever the syntax is inlined, since it takes a pass to learn."""
        self.home = code.name
        """The function of the IR in which the iterator is made."""
        self.is_shared = self.site, "is shared"
        self.resumes_at, self.is_pushed = code.variable(), False
        self.coroutine: Coroutine | None = None
        self.on_use: Callable[[], object] = lambda: None
        self.stays_finished = False
        """Whether the iterator is sure to give nothing after its end. Some of Python's do give more."""

    def start_loop(self, code: Context, value: Value) -> Value:
        return value

    def refuse_storage(self) -> NoReturn:
        if self.inference.assumptions.is_whole_call:
            self.inference.learn(self.is_kept)
        super().refuse_storage()

    def use(self, code: Context) -> None:
        self.on_use()
        if code.name != self.home:
            self.refuse_storage()

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        self.use(code)
        if self.is_pushed or code.loops != self.loops[: len(code.loops)]:
            code.inference.learn(self.is_shared)
        if self.coroutine or code.inference.holds(self.is_shared):
            with code.loop() as end:
                consume(self.pull(code, end))
            return
        self.push(code, consume)

    def push(self, code: Context, consume: Consumer) -> None:
        """Write the consumer's code at each `yield`. If that is too much code, the next pass pulls items."""
        self.is_pushed, handlers, must_push = True, code.handlers, (self.site, "must be pushed")
        can_be_pulled = code.here.unordered == self.unordered
        can_be_pulled &= code.is_whole_call or not any(block for _, block in handlers)
        can_be_pulled &= not code.inference.holds(must_push)
        has_given_up, written = False, 0

        def hand_over(item: Value) -> None:
            nonlocal can_be_pulled, has_given_up, written
            can_be_pulled &= code.here.unordered == self.unordered and is_plain_data(item.type)
            has_given_up |= can_be_pulled and written > 0 and code.unit.is_too_much(written // 2)
            written -= code.size
            try:
                if not has_given_up:
                    with code.handling(handlers):
                        consume(item)
            finally:
                written += code.size

        try:
            with code.handling((Handler(StopIteration, None), *handlers)):  # StopIteration deoptimizes
                self.run(hand_over)
        finally:
            if has_given_up:
                code.inference.learn(self.is_shared if can_be_pulled else must_push)
                assert code.inference.stale

    def require_same_loop(self, code: Context) -> None:
        if code.here.unordered != self.unordered:
            raise Unsupported(f"an iterator that is read in step with a loop over a set, {UNKNOWN_ORDER}")

    def pull(self, code: Context, exhausted: Block) -> Value:
        self.use(code)
        self.require_same_loop(code)
        if self.is_pushed:
            code.inference.learn(self.is_shared)
        propagation.expect(code, self.site)
        if self.coroutine is None:
            self.coroutine = Coroutine(code, self)
            self.coroutine.write()
        return self.coroutine.pull(exhausted)


class Coroutine:
    def __init__(self, code: Context, source: Iterator) -> None:
        self.code, self.source, self.is_written = code, source, False
        self.entry, self.caller, self.variables = code.new_block(), Variable(code), list[Variable]()
        self.has_raised = -1
        """Where the iterator resumes once an exception has come from it."""
        code.module.has_coroutines = True

    def write(self) -> None:
        code, source = self.code, self.source
        here, loops = code.here, code.loops
        leave, start, finished = (code.new_block() for _ in range(3))
        code.here = leave
        self.callers = code.switch(self.caller.value)
        code.here = self.entry
        resumptions = code.switch(source.resumes_at.value, start, finished)

        def suspend(item: Value) -> None:
            source.require_same_loop(code)
            words = convert(code, item, code.inference.widen(source.site, item.type)).words
            self.variables += [Variable(code) for _ in words[len(self.variables) :]]
            for variable, word in zip(self.variables, words):
                variable.value = word
            onward = code.new_block()
            source.resumes_at.value = resumptions.add_successor(onward)
            with suppress(Unreachable):
                code.jump(leave)
            code.here = onward

        def give_up() -> None:
            with code.writing(after := code.new_block()):
                source.resumes_at.value = FINISHED
                code.jump(finished)
            source.resumes_at.value = self.has_raised = resumptions.add_successor(after)
            code.jump(leave)

        code.here, code.loops = start, source.loops
        with suppress(Unreachable), propagation.boundary(code, source.site, give_up):
            with code.handling((Handler(StopIteration, None), *code.handlers) * code.is_whole_call):
                source.run(suspend)
            source.resumes_at.value = FINISHED
            code.jump(leave)
        with code.writing(finished):
            code.guard(code.test(source.stays_finished))
            code.jump(leave)
        code.here, code.loops, self.is_written = here, loops, True

    def pull(self, exhausted: Block) -> Value:
        code, back = self.code, self.code.new_block()
        if not self.is_written:
            raise Unsupported("an iterator that reads itself")
        code.spend_fuel()
        self.caller.value = self.callers.add_successor(back)
        with suppress(Unreachable):
            code.jump(self.entry)
        code.here = back
        propagation.rethrow(
            code, self.source.site, lambda: self.source.resumes_at.value.equals(self.has_raised)
        )
        code.jump_if(self.source.resumes_at.value.equals(FINISHED), exhausted)
        if (typ := code.inference.recall(self.source.site)) is None:
            code.fail()
        self.variables += [Variable(code) for _ in range(len(self.variables), typ.size)]
        return Value(typ, [variable.value for variable in self.variables[: typ.size]])


def iterator(
    code: Context, run: Callable[[Consumer], object], tag: Hashable = None, stays_finished: bool = False
) -> Value:
    items = Iterator(code, run, tag)
    items.stays_finished = stays_finished
    if code.is_whole_call and code.inference.holds(items.is_kept):
        from ..frontend.generators import kept

        return kept(code, run, items.site, stays_finished)
    return Value(items)


def is_iterator(value: Value) -> bool:
    return value.cls is AnIterator or isinstance(value.type, Iterator)


def fail_fast(code: Context, loop: Loop, read: Callable[[int], Word], before: dict[int, Word]) -> Loop:
    """Wrap a loop to guard, at its start and after each item, that a header still has the words `before`."""

    def guard_unchanged() -> None:
        for at, word in before.items():
            code.guard(read(at).equals(word))

    def guarded(visit: Callable[[Any], object]) -> None:
        def take(item: Any) -> None:
            visit(item)
            guard_unchanged()

        guard_unchanged()
        loop(take)

    return guarded


@primitive()
def start_loop(code: Context, source: Value, /) -> Value:
    """Do now what `iter` does at once, for an iterable that is looped over later."""
    return source.type.start_loop(code, source)


@primitive(iter)
def iterate(code: Context, source: Value, /) -> Value:
    if source.cls is count and code.is_whole_call:
        return source
    source = source.type.start_loop(code, source)
    if is_iterator(source):
        return source
    return iterator(code, lambda consume: source.each(code, consume), "iter", stays_finished=True)


def puller(code: Context, source: Value, tag: Hashable) -> Callable[[Block], Value]:
    """A function that writes code to get the source's next item, or to jump to a block if there is none."""
    if type(source.constant) is tuple:
        source = as_array(code, source)
    if source.cls in (tuple, list, str, range):
        source = concrete(code, source)
    if not isinstance(typ := source.type, Indexed):
        pulled = typ if isinstance(typ, Iterator) else Iterator(code, lambda add: source.each(code, add), tag)
        return lambda exhausted: pulled.pull(code, exhausted)
    counter = code.variable()

    def pull(exhausted: Block) -> Value:
        index = counter.value
        code.jump_if(index >= source.length(code), exhausted)
        counter.value = index + 1
        return typ.item_at(code, source, index)

    return pull


@primitive(zip)
def zip_(code: Context, /, *sources: Value, strict: Value = known(False)) -> Value:
    """`zip`: the first source pushes its items, and the others are pulled."""
    started = []
    for at, source in enumerate(sources):
        with code.at(code.place.within(code.place.node, code.place.file, at)):
            started.append(source.type.start_loop(code, source))
    rows = [concrete(code, source) if source.cls is tuple else source for source in started]
    types, is_strict = [row.type for row in rows if isinstance(row.type, Record)], strict.truth(code)

    def written_out(consume: Consumer) -> None:
        for items in zip(*map(split, rows)):
            consume(record(items))
        code.guard(~is_strict | code.test(len({len(typ.items) for typ in types}) < 2))

    def run(consume: Consumer) -> None:
        pulls = [puller(code, source, ("zip", at)) for at, source in enumerate(started[1:])]
        with code.block() as end:
            with code.block() as short:
                started[0].each(code, lambda item: consume(record([item, *(pull(short) for pull in pulls)])))
                code.jump_if(~is_strict, end)
                for pull in pulls:
                    with code.block() as exhausted:
                        pull(exhausted)
                        code.fail()
                code.jump(end)
            code.guard(~is_strict)

    are_unlike = len(types) == len(rows) and not (types and all(typ.is_uniform(code) for typ in types))
    return iterator(code, written_out if are_unlike else run)
