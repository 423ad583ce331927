"""`cheapest` across a 1000x1000 table in a global: whole runs of the default engine, beside `"native"`."""

from tempfile import TemporaryDirectory

from .measure import row
from .whole import wait_for_the_optimizer, whole_run

ON_MAP = "0 <= r < SIDE and 0 <= c < SIDE"
CELLS = "{(r, c): n for r, row in enumerate(rows) for c, n in enumerate(row)}"
FORMS = {
    "a list of lists": ("rows", ON_MAP, "TABLE[r][c]"),
    "a list of strings": ("[''.join(map(str, row)) for row in rows]", ON_MAP, "int(TABLE[r][c])"),
    "a dict": (CELLS, "(r, c) in TABLE", "TABLE[r, c]"),
}
PROGRAM = """
import random

SIDE, rng = 1000, random.Random(1)
rows = [rng.choices(range(1, 10), k=SIDE) for _ in range(SIDE)]
TABLE = {}


def ask():
    from unmaze import Move, Problem, cheapest

    def moves(cell):
        row, col = cell
        for r, c in (row + 1, col), (row - 1, col), (row, col + 1), (row, col - 1):
            if {}:
                yield Move((r, c), {})

    return cheapest(Problem((0, 0), moves, lambda cell: cell == (SIDE - 1, SIDE - 1)), engine={!r}).cost
"""


def run(**_):
    for name, form in FORMS.items():
        ours, native = (two_runs(PROGRAM.format(*form, engine)) for engine in ("auto", "native"))
        for at, which in enumerate(["first", "second"]):
            row(f"{name}, {which} run", ours[at], '`engine="native"`', native[at])


def two_runs(program):
    with TemporaryDirectory() as cache:
        with open(f"{cache}/across.py", "w") as file:
            file.write(program)
        setup = f"import sys; sys.path.insert(0, {cache!r})\nfrom across import ask"
        timings = [whole_run(setup, "ask", cache)[0] for _ in range(2)]
        wait_for_the_optimizer(cache)
    return timings
