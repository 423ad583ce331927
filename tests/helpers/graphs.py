"""Seeded graphs that are awkward to spill, save and send, and what each breadth-first verb says of them."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import unmaze
from unmaze import Problem


def tangle(seed, size=1009):
    """Directed, with edges back to any layer. The seed is in the state, so that all compile alike."""

    def moves(state):
        seed, size, node = state
        for turn in range(1 + (node + seed) % 4):
            yield seed, size, (node * node * (turn + 2) + node * seed + turn * 7 + 1) % size

    def goal(state):
        return state[2] % 331 == 200 + state[0]

    return Problem(starts=[(seed, size, 0), (seed, size, seed)], moves=moves, goal=goal)


def ladder(seed):
    """Deep and narrow, with snakes that lead far back, and more shortest paths than a word holds."""

    def moves(state):
        seed, rung, side = state
        if rung < 70:
            yield from [(seed, rung + 1, side), (seed, rung + 1, (side + 1) % 3), (seed, rung + 1, side)]
        if (rung * 7 + seed) % 11 == 0:
            yield seed, rung * seed % (rung + 1), side

    return Problem((seed, 0, 0), moves, lambda state: state[1] == 66)


def swelling(seed):
    """Late in the search its rows widen, its integers outgrow a word, and Python has to expand a state."""

    def moves(state):
        trail, node, weight = state
        if node == 77:
            weight = len(str(weight).zfill(10**5))
        for turn in (1, 2, seed + 3):
            yield (*trail, turn), (node * 5 + turn) % 600, weight * 3001 - turn

    return Problem(((), 0, 1), moves, lambda state: state[1] == 534, key=lambda state: state[1])


class Heading(Enum):
    NORTH, EAST, SOUTH, WEST = 1j, 1, -1j, -1


class Cell(NamedTuple):
    x: int
    y: int


class Room:
    def __init__(self, side):
        self.side = side


@dataclass(frozen=True)
class Robot:
    room: Room
    at: Cell
    heading: Heading
    keys: frozenset
    mood: str | None
    charge: float


ROOM, KEYS = Room(4), {Cell(1, 2): "brass", Cell(3, 1): "iron", Cell(2, 0): "glass"}


def robots(seed):
    """Its states hold classes, older objects, strings and sets."""

    def moves(robot):
        for heading in Heading:
            x, y = robot.at.x + int(heading.value.real), robot.at.y + int(heading.value.imag)
            if 0 <= x < robot.room.side and 0 <= y < robot.room.side:
                at = Cell(x, y)
                keys = robot.keys | {KEYS[at]} if at in KEYS else robot.keys
                mood = "glad" if at in KEYS else None
                yield replace(robot, at=at, heading=heading, keys=keys, mood=mood, charge=(x + y) / 2)

    start = Robot(ROOM, Cell(seed % 4, 1), Heading.NORTH, frozenset(), None, 0.5)
    return Problem(start, moves, lambda robot: len(robot.keys) == 3 and robot.at == (0, 1))


FACTS = {
    unmaze.explore: ("total", "layers", "farthest"),
    unmaze.shortest: ("length", "layers", "path"),
    unmaze.count_shortest: ("length", "count"),
}


def facts(verb, result):
    return [getattr(result, name) for name in FACTS[verb]]


def expected(verb, problem):
    return facts(verb, verb(problem, engine="python"))
