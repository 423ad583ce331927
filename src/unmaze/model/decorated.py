"""The plain functions behind those that `jit` has decorated. The compiler and the checks read only those."""

from types import FunctionType
from typing import Any

DISPATCHER = "_unmaze_dispatcher"
"""The attribute of a decorated function that holds its dispatcher. `functools.wraps` copies it to others."""


def undecorated(function: Any) -> Any:
    """The plain function, if `jit` has made this one; or else the thing itself."""
    dispatcher = vars(function).get(DISPATCHER) if type(function) is FunctionType else None
    return dispatcher.plain if dispatcher and dispatcher.decorated is function else function
