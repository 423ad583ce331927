"""The special methods of built-ins, where a program calls them by name, as in `self.rows.__str__()`."""

from collections import deque
from functools import partial
from typing import Any

from ..context import Context
from ..types.base import Value, member, primitive

SIZED = str, tuple, list, dict, set, frozenset, deque
FUNCTIONS: dict[str, tuple[Any, tuple[type, ...]]] = {
    "__len__": (len, SIZED),
    "__iter__": (iter, SIZED),
    "__hash__": (hash, (int, float, str, tuple, frozenset)),
    "__repr__": (repr, (int, float, str, tuple, list, dict)),
    "__str__": (str, (str, tuple)),  # that of a tuple is `object.__str__`
}


def call_as(function: Any, name: str, method: Any, code: Context, value: Value, /) -> Value:
    if value.cls not in (int, float, *SIZED) or member(value.cls, name) is not method:
        value.type.refuse(f"{name} on {{}}")
    return code.call(function, value)


for name, (function, classes) in FUNCTIONS.items():
    for method in (member(cls, name) for cls in classes):
        primitive(method)(partial(call_as, function, name, method))
