import platform

import numpy as np
import pytest
from checkers import ALL_QUEENS, UNIQUE_QUEENS, is_queens_solution, python, queens_by_brute_force
from llvmlite.binding import ObjectFileRef
from puzzle_cases import random_queens

import unmaze
from unmaze import InputError, Queens, Stopped
from unmaze.puzzles.kernels.cpu import cpu_has
from unmaze.puzzles.kernels.jit import flatten
from unmaze.puzzles.kernels.lanes import LANES
from unmaze.puzzles.queens import kernels, meet_in_middle

ENGINES = ["python", "native"]


def compare_counts_with_the_interpreter(seeds=40):
    for seed in range(seeds):
        queens = random_queens(seed, 10)
        assert unmaze.count(queens, engine="native").count == unmaze.count(queens, engine="python").count, (
            queens
        )
    assert unmaze.count(Queens(13, blocked=[(12, 0)])).count == ALL_QUEENS[12] - count_at(13, 0, 0)


def compile_the_vector_kernels():
    batch, space = meet_in_middle.ByColumnSet(8).batch(0, 1), meet_in_middle.Workspaces(9).new()
    for kernel, arguments in [
        (kernels.complete, (space.allowed, batch.boards, 0, space.piles, space.sizes)),
        (meet_in_middle.join, (*batch[:2], 0, batch.key, 0, space)),
    ]:
        kernel.compiled(flatten(arguments, []))


def count_at(n, row, col, engine="native"):
    return unmaze.count(Queens(n, placed=[(row, col)]), engine=engine).count


@pytest.mark.parametrize("n", range(1, 17))
def test_published_counts(n):
    assert unmaze.count(Queens(n), engine="native").count == ALL_QUEENS[n - 1]
    assert unmaze.count(Queens(n, unique=True), engine="native").count == UNIQUE_QUEENS[n - 1]


@pytest.mark.parametrize("engine", ENGINES)
def test_random_boards_against_brute_force(engine):
    for seed in range(150):
        queens = random_queens(seed, 7)
        expected = queens_by_brute_force(queens.n, queens.placed, queens.blocked, queens.unique)
        assert list(unmaze.solutions(queens, engine=engine)) == expected, queens
        assert unmaze.count(queens, engine=engine).count == len(expected), queens
        assert unmaze.first(queens, engine=engine).solution == next(iter(expected), None), queens


PATHS = {
    "avx512f": (16, "skylake-avx512"),
    "avx2": (8, "haswell"),
    "ssse3": (4, "core2"),
    "": (4, "generic"),
}
IS_X86 = platform.machine() in ("x86_64", "AMD64")


@pytest.mark.parametrize("feature", PATHS)
@pytest.mark.slow
def test_every_vector_path_counts_right_or_at_least_compiles(feature):
    from test_queens_join import compare_joins_with_published_counts

    lanes, cpu = PATHS[feature]
    if feature and not IS_X86:
        pytest.skip("this LLVM need not know x86")
    if feature == next(name for name in PATHS if not name or cpu_has(name)):  # it is compiled already
        compare_counts_with_the_interpreter(seeds=120)
        return compare_joins_with_published_counts()
    script = f"from unmaze.puzzles.queens import kernels; assert kernels.LANES == {lanes}; "
    if not feature or cpu_has(feature):
        script += "import test_queens; test_queens.compare_counts_with_the_interpreter(); "
        script += "import test_queens_join; test_queens_join.compare_joins_with_published_counts()" * bool(
            feature
        )
    else:
        script += "import test_queens; test_queens.compile_the_vector_kernels()"
    done = python("-c", script, NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES=feature and f"+{feature}")
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(platform.machine() not in ("aarch64", "arm64"), reason="this CPU is not an ARM")
def test_the_kernel_for_arm_has_neon_instructions():
    batch, space = meet_in_middle.ByColumnSet(8).batch(0, 1), meet_in_middle.Workspaces(9).new()
    signature = flatten((space.allowed, batch.boards, 0, space.piles, space.sizes), [])
    sections = ObjectFileRef.from_data(kernels.complete.compiled(signature)[0]).sections()
    words = np.frombuffer(b"".join(section.data() for section in sections if section.is_text()), "<u4")
    table_lookups = np.count_nonzero(words & 0xFFE0FC00 == 0x4E000000)  # TBL on 16 bytes
    comparisons = np.count_nonzero(words & 0xFFFFFC00 == 0x4EA09800)  # CMEQ with zero, on 4 lanes
    assert LANES == 4 and table_lookups >= 8 and comparisons >= 1


@pytest.mark.parametrize("engine", ENGINES)
def test_any_square_can_be_the_start(engine):
    counts = [[count_at(8, row, col, engine) for col in range(8)] for row in range(8)]
    assert counts[0] == [4, 8, 16, 18, 18, 16, 8, 4]
    assert all(sum(row) == 92 and min(row) > 0 for row in counts)


@pytest.mark.parametrize("engine", ENGINES)
def test_nodes_to_the_first_solution(engine):
    result = unmaze.first(Queens(8), engine=engine)
    assert (result.solution, result.nodes, result.engine) == ((0, 4, 7, 5, 2, 6, 1, 3), 114, engine)


def test_solutions_go_on_in_order_when_compiled_code_takes_over():
    found = list(unmaze.solutions(Queens(12)))
    assert found == sorted(set(found)) and len(found) == 14200


@pytest.mark.parametrize("n", [31, 32])
def test_the_widest_boards(n, monkeypatch):
    solution = unmaze.first(Queens(n)).solution
    assert is_queens_solution(solution, n)
    queens = Queens(n, placed=[square for square in enumerate(solution) if square[0] % 5 not in (0, 2)])
    by_lines = unmaze.count(queens, engine="native").count
    monkeypatch.setattr("unmaze.puzzles.queens.jobs.is_better_as_cover", lambda queens, want: False)
    assert (
        unmaze.count(queens, engine="native").count
        == unmaze.count(queens, engine="python").count
        == by_lines
        > 0
    )


@pytest.mark.parametrize(("option", "value"), [("max_nodes", 100), ("timeout", 0.05), ("max_depth", 2)])
def test_limits_stop_the_kernels(option, value):
    with pytest.raises(Stopped, match=option):
        unmaze.count(Queens(24), **{option: value})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 0}, "at least 1"),
        ({"n": 10**9}, "at most"),
        ({"n": 8.0}, "whole number"),
        ({"placed": [(8, 0)]}, "8,0 is off the board"),
        ({"blocked": [(0, -1)]}, "0,-1 is off the board"),
        ({"placed": (0, 1)}, "pairs"),
        ({"placed": [(0, 0), (0, 5)]}, "0,0 and 0,5 attack each other along a row"),
        ({"placed": [(4, 2), (1, 2)]}, "1,2 and 4,2 attack each other along a column"),
        ({"placed": [(0, 3), (3, 0)]}, "0,3 and 3,0 attack each other along a diagonal"),
        ({"placed": [(1, 1)], "blocked": [(1, 1)]}, "both placed and blocked"),
    ],
)
def test_bad_boards(arguments, message):
    with pytest.raises(InputError, match=message):
        Queens(**{"n": 8, **arguments})
