"""One state in each layer, so that there is nothing to do in bulk. shortest: 200000."""

start = 0


def moves(n):
    return [n + 1]


def goal(n):
    return n == 200_000
