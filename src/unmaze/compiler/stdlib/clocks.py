"""The clocks of `time`, and `sleep`, in a whole call."""

import ctypes
import re
import time
from functools import cache, partial
from typing import Any

from ..context import Context
from ..ir import Op, Word
from ..types.base import Primitive, Value, in_whole_calls
from ..types.floats import FLOAT, bits_of, from_word, real
from ..types.integers import integer
from ..types.known import NONE
from ..types.libm import c_function

BILLION = 10**9
LONGEST_SLEEP = 1e9


@cache
def posix_clock(name: str) -> int | None:
    """The number that Python gives to `clock_gettime` for a clock, if it reads the clock in that way."""
    match = re.fullmatch(r"clock_gettime\((\w+)\)", time.get_clock_info(name).implementation)  # type: ignore[arg-type]
    return getattr(time, match[1], None) if match and ctypes.sizeof(ctypes.c_long) == 8 else None


def read(name: str, machine: Any) -> int:
    return int(getattr(time, f"{name}_ns")())


def count_read(code: Context) -> None:
    code.shared("clock_reads").store(code.shared("clock_reads").load() + 1)


def nanoseconds(code: Context, name: str) -> Word:
    count_read(code)
    if (clock := posix_clock(name)) is None:
        return code.ask(partial(read, name))
    reading = code.on_stack(2)
    code.guard(code.call_c(code.locate(c_function, "clock_gettime"), clock, reading, bits=32).equals(0))
    return reading.load() * BILLION + (reading + 8).load()


def in_seconds(name: str, code: Context, /) -> Value:
    return Value(
        FLOAT, [code.emit(Op.FDIV, 64, from_word(nanoseconds(code, name)), code.word(bits_of(BILLION)))]
    )


def in_nanoseconds(name: str, code: Context, /) -> Value:
    return integer(nanoseconds(code, name))


for name in "time", "perf_counter", "monotonic", "process_time":
    in_whole_calls(getattr(time, name))(Primitive(partial(in_seconds, name)))
    in_whole_calls(getattr(time, f"{name}_ns"))(Primitive(partial(in_nanoseconds, name)))


def wait(machine: Any, seconds: int) -> None:
    machine.owner.printer.drain()
    time.sleep(FLOAT.decode([seconds]))


@in_whole_calls(time.sleep)
@Primitive
def sleep(code: Context, seconds: Value, /) -> Value:
    code.guard((word := real(code, seconds)).below(bits_of(LONGEST_SLEEP)))
    count_read(code)
    code.ask(wait, word)
    return NONE
