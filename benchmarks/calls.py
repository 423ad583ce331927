"""Whole calls on the default engine, for problems that compiling does not pay for."""

from tempfile import TemporaryDirectory

from .baselines import plain
from .basics import ANSWERS
from .measure import PROBLEMS, measure, row

FACTOR, ALLOWANCE = 1.2, 0.5


def run(**_):
    for file in plain.files_in(PROBLEMS / "calls"):
        # In turns, so that a slow spell of the machine falls on both.
        pairs = [(whole_call(file, "python"), whole_call(file, "auto")) for _ in range(2)]
        python, auto = map(min, zip(*pairs))
        limit = python._replace(seconds=FACTOR * python.seconds + ALLOWANCE)
        row(f"`{file.stem}`, whole call", auto, f"{FACTOR} times the interpreter, and {ALLOWANCE} s", limit)


def whole_call(file, engine):
    with TemporaryDirectory() as cache:
        timing = timed(file, engine, cache)
    return timing._replace(seconds=timing.wall)


def timed(file, engine, cache):
    verb = plain.verb_of(file)
    setup = f"from benchmarks.baselines import plain; _, parts = plain.load({str(file)!r})"
    call = f"{verb}(Problem(*parts[:3], key=parts[3]), engine={engine!r})"
    return measure(call, ANSWERS[verb], setup, 1, preload=False, UNMAZE_CACHE=cache)
