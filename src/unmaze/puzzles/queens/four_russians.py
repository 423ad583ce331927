"""Counts the pairs of words that have no bit in common, by the Method of Four Russians: 512 pairs per test.

The bits of a word are cut into four *chunks*. A *block* of 512 words from one list gets a table per chunk:

    tables[chunk][value]  =  a row with a bit for each word of the block that has none of `value`'s bits there

A word from the other list picks one row of each table. Their AND has a bit for each word that it fits.

The use of such tables for queens is an idea of Evgeny Kluev (github.com/EvgenyKluev/N-Queens-Count-Sol).
"""

import numpy as np
from numpy.typing import NDArray

from ..kernels.jit import inline
from ..kernels.lanes import ROW, count_row_bits, load_row, reduce_add, store, zero_row

Words = NDArray[np.uint32]

BLOCK = 32 * ROW
CHUNKS = 4
TABLE = 256 * ROW
BLOCK_COST = 256
"""Making the tables for one block takes about as long as this many tests."""


@inline
def count_by_tables(words: Words, first: int, size: int, others: Words, bits: int, tables: Words) -> int:
    """Count the pairs with no common bit, of one word from `words[first : first + size]` and one of `others`.

    Only the lowest `bits` bits may be set. `words` is overwritten, up to the end of its last block.
    """
    padding = -size % BLOCK
    for at in range(first + size, first + size + padding, ROW):
        store(words, at, zero_row())
    fits = -padding * len(others)  # a zero fits anything
    for block in range(first, first + size, BLOCK):
        transpose(words, block)
        make_tables(words, block, bits, tables)
        fits += count_fits(others, bits, tables)
    return fits


@inline
def cost_by_tables(size: int, others: int) -> int:
    return (size + BLOCK - 1) // BLOCK * (others + BLOCK_COST)


@inline
def chunk_start(chunk: int, bits: int) -> int:
    return chunk * bits // CHUNKS & 63  # the mask tells LLVM that it is a safe shift


@inline
def transpose(words: Words, block: int) -> None:
    """Transpose a block as a matrix of bits, so that it has one row for each bit of a word."""
    swap_squares(words, block, 16, 0x0000FFFF)
    swap_squares(words, block, 8, 0x00FF00FF)
    swap_squares(words, block, 4, 0x0F0F0F0F)
    swap_squares(words, block, 2, 0x33333333)
    swap_squares(words, block, 1, 0x55555555)


@inline
def swap_squares(words: Words, block: int, side: int, mask: int) -> None:
    for pair in range(0, BLOCK // 2, ROW):
        low = block + pair + (pair & -side * ROW)
        these, those = load_row(words, low), load_row(words, low + side * ROW)
        swapped = (these >> side ^ those) & mask
        store(words, low, these ^ swapped << side)
        store(words, low + side * ROW, those ^ swapped)


@inline
def make_tables(words: Words, block: int, bits: int, tables: Words) -> None:
    """Fill each chunk's table from a transposed block. Each bit of the chunk doubles the table."""
    for chunk in range(CHUNKS):
        table, filled = chunk * TABLE, ROW
        store(tables, table, ~zero_row())
        for bit in range(chunk_start(chunk, bits), chunk_start(chunk + 1, bits)):
            without = ~load_row(words, block + bit * ROW)
            for at in range(table, table + filled, ROW):
                store(tables, at + filled, load_row(tables, at) & without)
            filled *= 2


@inline
def count_fits(others: Words, bits: int, tables: Words) -> int:
    """Count the pairs between a block's tables and `others`. There must be under 2**23, to fit a lane."""
    b, c, d = chunk_start(1, bits), chunk_start(2, bits), chunk_start(3, bits)
    in_a, in_b, in_c = (ROW << b) - ROW, (ROW << c - b) - ROW, (ROW << d - c) - ROW
    fits = zero_row()
    for at in range(len(others)):
        word = np.int64(others[at]) * ROW
        fitting = load_row(tables, word & in_a) & load_row(tables, TABLE + (word >> b & in_b))
        fitting = fitting & load_row(tables, 2 * TABLE + (word >> c & in_c))
        fits = fits + count_row_bits(fitting & load_row(tables, 3 * TABLE + (word >> d & -ROW)))
    return int(reduce_add(fits))
