"""Exhaustive search: describe a problem, ask a question of it, get the exact answer."""

from typing import TYPE_CHECKING

from .cover import Cover
from .errors import InputError, Stopped
from .problem import Move, Problem
from .queens import Queens
from .results import Event
from .sliding import Sliding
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
    from .replay import html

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
        """Drawing is loaded only when it is asked for: it would slow every small question."""
        if name != "html":
            raise AttributeError(f"module 'unmaze' has no attribute {name!r}")
        from .replay import html

        return html
