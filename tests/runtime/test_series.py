"""Many short calls with the same functions share one program, and each still gets its own answer."""

import functools
import gc
import random
import sys
from types import SimpleNamespace

import generated
import pytest

import unmaze
from unmaze import Move, Problem
from unmaze.compiler import pipeline
from unmaze.runtime import profile, series

SIDE = 12
HEIGHTS = [[(row * col + row) % 7 + 1 for col in range(SIDE)] for row in range(SIDE)]
toll = 0


@pytest.fixture(autouse=True)
def compilations(reused_programs, unoptimized, compile_after, monkeypatch):
    """Every series is hot as soon as it is steady, and no single call is long."""
    compile_after(1000)
    monkeypatch.setattr(profile, "SHORT_TRIAL", 0)
    monkeypatch.setattr(
        profile.Profile, "last", property(lambda self: profile.Outcome(self.call[0] == "series"))
    )
    monkeypatch.setattr(series, "SHORTEST", 0)
    monkeypatch.setattr(series, "FIRST_BALANCE", 1000)
    made, compiled = [], pipeline.compiled
    monkeypatch.setattr(pipeline, "compiled", lambda *given: made.append(1) or compiled(*given))
    return made


def trip(rng, walls):
    def price(row, col, rounds):
        return price(row, col, rounds - 1) if rounds else HEIGHTS[row][col] + toll

    def moves(cell):
        row, col = cell
        for near in (row + 1, col), (row - 1, col), (row, col + 1), (row, col - 1):
            if 0 <= min(near) <= max(near) < SIDE and near not in walls:
                yield Move(near, price(*near, row % 2))

    end = SIDE - 1, rng.randrange(SIDE)
    return Problem((0, rng.randrange(SIDE)), moves, lambda cell, end=end: cell == end)


def answers(problem):
    default, python = unmaze.cheapest(problem), unmaze.cheapest(problem, engine="python")
    assert default.cost == python.cost
    return default.engine


def test_cells_defaults_and_globals_that_vary_are_parameters(compilations):
    global toll
    rng, engines = random.Random(1), []
    for toll in range(20):  # noqa: B007
        walls = [(rng.randrange(1, SIDE - 1), rng.randrange(SIDE)) for _ in range(rng.randrange(1, 9))]
        engines.append(answers(trip(rng, walls)))
    assert set(engines[8:]) == {"native"} and len(compilations) <= 2


@pytest.mark.slow
def test_what_has_been_constant_may_change_too(monkeypatch):
    rng, walls = random.Random(2), [(5, 5)]
    for turn in range(24):
        if turn == 8:
            monkeypatch.setitem(globals(), "HEIGHTS", [[*row] for row in HEIGHTS[::-1]])
        if turn in (12, 13, 20):
            HEIGHTS[1] = [height + 9 * (turn - 11) / (1 + turn // 20) for height in HEIGHTS[1]]
        if turn == 16:
            walls += [(5, col) for col in range(1, SIDE)]
        engine = answers(trip(rng, walls))
        assert engine == "native" or turn not in (7, 19)


TOWNS = """
class Town:
    def __init__(self, number): self.number = number
    def __eq__(self, other): return self.number % period == other.number % period
    def __hash__(self): return self.number % period

towns = [*map(Town, range(120))]
def moves(town): return [towns[(town.number + 1) % 120]]
"""


def test_a_parameter_that_a_method_reads_while_compiling_stays_a_constant():
    names = generated.load(TOWNS, "<typed in>")
    for names["period"] in 120, 60, 110, 70, 100, 80:
        assert unmaze.explore(Problem(names["towns"][0], names["moves"])).nodes == names["period"]


def test_a_parameter_holds_only_data():
    def moves(n):
        return [n + 1] * (n < 200 + sum(extra.size for extra in extras if extra))

    box = SimpleNamespace()
    for box.size in range(9):
        extras = [None] * (box.size + 1) if box.size < 5 else [box]
        assert unmaze.explore(Problem(0, moves)).nodes == 201 + box.size * (box.size >= 5)


def test_a_shared_program_neither_keeps_nor_reads_the_data_of_earlier_calls():
    def moves(n):
        return [n + near[n % 2]] * (n * scales[0] < far[n % 2] * scales[0])

    near, far = [1, 1], [300, 300]
    for scale in [*range(1, 8), 2**62]:
        if scale == 2**62:  # the code must be widened, and each list has the contents that the other had
            near[:], far[:], near, far = far[:], near[:], far, near
        scales = [scale]
        result = unmaze.explore(Problem(0, moves))
        assert result.nodes == 301
        if scale == 5:
            kept, references = scales, sys.getrefcount(scales)
            assert result.engine == "native"
    gc.collect()
    assert sys.getrefcount(kept) == 2 < references


def test_a_series_of_trees(compilations):
    for top in range(300, 312):
        result = unmaze.count(Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n, top=top: n >= top))
        assert result.count == top
    assert (result.engine, len(compilations)) == ("native", 1)


def test_each_call_has_its_own_caches_checked():
    def problem(first_step):
        @functools.cache
        def after(n):
            return n + steps[0]

        steps = [first_step]
        if first_step > 1:
            after(0)
        steps[0] = 1
        caches.append(after)
        return Problem(0, lambda n: [after(n)] * (n < 300))

    caches = []
    for first_step in [1] * 7 + [100]:
        assert unmaze.explore(problem(first_step)).nodes == 302 - first_step
        caches.pop().cache_clear()
