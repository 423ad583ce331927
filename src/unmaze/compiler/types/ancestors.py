"""Ancestors: a node's `parent`, which has a parent too, and so on without limit.

Most searches never read ancestors, so in a state the parent is *sealed* as one opaque word. For a parent from
Python, the word is `~n`, where n is its number in `Constants.objects`. For any other, it locates a block:

    │ the word of its own parent │ length │ a pickle, which finds that parent in the memo, and replaces it │

Blocks are in the arena, or in a shared heap if states are packed. Code that does read a parent is compiled
again, with one more generation left unsealed.
"""

import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from types import FunctionType, NoneType
from typing import Any, NoReturn

import numpy as np

from ..assumptions import AssumptionFailed, Assumptions
from ..context import Context
from ..ir import Reason, Variable, Word
from ..marshalling.constants import Constants, Image, Words
from ..marshalling.packing import Packer, Unpacker
from ..marshalling.pickling import Pickler, Unpickler
from .base import UNKNOWN, Type, Value, join, member
from .classes import is_generated
from .integers import integer
from .shared_memory import ZeroedMemory, allocate_shared

PARENT, LENGTH, BYTES = 0, 8, 16
MEMO_INDEX = (2000).to_bytes(4, "little")
GET, PUT = pickle.LONG_BINGET + MEMO_INDEX, pickle.LONG_BINPUT + MEMO_INDEX
MOST_OPEN = 2
HEAP_BYTES = 1 << 30
ARE_PACKED = "ancestors are packed"


class AncestorIsRead(AssumptionFailed):
    def __init__(self, cls: Any) -> None:
        super().__init__(f"a look at an ancestor of a value of type {cls.__name__}")
        self.cls = cls

    def amend(self, assumptions: Assumptions) -> None:
        generations = assumptions.open_generations
        generations[self.cls] = generations[self.cls] + 1 if generations[self.cls] < MOST_OPEN else inf


@dataclass(frozen=True)
class Ancestor(Type):
    """A sealed parent. The type has no class, so any use of it raises `AncestorIsRead`."""

    node_class: Any
    can_be_stored = True
    is_data = may_be_none = False
    own_fields = 1

    @property
    def name(self) -> str:
        return f"ancestor of {self.node_class.__name__}"

    @property
    def family(self) -> object:
        return "ancestor", self.node_class

    def refuse(self, what: str) -> NoReturn:
        raise AncestorIsRead(self.node_class)

    def truth(self, code: Context, value: Value) -> Word:
        is_true = member(self.node_class, "__bool__") is UNKNOWN and (
            member(self.node_class, "__len__") in (UNKNOWN, tuple.__len__)
        )
        return code.test(True) if is_true else super().truth(code, value)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        method = member(self.node_class, "__eq__")
        is_plain = is_generated(method) or not isinstance(method, FunctionType)
        return None if other.cls is NoneType and is_plain else super().equal(code, value, other)

    def encode(self, image: Image, values: list[Any]) -> Words:
        return ~np.array([*map(image.constants.objects.number, values)], np.int64)

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        packer.code.inference.learn(ARE_PACKED)
        packer.put(field, value.word)

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        return Value(self, [unpacker.get(field)])

    def dump(self, pickler: Pickler, value: Value) -> None:
        code = pickler.code
        if isinstance(pickler, Sealer):
            pickler.leave_out(value)
        elif code.inference.holds(ARE_PACKED):
            with pickler.calling(AncestorHeap.of(code.constants).restore):
                pickler.dump(integer(value.word))
        else:
            dump_chain(pickler, value.word)


def dump_chain(pickler: Pickler, last: Word) -> None:
    """Pickle a chain of blocks. The oldest must come first, so measure them all, then write backwards."""
    code, total = pickler.code, pickler.code.variable()

    def walk(visit: Callable[[Word, Word], None]) -> Word:
        block = code.variable(last)
        with code.loop() as end:
            code.jump_if(block.value < 0, end)
            visit(block.value + BYTES, (block.value + LENGTH).load())
            block.value = (block.value + PARENT).load()
        return block.value

    def measure(start: Word, length: Word) -> None:
        total.value += length + 1

    def write(start: Word, length: Word) -> None:
        total.value -= length + 1
        (pickler.cursor.value + total.value).store(code.word(pickle.POP[0], 8))
        code.move(pickler.cursor.value + total.value + 1, start, length)

    pickler.refer_by(~walk(measure))
    pickler.put(PUT)
    end = pickler.cursor.value + total.value
    code.guard(end <= pickler.end, Reason.ROOM)
    walk(write)
    pickler.cursor.value = end


class AncestorHeap:
    """The shared heap that holds the blocks of packed states. Each block is unpickled only once."""

    def __init__(self, constants: Constants) -> None:
        self.memory, self.objects = ZeroedMemory(0, HEAP_BYTES), constants.objects.values
        self.restored, self.restore = dict[int, Any](), self.object_at

    def __getstate__(self) -> object:
        return vars(self) | {"restored": {}}

    @staticmethod
    def of(constants: Constants) -> "AncestorHeap":
        heap: AncestorHeap = constants.pools.get(AncestorHeap) or constants.pools.setdefault(
            AncestorHeap, AncestorHeap(constants)
        )
        return heap

    def object_at(self, place: int) -> Any:
        places = []
        while place >= 0 and place not in self.restored:
            places.append(place)
            place = int(self.memory.words[(place + PARENT) // 8])
        data = pickle.BININT + b"\xff" * 4 + pickle.BINPERSID + PUT  # refers to `objects[-1]`
        objects = [*self.objects, self.objects[~place] if place < 0 else self.restored[place]]
        things = Unpickler(data + b"".join(map(self.pickle_at, places[::-1])), objects).load()
        self.restored.update(zip(places, things[::-1]))
        return things[-1]

    def pickle_at(self, place: int) -> bytes:
        length = int(self.memory.words[(place + LENGTH) // 8])
        return self.memory.bytes[place + BYTES : place + BYTES + length].tobytes()


class Sealer(Pickler):
    """Pickles a node without its own parent, which is sealed already."""

    def __init__(self, code: Context, bounds: tuple[Word, Word]) -> None:
        super().__init__(code, bounds)
        self.parent, self.loops = code.variable(~code.constants.objects.number(None)), code.loops
        self.has_parent = False

    def leave_out(self, parent: Value) -> None:
        if self.has_parent or self.code.loops != self.loops:
            parent.type.refuse("two parents")
        self.parent.value, self.has_parent = parent.word, True
        self.put(GET)


def sealed(code: Context, value: Value) -> Value:
    """Pickle a node into a new block, and give it as an `Ancestor`."""
    top = code.top.value
    middle = top + ((code.arena_end - top >> 4) << 3)  # the lower half is for what pickling allocates
    sealer = Sealer(code, (middle, code.arena_end))
    with code.allocating_to(middle):
        sealer.dump(value)
    sealer.put(PUT)
    length, code.top.value = sealer.cursor.value - middle, top
    words = length + (BYTES + 7) >> 3
    if code.inference.holds(ARE_PACKED):
        heap = AncestorHeap.of(code.constants).memory.located(code)
        place = allocate_shared(code, heap, HEAP_BYTES, words * 8, Reason.ANCESTORS)
        block = heap + place
    else:
        with code.allocating_to(middle):
            block = place = code.allocate(words)
    (block + PARENT).store(sealer.parent.value)
    (block + LENGTH).store(length)
    code.move(block + BYTES, middle, length)
    return Value(Ancestor(value.cls), [place])


class LastSealed:
    """Remembers the node that was sealed last, so that the children of one state share its block."""

    def __init__(self, code: Context) -> None:
        self.code, self.variables = code, dict[Type, Sequence[Variable]]()
        self.block, self.number = code.variable(), code.variable()
        """`number` is the position of that node's type in `variables`, counted from 1; or 0 for none."""

    def sealed(self, value: Value) -> Value:
        code = self.code
        variables = self.variables.setdefault(value.type, [Variable(code) for _ in value.words])
        number = [*self.variables].index(value.type) + 1
        is_new = self.number.value.differs(number)
        for variable, word in zip(variables, value.words):
            is_new |= variable.value.differs(word)
            variable.value = word
        with code.when(is_new):
            self.block.value, self.number.value = sealed(code, value).word, number
        return Value(Ancestor(value.cls), [self.block.value])


def infer_attribute(constants: Constants, cls: Any, column: list[Any], depth: int) -> Type:
    """The type of one attribute of some instances of a class. Values of that same class are ancestors."""
    generations: Counter[Any] = constants.pools.setdefault(Ancestor, Counter())
    others = [value for value in column if type(value) is not cls]
    if len(others) == len(column):
        return constants.infer(column, depth)
    if generations[cls] >= constants.open_generations[cls]:
        return join(Ancestor(cls), constants.infer(others, depth))
    generations[cls] += 1
    try:
        return constants.infer(column, depth)
    finally:
        generations[cls] -= 1
