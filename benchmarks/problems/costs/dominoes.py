"""Domino tilings of 16x16, a cell at a time; a state is (cell, which of the next 16 are covered).

count_paths: 2444888770250892795802079170816.
"""

ROWS, COLS = 16, 16
start = (0, 0)


def moves(state):
    cell, covered = state
    row, col = divmod(cell, COLS)
    if covered & 1:
        yield cell + 1, covered >> 1
        return
    if row + 1 < ROWS:
        yield cell + 1, covered >> 1 | 1 << (COLS - 1)
    if col + 1 < COLS and not covered & 2:
        yield cell + 1, covered >> 1 | 1


def goal(state):
    return state[0] == ROWS * COLS
