"""Whether one value is a copy of another, which is found without the user's code."""

import copy
import datetime
from collections import OrderedDict, defaultdict, deque
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from types import SimpleNamespace

import numpy as np
import pytest

from unmaze.model.copies import InAnyOrder, copied_parts, is_copy


class Touchy:
    def __init__(self, held=None):
        self.held = held

    def __eq__(self, other):
        raise SystemExit

    __hash__ = object.__hash__

    @cached_property
    def twice(self):
        return 2 * self.held


class TouchyList(list):
    __eq__ = __iter__ = __len__ = Touchy.__eq__


@dataclass(slots=True)
class Slotted:
    cells: np.ndarray


def unlike_values():
    """Each call makes them anew."""
    return [
        *(None, 0, 1, True, 1.0, 0.0, -0.0, float("nan"), 10**5000, "1", b"1", 1j, range(0), range(1, 1)),
        *(Fraction(1, 3), Fraction(2, 3), Decimal(1), datetime.date(2000, 1, 1), datetime.date(2000, 1, 2)),
        *((1,), (True,), [1], deque([1]), {1}, {True}, frozenset({1}), {1: 2, 3: 4}, {3: 4, 1: 2}, len, abs),
        *(OrderedDict({1: 2}), defaultdict(int), defaultdict(list), SimpleNamespace(a=Touchy())),
        *(np.zeros(2), np.zeros(2, int), np.zeros((1, 2)), np.float64(0), np.array([Touchy(1)], object)),
        *(
            Touchy(1),
            Touchy(1.0),
            TouchyList([1]),
            TouchyList([2]),
            Slotted(np.zeros(2)),
            Slotted(np.ones(2)),
        ),
        *({Touchy(1), Touchy(2), Touchy(2)}, {Touchy(1), Touchy(1), Touchy(2)}, {Touchy(1): 0}),
    ]


def test_a_value_is_a_copy_of_its_twin_alone():
    for at, ours in enumerate(unlike_values()):
        assert [other for other, theirs in enumerate(unlike_values()) if is_copy(ours, theirs)] == [at]


def test_what_a_cached_property_keeps_makes_no_difference():
    assert (read := Touchy(1)).twice == 2
    assert is_copy(read, Touchy(1))


@pytest.mark.parametrize("link", [Touchy, lambda parent: Touchy(frozenset([parent]))])
def test_long_chains(link):
    def chain(node):
        for _ in range(2000):
            node = link(node)
        return node

    assert is_copy(chain(0), chain(0))
    assert not is_copy(chain(0), chain(1))


def test_cycles():
    ring = [Touchy() for _ in range(3)]
    for node in ring:
        node.held = {other for other in ring if other is not node}
    twin = copy.deepcopy(ring)
    assert is_copy(ring, twin)
    twin[2].held.pop()
    assert not is_copy(ring, twin)


def test_children_in_any_order():
    def deep(n):
        return Touchy([[[[{n: {n}}]]]])

    assert is_copy([*map(deep, (1, 2, 2))], InAnyOrder(map(deep, (2, 2, 1))))
    assert not is_copy([*map(deep, (1, 2, 2))], InAnyOrder(map(deep, (2, 1, 1))))


def test_the_original_with_the_very_objects_is_nearest():
    first, second = Touchy(), Touchy()
    assert copied_parts(Touchy(first), Touchy(first)) < copied_parts(Touchy(second), Touchy(first))
