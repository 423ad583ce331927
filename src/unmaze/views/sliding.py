"""Sliding boards as text."""

from ..errors import plural
from ..results import Event
from ..sliding.board import WAYS, Shape, Tiles
from ..sliding.routes import Slides


def board(shape: Shape, tiles: Tiles) -> str:
    width = len(str(shape.cells - 1))
    cells = [f"{tile or '':>{width}}" for tile in tiles]
    return "\n".join(" ".join(cells[at : at + shape.cols]) for at in range(0, shape.cells, shape.cols))


def headline(result: Slides) -> str:
    quality = (
        "the fewest possible"
        if result.optimal
        else f"not proved the fewest (at least {result.lower_bound:,} are needed)"
    )
    return f"{plural(result.length or 0, 'move')}, {quality}: {result.moves}".removesuffix(": ")


def move(number: int, tile: int, letter: str) -> str:
    return f"move {number}: tile {tile} {WAYS[letter]}"


def step(shape: Shape, event: Event, waiting: int) -> str:
    """A board that is taken from the queue, and, indented below it, each of its neighbours."""
    indent = "    " * (event.depth > 0 and event.kind in ("enqueue", "already seen"))
    lines = [
        f"{event.kind}: depth {event.depth}, {waiting} in the queue",
        *board(shape, event.state).split("\n"),
    ]
    return "".join(f"{indent}{line}\n" for line in lines)
