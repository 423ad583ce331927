"""Self-avoiding paths across a grid (OEIS A007764), by a frontier method. count-paths: 41044208702632496804

The paths join opposite corners. `rook_paths.py` walks each one, which is hopeless beyond 7x7.

The squares are decided in reading order. All that matters to the rest is the *frontier*: the SIDE + 1 edges
between decided and undecided squares, and how the pieces of path that cross it are joined behind it. Pieces
never cross, so their ends match like brackets. The piece from the first corner has only one end there.
"""

SIDE = 10
EMPTY, OPEN, CLOSE, LOOSE = range(4)
start = (0, (LOOSE,) + (EMPTY,) * SIDE)  # the next square, and the frontier; the path enters from the left


def partner(frontier, at):
    """The place of the bracket that matches this one."""
    step, depth = 1 if frontier[at] == OPEN else -1, 0
    while True:
        depth += (frontier[at] == OPEN) - (frontier[at] == CLOSE)
        if depth == 0:
            return at
        at += step


def choices(frontier, col):
    """Each frontier after the square whose left and upper edges are at `col` and `col + 1`."""
    left, up = frontier[col], frontier[col + 1]
    after = list(frontier)
    after[col] = after[col + 1] = EMPTY  # from now on, the square's lower and right edges
    if left == up == EMPTY:  # stay out of the square, or begin a piece in it
        yield after
        yield [*after[:col], OPEN, CLOSE, *after[col + 2 :]]
    elif left == EMPTY or up == EMPTY:  # go on, down or to the right
        yield [*after[:col], left or up, EMPTY, *after[col + 2 :]]
        yield [*after[:col], EMPTY, left or up, *after[col + 2 :]]
    elif (left, up) != (OPEN, CLOSE):  # join two pieces, but never close a loop
        if up == LOOSE or left == up == CLOSE:
            after[partner(frontier, col)] = up
        elif left == LOOSE or left == up == OPEN:
            after[partner(frontier, col + 1)] = left
        yield after


def moves(state):
    square, frontier = state
    row, col = divmod(square, SIDE)
    for after in choices(frontier, col):
        is_exit = (
            square == SIDE * SIDE - 1 and after[col] == LOOSE
        )  # the path leaves the last square downward
        if row == SIDE - 1 and after[col] != EMPTY and not is_exit:
            continue
        if col < SIDE - 1:
            yield square + 1, tuple(after)
        elif after[SIDE] == EMPTY:
            yield square + 1, (EMPTY, *after[:SIDE])


def goal(state):
    return state[0] == SIDE * SIDE
