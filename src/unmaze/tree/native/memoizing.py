"""A pickler for solutions. Solutions share most parts, so each part is written once, to `pickle`'s memo.

slots     one for each small tuple, at its index in the memo: │ which type │ the tuple's words │
prefix    the start of the last long tuple: │ which type │ length │ the items' words │
"""

import operator
import pickle

from ...compiler.context import Context
from ...compiler.ir import Word
from ...compiler.marshalling.pickling import Pickler
from ...compiler.types.base import Scalar, Type, Value
from ...compiler.types.integers import MIXER
from ...compiler.types.spans import ItemSpan
from ...compiler.types.tuples import Array, Record, array

SLOT_BITS, SLOT_WORDS = 10, 8
PREFIX, PREFIX_WORDS = (1 << SLOT_BITS).to_bytes(4, "little"), 1 << 13
LONG, TAIL = 32, 8
"""A tuple of `LONG` or more items is expected to share all but its last `TAIL` items with the next one."""


def is_plain(typ: Type) -> bool:
    """Whether values of this type are immutable, and equal whenever their words are equal."""
    return typ.size > 0 and all(isinstance(inner, Scalar | Record) for inner in typ.within)


class MemoizingPickler(Pickler):
    """A pickler that refers back to parts already written. Its output must be unpickled from the start."""

    def __init__(self, code: Context) -> None:
        super().__init__(code)
        self.types: dict[Type, int] = {}
        self.is_in_state = False
        self.slots, self.prefix = code.on_stack(SLOT_WORDS << SLOT_BITS), code.on_stack(2 + PREFIX_WORDS)
        code.clear(self.slots, code.word(8 * SLOT_WORDS << SLOT_BITS))
        code.clear(self.prefix, code.word(16))

    def tag(self, typ: Type) -> Word:
        return self.code.word(self.types.setdefault(typ, len(self.types) + 1))

    def dump(self, value: Value) -> None:
        typ, is_part, self.is_in_state = value.type, self.is_in_state, True
        try:
            if isinstance(typ, Record) and is_part and is_plain(typ) and typ.size < SLOT_WORDS:
                self.dump_small(value)
            elif isinstance(typ, Array) and is_plain(typ.item):
                self.dump_long(typ.view(self.code, value))
            else:
                super().dump(value)
        finally:
            self.is_in_state = is_part

    def dump_small(self, value: Value) -> None:
        code, words, digest = self.code, [self.tag(value.type), *value.words], self.code.word(0)
        for word in words:
            digest = (digest + word) * MIXER
        index = digest.shift_unsigned(64 - SLOT_BITS)
        slot = [self.slots + (index * SLOT_WORDS + at) * 8 for at in range(len(words))]
        with code.block() as dumped:
            with code.block() as is_new:
                for address, word in zip(slot, words):
                    code.jump_if(address.load().differs(word), is_new)
                self.put(pickle.LONG_BINGET, index.resized(32))
                code.jump(dumped)
            super().dump(value)
            self.put(pickle.LONG_BINPUT, index.resized(32))
            for address, word in zip(slot, words):
                address.store(word)

    def dump_long(self, items: ItemSpan) -> None:
        """Write a tuple. A long one is written as a remembered prefix plus the remaining items."""
        code, shared, is_long = self.code, self.code.variable(), items.length >= LONG
        with code.when(is_long):
            self.refer_to(operator.add)
            shared.value = self.dump_prefix(items)
        super().dump(array(items.part(shared.value, items.length - shared.value)))
        with code.when(is_long):
            self.put(pickle.TUPLE2 + pickle.REDUCE)

    def dump_prefix(self, items: ItemSpan) -> Word:
        code, tag, size = self.code, self.tag(items.item), items.item.size
        length, kept = self.prefix + 8, self.prefix + 16
        wanted = (items.length - TAIL).at_most(PREFIX_WORDS // size)
        with code.block() as dumped:
            with code.block() as is_new:
                code.jump_if(self.prefix.load().differs(tag), is_new)
                code.jump_if((length.load() > items.length) | (length.load() + TAIL < wanted), is_new)
                difference = code.variable()
                with code.counting(length.load() * size) as at:
                    difference.value |= (kept + at * 8).load() ^ (items.address + at * 8).load()
                code.jump_if(difference.value.differs(0), is_new)
                self.put(pickle.LONG_BINGET + PREFIX)
                code.jump(dumped)
            super().dump(array(items.part(0, wanted)))
            self.put(pickle.LONG_BINPUT + PREFIX)
            self.prefix.store(tag)
            length.store(wanted)
            code.move(kept, items.address, wanted * (8 * size))
        return length.load()
