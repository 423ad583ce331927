"""The questions of the checkpoints `version-*-question-*`, made with one probe each. Never change them."""

import os
from collections import defaultdict
from functools import partial
from typing import NamedTuple

import unmaze


class Gate(NamedTuple):
    name: str
    toll: float


ROADS = {f"town {n}": {f"town {(n * step + 1) % 300}" for step in (2, 7)} for n in range(300)}
GATES = defaultdict(list, {n: [Gate("é" * (n % 3), n / 4), None, 1 << 70, b"x", 1j] for n in range(300)})


def drive(town):
    return sorted(ROADS[town])[: len(GATES[0])]


def climb(n):
    is_wall = n == 900 and os.getenv("UNMAZE_TEST_WALL") == "yes"
    return [] if is_wall else [2 * n, 2 * n + 1]


TOWNS = unmaze.Problem("town 0", drive)
TREE = unmaze.Problem(1, climb, lambda n: n >= 4096)
ROUTE = partial(unmaze.shortest, TOWNS, target="town 56")
CASES = {
    "target": (ROUTE, 60),
    "path": (ROUTE, None),
    "nowhere": (partial(unmaze.shortest, TOWNS, target="no town"), None),
    "tree": (partial(unmaze.count, TREE), 7000),
    "layers": (partial(unmaze.count_shortest, TREE), 3000),
}
"""Each question, with the `max_nodes` at which it was stopped."""
