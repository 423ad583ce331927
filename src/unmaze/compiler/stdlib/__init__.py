"""Python's built-ins and methods, written in the subset that compiles. They are inlined, and never called.

`raise LeftToPython` gives the node back. Tests of a value's class, and of a default argument, are settled
while compiling. Each function must be as lazy as the original, and take no more forms of a call than that
does.
"""

from . import (
    bisect,
    builtins,
    caches,
    complexes,
    copying,
    counters,
    deques,
    dicts,
    enums,
    floats,
    formatting,
    getters,
    hashing,
    heaps,
    inspection,
    itertools,
    lists,
    matches,
    numbers,
    numpy_arrays,
    objects,
    sets,
    strings,
)

__all__ = [
    "bisect",
    "builtins",
    "caches",
    "complexes",
    "copying",
    "counters",
    "deques",
    "dicts",
    "enums",
    "floats",
    "formatting",
    "getters",
    "hashing",
    "heaps",
    "inspection",
    "itertools",
    "lists",
    "matches",
    "numbers",
    "numpy_arrays",
    "objects",
    "sets",
    "strings",
]
