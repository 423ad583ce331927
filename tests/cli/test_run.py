"""`unmaze run`: a user's own file, from the shell."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from pages import recordings

from unmaze.cli.questions import VERBS

SUMS = """\
from unmaze import Move
N = 4
start = 0
def moves(n):
    return [Move(n + k, 2 * k - 1, f"add {k}") for k in (1, 2) if n + k <= N]
def goal(n):
    return n == N
def maximize(n):
    return -n
if __name__ == "__main__":
    raise SystemExit("not for us")
"""
WALKS = """\
from __future__ import annotations
import dataclasses, steps
N: int = 3
@dataclasses.dataclass(frozen=True)
class Walker:
    taken: int
start = 0
def moves(n):
    return [n + step for step in steps.SIZES]
goal = lambda n: n >= N
"""


@pytest.fixture
def ask(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "steps.py").write_text("SIZES = (1, 1)\n")

    def command(source, *arguments, name="problem.py"):
        file = Path("mine", name)
        file.write_bytes(source if isinstance(source, bytes) else source.encode())
        return run("run", file, *arguments)

    return command


ANSWERS = {
    "first": ("4\n  add 1\n", {"solution": 4, "path": [0, 1, 2, 3, 4], "labels": ["add 1"] * 4}),
    "solutions": ("4\n" * 5, {"solution": 4}),
    "count": ("5\n", {"count": 5}),
    "estimate": ("an estimate", {"count": [5, 5, 5]}),
    "shortest": ("2 moves\n0\nadd 2: 2\nadd 2: 4\n", {"length": 2, "layers": [1, 2, 2]}),
    "count-shortest": ("1\nof 2 moves each\n", {"count": 1, "length": 2}),
    "explore": ("depth  states\n", {"total": 5, "farthest": [3, 4]}),
    "trace": ("step in, depth 0: 0\n", {}),
    "cheapest": ("cost 4, in 4 moves\n0\nadd 1: 1\n", {"cost": 4, "labels": ["add 1"] * 4}),
    "cheapest-paths": ("1\nat a cost of 4 each\n", {"cost": 4, "count": 1, "states": [0, 1, 2, 3, 4]}),
    "distances": ("0 0\n1 1\n", {"distances": {str(n): n for n in range(5)}}),
    "count-paths": ("5\n", {"count": 5}),
    "sample": ("4\n", {"solutions": [4], "count": 5}),
    "best": ("value -4\n4\n", {"value": -4, "solution": 4}),
}


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_as_text_json_and_a_page(ask, verb):
    text, fields = ANSWERS[verb]
    result = ask(SUMS, verb, "--html", "page.html", *["--stats"] * (verb != "trace"))
    assert (result.status, result.err) == (0, "") and result.out.startswith(text)
    assert ("engine: " in result.out) == (verb != "trace") and recordings(
        Path("page.html").read_text("utf-8")
    )
    record = ask(SUMS, verb, "--json").records[-1]
    assert record.items() >= {"status": "done", **fields}.items() and not any(
        name[0] == "_" for name in record
    )


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_with_no_solution_and_at_a_limit(ask, verb):
    is_proof = verb in ("first", "solutions", "shortest", "cheapest", "cheapest-paths", "best", "sample")
    assert ask(SUMS + "goal = lambda n: False", verb).status == is_proof
    result = ask(SUMS, verb, "--set", "N=900", "--max-nodes", 9, "--json", "--html", "page.html")
    assert (result.status, result.records[-1]["reason"]) == (3, "max_nodes") and Path("page.html").exists()


@pytest.mark.parametrize(
    ("more", "command", "printed"),
    [
        ("by = lambda n: n % 2; del goal", "count", "0 8\n1 4\ntotal 12\n"),
        ("target = 1; del goal", "shortest", "1 move\n0\nadd 1: 1\n"),
        ("target = 2; backward = lambda n: [n - 1, n - 2]", "shortest", "1 move\n0\nadd 2: 2\n"),
        ("starts = [0, 3]; del start", "count_paths", "6\n"),
        ("by = 'cost'", "count-paths", "4 1\n5 3\n6 1\ntotal 5\n"),
        ("key = lambda n: min(n, 1)", "distances", "0 0\n1 1\n"),
        ("heuristic = lambda n: N - n", "trace --limit 1", "solution, depth 4, cost 4: 4\n"),
        ("heuristic = len", "trace --search bfs", "solution, depth 2: 4\n"),
        ("heuristic = lambda n: N - n", "cheapest --method ida", "add 1: 4\n"),
        ("from random import seed", "count --estimate", ")\n"),
        ("start = 3", "first --trace", "solution, depth 1: 4\n4\n  add 1\n"),
        ("start = 3", "cheapest-paths --limit 5", "each\n\n3\n4\n"),
        ("minimize = abs; bound = abs; del maximize; start = 4", "best", "value 4\n4\n"),
        ("import unmaze; problem = unmaze.Queens(4)", "solutions --limit 1", "(1, 3, 0, 2)\n"),
        ("start = None; goal = lambda state: True", "first", "None\n"),
        ("start = '\\x1b[2J'; goal = bool", "first", "\\x1b[2J\n"),
        ("moves = lambda n: [n + 1] * 10; N = 5000", "count-paths --engine python", f"1{'0' * 5000}\n"),
    ],
    ids=lambda text: text[:24],
)
def test_arguments_come_from_the_file(ask, more, command, printed):
    result = ask(SUMS + more, *command.split())
    assert result.status == 0 and result.out.endswith(printed)


GRID = """\
start = (0, 0)
def moves(s): return ordered(p for p in [(s[0] + 1, s[1]), (s[0], s[1] + 1)] if max(p) < 4)
"""
KEY = "def key(p): return -sum(p)\n"


@pytest.mark.parametrize(
    "helper",
    [
        "def ordered(ps): return sorted(ps, key=key)",
        "def ordered(ps, by=key): return sorted(ps, key=by)",
        "rank = key\nordered = lambda ps: sorted(ps, key=rank)",
        "class Order:\n    def of(self, ps): return sorted(ps, key=lambda p: key(p))\nordered = Order().of",
        "from orders import key, ordered",
    ],
)
def test_a_helper_called_key_is_not_taken_for_the_key(ask, helper):
    Path("mine", "orders.py").write_text(KEY + "def ordered(ps): return sorted(ps, key=key)")
    source = GRID + KEY + helper
    result = ask(source, "explore")
    assert result.status == 2 and "--use key" in result.err and "--ignore key" in result.err
    assert ask(source, "explore", "--json", "--ignore", "key").records[0]["total"] == 16
    assert ask(source, "explore", "--json", "--use", "key").records[0]["total"] == 7


@pytest.mark.parametrize(
    ("more", "verb", "name"),
    [
        ("target = 1\ngoal = lambda n: n == 4 * target", "shortest", "target"),
        ("target = 1\nN = 4 * target", "shortest", "target"),
        ("for source, target in [(0, 1)]: pass", "shortest", "target"),
        ("for start in range(3): pass", "count", "start"),
        ("backward = lambda n: [n]\nmoves = lambda n: backward(n + 1)", "shortest", "backward"),
        ("heuristic = abs\nmoves = lambda n: [heuristic(n + 1)]", "cheapest", "heuristic"),
        ("bound = 4\ngoal = lambda n: n == bound", "best", "bound"),
        ("by = 1\nmoves = lambda n: [n + by]", "count", "by"),
    ],
)
def test_other_names_that_the_file_uses_itself(ask, more, verb, name):
    result = ask(SUMS + more, verb)
    assert result.status == 2 and f"--ignore {name}" in result.err and "line 1" in result.err
    assert ask(SUMS + more, verb, "--use" if name == "start" else "--ignore", name).status == 0


def test_a_target_that_is_only_a_part_of_a_state_is_refused_even_without_a_goal(ask):
    result = ask(GRID + "ordered = list\ntarget = 6\ndef is_goal(s): return sum(s) == target", "shortest")
    assert result.status == 2 and "line 5" in result.err and "--ignore target" in result.err


@pytest.mark.parametrize(
    ("more", "command", "printed"),
    [
        ("target = 2\ndef goal(n): return n == target", "shortest", "1 move"),
        ("target = 2\nheuristic = lambda n: target - n\ndel goal", "shortest", "1 move"),
        ("def last(n): target = n; return target\ntarget = 2", "shortest", "1 move"),
        ("for key in 'a': print(end=key * 0)\ndef key(n): return n and key(0) + 1", "explore", "2 states"),
        (
            "key = bool\ndef main(): unmaze.Problem(0, moves, key=key)",
            "explore",
            "2 states",
        ),
        (
            "heuristic = lambda n: N - n\ngoal = lambda n: not heuristic(n)",
            "cheapest",
            "the least, if the heur",
        ),
        (
            "bound = lambda n: maximize(n)\nif __name__ == '__main__': bound(0)",
            "best",
            "value -4",
        ),
        ("starts = [0, 3]", "count --ignore start", "6"),
        ("problem = 'a title'", "count --ignore problem", "5"),
    ],
)
def test_names_that_leave_no_doubt(ask, more, command, printed):
    assert printed in ask(SUMS + more, *command.split()).out


@pytest.mark.parametrize(("score", "text"), [("Fraction(n, 3)", "4/3"), ("Decimal('0.10') * n", "0.40")])
def test_fractions_and_decimals_are_printed_exactly(ask, score, text):
    source = (
        f"{SUMS}from decimal import Decimal\nfrom fractions import Fraction\nmaximize = lambda n: {score}\n"
    )
    assert ask(source, "best", "--html", "page.html").out.startswith(f"value {text}\n")
    assert ask(source, "best", "--json").records[0]["value"] == text


def test_no_input_is_written_over(ask):
    for flag, name in ("--html", "steps.py"), ("--checkpoint", "steps.py"), ("--checkpoint", "problem.py"):
        assert ask(WALKS, "count", flag, Path("mine", name)).status == 2
        assert Path("mine", "steps.py").read_text() == "SIZES = (1, 1)\n"
        assert Path("mine", "problem.py").read_text() == WALKS
    assert ask(WALKS, "count", "--html", "page").status == ask(WALKS, "count", "--html", "page").status == 0


def test_a_stop_gives_the_best_so_far(ask):
    arguments = SUMS, "best", "--set", "N=40", "--max-nodes", 100
    assert ask(*arguments).out.startswith("value -40, not proved the best\n40\n")
    best = ask(*arguments, "--json").records[0]["partial"]["best"]
    assert (best["value"], best["optimal"]) == (-40, False)


@pytest.mark.parametrize(
    ("source", "command", "words"),
    [
        (
            "start = 0",
            "count",
            "has no moves, no goal: count needs problem, or start (or starts), moves and goal",
        ),
        ("", "explore", "has no start or starts, no moves: explore needs"),
        (SUMS + "del maximize", "best", "has no maximize or minimize"),
        ("problem = 3", "count", "problem must be"),
        (SUMS + "moves = lambda n: None", "count", "moves must give states"),
        (SUMS + "key = abs", "solutions", "cannot use a key"),
        (SUMS, "count --ignore kye", "it has no 'kye'"),
        (SUMS, "count --ignore goal --use goal", "not both"),
        (SUMS + "import unmaze; problem = unmaze.Queens(4)", "count --use goal", "needs --ignore problem"),
        (SUMS, "cuont", "VERB must be one of first,"),
        (SUMS, "count --limit 3", "--limit goes with solutions"),
        (SUMS, "count --seed 3", "--seed goes with"),
        (SUMS, "first --checkpoint file", "cannot honour"),
        (SUMS, "count --html mine/problem.py", "write over"),
        (SUMS, "count --set N", "NAME=VALUE"),
        (SUMS, "count --set M=3", "no such constant. It assigns to N, start"),
        (SUMS, "count --set N=1O", "not a Python literal"),
        (SUMS + "N = N + 1", "count --set N=3", "no constant"),
        (SUMS + "    M = 1", "count --set M=3", "a block that is not run"),
        (SUMS.encode("utf-16"), "count", "save it as UTF-8"),
        (SUMS.encode() + b"# caf\xe9", "count", "save it as UTF-8"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_input_is_named(ask, source, command, words):
    result = ask(source, *command.split())
    assert (result.status, result.out) == (2, "") and words in result.err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("goal = lambda n: 1 // (n - 3)  > 1", "ZeroDivisionError"),
        ("goal = lambda n: __import__('json').loads('{')", "JSONDecodeError"),
        ("goal = lambda n: next(iter(()))", "StopIteration"),
        ("import nowhere", "ModuleNotFoundError"),
        ("import unmaze; unmaze.Queens(-1)", "must be at least"),
        ("open('missing')", "FileNotFoundError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("def (:", "SyntaxError"),
    ],
)
def test_an_error_shows_the_users_lines_and_no_others(ask, line, words):
    for verb in "count", "cheapest", "trace":
        result = ask(SUMS + line, verb)
        [place] = [shown for shown in result.err.splitlines() if shown.startswith("  File")]
        assert (
            result.status == 2
            and 'problem.py", line 12' in place
            and line in result.err
            and words in result.err
        )


@pytest.mark.parametrize(
    ("constants", "setting", "value"),
    [
        ("A = int(missing)", "A=2", 2),
        ("B, A = 1, 1", "A=(1, -2)", [1, -2]),
        ("A = B = 1; A = [A, B]", "B=2", [1, 2]),
        ("try:\n    A = int('')\nexcept ValueError:\n    A = 1", "A=2", 2),
        ("B, A = 1, 'Arad'", "A=Rimnicu Vilcea", "Rimnicu Vilcea"),
        ("A = 'abc'", "A=123", "123"),
        ("A = []\nA.append(2)", "A=[1]", [1, 2]),
        ("B = 1\nimport neighbour\nA = neighbour.TWICE", "B=2", 4),
    ],
)
def test_set_replaces_a_constant_before_the_rest_is_run(ask, constants, setting, value):
    Path("mine", "neighbour.py").write_text("from problem import B\nTWICE = 2 * B\n")
    source = f"{constants}\nstart, moves, goal = A, list, bool\nprint('noise')"
    assert ask(source, "first", "--set", setting, "--json").records[0]["solution"] == value


def test_a_file_with_a_setting_compiles_and_a_checkpoint_notices_another(ask):
    windows = b"\xef\xbb\xbf" + WALKS.replace("    ", "\t").replace("\n", "\r\n").encode()
    result = ask(windows, "count", "--set", "N=12", "--engine", "native", "--json", name="my walks")
    assert (result.records[0]["count"], result.records[0]["fallback"]) == (4096, None)
    saving = "count", "--checkpoint", "saved"
    assert ask(WALKS, *saving, "--set", "N=10", "--max-nodes", 500).status == 3
    assert "N has changed" in ask(WALKS, *saving, "--set", "N=11").err
    assert ask(WALKS, *saving, "--set", "N=10").out == "1024\n"


def test_no_solution_is_lost_when_compiled_code_takes_over(ask, compile_after):
    compile_after(0)
    source = "start, moves, goal = 1, lambda n: [2 * n, 2 * n + 1], lambda n: n >= 2048"
    *listed, _, _, _, engine = ask(source, "solutions", "--stats").out.splitlines()
    assert ([*map(int, listed)], engine) == ([*range(2048, 4096)], "engine: native")


def test_any_state_becomes_json(ask):
    source = WALKS + "import enum\nC = enum.Enum('C', 'RED')\ngoal = bool\n"
    source += "start = (Walker(1), frozenset('ba'), C.RED, 1j)\nby = lambda state: state[0:1]"
    assert ask(source, "first", "--json").records[0]["solution"] == [{"taken": 1}, ["a", "b"], "RED", "1j"]
    assert ask(source, "count", "--json").records[0]["counts"] == {'[{"taken": 1}]': 1}
    alike = "starts, moves, goal, by = [1, '1'], list, bool, lambda state: state"
    assert sorted(ask(alike, "count", "--json").records[0]["counts"], key=repr) == [["1", 1], [1, 1]]


def test_a_file_may_be_piped_in_or_have_the_name_of_a_module(ask):
    assert ask(WALKS, "count", name="random.py").out == "8\n" and hasattr(sys.modules["random"], "Random")
    command = [sys.executable, "-P", "-m", "unmaze", "run", "-", "count", "--json"]
    assert (
        json.loads(subprocess.run(command, input=SUMS, capture_output=True, text=True).stdout)["count"] == 5
    )
