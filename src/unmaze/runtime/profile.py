"""A profile says how the same call went in the last run of the script.

It only decides when to compile, so a wrong profile costs a little time, and is then corrected.
"""

import os
import sys
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..model.decorated import undecorated
from .frames import LIBRARIES, package_of

SHORT_TRIAL = 0.005
"""The interpreter's seconds before a profile is read: enough to find sample states."""
LONG = 0.4
"""A call is worth compiling at once if it takes the interpreter this many seconds."""
REFUSAL_SECONDS = 600
"""How long a refusal is believed. It may be due to data that has changed since."""


class Outcome(NamedTuple):
    seconds: float = 0.0
    """How long the interpreter took or would have taken; or with a `refusal`, what compiling wasted."""
    refusal: str = ""


class Profile:
    """A cache file that is named after the command, the call's `number`, and the code of `moves`."""

    def __init__(self, moves: object, number: object) -> None:
        code = getattr(undecorated(moves), "__code__", None)
        self.call = number, code and (code.co_filename, code.co_code)

    @cached_property
    def file(self) -> Path:
        from ..cache import cache_folder

        return cache_folder() / "programs" / f"{checksum([sys.argv, self.call])}.profile"

    @cached_property
    def last(self) -> Outcome:
        with suppress(OSError, ValueError):
            seconds, stamp, refusal = self.file.read_text("utf-8").split(" ", 2)
            is_recent = time.time() - self.file.stat().st_mtime < REFUSAL_SECONDS
            if not refusal or (is_recent and stamp == sources_stamp()):
                return Outcome(float(seconds), refusal)
        return Outcome()

    def record(self, outcome: Outcome) -> None:
        with suppress(OSError, ValueError):
            if outcome.refusal or outcome.seconds >= LONG:
                stamp = sources_stamp() if outcome.refusal else ""
                self.file.parent.mkdir(parents=True, exist_ok=True)
                self.file.write_text(f"{outcome.seconds:.3g} {stamp} {outcome.refusal}", "utf-8")
            elif any(vars(self).get("last", ())):
                self.file.unlink()


def sources_stamp() -> str:
    """A checksum that changes when the user edits a module that is loaded, or the environment."""
    modules = (module for name, module in [*sys.modules.items()] if package_of(name) not in LIBRARIES)
    files = {str(getattr(module, "__dict__", {}).get("__file__")) for module in modules}
    own = sorted(file for file in files if "-packages" not in file and os.path.exists(file))
    return checksum([[*map(os.path.getmtime, [__file__, *own])], sorted(os.environ.items())])


def checksum(value: object) -> str:
    from zlib import crc32

    return f"{crc32(ascii(value).encode()):08x}"
