"""`sample`: the draws are those of the seed's ranks, by every method and engine, and they are uniform."""

import runpy
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path
from random import Random

import pytest

from unmaze import Cover, InputError, Move, Problem, Queens, Sliding, Stopped, html, sample, solutions
from unmaze.puzzles.cover import sampling as cover_sampling
from unmaze.runtime import sweep
from unmaze.search import sampling
from unmaze.tree import ranking

pytestmark = pytest.mark.usefixtures("unoptimized")
SETTINGS = [{"engine": "python"}, {"engine": "native", "workers": 3}]


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    """Even a small tree is shared among threads, and has stretches that are cut up several times."""
    monkeypatch.setattr(sweep, "STEP_SECONDS", 0.0005)
    monkeypatch.setattr(ranking, "SHORTEST", 1)
    monkeypatch.setattr(ranking, "LONGEST_INTERPRETED", 20)
    monkeypatch.setattr(sampling, "SHORTEST", 1)
    monkeypatch.setattr(sampling, "SHORTEST_TUNED", 1)


def by_ranks(every, k, seed):
    random = Random(seed)
    return [every[random.randrange(len(every))] for _ in range(k)]


def is_uniform(drawn, every):
    """Pearson's chi-square test, at four standard deviations."""
    counts, mean, freedom = Counter(drawn), len(drawn) / len(every), len(every) - 1
    statistic = sum((counts[solution] - mean) ** 2 / mean for solution in every)
    return counts.keys() == {*every} and abs(statistic - freedom) < 4 * (2 * freedom) ** 0.5


def all_paths(problem, path):
    if problem.goal(path[-1]):
        return [path]
    children = (move.state if isinstance(move, Move) else move for move in problem.moves(path[-1]))
    return [whole for child in children for whole in all_paths(problem, [*path, child])]


def stairs(height):
    for step in 3, 1, 1, 2:
        if height + step <= 9:
            yield Move(height + step, label=step)


def distant(order):
    for item in {17, 3, 40, 8, 64, 25, 33} - set(order):
        if not order or abs(item - order[-1]) > 7:
            yield (*order, item)


def dominoes(rows, cols, **more):
    across = [[(r, c), (r, c + 1)] for r in range(rows) for c in range(cols - 1)]
    return Cover(across + [[(r, c), (r + 1, c)] for r in range(rows - 1) for c in range(cols)], **more)


@pytest.mark.parametrize("merges", [True, False])
@pytest.mark.parametrize(
    "starts, moves, goal", [([0, 4, 0], stairs, lambda h: h == 9), ([()], distant, lambda o: len(o) == 6)]
)
def test_a_problem_is_ranked_in_pythons_order(monkeypatch, starts, moves, goal, merges):
    monkeypatch.setattr(sampling, "by_backtracking" if merges else "by_merging", lambda *_: None)
    problem = Problem(starts=starts, moves=moves, goal=goal)
    every = [path for start in starts for path in all_paths(problem, [start])]
    for options in SETTINGS:
        result = sample(problem, 30, seed=3, **options)
        assert (result.count, result.engine) == (len(every), options["engine"])
        assert result.paths == by_ranks(every, 30, 3)
        assert result.solutions == [path[-1] for path in result.paths]


def test_paths_are_uniform_and_have_their_labels():
    problem = Problem(
        0, lambda h: [Move(h + step, label=step) for step in (1, 2, 5)[: 8 - h]], lambda h: h >= 7
    )
    result = sample(problem, 3000, seed=0, engine="python")
    assert is_uniform([*map(tuple, result.paths)], [*map(tuple, all_paths(problem, [0]))])
    assert [*map(sum, result.labels)] == result.solutions
    assert sample(problem, 40).paths != sample(problem, 40).paths


@pytest.mark.parametrize("engine", ["python", "native"])
def test_counts_of_any_size_and_a_key(engine):
    problem = Problem(
        (0, 0), lambda s: [(s[0] + 1, 0), (s[0] + 1, 1)], lambda s: s[0] == 200, key=lambda state: state[0]
    )
    result = sample(problem, 3, seed=1, engine=engine)
    random = Random(1)
    assert result.count == 2**200
    for path in result.paths:
        assert "".join(str(bit) for _, bit in path[1:]) == f"{random.randrange(2**200):0200b}"


@dataclass(frozen=True)
class Forgetful:
    length: int
    ones: int = field(compare=False)


class Node:
    def __init__(self, length, ones):
        self.length, self.ones = length, ones


@pytest.mark.parametrize("make", [Node, Forgetful, lambda *pair: [Node(*pair)]])
def test_states_that_cannot_be_merged(make):
    def parts(state):
        node = state[0] if isinstance(state, list) else state
        return node.length, node.ones

    def moves(state):
        length, ones = parts(state)
        return [make(length + 1, ones + bit) for bit in (0, 1) if length < 6 and ones + bit <= 2]

    problem = Problem(make(0, 0), moves, lambda state: parts(state)[0] == 6)
    drawn = sample(problem, 50, seed=2, engine="python").solutions
    assert [*map(parts, drawn)] == [*map(parts, by_ranks([*solutions(problem, engine="python")], 50, 2))]


def test_a_tree_is_not_kept_in_memory(monkeypatch):
    problem = Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n: n >= 1 << 13)
    wanted = by_ranks(range(1 << 13, 1 << 14), 5, 0)
    assert sample(problem, 5, seed=0, engine="python", memory="300kB").solutions == wanted
    monkeypatch.setattr(sampling, "ATTEMPTS", [(100, float("inf"))])
    assert sample(problem, 5, seed=0, engine="python", max_nodes=28_000).solutions == wanted


def test_states_that_merge_late(monkeypatch):
    monkeypatch.setattr(sampling, "ATTEMPTS", [(10, 100), (10**6, float("inf"))])
    monkeypatch.setattr(sampling, "JUDGING_SECONDS", 0)
    problem = Problem(
        1,
        lambda n: [2 * n, 2 * n + 1] if n < 4096 else [10**4] if n < 10**4 else [n + 2] * 2,
        lambda n: n >= 10_200,
    )
    assert sample(problem, engine="python").count == 2**112


COVERS = {
    "dominoes": dominoes(4, 4),
    "times": Cover(
        {f"option {n}": {n % 3: None, "shared": n % 2} if n < 4 else [n % 3] for n in range(7)},
        secondary=["shared"],
        times={0: (0, 2), 1: (0, 1), 2: (0, 2)},
    ),
}


@pytest.mark.parametrize("method", ["list", "diagram", "tree"])
@pytest.mark.parametrize("name", COVERS)
def test_a_cover(monkeypatch, name, method):
    cover = COVERS[name]
    every = [*solutions(cover, engine="python")]
    if method != "list":
        monkeypatch.setattr(sampling, "FEW", 0)
        monkeypatch.setattr(cover_sampling, "SOME_STATES", 1)
        monkeypatch.setattr(cover_sampling, "SOLUTIONS_PER_STATE", 0.001 if method == "diagram" else 64)
    first, other = (sample(cover, 1000, seed=4, **options) for options in SETTINGS)
    assert first.count == len(every) and first.paths is None
    assert is_uniform(first.solutions, every)
    assert other.solutions == first.solutions
    assert (first.solutions == by_ranks(every, 1000, 4)) == (method == "tree") or method == "list"
    assert sample(cover, 2, seed=4, engine="native", workers=1).solutions == first.solutions[:2]


def test_the_draws_do_not_depend_on_the_order_of_sets(monkeypatch):
    """The lists stand for sets of strings, whose order differs from process to process."""
    monkeypatch.setattr(sampling, "FEW", 0)
    monkeypatch.setattr(cover_sampling, "SOLUTIONS_PER_STATE", 0.001)
    squares, corners, draws = [*product(range(4), repeat=2)], [*product(range(5), repeat=2)], []
    kings = [[("row", r), ("rank", r), *product((r, r + 1), (c, c + 1))] for r, c in squares]
    times = {("row", r): (0, 1 + r % 3) for r in range(4)} | {("rank", r): (0, 2) for r in range(4)}
    for random in map(Random, range(4)):
        options = [random.sample(king, 6) for king in kings]
        cover = Cover(options, secondary=random.sample(corners, 25), times=times)
        draws.append(sample(cover, 5, seed=0, engine="python").solutions)
    assert draws == draws[:1] * 4


def test_classes_of_different_sizes_are_equally_likely():
    cover = dominoes(4, 4, symmetries=[lambda cell: cell[::-1], lambda cell: (3 - cell[0], cell[1])])
    first, other = (sample(cover, 900, seed=0, **options) for options in SETTINGS)
    assert first.count == 9 and first.solutions == other.solutions
    assert is_uniform(first.solutions, [*solutions(cover, engine="python")])


def test_the_dominosa_example():
    names = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "dominosa.py"))
    tilings = [*solutions(Cover({place: place for place in names["places"](3)}))]
    for numbers, tiling in islice(names["puzzles"](3, seed=0), 3):
        fitting = [it for it in tilings if len({frozenset(map(numbers.get, place)) for place in it}) == 10]
        assert fitting == [tiling]


def test_a_cover_with_too_many_solutions_to_walk():
    cover = dominoes(2, 100)
    result = sample(cover, 5, seed=0, engine="native")
    assert result.count == 573147844013817084101
    assert len({*result.solutions}) == 5 and all(map(cover.goal, result.solutions))
    with pytest.raises(Stopped, match="the diagram of all the solutions needs more"):
        sample(dominoes(12, 12), engine="native", memory="1MB")


@pytest.mark.parametrize("few", [0, 1000])
@pytest.mark.parametrize(
    "queens", [Queens(8), Queens(9, unique=True), Queens(10, placed=[(3, 4)], blocked=[(0, 0)])], ids=repr
)
def test_queens(monkeypatch, queens, few):
    monkeypatch.setattr(sampling, "FEW", few)
    every = [*solutions(queens, engine="python")]
    first, other = (sample(queens, 1000, seed=5, **options) for options in SETTINGS)
    assert first.count == len(every) and is_uniform(first.solutions, every)
    assert other.solutions == first.solutions
    assert queens.unique or first.solutions == by_ranks(every, 1000, 5)
    assert sample(queens, 3, seed=5, engine="native", workers=1).solutions == first.solutions[:3]


@pytest.mark.parametrize(
    "none, some",
    [
        (Queens(3), Queens(4)),
        (dominoes(3, 3), dominoes(2, 2)),
        (Problem(0, stairs, lambda h: h < 0), Problem(8, stairs, lambda h: h == 9)),
        (Problem([], lambda s: [], bool), Problem([], lambda s: [[1], [2]], bool)),
    ],
)
def test_no_solutions_and_no_draws(none, some):
    empty, unwanted = sample(none, 3), sample(some, 0)
    assert (empty.solutions, empty.count, unwanted.solutions, unwanted.count) == ([], 0, [], 2)
    assert "no solution" in empty._repr_html_()
    assert "3 random draws from 2 solutions" in html(sample(some, 3))


@pytest.mark.parametrize(
    "problem, arguments, message",
    [
        (Queens(4), {"k": -1}, "k must be at least 0, not -1"),
        (Queens(4), {"k": 1.5}, "k must be a whole number, not 1.5"),
        (Queens(4), {"seed": "x"}, "seed must be a whole number, not 'x'"),
        (Queens(4), {"checkpoint": "file"}, "sample cannot honour the option checkpoint"),
        (Problem(0, stairs), {}, "sample needs a goal"),
        (Problem(0, lambda n: [(n + 1) % 3, 7], lambda n: n == 7), {}, "[012] is on a cycle"),
        (Problem([9], lambda s: [[7], [(s[0] + 1) % 3]], lambda s: s == [7]), {}, r"\[[012]\] is on a cycle"),
        (Problem([0], lambda s: [[1 - s[0]]], lambda s: s == [7]), {"engine": "native"}, r"\] is on a cycle"),
        (Sliding("1 2/3 0"), {}, "Sliding can go in a cycle"),
    ],
)
def test_bad_input(problem, arguments, message):
    with pytest.raises(InputError, match=message):
        sample(problem, **arguments)


def test_the_limits_and_the_progress_cover_the_whole_call():
    reports = []
    nodes = sample(Queens(7), engine="python", progress=reports.append).nodes
    assert reports[-1].nodes == nodes == 2 * 552
    with pytest.raises(Stopped, match="after 800 nodes: no answer within 800 nodes"):
        sample(Queens(7), engine="python", max_nodes=800)
    with pytest.raises(Stopped, match="timeout"):
        sample(Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n: n >> 60), engine="python", timeout=0.05)
    with pytest.raises(Stopped, match="memory"):
        sample(Queens(4), 10**15)


def test_the_commands(run, tmp_path):
    page, file = tmp_path / "page.html", tmp_path / "stairs.py"
    [record] = run("queens", "sample", 6, "--count", 3, "--seed", 1, "--json", "--html", page).records
    assert [*map(tuple, record["solutions"])] == sample(Queens(6), 3, seed=1).solutions
    assert record["count"] == 4 and "3 random draws from 4 solutions" in page.read_text("utf-8")
    assert run("queens", "sample", 3).status == 1
    assert run("queens", "sample", "--count", -1).status == 2
    (cover := tmp_path / "one.dlx").write_text("a b\na b\n")
    assert run("cover", "sample", cover, "--count", 2).out == "a b\n\na b\n"
    assert run("cover", "sample", cover, "--json").records[0]["options"] == [["a b"]]
    file.write_text("start = 0\ndef moves(n): return [n + 1]\ndef goal(n): return n == 2\n")
    assert run("run", file, "sample", "--count", 2, "--seed", 0).out == "2\n2\n"
    assert run("run", file, "sample", "--json").records[0]["paths"] == [[0, 1, 2]]
    assert "--count goes with sample" in run("run", file, "first", "--count", 2).err
