"""Exhaustive search: describe a problem, ask a question of it, get the exact answer."""

from .cover import Cover
from .errors import InputError, Stopped
from .problem import Problem
from .queens import Queens
from .replay import html
from .results import Event
from .sliding import Sliding
from .verbs import count, count_shortest, estimate, explore, first, shortest, solutions, trace

__all__ = [
    "Cover",
    "Event",
    "InputError",
    "Problem",
    "Queens",
    "Sliding",
    "Stopped",
    "count",
    "count_shortest",
    "estimate",
    "explore",
    "first",
    "html",
    "shortest",
    "solutions",
    "trace",
]
