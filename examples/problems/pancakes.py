"""Sort a stack of pancakes with the fewest flips of a spatula, by Helmert's gap heuristic. cheapest: 17."""

from unmaze import Move

start = (7, 13, 2, 10, 5, 15, 1, 9, 12, 4, 16, 6, 11, 3, 14, 8)  # the sizes, from the top down
SORTED = tuple(sorted(start))


def moves(stack):
    for k in range(2, len(stack) + 1):
        yield Move(stack[:k][::-1] + stack[k:], label=f"flip {k}")


def goal(stack):
    return stack == SORTED


def heuristic(stack):
    """A flip parts only one pair of neighbours that are not next in size. The plate is the largest."""
    plated = (*stack, len(stack) + 1)
    return sum(abs(plated[at] - plated[at + 1]) > 1 for at in range(len(stack)))
