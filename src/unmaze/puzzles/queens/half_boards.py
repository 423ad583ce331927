"""The kernel that counts queens by making half boards and joining them.

A *subproblem* is a board, given as the squares that each row allows, whose halves share only diagonals:

    x . x x . x x
    x . x . . x x     top       has its own columns, as many as it has rows
    x x x . . x x
    Q x x x x x x     middle    zero or more rows that are filled; what they attack is ruled out
    x x . x x . .
    x x x x x . .     bottom    has the other columns
    x x . x x . .

A half is stored as two words, with a bit for each of its diagonals where that crosses the bottom's first row.
Two halves make a solution if they have no bit in common.

Backtracking fills the lower rows again for every filling of the upper ones. This kernel makes each half only
once, with a board in each vector lane. A subproblem that does not fit in memory is cut by placing the queen
of one more row in each possible way. The nodes are the partial boards, the halves that a split handles, and
the tests against a block of halves, so their number differs a little between CPUs.
"""

from typing import NamedTuple

from ..kernels.jit import Numbers, inline, kernel
from ..kernels.lanes import LANES, ROW, compress_store, count_chosen, load, load_row, nonzero, store, zero_row
from .four_russians import Words
from .kernels import FIELD, UNTRIED, fill_rows
from .orthogonal_vectors import EVERY_LANE, NO_ROOM, PairWorkspace, Span, after, count_pairs


class DiagonalKey(NamedTuple):
    """Selects the top halves whose two words of diagonals have these values under these masks."""

    right_mask: int = 0
    right: int = 0
    left_mask: int = 0
    left: int = 0


@kernel
def join(
    boards: Numbers, weights: Numbers, middle_rows: int, key: DiagonalKey, budget: int, space: PairWorkspace
) -> tuple[int, int, int, bool]:
    """Count subproblems. Returns how many, their weighted solutions, the nodes, and False if out of room."""
    n = boards.shape[1]
    upper = (n - middle_rows) // 2
    done = found = nodes = 0
    while done < len(boards) and nodes < budget:
        tops = bottoms = Span(0, 0)
        for is_top in True, False:
            if not (weights[done] if is_top else tops.size):
                break
            rows = upper if is_top else n - middle_rows - upper
            for row in range(rows):  # from the edge of the board towards the middle
                space.allowed[row] = boards[done, row if is_top else n - 1 - row]
            count, visited = make_halves(space.allowed[:rows], space)
            nodes += visited
            if count + 2 * ROW > len(space.halves) // 2:
                return done, found, nodes, False
            if is_top:
                tops = list_tops(count, middle_rows, key, space)
            else:
                bottoms = list_bottoms(count, after(tops), space)
        fits, tests = count_pairs(tops, bottoms, space)
        if fits == NO_ROOM:
            return done, found, nodes + tests, False
        done, found, nodes = done + 1, found + fits * weights[done], nodes + tests + 1
    return done, found, nodes, True


@inline
def make_halves(allowed: Numbers, space: PairWorkspace) -> tuple[int, int]:
    for field in range(4):
        space.piles[field * FIELD] = allowed[0] * (field == UNTRIED)
    space.sizes[0] = allowed[0] != 0
    return fill_rows(allowed, space.piles, space.sizes, 0, space.halves)


@inline
def list_tops(count: int, middle_rows: int, key: DiagonalKey, space: PairWorkspace) -> Span:
    """List the top halves that match `key`, with their diagonals shifted down past the middle rows."""
    halves, words, size = space.halves, space.words, 0
    for at in range(0, count, LANES):
        right, left = load(halves, at), load(halves, len(halves) // 2 + at)
        unwanted = nonzero((right ^ key.right) & key.right_mask | (left ^ key.left) & key.left_mask)
        chosen = ~unwanted & EVERY_LANE >> max(at + LANES - count, 0)
        compress_store(words, size, right << middle_rows, chosen)
        compress_store(words, len(words) // 2 + size, left >> middle_rows, chosen)
        size += count_chosen(chosen)
    return padded(Span(0, size), words)


@inline
def list_bottoms(count: int, to: int, space: PairWorkspace) -> Span:
    """List the bottom halves, shifted back by one row. They were filled upwards, so left and right swap."""
    halves, words = space.halves, space.words
    for at in range(0, count, ROW):
        store(words, to + at, load_row(halves, len(halves) // 2 + at) << 1)
        store(words, len(words) // 2 + to + at, load_row(halves, at) >> 1)
    return padded(Span(to, count), words)


@inline
def padded(span: Span, words: Words) -> Span:
    for offset in 0, len(words) // 2:
        store(words, offset + span.first + span.size, zero_row())
    return span
