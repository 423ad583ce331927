"""The heap of whole calls, and its collector."""

import pytest
from transparent import check

from unmaze.calls import machine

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
        for i in range(count):
            table[str(i % 97) * (i % 9)] = [i] * (i * 37 % 700)
            queue.append(tuple(range(i % 50)))
            node = Node([i], node if i % 40 else None)
            if len(queue) > 20:
                for item in reversed(queue.popleft()[1:]):
                    total += item + len([item] * 3)
            rows = copy.deepcopy(rows[-5:]) + [[i, total]]
        while node is not None:
            total, node = total + node.label[0], node.parent
        return total + grow(6, (1,)), rows, [(key, sum(row)) for key, row in table.items()]
"""


@pytest.fixture
def machines(monkeypatch):
    monkeypatch.setattr(machine, "IDLE", [])
    return machine.IDLE


def test_nothing_live_is_collected(monkeypatch, machines):
    monkeypatch.setattr(machine, "STRESS", 100)
    check(CHURN, "main(500)", "main(300)")
    assert machines[0].runtime.collections > 2000
