"""Many small searches, as whole runs: each file's `by_unmaze` beside its `by_hand`."""

import sys

from .measure import PROBLEMS, process, row

# The plain loop gets an empty module in place of unmaze, so that it does not pay for that import.
WITHOUT_UNMAZE = "import sys, types; sys.modules['unmaze'] = types.ModuleType('unmaze'); "


def run(**_):
    for file in sorted((PROBLEMS / "small").glob("*.py")):
        # In turns, so that a slow spell of the machine falls on both.
        pairs = [(whole_run(file, "by_unmaze"), whole_run(file, "by_hand", WITHOUT_UNMAZE)) for _ in range(3)]
        ours, by_hand = map(min, zip(*pairs))
        row(f"`{file.stem}`, whole run", ours, "by hand", by_hand)


def whole_run(file, function, setup=""):
    return process(
        sys.executable, "-c", f"{setup}import runpy; print(runpy.run_path({str(file)!r})[{function!r}]())"
    )
