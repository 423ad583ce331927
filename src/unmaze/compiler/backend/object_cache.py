"""Object code, from the cache or else from LLVM: in this process, or in another while the search goes on.

The key is the digest of the module's text. That text is written anew in every run, from all that the
functions read, so it cannot be stale; and it is LLVM's work on it that takes the time.
"""

import atexit
import os
import re
import sys
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import llvmlite
from llvmlite import binding

from ...cache import cache_folder
from ..pauses import pauses
from . import llvm
from .llvm import checksum

MOST_CACHED = 2000
CACHED = re.compile(r"[0-9a-f]{64}\.o|[0-9a-f]{8}\.long")
"""The names of programs and of precedents. `UNMAZE_CACHE` may name a folder that has other files too."""
SECONDS_PER_CHARACTER = 4e-6
"""What LLVM takes, on the slow side."""


def object_code(text: str) -> bytes:
    """A cache that is read-only, full or damaged only costs time, and so does a process that fails."""
    name = checksum(f"{text} {llvm.host()} {recipe()}".encode())
    if code := cached(name):
        return code
    if name not in JOBS and not pauses().can_afford(SECONDS_PER_CHARACTER * len(text)):
        end_jobs()
        with suppress(OSError):
            JOBS[name] = CompileJob(text)
    if job := JOBS.get(name):
        pauses().until(job.is_done)
        job.process.wait()
        code = job.end() if JOBS.pop(name, None) else None
    return store(name, code or llvm.machine_code(text))


@cache
def recipe() -> tuple[object, ...]:
    return llvmlite.__version__, binding.get_process_triple(), checksum(Path(llvm.__file__).read_bytes())


def file_for(name: bytes) -> Path:
    return cache_folder() / "programs" / f"{name.decode()}.o"


def cached(name: bytes) -> bytes | None:
    with suppress(OSError):
        stamp, _, code = file_for(name).read_bytes().partition(b"\n")
        if stamp == checksum(name + code):
            return code
    return None


def store(name: bytes, code: bytes) -> bytes:
    file = file_for(name)
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        if len(files := [f for f in file.parent.iterdir() if CACHED.fullmatch(f.name)]) >= MOST_CACHED:
            for old in sorted(files, key=os.path.getmtime)[: MOST_CACHED // 2]:
                old.unlink()
        file.write_bytes(checksum(name + code) + b"\n" + code)
    return code


class CompileJob:
    """LLVM in another process. A thread would not do: it could not be stopped, not even at exit."""

    def __init__(self, text: str) -> None:
        import subprocess
        from tempfile import TemporaryFile

        if not Path(sys.executable or "").name.lower().startswith("python"):
            raise OSError("Python is embedded in another program")
        path = {"PYTHONPATH": str(Path(llvmlite.__file__).parents[1])}
        with TemporaryFile() as source, ExitStack() as stack:
            source.write(text.encode())
            source.seek(0)
            self.output = stack.enter_context(TemporaryFile())
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-S", llvm.__file__],
                stdin=source,
                stdout=self.output,
                stderr=subprocess.DEVNULL,
                env=os.environ | path,
            )
            stack.pop_all()

    def is_done(self) -> bool:
        return self.process.poll() is not None

    def end(self) -> bytes | None:
        """The code, if it is complete."""
        self.process.kill()
        self.process.wait()
        with self.output:
            self.output.seek(0)
            stamp, _, code = self.output.read().partition(b"\n")
        return code if stamp == checksum(code) else None


JOBS: dict[bytes, CompileJob] = {}
"""One whose search has ended goes on, for the next call, until another is needed."""


@atexit.register
def end_jobs() -> None:
    for name in [*JOBS]:
        if (job := JOBS.pop(name, None)) and (code := job.end()):
            store(name, code)
