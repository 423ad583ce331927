"""Sliding puzzles. Seconds are judged by the textbook count of queens, so that is the yardstick."""

import sys
from tempfile import TemporaryDirectory

from .measure import measure, process, row, textbook

ALL = """
from types import SimpleNamespace
def solve_all(file, goal):
    results = [Sliding(board, goal=goal).solve(workers=1) for board in open(file)]
    return SimpleNamespace(seconds=sum(r.seconds for r in results), lengths=[r.length for r in results])
"""


def run(data, **_):
    def beside_yardstick(name, ours):
        row(name, ours._replace(answer=None), "textbook C, 16 queens", textbook(16))

    setup = "from benchmarks.baselines import plain; p = Sliding('1 2 3 4 5/6 7 8 9 0')"
    baseline = measure("plain.explore(p.start, p.moves, None)", "result", setup, repeats=1)
    row("explore 2x5", measure("explore(p)", "result.layers", setup), "plain loop", baseline)
    for rows, cols in (3, 4), (2, 6):
        board = f"Sliding.generate({rows}, {cols}, length=0, engine='python')[0]"
        beside_yardstick(f"explore {rows}x{cols}", measure(f"explore({board})", repeats=2))
    beside_yardstick(
        "quick, a random 50x50", measure("Sliding.generate(50, 50, seed=0)[0].solve()", repeats=2)
    )

    with TemporaryDirectory() as cache:
        command = "env", f"UNMAZE_CACHE={cache}", sys.executable, "-m", "unmaze", "slide"
        board = process(*command, "generate", "4x4", "--seed", 0).answer
        process(*command, "tables", "build", "3x3")  # compiles the kernels, which are not to be timed
        process(*command, "solve", "1 2 3/4 5 6/7 0 8", "--engine", "native")
        beside_yardstick(
            "a random 4x4, no tables, whole process", process(*command, "solve", board, "--workers", 1)
        )
        build = "run('slide tables build 4x4 --workers 1 --json'.split())"
        setup = "from unmaze.cli import run, output; output.print = lambda *_, **__: None"
        beside_yardstick("build the 4x4 tables", measure(build, setup=setup, repeats=1, UNMAZE_CACHE=cache))
        for name, goal in [("korf100", "first"), ("hardest80", "last"), ("korf_felner50", "first")] * bool(
            data
        ):
            file = data / "sliding" / f"{name}.txt"
            ours = measure(
                f"solve_all({str(file)!r}, {goal!r})",
                "result.lengths",
                ALL,
                5 if name == "korf100" else 1,
                UNMAZE_CACHE=cache,
            )
            lengths = file.with_suffix(".lengths")
            optimal = (
                [*map(int, lengths.read_text().split())] if lengths.exists() else [80] * len(ours.answer)
            )
            beside_yardstick(f"`{name}`, {sum(ours.answer):,} moves for the optimal {sum(optimal):,}", ours)
