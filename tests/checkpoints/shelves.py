"""The problems of the folders `version-*-layers-*`, with every shape of row. Never change them."""

from collections import deque
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import unmaze


class Wood(Enum):
    OAK, ASH = 1, 2


class Book(NamedTuple):
    title: str
    pages: int


@dataclass(frozen=True)
class Label:
    letter: str
    is_read: bool


TITLES = "Ærø", "atlas", "z"


def stack(state):
    place = state[0]
    for turn in (0, 1, 2):
        to = (place * 3 + turn) % 101
        things = [to, -turn], deque([turn]), {to % 3, 5}, frozenset({to % 2}), {"ab"[to % 2]: to}
        marks = Book(TITLES[turn], to << 70), Label("xy"[to % 2], to > 50), Wood.OAK if to % 5 else Wood.ASH
        yield (
            to,
            None if to % 2 else to / 4,
            complex(turn, -1),
            "ab" * turn + str(to),
            (0,) * turn,
            things,
            marks,
        )


def double(number):
    return [number + 1, number + 1, number + 1] if number < 70 else []


START = next(stack((0,)))
SHELVES = unmaze.Problem(START, stack, lambda state: state[0] == 99, key=lambda state: state[0])
CASES = {
    "rows": (unmaze.shortest, SHELVES),
    "pickles": (unmaze.explore, SHELVES),
    "counts": (unmaze.count_shortest, unmaze.Problem(0, double, lambda number: number == 60)),
    "answer": (unmaze.shortest, SHELVES),
}
