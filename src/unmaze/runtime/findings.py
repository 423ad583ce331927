"""What a tree search gathers besides its number of solutions. One such object serves all of its walks."""

from collections.abc import Iterable
from typing import Any, Self

from ..problem import State


class Findings:
    """The base class of what a tree search gathers. By itself it gathers nothing."""

    may_end_search = False
    """Whether one finding can make the rest of the search unnecessary."""
    proved_bound: Any = None
    """For branch and bound with a bound: its `ProvedBound`."""
    record: Any = None
    """For branch and bound: the value of the best solution so far."""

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
        """Add the solutions from a puzzle's own walk, which only lists them."""

    def saved(self) -> Any:
        """All the findings so far, for a checkpoint or another process."""

    def hint(self) -> Any:
        """The findings that would help a search of another part of the tree, in the form of `saved`."""

    def merge(self, saved: Any) -> None:
        """Add the findings that another object's `saved` returned."""

    def replace(self, counts: dict[Any, int]) -> None:
        """Take a shortcut's counts, which are complete, in place of what the walks have found."""

    def inherit(self, earlier: Self) -> None:
        """Keep what is useful from an earlier search, when the search restarts on another engine."""

    def best(self, facts: dict[str, Any], has_labels: bool) -> Any:
        """The best solution so far, as a result. `facts` has the fields that all results share."""

    def memory(self) -> int:
        return sum(table.nbytes for table in self.all_tables)
