"""Writes the function `call`, around the user's function."""

import ctypes
from types import FunctionType

from ..compiler.context import Context
from ..compiler.frontend.recursion_limit import guard_depth
from ..compiler.functions import Functions
from ..compiler.marshalling.pickling import Pickler
from ..compiler.types.base import load, split
from ..compiler.whole_call import NAMES


class CallRegisters(ctypes.Structure):
    """The words through which Python and a compiled call exchange addresses, limits and requests."""

    _fields_ = [(name, ctypes.c_int64) for name in NAMES]


def write_call(function: FunctionType, keywords: tuple[str, ...], user: Functions) -> None:
    """The "state" is the tuple of all arguments. Its last items are those with the names in `keywords`."""
    code = Context(user.unit, "call", CallRegisters)
    pickler = Pickler(code)
    with code.body():
        guard_depth(code, code.word(0))
        values = split(load(code, user.state, code.register("arguments").load()))
        count = len(values) - len(keywords)
        with user.entering(code, function, "the call"):
            result = code.call(function, *values[:count], **dict(zip(keywords, values[count:])))
            pickler.dump(user.kept(code, "result", result))
    code.register("output").store(pickler.cursor.value)
    code.leave()
