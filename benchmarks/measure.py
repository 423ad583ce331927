"""Timing in a fresh process, with a warm cache."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

BASELINES = Path(__file__).parent / "baselines"
PROBLEMS = Path(__file__).parent / "problems"
EXAMPLES = Path(__file__).parents[1] / "examples" / "problems"

CHILD = """
import json, re, time, unmaze
from unmaze import *
import functools
for verb in "count first solutions best shortest count_shortest explore cheapest count_paths".split():
    globals()[verb] = functools.partial(globals()[verb], workers=1)
{setup}
# Not getrusage, whose peak starts at the parent's.
peak = lambda: int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]) * 1024 / 1e6
idle, began = peak(), time.perf_counter()
result = {call}
wall = time.perf_counter() - began
print(json.dumps([getattr(result, "seconds", wall), wall, peak() - idle, {answer}]))
"""


class Timing(NamedTuple):
    seconds: float
    wall: float = 0.0
    megabytes: float | None = None
    answer: object = None


def measure(call, answer="None", setup="", repeats=3, preload=True, **environment):
    """The fastest of some runs of `call`, with the value of `answer`, an expression in `result`."""
    setup = "import unmaze.puzzles.kernels.jit\n" * preload + setup
    command = [sys.executable, "-c", CHILD.format(call=call, answer=answer, setup=setup)]
    runs = [subprocess.check_output(command, env=os.environ | environment) for _ in range(repeats)]
    timings = [Timing(*json.loads(run)) for run in runs]
    return min(timings)._replace(wall=min(t.wall for t in timings), megabytes=timings[-1].megabytes)


def process(*command, repeats=1):
    """The fastest of some runs of a whole process, with what it printed."""
    timings = []
    for _ in range(repeats):
        began = time.perf_counter()
        printed = subprocess.check_output([*map(str, command)], text=True)
        timings.append(Timing(time.perf_counter() - began, answer=printed.strip()))
    return min(timings)


@cache
def textbook(n):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "textbook_queens"
        subprocess.run(
            ["gcc", "-O3", "-march=native", BASELINES / "textbook_queens.c", "-o", program], check=True
        )
        timing = process(program, n, repeats=2 if n <= 16 else 1)
    return timing._replace(answer=int(timing.answer))


def row(name, ours, baseline_name, baseline):
    if ours.answer is not None and baseline.answer is not None and ours.answer != baseline.answer:
        raise SystemExit(f"{name} gave {ours.answer}, but {baseline_name} gave {baseline.answer}")
    memory = "" if ours.megabytes is None else f"{ours.megabytes:.0f}"
    ratio = baseline.seconds / ours.seconds
    print(
        f"| {name} | {ours.seconds:.3g} | {memory} | {baseline_name} | {baseline.seconds:.3g} | {ratio:.3g} |"
    )
    sys.stdout.flush()
    return ratio


def cpu_name():
    from llvmlite import binding

    return f"{binding.get_host_cpu_name()}, {os.cpu_count()} cores"
