"""`count_paths` with `by`, threads and checkpoints, against plain recursion on seeded graphs."""

import math
import runpy
import shutil
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import count
from pathlib import Path
from random import Random

import pytest

import unmaze
from unmaze import InputError, Move, Problem, Stopped
from unmaze.graph import inlined, layered
from unmaze.graph.packed import space, step_threads
from unmaze.problem import priced, starts_of
from unmaze.runtime.checkpoint import identity

pytestmark = pytest.mark.usefixtures("unoptimized")
STORED = Path(__file__).parents[1] / "checkpoints"
EXAMPLES = Path(__file__).parents[2] / "examples" / "problems"
ENGINES = "python", "native"


@pytest.fixture(autouse=True)
def forgetting_early(monkeypatch):
    monkeypatch.setattr(layered, "KEPT", 8)
    monkeypatch.setattr(inlined, "FORGET_FROM", 4)
    monkeypatch.setattr(space.PackedSpace, "places", 0)


def by_recursion(problem, by):
    @cache
    def ends(state):
        if problem.goal(state):
            return {0 if by == "cost" else by(state): 1}
        found = Counter()
        for child, price in priced(problem.moves, state):
            for value, paths in ends(child).items():
                found[value + price if by == "cost" else value] += paths
        return found

    return dict(sum((Counter(ends(start)) for start in {*starts_of(problem)}), Counter()))


def graph(seed, prices):
    """A graph in layers; or, for an odd seed, with a few moves that skip some."""
    chance = Random(seed)

    def move(node):
        skip = seed % 2 and chance.random() < 0.1
        return Move((node // 3 + 1 + skip) * 3 + chance.randrange(3), chance.choice(prices))

    edges = [[move(node) for _ in range(chance.randrange(1, 4) * (node < 36))] for node in range(45)]
    goals = {*chance.sample(range(36), 2), 36, 37}
    return Problem(starts=[0, 1, 1], moves=edges.__getitem__, goal=goals.__contains__)


@pytest.mark.parametrize("engine", ["python", "auto"])
@pytest.mark.parametrize(
    "prices", [[0, 1, 5, math.inf], [10**30, 1, True], [Fraction(1, 3), 1], [Decimal("0.1"), 2]], ids=str
)
def test_the_interpreter_counts_as_recursion_does(prices, engine):
    for seed in range(20):
        problem = graph(seed, prices)
        for by in ["cost", lambda node: node % 4][: 1 + (math.inf not in prices)]:
            result, expected = unmaze.count_paths(problem, by, engine=engine), by_recursion(problem, by)
            assert [*result.counts.items()] == sorted(expected.items())
            assert result.count == sum(expected.values())
        assert math.inf in prices or unmaze.count_paths(problem, engine=engine).count == result.count


def test_costs_that_differ_only_by_rounding_are_one():
    for seed in range(6):
        for unit in Fraction(1, 10), Fraction(1, 3), Fraction(10_000_001, 10):
            exact = by_recursion(graph(seed, [unit, 2 * unit, 3 * unit, 1]), "cost")
            rounded = unmaze.count_paths(graph(seed, [*(float(n * unit) for n in (1, 2, 3)), 1]), "cost")
            assert [*rounded.counts.values()] == [exact[cost] for cost in sorted(exact)]
            assert [*rounded.counts] == pytest.approx([*map(float, sorted(exact))])
    long = Problem(0, lambda n: [Move(n + 1, 100000.1), Move(n + 1, 100000.3)], lambda n: n == 60)
    assert [*unmaze.count_paths(long, "cost").counts.values()] == [math.comb(60, k) for k in range(61)]


def test_an_infinite_cost_closes_a_move_only_in_a_count_by_cost():
    problem = Problem(0, lambda n: [Move(1, 2), Move(1, math.inf)], bool)
    assert (unmaze.count_paths(problem).count, unmaze.count_paths(problem, "cost").counts) == (2, {2: 1})


def scattered(state):
    """Moves that depend on the state's settings, so that one program serves every test."""
    row, col, width, height, skips, scale = state
    for turn in range(3 * (row < height)):
        mixed = (row * 7919 + col * 104729 + turn * 1299709) ** 2 // 64
        step = 1 + (skips and row > 3 and mixed % 11 == 0)
        yield Move((row + step, mixed % width, width, height, skips, scale), mixed % 7 % 4 * scale)


def is_end(state):
    return state[0] >= state[3] or (state[0] + 5 * state[1]) % 37 == 36


def residue(state):
    return state[0] % 2, state[1] % 3


def field(width, height, skips, scale=1):
    return Problem((0, 0, width, height, skips, scale), scattered, is_end)


def expected_of(problem, by):
    counts = by_recursion(problem, by or residue)
    return sum(counts.values()), counts if by else None


def outcome(result):
    return result.count, getattr(result, "counts", None)


@pytest.mark.parametrize(("by", "skips"), [(residue, 0), ("cost", 0), ("cost", 1), (None, 1)])
def test_compiled_code_threads_and_checkpoints_agree(by, skips, reused_programs, monkeypatch, tmp_path):
    calls, call_step = Counter(), space.PackedSpace.call_step
    monkeypatch.setattr(step_threads, "FEWEST_STATES", 4)
    monkeypatch.setattr(step_threads, "LONGEST_REST", 0)
    monkeypatch.setattr(identity, "MOST_PROBES", 1)
    monkeypatch.setattr(step_threads.Rounds, "workers_for", lambda self, nodes: self.workers)
    monkeypatch.setattr(
        space.PackedSpace, "call_step", lambda *given: calls.update([len(given)]) or call_step(*given)
    )
    monkeypatch.setattr(space, "STEP_BUDGET", 40)
    monkeypatch.setattr(space, "STEP_BATCH", 5)
    problem = field(13, 56, skips)
    expected = expected_of(problem, by)
    assert expected[0] > 2**64
    for run in count():  # each run takes over from the other engine
        options = {"engine": ENGINES[run % 2], "workers": 1 + run % 4, "max_nodes": 150}
        try:
            result = unmaze.count_paths(problem, by, checkpoint=tmp_path, **options)
            break
        except Stopped as stop:
            assert stop.reason == "max_nodes" and run < 20
    assert run > 2 and outcome(result) == expected and not result.fallback
    assert outcome(unmaze.count_paths(problem, by, checkpoint=tmp_path, max_nodes=1)) == expected
    whole = unmaze.count_paths(problem, by, engine="native", workers=2, checkpoint=tmp_path / ".whole")
    assert (outcome(whole), whole.engine, whole.nodes) == (expected, "native", result.nodes)
    assert calls[6] > 10, "threads took no part"


@pytest.mark.parametrize("scale", [10**5, 10**9])
def test_large_and_sparse_costs_are_left_to_the_interpreter(scale):
    result = unmaze.count_paths(problem := field(5, 9, 0, scale), "cost", engine="native")
    assert (result.counts, result.engine) == (by_recursion(problem, "cost"), "python")


@pytest.mark.parametrize("by", [None, abs, "cost"])
def test_only_a_cycle_on_the_way_to_a_goal_is_an_error(by):
    def line(back):
        return Problem(0, lambda n: [n + 1, back][: 1 + (n == 90)] if n >= 0 else [n], lambda n: n == 99)

    assert unmaze.count_paths(line(-1), by, engine="python").count == 1
    with pytest.raises(InputError, match=r"(8\d|90) is on a cycle"):
        unmaze.count_paths(line(80), by, engine="python")


@pytest.mark.parametrize("by", [None, residue])
def test_the_interpreter_keeps_only_two_layers(by):
    problem = Problem(
        (0, 0), lambda s: [(s[0] + 1, (2 * s[1] + k) % 64) for k in (0, 1)], lambda s: s[0] == 200
    )
    assert unmaze.count_paths(problem, by, engine="python", memory="1MB").count == 2**200


def test_ctrl_c_in_a_users_function_loses_nothing(tmp_path):
    def moves(n):
        calls[0] += 1
        if calls[0] == 10**6:
            raise KeyboardInterrupt
        return [n + 1] * 2

    calls = [0]
    problem = Problem(0, moves, lambda n: n == 3000)
    with pytest.raises(KeyboardInterrupt):
        calls[0] = 10**6 - 2500
        unmaze.count_paths(problem, checkpoint=tmp_path, engine="python")
    assert unmaze.count_paths(problem, checkpoint=tmp_path, engine="python", max_nodes=1800).count == 2**3000


def test_bad_questions_are_refused(tmp_path):
    problem = Problem(0, lambda n: [n + 1], bool)
    for by in "costs", 0, ["cost"]:
        with pytest.raises(InputError, match="by must be a function of a solution, or 'cost'"):
            unmaze.count_paths(problem, by)
    with pytest.raises(InputError, match="hashable"):
        unmaze.count_paths(problem, lambda n: [n])
    with pytest.raises(InputError, match="if there is a key"):
        unmaze.count_paths(Problem(0, problem.moves, bool, key=abs), abs)
    with pytest.raises(InputError, match="cannot be added"):
        unmaze.count_paths(Problem(0, lambda n: [Move(n + 1, [0.5, Decimal(1)][n])], lambda n: n > 1), "cost")
    unmaze.count_paths(problem, lambda n: n, checkpoint=tmp_path)
    for by in None, "cost", lambda n: -n:
        with pytest.raises(InputError, match="another"):
            unmaze.count_paths(problem, by, checkpoint=tmp_path)
    with pytest.raises(Stopped, match="deeper than 0"):
        unmaze.count_paths(problem, lambda n: n, checkpoint=tmp_path, max_depth=0)


@pytest.mark.parametrize("fixture", sorted(STORED.glob("version-*-paths-*")), ids=lambda path: path.name)
def test_stored_checkpoints_resume(fixture, tmp_path):
    problem, by, stopped_at = runpy.run_path(str(STORED / "paths.py"))["CASES"][fixture.name.split("-")[-1]]
    fresh = unmaze.count_paths(problem, by, engine="python")
    folder, left = shutil.copytree(fixture, tmp_path / "saved"), fresh.nodes - stopped_at if stopped_at else 0
    resumed = unmaze.count_paths(problem, by, engine="python", checkpoint=folder, max_nodes=left + 9)
    assert resumed.counts == fresh.counts


def test_the_rooks_paths_are_as_published():
    exec((EXAMPLES / "rook_frontier.py").read_text(), names := {})
    for side, paths in enumerate([1, 2, 12, 184, 8512, 1262816, 575780564], 1):
        names["SIDE"] = side
        problem = Problem((0, (names["LOOSE"],) + (0,) * side), names["moves"], names["goal"])
        assert unmaze.count_paths(problem, engine="python").count == paths
