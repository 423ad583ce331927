"""What a tree search gathers besides its number of solutions. One such object serves all of its walks."""

from collections.abc import Iterable
from typing import Any, Self

from ..problem import State


class Findings:
    """This one gathers nothing."""

    may_end_search = False
    """Whether one find can make all that lies after it needless."""

    def __init__(self) -> None:
        self.tables: dict[object, list[Any]] = {}
        """For each compiled program, its hash tables that no thread is using."""
        self.all_tables: list[Any] = []

    def borrow(self, program: object) -> Any:
        try:
            return self.tables.setdefault(program, []).pop()
        except IndexError:
            return None

    def take(self, solutions: Iterable[State]) -> None:
        """From a puzzle's own walk, which only lists them."""

    def saved(self) -> Any:
        """All of it so far, for a checkpoint or another process."""

    def hint(self) -> Any:
        """What of that would help a search of another part of the tree."""

    def merge(self, saved: Any) -> None:
        """Add what another has `saved`."""

    def inherit(self, earlier: Self) -> None:
        """The search starts again, on another engine."""

    def best(self, facts: dict[str, Any], has_labels: bool) -> Any:
        """The best solution so far, as a result with these common fields."""

    def memory(self) -> int:
        return sum(table.nbytes for table in self.all_tables)
