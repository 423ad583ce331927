"""Saving a tree search, to resume it.

`docs/internals/checkpoints.md` describes the file; every later release must read it.

A task's `witness` is text in three parts. The first is `^` and a digest of the children and results along
`first`, without the last node's results. The second is a digest of their order. The third has the children's
indices at each depth, sorted by digest.
"""

from __future__ import annotations

import errno
import hashlib
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeVar

from ...errors import InputError, Limit
from ...files import replacing
from ...results import Stopped
from ..loop import Run
from ..options import Options
from ..progress import announce
from ..sweep import Tally, TreeSearch
from ..tree import Job, Task
from .literals import from_json, to_json
from .locks import Lock
from .logs import WriteError
from .preparation import Preparation

if TYPE_CHECKING:
    from .identity import Identity

T = TypeVar("T")

FORMAT, VERSION = "unmaze checkpoint", 3
"""The format's name in a checkpoint file, and its version. A checkpoint folder shares only the version."""
LARGEST = 1 << 28
IDENTITY: dict[int, dict[str, type]] = {
    1: {"fingerprint": str},
    2: {"places": dict, "scratch": list, "probes": int, "behaviour": str},
    3: {"arguments": dict, "inputs": dict, "has_all_inputs": bool},
}
"""The fields that identify the problem, with their classes, by the version of the format that added them."""
TRUST = "UNMAZE_TRUST_CHECKPOINT"


class OtherProblem(Exception):
    """A checkpoint belongs to another search. The message says what differs."""

    def refusal(self, name: str) -> InputError:
        return InputError(
            f"the checkpoint {name} is for another problem, or for this one before a change: {self}"
        )


class Checkpoint:
    """Loads and saves a tree search's checkpoint file. It holds the file's lock until it is closed."""

    def __init__(self, options: Options, identity: Identity) -> None:
        assert options.checkpoint
        self.every, self.identity, self.preparation = options.checkpoint_every, identity, Preparation(options)
        self.unsaved: tuple[Job, Tally] | None = None
        self.is_done = self.has_saved = False
        self.due, self.next_look = perf_counter() + self.every, 0.0
        identity.check, self.recording = self.preparation.check, ExitStack()
        self.open(options.checkpoint)

    def open(self, path: Path) -> None:
        self.name, self.path = repr(str(path)), path.resolve()
        if self.path.is_dir() or not self.path.parent.is_dir():
            fault = "is a folder" if self.path.is_dir() else "is in a folder that does not exist"
            raise InputError(f"the checkpoint {self.name} {fault}")
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"the checkpoint {self.name} is not a regular file")
        self.lock = Lock(Path(f"{self.path}.lock"))
        try:
            if not self.lock.acquire():
                raise InputError(f"the checkpoint {self.name} is in use by another run")
        except OSError as error:
            raise InputError(f"cannot write beside the checkpoint {self.name}: {error.strerror}") from None

    def load(self) -> Tally | None:
        self.recording.enter_context(self.identity.recording())
        tally = self.read()
        while tally and is_set_aside(
            self.name, self.identity.unrecorded, again := Path(f"{self.path}.again")
        ):
            self.lock.release(leave_nothing=True)
            self.open(again)
            tally = self.read()
        self.preparation.check()
        return tally

    def read(self) -> Tally | None:
        if (saved := read_record(self.path, FORMAT, self.name, tally_of)) is None:
            self.identity.begin()
            return None
        record, tally = saved
        self.recording.enter_context(self.identity.as_begun(record))
        try:
            return replace(tally, tasks=self.identity.resume(record, tally.tasks))
        except OtherProblem as why:
            raise why.refusal(self.name) from None

    def stepped(self, run: Run[TreeSearch]) -> None:
        """Note the progress, and save it if due. This is done between steps, as Ctrl-C may interrupt one."""
        search, began = run.search, perf_counter()
        self.is_done = search.done
        self.preparation.count_in(run)
        if began < self.next_look and not search.done:
            return
        job, tasks = search.job, search.remaining()
        found = {"findings": to_json(search.findings.saved()), "shortcut": search.saved_shortcut()}
        found["terms"] = search.saved_terms()
        self.unsaved = job, Tally(job.scheme, tasks, search.total, search.cut, **run.effort(), **found)
        cost = perf_counter() - began  # this grows with the depth, which may be a million
        self.next_look = began + 20 * cost * (cost > 0.001)
        if perf_counter() >= self.due and not search.done:
            with failure_reported(self.name):
                self.save()

    def save(self) -> None:
        if self.unsaved is None:
            return
        job, tally = self.unsaved
        record = self.identity.record() | vars(tally) | {"total": to_json(tally.total)}
        record["tasks"] = [job.stamped(task)._asdict() for task in tally.tasks]
        try:
            with replacing(require_ours(self.path, FORMAT)) as file:
                file.write(record_bytes(FORMAT, record))
        except OSError as error:
            self.unsaved = None
            raise WriteError(error.strerror) from None
        self.unsaved, self.due, self.has_saved = None, perf_counter() + self.every, True

    def close(self) -> None:
        try:
            with last_failure_reported(self.name, is_done=self.is_done):
                self.save()
        finally:
            self.recording.close()
            self.lock.release(leave_nothing=not self.has_saved)


def is_set_aside(name: str, unrecorded: list[str], again: Path) -> bool:
    """Whether a search must leave an earlier release's checkpoint as it is, and save to `again` instead."""
    if not unrecorded or os.environ.get(TRUST) == "1":
        return False
    announce(
        f"the checkpoint {name} is from an earlier release, which did not record {unrecorded[0]}. "
        f"So it is left as it is, and the search is made again in {str(again)!r}. "
        f"If you know that nothing has changed, set {TRUST}=1 to resume it."
    )
    return True


@contextmanager
def failure_reported(name: str) -> Iterator[None]:
    """Surround a save, so that a failure says which checkpoint was not saved."""
    try:
        yield
    except Limit as limit:
        raise Limit(limit.reason, f"cannot save the checkpoint {name}: {limit.detail}") from None
    except WriteError as error:
        raise WriteError(f"cannot save the checkpoint {name}: {error}") from None


@contextmanager
def last_failure_reported(name: str, is_done: bool) -> Iterator[None]:
    """Surround the save at the end of a run.

    A failed save replaces a `Stopped`, since the caller would expect to resume. It must not replace an
    answer, Ctrl-C or the user's own exception, so then it is a warning.
    """
    ending = sys.exception()
    try:
        with failure_reported(name):
            yield
    except (Limit, WriteError) as failure:
        text = failure.detail if isinstance(failure, Limit) else str(failure)
        if is_done or not isinstance(ending, Stopped):
            warnings.warn_explicit(text, RuntimeWarning, "unmaze", 0)  # `warn` shows a text only once
        elif isinstance(failure, Limit):
            raise Stopped(failure.reason, ending.partial, f"{ending.args[2]}, and {text}") from None
        else:
            raise


def require_ours(path: Path, format: str) -> Path:
    """The path, unless someone has put a file of their own there since the run began."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        if format.encode() not in file.read(100):
            raise FileExistsError(errno.EEXIST, f"{path.name} is now another file, and is left as it is")
    return path


def record_bytes(format: str, fields: Mapping[str, Any]) -> bytes:
    """The contents of a checkpoint file or a manifest: JSON, with a format, a version and a checksum."""
    record = {"format": format, "version": VERSION, **fields}
    return json.dumps(record | {"checksum": checksum(record)}).encode() + b"\n"


def read_record(
    path: Path, format: str, name: str, parse: Callable[[dict[str, Any]], T]
) -> tuple[dict[str, Any], T] | None:
    """Read what `record_bytes` has made. Return the record and `parse(record)`, or None if there is no file.

    If `parse` fails, the checkpoint counts as damaged.
    """
    try:
        with path.open("rb") as file:
            data = file.read(min(LARGEST, os.fstat(file.fileno()).st_size))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read the checkpoint {name}: {error.strerror}") from None
    try:
        record = json.loads(data)
        if record["format"] != format:
            raise ValueError
        if record["version"] <= VERSION:
            if record.pop("checksum") != checksum(record):
                raise ValueError
            return record, parse(record)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        fault = "is a damaged checkpoint" if format.encode() in data[:100] else "is not an unmaze checkpoint"
        raise InputError(f"{name} {fault}; it is left as it is") from None
    raise InputError(f"the checkpoint {name} is from a newer unmaze: upgrade to resume it")


def checksum(record: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


def tally_of(record: dict[str, Any]) -> Tally:
    for version in range(1, record["version"] + 1):
        if not all(isinstance(record[name], cls) for name, cls in IDENTITY[version].items()):
            raise TypeError
    tasks = []
    for task in record["tasks"]:
        first, stop = tuple(map(int, task["first"])), tuple(map(int, task["stop"]))
        if (
            min(first + stop) < 0
            or first[: len(stop) - 1] != stop[:-1]
            or not len(stop) <= len(first)
            or first >= stop
        ):
            raise ValueError
        tasks.append(Task(first, stop, int(task["weight"]), float(task["share"]), str(task["witness"])))
    total = int(from_json(record["total"]))
    done = total, bool(record["cut"]), int(record["nodes"]), float(record["seconds"])
    found = from_json(record.get("findings")), record.get("shortcut"), record.get("terms")
    return Tally(str(record["scheme"]), tasks, *done, *found)
