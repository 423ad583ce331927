"""Finds the program for a search in memory or on disk, or else compiles it and stores it."""

import gc
import locale
import os
import sys
import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import _lru_cache_wrapper, lru_cache
from itertools import islice
from pathlib import Path
from traceback import walk_stack
from types import ModuleType
from typing import Any

import numpy as np

from ... import cache
from ...errors import NotCompiled
from ..assumptions import Assumptions
from ..backend import object_cache
from ..functions import Driver, Examples
from ..pauses import NEVER, pauses, pausing
from ..program import Program
from ..types.classes import is_users_class, native_base
from ..types.known import CONTAINERS
from .fingerprint import Fingerprint, Indescribable
from .serialization import NotPortable, pickled, unpickled

MOST_LOADED, MOST_PARTS = 4, 500
LOADED: dict[str, tuple[Program, dict[int, object]]] = {}
"""The programs of a series of calls, by digest. Each has the user's objects that it holds, by position."""


@dataclass(frozen=True)
class Inputs:
    """All that a driver reads, apart from its examples."""

    roots: object
    private: Sequence[object] = ()
    """The search's own objects among the roots. Compiled code must not depend on what they hold."""
    varying: Collection[str] | None = None
    """In a series of calls with the same functions, the names of the variables that change between them."""
    sample: object = None
    """A state that the interpreter has reached from the problem's only start."""


def program_for(
    driver: Driver,
    inputs: Inputs,
    examples: Examples,
    assumptions: Assumptions,
    earlier: Program | None = None,
) -> Program:
    """A program for a search. Only its first is looked up: a later one corrects that, and takes its place."""
    is_first = assumptions.settings is None
    if is_first:
        plain = (item for item in vars(assumptions).items() if isinstance(item[1], int))
        assumptions.settings = str([item for item in plain if item[0] != "is_quick"])
    settings = global_settings(assumptions.is_whole_call), assumptions.settings
    roots = versions(), settings, inputs.roots, outline(examples["state"][0])
    fingerprint = fingerprint_of(roots, inputs)

    def is_unchanged(digest: str | None) -> Fingerprint | None:
        """The fingerprint, taken again, unless the user's code has changed what the compiler reads."""
        again = fingerprint_of(roots, inputs) if fingerprint else None
        return again if again and again.digest == digest else None

    def compile_and_store() -> Program:
        from ..pipeline import compiled  # a program that is found needs none of the compiler's stages

        parameters = earlier.parameters if earlier else fingerprint.parameters if fingerprint else ()
        try:
            program = compiled(driver, examples, assumptions, earlier, parameters)
        except NotCompiled:
            if earlier or not parameters:
                raise
            return program_for(driver, replace(inputs, varying=None), examples, assumptions)  # with constants
        program.digest = earlier.digest if earlier else fingerprint.digest if fingerprint else None
        if again := is_unchanged(program.digest):
            with suppress(NotPortable, Indescribable):
                store(program, again, inputs)
        return program

    if fingerprint and is_first:
        if program := found(fingerprint, inputs, examples, assumptions, pauses().empty_caches):
            return program
        assumptions.made |= classes_made(inputs.sample, fingerprint)
        if pauses().elsewhere(compile_and_store) and (again := is_unchanged(fingerprint.digest)):
            caches = [thing for thing in again.described if type(thing) is _lru_cache_wrapper]  # now checked
            return found(again, inputs, examples, assumptions, caches) or compile_and_store()
    return compile_and_store()


def classes_made(sample: object, fingerprint: Fingerprint) -> set[type]:
    """The classes of the objects in a state that the search must have made. Inference then restarts less."""
    older, parts = {*map(id, fingerprint.described)}, [sample]
    for part in islice(parts, MOST_PARTS):
        if id(part) not in older and (type(part) in CONTAINERS or is_users_class(type(part))):
            parts += gc.get_referents(part)
    classes = {type(part) for part in parts if id(part) not in older}
    return {cls for cls in classes if id(cls) in older and is_users_class(cls) and native_base(cls) is object}


def fingerprint_of(roots: object, inputs: Inputs) -> Fingerprint | None:
    with suppress(Indescribable):
        fingerprint = Fingerprint(roots, inputs.private, inputs.varying or ())
        may_leak = fingerprint.parameters and fingerprint.has_hooks
        return Fingerprint(roots, inputs.private) if may_leak else fingerprint
    return None


def global_settings(is_whole_call: bool) -> object:
    """The limits and formats that compiled code imitates. A stack of ordinary depth makes no difference."""
    formats = sys.get_int_max_str_digits(), locale.setlocale(locale.LC_NUMERIC), np.get_printoptions()
    if is_whole_call:  # it is given the limit and the depth as it runs
        return formats
    limit, depth = sys.getrecursionlimit(), sum(1 for _ in walk_stack(None))
    return limit, max(limit // 5, depth), formats


def outline(state: Any, depth: int = 4) -> object:
    """The classes and lengths within a state. Its numbers and letters reach compiled code only as data."""
    cls = type(state)
    if cls in (int, float, bool):
        return cls
    if cls is str:
        return len(state)
    return [cls, *(outline(part, depth - 1) for part in state)] if cls is tuple and depth else [None, state]


@lru_cache(1)
def versions() -> str:
    """All else that decides a program: Python and its flags, NumPy, and the files of unmaze itself."""
    folders, files = [str(Path(cache.__file__).parent)], []
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.name.endswith(".py"):
                files.append((entry.path, (status := entry.stat()).st_mtime_ns, status.st_size))
            elif entry.name not in ("__pycache__", "cli", "views", "puzzles") and entry.is_dir():
                folders.append(entry.path)
    return str(zlib.crc32(ascii([sys.version, sys.flags, np.__version__, sorted(files)]).encode()))


def file_for(fingerprint: Fingerprint) -> Path:
    return cache.cache_folder() / "programs" / f"{fingerprint.digest}.program"


def is_portable(program: Program, fingerprint: Fingerprint) -> bool:
    """Whether the fingerprint has all that the program depends on, and another process can link it."""
    modules = {id(thing) for thing in fingerprint.described if type(thing) is ModuleType}
    is_described = all(
        id(module) in modules and name in fingerprint.names and name in vars(module)
        for module, name in program.module_attributes
    )
    return is_described and program.linkage.is_portable


def store(program: Program, fingerprint: Fingerprint, inputs: Inputs) -> None:
    if not is_portable(program, fingerprint) or any(program.assumptions.earlier_results.values()):
        raise NotPortable
    key = fingerprint.for_any_process()
    data = pickled(program, key.objects())
    object_cache.store(file_for(key), zlib.compress(data, 1))
    keep_loaded(program, fingerprint, inputs)


def found(
    fingerprint: Fingerprint,
    inputs: Inputs,
    examples: Examples,
    assumptions: Assumptions,
    good_caches: Collection[object],
) -> Program | None:
    """An earlier program with this fingerprint, if there is one that can serve this search."""
    program, objects = LOADED.get(fingerprint.digest, (None, {}))
    with suppress(Exception), pausing(NEVER):  # a stored program that cannot be loaded only costs time
        if program is None or any(fingerprint.described[at] is not thing for at, thing in objects.items()):
            if not (data := cache.load(file_for(key := fingerprint.for_any_process()))):
                return None
            program = unpickled(zlib.decompress(data), key.objects())
            if not program.link(assumptions.is_quick):
                return None
            keep_loaded(program, fingerprint, inputs)
        return program.reused(examples, assumptions, fingerprint.parameters, good_caches)
    return None


def keep_loaded(program: Program, fingerprint: Fingerprint, inputs: Inputs) -> None:
    """Keep a program for the next call of a series, with the user's objects that a state may hold."""
    if inputs.varying is not None and program.is_stateless:
        classes = {inner.cls for typ in program.types.values() for inner in typ.within}
        objects = {
            at: thing
            for at, thing in enumerate(fingerprint.described)
            if isinstance(thing, type) or type(thing) in classes
        }
        LOADED[fingerprint.digest] = program, objects
        for digest in [*LOADED][:-MOST_LOADED]:
            LOADED.pop(digest, None)
