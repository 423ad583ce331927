"""The questions of the checkpoints `version-*-paths-*`. Never change them."""

from unmaze import Move, Problem


def descend(state):
    row, col = state
    return [Move((row + 1, (col + step) % 5), step) for step in (0, 1, 1, 3)]


def climb(stair):
    return [Move(stair + step, step / 10) for step in (1, 2) if stair < 40]


def column(state):
    return state[1], "end"


ROWS = Problem((0, 0), descend, lambda state: state[0] == 60 or state == (9, 2))
CASES = {
    "columns": (ROWS, column, 200),
    "costs": (ROWS, "cost", 200),
    "stairs": (Problem(0, climb, lambda stair: stair >= 40), "cost", 25),
    "answer": (ROWS, "cost", None),
}
"""Each problem, with its `by`, and the `max_nodes` at which it was stopped."""
