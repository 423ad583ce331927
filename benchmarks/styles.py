"""Problems in other people's styles, beside the plain loop, and what a first call spends on compiling."""

from statistics import geometric_mean
from tempfile import TemporaryDirectory

from .baselines import plain
from .basics import ANSWERS
from .measure import PROBLEMS, measure, row


def run(**_):
    ratios = []
    for file in plain.files_in(PROBLEMS / "styles"):
        verb, _ = plain.load(file)
        setup = f"from benchmarks.baselines import plain; _, parts = plain.load({str(file)!r})"
        baseline = measure(f"plain.{verb}(*parts)", "result", setup, repeats=1)
        call = f"{verb}(Problem(*parts[:3], key=parts[3]))"
        with TemporaryDirectory() as cache:
            first, ours = (measure(call, ANSWERS[verb], setup, n, UNMAZE_CACHE=cache) for n in (1, 3))
        cold, warm = (timing.wall - timing.seconds for timing in (first, ours))
        name = f"`{file.stem}`, {cold:.2f} s more on a first call and {warm:.2f} s on later ones"
        ratios.append(row(name, ours, "plain loop", baseline))
    print(f"| geometric mean | | | | | {geometric_mean(ratios):.3g} |")
