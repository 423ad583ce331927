"""Known values, laid out in memory for compiled code to read."""

from array import array
from collections.abc import Collection
from typing import Any

from .kinds import (
    CHAR,
    MIXED,
    RANGE,
    Array,
    Kind,
    Known,
    List,
    Maybe,
    Record,
    Table,
    Unsupported,
    kind_of,
    size,
)

MIXER = 0x9E3779B97F4A7C15
"""2**64 over the golden ratio: multiplying by it carries every bit upwards."""
LONGEST = 20_000_000


class TooWide(Unsupported):
    """An integer does not fit a word."""


class Constants:
    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.blocks: list[array[int]] = []
        self.kinds: dict[int, tuple[Any, Kind]] = {}
        self.laid_out: dict[tuple[int, Kind], tuple[Any, list[int]]] = {}

    def kind_of(self, value: Any) -> Kind:
        if id(value) not in self.kinds:
            self.kinds[id(value)] = value, kind_of(value)  # holding the value keeps its id its own
        return self.kinds[id(value)][1]

    def words(self, value: Any, kind: Kind) -> list[int]:
        if (id(value), kind) not in self.laid_out:
            self.laid_out[id(value), kind] = value, self.fitting(self.encode(value, kind))
        return self.laid_out[id(value), kind][1]

    def encode(self, value: Any, kind: Kind) -> list[int]:
        match kind:
            case Known():
                return []
            case Maybe():
                return [0] * size(kind) if value is None else [1, *self.encode(value, kind.item)]
            case Record():
                return [word for item, part in zip(value, kind.items) for word in self.encode(item, part)]
            case Array():
                return [self.items(value, kind.item), len(value)]
            case List():
                return [self.block([self.items(value, kind.item), len(value), len(value)])]
            case Table():
                values = 0 if kind.value is None else self.items(value.values(), kind.value)
                slots = hash_slots(value)
                return [
                    self.block(
                        [self.items(value, kind.item), len(value), values, self.block(slots), len(slots) - 1]
                    )
                ]
        if kind is MIXED:
            return [int(value), int(isinstance(value, bool))]
        return (
            [ord(value)]
            if kind is CHAR
            else [value.start, value.stop, value.step]
            if kind is RANGE
            else [int(value)]
        )

    def items(self, values: Collection[Any], kind: Kind) -> int:
        if len(values) > LONGEST:
            raise Unsupported(f"a global of more than {LONGEST:,} items")
        return self.block([word for value in values for word in self.encode(value, kind)])

    def block(self, words: list[int]) -> int:
        """The address of these words, which stay as long as this object does."""
        self.fitting(words)
        if self.bits == 128:
            words = [half for word in words for half in ((word + 2**63) % 2**64 - 2**63, word >> 64)]
        self.blocks.append(array("q", words or [0]))
        return self.blocks[-1].buffer_info()[0]

    def fitting(self, words: list[int]) -> list[int]:
        if words and max(max(words), ~min(words)).bit_length() >= self.bits:
            raise TooWide(f"a big integer, of more than {self.bits - 1} bits")
        return words


def hash_slots(keys: Collection[Any]) -> list[int]:
    """An open-addressed table, at most half full, of each key's number from 1."""
    slots = [0] * (2 << len(keys).bit_length())
    for number, key in enumerate(keys, 1):
        slot = digest(key, 0) >> 32
        while slots[slot % len(slots)]:
            slot += 1
        slots[slot % len(slots)] = number
    return slots


def digest(key: Any, seed: int) -> int:
    """The same hash as `operations.tables.digest` writes."""
    if isinstance(key, str | tuple):
        for item in map(ord, key) if isinstance(key, str) else key:
            seed = digest(item, seed)
        key = len(key)
    elif key is not None and not isinstance(key, int):
        raise Unsupported(f"a key of type {type(key).__name__}")
    return ((seed >> 29 ^ seed) + (key or 0)) * MIXER % 2**64
