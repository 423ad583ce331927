"""Records the environment variables and files that a user's functions read as they run.

Saved work can depend only on what was read before the save, so a checkpoint is valid while those *inputs*
are as they were. Python's audit events show the files that are opened and the folders that are listed. It
has no events for `os.environ`, `os.stat` and the like, so those are wrapped while anything is recording.
"""

import hashlib
import os
import re
import stat
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache, wraps
from itertools import dropwhile, takewhile
from types import CodeType, FrameType
from typing import Any, Self

from ...errors import InputError
from ...files import is_signed
from ...model.functions import STANDARD_FILES
from ..frames import LIBRARIES, module_of, package_of, stack_from

SUBJECTS = {
    "variable": "the environment variable {}",
    "file": "the file {!r}",
    "path": "the path {!r}",
    "type": "the path {!r}",
    "folder": "the list of files in {!r}",
    "variables": "the list of environment variables",
    "cwd": "the current folder",
    "argv": "sys.argv",
}
"""How a message names each kind of input. An input's key is its kind, a space, and its name if it has one."""
SEVERAL = "several"
"""The digest of an input that was not the same on all machines. It matches nothing."""
IMPORTERS = {"importlib._bootstrap", "_frozen_importlib"}
HOUSEKEEPERS = {"logging", "tempfile", "warnings", "_py_warnings", "traceback", "inspect"}
"""Packages whose reads are not recorded, since the answer does not depend on them."""
TYPE_TESTS = {"exists", "isfile", "isdir", "is_file", "is_dir", "resolve"}
"""The standard functions that call `os.stat`, and ignore the size."""
COMMANDS = {"os.system": 0, "subprocess.Popen": 1}
"""The events that run a program, each with the index of the argument that holds the command."""
WORDS = r"""[^\s<>|;="']+""", '"([^"]*)"', "'([^']*)'"
THIRD_PARTY = LIBRARIES - sys.stdlib_module_names
LARGE_FILE = 1 << 24
ENVIRON: Any = type(os.environ)

RECORDING: list["Inputs"] = []
ORIGINALS: list[tuple[Any, str, Any]] = []
LOCK = threading.Lock()


class Inputs:
    """Records the inputs read in a `with` block. Concurrent searches record each other's inputs too."""

    def __init__(self) -> None:
        self.digests: dict[str, str] = {}
        """The digest of each input, from when it was first read."""
        self.written: set[str] = set()
        self.resumed: dict[str, str] = {}
        """The inputs of the earlier runs."""
        self.codes: set[CodeType] = set()
        """The code that the functions reach, which they may run on threads of their own."""

    def __enter__(self) -> Self:
        with LOCK:
            if not RECORDING:
                install()
            RECORDING.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        with LOCK:
            RECORDING.remove(self)
            while ORIGINALS and not RECORDING:
                setattr(*ORIGINALS.pop())

    def add(self, key: str) -> None:
        if key not in self.digests:
            self.digests[key] = digest_of(key)

    def saved(self) -> dict[str, str]:
        """The digests to save. For a file that the functions write, only its present contents count."""
        digests = self.digests.copy()
        for name in self.written.copy():
            for kind in "path", "type":
                digests.pop(f"{kind} {name}", None)
            if (key := f"file {name}") in digests:
                digests[key] = digest_of(key)
        return digests


def merge(digests: Mapping[str, str]) -> None:
    """Record what the functions have read on a worker of a cluster."""
    for inputs in RECORDING:
        for key, digest in digests.items():
            if inputs.resumed.get(key, digest) != digest:
                raise InputError(f"on a worker, {subject_of(key)} is not as the checkpoint has recorded it")
            if inputs.digests.setdefault(key, digest) != digest:
                inputs.digests[key] = SEVERAL


def subject_of(key: str) -> str:
    kind, _, name = key.partition(" ")
    return SUBJECTS[kind].format(name)


def file_key(path: Any) -> str:
    return f"file {os.fsdecode(path)}"


# Digests


def digest_of(key: str) -> str:
    try:
        value = value_of(*key.split(" ", 1))
    except (OSError, ValueError) as error:
        value = type(error).__name__
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]


def value_of(kind: str, name: str = "") -> object:
    match kind:
        case "variable":
            return [os.environ.get(name)]
        case "variables":
            return sorted(os.environ)
        case "cwd":
            return os.getcwd()
        case "argv":
            return sys.argv[1:]
        case "folder":
            return sorted(entry for entry in os.listdir(name) if not is_bookkeeping(name, entry))
    status = os.stat(name)
    if kind == "type" or not stat.S_ISREG(status.st_mode) or name.startswith(("/proc/", "/sys/")):
        return [stat.S_IFMT(status.st_mode)]
    if kind == "path":
        return status.st_size
    if status.st_size < LARGE_FILE:
        return contents_of(name)
    return contents_of_large(name, status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


def contents_of(name: str) -> bytes:
    with open(name, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@lru_cache(64)
def contents_of_large(name: str, *status: int) -> bytes:
    """`contents_of`, cached by the file's status, since each task on a cluster asks again."""
    return contents_of(name)


def is_bookkeeping(folder: str, entry: str) -> bool:
    """Whether a folder's entry is Python's cache, or is a checkpoint or another file of unmaze's."""
    path = os.path.join(folder, entry)
    has_lock = any(map(os.path.exists, [f"{path}.lock.unmaze", os.path.join(path, "lock.unmaze")]))
    return has_lock or entry == "__pycache__" or entry.endswith(".unmaze") or is_signed(entry)


# Hooks


def install() -> None:
    add_audit_hook()
    wrap(ENVIRON, "__getitem__", lambda environ, key: f"variable {os.fsdecode(key)}")
    wrap(ENVIRON, "__iter__", lambda environ: "variables")
    wrap(os, "stat", stat_key)
    for name in "lstat", "access":
        wrap(os, name, lambda path, *_, **options: f"type {os.fsdecode(path)}")
    wrap(os, "getcwd", lambda: "cwd")
    if sys.platform == "win32":  # there these are written in C, and call none of the above
        for name in "exists", "lexists", "isfile", "isdir":
            wrap(os.path, name, lambda path: f"type {os.fsdecode(path)}")
        wrap(os.path, "abspath", lambda path: f"type {os.fsdecode(path)}" if os.path.isabs(path) else "cwd")


def stat_key(path: Any, **options: Any) -> str:
    """The key for a call of `os.stat`. A test of whether a file exists does not depend on its size."""
    frame: FrameType | None = sys._getframe(2)
    while frame and is_standard(frame):
        if frame.f_code.co_name in TYPE_TESTS:
            return f"type {os.fsdecode(path)}"
        frame = frame.f_back
    return f"path {os.fsdecode(path)}"


def wrap(owner: Any, name: str, key_for: Callable[..., str]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        try:
            key = key_for(*arguments, **options)
        except TypeError:  # a file descriptor, or a call that will fail by itself
            return original(*arguments, **options)
        note_read(key, sys._getframe().f_back)
        return original(*arguments, **options)

    ORIGINALS.append((owner, name, original))
    setattr(owner, name, wrapper)


@cache
def add_audit_hook() -> None:
    """Add the hook, once. Python cannot remove it, and calls it for each `id()`, so it must be quick."""
    events = {"open", "os.listdir", "os.scandir", "sqlite3.connect", "os.mkdir", "os.remove", "os.rename"}
    events |= COMMANDS.keys()

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in events and RECORDING:
            with suppress(TypeError):  # a file descriptor, whose opening was an event of its own
                note_event(event, arguments, sys._getframe().f_back)

    sys.addaudithook(hook)


def note_event(event: str, arguments: tuple[Any, ...], frame: FrameType | None) -> None:
    name = os.fsdecode("." if arguments[0] is None else arguments[0])
    match event:
        case "open":
            if (flags := arguments[2]) & (os.O_WRONLY | os.O_RDWR):
                note_written(name, frame)
            if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
                note_read(file_key(name), frame)
        case "os.listdir" | "os.scandir":
            note_read(f"folder {name}", frame)
        case _ if event in COMMANDS:
            for word in filter(os.path.isfile, words_of(arguments[COMMANDS[event]])):
                note_read(file_key(word), frame)
        case "sqlite3.connect":
            for key in database_keys(name.removeprefix("file:").partition("?")[0]):
                note_read(key, frame)
        case _:
            for path in arguments[: 1 + (event == "os.rename")]:
                note_written(os.fsdecode(path), frame)


def words_of(command: Any) -> set[str]:
    """The parts of a command that may name files. On Windows, and for a shell, the command is one string."""
    parts = [*map(os.fsdecode, command if isinstance(command, list | tuple) else [command])]
    return {*parts, *(word for part in parts for pattern in WORDS for word in re.findall(pattern, part))}


def database_keys(name: str) -> list[str]:
    """The keys of a database's files. SQLite may keep the newest changes in a second file."""
    return [file_key(name), file_key(f"{name}-wal")]


def note_read(key: str, frame: FrameType | None) -> None:
    for inputs in RECORDING:
        if key not in inputs.digests and is_for_users_function(frame, inputs) and not is_housekeeping(frame):
            inputs.add(key)


def note_written(name: str, frame: FrameType | None) -> None:
    for inputs in RECORDING:
        if name not in inputs.written and is_for_users_function(frame, inputs):
            inputs.written.add(name)


def is_for_users_function(frame: FrameType | None, inputs: Inputs) -> bool:
    """Whether this frame works for a function that unmaze has called, other than `progress`."""
    frames = [each for each in stack_from(frame) if module_of(each) in IMPORTERS or not is_standard(each)]
    if frames and module_of(frames[0]) == "unmaze.files":  # the function may have called a puzzle's `read`
        frames = [*dropwhile(is_ours, frames)]
    inner = [*map(module_of, takewhile(lambda each: not is_ours(each), frames))]
    if not inner or not IMPORTERS.isdisjoint(inner):
        return False
    if package_of(inner[0]) in THIRD_PARTY - {"numpy"}:
        return False
    if len(inner) == len(frames):
        return any(each.f_code in inputs.codes for each in frames)
    is_users = package_of(inner[-1]) not in THIRD_PARTY
    return is_users and module_of(frames[len(inner)]) != "unmaze.runtime.progress"


def is_housekeeping(frame: FrameType | None) -> bool:
    frames = takewhile(is_standard, stack_from(frame))
    return any(package_of(module_of(each)) in HOUSEKEEPERS for each in frames)


def is_ours(frame: FrameType) -> bool:
    return package_of(module_of(frame)) == "unmaze"


def is_standard(frame: FrameType) -> bool:
    is_in_python = frame.f_code.co_filename.startswith(STANDARD_FILES)
    return is_in_python and package_of(module_of(frame)) in sys.stdlib_module_names
