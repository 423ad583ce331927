"""The count by half boards."""

import json
import shutil
from collections import Counter
from itertools import combinations, pairwise, product
from math import comb, gcd, isqrt

import numpy as np
import pytest
from checkers import ALL_QUEENS, UNIQUE_QUEENS
from resuming import STORED, count_in_bits

import unmaze
from unmaze import Queens, Stopped
from unmaze.puzzles.queens import by_column_set, by_middle_rows, meet_in_middle
from unmaze.puzzles.queens.by_column_set import ByColumnSet
from unmaze.puzzles.queens.by_middle_rows import ByMiddleRows
from unmaze.puzzles.queens.parts import QueensPart
from unmaze.puzzles.queens.subproblems import Batch
from unmaze.runtime.checkpoint.file import checksum
from unmaze.runtime.options import Options
from unmaze.runtime.tree import Task
from unmaze.search.engines import job_for

LARGE = {21: 314666222712, 22: 2691008701644}


def joined(subproblems, first=0, stop=None, halves=1 << 20, most_pairs=meet_in_middle.MOST_PAIRS, batch=None):
    task = Task((0, first), (0, len(subproblems.places) if stop is None else stop))
    walk = meet_in_middle.JoinWalk(subproblems, meet_in_middle.Workspaces(halves, most_pairs), task)
    walk.batch = batch
    while not walk.done:
        walk.advance(10**5)
    return walk.found


def compare_joins_with_published_counts():
    assert [joined(ByColumnSet(n)) for n in range(6, 15)] == ALL_QUEENS[5:14]
    assert joined(ByColumnSet(14), most_pairs=300) == ALL_QUEENS[13]
    for n, part, parts, found in PARTS[1], PARTS[-1]:
        assert joined(ByMiddleRows(n, part, parts)) == found


@pytest.mark.slow
def test_seventeen():
    assert unmaze.count(Queens(17, unique=True)).count == UNIQUE_QUEENS[16]


@pytest.mark.parametrize("middle_rows", [1, 2, 3, 4])
def test_any_number_of_middle_rows(monkeypatch, middle_rows):
    sizes = range(4 + middle_rows, 14)
    monkeypatch.setattr(by_middle_rows, "MIDDLE_ROWS", dict.fromkeys(sizes, middle_rows))
    assert [joined(ByMiddleRows(n)) for n in sizes] == ALL_QUEENS[3 + middle_rows : 13]


@pytest.mark.parametrize("limits", [{"halves": 32}, {"most_pairs": 1}, {"halves": 100, "most_pairs": 50}])
def test_subproblems_cut_and_split_by_tiny_limits(limits):
    assert joined(ByMiddleRows(11), **limits) == ALL_QUEENS[10]
    assert joined(ByColumnSet(12), **limits) == ALL_QUEENS[11]
    assert joined(ByColumnSet(14), 0, 5, **limits) == joined(ByColumnSet(14), 0, 5) > 0


def test_a_subproblem_is_cut_if_its_splits_have_no_room(monkeypatch):
    expected = joined(ByColumnSet(18), 0, 9)
    monkeypatch.setattr(meet_in_middle, "LISTED_PER_HALF", 2)
    assert joined(ByColumnSet(18), 0, 9, halves=10**4, most_pairs=10**4) == expected


@pytest.mark.parametrize("key_bits", [1, 8])
def test_a_subproblem_is_the_sum_of_its_keys(monkeypatch, key_bits):
    expected = [joined(ByColumnSet(n), 0, 8) for n in (13, 14)]
    monkeypatch.setattr(by_column_set, "KEY_BITS", {13: key_bits, 14: key_bits})
    cuts = [*range(0, 8 << key_bits, 37), 8 << key_bits]
    assert [sum(joined(ByColumnSet(n), a, b, 50) for a, b in pairwise(cuts)) for n in (13, 14)] == expected


RELEASED = [
    (20, 3326, 3328, 505712),
    (21, 86481, 86508, 679032),
    (22, 193203, 193219, 6358608),
    (23, 71624, 71782, 2336504),
    (24, 1403662, 1403675, 2783900),
]


@pytest.mark.parametrize(("n", "first", "stop", "found"), RELEASED)
def test_places_mean_what_they_did_in_version_1(n, first, stop, found):
    """These counts came from that release, whose checkpoints may stop in the middle of a subproblem."""
    assert joined(ByColumnSet(n), first, stop, meet_in_middle.MOST_HALVES) == found


@pytest.mark.parametrize("n", range(25, 29))
def test_a_piece_of_the_widest_boards_against_backtracking(n):
    """A subproblem is a board with blocked squares, and so is a piece of one."""
    subproblems = ByMiddleRows(n)

    def solutions(board, **limits):
        return joined(subproblems, 0, 1, batch=Batch(board[None], np.array([1])), **limits)

    batch = subproblems.batch(1, 30)
    board = next(board for board in batch.boards[batch.weights > 0] if solutions(board) > 10**4)
    while solutions(board) > 3000:
        board = max(meet_in_middle.cut(board, subproblems.middle_rows), key=solutions)
    blocked = [(row, col) for row in range(n) for col in range(n) if not board[row] >> col & 1]
    expected = unmaze.count(Queens(n, blocked=blocked)).count
    assert solutions(board) == solutions(board, halves=200, most_pairs=1000) == expected > 200


def documented_cases(n):
    """Weights, queens and empty squares, as the docstring of `by_middle_rows` gives them."""
    h, last = n // 2, n - 1
    for c in range(h - 1) if n % 2 else ():
        yield 8, [(h, c)], [(row, h) for row in [*range(c + 1), *range(h, n)]]
    centre, outer = [(h, h)] if n % 2 else [], []
    for c in range(h - 1):
        a, b, p, q = (h - 1, c), (c, n - h), (n - h, last - c), (last - c, h - 1)
        for weight, queens, empty in (8, [a], [p, q]), (4, [a, p], [b, q]), (8, [a, b, p], [q]):
            yield weight, centre + queens, outer + empty
        yield 2, [*centre, a, b, p, q], [*outer]
        outer += [square for row, col in (a, b, p, q) for square in [(row, col), (col, row)]]


def documented_subproblems(n, middle_rows):
    """Each subproblem's weight and count, in order of their numbers."""
    upper, solutions = (n - middle_rows) // 2, list(unmaze.solutions(Queens(n), engine="native"))
    for weight, queens, empty in documented_cases(n):

        def is_open(row, col, queens=queens, empty=empty):
            attackers = [(r, c) for r, c in queens if r == row or c == col or abs(r - row) == abs(c - col)]
            return (row, col) not in empty and attackers in ([], [(row, col)])

        fitting = [s for s in solutions if all(is_open(*square) for square in enumerate(s))]
        counts = Counter((s[upper : upper + middle_rows], frozenset(s[:upper])) for s in fitting)
        rows = [[col for col in range(n) if is_open(row, col)] for row in range(upper, upper + middle_rows)]
        for middle in product(*rows):
            others = [col for col in range(n) if col not in middle]
            sets = sorted(combinations(others, upper), key=lambda top: sum(1 << col for col in top))
            yield from (
                weight * counts[middle, frozenset(top)] for top in sets[: comb(n - middle_rows, upper)]
            )


@pytest.mark.parametrize(("n", "middle_rows"), [(5, 1), (9, 1), (10, 1), (10, 2), (9, 2), (9, 3), (10, 4)])
def test_parts_are_what_the_docs_say(monkeypatch, n, middle_rows):
    monkeypatch.setattr(by_middle_rows, "MIDDLE_ROWS", {n: middle_rows})
    counts, parts = list(documented_subproblems(n, middle_rows)), 23
    size = len(counts)
    stride = next(s for s in range((isqrt(5 * size**2) - size) // 2, size) if gcd(s, size) == 1)
    for part in range(1, parts + 1):
        places = range((part - 1) * size // parts, part * size // parts)
        assert joined(ByMiddleRows(n, part, parts)) == sum(counts[place * stride % size] for place in places)


PARTS = [
    (21, 21, 10**5, 950424),
    (22, 22, 10**6, 4878124),
    (23, 23, 10**6, 6437720),
    (24, 24, 4 * 10**7, 278536),
    (25, 25, 4 * 10**7, 24037232),
    (26, 26, 4 * 10**8, 47506490),
    (27, 27, 4 * 10**9, 290945224),
    (28, 28, 4 * 10**10, 154416696),
]


@pytest.mark.parametrize(("n", "part", "parts", "found"), PARTS)
def test_parts_never_change(run, n, part, parts, found):
    assert run("queens", "count", n, "--part", f"{part}/{parts}").out == f"{found}\n"


def test_more_parts_than_subproblems_and_limits_on_a_part(run, tmp_path):
    counts = [int(run("queens", "count", 5, "--part", f"{part}/30").out) for part in range(1, 31)]
    assert sum(counts) == 10
    saving = "queens", "count", 13, "--checkpoint", tmp_path / "part", "--json", "--part"
    assert 0.1 < run(*saving, "2/3", "--max-nodes", 200_000).records[0]["partial"]["share"] < 0.9
    assert "another problem" in run(*saving, "1/3").err
    assert run(*saving, "2/3").records[0]["count"] == joined(ByMiddleRows(13, 2, 3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("8 --part 0/3", "from 1 to K"),
        ("8 --part 4/3", "from 1 to K"),
        ("8 --part 3", "takes I/K"),
        ("29 --part 1/3", "from 5 to 28"),
        ("4 --part 1/3", "from 5 to 28"),
        ("8 --part 1/3 --unique", "empty board"),
        ("8 --part 1/3 --at 0,0", "empty board"),
        ("8 --part 1/3 --trace", "no steps"),
        ("8 --part 1/3 --engine python", "compiled code"),
        ("8 --part 1/3 --max-depth 4", "full depth"),
    ],
)
def test_parts_that_are_refused(run, arguments, message):
    result = run("queens", "count", *arguments.split())
    assert (result.status, result.out) == (2, "") and message in result.err


def test_stored_checkpoints_of_bands_resume(tmp_path):
    """These files must never be made again."""
    file = shutil.copy(STORED / "version-2-bands.json", tmp_path)
    assert unmaze.count(Queens(14, unique=True), checkpoint=file).count == UNIQUE_QUEENS[13]
    file, part = shutil.copy(STORED / "version-2-part.json", tmp_path), QueensPart(28, 7, 3 * 10**10)
    assert unmaze.count(part, checkpoint=file).count == unmaze.count(part).count


def test_a_total_past_64_bits_is_exact(tmp_path):
    record = json.loads((STORED / "version-2-bands.json").read_text())
    record["total"] += 8 * 2**70
    del record["checksum"]
    (tmp_path / "count").write_text(json.dumps(record | {"checksum": checksum(record)}))
    result = unmaze.count(Queens(14, unique=True), checkpoint=tmp_path / "count")
    assert result.count == 2**70 + UNIQUE_QUEENS[13]


@pytest.mark.parametrize(("unique", "memory"), [(False, None), (True, None), (False, "400kB")])
def test_stops_and_threads(tmp_path, unique, memory):
    def options(stops):
        return {"max_nodes": 150_000, "workers": 1 + stops % 3, "memory": memory}

    count, stops = count_in_bits(Queens(13, unique=unique), tmp_path / "count", options)
    assert count == (UNIQUE_QUEENS if unique else ALL_QUEENS)[12] and stops > 5


@pytest.mark.parametrize("n", [21, 22])
def test_the_start_is_a_fair_sample(n):
    with pytest.raises(Stopped) as stop:
        unmaze.count(Queens(n), max_nodes=2 * 10**8, workers=1)
    assert stop.value.partial.found / stop.value.partial.share == pytest.approx(LARGE[n], rel=0.25)


def test_the_rotations_have_no_share_of_the_progress():
    job = job_for(Queens(14, unique=True), "count", Options(), True)
    walk = job.open(half_turn := job.tasks[1])
    walk.advance(5)
    assert {task.share for task in walk.position().split(half_turn, 4)} == {0}


def test_memory_chooses_the_method_and_bounds_it():
    jobs = [job_for(Queens(20), "count", Options(workers=2, memory=m), True) for m in (10**9, 10**7, 10**6)]
    assert [job.scheme for job in jobs] == ["halves", "bands", "children"]
    for memory, most in (10**12, 4 * 10**8), (10**7, 5 * 10**6):
        space = (
            job_for(Queens(28), "count", Options(workers=2, memory=memory), True).open(Task()).spaces.new()
        )
        assert sum(array.nbytes for array in space[:-1]) <= most
    assert unmaze.count(Queens(15), memory="100kB").count == ALL_QUEENS[14]
