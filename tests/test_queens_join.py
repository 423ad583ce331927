"""The count by half boards."""

import numpy as np
import pytest
from checkers import ALL_QUEENS, UNIQUE_QUEENS
from test_checkpoints import count_in_bits

import unmaze
from unmaze import Queens
from unmaze.queens import join
from unmaze.runtime.options import Options
from unmaze.runtime.tree import Task
from unmaze.search.engines import job_for


def joined(n, listed):
    walk = join.JoinWalk(n, listed, Task())
    while not walk.done:
        walk.advance(10**5)
    return walk.found


def compare_joins_with_published_counts():
    assert [joined(n, join.units(n)) for n in range(6, 16)] == ALL_QUEENS[5:15]


def test_seventeen():
    assert unmaze.count(Queens(17)).count == ALL_QUEENS[16]
    assert unmaze.count(Queens(17, unique=True)).count == UNIQUE_QUEENS[16]


@pytest.mark.parametrize("part_bits", [1, 5, 8])
def test_units_cut_into_parts_on_a_bench_that_must_grow(monkeypatch, part_bits):
    monkeypatch.setattr(join, "PART_BITS", {13: part_bits, 14: part_bits})
    monkeypatch.setattr(join, "most_halves", lambda n: -300)
    assert [joined(n, join.units(n)) for n in (13, 14)] == ALL_QUEENS[12:14]


@pytest.mark.parametrize("n", [22, 24])
def test_a_unit_of_the_widest_boards_against_backtracking(n):
    """A unit is a board with blocked squares. Runs of columns keep it small."""
    top = {*range(3, 3 + n // 4), *range(n - 1 - (n // 2 - n // 4), n - 1)}
    blocked = [(row, col) for row in range(n) for col in range(n) if (col in top) != (row < n // 2)]
    unit = sum(1 << col for col in top) | 1 << join.WEIGHT_SHIFT
    assert joined(n, np.array([unit])) == unmaze.count(Queens(n, blocked=blocked)).count > 0


@pytest.mark.parametrize("unique", [False, True])
def test_stops_and_threads(tmp_path, unique):
    def options(stops):
        return {"max_nodes": 9000, "workers": 1 + stops % 3}

    count, stops = count_in_bits(Queens(13, unique=unique), tmp_path / "count", options)
    assert count == (UNIQUE_QUEENS if unique else ALL_QUEENS)[12] and stops > 5


def test_little_memory_takes_the_slower_method():
    schemes = [
        job_for(Queens(20), "count", Options(workers=2, memory=m), True).scheme for m in (2 * 10**9, 10**7)
    ]
    assert schemes == ["halves", "children"]
    assert unmaze.count(Queens(15), memory="100kB").count == ALL_QUEENS[14]
