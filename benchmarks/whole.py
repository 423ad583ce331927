"""Whole runs with default options, beside the plain loop: a first run, and the run straight after it."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from .baselines import plain
from .measure import PROBLEMS, Timing, row

OF_A_PROGRAM = """
import sys; sys.path.insert(0, {folder!r})
from {name} import ask, plain
"""
OF_A_PROBLEM = """
from benchmarks.baselines import plain as loops
verb, parts = loops.load({file!r})
plain = lambda: getattr(loops, verb)(*parts)
def ask():
    import unmaze
    result = getattr(unmaze, verb)(unmaze.Problem(*parts[:3], key=parts[3]))
    return getattr(result, dict(count="count", shortest="length", explore="layers")[verb])
"""
TIMED = """
import json, time
began, engines = time.perf_counter(), [None]
if {function!r} == "ask":
    from unmaze.runtime.loop import Run
    Run.facts = lambda run, facts=Run.facts: engines.append(facts(run)["engine"]) or facts(run)
answer = {function}()
print("\\n" + json.dumps([time.perf_counter() - began, answer, engines[-1]], default=repr))
"""
OTHER_PROBLEMS = """
from unmaze import *
for moves in lambda n: [n // 2], lambda n: [n * 2**40 % 2**90]:
    for verb in shortest, cheapest, explore:
        verb(Problem(9, moves, lambda n: n == 0), engine="native")
"""


def run(programs, **_):
    setups = {
        file.stem: OF_A_PROGRAM.format(folder=str(programs), name=file.stem)
        if programs
        else OF_A_PROBLEM.format(file=str(file))
        for file in (sorted(programs.glob("*.py")) if programs else plain.files_in(PROBLEMS / "styles"))
    }
    ratios, compiled = {"first": [], "second": []}, 0
    with TemporaryDirectory() as folder:
        used = Path(folder, "used")
        (script := Path(folder, "others.py")).write_text(OTHER_PROBLEMS)
        subprocess.check_call([sys.executable, script], env=os.environ | {"UNMAZE_CACHE": str(used)})
        for name, setup in setups.items():
            cache = shutil.copytree(used, Path(folder, name))
            baseline, _ = whole_run(setup, "plain", cache)
            for which, so_far in ratios.items():
                ours, engine = whole_run(setup, "ask", cache)
                so_far.append(row(f"`{name}`, {which} run, {engine}", ours, "plain loop", baseline))
            compiled += engine == "native"
            wait_for_the_optimizer(cache)
    for which, each in ratios.items():
        title = f"{which} runs, geometric mean; the worst is {min(each):.2f}"
        print(f"| {title} | | | | | {geometric_mean(each):.3g} |")
    print(f"| {compiled} of {len(setups)} ran compiled | | | | | |")


def whole_run(setup, function, cache):
    """The time from before `import unmaze` to the answer, and the engine."""
    command = [sys.executable, "-c", setup + TIMED.format(function=function)]
    printed = subprocess.check_output(command, env=os.environ | {"UNMAZE_CACHE": str(cache)})
    seconds, answer, engine = json.loads(printed.splitlines()[-1])
    return Timing(seconds, answer=answer), engine


def wait_for_the_optimizer(cache):
    """Its subprocess would otherwise slow the next program's plain loop."""
    deadline = time.monotonic() + 60
    while [*Path(cache).glob("programs/*.ll")] and time.monotonic() < deadline:
        time.sleep(0.05)
