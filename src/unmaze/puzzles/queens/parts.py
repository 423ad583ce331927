"""One of several fixed parts of a count, for `queens count --part`."""

from collections.abc import Iterator

from ...errors import InputError
from ...runtime.options import Options
from ...runtime.puzzle import Question, Tuned
from ...runtime.tree import Job
from .geometry import Columns
from .model import Queens

SIZES = range(5, 29)
ONLY_COUNTED = "a part can only be counted, in compiled code and to its full depth"


class QueensPart(Queens):
    """A range of the subproblems of `ByMiddleRows`. It has a weighted count, but no solutions."""

    def __init__(self, n: int, part: int, parts: int) -> None:
        super().__init__(n)
        if self.n not in SIZES:
            raise InputError(f"a count has parts for N from {SIZES[0]} to {SIZES[-1]}, not {self.n}")
        if not 1 <= part <= parts:
            raise InputError(f"there is no part {part}/{parts}: in I/K, I runs from 1 to K")
        self.part, self.parts = part, parts

    def __repr__(self) -> str:
        return f"part {self.part}/{self.parts} of Queens({self.n})"

    def _identity(self) -> str:
        return f"queens {self.n} part {self.part}/{self.parts}"

    def _moves(self, columns: Columns) -> Iterator[Columns]:
        raise InputError(ONLY_COUNTED)

    def _tuned(self, question: Question, options: Options) -> Tuned:
        def job(scheme: str | None) -> Job:
            from .by_middle_rows import ByMiddleRows
            from .meet_in_middle import join_job

            if question != "count" or (options.max_depth is not None and options.max_depth < self.n):
                raise InputError(ONLY_COUNTED)
            return join_job(ByMiddleRows(self.n, self.part, self.parts), options)

        return Tuned(native=job, is_large=True)
