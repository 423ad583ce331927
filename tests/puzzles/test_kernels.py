"""Compiling, caching and calling kernels, against the same functions in Python."""

from typing import Any, NamedTuple

import numpy as np
import pytest
from checkers import python

from unmaze.puzzles.kernels import jit, numba_types


class Arrays(NamedTuple):
    cube: Any
    small: Any
    flags: Any


def mix(arrays, start, stop):
    cube, small, flags = arrays
    total = 100 * cube.shape[1] + cube.shape[2] + len(small[start:stop]) - len(small[stop:])
    for plane in cube[:stop]:
        first, second, _ = plane[1]
        for row in plane[start:]:
            row[2] += min(first, second) - max(small[start], -1)
        total += first * flags[start]
    for value in cube[1, 2, start:]:
        total = 3 * total + value
    small[start] = cube[start, 3, 1] & 127
    return total, total > 0


def element(numbers, index):
    return numbers[index]


def second(numbers):
    return int(numbers[1])


def test_indices_slices_and_loops_over_arrays():
    compiled, rng = jit.kernel(mix), np.random.default_rng(0)
    for start, stop in np.ndindex(3, 7):
        ours = Arrays(rng.integers(-99, 99, (5, 4, 3)), rng.integers(0, 99, 4, np.int32), rng.random(3) < 0.5)
        theirs = Arrays(*map(np.copy, ours))
        total, is_positive = compiled(ours, start, np.int64(stop))
        assert (total, is_positive) == mix(theirs, start, stop) and type(is_positive) is bool
        assert all(map(np.array_equal, ours, theirs))


def test_each_type_of_array_gets_its_own_code():
    compiled = jit.kernel(second)
    arrays = np.array([0, -1], np.int8), np.array([0, 255], np.uint8), np.array([0, 1 << 40])
    assert [*map(compiled, arrays)] == [-1, 255, 1 << 40]


@pytest.mark.parametrize(
    ("numbers", "index"), [(np.arange(9)[::2], 1), ([1, 2], 1), (np.arange(9), 1.0), (np.arange(9), 1 << 63)]
)
def test_an_argument_that_a_kernel_would_misread_is_refused(numbers, index):
    with pytest.raises((TypeError, OverflowError)):
        jit.kernel(element)(numbers, index)


def test_bounds_can_be_checked(monkeypatch):
    for module in jit, numba_types:
        monkeypatch.setattr(module, "CHECKS_BOUNDS", True)
    compiled = jit.kernel(element)
    assert compiled(np.arange(3), 2) == 2
    for index in -1, 3:
        with pytest.raises(RuntimeError, match="element raised"):
            compiled(np.arange(3), index)


def test_a_cached_kernel_runs_without_numba():
    script = "import sys, unmaze; print(unmaze.count(unmaze.Queens(12)).count, 'numba' in sys.modules)"
    exec(script)
    assert python("-c", script).stdout == "14200 False\n"
