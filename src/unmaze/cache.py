"""The cache folder, which holds compiled code and tables. Anything there can be deleted, and is then rebuilt.

Damaged machine code would crash, and a damaged table could hide a solution. So each file ends in a checksum:

    │ data │ CRC-32 of the file's name and the data, 4 bytes │

A file that is renamed, or that a crash or a race leaves half written, fails the check and counts as missing.
"""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

from platformdirs import user_cache_path

CRC_BYTES = 4
PIECE_BYTES = 1 << 25
"""A large file is read and written in pieces of this size, so that its search can be stopped in between."""
MOST_BYTES = 1 << 30


def cache_folder() -> Path:
    return Path(os.environ.get("UNMAZE_CACHE") or user_cache_path("unmaze")).expanduser()


def load(path: Path) -> bytes | None:
    """The data in a file, or None if the file is missing or damaged."""
    with suppress(OSError):
        data = memoryview(bytearray(data_size(path)))
        deque(read_into(path, data), 0)
        return bytes(data)
    return None


def store(path: Path, data: bytes) -> None:
    """Write a file if possible. A cache that is read-only or full only costs time."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            deque(write_to(file, path, memoryview(data)), 0)


def data_size(path: Path) -> int:
    """The number of bytes of data in a file. Raises `OSError` if that cannot be right."""
    if not 0 < (size := path.stat().st_size - CRC_BYTES) < MOST_BYTES:
        raise OSError(f"{path} is damaged")
    return size


def read_into(path: Path, data: memoryview) -> Iterator[float]:
    """Fill `data` from a file, and yield the share done. Raises `OSError` if the file fails the check."""
    crc = crc32(path.name.encode())
    with path.open("rb") as file:
        for begin in range(0, len(data), PIECE_BYTES):
            file.readinto(piece := data[begin : begin + PIECE_BYTES])
            crc = crc32(piece, crc)
            yield begin / len(data)
        if file.read(CRC_BYTES + 1) != crc.to_bytes(CRC_BYTES, "little"):
            raise OSError(f"{path} is damaged")


def write_to(file: BinaryIO, path: Path, data: memoryview) -> Iterator[None]:
    """Write `data` and its checksum to an open file whose final name is `path`. Yields after each piece."""
    crc = crc32(path.name.encode())
    for begin in range(0, len(data), PIECE_BYTES):
        file.write(piece := data[begin : begin + PIECE_BYTES])
        crc = crc32(piece, crc)
        yield
    file.write(crc.to_bytes(CRC_BYTES, "little"))
