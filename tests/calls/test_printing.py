"""What a whole call prints, and its clocks."""

import io
import textwrap
import threading
import time
from contextlib import redirect_stderr, redirect_stdout

import pytest
from transparent import check, load

import unmaze
from unmaze.calls import transcripts
from unmaze.calls.transcripts import Repetition, Transcript
from unmaze.compiler.stdlib import clocks
from unmaze.compiler.stdlib.formatting import stands_for_itself

pytestmark = pytest.mark.usefixtures("unoptimized")


def decorated(source):
    module = load(textwrap.dedent(source))
    return module.main, unmaze.jit(module.main, engine="native")


class Stream:
    """A user's stream, which logs each call, and may raise at one."""

    def __init__(self, log, name, failing=None):
        self.log, self.name, self.failing = log, name, failing

    def write(self, text):
        if text == self.failing:
            self.failing = None
            raise BrokenPipeError(32, text)
        self.log.append((self.name, text))

    def flush(self):
        self.log.append((self.name, None))


def calls_of_streams(function, *arguments, failing=None):
    log = []
    with redirect_stdout(Stream(log, "out", failing)), redirect_stderr(Stream(log, "err")):
        return function(*arguments), log


def test_values_are_printed_as_python_prints_them():
    source = """
        import math, sys
        from collections import Counter, defaultdict
        from dataclasses import dataclass

        @dataclass
        class Point:
            x: int
            name: str

        class Noisy:
            def __str__(self):
                print("[asked]", end="")
                return "noisy"

        def show(row, file=None):
            print(*row, sep=", ", file=file)

        def main(n):
            print()
            print(Counter([n, 1, 1]), defaultdict(int, {n: 1}), {n: 2}.keys())
            print(n, [(n, None)], Point(n, "it's ♛\\n"), Noisy(), end="|")
            for at in range(n):
                size = (1 / 3, 0.25, 1e22, -math.inf, 0.5123456789012345)[at]
                print(size, f"{size:8.2f} {at:{n}} {1000 * n:,}", "%3d" % at)
                show(range(at), sys.stderr if at % 2 else None)
            return sys.stdout.write("x" * 40_000 + "\\udc80")
    """
    check(source, "main(5)")
    assert all(repr(c) == f"'{c}'" for c in map(chr, range(0x3000)) if stands_for_itself(c))


def test_streams_get_the_same_calls_and_their_errors_surface_in_place():
    plain, main = decorated("""
        import sys

        def main(word):
            done = 0
            try:
                for done in range(4):
                    print(done, word if done == 2 else "a", flush=done == 1)
                    print("b", file=sys.stderr)
            except (OSError, UnicodeError) as error:
                print("failed", len(error.args))
            return done
    """)
    assert calls_of_streams(main, "word") == calls_of_streams(plain, "word")
    assert main.engine == "native"
    assert calls_of_streams(main, "word", failing="word") == calls_of_streams(plain, "word", failing="word")
    outcomes = []
    for function in main, plain:
        with redirect_stdout(stream := io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)):
            outcomes.append((function("wörd"), stream.buffer.getvalue(), {*vars(stream)}))
    assert outcomes[0] == outcomes[1]


def test_no_attempt_prints_again_what_has_been_printed(capsys):
    _, main = decorated("""
        import time

        def main(n):
            began, wall = time.perf_counter(), time.time_ns()
            print("took", time.perf_counter() - began, time.time_ns() - wall, "ns")
            print("so far", end=" ")
            time.sleep(0.001)  # this empties the buffer
            print(n**50 % 7, time.process_time() > 0 < time.monotonic())
            time.sleep(0)
            if n < 10:
                print(int("x" * n))
    """)
    main(10)
    assert main.engine == "native"
    with pytest.raises(ValueError, match="xxx"):
        main(3)
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines[::2]] == ["took", "took"]
    assert lines[1::2] == ["so far 2 True", "so far 2 True"]


@pytest.mark.parametrize("has_posix_clocks", [True, False])
def test_text_appears_during_a_silent_stretch(monkeypatch, has_posix_clocks):
    class Watched(io.StringIO):
        def write(self, text):
            times.append(time.perf_counter())

    if not has_posix_clocks:
        monkeypatch.setattr(clocks, "posix_clock", lambda name: None)
    _, main = decorated("""
        from time import perf_counter

        def main():
            print("first")
            began = perf_counter()
            while perf_counter() < began + 0.15:
                pass
            return began
    """)
    times = []
    with redirect_stdout(Watched()):
        began = main()
    assert main.engine == "native" and began - 0.01 < times[0] < began + 0.15


@pytest.mark.parametrize(
    ("printed", "pieces", "new"),
    [
        ("a\nb", ["a", "\n", "b", "c\n"], "c\n"),
        ("12", ["1", "2", "3"], "3"),
        ("t  9.5\nat 1e-05 s", ["t 10.25\n", "at ", "0.5", " s", "!"], "!"),
        ("tick\nfound 1\n", ["found 1\n", "found 2\n"], "found 2\n"),
        ("found 1\n", ["tick\n", "found 1\nfound 2\n"], "tick\nfound 2\n"),
        ("depth 1\ndepth 2\n", ["depth 1\nbest 7\n"], "best 7\n"),
        ("old", ["new", "\n"], "new\n"),
    ],
)
def test_text_that_differs_between_attempts_is_neither_lost_nor_repeated(printed, pieces, new):
    assert "".join(map(Repetition(0, printed).new_in, pieces)) == new


def test_a_long_replay_leaves_other_threads_alone(monkeypatch):
    monkeypatch.setattr(transcripts, "KEPT", 20)
    transcript = Transcript(stream := io.StringIO())
    for number in range(50):
        transcript.write(f"{number}\n")
    with transcript.replaying():
        other = threading.Thread(target=stream.write, args=["0\n"])
        other.start()
        other.join()
        print(*range(52), sep="\n", file=stream)
    assert transcript.counted and not vars(stream)
    assert stream.getvalue().split() == [*map(str, [*range(50), 0, 50, 51])]
