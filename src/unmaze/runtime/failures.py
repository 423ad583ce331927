"""Pickles an exception on a worker, so that it arrives with its own class, message and attributes.

Plain pickle rebuilds an exception by calling its class with its `args`. That fails, or changes the message,
if the class's `__init__` takes other arguments than it passes to its base.
"""

import io
import pickle
from contextlib import suppress
from types import TracebackType
from typing import Any

import cloudpickle
from tblib.pickling_support import pickle_traceback  # Dask needs it too

from ..errors import quoted


def packed(error: BaseException) -> bytes:
    """Pickle an exception. An argument or attribute that cannot be pickled, such as a lock, becomes text."""
    with suppress(Exception):
        return round_trip(error)
    error.args = tuple(map(portable, error.args))
    vars(error).update({name: portable(value) for name, value in vars(error).items()})
    with suppress(Exception):
        return round_trip(error)
    return round_trip(RuntimeError(f"a worker raised {error!r}, which cannot be sent back"))


def portable(value: object) -> object:
    with suppress(Exception):
        round_trip(value)
        return value
    return quoted(value)


def round_trip(value: object) -> bytes:
    ExceptionPickler(file := io.BytesIO()).dump(value)
    pickle.loads(file.getvalue())
    return file.getvalue()


class ExceptionPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that keeps tracebacks, and rebuilds exceptions without calling their own `__init__`."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, TracebackType):
            return pickle_traceback(value)
        if not isinstance(value, BaseException):
            return super().reducer_override(value)
        base: Any = next(
            cls
            for cls in type(value).__mro__
            if cls.__module__ == "builtins" and issubclass(cls, BaseException)
        )
        _, args, *state = base.__reduce__(value)
        own: Any = object.__getstate__(value)
        slots = own[1] if isinstance(own, tuple) else {}
        attributes = {**(state[0] or {} if state else {}), **slots, "__cause__": value.__cause__}
        attributes["__traceback__"] = value.__traceback__
        return rebuilt, (type(value), base, args), attributes, None, None, fill


def rebuilt(cls: type, base: Any, args: tuple[Any, ...]) -> Any:
    error = base.__new__(cls, *args)
    base.__init__(error, *args)
    return error


def fill(error: BaseException, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        object.__setattr__(error, name, value)  # a dataclass may be frozen
