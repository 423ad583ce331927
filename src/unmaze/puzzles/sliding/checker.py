"""Replays moves, to check whether they solve a board."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ...errors import InputError, quoted
from .board import WAYS, Shape, Tiles

OPPOSITE = dict(zip("UDLR", "DURL"))


@dataclass(frozen=True)
class Verdict:
    """The result of `Sliding.check`. It is true if the moves have `solved` the board.

    `length` is the number of moves. If they fail, `reason` says why, and `illegal` is the number of the first
    move that cannot be made, if there is one.
    """

    solved: bool
    length: int
    illegal: int | None = None
    """The number of the first move that cannot be made, from 1."""
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.solved


def check(shape: Shape, start: Tiles, goal: Tiles, given: Any) -> Verdict:
    moves = read_moves(given, shape)
    verdict = replay(shape, start, goal, moves)
    if not verdict and replay(shape, start, goal, [OPPOSITE.get(str(move), move) for move in moves]):
        hint = (
            "read as moves of the blank they would solve it, but here a letter is the way that the tile moves"
        )
        return Verdict(False, len(moves), verdict.illegal, f"{verdict.reason}; {hint}")
    return verdict


def read_moves(given: Any, shape: Shape) -> list[str | int]:
    """Read moves as letters or tile numbers. Letters need no spaces, and nor do tiles that are all digits."""
    if not isinstance(given, Iterable):
        raise InputError(f"moves are letters such as 'ULDR', or tile numbers, not {quoted(given)}")
    text = given if isinstance(given, str) else " ".join(map(str, given))
    digits_run = isinstance(given, str) and shape.cells <= 10 and not re.search(r"[\s,;]", text.strip())
    number = "0*[0-9]" if digits_run else "[0-9]{1,9}"
    moves: list[str | int] = []
    for word in re.findall(r"[^\s,;\[\]()'\"]+", text):
        if stray := re.search("[^UDLRudlr0-9]", word):
            raise InputError(
                f"{quoted(word)} has {quoted(stray[0])}, which is neither U, D, L or R nor a digit"
            )
        moves += [int(move) if move.isdigit() else move for move in re.findall(f"{number}|.", word.upper())]
    return moves


def replay(shape: Shape, start: Tiles, goal: Tiles, moves: list[str | int]) -> Verdict:
    board, blank = list(start), start.index(0)
    for at, move in enumerate(moves, 1):
        ways = shape.sources[blank].items()
        cell = next((cell for letter, cell in ways if move in (letter, board[cell])), None)
        if cell is None:
            fault = (
                f"no tile can move {WAYS[move]}"
                if isinstance(move, str)
                else f"no tile {move} is next to the blank"
            )
            return Verdict(False, len(moves), at, f"move {at} ({move}) is illegal: {fault}")
        board[blank], board[cell], blank = board[cell], 0, cell
    if astray := sum(tile not in (0, wanted) for tile, wanted in zip(board, goal)):
        return Verdict(
            False, len(moves), None, f"every move is legal, but they leave {astray} of the tiles out of place"
        )
    return Verdict(True, len(moves))
