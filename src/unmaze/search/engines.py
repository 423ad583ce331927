"""Chooses the search for a question: a puzzle's own or the general one, interpreted or compiled."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ..errors import InputError, NotCompiled, quoted
from ..graph.interpreted import InterpretedSpace
from ..graph.space import Space
from ..problem import Problem, starts_of
from ..runtime.average import Average
from ..runtime.loop import Run
from ..runtime.options import Options
from ..runtime.puzzle import Puzzle, compilable_form, require_compilable, tuned
from ..runtime.race import Race
from ..runtime.search import Notes, Search
from ..runtime.sweep import Sweep, Tally, TreeSearch
from ..runtime.tiering import TieredRun
from ..runtime.tree import CHILDREN, Job, Want
from ..tree.backtrack import Tree, Visitor, interpreted_job
from .caches import empty_caches
from .snapshot import QUICK_OBJECTS, Snapshot

S = TypeVar("S", bound=Search)


def job_for(
    problem: Problem,
    want: Want,
    options: Options,
    native: bool,
    scheme: str | None = None,
    trial: Any = None,
    visitor: Visitor | None = None,
) -> Job:
    """The job for a problem. It is the quickest one, unless `scheme` names the `Job.scheme` to use."""
    # A puzzle's own walks give only whole solutions. A bound and dominance need the states on the way.
    is_tuned = native and not (visitor and any(map(visitor.functions.get, ("bound", "dominance"))))
    job: Job | None = tuned(problem, "all" if visitor else want, options).native(scheme) if is_tuned else None
    if job and visitor:
        job = replace(job, findings=partial(visitor.findings, problem), only_lists=True)
    if not (native or visitor):
        job = tuned(problem, want, options).interpreted()
    job = job or general_job(Tree.of(problem, want, options.max_depth, visitor), options, native, trial)
    if scheme not in (None, job.scheme):
        advice = "a newer unmaze" if native else "compiled code, which engine='python' rules out"
        raise InputError(f"the checkpoint was begun by the method {quoted(scheme)}, and needs {advice}")
    if visitor and visitor.is_serial:
        job = replace(job, is_serial=True)
    if not isinstance(problem, Puzzle):
        is_serial = job.is_serial or problem.key is not None
        return replace(job, behaviour=partial(behaviour_of, problem), is_serial=is_serial)
    return replace(
        job, ends_at_cut=options.max_depth is not None and options.max_depth < problem._least_depth
    )


def general_job(tree: Tree, options: Options, native: bool, trial: Any = None) -> Job:
    """The job that uses no puzzle's tuned search. `trial` is the search that it takes over from."""
    if native:
        require_compilable(problem := compilable_form(tree.problem))
        from ..graph.packed import lookups  # noqa: F401  (so that a table from `distances` compiles)
        from ..tree.native.walk import native_job

        job = native_job(replace(tree, problem=problem), options, trial.samples() if trial else [])
    else:
        job = interpreted_job(tree)
    return replace(job, findings=partial(tree.visitor.findings, tree.problem)) if tree.visitor else job


def behaviour_of(problem: Problem) -> Any:
    from ..runtime.checkpoint.identity.behaviour import Behaviour  # only a checkpoint or a cluster needs it

    return Behaviour(problem)


def run_for(
    problem: Problem,
    options: Options,
    make: Callable[[bool, S | None], S],
    large: bool = False,
    functions: Iterable[object] | None = (),
) -> Run[S]:
    """Make the run of a search. `functions` are the verb's own, or None if compiled code never starts again.

    A puzzle's own search visits other nodes than the interpreter's, so their speeds cannot be compared.
    """
    if options.engine != "auto" or large or isinstance(problem, Puzzle):
        return Run(options, make, large)
    moves = problem.moves
    if functions is not None:
        starts = starts_of(problem)  # the list itself makes the snapshot partial if it is long
        make = unless_changed(
            make, [moves, problem.goal, problem.key, *functions, *starts[:QUICK_OBJECTS], starts]
        )
    return TieredRun(
        options, make, [moves, problem.goal, problem.key, *(functions or ())], empty_caches(moves)
    )


def unless_changed(make: Callable[[bool, S | None], S], roots: list[object]) -> Callable[[bool, S | None], S]:
    """Wrap `make`, to refuse a restart in compiled code once the user's functions have had a side effect."""
    snapshot = Snapshot(roots, is_quick=True)

    def checked(native: bool, before: S | None) -> S:
        search = make(native, before)
        if search.notes.may_have_effects and snapshot.without(search.notes.harmless).has_changed():
            search.close()
            raise NotCompiled("a side effect: the problem's functions have changed a global or the start")
        if search.notes.may_change_data and snapshot.is_partial:
            search.close()
            raise NotCompiled("a side effect: a branch may have changed a global that is too large to check")
        return search

    return checked


def backtracking(problem: Problem, want: Want, options: Options) -> Run[Sweep]:
    tree, given, is_cut = Tree.of(problem, want, options.max_depth), 0, False

    def make(native: bool, before: Sweep | None) -> Sweep:
        """Make a sweep. In `solutions` it continues from the frontier, as the reader may change a global.

        If `before` is None, the sweep begins where the previous one began.
        """
        nonlocal tree, given, is_cut
        if isinstance(problem, Puzzle):
            return Sweep(job_for(problem, want, options, native), want, options.workers)
        if goes_on := want == "all" and before:
            if not (roots := goes_on.frontier()):
                return Sweep(
                    Job(tree.walk), want, 1, Tally(CHILDREN, [], goes_on.given, goes_on.cut, goes_on.nodes)
                )
            tree, given, is_cut = replace(tree, roots=roots), goes_on.given, goes_on.cut
        job = general_job(replace(tree, notes=Notes()), options, native, before)
        sweep = Sweep(job, want, options.workers, Tally(job.scheme, job.tasks, given, is_cut))
        sweep.nodes = goes_on.nodes if goes_on else 0
        return sweep

    return run_for(
        problem, options, make, tuned(problem, want, options).is_large, None if want == "all" else ()
    )


def whole_tree(
    problem: Problem, options: Options, visitor: Visitor | None, conclude: Callable[[TreeSearch], object]
) -> Run[TreeSearch]:
    """Search a whole tree and return the finished run. It may resume a checkpoint, or use a cluster.

    `conclude` is called on the finished search. If it fails after compiled code, Python may search again.
    """
    saved: Tally | None = None
    functions = (
        {name: function for name, function in visitor.functions.items() if function} if visitor else {}
    )

    has_shortcut = options.max_depth is None and functions in ({}, {"by": len})
    by_size = visitor is not None
    terms = tuned(problem, "count", options).terms(by_size) if has_shortcut else ()

    def make(native: bool, before: TreeSearch | None) -> TreeSearch:
        begin = partial(search_of, native, before)
        search = Average(terms, begin, by_size, saved) if terms else begin(problem, saved)
        if before:
            search.findings.inherit(before.findings)
            search.found_before = max(before.count, before.found_before)
        search.notes.has_labels |= saved is not None or options.client is not None
        return search

    def search_of(
        native: bool, before: TreeSearch | None, problem: Problem, saved: Tally | None
    ) -> TreeSearch:
        job = job_for(problem, "count", options, native, saved.scheme if saved else None, before, visitor)
        if options.client is None:
            search: TreeSearch = Sweep(job, "count", options.workers, saved)
        else:
            search = cluster(problem, job, native, saved)
        is_trial = options.engine == "auto" and not (native or before or is_large)
        if has_shortcut and not is_trial and (shortcut := tuned(problem, "count", options).shortcut):
            return Race(search, partial(shortcut, native, by_size), saved)
        return search

    def cluster(problem: Problem, job: Job, native: bool, saved: Tally | None) -> TreeSearch:
        from ..runtime.checkpoint.identity.parcel import parcel
        from ..runtime.cluster import Cluster

        there = Options(workers=1, max_depth=options.max_depth, memory=options.memory)
        again = partial(job_for, problem, "count", there, native, job.scheme, visitor=visitor)
        return Cluster(job, parcel(problem, functions, again), options.client, saved)

    with ExitStack() as stack:
        watchers: list[Any] = []
        if options.checkpoint:
            from ..runtime.checkpoint.file import Checkpoint
            from ..runtime.checkpoint.identity import Identity

            file = Checkpoint(options, Identity(problem, options.max_depth, functions))
            watchers.append(stack.enter_context(closing(file)))
            saved = file.load()
        skips_trial = options.client is not None or bool(
            saved and (saved.scheme != CHILDREN or saved.shortcut)
        )
        is_large = skips_trial or tuned(problem, "all" if visitor else "count", options).is_large
        run = run_for(problem, options, make, is_large, functions.values())
        run.watchers[:0] = watchers
        run.answer(conclude)
    return run


def space_for(problem: Problem, options: Options, native: bool, trial: Search | None = None) -> Space:
    if not native:
        return InterpretedSpace(problem)
    require_compilable(problem)
    from ..graph.packed.space import PackedSpace

    return PackedSpace(problem, options, trial.samples() if trial else [])


def on_graph(problem: Problem, options: Options, algorithm: Callable[[Space], S], *given: object) -> Run[S]:
    """The run of a graph search. The verb's own functions and states are `given`."""

    def make(native: bool, before: S | None) -> S:
        return algorithm(space_for(problem, options, native, before))

    return run_for(problem, options, make, functions=given)
