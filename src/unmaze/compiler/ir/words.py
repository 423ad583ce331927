"""Words: the results of instructions. Python's operators build more of them, and fold constants."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from .instructions import Instruction, Op

if TYPE_CHECKING:
    from .builder import Builder

Operand: TypeAlias = "Word | int"


def wrapped(number: int, bits: int) -> int:
    half = 1 << bits - 1
    return number & 1 if bits == 1 else (number + half) % (2 * half) - half


def arithmetic(op: Op, fold: Callable[[int, int], int], neutral: int) -> Callable[[Word, Operand], Word]:
    is_partial = op in (Op.SHL, Op.SHR, Op.DIV)  # undefined for some operands, which guards keep away

    def apply(self: Word, operand: Operand) -> Word:
        if type(operand) is int and operand == neutral:
            return self
        other = self.like(operand)
        if other.constant is not None:
            if other.constant == (neutral if self.bits > 1 else neutral & 1):
                return self
            if self.constant is not None and (not is_partial or 0 < other.constant < self.bits):
                return self.like(fold(self.constant, other.constant))
        return self.code.emit(op, self.bits, self, other)

    return apply


def relation(op: Op, fold: Callable[[int, int], bool]) -> Callable[[Word, Operand], Word]:
    def apply(self: Word, operand: Operand) -> Word:
        other = self.like(operand)
        if self.constant is not None and other.constant is not None:
            return self.code.test(fold(self.constant, other.constant))
        return self.code.emit(op, 1, self, other)

    return apply


def unsigned(op: Op) -> Callable[[Word, Operand], Word]:
    return lambda self, operand: self.code.emit(op, self.bits, self, self.like(operand))


def counter(op: Op) -> Callable[[Word], Word]:
    return lambda self: self.code.emit(op, self.bits, self).resized(64)


class Word(Instruction):
    """A machine integer of any width. An address is one too, and a test is one bit.

    Equal constants of one function are one object, so `is` tells whether two words are sure to be equal.
    """

    __slots__ = "code", "constant"

    def __init__(self, code: Builder, op: Op, bits: int, operands: tuple[Word, ...], detail: Any) -> None:
        self.code, self.op, self.bits, self.operands, self.detail = code, op, bits, operands, detail
        self.place, self.update = code.module.place, None
        self.constant: int | None = None

    __add__, __sub__ = arithmetic(Op.ADD, operator.add, 0), arithmetic(Op.SUB, operator.sub, 0)
    __mul__, __xor__ = arithmetic(Op.MUL, operator.mul, 1), arithmetic(Op.XOR, operator.xor, 0)
    __and__, __or__ = arithmetic(Op.AND, operator.and_, -1), arithmetic(Op.OR, operator.or_, 0)
    __lshift__, __rshift__ = arithmetic(Op.SHL, operator.lshift, 0), arithmetic(Op.SHR, operator.rshift, 0)
    quotient = arithmetic(Op.DIV, lambda a, b: a // b if a >= 0 else -(-a // b), 1)
    __lt__, __le__ = relation(Op.LT, operator.lt), relation(Op.LE, operator.le)
    __gt__, __ge__ = relation(Op.GT, operator.gt), relation(Op.GE, operator.ge)
    equals, differs = relation(Op.EQ, operator.eq), relation(Op.NE, operator.ne)
    below = relation(Op.UNSIGNED_LT, lambda a, b: (a < 0, a) < (b < 0, b))
    unsigned_quotient, unsigned_remainder = unsigned(Op.UNSIGNED_DIV), unsigned(Op.UNSIGNED_REM)
    shift_unsigned = unsigned(Op.UNSIGNED_SHR)
    count_ones, swapped_bytes = counter(Op.COUNT_ONES), counter(Op.SWAP_BYTES)
    leading_zeros, trailing_zeros = counter(Op.LEADING_ZEROS), counter(Op.TRAILING_ZEROS)

    def __invert__(self) -> Word:
        return self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("a word has no value until the code runs")

    def like(self, other: Operand) -> Word:
        """The operand, as a word of this width if it is a Python integer."""
        return other if isinstance(other, Word) else self.code.word(other, self.bits)

    def resized(self, bits: int, signed: bool = False) -> Word:
        if bits == self.bits:
            return self
        if self.constant is not None:
            return self.code.word(self.constant if signed else self.constant % (1 << self.bits), bits)
        op = Op.TRUNCATE if bits < self.bits else Op.SIGN_EXTEND if signed else Op.ZERO_EXTEND
        return self.code.emit(op, bits, self)

    def fits(self, bits: int) -> Word:
        if bits >= self.bits:
            return self.code.test(True)
        return self.resized(bits).resized(self.bits, signed=True).equals(self)

    def choose(self, yes: Operand, no: Operand) -> Word:
        model = yes if isinstance(yes, Word) else no if isinstance(no, Word) else self.code.word(0)
        yes, no = model.like(yes), model.like(no)
        if self.constant is not None or yes is no:
            return yes if self.constant else no
        return self.code.emit(Op.SELECT, model.bits, self, yes, no)

    def at_most(self, other: Operand) -> Word:
        return (self > other).choose(other, self)

    def at_least(self, other: Operand) -> Word:
        return (self < other).choose(other, self)

    # As an address

    def load(self, bits: int = 64) -> Word:
        return self.code.emit(Op.LOAD, bits, self)

    def load_constant(self) -> Word:
        """Load a word that does not change during the call, so that the load may be lifted out of loops."""
        return self.code.emit(Op.LOAD_CONSTANT, 64, self)

    def store(self, value: Operand) -> None:
        self.code.emit(Op.STORE, 0, self, self.like(value))

    def atomic_load(self, bits: int = 64, acquires: bool = False) -> Word:
        return self.code.emit(Op.ATOMIC_LOAD, bits, self, detail=acquires)

    def atomic_add(self, term: Operand) -> Word:
        """Add to the word at this address, and give its old value."""
        return self.code.emit(Op.ATOMIC_ADD, 64, self, self.like(term))

    def atomic_claim(self, word: Word) -> Word:
        """Store the word at this address if that holds 0. Give the old word, which is 0 on success."""
        return self.code.emit(Op.ATOMIC_CLAIM, word.bits, self, word)
