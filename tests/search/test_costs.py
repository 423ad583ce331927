"""Costs of each type, ties by rounding, and promises that a heuristic, a bound or a cost breaks."""

import enum
import math
import time
from decimal import Decimal
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import unmaze
from unmaze import InputError, Move, Problem
from unmaze.runtime import watchdog
from unmaze.search import promises

pytestmark = pytest.mark.usefixtures("unoptimized")
ENGINES = ["python", "native"]
METHODS = ["auto", "ida"]


def trip(roads, goal="g"):
    return Problem(
        "s", lambda town: [Move(*road) for road in roads.get(town, {}).items()], lambda t: t == goal
    )


def fares(first, second, direct):
    return trip({"s": {"hub": first, "g": direct}, "hub": {"g": second}})


def lattice(seed, unit, size=6):
    """Each road costs a few units. There are many ties."""
    chance = Random(seed)
    costs = [[[chance.randint(1, 3) * unit for _ in "xy"] for _ in range(size)] for _ in range(size)]

    def moves(corner):
        x, y = corner
        steps = ((x + 1, y), costs[x][y][0]), ((x, y + 1), costs[x][y][1])
        return [Move(step, cost) for step, cost in steps if max(step) < size]

    return Problem((0, 0), moves, lambda corner: corner == (size - 1, size - 1))


# Ties


@pytest.mark.parametrize("unit", [0.1, 1 / 3, 1e-15, 12345.67, Fraction(1, 3), Decimal("0.1")], ids=str)
@pytest.mark.slow
def test_costs_in_any_unit_tie_as_integers_do(unit):
    for engine, seeds in ("python", range(30)), ("native", [1] * isinstance(unit, float)):
        for seed in seeds:
            whole, scaled = lattice(seed, 1), lattice(seed, unit)
            wanted, got = unmaze.cheapest_paths(whole), unmaze.cheapest_paths(scaled, engine=engine)
            assert (got.count, sorted(got), type(got.cost)) == (wanted.count, sorted(wanted), type(unit))
            assert got.cost == unmaze.cheapest(scaled).cost
            assert abs(got.cost / unit - wanted.cost) <= (1e-12 if isinstance(unit, float) else 0)
            near, far = unmaze.distances(whole), unmaze.distances(scaled, engine=engine)
            assert all(sorted(far.at(cost * unit)) == sorted(near.at(cost)) for cost in range(25))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_real_difference_is_no_tie(engine):
    for size in 1.0, 1e3, 3e5:
        problem = fares(size, 2 * size, 3 * size + 1e-9)
        assert unmaze.cheapest_paths(problem, engine=engine).count == 1
        assert unmaze.distances(problem, engine=engine).at(3 * size + 1e-9) == []
    assert unmaze.cheapest_paths(fares(1, 2, 0.1 * 3 * 10), engine=engine).count == 2


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("direct", "count"), [(3000.0, 2), (3000.000000001, 1)])
def test_the_length_of_a_path_makes_no_difference_to_a_tie(engine, direct, count):
    def moves(n):
        return [Move(n + 1, 0.1)] + [Move(30_000, direct)] * (n == 0)

    assert unmaze.cheapest_paths(Problem(0, moves, lambda n: n == 30_000), engine=engine).count == count


def diagonals(point):
    x, y = point
    return [
        Move((x + a, y + b), math.hypot(a, b)) for a, b in [(1, 0), (0, 1), (1, 1)] if max(x + a, y + b) <= 40
    ]


def octile(point):
    near, far = sorted([40 - point[0], abs(25 - point[1])])
    return near * math.sqrt(2) + far - near


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("method", METHODS)
def test_an_exact_heuristic_in_floats_is_no_overestimate(engine, method):
    field = Problem((0, 0), diagonals, lambda point: point == (40, 25))
    result = unmaze.cheapest(field, octile, method, engine=engine, max_nodes=5000)
    assert result.cost == pytest.approx(octile((0, 0)), rel=1e-14)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_bound_that_is_better_only_by_rounding_prunes(engine):
    problem = Problem((0, 0.0), lambda s: [(s[0] + 1, s[1] + 0.1)] * 2, lambda s: s[0] == 40)
    result = unmaze.best(
        problem,
        minimize=lambda s: s[1],
        bound=lambda s: s[1] + 0.1 * (40 - s[0]),
        engine=engine,
        max_nodes=999,
    )
    assert result.value == pytest.approx(4)
    close = Problem(0, lambda n: [1, 2] * (n == 0), bool)
    assert (
        unmaze.best(close, maximize=lambda n: 3 + n * 1e-9, bound=lambda n: 3 + (n or 2) * 1e-9).solution == 2
    )


def test_a_trace_takes_rounding_for_a_tie():
    assert [*unmaze.trace(fares(0.1, 0.7, 0.8), "cheapest")][-3].kind == "already seen"


# Types


class Level(enum.IntEnum):
    LOW, MID, HIGH = range(3)


LINE = Problem(0, lambda n: [n + 1, n + 2] if n < 6 else [], lambda n: n >= 6)


@pytest.mark.parametrize(
    "number", [lambda n: Fraction(n, 2), lambda n: Decimal(n) / 2, lambda n: Level(n // 3)]
)
def test_the_default_engine_takes_any_exact_number(number, compile_after):
    compile_after(-1)
    assert unmaze.best(LINE, maximize=number, bound=lambda n: number(7)).value == number(7)
    for method in METHODS:
        assert unmaze.cheapest(LINE, lambda n: number(max(0, 6 - n)), method).cost == 3


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("unit", [Fraction(1, 10), Decimal("0.1"), 0.1], ids=repr)
def test_a_heuristic_may_have_another_type_than_the_costs(unit, method):
    problem = lattice(3, unit)
    for step in Fraction(1, 10), Decimal("0.1"), 0.1, np.float32(0.1), 0:
        result = unmaze.cheapest(problem, lambda c: step * (10 - sum(c)), method)  # noqa: B023
        assert result.cost == pytest.approx(unmaze.cheapest(problem).cost) and type(result.cost) is type(unit)
        assert "the least, if the heuristic never overestimates" in unmaze.html(result)


def test_decimals_that_are_no_costs():
    assert unmaze.cheapest(fares(Decimal("Infinity"), 1, Decimal(7))).cost == 7
    with pytest.raises(InputError, match="0 or more"):
        unmaze.cheapest(fares(Decimal("NaN"), 1, 1))
    with pytest.raises(InputError, match="cannot be added"):
        unmaze.cheapest(fares(Decimal(1), 0.5, 9))


def test_a_sum_of_integers_stays_one_after_a_float():
    def moves(n):
        fare = 1.5
        for step in 1, 2:
            if n + step <= 4:
                yield Move(n + step, fare)
            fare = 1

    for verb in unmaze.cheapest, unmaze.cheapest_paths:
        assert repr(verb(Problem(0, moves, lambda n: n == 4), engine="native").cost) == "2"
    plain, packed = (unmaze.distances(Problem(0, moves), engine=engine) for engine in ENGINES)
    assert repr(sorted(plain.items())) == repr(sorted(packed.items()))


@pytest.mark.parametrize("number", [np.float32, lambda n: Decimal(n) / 7, lambda n: n * 1234567.891 / 7])
def test_the_rounding_of_any_type_breaks_no_promise(number):
    values, outlay = [number(n) / 10 for n in (1, 7, 3, 9, 6, 11, 23)], number(6)
    bag = Problem(
        (0, -outlay), lambda s: [(s[0] + 1, s[1] + v) for v in (values[s[0]], 0)] if s[0] < 7 else []
    )
    assert (
        abs(unmaze.best(bag, maximize=lambda s: s[1], bound=lambda s: s[1] + sum(values[s[0] :])).value)
        < 1e-5
    )
    line = Problem(0, lambda n: [Move(n + 1, values[1])], lambda n: n == 9)
    assert unmaze.cheapest(line, lambda n: (9 - n) * values[1]).length == 9


def test_a_cost_too_small_to_show_makes_no_cycle():
    roads = {"s": {"a": 1000}, "a": {"b": 1e-10, "g": 1}, "b": {"a": 1e-10}}
    assert unmaze.cheapest_paths(trip(roads)).count == 1


# Broken promises


def test_a_promise_is_checked_at_any_scale():
    short_cut = trip({"s": {"a": 1e-12, "g": 6e-12}, "a": {"g": 1e-12}})
    with pytest.raises(InputError, match="overestimate"):
        unmaze.cheapest(short_cut, lambda town: 1e-11 * (town == "a"))


def answer_or_none(ask):
    try:
        return [ask()]
    except InputError:
        return []


def random_roads(seed, least):
    chance = Random(seed)
    roads = [
        [Move(b, chance.randint(least, 9)) for b in range(a + 1, 20) if chance.random() < 0.2]
        for a in range(20)
    ]
    left = [math.inf] * 19 + [0]
    for town in reversed(range(19)):
        left[town] = min((road.cost + left[road.state] for road in roads[town]), default=math.inf)
    guesses = [chance.choice([0, 0, 0, 5, 15, math.inf]) for _ in range(19)] + [0]
    return (
        Problem(0, lambda n: roads[n], lambda n: n == 19),
        guesses,
        None if left[0] == math.inf else left[0],
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_small_problem_is_never_given_a_wrong_cost(method):
    refusals = 0
    for engine, seeds in ("python", range(150)), ("native", range(3)):
        for seed in seeds:
            problem, guesses, least = random_roads(seed, -2 if seed % 2 else 1)
            heuristic = None if seed % 2 else lambda n: guesses[n]  # noqa: B023
            costs = answer_or_none(lambda: unmaze.cheapest(problem, heuristic, method, engine=engine).cost)  # noqa: B023
            assert costs in ([], [least])
            refusals += not costs
    assert 30 < refusals < 140


def test_a_small_problem_is_never_given_a_wrong_best():
    refusals = 0
    for engine, seeds in ("python", range(100)), ("native", range(3)):
        for seed in seeds:
            chance = Random(seed)
            values = [chance.randrange(100) for _ in range(256)]
            bounds = [chance.choice([99, 99, 99, 80]) for _ in values]
            tree = Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n: n >= 128)
            question = {"maximize": lambda n: values[n], "bound": lambda n: bounds[n], "engine": engine}  # noqa: B023
            found = answer_or_none(lambda: unmaze.best(tree, **question).value)  # noqa: B023
            assert found in ([], [max(values[128:])])
            refusals += not found
    assert 30 < refusals < 103


@pytest.mark.parametrize("engine", ENGINES)
def test_each_broken_promise_is_named(engine):
    short_cut, rebate = (
        trip({"s": {"a": 1, "g": 10}, "a": {"g": 1}}),
        trip({"s": {"g": 5, "a": 6}, "a": {"g": -2}}),
    )
    with pytest.raises(
        InputError, match=r"gives 100 for 'a', from which a goal can be reached at a cost of 1"
    ):
        unmaze.cheapest(short_cut, lambda town: 100 * (town == "a"), engine=engine)
    with pytest.raises(InputError, match=r"gives 2\.5 for 's'"):  # though the answer is right
        unmaze.cheapest(short_cut, lambda town: 2.5 * (town == "s"), engine=engine)
    for verb in unmaze.cheapest, unmaze.cheapest_paths:
        with pytest.raises(InputError, match="from 'a' to 'g' costs -2"):
            verb(rebate, engine=engine)
    with pytest.raises(InputError, match="costs -1"):
        unmaze.cheapest_paths(trip({"s": {"g": 5, "a": 6}, "a": {"g": -1}}), engine=engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_audit_goes_on_from_where_a_long_search_ended(engine, monkeypatch):
    for limit in "SECONDS", "LEAST_SECONDS":
        monkeypatch.setattr(promises, limit, 10)  # for a slow machine

    def moves(n):
        return [Move(n + 1, 10)] + [Move(-1, 1)] * (n == 4999) if n >= 0 else [Move(5000, 1)]

    with pytest.raises(InputError, match="gives 99 for -1"):
        unmaze.cheapest(Problem(0, moves, lambda n: n == 5000), lambda n: 99 * (n < 0), engine=engine)
    chain = Problem(0, lambda n: [n + 1] if n < 5000 else [5001, 5002], lambda n: n > 5000)
    with pytest.raises(InputError, match="gives 0 for 5002"):
        unmaze.best(chain, maximize=abs, bound=lambda n: 9999 * (n < 5002), engine=engine)


def test_the_audit_is_short_and_leaves_no_trace(monkeypatch):
    calls = []

    def moves(n):
        calls.append(n)
        if n % 7 == 6:
            raise KeyError(n)
        return [2 * n + 1, 2 * n + 2]

    result = unmaze.cheapest(Problem(0, moves, lambda n: n == 3), engine="python")
    assert (result.cost, result.expanded, result.nodes, len(calls)) == (2, 3, 7, 3 + promises.STATES)

    monkeypatch.setattr(promises, "SECONDS", 0.1)
    asleep = Problem(0, lambda n: time.sleep(999) if n else [1, 2], lambda n: n == 1)
    if watchdog.SIGNAL:  # Windows cannot interrupt a sleep
        assert unmaze.cheapest(asleep, timeout=0.2).cost == 1
    assert unmaze.cheapest(Problem(0, lambda n: all(iter(lambda: n, 0)) and [1, 2], asleep.goal)).cost == 1


def test_the_audit_leaves_states_that_explode():
    doubling = Problem("a", lambda text: [text * 2, "goal"], lambda text: text == "goal")
    assert unmaze.cheapest(Problem("a", lambda t: [Move("goal", 1), Move(t * 2, 2)], doubling.goal)).cost == 1
