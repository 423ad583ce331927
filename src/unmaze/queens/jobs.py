"""The tuned searches for queens, and the symmetry that spares them work."""

from functools import partial

from ..runtime.options import Options
from ..runtime.tree import Job, Task, Walk, Want
from ..search.backtrack import Backtrack
from .geometry import HALF_TURN, MIRROR, QUARTER_TURN
from .model import Queens
from .turning import unmoved_by
from .walks import ScalarWalk, VectorCount, warm_up


def native_job(queens: Queens, want: Want, options: Options) -> Job | None:
    if options.max_depth is not None and options.max_depth < queens.n:
        return None  # no solution lies that high, and the general search knows what was cut
    warm_up(want)
    if want != "count" or queens.n < 4:
        return Job(partial(ScalarWalk, queens, want), "native")
    tasks = mirrored_halves(queens) if MIRROR in queens._symmetries else [Task()]
    if not queens.unique:
        return Job(partial(VectorCount, queens), "native", tasks)

    # Burnside's lemma: see `turning`. Root 1 is the half turn, and root 2 both quarter turns.
    turns = {1: HALF_TURN, 2: QUARTER_TURN}
    tasks += [Task((root,), (root + 1,), root) for root, turn in turns.items() if turn in queens._symmetries]

    def open_task(task: Task) -> Walk:
        if root := task.first[0]:
            return Backtrack(unmoved_by(turns[root], queens._allowed), "count", None, task)
        return VectorCount(queens, task)

    return Job(open_task, "native", tasks, divisor=len(queens._symmetries))


def mirrored_halves(queens: Queens) -> list[Task]:
    """The left half of the first row, counted twice, and its middle square if it has one."""
    half, middle = divmod(queens._allowed[0].bit_count(), 2)
    tasks = [Task((0, 0), (0, half), 2)] * bool(half) + [Task((0, half), (0, half + 1))] * middle
    return tasks or [Task()]
