"""Makes Dominosa puzzles that have one solution.

A set of dominoes is laid out as a rectangle, and only the numbers are shown. Where are the dominoes?
"""

from itertools import combinations_with_replacement, product
from random import Random

import unmaze


def places(highest):
    """Each pair of adjacent cells, in the rectangle that the dominoes from 0-0 up to the highest fill."""
    cells = [*product(range(highest + 1), range(highest + 2))]
    return [((r, c), other) for r, c in cells for other in [(r, c + 1), (r + 1, c)] if other in cells]


def as_cover(numbers, highest):
    """The puzzle as exact cover: each cell is covered once, and each domino is used once."""
    dominoes = [frozenset(pair) for pair in combinations_with_replacement(range(highest + 1), 2)]
    options = {(a, b): [a, b, frozenset((numbers[a], numbers[b]))] for a, b in places(highest)}
    return unmaze.Cover(options, primary=[*numbers, *dominoes])


def puzzles(highest, seed=None):
    """Yield puzzles without end: each as a dict from cell to number, with its only solution."""
    random, tilings = Random(seed), unmaze.Cover({place: place for place in places(highest)})
    dominoes = [*combinations_with_replacement(range(highest + 1), 2)]
    while True:
        for tiling in unmaze.sample(tilings, 50, seed=random.getrandbits(64)).solutions:
            laid = zip(tiling, random.sample(dominoes, len(dominoes)))
            numbers = {cell: n for place, ends in laid for cell, n in zip(place, random.sample(ends, 2))}
            if unmaze.count(as_cover(numbers, highest)).count == 1:
                yield numbers, tiling


if __name__ == "__main__":
    HIGHEST = 6
    numbers, _ = next(puzzles(HIGHEST))
    for row in range(HIGHEST + 1):
        print(*(numbers[row, col] for col in range(HIGHEST + 2)))
