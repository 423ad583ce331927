"""A profile says whether the same call was long enough to compile, in the last run of the script.

It only shortens the interpreter's trial, so a wrong profile costs little time, and is then corrected.
"""

import os
import sys
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path

CALLS = count()


class Profile:
    """Marks a call as long, by an empty cache file named after the command, the call's number and `moves`."""

    def __init__(self, moves: object) -> None:
        self.number, self.moves = next(CALLS), moves

    @cached_property
    def file(self) -> Path:
        from zlib import crc32

        from ..cache import cache_folder

        code = getattr(self.moves, "__code__", None)
        call = sys.argv, self.number, code and (code.co_filename, code.co_code)
        return cache_folder() / "programs" / f"{crc32(ascii(call).encode()):08x}.long"

    @cached_property
    def was_long(self) -> bool:
        return os.path.exists(self.file)

    def record(self, is_long: bool) -> None:
        if is_long != self.was_long:
            with suppress(OSError):
                self.file.touch() if is_long else self.file.unlink()
