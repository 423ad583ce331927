"""A built-in puzzle's first use after installing, and its second: the whole run, less the search."""

import sys
from tempfile import TemporaryDirectory

from .measure import Timing, process, row

TARGET = Timing(2.0)
DOMINOES = (
    "[(r, c), (r + down, c + 1 - down)] for down in (0, 1) for r in range(6 - down) for c in range(7 + down)"
)
CALLS = {
    "count 12 queens": "count(Queens(12))",
    "count 16 queens": "count(Queens(16))",
    "20 queens": "first(Queens(20))",
    "28 queens, one placed": "first(Queens(28, placed=[(3, 4)]))",
    "count dominoes on 6x8": f"count(Cover({DOMINOES}))",
    "count them, with a multiplicity": f"count(Cover(({DOMINOES}), times={{(0, 0): (1, 2)}}))",
    "the hardest 3x3 board": "shortest(Sliding('8 6 7/2 5 4/3 0 1'))",
    "a 4x4 board": "shortest(Sliding('14 13 15 7/11 12 9 5/6 0 2 1/4 8 10 3', goal='first'))",
    "a 5x5 board, quickly": "Sliding.generate(5, 5, seed=0)[0].solve()",
    "explore 2x5": "explore(Sliding('1 2 3 4 5/6 7 8 9 0'))",
}


def run(**_):
    for name, call in CALLS.items():
        with TemporaryDirectory() as cache:
            for use in "first", "second":
                row(f"{name}, {use} use", beyond_search(call, cache), "the target", TARGET)


def beyond_search(call, cache):
    script = f"from unmaze import *; print({call}.seconds)"
    whole = process("env", f"UNMAZE_CACHE={cache}", sys.executable, "-c", script)
    return Timing(whole.seconds - float(whole.answer))
