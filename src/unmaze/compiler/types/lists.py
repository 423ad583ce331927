"""Lists.

A list that a loop over a set fills is *shuffled*, and no code may depend on its order. If some code sorts it
in place, that cannot be settled while compiling. Then a bit of its capacity says whether it is shuffled now.
"""

import pickle
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from ..assumptions import AssumptionFailed
from ..context import Context
from ..ir import Operand, Reason, Update, Word
from ..marshalling.constants import Constants, Image, Words, distinct, flattened, infers
from ..marshalling.packing import Unpacker
from ..marshalling.pickling import Pickler
from ..set_loops import UNDONE, borrow, check_later
from .base import NOTHING, Consumer, Type, Value, join, load, primitive, split, store, unshuffled
from .comparisons import is_same
from .integers import INT, boolean, integer
from .known import NONE, concrete, known
from .mutable import ADDRESS, CAPACITY, LENGTH, OWNER, Mutable
from .sequences import Contiguous, Slice, gathered, position, view
from .spans import ItemSpan, unpacked
from .strings import CHAR
from .tuples import array, record
from .unions import cases, convert

MOST_SORTED_WITHOUT_BRANCHES = 48
SHUFFLED_NOW = 1 << 62


@dataclass(frozen=True)
class List(Mutable, Contiguous):
    cls: Any = list
    is_marked: bool = False
    """Whether the list may have the bit `SHUFFLED_NOW`."""

    def join(self, other: Self) -> Self:
        return replace(super().join(other), is_marked=self.is_marked or other.is_marked)

    def made_here(self, code: Context, item: Type = NOTHING, is_shuffled: bool = False) -> Self:
        typ = super().made_here(code, item, is_shuffled)
        is_marked = typ.is_shuffled and typ.origins <= code.inference.assumptions.sorted_lists
        return replace(typ, is_shuffled=typ.is_shuffled and not is_marked, is_marked=is_marked)

    def mark(self, value: Value) -> Value:
        if self.is_marked:
            (capacity := value.word + 8 * CAPACITY).store(capacity.load() | SHUFFLED_NOW)
        return value

    def view(self, code: Context, value: Value) -> ItemSpan:
        self.require_order()
        if self.is_marked:
            code.guard(code.read(value.word, CAPACITY) < SHUFFLED_NOW, Reason.ORDER)
        return ItemSpan(self.latest(code), code.read(value.word, ADDRESS), code.read(value.word, LENGTH))

    def around(self, code: Context, items: ItemSpan, owner: Operand = 0) -> Value:
        if items.item.layout != self.item.layout:
            items = items.copy(code, self.item)
        return self.header(code, items.address, items.length, items.length, owner)

    def holding(self, code: Context, items: ItemSpan) -> Value:
        return self.made_here(code, items.item).around(code, items, code.owner.value)

    def shuffled(self, code: Context, items: ItemSpan) -> Value:
        typ = self.made_here(code, items.item, is_shuffled=True)
        return typ.mark(typ.around(code, items, code.owner.value))

    def can_share(self, code: Context) -> bool:
        return self.is_constant(code) and self.made_here(code).is_constant(code)

    def copy_of(self, code: Context, value: Value) -> Value:
        items, owner = view(code, unshuffled(value)), value.type.original(code, value)
        return self.made_of([join(self.item, items.item)]).around(code, items, owner)

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        if self.is_shuffled or self.is_constant(code):
            super().each(code, value, consume)
        elif self.latest(code) != NOTHING:
            counter = code.variable()
            with code.loop(rounds=None) as end:  # the loop's body may change the list
                index, items = counter.value, self.view(code, value)
                code.jump_if(index >= items.length, end)
                counter.value = index + 1
                code.spend_fuel(code.word(1))  # as a word, so that a whole call polls only if it must
                consume(items.get(code, index))

    def encode(self, image: Image, values: list[Any]) -> Words:
        addresses, lengths = image.spans(image.encode(self.item, flattened(values)), values)
        return image.rows(np.column_stack([addresses, lengths, lengths, image.owners(self, values)]))

    def dump(self, pickler: Pickler, value: Value) -> None:
        self.view(pickler.code, value).dump(pickler, pickle.LIST)

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        return self.around(unpacker.code, unpacked(unpacker, self.item, field))


LIST = List()


def changing_view(code: Context, value: Value) -> ItemSpan:
    """The items of a list, for code that assigns to them directly."""
    assert isinstance(value.type, List)
    return value.type.changing(code, value).view(code, value)


@infers(list)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    return List(list, constants.infer(flattened(distinct(values)), depth - 1))


def changing(code: Context, target: Value, item: Type = NOTHING) -> ItemSpan:
    """The items of a list that is about to change."""
    assert isinstance(target.type, List)
    return target.type.changing(code, target, item).view(code, target)


def resize(code: Context, target: Value, items: ItemSpan, length: Word) -> ItemSpan:
    """Give a list a new length, and return its items, which may have moved."""
    before = code.read(target.word, CAPACITY)
    mark = before & SHUFFLED_NOW if may_be_shuffled(target) else 0
    with code.when(length > before - mark):
        capacity = (length * 2).at_least(16)
        (target.word + 8 * ADDRESS).store(items.regrown(code, capacity).address)
        (target.word + 8 * CAPACITY).store(capacity | mark)
        if code.is_whole_call:  # a deque keeps the start of its block there
            (target.word + 8 * OWNER).store(code.owner.value)
    (target.word + 8 * LENGTH).store(length)
    return ItemSpan(items.item, code.read(target.word, ADDRESS), length)


def splice(
    code: Context, target: Value, items: ItemSpan, start: Word, removed: Operand, added: Operand
) -> ItemSpan:
    """Replace some items of a list by a gap, and return the gap."""
    after = items.length - start - removed
    items = resize(code, target, items, items.length - removed + added)
    with code.when(after > 0):
        code.spend_fuel(after >> 3)
        code.move(items.at(start + added), items.at(start + removed), after * (8 * items.item.size))
    return items.part(start, code.word(added))


@primitive(list)
def new_list(code: Context, source: Value = known(()), /) -> Value:
    return cases(code, source, lambda case: LIST.gathering(code, case))


@primitive(list.append)
def append(code: Context, target: Value, item: Value, /) -> Value:
    assert isinstance(target.type, List)
    with code.updating(Update("append", target.word)):
        items = changing(code, in_present_order(target), item.type)
        typ = replace(target.type, is_shuffled=may_be_shuffled(target))
        typ.grows(code)
        if typ.foreign_loops(code):
            typ.mark(target)
        item = convert(code, item, items.item)
        resize(code, target, items, items.length + 1).set(code, items.length, item)
    return NONE


def may_be_shuffled(target: Value) -> bool:
    return isinstance(target.type, List) and (target.type.is_shuffled or target.type.is_marked)


def in_present_order(target: Value) -> Value:
    assert isinstance(target.type, List)
    return Value(replace(target.type, is_shuffled=False, is_marked=False), target.words)


@primitive()
def to_be_sorted(code: Context, target: Value, /) -> Value:
    """The items of a list, as a tuple that may be shuffled. The list is left empty, as Python leaves it."""
    target = concrete(code, target)
    typ, sorted_lists = target.type, code.inference.assumptions.sorted_lists
    assert isinstance(typ, List)
    if typ.is_shuffled and not typ.origins <= sorted_lists:
        sorted_lists |= typ.origins
        raise AssumptionFailed("the sorting of a list that a set has filled")
    typ.require_order()
    items = changing(code, in_present_order(target))
    for at in LENGTH, CAPACITY:
        (target.word + 8 * at).store(0)
    return array(items, is_shuffled=typ.is_marked)


@primitive(list.__setitem__)
def set_item(code: Context, target: Value, index: Value, value: Value, /) -> Value:
    if not isinstance(index.type, Slice):
        with code.updating(update := Update("store", target.word)):
            items = changing(code, target, value.type)
            address, value = items.at(position(code, index, items.length)), convert(code, value, items.item)
            store(code, value, address)
            assert isinstance(target.type, List)
            if (loops := target.type.foreign_loops(code)) and code.update_of(target.word) is update:
                check_later(
                    code, loops[0], record([integer(address), value]), partial(guard_not_overwritten, code)
                )
        return NONE
    before = target.length(code)
    new = gathered(code, value)
    items = changing(code, target, new.item)
    code.guard(items.length.equals(before))  # Python has fixed the bounds before it reads the value
    new = new.copy(code, items.item)  # the source may be the target
    start, step, count = index.type.indices(code, items.length)
    if step.constant == 1:
        splice(code, target, items, start, count, new.length).fill(code, new)
        return NONE
    code.guard(count.equals(new.length))
    with code.counting(count) as at:
        items.set(code, start + at * step, new.get(code, at))
    return NONE


@primitive()
def set_for_now(code: Context, target: Value, index: Value, value: Value, /) -> Value:
    """Store an item that is restored before the enclosing loop over a set takes its next member."""
    typ = target.type
    if not isinstance(typ, List) or isinstance(index.type, Slice) or not (loops := typ.foreign_loops(code)):
        return code.call(list.__setitem__, target, index, value)
    with code.updating(Update(UNDONE, target.word)):
        items = changing(code, target, value.type)
        at = position(code, index, items.length)
        borrow(code, loops[-1], items.item, items.at(at))
        items.set(code, at, value)
    return NONE


def guard_not_overwritten(code: Context, stored: Value) -> None:
    """Guard that no other iteration of a loop over a set has stored another value at this address."""
    address, value = split(stored)
    code.guard(is_same(code, load(code, value.type, address.word), value), Reason.ORDER)


@primitive(list.__delitem__)
def delete(code: Context, target: Value, index: Value, /) -> Value:
    items = changing(code, target)
    if isinstance(index.type, Slice):
        start, step, count = index.type.indices(code, items.length)
        code.guard(step.equals(1))
        splice(code, target, items, start, count, 0)
    elif code.is_whole_call and index.constant == 0:  # the list is a queue, and its start moves forward
        code.require(items.length > 0, IndexError)
        for at, change in (ADDRESS, 8 * items.item.size), (LENGTH, -1), (CAPACITY, -1):
            (target.word + 8 * at).store(code.read(target.word, at) + change)
    else:
        splice(code, target, items, position(code, index, items.length), 1, 0)
    return NONE


@primitive()
def sort_integers(code: Context, target: Value, /) -> Value:
    """Sort a list if it is a short one of integers or characters, and give whether it was.

    This insertion sort has no branch that depends on the items, so none is mispredicted.
    """
    items = changing(code, target)
    if items.item not in (INT, CHAR):
        return known(False)
    is_short = items.length <= MOST_SORTED_WITHOUT_BRANCHES
    with code.when(is_short), items.loop(code) as end:
        carried = code.variable(items.at(end).load())
        with code.counting(end) as index:
            here = items.at(index).load()
            items.at(index).store(here.at_most(carried.value))
            carried.value = here.at_least(carried.value)
        items.at(end).store(carried.value)
    return boolean(is_short)
