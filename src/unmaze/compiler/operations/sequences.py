"""Tuples, strings and lists: indexing, slicing, joining, and changes to a list."""

from typing import Any, NamedTuple

from .. import kinds
from ..context import NODE_FUEL, Context, Doubt
from ..kinds import CHAR, NONE, RANGE, Array, List, Record, Unsupported
from ..machine import Word
from . import integers
from .iteration import gathered, is_uniform, item_at, length, regrown
from .values import (
    UNKNOWN,
    Lazy,
    Value,
    View,
    convert,
    copied,
    copy_into,
    fields,
    list_header,
    load,
    load_word,
    number,
    offset,
    present,
    record,
    store,
    view,
)


class Slice(NamedTuple):
    start: Value
    stop: Value
    step: Value


def sequence_type(value: Value) -> Any:
    cls = kinds.python_type(value.kind)
    if cls not in (tuple, str, list, range):
        raise Unsupported(f"{kinds.name(value.kind)} where a sequence is needed")
    return cls


def new_sequence(code: Context, cls: Any, items: View) -> Value:
    """A tuple, string, list or set. It takes the items as its own."""
    if cls in (tuple, str):
        return Value(Array(CHAR if cls is str else items.item, cls), items[1:])
    origin = code.place, cls
    kind = code.knowledge.widen(origin, items.item)
    code.read_early.discard(origin)
    if kinds.layout(kind) != kinds.layout(items.item):
        items = copied(code, items, kind)
    return Value(List(kind, cls, frozenset([origin]), frozen=False), [list_header(code, items)])


def as_sequence(code: Context, cls: Any, source: Value) -> Value:
    """`tuple(source)` or `list(source)`."""
    if isinstance(source.constant, Lazy):
        return new_sequence(code, cls, gathered(code, source))
    source = present(code, source)
    if cls is tuple and isinstance(source.kind, Record):
        return record(fields(source))
    items = gathered(code, source)
    is_shared = cls is list or isinstance(source.kind, List)
    return new_sequence(code, cls, copied(code, items, items.item) if is_shared else items)


def position(code: Context, index: Value, size: Word) -> Word:
    word = number(code, index)
    word = (word < 0).choose(word + size, word)
    code.guard(word.below(size))
    return word


def get_item(code: Context, sequence: Value, index: Value) -> Value:
    sequence_type(sequence)
    if isinstance(sequence.kind, Record) and isinstance(at := index.constant, int):
        items = fields(sequence)
        return items[at] if -len(items) <= at < len(items) else code.give_back()
    return item_at(code, sequence, position(code, index, length(code, sequence)))


def bounds(code: Context, cut: Slice, size: Word) -> tuple[Word, Word, Word]:
    """The first index, the step and the number of items, as `slice.indices` would have them."""
    step = code.word(1) if cut.step.kind == NONE else number(code, cut.step)
    backwards = step < 0
    low = backwards.choose(-1, 0)

    def clamped(bound: Value, default: Word) -> Word:
        if bound.kind == NONE:
            return default
        if isinstance(bound.kind, kinds.Maybe):
            return bound.word.differs(0).choose(
                clamped(Value(bound.kind.item, bound.words[1:]), default), default
            )
        word = number(code, bound)
        return (word < 0).choose((word + size).at_least(low), word.at_most(size + low))

    start = clamped(cut.start, backwards.choose(size - 1, 0))
    stop = clamped(cut.stop, backwards.choose(-1, size))
    return start, step, length(code, Value(RANGE, [start, stop, step]))


def get_slice(code: Context, sequence: Value, cut: Slice) -> Value:
    cls = sequence_type(sequence)
    if isinstance(sequence.kind, Record) and all(isinstance(part.constant, int | None) for part in cut):
        if cut.step.constant == 0:
            code.give_back()
        return record(fields(sequence)[slice(*(part.constant for part in cut))])
    items = view(code, sequence)
    start, step, count = bounds(code, cut, items.length)
    if cut.step.kind == NONE:
        part = View(items.item, offset(code, items.address, start, kinds.size(items.item)), count)
        return new_sequence(code, cls, copied(code, part, items.item) if cls is list else part)
    address = code.allocate(count, kinds.size(items.item))
    with code.counting(count) as index:
        store(code, load(code, items.item, items.address, start + index * step), address, index)
    return new_sequence(code, cls, View(items.item, address, count))


def concatenate(code: Context, cls: Any, pieces: list[Value]) -> Value:
    """A new sequence with the items of all the pieces."""
    if cls is tuple and all(isinstance(piece.kind, Record) for piece in pieces):
        whole = record(item for piece in pieces for item in fields(piece))
        assert isinstance(whole.kind, Record)
        if len(whole.kind.items) <= kinds.LONGEST_RECORD or not is_uniform(whole.kind):
            return whole
    parts: list[Value | View] = []
    for piece in pieces:
        parts += (
            fields(piece)
            if isinstance(piece.kind, Record)
            else [piece if piece.kind == CHAR else view(code, piece)]
        )
    kind = kinds.join_all(part.item if isinstance(part, View) else part.kind for part in parts)
    ends = [code.word(0)]
    for part in parts:
        ends.append(ends[-1] + (part.length if isinstance(part, View) else 1))
    address = code.allocate(ends[-1], kinds.size(kind))
    for part, start in zip(parts, ends):
        if isinstance(part, View):
            copy_into(code, part, kind, offset(code, address, start, kinds.size(kind)))
        else:
            store(code, convert(code, part, kind), address, start)
    return new_sequence(code, cls, View(kind, address, ends[-1]))


def repeat(code: Context, sequence: Value, times: Value) -> Value:
    cls, items = sequence_type(sequence), view(code, sequence)
    total = integers.checked(code, "mul", items.length, number(code, times).at_least(0))
    code.guard(total < NODE_FUEL, Doubt.FUEL)
    address, source = code.allocate(total, kinds.size(items.item)), code.cell(0)
    with code.counting(total) as index:
        store(code, load(code, items.item, items.address, source.value), address, index)
        source.value = (source.value + 1).equals(items.length).choose(0, source.value + 1)
    return new_sequence(code, cls, View(items.item, address, total))


def sorted_integers(code: Context, items: View) -> Value:
    """An insertion sort in which no branch depends on the numbers, so that none is mispredicted."""
    code.burn(items.length * items.length)
    address = code.allocate(items.length)
    with code.counting(items.length) as end:
        carried = code.cell(load_word(code, items.address, end))
        with code.counting(end) as index:
            here = load_word(code, address, index)
            offset(code, address, index).store(here.at_most(carried.value))
            carried.value = here.at_least(carried.value)
        offset(code, address, end).store(carried.value)
    return new_sequence(code, list, items._replace(address=address))


def unpack(code: Context, source: Value, count: int, star: int | None = None) -> list[Value]:
    """The values for `count` targets, of which the one at `star` takes a list of the rest."""
    if source.constant is UNKNOWN or type(source.constant) is tuple:
        source = present(code, source)
    if isinstance(source.kind, Record):
        items = fields(source)
        if len(items) != count if star is None else len(items) < count - 1:
            code.give_back()
        if star is not None:
            rest = slice(star, len(items) - (count - star - 1))
            items[rest] = [concatenate(code, list, [record(items[rest])])]
        return items
    kind, address, size = gathered(code, source, "unpack")
    code.guard(size.equals(count) if star is None else size >= count - 1)
    if star is None:
        return [load(code, kind, address, at) for at in range(count)]
    middle = View(kind, offset(code, address, star, kinds.size(kind)), size - (count - 1))
    before = [load(code, kind, address, at) for at in range(star)]
    after = [load(code, kind, address, size - (count - at)) for at in range(star + 1, count)]
    return [*before, new_sequence(code, list, copied(code, middle, kind)), *after]


def changeable(code: Context, target: Value, item: kinds.Kind) -> View:
    """The items of a local list that is about to take an item of this kind."""
    kind = target.kind
    if not isinstance(kind, List) or kind.frozen:
        if kinds.python_type(kind) in (list, set, dict):
            raise Unsupported("a side effect: this changes a global or a state, and not a copy of it")
        code.give_back()
    code.changes(kind.origins)
    wider = kinds.join(kind.item, item)
    for origin in kind.origins:
        code.knowledge.widen(origin, wider)
    return view(code, target)._replace(item=wider)


def set_item(code: Context, target: Value, index: Value, value: Value) -> None:
    kind, address, size = changeable(code, target, value.kind)
    sequence_type(target)
    store(code, convert(code, value, kind), address, position(code, index, size))


def resize(code: Context, target: Value, items: View, size: Word) -> Word:
    """Give a list a new length, and return where its items now are."""
    with code.when(size > load_word(code, target.word, 2)):
        capacity = (size * 2).at_least(16)
        target.word.store(regrown(code, items, capacity))
        offset(code, target.word, 2).store(capacity)
    offset(code, target.word, 1).store(size)
    return load_word(code, target.word, 0)


def append(code: Context, target: Value, value: Value) -> None:
    items = changeable(code, target := present(code, target), value.kind)
    value = convert(code, value, items.item)
    store(code, value, resize(code, target, items, items.length + 1), items.length)


def set_slice(code: Context, target: Value, cut: Slice, source: Value) -> None:
    new = gathered(code, source)
    items = changeable(code, target, new.item)
    sequence_type(target)
    kind, each = items.item, kinds.size(items.item)
    new = copied(code, new, kind)  # the source may be the target
    start, step, count = bounds(code, cut, items.length)
    if cut.step.kind != NONE:
        code.guard(count.equals(new.length))
        with code.counting(count) as index:
            store(code, load(code, kind, new.address, index), items.address, start + index * step)
        return
    address = resize(code, target, items, items.length - count + new.length)
    tail = View(kind, offset(code, address, start + count, each), items.length - start - count)
    code.burn(tail.length)
    code.move(
        offset(code, address, start + new.length, each),
        tail.address,
        offset(code, code.word(0), tail.length, each),
    )
    copy_into(code, new, kind, offset(code, address, start, each))
