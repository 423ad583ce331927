"""A user's problems, beside the loop that the user would write."""

from .baselines import plain
from .measure import measure, row

ANSWERS = {"count": "result.count", "shortest": "result.length", "explore": "result.layers"}


def run(problems, **_):
    for file in sorted(problems.glob("*.py")) if problems else []:
        verb, _ = plain.load(file)
        setup = f"from benchmarks.baselines import plain; _, parts = plain.load({str(file)!r})"
        baseline = measure(f"plain.{verb}(*parts)", "result", setup, repeats=1)
        call = f"{verb}(Problem(*parts[:3], key=parts[3]), engine='python')"
        row(
            f"`{file.stem}`, interpreted",
            measure(call, ANSWERS[verb], setup, repeats=1),
            "plain loop",
            baseline,
        )
