"""Which view draws a problem."""

from collections.abc import Callable
from typing import Any

from ..problem import Problem
from ..puzzles.cover import Cover
from ..puzzles.queens import Queens
from ..puzzles.sliding import Sliding
from .cover import CoverView
from .queens import QueensView
from .sliding import SlidingView
from .view import View

VIEWS: dict[type[Problem], Callable[[Any], View]] = {
    Queens: QueensView,
    Sliding: SlidingView,
    Cover: CoverView,
}


def view_of(problem: Problem) -> View:
    return next((view(problem) for cls, view in VIEWS.items() if isinstance(problem, cls)), View())
