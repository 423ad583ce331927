"""What compiled code leaves out must make no difference: labels, caches, annotations and unread code.

Each case is the source of a `moves`, which each engine gets a fresh copy of.
"""

import sys
import textwrap

import generated
import pytest
from values import check, compare, refusal

import unmaze
from unmaze import InputError, Problem
from unmaze.compiler.frontend import earlier_results

pytestmark = pytest.mark.usefixtures("unoptimized")

HEADER = """
import collections.abc, copy, heapq, json, operator, typing
from collections import deque, namedtuple
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property, lru_cache, partial, wraps
from typing import Callable, Iterator, Optional
import numpy as np
from unmaze import Move
class Odd:
    "Compiled code leaves int() of it to Python."
    def __int__(self): return 1
ODD, BANNED, start = Odd(), set(), 0
goal = lambda n: n == 6
"""


def cases(text):
    return [textwrap.dedent(case) for case in text.split("--")]


def outcome(source, verb, engine):
    """The answer or the error; and the engine that did the work, or the reason for a refusal."""
    names = generated.load(HEADER + source, f"<effects {hash(source)}>")
    try:
        result = verb(Problem(names["start"], names["moves"], names["goal"]), engine=engine)
        if verb is unmaze.solutions:
            return repr([*result]), result.engine
    except Exception as error:
        is_refusal = isinstance(error, InputError) and "does not compile" in str(error)
        return (None, str(error)) if is_refusal else (type(error), "an error")
    return repr(result.count if verb is unmaze.count else (result.layers, result.farthest)), result.engine


def assert_pythons(source, verb=unmaze.count):
    """Compiled code gives Python's answer, or is refused for a reason that is the user's."""
    got, note = outcome(source, verb, "native")
    assert got == outcome(source, verb, "python")[0] if got else "fault in unmaze" not in note
    return note


# Labels

LABELLED = """
class Fussy:
    def __init__(self, n): self.n = n
    def __repr__(self): return f"one in {6 // (self.n - 4)}"
class Loud:
    def __str__(self): BANNED.add(5); return "!"
@dataclass
class Step:
    by: int
    note: object = None
class Way(Enum):
    UP, DOWN = 1, 2
Cell = namedtuple("Cell", "row col")
NAMES, LOUD, WIDTH, WORDS, STEPS = {1: "one", 2: "two"}, Loud(), 4, ["é", "ß", "'"], [abs, lambda n: n]
def describe(n): return f"go {n / 7} " + str({n})
def moves(n):
    steps = iter((1, 2, 3))
    for k in steps:
        if n + k <= 6 and n + k not in BANNED:
            yield Move(n + k, label=LABEL)
"""


@pytest.mark.parametrize(
    "label",
    [
        "NAMES[k]",
        'f"to {6 // (n - 4)}"',
        "tuple(steps)",
        '",".join(map(str, steps))',
        'f"{Fussy(n)}"',
        "str(LOUD)",
        "repr([Step(k, Fussy(n))])",
        '"%d" % (k, 1e999)[n == 4]',
        '"%s" % (k,) * k + "%s" % ((k,) * k)',
        '"+" + (k, "")[n < 4]',
        'f"{(k, None)[n == 4]:3}"',
        '"{0[1]}".format((k,) * (n != 4) * 2)',
        '",".join(("a", k)[: n // 2])',
        'f"{k - n:c}"',
        '{"by": [NAMES[k]]}',
        "UNDEFINED",
        '"{:{}}".format(n, "dq"[n == 3])',
        '"%c" % np.int64(n - 3)',
        "str(Move(1, 1, Fussy(n)))",
        'f"{n}"[:: n - 4]',
        'f"{n}".center(9, "ab"[: n // 4 + 1])',
        'f"{n}".ljust(1 << 16 * n * (n == 4))',
        'f"{n}".replace("1", ("a", 1)[n == 4])',
    ],
)
def test_what_a_label_raises_changes_or_uses_up_is_not_lost(label):
    source = LABELLED.replace("LABEL", label)
    assert outcome(source, unmaze.count, "python") != ("24", "python")
    assert_pythons(source)


ORDINARY_LABELS = """(
    f"{n / 7} {n / 3:.3g} {k:>{WIDTH},} {WORDS[k - 1]!r} { {n, k} } {Cell(n, k)} {Step(k)} {Way.UP} {ODD}",
    "%s to %5.2e" % (WORDS[k - 1].upper(), n), "%r" % (n / 3), "{} by {k:+}".format([n / 3], k=k),
    "-".join({WORDS[k - 1], "a"}), dict(by=k, to={"n": [n]}), STEPS[k % 2].__name__, lambda: n,
    describe(n), describe(n)[:-1].replace(".", ",").center(9 + n, "*").rstrip("0") * k, f"{n / 3}".zfill(k),
    str(np.zeros(2) + n), str([Step(n / 3)]), chr(64 + k).lower() + "!", NAMES.get(k, "more")[:2],
)"""


@pytest.mark.parametrize("verb", [unmaze.count, unmaze.explore])
def test_text_in_a_label_is_not_written(verb):
    """To write most of these would be refused, or left to Python."""
    assert assert_pythons(LABELLED.replace("LABEL", ORDINARY_LABELS), verb) == "native"


@pytest.mark.parametrize(
    "source",
    cases("""
        def moves(n):
            offered = [Move(n + k, label=f"by {k}") for k in (1, 2, 3) if n + k <= 6]
            return [move for move in offered if move.label != "by 2"]
        --
        NAMES = {"1a": 1, "2a": 2}
        def moves(n):
            return [Move(n + k, 1, NAMES[str(k) + "a"]) for k in (1, 2) if n + k <= 6]
        --
        @cache
        def name(n): return "".join([str(k) for k in range(n)])
        def moves(n):
            return [Move(m, label=name(m)) for m in (n + 1, n + 2) if m <= 6 and len(name(m)) != 3]
        --
        def moves(n):
            if n < 6:
                yield Move(n + 1, label=(text := f"{n * 7}"))
                yield from [n + 1] * len(text)
    """),
)
def test_text_that_is_needed_is_written(source):
    assert assert_pythons(source) == "native"


# Code that only Python reaches


@pytest.mark.parametrize(
    "source",
    cases("""
        def moves(n):
            if n == 2:
                BANNED.add(4 + int(ODD))
            return [m for m in (n + 1, n + 2) if m <= 6 and m not in BANNED]
        --
        def ban(cells, n): cells |= {n}
        def moves(n):
            if n == 2:
                level = int(ODD)
                ban(BANNED, 4 + level)
            return [m for m in (n + 1, n + 2) if m <= 6 and m not in BANNED]
        --
        LAST = 6
        def moves(n):
            global LAST
            if n == 3 and int(ODD):
                LAST = 5
            return [m for m in (n + 1, n + 2) if m <= LAST]
        --
        def ban(n): BANNED.add(n); return n
        def moves(n):
            try:
                n += 0 // (n - 3)
            except ZeroDivisionError as error:
                n = ban(5) - 2 + 0 * len(str(error))
            return [m for m in (n + 1, n + 2) if m <= 6 and m not in BANNED]
        --
        def moves(n):
            root = (2.0 - n) ** 0.5
            if isinstance(root, complex):
                BANNED.add(n - 1)
            return [m for m in (n + 2, n + 1) if m <= 6 and m not in BANNED]
        --
        def moves(n):
            if n == 4 and "é".upper() != "éa"[n % 2].upper() + "":
                return []
            (BANNED if n == 5 else set()).add(5)
            return [m for m in (n + 1, n + 2) if m <= 6 and m not in BANNED]
        --
        def errors(log): log.append(2); return KeyError
        def moves(n):
            steps = [1]
            try:
                n = abs(n)
            except errors(steps):
                pass
            return [n + step for step in steps if n + step <= 6]
        --
        class Banning:
            def __int__(self): BANNED.add(5); return 0
        BANNING = Banning()
        def moves(n):
            n += int((0, BANNING)[n == 3])
            return [m for m in (n + 1, n + 2) if m <= 6 and m not in BANNED]
    """),
)
def test_a_side_effect_that_only_python_reaches(source):
    assert_pythons(source)


HIDDEN = """
def ban(thing=None): BANNED.add(5); return thing
TABLE, FLAGS, ITEMS = collections.defaultdict(int), np.zeros(1, int), map(ban, [1])
DEFINITIONS
def moves(n):
    if isinstance(((n != 2) - 0.5) ** 0.5, complex):
        STATEMENT
    return [m for m in (n + 1, n + 2) if m <= 6 and m not in BANNED and TEST]
"""


@pytest.mark.parametrize(
    "definitions, statement, test",
    [
        ("class A: last = property(ban)\nONE = A()", "ONE.last", "m"),
        ("class A:\n def __neg__(self): ban()\nALL = [A()]", "-ALL[0]", "m"),
        ("class A:\n def __setattr__(self, *_): ban()\n def __init__(self): self.n = 1", "A()", "m"),
        ("class A:\n def __init__(self, n=9): self.n = n\nONE = A()", "A.__init__(ONE, 5)", "m != ONE.n"),
        ("class A: pass\nONE = A(); ONE.get = ban", "ONE.get()", "m"),
        ("class A(Enum):\n B = 1\n _missing_ = classmethod(lambda cls, _: ban(cls.B))", "A(2)", "m"),
        (
            "from dataclasses import field\n@dataclass\nclass A: n: int = field(default_factory=ban)",
            "A()",
            "m",
        ),
        ("", "TABLE[5]", "m not in TABLE"),
        ("", "flags = FLAGS; flags += 5", "m != FLAGS[0]"),
        ("", "list(ITEMS)", "m"),
        ("", "table = collections.defaultdict(ban); table[1]", "m"),
        ("", "@ban\n        def inner(): pass", "m"),
    ],
)
def test_a_side_effect_that_unread_code_does_not_spell_out(definitions, statement, test):
    source = HIDDEN.replace("DEFINITIONS", definitions).replace("STATEMENT", statement).replace("TEST", test)
    assert outcome(source, unmaze.count, "python")[0] in ("5", "8")  # 13 without the side effect
    assert_pythons(source)


@pytest.mark.parametrize("verb", [unmaze.explore, unmaze.solutions])
@pytest.mark.parametrize(
    "source",
    cases("""
        start, goal = (0, frozenset()), lambda state: state[0] > 3
        def moves(state):
            n, cells = state
            if n < 3:
                yield n + 1, cells | {(16, 8, 0)[n]}
            if n == 3:
                yield n + int(ODD), frozenset([tuple(cells)])
        --
        HOME = (1000, 2000)
        start, goal = (0, HOME), lambda state: state[0] > 3
        def moves(state):
            n, at = state
            if n < 3:
                yield n + 1, at
            if n == 3:
                yield n + int(ODD) + (at is HOME), at
    """),
)
def test_only_python_could_tell_that_a_state_was_rebuilt(source, verb):
    assert_pythons(source, verb)


@pytest.mark.parametrize(
    "source",
    cases("""
        DEBUG, PORTALS = False, {}
        def moves(n):
            out = []
            if DEBUG:
                print(n)
            if n in PORTALS:
                n = PORTALS[n]
                out.append(n)
            if n > 9:
                raise ValueError(f"too far: {json.dumps(n)}")
            if n == 5 and len("éa"[n % 2 - 1].upper()) == 1:
                return [6]
            return [m for m in (n + 1, n + 2, n + 3) if m <= 6]
        --
        def further(n): return [n + 1]
        def moves(n):
            out = []
            if n == 9:
                n += int(ODD)
                out.extend(further(n))
            return out + [m for m in (n + 1, n + 2) if m <= 6]
        --
        @cache
        def further(n): return n + 1
        def moves(n):
            if n == 9:
                n += int(ODD)
                n += len(BANNED) - n
                return [Move(further(n))]
            return [m for m in (n + 1, n + 2) if m <= 6]
        --
        class Line:
            verbose = False
            def moves(self, n):
                if self.verbose:
                    print(n)
                return [m for m in (n + 1, n + 2) if m <= 6] if n < 9 else [int(ODD)]
        moves = Line().moves
    """),
)
def test_harmless_code_that_is_skipped_still_compiles(source):
    assert assert_pythons(source) == "native"


def test_the_librarys_own_limits_are_no_exceptions():
    compare(
        """caught(Exception, lambda: heapq.nsmallest(n, t));
        caught(AssertionError, lambda: heapq.nlargest(n, t)); caught(BaseException, lambda: pow(3, n - 1, 7));
        caught(Exception, lambda: Counter(t).most_common(n - 1));
        caught(AssertionError, lambda: Pair._make(t[:n]))""",
        "n, t",
        [(n, (5, 3, 4)) for n in range(3)],
        "import heapq\nfrom collections import *\nPair = namedtuple('Pair', 'a b')",
    )


# Constant sets

SETS = """
from functools import reduce
CITIES, HOME, MORE = frozenset({3, 10, 17, 24, 40}), 3, frozenset({8, 16, 32, 64})
class Loose:
    def __init__(self, n): self.n = n
    def __eq__(self, other): return self.n % 2 == other.n % 2
    def __hash__(self): return self.n
"""


def test_a_constant_set_has_pythons_order():
    check(
        """tuple(CITIES - {HOME})[n]; tuple(CITIES | {HOME + 5, 0, 16})[n];
        tuple(CITIES | {8, 16})[n]; tuple(MORE | CITIES - MORE)[n]; sorted(CITIES | {8, 16, 32})[n];
        tuple(CITIES - {3, 10, 17})[n % 2]; Loose(n) in {Loose(0), Loose(3)}""",
        "n",
        [(n,) for n in range(3)],
        SETS,
    )


@pytest.mark.parametrize(
    "members", ["CITIES | {8, 16, 32}", "CITIES - {n}", "reduce(frozenset.union, (CITIES, MORE))"]
)
def test_a_set_that_python_may_build_otherwise_has_no_known_order(members):
    assert "order" in refusal(f"tuple({members})[n]", "n", [(0,), (1,)], SETS)


# Caches


@pytest.mark.parametrize(
    "source",
    cases("""
        @cache
        def near(n): return [n + 1]
        def moves(n):
            items = near(n) or [0]
            items += [n + 2]
            return [m for m in items if m <= 6]
        --
        @cache
        def near(n): return ({"to": [n + 1]},)
        def moves(n):
            table = near(n)[0] if n else {"to": [1]}
            table["to"].append(n + 2)
            return [m for m in table["to"] if m <= 6]
        --
        class Town:
            def __init__(self, n): self.n = n
            @cached_property
            def roads(self): return [self.n + 1]
        TOWNS = [Town(n) for n in range(6)]
        def moves(n):
            roads = (TOWNS[n] if n else Town(0)).roads
            roads.append(n + 2)
            return [m for m in roads if m <= 6]
        --
        @dataclass(unsafe_hash=True)
        class Box:
            n: int
        @cache
        def bump(box): box.n += 1
        def moves(n):
            bump(box := Box(n))
            bump(Box(n + 1))
            return [m for m in (box.n + 1, n + 1) if m <= 6]
        --
        @dataclass(unsafe_hash=True)
        class Box:
            n: int
        @cache
        def same(box): return box
        def moves(n):
            first = Box(n)
            same(first)
            second = same(Box(n))
            first.n += 1
            return [m for m in (second.n + 1, n + 1) if m <= 6]
        --
        class Maze:
            @cached_property
            def last(self): BANNED.add(5); return 6
        MAZE = Maze()
        def moves(n):
            return [m for m in (n + 1, n + 2) if m not in BANNED and (m < 6 or m <= MAZE.last)]
        --
        @wraps(abs)
        @cache
        def double(n): return 2 * n
        def moves(n):
            return [n + 1] * double(1)
        --
        ONE, OTHER = frozenset([1, 9]), frozenset([9, 1])
        @cache
        def first(cells): return [*cells][0]
        def moves(n):
            return [n + 1] * first(ONE if n % 2 else OTHER)
    """),
)
def test_what_a_cache_shares_between_its_callers(source):
    assert_pythons(source)


STALE = """
SCALE = 1
@DECORATOR
def reach(n, by=1): return [n + k for k in range(by, SCALE + 2)]
BEFORE
def moves(n):
    return [m for m in CALL if m <= 6]
"""


def stale(decorator, before, call):
    return STALE.replace("DECORATOR", decorator).replace("BEFORE", before).replace("CALL", call)


@pytest.mark.parametrize(
    "before, call",
    [
        ("reach(1); SCALE = 2", "reach(n)"),
        ("reach(1).append(5)", "reach(n)"),
        ("reach(1, 1); reach(2); SCALE = 0", "reach(n, 1)"),
        ("reach(True, 1); reach(2.0, 1)", "[int(m) for m in reach(n, 1) if type(m) is int]"),
        ("reach(2.0)", "[int(m) for m in reach(n) if type(m) is int]"),
    ],
)
def test_what_a_cache_held_before_the_search_is_used(before, call):
    assert assert_pythons(stale("cache", before, call)) == "native"


@pytest.mark.parametrize(
    "decorator, call",
    [("lru_cache(2)", "reach(n)"), ("cache", "reach(n, by=1)"), ("lru_cache(None, True)", "reach(n, by=1)")],
)
def test_a_cache_that_cannot_be_looked_up_must_be_up_to_date(decorator, call):
    warm = f"[{call} for n in range(3)]"
    assert assert_pythons(stale(decorator, warm, call)) == "native"
    assert "cache_clear" in assert_pythons(stale(decorator, f"{warm}; SCALE = 2", call))


@pytest.mark.parametrize(
    "source",
    cases("""
        CELLS = [8, 0, 16]
        @cache
        def cells(): return frozenset(CELLS)
        cells(); CELLS = [16, 0, 8]
        moves = lambda n: [n + 1] * (1 + [*cells()][0] // 8)
        --
        STEPS = [1]
        @cache
        def steps(n): return STEPS
        steps(2); STEPS = [1]
        moves = lambda n: [n + 1] * (1 + (steps(n) is STEPS))
    """),
)
def test_an_earlier_result_that_is_equal_but_not_the_same(source):
    assert_pythons(source)


def test_an_earlier_result_whose_cached_property_has_been_read():
    source = """
LAST = 6
class Stop:
    def __init__(self, n): self.n = n
    @cached_property
    def onward(self): return [m for m in (self.n + 1, self.n + 2) if m <= LAST]
@lru_cache
def stop(n): return Stop(n)
stop(4).onward
moves = lambda n: stop(n).onward
"""
    assert assert_pythons(source) == "native"
    assert "cache_clear" in assert_pythons(source + "LAST = 5")


def test_objects_that_go_into_a_cache_and_come_out():
    source = """
@dataclass(frozen=True)
class Stop:
    at: int
class Piece: pass
STOPS = [Stop(n) for n in range(6)]
@cache
def onward(stop): return [m for m in (stop.at + 1, stop.at + 2) if m <= 6]
@cache
def piece(): return Piece()
"""
    assert assert_pythons(source + "moves = lambda n: onward(STOPS[n])") == "native"
    assert "would share" in assert_pythons(source + "goal = bool\nmoves = lambda n: [(piece(), piece())]")


def test_a_cached_property_that_is_pure_is_worked_out_once():
    source = """
class Maze:
    @cached_property
    def steps(self):
        found = {}
        for n in range(6): found.setdefault(n, []).extend(m for m in (n + 1, n + 2) if m <= 6)
        return found
MAZE = Maze()
moves = lambda n: MAZE.steps[n]
"""
    assert assert_pythons(source) == "native"


def test_results_that_there_is_no_time_to_check_are_looked_up(monkeypatch):
    monkeypatch.setattr(earlier_results, "CHECKING_SECONDS", -1)
    source = """
STEP = 1
@cache
def ways(n, left): return ways(n - 1, left) + ways(n - 2, left - {n}) if n > 1 else STEP + len(left)
ways(9, frozenset([3, 4])); STEP = 2
def moves(n):
    return [n + 1] * (1 + ways(n + 8, frozenset([3, 4])) % 3)
"""
    assert assert_pythons(source) == "native"


def test_recursion_through_c_meets_pythons_limit():
    header = """
from functools import cache, partial
@cache
def cached(n): return cached(n - 1) + 1 if n else 0
class Chain:
    def __init__(self, n): self.depth = Chain(n - 1).depth + 1 if n else 0
class Steps:
    def __getitem__(self, n): return self[n - 1] + 1 if n else 0
    def __call__(self, n): return self(n - 1) + 1 if n else 0
STEPS = Steps()
def cold(function, n):
    return function(n)
"""
    limit = sys.getrecursionlimit()
    for depth in 100, limit * 6 // 10:
        shares = compare("cached(n); Chain(n).depth; STEPS[n]; STEPS(n)", "n", [(depth,)], header)
        assert depth > 100 or not any(shares.values())


# Children that change, and annotations

SHARE = """
class Share:
    def __init__(self, parts): self.parts = parts
    def __eq__(self, other): return EQUAL
    def __hash__(self): return int(self.parts[0])
    def __repr__(self): return str(list(self.parts))
start = Share(MAKE([1, 0]))
def moves(state):
    child = Share(state.parts.copy())
    while child.parts[0] < 4:
        BEFORE
        child.parts[0] += 1
        yield child
"""


@pytest.mark.parametrize(
    "make, equal",
    [("list", "self.parts == other.parts"), ("np.array", "self.parts.tobytes() == other.parts.tobytes()")],
)
def test_a_child_that_changes_after_it_is_yielded(make, equal):
    source = SHARE.replace("MAKE", make).replace("EQUAL", equal)
    for before in "pass", "child = Share(child.parts)":
        assert assert_pythons(source.replace("BEFORE", before), unmaze.explore) == "python"
    assert (
        assert_pythons(source.replace("BEFORE", "child = Share(child.parts.copy())"), unmaze.explore)
        == "native"
    )


ANNOTATED = """
class Meta(type): pass
class Node(metaclass=Meta): pass
class Banning:
    def __class_getitem__(cls, n): BANNED.add(5)
def moves(n):
    kind = int
    def fits(m: ANNOTATION) -> list[kind]:
        return m <= 6 and m not in BANNED
    return [m for m in (n + 1, n + 2) if fits(m)]
"""


@pytest.mark.parametrize(
    "annotation",
    [
        "Undefined",
        "6 // (n - 3)",
        "int[str]",
        "'Node' | None",
        "Banning[int]",
        "typing.Nothing",
        "BANNED.add(5)",
    ],
)
def test_the_annotations_of_an_inner_function_may_raise_or_change_something(annotation):
    assert_pythons(ANNOTATED.replace("ANNOTATION", annotation))


def test_ordinary_annotations_compile():
    annotation = """(Optional["Node"], None | Node, Callable[[int, Node], tuple[int, ...]], np.ndarray, [int],
        collections.abc.Callable[..., Iterator[int]], typing.Literal[-1, "a"], dict[str, Node] | None,
        "any text")"""
    assert assert_pythons(ANNOTATED.replace("ANNOTATION", annotation)) == "native"
    check(
        "f(n)",
        "n",
        [(1,), (2,)],
        "def f(n):\n    y = 0\n    g = n > 1 and (lambda a=(y := n): a)\n    return y",
    )


def test_int_of_an_enum_is_not_left_to_python():
    header = "import enum\nLevel = enum.IntEnum('Level', 'LOW HIGH')\nRights = enum.IntFlag('Rights', 'R W')"
    check("int(Level(n)); int(Rights(n)); int((1.5, Level.HIGH)[n - 1])", "n", [(1,), (2,)], header)


def test_a_change_that_only_some_calls_make_to_a_default_or_to_the_key_of_a_cache():
    header = """
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
ROWS = defaultdict(lambda: [0] * 3)
def defaulted(n):
    own = [0] * 3
    (own if n < 0 else ROWS[n])[1] += 1
    return own[1], n < 0 or ROWS[n][1] > 0
@dataclass
class Box:
    k: int
    def __hash__(self): return 1
@cache
def bump(box): (box if box.k >= 0 else Box(0)).k += 1
def bumped(n):
    box = Box(n)
    bump(box), bump(box)
    return box.k
"""
    shares = compare("defaulted(n); bumped(n)", "n", [(-2,), (-1,), (0,), (5,)], header)
    assert [*shares.values()] == [0.5, 0.5]


def test_the_compiler_never_runs_a_cached_property_that_has_a_side_effect():
    source = """
OPENED = []
class World:
    @cached_property
    def door(self):
        OPENED.append(1)
        return 3
WORLD = World()
def moves(n): return [n + 1] * (n < 5000) + ([WORLD.door] if n < 0 else [])
goal = lambda n: n == 5000 and not OPENED
"""
    assert outcome(source, unmaze.count, "native")[0] == "1"


def test_a_branch_that_is_dead_for_each_of_many_objects():
    header = """
class Rule:
    def __init__(self, level): self.level = level
RULES = [*map(Rule, range(20))]
def apply(rule, n):
    total = 0
    for at in range(n % 3 + 1):
        if (n + at) % 2: total += n * 3 + at
        if (n + at) % 3: total += n // (at + 1) - 4
        if (n + at) % 5: total += (n - at) * 7
    if rule.level > 99: id(total)
    return total + rule.level
"""
    check("sum(apply(rule, n) for rule in RULES)", "n", [(n,) for n in range(5)], header)
