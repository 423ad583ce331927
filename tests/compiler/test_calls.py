"""Recursion, caches and calls back into Python, compiled: exactly Python's results."""

import json
import random

import pytest
from values import check, compare

import unmaze
from unmaze import Problem
from unmaze.compiler import meter
from unmaze.compiler.marshalling import replies
from unmaze.errors import NotCompiled

RECURSIVE = """
from functools import cache, lru_cache, partial, wraps
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
def even(n):
    return n == 0 or odd(n - 1)
def odd(n):
    return n != 0 and even(n - 1)
def backwards(row, done=()):
    return backwards(row[1:], (row[0], *done)) if row else done
def fold(function, row, total):
    return fold(function, row[1:], function(total, row[0])) if row else total
def find(row, wanted, at=0):
    if at < len(row):
        return at if row[at] == wanted else find(row, wanted, at + 1)
def flood(row, start):
    seen, order, steps = set(), [], 0
    def note(cell):
        nonlocal steps, last
        steps += 1
        last = cell
        order.append(cell)
    def visit(cell, step=len(row) % 2 + 1):
        if 0 <= cell < len(row) and cell not in seen and row[cell]:
            seen.add(cell)
            note(cell)
            visit(cell - step)
            visit(cell + step)
    last = None
    visit(start)
    steps *= 10
    visit(0)
    return order, steps, last
def subsets(row):
    if not row:
        yield []
        return
    for rest in subsets(row[1:]):
        yield rest
        yield [row[0]] + rest
class Tree:
    width = 3
    def size(self, n):
        return 1 + sum(self.size(n - k) for k in range(2, self.width + 1) if k <= n)
TREE = Tree()
@cache
def ways(n, row):
    return ways(n - 1, row) % 1000 + ways(n - 2, row) if n > 1 else len(row)
@lru_cache(maxsize=None)
def word(n):
    return (word(n - 1)[0] + word(n - 2)[0][:1], [n]) if n > 1 else ("ab"[n], [])
def inner_cache(n, row, decorator):
    calls = 0
    @decorator
    def best(n):
        nonlocal calls
        calls += 1
        return max(best(n - 1), best(n - 3) + len(row)) if n > 0 else 0
    return best(n), calls
def twice(function):
    @wraps(function)
    def wrapper(*arguments):
        return 2 * function(*arguments)
    return wrapper
@twice
def doubling(n):
    assert n >= 0
    if DEBUG:
        print(n)
    return doubling(n - 1) + 1 if n else 0
DEBUG, cat = False, "".join
"""


def some_rows():
    draw = random.Random(1)
    return [(n % 12, tuple(draw.randrange(4) for _ in range(n % 7))) for n in range(40)]


@pytest.mark.usefixtures("unoptimized")
def test_recursion():
    check(
        """fib(n); even(n); backwards(row); fold(lambda a, b: a * n + b, row, 1); fold(max, row, 0.5);
        find(row, n % 4); flood(row, n % 5); list(subsets(row)); TREE.size(n); ways(n + 80, row);
        word(n + 60); inner_cache(n + 60, row, cache); inner_cache(n, row, lru_cache(2)); doubling(n);
        cat(map(str, row))""",
        "n, row",
        some_rows(),
        RECURSIVE,
    )


def test_deep_recursion_and_errors_are_left_to_python():
    header = """
def down(n):
    return down(n - 1) + 1 if n else 0
def through(n):
    return sum(through(n - 1) for _ in "a") if n else 0
def endless(n):
    return endless(n)
def fails(n):
    return fails(n - 1) if n else 1 // n
"""
    cases = "down(n); through(n); endless(n); fails(n)"
    shares = compare(cases, "n", [(n,) for n in (0, 9, 200, 520, 1100, 10**6)], header)
    assert shares["down(n)"] == 0


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (
            "path.append(n)\n    yield path\n    yield from f(n - 1, path) if n else ()",
            "something that changes",
        ),
        ("return f(n - 1, lambda: path) if n else [0]", "a new function"),
        ("SEEN.append(n)\n    return f(n - 1, path) if n else [0]", "side effect"),
    ],
)
def test_recursion_that_is_refused(body, reason):
    with pytest.raises(NotCompiled, match=reason):
        check("list(f(n, []))", "n", [(3,)], f"SEEN = []\ndef f(n, path):\n    {body}")


def test_a_search_widens_the_integers_of_a_recursive_function():
    def factorial(n):
        return n * factorial(n - 1) if n else 1

    problem = Problem(0, lambda n: [n + 1 + factorial(n) % 101 % 2, n + 3] * (n < 25), lambda n: n >= 25)
    result = unmaze.count(problem, engine="native", workers=2)
    assert (result.count, result.fallback) == (unmaze.count(problem, engine="python").count, None)


PURE = r"""
import hashlib, json, re, statistics, unicodedata, zlib
from fractions import Fraction
PATTERN = re.compile(r"(?P<head>[ab])(c)?")
search = PATTERN.search
def parts(s):
    found = re.split("b", s)
    found.append("!")
    return found
"""


@pytest.mark.usefixtures("unoptimized")
def test_calls_back_into_python():
    draw = random.Random(2)
    rows = [("".join(draw.choices("abcÉ1 ", k=n % 7)), n - 9) for n in range(30)] * 2
    check(
        """hashlib.sha1(("salt" + s).encode()).hexdigest()[:4]; re.sub("a+|é", str(n), s, flags=re.I | re.M);
        [(m.start(), m["head"], m.groups()) for m in re.finditer(PATTERN, s)]; bool(search(s)); parts(s);
        m.group(2, 0) if (m := re.match("(.)(.)", s)) else 0; zlib.crc32(bytes(s, "utf-16")[1:]);
        json.dumps({s: [n, None]}, indent=1); statistics.fmean(k * n for k in range(len(s) + 1));
        Fraction(n, 4) + 1 < len(s); unicodedata.normalize("NFD", s)""",
        "s, n",
        rows,
        PURE,
    )


@pytest.mark.parametrize(
    "call", ["re.sub('a', print, s)", "re.purge()", "hashlib.md5().update(s)", "bytes({len(s), 8})"]
)
def test_what_may_have_an_effect_or_show_an_order_is_not_called_back(call):
    with pytest.raises(NotCompiled):
        check(call, "s", [("a",), ("bc",)], PURE)


@pytest.mark.usefixtures("unoptimized")
def test_a_new_kind_of_result_widens_the_program_and_an_error_is_pythons(monkeypatch):
    monkeypatch.setattr(meter, "PATIENCE_SECONDS", float("inf"))  # or a slow machine goes back to Python

    def moves(n):
        text = "[1.5]" if n == 900 else "null" if n == 901 else "[" if n == 990 else str(n)
        try:
            return [n + 1 + (json.loads(text) == [1.5])] + [n + 60] * (n % 100 == 0)
        except ValueError:
            return [n + 2, n + 3]

    problem = Problem(0, moves, lambda n: n >= 1000)
    result = unmaze.count(problem, engine="native")
    assert (result.count, result.engine) == (unmaze.count(problem, engine="python").count, "native")


@pytest.mark.parametrize("error", [KeyboardInterrupt, TimeoutError])
def test_a_signal_in_a_callback_is_heard(monkeypatch, error):
    errors = [error]

    class Interrupted(replies.Unpickler):
        def load(self):
            if errors:
                raise errors.pop()
            return super().load()

    monkeypatch.setattr(replies, "Unpickler", Interrupted)
    with pytest.raises(error):
        check("re.escape(s)", "s", [("a",), ("bc",)], PURE)
