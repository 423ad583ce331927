"""A user's `__eq__`, `__hash__` and `__lt__` in compiled code: each is asked just what Python asks it."""

from dataclasses import dataclass

import generated
import pytest
from values import check, compare, refusal

import unmaze
from unmaze import Problem
from unmaze.model.copies import is_copy

pytestmark = pytest.mark.usefixtures("unoptimized")

NUMBERS = [(n,) for n in range(4)]

EQUALITIES = """
import itertools
from collections import deque
from dataclasses import dataclass
class Unknown:
    def __init__(self, value): self.value = value
    def __eq__(self, other): return self.value > 0 and self.value == other.value
    def __hash__(self): return 1
class Below(Unknown):
    def __eq__(self, other): return self.value < other.value
    __hash__ = Unknown.__hash__
class Older(Unknown):
    pass
OLDER = Older(0), Older(1), Older(0), Older(1)
class InTuple:
    def __init__(self, held): self.held = held
    def __eq__(self, other): return (self.held, 0) == (other.held, 0)
class Bare(InTuple):
    def __eq__(self, other): return self.held == other.held
@dataclass
class Field:
    held: object
class Counted:
    def __init__(self, log): self.log = log
    def __eq__(self, other): return self.log.append(0) is None
class ByName:
    def __init__(self, name, at): self.name, self.at = name, at
    def __eq__(self, other): return self.name == other.name and self.at == other.at
    def __hash__(self): return hash(self.name)
def searched(a, b):
    items = [a]
    return b in items, b in (a, a), b in iter(items), b in deque(items), items.count(b), b in {0: a}.values()
def removed(a, b):
    items = [a, b]
    items.remove(b)
    return items.index(items[0]), items[0].value
def compared(a, b):
    return [a] == [b], (a, 1) != (b, 1), (a,) * 9 == (b,) * 9, {0: a} == {0: b}, (0, b) in {0: a}.items()
def hashed(a, b):
    return b in {a: 0}, len({a, b}), {a: 1}.get(b), len([0 for _ in itertools.groupby([a, b])])
def held(a, b):
    return InTuple(a) == InTuple(b), Bare(a) == Bare(b), Field(a) == Field(b)
def alone(a):
    bare, field = Bare(a), Field(a)
    return bare == bare, bare in [bare], field == field, (a, 1) < (a, 2)
def uneven(n):
    log = []
    return (Counted(log),) == (Counted(log), 1), (Counted(log),) * n == (Counted(log),) * 2, len(log)
class Share(ByName):
    __eq__ = ByName.__eq__
    def __hash__(self): return 6 // self.at
@dataclass(frozen=True)
class Frozen:
    held: object
class ByText(ByName):
    __eq__ = ByName.__eq__
    def __hash__(self): return len(str(self.name)) + self.at
class ByBoth(ByName):
    __eq__ = ByName.__eq__
    def __hash__(self): return hash((self.name, self.at))
def moved(n):
    things = {thing := ByName(1, 0)}
    thing.at += n
    return thing in things, ByName(1, n) in things, ByName(1, 0) in things
"""


@pytest.mark.parametrize(
    "pair",
    ["(a := Unknown(n)), a", "Unknown(n), Unknown(n)", "Below(n), Below(2)", "OLDER[n], OLDER[n // 2]"],
)
def test_containers_try_identity_first(pair):
    calls = (f"{name}({pair})" for name in ("searched", "removed", "compared", "hashed", "held"))
    check(";".join(calls), "n", NUMBERS, EQUALITIES)


def test_what_an_eq_is_asked():
    calls = "alone(Unknown(n)); alone(OLDER[n]); uneven(n); moved(n); len({Frozen(Share(0, n))})"
    check(calls, "n", NUMBERS, EQUALITIES)


def test_a_key_is_found_whatever_the_kinds_of_its_attributes():
    calls = """
        ByBoth(n / 2, 0) in {ByBoth(1, 0): 0}; ByText(n / 2, 0) in {ByText(1, 0): 0};
        len({(ByText(name, 0), 1) for name in (n, 1, True)})
    """
    check(calls, "n", NUMBERS, EQUALITIES)


class Unsure:
    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return self.value > 0 and self.value == other.value


def test_an_object_in_two_places_of_a_state_is_the_same():
    def moves(state):
        a, b, found = state
        return [(new := Unsure(0), new, (*found, a in [b])), (Unsure(0), b, (*found, a in [b]))]

    problem = Problem((twice := Unsure(0), twice, ()), moves, lambda state: len(state[2]) == 3)
    ours, pythons = ([s[2] for s in unmaze.solutions(problem, engine=e)] for e in ("native", "python"))
    assert ours == pythons


ORDERS = """
import functools, heapq
from collections import Counter
class Node:
    def __init__(self, cost, name): self.cost, self.name = cost, name
    def __lt__(self, other): return self.cost < other.cost
    def __repr__(self): return str(self.name)
@functools.total_ordering
class Derived(Node):
    pass
class ByName(Node):
    def __gt__(self, other): return self.name % 3 > other.name % 3
class Twinned(Node):
    def __eq__(self, other): return self.cost == other.cost and self.name % 3 == other.name % 3
class Backward(Node):
    def __lt__(self, other): return self.cost > other.cost
class Child(Node):
    pass
def nodes(cls, n):
    return [cls(i * i * n // 3 % 3, i) for i in range(11)]
"""
SIZES = [(k, n) for k in (-1, 0, 1, 2, 3, 6, 11, 12) for n in range(1, 6)]


@pytest.mark.parametrize("cls", ["Node", "Derived"])
def test_the_first_few_of_ties_that_are_not_equal(cls):
    calls = f"""
        heapq.nsmallest(k, nodes({cls}, n)); heapq.nlargest(k, iter(nodes({cls}, n)));
        heapq.nlargest(k, range(9), key=lambda i: {cls}(i * n % 2, i))
    """
    check(calls, "k, n", SIZES, ORDERS)


def test_the_first_few_of_other_things():
    calls = """
        heapq.nlargest(k, nodes(ByName, n)); heapq.nsmallest(k, [i * n % 7 for i in range(9)]);
        heapq.nlargest(k, {n, 7, 9}, key=lambda i: -i);
        heapq.nlargest(k, range(9), key=lambda i: i * n % 3);
        Counter(i * n % 4 for i in range(9)).most_common(k);
        Counter(dict(enumerate(nodes(Node, n)))).most_common(k); sorted(nodes(Node, n) + nodes(Child, k))
    """
    check(calls, "k, n", SIZES, ORDERS)
    check("heapq.nsmallest(k, nodes(Twinned, n))", "k, n", SIZES, ORDERS, most_deoptimized=0.7)


@pytest.mark.parametrize(
    "call",
    [
        "heapq.nsmallest(2, [{n}, {1}, {1, n}])",
        "max({n, 5, 8}, key=lambda i: Derived(0, i))",
        "max({n, 5, 8}, key=lambda i: ByName(i, i))",
    ],
)
def test_an_order_that_may_not_be_total_is_refused(call):
    assert "ranking by" in (reason := refusal(call, "n", NUMBERS, ORDERS)) or "sorting by" in reason


TRIED = """
class Plain:
    def __init__(self, cost, name): self.cost, self.name = cost, name
class Summed(Plain):
    def __lt__(self, other): return self.cost + self.name % 2 < other.cost + other.name % 2
class Counting(Plain):
    def __lt__(self, other):
        self.name += 1
        return self.cost < other.cost
def names(rows): return [row[-1].name for row in rows]
"""


def test_objects_are_sorted_if_a_trial_shows_that_they_have_an_order():
    calls = """
        names(sorted([(x.name % 2, x) for x in nodes(Summed, n)], reverse=k > 2));
        [x.name for x in heapq.nsmallest(k, nodes(Summed, n))];
        names(sorted((x.name * 7 % 11, x) for x in nodes(Plain, n)))
    """
    check(calls, "k, n", SIZES, ORDERS + TRIED)
    calls = """
        sorted(nodes(Node, n) + nodes(Backward, n) + nodes(ByName, k));
        len(sorted((0, x) for x in nodes(Plain, n)));
        [x.name for x in sorted(nodes(Counting, n))]
    """
    assert {*compare(calls, "k, n", SIZES, ORDERS + TRIED).values()} == {1}


def test_an_order_that_is_not_total_is_followed_step_by_step():
    calls = """
        min(sets(n)), max(sets(n)), max(nodes(Derived, n)), bisect.bisect(sets(n), {2}), popped(sets(n))
    """
    steps = """
def sets(n): return [{i * n % 3, i % 4} for i in range(9)]
def popped(heap):
    heapq.heapify(heap)
    return heapq.heappushpop(heap, {0, 1, 2}), heapq.heapreplace(heap, {1}), heapq.heappop(heap), heap
"""
    assert [*compare(calls, "n", NUMBERS, ORDERS + steps).values()] == [0]


YARD = """
import unmaze
calls = []
class Yard:
    def __init__(self, boxes, n): self.boxes, self.n = boxes, n
    def __eq__(self, other): return self.boxes == other.boxes and self.n == other.n
    def __hash__(self): return HASH
def moves(yard):
    return [Yard(yard.boxes | {box}, len(yard.boxes | {box})) for box in (0, 8, 16)]
start = Yard(frozenset(), 0), 1
problem = unmaze.Problem(start, lambda state: [(yard, 1) for yard in moves(state[0])])
"""


@pytest.mark.parametrize(
    ("hashed", "compiles"),
    [
        ("hash((frozenset(self.boxes), str(self.n)))", True),
        ("sum(self.boxes) * 31 + self.n", True),
        ("hash(self.boxes) * 31 ^ self.n << 2", True),
        ("self.boxes ^ self.n", False),
        ("12 // (self.n - 2)", True),
        ("self.n if self.n < 2 else 0.5", True),
        ("hash(tuple(self.boxes))", False),
        ("hash(str(self.boxes))", False),
        ("calls.append(0) or min(len(calls), 9)", False),
    ],
)
def test_a_hash_is_run_unless_it_is_harmless(hashed, compiles):
    problem = generated.load(YARD.replace("HASH", hashed), f"<{hashed}>")["problem"]

    def layers(engine):
        try:
            return unmaze.explore(problem, engine=engine).layers
        except Exception as error:
            return "refused" if "does not compile" in str(error) else type(error)

    assert layers("native") in [layers("python"), *["refused"] * (not compiles)]


@dataclass(frozen=True)
class Stop:
    name: str
    zone: int


class Halt:
    def __init__(self, name, zone):
        self.name, self.zone = name, zone

    def __eq__(self, other):
        return self.name == other.name

    def __hash__(self):
        return len(self.name)


class Post:
    __init__, __hash__ = Halt.__init__, Halt.__hash__


@pytest.mark.parametrize("cls", [Stop, Halt, Post])
def test_older_objects_are_keys(cls):
    stops = [cls("quay", 1), cls("mill", 2), cls("gate", 2), cls("mill", 2)]
    onward = {stop: stops[at + 1 :] for at, stop in enumerate(stops)}

    def moves(state):
        here, seen = state
        return [(stop, seen | {here}) for stop in onward[here] if stop not in seen]

    problem = Problem((stops[0], frozenset()), moves)
    ours, pythons = (unmaze.distances(problem, engine=engine) for engine in ("native", "python"))
    assert (ours.engine, ours.fallback) == ("native", None)
    assert is_copy([*ours.items()], [*pythons.items()])
