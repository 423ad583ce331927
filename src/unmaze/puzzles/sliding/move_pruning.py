"""Move pruning by a finite automaton, which forbids redundant strings of moves (Taylor and Korf, 1993).

Of the strings that have the same effect from one cell, only the first is needed: the shortest, and among
those the first in lexicographic order. The first shortest solution contains none of the others, so it is
never pruned. Breadth-first search finds the short redundant strings, and an Aho-Corasick automaton (1975)
recognises them. A *way* is the direction of the blank's move.

    a string:   │ 1 │ a way, 2 bits │ … │ the last way │ the blank's cell before them, 5 bits │
    an entry:   │ the next state │ the blank's cell then, 5 bits │,  or -1 if the move is forbidden
"""

from collections.abc import Generator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..kernels.jit import Numbers, inline, kernel
from .board import Shape

Automaton: TypeAlias = NDArray[np.int32]
"""A transition table, with an entry for each state and way. The start state is the blank's cell."""

CELL_BITS, CELL = 5, 31
LONGEST = 28
STRING, BLANK, FIRST_WAY, TILES = range(4)
"""The words of a board in the breadth-first search. The tiles take three words, with 12 cells in each."""
STEP_BOARDS = 50_000


def build_automaton(shape: Shape, boards_each: int) -> Generator[float, None, Automaton]:
    """Build the automaton, by searching `boards_each` boards from each cell. It yields the share done."""
    beside, forbidden = np.array(shape.beside), []
    boards, found = np.zeros((boards_each + 4, TILES + 3), np.int64), np.empty(4 * STEP_BOARDS, np.int64)
    for start in range(shape.cells):
        boards[0], index = 0, np.full(1 << (2 * boards_each).bit_length(), -1, np.int32)
        boards[0, :TILES] = 1 << CELL_BITS | start, start, -1
        for cell in set(range(shape.cells)) - {start}:
            boards[0, TILES + cell // 12] |= cell + 1 << cell % 12 * CELL_BITS
        done, size = 0, 1
        while done < size < boards_each and boards[done, STRING] >> 2 * LONGEST + CELL_BITS == 0:
            done, size, count = explore(beside, boards, index, done, size, found)
            forbidden.append(found[:count].copy())
            yield (start + size / len(boards)) / shape.cells
    return (yield from aho_corasick(beside, np.sort(np.concatenate(forbidden))))


def aho_corasick(beside: Numbers, forbidden: Numbers) -> Generator[float, None, Automaton]:
    """Build the transition table. A state is the moves' longest suffix that begins a forbidden string."""
    beginnings, strings = [], forbidden
    while len(strings := strings[strings >> CELL_BITS > 1]):
        strings = np.unique(strings >> CELL_BITS + 2 << CELL_BITS | strings & CELL)
        beginnings.append(strings)
        yield 1.0
    states = np.unique(np.concatenate(beginnings))
    entries = np.empty((len(states), 4), np.int32)
    level = np.arange(len(beside))
    fallbacks = np.where(beside < 0, -1, beside << CELL_BITS | beside)
    while len(level):  # the states of one length, and their failure transitions
        strings = states[level, None]
        longer = (strings >> CELL_BITS << 2 | np.arange(4)) << CELL_BITS | strings & CELL
        numbers = np.searchsorted(states, longer).clip(max=len(states) - 1)
        is_state = states[numbers] == longer
        is_forbidden = forbidden[np.searchsorted(forbidden, longer).clip(max=len(forbidden) - 1)] == longer
        entries[level] = np.select(
            [is_forbidden, is_state], [-1, numbers << CELL_BITS | fallbacks & CELL], fallbacks
        )
        level, fallbacks = numbers[is_state], entries[fallbacks[is_state] >> CELL_BITS]
        yield 1.0
    return entries.ravel()


@kernel
def explore(
    beside: Numbers, boards: Numbers, index: NDArray[np.int32], done: int, size: int, found: Numbers
) -> tuple[int, int, int]:
    """Expand some boards. Returns the numbers of boards expanded and known, and of strings put in `found`."""
    count = 0
    look_up(boards, index, 0)
    for _ in range(STEP_BOARDS):
        string, blank = boards[done, STRING], boards[done, BLANK]
        if done == size or size + 4 >= len(boards) or string >> 2 * LONGEST + CELL_BITS:
            break
        for way in range(4):
            cell = beside[blank, way]
            if cell >= 0:
                new = boards[size]
                for word in range(len(new)):
                    new[word] = boards[done, word]
                tile = new[TILES + cell // 12] >> cell % 12 * CELL_BITS & CELL
                new[TILES + cell // 12] ^= tile << cell % 12 * CELL_BITS
                new[TILES + blank // 12] ^= tile << blank % 12 * CELL_BITS
                new[STRING] = (string >> CELL_BITS << 2 | way) << CELL_BITS | string & CELL
                new[BLANK] = cell
                if done == 0:
                    new[FIRST_WAY] = way
                first = look_up(boards, index, size)
                if first == size:
                    size += 1
                elif boards[first, FIRST_WAY] != new[FIRST_WAY]:  # or else a suffix is already forbidden
                    found[count] = new[STRING]
                    count += 1
        done += 1
    return done, size, count


@inline
def look_up(boards: Numbers, index: NDArray[np.int32], at: int) -> int:
    """Look a board up in the hash table, and add it if it is new. Returns the first equal board's index."""
    slot = 0
    for word in range(TILES, TILES + 3):
        slot = (slot ^ slot >> 29 ^ boards[at, word]) * 0x5851F42D4C957F2D
    slot = slot >> 32 & len(index) - 1
    while index[slot] >= 0:
        other, difference = index[slot], 0
        for word in range(TILES, TILES + 3):
            difference |= boards[at, word] ^ boards[other, word]
        if not difference:
            return int(other)
        slot = slot + 1 & len(index) - 1
    index[slot] = at
    return at
