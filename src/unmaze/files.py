"""Reading a user's file."""

import os
import sys
from typing import TypeAlias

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
