"""Which search answers a question: a puzzle's own, or the general one; interpreted, or native."""

from collections.abc import Iterator

from ..problem import Problem, State
from ..runtime.loop import Run
from ..runtime.options import Options
from ..runtime.tree import Sweep, Want
from .backtrack import interpreted_job
from .breadth import Breadth, InterpretedBreadth, Question
from .puzzle import Puzzle


def backtracking(problem: Problem, want: Want, options: Options) -> Run[Sweep]:
    def make(native: bool) -> Sweep:
        if not native:
            return Sweep(interpreted_job(problem, want, options.max_depth))
        if isinstance(problem, Puzzle) and (job := problem._native_job(want, options)):
            return Sweep(job)
        from .compiled_backtrack import compiled_job

        return Sweep(compiled_job(problem, want, options))

    return Run(options, make, isinstance(problem, Puzzle) and problem._is_large(want))


def breadth_first(problem: Problem, question: Question, options: Options) -> Run[Breadth]:
    def make(native: bool) -> Breadth:
        if not native:
            return InterpretedBreadth(problem, question, options.max_depth)
        if isinstance(problem, Puzzle) and (search := problem._native_breadth(question, options)):
            return search
        from .compiled_breadth import CompiledBreadth

        return CompiledBreadth(problem, question, options)

    return Run(options, make, isinstance(problem, Puzzle) and problem._is_large(question))


def stream(run: Run[Sweep]) -> Iterator[State]:
    """The solutions of a run, which searches only while the next one is waited for."""
    sweep, given, repeats = run.search, 0, 0
    while not sweep.done:
        run.step()
        if run.search is not sweep:  # compiled code has started again, in the same order
            sweep, repeats = run.search, given
        batch, sweep.solutions = sweep.solutions, []
        batch, repeats = batch[repeats:], max(0, repeats - len(batch))
        given += len(batch)
        yield from batch
