"""The idioms of textbooks and puzzle solvers, compiled: exactly Python's results."""

import functools
import itertools
from dataclasses import dataclass
from unittest.mock import patch

import pytest
from values import check, compare, compiled, functions_of, refusal

import unmaze
from unmaze import Problem
from unmaze.compiler.assumptions import Assumptions
from unmaze.errors import NotCompiled

pytestmark = pytest.mark.usefixtures("unoptimized")

ROWS = [*itertools.product(range(4), [(), (3,), (3, 1), (0, 2, 2, 1), (5, 4, 3, 2, 1)])]

MD5 = "from hashlib import md5, sha1; import _md5"
HEADER = """
import copy, enum, functools, typing
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Generic, List, NamedTuple, NewType, Optional, TypeVar, cast
"""


def test_types_as_values():
    header = """
Id = NewType("Id", int)
class Stack(Generic[TypeVar("T")]):
    def __init__(self, top): self.top = top
def declared(n):
    total: int
    if n:
        total = n
    total: int
    return total
"""
    check(
        """
        Id(n); cast(List[int], t); cast("Stack", n); cast(Optional[int], n); cast(typ=int | None, val=n);
        isinstance(n or t, int | float); isinstance(n or t, typing.Sequence); list(deque[int](t));
        Stack[int](n).top; hasattr(Stack[int](n), "__orig_class__"); defaultdict[int, int](int)[n];
        issubclass(type(n or t), int); callable(n or abs); callable(lambda: n); declared(n)
        """,
        "n, t",
        ROWS,
        HEADER + header,
    )
    compare("cast(Optional[int, int], n); Id(x=n)", "n, t", ROWS, HEADER + header)


def test_objects_as_text():
    header = """
@dataclass
class Cell:
    at: tuple
    note: int = field(default=0, repr=False)
    name: str = "a"
class Wall(Cell):
    def __str__(self): return "#" * len(self.at)
class Money:
    def __init__(self, n): self.n = n
    def __repr__(self): return f"${self.n}"
    def __format__(self, specification): return specification + str(self.n)
class Pair(NamedTuple):
    a: int
    b: object
class Side(int, enum.Enum):
    L, R = 0, 1
class Level(enum.IntEnum):
    LOW, HIGH = 0, 1
"""
    check(
        """
        str(Cell(t, n)); f"{Wall(t)} {Wall(t)!r} {[Wall(t)]}"; f"{Money(n)} {Money(n):x} {Money(n)!s}";
        str(Pair(n, Pair(1, t))); str({n: t, "k": None}); "%s %r" % (Side(n % 2), Side(n % 2));
        f"{Side(n % 2)} {Level(n % 2)} {Level(n % 2):>3} {Side.L} {(Level(n % 2),)}"
        """,
        "n, t",
        ROWS,
        HEADER + header,
    )


def test_a_starred_argument_of_any_length():
    header = """
def some(a, b=7, c=8, *, d=9): return a, b, c, d
def many(a, b=7, *rest): return a, b, rest
@dataclass
class Point:
    x: int
    y: int = 0
    def plus(self, *steps): return self.x + sum(steps)
"""
    check(
        """
        some(*t); some(n, *t, d=1); some(*t, c=n); many(*t); many(1, 2, 3, *t); many(*t, n, *t); Point(*t).y;
        Point(n).plus(*t); max(*t); min(*t, n); list(range(*t)); divmod(*t); (some if n else many)(*t)[0];
        sorted(set().union(*[{x} for x in t])); sorted(set.union(*[{x} for x in t]));
        functools.partial(many, n)(*t); list(product(t[:2], *[t[:2]] * n)); list(zip(t, *[t] * n));
        "{}-{}".format(*t[:2]); functools.reduce(lambda a, b: many(*t)[0] + b, t, 0)
        """,
        "n, t",
        ROWS,
        HEADER + header,
    )


def test_a_variable_may_hold_an_iterator_or_a_function():
    header = """
def chosen(n, t):
    if n == 1:
        items = (x + n for x in t)
    elif n == 2:
        items = range(n)
    else:
        items = reversed(t)
    if len(t) > 2:
        items = filter(None, items)
    return [*items], [*items]
def each_round(n, t):
    for x in t:
        if x > n:
            step = lambda y: y + x
        else:
            step = t.count
        yield step(1)
def adder(x): return lambda y: x + y
def carried(n, t):
    best = abs
    for x in t:
        new = adder(x)
        if x > n:
            best = new
    return best(-10)
def deleted(n):
    f = adder(n)
    if n:
        f = n
        del f
    return f(1)
"""
    check("list(each_round(n, t)); deleted(n)", "n, t", ROWS, HEADER + header)
    shares = compare("chosen(n, t); carried(n, t)", "n, t", ROWS, HEADER + header)
    assert shares["carried(n, t)"] < 1
    assert shares["chosen(n, t)"] < 1


def test_globals_in_the_textbook_style():
    header = """
class Grid(dict):
    def __init__(self, cells, default):
        self.default = default
        self.update(cells)
    def __missing__(self, key): return self.default
GRIDS = [Grid({1: "a"}, "#"), Grid({2: "b", 3: "c"}, ".")]
LINKS = {n: {n + 1: 2} for n in range(4)}
CUTS = [slice(1, None), slice(None, None, -2)]
def assigned(n): return {n: 1} if n else False
"""
    check(
        """
        GRIDS[0][n]; [GRIDS[n % 2][x] for x in t]; [*GRIDS[n % 2].items()]; LINKS.setdefault(n, {}).get(2);
        assigned(n).copy(); t[CUTS[n % 2]]; t[CUTS[0]]; t[slice(n)]; t[slice(1, n, 2)];
        range(1, 20, 3)[n:]; range(n, -9, -2)[len(t) :: -n]; range(n)[-9:9]; list(zip(*tee(t)))
        """,
        "n, t",
        ROWS,
        HEADER + header,
    )
    assert compare("LINKS.setdefault(n + 9, {})", "n, t", ROWS, header) == {"LINKS.setdefault(n + 9, {})": 1}


def test_classes_in_the_textbook_style():
    header = """
import re
class Car:
    def __init__(self, at, size):
        self.at = at
        if size:
            self.size = size
    def __eq__(self, other): return self.__dict__ == other.__dict__
    def __hash__(self): return self.at
class Board(defaultdict):
    def __init__(self, **settings): self.__dict__.update(**settings)
    def __missing__(self, key): return self.empty
def filled(n, t):
    board = Board(empty=-1)
    board.update(enumerate(t))
    return board[n]
class Rows(NamedTuple):
    top: dict
    n: int
    def __hash__(self): return self.n
class Level(enum.IntEnum):
    LOW, HIGH = 0, 1
class Rules:
    def __init__(self, n): self.n = n
RULES = [Rules(1), Rules(2)]
"""
    check(
        """
        Car(n, 1) == Car(len(t), 1); vars(Car(n, 1)) != vars(Car(n, len(t) + 1)); vars(RULES[n % 2])["n"];
        len({Car(x % 2, 1 + n * x) for x in t}); filled(n, t); tuple(Rows({}, 1)._replace(top={n: t}));
        t[Level.HIGH]; re.match("2", str(n)) != None; np.int64(n) + [1, "a"][n < 0]
        """,
        "n, t",
        ROWS,
        HEADER + header,
    )
    compare("Car(n, n) == Car(n, len(t)); len({Car(n, x) for x in t})", "n, t", ROWS, HEADER + header)


def test_names_that_are_strings():
    header = """
import dataclasses
@dataclass
class Hero:
    x: int
    y: int = 5
    bag: list = field(default_factory=list)
    def go_up(self): return self.y - 1
    def go_down(self): return self.y + 1
    def stay(self): return self.y
class Pair(NamedTuple):
    a: int
    b: int = 9
class Settings:
    def __init__(self, **options):
        for name, value in options.items():
            setattr(self, name, value)
def cloned(hero, **changes):
    twin = Hero.__new__(Hero)
    twin.__dict__.update(hero.__dict__)
    twin.__dict__.update(changes)
    return twin
def rebuilt(hero, **changes): return Hero(**{**vars(hero), **changes})
def bumped(hero, name):
    setattr(hero, name, getattr(hero, name) + 1)
    return hero
def named_in_turn(n):
    settings = Settings()
    for name in "left", "right":
        setattr(settings, name, n)
    return settings.right
def some(a, b=7, *, c=8): return a, b, c
def listed(**named): return [*named]
ACTIONS = ["stay", "go_up"]
"""
    check(
        """
        getattr(Hero(n), "go_" + ("up", "down")[n % 2])(); getattr(Hero(n), ACTIONS[n % 2])();
        bumped(Hero(n), "xy"[n % 2]); getattr(Pair(n), "ab"[n % 2]); Settings(a=n, b=t).b;
        cloned(Hero(n), y=t); rebuilt(Hero(n), y=t); Pair(n)._replace(**{"ab"[n % 2]: len(t)});
        dataclasses.replace(Hero(n), **{"xy"[n % 2]: 0}); some(**dict(zip("abc", t)));
        some(n, **dict(zip("cb", t))); some(c=n, **dict(zip("abc", t))); Pair(**dict(zip("abx", t)));
        [getattr(Hero(n), f.name) for f in dataclasses.fields(Hero)]; named_in_turn(n)
        """,
        "n, t",
        ROWS,
        HEADER + header,
    )
    unlikely = 'hasattr(Hero(n), "xz"[n % 2]); Hero(**dict(zip("xy", t))); getattr(Hero(n), "x" * n, 0)'
    compare(unlikely, "n, t", ROWS, HEADER + header)
    for unordered in "listed(**vars(Hero(n)))", "listed(**dict(zip('ba', t)))":
        assert "`**`" in refusal(unordered, "n, t", ROWS, HEADER + header)


def test_exceptions_with_messages_and_iterators_of_the_users():
    header = """
class Full(ValueError): pass
def tried(n, t):
    try:
        if n:
            raise Full(f"no room for {t[n]}", *t) from None
    except Full:
        return "full"
    except IndexError:
        return "no message"
def untold(n):
    try:
        raise Full(print)
    except Full:
        raise Full(id(n))
class Countdown:
    def __init__(self, n): self.n = n
    def __iter__(self): return self
    def __next__(self):
        if not self.n:
            raise StopIteration
        self.n -= 1
        return self.n
def resumed(n):
    numbers = Countdown(n + 1)
    return next(k for k in numbers), numbers.n, [*numbers]
class Tube:
    def __init__(self, size, *balls): self.balls = balls
"""
    check(
        """
        tried(n, t); resumed(n); list(zip(t, Countdown(n))); Tube(*t).balls;
        bin(-n << 61).count("1"), bin(n > 0).count("1"), bin(n).count("0");
        str.maketrans("abca"[n:], str(t)[n:4]); str.maketrans("ab", f"{n}c", "b" * n);
        str.maketrans({"a": n, n: t})
        """,
        "n, t",
        ROWS,
        header,
    )
    compare("caught(Full, lambda: untold(n))", "n, t", ROWS, header)


def test_a_long_loop_over_objects_is_written_once_if_it_can_be():
    header = """
from collections import Counter
class Recipe:
    def __init__(self, n):
        self.needs = {n: 1, n + 1: 2}
        if n:
            self.bonus = n
RECIPES = [*map(Recipe, range(30))]
def cooked(t, recipes): return [Counter(t) - Counter(recipe.needs) for recipe in recipes]
def sweetened(t): return [Counter(t) - Counter(r.needs) - Counter([getattr(r, "bonus", 0)]) for r in FEW]
FEW = RECIPES[:4]
"""

    check("sweetened(t)", "n, t", ROWS, header)
    with patch("unmaze.compiler.fixpoint.MOST_BLOCKS", 4000):
        check("cooked(t, RECIPES)", "n, t", ROWS, header)


def test_older_objects_are_sorted():
    header = """
@dataclass(frozen=True, order=True)
class Card:
    rank: int
    suit: str = field(compare=False)
class Job:
    def __init__(self, due): self.due = due
    def __lt__(self, other):
        if not isinstance(other, Job):
            return NotImplemented
        return self.due < other.due
class Size(enum.Enum):
    S, L, M = 1, 3, 2
    def __lt__(self, other): return self.value < other.value
class Hand(enum.Enum):
    ROCK, PAPER, SCISSORS = range(3)
    def __lt__(self, other): return (other.value - self.value) % 3 == 1
DECK, JOBS = [Card(n % 3, "abcdef"[n]) for n in range(6)], [Job(n * n % 5) for n in range(6)]
SIZES, HANDS, MARKS = [*Size] * 2, [*Hand] * 2, [None, "b", "a", "c"]
"""
    check(
        """
        sorted(DECK[x] for x in t); [JOBS.index(job) for job in sorted(JOBS[x] for x in t)];
        sorted((SIZES[x], -x) for x in t); "abc".find(MARKS[n])
        """,
        "n, t",
        ROWS,
        HEADER + header,
    )
    assert [*compare("sorted(HANDS[n:])", "n, t", ROWS, HEADER + header).values()] == [1]


def test_moves_may_have_a_bare_except():
    def moves(n):
        for k in range(3):
            try:
                yield 90 // k + n // 2
            except:  # noqa: E722
                continue

    ours, pythons = (unmaze.explore(Problem(0, moves), engine=engine) for engine in ("native", "python"))
    assert (ours.layers, ours.fallback) == (pythons.layers, None)


def test_md5_needs_no_call_to_python():
    rows = [("".join(chr(33 + at * size % 90) for at in range(size)),) for size in range(140)]
    check("md5(s.encode()).hexdigest(); md5(bytes(s + 'x', 'ascii')).hexdigest()[:4]", "s", rows, MD5)
    check("sha1(s.encode()).hexdigest(); md5(s.encode('utf-16')).hexdigest()", "s", rows[:3], MD5)
    check("_md5.md5(s.encode()).hexdigest()", "s", rows[:3], MD5)
    compare("md5(s.encode()).hexdigest()", "s", [("é",)], MD5)
    assert not compiled(
        functions_of(["md5(s.encode()).hexdigest()"], "s", MD5), rows, Assumptions()
    ).library.meter


CACHED = """
class Box:
    def __init__(self, n): self.n = n
    @functools.cached_property
    def items(self): return [self.n]
def stale(n):
    box = Box(n)
    if n % 2:
        box.items.append(0)
    box.n += 1
    return box.items
class Maze:
    def __init__(self, n): self.n = n
    @functools.cached_property
    def size(self): return self.n**2
MAZES = [Maze(2), Maze(3)]
MAZES[1].size = -1
@dataclass
class Step:
    to: list
@functools.cache
def steps(n, t): return [Step([k, n, *t]) for k in range(100 * n)]
"""


def test_cached_values():
    check(
        "stale(n); MAZES[n % 2].size; MAZES[0].size + n; [steps(x, t)[-1:] == steps(n, t)[-1:] for x in t]",
        "n, t",
        ROWS,
        HEADER + CACHED,
    )
    with pytest.raises(NotCompiled, match="cached_property"):
        compare("copy.copy(Box(n)).n", "n, t", ROWS, HEADER + CACHED)


@functools.cache
def slow(n):
    return sum(k % 7 for k in range(100_000 + n))


def test_a_slow_cached_function_is_not_worked_out_again():
    """A thousand calls would be more than one state may take."""
    problem = Problem(0, lambda n: [n + 1] * (sum(slow(k % 2) for k in range(1000)) > 0), lambda n: n == 300)
    result = unmaze.count(problem, engine="native")
    assert (result.count, result.fallback) == (1, None)


@dataclass
class Walker:
    at: int

    @functools.cached_property
    def name(self):
        return f"at {self.at}"


def test_a_cached_property_as_a_key():
    problem = Problem(Walker(0), lambda w: [Walker((w.at + k) % 5000) for k in (1, 7)], key=lambda w: w.name)
    result = unmaze.explore(problem, engine="native")
    assert (result.total, result.fallback) == (5000, None)


def test_functions_in_containers():
    header = """
def steps(n, t):
    def step(k):
        return lambda by=1: n * by + k + len(t)
    found = [(step(k), "step") for k in t]
    found.append((lambda by=2, t=t: by * sum(t), "sum"))
    return found
def late(t):
    return [lambda: k for k in t]
"""
    check(
        """
        [(f(), f(by=3), name) for f, name in steps(n, t)]; [lambda x: x + n, lambda x: -x, abs][n % 3](5);
        {k: lambda k=k: k * n for k in t}.get(n, lambda: None)()
        """,
        "n, t",
        ROWS,
        header,
    )
    with pytest.raises(NotCompiled, match="captures a variable that may change"):
        compare("[f() for f in late(t)]", "n, t", ROWS, header)


def test_a_generator_may_return_a_value_that_nobody_reads():
    header = """
def early(t):
    if not t:
        return []
    yield from t
def onward(t):
    yield from early(t)
def relayed(t):
    yield (yield from early(t))
"""
    check("list(onward(t))", "n, t", ROWS, header)
    assert "the value of `yield from`" in refusal("list(relayed(t))", "n, t", ROWS, header)


def test_a_case_that_never_comes_is_no_reason_to_refuse():
    header = """
SIZES = {"small": 3, "names": ["a"]}
class Board:
    def __init__(self, size): self.size = size
    def __hash__(self): return self.size
def given(**options): return len(options) if len(options) == 1 else print("none")
def half(n): return n // 2 if n >= 0 else ValueError("negative")
"""
    check("half(n); given(size=n); hash(Board(SIZES['small' * (n < 9)]))", "n, t", ROWS, header)
