"""Instances in a whole call, which may hold one another to any depth."""

import pytest
from transparent import check

pytestmark = pytest.mark.usefixtures("unoptimized")


def test_objects_hold_their_parents_their_children_and_themselves():
    source = """
        class Node:
            def __init__(self, value, parent=None):
                self.value, self.parent, self.children = value, parent, {}
                self.left = self.right = self

        class Leaf(Node):
            def __len__(self):
                return self.value

        def size(node):
            return 1 + sum(size(child) for child in node.children.values())

        def main(n):
            node = root = Node(0)
            for value in range(1, n):
                node.children[value] = child = (Node if value % 3 else Leaf)(value, node)
                child.left, child.right = root.left, root
                root.left.right = child
                root.left = node = child
            path = []
            while node.parent:
                path.append(node.value)
                node = node.parent
            return path, size(root), node is root, root.right.right.value, root.left == root, root in {node}
    """
    check(source, "main(30)")


def test_dataclasses_that_hold_their_own_kind_are_compared_hashed_and_shown():
    source = """
        import heapq
        from dataclasses import dataclass, field

        @dataclass(order=True, frozen=True)
        class Step:
            cost: int
            before: "Step | None"
            note: str = field(default="", compare=False)

        def main(n):
            heap, seen = [Step(0, None)], set()
            while len(seen) < n:
                step = heapq.heappop(heap)
                seen.add(step)
                for cost in 1, 2:
                    heapq.heappush(heap, Step(step.cost + cost, step, "ab"[cost - 1]))
            return repr(step), Step(1, Step(0, None)) in seen, Step(1, step) == Step(1, step.before)
    """
    check(source, "main(4)")


def test_tuples_and_dicts_that_nest_without_bound():
    source = """
        import heapq
        from typing import NamedTuple

        class Entry(NamedTuple):
            cost: int
            parent: "Entry | None"

        def main(words):
            trie, heap, entry = {}, [(0, ())], None
            for word in words:
                node = trie
                for letter in word:
                    node = node.setdefault(letter, {})
                    cost, path = heapq.heappop(heap)
                    heapq.heappush(heap, (cost + 1, (letter, path)))
                    heapq.heappush(heap, (cost + 1, ("a", path)))
                    entry = Entry(cost, entry)
            cost, path = max(heap)
            letters = []
            while path:
                letter, path = path
                letters.append(letter)
            return letters, list(trie["a"]["b"]), len({*heap}), entry.parent.parent.cost, {entry: 1}[entry]
    """
    check(source, "main(('abc', 'abd', 'aaaaaaaaaaaaaaaab'))")


def test_a_deep_copy_keeps_aliases_and_cycles():
    source = """
        import copy

        class Room:
            __slots__ = "rows", "doors", "keys", "late"

            def __init__(self):
                self.rows, self.doors, self.keys = [[0, 0]] * 2, {}, {1, 9, 17}

        class Fixed:
            def __deepcopy__(self, memo):
                return self

        def main():
            a, b, fixed = Room(), Room(), Fixed()
            a.doors["b"], b.doors["a"], b.late = (b, fixed), (a, None), a.rows
            c, rows = copy.deepcopy((a, a.rows))
            d, e = c.doors["b"][0], copy.copy(b)
            rows[0][1] = 5
            same = d.doors["a"][0] is c, d is b, d.late is rows, c.doors["b"][1] is fixed, e.late is a.rows
            return same, c.rows, a.rows, hasattr(c, "late"), [*d.keys]
    """
    check(source, "main()")


def test_a_cached_property_is_kept_in_its_place_among_the_attributes():
    source = """
        from functools import cached_property

        class Board:
            @cached_property
            def moves(self):
                self.asked = True
                return []

        OLD = Board()

        def main():
            new = Board()
            OLD.moves.append(2)
            new.moves.append(1)
            new.last = 0
            return new
    """
    check(source, "main()", "main()")


def test_special_methods_are_called_just_when_python_calls_them():
    source = """
        LOG = []

        class Card:
            def __init__(self, rank):
                self.rank = rank

            def __eq__(self, other):
                LOG.append(self.rank)
                return other is not None and self.rank == other.rank

            def __len__(self):
                LOG.append(-self.rank)
                return self.rank

        def main():
            a, b, c = Card(1), Card(2), Card(2)
            return c in [a, b, c], a == a, (a, b) == (a, c), [a] != [b, c], a != None, bool(b)
    """
    check(source, "main()")
