"""The queens kernels: plain backtracking, and a count that has one board in each SIMD lane.

A partial board is four masks over the columns of the row that is to be filled next:

    . Q . . . .
    . . . Q . .
    ───────────
    . 1 . 1 . .   taken     columns that have a queen
    . . . 1 1 .   rising    squares attacked from the upper left;  shifted up for each row
    . . 1 . . .   falling   squares attacked from the upper right; shifted down for each row
    1 . . . . 1   untried   free squares that the search has not yet tried
"""

import numpy as np
from numpy.typing import NDArray

from ..kernels.bits import trailing_zeros
from ..kernels.jit import Numbers, inline, kernel
from ..kernels.lanes import LANES, Lanes, compress_store, count_chosen, load, nonzero

TAKEN, RISING, FALLING, UNTRIED, COLUMN = range(5)

BLOCK = 256
"""How many boards advance together: enough to fill the lanes, and few enough to stay in the L1 cache."""
FIELD = 2 * BLOCK + 2 * LANES
PILE = 4 * FIELD
"""Each row has a *pile*, a stack of the boards that wait to fill it. A pile has one array for each mask:

    │ taken … │ rising … │ falling … │ untried … │      for each row
"""


@kernel
def walk(
    allowed: Numbers,
    stack: Numbers,
    row: int,
    top: int,
    bottom: int,
    budget: int,
    leaves: Numbers,
) -> tuple[int, int, int]:
    """Backtrack from `row`, and copy the columns of each board with `bottom` queens to `leaves`.

    It ends when it steps back above `top`. Returns the row to go on from, the nodes and the number of leaves.
    """
    nodes = found = 0
    while row >= top and nodes < budget and found < len(leaves):
        bit = stack[row, UNTRIED] & -stack[row, UNTRIED]
        stack[row, UNTRIED] ^= bit
        stack[row, COLUMN] = trailing_zeros(bit)
        nodes += 1
        if row + 1 == bottom:
            for above in range(bottom):
                leaves[found, above] = stack[above, COLUMN]
            found += 1
        else:
            taken = stack[row, TAKEN] | bit
            rising = (stack[row, RISING] | bit) << 1
            falling = (stack[row, FALLING] | bit) >> 1
            row += 1
            stack[row, TAKEN], stack[row, RISING], stack[row, FALLING] = taken, rising, falling
            stack[row, UNTRIED] = allowed[row] & ~(taken | rising | falling)
        while row >= 0 and stack[row, UNTRIED] == 0:
            row -= 1
    return row, nodes, found


@kernel
def complete(
    allowed: Numbers, boards: Numbers, top: int, piles: NDArray[np.uint32], sizes: Numbers
) -> tuple[int, int]:
    """Count the ways to finish these boards of `top` queens. Returns the count and the nodes visited.

    At least three rows must be left, and there may be at most `BLOCK` boards. The piles begin and end empty.
    """
    for board in boards:
        sizes[top] += pile_up(allowed, board, top, piles, top * PILE + sizes[top])
    return fill_rows(allowed, piles, sizes, top, piles[:0])


@inline
def fill_rows(
    allowed: Numbers,
    piles: NDArray[np.uint32],
    sizes: Numbers,
    top: int,
    kept: NDArray[np.uint32],
) -> tuple[int, int]:
    """Count the ways to finish the boards in the piles, and save their diagonals in `kept` if they fit."""
    n, found, nodes = len(allowed), 0, 0
    row = top  # The piles above `top` are empty. A pile below it waits until it holds a full block.
    while top < n - 1:
        if sizes[row] < BLOCK and row > top:
            row -= 1
        elif sizes[row] == 0:
            row = top = top + 1
        else:
            nodes += min(sizes[row], BLOCK)
            if row == n - 2:
                found = place_last_two(allowed, piles, sizes, kept, found)
            else:
                place_queens(allowed, piles, sizes, row)
                row += sizes[row + 1] >= BLOCK
    return found, nodes + found


@inline
def pile_up(allowed: Numbers, board: Numbers, row: int, piles: NDArray[np.uint32], at: int) -> bool:
    """Store a board's masks in a pile, and return whether its next row has a free square."""
    taken = rising = falling = 0
    for above in range(row):
        bit = 1 << board[above]
        taken, rising, falling = taken | bit, (rising | bit) << 1, (falling | bit) >> 1
    untried = allowed[row] & ~(taken | rising | falling)
    for field, mask in enumerate((taken, rising, falling, untried)):
        piles[at + field * FIELD] = mask
    return bool(untried)


@inline
def place_queens(allowed: Numbers, piles: NDArray[np.uint32], sizes: Numbers, row: int) -> None:
    """Place a queen on each board in a pile's top block, and push the children on the next row's pile."""
    begin, end = top_block(piles, sizes, row)
    kept, children = begin, (row + 1) * PILE + sizes[row + 1]
    next_row, row_after = allowed[row + 1], allowed[row + 2]
    for at in range(begin, end, LANES):
        taken, rising, falling, untried = read(piles, at)
        bit = untried & -untried
        kept += write(piles, kept, nonzero(untried ^ bit), taken, rising, falling, untried ^ bit)
        taken, rising, falling = taken | bit, (rising | bit) << 1, (falling | bit) >> 1
        free = ~(taken | rising | falling) & next_row
        free_after = ~(taken | rising << 1 | falling >> 1) & row_after  # a cheap look one row ahead
        alive = nonzero(bit) & nonzero(free) & nonzero(free_after)
        children += write(piles, children, alive, taken, rising, falling, free)
    sizes[row], sizes[row + 1] = kept - row * PILE, children - (row + 1) * PILE


@inline
def place_last_two(
    allowed: Numbers,
    piles: NDArray[np.uint32],
    sizes: Numbers,
    kept: NDArray[np.uint32],
    found: int,
) -> int:
    """Fill the last two rows, for the top block of their pile. A board has at most two squares to try."""
    row, capacity = len(allowed) - 2, len(kept) // 2
    (begin, end), last_row = top_block(piles, sizes, row), allowed[row + 1]
    for at in range(begin, end, LANES):
        taken, rising, falling, untried = read(piles, at)
        first = untried & -untried
        for bit in first, untried ^ first:
            right, left = (rising | bit) << 1, (falling | bit) >> 1
            free = ~(taken | bit | right | left) & last_row
            finished = nonzero(bit) & nonzero(free)
            if found + LANES <= capacity:
                compress_store(kept, found, (right | free) << 1, finished)
                compress_store(kept, capacity + found, (left | free) >> 1, finished)
            found += count_chosen(finished)
    sizes[row] = begin - row * PILE
    return found


@inline
def top_block(piles: NDArray[np.uint32], sizes: Numbers, row: int) -> tuple[int, int]:
    """The start and end of a pile's top block. Lanes past the end are cleared, so they try no square."""
    end = row * PILE + sizes[row]
    for lane in range(LANES):
        piles[end + UNTRIED * FIELD + lane] = 0
    return max(end - BLOCK, row * PILE), end


@inline
def read(piles: NDArray[np.uint32], at: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    return load(piles, at), load(piles, at + FIELD), load(piles, at + 2 * FIELD), load(piles, at + 3 * FIELD)


@inline
def write(
    piles: NDArray[np.uint32],
    at: int,
    chosen: int,
    taken: Lanes,
    rising: Lanes,
    falling: Lanes,
    untried: Lanes,
) -> int:
    """Store the chosen boards side by side, and return how many they are."""
    compress_store(piles, at, taken, chosen)
    compress_store(piles, at + FIELD, rising, chosen)
    compress_store(piles, at + 2 * FIELD, falling, chosen)
    compress_store(piles, at + 3 * FIELD, untried, chosen)
    return int(count_chosen(chosen))
