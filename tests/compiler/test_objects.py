"""Objects, copies, patterns and containers, compiled: exactly Python's results."""

import copy
import itertools
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import generated
import pytest
from values import check

import unmaze
from unmaze import Problem
from unmaze.compiler.types.classes import equality_of
from unmaze.model.copies import is_copy

pytestmark = pytest.mark.usefixtures("unoptimized")

PAIRS = [*itertools.product([-2, -1, 0, 1, 3], repeat=2)]

CLASSES = """
import copy, dataclasses, enum, functools, typing
from dataclasses import InitVar, asdict, astuple, dataclass, field, replace
@dataclass(frozen=True, order=True, slots=True)
class Point:
    x: int
    y: int = 0
    note: str = field(default="", compare=False)
    def __add__(self, other): return Point(self.x + other.x, self.y + other.y)
@dataclass
class Bag:
    size: int
    extra: InitVar[int] = 1
    items: list = field(default_factory=list)
    twice: int = field(init=False)
    def __post_init__(self, extra): self.twice = 2 * self.size + extra
@functools.total_ordering
class Base:
    limit = 7
    def __init__(self, n): self.__n = n
    @property
    def n(self): return self.__n
    @n.setter
    def n(self, n): self.__n = n + 100
    @classmethod
    def of(cls, n): return cls(n + 1)
    def __eq__(self, other): return isinstance(other, Base) and self.n == other.n
    def __lt__(self, other): return self.n < other.n
    def __hash__(self): return hash(self.n)
    def __repr__(self): return repr((type(self), vars(self).get("limit"), self.n))
    def __getitem__(self, at): return (self.n, 5)[at]
class Child(Base):
    def __init__(self, n):
        super().__init__(n)
        if n > 0:
            self.limit = self.mark = n
    def __ne__(self, other): return self.n > other.n
class Token:
    pass
class Ranked(typing.NamedTuple):
    rank: int
    name: int
    def __lt__(self, other): return self.name < other.name
class Pair(typing.NamedTuple):
    a: int
    b: int
class Board(dict):
    def __init__(self, width, cells=()):
        super().__init__(cells)
        self.width = width
    def __missing__(self, key): return self.width
class Row(tuple):
    def total(self): return sum(self)
class Level(enum.IntEnum):
    LOW, MID, HIGH = range(3)
class Side(enum.StrEnum):
    L, R = "left", "right"
class Partial(enum.Enum):
    A, B = 0, 1
    def __str__(self): return "a"[self.value]
class Keys(enum.Flag):
    A, B, C = 1, 2, 4
def changed(thing, n):
    other = thing
    other.n += n
    return thing
def filled(bag, n):
    twin, deep = copy.copy(bag), copy.deepcopy(bag)
    twin.items.append(n)
    twin.size += 1
    return bag, twin, deep
def tokens(a, b):
    two = [Token(), Token()]
    return two[a % 2] == two[b % 2], len({two[a % 2], two[b % 2]})
"""


def test_classes():
    check(
        """
        Point(a, b) + Point(y=a, x=1); Point(a, 1, "x") == Point(b, 1), Point(a, b) <= Point(b, a);
        asdict(Point(a, b));
        replace(Point(a), y=b), astuple(Point(a, b)); len({Point(a), Point(b, note="n")}); Bag(a, b);
        filled(Bag(a, items=[b]), 4); changed(Base.of(a), b); Child(a).limit, getattr(Child(b), "mark", None);
        Base(a) >= Base(b), Base(a) == Child(b), Child(a) != Child(b), Base(a) != None; [*Base(a)];
        hasattr(Child(a), "mark"); tokens(a, b); Ranked(a, b) < Ranked(b, a), Ranked(a, b).name;
        Pair._make([a, b])._asdict(); Board(a, {1: b})[b], len(Board(a));
        Row([a, b]).total(), Row([a]) == (b,)
        """,
        "a, b",
        PAIRS,
        CLASSES,
    )


def test_enums():
    check(
        """
        Level(a % 3), 1 + Level(a % 3) * 2, Level(a % 3) < b, "abc"[Level(b % 3)], Level(a % 3) in {0, b};
        [level.name for level in Level if level != a], len(Level), Level["LOW" if a else "MID"];
        list(Side)[a % 2] == "left", list(Side)[a % 2].upper(); caught(ValueError, lambda: Level(a));
        str(Partial(a % 2)); f"{Partial(a % 2):>3} {Partial(b % 2)!r}";
        Keys(a % 8) | Keys.A, Keys.B in Keys(b % 8), ~Keys(a % 8), bool(Keys(a % 8) & Keys(b % 8))
        """,
        "a, b",
        PAIRS,
        CLASSES,
    )


def test_a_built_in_that_is_asked_first_reads_a_subclass():
    contrary = """
class Contrary(int):
    def __lt__(self, other): return True
    def __eq__(self, other): return NotImplemented
TWO = Contrary(0), Contrary(1)
class Empty(tuple):
    def __iter__(self): return iter(())
"""
    calls = "bool(a) > TWO[b % 2], a / 1 > TWO[b % 2], a == TWO[b % 2]; math.dist(Empty([a, 0]), (b, 1))"
    check(calls, "a, b", PAIRS, contrary)


def test_a_default_is_only_for_a_key_that_can_be_hashed():
    header = "import collections\nTABLE = collections.defaultdict(int)"
    check("TABLE.__missing__((a, b) if a else [b])", "a, b", PAIRS, header)


def test_hash():
    numbers = [-1, 0, 2**61 - 1, -(2**61), 2**63, -(2**100)]
    rows = [
        *zip(numbers, [0.1, -1.0, 5e-324, 1e300, float("inf"), -2.5], ["", "a", "é1", "€b", "😀", "abc" * 4])
    ]
    check(
        "hash(n); hash(x); hash(s); hash((n, None, (s,) * 2)); hash(frozenset([n, s])); hash(complex(x, -1))",
        "n, x, s",
        rows,
    )


@dataclass(frozen=True)
class Place:
    x: int
    y: int
    steps: int = field(default=0, compare=False)


class Walker:
    """Its subclasses differ in what makes two of them one."""

    def __init__(self, maze, x, y):
        self.maze, self.at, self.seen = maze, [x, y], {"x": x % 2}

    def moves(self):
        for dx, dy in (1, 0), (0, -1), (-1, 1):
            child = copy.copy(self)
            child.at = [self.at[0] + dx, self.at[1] + dy]
            if max(map(abs, child.at)) < self.maze.size:
                yield child


class ByParts(Walker):
    def __eq__(self, other):
        if not isinstance(other, Walker):
            return NotImplemented
        return (self.at, self.seen) == (other.at, other.seen) and self.maze == other.maze

    def __hash__(self):
        return hash(tuple(self.at))


class ByHash(Walker):
    """The hash of -1 is that of -2."""

    __hash__ = ByParts.__hash__

    def __eq__(self, other):
        return hash(self) == hash(other)


class FinerHash(Walker):
    def __eq__(self, other):
        return self.at[0] == other.at[0]

    def __hash__(self):
        return self.at[1] % 3


class ByLoop(Walker):
    __hash__ = FinerHash.__hash__

    def __eq__(self, other):
        for i in range(len(self.at)):
            for step in 2, 3:
                if self.at[i] % step != other.at[i] % step:
                    return False
        return all(a == b for a, b in zip(self.seen.values(), other.seen.values()))


class ByPrefix(Walker):
    """It compares more or less, by where it is."""

    __hash__ = FinerHash.__hash__

    def __eq__(self, other):
        return not any(self.at[i] != other.at[i] for i in range(1 + self.at[0] % 2))


class Near(Walker):
    def __eq__(self, other):
        return abs(self.at[0] - other.at[0]) < 2

    def __hash__(self):
        return 0


class Maze:
    size = 6


def steps(place):
    yield replace(place, x=(place.x + 1) % 7, steps=place.steps + 1)
    yield Place(place.y, place.x, place.steps + 1)


@pytest.mark.parametrize("cls", [ByParts, ByHash, FinerHash, ByLoop, Place])
def test_graph_search_merges_what_python_does(cls):
    problem = Problem(Place(0, 0), steps) if cls is Place else Problem(cls(Maze(), 0, 0), Walker.moves)
    ours, pythons = (unmaze.distances(problem, engine=engine) for engine in ("native", "python"))
    assert (ours.engine, ours.fallback) == ("native", None)
    assert is_copy([*ours.items()], [*pythons.items()])
    assert cls is Place or all(state.maze is problem.start.maze for state in ours)


def test_an_eq_whose_loops_vary_in_length_is_left_to_python():
    problem = Problem(ByPrefix(Maze(), 0, 0), Walker.moves)
    ours, pythons = (unmaze.explore(problem, engine=engine) for engine in ("native", "python"))
    assert (ours.layers, ours.engine) == (pythons.layers, "python")
    assert "different sizes" in ours.fallback


@pytest.mark.parametrize(
    "body",
    [
        "for i in range(2):\n  if self.at[i] == other.at[i]: return True\n return False",
        "for i in range(2):\n  if self.at[i] != other.at[i]: break\n return True",
        "for i in range(2): pass\n return self.at[i] == other.at[i]",
        "return all(self.at[i] == other.at[i] for i in range(self.at[0], 2))",
        "return all(self.at[i] == other.at[i] for i in range(other.at[0]))",
        "return all(self.at[i] == other.at[i] for i in self.at)",
        "return all(a == b for a, b in zip(self.at, other.at) if a)",
        "return all(a == b for a, b in zip(self.at, other.at[1:]))",
        "return all(a + b == b + b for a, b in zip(self.at, other.at))",
        "return any(a == b for a, b in zip(self.at, other.at))",
    ],
)
def test_loops_that_do_not_compare_like_with_like(body):
    names = generated.load(f"def __eq__(self, other):\n {body}\n", f"<{body}>")
    assert equality_of(type("Odd", (), {"__eq__": names["__eq__"]})) is None


def test_objects_with_no_eq_are_merged_only_with_themselves():
    def moves(walker):
        yield walker
        if walker.at[0] - walker.at[1] < 6:
            yield from (child for child in walker.moves() if child.at[1] <= walker.at[1])

    problem = Problem(Walker(Maze(), 0, 0), moves)
    assert unmaze.explore(problem, engine="native").layers == unmaze.explore(problem, engine="python").layers


class Node:
    """As in the textbook."""

    def __init__(self, state, parent=None):
        self.state, self.parent = state, parent
        self.depth = self.parent.depth + 1 if parent else 0

    def __eq__(self, other):
        return isinstance(other, Node) and self.state == other.state

    def __hash__(self):
        return hash(self.state)

    def expand(self):
        return [Node(state % 41, self) for state in (self.state + 3, self.state * 2)]

    def onward(self):
        return [n for n in self.expand() if self.parent is None or n.state > self.parent.state]

    def changed_late(self):
        for child in self.expand():
            yield child
            if self.depth == 2:
                child.depth = 7


class Link(NamedTuple):
    state: int
    parent: "Link | None"

    def expand(self):
        return [Link(state % 41, self) for state in (self.state + 3, self.state * 2)]


def lineage(node):
    return [(node.state, getattr(node, "depth", 0)), *lineage(node.parent)] if node else []


@pytest.mark.parametrize(
    "problem",
    [
        Problem(Node(1), Node.onward),
        Problem(Node(1, Node(0)), Node.changed_late),
        Problem(Link(1, None), Link.expand, key=lambda link: link.state),
    ],
)
def test_nodes_hold_their_parents_in_a_graph(problem):
    ours, pythons = (unmaze.distances(problem, engine=engine) for engine in ("native", "python"))
    assert [*map(lineage, ours)] == [*map(lineage, pythons)]


def test_nodes_hold_their_parents_in_a_tree():
    problem = Problem(Node(1, Node(0)), Node.expand, lambda node: node.depth == 13)
    ours, pythons = (unmaze.solutions(problem, engine=engine) for engine in ("native", "python"))
    assert [*map(lineage, ours)] == [*map(lineage, pythons)]


def moved(walker):
    walker.at = [0, 0]
    return []


def copied(grid):
    child = copy.deepcopy(grid)
    child[0][0] += 1
    return [[child[0], child[0]]] * (child[1][0] < 3)


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        (Problem(Near(Maze(), 0, 0), Walker.moves), "__eq__"),
        (Problem(ByParts(Maze(), 0, 0), moved), "side effect"),
        (Problem([[0]] * 2, copied, key=repr), "two places"),
    ],
)
def test_refusals(problem, reason):
    with pytest.raises(unmaze.InputError, match=reason):
        unmaze.explore(problem, engine="native")


def test_a_child_that_holds_one_list_twice():
    problem = Problem([[0], [0]], copied, key=repr)
    assert [*unmaze.distances(problem, engine="native").values()] == [0, 1, 2, 3][:3]


STATEMENTS = """
import contextlib, heapq
from collections import Counter, defaultdict, deque
def matched(subject):
    x = "unbound"
    match subject:
        case None | True: return "singleton"
        case int(n) if n < 0: return n
        case Point(0, y) | Point(y, y=1): return "point", y
        case [x, 3]: return "three", x
        case (first, *rest) if rest: return first, rest, x
        case {"k": [1, _] as inner, **others}: return inner, others
        case Level.HIGH: return "high"
    return x
def forwarded(*args, **kwargs): return Point(*args, **kwargs, **{"note": "n"})
def statements(a, b):
    import math
    from operator import neg as minus
    log = [minus(a), math.gcd(a, b)]
    with contextlib.suppress(ZeroDivisionError):
        b = a // b
    try:
        log.append(log[a])
    except IndexError:
        log.append(b)
    finally:
        del a
    return log
def grouped(items):
    groups, totals = defaultdict(list), defaultdict(lambda: 10)
    for item in items:
        groups[item % 2].append(item)
        totals[item] += 1
    return copy.deepcopy(groups), dict(totals), list(reversed(totals.items())), totals.popitem()
def counted(a, b):
    ours, theirs = Counter([a, b, 1, 1]), Counter({b: 2, 7: 0})
    results = ours - theirs, ours | theirs, ours.most_common(2), ours >= theirs, ours != theirs
    ours -= theirs
    return results, [*ours.elements()], sorted(ours.keys() & {a, 7}), ours.keys() == theirs.keys()
def queued(a, b):
    queue = deque(range(3))
    for n in range(40):
        queue.append(queue.popleft() + n)
    queue.appendleft(a)
    queue.rotate(b)
    return queue.pop(), queue, [*queue], queue[-1]
def heaped(a, b):
    heap = [Point(n * a % 4, note="abcdefghi"[n]) for n in range(9)]
    heapq.heapify(heap)
    heapq.heappush(heap, Point(b))
    return [heapq.heappop(heap) for _ in range(4)], heap, sorted(heap)
"""


def test_statements_and_containers():
    check(
        """
        [matched(s) for s in (a, None, Point(a, b), (a, b), "ab", {"k": [a, b], b: 2}, [a, b, a], b == 1)];
        forwarded(a, y=b); statements(a, b); grouped([a, b, 1]); counted(a, b); queued(a, b); heaped(a, b)
        """,
        "a, b",
        PAIRS,
        CLASSES + STATEMENTS,
    )


def test_a_power_does_not_use_the_operators_of_a_subclass():
    odd = "class Odd(int):\n    def __mul__(self, other): return 7\nTWO, ODDS = Odd(2), (Odd(2), Odd(3))\n"
    check("TWO.__rpow__(ODDS[a % 2])", "a, b", PAIRS, odd)
