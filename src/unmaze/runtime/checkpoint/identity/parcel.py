"""A problem, packed for a machine that has neither the user's modules nor their source."""

import linecache
import os
import sys
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

from ....compiler.syntax.source import lines_of
from ....errors import InputError
from ....problem import Problem
from ...puzzle import Puzzle
from ..inputs import RECORDING
from .behaviour import Functions
from .origins import is_installed
from .reading import Reading, parts_of


def parcel(problem: Problem, functions: Functions, make: Callable[[], Any]) -> bytes:
    """`make`, pickled with the user's functions and their source."""
    import cloudpickle

    reading = Reading({**({} if isinstance(problem, Puzzle) else parts_of(problem)), **functions})
    own = [function for function in reading.functions if not is_installed(function.__code__.co_filename)]
    homes = [(function, function.__code__.co_filename) for function in own]
    sources = {file: lines_of(function) for function, file in homes}
    names = (reading.module_names & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names]
    modules = [module for module in modules if not is_installed(vars(module).get("__file__") or "")]
    # A worker reuses an equal parcel, caches and all. A checkpoint must see the files read, so make it new.
    nonce = os.urandom(8) if RECORDING else b""
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(partial(unwrap, homes, sources, make))) + nonce
    except Exception as error:
        raise InputError(f"this problem cannot be sent to a cluster: {error}") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def unwrap(
    homes: list[tuple[FunctionType, str]], sources: dict[str, list[str]], make: Callable[[], Any]
) -> Any:
    for function, file in homes:  # cloudpickle forgets the file that a function came from
        function.__code__ = function.__code__.replace(co_filename=file)
    for file, lines in sources.items():
        linecache.cache[file] = 0, None, lines, file
    return make()
