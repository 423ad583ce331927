"""The gallery of a count or a sample. A count keeps no solutions, so a few are looked for here."""

from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import islice
from typing import NamedTuple

from .. import verbs
from ..errors import plural
from ..problem import State
from ..results import Count, PathCount, Result, Sample
from ..runtime.options import Keywords
from .markup import Content
from .pictures import MOST_STATES, gallery
from .view import View

MOST_SOLUTIONS, MOST_PATHS = 24, 4
MOST_IN_ORDER = 100_000
"""Of more solutions than this, the first few differ so little that random ones show more."""
SECONDS = 2
"""The limit of each of the two searches for a gallery."""


class Examples(NamedTuple):
    """Some solutions of a count or a sample."""

    solutions: Sequence[State]
    name: str = ""
    """The words for them within a sentence, such as "the first 24"."""
    heading: str | None = None
    drawn: Sample | None = None

    def look_alike(self, view: View) -> bool:
        return len({*map(view.text, self.solutions[:MOST_SOLUTIONS])}) == 1


def examples_of(result: Result) -> Examples | None:
    """A sample's draws, the first solutions of a small count, or random ones of a large count."""
    if isinstance(result, Sample) and result.count:
        return draws(result)
    if isinstance(result, Sample) or not (isinstance(result, Count) and result.count and result.problem.goal):
        return None
    is_paths = isinstance(result, PathCount)
    wanted = min(result.count, MOST_PATHS if is_paths else MOST_SOLUTIONS)
    is_large = is_paths or result.count > MOST_IN_ORDER
    drawn = random_solutions(result, wanted) if is_large else None
    firsts = [] if drawn or is_paths else first_solutions(result, wanted)
    if not is_large and len(firsts) < wanted:
        drawn = random_solutions(result, wanted)
    if drawn:
        return draws(drawn, f"{plural(wanted, 'random draw')} from them:")
    if not firsts:
        why = f"There is no gallery, since none of them could be found again within {SECONDS} s."
        return Examples([], heading=why)
    if len(firsts) == result.count:
        return Examples(firsts, f"all {len(firsts)}", "All of them:" if firsts[1:] else None)
    slow = f", which is all that {SECONDS} s of search gave" * (len(firsts) < wanted)
    return Examples(firsts, f"the first {len(firsts)}", f"The first {len(firsts)}{slow}:")


def draws(sample: Sample, heading: str | None = None) -> Examples:
    return Examples(
        sample.solutions[:MOST_STATES], plural(len(sample.solutions), "random draw"), heading, sample
    )


def gallery_of(examples: Examples | None, view: View) -> list[Content]:
    """The solutions; or the paths to them, if those are known and the solutions all look the same."""
    if examples is None:
        return []
    solutions, _, heading, drawn = examples
    if not (drawn and drawn.paths and drawn.labels and examples.look_alike(view)):
        return [heading, gallery(view, drawn.solutions if drawn else solutions) if solutions else None]
    paths = [gallery(view, path, True, moves) for path, moves in zip(drawn.paths[:MOST_PATHS], drawn.labels)]
    left_out = len(drawn.paths) - len(paths)
    return [heading, *paths, f"… {left_out:,} more …" if left_out else None]


def limits(result: Count) -> Keywords:
    """The options of a gallery's search. It compiles only if the count did, and so finds the code cached."""
    return {
        "timeout": SECONDS,
        "progress": False,
        "engine": "auto" if result.engine == "native" else "python",
    }


# Any exception only shortens the gallery: the count is whole, whether a limit or the user's code raised it.


def first_solutions(result: Count, wanted: int) -> list[State]:
    found: list[State] = []
    with suppress(Exception), closing(verbs.solutions(result.problem, **limits(result))) as stream:
        found.extend(islice(stream, wanted))
    return found


def random_solutions(result: Count, wanted: int) -> Sample | None:
    if result.seconds < SECONDS:  # a draw begins by counting again
        with suppress(Exception):
            drawn = verbs.sample(result.problem, wanted, seed=0, **limits(result))
            return drawn if drawn.count == result.count else None
    return None
