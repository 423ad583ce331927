"""Hints at what the user may have meant by a board that has no solution."""

from collections.abc import Iterator
from math import isqrt

from ..puzzles.sliding.board import Shape, Tiles
from ..puzzles.sliding.checker import check
from ..puzzles.sliding.model import GOALS, goal_tiles
from ..puzzles.sliding.reader import WrittenBoard

ORDERS = {"last": "in order, the blank last", "first": "in order, the blank first", "spiral": "clockwise"}


def hints(shape: Shape, tiles: Tiles) -> Iterator[str]:
    if not shape.is_line:
        for name in reachable_goals(shape, tiles):
            yield f"it has a solution with --goal {name} (tiles {ORDERS[name]})"
        return
    read, side = f"this was read as one line of tiles, {shape}", isqrt(shape.cells)
    for end, rest in ("first", tiles[1:]), ("last", tiles[:-1]):
        if side > 1 and sorted(rest) == [*range(side * side)]:
            yield f"{read}: if the {end} number is no tile, leave it out for a {side}x{side} board"
    if others := [
        Shape(rows, shape.cells // rows) for rows in range(2, shape.cells) if shape.cells % rows == 0
    ]:
        meant = min(others, key=lambda other: (not reachable_goals(other, tiles), other.rows + other.cols))
        yield f"{read}: for another shape, such as {meant}, end each row with '/'"


def reachable_goals(shape: Shape, tiles: Tiles) -> list[str]:
    return [name for name in GOALS if not shape.why_unreachable(tiles, goal_tiles(shape, name))]


def goal_reached(board: WrittenBoard, moves: str) -> str | None:
    for name in GOALS:
        if check(board.shape, board.tiles, goal_tiles(board.shape, name), moves):
            return f"the moves solve it with --goal {name} (tiles {ORDERS[name]})"
    return None
