"""Many small searches, as whole runs: each file's `by_unmaze` beside its `by_hand`."""

from tempfile import TemporaryDirectory

from .measure import PROBLEMS, row
from .whole import wait_for_the_optimizer, whole_run

# The plain loop gets an empty module in place of unmaze, so that it does not pay for that import.
SETUP = """
import runpy, sys, types
def ask(): return runpy.run_path({file!r})["by_unmaze"]()
def plain():
    sys.modules["unmaze"] = types.ModuleType("unmaze")
    return runpy.run_path({file!r})["by_hand"]()
"""


def run(**_):
    for file in sorted((PROBLEMS / "small").glob("*.py")):
        # In turns, so that a slow spell of the machine falls on both.
        by_hand, *ours = map(min, zip(*(three_runs(SETUP.format(file=str(file))) for _ in range(3))))
        for which, timing in zip(["first", "second"], ours):
            row(f"`{file.stem}`, {which} run", timing, "by hand", by_hand)


def three_runs(setup):
    with TemporaryDirectory() as cache:
        timings = [whole_run(setup, function, cache)[0] for function in ("plain", "ask", "ask")]
        wait_for_the_optimizer(cache)
    return timings
