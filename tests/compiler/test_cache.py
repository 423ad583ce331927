"""Compiled programs are kept, and never stand in for a program that reads something else."""

import os
import subprocess
import sys

import generated
import pytest

import unmaze
from unmaze.compiler import pipeline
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
    def other(self, n): return -n

def adder(step): return lambda n: n + step
def helper(n, extra=1, *, more=1): return n + extra + more

def product(n, extra=1, *, more=1): return n * extra * more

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
    "Rules.score = Rules.other",
    "helper.__code__ = product.__code__",
]


@pytest.fixture
def compilations(reused_programs, unoptimized, monkeypatch):
    """A list that gains an item whenever types are inferred for a program."""
    made, compiled = [], pipeline.compiled
    monkeypatch.setattr(pipeline, "compiled", lambda *given: made.append(1) or compiled(*given))
    return made


def test_whatever_is_read_is_read_again(compilations):
    names, answers = generated.load(SOURCE, "<cached>"), set()
    problem = unmaze.Problem((0,), names["moves"], lambda state: len(state) == 2)
    for change in ["", *CHANGES]:
        exec(change, names)
        native, python = (unmaze.first(problem, engine=engine) for engine in ("native", "python"))
        assert (repr(native.solution), native.engine) == (repr(python.solution), "native"), change
        assert repr(python.solution) not in answers, change
        answers.add(repr(python.solution))
        assert repr(unmaze.first(problem, engine="native").solution) == repr(python.solution)
        assert len(compilations) == len(answers), change


STORED = """
import dataclasses, enum, functools, math, re
from collections import defaultdict
from unmaze import Move, Problem

Side = enum.Enum("Side", "LEFT RIGHT")
ROOMS = {"hall": ["cellar", "attic"], "cellar": ["hall"], "attic": ["hall", "cellar"]}
DARK, PRICES, WIDE = {"cellar", "attic"}, defaultdict(int, hall=2), [[2**70, 1], [3]]

@dataclasses.dataclass(frozen=True)
class Visit:
    room: str
    side: Side
    seen: frozenset

@functools.cache
def ways(n): return 1 if n < 2 else ways(n - 1) + ways(n - 2)

def visits(at):
    for room in ROOMS[at.room]:
        for side in Side:
            price = (room in DARK) + PRICES.get(room, 0) + math.floor(math.sin(len(at.seen)) + 2)
            yield Move(Visit(room, side, at.seen | {room}), price)

def numbers(n):
    yield from [n * 3**20, n + ways(n % 9) * WIDE[n % 2][0]] * (n < 2**75)

def words(word):
    return [word + c for c in "ab" if not re.search("aaa|bb", word + c) and hash((word, None)) != 1]

PROBLEMS = {
    "cheapest": Problem(Visit("hall", Side.LEFT, frozenset()), visits, lambda at: len(at.seen) == 3),
    "explore": Problem(1, lambda n: [m % 2**72 % 997 for m in numbers(n)]),
    "count": Problem("", words, lambda word: len(word) == 9),
}
"""


@pytest.mark.parametrize(("verb", "answer"), [("cheapest", "cost"), ("explore", "nodes"), ("count", "count")])
def test_a_stored_program_serves_new_objects_with_the_same_contents(verb, answer, compilations):
    def ask(engine):
        result = getattr(unmaze, verb)(generated.load(STORED, "<stored>")["PROBLEMS"][verb], engine=engine)
        return getattr(result, answer), result.engine

    expected = ask("python")[0], "native"
    assert ask("native") == expected
    before = len(compilations)
    assert ask("native") == expected and len(compilations) == before


def test_a_stored_program_can_widen_its_types(compilations):
    def moves(n):
        return [n * n + 1] * (n < limit[0])

    limit = [2**80]
    assert unmaze.explore(unmaze.Problem(2**80, moves), engine="native").nodes == 1
    for start in 2, 3, 2**80 - 1:
        problem = unmaze.Problem(start, moves)
        assert (
            unmaze.explore(problem, engine="native").nodes == unmaze.explore(problem, engine="python").nodes
        )


def test_a_cache_with_outdated_results_is_not_hidden_by_a_stored_program(compilations):
    names = generated.load("from functools import *\nSTEP = 1\n@cache\ndef f(n): return n + STEP", "<f>")
    problem = unmaze.Problem(0, lambda n, f=names["f"]: [f(n)] * (n < 6))
    assert unmaze.explore(problem, engine="native").nodes == 7
    names["STEP"] = 3
    names["f"](0), names.update(STEP=1)
    assert unmaze.explore(problem, engine="native").nodes == 5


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
        return int(printed), {file: file.stat().st_mtime_ns for file in tmp_path.glob("programs/*")}

    first, second, edited = run(2, "1"), run(2, "2"), run(3, "1")
    assert first == second and first[0] == 16 and len(first[1]) == 2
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
    monkeypatch.setattr(llvm, "machine_code", lambda *_: pytest.fail("the files were not mended"))
    assert counts() == [8, 16]
