"""Strings, in three forms. Each form can hold every string that the one before it can.

Char     a code point
Symbol   the number of a string that is known while compiling, or the complement of a code point
Str      │ address │ length │, with a word for each character
"""

import pickle
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..context import Context
from ..ir import Word
from ..marshalling.constants import Constants, Image, Words, infers
from ..marshalling.packing import Unpacker
from ..marshalling.pickling import Pickler
from .base import NOTHING, UNKNOWN, Consumer, Relation, Scalar, Type, Value, primitive
from .comparisons import equal
from .integers import MIXER, boolean, divide, exact_integer, integer, magnitude, number
from .known import NONE, concrete, known
from .sequences import Contiguous, contiguous, gathered, side_by_side, view
from .spans import ItemSpan, allocated, unpacked
from .unions import branch, cases, convert

LONGEST_SYMBOL = 200
EMPTY_DIGEST = 0x737472_696E6773


class String(Contiguous):
    cls = str
    is_own_key = True

    def holding(self, code: Context, items: ItemSpan) -> Value:
        return Value(STR, items[1:])

    def join(self, other: Type) -> Type:
        return STR if STR in (self, other) else Symbol(may_be_char=True)

    def digest(self, code: Context, value: Value) -> Word:
        """The sum of each code point times a power of the `MIXER`, which NumPy can work out too."""
        digest, power = code.variable(EMPTY_DIGEST), code.variable(1)
        items = self.view(code, value)
        with items.loop(code) as index:
            power.value *= MIXER
            digest.value += items.get(code, index).word * power.value
        return digest.value

    def key(self, code: Context, value: Value) -> Value:
        return value

    def equal_to(self, value: Any) -> Any:
        return value if type(value) is str else UNKNOWN

    def dump(self, pickler: Pickler, value: Value) -> None:
        code = pickler.code
        pickler.put(pickle.BINUNICODE, code.word(0, 32))
        start = pickler.cursor.value
        self.each(code, value, lambda character: put_utf8(pickler, character.word))
        (start - 4).store((pickler.cursor.value - start).resized(32))


def put_utf8(pickler: Pickler, point: Word) -> None:
    code = pickler.code
    with code.block() as end:
        for more, (limit, lead) in enumerate([(0x80, 0), (0x800, 0xC0), (0x10000, 0xE0), (0x110000, 0xF0)]):
            with code.when(point < limit):
                rest = [point >> 6 * at & 0x3F | 0x80 for at in reversed(range(more))]
                pickler.put(*(byte.resized(8) for byte in [point >> 6 * more | lead, *rest]))
                code.jump(end)


@dataclass(frozen=True)
class Char(Scalar, String):
    has_address = False

    def length(self, code: Context, value: Value) -> Word:
        return code.word(1)

    def pieces(self, code: Context, value: Value) -> Sequence[Value | ItemSpan]:
        return [value]

    def view(self, code: Context, value: Value) -> ItemSpan:
        return side_by_side(code, [value])

    def item_at(self, code: Context, value: Value, index: Word) -> Value:
        return value

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        consume(value)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return value.word.equals(other.word) if other.type == CHAR else None

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        if other.type != CHAR:
            return super().order(code, relation, value, other)
        test: Word = relation(value.word, other.word)
        return test

    def digest(self, code: Context, value: Value) -> Word:
        return value.word * MIXER + EMPTY_DIGEST

    def encode(self, image: Image, values: list[Any]) -> Words:
        return code_points(values)


@dataclass(frozen=True)
class Symbol(Scalar, String):
    may_be_char: bool = False
    has_address = False

    @property
    def layout(self) -> Type:
        return Symbol()

    def converted(self, code: Context, value: Value) -> Value:
        return Value(self, [~value.word])

    def look_up(self, code: Context, value: Value, at: int) -> Word:
        symbols = Symbols.of(code.constants)
        return (
            code.locate(Symbols.address, symbols).load_constant() + (value.word * 4 + at) * 8
        ).load_constant()

    def is_char(self, code: Context, value: Value) -> Word:
        return value.word < 0 if self.may_be_char else code.test(False)

    def view(self, code: Context, value: Value) -> ItemSpan:
        text = branch(
            code,
            self.is_char(code, value),
            lambda: Value(CHAR, [~value.word]),
            lambda: Value(STR, [self.look_up(code, value, at) for at in range(2)]),
        )
        return view(code, text)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        if other.type == CHAR or isinstance(other.type, Symbol):
            return value.word.equals(convert(code, other, self).word)
        return super().equal(code, value, other)

    def digest(self, code: Context, value: Value) -> Word:
        return branch(
            code,
            self.is_char(code, value),
            lambda: integer(~value.word * MIXER + EMPTY_DIGEST),
            lambda: integer(self.look_up(code, value, 2)),
        ).word

    def encode(self, image: Image, values: list[Any]) -> Words:
        image.constants.pause(4 * len(values))
        return Symbols.of(image.constants).numbered(values)


@dataclass(frozen=True)
class Str(String):
    size = 2
    own_fields = 2

    def converted(self, code: Context, value: Value) -> Value:
        return self.holding(code, view(code, value))

    def view(self, code: Context, value: Value) -> ItemSpan:
        return ItemSpan(CHAR, *value.words)

    def encode(self, image: Image, values: list[Any]) -> Words:
        return np.column_stack(image.spans(code_points(values)[:, None], values))

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        return self.holding(unpacker.code, unpacked(unpacker, CHAR, field))


CHAR, STR = Char(), Str()


class Symbols:
    """The interned strings. `anchor` points to the newest table of │ address │ length │ digest │ hash │."""

    def __init__(self, constants: Constants) -> None:
        self.image, self.anchor = Image(constants), np.zeros(1, np.int64)
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self.table, self.words = np.zeros((0, 4), np.int64), np.zeros(0, np.int64)
        """`words` has each string's word as a `Symbol`: its number, unless it is a single character."""
        self.filled, self.texts = 0, list[str]()

    def __reduce__(self) -> tuple[object, ...]:
        return Symbols, (self.image.constants,), [*self.numbers]

    def __setstate__(self, texts: list[str]) -> None:
        self.numbered(texts)

    def address(self) -> int:
        return int(self.anchor.ctypes.data)

    @staticmethod
    def of(constants: Constants) -> "Symbols":
        symbols: Symbols = constants.pools.get(str) or constants.pools.setdefault(str, Symbols(constants))
        return symbols

    def numbered(self, texts: list[str]) -> Words:
        numbers = np.fromiter(map(self.numbers.__getitem__, texts), np.int64, len(texts))
        if new := [*islice(reversed(self.numbers), len(self.numbers) - self.filled)]:
            self.lay_out(new[::-1])
        return self.words[numbers]

    def lay_out(self, texts: list[str]) -> None:
        new, points = np.arange(self.filled, len(self.numbers)), code_points(texts)
        if len(self.numbers) > len(self.table):
            capacity = len(self.numbers) + self.filled
            self.table, self.words = np.resize(self.table, (capacity, 4)), np.resize(self.words, capacity)
        addresses, lengths = self.image.spans(points[:, None], texts)
        starts = lengths.cumsum() - lengths
        hashes = np.fromiter(map(hash, texts), np.int64, len(texts))
        self.table[new] = np.column_stack([addresses, lengths, digests(points, starts, lengths), hashes])
        self.words[new] = new
        self.words[new[lengths == 1]] = ~points[starts[lengths == 1]]
        self.filled = len(self.numbers)
        self.texts += texts
        self.anchor[0] = self.image.block(self.table)


def digests(points: Words, starts: Words, lengths: Words) -> Words:
    """What `String.digest` gives for many strings, computed at once for all those of each length."""
    result = np.full(len(starts), EMPTY_DIGEST)
    for length in np.flatnonzero(np.bincount(lengths)).tolist():
        chosen = lengths == length
        result[chosen] += (
            sliding_window_view(points, length)[starts[chosen]] @ np.full(length, MIXER).cumprod()
        )
    return result


def code_points(texts: list[str]) -> Words:
    return np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)


@infers(str)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    lengths = set(map(len, values))
    return CHAR if lengths == {1} else STR if max(lengths) > LONGEST_SYMBOL else Symbol(1 in lengths)


@primitive(ord)
def code_point(code: Context, text: Value, /) -> Value:
    def of_one(text: Value) -> Value:
        if text.cls not in (str, np.str_):
            text.type.cannot(code, "ord of {}", "__len__")
        typ, text = contiguous(code, text)
        code.guard(text.length(code).equals(1))
        return integer(typ.item_at(code, text, code.word(0)).word)

    return cases(code, text, of_one)


@primitive(chr)
def character(code: Context, point: Value, /) -> Value:
    word = number(code, point)
    code.guard(word.below(0x110000))
    return Value(CHAR, [word])


@primitive()
def numeral(code: Context, value: Value, radix: Value, ten: Value = known("a"), /) -> Value:
    """An integer's sign and digits, as a string. The radix and the digit for ten must be constants."""
    value, base = exact_integer(code, value), radix.constant
    bits = 64 * value.type.size
    left = code.variable(magnitude(value).resized(bits + 64 * (bits > 64)))
    buffer = allocated(code, CHAR, bits // (base.bit_length() - 1) + 2)
    first = code.variable(buffer.length)
    with code.loop() as end:
        size = left.value
        left.value = size.unsigned_quotient(base) if bits == 64 else divide(code, size, size.like(base))[0]
        digit = (size - left.value * base).resized(64)
        first.value -= 1
        buffer.at(first.value).store(digit + (digit < 10).choose(ord("0"), ord(ten.constant) - 10))
        code.jump_if(left.value.equals(0), end)
    buffer.at(first.value - 1).store(ord("-"))
    start = first.value + (value.words[-1] >> 63)
    return STR.holding(code, buffer.part(start, buffer.length - start))


@primitive()
def from_characters(code: Context, characters: Value, /) -> Value:
    """`"".join` of a tuple, if every piece is known to be one character; otherwise None."""
    items = gathered(code, characters)
    return (
        STR.holding(code, items._replace(item=CHAR))
        if items.item in (CHAR, NOTHING) or items.item.cls is np.str_
        else NONE
    )


@primitive()
def with_separator(code: Context, separator: Value, pieces: Value, /) -> Value:
    """`join` of a tuple: measure the pieces, and then copy them."""
    gap, items, length = view(code, separator), gathered(code, pieces), code.variable()

    def each_piece(visit: Callable[[ItemSpan], None]) -> None:
        def take(piece: Value) -> None:
            visit(view(code, piece) if piece.cls in (str, np.str_) else code.fail())

        items.each(code, lambda item: cases(code, item, take))

    each_piece(lambda piece: setattr(length, "value", length.value + piece.length + gap.length))
    text, end = allocated(code, CHAR, length.value), code.variable()

    def copy(piece: ItemSpan) -> None:
        for part in piece, gap:
            text.part(end.value, part.length).fill(code, part)
            end.value += part.length

    each_piece(copy)
    return STR.holding(code, text.part(0, (text.length - gap.length).at_least(0)))


@primitive()
def stands_at(code: Context, part: Value, text: Value, at: Value, /) -> Value:
    """Whether `part` occurs in a text at an index, where it is known to fit."""

    def compare(part: Value) -> Value:
        wanted = view(code, part) if part.cls is str else code.fail()
        there = STR.holding(code, view(code, text).part(number(code, at), wanted.length))
        return boolean(equal(code, there, part))

    return cases(code, part, compare)


@primitive()
def is_character(code: Context, text: Value, /) -> Value:
    """Whether a value is known, while compiling, to be a string of one character."""
    return boolean(code.test(text.cls is str and concrete(code, text).type == CHAR))
