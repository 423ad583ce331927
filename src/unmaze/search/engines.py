"""Which search answers a question: a puzzle's own, or the general one; interpreted, or native."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ..errors import InputError, quoted
from ..graph.breadth import Breadth, Layers, Question
from ..graph.plain import PlainSpace
from ..graph.space import Space
from ..problem import Problem, State
from ..runtime.loop import Run
from ..runtime.options import Options
from ..runtime.search import Notes, Search
from ..runtime.sweep import Sweep, Tally, TreeSearch
from ..runtime.tree import CHILDREN, Job, Path, Task, Want
from ..tree.backtrack import Tree, interpreted_job
from .puzzle import Puzzle

S = TypeVar("S", bound=Search)


def job_for(
    problem: Problem, want: Want, options: Options, native: bool, scheme: str | None = None, trial: Any = None
) -> Job:
    """The tree search for a problem: in the given scheme of tasks, or else in the quickest."""
    job = problem._native_job(want, options, scheme) if native and isinstance(problem, Puzzle) else None
    job = job or general_job(Tree.of(problem, want, options.max_depth), options, native, trial)
    if scheme not in (None, job.scheme):
        advice = "a newer unmaze" if native else "compiled code, which engine='python' rules out"
        raise InputError(f"the checkpoint was begun by the method {quoted(scheme)}, and needs {advice}")
    if not isinstance(problem, Puzzle):
        return replace(job, witness=partial(witness, problem), localize=partial(localize, problem))
    return replace(
        job, ends_at_cut=options.max_depth is not None and options.max_depth < problem._least_depth
    )


def general_job(tree: Tree, options: Options, native: bool, trial: Any = None) -> Job:
    """`trial` is the search that it takes over from."""
    if not native:
        return interpreted_job(tree)
    from ..tree.compiled import compiled_job

    return compiled_job(tree, options, trial.samples() if trial else [])


def witness(problem: Problem, path: Path) -> str:
    from .identity.behaviour import Behaviour

    return Behaviour(problem).witness(path)


def localize(problem: Problem, task: Task) -> list[Task]:
    from .identity.behaviour import Behaviour

    return Behaviour(problem).localized(task)


def is_large(problem: Problem, question: Want | Question) -> bool:
    return isinstance(problem, Puzzle) and problem._is_large(question)


def backtracking(problem: Problem, want: Want, options: Options) -> Run[Sweep]:
    def make(native: bool, before: Sweep | None) -> Sweep:
        if want == "all" and before and not isinstance(problem, Puzzle):
            return taking_over(before, native)
        is_general = not isinstance(problem, Puzzle)
        job = (
            general_job(tree, options, native, before)
            if is_general
            else job_for(problem, want, options, native)
        )
        return Sweep(job, want, options.workers)

    def taking_over(before: Sweep, native: bool) -> Sweep:
        """From the states that are left, since the reader of the solutions may have changed a global."""
        if not (roots := before.frontier()):
            return before
        job = general_job(replace(tree, roots=roots, notes=Notes()), options, native, before)
        sweep = Sweep(job, want, options.workers, Tally(job.scheme, job.tasks, before.total, before.cut))
        sweep.nodes = before.nodes
        return sweep

    tree = Tree.of(problem, want, options.max_depth)
    return Run(options, make, is_large(problem, want))


def counting(problem: Problem, options: Options) -> Run[TreeSearch]:
    """A finished count, which may have been resumed from a checkpoint, or done on a cluster."""
    saved: Tally | None = None

    def make(native: bool, before: TreeSearch | None) -> TreeSearch:
        job = job_for(problem, "count", options, native, saved.scheme if saved else None, before)
        if options.client is None:
            return Sweep(job, "count", options.workers, saved)
        from ..runtime.cluster import Cluster
        from .identity.parcel import parcel

        there = Options(workers=1, max_depth=options.max_depth, memory=options.memory)
        recipe = parcel(problem, partial(job_for, problem, "count", there, native, job.scheme))
        return Cluster(job, recipe, options.client, saved)

    with ExitStack() as stack:
        watchers: list[Any] = []
        if options.checkpoint:
            from ..runtime.checkpoint import Checkpoint
            from .identity import Identity

            file = Checkpoint(
                options.checkpoint, options.checkpoint_every, Identity(problem, options.max_depth)
            )
            watchers.append(stack.enter_context(closing(file)))
            saved = file.load()
        skips_trial = options.client is not None or (saved is not None and saved.scheme != CHILDREN)
        run = Run(options, make, skips_trial or is_large(problem, "count"))
        run.watchers[:0] = watchers
        run.finish()
    return run


def space_for(problem: Problem, options: Options, native: bool, trial: Search | None = None) -> Space:
    if not native:
        return PlainSpace(problem)
    from ..graph.packed.space import PackedSpace

    return PackedSpace(problem, options, trial.samples() if trial else [])


def on_graph(problem: Problem, options: Options, algorithm: Callable[[Space], S]) -> Run[S]:
    return Run(options, lambda native, before: algorithm(space_for(problem, options, native, before)))


def breadth_first(problem: Problem, question: Question, options: Options) -> Run[Breadth]:
    return on_graph(problem, options, lambda space: Breadth(space, question, options.max_depth))


def census(problem: Problem, options: Options) -> Run[Layers]:
    def make(native: bool, before: Layers | None) -> Layers:
        tuned = problem._native_census(options) if native and isinstance(problem, Puzzle) else None
        return tuned or Breadth(space_for(problem, options, native, before), "explore", options.max_depth)

    return Run(options, make, is_large(problem, "explore"))


def stream(run: Run[Sweep], starts_again: bool = True) -> Generator[State, None, None]:
    """The solutions of a run, which searches only while the next one is waited for."""
    sweep, given, repeats = run.search, 0, 0
    with run:
        while not sweep.done:
            run.step()
            if run.search is not sweep:  # a puzzle's compiled code goes through the same solutions again
                sweep, repeats = run.search, given * starts_again
            batch, sweep.solutions = sweep.solutions, []
            batch, repeats = batch[repeats:], max(0, repeats - len(batch))
            if batch:
                given += len(batch)
                run.progress.close()  # the caller may print, or never come back
                yield from batch
