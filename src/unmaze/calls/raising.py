"""Raises an exception that has left compiled code. Its traceback has the `raise`, but no calls."""

import ast
import sys
from typing import NoReturn

from ..compiler.whole_call import RaiseSite


def raise_at(site: RaiseSite, error: BaseException) -> NoReturn:
    span = dict(zip(ast.stmt._attributes, site.span))
    statement = ast.Raise(ast.Name("error", ast.Load(), **span), **span)  # type: ignore[arg-type]
    code = compile(ast.Module([statement], []), site.file, "exec").replace(co_name=site.function)
    context, outer, first = error.__context__, sys.exception(), error
    while first.__context__ is not None:
        first = first.__context__
    try:
        exec(code, {"error": error})
    except BaseException:
        error.__context__, first.__context__ = context, outer  # Python has replaced the context
        raise
    raise AssertionError("the code only raises")
