"""Packs states into rows of bits, in which each number is only as wide as has been needed so far.

A *field* is a place in the type of a state: an item of a record, the length of an array, or all of its
items. `widths` holds (low, mask, bits) for each field. A row starts with a 1 bit, so that no row is 0. Then
comes each field's value minus its `low`:

    (3, (1, 0, 2))   ->   │ 1 │ 011 │ 11 │ 01 │ 00 │ 10 │ 0 0 0 … │    padded to whole 64-bit words
                                 3   len    1    0    2

If rows stay in the process, a list or another part that can change begins with a bit that says whether it is
shared. If it is, a *tag* follows. The tag 2n means that the part has the number n in `Constants.originals`.
The tag 2n + 1 replaces the contents, and means that the same part came n such parts earlier in the row.
"""

from ..context import Context
from ..ir import Word
from ..types.base import Type, Value, load, store
from .seen import Seen

FIELD_TOO_NARROW, ROW_TOO_SHORT = 2, 3
TAG_LENGTH_BITS = 5
UNPACKED = 1
"""The owner of an unpacked part. No call may change such a part, and its address identifies it."""


class Bits:
    """A cursor in a row of bits."""

    def __init__(self, code: Context, widths: Word, row: Word) -> None:
        self.code, self.widths = code, widths
        self.address, self.used = code.variable(row), code.variable(1)

    def may_be_shared(self, typ: Type) -> bool:
        """Whether a part of this type has a sharing bit. A key has none: equal keys must pack alike."""
        return self.code.inference.assumptions.packs_sharing and typ.can_change and not typ.is_own_key

    def width(self, field: int) -> list[Word]:
        """A field's low, mask and bits."""
        return [(self.widths + 8 * (3 * field + at)).load_constant() for at in range(3)]


class Packer(Bits):
    """Writes a row. If a field or the row is too small, the kernel stops, and `misfit` says which."""

    def __init__(self, code: Context, widths: Word, row: Word, words: Word, is_key: bool) -> None:
        super().__init__(code, widths, row)
        self.end, self.is_key = row + words * 8, is_key
        self.pending, self.seen = code.variable(1), Seen(code)

    def pack(self, part: Value, field: int) -> None:
        code, typ = self.code, part.type
        with code.block() as end:
            if self.may_be_shared(typ):
                owner, address = typ.owner_and_address(code, part)
                _, distance = self.seen.note(address, owner > 0)
                is_again = distance > 0
                self.put_tag(is_again | (owner < 0), is_again.choose(distance * 2 + 1, ~owner * 2))
                code.jump_if(is_again, end)
            typ.pack(self, part, field)

    def put_tag(self, is_shared: Word, tag: Word) -> None:
        piece, bits = self.code.variable(), self.code.variable(1)
        with self.code.when(is_shared):
            length = self.code.word(64) - tag.leading_zeros()
            piece.value = (tag << TAG_LENGTH_BITS | length) << 1 | 1
            bits.value = length + (TAG_LENGTH_BITS + 1)
        self.put_bits(piece.value, bits.value)

    def flush(self) -> None:
        with self.code.when(self.address.value >= self.end):
            self.code.register("misfit").store(int(self.is_key))
            self.code.stop(ROW_TOO_SHORT)
        self.address.value.store(self.pending.value)
        self.address.value += 8

    def check(self, field: int, number: Word) -> None:
        code, (low, mask, _) = self.code, self.width(field)
        with code.when(mask.below(number - low)):
            code.register("misfit").store(field)
            code.register("misfit_number").store(number)
            code.stop(FIELD_TOO_NARROW)

    def put(self, field: int, number: Word) -> None:
        low, _, bits = self.width(field)
        self.check(field, number)
        self.put_bits(number - low, bits)

    def put_bits(self, piece: Word, bits: Word) -> None:
        used = self.used.value
        self.pending.value |= piece << used
        self.used.value = used + bits & 63
        with self.code.when(used + bits >= 64):
            self.flush()
            self.pending.value = piece.shift_unsigned(1).shift_unsigned(used ^ 63)

    def put_all(self, field: int, address: Word, count: Word) -> None:
        """Pack an array of numbers, a word's worth at a time. Most arrays fit in one word."""
        code, (_, _, bits) = self.code, self.width(field)
        with code.block() as end:
            with code.when(count * bits <= 64):
                self.put_together(field, address, count)
                code.jump(end)
            code.spend_fuel(count)
            start, most = code.variable(), code.word(64).unsigned_quotient(bits)
            with code.loop():
                self.put_together(field, address + start.value * 8, most.at_most(count - start.value))
                start.value += most
                code.jump_if(start.value >= count, end)

    def put_together(self, field: int, address: Word, count: Word) -> None:
        code, (low, mask, bits) = self.code, self.width(field)
        together, seen = code.variable(), code.variable()
        with code.counting(count) as index:
            number = (address + (count - 1 - index) * 8).load() - low
            together.value, seen.value = together.value << (bits & 63) | number, seen.value | number
        with code.when(mask.below(seen.value)), code.counting(count) as index:
            self.check(field, (address + index * 8).load())
        self.put_bits(together.value, count * bits)

    def close(self) -> None:
        self.seen.close()
        with self.code.loop() as end:
            self.code.jump_if(self.used.value.equals(0) & (self.address.value >= self.end), end)
            self.flush()
            self.pending.value = self.used.value = 0


class Unpacker(Bits):
    """Reads a row. It may read two words past the end, so a table of rows needs spare ones."""

    def __init__(self, code: Context, widths: Word, row: Word) -> None:
        super().__init__(code, widths, row)
        self.last = code.variable()
        """A linked list of the parts that may be shared, each │ the one before │ its words │."""

    def unpack(self, typ: Type, field: int) -> Value:
        if not self.may_be_shared(typ):
            return typ.unpack(self, field)
        code = self.code
        owner, link = code.variable(UNPACKED), code.variable(code.allocate(1 + typ.size))
        link.value.store(self.last.value)
        self.last.value = link.value
        with code.block() as end:
            with code.when((self.get_bits(code.word(1)) & 1).differs(0)):
                length = self.get_bits(code.word(TAG_LENGTH_BITS)) & 2**TAG_LENGTH_BITS - 1
                tag = self.get_bits(length) & (code.word(1) << length) - 1
                owner.value = ~(tag >> 1)
                with code.when((tag & 1).differs(0)):
                    with code.counting(tag >> 1):
                        link.value = link.value.load()
                    code.jump(end)
            store(code, typ.with_owner(code, typ.unpack(self, field), owner.value), link.value + 8)
        return load(code, typ, link.value + 8)

    def get(self, field: int) -> Word:
        low, mask, bits = self.width(field)
        return (self.get_bits(bits) & mask) + low

    def get_bits(self, bits: Word) -> Word:
        """Read some bits. The higher bits of the result are those that follow, so the caller masks them."""
        address, used = self.address.value, self.used.value
        piece = address.load().shift_unsigned(used) | (address + 8).load() << 1 << (used ^ 63)
        self.address.value, self.used.value = address + (used + bits >> 6) * 8, used + bits & 63
        return piece
