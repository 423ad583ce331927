"""Operations on a stretch of limbs in a column. Compiled code checks the bounds once, not for each limb."""

import numpy as np

from ...compiler.context import Context
from ...compiler.ir import Word
from ...compiler.marshalling.columns import ADDRESS, LENGTH, Column, field, object_of
from ...compiler.types.base import Value, primitive
from ...compiler.types.integers import number
from ...compiler.types.known import NONE
from ..saved.counts import LIMB_BITS, LIMB_MASK

MOST_LINES = 16
"""After so many cache lines, the CPU fetches ahead by itself."""


def add_limbs(column: Column, target: int, source: int, length: int) -> None:
    """Add one long integer to another. The sum must fit."""
    limbs = column.rows[target : target + length, 0]
    limbs += column.rows[source : source + length, 0]
    while (carries := limbs[:-1] >> LIMB_BITS).any():
        limbs &= LIMB_MASK
        limbs[1:] += carries


def move_limbs(column: Column, target: int, source: int, length: int) -> None:
    column.rows[target : target + length] = np.copy(column.rows[source : source + length])


def clear_limbs(column: Column, target: int, length: int) -> None:
    column.rows[target : target + length] = 0


def prefetch_limbs(column: Column, first: int, length: int) -> None:
    """Have compiled code fetch limbs into the cache."""


def stretch(code: Context, column: Value, first: Value, length: Word) -> Word:
    """The address of so many limbs, which are checked to be in the column."""
    at, size = number(code, first), field(code, object_of(code, column), LENGTH).load()
    code.guard(~size.below(at) & ~(size - at).below(length))
    return field(code, object_of(code, column), ADDRESS).load() + at * 8


@primitive(add_limbs.__code__)
def add(code: Context, column: Value, target: Value, source: Value, length: Value, /) -> Value:
    count, carry = number(code, length), code.variable(0)
    ours, theirs = stretch(code, column, target, count), stretch(code, column, source, count)
    with code.counting(count) as at:
        total = (ours + at * 8).load() + (theirs + at * 8).load() + carry.value
        (ours + at * 8).store(total & LIMB_MASK)
        carry.value = total >> LIMB_BITS
    return NONE


@primitive(prefetch_limbs.__code__)
def prefetch(code: Context, column: Value, first: Value, length: Value, /) -> Value:
    count = number(code, length)
    limbs = stretch(code, column, first, count)
    with code.counting((count >> 3).at_most(MOST_LINES) + 1) as line:
        code.prefetch(limbs + line * 64)
    return NONE


@primitive(move_limbs.__code__)
def move(code: Context, column: Value, target: Value, source: Value, length: Value, /) -> Value:
    count = number(code, length)
    code.move(stretch(code, column, target, count), stretch(code, column, source, count), count * 8)
    return NONE


@primitive(clear_limbs.__code__)
def clear(code: Context, column: Value, target: Value, length: Value, /) -> Value:
    count = number(code, length)
    code.clear(stretch(code, column, target, count), count * 8)
    return NONE
