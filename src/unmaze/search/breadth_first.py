"""Sets up a breadth-first search: in memory, on disk or on a cluster, and perhaps with a checkpoint."""

from contextlib import ExitStack, closing, suppress
from time import perf_counter
from typing import TYPE_CHECKING, Any

from ..errors import InputError, Limit, Restart
from ..graph.breadth import Breadth, Question
from ..graph.inlined import InlinedBreadth
from ..graph.interpreted import InterpretedSpace
from ..graph.space import LayeredSpace
from ..problem import Problem, State
from ..results import stopped_before_start
from ..runtime.loop import Run
from ..runtime.options import Options
from ..runtime.puzzle import Tuned, require_compilable, tuned
from .engines import run_for, space_for

if TYPE_CHECKING:
    from ..graph.saved.journal import Journal

SAMPLING_SECONDS = 0.02
MORE_ROOM = "; with a folder as the option disk, it would go on"
NOT_ON_DISK = "; only a problem that compiles can go on on disk"


def breadth_first(problem: Problem, question: Question, options: Options) -> Run[Breadth]:
    """Make a breadth-first run. For `explore`, a puzzle may have a tuned search of its own."""
    own = tuned(problem, question, options) if question == "explore" else Tuned()
    if options.disk and options.client:
        raise InputError("disk is for one machine: a cluster's workers spill to their own disks")
    if options.disk and options.engine == "python":
        raise InputError("disk needs compiled code, which engine='python' rules out")
    if options.disk or options.checkpoint or options.client:
        return LongRun(problem, question, options).run(own)

    def make(native: bool, before: Breadth | None) -> Breadth:
        search = own.native() if native else None
        is_inlined = not native and question != "count_shortest" and options.max_depth is None
        algorithm = InlinedBreadth if is_inlined else Breadth
        search = search or algorithm(space_for(problem, options, native, before), question, options.max_depth)
        search.memory_advice = MORE_ROOM
        return search

    return run_for(problem, options, make, own.is_large)


class LongRun:
    """Sets up a breadth-first search that uses a disk folder, a checkpoint or a cluster."""

    def __init__(self, problem: Problem, question: Question, options: Options) -> None:
        self.problem, self.question, self.options = problem, question, options
        self.names: Any = None
        self.journal: Journal | None = None

    def run(self, own: Tuned) -> Run[Breadth]:
        from ..graph.saved.journal import Journal
        from ..graph.saved.names import Names

        options, is_large = self.options, own.is_large
        if options.engine != "python" and (search := own.native()):
            search.memory_advice = MORE_ROOM
            return Run(options, lambda native, before: search, large=True)
        with ExitStack() as stack:
            if options.checkpoint:
                journal = Journal(options, self.problem, self.question)
                self.journal = stack.enter_context(closing(journal))
                self.names, is_large = journal.names, is_large or journal.has_progress
            elif options.client:
                self.names = Names(self.problem)
            run = Run(options, self.make, is_large or bool(options.disk or options.client))
            stack.pop_all()
        if self.journal:
            self.journal.watch(run)
        return run

    def make(self, native: bool, before: Breadth | None) -> Breadth:
        """Make the search. A cluster may fail before the search exists, so `Stopped` is raised here."""
        try:
            return self.search(native, before)
        except (Limit, Restart) as error:
            raise stopped_before_start(error.limit if isinstance(error, Restart) else error) from None

    def search(self, native: bool, before: Breadth | None) -> Breadth:
        """A new search, which continues from the checkpoint's last save if there is one."""
        journal = self.journal
        space, pages = (
            (InterpretedSpace(self.problem), None)
            if journal and journal.has_answer
            else self.space(native, before)
        )
        resume = journal.resume if journal and journal.has_progress else None
        search = Breadth(space, self.question, self.options.max_depth, resume)
        if journal and pages is not None:
            journal.pages[search] = pages
        if not self.options.client:
            search.memory_advice = MORE_ROOM if not self.options.disk else NOT_ON_DISK * (not native)
        return search

    def space(self, native: bool, before: Breadth | None) -> tuple[LayeredSpace, Any]:
        """A new space, and the object through which a checkpoint reads its states."""
        from ..graph.saved.serializer import Serializer

        problem, options = self.problem, self.options
        if native:
            require_compilable(problem)
        samples = (
            [] if not native else before.samples() if before and before.engine == "python" else self.samples()
        )
        if options.client:
            from ..graph.sharded.space import ShardedSpace

            return (space := ShardedSpace(problem, options, native, samples, self.names)), space
        if not native:
            return (plain := InterpretedSpace(problem)), Serializer(plain, self.names)
        from ..graph.packed.disk import DiskSpace
        from ..graph.packed.serializer import PackedSerializer
        from ..graph.packed.space import PackedSpace

        if options.disk:
            return (disk := DiskSpace(problem, options, samples, self.names)), disk
        return (packed := PackedSpace(problem, options, samples)), PackedSerializer(packed, self.names)

    def samples(self) -> list[State]:
        """Find some states to check compiled code on, when the interpreter has had no trial run."""
        search = Breadth(InterpretedSpace(self.problem), "explore", None)
        deadline = perf_counter() + SAMPLING_SECONDS
        with suppress(Exception):  # the real search may never reach the state that raised
            while not search.done and search.nodes < 1000 and perf_counter() < deadline:
                search.advance(1000)
        return search.samples()
