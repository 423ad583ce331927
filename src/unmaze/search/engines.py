"""Which search answers a question: a puzzle's own, or the general one; interpreted, or native."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any

from ..errors import InputError, quoted
from ..problem import Problem, State
from ..runtime.loop import Run
from ..runtime.options import Options
from ..runtime.sweep import Sweep, Tally, TreeSearch
from ..runtime.tree import CHILDREN, Job, Path, Task, Want
from .backtrack import interpreted_job
from .breadth import Breadth, InterpretedBreadth, Layers, Question
from .puzzle import Puzzle


def job_for(problem: Problem, want: Want, options: Options, native: bool, scheme: str | None = None) -> Job:
    """The tree search for a problem: in the given scheme of tasks, or else in the quickest."""
    job = problem._native_job(want, options, scheme) if native and isinstance(problem, Puzzle) else None
    if job is None and native:
        from .compiled_backtrack import compiled_job

        job = compiled_job(problem, want, options)
    job = job or interpreted_job(problem, want, options.max_depth)
    if scheme not in (None, job.scheme):
        advice = "a newer unmaze" if native else "compiled code, which engine='python' rules out"
        raise InputError(f"the checkpoint was begun by the method {quoted(scheme)}, and needs {advice}")
    if not isinstance(problem, Puzzle):
        return replace(job, witness=partial(witness, problem), localize=partial(localize, problem))
    return replace(
        job, ends_at_cut=options.max_depth is not None and options.max_depth < problem._least_depth
    )


def witness(problem: Problem, path: Path) -> str:
    from .identity.behaviour import Behaviour

    return Behaviour(problem).witness(path)


def localize(problem: Problem, task: Task) -> list[Task]:
    from .identity.behaviour import Behaviour

    return Behaviour(problem).localized(task)


def is_large(problem: Problem, question: Want | Question) -> bool:
    return isinstance(problem, Puzzle) and problem._is_large(question)


def backtracking(problem: Problem, want: Want, options: Options) -> Run[Sweep]:
    def make(native: bool) -> Sweep:
        return Sweep(job_for(problem, want, options, native), want, options.workers)

    return Run(options, make, is_large(problem, want))


def counting(problem: Problem, options: Options) -> Run[TreeSearch]:
    """A finished count, which may have been resumed from a checkpoint, or done on a cluster."""
    saved: Tally | None = None

    def make(native: bool) -> TreeSearch:
        job = job_for(problem, "count", options, native, saved.scheme if saved else None)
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


def breadth_for(problem: Problem, question: Question, options: Options, native: bool) -> Breadth:
    if not native:
        return InterpretedBreadth(problem, question, options.max_depth)
    from .compiled_breadth import CompiledBreadth

    return CompiledBreadth(problem, question, options)


def breadth_first(problem: Problem, question: Question, options: Options) -> Run[Breadth]:
    return Run(options, partial(breadth_for, problem, question, options))


def census(problem: Problem, options: Options) -> Run[Layers]:
    def make(native: bool) -> Layers:
        tuned = problem._native_census(options) if native and isinstance(problem, Puzzle) else None
        return tuned or breadth_for(problem, "explore", options, native)

    return Run(options, make, is_large(problem, "explore"))


def stream(run: Run[Sweep]) -> Generator[State, None, None]:
    """The solutions of a run, which searches only while the next one is waited for."""
    sweep, given, repeats = run.search, 0, 0
    with run:
        while not sweep.done:
            run.step()
            if run.search is not sweep:  # compiled code has started again, in the same order
                sweep, repeats = run.search, given
            batch, sweep.solutions = sweep.solutions, []
            batch, repeats = batch[repeats:], max(0, repeats - len(batch))
            if batch:
                given += len(batch)
                run.progress.close()  # the caller may print, or never come back
                yield from batch
