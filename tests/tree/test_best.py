"""`best` and `count(by=)`, against what `solutions` gives."""

import json
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from math import inf

import pytest

import unmaze
from unmaze import Cover, InputError, Move, Problem, Queens, Stopped

ENGINES = ["python", "native"]
DEPTH = 7


def scrambled(number):
    return (number * 2654435761 + 12345) % 1000003


def moves(state):
    """A random tree, whose seed is in its root. Each step adds from -5 to 14."""
    seed, depth, total = state
    for turn in range((seed % 4 or 2) if depth < DEPTH else 0):
        child = scrambled(seed + turn) % 53
        yield Move((child, depth + 1, total + child % 20 - 5), label=turn)


def goal(state):
    return state[1] > 3 and state[0] % 5 == 0


def total(state):
    return state[2]


def quarters(state):
    return state[2] / 4 if state[0] % 2 else state[2] // 4


def huge(state):
    return state[2] << 100


def most(state):
    return state[2] + 14 * (DEPTH - state[1])


def least(state):
    return (state[2] - 5 * (DEPTH - state[1])) // 4


def future(state):
    return state[:2]


def traits(state):
    return state[1], "ab"[: state[0] % 3], state[2] > 9 or None


def tree(seed, goal=goal, key=None):
    return Problem(starts=[(seed, 0, 0), (seed + 1, 1, -3)], moves=moves, goal=goal, key=key)


def everything(state, goal):
    if goal is None or goal(state):
        yield state
    if not (goal and goal(state)):
        for move in moves(state):
            yield from everything(move.state, goal)


def all_solutions(seed, goal):
    return [*everything((seed, 0, 0), goal), *everything((seed + 1, 1, -3), goal)]


QUESTIONS = [
    {"maximize": total},
    {"maximize": total, "bound": most},
    {"minimize": quarters, "bound": least},
    {"minimize": huge},
]


def expected(question, solutions):
    values = [(question.get("maximize") or question["minimize"])(state) for state in solutions]
    return (max if "maximize" in question else min)(values, default=None)


def assert_leads_there(result):
    assert result.path[0][1] < 2 and result.path[-1] == result.solution
    for state, label, following in zip(result.path, result.labels, result.path[1:]):
        assert Move(following, label=label) in moves(state)


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(("goal", "key"), [(goal, None), (None, None), (goal, future), (None, future)])
def test_the_best_is_the_best_of_all_solutions(question, goal, key, unoptimized):
    key = None if question.get("minimize") is quarters else key  # its score is not a sum along the path
    is_compiled = "bound" in question or (goal is None) == ("maximize" in question)
    for engine, seeds in ("python", range(25)), ("native", range(1, 3 * is_compiled)):
        for seed in seeds:
            result = unmaze.best(tree(seed, goal, key), **question, engine=engine)
            assert result.value == expected(question, all_solutions(seed, goal))
            assert (result.engine, result.fallback) == (engine, None)
            if result.solution:
                assert expected(question, [result.solution]) == result.value
                assert_leads_there(result)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("by", [total, quarters, traits])
@pytest.mark.parametrize("goal", [goal, None])
def test_counts_by_a_value(engine, by, goal, unoptimized):
    result = unmaze.count(tree(3, goal), by=by, engine=engine)
    assert result.counts == Counter(map(by, all_solutions(3, goal)))
    assert (result.count, result.engine, result.fallback) == (sum(result.counts.values()), engine, None)


def resumed(ask, nodes):
    """Stopped every few nodes, and on each engine in turn."""
    stops = []
    while True:
        try:
            return ask(max_nodes=nodes, engine=ENGINES[len(stops) % 3 == 1]), stops
        except Stopped as stop:
            stops.append(stop.partial)


@pytest.mark.parametrize("goal", [goal, None])
def test_a_checkpoint_keeps_the_record_and_the_counts(tmp_path, goal, unoptimized):
    problem, solutions = tree(3, goal), all_solutions(3, goal)
    nodes = unmaze.count(problem, by=total).nodes // 7

    result, stops = resumed(
        lambda **o: unmaze.best(problem, maximize=total, checkpoint=tmp_path / "b", **o), nodes
    )
    records = [stop.best.value for stop in stops if stop.best]
    assert len(records) > 3 and records == sorted(records)
    assert result.value == max(map(total, solutions))
    assert_leads_there(result)
    assert unmaze.best(problem, maximize=total, checkpoint=tmp_path / "b").labels == result.labels

    result, stops = resumed(
        lambda **o: unmaze.count(problem, by=traits, checkpoint=tmp_path / "c", **o), nodes
    )
    assert len(stops) > 3 and result.counts == Counter(map(traits, solutions))
    for other in {"minimize": total}, {"maximize": huge}, {"maximize": total, "bound": most}:
        with pytest.raises(InputError, match="another problem"):
            unmaze.best(problem, **other, checkpoint=tmp_path / "b")


def test_a_checkpoint_keeps_the_types_of_values(tmp_path):
    values = [None, True, 2, 2.5, -inf, 10**5000, "a", b"a", 1j, Fraction(1, 3), (1, ()), frozenset([(3,)])]
    values.append(Decimal("0.10"))
    problem = Problem(-1, lambda at: range(len(values)), lambda at: at >= 0)
    for _ in range(2):
        counts = unmaze.count(problem, by=values.__getitem__, checkpoint=tmp_path / "c").counts
        assert [*counts] == values and [*map(type, counts)] == [*map(type, values)]
    assert json.loads((tmp_path / "c").read_text())["tasks"] == []
    with pytest.raises(InputError, match="cannot keep"):
        unmaze.count(problem, by=lambda at: range(at), checkpoint=tmp_path / "d")


def subsets(state):
    size, weight = state
    return [(size + 1, weight), (size + 1, weight + (1 << 17 - size))] if size < 18 else []


def test_threads_tables_that_grow_and_a_record_at_every_leaf():
    problem = Problem((0, 0), subsets, lambda state: state[0] == 18)
    options = {"engine": "native", "workers": 2}
    assert unmaze.best(problem, maximize=lambda state: state[1], **options).path[-2:] == [
        (17, 2**18 - 2),
        (18, 2**18 - 1),
    ]
    counts = unmaze.count(
        problem, by=lambda state: (state[1] // 4,) * (1 + state[1] // 2**16), **options
    ).counts
    assert counts == {(n,) * (1 + n // 2**14): 4 for n in range(2**16)}


def test_nodes_that_are_left_to_python_count_once(unoptimized):
    def moves(n):
        return [2 * n, 2 * n + 1 + 0 * (n % 301 == 7 and n**999)] if n < 2048 else []

    def score(n):
        return n % 1001 + (n == 3003) * 2**70

    problem = Problem(1, moves)
    assert unmaze.count(problem, by=score, engine="native").counts == Counter(map(score, range(1, 4096)))
    assert unmaze.best(problem, maximize=score, engine="native").path == [
        3003 >> n for n in range(11, -1, -1)
    ]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_key_ends_a_search_of_a_graph_with_cycles(engine, unoptimized):
    ring = Problem(
        (0, 0),
        lambda s: [((s[0] + d) % 50, s[1] + 1) for d in (-1, 1)],
        lambda s: s[0] == 7,
        key=lambda s: s[0],
    )
    assert unmaze.best(ring, minimize=lambda s: s[1], engine=engine).value == 7


@pytest.mark.parametrize("engine", ENGINES)
def test_a_wrong_bound_is_an_error_but_rounding_is_not(engine, unoptimized):
    problem = Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n: n >= 8)
    with pytest.raises(InputError, match=r"bound is wrong: it gives 3 for 2, but the solution 8"):
        unmaze.best(problem, maximize=lambda n: n, bound=lambda n: 3 if n == 2 else 99, engine=engine)
    rounded = unmaze.best(problem, maximize=lambda n: 0.1 * 3 * (n == 8), bound=lambda n: 0.3, engine=engine)
    assert rounded.solution == 8
    with pytest.raises(InputError, match="must give a number"):
        unmaze.best(problem, minimize=lambda n: inf - (inf if n == 9 else 0.0), engine=engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_puzzles(engine, tmp_path):
    def spread(columns):
        return sum(row * column**2 for row, column in enumerate(columns))

    letters = Cover({"ab": "ab", "a": "a", "b": "b", "c": "c", "bc": "bc"})
    for at, (puzzle, score) in enumerate(
        [(Queens(8), spread), (Queens(7, unique=True), spread), (letters, len)]
    ):
        solutions = [*unmaze.solutions(puzzle)]
        for _ in range(2):
            result = unmaze.best(puzzle, maximize=score, engine=engine, checkpoint=tmp_path / str(at))
            assert result.value == score(result.solution) == max(map(score, solutions))
            assert result.solution in solutions
        assert unmaze.count(puzzle, by=score, engine=engine).counts == Counter(map(score, solutions))


def test_no_solution():
    result = unmaze.best(Problem(0, lambda n: [], bool), maximize=abs)
    assert (result.value, result.solution, result.path, result.labels) == (None,) * 4


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: unmaze.best(tree(1)), "either maximize or minimize"),
        (lambda: unmaze.best(tree(1), maximize=total, minimize=total), "not both"),
        (lambda: unmaze.best(tree(1), maximize=True), "must be a function"),
        (lambda: unmaze.best(tree(1, None), maximize=str), "must give a number"),
        (lambda: unmaze.best(tree(1, key=future), maximize=total, checkpoint="c"), "cannot use a checkpoint"),
        (lambda: unmaze.best(unmaze.Sliding("1 2/0 3"), maximize=sum), "circles"),
        (lambda: unmaze.count(tree(1, None), by=list), "hashable"),
        (lambda: unmaze.count(tree(1, key=future), by=total), "cannot use a key"),
    ],
)
def test_bad_questions(ask, message):
    with pytest.raises(InputError, match=message):
        ask()
