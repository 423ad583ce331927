"""IDA* on sliding boards: its tables, what becomes of them on disk, and its rounds as long runs."""

import errno
import os
import random
import shutil
from collections import defaultdict, deque
from dataclasses import replace
from pathlib import Path

import pytest
from checkers import after_moves, rows_of

import unmaze
from unmaze import InputError, Sliding, Stopped
from unmaze.puzzles.sliding import ida_tables, pattern_tables, table_policy
from unmaze.puzzles.sliding.board import Shape
from unmaze.puzzles.sliding.ida_manhattan import manhattan_job
from unmaze.puzzles.sliding.ida_rounds import FoundRoute, whole_round
from unmaze.puzzles.sliding.orientation import Orientation
from unmaze.runtime.sweep import Sweep

HARDEST = Sliding("8 6 7/2 5 4/3 0 1")


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    """And tables of three or four tiles, which no search earns."""
    monkeypatch.setattr(pattern_tables, "folder", lambda: tmp_path / "tables")
    monkeypatch.setattr("unmaze.cli.slide_tables.cache_folder", lambda: tmp_path)
    for name, value in {"SMALL_PLACINGS": 14_000, "LARGE_PLACINGS": 50_000, "SMALL_BOARDS": 1000}.items():
        monkeypatch.setattr(pattern_tables, name, value)
    for name, value in {"loaded": {}, "_seconds": defaultdict(float), "SEARCH_PER_BUILD": 1e9}.items():
        monkeypatch.setattr(table_policy, name, value)
    monkeypatch.setattr(table_policy, "choices", table_policy.choices.__wrapped__)


def heuristic_for(shape, home):
    small = table_policy.choices(shape, home)[0]
    deque(table_policy.load(small, workers=2))
    return table_policy.loaded[small]


def load_tables(puzzle):
    orientation = Orientation(puzzle._shape, puzzle._target)
    return heuristic_for(orientation.shape, orientation.home)


def wander(rng, shape, board, steps):
    before = None
    for _ in range(steps):
        board, before = rng.choice([b for b in shape.neighbours(board) if b != before]), board
    return board


def labelled(shape, home):
    """The goal, with each tile named by its cell; and a function that gives a board's labels."""
    goal = tuple(0 if cell == home else cell + 1 for cell in range(shape.cells))
    return goal, lambda board: [tile - 1 if tile else home for tile in board]


def fewest_moves(shape, pattern, home):
    """For each placing of a pattern and the blank, the fewest moves of the pattern's own tiles."""
    best, queue = {}, deque([(0, home, tuple(pattern))])
    while queue:
        moves, blank, cells = queue.popleft()
        if (blank, cells) not in best:
            best[blank, cells] = moves
            for cell in shape.sources[blank].values():
                after = tuple(blank if own == cell else own for own in cells)
                (queue.append if after != cells else queue.appendleft)(
                    (moves + (after != cells), cell, after)
                )
    return best


@pytest.mark.parametrize(
    ("shape", "home", "placings"), [(Shape(3, 3), 4, 4000), (Shape(5, 2), 2, 800), (Shape(5, 5), 0, 600)]
)
def test_the_bounds_are_sums_of_true_distances(shape, home, placings, monkeypatch):
    monkeypatch.setattr(pattern_tables, "SMALL_PLACINGS", placings)
    heuristic, rng, (goal, labels) = heuristic_for(shape, home), random.Random(0), labelled(shape, home)
    partition = heuristic.partitions[-1]
    truth = {pattern: fewest_moves(shape, pattern, home) for pattern in partition}
    for _ in range(40):
        board = labels(wander(rng, shape, goal, 150))
        for seen_as, bounds in zip(heuristic.views, heuristic.evaluate(board)[1], strict=True):
            cell_of = {seen_as[label]: seen_as[cell] for cell, label in enumerate(board)}
            assert bounds[-1] == sum(truth[p][cell_of[home], tuple(map(cell_of.get, p))] for p in partition)


@pytest.mark.parametrize("shape", [Shape(3, 3), Shape(6, 2), Shape(5, 5)])
def test_the_automaton_keeps_the_first_shortest_way_to_every_board(shape, monkeypatch):
    monkeypatch.setattr(pattern_tables, "SMALL_PLACINGS", 600)
    automaton = heuristic_for(shape, 0).arrays.automaton.reshape(-1, 4).tolist()
    for start in 0, shape.cells // 2:
        layer, seen, forbidden = {labelled(shape, start)[0]: start}, set(), 0
        while len(seen) < 3000:
            seen, last, layer = seen | {*layer}, layer, {}
            for board, state in last.items():
                blank = board.index(0)
                for cell, entry in zip(shape.beside[blank], automaton[state]):
                    after = tuple({0: board[cell], board[cell]: 0}.get(tile, tile) for tile in board)
                    if cell >= 0 and after not in seen and after not in layer:
                        assert entry >= 0 and entry & 31 == cell
                        layer[after] = entry >> 5
                    else:
                        forbidden += after in layer and entry < 0
        assert forbidden


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (2, 5), (4, 3), (4, 4), (3, 7), (6, 4), (5, 5), (2, 12)])
def test_ida_on_tables_agrees_with_plain_ida(shape):
    rng, cols, shape = random.Random(0), shape[1], Shape(*shape)
    goal = tuple(rng.sample(range(shape.cells), shape.cells))
    boards = [wander(rng, shape, goal, steps) for steps in (0, 1, 30, 37, 44, 45)]
    puzzles = [Sliding(rows_of(board, cols), goal=rows_of(goal, cols)) for board in boards]
    plain = [puzzle.solve("ida", engine="native") for puzzle in puzzles]
    assert plain[2].length == puzzles[2].solve("ida", engine="python").length
    assert shape.cells > 10 or plain[-1].length == puzzles[-1].solve("bfs").length
    load_tables(puzzles[0])
    guided = [puzzle.solve("ida", engine="native") for puzzle in puzzles]
    for puzzle, theirs, ours in zip(puzzles, plain, guided):
        assert ours.optimal and ours.length == theirs.length
        assert (
            after_moves(puzzle.start, cols, ours.moves)
            == after_moves(puzzle.start, cols, theirs.moves)
            == goal
        )
    assert shape.cells == 4 or sum(r.nodes for r in guided) < sum(r.nodes for r in plain)


@pytest.mark.parametrize("seed", range(6))
def test_no_solution_is_lost_however_a_round_is_cut_up_and_handed_on(seed):
    """Every task that holds a solution's path finds a solution, whichever walk it is given to."""
    rng, shape = random.Random(seed), Shape(3, 3)
    goal, labels = labelled(shape, 0)
    board = labels(wander(rng, shape, goal, 26))
    guided, bound = ida_tables.table_job(heuristic_for(shape, 0), board)
    jobs = [guided, guided, *(manhattan_job(shape, 0, board, native) for native in (False, True))]
    while True:  # the plain walk meets the first solution first, and no automaton forbids that one
        sweep = Sweep(replace(jobs[2], tasks=[whole_round(bound)]), "count", 1)
        while not sweep.done:
            sweep.advance(10**6)
        if sweep.findings.ways:
            break
        bound += 2
    path = bound, *sweep.findings.ways
    for _ in range(10):
        task, found = whole_round(bound), FoundRoute()
        while not found.is_within(bound):
            walk = rng.choice(jobs).open(task)
            walk.findings = found
            walk.advance(rng.choice([1, 3, 20]))
            if not found.is_within(bound):
                assert not walk.done
                parts = walk.position().split(task, rng.choice([0, 1, 5]))
                [task] = [part for part in parts if part.first <= path < part.stop]


def test_a_round_may_meet_a_solution_of_the_next_bound():
    lengths = []
    for puzzle in Sliding.generate(3, 3, count=20, length=28, seed=0):
        job, _ = ida_tables.table_job(
            load_tables(puzzle), Orientation(puzzle._shape, puzzle._target).labels(puzzle.start)
        )
        walk = job.open(whole_round(26))
        walk.findings = FoundRoute()
        while not walk.done:
            walk.advance(1000)
        lengths.append(walk.findings.ways and len(walk.findings.ways))
    assert {*lengths} == {28, None}


def test_a_stop_gives_the_bound_and_the_best_known(run):
    [puzzle] = Sliding.generate(4, 5, seed=0)
    with pytest.raises(Stopped, match=r"at least \d+ moves are needed, and \d+ are enough") as stop:
        puzzle.solve("ida", engine="python", max_nodes=3000)
    bound, best = stop.value.partial.cost, stop.value.partial.best
    assert puzzle._shape.manhattan(puzzle.start, puzzle._target) < bound < best.value == len(best.path) - 1
    assert puzzle.check(best.labels) and best.value == puzzle.solve("quick", engine="python").length
    [record] = run(
        "slide", "solve", "8 6 7/2 5 4/3 0 1", "--max-depth", 27, "--engine", "python", "--json"
    ).records
    assert record["partial"]["cost"] == 29 and HARDEST.check(record["partial"]["best"]["labels"])


def test_a_checkpoint_resumes_on_any_engine_and_with_any_tables(tmp_path, run):
    file, bounds = tmp_path / "run.json", []
    for attempt in range(1000):
        if attempt == 4:
            load_tables(HARDEST)
        try:
            engine = "native" if attempt % 2 else "python"
            result = HARDEST.solve(checkpoint=file, max_nodes=150, engine=engine, workers=2)
            break
        except Stopped as stop:
            bounds.append(stop.partial.cost)
    assert (result.length, result.optimal) == (31, True) and len(bounds) > 4 and bounds == sorted(bounds)
    again = HARDEST.solve(checkpoint=file, max_nodes=1)
    assert (again.moves, again.nodes) == (result.moves, result.nodes)
    before = file.read_bytes()
    assert "another problem" in run("slide", "solve", "8 6 7/2 5 4/0 3 1", "--checkpoint", file).err
    assert "one board" in run("slide", "solve", "1230\n1203", "--each-line", "--checkpoint", file).err
    with pytest.raises(InputError, match="ask for the method 'ida'"):
        Sliding.generate(5, 5, seed=0)[0].solve(checkpoint=file)
    assert file.read_bytes() == before


def test_a_saved_search_keeps_opening(tmp_path):
    file = shutil.copy(Path(__file__).parents[1] / "checkpoints" / "version-2-sliding.json", tmp_path)
    with pytest.raises(Stopped, match="at least 29 moves"):
        HARDEST.solve(checkpoint=file, max_nodes=1, engine="python")
    assert HARDEST.solve(checkpoint=file).length == 31


def test_build_list_and_clear(run):
    assert run("slide", "tables", "list").out == ""
    built = run("slide", "tables", "build", "4x3", "--json").records
    assert run("slide", "tables", "list", "3x4", "--json").records == built
    assert run("slide", "tables", "clear", "3x3").out == "" != run("slide", "tables", "clear").out
    assert run("slide", "tables", "list").out == ""
    assert run("slide", "tables", "build", "5x6").status == 2
    assert run("slide", "tables", "build", "5x5", "--memory", "50kB").status == 3


def test_a_build_goes_on_from_the_tables_that_it_finished(run):
    assert run("slide", "tables", "build", "4x3", "--max-nodes", 70_000).status == 3
    finished = {file: file.stat().st_ino for file in pattern_tables.folder().glob("*.table2")}
    assert 1 < len(finished) < len(run("slide", "tables", "build", "4x3", "--json").records)
    assert all(file.stat().st_ino == number for file, number in finished.items())


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: b"\x55" * 90 + data[90:]]
)
def test_a_damaged_table_is_rebuilt(damage):
    files = {file: file.read_bytes() for file in load_tables(HARDEST).tables.paths}
    shutil.copy(*[*files][1:3])
    for file, whole in [*files.items()][:2]:
        file.write_bytes(damage(whole))
    table_policy.loaded.clear()
    assert HARDEST.solve(engine="native").length == 31
    assert all(file.read_bytes() == whole for file, whole in files.items())


def test_tables_come_when_the_work_justifies_them_and_are_announced(run, monkeypatch):
    monkeypatch.setattr(pattern_tables, "NOTICED_STATES", 1000)
    [puzzle] = Sliding.generate(4, 4, seed=1)
    command = "slide", "solve", puzzle._shape.text(puzzle.start), "--engine", "native", "--json"
    assert "pattern tables" not in run(*command, "--max-nodes", 10**5).err and not table_policy.loaded
    monkeypatch.setattr(table_policy, "SEARCH_PER_BUILD", 0)
    assert "pattern tables" not in run(*command, "--max-nodes", 10**5, "--memory", "50kB").err
    first = run(*command)
    assert first.err.count("pattern tables, once: this takes a few seconds") == 2
    table_policy.loaded.clear()
    second = run(*command)
    assert second.err == "" and second.records[0]["length"] == first.records[0]["length"]
    assert [kept.is_large for kept in table_policy.loaded] == [True]


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "tables").write_text("a file, and no folder")
    load_tables(HARDEST)
    assert unmaze.shortest(HARDEST, engine="native").length == 31


def test_a_full_disk_is_a_clear_error_and_leaves_nothing(run, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    result = run("slide", "tables", "build", "3x3")
    assert result.status == 4 and "No space left" in result.err
    assert run("slide", "tables", "list").out == ""
