"""An exact cover whose items are cells, drawn as coloured pieces on a board."""

import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import groupby
from numbers import Integral
from zlib import crc32

from ..puzzles.cover.model import Chosen, Cover
from ..puzzles.cover.table import ONCE
from .cover import CoverView, solution
from .markup import Markup, markup, tag
from .terminal import paint
from .view import CELL, Board, Cell, Places, shortened

MOST_CELLS = 5000
"""The largest rectangle that is drawn. A larger tiling is shown as text."""
CHECKED_OPTIONS = 2000
LONGEST_NAME, LONGEST_TIP = 3, 120
TWO_NUMBERS = re.compile(r"(\D*)(\d{1,9})(\D+)(\d{1,9})(\D*)")
"""Such as `3,4`, `(3,4)` or `r3c4`."""
TWO_DIGITS = re.compile(r"[0-9a-z]{2}")
"""Knuth's spelling: a digit for the row and one for the column, where `a` is ten."""
GOLDEN_ANGLE = 137.5
"""A step round the colour wheel that keeps any run of hues far apart."""
BACKGROUNDS = 210, 120, 141, 222, 117, 218, 155, 111, 215, 86, 177, 229
"""Light colours of a terminal's palette."""


def cover_view(cover: Cover) -> CoverView:
    cells = cells_among(cover._table.items)
    return TilingView(cover, cells) if cells and is_tiling(cover, cells) else CoverView(cover)


def cells_among(items: Sequence[Hashable]) -> dict[int, Cell]:
    """The cell that each item names, by the item's number. It is empty if there are two ways to read them."""
    pairs = {
        at: (int(item[0]), int(item[1]))
        for at, item in enumerate(items)
        if isinstance(item, tuple) and len(item) == 2 and all(isinstance(part, Integral) for part in item)
    }
    if pairs:
        return pairs
    words = {at: item for at, item in enumerate(items) if isinstance(item, str)}
    if matches := {at: match for at, word in words.items() if (match := TWO_NUMBERS.fullmatch(word))}:
        spellings = {match.group(1, 3, 5) for match in matches.values()}
        return {} if len(spellings) > 1 else {at: (int(it[2]), int(it[4])) for at, it in matches.items()}
    # Items that are simply numbered, from 0 to 59 say, have numbers of other lengths among them.
    if {len(word) for word in words.values() if word.isdigit()} != {2}:
        return {}
    return {at: (int(it[0], 36), int(it[1], 36)) for at, it in words.items() if TWO_DIGITS.fullmatch(it)}


def is_tiling(cover: Cover, cells: dict[int, Cell]) -> bool:
    """Whether pieces cannot overlap, and the options look like pieces: connected, and not all one cell."""
    table, (rows, cols) = cover._table, zip(*cells.values())
    area = (max(rows) - min(rows) + 1) * (max(cols) - min(cols) + 1)
    if area > MOST_CELLS or len({*cells.values()}) < len(cells):
        return False
    if any(table.times.get(item, ONCE)[1] > 1 for item in cells):
        return False
    if len(table.palette) > 1 and any(item in cells for item, it in zip(table.entries, table.colours) if it):
        return False
    checked = range(0, table.option_count, table.option_count // CHECKED_OPTIONS + 1)
    pieces = [{cells[item] for item in items_of(cover, option) if item in cells} for option in checked]
    return any(len(piece) > 1 for piece in pieces) and all(map(is_connected, pieces))


def items_of(cover: Cover, option: int) -> Sequence[int]:
    table = cover._table
    return table.entries[table.starts[option] : table.starts[option + 1]]


def neighbours(row: int, col: int) -> set[Cell]:
    return {(row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)}


def is_connected(cells: Collection[Cell]) -> bool:
    left = {*cells}
    reached = [left.pop()] if left else []
    for row, col in reached:
        found = left & neighbours(row, col)
        left -= found
        reached += found
    return not left


class Tiling(Board):
    """The board of a tiling. Each piece is an option, and stands on the first of its cells."""

    def __init__(self, cover: Cover, cells: dict[int, Cell]) -> None:
        top, left = map(min, zip(*cells.values()))
        self.cover = cover
        self.cells = {item: (row - top, col - left) for item, (row, col) in cells.items()}
        self.rows, self.cols = (max(line) + 1 for line in zip(*self.cells.values()))
        others = (item for item in range(len(cover._table.items)) if item not in cells)
        self.ranks = {item: rank for rank, item in enumerate(others)}
        """The place of each item that is no cell, such as a piece's name, among all such items."""

    def cells_of(self, option: int) -> list[Cell]:
        return sorted(self.cells[item] for item in items_of(self.cover, option) if item in self.cells)

    def names_of(self, option: int) -> list[int]:
        return [item for item in items_of(self.cover, option) if item in self.ranks]

    def ground(self) -> Markup:
        width, height = self.cols * CELL, self.rows * CELL
        lines = "".join(f"M{x} 0V{height}" for x in range(CELL, width, CELL))
        lines += "".join(f"M0 {y}H{width}" for y in range(CELL, height, CELL))
        return markup(
            tag("rect", width=width, height=height, fill="none"),
            tag("path", d=outline(self.cells.values()), fill="#888", fill_opacity="0.25"),
            tag("path", d=lines, stroke="#888", stroke_opacity="0.3"),
        )

    def piece(self, number: int) -> Markup:
        """Draw an option. Its first item that is no cell gives its colour; if it has none, its shape does."""
        (top, left), *_ = cells = self.cells_of(number)
        shape = outline([(row - top, col - left) for row, col in cells])
        names = self.names_of(number)
        hue = (self.ranks[names[0]] if names else crc32(shape.encode())) * GOLDEN_ANGLE % 360
        tip = shortened(solution(self.cover, self.cover._chosen([number])), LONGEST_TIP)
        fill = f"hsl({hue:.0f},70%,72%)"
        drawn = tag("path", tag("title", tip), d=shape, fill=fill, stroke="#1d1a16", stroke_width=3)
        name = str(self.cover._table.items[names[0]]) if names else ""
        if not 0 < len(name) <= LONGEST_NAME:
            return drawn
        size = 24 - 3 * len(name)
        return markup(
            drawn, tag("text", name, x=20, y=27, font_size=size, text_anchor="middle", fill="#1d1a16")
        )

    def in_colour(self, state: Chosen) -> str:
        """Draw a state for a terminal. Pieces have no outlines there, so neighbours differ in colour."""
        colours: dict[Cell, int] = {}
        for rank, option in enumerate(self.cover._indices(state)):
            cells = self.cells_of(option)
            touched = {colours.get(near) for cell in cells for near in neighbours(*cell)}
            turn = rank % len(BACKGROUNDS)
            best = min(BACKGROUNDS[turn:] + BACKGROUNDS[:turn], key=touched.__contains__)
            colours |= dict.fromkeys(cells, best)
        squares = dict.fromkeys(self.cells.values(), " .") | {
            at: paint("  ", it) for at, it in colours.items()
        }
        rows = ([squares.get((row, col), "  ") for col in range(self.cols)] for row in range(self.rows))
        return "\n".join(map("".join, rows))

    def places(self, state: Chosen) -> Places:
        pieces = ((option, self.cells_of(option)) for option in self.cover._indices(state))
        return {option: cells[0][0] * self.cols + cells[0][1] for option, cells in pieces if cells}

    def moved(self, before: Chosen, after: Chosen) -> Places:
        return self.places(tuple({*after} - {*before}))


class TilingView(CoverView):
    """The view of a tiling. Its board shows an option's cells, so a label gives only the first."""

    board: Tiling

    def __init__(self, cover: Cover, cells: dict[int, Cell]) -> None:
        super().__init__(cover)
        self.board = Tiling(cover, cells)

    def label(self, before: Chosen, after: Chosen) -> str:
        added, cells = self.board.moved(before, after), self.board.cells
        if self.cover._names is not None or not added:
            return super().label(before, after)
        [option], items = added, self.cover._table.items
        first = min((item for item in items_of(self.cover, option) if item in cells), key=cells.__getitem__)
        names = [f"{items[name]}" for name in self.board.names_of(option)[:1]]
        return shortened(" at ".join([*names, f"{items[first]}"]), LONGEST_TIP)


def outline(cells: Collection[Cell]) -> str:
    """An SVG path round some cells. It goes clockwise round them, and the other way round their holes."""
    edges: set[tuple[Cell, Cell]] = set()
    for row, col in cells:
        corners = [(row, col), (row, col + 1), (row + 1, col + 1), (row + 1, col)]
        edges |= {*zip(corners, corners[1:] + corners[:1])}
    ways: dict[Cell, list[Cell]] = {}
    for start, end in sorted(edges):
        if (end, start) not in edges:  # two cells that touch have their common edge in both directions
            ways.setdefault(start, []).append(end)

    def loop(here: Cell) -> Iterator[Cell]:
        while ways[here]:
            there = ways[here].pop()
            yield there[0] - here[0], there[1] - here[1]
            here = there

    path = ""
    for (row, col), ends in ways.items():
        if ends:
            runs = ((down, right, CELL * len([*run])) for (down, right), run in groupby(loop((row, col))))
            lines = (f"v{down * far}" if down else f"h{right * far}" for down, right, far in runs)
            path += f"M{col * CELL} {row * CELL}{''.join(lines)}z"
    return path
