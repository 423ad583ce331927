"""A search is a value, not a call stack: it advances by a budget, and can be left at any point."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

STEP_SECONDS = 0.01
UNLIMITED = 1 << 62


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
    earlier_nodes, earlier_seconds = 0, 0.0
    """What a checkpoint says was done before this run."""

    def __init__(self) -> None:
        self.notes = Notes()

    @abstractmethod
    def advance(self, room: int) -> None:
        """Do a moment's work: at least some, at most a tenth of a second, and about `room` nodes at most."""

    def memory(self) -> int:
        """The bytes that the search holds, roughly. A search that grows by leaps checks before it leaps."""
        return 0

    def figures(self) -> dict[str, Any]:
        """The fields of a `Partial` that are the search's own."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Let go of anything outside this process."""


class Pace:
    """Finds the budget that takes a given time, be a node a nanosecond or a second."""

    MOST = 1 << 26

    def __init__(self, seconds: float = STEP_SECONDS) -> None:
        self.seconds = seconds
        self.budget = 1

    def took(self, seconds: float) -> None:
        if seconds > self.seconds:
            self.budget = max(1, int(self.budget * self.seconds / seconds))
        elif 2 * seconds < self.seconds:
            self.budget = min(2 * self.budget, self.MOST)
