"""Push every box ($) onto a spot (.), with a named tuple for a state. shortest: 35."""

from typing import NamedTuple

ROOM = [
    "#########",
    "#   #   #",
    "# $   $ #",
    "#  ..#  #",
    "#  ..   #",
    "# $@  $ #",
    "#   #   #",
    "#########",
]
WIDTH, PLAN = len(ROOM[0]), "".join(ROOM)


def cells(mark):
    return tuple(cell for cell, here in enumerate(PLAN) if here == mark)


class State(NamedTuple):
    keeper: int
    boxes: tuple


SPOTS = cells(".")
start = State(PLAN.index("@"), cells("$"))


def moves(state):
    for step in (-WIDTH, WIDTH, -1, 1):
        ahead, beyond = state.keeper + step, state.keeper + 2 * step
        if PLAN[ahead] == "#":
            continue
        if ahead not in state.boxes:
            yield state._replace(keeper=ahead)
        elif PLAN[beyond] != "#" and beyond not in state.boxes:
            yield State(ahead, tuple(sorted(beyond if box == ahead else box for box in state.boxes)))


def goal(state):
    return state.boxes == SPOTS
