"""Reading and writing a user's files."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .errors import InputError

FileName: TypeAlias = str | os.PathLike[str]

MAX_CHARACTERS = 200_000_000
LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
"""Those of `str.splitlines`."""


def read_text(path: FileName) -> str:
    """The text of a UTF-8 file, or of standard input if `path` is `-`."""
    name = os.fspath(path)
    try:
        with open(
            sys.stdin.fileno() if name == "-" else name, encoding="utf-8-sig", closefd=name != "-"
        ) as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            text = file.read(MAX_CHARACTERS + 1) if size <= MAX_CHARACTERS else ""
    except OSError as error:
        raise InputError(f"cannot read {name!r}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{name!r} is not UTF-8 text: save it as UTF-8") from None
    if max(size, len(text)) > MAX_CHARACTERS:
        raise InputError(f"{name!r} is longer than the limit of {MAX_CHARACTERS:,} bytes")
    return text


def numbered_lines(text: str, breaks: str = LINE_BREAKS) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, one at a time, so that a huge text is refused at its first fault."""
    number = 1
    for match in re.finditer(rf"(?:\s*[{breaks}])?([^{breaks}]*)", text):
        number += text.count("\n", match.start(), match.start(1))
        if (line := match[1]) and not line.isspace():
            yield number, line


def has_more_than(most: int, pattern: str, text: str) -> bool:
    """Whether the pattern occurs so often. It costs no memory, and no time beyond that many."""
    return len(text) > most and any(islice(re.finditer(pattern, text), most, None))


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
