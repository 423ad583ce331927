"""Compiled programs are kept, and never stand in for a program that reads something else."""

import os
import subprocess
import sys

import generated
import pytest

import unmaze
from unmaze.compiler.backend import llvm

SOURCE = """
import enum, functools, math, types
import numpy as np

NUMBER, SCALE, TEXT, ROWS, NAMED, CHOSEN = 3, 0.0, "abc", [[1, 2], [3]], {"a": 1, "b": 2}, {1, 2}
ARRAY, SETTINGS, ROUND = np.array([1, 2]), types.ModuleType("settings"), math.floor
Colour, SETTINGS.depth = enum.Enum("Colour", {"RED": 1}), 1

class Rules:
    bonus = 1
    def score(self, n): return self.bonus + self.own + n

def adder(step): return lambda n: n + step
def helper(n, extra=1, *, more=1): return n + extra + more

RULES, ADD, PARTIAL = Rules(), adder(1), functools.partial(helper, extra=2)
RULES.own = 1

def moves(state):
    n = len(state)
    yield (
        NUMBER, SCALE * n, TEXT[n], ROWS[n][-1], NAMED[TEXT[n]], n in CHOSEN, int(ARRAY[n]), SETTINGS.depth,
        ROUND(n / 2), Colour.RED.value, RULES.score(n), ADD(n), helper(n), PARTIAL(n), abs(-n),
    ), n
"""
CHANGES = [
    "NUMBER = True",
    "SCALE = -0.0",
    "TEXT = 'bac'",
    "ROWS[1][0] = 4",
    "NAMED['a'] = 7",
    "CHOSEN.remove(1)",
    "ARRAY[1] = 5",
    "SETTINGS.depth = 2; ROUND = math.ceil; Colour = enum.Enum('Colour', {'RED': 2})",
    "RULES.own = 2",
    "Rules.bonus = 5",
    "ADD.__closure__[0].cell_contents = 2",
    "helper.__defaults__ = (5,); helper.__kwdefaults__['more'] = 3; PARTIAL.keywords['extra'] = 9",
    "abs = helper",
]


def test_whatever_is_read_is_read_again():
    names, answers = generated.load(SOURCE, "<cached>"), set()
    problem = unmaze.Problem((0,), names["moves"], lambda state: len(state) == 2)
    for change in ["", *CHANGES]:
        exec(change, names)
        native, python = (unmaze.first(problem, engine=engine) for engine in ("native", "python"))
        assert (repr(native.solution), native.engine) == (repr(python.solution), "native"), change
        assert repr(python.solution) not in answers, change
        answers.add(repr(python.solution))


def test_a_second_run_compiles_nothing_unless_a_module_has_changed(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import unmaze, rules\n"
        "WORDS = {'ab', 'cd', 'ef'}\n"
        "problem = unmaze.Problem(0, rules.moves, lambda n: n == 4 or str(n) in WORDS)\n"
        "print(unmaze.count(problem, engine='native').count)\n"
    )

    def run(width, seed):
        (rules := tmp_path / "rules.py").write_text(f"def moves(n):\n    return [n + 1] * {width}\n")
        os.utime(rules, (0, 0))
        settings = {"UNMAZE_CACHE": str(tmp_path), "PYTHONHASHSEED": seed}
        printed = subprocess.check_output([sys.executable, "-B", script], env=os.environ | settings)
        return int(printed), {file: file.stat().st_mtime_ns for file in tmp_path.glob("programs/*.o")}

    first, second, edited = run(2, "1"), run(2, "2"), run(3, "1")
    assert first == second and first[0] == 16 and len(first[1]) == 1
    assert edited[0] == 81


@pytest.mark.parametrize("damage", ["swapped", "cut short"])
def test_a_file_is_trusted_only_whole_and_under_its_own_name(damage, tmp_path, monkeypatch):
    def counts():
        problems = (unmaze.Problem(0, lambda n: [n + 1] * 2, lambda n, top=top: n == top) for top in (3, 4))
        return [unmaze.count(problem, engine="native").count for problem in problems]

    monkeypatch.setenv("UNMAZE_CACHE", str(tmp_path))
    counts()
    one, other = files = [*tmp_path.glob("programs/*.o")]
    for file, data in zip(files, [other.read_bytes(), one.read_bytes()]):
        file.write_bytes(data if damage == "swapped" else file.read_bytes()[:-100])
    assert counts() == [8, 16]
    monkeypatch.setattr(llvm, "machine_code", lambda text: pytest.fail("the files were not mended"))
    assert counts() == [8, 16]
