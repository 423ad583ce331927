"""Deques, each held as a list whose start can move forward.

Every change except `queue[i] = x` lowers the list's capacity or moves its items. A loop over the deque checks
for both, since Python raises if a deque changes during a loop.

A whole call has no owners. There that word of the header may hold the start of the list's block, which shows
how much room there is on the left. A `maxlen` that is not a constant is one more word of the header.
"""

from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..context import Context
from ..ir import Word
from ..marshalling.constants import Constants, Image, Words, infers
from ..marshalling.packing import Packer, Unpacker
from ..marshalling.pickling import Pickler
from . import lists
from .base import UNKNOWN, Consumer, Relation, Type, Unsupported, Value, primitive, split
from .comparisons import equal, order
from .integers import INT, integer, number
from .iterators import fail_fast, iterator
from .known import NONE, concrete, known
from .mutable import ADDRESS, CAPACITY, LENGTH, OWNER, Outside
from .sequences import Wrapper
from .spans import allocated

MIXED_BOUNDS = "deques with different values of maxlen in one place"
VARIES, MAXLEN = -1, OWNER + 1
"""The `maxlen` of a type whose deques each have their own, and the position of that in the header."""


@dataclass(frozen=True)
class Deque(Wrapper):
    maxlen: int | None = None
    can_change = True

    def join(self, other: "Deque") -> Type:
        if self.maxlen != other.maxlen:
            raise Unsupported(MIXED_BOUNDS)
        return super().join(other)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return equal(code, *split(value), *split(other)) if isinstance(other.type, Deque) else None

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        return order(code, relation, *split(value), *split(other)) if isinstance(other.type, Deque) else None

    def start_loop(self, code: Context, value: Value) -> Value:
        before = {at: code.read(value.word, at) for at in (ADDRESS, CAPACITY)}
        loop = partial(split(value)[0].each, code)
        return iterator(code, fail_fast(code, loop, partial(code.read, value.word), before))

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        self.start_loop(code, value).each(code, consume)

    def key(self, code: Context, value: Value) -> Value:
        code.fail()

    def encode(self, image: Image, values: list[Any]) -> Words:
        return image.encode(self.items, values)

    def owner_and_address(self, code: Context, value: Value) -> tuple[Word, Word]:
        return self.items.owner_and_address(code, value)

    def with_owner(self, code: Context, value: Value, owner: Word) -> Value:
        return self.items.with_owner(code, value, owner)

    def dump(self, pickler: Pickler, value: Value) -> None:
        with pickler.calling(deque):
            self.items.dump(pickler, *split(value))
            if self.maxlen == VARIES:
                INT.dump(pickler, self.bound(value))
            else:
                pickler.refer_to(self.maxlen)

    def bound(self, value: Value) -> Value:
        return integer((value.word + 8 * MAXLEN).load()) if self.maxlen == VARIES else known(self.maxlen)

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        self.items.pack(packer, split(value)[0], field)

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        return Value(self, self.items.unpack(unpacker, field).words)


@infers(deque)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    maxlen, *others = {value.maxlen for value in values}
    if others:
        raise Unsupported(MIXED_BOUNDS)
    return Deque(deque, lists.infer(constants, values, depth), maxlen)


@primitive(deque)
def new_deque(code: Context, iterable: Value = known(()), maxlen: Value = NONE) -> Value:
    most = maxlen.constant
    if code.is_whole_call and most is UNKNOWN and maxlen.cls is int:
        code.require((count := number(code, maxlen)) >= 0, ValueError)
        items = code.call(last_few, iterable, integer(count))
        fields = [code.read(items.word, at) for at in range(MAXLEN)]
        return Value(Deque(deque, items.type, VARIES), lists.LIST.header(code, *fields, count).words)
    if most is not None and (type(most) is not int or not 0 <= most < 1 << 62):
        raise Unsupported("a maxlen that is not a constant")
    items = code.call(list, iterable) if most is None else code.call(last_few, iterable, maxlen)
    return Value(Deque(deque, items.type, most), items.words)


def last_few(iterable: Any, count: int) -> Any:
    items = list(iterable)
    return items[max(len(items) - count, 0) :]


@primitive(vars(deque)["maxlen"])
def bound(code: Context, queue: Value, /) -> Value:
    typ = (queue := concrete(code, queue)).type
    return typ.bound(queue) if isinstance(typ, Deque) else typ.refuse("the maxlen of {}")


@primitive()
def items_of(code: Context, queue: Value, /) -> Value:
    return split(concrete(code, queue))[0]


@primitive()
def changing(code: Context, queue: Value, /) -> Value:
    """The list behind a deque, marked as changed."""
    items: Value = code.call(items_of, queue)
    lists.changing(code, items)
    (items.word + 8 * CAPACITY).store(code.read(items.word, CAPACITY) - 1)
    return items


@primitive()
def prepend(code: Context, queue: Value, item: Value, /) -> Value:
    target = code.call(changing, queue)
    assert isinstance(target.type, lists.List)
    if not code.is_whole_call or any(type(origin) is Outside for origin in target.type.origins):
        return code.call(list.insert, target, known(0), item)
    items = lists.changing(code, target, item.type)
    address, length, capacity, floor = (target.word + 8 * at for at in (ADDRESS, LENGTH, CAPACITY, OWNER))
    with code.when((floor.load() <= 0) | (floor.load() > items.at(-1))):
        room = items.length + 8
        block = allocated(code, items.item, room * 3)
        block.part(room, items.length).fill(code, items)
        for field, word in (floor, block.address), (address, block.at(room)), (capacity, room * 2):
            field.store(word)
    for field, change in (address, -8 * items.item.size), (length, 1), (capacity, 1):
        field.store(field.load() + change)
    items._replace(address=address.load()).set(code, 0, item)
    return NONE


@primitive(deque.popleft)
def pop_left(code: Context, queue: Value, /) -> Value:
    code.require(queue.truth(code), IndexError)
    target = code.call(changing, queue)
    items = lists.changing(code, target)
    (target.word + 8 * ADDRESS).store(items.at(1))
    (target.word + 8 * LENGTH).store(items.length - 1)
    return items.get(code, 0)
