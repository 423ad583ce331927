"""Counts *orthogonal vectors*: the pairs, one from each of two lists, that have no bit in common.

Small lists go to `four_russians`. Large lists are split by a bit that many entries of both have. That rules
out the pairs in which both have it, and leaves two smaller problems in which the bit no longer matters:

                 without   with
               ┌─────────────────┐
       without │      first      │
               ├────────┬────────┤
          with │ second │ clash  │
               └────────┴────────┘

A bit is *live* while both lists have it. An entry is two words wide until at most 32 bits are live, and is
then compressed into one. The lists lie on a stack, each padded with zeros to whole rows of 16 words:

    words   │ a  0│ b  0│ b without 0│ a without 0│ a with 0│ free …      first words
            │ a  0│ b  0│ b without 0│ a without 0│ a with 0│             second words, in the upper half
"""

from typing import NamedTuple

import numpy as np

from ..kernels import lanes
from ..kernels.bits import popcount, trailing_zeros
from ..kernels.jit import Numbers, inline
from ..kernels.lanes import (
    LANES,
    ROW,
    Lanes,
    compress_store,
    count_chosen,
    load,
    load_row,
    nonzero,
    store,
    zero_row,
)
from .four_russians import BLOCK, Words, cost_by_tables, count_by_tables

NO_ROOM = -1
EVERY_LANE = (1 << LANES) - 1
LOW_WORD = 0xFFFFFFFF


class Span(NamedTuple):
    """Where a list lies in `words`."""

    first: int
    size: int


class PairWorkspace(NamedTuple):
    """The arrays that one thread needs to make half boards and count their pairs."""

    allowed: Numbers
    piles: Words
    sizes: Numbers
    halves: Words
    """The diagonals of one side's halves, as `fill_rows` leaves them."""
    words: Words
    waiting: Numbers
    """A stack of the pairs of lists still to count: two spans, their width, and where `words` is free."""
    frequencies: Numbers
    """For each of the two lists and each bit, how many entries of a sample have that bit."""
    tables: Words
    most_pairs: int
    """Two lists that have more pairs than this are split."""


@inline
def count_pairs(a: Span, b: Span, space: PairWorkspace) -> tuple[int, int]:
    """Returns the count, or `NO_ROOM`, and the nodes. Both lists are two words wide, and `b` lies last."""
    words, waiting = space.words, space.waiting
    depth, found, nodes = push(waiting, 0, a, b, 2, after(b)), 0, 0
    while depth:
        depth -= 1
        a, b = Span(waiting[depth, 0], waiting[depth, 1]), Span(waiting[depth, 2], waiting[depth, 3])
        width, free = waiting[depth, 4], waiting[depth, 5]
        if a.size < b.size:
            a, b = b, a
        if free + 2 * a.size + b.size + 2 * BLOCK > len(words) // 2:
            return NO_ROOM, nodes
        live = bits_in(words, width, a) & bits_in(words, width, b)
        is_small = a.size * b.size <= space.most_pairs or not live
        nodes += a.size + b.size
        if popcount(live) > 32 or (width == 1 and not is_small):
            bit = most_clashing(words, width, a, b, live, space.frequencies)
            b_without, _ = partition(words, width, b, bit, free, False)
            a_without, a_with = partition(words, width, a, bit, after(b_without), True)
            depth = push(waiting, depth, a_without, b, width, after(a_without))
            depth = push(waiting, depth, a_with, b_without, width, after(a_with))
            continue
        if cost_by_tables(b.size, a.size) < cost_by_tables(a.size, b.size):
            a, b = b, a
        a, b = compress(words, width, a, b, live, free)
        if is_small:
            others = words[b.first : b.first + b.size]
            found += count_by_tables(words, a.first, a.size, others, popcount(live), space.tables)
            nodes += cost_by_tables(a.size, b.size)
        else:
            depth = push(waiting, depth, a, b, 1, after(a))
    return found, nodes


@inline
def push(waiting: Numbers, depth: int, a: Span, b: Span, width: int, free: int) -> int:
    for field, value in enumerate((a.first, a.size, b.first, b.size, width, free)):
        waiting[depth, field] = value
    return depth + (a.size > 0 and b.size > 0)


@inline
def after(span: Span) -> int:
    """The index in `words` at which a list may begin after this one and its padding."""
    return span.first + span.size + 2 * ROW & -ROW


@inline
def bits_in(words: Words, width: int, span: Span) -> int:
    bits = np.int64(0)
    for word in range(width):
        first, seen = span.first + word * (len(words) // 2), zero_row()
        for at in range(first, first + span.size, ROW):
            seen = seen | load_row(words, at)
        bits |= np.int64(lanes.reduce_or(seen)) << 32 * word
    return int(bits)


@inline
def most_clashing(words: Words, width: int, a: Span, b: Span, live: int, frequencies: Numbers) -> int:
    """The live bit that rules out the most pairs, as estimated from a sample."""
    for side, span in enumerate((a, b)):
        for word in range(width):
            sample(words, span.first + word * (len(words) // 2), span.size, frequencies[side, 32 * word :])
    best = 0
    while live:
        bit = trailing_zeros(live)
        best = max(best, frequencies[0, bit] * frequencies[1, bit] << 6 | bit)
        live &= live - 1
    return best & 63


@inline
def sample(words: Words, first: int, size: int, frequencies: Numbers) -> None:
    """Count each bit in evenly spaced rows. A round adds 15 rows, since each count is kept in 4 bits."""
    rounds = min(1 + size // 8192, 32)
    step = ((size + ROW - 1) // ROW << 16) // (15 * rounds)
    for bit in range(32):
        frequencies[bit] = 0
    for picked in range(0, 15 * rounds, 15):
        for shift in range(4):
            nibbles = zero_row()
            for pick in range(15):
                these = load_row(words, first + ((picked + pick) * step >> 16) * ROW)
                nibbles = nibbles + (these >> shift & 0x11111111)
            for nibble in 0, 4:
                sums = np.int64(lanes.reduce_add(nibbles >> nibble & 0x0F0F0F0F))
                for byte in range(0, 32, 8):
                    frequencies[byte + nibble + shift] += sums >> byte & 255


@inline
def partition(words: Words, width: int, span: Span, bit: int, to: int, keeps_both: bool) -> tuple[Span, Span]:
    """Copy the entries that lack `bit` to `to`. With `keeps_both`, copy those that have it after them."""
    tested, mask = bit // 32 * (len(words) // 2), 1 << bit % 32
    others, having = after(Span(to, span.size)), 0
    for word in range(width):
        offset = word * (len(words) // 2)
        end, having = offset + to, 0
        for at in range(span.first, span.first + span.size, LANES):
            these, chosen = load(words, offset + at), nonzero(load(words, tested + at) & mask)
            compress_store(words, end, these, chosen ^ EVERY_LANE)
            if keeps_both:
                compress_store(words, offset + others + having, these, chosen)
            end, having = end + LANES - count_chosen(chosen), having + count_chosen(chosen)
        store(words, offset + to + span.size - having, zero_row())
        if keeps_both:
            store(words, offset + others + having, zero_row())
    return Span(to, span.size - having), Span(others, having)


@inline
def compress(words: Words, width: int, a: Span, b: Span, live: int, to: int) -> tuple[Span, Span]:
    """Copy `b` and then `a`, with only the live bits, at the low end of one word.

    This is `compress` from Warren's Hacker's Delight. A bit moves down by the number of dead bits below it,
    in shifts of 1, 2, 4, 8 and 16.
    """
    new_b = Span(to, b.size)
    new_a = Span(after(new_b), a.size)
    for word in range(width):
        kept = live >> 32 * word & LOW_WORD
        by_1, kept, gaps = plan_shift(kept, ~kept << 1, 1)
        by_2, kept, gaps = plan_shift(kept, gaps, 2)
        by_4, kept, gaps = plan_shift(kept, gaps, 4)
        by_8, kept, gaps = plan_shift(kept, gaps, 8)
        by_16, kept, gaps = plan_shift(kept, gaps, 16)
        offset, shift = word * (len(words) // 2), popcount(live & LOW_WORD) % 32
        for old, new in (a, new_a), (b, new_b):
            for at in range(0, old.size, ROW):
                these = shift_bits(shift_bits(load_row(words, offset + old.first + at), 1, by_1), 2, by_2)
                these = shift_bits(shift_bits(shift_bits(these, 4, by_4), 8, by_8), 16, by_16) & kept
                store(
                    words, new.first + at, load_row(words, new.first + at) | these << shift if word else these
                )
    return new_a, new_b


@inline
def plan_shift(kept: int, gaps: int, distance: int) -> tuple[int, int, int]:
    """Plan one shift of `compress`. Returns where the moved bits land, and the new `kept` and `gaps`."""
    odd = gaps
    for doubling in range(5):
        odd ^= odd << (1 << doubling)
    landing = (kept & odd) >> distance
    return landing, kept & ~odd | landing, gaps & ~odd


@inline
def shift_bits(these: Lanes, distance: int, landing: int) -> Lanes:
    return these ^ (these ^ these >> distance) & landing if landing else these
