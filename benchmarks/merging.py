"""Counts of exact covers whose subproblems merge, with the options and the items' names shuffled.

Knuth's DLX6 is the peer if `dlx6` is on the PATH. It should be the variant that branches on the items in the
order given, and it gets them by columns and by diagonals, of which the quicker counts.
"""

import runpy
import shutil
import subprocess
import time
from itertools import product
from random import Random

from unmaze import Cover

from .cover import as_dlx
from .measure import EXAMPLES, Timing, measure, row, textbook

ORDERS = [lambda cell: cell[::-1], lambda cell: (sum(cell), cell)]


def placements(drawing, rows, cols):
    tiling = runpy.run_path(str(EXAMPLES.parent / "tiling.py"))
    images = [
        image for shape in tiling["shapes"](drawing).values() for image in tiling["orientations"](shape)
    ]
    options = (
        [(top + down, left + right) for down, right in image]
        for image, top, left in product(images, range(rows), range(cols))
    )
    return [option for option in options if all(0 <= r < rows and 0 <= c < cols for r, c in option)]


def pentominoes(rows, cols):
    return placements(runpy.run_path(str(EXAMPLES.parent / "tiling.py"))["PENTOMINOES"], rows, cols)


def dominoes(side):
    return placements("DD", side, side)


def shuffled(options):
    chance, cells = Random(1), sorted({cell for option in options for cell in option})
    name = dict(zip(cells, chance.sample(range(10**6), len(cells))))
    return Cover(chance.sample([[name[cell] for cell in option] for option in options], len(options)))


def dlx6(options):
    timings = []
    for order, _ in product(ORDERS, range(2)):
        text = as_dlx([sorted({cell for option in options for cell in option}, key=order), *options]) + "\n"
        began = time.perf_counter()
        subprocess.run(["dlx6"], input=text.encode(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        timings.append(Timing(time.perf_counter() - began))
    return min(timings)


def run(**_):
    for name, options in {
        "dominoes on 12x12": "dominoes(12)",
        "dominoes on 14x14": "dominoes(14)",
        "dominoes on 16x16": "dominoes(16)",
        "pentominoes on 5x20, repeats allowed": "pentominoes(5, 20)",
    }.items():
        setup = f"from benchmarks.merging import dominoes, pentominoes, shuffled; cover = shuffled({options})"
        ours = measure("count(cover)", setup=setup)
        if shutil.which("dlx6"):
            row(name, ours, "DLX6", dlx6(eval(options)))
        else:
            row(name, ours, "textbook C, 16 queens", textbook(16))
