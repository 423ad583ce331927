"""Sorting, heaps, queues and dicts in a whole call."""

import random

import pytest
from transparent import check, compare

pytestmark = pytest.mark.usefixtures("unoptimized")


def test_sorting_and_heaps_make_pythons_comparisons():
    draw, lists = random.Random(1), []
    for size in 0, 1, 2, 7, 63, 64, 131, 900:
        runs = [
            sorted(draw.choices(range(draw.choice([9, 999])), k=draw.randrange(size + 1))) for _ in range(9)
        ]
        lists += [
            [n for run in runs for n in run[:: draw.choice([1, -1])]][:size],
            draw.choices(range(99), k=size),
        ]
    check(
        """
        import bisect, heapq

        class Node:
            def __init__(self, n, slack, log):
                self.n, self.slack, self.log = n, slack, log
            def __lt__(self, other):
                self.log[0] = (self.log[0] * 31 + self.n * 1000 + other.n) % 1000000007
                return self.n < other.n + self.slack * (self.n % 3)

        def run(lists):
            out, log = [], [0]
            for numbers in lists:
                for slack in 0, 40:
                    nodes = [Node(n, slack, log) for n in numbers]
                    ranked, heap = sorted(nodes, reverse=len(out) % 3 == 0), []
                    for node in nodes[:90]:
                        heapq.heappush(heap, (node.n % 2, node))
                        bisect.insort(ranked, node)
                    ranked += [heapq.heappop(heap)[1] for _ in nodes[:90]]
                    ranked += [min(nodes), max(nodes)] if nodes else []
                    out.append((log[0], [node.n for node in ranked], sorted(numbers, key=lambda n: n % 7)))
            return out
        """,
        f"run({lists})",
    )


def test_a_dict_and_a_queue_with_many_deletions():
    draw = random.Random(2)
    steps = [(draw.randrange(4 + at // 300 % 2 * 5), draw.randrange(60)) for at in range(1500)]
    check(
        """
        from collections import deque

        def run(steps):
            table, queue, out, line = {}, [], [], deque()
            for operation, key in steps:
                if operation < 3:
                    table[key] = len(out)
                    queue.append((key, operation))
                elif operation < 5:
                    out.append(table.pop(key, -1))
                elif operation < 7 and table:
                    out += table.popitem()
                elif table and queue:
                    del table[next(iter(table))]
                    out += queue.pop(0)
                    table = table.copy() if key < 3 else table
                if key % 3 == 0:
                    line.appendleft((key, operation)) if key % 9 else line.append((key, -1))
                elif line and operation > 2:
                    out += line.pop() if key % 2 else line.popleft()
                line.rotate(key - 30)
                out.append(sum(k * at for at, k in enumerate(reversed(table))) + (key + 1 in table))
            return out, table, queue, line
        """,
        f"run({steps})",
    )


def test_a_loop_notices_that_its_dict_has_another_last_key():
    source = """
        def run(n):
            table, seen = {0: 0, n: 0}, []
            for key in table:
                seen.append(key)
                if key == 0:
                    del table[n]
                    table[n + 1] = 1
            return seen
    """
    assert compare(source, "run(5)").engine == "python"
