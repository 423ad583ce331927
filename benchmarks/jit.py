"""Whole programs under `jit`, beside CPython, and beside PyPy if `pypy3` is on the PATH."""

import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from .measure import PROBLEMS, Timing, row
from .whole import wait_for_the_optimizer

TIMED = """
import contextlib, hashlib, importlib, io, json, re, sys, time
folder, name, how, calls = sys.argv[1:]
sys.path.insert(0, folder)
main, timings = importlib.import_module(name).main, []
began = time.perf_counter()
if how == "jit":
    import unmaze
    main = unmaze.jit(main)
for _ in range(int(calls)):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        answer = main()
    seconds = time.perf_counter() - began
    peak = int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]) * 1024 / 1e6
    digest = hashlib.sha256(f"{answer!r} {printed.getvalue()}".encode()).hexdigest()
    timings.append([seconds, seconds, peak, digest])
    began = time.perf_counter()
print(json.dumps([timings, getattr(main, "engine", None)]))
"""
OTHER_PROGRAM = """
def main():
    return len({n * n % 1000: [n] for n in range(10**6)})
"""
SMALL_CALLS = """
import time, unmaze
def seconds_of(function):
    began = time.perf_counter()
    for n in range(10**6):
        function(n, 3)
    return time.perf_counter() - began
def seconds_decorated():
    (decorated := unmaze.jit(lambda a, b: abs(a - b) + 1))(1, 2)
    return seconds_of(decorated)
print(*map(min, zip(*[(seconds_decorated(), seconds_of(lambda a, b: abs(a - b) + 1)) for _ in range(3)])))
"""


def run(programs, **_):
    files, ratios, compiled = sorted((programs or PROBLEMS / "whole").glob("*.py")), defaultdict(list), 0
    with TemporaryDirectory() as folder:
        (other := Path(folder, "other.py")).write_text(OTHER_PROGRAM)
        whole_run(other, cache=(used := Path(folder, "used")))
        wait_for_the_optimizer(used)
        for file in files:
            rows, engine = compared(file, shutil.copytree(used, Path(folder, file.stem)))
            compiled += engine == "native"
            for which, ours, name, baseline in rows:
                ratios[which, name].append(row(f"`{file.stem}`, {which}, {engine}", ours, name, baseline))
        for (which, name), each in ratios.items():
            title = f"{which}, geometric mean of {len(each)}; the worst is {min(each):.2f}"
            print(f"| {title} | | | {name} | | {geometric_mean(each):.3g} |")
        print(f"| {compiled} of {len(files)} ran compiled | | | | | |")
        small_calls(Path(folder), used)


def compared(file, cache):
    """The rows for one program, and its engine. Each run must give CPython's value and printed text."""
    [plain], _ = whole_run(file)
    [first], engine = whole_run(file, cache=cache)
    wait_for_the_optimizer(cache)
    [second, repeated], _ = whole_run(file, cache=cache, calls=2)
    wait_for_the_optimizer(cache)
    repeated = repeated._replace(answer=None)  # a program may count its calls
    timings = {"first run": first, "second run": second, "repeated call": repeated}
    rows = [(which, ours, "CPython", plain) for which, ours in timings.items()]
    if pypy := shutil.which("pypy3"):
        try:
            in_pypy, _ = whole_run(file, pypy, calls=2)
        except subprocess.CalledProcessError:  # it may lack NumPy, or the newest syntax
            print(f"| `{file.stem}` does not run in PyPy | | | | | |")
        else:  # its sets have another order, so its answer may differ
            cold, warm = (timing._replace(answer=None) for timing in in_pypy)
            rows += [("second run", second, "PyPy", cold), ("repeated call", repeated, "PyPy", warm)]
    return rows, engine


def whole_run(file, python=sys.executable, cache=None, calls=1):
    """The timings of some calls of `main` in a new process, and their engine. With a `cache`, under `jit`."""
    command = [python, "-c", TIMED, file.parent, file.stem, "jit" if cache else "plain", str(calls)]
    environment = os.environ | {"UNMAZE_CACHE": str(cache), "PYTHONHASHSEED": "0"}
    errors = None if python == sys.executable else subprocess.DEVNULL
    timings, engine = json.loads(subprocess.check_output(command, env=environment, stderr=errors))
    return [Timing(*timing) for timing in timings], engine


def small_calls(folder, cache):
    (script := folder / "small_calls.py").write_text(SMALL_CALLS)
    printed = subprocess.check_output([sys.executable, script], env=os.environ | {"UNMAZE_CACHE": str(cache)})
    ours, plain = (Timing(float(seconds)) for seconds in printed.split())
    row("a million calls of a small function, after its first", ours, "undecorated", plain)
