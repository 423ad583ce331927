"""A user's functions as machine code: the answer is always Python's."""

import ast
import functools
import itertools
import math
import runpy
import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import generated
import pytest
from checkers import python
from processes import send, started

import unmaze
from unmaze import InputError, Problem
from unmaze.runtime.memory import address_space_left

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")

EXAMPLES = Path(__file__).parents[2] / "examples" / "problems"


def answers(problem, engine):
    """Everything that the verbs say, as text, so that True is not 1."""
    census = unmaze.explore(problem, engine=engine)
    results = [census, unmaze.shortest(problem, engine=engine), unmaze.count_shortest(problem, engine=engine)]
    facts = [census.layers, census.farthest, results[1].path, results[2].count]
    if problem.key is None:
        results += [unmaze.count(problem, engine=engine), unmaze.first(problem, engine=engine)]
        facts += [
            results[3].count,
            results[3].nodes,
            results[4].path,
            list(unmaze.solutions(problem, engine=engine)),
        ]
    return repr(facts), {(result.engine, result.fallback) for result in results}


def assert_compiles(*parts, **key):
    problem = Problem(*parts, **key)
    assert answers(problem, "native") == (answers(problem, "python")[0], {("native", None)})


@pytest.mark.parametrize("check", [generated.check_function, generated.check_problem])
def test_random_programs(check, request):
    verdicts = [*map(check, range(3))]
    request.getfixturevalue("unoptimized")
    verdicts += map(check, range(3, 20))
    assert verdicts.count("compiled") >= 15


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.py")), ids=lambda file: file.stem)
@pytest.mark.slow
def test_examples_give_their_stated_answers(file, run):
    verb, stated = ast.get_docstring(ast.parse(file.read_text())).splitlines()[0].split(". ")[-1].split(": ")
    [result] = run("run", file, verb, "--engine", "native", "--json").records
    field = {"shortest": "length", "explore": "total", "cheapest": "cost", "best": "value"}.get(verb, "count")
    assert (int(result[field]), result["fallback"]) == (int(stated.split()[0].rstrip(".")), None)


class Walker(NamedTuple):
    x: int
    y: int = 0
    tired: bool = False

    def step(self, dx, dy):
        return Walker(self.x + dx, y=self.y + dy, tired=not self.tired)

    @property
    def distance(self):
        return self.x + self.y


@pytest.mark.usefixtures("unoptimized")
def test_named_tuples_keep_their_class():
    assert_compiles(Walker(0), lambda w: [w.step(1, 0), w.step(0, 1)] * (w.distance < 4), lambda w: w.x == 3)


@pytest.mark.usefixtures("unoptimized")
def test_true_is_not_1_in_a_state_but_is_in_a_key():
    assert_compiles(
        (0, 0), lambda s: [(s[0] + 1, True), (s[0] + 1, 1)] if s[0] < 3 else (), lambda s: s[0] == 3
    )


@pytest.mark.usefixtures("unoptimized")
def test_none_strings_and_nesting():
    def moves(state):
        last, text, piles = state
        for at, pile in enumerate(piles):
            if pile and at != last:
                yield at, text + "\u00e9\U0001f600"[at % 2], (*piles[:at], pile[1:], *piles[at + 1 :])

    assert_compiles((None, "", ((1, -2), (3,), (4, 5))), moves, lambda state: not any(state[2]))


@pytest.mark.usefixtures("unoptimized")
def test_a_state_with_no_bits():
    assert_compiles((), lambda state: [], lambda state: True)
    assert_compiles(None, lambda state: (), lambda state: False)


def test_bitboards_use_bit_63():
    def moves(board):
        return [after for after in ((board << 8) & 0xFFFFFFFFFFFFFFFF, board << 1 & 2**64 - 1) if after]

    assert_compiles(1 << 44, moves, lambda board: board >> 63)


@pytest.mark.usefixtures("unoptimized")
def test_numbers_that_outgrow_their_fields_late():
    def moves(state):
        depth, number, items = state
        return [(depth + 1, number * -81 + k, items + (depth,) * k) for k in range(2) if depth < 14]

    assert_compiles((0, 1, ()), moves, lambda state: state[0] == 14 and state[1] % 99 == 0)


@pytest.mark.usefixtures("unoptimized")
def test_lengths_that_change_late():
    assert_compiles(
        tuple(range(10)), lambda t: [(*t[1:], 20)[: 9 + (t[0] < 5)]] * (t[0] < 9), lambda t: t[0] > 8
    )


@pytest.mark.usefixtures("unoptimized")
def test_rows_of_many_words_whose_items_outgrow_their_field():
    assert_compiles(
        tuple(range(-40, 40, 3)),
        lambda t: [(*t[1:], t[-2] * -3)] * (abs(t[-1]) < 2**61),
        lambda t: t[0] > 2**40,
    )


def test_a_state_with_very_many_children():
    assert_compiles(0, lambda n: range(1, 200_000) if n == 0 else [], lambda n: n % 50_000 == 7)


@pytest.mark.usefixtures("unoptimized")
def test_keys():
    def moves(tokens):
        for at, place in enumerate(tokens):
            if (place + 1) % 30 not in tokens:
                yield (*tokens[:at], (place + 1) % 30, *tokens[at + 1 :])

    assert_compiles((2, 1, 0), moves, lambda t: sum(t) == 70, key=lambda t: tuple(sorted(t)))
    assert_compiles((2, 1, 0), moves, lambda t: sum(t) == 70, key=lambda t: tuple(p << 40 for p in sorted(t)))


def test_counts_of_paths_outgrow_a_word():
    grid = Problem((0, 0), lambda p: [(p[0] + 1, p[1]), (p[0], p[1] + 1)], lambda p: p == (60, 60))
    assert unmaze.count_shortest(grid, engine="native").count == math.comb(120, 60)


def test_lists_as_states_of_a_tree():
    problem = Problem([], lambda path: [[*path, n] for n in range(4) if n not in path], lambda p: len(p) == 4)
    assert list(unmaze.solutions(problem, engine="native")) == [
        [*p] for p in itertools.permutations(range(4))
    ]


def test_a_copy_of_a_list_of_lists_may_be_changed_but_not_the_state_itself():
    def moves(grid):
        for at in range(2):
            after = [row[:] for row in grid]
            after[at][0] += 1
            yield after

    problem = Problem([[0], [0]], moves, lambda grid: grid[0][0] + grid[1][0] == 3)
    assert list(unmaze.solutions(problem, engine="native")) == list(
        unmaze.solutions(problem, engine="python")
    )
    with pytest.raises(InputError, match="side effect"):
        unmaze.count(Problem([[0]], lambda grid: [grid[:][0].append(1)], bool), engine="native")


@pytest.mark.slow
def test_a_hundred_thousand_steps_deep():
    line = Problem(0, lambda n: [n + 1], lambda n: n == 100_000)
    for verb in unmaze.first, unmaze.shortest:
        assert verb(line, engine="native").path == list(range(100_001))


class Board:
    def __init__(self, size):
        self.size, self.steps = size, defaultdict(list, {n: [1, n + 2] for n in range(size)})

    def moves(self, n):
        return [n + step for step in self.steps[n] if n + step < self.size]


@functools.cache
def divides(divisor, n, *, above=0):
    return n > above and n % divisor == 0


@pytest.mark.usefixtures("unoptimized")
def test_methods_partials_and_cached_helpers():
    assert_compiles(0, Board(12).moves, functools.partial(divides, 5, above=6))


@pytest.mark.usefixtures("unoptimized")
def test_two_lambdas_on_a_line():
    assert_compiles(0, *[lambda n: [n + 1, n + 2] * (n < 9), lambda n: [n + 1, n + 2] * (n == 9)])


def test_globals_are_read_afresh():
    names = generated.load("N = 3\nmoves = lambda n: [n + 1] * 2\ngoal = lambda n: n == N\n", "<cell>")
    problem = Problem(0, names["moves"], names["goal"])
    for names["N"] in 3, 5:
        assert unmaze.count(problem, engine="native").count == 2 ** names["N"]


@pytest.mark.usefixtures("unoptimized")
def test_big_integers_are_deoptimized_and_explained():
    def moves(state):
        depth, number = state
        return [(depth + 1, number * 10**40 + k) for k in range(2) if depth < 12]

    problem = Problem((0, 1), moves, lambda state: state[0] == 12 and state[1] % 7 == 0)
    assert answers(problem, "native")[0] == answers(problem, "python")[0]
    for verb in unmaze.count, unmaze.explore:
        assert (
            f"line {moves.__code__.co_firstlineno + 2}: a big integer"
            in verb(problem, engine="native").fallback
        )


def test_a_rare_big_integer_costs_only_its_subtree():
    problem = Problem(
        1, lambda n: [2 * n, 2 * n + 1] * (n < 2**17), lambda n: (n**20 if n == 2**17 + 5 else n) % 3 == 1
    )
    result = unmaze.count(problem, engine="native")
    assert (result.count, result.fallback) == (unmaze.count(problem, engine="python").count, None)


CALLS = [0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("CALLS[0] += 1", "side effect"),
        ("CALLS.append(n)", "side effect"),
        ("global N; N = n", "side effect"),
        ("print(end='')", "side effect"),
        ("n = n + 10**500", "big integer"),
        ("n = [v for v in {n, 3}][0]", "order"),
        ("n = MISSING", "not defined"),
    ],
)
def test_what_does_not_compile_is_named_with_its_line(line, message):
    names = generated.load(f"CALLS = [0]\ndef moves(n):\n    {line}\n    yield n + 1\n", "<cell 7>")
    with pytest.raises(InputError, match=f"<cell 7>, line 3: .*{message}"):
        unmaze.count(Problem(0, names["moves"], lambda n: n > 3), engine="native")


def test_a_side_effect_happens_once_for_each_node(compile_after):
    def goal(n):
        CALLS[0] += 1
        time.sleep(0.001)
        return n >= 128

    compile_after(0)
    result = unmaze.count(Problem(1, lambda n: [2 * n, 2 * n + 1], goal))
    assert (result.count, result.engine, CALLS) == (128, "python", [255])
    assert f"{__file__}, line {goal.__code__.co_firstlineno + 1}" in result.fallback


def test_source_that_is_missing_or_newer_is_not_trusted(tmp_path):
    (file := tmp_path / "problem.py").write_text("def moves(n):\n    return [n + 1] * 2\n")
    problem = Problem(0, runpy.run_path(str(file))["moves"], lambda n: n == 3)
    assert unmaze.count(problem, engine="native").count == 8
    file.write_text("def moves(n):\n    return [n + 1] * 3  # edited\n")
    with pytest.raises(InputError, match="not what its source now says"):
        unmaze.count(problem, engine="native")
    with pytest.raises(InputError, match="cannot be found"):
        unmaze.count(Problem(0, eval("lambda n: []"), bool), engine="native")


@pytest.mark.slow
def test_a_script_compiles_without_numba(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import math, sys, unmaze\n"
        "problem = unmaze.Problem(1, lambda n: [2 * n, 2 * n + math.gcd(n, 1)], lambda n: n >= 2**23)\n"
        "result = unmaze.count(problem)\n"
        "print(result.count, result.engine, 'numba' in sys.modules)\n"
    )
    assert python(script).stdout == f"{2**23} native False\n"


def test_code_is_freed_safely_from_a_reference_cycle(tmp_path):
    """An exception that is kept holds its frames, and so the search, in a cycle."""
    (script := tmp_path / "script.py").write_text(
        "import gc, unmaze\n"
        "def fail():\n"
        "    try:\n"
        "        unmaze.count(unmaze.Problem(0, lambda n: [n + 1], bool), engine='native', max_nodes=1)\n"
        "    except unmaze.Stopped as stop:\n"
        "        kept = stop\n"
        "for _ in range(3):\n"
        "    fail()\n"
        "    print(gc.collect() > 0)\n"
    )
    assert python(script, MALLOC_PERTURB_="85").stdout.split() == ["True"] * 3


@pytest.mark.parametrize("body", ["while n >= 0: n ^= 1", "n = sum(v & 1 for v in range(10**15))"])
@pytest.mark.parametrize("verb", ["count", "explore"])
@pytest.mark.slow
def test_an_endless_function_hears_ctrl_c(tmp_path, verb, body):
    (script := tmp_path / "script.py").write_text(
        f"import unmaze\ndef moves(n):\n    {body}\n    return []\nprint(flush=True)\n"
        f"unmaze.{verb}(unmaze.Problem(0, moves, bool), engine='native')\n"
    )
    with started([sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(1.5)
        send(process, signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]


@pytest.mark.parametrize(
    ("expression", "error"), [("len((n,) * 2**61)", MemoryError), ("(n,)[n + 10**9]", IndexError)]
)
def test_a_wrong_function_raises_and_does_not_crash(expression, error):
    if error is MemoryError and address_space_left() < math.inf:
        pytest.skip("under `ulimit -v`, a MemoryError stops the search")
    names = generated.load(f"def moves(n):\n    return [{expression}]\n", "<wrong>")
    for verb in unmaze.count, unmaze.explore:
        with pytest.raises(error):
            verb(Problem(0, names["moves"], bool), engine="native")
