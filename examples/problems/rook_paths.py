"""Paths between opposite corners of a 6x6 grid that never cross themselves (OEIS A007764). count: 1262816.

The grid is a corner of a 64-bit board, from its top bit down, and a step is a shift.
"""

SIDE = 6
GRID = sum(1 << 63 - 8 * row - col for row in range(SIDE) for col in range(SIDE))
TARGET = GRID & -GRID
start = (1 << 63, GRID ^ 1 << 63)  # where the path ends, and the squares that are still free


def moves(state):
    here, free = state
    return [(step, free ^ step) for step in (here << 8, here >> 8, here << 1, here >> 1) if step & free]


def goal(state):
    return state[0] == TARGET
