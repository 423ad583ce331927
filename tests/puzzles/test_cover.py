import random
import runpy
import tracemalloc
from contextlib import suppress
from functools import cache
from itertools import combinations, count, permutations
from pathlib import Path

import numpy as np
import pytest
from checkers import ALL_QUEENS, python
from puzzle_cases import random_options
from resuming import count_in_bits

import unmaze
from unmaze import Cover, InputError, Problem, Stopped
from unmaze.puzzles.cover.merging.count import FrontierCount
from unmaze.runtime.memory import address_space_left
from unmaze.runtime.options import Options
from unmaze.runtime.tree import Task
from unmaze.search.engines import job_for

EXAMPLES = Path(__file__).parents[2] / "examples"


def by_brute_force(options, primary):
    useful = [index for index, option in enumerate(options) if any(item < primary for item in option)]

    def is_cover(chosen):
        pairs = combinations((options[index] for index in chosen), 2)
        agree = all(a[item] == b[item] is not None for a, b in pairs for item in a.keys() & b.keys())
        return agree and {item for index in chosen for item in options[index]} >= set(range(primary))

    return sorted(
        chosen for size in range(primary + 1) for chosen in combinations(useful, size) if is_cover(chosen)
    )


def compare_with_the_interpreter(engine="native"):
    for seed in range(25):
        rng = random.Random(seed)
        primary = rng.randint(15, 22)
        cover = Cover(
            random_options(rng, 70, primary, 9), primary=range(primary), secondary=range(primary, primary + 9)
        )
        plain, other = unmaze.count(cover, engine="python"), unmaze.count(cover, engine=engine)
        assert (plain.count, plain.nodes) == (other.count, other.nodes)


@cache
def small_case(seed):
    """A cover, and its solutions in the interpreter's order, which brute force has checked."""
    rng = random.Random(seed)
    primary, secondary = rng.randint(0, 5), rng.randint(0, 3)
    options = random_options(rng, rng.randint(0, 12), primary, secondary)
    cover = Cover(options, primary=range(primary), secondary=range(primary, primary + secondary))
    found = list(unmaze.solutions(cover, engine="python"))
    assert sorted(found) == by_brute_force(options, primary)
    return cover, found


def test_random_problems_against_brute_force(engine):
    for cover, found in map(small_case, range(200)):
        assert list(unmaze.solutions(cover, engine=engine)) == found
        assert unmaze.count(cover, engine=engine).count == len(found)
        assert unmaze.first(cover, engine=engine).solution == next(iter(found), None)


@pytest.mark.parametrize("engine", ["dense", "sparse"], indirect=True)
def test_larger_problems_against_the_interpreter(engine):
    compare_with_the_interpreter(engine)


def steps_of(problem, want, max_depth, task):
    """All that the interpreter's walk of a task shows, node by node."""
    walk = job_for(problem, want, Options(max_depth=max_depth), native=False).open(task)
    steps = []
    while not walk.done:
        position = walk.position()
        walk.advance(1)
        steps.append((position, walk.nodes, walk.found, walk.cut, walk.solutions))
        walk.solutions = []
    return steps


@pytest.mark.parametrize("copies", [0, 260], ids=["bytes", "lists"])
def test_the_interpreter_walks_the_tree_of_moves(copies):
    for seed in range(40):
        rng = random.Random(seed)
        primary, secondary = rng.randint(0, 9), rng.randint(0, 3)
        options = random_options(rng, rng.randint(0, 25), primary, secondary) + [["many"]] * copies
        cover = Cover(
            options, primary=range(primary), secondary=[*range(primary, primary + secondary), "many"]
        )
        plain, question = Problem((), cover.moves, cover.goal), ("all", rng.choice([None, None, 0, 2]))
        steps = steps_of(plain, *question, Task())
        assert steps_of(cover, *question, Task()) == steps
        for task in rng.choice(steps)[0].split(Task(), 3):
            assert steps_of(cover, *question, task) == steps_of(plain, *question, task)


@pytest.mark.parametrize(("cpu", "features"), [("haswell", "+avx2"), ("generic", "")])
@pytest.mark.slow
def test_narrower_vectors(cpu, features):
    from unmaze.puzzles.kernels.cpu import cpu_has

    if features and not cpu_has("avx2"):
        pytest.skip("this CPU has no AVX2")
    script = "import test_cover; test_cover.compare_with_the_interpreter()"
    assert python("-c", script, NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES=features).stderr == ""


def test_the_documented_edge_cases(engine):
    def solutions(*options, **items):
        return list(unmaze.solutions(Cover(options, **items), engine=engine))

    assert solutions() == solutions([], ["x"], secondary="x") == [()]
    assert solutions(["a"], primary="ab") == []
    assert solutions(["a"], ["a"]) == [(0,), (1,)]
    assert solutions(["x"], ["a"], secondary="x") == [(1,)]


def test_named_options(engine):
    cover = Cover({"z": ["x"], "cd": ["y"], None: {"x", "y"}, 0: {"y": None, "s": "red"}}, secondary="s")
    assert list(unmaze.solutions(cover, engine=engine)) == [("z", "cd"), ("z", 0), (None,)]
    assert unmaze.first(cover, engine=engine).solution == ("z", "cd")
    assert unmaze.count(cover, engine=engine).count == 3
    assert unmaze.shortest(cover).path == [(), (None,)]


@pytest.mark.parametrize(
    ("options", "items", "expected"),
    [
        ({"ab": 3, "a": 1.5, "b": None}, {}, [(0,), (1, 2)]),
        ({frozenset("ab"): "both"}, {}, [(0,)]),
        ({"A": "xy", "B": "x"}, {}, [("A",)]),
        (["a", "a"], {"primary": {"a": 1}}, [(0,), (1,)]),
        (["a"], {"primary": dict.fromkeys("a")}, [(0,)]),
        ([["x:red"]], {"primary": ["x:red"], "secondary": "x"}, [(0,)]),
        ([["12:30", "x"]], {"secondary": "x"}, [(0,)]),
        (filter(None, []), {}, [()]),
    ],
)
def test_what_only_looks_like_a_mistake(options, items, expected):
    assert list(unmaze.solutions(Cover(options, **items))) == expected


KNUTH = [
    [0, 0, 1, 0, 1, 1, 0],
    [1, 0, 0, 1, 0, 0, 1],
    [0, 1, 1, 0, 0, 1, 0],
    [1, 0, 0, 1, 0, 0, 0],
    [0, 1, 0, 0, 0, 0, 1],
    [0, 0, 0, 1, 1, 0, 1],
]


class Frame:
    """As in pandas, a loop gives the names of the columns."""

    def __iter__(self):
        return iter("abcdefg")

    def __array__(self):
        return np.array(KNUTH)


@pytest.mark.parametrize("rows", [KNUTH, np.array(KNUTH, bool), [*np.array(KNUTH, float)], Frame()])
def test_matrices(rows):
    assert list(unmaze.solutions(Cover.from_matrix(rows))) == [(0, 3, 4)]


def test_every_column_of_a_matrix_is_an_item():
    def solutions(rows, **items):
        return list(unmaze.solutions(Cover.from_matrix(rows, **items)))

    assert solutions([[1, 0]]) == solutions(np.zeros((0, 2))) == solutions([], items="a") == []
    assert solutions([]) == [()]
    assert solutions([[0, 0], [1, 0]], secondary=[1]) == [(1,)]
    assert solutions({"left": [1, 0], "both": [1, 1]}, items="ab", secondary="b") == [("left",), ("both",)]


@pytest.mark.parametrize(
    ("rows", "items", "message"),
    [
        ([[1, 0], [1]], {}, "row 1 has 1 column, but the first row has 2"),
        ([[1, 0]], {"items": "abc"}, "row 0 has 2 columns, but items has 3"),
        ([[1, 0]], {"items": "aa"}, "repeats the item 'a'"),
        ([[1, 0]], {"secondary": [2]}, "not a column"),
        (np.array([[1, 0], [0, 2]]), {}, "row 1 has 2 in column 1, which must be 0 or 1"),
        ([[1, float("nan")]], {}, "has nan"),
        ([["1", "0"]], {}, "has '1'"),
        (np.ones((1, 1, 1), int), {}, r"has \[1\]"),
        (np.ones(2), {}, "row 0 must be a list or an array"),
        (["10", "01"], {}, "row 0 must be a list or an array"),
        ([{0, 1}], {}, "row 0 must be a list or an array"),
        ({(0, 1), (1, 0)}, {}, "rows must be a list or an array"),
    ],
)
def test_bad_matrices(rows, items, message):
    with pytest.raises(InputError, match=message):
        Cover.from_matrix(rows, **items)


def test_a_generator_that_is_used_up_is_refused():
    options = ([item] for item in "ab")
    with pytest.raises(InputError, match="used up"):
        Cover(options, primary=(item for option in options for item in option))


def test_very_many_options_for_one_item():
    assert unmaze.count(Cover([["a"]] * 110_000)).count == 110_000


def test_the_timeout_covers_the_setup(monkeypatch):
    clock = count()
    monkeypatch.setattr("unmaze.runtime.setup.perf_counter", lambda: 100 * next(clock))
    with pytest.raises(Stopped, match="timeout after 0 nodes"):
        unmaze.count(queens(4), engine="native", timeout=50)


@pytest.mark.parametrize(
    ("options", "times", "engine", "workers"),
    [
        ([["a"]] * 6000, {"a": (0, 6000)}, "native", 1),
        ([["a"]] * 2000, {"a": 1000}, "native", 16),
        ([[at // 2] for at in range(8000)], None, "native", 16),
        ([[at % 97, 97 + at % 89] for at in range(12_000)], None, "native", 4),
        ([[at // 2] for at in range(50_000)], None, "python", 1),
    ],
    ids=range(5),
)
@pytest.mark.slow
@pytest.mark.skipif(address_space_left() < 2**60, reason="under `ulimit -v`, a search holds a reserve")
def test_memory_stays_near_the_limit(options, times, engine, workers):
    with suppress(Stopped):  # load this cover's own kernel, since Numba may have to compile it
        unmaze.count(Cover(options, times=times), memory=6_000_000, max_nodes=1, engine=engine)
    FrontierCount(Cover([])._table, False, True, 0)  # and the other
    cover, limit = Cover(options, times=times), 6_000_000
    tracemalloc.start()
    try:
        with suppress(Stopped):
            unmaze.count(cover, memory=limit, max_nodes=200_000, engine=engine, workers=workers)
        assert tracemalloc.get_traced_memory()[1] < 1.5 * limit
    finally:
        tracemalloc.stop()


def queens(n):
    options = [[("row", r), ("col", c), ("up", r + c), ("down", r - c)] for r in range(n) for c in range(n)]
    return Cover(options, secondary={item for option in options for item in option[2:]})


def test_limits_and_checkpoints(engine, tmp_path):
    assert (
        count_in_bits(queens(7), tmp_path / "count", lambda stops: {"engine": engine, "max_nodes": 9})[0]
        == 40
    )
    with pytest.raises(Stopped, match="max_depth"):
        unmaze.count(queens(6), max_depth=5, engine=engine)
    assert unmaze.count(queens(6), max_depth=6, engine=engine).count == 4


@pytest.mark.parametrize("engine", ["dense", "sparse"], indirect=True)
def test_threads(engine):
    assert unmaze.count(queens(12), engine=engine, workers=3).count == ALL_QUEENS[11]


@pytest.mark.slow
def test_a_hundred_thousand_items_deep():
    dominoes = Cover([cell, cell + 1] for cell in range(199_999))
    assert list(unmaze.solutions(dominoes)) == [tuple(range(0, 199_999, 2))]


@pytest.mark.parametrize(
    ("options", "items", "message"),
    [
        (5, {}, "options must be a collection"),
        ([1], {}, "option 0 must be a collection"),
        (["ab", "aa"], {}, "option 1 repeats the item 'a'"),
        ([[["a"]]], {}, "not hashable"),
        ([["a", "a", []], ["b", "b"]], {}, "option 0 has an item that is not hashable"),
        (["ab"], {"primary": "a"}, "option 0 has the unknown item 'b'"),
        (["ab"], {"primary": "ab", "secondary": "b"}, "both primary and secondary"),
        ([{"a": "red"}], {}, "only a secondary item"),
        ([["a", "x:red"], ["b", "x:blue"]], {"secondary": ["x"]}, "a dict with {'x': 'red'}"),
        ([["a", "x:red"], ["x"]], {"primary": "a", "secondary": "x"}, "a dict with {'x': 'red'}"),
        ({"one": ["a", "7:red"]}, {"secondary": [7]}, "a dict with {7: 'red'}"),
        ([["a", ("x", "red")]], {"secondary": ["x"]}, "a dict with {'x': 'red'}"),
        ([{"a": None, "x": float("nan")}], {"secondary": "x"}, "NaN"),
        ([["a"]] * 4, {"primary": {"a": 2}}, "times"),
        ([["a"]], {"primary": {"a": (0, 1)}}, "times"),
        ([["a", "x"]], {"secondary": {"x": "red"}}, "would be ignored"),
        ([["a", "top"]], {"secondary": "top"}, r"such as \['top'\]"),
        ([["a", (0, 1)]], {"secondary": (0, 1)}, r"write \[\(0, 1\)\]"),
        (["a b"], {}, r"such as \['a', 'b'\]"),
        ({"one": ["soup"], "two": "soup"}, {}, "option 'two' is text"),
        ({"one": ["a"], "two": 2}, {}, "option 'two' must be a collection"),
        ({"one": ["a"]}, {"primary": "b"}, "option 'one' has the unknown item"),
        ({("a", "b"): "both"}, {}, "either the keys or the values"),
        ({"one": "a"}.items(), {}, "the dict itself"),
        ("words.dlx", {}, "Cover.read"),
    ],
)
def test_bad_problems(options, items, message):
    with pytest.raises(InputError, match=message):
        Cover(options, **items)


DLX = "| words\n\nacross down | corner\nacross corner:c\n  | between\n"
DLX += "down\tcorner:c\ndown corner:d\ncorner\ndown \x1b"


@pytest.fixture(params=["one by one", "at once"])
def way_to_read(request, monkeypatch):
    monkeypatch.setattr("unmaze.puzzles.cover.dlx.AT_ONCE", 30)
    monkeypatch.setattr("unmaze.puzzles.cover.dlx.LARGE", 0 if request.param == "at once" else 1 << 30)


def test_dlx_files(run, tmp_path):
    (file := tmp_path / "words.dlx").write_bytes(
        DLX.replace("| corner", "| corner \x1b").replace("\n", "\r\n").encode()
    )
    assert run("cover", "count", file).out == "2\n"
    assert run("cover", "list", file).out == "across corner:c\ndown corner:c\n\nacross corner:c\ndown \\x1b\n"
    [record] = run("cover", "solve", file, "--json").records
    assert (record["solution"], record["options"]) == ([0, 1], ["across corner:c", "down corner:c"])


@pytest.mark.parametrize("items", ["a b | c", "a b |c", "a b\t|c d"])
def test_the_bar_needs_no_space_after_it(run, tmp_path, items):
    (file := tmp_path / "bar.dlx").write_text(f"{items}\na c\nb c\na\nb")
    assert run("cover", "count", file).out == "3\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("// lunch\n//two ways\nsoup bread\nsoup\n// and\nbread\nsoup bread", 2),
        ("###\n# lunch\n###\n% a\nsoup\nsoup\n # or\nsoup", 2),
        ("# counts first\n3 3\nleft right | x\nleft\nright\nleft right", 2),
        ("# % a\n# a\n%\n# %\na", 2),
        ("2 3\n2 3\n2\n3", 2),
        ("2 3\n1 2\n1\n2\n1 2", 2),
        ("2|a 0:1|b 1|c | x\na x:1\na x:1\na x:2 c\na\nb\nc", 2 * (3 + 1)),
    ],
)
def test_comments_and_counts_are_items_if_they_can_be(run, tmp_path, way_to_read, text, expected):
    (file := tmp_path / "file").write_text(text)
    assert run("cover", "count", file).out == f"{expected}\n"


def test_a_file_reads_as_its_options(tmp_path, way_to_read):
    options = random_options(random.Random(0), 300, 9, 9)
    options = [{str(item): c if c is None else str(c) for item, c in o.items()} for o in options if o]
    lines = (" ".join(item + f":{c}" * (c is not None) for item, c in o.items()) for o in options)
    names = [*map(str, range(18))]
    (file := tmp_path / "file").write_text("\n".join([" ".join([*names[:9], "|", *names[9:]]), *lines]))
    assert Cover.read(file)._table == Cover(options, primary=names[:9], secondary=names[9:])._table


def test_an_item_in_too_few_options_is_named(run, tmp_path):
    (file := tmp_path / "file").write_text("tea soup\nsoup")
    result = run("cover", "count", file)
    assert result.out == "0\n" and "the item 'tea' is in no option" in result.err
    file.write_text("3|soup\nsoup")
    assert "only 1 of the 3 options that it needs" in run("cover", "solve", file).err


def test_a_trace(run, tmp_path):
    (file := tmp_path / "file").write_text("a 0:1|b\na\nb")
    frames = run("cover", "count", file, "--trace").out.split("\n\n")
    assert [frame.split("\n")[1:] for frame in frames if frame.startswith("solution")] == [
        ["  a"],
        ["  a", "  b"],
    ]
    assert frames[-1] == "2\n"
    kinds = [record.get("kind") for record in run("cover", "solve", file, "--trace", "--json").records]
    assert kinds == ["step in", "step in", "solution", None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("| only a comment\n", "names no items"),
        (DLX, "line 9: the item '\\x1b' is unknown"),
        ("# soup\nsoup", "line 1: # may be an item that no option holds, or start a comment"),
        ("a b // the items\na b", "line 1: // may be an item"),
        ("a b a", "line 1: the item 'a' is repeated"),
        ("a b\n\nb b", "line 3: the item 'b' is repeated"),
        ("a | 2:3|b", "'2:3|b' is secondary"),
        ("a 3:2|b", "the smaller number first"),
        ("2|a 3|a", "the item 'a' is repeated"),
        ("a -1|b", "cannot hold : or |"),
        ("a | b\na b:red b:blue", "line 2: the item 'b' is repeated"),
        ("a | b\n" + "a b:red\n" * 50 + "b:red a b", "line 52: the item 'b' is repeated"),
        ("a b\na | b", "line 2: the item '|' is unknown"),
        ("2 3\na b\na\nb", "line 1 promises 3 options, but the file has 2"),
        ("3 2\na b\na\nb", "line 2: the item 'a' is unknown"),
        ("#1 #2\n#1\n#3", "line 3: the item '#3' is unknown"),
        ("a | b | c", "more than one |"),
        ("a |b |c", "more than one |"),
        ("a b|c", "cannot hold : or |"),
        ("a | b\na:red", "line 2: 'a:red' colours a primary item"),
        ("a | b\na b:", "no colour"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_bad_dlx_files(run, tmp_path, way_to_read, text, message):
    (tmp_path / "bad.dlx").write_text(text)
    result = run("cover", "count", tmp_path / "bad.dlx")
    assert result.status == 2 and message in result.err


def test_the_sudoku_example():
    names = runpy.run_path(str(EXAMPLES / "sudoku.py"))
    grid = names["only_solution"](puzzle := names["PUZZLE"])
    boxes = [[grid[27 * (k // 3) + 3 * (k % 3) + 9 * (i // 3) + i % 3] for i in range(9)] for k in range(9)]
    assert all(len(set(unit)) == 9 for k in range(9) for unit in (grid[9 * k :][:9], grid[k::9], boxes[k]))
    assert all(clue in (".", digit) for clue, digit in zip(puzzle, grid))
    for other, message in ("." + puzzle[1:], "several"), ("88" + puzzle[2:], "no solution"):
        with pytest.raises(ValueError, match=message):
            names["only_solution"](other)


def test_the_tiling_example():
    names = runpy.run_path(str(EXAMPLES / "tiling.py"))
    assert len(set(names["tilings"](names["PENTOMINOES"], names["REGION"]))) == 2 * 4  # two, and their images


def test_the_word_square_example():
    names = runpy.run_path(str(EXAMPLES / "word_squares.py"))
    words = names["WORDS"]
    lines = ([*rows, *map("".join, zip(*rows))] for rows in permutations(words, 3))
    expected = [six[:3] for six in lines if len(set(six) & set(words)) == 6]
    assert sorted(names["squares"](words)) == sorted(expected) != []
