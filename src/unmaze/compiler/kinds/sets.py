"""Sets and frozensets. Only a global's order is known, since it is read from Python."""

import operator
import pickle
from dataclasses import dataclass, replace
from typing import Any, Self

from ..constants import Constants, Image, Words, distinct, flattened, surveys
from ..context import Context, Update
from ..machine import Word
from ..ordering import updating
from ..packing import Packer
from ..pickling import Pickler
from .base import NOTHING, Kind, Relation, Value, primitive, unshuffled
from .comparisons import every
from .integers import INT, boolean
from .known import NONE, concrete
from .tables import Table, table_kind
from .unions import cases
from .views import allocated


@dataclass(frozen=True)
class Set(Table):
    type: Any = set
    is_shuffled: bool = True

    def key_of(self, item: Value) -> Value:
        return item

    def made_here(self, code: Context, item: Kind = NOTHING, is_shuffled: bool = True) -> Self:
        return super().made_here(code, item, is_shuffled=True)

    def given(self) -> Kind:
        return replace(super().given(), is_shuffled=True)  # type: ignore[type-var]

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return self.order(code, Word.equals, value, other)

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        if not isinstance(other.kind, Set):
            return None
        small, large = (other, value) if relation in (operator.gt, operator.ge) else (value, other)
        sizes = value.length(code), other.length(code)
        return every(code, [lambda: relation(*sizes), lambda: is_subset(code, small, large)])

    def digest(self, code: Context, value: Value) -> Word:
        if self.type is set:
            code.give_back()
        total = code.cell(0x736574_736574)
        self.entries(code, value)(lambda entry: setattr(total, "value", total.value + entry.load()))
        return total.value

    def encode(self, image: Image, values: list[Any]) -> Words:
        return self.laid_out(image, image.encode(self.item, flattened(values)), values)

    def dump(self, pickler: Pickler, value: Value) -> None:
        pickler.put(pickle.EMPTY_SET * (self.type is set) + pickle.MARK)
        self.each_item(pickler.code, value, pickler.dump)
        pickler.put(pickle.ADDITEMS if self.type is set else pickle.FROZENSET)

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        """In the order of the digests, so that equal sets are the same bits."""
        code, count = packer.code, packer.code.cell()
        entries = allocated(code, INT, value.length(code))

        def insert(entry: Word) -> None:
            at = code.cell(count.value)
            with code.loop() as placed:
                code.jump_if(at.value.equals(0), placed)
                before = entries.at(at.value - 1).load()
                code.jump_if(before.load() < entry.load(), placed)
                code.guard(before.load().differs(entry.load()))
                entries.at(at.value).store(before)
                at.value -= 1
            entries.at(at.value).store(entry)
            count.value += 1

        self.entries(code, value)(insert)
        packer.put(field, entries.length)
        entries.each(code, lambda entry: self.item.pack(packer, self.item_in(code, entry.word), field + 1))

    @property
    def is_own_key(self) -> bool:
        return self.type is frozenset and self.item.is_own_key

    def key(self, code: Context, value: Value) -> Value:
        if self.type is set:
            code.give_back()
        with code.at(code.place.within(code.place.node, code.place.file, self.depth)):
            keys = Set(frozenset).new(code)
            self.each_item(code, value, lambda item: code.call(add, keys, item.key(code)))
        return keys


def is_subset(code: Context, small: Value, large: Value) -> Word:
    result, ours = code.cell(code.test(False)), table_kind(small)
    with code.block() as end:

        def look_for(entry: Word) -> None:
            found = table_kind(large).find(code, large, ours.item_in(code, entry), entry.load())
            code.jump_if(found.entry.equals(0), end)

        ours.entries(code, small)(look_for)
        result.value = 1
    return result.value


@surveys(set, frozenset)
def survey(constants: Constants, values: list[Any], depth: int) -> Kind:
    item = constants.survey(flattened(distinct(values)), depth - 1)
    return Set(type(values[0]), item, is_shuffled=False)


@primitive()
def new_set(code: Context, cls: Value, source: Value | None = None, /) -> Value:
    """An empty set or frozenset, or the copy of one. Within the library, a frozenset may change too."""
    kind = Set(cls.constant)
    return (
        kind.new(code)
        if source is None
        else cases(code, source, lambda s: kind.copy(code, concrete(code, s)))
    )


@primitive(set.add)
def add(code: Context, target: Value, item: Value, /) -> Value:
    with updating(code, Update("add", target.word)), code.block() as end:
        kind = table_kind(target).changing(code, target, item.kind)
        entry, digest = kind.find(code, target, item)
        with code.when(entry.equals(0)):
            kind.append(code, target, item, digest)
            code.jump(end)
        kind.guard_same_key(code, entry, item)
    return NONE


@primitive(set.discard)
def discard(code: Context, target: Value, item: Value, /) -> Value:
    return taken_out(code, target, item, is_needed=False)


@primitive(set.remove)
def remove(code: Context, target: Value, item: Value, /) -> Value:
    return taken_out(code, target, item, is_needed=True)


def taken_out(code: Context, target: Value, item: Value, is_needed: bool) -> Value:
    how = "discard" if not is_needed else None if code.handlers else "remove"
    with updating(code, Update(how, target.word)):
        kind = table_kind(target).changing(code, target)
        entry = kind.find(code, target, item).entry
        code.require(entry.differs(0) | code.test(not is_needed), KeyError)
        with code.when(entry.differs(0)):
            kind.remove(code, target, entry)
    return NONE


@primitive(set.clear, dict.clear)
def clear(code: Context, target: Value, /) -> Value:
    table_kind(target).changing(code, target).clear(code, target)
    return NONE


@primitive(set.__contains__, frozenset.__contains__, dict.__contains__)
def contains(code: Context, table: Value, key: Value, /) -> Value:
    table_kind(table).observe(code)
    return boolean(table_kind(table).find(code, table, key).entry.differs(0))


@primitive()
def members(code: Context, source: Value, /) -> Value:
    """The source, or if that is a set its members, for code to which their order makes no difference."""

    return cases(code, source, lambda case: unshuffled(case) if isinstance(case.kind, Set) else case)
