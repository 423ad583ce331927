"""Exhaustive search: describe a problem, ask a question of it, get the exact answer."""

from typing import TYPE_CHECKING

from .errors import InputError
from .problem import Move, Problem
from .puzzles.cover import Cover
from .puzzles.queens import Queens
from .puzzles.sliding import Sliding
from .results import Event, Stopped
from .verbs import (
    best,
    cheapest,
    cheapest_paths,
    count,
    count_paths,
    count_shortest,
    distances,
    estimate,
    explore,
    first,
    shortest,
    solutions,
    trace,
)

if TYPE_CHECKING:
    from .views.replay import html

__all__ = [
    "Cover",
    "Event",
    "InputError",
    "Move",
    "Problem",
    "Queens",
    "Sliding",
    "Stopped",
    "best",
    "cheapest",
    "cheapest_paths",
    "count",
    "count_paths",
    "count_shortest",
    "distances",
    "estimate",
    "explore",
    "first",
    "html",
    "shortest",
    "solutions",
    "trace",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import `html` on first use, since importing the views would slow down every small search."""
        if name != "html":
            raise AttributeError(f"module 'unmaze' has no attribute {name!r}")
        from .views.replay import html

        return html
