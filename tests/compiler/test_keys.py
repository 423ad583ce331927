"""The keys that are read from the source of an `__eq__`: they merge just the objects that a dict would."""

import itertools

import generated
import pytest
from values import check, refusal

import unmaze
from unmaze.compiler.types.base import primitive
from unmaze.compiler.types.classes import equality_of
from unmaze.compiler.types.comparisons import equal
from unmaze.compiler.types.integers import boolean

pytestmark = pytest.mark.usefixtures("unoptimized")


def are_one_key(a, b):
    return len({a, b}) == 1


@primitive(are_one_key.__code__)
def compiled_are_one_key(code, a, b, /):
    with code.apart("first"):
        first = a.key(code)
    return boolean(equal(code, first, b.key(code)))


BASE = """
import numpy as np
from test_keys import are_one_key
class Base:
    def __init__(self, n): self.x, self._y, self.pair = n % 2, n // 2 % 2, ([n % 2], n // 2)
    @property
    def y(self): return self._y
    @property
    def both(self): return [[self.x], [1 - self.x], [2 + self._y]]
    def get_x(self): return self.x
    @property
    def board(self): return np.array([[self.x, self._y]])
"""
RECOGNISED = [
    "a, b = self.pair\n  c, d = other.pair\n  return a == c and b == d",
    "a, b = self.x + 1, other.x + 1\n  return a == b",
    "if isinstance(other, Base): return self.x == other.x\n  return self.x == other",
    "if isinstance(other, (tuple, list)): return self.x == other[0]\n  return self.y == other.y",
    "if not isinstance(other, Base): return self.x == other\n  return self.x == other.x",
    "if isinstance(other, str): return False\n  return self.x == other.x",
    "if other == None: return False\n  return self.x == other.x",
    "return other != None and hasattr(other, 'x') and self.x == other.x",
    "if not other: return False\n  return self._y == other.y and other.get_x() == self.x",
    "try: return self.x == other.x\n  except AttributeError: return NotImplemented",
    "return np.array_equal(self.board, other.board)",
    "return (self.board == other.board).all()",
    "return self.equals(other)\n def equals(a, b): return a.x == b.x",
    "for i, x in enumerate(self.pair):\n   if x != other.pair[i]: return False\n  else: return True",
    "for v in self.both:\n   if v not in other.both: return False\n  return True",
    "return all(v in other.both for v in self.both)",
    "return not np.any(self.board != other.board)",
]
UNRECOGNISED = [
    "a = self.x\n  a = other.x\n  return a == other.x",
    "a = print()\n  return self.x == other.x",
    "a, b = iter(self.pair), iter(other.pair)\n  return next(a) == next(b) and next(a) == next(b)",
    "a, b = self.x, other.x\n  return all(a == b for a in range(2))",
    "other = self\n  return self.x == other.x",
    "return self.x == other.x and other != None",
    "return hasattr(other, 'z') and self.x == other.x",
    "if isinstance(other, Base): return False\n  return self.x == other.x",
    "try: return self.x == other.x\n  except AttributeError: return True",
    "return self.x == other.y",
    "return all(v in other.both for v in self.pair)",
    "return any(v in other.both for v in self.both)",
    "for i, x in enumerate(self.pair):\n   if x != other.pair[i - 1]: return False\n  return True",
    "return (self.board == other.board).any()",
    "return (self.board <= other.board).all()",
]
PAIRS = [*itertools.product(range(6), repeat=2)]


def classes_with(bodies):
    return BASE + "".join(
        f"class C{at}(Base):\n def __hash__(self): return 0\n def __eq__(self, other):\n  {body}\n"
        for at, body in enumerate(bodies)
    )


def test_keys_merge_what_a_dict_does():
    calls = (f"are_one_key(C{at}(m), C{at}(n)), C{at}(m) == C{at}(n)" for at in range(len(RECOGNISED)))
    check(";".join(calls), "m, n", PAIRS, classes_with(RECOGNISED))


def test_an_eq_that_does_anything_else_gives_no_key():
    names = generated.load(classes_with(UNRECOGNISED), "<unrecognised>")
    assert [body for at, body in enumerate(UNRECOGNISED) if equality_of(names[f"C{at}"])] == []


PIECES = f"""{BASE}
class Piece:
    def __init__(self, x): self.x = x
    def __eq__(self, other): return isinstance(other, Piece) and self.x == other.x
    def __hash__(self): return hash(self.x)
class Rook(Piece): pass
class King(Piece): pass
class Proud(Piece):
    def __eq__(self, other): return isinstance(other, type(self)) and self.x == other.x
    __hash__ = Piece.__hash__
class Prouder(Proud): pass
class Loose(Piece):
    def __eq__(self, other):
        if isinstance(other, Loose): return self.x == other.x
        return self.x == other
    __hash__ = Piece.__hash__
class Box(Piece):
    __eq__ = Piece.__eq__
    def __hash__(self): return 0
class Costly:
    def __init__(self, n): self.cost = np.float64(n)
    def __lt__(self, other): return self.cost < other.cost
def piece(n): return (Rook if n % 2 else King)(n // 2)
"""


def test_subclasses_that_share_an_eq_share_keys():
    calls = """
        are_one_key(piece(m), piece(n)), are_one_key(Box([piece(m)]), Box([piece(n)])), King(m) in {piece(n)};
        Costly(m) < Costly(n), min(Costly(m), Costly(n)).cost
    """
    check(calls, "m, n", PAIRS, PIECES)
    names = generated.load(PIECES + "def moves(p): return [Rook(p.x // 2), King((p.x + 1) % 5)]", "<pieces>")
    assert unmaze.explore(unmaze.Problem(names["Rook"](0), names["moves"]), engine="native").total == 5


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("{Proud(m), Prouder(n)}", "other classes"),
        ("{Loose(m), None}", "other classes"),
        ("are_one_key(Box([Loose(m), n]), 0)", "other classes"),
        ("(0, Costly(m)) < (0, Costly(n))", "NumPy bool"),
    ],
)
def test_refusals(call, reason):
    assert reason in refusal(call, "m, n", PAIRS, PIECES)
