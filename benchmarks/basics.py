"""A user's problems, beside the loop that the user would write."""

from statistics import geometric_mean

from .baselines import plain
from .measure import measure, row

ANSWERS = {"count": "result.count", "shortest": "result.length", "explore": "result.layers"}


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
