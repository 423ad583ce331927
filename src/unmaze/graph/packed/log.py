"""The states that have left memory: pages, in files that have no names and so are never left behind."""

import pickle
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import Any
from weakref import WeakSet, finalize

import numpy as np
from numpy.typing import NDArray

from ...runtime.checkpoint.logs import writing
from .layout import Layout


class LogFile:
    """A temporary file, whose disk space is freed once no `StoredArray` refers to it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.length, self.lock = folder, 0, Lock()
        with writing(folder):
            self.file = TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        self.close = finalize(self, self.file.close)


class StoredArray:
    """An array that has been appended to a file."""

    def __init__(self, file: LogFile, array: NDArray[Any]) -> None:
        self.file, self.offset, self.dtype, self.shape = file, file.length, array.dtype, array.shape
        data = memoryview(pickle.dumps(array) if array.dtype == object else array.data).cast("B")
        self.length = len(data)
        with writing(file.folder):
            file.file.seek(self.offset)
            while data:
                data = data[file.file.write(data) :]
        file.length += self.length

    def read(self) -> NDArray[Any]:
        data = np.empty(self.length, np.uint8)
        with self.file.lock:
            self.file.file.seek(self.offset)
            if self.file.file.readinto(data.data) != self.length:
                raise OSError(f"a file in {str(self.file.folder)!r} could not be read whole")
        return pickle.loads(data.data) if self.dtype == object else data.view(self.dtype).reshape(self.shape)


@dataclass
class LogPage:
    """Consecutive states on disk: their rows and, if they are needed, their parents and path counts."""

    numbers: range
    layout: Layout
    rows: StoredArray
    parents: StoredArray | None
    counts: StoredArray | None


class Log:
    """The states that a `DiskSpace` has moved to disk, as pages in the order of their numbers."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.pages, self.files = folder, list[LogPage](), WeakSet[LogFile]()
        self.file = self.new_file()
        """The file for rows and parents. Counts are rewritten and dropped, so they get their own files."""

    def __len__(self) -> int:
        return self.pages[-1].numbers.stop if self.pages else 0

    def new_file(self) -> LogFile:
        self.files.add(file := LogFile(self.folder))
        return file

    def index(self, number: int) -> int:
        """The index of the page that holds this state."""
        return bisect_right(self.pages, number, key=lambda page: page.numbers.stop)

    def nbytes(self) -> int:
        return sum(file.length for file in self.files)

    def close(self) -> None:
        for file in self.files:
            file.close()
