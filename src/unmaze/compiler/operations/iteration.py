"""Loops. An iterable *pushes* its items: the consumer's code is written inside the loop that makes them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .. import kinds
from ..context import Context
from ..kinds import CHAR, NOTHING, RANGE, Array, List, Record, Unsupported
from ..machine import Word
from . import integers
from .values import (
    Consumer,
    Lazy,
    Value,
    View,
    convert,
    fields,
    integer,
    known,
    lazy,
    load,
    offset,
    present,
    record,
    store,
    view,
)

MOST_WRITTEN_OUT = 32


def length(code: Context, value: Value) -> Word:
    value = present(code, value)
    if value.kind == CHAR or isinstance(value.kind, Record):
        return code.word(1 if value.kind == CHAR else len(kinds.parts(value.kind)))
    if value.kind == RANGE:
        start, stop, step = value.words
        shortfall = integers.divide(code, integers.checked(code, "sub", start, stop), step)[0]
        return integers.negative(code, shortfall).at_least(0)
    return view(code, value).length


def item_at(code: Context, value: Value, index: Word) -> Value:
    """An item of a sequence, by an index that is known to be in range."""
    if value.kind == CHAR:
        return value
    if value.kind == RANGE:
        return integer(value.words[0] + index * value.words[2])
    if isinstance(value.kind, Record) and value.kind.items:
        kind = kinds.join_all(value.kind.items)
        chosen, *others = (convert(code, item, kind) for item in fields(value))
        for at, other in enumerate(others, 1):
            chosen = Value(kind, [*map(index.equals(at).choose, other.words, chosen.words)])
        return chosen
    items = view(code, value)
    return load(code, items.item, items.address, index)


def is_uniform(kind: Record) -> bool:
    try:
        kinds.join_all(kind.items)
    except Unsupported:
        return False
    return True


def walkable(code: Context, value: Value) -> Value:
    """The value, ready to be indexed in a loop."""
    if type(value.constant) is tuple:
        with suppress(Unsupported):  # unlike items stay apart
            value = convert(code, value, kinds.join(code.constants.kind_of(value.constant), Array(NOTHING)))
    value = present(code, value)
    if isinstance(value.kind, List) and value.kind.type is set:
        raise Unsupported("a loop over a set that is made here, whose order only Python knows: use sorted()")
    return value


def is_written_out(code: Context, items: Any) -> bool:
    """A short global of functions or objects cannot be a table, so a loop over it is written out for each."""
    if type(items) not in (tuple, list, dict) or len(items) > MOST_WRITTEN_OUT:
        return False
    try:
        code.constants.kind_of(items)
    except Unsupported:
        return True
    return False


def each(code: Context, source: Value, consume: Consumer) -> None:
    if isinstance(iterator := source.constant, Lazy):
        if iterator.used or code.open_loops > iterator.open_loops:
            raise Unsupported("an iterator that is used more than once: make it a list or a tuple")
        iterator.used = True
        iterator.run(consume)
        return
    if is_written_out(code, source.constant):
        for constant in source.constant:
            consume(known(constant))
        return
    source = walkable(code, source)
    if isinstance(source.kind, Record) and (len(source.kind.items) < 2 or not is_uniform(source.kind)):
        for item in fields(source):
            consume(item)
        return
    changing = isinstance(source.kind, List) and source.kind.origins
    stop = None if changing else length(code, source)
    is_bounded = stop is not None and source.kind != RANGE
    if stop is not None and is_bounded:
        code.burn(stop)
    counter = code.cell(0)
    with code.loop() as end:
        index = counter.value
        code.jump_if(index >= (length(code, source) if stop is None else stop), end)
        counter.value = index + 1
        if not is_bounded:
            code.burn()
        consume(item_at(code, source, index))


def together(code: Context, *sources: Value) -> Value:
    """`zip`: the first source pushes, and the others are indexed."""
    if not sources:
        return lazy(code, lambda consume: None)
    if not any(isinstance(source.constant, Lazy) for source in sources):
        sources = tuple(walkable(code, source) for source in sources)
        records = [source.kind for source in sources if isinstance(source.kind, Record)]
        if len(records) == len(sources) and not all(map(is_uniform, records)):
            return lazy(code, lambda consume: [consume(record(row)) for row in zip(*map(fields, sources))])
    first, *rest = sources
    rest = [
        read_ahead(code, s, at) if isinstance(s.constant, Lazy) else walkable(code, s)
        for at, s in enumerate(rest)
    ]

    def run(consume: Consumer) -> None:
        counter = code.cell(0)
        with code.block() as end:

            def pair_up(item: Value) -> None:
                index = counter.value
                counter.value = index + 1
                for other in rest:
                    code.jump_if(index >= length(code, other), end)
                consume(record([item, *(item_at(code, other, index) for other in rest)]))

            each(code, first, pair_up)

    return lazy(code, run)


def read_ahead(code: Context, source: Value, tag: object = None) -> Value:
    """All that an iterator would give, now. That is the same as later if what it reads does not change."""
    before, code.read = code.read, set()
    items = collect(code, lambda consume: each(code, source, consume), ("ahead", tag))
    code.read_early |= code.read
    code.read |= before
    return Value(Array(items.item), items[1:])


def collect(code: Context, produce: Callable[[Consumer], object], tag: object = None) -> View:
    """Gather items in a block of the arena that doubles as it fills."""
    origin = code.place, tag
    address, count, capacity = code.cell(0), code.cell(0), code.cell(0)

    def add(item: Value) -> None:
        kind = code.knowledge.widen(origin, item.kind)
        item = convert(code, item, kind)
        with code.when(count.value.equals(capacity.value)):
            capacity.value = (count.value * 2).at_least(16)
            address.value = regrown(code, View(kind, address.value, count.value), capacity.value)
        store(code, item, address.value, count.value)
        count.value += 1

    produce(add)
    return View(code.knowledge.recall(origin) or NOTHING, address.value, count.value)


def regrown(code: Context, items: View, capacity: Word) -> Word:
    address = code.allocate(capacity, kinds.size(items.item))
    with code.when(items.length > 0):
        code.move(address, items.address, offset(code, code.word(0), items.length, kinds.size(items.item)))
    return address


def gathered(code: Context, source: Value, tag: object = None) -> View:
    """The items of any iterable, side by side. They may be the source's own."""
    if not isinstance(source.constant, Lazy):
        source = walkable(code, source)
        if source.kind != RANGE:
            return view(code, source)
    return collect(code, lambda consume: each(code, source, consume), tag)
