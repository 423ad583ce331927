"""Sliding puzzles. Seconds are judged by the textbook count of queens, so that is the yardstick."""

import sys
from tempfile import TemporaryDirectory

from .measure import measure, process, row, textbook

ALL = """
from types import SimpleNamespace
def solve_all(file, goal):
    results = [Sliding(board, goal=goal).solve(workers=1) for board in open(file)]
    return SimpleNamespace(seconds=sum(r.seconds for r in results), lengths=[r.length for r in results])
def solve_some(file, numbers):
    boards = [Sliding(board, goal="first") for board in open(file)]
    results = [boards[number - 1].solve("ida", workers=1, engine="native") for number in numbers]
    return SimpleNamespace(seconds=sum(r.seconds for r in results), lengths=[r.length for r in results])
def rule_out(length, workers):
    try:
        Sliding.generate(5, 5, seed=0)[0].solve("ida", max_depth=length, workers=workers, engine="native")
    except Stopped as stop:
        return stop.partial
"""
EASY = 25, 38, 40, 44
"""The four of Korf and Felner's boards that need the fewest nodes."""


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
        setup = "from unmaze.cli import run, output; output.print = lambda *_, **__: None"
        for size in "4x4", "5x5":
            build = f"run('slide tables build {size} --workers 1 --json'.split())"
            timing = measure(build, setup=setup, repeats=1, UNMAZE_CACHE=cache)
            beside_yardstick(f"build the {size} tables", timing)
        one, two = (measure(f"rule_out(90, {n})", "result.cost", ALL, 1, UNMAZE_CACHE=cache) for n in (1, 2))
        row("a 5x5 board's first rounds, two threads", two, "one thread", one)
        if data:
            file = data / "sliding" / "korf_felner50.txt"
            ours = measure(f"solve_some({str(file)!r}, {EASY})", "result.lengths", ALL, 1, UNMAZE_CACHE=cache)
            lengths = file.with_suffix(".lengths").read_text().split()
            if ours.answer != [int(lengths[number - 1]) for number in EASY]:
                raise SystemExit(f"the 5x5 boards {EASY} gave {ours.answer}")
            beside_yardstick("four 5x5 boards, optimally", ours)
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
