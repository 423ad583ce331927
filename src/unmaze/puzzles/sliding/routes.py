"""A solution as a *route*, the list of cells that the blank visits; and the result that is made from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from ...results import Best, Result
from ...runtime.search import Stepwise
from .board import Shape, Tiles

LONGEST_SHOWN = 200
"""The boards of a solution with more moves than this are made only on demand, and are not printed."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Slides(Result):
    """The result of `Sliding.solve`: the `moves` as letters, the `tiles` that move, and their `length`.

    `path` has the boards along the way. No solution is shorter than `lower_bound`, and `optimal` says whether
    this one is proved to be shortest. After a breadth-first search, `layers` has the number of boards at each
    depth. If there is no solution, `reason` says why.
    """

    length: int | None = None
    moves: str | None = None
    """The direction in which each tile moves: `U`, `D`, `L` or `R`."""
    optimal: bool = False
    """Whether it is proved that no solution is shorter."""
    lower_bound: int | None = None
    tiles: list[int] | None = field(default=None, repr=False)
    """The number on each tile that moves."""
    reason: str | None = None
    """Why there is no solution."""
    path: Sequence[Tiles] | None = field(default=None, repr=False)
    layers: list[int] | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True, repr=False)
class BestKnown(Slides, Best):
    """The `best` of a search that was stopped. Its value is its length, and its labels are its moves."""


class RouteSearch(Stepwise):
    """The base class of searches that yield after each short step, and set `route` when they find one."""

    nodes, stride = 1, 0
    route: list[int] | None = None

    def figures(self) -> dict[str, Any]:
        return {"found": 0}


def describe(shape: Shape, start: Tiles, route: list[int]) -> dict[str, Any]:
    """The fields of `Slides` that follow from a route."""
    letters = {-shape.cols: "D", shape.cols: "U"} | ({-1: "R", 1: "L"} if shape.cols > 1 else {})
    board, blank, moves, tiles = list(start), start.index(0), [], []
    for cell in route:
        moves.append(letters[cell - blank])
        tiles.append(board[cell])
        board[blank], blank = board[cell], cell
    path = Boards(start, route)
    return {
        "length": len(route),
        "moves": "".join(moves),
        "tiles": tiles,
        "path": path if len(route) > LONGEST_SHOWN else [*path],
    }


class Boards(Sequence[Tiles]):
    """The boards along a route, made when they are asked for."""

    def __init__(self, start: Tiles, route: list[int]) -> None:
        self._start, self._route = start, route

    def __len__(self) -> int:
        return len(self._route) + 1

    def __iter__(self) -> Iterator[Tiles]:
        return map(tuple, self._replay())

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return tuple(next(islice(self._replay(), chosen, None)))
        boards = [tuple(board) for at, board in enumerate(self._replay()) if at in chosen]
        return boards if chosen.step > 0 else boards[::-1]

    def __repr__(self) -> str:
        return f"<{len(self):,} boards>"

    def _replay(self) -> Iterator[list[int]]:
        board, blank = list(self._start), self._start.index(0)
        yield board
        for cell in self._route:
            board[blank], board[cell], blank = board[cell], 0, cell
            yield board
