"""What must be known of a problem to draw it. A puzzle's own view says more than this general one."""

from abc import ABC, abstractmethod
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from ..errors import Quoting, amount
from ..problem import State
from ..results import Event
from .drawings import is_characters, table
from .markup import Markup

CELL = 40
"""The side of a cell, in a picture's units."""
LONGEST_BOUND, LONGEST_LABEL, LONGEST_DRAWING = 20, 400, 10_000

Cell: TypeAlias = tuple[int, int]
"""A row and a column."""
Places: TypeAlias = dict[int, int]
"""The cell of each piece that is on the board. Cells are numbered row by row."""

CAPTIONS = {
    "step in": "this state is visited",
    "dead end": "this state is no goal, and has no moves",
    "step back": "a branch is done, and the search comes back to this state",
    "solution": "this state is a goal",
}


class Board(ABC):
    """Pieces on a grid. Still pictures and the player are both made of these parts."""

    rows: int
    cols: int

    @abstractmethod
    def ground(self) -> Markup:
        """SVG for the background: everything that never moves."""

    @abstractmethod
    def piece(self, number: int) -> Markup:
        """SVG for a piece in the top left cell."""

    def reach(self) -> Markup:
        """SVG for the cells that a piece in the top left cell rules out. Only the player shows it."""
        return Markup()

    def writing(self) -> Markup:
        """SVG for the text on a map, which stands above the ground and above the paint of a search."""
        return Markup()

    def coordinates(self) -> tuple[float, Markup]:
        """The width of a margin above and to the left, and SVG for the player to name the cells there."""
        return 0, Markup()

    def legend(self) -> Markup | None:
        """For a map, HTML that says what its shades mean. The player paints a search on such a board."""
        return None

    @abstractmethod
    def places(self, state: State) -> Places: ...

    @abstractmethod
    def moved(self, before: State, after: State) -> Places:
        """The pieces that one move has added or moved, with their new cells."""


class View:
    """How a problem's states and steps are named and drawn. This base class suits any problem."""

    title = "Search"
    solved = "the goal is reached"
    board: Board | None = None
    is_replayed = True
    """Whether a result's page plays the plain search. This is False if that would show nothing."""
    is_map = False
    """Whether the board is the user's grid, on which a search is painted."""
    is_drawn = False
    """Whether a state's text comes from the user's `draw`."""
    labels_add_up = False
    """Whether a state is best shown as the labels along the path to it."""

    def text(self, state: State) -> str:
        if isinstance(state, str) and "\n" in state:
            return shortened(state, LONGEST_DRAWING)
        if is_characters(state):
            return shortened(table(state), LONGEST_DRAWING)
        if is_grid(state):
            return shortened(repr(state).replace(", ", ",\n "), LONGEST_DRAWING)
        if "\n" in (text := Quoting(LONGEST_LABEL).repr(state)):
            return shortened(Quoting(LONGEST_DRAWING).repr(state), LONGEST_DRAWING)
        return shortened(text, LONGEST_LABEL)

    def label(self, before: State, after: State) -> str:
        """The label of a state, given the state before it."""
        return self.text(after)

    def caption(self, event: Event) -> str:
        """The caption for a step of backtracking. A step back shows the state that it comes back to."""
        if event.kind == "step back" and not event.depth:
            return "nothing is left to try from this start"
        return CAPTIONS[event.kind]

    def move(self, before: State, after: State) -> str:
        """The caption for a step along a path."""
        return "a move is made"


def is_grid(state: State) -> bool:
    """Whether a state is rows of text, all of one length, which read best one below another."""
    if type(state) not in (tuple, list) or not 3 <= len(state) <= LONGEST_DRAWING:
        return False
    return all(type(row) is str and 3 <= len(row) == len(state[0]) and ", " not in row for row in state)


def label_text(label: object) -> str:
    """The text of a move's label, or an empty string if it has none."""
    if label is None:
        return ""
    return shortened(label if isinstance(label, str) else Quoting(LONGEST_LABEL).repr(label), LONGEST_LABEL)


def rough(bound: Any) -> str:
    """The text of a bound, which is rounded if it is a very long fraction, as a converted float is."""
    is_long = (
        isinstance(bound, Fraction | Decimal) and len(str(bound)) > LONGEST_BOUND and -1e30 < bound < 1e30
    )
    return f"about {float(bound):,.6g}" if is_long else amount(bound)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
