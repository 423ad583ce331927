"""NumPy's arrays as boards and vectors, compiled: exactly NumPy's results."""

import copy
import itertools

import numpy as np
import pytest
from values import check, compare, refusal

import unmaze

pytestmark = pytest.mark.usefixtures("unoptimized")

ROWS = [*itertools.product(range(-1, 4), [(2, 0), (-3, 100)])]
HEADER = """
import copy, functools
A = np.array([[3, 0, 2], [1, 0, 100]], np.int8)
F = A.T / 4
def changed(n, t):
    board = copy.deepcopy(A)
    row = board[1]
    row[n % 3] = t[0]; board[0, 1:] = board[0, :2]; board[:, 0] -= 1; board.T[2] = t
    line = np.arange(4)
    line.reshape(2, -1)[1] = n
    return board, line
def aliased(n):
    board = A.copy()
    boards = copy.deepcopy([board, board])
    boards[0][0, 0] = n
    return boards
def through_a_view(n):
    board = A.copy()
    line = board.ravel()
    board[0, 0] = n
    return line
def in_a_loop(t):
    board = np.zeros(1)
    for x in {*t, 7}: board[0] = x
    return board
def either(n):
    board = A if n else A.copy()
    board[0, 0] = board[0, 0]
    return board
def spoil(n): A[0, 0] = n
@functools.cache
def blank(n): return np.zeros(n)
"""


def test_arrays_that_the_search_makes():
    check(
        """
        np.array([t, (n, 1)]), np.array(t, float), np.zeros((n + 1, 2), bool), np.full(2, n / 2);
        changed(n, t), A[0, 2] - A;
        A.flatten(), A.reshape(-1, 2), np.array(t) + A[:, 1], n - F, F * n, (A > n) & ~(A == 3), A[:, 1] != t;
        np.where(A == n), np.argwhere(F.T[0]), np.count_nonzero(A - n), np.abs(A // 2 - n).sum();
        (A < n).sum(), +F;
        np.argmin(A[:, n % 3] != 0), F.argmax(), np.array_equal(A[:, 1], [n, 0]), np.max(t);
        bool(A[:1, 0] == n);
        F.tobytes(), (A > n).tobytes(), len({(A[:, 1] + n).tobytes(), b'\\1\\1', ('\\0' * n).encode()})
        """,
        "n, t",
        ROWS,
        HEADER,
    )


PICKING = """
C = np.arange(24).reshape(2, 3, 4)
TANGENTS = np.tan(np.arange(99.0)) ** 5
GRID = np.array([list("a#c"), list("#.b")])
def marked(n):
    grid = GRID.copy()
    grid[0, n], grid[grid == "#"] = "x", GRID[1, n]
    return grid, "+" + grid[0, n], "".join(grid.reshape(-1)), str(grid), grid[1, n] in {".": 0}
def put(index, value):
    board = A.copy()
    board[index] = value
    return board
"""


def test_indices_axes_and_broadcasting():
    check(
        """
        A[:, [n, 0]], A[A > n], C[n % 2, :, [[0], [n]]], C[:, n % 3, [0, n]], F[None, n % 3];
        put(A > n, n / 2), put(([0, 1], [n % 3, 0]), t), put(slice(None), [n, 0, 1]);
        C.sum(n % 3), A.min(axis=n % 2, keepdims=True), F.sum(), TANGENTS[n::3][::-1].sum(), np.dot(t, A);
        np.where(A > n, A[0], 0.5), np.maximum(A[:, :1], A[1]), np.append(A, n), np.vstack((t, F));
        np.roll(C, n, 1), np.rot90(A, n), np.delete(A, n % 3, 1), np.unique(A // 2), str(C[0] - 3 * n);
        marked(n), str(-np.arange(3) * 1.0)
        """,
        "n, t",
        [row for row in ROWS if row[0] < 3],
        HEADER + PICKING,
    )


def test_what_would_differ_is_left_to_numpy():
    cases = """
        A * t[1]; A + A[:n]; np.array([t, t[:n]]); np.array(t[:n]); np.array(t, np.uint8); A.reshape(n, -1);
        put([0, n], [[1], [2]]); (F / 7).sum(n)"""
    compare(
        f"{cases}; aliased(n); through_a_view(n); in_a_loop(t); either(n); t in A[0, :n]",
        "n, t",
        ROWS,
        HEADER + PICKING,
    )


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("spoil(n)", "side effect"),
        ("blank(n)", "share"),
        ("F.prod()", "prod"),
        ("np.array([n, True])", "dtype"),
        ("np.zeros(range(n))", "shape"),
        ("np.reshape(t, 1, 2)", "form"),
    ],
)
def test_refusals(call, reason):
    assert reason in refusal(call, "n, t", ROWS, HEADER)


def slide(board):
    rows, columns = np.where(board == 0)
    blank = np.array([rows[0], columns[0]])
    for step in (0, 1), (1, 0), (0, -1), (-1, 0):
        to = blank + step
        if (to >= 0).all() and (to < board.shape).all():
            after = copy.copy(board)
            after[tuple(blank)], after[tuple(to)] = board[tuple(to)], 0
            yield after


def test_an_array_as_a_state():
    start = np.arange(6, dtype=np.uint8).reshape(2, 3)
    goal = np.array([[3, 4, 5], [0, 1, 2]])
    problem = unmaze.Problem(start, slide, lambda b: np.array_equal(b, goal), key=lambda b: b.tobytes())
    python, native = (unmaze.shortest(problem, engine=engine) for engine in ("python", "native"))
    assert (repr(native.path), native.layers, native.fallback) == (repr(python.path), python.layers, None)
    assert unmaze.distances(problem, engine="native")[python.path[-1]] == python.length


def test_a_step_of_zero_is_numpys_error():
    compare("caught(ValueError, lambda: len(np.arange(1, 5, n)))", "n, t", ROWS)


def test_a_dtype_that_numpy_cannot_read_is_no_fault_of_the_compiler():
    assert "fault" not in refusal(r"np.array(t, '\ud800')", "n, t", ROWS, HEADER)
