"""Scratch variables and lazy attributes compile, if no call can see what an earlier one left in them."""

import sys
import textwrap
from types import ModuleType

import generated
import pytest
from values import check, refusal

import unmaze
from unmaze import InputError, Problem

pytestmark = pytest.mark.usefixtures("unoptimized")

HEADER = """
import copy
from functools import cache
class Pad:
    def __init__(self): self.at, self.table = 9, None
    def steps(self):
        if self.table is None:
            self.table = [k * k for k in range(9)]
        return self.table
PAD, OTHER, AT = Pad(), Pad(), 9
PADS, FIELDS, NAMES = [PAD, OTHER], vars(PAD), globals()
def at(): return AT + PAD.at
def put(n):
    global AT
    AT = PAD.at = n
def deep(n): return deep(n - 1) if n else PAD.at
@cache
def cached(n): return PAD.at + n
class Ranked:
    def __lt__(self, other): PAD.at = 1; return True
def counter():
    last = 0
    def twice(n):
        nonlocal last
        last = n
        last += n
        return last
    return twice
twice = counter()
"""


def header_with(*bodies):
    return HEADER + "".join(
        f"def g{at}(n):\n{textwrap.indent(body, '    ')}\n" for at, body in enumerate(bodies)
    )


def test_what_is_assigned_before_it_is_read_compiles():
    bodies = [
        "put(n); return at() + twice(n)",
        "if n % 2: put(1)\nelse: put(2.5)\nreturn at()",
        "PAD.items = []\nfor k in range(n): PAD.items.append(k)\nreturn PAD.items, hasattr(PAD, 'items')",
        "total = 0\nfor k in {n, n + 1}:\n    put(k)\n    total += at()\nreturn total",
        "put(0)\ntry:\n    put(1); put(6 // n)\nexcept ZeroDivisionError: pass\nreturn at()",
        "put(0)\nreturn [(k, at()) for k in (put(k) or k for k in range(n))]",
        "pad = PADS[n % 2]\npad.mark = n\nreturn pad.mark",
        "return PAD.steps()[n]",
    ]
    check(
        ";".join(f"g{at}(n)" for at in range(len(bodies))),
        "n",
        [(n,) for n in range(4)],
        header_with(*bodies),
    )


@pytest.mark.parametrize(
    "body",
    [
        "PAD.at = n",
        "PAD.at = 0\nPAD.at += n",
        "PAD.at += 1\nreturn PAD.at",
        "for k in range(n): PAD.at = k\nreturn PAD.at",
        "PAD.at = n\nreturn PAD.at + PADS[n % 2].at",
        "PAD.at = n\nPADS[n % 2].at = 0\nreturn PAD.at",
        "PAD.at = n\nreturn PAD.at + vars(PAD)['at']",
        "PAD.at = n\nreturn PAD.at + copy.copy(PAD).at",
        "PAD.at = n\nreturn PAD.at + deep(n)",
        "PAD.at = n\nreturn PAD.at + cached(n % 2)",
        "PAD.at = 0\nmin(Ranked(), Ranked())\nreturn PAD.at",
        "PAD.at = 0\nfor k in {n, n + 1}: PAD.at = k\nreturn PAD.at",
        "put(n)\nfrom generated import AT as then\nreturn at() + then",
        "PAD.at = n\nreturn PAD.at + FIELDS['at']",
        "put(n)\nreturn at() + NAMES['AT']",
        "if PAD.table is None: PAD.table = 1",
        "return PAD.table is None, PAD.steps()",
        "PAD.steps().append(n)",
        "if n > 5: raise ValueError(PAD.at)\nput(n)\nreturn at()",
    ],
)
def test_what_a_call_could_see_of_an_earlier_one_is_refused(body, monkeypatch):
    monkeypatch.setitem(sys.modules, "generated", module := ModuleType("generated"))
    module.AT = 9
    assert "fault in unmaze" not in refusal("g0(n)", "n", [(0,), (1,)], header_with(body))


STATES = """
class Node:
    def __init__(self, n): self.n, self.low, self.code = n, None, None
    def __eq__(self, other): return self.n == other.n
    def __hash__(self):
        if self.code is None:
            self.code = self.n * 7 % 1009
        return self.code
    def moves(self):
        self.low = 2 * self.n
        return [self.child(k) for k in range(2) if self.n < 512]
    def child(self, k): return Node(self.low + k)
"""


def test_a_state_with_a_scratch_attribute_and_a_lazy_one(short_trial):
    def ask(verb, **how):
        node = generated.load(STATES, "<scratch states>")["Node"]
        return verb(Problem(node(1), node.moves, lambda state: state.n == 1000), **how)

    for verb, engine in (unmaze.shortest, "auto"), (unmaze.first, "native"):
        result, expected = ask(verb, engine=engine), ask(verb, engine="python")
        assert (result.engine, result.fallback) == ("native", None)
        assert [(state.n, state.low) for state in result.path] == [
            (state.n, state.low) for state in expected.path
        ]
    for verb in unmaze.explore, unmaze.solutions:  # they give states that Python has not made
        with pytest.raises(InputError, match="side effect"):
            ask(verb, engine="native")


def test_one_function_does_not_hand_a_variable_to_another():
    names = generated.load(HEADER + "moves = lambda n: [put(n) or at() + 1] * (n < 9)", "<scratch handed>")
    with pytest.raises(InputError, match="side effect"):
        unmaze.best(Problem(0, names["moves"]), maximize=lambda n: names["at"](), engine="native")
