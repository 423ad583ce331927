"""Sets in compiled code: their order decides nothing, and equal sets are one state."""

from collections import Counter
from contextlib import suppress

import pytest
import set_orders
import values

import unmaze
from unmaze.compiler.assumptions import Assumptions


@pytest.mark.usefixtures("unoptimized")
@pytest.mark.parametrize("some", [slice(-1), slice(-1, None)], ids=["loops", "recursion"])
@pytest.mark.slow
def test_what_the_order_cannot_decide_compiles(some):
    calls, source = set_orders.defined(set_orders.ORDER_FREE[some])
    values.check(calls, "t", set_orders.ROWS, source)


@pytest.mark.usefixtures("unoptimized")
def test_what_the_order_decides_is_left_to_python():
    assert set_orders.compare(set_orders.ORDER_DECIDES[::6], Assumptions.set_bits)


LETTERS = frozenset(["ant", "bee", "cat", "dog", "eel", "fox", "gnu"])


def spell(state):
    """No word follows one that is a letter later. Compiled code gives back the states that end in a fox."""
    left, words = state
    if len(words) == 3 and words[-1] == "fox" and words[0] == "ant":
        with suppress(TypeError):
            len(len(words))
    for word in left:
        if not words or ord(word[0]) + 1 != ord(words[-1][0]):
            yield unmaze.Move((left - {word}, (*words, word)), cost=len(words) * ord(word[0]), label=word)


SPELLING = unmaze.Problem((LETTERS, ()), spell, lambda state: not state[0])


def test_children_in_another_order_are_the_same_children(compile_after):
    expected = Counter(unmaze.solutions(SPELLING, engine="python"))
    compile_after(0.002)
    assert Counter(unmaze.solutions(SPELLING, workers=3)) == expected
    counted = unmaze.count(SPELLING, workers=3)
    assert (counted.count, counted.engine) == (len(expected), "native")
    cheapest = unmaze.cheapest(SPELLING)
    assert (cheapest.cost, cheapest.engine) == (unmaze.cheapest(SPELLING, engine="python").cost, "native")
    assert tuple(cheapest.labels) == cheapest.path[-1][1]


def test_a_checkpoint_keeps_pythons_order(tmp_path):
    with pytest.raises(unmaze.InputError, match="with a checkpoint or a client, a loop over a set"):
        unmaze.count(SPELLING, engine="native", checkpoint=tmp_path / "spelling.json")


def drop_one(left):
    """Small integers collide in a small table, so the first of them depends on how the set was made."""
    for taken in {min(left, key=lambda n: n % 2), max(left)}:
        yield frozenset(n + 8 * (n % 3 == len(left) % 3) for n in left if n != taken)


def test_where_the_order_decides_python_does_the_whole_search():
    problem = unmaze.Problem(frozenset(range(0, 60, 7)), drop_one, lambda left: len(left) < 3)
    counted = unmaze.count(problem, by=sum, engine="native")
    assert counted.counts == unmaze.count(problem, by=sum, engine="python").counts
    assert counted.engine == "python" and "the order of a set decides" in counted.fallback
    with pytest.raises(unmaze.InputError, match="the order of a set decides"):
        next(unmaze.solutions(problem, engine="native"))


def test_a_tuple_of_a_set_is_no_state():
    def moves(row):
        yield tuple({n + 8 for n in row})

    with pytest.raises(unmaze.InputError, match=r"line \d+: the order in a value of type tuple"):
        unmaze.explore(unmaze.Problem((0, 8), moves), engine="native")


def toggle(on):
    """Each set is reached in many orders, and with either of two members that are equal."""
    for n in range(6):
        yield on - {n} if n in on else on | {n if len(on) % 2 or n > 1 else n == 1}


def slide(cells):
    """Pairs that are close together, on a line with more cells than there are bits."""
    low, high = sorted(cells)
    if high < 600:
        yield cells - {low} | {low + 1} if low + 1 < high else cells - {high} | {high + 1}
        yield frozenset([high + 1, high])


def merge(parts):
    return {parts - {a, b} | {a | b} for a in parts for b in parts if a != b}


@pytest.mark.parametrize(
    "start, moves",
    [(frozenset(), toggle), (frozenset([0, 1]), slide), (frozenset(frozenset([n]) for n in range(6)), merge)],
)
@pytest.mark.usefixtures("unoptimized")
def test_equal_sets_are_one_state(start, moves):
    problem = unmaze.Problem(start, moves)
    explored = unmaze.explore(problem, engine="native")
    assert (explored.layers, explored.engine) == (unmaze.explore(problem, engine="python").layers, "native")


def wander(state):
    at, seen = state
    for step in {1, 2} if at % 150 == 0 else {1}:
        yield at + step, seen | {at}


def test_no_solution_is_lost_when_sets_outgrow_their_bits():
    problem = unmaze.Problem((0, frozenset()), wander, lambda s: s[0] >= 700 or s[0] == len(s[1]) == 452)
    solutions = unmaze.solutions(problem, engine="native", workers=2)
    assert Counter(solutions) == Counter(unmaze.solutions(problem, engine="python"))
    assert solutions.engine == "native"
