"""The heap of whole calls, and its collector."""

import pytest
from transparent import check, compare

from unmaze.calls import machine

pytestmark = pytest.mark.usefixtures("unoptimized")

CHURN = """
    import copy
    from collections import deque

    class Node:
        def __init__(self, label, parent):
            self.label, self.parent = label, parent

    def grow(depth, path):
        if depth == 0:
            return len(path)
        return sum(grow(depth - 1, path[1:] + (depth, turn)) + path[-1] for turn in range(2))

    def main(count):
        table, queue, node, total, rows = {}, deque(), None, 0, []
        pairs = []
        for i in range(count):
            table[str(i % 97) * (i % 9)] = [i] * (i * 37 % 700)
            queue.append(tuple(range(i % 50)))
            node = Node([i], node if i % 40 else None)
            if len(queue) > 20:
                for item in reversed(queue.popleft()[1:]):
                    total += item + len([item] * 3)
            pairs = pairs[-9:] + [(i, str(i) if i % 2 else None)]
            rows = copy.deepcopy(rows[-5:]) + [[i, total]]
        while node is not None:
            total, node = total + node.label[0], node.parent
        return total + grow(6, (1,)), rows, pairs, [(key, sum(row)) for key, row in table.items()]
"""


@pytest.fixture
def machines(monkeypatch):
    monkeypatch.setattr(machine, "IDLE", [])
    return machine.IDLE


def test_nothing_live_is_collected(monkeypatch, machines):
    monkeypatch.setattr(machine, "STRESS", 100)
    check(CHURN, "main(120)")
    assert machines[0].runtime.collections > 500


def test_garbage_is_reused_and_a_long_list_grows_in_place(monkeypatch, machines):
    source = """
        def main(count):
            long, total = [], 0
            for i in range(count):
                long.append(i)
            for i in range(count // 3):
                total += len([i] * (40 if i % 5000 else 50_000)) + long[i * 3]
            return total
    """
    monkeypatch.setattr(machine, "KEPT_BYTES", 1 << 40)
    check(source, "main(600_000)")  # it allocates about 100 MB
    assert machines[0].heap.committed < 70 << 20


def test_a_huge_dead_block_is_returned_and_used_again(monkeypatch, machines):
    source = """
        def main(count):
            return [sum(([i] * count + [1])[-2:]) for i in range(5)]
    """
    monkeypatch.setattr(machine, "KEPT_BYTES", 1 << 40)
    check(source, "main(2_100_000)")
    assert machines[0].heap.committed < 120 << 20


def test_python_makes_the_call_if_memory_runs_out(monkeypatch, machines):
    source = "def main(count): return len([0] * count)"
    monkeypatch.setattr(machine, "available_memory", lambda: 1 << 20)
    assert compare(source, "main(10**7)")[:2] == ("python", machine.NO_MEMORY)
    assert isinstance(compare(source, "main(1 << 61)").value, MemoryError)


def test_callbacks(monkeypatch, machines):
    source = """
        import hashlib, re
        from fractions import Fraction

        def main(count):
            total, found = Fraction(0), []
            for i in range(1, count):
                total += Fraction(1, i)
                found.append(re.findall("[1-5]+", str(7 ** (i % 20)) * i))
                found[-1].append(hashlib.sha256(str(i).encode()).hexdigest())
            return total, found
    """
    monkeypatch.setattr(machine, "STRESS", 100)
    check(source, "main(30)")
