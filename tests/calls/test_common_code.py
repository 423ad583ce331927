"""Idioms of public programs that only a whole call compiles."""

import pytest
from transparent import check, compare

pytestmark = pytest.mark.usefixtures("unoptimized")


def test_bytearrays_and_bytes():
    source = """
        def f(n, text):
            sieve = bytearray([1]) * n
            sieve[0] = sieve[1] = False
            for p in range(2, 6):
                sieve[p * p :: p] = bytes(len(range(p * p, n, p)))
            board, empty = bytearray(text), bytearray()
            board[0], board[-1] = text[-1], board[0]
            board[1] += 1
            empty.append(255)
            copy, seen = board.copy(), {bytes(board), text, bytes(board[:])}
            tests = copy == board, board == text, 0 in bytearray(2), bool(empty), isinstance(copy, bytearray)
            found = sieve.count(1), sieve.index(1), sum(sieve[5:]), len(seen), [*enumerate(empty)]
            return board, board, copy, empty, seen, tests, found, text[1:], str(n).encode()
    """
    assert check(source, "f(30, b'ab\\xff')")[6][:2] == (10, 2)


@pytest.mark.parametrize("statement", ["b[n] = 1", "b[0] = 254 + n", "b[::n] = b''", "b = bytes(b)[n]"])
def test_a_misuse_of_a_bytearray_is_left_to_python(statement):
    assert (
        compare(f"def f(n):\n    b = bytearray(2)\n    {statement}\n    return b", "f(2)").engine == "python"
    )


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_is_on_numbers():
    source = "from math import inf\ndef f(n, m, x):\n    return n is m, n is not 0, x is inf"
    assert check(source, "f(0, 0, 1.5)", "f(256, 256, -inf)", "f(1000, 1001, 0.0)") == (False, True, False)
    for call in "f(257, int('257'), 0.5)", "f(1, 2, float('inf'))":
        assert compare(source, call).engine == "python"


def test_an_attribute_that_only_another_containers_items_lack():
    source = """
        class Node:
            def __init__(self, rank): self.rank = rank
            def __lt__(self, other): return self.rank < other.rank
        def f(n):
            items = [Node(2), Node(n)] if n else [(2,), (1,)]
            return min(items)
    """
    assert check(source, "f(1)").rank == 1


def test_is_on_strings_that_differ():
    source = "GONE = '<gone>'\ndef f(task):\n    return task is GONE, task is not GONE"
    assert check(source, "f('<here>')") == (False, True)
    assert "two equal strings" in compare(source, "f(GONE)", "f(GONE.lower())").reason


def test_cmp_to_key_makes_the_same_comparisons():
    source = """
        from functools import cmp_to_key
        def f(items, m):
            def compare(a, b):
                print(a, b)
                return a % m - b % m
            key = cmp_to_key(compare)
            return sorted(items, key=key, reverse=True), max(items, key=key), key(1) == key(4), key(1).obj
        def g():
            return cmp_to_key(max)(1)
    """
    assert check(source, "f([5, 3, 8, 1, 9, 4], 3)")[2:] == (True, 1)
    assert compare(source, "g()").engine == "refused"


def test_a_maxlen_that_is_not_a_constant():
    source = """
        from collections import deque
        def f(sizes):
            queues = [deque(range(3), size) for size in sizes]
            for queue in queues:
                queue.append(7)
                queue.appendleft(8)
            print(queues[-1].maxlen)
            return queues, queues[0].copy()
    """
    assert check(source, "f([2, 0, 9])")[1].maxlen == 2
    assert compare(source, "f([-1])", "f([2**62, 2**63])").engine == "python"
