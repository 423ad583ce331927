"""Exact cover, beside the package xcover if it is installed, as by `uv run --with xcover`."""

from importlib.util import find_spec

from .measure import measure, row, textbook

PEER = """
import xcover
cover = Cover.read({file!r})
options, items = [[*option] for option in cover._options], ([*cover._primary], [*cover._secondary])
list(xcover.covers([["a", "x"]], ["a"], ["x"]))
"""
BLOCKED = """
from pathlib import Path
from types import SimpleNamespace
def solve_all(folder):
    answers = dict(line.split() for line in (Path(folder) / "answers.txt").read_text().splitlines())
    results = [first(Queens.read(Path(folder) / name)) for name in answers]
    if [r.solution is not None for r in results] != [answer == "solvable" for answer in answers.values()]:
        raise SystemExit("a wrong answer")
    return SimpleNamespace(seconds=sum(result.seconds for result in results))
"""


def run(data, **_):
    def beside_yardstick(name, ours):
        row(name, ours._replace(answer=None), "textbook C, 16 queens", textbook(16))

    for name in ["pentominoes6x10", "langford12", "queens21_diagonals"] * bool(data):
        file = str(data / "cover" / f"{name}.dlx")
        ours = measure(f"count(Cover.read({file!r}))", "result.count")
        if find_spec("xcover"):
            peer = measure(
                "sum(1 for _ in xcover.covers(options, *items))", "result", PEER.format(file=file), 1
            )
            row(f"`{name}`", ours, "xcover", peer)
        else:
            beside_yardstick(f"`{name}`", ours)
    if data:
        beside_yardstick(
            "16 blocked queens", measure(f"solve_all({str(data / 'queens')!r})", setup=BLOCKED, repeats=2)
        )
    for name, problem in {
        "a million dominoes on a strip": "Cover([cell, cell + 1] for cell in range(1_000_001))",
        "1,000 queens, two placed": "Queens(1000, placed=[(500, 3), (7, 998)])",
        "a million queens": "Queens(10**6)",
        "a million queens, two placed": "Queens(10**6, placed=[(500, 3), (7, 998)])",
    }.items():
        ours = measure(f"first({problem})", repeats=1)
        beside_yardstick(f"{name}, with making the problem", ours._replace(seconds=ours.wall))
