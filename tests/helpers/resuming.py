"""Searches that are stopped and resumed, and the checkpoints that releases have saved."""

from pathlib import Path

import generated

import unmaze
from unmaze import Problem, Stopped

GRAPHS = unmaze.Cover([(a, b) for a in range(7) for b in range(a)], times={0: 2, 1: (0, 3), 2: (2, 4), 6: 3})


STORED = Path(__file__).parents[1] / "checkpoints"


SOURCE = """
from typing import NamedTuple
class Walk(NamedTuple):
    place: int
    left: int
STEPS, WALLS = [1, -1, 2], {"seven": 7, "minus": -3}
def allowed(place, slack=0):
    return place + slack not in WALLS.values()
def moves(walk):
    places = [walk.place + step for step in STEPS if walk.left]
    return [Walk(place, walk.left - 1) for place in places if allowed(place)]
def goal(walk):
    return walk == (0, 0)
"""


def walks(length, source=SOURCE):
    names = generated.load(source, f"<walks {hash(source)}>")
    return Problem(names["Walk"](0, length), names["moves"], names["goal"])


def place_of(walk):
    return walk.place + walk.left / 4


def kind_of(walk):
    return walk.left / 4, frozenset([walk.place % 2]), 1 << 70 + walk.left % 2


def with_no_goal(verb, **functions):
    return lambda problem, **options: verb(
        Problem(problem.start._replace(left=7), problem.moves), **functions, **options
    )


FINDINGS = [
    ("best", with_no_goal(unmaze.best, maximize=place_of), "path"),
    ("groups", with_no_goal(unmaze.count, by=kind_of), "counts"),
]


def count_in_bits(problem, file, options):
    """Stop and resume until the count is done, with other options each time."""
    for stops in range(5000):
        try:
            return unmaze.count(problem, checkpoint=file, **options(stops)).count, stops
        except Stopped as stop:
            assert stop.reason == "max_nodes"
    raise AssertionError("the count makes no progress")
