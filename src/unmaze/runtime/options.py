"""The options that mean the same on every verb."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, Literal, Self, TypedDict

from ..errors import InputError, quoted, whole_number
from ..model.decorated import settle_caches
from ..results import Partial
from .memory import available_memory
from .threads import usable_cores
from .watchdog import Watchdog

ENGINES = ("auto", "python", "native")
LONG_RUNS_ONLY = ("checkpoint", "checkpoint_every", "client", "disk")
MOST_WORKERS = 1024
SURELY_FITS = 1 << 24


class Keywords(TypedDict, total=False):
    """The options as a caller writes them."""

    engine: Literal["auto", "python", "native"]
    workers: int | None
    timeout: float | None
    max_nodes: int | None
    max_depth: int | None
    memory: int | str | None
    progress: bool | Callable[[Partial], object] | None


class CountKeywords(Keywords, total=False):
    """The options of a verb that can also use a checkpoint or a cluster."""

    checkpoint: str | os.PathLike[str] | None
    checkpoint_every: float | None
    client: Any


class LayerKeywords(CountKeywords, total=False):
    """The options of a breadth-first verb, which can also keep its states on disk."""

    disk: str | os.PathLike[str] | None


@dataclass(frozen=True)
class Options:
    """The options of one call of a verb, after they have been checked."""

    engine: str = "auto"
    workers: int = field(default_factory=usable_cores)
    timeout: float | None = None
    max_nodes: int | None = None
    max_depth: int | None = None
    memory: int | None = None
    progress: bool | Callable[[Partial], object] | None = None
    checkpoint: Path | None = None
    checkpoint_every: float = 60.0
    client: Any = None
    disk: Path | None = None
    feedback: dict[str, Any] = field(default_factory=dict, compare=False)
    """The assumptions and examples that compiling has gathered in this call, to reuse if it is repeated."""
    watchdog: Watchdog = field(default_factory=Watchdog, compare=False)
    """The context manager that a verb enters around all code that may call the user's functions."""

    @classmethod
    def of(cls, verb: str, keywords: Mapping[str, Any], refused: Collection[str] = LONG_RUNS_ONLY) -> Self:
        """Check a verb's options. Those in `refused` are errors, and so is `workers` with a `client`."""
        settle_caches()
        if keywords.get("client") and "client" not in refused:
            refused = [*refused, "workers"]
        checked = {}
        for name, value in keywords.items():
            if name not in CHECKS:
                raise TypeError(f"{verb}() got an unexpected keyword argument {name!r}")
            if value is not None:
                if name in refused:
                    raise InputError(f"{verb} cannot honour the option {name}")
                checked[name] = CHECKS[name](name, value)
        if "checkpoint_every" in checked and "checkpoint" not in checked:
            raise InputError("checkpoint_every needs a checkpoint to save to")
        return cls(**checked, watchdog=Watchdog(checked.get("timeout")))

    @cached_property
    def memory_limit(self) -> int:
        return self.memory or available_memory() // 2

    def has_room_for(self, size: int) -> bool:
        """Whether the limit allows this many bytes. Asking the system takes longer than a small search."""
        return size <= (self.memory or SURELY_FITS) or size <= self.memory_limit


def engine_name(name: str, value: Any) -> str:
    if value not in ENGINES:
        raise InputError(f"{name} must be 'auto', 'python' or 'native', not {quoted(value)}")
    return str(value)


def seconds(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise InputError(f"{name} must be a number of seconds, 0 or more, not {quoted(value)}")
    return float(value)


def size(name: str, value: Any) -> int:
    if isinstance(value, str):
        if not (text := re.fullmatch(r"\s*(\d{1,20}(?:\.\d*)?)\s*(?:([kmgt])(i?))?b?\s*", value.lower())):
            raise InputError(f"{name} must be a size such as 500MB or 2GB, not {quoted(value)}")
        value = float(text[1]) * (1024 if text[3] else 1000) ** " kmgt".index(text[2] or " ")
    return whole_number(name, int(value) if isinstance(value, float) and abs(value) < 1e40 else value, 1)


def instance(classes: Any, description: str, convert: Callable[[Any], Any] = lambda value: value) -> Any:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, classes):
            raise InputError(f"{name} must be {description}, not {quoted(value)}")
        return convert(value)

    return check


def folder(name: str, value: Any) -> Path:
    path: Path = instance((str, os.PathLike), "the path of a folder", Path)(name, value)
    if not path.is_dir():
        raise InputError(f"{name} must be a folder that exists, not {quoted(str(path))}")
    return path


def dask_client(name: str, value: Any) -> Any:
    from .cluster import dask

    client = instance(dask().Client, "a Dask client")(name, value)
    if client.asynchronous:
        raise InputError(f"{name} must not be asynchronous: a search would block the loop that it waits on")
    return client


CHECKS: dict[str, Any] = {
    "engine": engine_name,
    "workers": lambda name, value: whole_number(name, value, 1, MOST_WORKERS),
    "timeout": seconds,
    "max_nodes": lambda name, value: whole_number(name, value, 1),
    "max_depth": lambda name, value: whole_number(name, value, 0),
    "memory": size,
    "progress": instance((bool, Callable), "True, False or a function"),
    "checkpoint": instance((str, os.PathLike), "a path", Path),
    "checkpoint_every": seconds,
    "client": dask_client,
    "disk": folder,
}
