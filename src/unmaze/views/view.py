"""What must be known of a problem to draw it. A puzzle's own view says more than this general one."""

from abc import ABC, abstractmethod
from typing import TypeAlias

from ..errors import Quoting
from ..problem import State
from ..results import Event
from .markup import Markup

CELL = 40
"""The side of a cell, in a picture's units."""
LONGEST_LABEL, LONGEST_DRAWING = 400, 4000

Places: TypeAlias = dict[int, int]
"""The cell of each piece that is on the board. Cells are numbered row by row."""

CAPTIONS = {
    "step in": "a state is visited",
    "dead end": "it is no goal, and has no moves",
    "step back": "all below it is done",
    "solution": "it is a goal",
    "dequeue": "the oldest state is taken from the queue",
    "enqueue": "a new state joins the queue",
    "already seen": "this state is not new, and is dropped",
}


class Board(ABC):
    """Pieces on a grid. Still pictures and the player are both made of these parts."""

    rows: int
    cols: int

    @abstractmethod
    def ground(self) -> Markup:
        """SVG for all that never moves."""

    @abstractmethod
    def piece(self, number: int) -> Markup:
        """SVG for a piece in the top left cell."""

    def reach(self) -> Markup:
        """SVG for what a piece in the top left cell rules out. Only the player shows it."""
        return Markup()

    @abstractmethod
    def places(self, state: State) -> Places: ...

    @abstractmethod
    def moved(self, before: State, after: State) -> Places:
        """The pieces that one move has placed anew."""


class View:
    title = "Search"
    board: Board | None = None
    is_replayed = True
    """Whether a result's page plays the plain search. It does not if that would show nothing."""
    labels_add_up = False
    """Whether a state is best shown as the labels along the path to it."""

    def text(self, state: State) -> str:
        if isinstance(state, str) and "\n" in state:
            return shortened(state, LONGEST_DRAWING)
        return shortened(Quoting(LONGEST_LABEL).repr(state), LONGEST_LABEL)

    def label(self, before: State, after: State) -> str:
        """The name in the tree of a state that follows another."""
        return self.text(after)

    def caption(self, event: Event) -> str:
        return CAPTIONS[event.kind]

    def move(self, before: State, after: State) -> str:
        """The caption for a step along a path."""
        return "the next state on the path"


def label_text(label: object) -> str:
    """What the user calls a move, if anything."""
    if label is None:
        return ""
    return shortened(label if isinstance(label, str) else Quoting(LONGEST_LABEL).repr(label), LONGEST_LABEL)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
