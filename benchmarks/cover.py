"""Exact cover, beside the packages xcover and miniexact if they are installed.

uv run --with xcover --with miniexact python -m benchmarks cover
"""

import runpy
import tempfile
from importlib.util import find_spec
from itertools import product
from pathlib import Path

from .measure import EXAMPLES, measure, row, textbook

PEER = """
import xcover
table = Cover.read({file!r})._table
options = [[item for item, _ in table.written(option)] for option in range(table.option_count)]
items = table.items[: table.primary_count], table.items[table.primary_count :]
list(xcover.covers([["a", "x"]], ["a"], ["x"]))
"""
MINIEXACT = """
import miniexact
table, solver = Cover.read({file!r})._table, miniexact.miniexacts_m()
numbers = [solver.primary(item, *table.times.get(at, (1, 1))) for at, item in enumerate(table.items)]
for option in table.options:
    solver.add([numbers[item] for item in option])
"""
TETROMINOES = """
IIII OO TTT LLL .SS
.... OO .T. L.. SS.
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


def tetrominoes(rows, cols, copies):
    tiling = runpy.run_path(str(EXAMPLES.parent / "tiling.py"))
    cells = [*product(range(rows), range(cols))]
    options = [
        [name, *((top + down, left + right) for down, right in image)]
        for name, shape in tiling["shapes"](TETROMINOES).items()
        for image in tiling["orientations"](shape)
        for top, left in cells
    ]
    items = [*(f"{times}|{name}" for name, times in copies.items()), *cells]
    return [items, *(option for option in options if set(option[1:]) <= set(cells))]


def domination(n, queens):
    """So many queens that between them hold or attack every square."""
    cells = [*product(range(n), repeat=2)]
    items = [f"{queens}|queens", *(f"1:{queens}|{r}-{c}" for r, c in cells)]
    options = [
        ["queens", *((r, c) for r, c in cells if r == y or c == x or abs(r - y) == abs(c - x))]
        for y, x in cells
    ]
    return [items, *options]


def as_dlx(lines):
    words = ([word if isinstance(word, str) else "{}-{}".format(*word) for word in line] for line in lines)
    return "\n".join(map(" ".join, words))


def multiplicities():
    for name, lines in {
        "14 tetrominoes in 7x8": tetrominoes(7, 8, {"I": 3, "O": 3, "T": 2, "L": 3, "S": 3}),
        "5 queens that dominate 8x8": domination(8, 5),
    }.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(file := f"{folder}/instance.dlx").write_text(as_dlx(lines))
            ours = measure(f"count(Cover.read({file!r}))", "result.count", repeats=2)
            if find_spec("miniexact"):
                counting = "sum(1 for _ in iter(solver.solve, 20))"  # 20 says that no solution is left
                row(name, ours, "miniexact", measure(counting, "result", MINIEXACT.format(file=file), 1))
            else:
                row(name, ours._replace(answer=None), "textbook C, 16 queens", textbook(16))


def run(data, **_):
    def beside_yardstick(name, ours):
        row(name, ours._replace(answer=None), "textbook C, 16 queens", textbook(16))

    multiplicities()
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
