"""A search is a value, not a call stack: it advances by a budget, and can be left at any point."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

STEP_SECONDS = 0.01


@dataclass
class Notes:
    """What a compiled search has to tell the loop."""

    compiling: float = 0.0
    """Seconds of the last step that went to compiling."""
    fallback: str | None = None
    """Why much of the work was given back to the interpreter."""


class Search(ABC):
    engine = "python"
    nodes = 0
    done = False

    def __init__(self) -> None:
        self.notes = Notes()

    @abstractmethod
    def advance(self, budget: int) -> None:
        """Do about `budget` nodes' worth of work, and at least some."""

    def figures(self) -> dict[str, Any]:
        """The fields of a `Partial` beyond nodes and seconds."""
        return {}


class Pace:
    """Finds the budget that takes a given time, be a node a nanosecond or a second."""

    MOST = 1 << 24

    def __init__(self, seconds: float = STEP_SECONDS) -> None:
        self.seconds = seconds
        self.budget = 1

    def took(self, seconds: float) -> None:
        if seconds > self.seconds:
            self.budget = max(1, int(self.budget * self.seconds / seconds))
        elif 2 * seconds < self.seconds:
            self.budget = min(2 * self.budget, self.MOST)
