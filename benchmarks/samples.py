"""Uniform draws, beside the count of the same problem. Both are timed as whole calls."""

from .measure import PROBLEMS, measure, row

SETUP = f"""
from benchmarks.merging import dominoes, shuffled
from unmaze.cli.script import loaded
cover = shuffled(dominoes(12))
with loaded({str(PROBLEMS / "costs" / "dominoes.py")!r}, ["ROWS=12", "COLS=12"]) as names:
    problem = Problem(names["start"], names["moves"], names["goal"])
"""


def whole_call(call):
    timing = measure(call, "result.count", SETUP)
    return timing._replace(seconds=timing.wall)


def run(**_):
    for name, problem, draws, verb in [
        ("dominoes on 12x12, as a Cover", "cover", 1000, "count"),
        ("dominoes on 12x12, as a Problem", "problem", 1000, "count_paths"),
        ("16 queens", "Queens(16)", 100, "count"),
    ]:
        ours = whole_call(f"sample({problem}, {draws}, seed=0, workers=1)")
        row(f"{draws:,} draws from {name}", ours, verb, whole_call(f"{verb}({problem})"))
