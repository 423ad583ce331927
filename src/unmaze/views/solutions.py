"""The gallery of a count or a sample. A count keeps no solutions, so a few are looked for here."""

from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import islice

from .. import verbs
from ..errors import amount, plural
from ..problem import State
from ..results import Count, PathCount, Sample
from ..runtime.options import Keywords
from .markup import Content
from .pictures import gallery
from .view import View

MOST_SOLUTIONS, MOST_PATHS = 24, 4
MOST_IN_ORDER = 100_000
"""Of more solutions than this, the first few differ so little that random ones show more."""
SECONDS = 2
"""The limit of each of the two searches for a gallery."""


def gallery_of_count(result: Count, view: View) -> list[Content]:
    """The first solutions of a small count, or random ones of a large one. Either stands in for the other."""
    if not (result.count and result.problem.goal):
        return []
    is_paths = isinstance(result, PathCount)
    wanted = min(result.count, MOST_PATHS if is_paths else MOST_SOLUTIONS)
    is_large = is_paths or result.count > MOST_IN_ORDER
    drawn = random_solutions(result, wanted) if is_large else None
    firsts = [] if drawn or is_paths else first_solutions(result, wanted)
    if not is_large and len(firsts) < wanted:
        drawn = random_solutions(result, wanted)
    if drawn:
        return [f"{plural(wanted, 'random draw')} from them:", *gallery_of_sample(drawn, view)]
    if not firsts:
        return [f"There is no gallery, since none of them could be found again within {SECONDS} s."]
    if len(firsts) == result.count:
        return ["All of them:" if firsts[1:] else None, gallery(view, firsts)]
    slow = f", which is all that {SECONDS} s of search gave" * (len(firsts) < wanted)
    return [f"The first {amount(len(firsts))}{slow}:", gallery(view, firsts)]


def gallery_of_sample(result: Sample, view: View) -> list[Content]:
    """The solutions that were drawn; or the paths to them, if the solutions alone would all look the same."""
    if not (result.paths and result.labels and look_alike(view, result.solutions)):
        return [gallery(view, result.solutions)]
    paths = [
        gallery(view, path, True, moves) for path, moves in zip(result.paths[:MOST_PATHS], result.labels)
    ]
    left_out = len(result.paths) - len(paths)
    return [*paths, f"… {left_out:,} more …" if left_out else None]


def look_alike(view: View, states: Sequence[State]) -> bool:
    return len({*map(view.text, states[:MOST_SOLUTIONS])}) == 1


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
