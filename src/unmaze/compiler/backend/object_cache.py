"""The cache of object code. Its key is the digest of a module's text, so it is never stale."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

import llvmlite
from llvmlite import binding

from ... import cache
from . import llvm

MOST_CACHED = 2000
CACHED = re.compile(r"[0-9a-f]{64}\.(o|quick|ll|program|refusal)|[0-9a-f]{8}\.(long|profile)")
"""Matches the names of unmaze's files in the folder of programs. Any other is the user's, and stays."""


def file_for(text: str) -> Path:
    """The file of a module's optimized code. Its other files differ only in the suffix."""
    name = sha256(f"{text} {llvm.host()} {toolchain()}".encode()).hexdigest()
    return cache.cache_folder() / "programs" / f"{name}.o"


@lru_cache(1)
def toolchain() -> tuple[object, ...]:
    """Everything that decides the object code, apart from the text and the CPU."""
    return llvmlite.__version__, binding.get_process_triple(), Path(llvm.__file__).read_bytes()


def object_code(text: str, file: Path, is_optimized: bool = True) -> bytes:
    """A module's code: from this file, or else from LLVM. A bad cache only costs time."""
    return cache.load(file) or store(file, llvm.machine_code(text, is_optimized))


def store(file: Path, data: bytes) -> bytes:
    """Put data in the folder of programs, and return it. If that is full, delete its older half."""
    with suppress(OSError):
        if len(names := os.listdir(file.parent)) >= MOST_CACHED:
            ours = [file.with_name(name) for name in names if CACHED.fullmatch(name)]
            for old in sorted(ours, key=os.path.getmtime)[: len(ours) - MOST_CACHED // 2]:
                old.unlink()
    cache.store(file, data)
    return data
