"""Beam search: a breadth-first search that keeps only the most promising boards of each layer.

A board has a byte for each cell, which holds the goal cell of the tile there. A board's score is its
Manhattan distance, plus 2 for each *linear conflict*: two tiles in their goal row or column, in wrong order.
"""

from collections.abc import Generator
from random import Random

import numpy as np
from numpy.typing import NDArray

from ..kernels.jit import Bytes, Numbers, inline, kernel
from .board import Shape, Tiles, places

WIDTH = 20_000
MOST_LAYERS = 400
ROW_BYTES = 32
SCORE, HASH, BLANK, LAST = range(4)
MEMORY = WIDTH * (MOST_LAYERS * 4 + 400) + (8 << 18)


def beam_route(shape: Shape, start: Tiles, goal: Tiles) -> Generator[int, None, list[int] | None]:
    """Find a short route, or None if the search fails. It yields the size of each layer."""
    home, rng = places(goal), Random(0)
    sources = np.array([[*cells.values(), -1, -1, -1][:4] for cells in shape.sources])
    keys = np.array([[rng.getrandbits(63) for _ in home] for _ in home])
    lines = np.array([divmod(cell, shape.cols) for cell in range(shape.cells)])
    boards = np.zeros((2, WIDTH, ROW_BYTES), np.uint8)
    facts, seen = np.zeros((2, WIDTH, 4), np.int64), np.zeros(1 << 18, np.int64)
    boards[0, 0, : shape.cells] = [home[tile] for tile in start]
    least = shape.manhattan(start, goal) + conflicts(shape, boards[0, 0].tolist(), home[0])
    facts[0, 0], size = (least, 1, start.index(0), -1), 1
    links: list[NDArray[np.int32]] = []
    while size and len(links) < MOST_LAYERS and facts[len(links) % 2, 0, SCORE]:
        old, new, link = len(links) % 2, 1 - len(links) % 2, np.empty(WIDTH, np.int32)
        scratch = np.empty((4 * size, 3), np.int64), np.zeros(1024, np.int64)
        size = next_layer(
            sources,
            keys,
            lines,
            seen,
            boards[old, :size],
            facts[old],
            boards[new],
            facts[new],
            link,
            *scratch,
        )
        links.append(link)
        yield size
    if not size or facts[len(links) % 2, 0, SCORE]:
        return None
    route, at = [], 0
    for link in reversed(links):
        at, cell = divmod(int(link[at]), ROW_BYTES)
        route.append(cell)
    return route[::-1]


def conflicts(shape: Shape, board: list[int], blank: int) -> int:
    tiles = [
        (divmod(cell, shape.cols), divmod(board[cell], shape.cols))
        for cell in range(shape.cells)
        if board[cell] != blank
    ]
    return 2 * sum(
        a < b and c > d and any(a[axis] == b[axis] == c[axis] == d[axis] for axis in (0, 1))
        for a, c in tiles
        for b, d in tiles
    )


@kernel
def next_layer(
    sources: Numbers,
    keys: Numbers,
    lines: Numbers,
    seen: Numbers,
    boards: Bytes,
    facts: Numbers,
    new_boards: Bytes,
    new_facts: Numbers,
    links: NDArray[np.int32],
    children: Numbers,
    starts: Numbers,
) -> int:
    """Score every child, and keep the best in order of score. Returns how many it kept.

    `seen` is a lossy cache of recent hashes. It never fills up, as the exact table of `move_pruning` would.
    `children` and `starts`, which is all 0, are scratch space for a counting sort.
    """
    count = 0
    for parent in range(len(boards)):
        board, blank = boards[parent], facts[parent, BLANK]
        for cell in sources[blank]:
            if cell >= 0 and cell != facts[parent, LAST]:
                hashed = facts[parent, HASH] ^ keys[cell, board[cell]] ^ keys[blank, board[cell]]
                if seen[hashed & len(seen) - 1] != hashed:
                    seen[hashed & len(seen) - 1] = hashed
                    score = facts[parent, SCORE] + score_change(lines, board, cell, blank)
                    children[count, 0], children[count, 1], children[count, 2] = (
                        score,
                        hashed,
                        parent * ROW_BYTES + cell,
                    )
                    starts[score + 1] += 1
                    count += 1
    for score in range(1, len(starts)):
        starts[score] += starts[score - 1]
    for child in range(count):
        score, hashed, link = children[child]
        at = starts[score]
        starts[score] += 1
        if at < WIDTH:
            parent, cell = divmod(link, ROW_BYTES)
            blank = facts[parent, BLANK]
            for other in range(ROW_BYTES):
                new_boards[at, other] = boards[parent, other]
            new_boards[at, blank], new_boards[at, cell] = boards[parent, cell], boards[parent, blank]
            new_facts[at, SCORE], new_facts[at, HASH], new_facts[at, BLANK], new_facts[at, LAST] = (
                score,
                hashed,
                cell,
                blank,
            )
            links[at] = link
    return min(count, WIDTH)


@inline
def score_change(lines: Numbers, board: Bytes, source: int, target: int) -> int:
    """How a tile's move changes the score. Conflicts change only in the lines that it leaves and enters."""
    tile, axis = board[source], int(lines[source, 0] == lines[target, 0])
    own, was, now = int(lines[tile, axis]), int(lines[source, axis]), int(lines[target, axis])
    total = abs(now - own) - abs(was - own)
    if own == was or own == now:  # noqa: SIM109
        here, cols = source if own == was else target, int(lines[len(lines) - 1, 1]) + 1
        first, stop, step = (own, len(lines), cols) if axis else (own * cols, (own + 1) * cols, 1)
        for cell in range(first, stop, step):
            is_crossed = (
                (cell != here) & (lines[board[cell], axis] == own) & ((cell < here) != (board[cell] < tile))
            )
            total += (2 if own == now else -2) * is_crossed
    return total
