"""Pattern tables: what they hold, and what becomes of them on disk."""

import errno
import os
from collections import deque

import pytest

import unmaze
from unmaze import Sliding
from unmaze.sliding import ida, tables
from unmaze.sliding.board import Shape
from unmaze.sliding.flood import rank_of

HARDEST = Sliding("8 6 7/2 5 4/3 0 1")


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(tables, "folder", lambda: tmp_path / "tables")
    monkeypatch.setattr("unmaze.cli.slide_tables.cache_folder", lambda: tmp_path)
    monkeypatch.setattr(ida, "NODES_WITHOUT_TABLES", 0)


def fewest_moves(shape, pattern, home):
    """For each placing of a pattern, the fewest moves of its own tiles, by a search with a free blank."""
    best, seen, queue = {}, set(), deque([(0, home, tuple(pattern))])
    while queue:
        moves, blank, cells = queue.popleft()
        if (blank, cells) not in seen:
            seen.add((blank, cells))
            best.setdefault(cells, moves)
            for cell in shape.sources[blank].values():
                after = tuple(blank if own == cell else own for own in cells)
                (queue.append if after != cells else queue.appendleft)(
                    (moves + (after != cells), cell, after)
                )
    return best


@pytest.mark.parametrize(("shape", "home"), [(Shape(3, 3), 0), (Shape(3, 3), 4), (Shape(5, 2), 2)])
def test_every_entry_is_right(run, shape, home):
    wanted = tables.Tables(shape, home, is_large=True)
    deque(wanted.provide(workers=2))
    data, guide = wanted.path.read_bytes(), ida.guide_to(shape, home, wanted)
    for rows, pattern in zip(guide.rows, wanted.patterns):
        for cells, moves in fewest_moves(shape, pattern, home).items():
            entry = rows[sum(1 << cell for cell in cells)] + rank_of(
                [tile for _, tile in sorted(zip(cells, pattern))]
            )
            detours = data[entry // 2] >> 4 * (entry % 2) & 15
            assert sum(map(shape.distance, cells, pattern)) + 2 * detours == moves


def test_build_list_and_clear(run):
    assert run("slide", "tables", "list").out == ""
    built = run("slide", "tables", "build", "4x3", "--json").records
    assert run("slide", "tables", "list", "3x4", "--json").records == built
    assert run("slide", "tables", "clear", "3x3").out == "" != run("slide", "tables", "clear").out
    assert run("slide", "tables", "list").out == ""
    assert run("slide", "tables", "build", "5x5").status == 2


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: b"\xff" * 900 + data[900:]]
)
def test_a_damaged_table_is_rebuilt(damage):
    HARDEST.solve(engine="native")
    [file] = tables.folder().glob("*.table1")
    whole = file.read_bytes()
    file.unlink()
    file.write_bytes(damage(whole))
    assert HARDEST.solve(engine="native").length == 31
    assert file.read_bytes() == whole


def test_large_tables_come_when_the_work_justifies_them(monkeypatch):
    [puzzle] = Sliding.generate(2, 7, seed=3)
    length = puzzle.solve(engine="native").length
    assert not [*tables.folder().glob("*large*")]
    monkeypatch.setattr(ida, "SECONDS_WORTH_LARGE_TABLES", 0)
    assert puzzle.solve(engine="native").length == length
    assert [*tables.folder().glob("*large.table1")]


def test_a_wait_for_tables_is_announced_once(run, monkeypatch):
    monkeypatch.setattr(tables, "NOTICED_ENTRIES", 1000)
    command = "slide", "solve", "8 6 7/2 5 4/3 0 1", "--engine", "native"
    assert "pattern tables, once: this takes a few seconds" in run(*command).err
    assert run(*command).err == ""


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "tables").write_text("a file, and no folder")
    assert unmaze.shortest(HARDEST, engine="native").length == 31


def test_a_full_disk_is_a_clear_error_and_leaves_nothing(run, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    result = run("slide", "tables", "build", "3x3")
    assert result.status == 4 and "No space left" in result.err
    assert run("slide", "tables", "list").out == ""
