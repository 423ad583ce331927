"""What compiled code shares with Python in a *whole call*, which is one call of a function that `jit` has.

In a search, a node's code is short and pure. A whole call may run for hours, change its caller's objects and
print. `Context.is_whole_call` says which kind of code is being written.
"""

import ctypes
from enum import IntEnum
from typing import NamedTuple

NAMES = [
    "parameters",  # the address of these registers themselves, which each routine is given
    "clock_reads",  # how often the call has read a clock or slept
    "variables",  # see outside/interface.py
    *["exception", "more of the exception"],  # the one that is leaving a routine
    *["printed", "printed_end"],  # the free part of the buffer of printed text
    "raised_at",
]
"""The registers of a whole call. `Context.shared` gives the address of one, in any function."""

EXACT_WORDS, SIZE_CLASSES = 32, 66
"""Each size up to `EXACT_WORDS` is the number of its own class. The class after those is always empty."""
SUPPORT = "refill", "relocate", "poll", "ask", "serve"
"""The functions of the support library whose addresses the `Runtime` has."""
RINGING = -1
SCRATCH_BYTES = 16 << 20


class RaiseSite(NamedTuple):
    """The place of a `raise`. Its number among the constants' `objects` is in the register "raised_at"."""

    file: str
    function: str
    span: tuple[int, ...]


class Abandoned(BaseException):
    """A request raises this to end the compiled call, which has then changed nothing. Its text says why."""


class Request(IntEnum):
    """What the runtime asks of Python. Any other request is the `id` of a function: see `Context.ask`."""

    POLL = 1  # the address of a routine's frame, or 0
    HEAP = 2  # the bytes that the heap must have
    GREY = 3
    RETURN = 4  # the address and size of a dead block
    ROOTS = 5


def words(*names: str) -> list[tuple[str, type]]:
    return [(name, ctypes.c_int64) for name in names]


class CallRegisters(ctypes.Structure):
    """The words through which Python and a compiled call exchange addresses, limits and requests."""

    _fields_ = words(*NAMES)


class SizeClass(ctypes.Structure):
    """The run of free cells that is in use, the end of its span, and the next span that has free cells."""

    _fields_ = words("top", "end", "span_end", "spans")


class Runtime(ctypes.Structure):
    """The state of the heap and the stack, which lies just before the registers. `calls/machine.py` owns it.

    The `alarm` is the lowest address that a routine's frame may have, or `RINGING` when it is time to poll.
    """

    _fields_ = [
        *words("entry", "server", "thread", "thread_stack", "stack", "has_raised", "is_in_replaced_code"),
        *words(*SUPPORT),
        *words("request", "reply", "operand_count", "scratch"),
        ("operands", ctypes.c_int64 * 8),
        *words(
            "heap", "pages", "marks", "extent", "committed_pages", "grey", "grey_end", "roots", "root_count"
        ),
        *words("budget", "last_budget", "live", "collections", "stress"),
        ("cursors", ctypes.c_int64 * 32),
        ("classes", SizeClass * SIZE_CLASSES * 2),  # the second row is for leaves
        *words("alarm", "frames_left", "frames_of_c_call"),
    ]


def offset_of(name: str) -> int:
    """The distance from the registers to a field of the `Runtime`."""
    return int(getattr(Runtime, name).offset) - ctypes.sizeof(Runtime)
