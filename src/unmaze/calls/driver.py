"""Writes the function `call`, around the user's function."""

from collections.abc import Hashable, Sequence
from functools import partial
from types import FunctionType
from typing import Any

from ..compiler.context import Context
from ..compiler.frontend.recursion_limit import guard_depth
from ..compiler.functions import Functions
from ..compiler.outside import access
from ..compiler.propagation import escaping
from ..compiler.types.base import Type
from ..compiler.whole_call import CallRegisters


def write_call(
    function: FunctionType,
    keywords: tuple[str, ...],
    arguments: Sequence[Any],
    earlier: dict[Hashable, Type],
    user: Functions,
) -> None:
    """The last arguments have the names in `keywords`. The code also takes the types found `earlier`."""
    code = Context(user.unit, "call", CallRegisters)
    with code.body(), user.at_first_line(code, function, "the call"), access.with_outside(code, earlier):
        guard_depth(code, code.word(0))
        values = [access.argument(code, at, value) for at, value in enumerate(arguments)]
        count = len(values) - len(keywords)
        with escaping(code, partial(access.hand_back, code, "raised")):
            result = code.call(function, *values[:count], **dict(zip(keywords, values[count:])))
            access.hand_back(code, "result", result)
    code.leave()
