"""Exact search in plain Python, at native speed: counts, shortest paths and optimal solutions.

Describe a `Problem`, or use a built-in one: `Queens`, `Cover` or `Sliding`. Then ask a question with a verb,
such as `count`, `shortest` or `best`. To speed up a search that you have already written, use `jit`.

>>> import unmaze
>>> problem = unmaze.Problem(start=1, moves=lambda n: [n + 1, n * 2], goal=lambda n: n == 10)
>>> unmaze.shortest(problem).path
[1, 2, 4, 5, 10]
>>> unmaze.count(unmaze.Queens(6)).count
4
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError
from .problem import Move, Problem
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
    sample,
    shortest,
    solutions,
    trace,
)

if TYPE_CHECKING:
    from .calls.decorator import jit
    from .puzzles.cover import Cover
    from .puzzles.queens import Queens
    from .puzzles.sliding import Sliding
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
    "jit",
    "sample",
    "shortest",
    "solutions",
    "trace",
]

_LAZY = {
    "Cover": ".puzzles.cover",
    "Queens": ".puzzles.queens",
    "Sliding": ".puzzles.sliding",
    "html": ".views.replay",
    "jit": ".calls.decorator",
}
"""The names that are imported on first use, since importing them all would slow down every small search."""

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'unmaze' has no attribute {name!r}")
        globals()[name] = getattr(import_module(_LAZY[name], __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
