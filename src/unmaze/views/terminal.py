"""Colour, and frames drawn in place. Only a terminal gets either."""

import os
import shutil
import sys
import time
from collections.abc import Iterable

import click

BLACK = 16
UP, ERASE_BELOW, WRAP_OFF, WRAP_ON = "\x1b[{}F", "\x1b[J", "\x1b[?7l", "\x1b[?7h"


def is_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def has_colour() -> bool:
    return is_terminal() and not os.environ.get("NO_COLOR")


def paint(text: str, background: int, bold: bool = False) -> str:
    """Colour text. Both colours are set, from the 256-colour palette, so that any theme shows the same."""
    return click.style(text, fg=BLACK, bg=background, bold=bold or None)


def bar(length: float, colour: bool) -> str:
    if not colour:
        return "#" * round(length)
    whole, eighths = divmod(max(1, round(length * 8)), 8)
    return click.style("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip(), fg="blue")


def side_by_side(blocks: Iterable[str]) -> str:
    """Join blocks of text side by side. Each must have the same number of lines."""

    def padded(lines: list[str]) -> list[str]:
        widths = [len(click.unstyle(line)) for line in lines]
        return [line + " " * (max(widths) - width) for line, width in zip(lines, widths)]

    return "\n".join(map("   ".join, zip(*(padded(block.split("\n")) for block in blocks))))


class Film:
    """Prints frames one below another; or, given a `delay` and a terminal, each in the place of the last."""

    def __init__(self, delay: float | None, waits: bool = False) -> None:
        self.is_animated = delay is not None and is_terminal()
        self.delay, self.waits = (delay or 0) * self.is_animated, waits
        self.height = 0

    def show(self, frame: str) -> None:
        if self.height:
            self.pause()
        lines = frame.split("\n")
        if self.is_animated:
            # The cursor can only go back over lines that have neither wrapped nor scrolled away.
            lines = lines[: max(1, shutil.get_terminal_size().lines - 1)]
            back = UP.format(self.height) * bool(self.height)
            frame = back + ERASE_BELOW + WRAP_OFF + "\n".join(lines) + WRAP_ON
        self.height = len(lines)
        print(frame, flush=True)

    def pause(self) -> None:
        if not self.waits:
            time.sleep(self.delay)
        elif self.is_animated and sys.stdin.isatty():
            try:
                click.getchar()  # with no echo, which would move the cursor
            except EOFError:
                self.waits = False
        else:
            sys.stdin.readline()
