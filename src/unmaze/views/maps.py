"""The user's `grid`: a map on which each state has a cell."""

import struct
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import isfinite
from numbers import Integral
from typing import Any

from ..errors import plural, quoted
from ..problem import State
from .drawings import LookError, Rows, cell_text, listed, rows_of
from .markup import Markup, markup, tag
from .view import CELL, Board, Places, shortened

LONGEST_SIDE = 300
MOST_WRITTEN, MOST_IN_LEGEND = 1000, 6
"""The most cells whose text is written on a map, and the most kinds of cell that its legend names."""
WALLS, FLOORS = frozenset("#█▓■🧱⬛"), frozenset(" .·⬜")
FLOOR, WALL, LIGHTEST, DARKEST = 250, 60, 225, 140
"""Levels of grey. Rough ground is between the last two."""
PATH, INK = "#d6331f", "#1d1a16"


class Map(Board):
    """A map as a board with one piece, which stands on the state's cell."""

    def __init__(self, grid: object, start: State = None, has_solid_walls: bool = False) -> None:
        self.has_solid_walls = has_solid_walls
        """Whether a state on a wall is an error: a sign that it is no place on this map."""
        self.cells, self.start = cells_of(grid), start
        self.rows, self.cols = len(self.cells), max(map(len, self.cells))
        self.texts = [[*map(cell_text, row)] for row in self.cells]
        self.counts = Counter(text for row in self.texts for text in row)

    def cell_of(self, state: State) -> tuple[int, int]:
        if self.has_solid_walls and self.greys[self.text_at(state)] == WALL:
            raise LookError(
                "grid",
                f"the state {quoted(state)} seems to be on a wall: give --use grid if it may be there",
            )
        return self.place_on_map(state)

    def place_on_map(self, state: State) -> tuple[int, int]:
        if (place := place_of(state)) is None:
            raise LookError(
                "grid",
                f"with a grid, a state must be (row, col) or begin with it, and {quoted(state)} does not",
            )
        row, col = place
        if not (0 <= row < self.rows and 0 <= col < self.cols):
            advice = ": the row comes first" * (0 <= col < self.rows and 0 <= row < self.cols)
            size = f"{plural(self.rows, 'row')} and {plural(self.cols, 'column')}"
            raise LookError("grid", f"the state {quoted(state)} is not on the grid, which has {size}{advice}")
        if col >= len(self.cells[row]):
            raise LookError(
                "grid",
                f"the state {quoted(state)} is not on the grid, whose rows differ in length: "
                f"row {row} has only {plural(len(self.cells[row]), 'cell')}",
            )
        return place

    def text_at(self, state: State) -> str:
        row, col = self.place_on_map(state)
        return self.texts[row][col]

    def places(self, state: State) -> Places:
        row, col = self.cell_of(state)
        return {0: row * self.cols + col}

    def moved(self, before: State, after: State) -> Places:
        return self.places(after)

    @cached_property
    def greys(self) -> dict[str, int]:
        """The grey of each kind of cell. A grid does not say what its cells mean, so this goes by custom."""
        counts = self.counts
        numbers = {text: number for text in counts if (number := number_in(text)) is not None}
        if len(counts) == 2 and not WALLS & counts.keys() and not counts.keys() <= FLOORS | {"S", "G"}:
            floor = min(counts) if self.start is None else self.text_at(self.start)
            return {text: FLOOR if text == floor else WALL for text in counts}
        greys = {text: WALL if text in WALLS else FLOOR for text in counts}
        low, high = min(numbers.values(), default=0), max(numbers.values(), default=0)
        for text, number in numbers.items() if low < high else ():
            greys[text] = round(FLOOR - (FLOOR - DARKEST) * (number / 2 - low / 2) / (high / 2 - low / 2))
        # A letter that few cells have is a landmark, and one that many have is a kind of ground.
        others = [text for text, count in counts.most_common() if count > 2 and text not in numbers]
        rough = [text for text in others if text not in WALLS | FLOORS][not FLOORS & counts.keys() :]
        for rank, text in enumerate(rough):
            greys[text] = DARKEST + (LIGHTEST - DARKEST) * (2 * rank + 1) // (2 * len(rough))
        return greys

    def ground(self) -> Markup:
        pixels = [
            bytes(map(self.greys.__getitem__, row)).ljust(self.cols, bytes([FLOOR])) for row in self.texts
        ]
        size = {"width": self.cols * CELL, "height": self.rows * CELL}
        look = {"style": "image-rendering:pixelated", "preserveAspectRatio": "none"}
        edge = {"fill": "none", "stroke": "#888", "vector_effect": "non-scaling-stroke"}
        return markup(tag("image", href=png(pixels), **look, **size), tag("rect", **edge, **size))

    def writing(self) -> Markup:
        written = self.written()
        letters = [
            tag("text", shortened(text, 4), x=x, y=y + 8, font_size=None if len(text) < 3 else 15)
            for row, line in enumerate(self.texts)
            for col, text in enumerate(line)
            if text in written
            for x, y in [centre(row, col)]
        ]
        return tag("g", letters, fill=INK, font_size=24, text_anchor="middle")

    def written(self) -> set[str]:
        """The kinds of cell whose text is written on the map: all that say something, or else the rare."""
        kinds = {text for text, grey in self.greys.items() if grey != WALL and text not in FLOORS}
        if len(self.counts) == 2 and WALL in self.greys.values():
            return set()
        if sum(self.counts[text] for text in kinds) > MOST_WRITTEN:
            kinds = {text for text in kinds if self.counts[text] <= 2}
        return kinds if len(kinds) <= MOST_WRITTEN else set()

    def legend(self) -> Markup:
        kinds = sorted(
            (text for text, grey in self.greys.items() if grey != FLOOR), key=self.greys.__getitem__
        )
        swatches = [
            tag("span", tag("i", style=f"background:#{f'{self.greys[text]:02x}' * 3}"), shortened(text, 8))
            for text in kinds
        ]
        return markup(
            swatches if len(kinds) <= MOST_IN_LEGEND else tag("span", "darker is higher or rougher")
        )

    def piece(self, number: int) -> Markup:
        return tag("circle", cx=CELL / 2, cy=CELL / 2, r=CELL * 0.35, fill=PATH)

    def marks(self, states: Sequence[State], is_path: bool) -> Markup:
        """SVG for a line through the states of a path, or for a dot on each of some states."""
        points = ["{} {}".format(*centre(*self.cell_of(state))) for state in states]
        width = max(CELL * 0.3, CELL * max(self.rows, self.cols) / 200)
        look = {"fill": "none", "stroke": PATH, "stroke_linecap": "round", "stroke_linejoin": "round"}
        dots = "".join(f"M{point}h0" for point in (points[-1:] if is_path else dict.fromkeys(points)))
        line = tag("path", d="M" + " ".join(points), stroke_width=width, **look) if is_path else None
        return markup(line, tag("path", d=dots, stroke_width=2.5 * width, **look))


def cells_of(grid: object) -> Rows:
    rows: Rows | None
    if isinstance(grid, str):  # a triple-quoted map begins and ends with a line break
        rows = [*grid.replace("\r\n", "\n").strip("\n").split("\n")]
    elif (rows := rows_of(grid)) is not None:
        rows = [row.rstrip("\r\n") if isinstance(row, str) else row for row in rows]
    if rows is None or not any(rows):
        raise LookError(
            "grid",
            "grid must be the rows of a map, as one text, a list of strings, rows of cells or an array "
            f"of two dimensions, not {quoted(grid)}",
        )
    if max(len(rows), width := max(map(len, rows))) > LONGEST_SIDE:
        raise LookError(
            "grid",
            f"a grid may have at most {LONGEST_SIDE} rows and {LONGEST_SIDE} columns, "
            f"and this one has {plural(len(rows), 'row')} and {plural(width, 'column')}",
        )
    return rows


def place_of(state: Any) -> tuple[int, int] | None:
    """The row and column of a state such as `(2, 3)`, `(2, 3, keys)` or `((2, 3), keys)`."""
    match listed(state):
        case [Integral() as row, Integral() as col, *_] | [[Integral() as row, Integral() as col], *_]:
            return int(row), int(col)
    return None


def centre(row: int, col: int) -> tuple[int, int]:
    return col * CELL + CELL // 2, row * CELL + CELL // 2


def number_in(text: str) -> float | None:
    try:
        return number if isfinite(number := float(text)) else None
    except ValueError:
        return None


def png(rows: list[bytes]) -> str:
    """A grey image as a data URL. It is far shorter than a shape for each cell would be."""

    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = b"IHDR" + struct.pack(">II5B", len(rows[0]), len(rows), 8, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows))
    file = b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")
    return f"data:image/png;base64,{b64encode(file).decode()}"
