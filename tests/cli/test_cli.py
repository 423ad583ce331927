import subprocess
import sys

import pytest
from checkers import after_moves, is_queens_solution, python

BOARD = "2 7 4 1/5 0 6 3"


def test_queens_are_drawn(run):
    assert run("queens", "solve", 4).out == ". Q . .\n. . . Q\nQ . . .\n. . Q .\n"
    assert run("queens", "solve", 4, "--format", "binary").out == "0 1 0 0\n0 0 0 1\n1 0 0 0\n0 0 1 0\n"
    assert run("queens", "solve", 8, "--format", "columns").out == "0 4 7 5 2 6 1 3\n"


def test_queens_are_listed(run):
    assert len(set(run("queens", "list", 8).out.strip().split("\n\n"))) == 92
    assert len(run("queens", "list", 8, "--unique", "--format", "columns").out.splitlines()) == 12
    records = run("queens", "list", 9, "--at", "4,4", "--block", "0,1", "--limit", 3, "--json").records
    assert len(records) == 3
    assert all(is_queens_solution(record["solution"], 9, [(4, 4)], [(0, 1)]) for record in records)


@pytest.mark.parametrize(
    ("verb", "status", "out"), [("solve", 1, "no solution"), ("list", 1, "no solution"), ("count", 0, "0")]
)
def test_no_solution(run, verb, status, out):
    result = run("queens", verb, 3)
    assert (result.status, result.out) == (status, out + "\n")


def test_statistics_show_what_pruning_saves(run):
    assert "nodes: 114\n" in run("queens", "solve", 8, "--engine", "python", "--stats").out
    for verb in "list", "count":
        out = run("queens", verb, 8, "--engine", "python", "--stats").out
        assert "nodes: 2,057\n" in out and "178,462,987,637,760" in out


def test_traces(run):
    out = run("queens", "solve", 4, "--trace").out
    assert (out.count("step in"), out.count("step back"), out.count("dead end")) == (9, 4, 2)
    out = run("slide", "solve", "0 1/3 2", "--trace").out
    assert (out.count("dequeue"), out.count("enqueue"), out.count("already seen")) == (5, 6, 3)


def test_slide_solve(run):
    result = run("slide", "solve", BOARD)
    assert result.out.startswith("20 moves") and "2 7 4 1\n5   6 3\n" in result.out
    assert result.out.endswith("1 2 3 4\n5 6 7  \n")
    [record] = run("slide", "solve", BOARD, "--json").records
    assert (record["status"], record["length"], record["optimal"]) == ("done", 20, True)
    assert after_moves((2, 7, 4, 1, 5, 0, 6, 3), 4, record["moves"]) == (1, 2, 3, 4, 5, 6, 7, 0)


def test_step_waits_for_enter_between_boards(run):
    assert run("slide", "solve", "0 1 2", "--step", typed="\n\nleft over").status == 0
    assert sys.stdin.read() == "left over"


def test_unsolvable_boards(run):
    result = run("slide", "solve", "2 7 4 1/5 0 3 6")
    assert result.status == 1 and "parity" in result.out
    assert "20,160 nodes" in run("slide", "solve", "2 7 4 1/5 0 3 6", "--method", "bfs").out


def test_a_file_of_boards_loses_none_to_a_bad_line(run, tmp_path):
    file = tmp_path / "boards.txt"
    file.write_bytes(b"\xef\xbb\xbfMy boards\r\n1 2/0 3\r\n\r\n1 1/0 3\r\n2 1/0 3\r\n1 2 0\r\n0 1/3 2\r\n")
    result = run("slide", "solve", "--file", file, "--json")
    assert [(record["line"], record["status"]) for record in result.records] == [
        *[(2, "done"), (4, "invalid"), (5, "none"), (6, "invalid"), (7, "done")]
    ]
    assert result.status == 2 and "line 4: tile 1 is repeated" in result.err


def test_boards_on_standard_input():
    done = python("-m", "unmaze", "slide", "solve", "-", "--each-line", typed="1 2 0 3\n0132\n")
    assert done.returncode == 0 and "1 move," in done.stdout and "2 moves," in done.stdout


def test_a_stopped_search_gives_no_answer(run):
    result = run("queens", "count", 9, "--max-nodes", 100, "--json")
    [record] = result.records
    assert (result.status, record["status"], record["partial"]["nodes"]) == (3, "stopped", 100)
    assert "count" not in record
    assert run("queens", "count", 9, "--max-nodes", 100).out == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("queens solve 0", "at least 1"),
        ("queens solve -4", "-4 is negative"),
        ("queens solve eight", "'eight' is not a valid integer"),
        ("queens solve 8 --at 3", "ROW,COL"),
        ("queens solve 8 --at -1,3", "-1,3 is off the board"),
        ("queens count 8 --at 0,0 --at 5,5", "0,0 and 5,5"),
        ("queens count 8 --timeout -1", "timeout must be"),
        ("queens solve 8 \x1b[2J", "\\x1b[2J"),
        ("slide solve 1,2/3", "ragged"),
        ("slide solve", "give a board"),
        ("slide solve --file no-such-file", "No such file"),
        ("slide explore 3by3", "such as 3x4"),
        ("slide explore 0x3", "at least one row"),
        ("slide explore 500x500", "at most 10,000"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, message):
    result = run(*arguments.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "unmaze", "queens", "list", "14"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a device that is always full")
@pytest.mark.parametrize(
    "command",
    [
        "queens list 6 > /dev/full",
        "queens solve 3 --json > /dev/full",
        "queens solve 4 --trace > /dev/full",
        "--help > /dev/full",
        "queens solve 4 --html /dev/full",
        "queens solve 4 >&-",
    ],
)
def test_output_that_cannot_be_written_is_a_failure(command):
    done = subprocess.run(["sh", "-c", f'"$0" -m unmaze {command}', sys.executable], capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (4, 1)


@pytest.mark.parametrize("error", [KeyError("two\nlines"), OSError("two\nlines"), MemoryError()])
def test_an_unforeseen_error_gets_one_line_and_its_own_status(run, monkeypatch, error):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr("unmaze.verbs.first", fail)
    result = run("queens", "solve", 4, "--json")
    assert (result.status, result.err.count("\n"), result.records[0]["status"]) == (4, 1, "failed")


def test_a_character_that_the_output_cannot_hold_is_escaped(tmp_path):
    (file := tmp_path / "greek.dlx").write_text("\u03c0\n\u03c0\n", "utf-8")
    done = python("-m", "unmaze", "cover", "solve", file, PYTHONIOENCODING="cp1252")
    assert (done.returncode, done.stdout) == (0, "\\u03c0\n")


def test_small_questions_import_nothing_heavy():
    script = "import sys; from unmaze.cli import run; run(['queens', 'solve', '8']); print(*sys.modules)"
    assert not {"numpy", "numba", "llvmlite", "rich", "unmaze.views.replay"} & set(
        python("-c", script).stdout.split()
    )


@pytest.mark.slow
def test_a_damaged_or_unwritable_cache_only_costs_time(tmp_path):
    def solve(cache, **environment):
        arguments = ["-m", "unmaze", "queens", "solve", 4, "--engine", "native", "--format", "columns"]
        done = python(*arguments, UNMAZE_CACHE=str(cache), **environment)
        assert (done.stdout, done.stderr) == ("1 3 0 2\n", "")
        return {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*.o")}

    files = solve(tmp_path)
    for file in files:
        with file.open("r+b") as stream:
            stream.seek(500)
            stream.write(bytes(4000))
    damaged = {file.read_bytes() for file in files}
    rebuilt = solve(tmp_path)
    assert not damaged & {file.read_bytes() for file in files}
    assert solve(tmp_path) == rebuilt == solve(min(files) / "below-a-file")
    both = solve(tmp_path, NUMBA_CPU_NAME="generic")
    assert rebuilt.items() < both.items() and len({file.parent for file in both}) == 2


def test_a_puzzle_is_imported_on_first_use():
    script = """
import pickle, sys, unmaze
assert {*unmaze.__all__} <= {*dir(unmaze)} and not any("puzzles" in name for name in sys.modules)
assert pickle.loads(pickle.dumps(unmaze.Queens(4))).n == 4 and "unmaze.puzzles.sliding" not in sys.modules
from unmaze import *
assert Cover is unmaze.Cover and not hasattr(unmaze, "Nothing")
"""
    assert python("-c", script).stderr == ""
