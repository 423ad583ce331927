"""What tuples, strings, lists and ranges have in common, and a base for types that wrap a collection."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..context import NODE_FUEL, Context
from ..ir import Reason, Variable, Word
from ..marshalling.packing import Packer
from ..set_loops import COUNTS_MEMBERS, UNKNOWN_ORDER, in_any_order
from .base import (
    NOTHING,
    Consumer,
    Relation,
    Transient,
    Type,
    Unsupported,
    Value,
    join_all,
    primitive,
    split,
    unshuffled,
)
from .comparisons import has_own_equality, order, same_or_equal
from .integers import boolean, divide, mixed, number
from .known import NONE, concrete, known
from .none import is_none
from .spans import ItemSpan, allocated, collect, collect_in_any_order
from .unions import cases, convert, word_cases

ENDS = known(0).type, known(-1).type


class Indexed(Type):
    """A type whose items can be read by index."""

    can_be_stored = True

    def item_at(self, code: Context, value: Value, index: Word) -> Value:
        """The item at an index that is known to be in range."""
        raise NotImplementedError

    def truth(self, code: Context, value: Value) -> Word:
        return self.length(code, value) > 0

    def start_loop(self, code: Context, value: Value) -> Value:
        return value

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        code.spend_fuel(length := self.length(code, value))
        with code.counting(length) as index:
            consume(self.item_at(code, value, index))


class Contiguous(Indexed):
    """A sequence whose items are side by side in memory, or can be put so."""

    def view(self, code: Context, value: Value) -> ItemSpan:
        raise NotImplementedError

    def holding(self, code: Context, items: ItemSpan) -> Value:
        """A new sequence of this type's `base` class, which uses the items without copying them."""
        raise NotImplementedError

    def shuffled(self, code: Context, items: ItemSpan) -> Value:
        """A new sequence as from `holding`, whose items may be in another order than Python's."""
        self.refuse("{} that is made in a loop over a set")

    def pieces(self, code: Context, value: Value) -> Sequence[Value | ItemSpan]:
        """The sequence as single items and spans, so that an item need not be put in memory first."""
        return [self.view(code, value)]

    def can_share(self, code: Context) -> bool:
        """Whether a slice that is taken here may share the sequence's memory."""
        return True

    def slice(self, code: Context, value: Value, cut: "Slice") -> Value:
        items = self.view(code, value)
        start, step, count = cut.indices(code, items.length)
        if step.constant == 1:
            part = items.part(start, count)
            return self.holding(code, part if self.can_share(code) else part.copy(code))
        taken = allocated(code, items.item, count)
        with code.counting(count) as index:
            taken.set(code, index, items.get(code, start + index * step))
        return self.holding(code, taken)

    def joined(self, code: Context, values: Sequence[Value]) -> Value:
        """Concatenate any number of sequences of this type's `base` class."""
        items = side_by_side(code, [p for v in values for p in pieces_of(code, unshuffled(v))])
        return (self.shuffled if any(v.type.is_shuffled for v in values) else self.holding)(code, items)

    def gathering(self, code: Context, source: Value) -> Value:
        """A new sequence of this type's `base` class, with the items of any iterable."""
        if is_in_memory(source):
            return Contiguous.joined(self, code, [source])
        items, is_shuffled = collect_in_any_order(code, partial(unshuffled(source).each, code))
        return (self.shuffled if is_shuffled or source.type.is_shuffled else self.holding)(code, items)

    def length(self, code: Context, value: Value) -> Word:
        return view(code, unshuffled(value)).length

    def item_at(self, code: Context, value: Value, index: Word) -> Value:
        return self.view(code, value).get(code, index)

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        if self.is_shuffled:
            source = value.word if self.base is list else code.word(0)
            in_any_order(code, partial(unshuffled(value).each, code), consume, source)
        else:
            self.view(code, value).each(code, consume)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        if other.type.base is not self.base:
            return None
        ours, theirs, same = self.view(code, value), view(code, other), code.variable(code.test(False))
        length = ours.length if theirs.length.constant is None else theirs.length
        with code.block() as end:
            if self.base is tuple and calls_users_eq(self, other.type):
                length = ours.length.at_most(theirs.length)
            else:
                code.jump_if(ours.length.differs(theirs.length), end)
            with ours._replace(length=length).loop(code) as index:
                code.jump_if(~same_or_equal(code, ours.get(code, index), theirs.get(code, index)), end)
            same.value = ours.length.equals(theirs.length)
        return same.value

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        """The first items that differ decide, and otherwise the lengths."""
        if other.type.base is not self.base:
            return None
        ours, theirs, result = self.view(code, value), view(code, other), Variable(code, 1)
        with code.block() as end:
            with ours.part(0, ours.length.at_most(theirs.length)).loop(code) as index:
                a, b = ours.get(code, index), theirs.get(code, index)
                with code.when(~same_or_equal(code, a, b)):
                    result.value = order(code, relation, a, b)
                    code.jump(end)
            result.value = relation(ours.length, theirs.length)
        return result.value

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        self.view(packer.code, value).pack(packer, field)


@dataclass(frozen=True)
class Wrapper(Type):
    """A collection, such as a deque, that is held in the words of another. `items` is that other's type."""

    cls: Any = None
    items: Type = NOTHING
    can_be_stored = True

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.items,)

    def made_of(self, parts: Iterable[Type]) -> Type:
        return replace(self, items=next(iter(parts)))

    def converted(self, code: Context, value: Value) -> Value:
        return Value(self, convert(code, split(value)[0], self.items).words)

    def length(self, code: Context, value: Value) -> Word:
        return split(value)[0].length(code)

    def truth(self, code: Context, value: Value) -> Word:
        return self.length(code, value) > 0


def calls_users_eq(*tuples: Type) -> bool:
    """Whether comparing such tuples may run a user's `__eq__`, which Python does even if lengths differ."""
    return any(has_own_equality(inner) or inner.is_boxed for typ in tuples for inner in typ.within)


def chained(digest: Word, item: Word) -> Word:
    """The digest of a sequence with one more item."""
    return mixed(digest + 1) + item


@dataclass(eq=False)
class Slice(Transient):
    start: Value
    stop: Value
    step: Value
    cls = slice

    def bounds(self, code: Context, size: Word) -> tuple[Word, Word, Word]:
        """The start, the step and the stop, as `slice.indices` would have them."""
        step = word_cases(code, self.step, lambda case: code.word(1) if is_none(case) else number(code, case))
        code.require(step.differs(0), ValueError)
        code.guard(step.fits(63))
        backwards = step < 0
        low = backwards.choose(-1, 0)

        def clamped(bound: Value, default: Word) -> Word:
            if is_none(bound):
                return default
            word = number(code, bound)
            return (word < 0).choose((word + size).at_least(low), word.at_most(size + low))

        start = word_cases(code, self.start, lambda case: clamped(case, backwards.choose(size - 1, 0)))
        stop = word_cases(code, self.stop, lambda case: clamped(case, backwards.choose(-1, size)))
        return start, step, stop

    def indices(self, code: Context, size: Word) -> tuple[Word, Word, Word]:
        """The first index, the step and the number of items."""
        start, step, stop = self.bounds(code, size)
        return start, step, range_length(code, start, stop, step)


def range_length(code: Context, start: Word, stop: Word, step: Word) -> Word:
    if step.constant in (1, -1):
        return ((stop - start) * step).at_least(0)
    return (code.word(0) - divide(code, start - stop, step)[0]).at_least(0)


@primitive(slice)
def new_slice(code: Context, first: Value, stop: Value | None = None, step: Value = NONE, /) -> Value:
    return Value(Slice(first, stop, step) if stop else Slice(NONE, first, NONE))


def contiguous(code: Context, value: Value) -> tuple[Contiguous, Value]:
    value = concrete(code, value)
    if not isinstance(value.type, Contiguous):
        value.type.refuse("{} where a sequence is needed")
    return value.type, value


def view(code: Context, value: Value) -> ItemSpan:
    typ, value = contiguous(code, value)
    return typ.view(code, value)


def pieces_of(code: Context, value: Value) -> Sequence[Value | ItemSpan]:
    typ, value = contiguous(code, value)
    return typ.pieces(code, value)


def side_by_side(code: Context, pieces: Sequence[Value | ItemSpan]) -> ItemSpan:
    """A new span, with these single items and the items of these spans."""
    typ = join_all(p.item if isinstance(p, ItemSpan) else p.type.general(code.constants) for p in pieces)
    ends = [code.word(0)]
    for piece in pieces:
        ends.append(ends[-1] + (piece.length if isinstance(piece, ItemSpan) else 1))
    items = allocated(code, typ, ends[-1])
    for piece, start in zip(pieces, ends):
        if isinstance(piece, ItemSpan):
            items.part(start, piece.length).fill(code, piece)
        else:
            items.set(code, start, piece)
    return items


def is_in_memory(value: Value) -> bool:
    return isinstance(value.type, Contiguous) or value.cls in (tuple, list, str)


def gathered(code: Context, source: Value, tag: Hashable = None) -> ItemSpan:
    """The items of any iterable as a span, which may be the source's own memory."""
    return view(code, source) if is_in_memory(source) else collect(code, partial(source.each, code), tag)


def at_most_one(code: Context, items: Value) -> Value:
    """Prepare to read a sequence's first or last item. If it is shuffled, guard that it has at most one.

    In code that never asks for the length of a set, that guard would probably fail, so the code is refused.
    """
    if items.type.is_shuffled:
        if not code.inference.holds(COUNTS_MEMBERS):
            raise Unsupported(f"the first or last member of a set, {UNKNOWN_ORDER}")
        code.guard(items.length(code) <= 1, Reason.ORDER)
    return unshuffled(items)


def position(code: Context, index: Value, size: Word) -> Word:
    """An index counted from the start. One that is out of range raises IndexError."""
    word = number(code, index)
    word = (word < 0).choose(word + size, word)
    code.require(word.below(size), IndexError)
    return word


@primitive(tuple.__getitem__, list.__getitem__, str.__getitem__)
def get_item(code: Context, sequence: Value, index: Value, /) -> Value:
    typ, sequence = contiguous(code, at_most_one(code, sequence) if index.type in ENDS else sequence)
    if isinstance(cut := index.type, Slice):
        if typ.is_shuffled and all(p.constant is None for p in (cut.start, cut.stop, cut.step)):
            return typ.gathering(code, sequence)
        return typ.slice(code, sequence, cut)
    return typ.item_at(code, sequence, position(code, index, typ.length(code, sequence)))


@primitive(tuple.__add__, list.__add__, str.__add__)
def concatenate(code: Context, first: Value, /, *others: Value) -> Value:
    typ, first = contiguous(code, first)
    if not all(issubclass(other.cls or object, typ.base) for other in others):
        code.fail()
    return typ.joined(code, [first, *others])


@primitive(*(getattr(cls, name) for cls in (tuple, list, str) for name in ("__mul__", "__rmul__")))
def repeat(code: Context, sequence: Value, times: Value, /) -> Value:
    typ, sequence = contiguous(code, sequence)
    items, count = typ.view(code, sequence), number(code, times).at_least(0)
    code.guard((count < NODE_FUEL) & (items.length * count < NODE_FUEL), Reason.FUEL)
    result = allocated(code, items.item, items.length * count)
    with code.counting(count) as index:
        result.part(index * items.length, items.length).fill(code, items)
    return typ.holding(code, result)


@primitive(tuple.__contains__, list.__contains__)
def contains(code: Context, items: Value, wanted: Value, /) -> Value:
    """`in` for a sequence. If items are cheap to compare, all are compared, since a branch costs more."""
    is_cheap = isinstance(items.type, Contiguous) and all(
        typ.is_flat for part in items.type.parts for typ in part.general(code.constants).within
    )

    def search(wanted: Value) -> Value:
        found = code.variable(code.test(False))
        with code.block() as end:

            def compare(item: Value) -> None:
                found.value |= same_or_equal(code, item, wanted)
                if not is_cheap:
                    code.jump_if(found.value, end)

            unshuffled(items).each(code, compare)
        return boolean(found.value)

    return cases(code, wanted, search)
