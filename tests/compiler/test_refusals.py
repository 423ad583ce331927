"""What a user reads when code is left to Python."""

import re
import sys

import generated
import pytest

import unmaze
from unmaze import InputError, Problem

SOURCE = """\
import math, time
from random import choice as pick
CALLS, LOG, NUMBERS = 0, [], [1.0, math.nan]
def helper(n):
    LOG.append(n)
    return n
def moves(n):
    global CALLS
    CALLS += 1
    step = pick([1, 2])
    total = f"{step + n:{step}}".strip() * 2
    for k in range(step):
        with open("log") as file:
            print(total, file.name)
        yield helper(k) + n
def goal(n):
    return time.time() > n or "é" < NUMBERS[n]
"""


def refusal(source, name="<cell 7>"):
    names = generated.load(source, name)
    with pytest.raises(InputError) as caught:
        unmaze.count(Problem(0, names["moves"], names.get("goal", bool)), engine="native")
    return str(caught.value).removeprefix("this problem does not compile: ")


def test_every_reason_is_given_as_written_and_none_that_follows_from_another():
    text = refusal(SOURCE)
    assert re.findall(r"^<cell 7>, line (.*)", text, re.MULTILINE) == [
        "5: a side effect: this changes `LOG`, a global or a state, and not a copy of it",
        "9: a side effect: this assigns to CALLS, which outlives the call",
        "10: a call to pick, which is Random.choice",
        "13: this `with` statement",
        "14: a side effect: a call to print",
        "17: a call to time.time",
        "17: a NaN",
    ]
    assert text.splitlines()[-3:] == [
        '    return time.time() > n or "é" < NUMBERS[n]',
        "                                    ^^^^^^^^^^",
        "    Use None, or math.inf.",
    ]
    assert "draw the numbers before the search" in text


def test_a_package_is_blamed_at_the_users_call(tmp_path):
    (tmp_path / "site-packages").mkdir()
    (file := tmp_path / "site-packages" / "graphs.py").write_text("def near(n):\n    return [id(n)]\n")
    text = refusal(f"import runpy\nnear = runpy.run_path({str(file)!r})['near']\nmoves = lambda n: near(n)\n")
    assert text.startswith(
        f"<cell 7>, line 3: `near(n)` leads to {file}, line 2, where there is a call to id"
    )


def test_an_effect_after_a_handler_that_python_would_run_is_refused():
    source = "def moves(n):\n try: return [1 // n]\n except ArithmeticError as e: str(e)\n print(n)\n"
    assert "line 4: what may be a side effect" in refusal(source)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such file name")
def test_a_users_text_stays_text(tmp_path, run):
    text = "start = 0\ngoal = bool\ndef moves(n):\n    return [id('\x1b[2J[red]\u202e'), id(n)]\n"
    (file := tmp_path / "a\x1b[1m\nb.py").write_text(text, "utf-8")
    lines = run("run", file, "count", "--engine", "native").err.split("\n")
    assert all(line.isprintable() for line in lines)
    assert lines[0].endswith(r"a\x1b[1m\nb.py, line 4: a call to id")
    assert lines[1:3] == [r"    return [id('\x1b[2J[red]\u202e'), id(n)]", " " * 12 + "^" * 24]
