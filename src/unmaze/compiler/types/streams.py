"""The standard streams in a whole call. A value is a number among the constants' `objects`.

That object is a name in `sys`, which Python looks up as it writes; or else the stream itself.
"""

import sys
from dataclasses import dataclass
from typing import Any

from ..context import Context
from ..ir import Word
from .base import UNKNOWN, Scalar, Value

NAMES = "stdout", "stderr"


@dataclass(frozen=True)
class Stream(Scalar):
    is_data = may_be_none = False

    def truth(self, code: Context, value: Value) -> Word:
        return code.test(True)


STREAM = Stream()


def is_standard(thing: Any) -> bool:
    standard = (vars(sys).get(each) for name in NAMES for each in (name, f"__{name}__"))
    return thing is not None and thing is not UNKNOWN and any(thing is stream for stream in standard)


def stream(code: Context, name_or_object: Any) -> Value:
    thing = sys.intern(name_or_object) if type(name_or_object) is str else name_or_object
    return Value(STREAM, [code.word(code.constants.objects.number(thing))])


def as_stream(code: Context, value: Value) -> Value | None:
    """The value as a stream, if it is one. A constant may be, as after `from sys import stdout`."""
    if code.is_whole_call and is_standard(value.constant):
        return stream(code, value.constant)
    return value if value.type == STREAM else None
