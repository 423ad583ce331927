"""A count that is a weighted average of other counts, as in Burnside's lemma. They are made one by one.

A cover with `symmetries` counts the terms in the order of `puzzles/cover/symmetry/group.py`. A checkpoint's
field `terms` has the number of terms that are `finished`, and their weighted `sums`. Each sum is a pair: a
number of options (null without `by`), and a count in hexadecimal. Until all terms are finished, `tasks`,
`total`, `findings` and `shortcut` describe the present term. Every later release must read this format.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

from ..problem import Problem
from .puzzle import Term
from .sweep import Tally, TreeSearch
from .tree import Task

FIRST_SHARE = 0.9
"""The fraction of the work that progress reports allow for the first term, which is the largest."""


class Average(TreeSearch):
    """Counts each term with the search that `begin(problem, saved)` makes.

    Until the end, its job, tasks, total and findings are those of the present term.
    """

    def __init__(
        self,
        terms: Sequence[Term],
        begin: Callable[[Problem, Tally | None], TreeSearch],
        by_size: bool,
        saved: Tally | None,
    ) -> None:
        super(TreeSearch, self).__init__()
        self.terms, self.begin, self.by_size = terms, begin, by_size
        self.divisor = sum(term.weight for term in terms)
        self.cut = False
        self.finished, self.sums, self.finished_nodes = 0, Counter[int | None](), 0
        """How many terms are finished, their weighted counts for each size or for None, and their nodes."""
        if saved:
            self.earlier_nodes, self.earlier_seconds = saved.nodes, saved.seconds
        if saved and saved.terms:
            self.finished = saved.terms["finished"]
            self.sums.update({size: int(count, 16) for size, count in saved.terms["sums"]})
        self.begin_term(saved)
        self.notes.setup = self.search.notes.setup

    def begin_term(self, saved: Tally | None) -> None:
        began = perf_counter()
        problem, self.size_of = self.terms[min(self.finished, len(self.terms) - 1)].make()
        made = perf_counter()
        search = self.search = self.begin(problem, saved)
        self.job, self.engine, self.findings, self.total = (
            search.job,
            search.engine,
            search.findings,
            search.total,
        )
        if self.engine == "native":
            self.notes.compiling += perf_counter() - made - search.notes.setup
        search.notes.setup += made - began

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return self.finished_nodes + self.search.nodes

    def advance(self, nodes_left: int) -> None:
        if self.finished < len(self.terms):
            self.advance_term(nodes_left)
        if self.finished == len(self.terms):
            self.findings.replace({size: count // self.divisor for size, count in self.sums.items()})
            self.total, self.done = self.count, True

    def advance_term(self, nodes_left: int) -> None:
        search, notes = self.search, self.search.notes
        notes.require_room, notes.deadline = self.notes.require_room, self.notes.deadline
        search.advance(nodes_left)
        self.total, self.notes.compiling, notes.compiling = search.total, notes.compiling, 0.0
        if not search.done:
            return
        weight = self.terms[self.finished].weight
        for size, count in search.findings.saved() if self.by_size else [(None, search.count)]:
            self.sums[None if size is None else self.size_of(size)] += weight * count
        self.finished += 1
        if self.finished < len(self.terms):
            search.close()
            self.begin_term(None)
            self.finished_nodes += search.nodes

    @property
    def count(self) -> int:
        """The answer; or until the end, a lower bound on it."""
        present = 0 if self.finished == len(self.terms) or self.search.done else self.search.count
        return (self.sums.total() + (present and present * self.terms[self.finished].weight)) // self.divisor

    def figures(self) -> dict[str, Any]:
        share = 0.0 if self.search.done else self.search.figures()["share"]
        if self.finished:
            later = min(1.0, (self.finished - 1 + share) / (len(self.terms) - 1))
            share = 1 + later * (1 - FIRST_SHARE) / FIRST_SHARE
        return {"found": max(self.count, self.found_before), "share": min(1.0, FIRST_SHARE * share)}

    def remaining(self) -> list[Task]:
        return self.search.remaining()

    def saved_shortcut(self) -> Any:
        return self.search.saved_shortcut()

    def saved_terms(self) -> Any:
        return {"finished": self.finished, "sums": [[size, hex(count)] for size, count in self.sums.items()]}

    def shed(self) -> bool:
        return self.search.shed()

    def memory(self) -> int:
        return self.search.memory()

    def close(self) -> None:
        self.search.close()
