"""Problems that are loaded from source, as a user's script would be, and then saved."""

import linecache

import pytest

import unmaze
from unmaze import Problem, Stopped

HEADER = """
import collections, dataclasses, enum, fractions, functools, itertools, math, operator, os, re, types, typing
import numpy
"""


FOOTER = """
def moves(state):
    return [state + (i,) for i in range(f(state))]
"""


def load(source):
    """A problem whose nodes have `f(state)` children."""
    source, name = HEADER + source + FOOTER, f"<identity {hash(source)}>"
    linecache.cache[name] = 0, None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), names := {"__name__": "__main__"})
    return Problem((), names["moves"], lambda state: len(state) == 5)


def count(problem, file=None, **options):
    return unmaze.count(problem, checkpoint=file, engine="python", **options).count


def stop(problem, file, nodes=7):
    with pytest.raises(Stopped):
        count(problem, file, max_nodes=nodes)
    return file
