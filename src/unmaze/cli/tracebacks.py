"""An error in a user's file, shown with the user's own lines and no others."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from traceback import StackSummary, TracebackException

from ..errors import InputError
from .output import is_closed_pipe

OURS = f"{Path(__file__).parents[1]}{os.sep}"


class ErrorInFile(InputError):
    """An error in a user's file, with a traceback of only the user's lines."""

    def __init__(self, message: str, traceback: str) -> None:
        super().__init__(message)
        self.traceback = traceback


def is_users(file: str) -> bool:
    if file.startswith((OURS, "<")):
        return False
    from ..runtime.checkpoint.identity.origins import is_installed  # slow to load, and seldom needed

    return not is_installed(file)


@contextmanager
def blaming_the_user(path: str) -> Iterator[None]:
    """Report errors in the user's code. `sys.exit` is one too: its status must not look like an answer."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, MemoryError) or is_closed_pipe(error):
            raise
        report = TracebackException.from_exception(error)
        if trimmed(report, path) or isinstance(error, SyntaxError):
            blame = ErrorInFile(f"{type(error).__name__}: {report}", "".join(report.format()).rstrip())
        elif isinstance(error, TypeError):  # unmaze called a user's function, or used its result
            advice = (
                "each function must take one state, moves must give states, and a graph's must be hashable"
            )
            blame = ErrorInFile(f"TypeError: {error} ({advice})", "")
        else:
            raise
    else:
        return
    raise blame


def trimmed(report: TracebackException, path: str) -> bool:
    """Keep only the user's frames, in chained errors too. Return whether the error or its cause has any."""
    own = [frame for frame in report.stack if frame.filename == path or is_users(frame.filename)]
    # Drop the column numbers, which are wrong in a traceback that has come from a cluster.
    report.stack = StackSummary.from_list([(f.filename, f.lineno or 0, f.name, f.line) for f in own])
    if report.__cause__ and not trimmed(report.__cause__, path):
        report.__cause__ = None
    if report.__context__ and not trimmed(report.__context__, path):
        report.__context__ = None
    for member in report.exceptions or ():
        trimmed(member, path)
    return bool(report.stack or report.__cause__)
