"""Splits the queens count by a case of symmetry, the queens of the middle rows, and the top half's columns.

This uses all eight symmetries. A larger board fixes more middle rows, which keeps each subproblem small.
There are too many to list, so each is computed from its number, as defined below. A part
must have the same count in every release, so this definition must never change.

Squares are (row, column), from 0, and h is N // 2. A *case* is a board with some queens placed and some
squares blocked, and a weight. Q(N) is the sum of each case's solutions times its weight. The cases are:

1. If N is odd, for each c from 0 to h - 2: a queen on (h, c), and column h blocked except for the rows c + 1
   to h - 1. The weight is 8.
2. For each c from 0 to h - 2, the four cases below. A is (h - 1, c), and B, C and D are its images under
   clockwise quarter turns, so B is (c, N - h). For every smaller c, those four squares and their transposes
   are blocked. If N is odd, there is also a queen in the centre.

       queens        blocked   weight
       A             C, D      8
       A, C          B, D      4
       A, B, C       D         8
       A, B, C, D              2

The *middle rows* are the m rows from row t on, where m is in `MIDDLE_ROWS` and t is (N - m) // 2. A
*subproblem* is a case, an open square in each middle row, and a set of t other columns for the rows above.
A square is open if the case has a queen on it, or else neither blocks nor attacks it. A subproblem's count
is the case's weight times the number of solutions that agree with the subproblem.

Subproblems are numbered from 0: by case, then by the square in each middle row in turn, from the left, and
last by the set, in rising order of the sum of 2^column. Middle squares that attack each other still take
their binomial(N - m, t) numbers, with a count of 0. Their total U is 329,322,934,304 for N = 28.

Let s be the least integer from floor(U (√5 - 1) / 2) up that has no factor in common with U. *Place* p holds
subproblem p s mod U. Part I of K is the places in `range((I - 1) U // K, I U // K)`.
"""

from collections.abc import Iterator
from itertools import accumulate, count
from math import comb, gcd, isqrt, prod

import numpy as np

from ..kernels.bits import popcount
from ..kernels.jit import Numbers, inline, kernel
from .geometry import QUARTER_TURN, SYMMETRIES, Square
from .model import Queens
from .subproblems import Batch, Subproblems

MIDDLE_ROWS = {24: 2, 25: 2, 26: 3, 27: 3, 28: 4}
"""How many middle rows a subproblem fills, by the size of the board. For a smaller board it is one."""
TIE_CASES = [(8, [0], [2, 3]), (4, [0, 2], [1, 3]), (8, [0, 1, 2], [3]), (2, [0, 1, 2, 3], [])]
"""Each case's weight, and which of a square's four rotations have a queen, and which must be empty."""
BINOMIALS = np.array([[comb(things, chosen) for chosen in range(17)] for things in range(33)])


class ByMiddleRows(Subproblems):
    scheme = "bands"

    def __init__(self, n: int, part: int = 1, parts: int = 1) -> None:
        self.n, self.middle_rows = n, MIDDLE_ROWS.get(n, 1)
        upper = (n - self.middle_rows) // 2
        weights, boards = zip(*((weight, board._allowed) for weight, board in cases(n)))
        placements = [prod(map(int.bit_count, board[upper : upper + self.middle_rows])) for board in boards]
        self.weights, self.boards = np.array(weights), np.array(boards)
        self.starts = np.array([0, *accumulate(placements)]) * comb(n - self.middle_rows, upper)
        self.size = size = int(self.starts[-1])
        # Neighbouring subproblems are alike in size. A golden-ratio stride makes any range a fair sample.
        self.stride = next(step for step in count((isqrt(5 * size**2) - size) // 2) if gcd(step, size) == 1)
        self.places = range(size * (part - 1) // parts, size * part // parts)

    def batch(self, first: int, stop: int) -> Batch:
        numbers = (first * self.stride % self.size + np.arange(stop - first) * self.stride) % self.size
        case = np.searchsorted(self.starts, numbers, side="right") - 1
        batch = Batch(self.boards[case], self.weights[case])
        restrict_boards(batch.boards, batch.weights, numbers - self.starts[case], self.middle_rows, BINOMIALS)
        return batch


def cases(n: int) -> Iterator[tuple[int, Queens]]:
    """Yield weights and boards. The boards' counts, times their weights, add up to the count for n queens.

    Of the queens on the middle rows and columns, symmetry brings the outermost to the left end of a row. If
    n is odd and the centre has a queen, the rows and columns next to the centre are used instead.
    """
    h = n // 2
    for col in range(h - 1) if n % 2 else ():
        far_or_low = [(row, h) for row in range(n) if not col < row < h]
        yield 8, Queens(n, placed=[(h, col)], blocked=far_or_low)
    centre, farther = [(h, h)] * (n % 2), list[Square]()
    for col in range(h - 1):
        turns = [(h - 1, col)]
        for _ in range(3):
            turns.append(QUARTER_TURN.apply(turns[-1], n))
        for weight, held, empty in TIE_CASES:
            placed, blocked = centre + [turns[k] for k in held], farther + [turns[k] for k in empty]
            yield weight, Queens(n, placed=placed, blocked=blocked)
        farther += [symmetry.apply(turns[0], n) for symmetry in SYMMETRIES]


@kernel
def restrict_boards(
    boards: Numbers, weights: Numbers, numbers: Numbers, middle_rows: int, binomials: Numbers
) -> None:
    """Restrict each case's board to the subproblem of that number. A clearly unsolvable one gets weight 0."""
    n = boards.shape[1]
    upper = (n - middle_rows) // 2
    for index in range(len(boards)):
        board = boards[index]
        choices, rank = divmod(numbers[index], binomials[n - middle_rows, upper])
        for row in range(upper + middle_rows - 1, upper - 1, -1):
            choices, choice = divmod(choices, popcount(board[row]))
            for _ in range(choice):
                board[row] &= board[row] - 1
            board[row] &= -board[row]
        taken = place_middle_rows(board, upper, middle_rows)
        top = set_of_rank(rank, upper, (1 << n) - 1 & ~taken, binomials)
        reached = 0
        for row in range(n):
            board[row] &= top if row < upper else -1 if row < upper + middle_rows else ~top
            reached |= board[row]
            weights[index] *= board[row] != 0
        weights[index] *= reached == (1 << n) - 1


@inline
def place_middle_rows(board: Numbers, upper: int, middle_rows: int) -> int:
    """Block what the middle rows' queens attack, and return their columns. A conflict leaves a row empty."""
    taken = 0
    for row in range(upper, upper + middle_rows):
        queen = board[row]
        for other in range(len(board)):
            board[other] &= ~(queen | queen << abs(row - other) | queen >> abs(row - other))
        board[row] = queen
        taken |= queen
    return taken


@inline
def set_of_rank(rank: int, size: int, columns: int, binomials: Numbers) -> int:
    """Unrank a combination: the mask with index `rank` among those of `size` of these columns, in order."""
    chosen, left = 0, popcount(columns)
    for col in range(31, -1, -1):
        if columns >> col & 1:
            left -= 1
            if rank >= binomials[left, size]:
                chosen, rank, size = chosen | 1 << col, rank - binomials[left, size], size - 1
    return chosen
