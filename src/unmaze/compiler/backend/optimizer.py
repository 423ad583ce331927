"""Optimizes a module in a subprocess, while its quick code runs. A thread could not be stopped, even at exit.

The subprocess reads the module's text from a file in the cache, stores the code beside it, and deletes the
text. So that file tells every process that the work is under way. The subprocess finishes even if the search
does so first, since the next run of the same script needs its code.
"""

import atexit
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ... import cache
from . import llvm, object_cache

if TYPE_CHECKING:
    from subprocess import Popen

SECONDS_PER_CHARACTER = 4e-6
"""About how long LLVM takes to optimize each character of a module's text."""
LONGEST_SECONDS = 60
"""A text that has been in the cache for this long was left by a subprocess that died."""
COMMAND = f"import sys; from {__name__} import optimize; optimize(sys.argv[1])"
RUNNING: list["Popen[bytes]"] = []
"""This process's subprocess, if it has one. There is never a second, which would slow the search."""


class Optimizer:
    """Gets the optimized code of one module, without waiting for it."""

    def __init__(self, text: str, file: Path) -> None:
        self.text, self.file, self.source = text, file, file.with_suffix(".ll")
        self.process: Popen[bytes] | None = None

    def poll(self, seconds: float) -> bytes | None:
        """The code, or None if it is not ready. The quick code has run for `seconds`.

        If no subprocess can make the code, this process does, once it has searched for as long as that takes.
        """
        if self.is_under_way():
            return None
        if self.process is None and not self.file.exists():
            RUNNING[:] = [process for process in RUNNING if process.poll() is None]
            with suppress(OSError):
                if not RUNNING:
                    RUNNING.append(self.start())
                return None
        is_due = self.file.exists() or seconds > SECONDS_PER_CHARACTER * len(self.text)
        return object_cache.object_code(self.text, self.file) if is_due else None

    def is_under_way(self) -> bool:
        if self.process:
            return self.process.poll() is None
        with suppress(OSError):
            return 0 <= time.time() - self.source.stat().st_mtime < LONGEST_SECONDS
        return False

    def start(self) -> "Popen[bytes]":
        from subprocess import DEVNULL, Popen

        if not Path(sys.executable or "").name.lower().startswith("python"):
            raise OSError("Python is embedded in another program")
        self.source.write_bytes(self.text.encode())
        # The script's own folder is left out, since a file there may have the name of a standard module.
        modules = (
            sys.modules[__name__.partition(".")[0]],
            sys.modules["llvmlite"],
            sys.modules["platformdirs"],
        )
        path = os.pathsep.join(str(Path(str(module.__file__)).parents[1]) for module in modules)
        self.process = Popen(
            [sys.executable, "-P", "-S", "-c", COMMAND, self.source.absolute()],
            stdin=DEVNULL,
            stdout=DEVNULL,
            stderr=DEVNULL,
            cwd=Path(sys.executable).parent,  # on Windows, nobody could delete a folder that it was in
            env=os.environ | {"PYTHONPATH": path},
        )
        return self.process


def optimize(name: str) -> None:
    """Do the subprocess's work, on the file of this name."""
    source = Path(name)
    try:
        code = llvm.machine_code(text := source.read_bytes().decode())
        if source.exists():  # or else the cache has been deleted, and must not come back
            cache.store(source.with_name(object_cache.file_for(text).name), code)
    finally:
        source.unlink(missing_ok=True)


@atexit.register
def leave_running() -> None:
    for process in RUNNING:
        process.returncode = 0  # or `Popen` warns that it is still running
