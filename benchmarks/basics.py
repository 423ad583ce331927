"""A user's problems, beside the loop that the user would write."""

from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from .baselines import plain
from .measure import Timing, measure, row

ANSWERS = {"count": "result.count", "shortest": "result.length", "explore": "result.layers"}

PANCAKES = """
def moves(stack):
    return [stack[:k][::-1] + stack[k:] for k in range(2, len(stack) + 1)]
"""


def run(problems, interpreted, **_):
    ratios = []
    for file in plain.files_in(problems):
        verb, _ = plain.load(file)
        setup = f"from benchmarks.baselines import plain; _, parts = plain.load({str(file)!r})"
        baseline = measure(f"plain.{verb}(*parts)", "result", setup, repeats=1)
        call = f"{verb}(Problem(*parts[:3], key=parts[3]), engine=%r)"
        ours = measure(call % "auto", ANSWERS[verb], setup)
        name = f"`{file.stem}`, {ours.wall - ours.seconds:.2f} s more to try, load and compile"
        ratio = row(name, ours, "plain loop", baseline)
        if interpreted:
            row(
                f"`{file.stem}`, interpreted",
                measure(call % "python", ANSWERS[verb], setup, 1),
                "plain loop",
                baseline,
            )
        ratios += [ratio] * (baseline.seconds > 0.1)
    if ratios:
        print(f"| geometric mean of those over 0.1 s | | | | | {geometric_mean(ratios):.3g} |")
    pancakes()


def pancakes():
    """Time and memory for each state, as the space grows elevenfold."""
    with TemporaryDirectory() as folder:
        (file := Path(folder) / "pancakes.py").write_text(PANCAKES)
        setup = f"import runpy; moves = runpy.run_path({str(file)!r})['moves']"
        per_state = {}
        for n in 10, 11:
            ours = measure(f"explore(Problem(tuple(range({n})), moves))", "result.total", setup, repeats=2)
            per_state[n] = Timing(ours.seconds / ours.answer, megabytes=ours.megabytes)
            name = f"a state of {n} pancakes, in {1e6 * ours.megabytes / ours.answer:.0f} bytes"
            row(name, per_state[n], "one of 10", per_state[10])
