"""The files and other inputs that a `Reading` of the code shows, but that `checkpoint/inputs.py` misses."""

import builtins
import gc
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

from ..inputs import database_keys, file_key
from .description import held_by, is_free_function
from .origins import is_installed, is_library, is_standard, package_of
from .reading import Reading
from .syntax import syntax_of

Call: TypeAlias = Callable[[], object]

ARGUMENTS = {"argv", "parse_args", "parse_known_args"}
ENVIRONMENT = {"environ", "environb", "getenv", "getenvb", "expandvars"}
READERS = {
    *["read_text", "read_bytes", "getline", "getlines", "FileIO", "ZipFile", "ConfigParser", "imread"],
    *["loadtxt", "genfromtxt", "fromfile", "memmap", "read_csv", "read_table", "read_json", "read_excel"],
    *["read_parquet", "read_pickle", "listdir", "scandir", "glob", "iglob", "rglob", "iterdir"],
    *["isfile", "isdir", "is_file", "is_dir", "getsize"],
}
"""Functions that read files or folders."""
COMMON_READERS = {"open", "load", "exists", "stat", "connect", "walk"}
"""Functions that read files, but whose names a user's own methods often have too."""
SELF_CONTAINED = {
    *["abc", "array", "bisect", "builtins", "cmath", "collections", "copy", "dataclasses", "decimal", "enum"],
    *["fractions", "functools", "heapq", "itertools", "math", "operator", "random", "re", "string", "typing"],
}
"""Standard packages that read no inputs."""
DYNAMIC = {"eval", "exec", "open", "globals", "vars", "getattr", "attrgetter", "methodcaller"}
DYNAMIC |= {"__builtins__", "__dict__", "__globals__", "__import__", "__subclasses__"}
"""Names by which code that uses only `SELF_CONTAINED` packages could still reach an input, or unread code."""
UNWRAPPED = "stat", "access", "exists", "isfile", "isdir"
"""How the names end of the system's functions that the hooks see only through their modules."""
CACHE_WRAPPER = type(cache(len))


def is_self_contained(reading: Reading) -> bool:
    """Whether the code certainly reads no input, so that the hooks which record them are not needed."""
    if reading.mentions & DYNAMIC or any(map(imports_readers, reading.functions)):
        return False
    if any(issubclass(type(value), Iterator) for value in reading.objects):
        return False
    things = *reading.unread(), *filter(is_free_function, reading.objects)
    written = (thing for thing in things if not is_generated(thing))
    return all(package_of(thing).lstrip("_") in SELF_CONTAINED for thing in written)


def is_generated(thing: Any) -> bool:
    """Whether Python generated this for a dataclass or a named tuple."""
    return is_standard(thing) and package_of(thing) not in ("unmaze", *sys.stdlib_module_names)


def imports_readers(function: FunctionType) -> bool:
    """Whether a function imports, as it runs, a module that may read inputs."""
    imports = syntax_of(function).imports
    return any(level or name.partition(".")[0] not in SELF_CONTAINED for name, _, level in imports)


def held_inputs(reading: Reading) -> Iterator[str]:
    """The keys of inputs that no hook may see: `sys.argv`, open files, and files that the code names."""
    if reading.mentions & ARGUMENTS:
        yield "argv"
    sqlite = sys.modules.get("sqlite3")
    for value in reading.objects:
        with suppress(Exception):  # the file is closed, or has no name
            if isinstance(value, io.IOBase) and value.readable() and not is_log(value):
                yield file_key(value.name)  # type: ignore[attr-defined]
            elif sqlite and isinstance(value, sqlite.Connection):
                for *_, name in value.execute("PRAGMA database_list").fetchall():
                    yield from database_keys(name) if name else ()
    names = *reading.mentions, *(v for _, v in reading.values if issubclass(type(v), str | os.PathLike))
    if any(map(may_open_files_unseen, [*reading.unread(), *filter(is_free_function, reading.objects)])):
        yield from map(file_key, filter(os.path.isfile, names))
    if reading.mentions & {"import_module", "__import__"}:
        stems = [name.strip(".").replace(".", os.sep) for name in names if isinstance(name, str)]
        folders = [folder for folder in sys.path if not is_installed(folder)]
        files = (os.path.join(folder, f"{stem}.py") for folder in folders for stem in stems)
        yield from map(file_key, filter(os.path.isfile, files))


def is_log(file: Any) -> bool:
    return file.writable() and not file.mode.startswith("r")


def may_open_files_unseen(thing: Any) -> bool:
    """Whether this function, class or module may read a file without the hooks seeing it.

    `linecache` may have a file already, and `from os import stat` gives a function that is not wrapped.
    """
    package = package_of(thing)
    if is_free_function(thing):
        return package in ("posix", "nt") and thing.__name__.endswith(UNWRAPPED)
    is_known = is_standard(thing) or package in ("numpy", "numba")
    return package in ("subprocess", "ctypes", "linecache") or not is_known


def cached_reads(reading: Reading) -> Iterator[tuple[Call, Call]]:
    """For each cached read from before the search: a call that repeats it, and one that asks the cache."""
    is_loader = cache(loads_inputs)
    properties = {cls: cached_properties(cls) for cls in {*map(type, reading.objects)}}
    for value in {id(value): value for value in reading.objects}.values():
        if type(value) is CACHE_WRAPPER and (keys := cache_keys(value)) and is_loader(value):
            for key in keys:
                yield partial(call_with_key, value.__wrapped__, key), partial(call_with_key, value, key)
        for name, function in properties[type(value)]:
            if name in getattr(value, "__dict__", ()) and is_loader(function):
                yield partial(function, value), partial(getattr, value, name)


def loads_inputs(function: Any) -> bool:
    """Whether a function may read inputs, and can be called again: standard input cannot be read twice."""
    reading = Reading({"function": function})
    return may_read_inputs(reading) and reading.mentions.isdisjoint({"stdin", "input"})


def cached_properties(cls: type) -> list[tuple[str, Any]]:
    members = [pair for base in cls.__mro__ if not is_library(base) for pair in vars(base).items()]
    return [(name, member.func) for name, member in members if isinstance(member, cached_property)]


def cache_keys(wrapper: Any) -> list[Any]:
    """The keys of a `functools.cache`. Only the garbage collector gives access to its table."""
    size = wrapper.cache_info().currsize
    tables = [r for r in gc.get_referents(wrapper) if type(r) is dict and r is not vars(wrapper)]
    return [key for table in tables[-1:] if len(table) == size for key in table]


def call_with_key(function: Callable[..., object], key: Any) -> object:
    """Call with a cache's key: the arguments, a bare object, the keywords, and their types if `typed`."""
    parts = [*key] if type(key) is tuple else [key]
    mark = next((at for at, part in enumerate(parts) if type(part) is object), len(parts))
    with suppress(TypeError):
        return function(*parts[:mark], **dict(zip(parts[mark + 1 :: 2], parts[mark + 2 :: 2])))
    return function(*parts[: len(parts) // 2])


def may_read_inputs(reading: Reading) -> bool:
    """Whether the code has any of the usual ways to read the environment or a file, on any branch."""
    libraries = {thing.__name__ for thing in reading.unread() if thing is not builtins.open}
    if (reading.mentions | libraries) & (ARGUMENTS | ENVIRONMENT) or libraries & (READERS | COMMON_READERS):
        return True
    if any(value is os.environ for value in reading.objects):
        return True
    has_paths = any(package_of(thing) == "pathlib" for thing in reading.unread())
    return any(calls_reader(function, has_paths) for function in reading.functions)


def calls_reader(function: FunctionType, has_paths: bool) -> bool:
    syntax, scope = syntax_of(function), vars(builtins) | function.__globals__ | held_by(function)
    for root, name in syntax.calls:
        is_librarys = isinstance(holder := scope.get(root), ModuleType) and is_library(holder)
        is_likely = is_librarys or has_paths or imports_readers(function) or not syntax.has_source
        if name in READERS or (name in COMMON_READERS and is_likely) or holder is builtins.open:
            return True
    return False
