"""Sets and frozensets as hash tables. Python's order of the members is known only for a global set."""

import operator
import pickle
from dataclasses import dataclass, replace
from typing import Any, Self

from ..context import Context
from ..ir import Word
from ..marshalling.constants import Image, Words, flattened
from ..marshalling.packing import Packer
from ..marshalling.pickling import Pickler
from .base import IMPLEMENTATIONS, NOTHING, Relation, Type, Value
from .comparisons import every
from .integers import INT, Int
from .spans import ItemSpan
from .tables import HashTable, table_type


@dataclass(frozen=True)
class Set(HashTable):
    cls: Any = set
    is_shuffled: bool = True

    def key_of(self, item: Value) -> Value:
        return item

    def made_here(self, code: Context, item: Type = NOTHING, is_shuffled: bool = True) -> Self:
        return super().made_here(code, item, is_shuffled=True)

    def given(self) -> Type:
        return replace(super().given(), is_shuffled=True)  # type: ignore[type-var]

    def converted(self, code: Context, value: Value) -> Value:
        table_type(value).require_form(code, self)
        return super().converted(code, value)

    def require_form(self, code: Context, typ: Type) -> None:
        """Prepare to convert to `typ`. If that is a hash table, a bit set tells its origins to make one."""

    def add(self, code: Context, value: Value, item: Value) -> None:
        entry, digest = self.find(code, value, item)
        with code.block() as end:
            with code.when(entry.equals(0)):
                self.append(code, value, item, digest)
                code.jump(end)
            self.guard_same_key(code, entry, item)

    def discard(self, code: Context, value: Value, item: Value) -> Word:
        """Remove an item from the set, and give whether it was a member."""
        entry = self.find(code, value, item).entry
        with code.when(entry.differs(0)):
            self.remove(code, value, entry)
        return entry.differs(0)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return self.order(code, Word.equals, value, other)

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        if not isinstance(other.type, Set):
            return None
        small, large = (other, value) if relation in (operator.gt, operator.ge) else (value, other)
        sizes = value.length(code), other.length(code)
        return every(code, [lambda: relation(*sizes), lambda: is_subset(code, small, large)])

    def digest(self, code: Context, value: Value) -> Word:
        if self.cls is set:
            code.deoptimize()
        total = code.variable(0x736574_736574)
        self.entries(code, value)(lambda entry: setattr(total, "value", total.value + entry.load()))
        return total.value

    def encode(self, image: Image, values: list[Any]) -> Words:
        return self.laid_out(
            image, image.encode(self.item, flattened(values)), values, image.owners(self, values)
        )

    def dump(self, pickler: Pickler, value: Value) -> None:
        pickler.put(pickle.EMPTY_SET * (self.cls is set) + pickle.MARK)
        self.each_item(pickler.code, value, pickler.dump)
        pickler.put(pickle.ADDITEMS if self.cls is set else pickle.FROZENSET)

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        """Pack the members in the order of their digests, so that equal sets pack to the same bits.

        This is an insertion sort into an array with gaps. Digests are uniform, so each member starts near its
        final position, and moves few others.
        """
        code, length = packer.code, value.length(packer.code)
        row = ItemSpan(INT, code.allocate(length, 3), length * 3)  # it holds addresses
        code.clear(row.address, row.length * 8)

        def insert(entry: Word) -> None:
            at, carried = code.variable(entry.load().shift_unsigned(32) * length >> 31), code.variable(entry)
            with code.loop() as placed:
                code.jump_if((here := row.at(at.value).load()).equals(0), placed)
                code.guard(here.load().differs(carried.value.load()))
                stays = here.load().below(carried.value.load())
                row.at(at.value).store(stays.choose(here, carried.value))
                at.value, carried.value = at.value + 1, stays.choose(carried.value, here)
            row.at(at.value).store(carried.value)

        self.entries(code, value)(insert)
        count = code.variable()
        with row.loop(code) as at:
            row.at(count.value).store(entry := row.at(at).load())
            count.value += entry.differs(0).resized(64)
        packer.put(field, length)
        row.part(0, length).each(code, lambda e: packer.pack(self.item_in(code, e.word), field + 1))

    @property
    def is_own_key(self) -> bool:
        return self.cls is frozenset and self.item.is_own_key

    def key(self, code: Context, value: Value) -> Value:
        if self.cls is set:
            code.deoptimize()
        if all(isinstance(k, Int) or k.cls in (str, tuple) or k == NOTHING for k in self.item.within):
            return value
        with code.apart(self.depth):
            keys = type(self)(frozenset).new(code)
            self.each_item(
                code, value, lambda item: code.call(IMPLEMENTATIONS[set.add], keys, item.key(code))
            )
        return keys


def is_subset(code: Context, small: Value, large: Value) -> Word:
    result, ours = code.variable(code.test(False)), table_type(small)
    with code.block() as end:

        def look_for(entry: Word) -> None:
            code.jump_if(~table_type(large).has(code, large, ours.item_in(code, entry), entry.load()), end)

        ours.entries(code, small)(look_for)
        result.value = 1
    return result.value
