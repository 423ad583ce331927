"""Classes that a whole call defines."""

import pytest
from transparent import check, compare

pytestmark = pytest.mark.usefixtures("unoptimized")
HEAD = """
import functools, typing
from collections import defaultdict, namedtuple
from dataclasses import dataclass, field
SIZE, kept = 3, []
class Outer:
    pass
@functools.cache
def remember(thing):
    return 0
"""


def test_classes_and_named_tuples_within_a_call():
    source = """
def main(n):
    Point = namedtuple("Point", "x y".split(), defaults=[0])
    step = 2
    class Edge(typing.NamedTuple):
        to: Point
        cost: float = float("inf")
    class Node:
        "A node."
        width = SIZE * 2
        def __init__(self, at: Point, parent: typing.Optional["Node"] = None):
            self.at, self.parent = at, parent
        @property
        def depth(self):
            return self.parent.depth + 1 if self.parent else 0
        def child(self):
            kept.append(self.width)
            return Node(Point(self.at.x + step), self)
    class Root(Node):
        def __init__(self):
            super().__init__(Point(0, 1))
    @dataclass(order=True)
    class Entry:
        cost: int
        path: list[int] = field(default_factory=list, compare=False)
    node = Root()
    for _ in range(n):
        node = node.child()
    print(Edge(node.at), Entry(n))
    return node.depth, tuple(node.at), Entry(1) < Entry(n), isinstance(node, Root)
"""
    assert check(HEAD + source, "main(3)", "SIZE = 4", "main(2)") == (2, (4, 0), True, False)


@pytest.mark.parametrize(
    ("body", "rest"),
    [
        *(
            ("pass", f"return {thing}")
            for thing in ["[A()]", "A", "(A, 1)", "defaultdict(A)", "remember(A())"]
        ),
        ("pass", "kept.append(namedtuple('P', ['x'])(n))"),
        ("pass", "return [namedtuple('P', 'x')(i).x for i in range(n)]"),
        ("pass", "class B(Outer): pass"),
        ("def f(self): pass", "return A.f"),
        ("@staticmethod\n        def f(): pass", "return A.f"),
        ("kept: list\n        x = kept", "pass"),
        ("count = 0", "A.count += 1"),
        ("seen = []", "A.seen.append(n)"),
        ("x = print(1)", "pass"),
        ("def f(self, seen=[]): pass", "pass"),
        ("def f(self): return n", "return A().f()"),
        ("def f(self): return k", "k = 2\n    return A().f()"),
        ("def f(self): return A", "a = A()\n    A = 1\n    return a.f() == 1"),
    ],
)
def test_what_would_show_that_the_class_is_made_only_once(body, rest):
    verdict = compare(f"{HEAD}def main(n):\n    k = 1\n    class A:\n        {body}\n    {rest}", "main(2)")
    assert verdict.engine == "refused" and "a class that is defined within the call" in verdict.reason
