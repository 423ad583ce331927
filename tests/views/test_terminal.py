"""What a terminal shows: commands run on a pseudo-terminal, and an emulator draws their output."""

import os
import subprocess
import sys
from contextlib import suppress

import pyte
import pytest

pty = pytest.importorskip("pty")

BOARD = "4 1 3/0 2 5"


def on_terminal(*arguments, typed="", **environment):
    ours, theirs = pty.openpty()
    usual = {"TERM": "xterm-256color", "NO_COLOR": "", "LINES": "24", "COLUMNS": "80"}
    command = [sys.executable, "-m", "unmaze", *map(str, arguments)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=theirs, stderr=theirs, env=os.environ | usual | environment
    ) as process:
        os.close(theirs)
        process.stdin.write(typed.encode())
        process.stdin.close()
        printed = b""
        with suppress(OSError):  # how Linux says that the other end is closed
            while chunk := os.read(ours, 65536):
                printed += chunk
    os.close(ours)
    return printed.decode()


def drawn(printed):
    screen = pyte.HistoryScreen(80, 24)
    pyte.Stream(screen).feed(printed)
    return screen


def lines(screen):
    return "\n".join(line.rstrip() for line in screen.display).rstrip().split("\n")


@pytest.mark.parametrize(
    "command", ["queens solve 6 --trace", "slide solve 4,1,3/0,2,5", "slide explore 2x3"]
)
def test_colour_is_for_terminals_that_want_it(run, command):
    plain = run(*command.split()).out
    assert "\x1b" not in plain and "\x1b[" in on_terminal(*command.split())
    for setting in {"NO_COLOR": "1"}, {"TERM": "dumb"}:
        assert on_terminal(*command.split(), **setting).replace("\r\n", "\n") == plain


def test_attacked_squares_are_shaded():
    frames = on_terminal("queens", "solve", 4, "--trace").split("\r\n\r\n")
    screen = drawn(frames[1])
    assert lines(screen)[:2] == ["step in: queen on 0,0", "Q . . ."]

    def is_shaded(row, col):
        return sum(bytes.fromhex(screen.buffer[row + 1][2 * col].bg)) < 500

    shaded = {(row, col) for row in range(4) for col in range(4) if is_shaded(row, col)} - {(0, 0)}
    assert shaded == {square for k in (1, 2, 3) for square in [(0, k), (k, 0), (k, k)]}


def test_a_trace_animates_in_place():
    printed = on_terminal("queens", "solve", 4, "--delay", 0)
    board = [". Q . .", ". . . Q", "Q . . .", ". . Q ."]
    assert printed.count("step back") == 4
    assert lines(drawn(printed)) == ["solution: a queen in every row", *board, "", *board]


def test_a_board_taller_than_the_terminal_does_not_scroll_as_it_animates():
    printed = on_terminal("queens", "solve", 30, "--delay", 0, "--max-nodes", 9)
    assert printed.count("step in") == 9 and len(drawn(printed).history.top) <= 1


@pytest.mark.parametrize("flags", [["--delay", 0], ["--step", "--animate"]])
def test_tiles_slide_in_place_with_the_moved_one_marked(flags):
    shown = lines(drawn(on_terminal("slide", "solve", BOARD, *flags, typed="\n" * 4)))
    assert shown[1:] == ["", "move 4: tile 5 left", " 1  2  3", " 4 [5]"]


def test_neighbours_animate_beside_the_board_taken():
    printed = on_terminal("slide", "solve", BOARD, "--trace", "--delay", 0, NO_COLOR="1")
    assert "dequeue   enqueue   enqueue\r\n4 1 3  " in printed


def test_a_pipe_gets_no_animation(run):
    assert run("queens", "solve", 5, "--delay", 60).out == run("queens", "solve", 5, "--trace").out
    assert run("queens", "solve", 5, "--delay", "nan").status == 2


def test_layers_are_bars(run):
    assert (
        "   14      44  " + "#" * 40 + "\n   15      40  " + "#" * 36 + "\n"
        in run("slide", "explore", "2x3").out
    )


def test_a_users_text_stays_text(tmp_path):
    names = "[bold]x[/bold] </script> \x1b[2J\x9b"
    (file := tmp_path / "names.dlx").write_text(f"{names}\n{names}\n", "utf-8")
    assert on_terminal("cover", "solve", file) == "[bold]x[/bold] </script> \\x1b[2J\\x9b\r\n"
