"""Reading and writing a user's files."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .errors import InputError

FileName: TypeAlias = str | os.PathLike[str]

MAX_CHARACTERS = 200_000_000


def read_text(path: FileName) -> str:
    """The text of a UTF-8 file, or of standard input if `path` is `-`."""
    name = os.fspath(path)
    try:
        with open(
            sys.stdin.fileno() if name == "-" else name, encoding="utf-8-sig", closefd=name != "-"
        ) as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"cannot read {name!r}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{name!r} is not UTF-8 text: save it as UTF-8") from None
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{name!r} is longer than the limit of {MAX_CHARACTERS:,} characters")
    return text


def write_text(path: FileName, text: str) -> None:
    try:
        Path(path).write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)!r}: {error.strerror}") from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file so that a crash leaves the old one or the whole new one. Hold its lock meanwhile."""
    draft = path.with_name(f"{path.name}.new")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
