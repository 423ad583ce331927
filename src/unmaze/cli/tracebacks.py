"""An error in a user's file, shown with the user's own lines and no others."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from traceback import StackSummary, TracebackException

from ..errors import InputError

OURS = f"{Path(__file__).parents[1]}{os.sep}"


class ErrorInFile(InputError):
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
    """`sys.exit` is an error too: the file's status must not pass for an answer."""
    try:
        yield
    except (BrokenPipeError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        report = TracebackException.from_exception(error)
        if trimmed(report, path) or isinstance(error, SyntaxError):
            blame = ErrorInFile(f"{type(error).__name__}: {report}", "".join(report.format()).rstrip())
        elif isinstance(error, TypeError):  # we called a function, or used what it gave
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
    """Leave only the user's lines, in it and in the errors that led to it. Has it or its cause any?"""
    own = [frame for frame in report.stack if frame.filename == path or is_users(frame.filename)]
    # Without their columns, which are wrong in a traceback that has come from a cluster.
    report.stack = StackSummary.from_list([(f.filename, f.lineno or 0, f.name, f.line) for f in own])
    if report.__cause__ and not trimmed(report.__cause__, path):
        report.__cause__ = None
    if report.__context__ and not trimmed(report.__context__, path):
        report.__context__ = None
    for member in report.exceptions or ():
        trimmed(member, path)
    return bool(report.stack or report.__cause__)
