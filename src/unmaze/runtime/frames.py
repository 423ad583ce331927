"""Tells a user's code from unmaze's own, on a call stack or in a traceback."""

import sys
import traceback
from collections.abc import Iterable, Iterator
from itertools import pairwise
from types import FrameType

DEPENDENCIES = "numpy numba llvmlite dask distributed cloudpickle tblib rich psutil filelock platformdirs"
LIBRARIES = {"unmaze", *DEPENDENCIES.split(), *sys.stdlib_module_names}


def package_of(module: object) -> str:
    return str(module).partition(".")[0]


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def stack_from(frame: FrameType | None) -> Iterator[FrameType]:
    """A frame, its caller's frame, and so on."""
    while frame:
        yield frame
        frame = frame.f_back


def enters_users_code(frames: Iterable[FrameType]) -> bool:
    """Whether unmaze calls a user's function in these frames, which are given outermost first."""
    packages = (package_of(module_of(frame)) for frame in frames)
    calls = pairwise(package for package in packages if package not in sys.stdlib_module_names)
    return any(caller == "unmaze" and callee not in LIBRARIES for caller, callee in calls)


def is_from_users_code(error: BaseException) -> bool:
    return enters_users_code(frame for frame, _ in traceback.walk_tb(error.__traceback__))
