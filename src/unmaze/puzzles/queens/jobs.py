"""Chooses the tuned search for a queens problem, and uses symmetry to reduce its work."""

from dataclasses import replace
from functools import partial

from ...problem import Problem
from ...runtime.options import Options
from ...runtime.tree import CHILDREN, Job, Root, Task, Walk, Want
from ...search.engines import general_job
from ...tree.backtrack import Tree
from .burnside import fixed_by
from .geometry import HALF_TURN, MIRROR, QUARTER_TURN
from .meet_in_middle import join_job, subproblems_for
from .model import ORDERED_N, WORD_N, Queens
from .walks import ScalarWalk, VectorCount, warm_up

VECTOR_SPEED = 1e9


def native_job(queens: Queens, want: Want, options: Options, scheme: str | None) -> Job | None:
    if options.max_depth is not None and options.max_depth < queens.n:
        return None  # no solution is that shallow, and the general search reports the cut
    if scheme == "lines" or (scheme is None and is_better_as_cover(queens, want)):
        from .as_cover import as_cover_job

        return as_cover_job(queens, want, options)
    if queens.n > WORD_N:
        return None
    if want != "count" or queens.n < 4 or (queens.unique and scheme == CHILDREN):
        warm_up("all")
        return Job(partial(ScalarWalk, queens, want), "native")
    is_empty = not queens.placed and not queens.blocked
    if is_empty and (subproblems := subproblems_for(queens.n, options, scheme)):
        job = join_job(subproblems, options)
    else:
        warm_up(want)
        tasks = mirrored_tasks(queens) if MIRROR in queens._symmetries else [Task()]
        job = Job(partial(VectorCount, queens), "native", tasks, nodes_per_second=VECTOR_SPEED)
    return with_rotations(queens, job) if queens.unique else job


def with_rotations(queens: Queens, whole: Job) -> Job:
    """Extend a count to unique solutions (see `burnside`). Root 1 is the half turn; 2, the quarter turns."""
    rotations = {
        root: rotation_job(fixed_by(turn, queens._allowed), queens.n)
        for root, turn in ((1, HALF_TURN), (2, QUARTER_TURN))
        if turn in queens._symmetries
    }
    tasks = whole.tasks + [Task((root,), (root + 1,), weight=root, share=0) for root in rotations]

    def open_task(task: Task) -> Walk:
        return rotations[root].open(task) if (root := task.first[0]) else whole.open(task)

    scheme = "rotations" if whole.scheme == CHILDREN else whole.scheme
    return replace(whole, open=open_task, tasks=tasks, divisor=len(queens._symmetries), scheme=scheme)


def is_better_as_cover(queens: Queens, want: Want) -> bool:
    """Whether to search as exact cover. To count on a mostly open board, the SIMD kernel is far quicker."""
    if queens.n > WORD_N or (want != "count" and queens.n > ORDERED_N):
        return True
    free = queens.n - len(queens.placed)
    open_squares = sum(row.bit_count() for row in queens._allowed) - len(queens.placed)
    return want == "count" and queens.n > ORDERED_N and open_squares < 0.5 * free**2


def rotation_job(problem: Problem, n: int) -> Job:
    """The count for one rotation. Below 15 queens, the interpreter ends before the compiler would."""
    tree = Tree(problem, "count", None, [Root(problem.start)] * 3)  # a task may name any root
    return general_job(tree, Options(), native=n >= 15)


def mirrored_tasks(queens: Queens) -> list[Task]:
    """Tasks for the left half of the first row, which counts twice, and for its middle square if any."""
    width = queens._allowed[0].bit_count()
    half = width // 2
    tasks = [
        Task((0, a), (0, b), weight, (b - a) / width)
        for a, b, weight in [(0, half, 2), (half, width - half, 1)]
        if a < b
    ]
    return tasks or [Task()]
