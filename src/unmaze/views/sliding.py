"""Sliding boards, as text and as pictures."""

from ..errors import plural
from ..puzzles.sliding import Sliding
from ..puzzles.sliding.board import WAYS, Tiles
from ..puzzles.sliding.routes import Slides
from ..results import Event
from .markup import Markup, markup, tag
from .terminal import paint, side_by_side
from .view import CELL, LONGEST_LABEL, Board, Places, View, shortened

ASTRAY, HOME, MOVED = 252, 151, 220
"""A terminal's colours for tiles."""
LABELLED_CELLS = 16


def board(puzzle: Sliding, tiles: Tiles, colour: bool, moved: int = 0) -> str:
    width = len(str(len(tiles) - 1))

    def cell(tile: int, wanted: int) -> str:
        text = f"{tile or '':>{width}}"
        if not colour:
            return text
        if tile and tile == moved:
            return paint(f"[{text}]", MOVED, bold=True)
        return paint(f" {text} ", HOME if tile == wanted else ASTRAY) if tile else f" {text} "

    cells, gap = [*map(cell, tiles, puzzle._target)], "" if colour else " "
    return "\n".join(gap.join(cells[at : at + puzzle.cols]) for at in range(0, len(cells), puzzle.cols))


def step(puzzle: Sliding, event: Event, waiting: int, colour: bool) -> str:
    """A board that is taken from the queue, and, indented below it, each of its neighbours."""
    indent = "    " * (event.depth > 0 and event.kind in ("enqueue", "already seen"))
    lines = [
        f"{event.kind}: depth {event.depth}, {waiting} in the queue",
        *board(puzzle, event.state, colour).split("\n"),
    ]
    return "".join(f"{indent}{line}\n" for line in lines)


def expansion(puzzle: Sliding, events: list[Event], waiting: int, colour: bool) -> str:
    """A board that is taken from the queue, and, beside it, its neighbours so far."""
    blank = events[0].state.index(0)
    blocks = (f"{kind}\n{board(puzzle, tiles, colour, tiles[blank])}" for kind, tiles, _ in events)
    return f"depth {events[0].depth}, {waiting} in the queue\n{side_by_side(blocks)}\n"


def headline(result: Slides) -> str:
    if result.length is None:
        return f"no solution ({result.reason})"
    caveat = f"not proved the fewest (at least {result.lower_bound:,} are needed)"
    return f"{plural(result.length, 'move')}, {'the fewest possible' if result.optimal else caveat}"


class Tray(Board):
    """The board of a sliding puzzle. Each piece is a tile."""

    def __init__(self, puzzle: Sliding) -> None:
        self.rows, self.cols = puzzle.rows, puzzle.cols

    def ground(self) -> Markup:
        return tag("rect", width=self.cols * CELL, height=self.rows * CELL, rx=5, fill="#4a4036")

    def piece(self, number: int) -> Markup:
        size = min(20, 54 // len(str(self.rows * self.cols - 1)))
        return markup(
            tag("rect", x=2, y=2, width=36, height=36, rx=4, fill="#f3e6cb"),
            tag(
                "text",
                str(number),
                x=20,
                y=20 + size * 0.36,
                font_size=size,
                text_anchor="middle",
                fill="#1d1a16",
            ),
        )

    def places(self, state: Tiles) -> Places:
        return {tile: cell for cell, tile in enumerate(state) if tile}

    def moved(self, before: Tiles, after: Tiles) -> Places:
        return {after[cell := before.index(0)]: cell}


class SlidingView(View):
    """The view of a sliding puzzle, which describes a move by its tile and direction."""

    solved = "the puzzle is solved"

    def __init__(self, puzzle: Sliding) -> None:
        self.shape, self.title, self.board = puzzle._shape, f"{puzzle._shape} sliding puzzle", Tray(puzzle)

    def text(self, state: Tiles) -> str:
        return shortened(self.shape.text(state), LONGEST_LABEL)

    def label(self, before: Tiles, after: Tiles) -> str:
        return self.text(after) if len(after) <= LABELLED_CELLS else self.move(before, after)

    def move(self, before: Tiles, after: Tiles) -> str:
        blank, source = before.index(0), after.index(0)
        [letter] = (letter for letter, cell in self.shape.sources[blank].items() if cell == source)
        return f"tile {after[blank]} {WAYS[letter]}"
