"""However a tree is cut up, stopped and shared among threads, the answers stay the same."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest
from checkers import ALL_QUEENS

import unmaze
from unmaze import Problem, Queens
from unmaze.runtime import sweep
from unmaze.runtime.options import Options
from unmaze.runtime.tree import Task
from unmaze.search.engines import job_for


def lopsided(depth, trap=None):
    """A scrambled tree that is far deeper on one side. Some of its nodes need big integers."""

    def moves(state):
        left, seed = state
        if seed == trap:
            raise KeyError(seed)
        if seed % 4999 == 0 and seed**30 % 2:
            return []
        return [(left - 1 - k, (seed * 48271 + k) % 2147483647) for k in range(2 + seed % 3) if left > k]

    return Problem((depth, 1), moves, lambda state: state[0] < 2 and state[1] % 7 == 0)


TREES = {
    "interpreted": (lopsided(9), False),
    "compiled": (lopsided(9), True),
    "cover": (unmaze.Cover([(a, b) for a in range(8) for b in range(a)]), True),
    "times": (unmaze.Cover(["ab", "bc", "ac", "a", "b", "c"] * 2, times={"a": (1, 3), "b": (0, 2)}), True),
    "queens": (Queens(8, blocked=[(0, 0)]), True),
}


@pytest.mark.parametrize("tree", TREES)
@pytest.mark.parametrize("want", ["count", "all"])
def test_random_cuts_lose_and_repeat_nothing(tree, want):
    problem, native = TREES[tree]
    expected, job = (
        list(unmaze.solutions(problem, engine="python")),
        job_for(problem, want, Options(), native),
    )
    for seed in range(10):
        rng, tasks, found, solutions = random.Random(seed), [Task()], 0, []
        while tasks:
            walk = job.open(tasks.pop())
            for _ in range(rng.randint(1, 3)):
                if not walk.done:
                    walk.advance(rng.randint(1, 30))
                solutions, walk.solutions = [*solutions, *walk.solutions], []
            found += walk.found
            if not walk.done:
                parts = walk.position().split(walk.task, rng.randint(0, 5))
                assert sum(part.share for part in parts) == pytest.approx(
                    walk.position().rest(walk.task).share
                )
                tasks += parts[::-1]
        assert (found, solutions) == (len(expected), expected if want == "all" else [])


@pytest.fixture
def short_rounds(monkeypatch):
    """Bring in the threads at once, however quick the machine."""
    monkeypatch.setattr(sweep, "STEP_SECONDS", 0.0002)
    monkeypatch.setattr(sweep, "MOST_BUFFERED", 200)


def test_threads_keep_answers_and_order(short_rounds, unoptimized):
    problem, queens = lopsided(18), list(unmaze.solutions(Queens(10), engine="python"))
    alone = unmaze.count(problem, engine="python")
    expected = list(unmaze.solutions(problem, engine="python"))
    late = {expected[len(expected) // 2], expected[-1]}
    rare = Problem(problem.start, problem.moves, lambda state: state in late)
    path = unmaze.first(rare, engine="python").path
    for workers in 2, 7:
        options = {"engine": "native", "workers": workers}
        together = unmaze.count(problem, **options)
        assert (together.count, together.nodes) == (alone.count, alone.nodes)
        assert list(unmaze.solutions(problem, **options)) == expected
        assert unmaze.first(rare, **options).path == path
        assert unmaze.count(Queens(14), **options).count == ALL_QUEENS[13]
        assert list(unmaze.solutions(Queens(10), **options)) == queens


def test_threads_raise_after_the_same_solutions(short_rounds, unoptimized):
    def outcome(**options):
        found = []
        with pytest.raises(KeyError):
            found.extend(unmaze.solutions(lopsided(18, trap), **options))
        return found

    trap = next(
        islice((e.state[1] for e in unmaze.trace(lopsided(18)) if e.kind == "dead end"), 10_000, None)
    )
    assert outcome(engine="native", workers=4) == outcome(engine="python")


@pytest.mark.parametrize("key", [None, lambda stack: (stack, 2**40 - stack[0])])
def test_threads_keep_the_order_of_breadth_first_search(key):
    def facts(workers):
        options = {"engine": "native", "workers": workers}
        census, counted = unmaze.explore(pancakes, **options), unmaze.count_shortest(pancakes, **options)
        return census.layers, census.farthest, counted.count, unmaze.shortest(pancakes, **options).path

    hard = (7, 4, 8, 1, 5, 0, 3, 6, 2)
    pancakes = Problem(
        tuple(range(9)), lambda s: [s[:k][::-1] + s[k:] for k in range(2, 10)], lambda s: s == hard, key=key
    )
    assert facts(3) == facts(1)


@pytest.mark.slow
def test_searches_in_two_threads_leave_each_other_alone(unoptimized):
    searches = [Queens(14), lopsided(21), Queens(13), lopsided(20)]
    expected = [unmaze.count(problem, workers=1).count for problem in searches]
    with ThreadPoolExecutor(4) as pool:
        assert [result.count for result in pool.map(unmaze.count, searches)] == expected


def test_an_abandoned_iterator_leaves_no_thread_and_holds_little():
    before = threading.active_count()
    stream = unmaze.solutions(
        Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n: n >= 2**50), engine="native", workers=4
    )
    assert list(islice(stream, 400_000))[-1] == 2**50 + 399_999
    time.sleep(0.1)
    assert threading.active_count() == before
    held = stream._run.search
    assert sum(len(piece.solutions) for piece in held.pieces) < 4 * sweep.MOST_BUFFERED
