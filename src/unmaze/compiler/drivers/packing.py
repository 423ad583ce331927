"""States as rows of bits, each number only as wide as has been needed so far.

A *field* is a place in the kind of a state: an item of a record, the length of an array, or all of its
items. `widths` holds (low, mask, bits) for each. A state is a 1, so that no row is 0, and then
its fields' values less `low`:

    (3, (1, 0, 2))   ->   │ 1 │ 011 │ 11 │ 01 │ 00 │ 10 │ 0 0 0 … │    padded to whole 64-bit words
                                 3   len    1    0    2
"""

from collections.abc import Iterator

from .. import kinds
from ..context import Context
from ..kinds import BOOL, CHAR, INT, Array, Kind, Maybe, Record
from ..machine import Label, Word
from ..operations.values import (
    Value,
    View,
    branch,
    convert,
    fields,
    known,
    load,
    load_word,
    offset,
    record,
    store,
    unwrapped,
    view,
)

FIELD_TOO_NARROW, ROW_TOO_SHORT = 2, 3


def field_count(kind: Kind) -> int:
    own = kinds.size(kind) if isinstance(kind, kinds.Simple) else isinstance(kind, Array | Maybe)
    return own + sum(map(field_count, kinds.parts(kind)))


def part_fields(kind: Kind, field: int) -> Iterator[int]:
    """The first field of each item of a record."""
    for part in kinds.parts(kind):
        yield field
        field += field_count(part)


class Bits:
    """A place in a row."""

    def __init__(self, code: Context, widths: Word, row: Word) -> None:
        self.code, self.widths = code, widths
        self.address, self.used = code.cell(row), code.cell(code.word(1, 64))

    def width(self, field: int) -> tuple[Word, Word, list[Word]]:
        """A field's low and mask, and its bits in pieces of at most 64."""
        low, mask, bits = (
            offset(self.code, self.widths, 3 * field + at).load_constant(self.code.bits) for at in range(3)
        )
        bits = bits.resized(64)
        return low, mask, [bits] if self.code.bits == 64 else [bits.at_most(64), (bits - 64).at_least(0)]


class Packer(Bits):
    def __init__(self, code: Context, widths: Word, row: Word, words: Word, is_key: bool) -> None:
        super().__init__(code, widths, row)
        self.end, self.is_key = row + words * 8, is_key
        self.pending = code.cell(code.word(1, 64))

    def flush(self) -> None:
        with self.code.when(self.address.value >= self.end):
            self.code.register("misfit").store(int(self.is_key))
            self.code.stop(ROW_TOO_SHORT)
        self.address.value.store(self.pending.value)
        self.address.value += 8

    def put(self, field: int, number: Word) -> None:
        code = self.code
        low, mask, pieces = self.width(field)
        with code.when(mask.below(number - low)):
            code.register("misfit").store(field)
            code.register("misfit_low").store(number.resized(128, signed=True))
            code.stop(FIELD_TOO_NARROW)
        for at, bits in enumerate(pieces):
            self.put_bits((number - low >> 64 * at).resized(64), bits)

    def put_bits(self, piece: Word, bits: Word) -> None:
        used = self.used.value
        self.pending.value |= piece << used
        self.used.value = used + bits & 63
        with self.code.when(used + bits >= 64):
            self.flush()
            self.pending.value = piece.shift_unsigned(1).shift_unsigned(used ^ 63)

    def put_at_once(self, items: View, field: int, done: Label) -> None:
        """A short cut for an array of numbers that all fit, and together fill at most a word."""
        code, (low, mask, (bits, *_)) = self.code, self.width(field)
        with code.when((items.length.resized(64) * bits).at_least(bits) < 64):
            together, seen = code.cell(0), code.cell(0)
            with code.counting(items.length) as index:
                number = load_word(code, items.address, items.length - 1 - index) - low
                together.value, seen.value = (
                    together.value << bits.resized(code.bits) | number,
                    seen.value | number,
                )
            with code.when(~mask.below(seen.value)):
                self.put_bits(together.value.resized(64), items.length.resized(64) * bits)
                code.jump(done)

    def pack(self, value: Value, field: int) -> None:
        code, kind = self.code, value.kind
        if isinstance(kind, Record):
            for part, first in zip(fields(value), part_fields(kind, field)):
                self.pack(part, first)
        elif isinstance(kind, Maybe):
            self.put(field, value.word)
            with code.when(value.word.differs(0)):
                self.pack(unwrapped(value), field + 1)
        elif isinstance(kind, Array):
            item, address, length = items = view(code, value)
            self.put(field, length)
            code.burn(length)
            with code.block() as done:
                if item in (INT, BOOL, CHAR):
                    self.put_at_once(items, field + 1, done)
                with code.counting(length) as index:
                    self.pack(load(code, item, address, index), field + 1)
        else:  # in a key, True is 1
            for at, word in enumerate(value.words[:1] if self.is_key else value.words):
                self.put(field + at, word)

    def close(self) -> None:
        with self.code.loop() as end:
            self.code.jump_if(self.used.value.equals(0) & (self.address.value >= self.end), end)
            self.flush()
            self.pending.value = self.used.value = 0


class Unpacker(Bits):
    """It may read two words past the row, so the table has rows to spare."""

    def get(self, field: int) -> Word:
        low, mask, pieces = self.width(field)
        number = self.code.word(0)
        for at, bits in enumerate(pieces):
            here, next_word, used = (
                self.address.value.load(),
                (self.address.value + 8).load(),
                self.used.value,
            )
            piece = here.shift_unsigned(used) | next_word << 1 << (used ^ 63)
            number |= piece.resized(number.bits) << 64 * at
            self.address.value += (self.used.value + bits >> 6) * 8
            self.used.value = self.used.value + bits & 63
        return (number & mask) + low

    def unpack(self, kind: Kind, field: int) -> Value:
        code = self.code
        if isinstance(kind, Record):
            return record(
                [self.unpack(*pair) for pair in zip(kind.items, part_fields(kind, field))], kind.type
            )
        if isinstance(kind, Maybe):
            there = self.get(field).differs(0)
            return branch(
                code,
                there,
                lambda: convert(code, self.unpack(kind.item, field + 1), kind),
                lambda: known(None),
            )
        if isinstance(kind, Array):
            length = self.get(field)
            address = code.allocate(length, kinds.size(kind.item))
            with code.counting(length) as index:
                store(code, self.unpack(kind.item, field + 1), address, index)
            return Value(kind, [address, length])
        return Value(kind, [self.get(field + at) for at in range(kinds.size(kind))])
