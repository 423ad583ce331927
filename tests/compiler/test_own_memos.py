"""A memo in the user's own dict compiles if its key determines its results, and nothing else reads it."""

import textwrap

import generated
import pytest
from values import check, refusal

import unmaze
from unmaze import Problem
from unmaze.search import streaming

pytestmark = pytest.mark.usefixtures("unoptimized")

FORMS = """
def returning(n):
    if n in A:
        return A[n]
    if n < 2:
        return n
    A[n] = result = returning(n - 1) + returning(n - 2)
    return result
def filling(row, col, memo={(1, 1): 1000}):
    key = row, col
    if key not in memo:
        if row and col:
            memo[key] = filling(row - 1, col, memo) + filling(row, col - 1, memo=memo)
        else:
            memo[key] = 1
    return memo[key]
def getting(cell):
    row, col = cell
    found = B.get(cell)
    if found is None:
        found = [(row + k, col) for k in range(row) if k != col]
        B[cell] = found
    return len(found), found[:2]
def walrus(n):
    if (found := C.get(n)) is not None:
        return found
    for k in range(2, n):
        if n % k == 0:
            C[n] = False
            return False
    C[n] = found is None
    return C[n]
def memoize(function):
    results = {}
    def wrapper(*arguments):
        try:
            return results[arguments]
        except KeyError:
            results[arguments] = value = function(*arguments)
            return value
    return wrapper
double, square = memoize(lambda n: 2 * n), memoize(lambda n: n * n)
class Maze:
    def __init__(self): self.walls, self.known = [3, 5], {}
    def free(self, n):
        if n in self.known:
            count = self.known[n]
        else:
            count = sum(map(lambda wall: wall > n, self.walls))
            self.known[n] = count
        return count + 1
def twice(n):
    total = 0
    for k in range(n % 4):
        if k not in D: D[k] = k + 1
        if n not in E: E[n] = n * 10
        total += D[k] * E[n]
    return total
A, B, C, D, E, MAZE = {}, {(2, 1): [7]}, {4: None, 2: "even"}, {}, {}, Maze()
"""


def test_each_form_of_memo_compiles_with_its_earlier_entries():
    check(
        """returning(n + 60); filling(n + 12, 14); getting((n, 1)); walrus(n); double(n) + square(n);
        MAZE.free(n); twice(n)""",
        "n",
        [(n,) for n in range(6)],
        FORMS,
    )


PLAIN = "if n not in M: M[n] = n + 1\nreturn M[n]"


@pytest.mark.parametrize(
    "body, call",
    [
        ("if n not in M: M[n] = n + k\nreturn M[n]", "f(n % 2, n)"),
        ("if n not in M: M[n] = n + k\nreturn M[n]", "f(n, 1) + f(n, 2)"),
        ("key = n, k\nk += n\nif key not in M: M[key] = k\nreturn M[key]", "f(n, n % 2)"),
        ("if n in M: return M[n]\nM[n] = n\nreturn n + 1", "f(n, 0)"),
        ("if n in M: return M[n] + 1\nM[n] = n\nreturn n", "f(n, 0)"),
        ("if n in M: return M[n]\nn //= 2\nM[n] = n\nreturn n", "f(n, 0)"),
        ("if n in M: return M[n]\nM[n] = 0\nM[n] = v = n + f(n // 2, 0)\nreturn v", "f(n, 0)"),
        ("if n not in M: M[n] = n; k = 1\nreturn M[n] + k", "f(n, 0)"),
        ("if n not in M: M[n] = [n]\nM[n].append(1)\nreturn len(M[n])", "f(n, 0)"),
        ("if n not in M: M[n] = str(n)\nreturn M[n]", "f(n, 0) + f(n > 0, 0)"),
        ("if n not in M: M[n] = len(M)\nreturn M[n]", "f(n, 0)"),
        ("if n not in M: M[n] = n\nreturn [M[n] for n in (0, n)]", "f(n, 0)"),
        ("assert n < 5, len(M)\n" + PLAIN, "f(n, 0)"),
        ("if n not in M: M[n] = n\nreturn n", "f(n, 0)"),
        ("v = M.get(n)\nif v is None: M[n] = v = n\nreturn n", "f(n, 0)"),
        (PLAIN, "f(n, 0) + bool(M)"),
        (PLAIN, "f(n, 0) + bound_size()"),
        (PLAIN, "f(n, 0) + partial_size()"),
        (PLAIN, "f(n, 0) + (1 if M else 0)"),
        (PLAIN, "f(n, 0) + any(TABLES)"),
        (PLAIN, "f(n, 0) + len(HOLDERS[n % 2].table)"),
        (PLAIN, "f(n, 0) + size(M)"),
        (PLAIN, "f(n, 0) + other(n)"),
    ],
)
def test_what_is_not_just_a_memo_is_refused(body, call):
    header = f"""
import functools
class Holder:
    def __init__(self, table): self.table = table
M = {{}}
TABLES, HOLDERS = [M], [Holder(M), Holder({{}})]
bound_size, partial_size = M.__len__, functools.partial(len, M)
def size(*tables): return len(*tables)
def other(n):
    if n not in M: M[n] = -n
    return M[n]
def f(n, k):
{textwrap.indent(body, "    ")}
"""
    why = refusal(call, "n", [(0,), (1,), (2,)], header)
    assert "fault in unmaze" not in why


SEARCH = """
WAYS, LAST = {5: 0}, 0
def spoil(): WAYS[1] = 2
def ways(n):
    if n not in WAYS:
        WAYS[n] = ways(n - 1) + ways(n // 2) if n > 1 else 1
    return WAYS[n]
def size(): return len(WAYS)
def moves(n):
    EXTRA
    return [2 * n, 2 * n + 1][: 1 + (ways(n % 97) % 5 > 0)] if n < 4096 else []
"""


@pytest.mark.parametrize(
    "verb, extra, engine",
    [
        (unmaze.count, "global LAST; LAST = n; n = LAST if n else print(n)", "native"),
        (unmaze.count, "if n == 2 and ways(1) == 1: print(id(n)); spoil()", "python"),
        (unmaze.explore, "", "native"),
        (unmaze.solutions, "", "native"),
        (unmaze.count, "if isinstance((4000.0 - n) ** 0.5, complex): return [9000] * size()", "python"),
    ],
)
def test_a_search_with_a_memo_that_the_trial_has_begun_to_fill(verb, extra, engine, short_trial, monkeypatch):
    monkeypatch.setattr(streaming, "FIRST_LAP", float("inf"))  # or a slow machine goes back to Python

    def outcome(**how):
        names = generated.load(SEARCH.replace("EXTRA", extra), f"<memo {hash(extra)}>")
        result = verb(Problem(1, names["moves"], lambda n: n >= 4096), **how)
        answer = (
            [*result] if verb is unmaze.solutions else result.count if verb is unmaze.count else result.layers
        )
        return answer, result.engine

    assert outcome() == (outcome(engine="python")[0], engine)
