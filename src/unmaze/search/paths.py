"""Sets up `count_paths`: a layer at a time while the moves allow that, and perhaps with a checkpoint."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any
from weakref import ref

from ..graph.grouped_paths import GroupedPaths
from ..graph.inlined import InlinedPaths
from ..graph.interpreted import InterpretedSpace
from ..graph.layered import LayeredPaths
from ..graph.path_counting import AllPaths
from ..graph.path_totals import By
from ..problem import Problem
from ..runtime.loop import Run
from ..runtime.options import Options
from .breadth_first import LongRun
from .engines import run_for, space_for

if TYPE_CHECKING:
    from ..graph.saved.path_journal import PathJournal


class PathsQuestion:
    """One call of `count_paths`."""

    def __init__(self, problem: Problem, by: By, options: Options) -> None:
        self.problem, self.by, self.options = problem, by, options
        self.journal: PathJournal | None = None
        self.is_layered = True
        self.latest: Callable[[], Any] = lambda: None
        """A weak reference to the last search, which may have found a state in two layers."""

    def run(self) -> Run[Any]:
        if not self.options.checkpoint:
            return run_for(self.problem, self.options, self.make)
        from ..graph.saved.path_journal import PathJournal

        with ExitStack() as stack:
            journal = stack.enter_context(closing(PathJournal(self.options, self.problem, self.by)))
            self.journal = journal
            run = Run(self.options, self.make_saved, journal.has_progress)
            stack.pop_all()
        journal.watch(run)
        return run

    def algorithm(self, before: Any) -> Any:
        self.is_layered = self.is_layered and all(s.is_layered for s in (before, self.latest()) if s)
        return LayeredPaths if self.is_layered else AllPaths if self.by is None else GroupedPaths

    def make(self, native: bool, before: Any) -> Any:
        space: Any = space_for(self.problem, self.options, native, before)
        if not native and self.by is None:
            return InlinedPaths(space, self.options.max_depth)
        algorithm = self.algorithm(before)
        if not native and self.options.engine == "auto":  # the interpreter's trial cannot be restarted
            algorithm = GroupedPaths
        return self.watched(algorithm(space, self.options.max_depth, self.by))

    def make_saved(self, native: bool, before: Any) -> Any:
        """Make a search that continues from the checkpoint's last save, if that suits its algorithm."""
        journal, max_depth = self.journal, self.options.max_depth
        assert journal
        if journal.has_answer:
            return LayeredPaths(InterpretedSpace(self.problem), max_depth, self.by, journal.resume)
        self.is_layered &= journal.is_layered
        algorithm, setup = self.algorithm(before), LongRun(self.problem, "explore", self.options)
        setup.names = journal.names
        space, pages = setup.space(native, before)
        goes_on = journal.has_progress and journal.is_layered == self.is_layered
        search = algorithm(space, max_depth, self.by, journal.resume if goes_on else None)
        journal.pages[search] = pages
        return self.watched(search)

    def watched(self, search: Any) -> Any:
        self.latest = ref(search)
        return search
