"""How the best solution and the bound of an anytime search have changed, for a plot."""

from typing import Any, NamedTuple

SPACING = 1.1
"""Each point is at least this many times as late as the last but one, so a day takes under 500 points."""


class Standing(NamedTuple):
    """The cost or value of the best solution at one time, and the bound. Each is None while it is unknown."""

    seconds: float
    best: Any
    bound: Any


class History:
    """The changes of a search's standing, by its seconds of searching."""

    def __init__(self) -> None:
        self.points: list[Standing] = []
        self.seconds = 0.0

    def note(self, best: Any, bound: Any) -> None:
        points = self.points
        if points and points[-1][1:] == (best, bound):
            return
        if len(points) > 1 and self.seconds < SPACING * points[-2].seconds:
            points.pop()
        points.append(Standing(self.seconds, best, bound))

    def ending_in(self, best: Any, bound: Any) -> tuple[Standing, ...]:
        """The points until now, with this standing as the last."""
        return *(it for it in self.points if it.seconds < self.seconds), Standing(self.seconds, best, bound)
