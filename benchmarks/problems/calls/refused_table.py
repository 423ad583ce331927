"""A table of a million rows, in a problem that does not compile. count: 524288."""

CHILDREN = {n: (2 * n, 2 * n + 1) for n in range(1_000_000)}
start, expanded = 1, 0


def moves(n):
    global expanded
    children = CHILDREN[n]
    expanded += 1
    return children


def goal(n):
    return n >= 2**19
