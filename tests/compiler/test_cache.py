"""Compiled programs are kept, and never stand in for a program that reads something else."""

import os
import subprocess
import sys
import zlib
from contextlib import suppress
from types import SimpleNamespace

import generated
import numpy as np
import pytest

import unmaze
from unmaze import cache
from unmaze.compiler import pipeline
from unmaze.compiler.backend import llvm
from unmaze.compiler.backend.linker import Linked
from unmaze.errors import NotCompiled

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
from collections import defaultdict, namedtuple
from unmaze import Move, Problem

Pair = namedtuple("Pair", "n m")
Side = enum.Enum("Side", ["LEFT", "RIGHT"])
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
    "explore": Problem(1, lambda n: [Pair(n, m).m % 2**72 % 997 for m in numbers(n)]),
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


HIDDEN = {
    "a cell that two functions share": (
        """
def pair():
    step = 1
    def write(n):
        nonlocal step
        step = 2
    def read(): return step
    return write, read
write, read = pair()
def moves(n):
    write(n)
    return [n + read()] * (n < 9)
""",
        "write = pair()[0]",
    ),
    "a module with a standard name": (
        "__name__, STEP = 'tabnanny', 1\ndef moves(n): return [n + STEP] * (n < 9)",
        "STEP = 2",
    ),
    "a built-in class that is registered": (
        "from contextlib import AbstractAsyncContextManager as Marked\n"
        "def moves(n): return [n + 1 + isinstance(range(n), Marked)] * (n < 9)",
        "Marked.register(range)",
    ),
    "NumPy's options": (
        "ROW = np.array([1, 2])\ndef moves(n): return [n + len(str(ROW + n))] * (n < 40)",
        "np.set_printoptions(formatter={'int': hex})",
    ),
    "a class that gains a reducer": (
        """
import copy, copyreg
class Box:
    def __init__(self, size): self.size = size
def moves(n): return [n + copy.copy(Box(1)).size] * (n < 9)
""",
        "copyreg.pickle(Box, lambda box: (Box, (2,)))",
    ),
    "a class that becomes a mapping": (
        """
class Box: pass
BOX = Box()
def moves(n):
    match BOX:
        case {}: return []
    return [n + 1] * (n < 9)
""",
        "collections.abc.Mapping.register(Box)",
    ),
}


@pytest.mark.parametrize("case", HIDDEN)
def test_a_change_that_no_value_shows_is_noticed(case, compilations):
    source, change = HIDDEN[case]
    names = generated.load(f"import collections.abc, numpy as np\n{source}", "<hidden>")
    problem = unmaze.Problem(0, names["moves"])
    with np.printoptions(), suppress(NotCompiled):  # the change may make it refuse the code
        before = unmaze.explore(problem, engine="native").nodes
        exec(change, names)
        nodes = unmaze.explore(problem, engine="native").nodes
        assert before != nodes == unmaze.explore(problem, engine="python").nodes
    assert len(compilations) == 2


@pytest.mark.slow
def test_text_that_depends_on_the_hash_seed_is_not_reused(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import enum, unmaze\n"
        "WORDS = frozenset('abcdefgh')\n"
        "Kind = enum.Enum('Kind', {'ALL': WORDS})\n"
        "for text in lambda: ascii(WORDS), lambda: repr(Kind.ALL):\n"
        "    problem = unmaze.Problem('', lambda state: [text()], bool)\n"
        "    assert unmaze.first(problem, engine='native').solution == text()\n"
    )
    for seed in "12":
        settings = {"UNMAZE_CACHE": str(tmp_path), "PYTHONHASHSEED": seed}
        subprocess.check_call([sys.executable, script], env=os.environ | settings)


def test_odd_objects_are_neither_run_nor_an_obstacle(compilations):
    def record(*_):
        calls.append(1)

    class Unhashable(type):
        def __eq__(cls, other):
            return cls is other

    class Slotted:
        __slots__ = ("size",)

    proxy = type("Proxy", (), {"__getattr__": record, "__dict__": property(record)})()
    odd = [
        [type("Compared", (), {"__eq__": proxy}), type("Shadowed", (Slotted,), {"size": property(record)})()],
        proxy,
        Unhashable("Odd", (), {})(),
        {"word", 10**5000},
        np.broadcast_to(0, (1 << 25, 1 << 25)),
    ]
    for thing in odd:
        calls, holder = [], SimpleNamespace(unread=thing, top=3)
        problem = unmaze.Problem(0, lambda n, holder=holder: [n + 1] * (n < holder.top))
        assert (unmaze.explore(problem, engine="native").nodes, calls) == (4, [])


def test_a_stored_program_that_cannot_be_loaded_only_costs_time(compilations, tmp_path):
    problem = unmaze.Problem(0, lambda n: [n + 1] * (n < 3))
    unmaze.explore(problem, engine="native")
    (file,) = tmp_path.glob("programs/*.program")
    cache.store(file, zlib.compress(b"cno_such_module\nname\n."))
    assert (unmaze.explore(problem, engine="native").nodes, len(compilations)) == (4, 2)


def test_a_missing_symbol_does_not_get_the_address_of_an_earlier_program():
    code = llvm.machine_code("@word = global ptr @outside0\n@outside0 = external global i8", False)
    Linked(code, ["word"], {id(code): "outside0"}).close()
    with pytest.raises(NotCompiled, match="could not load"):
        Linked(code, ["word"], {})


def test_an_import_may_give_an_object_that_is_no_module(compilations, monkeypatch):
    def moves(n):
        from stand_in import top

        return [n + 1] * (n < top)

    for size in 3, 4:
        monkeypatch.setitem(sys.modules, "stand_in", SimpleNamespace(top=size, __spec__=None))
        assert unmaze.explore(unmaze.Problem(0, moves), engine="native").nodes == size + 1
