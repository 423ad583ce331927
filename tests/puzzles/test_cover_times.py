import random
from collections import Counter
from itertools import combinations
from math import comb

import pytest
from puzzle_cases import random_options
from resuming import count_in_bits

import unmaze
from unmaze import Cover, InputError, Stopped


def random_cover(seed, count, primary, secondary):
    rng = random.Random(seed)
    options = random_options(rng, count, primary, secondary)
    times = {item: sorted(rng.choices([0, 0, 1, 1, 2, 2, 3], k=2)) for item in range(primary)}
    times = {item: pair for item, pair in times.items() if rng.random() < 0.7}
    items = {"primary": range(primary), "secondary": range(primary, primary + secondary)}
    return Cover(options, **items, times=times), options, [times.get(item, (1, 1)) for item in range(primary)]


def by_brute_force(options, times):
    useful = [index for index, option in enumerate(options) if any(item < len(times) for item in option)]

    def is_cover(chosen):
        held = Counter(item for index in chosen for item in options[index])
        pairs = combinations((options[index] for index in chosen), 2)
        return all(least <= held[item] <= most for item, (least, most) in enumerate(times)) and all(
            a[item] == b[item] is not None
            for a, b in pairs
            for item in a.keys() & b.keys()
            if item >= len(times)
        )

    subsets = (chosen for size in range(len(useful) + 1) for chosen in combinations(useful, size))
    return sorted(filter(is_cover, subsets))


def small_cases(seeds):
    for seed in seeds:
        cover, options, times = random_cover(seed, seed % 10, 1 + seed // 10 % 4, seed % 3)
        yield cover, by_brute_force(options, times)


def test_random_problems_against_brute_force(engine):
    for cover, expected in small_cases(range(80)):
        found = list(unmaze.solutions(cover, engine=engine))
        assert sorted(found) == expected and all(type(solution) is tuple for solution in found)
        assert found == list(unmaze.solutions(cover, engine="python"))
        assert unmaze.first(cover, engine=engine).solution == next(iter(found), None)
        assert unmaze.count(cover, engine=engine).count == len(expected)
        assert unmaze.count(cover, by=len, engine=engine).counts == Counter(map(len, expected))


def test_the_other_verbs():
    for cover, expected in small_cases(range(5, 160, 3)):
        sizes = [*map(len, expected)]
        fewest = min(sizes, default=None)
        assert unmaze.best(cover, minimize=len, bound=len).value == fewest
        assert unmaze.best(cover, maximize=len).value == max(sizes, default=None)
        assert unmaze.shortest(cover).length == unmaze.cheapest(cover).cost == fewest
        assert unmaze.count_shortest(cover).count == sizes.count(fewest)
        assert unmaze.count_paths(cover).count == unmaze.estimate(cover).count.value == len(expected)
        assert unmaze.explore(cover).total >= unmaze.count(cover).nodes
        assert sorted(event.state for event in unmaze.trace(cover) if event.kind == "solution") == expected


@pytest.mark.parametrize("engine", ["dense", "sparse"], indirect=True)
def test_larger_problems_walk_the_tree_of_the_interpreter(engine):
    def outcome(cover, engine):
        try:
            result = unmaze.count(cover, engine=engine, max_nodes=300, workers=1)
        except Stopped as stop:
            return stop.partial.found, stop.partial.share
        return result.count, result.nodes

    for seed in range(20):
        cover = random_cover(seed, 70, 14 + seed % 5, 4)[0]
        assert outcome(cover, engine) == outcome(cover, "python")


def test_limits_and_checkpoints(engine, tmp_path):
    subsets = Cover({name: ["size"] for name in "abcdefg"}, times={"size": (0, 3)})

    def options(stops):
        return {"engine": engine if stops % 3 else "python", "max_nodes": 7}

    assert count_in_bits(subsets, tmp_path / "count", options)[0] == 1 + 7 + 21 + 35
    with pytest.raises(InputError, match="another problem"):
        unmaze.count(Cover([["size"]] * 7, times={"size": (0, 4)}), checkpoint=tmp_path / "count")
    with pytest.raises(Stopped, match="max_depth"):
        unmaze.count(subsets, max_depth=2, engine=engine)
    assert unmaze.count(subsets, max_depth=3, engine=engine).count == 64


@pytest.mark.parametrize("engine", ["dense", "sparse"], indirect=True)
def test_threads_and_huge_bounds(engine):
    def count(options, times):
        return unmaze.count(Cover([["a"]] * options, times={"a": times}), engine=engine, workers=3).count

    assert count(18, (0, 10**30)) == 2**18
    assert count(70, (68, 300)) == comb(70, 2) + 70 + 1
    assert count(5, 10**30) == 0


def test_a_graph_search_says_why_it_is_interpreted():
    with pytest.raises(InputError, match="with times, only backtracking"):
        unmaze.shortest(Cover(["a"], times={"a": (0, 1)}), engine="native")


def test_times_of_one_change_nothing():
    assert Cover(["ab", "a"], times={"a": 1, "b": (1, 1)})._identity() == Cover(["ab", "a"])._identity()


def test_a_matrix_with_times():
    assert [*unmaze.solutions(Cover.from_matrix([[1, 0], [1, 1]], times={0: 2}))] == [(0, 1)]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (2, "times must be a dict"),
        ({"b": 2}, "'b' is in no option"),
        ({"x": 2}, "'x' is secondary"),
        ({"a": -1}, "at least 0"),
        ({"a": 1.5}, "whole number"),
        ({"a": (1, None)}, "whole number"),
        ({"a": (2, 1)}, "smaller number first"),
        ({"a": (1, 2, 3)}, "a number, or a pair"),
        ({"a": range(2)}, "a number, or a pair"),
    ],
)
def test_bad_times(times, message):
    with pytest.raises(InputError, match=message):
        Cover(["ax"], secondary="x", times=times)
