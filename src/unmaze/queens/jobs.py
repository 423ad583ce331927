"""The tuned searches for queens, and the symmetry that spares them work."""

from functools import partial

from ..problem import Problem
from ..runtime.options import Options
from ..runtime.tree import CHILDREN, Job, Task, Walk, Want
from ..search.backtrack import interpreted_job
from ..search.compiled_backtrack import compiled_job
from .geometry import HALF_TURN, MIRROR, QUARTER_TURN
from .model import ORDERED_N, WORD_N, Queens
from .turning import unmoved_by
from .walks import ScalarWalk, VectorCount, warm_up

VECTOR_SPEED = 1e9


def native_job(queens: Queens, want: Want, options: Options, scheme: str | None) -> Job | None:
    if options.max_depth is not None and options.max_depth < queens.n:
        return None  # no solution lies that high, and the general search knows what was cut
    if scheme == "lines" or (scheme is None and is_better_by_lines(queens, want)):
        from .lines import lines_job

        return lines_job(queens, want, options)
    if queens.n > WORD_N:
        return None
    warm_up(want)
    if want != "count" or queens.n < 4 or (queens.unique and scheme == CHILDREN):
        return Job(partial(ScalarWalk, queens, want), "native")
    tasks = mirrored_halves(queens) if MIRROR in queens._symmetries else [Task()]
    if not queens.unique:
        return Job(partial(VectorCount, queens), "native", tasks, nodes_per_second=VECTOR_SPEED)

    # Burnside's lemma: see `turning`. Root 1 is the half turn, and root 2 both quarter turns.
    rotations = {
        root: rotation_job(unmoved_by(turn, queens._allowed), queens.n)
        for root, turn in ((1, HALF_TURN), (2, QUARTER_TURN))
        if turn in queens._symmetries
    }
    tasks += [Task((root,), (root + 1,), weight=root, share=0) for root in rotations]

    def open_task(task: Task) -> Walk:
        return rotations[root].open(task) if (root := task.first[0]) else VectorCount(queens, task)

    return Job(
        open_task, "native", tasks, len(queens._symmetries), scheme="rotations", nodes_per_second=VECTOR_SPEED
    )


def is_better_by_lines(queens: Queens, want: Want) -> bool:
    """The vector count is far quicker for each node, and so wins on a board that is mostly open."""
    if queens.n > WORD_N or (want != "count" and queens.n > ORDERED_N):
        return True
    free = queens.n - len(queens.placed)
    open_squares = sum(row.bit_count() for row in queens._allowed) - len(queens.placed)
    return want == "count" and queens.n > ORDERED_N and open_squares < 0.5 * free**2


def rotation_job(problem: Problem, n: int) -> Job:
    """Below 15 queens, the interpreter is done before the compiler would be."""
    return interpreted_job(problem, "count", None) if n < 15 else compiled_job(problem, "count", Options())


def mirrored_halves(queens: Queens) -> list[Task]:
    """The left half of the first row, counted twice, and its middle square if it has one."""
    width = queens._allowed[0].bit_count()
    half = width // 2
    tasks = [
        Task((0, a), (0, b), weight, (b - a) / width)
        for a, b, weight in [(0, half, 2), (half, width - half, 1)]
        if a < b
    ]
    return tasks or [Task()]
