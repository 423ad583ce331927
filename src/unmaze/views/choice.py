"""Which view draws a problem."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, NamedTuple

from ..problem import Problem, State, starts_of
from ..puzzles.cover import Cover
from ..puzzles.queens import Queens
from ..puzzles.sliding import Sliding
from ..results import Event
from ..scopes import set_to
from .drawings import Draw, checked_draw, drawn
from .maps import Map
from .queens import QueensView
from .sliding import SlidingView
from .tiling import cover_view
from .view import LONGEST_DRAWING, View, shortened

VIEWS: dict[type[Problem], Callable[[Any], View]] = {
    Queens: QueensView,
    Sliding: SlidingView,
    Cover: cover_view,
}
LONGEST_ON_MAP = 40
"""The length at which a state's text is cut on a map, which shows it only in the caption."""


class Look(NamedTuple):
    """How the user has asked for states to be shown."""

    draw: Draw | None = None
    map: Map | None = None


LOOK = ContextVar[Look | None]("look", default=None)


class UsersView(View):
    """A problem's view, with the user's drawings or map in the place of its own pictures."""

    def __init__(self, own: View, look: Look) -> None:
        self.own, self.draw, self.board = own, look.draw, look.map
        self.title, self.solved, self.is_replayed = own.title, own.solved, own.is_replayed
        self.is_drawn, self.is_map = look.draw is not None, look.map is not None

    def text(self, state: State) -> str:
        if self.draw is None:
            return shortened(self.own.text(state), LONGEST_ON_MAP)
        return shortened(drawn(self.draw, state), LONGEST_DRAWING)

    def caption(self, event: Event) -> str:
        return self.own.caption(event)

    def move(self, before: State, after: State) -> str:
        return self.own.move(before, after)


def look_of(draw: Draw | None, grid: object, problem: Problem | None) -> Look:
    """Check the arguments `draw` and `grid`."""
    return Look(checked_draw(draw), None if grid is None else Map(grid, problem and starts_of(problem)[0]))


def shown_with(look: Look) -> AbstractContextManager[None]:
    """Give this look to every view that is chosen inside the block."""
    return set_to(LOOK, look)


def view_of(problem: Problem | None) -> View:
    own = next((view(problem) for cls, view in VIEWS.items() if isinstance(problem, cls)), View())
    look = LOOK.get()
    return UsersView(own, look) if look and look != Look() else own
