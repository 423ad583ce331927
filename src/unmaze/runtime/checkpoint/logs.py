"""Files that only grow, so that a crash cannot damage the bytes that an earlier save has synced."""

import errno
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...errors import InputError, Limit

BLOCK = 1 << 20


class WriteError(InputError):
    """A file cannot be written."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise Limit("disk", f"no more can be written to {str(path)!r}: {error.strerror}") from None
        raise WriteError(f"cannot write to {str(path)!r}: {error.strerror}") from None


class AppendOnlyLog:
    """A file whose first `length` bytes are valid, with the checksum `crc`. A crash may have left more."""

    def __init__(self, path: Path, length: int = 0, crc: int = 0) -> None:
        self.path, self.length, self.crc = path, length, crc

    def append(self, data: Any) -> None:
        """Append bytes, or a contiguous array."""
        view = memoryview(data)
        with writing(self.path.parent), self.path.open("ab") as file:
            file.truncate(self.length)
            file.write(view)
        self.length, self.crc = self.length + view.nbytes, zlib.crc32(view, self.crc)

    def read_into(self, buffer: Any, offset: int = 0) -> None:
        with self.path.open("rb") as file:
            file.seek(offset)
            if file.readinto(buffer) != memoryview(buffer).nbytes:
                raise InputError(f"{str(self.path)!r} was cut short while the search was using it")

    def read(self, offset: int, length: int) -> bytearray:
        self.read_into(data := bytearray(length), offset)
        return data

    def is_intact(self) -> bool:
        if not self.path.is_file() or self.path.stat().st_size < self.length:
            return not self.length
        crc = 0
        for offset in range(0, self.length, BLOCK):
            crc = zlib.crc32(self.read(offset, min(BLOCK, self.length - offset)), crc)
        return crc == self.crc

    def sync(self) -> None:
        with writing(self.path.parent), self.path.open("ab") as file:
            file.truncate(self.length)
            os.fsync(file.fileno())
