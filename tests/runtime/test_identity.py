"""A checkpoint resumes its own problem, and no other."""

import importlib
import json
import random
import runpy
import shutil
import sys
import types
from pathlib import Path

import pytest
from checkers import python
from resuming import STORED
from scripts import count, load, stop

import unmaze
from unmaze import InputError, Problem, Stopped
from unmaze.runtime.checkpoint import identity
from unmaze.runtime.checkpoint.file import OtherProblem
from unmaze.runtime.checkpoint.identity import Identity, origins


def versions(source):
    """`«old|new»` marks a change."""
    before, rest = source.split("«")
    change, after = rest.split("»")
    return [before + part + after for part in change.split("|")]


MEMO = """
def f(s):
    if s not in MEMO:
        MEMO[s] = 2 + sum(s) % 2
    return MEMO[s]
"""
CHANGES = [
    "f = lambda s: 3 «+|-» 0",
    "def f(s, *, n=«2|3»): return n",
    "def make(n): return lambda s: n\nf, g = map(make, «(2, 3)|(3, 2)»)\nf.g = g",
    "def f(s): return f.n\nf.n = «2|3»",
    "«|max = min»\nf = lambda s: max(2, 3)",
    "N = «2|3»\nf = lambda s: globals()['N']",
    "N = «2|3»\nf = lambda s: next(N for _ in 'x')",
    "op = operator.«add|mul»\nf = lambda s: op(1, 2)",
    "f = functools.partial(lambda n, s: n, «2|3»)",
    "f = functools.partial(lambda s, n: n, n=«2|3»)",
    "N = «2|3»\n@functools.cache\ndef f(s): return N",
    "@functools.singledispatch\ndef f(s): pass\n@f.register(tuple)\ndef _(s): return «2|3»",
    "def twice(g):\n @functools.wraps(g)\n def h(s): return g(s) * «2|1»\n return h\n"
    "@twice\ndef f(s): return 2",
    "get = operator.itemgetter(«0|1»)\nf = lambda s: get((2, 3))",
    "get = {0: «2|3»}.get\nf = lambda s: get(0)",
    "D = {«'a': 2, 'b': 3|'b': 3, 'a': 2»}\nf = lambda s: D[next(iter(D))]",
    "D = {0: {«'a': 2, 'b': 3|'b': 3, 'a': 2»}}\nf = lambda s: [*D[0].values()][0]",
    "D = collections.OrderedDict(«a=2, b=3|b=3, a=2»)\nf = lambda s: [*D.values()][0]",
    "D = collections.defaultdict(lambda: «2|3»)\nf = lambda s: D[s]",
    "D = collections.defaultdict(int, {n: n for n in range(«99|98»)})\nf = lambda s: 2 + D[s]",
    "D = collections.ChainMap({}, {0: «2|3»})\nf = lambda s: D[0]",
    "D = types.MappingProxyType({0: «2|3»})\nf = lambda s: D[0]",
    "V = {0: «2|3»}.values()\nf = lambda s: max(V)",
    "Q = collections.deque([«2|3»])\nf = lambda s: Q[0]",
    "B = bytearray([«2|3»])\nf = lambda s: B[0]",
    "import array\nB = array.array('i', [«2|3»])\nf = lambda s: B[0]",
    "A = numpy.full(5000, 2)\nA[2500] = «2|3»\nf = lambda s: A[2500]",
    "A = numpy.zeros(«(2, 3)|(3, 2)»)\nf = lambda s: len(A)",
    "X = fractions.Fraction(«5|7», 2)\nf = lambda s: int(X)",
    "R = re.compile('a', «0|re.I»)\nf = lambda s: len(R.findall('aaA'))",
    "X = «1|True»\nf = lambda s: 2 + (X is True)",
    "A, B = object(), object()\nG = [A, B, «A|B»]\nf = lambda s: 1 + G.count(G[0])",
    "L = None\nfor n in range(3000): L = [n or «0|1», L]\nf = lambda s: len(L)",
    "C = types.SimpleNamespace(n=«2|3»)\nf = lambda s: C.n",
    "class B: n = «2|3»\nclass C(B): pass\nf = lambda s: C.n",
    "class B:\n def m(self): return 2\nclass C(B):\n «pass|def m(self): return 3»\nf = lambda s: C().m()",
    "class C:\n def __len__(self): return «2|3»\nf = lambda s: len(C())",
    "class C:\n __n = «2|3»\n def m(self, s): return self.__n\nf = C().m",
    "class C:\n @property\n def n(self): return «2|3»\nf = lambda s: C().n",
    "class C:\n @functools.cached_property\n def n(self): return «2|3»\nc = C()\nf = lambda s: c.n",
    "class C:\n @classmethod\n def m(cls, s): return «2|3»\nf = C.m",
    "class M(type): n = «2|3»\nclass C(metaclass=M): pass\nf = lambda s: C.n",
    "class C:\n __slots__ = 'n',\n def __call__(self, s): return self.n\nf = C()\nf.n = «2|3»",
    "class C:\n def __getstate__(self): return {}\nc = C()\nc.n = «2|3»\nf = lambda s: c.n",
    "class C(int): pass\nc = C(«2|3»)\nf = lambda s: c",
    "class C(dict): pass\nc = C()\nc.n = «2|3»\nf = lambda s: c.n",
    "class C(typing.NamedTuple):\n n: int = «2|3»\nf = lambda s: C().n",
    "C = collections.namedtuple('C', «'a b'|'b a'»)\nf = lambda s: C(2, 3).a",
    "class E(enum.Enum): A = «2|3»\nf = lambda s: E.A.value",
    "E = enum.Enum('E', «'A B C'|'A C B'»)\nf = lambda s: [*E].index(E.B) + 1",
    "@dataclasses.dataclass(eq=«True|False»)\nclass C: pass\nf = lambda s: 2 + (C() == C())",
    "@dataclasses.dataclass\nclass C:\n n: list = dataclasses.field(default_factory=lambda: [«2|3»])\n"
    "f = lambda s: C().n[0]",
    "exec('def f(s): return 3 «+|-» len(s) % 2')",
    # In a large table.
    *[
        f"P = collections.namedtuple('P', 'a b')\nT = {table}\nf = lambda s: 2 + (not T)"
        for table in [
            "{n: {n + 1: 0, n + 2: n == «299|298»} for n in range(300)}",
            "[[n, n + 1] for n in range(299)] + [«[0, 1]|[1, 0]»]",
            "[«[1], []|[], [1]»] * 200",
            "[0] * 300 + [«1|1.0»]",
            "[0] * 300 + [«(1,)|[1]»]",
            "[0] * 300 + [2**«70|71»]",
            "[0.0] * 300 + [«0.0|-0.0»]",
            "{str(n) for n in range(«300|301»)}",
            "{n: n ^ «0|1» for n in range(300)}",
            "{n: 0 for n in range(300)[::«1|-1»]}",
            "[P(0, 0)] * 300 + [«P|»(0, 0)]",
            "[0] * 300 + [collections.defaultdict(«int|list»)]",
            "[0] * 300 + [types.SimpleNamespace(n=«0|1»)]",
            "[0] * 300 + [[[[[[[[[[«0|1»]]]]]]]]]]",
        ]
    ],
    # Beside a counter or a memo.
    "S = {'calls': 0, 'n': «2|3»}\ndef f(s):\n S['calls'] += 1\n return S['n']",
    "class C:\n def m(self, s):\n  self.calls += 1\n  return self.n\nc = C()\nc.calls, c.n = 0, «2|3»\n"
    "f = c.m",
    "class C:\n def m(self):\n  self.calls += 1\n  return self.n\nL = [C()]\nL[0].calls, L[0].n = 0, «2|3»\n"
    "f = lambda s: L[0].m()",
    "MEMO = {(1, 1, 1): «2|3»}" + MEMO,
    "B = [0, «2|3»]\ndef f(s):\n B[0] = 1\n n = sum(B)\n B[0] = 0\n return n",
]


@pytest.fixture
def no_probes(monkeypatch):
    """Few enough that the reading must see the change."""
    monkeypatch.setattr(identity, "MOST_PROBES", 0)


@pytest.mark.parametrize("source", CHANGES)
def test_the_reading_sees_a_change(tmp_path, no_probes, source):
    old, new = versions(source)
    expected = count(load(old), file := tmp_path / "count")
    assert count(load(old), file) == expected
    saved = file.read_bytes()
    with pytest.raises(InputError, match="has changed"):
        count(load(new), file)
    assert file.read_bytes() == saved


@pytest.mark.parametrize(
    "source",
    [
        "«|# a note\n\nUNUSED = 1»\nf = lambda s: 3",
        "def f(«s):|s: tuple) -> int:\n 'Three.'»\n return 3",
        "«|»calls = 0\ndef f(s):\n global calls\n calls += 1\n return 3",
        "«|»def make():\n calls = 0\n def f(s):\n  nonlocal calls\n  calls += 1\n  return 3\n return f\n"
        "f = make()",
        "«|»def f(s):\n f.calls += 1\n return 3\nf.calls = 0",
        "«|»LOG = []\nf = lambda s: LOG.append(s) or 3",
        "«|»SEEN = collections.Counter()\ndef f(s):\n SEEN[len(s)] += 1\n return 3",
        "«|»TICKS = itertools.count()\nf = lambda s: 3 + 0 * next(TICKS)",
        "«|»MEMO = {}" + MEMO,
        "«|»def f(s, memo={}): return memo.setdefault(s, 3)",
        "«|»T = None\ndef f(s):\n global T\n T = T or [lambda: 3]\n return T[0]()",
        "«|»@functools.lru_cache(10)\ndef f(s): return 3",
        "«|»class C:\n calls = 0\n def m(self, s):\n  C.calls += 1\n  self.last = s\n  return 3\nf = C().m",
        "«|»import logging, threading\nL, K = logging.getLogger('x'), threading.Lock()\n"
        "def f(s):\n with K: L.debug(s)\n return 3",
        "D = {str(n): {n, -n} for n in range(300)[::«1|-1»]}\nf = lambda s: 1 + len(D['1'])",
        "D = collections.defaultdict(int, {n: n // 290 for n in range(«300|250»)} | {7: 1})\n"
        "D.update(dict.fromkeys(range(290, 300), 1))\nf = lambda s: 3 + D[s]",
        "«|»T = [0] * 300\nT.append(T)\ndef f(s):\n T[len(s)] += 1\n return 3",
        "D = {«'a': 2, 'b': 3|'b': 3, 'a': 2»}\nf = lambda s: D['a'] + ('c' in D) + D.get('b')",
    ],
)
@pytest.mark.parametrize("is_used", [False, True])
def test_an_unchanged_problem_resumes(tmp_path, source, is_used):
    old, new = map(load, versions(source))
    expected = count(old if is_used else load(versions(source)[0]))
    file = stop(old, tmp_path / "count")
    for problem in old, new, old:
        stop(problem, file)
    assert count(new) == count(new, file) == count(old, file) == expected


def test_states_may_hold_a_puzzle_that_keeps_a_counter(tmp_path):
    def moves(state):
        puzzle, n = state
        puzzle.calls += 1
        return [(puzzle, 3 * n + step) for step in (1, 2, 3)]

    class Puzzle:
        def __init__(self):
            self.calls = 0

    problem = Problem((Puzzle(), 0), moves, lambda state: state[1] >= 40)
    assert count(problem, stop(problem, tmp_path / "count")) == 81


def test_the_message_names_the_place(tmp_path):
    old, new = map(load, versions("C = types.SimpleNamespace(m=1, n=«2|3»)\nf = lambda s: C.n"))
    with pytest.raises(InputError, match=r"<lambda>\.C\.n has changed"):
        count(new, stop(old, tmp_path / "count"))


HIDDEN = "f = lambda s: math.width if s == {} else 3"
"""No reading looks into a library."""


def test_behaviour_shows_what_no_reading_can(tmp_path, monkeypatch):
    problem = load(HIDDEN.format((2, 1, 2)))
    monkeypatch.setattr("math.width", 3, raising=False)
    file = stop(problem, tmp_path / "count")
    monkeypatch.setattr("math.width", 4)
    with pytest.raises(InputError, match="other results for the same states"):
        count(problem, file)


def test_behaviour_along_the_saved_path(tmp_path, monkeypatch, no_probes):
    problem = load(HIDDEN.format((0, 0)))
    monkeypatch.setattr("math.width", 3, raising=False)
    file = stop(problem, tmp_path / "count")
    monkeypatch.setattr("math.width", 4)
    with pytest.raises(InputError, match="on the way to where it stopped"):
        count(problem, file)


def test_probes_call_only_what_the_search_would(tmp_path):
    def moves(n):
        assert n <= 3 or pytest.fail("past the goal, or max_depth")
        return [n + 1]

    assert count(Problem(0, moves, lambda n: n == 4), tmp_path / "goal") == 1
    with pytest.raises(Stopped):
        count(Problem(0, moves, lambda n: False), tmp_path / "depth", max_depth=3)
    with pytest.raises(ZeroDivisionError):
        count(Problem(3, lambda n: [n - 1, 1 // n], lambda n: False), tmp_path / "raises")


def test_a_key_and_a_verbs_own_functions_count():
    def saved(key=None, **functions):
        (known := Identity(Problem(0, lambda n: [], key=key), None, functions)).begin()
        return known, {"version": 3, **known.record()}

    assert saved(abs, by=str)[0].resume(saved(abs, by=str)[1], []) == []
    for other, _ in saved(hex, by=str), saved(abs, by=repr), saved(abs, bound=str), saved(abs):
        with pytest.raises(OtherProblem):
            other.resume(saved(abs, by=str)[1], [])


HOMEBREW = """
import sys
sys.base_prefix = sys.base_exec_prefix = "/opt/homebrew/opt/python"
import _ctypes, heapq, site
from unmaze.compiler.reuse.fingerprint import is_library
from unmaze.runtime.checkpoint.identity.origins import is_installed, is_standard
own = site.getusersitepackages()
print(is_library("heapq"), is_standard(heapq.merge), is_standard(_ctypes), is_installed(own))
"""


def test_libraries_are_known_wherever_they_are_installed():
    assert python("-c", HOMEBREW).stdout.split() == ["True"] * 4


def test_a_file_of_version_2_that_read_the_standard_library_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(identity, "STANDARD_IN_FORMAT_2", ("/opt/homebrew",))
    problem = runpy.run_path(str(STORED / "colours.py"))["problem"]
    file = shutil.copy(STORED / "version-2-homebrew.json", tmp_path)
    whole = unmaze.count(problem, engine="python")
    with pytest.raises(Stopped):
        unmaze.count(problem, engine="python", checkpoint=file, max_nodes=300)
    resumed = unmaze.count(problem, engine="python", checkpoint=file, max_nodes=whole.nodes - 700)
    assert resumed.count == whole.count


@pytest.mark.parametrize("files", [0, 60])
def test_installed_code_is_read(tmp_path, monkeypatch, no_probes, files):
    monkeypatch.setattr(origins, "INSTALLED", (str(tmp_path),))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    (package := tmp_path / "installed").mkdir()
    for n in range(files):
        (package / f"unused{n}.py").touch()
    (package / "__init__.py").write_text(
        "def moves(n):\n    from . import rules\n    return rules.after(n)\n"
    )

    def install(width):
        (package / "rules.py").write_text(f"def after(n):\n    return [n + 1] * {width}\n")
        importlib.invalidate_caches()
        for name in "installed", "installed.rules":
            monkeypatch.setitem(sys.modules, name, None)
            del sys.modules[name]
        return Problem(0, importlib.import_module("installed").moves, lambda n: n == 3)

    assert count(install(2), tmp_path / "count") == count(install(2), tmp_path / "count") == 8
    with pytest.raises(InputError, match="the code of after"):
        count(install(10), tmp_path / "count")


@pytest.mark.parametrize(
    "source",
    [
        "def f(s):\n import settings\n return settings.N",
        "def f(s):\n from settings import N\n return N",
        "import settings\nwidth = lambda module: getattr(module, 'N')\nf = lambda s: width(settings)",
    ],
)
def test_a_modules_values_are_read(tmp_path, monkeypatch, no_probes, source):
    monkeypatch.setitem(sys.modules, "settings", settings := types.ModuleType("settings"))
    settings.N = settings.UNUSED = 2
    count(problem := load(source), tmp_path / "count")
    settings.UNUSED = 3
    assert count(problem, tmp_path / "count") == 32
    settings.N = 3
    with pytest.raises(InputError, match=r"settings\.N has changed"):
        count(problem, tmp_path / "count")


@pytest.mark.parametrize("seed", range(6))
def test_no_node_is_lost_or_repeated_when_children_change_their_order(tmp_path, monkeypatch, seed):
    problem = load("import random\nf = lambda s: (sum(s) + 4) % 5")
    plain = problem.moves

    def moves(state):
        children = plain(state)
        children += children[:1]  # equal children are two nodes
        random.Random(f"{state} {random.order}").shuffle(children)
        return children

    monkeypatch.setattr(identity, "MOST_PROBES", 10)
    problem.moves, rng = moves, random.Random(seed)
    while True:
        monkeypatch.setattr("random.order", rng.random(), raising=False)
        try:
            result = unmaze.count(problem, checkpoint=tmp_path / "count", max_nodes=rng.randint(1, 60))
            break
        except Stopped:
            pass
    whole = unmaze.count(problem)
    assert (result.count, result.nodes) == (whole.count, whole.nodes)


def test_an_order_that_changes_from_call_to_call_is_refused(tmp_path):
    problem = Problem(0, lambda n: random.sample(range(30 * n + 1, 30 * n + 31), 30), lambda n: n > 30)
    with pytest.raises(InputError, match="from call to call"):
        count(problem, stop(problem, tmp_path / "count"))


@pytest.mark.parametrize("seed", "123")
@pytest.mark.slow
def test_a_file_of_version_2_resumes_under_any_hash_seed_and_python(tmp_path, seed):
    """Neither the file nor its problem may ever be made again. It was begun under Python 3.11."""
    file = shutil.copy(STORED / "version-2-words.json", tmp_path)
    before = json.loads(Path(file).read_text())
    assert before["total"] and before["tasks"]
    resumed = python(STORED / "words.py", file, PYTHONHASHSEED=seed)
    assert (resumed.stdout, resumed.stderr) == ("1690 2031\n", "")
