"""Reading and writing a user's files."""

import errno
import os
import re
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .errors import InputError

FileName: TypeAlias = str | os.PathLike[str]

MAX_CHARACTERS = 200_000_000
DRAFT = ".new"
CANNOT_SYNC = errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF, errno.EACCES
RENAME_WAITS = 0.01, 0.03, 0.1, 0.3, 1.0, 3.0


def read_text(path: FileName) -> str:
    """The text of a UTF-8 file, or of standard input if `path` is `-`."""
    name = os.fspath(path)
    try:
        with open(
            sys.stdin.fileno() if name == "-" else name, encoding="utf-8-sig", closefd=name != "-"
        ) as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            # A limit allocates a buffer of its size, so a file of known size is read without one.
            most = None if size and file.seekable() else MAX_CHARACTERS + 1
            text = file.read(most) if size <= MAX_CHARACTERS else ""
    except OSError as error:
        raise InputError(f"cannot read {name!r}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{name!r} is not UTF-8 text: save it as UTF-8") from None
    if max(size, len(text)) > MAX_CHARACTERS:
        raise InputError(f"{name!r} is longer than the limit of {MAX_CHARACTERS:,} bytes")
    return text


def has_more_than(most: int, pattern: str, text: str) -> bool:
    """Whether the pattern occurs more than `most` times. Matches are not stored, or sought beyond that."""
    return len(text) > most and any(islice(re.finditer(pattern, text), most, None))


def write_text(path: FileName, text: str) -> None:
    try:
        Path(path).write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)!r}: {error.strerror}") from None


def signed_name(stem: str, suffix: str) -> str:
    """A unique file name that contains its own checksum, unlike any name that a person would choose."""
    unique = f"{stem}-{os.urandom(4).hex()}"
    return f"{unique}{zlib.crc32(os.fsencode(unique + suffix)):08x}{suffix}"


def is_signed(name: str) -> bool:
    """Whether `signed_name` made this name, which proves that unmaze wrote the file."""
    match = re.fullmatch(r"(.*)([0-9a-f]{8})(\.\w+)", name, re.DOTALL)
    return bool(match and zlib.crc32(os.fsencode(match[1] + match[3])) == int(match[2], 16))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file atomically: a crash leaves the old one or all of the new. The caller holds its lock."""
    with suppress(OSError):
        for name in os.listdir(path.parent):
            if name.rpartition("-")[0] == path.name and name.endswith(DRAFT) and is_signed(name):
                path.with_name(name).unlink()  # a temporary file that a crash left behind
    draft = path.with_name(signed_name(path.name, DRAFT))
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            flush_drive(file)
        rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def flush_drive(file: BinaryIO) -> None:
    """Have the drive store all that has been synced, of any file. On macOS `fsync` leaves it in a cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # a shared file system may not support it
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)


def rename(source: Path, target: Path) -> None:
    """Replace a file. Windows refuses while another program, such as a virus scanner, has either open."""
    for seconds in RENAME_WAITS if sys.platform == "win32" else ():
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(seconds)
    os.replace(source, target)


def sync_folder(path: Path) -> None:
    """Flush a folder's entries to disk. Windows and some shared file systems cannot, and are skipped."""
    try:
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        if error.errno not in CANNOT_SYNC:
            raise
