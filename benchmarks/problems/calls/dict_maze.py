"""A maze kept as a dict of 250,000 cells, each of which is visited once. shortest: 998."""

import random

SIDE, draw = 500, random.Random(1).random
MAZE = {
    (x, y): "#" if draw() < 0.2 and 2 < x + y < 2 * SIDE - 5 else "."
    for x in range(SIDE)
    for y in range(SIDE)
}
start = (0, 0)


def moves(cell):
    x, y = cell
    return [near for near in [(x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)] if MAZE.get(near) == "."]


def goal(cell):
    return cell == (SIDE - 1, SIDE - 1)
