"""Gets a module's object code from the cache, or else from LLVM, in this process or in a subprocess.

The key is the digest of the module's text. Every run writes that text anew, from all that the functions
read, so the cache is never stale. It saves LLVM's work, which is the slow part.
"""

import atexit
import os
import re
import sys
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path

import llvmlite
from llvmlite import binding

from ... import cache
from ..pauses import pauses
from . import llvm
from .llvm import checksum

MOST_CACHED = 2000
CACHED = re.compile(r"[0-9a-f]{64}\.o|[0-9a-f]{8}\.long")
"""Matches the names of object files and profiles. Any other file in their folder is the user's, and stays."""
SECONDS_PER_CHARACTER = 4e-6
"""A high estimate of LLVM's time for each character of a module's text."""


def object_code(text: str) -> bytes:
    """The object code for a module's text. A bad cache, or a subprocess that fails, only costs time."""
    name = checksum(f"{text} {llvm.host()} {toolchain()}".encode())
    if code := cache.load(file_for(name)):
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


@lru_cache(1)
def toolchain() -> tuple[object, ...]:
    """Everything that decides the object code, apart from the text and the CPU."""
    return llvmlite.__version__, binding.get_process_triple(), checksum(Path(llvm.__file__).read_bytes())


def file_for(name: bytes) -> Path:
    return cache.cache_folder() / "programs" / f"{name.decode()}.o"


def store(name: bytes, code: bytes) -> bytes:
    """Put code in the cache, and return it. If the cache has too many files, delete the older half."""
    file = file_for(name)
    with suppress(OSError):
        if len(files := [f for f in file.parent.iterdir() if CACHED.fullmatch(f.name)]) >= MOST_CACHED:
            for old in sorted(files, key=os.path.getmtime)[: MOST_CACHED // 2]:
                old.unlink()
    cache.store(file, code)
    return code


class CompileJob:
    """Runs LLVM in a subprocess while the search goes on. A thread could not be stopped, even at exit."""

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
        """Stop the subprocess, and return its object code if that is complete."""
        self.process.kill()
        self.process.wait()
        with self.output:
            self.output.seek(0)
            stamp, _, code = self.output.read().partition(b"\n")
        return code if stamp == checksum(code) else None


JOBS: dict[bytes, CompileJob] = {}
"""The running jobs, by key. A job outlives its search, to serve a later call, until another job is needed."""


@atexit.register
def end_jobs() -> None:
    for name in [*JOBS]:
        if (job := JOBS.pop(name, None)) and (code := job.end()):
            store(name, code)
