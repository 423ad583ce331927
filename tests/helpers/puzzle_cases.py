"""Random puzzles."""

import random

from checkers import at_peace

from unmaze import Queens


def random_queens(seed, largest):
    """A board with some squares placed and blocked, often in a pattern that has a symmetry."""
    rng = random.Random(seed)
    n = rng.randint(1, largest)
    moves = [lambda r, c: (r, n - 1 - c), lambda r, c: (c, n - 1 - r), lambda r, c: (c, r)]
    move = rng.choice([*moves, lambda r, c: (n - 1 - r, n - 1 - c), lambda r, c: (r, c)])

    def squares(most):
        chosen = {(rng.randrange(n), rng.randrange(n)) for _ in range(rng.randint(0, most))}
        for _ in range(3):
            chosen |= {move(*square) for square in chosen}
        return chosen

    placed = squares(2)
    placed = placed if at_peace(placed) else set()
    return Queens(n, placed=placed, blocked=squares(n // 2) - placed, unique=rng.random() < 0.5)


def random_options(rng, count, primary, secondary):
    def option():
        items = rng.sample(range(primary + secondary), rng.randint(0, min(4, primary + secondary)))
        return {item: rng.choice([None, "red", "red", 0]) if item >= primary else None for item in items}

    return [option() for _ in range(count)]
