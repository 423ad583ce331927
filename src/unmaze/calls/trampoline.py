"""The code through which the calls of a decorated function come to its dispatcher.

It has the plain function's parameters, so Python binds the arguments, and raises its own `TypeError`. It
has the same free variables, since it gets the same closure. And it holds the plain code as a constant, so
whatever looks through nested code for the globals that a function reads, as cloudpickle does, finds them all.
"""

import ast
import functools
import weakref
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import CodeType
from typing import Any

SOURCE = """
def outer({free}):
    def trampoline({parameters}):
        if False:
            [{free}]
        return "dispatcher".__call__().call(({arguments}), {{{keywords}}})
    return trampoline
"""


class Link(weakref.ref[Any]):
    """A weak reference. The collector does not look inside code, so a strong one would never be freed."""

    def __reduce__(self) -> tuple[Any, ...]:
        return str, ()  # an unpickled function has the plain code instead


def trampoline_for(plain: CodeType, dispatcher: object) -> CodeType:
    code = compiled(source_for(plain))
    constants = (Link(dispatcher) if constant == "dispatcher" else constant for constant in code.co_consts)
    return code.replace(
        co_consts=(*constants, plain),
        co_name=plain.co_name,
        co_qualname=plain.co_qualname,
        co_filename=plain.co_filename,
        co_firstlineno=plain.co_firstlineno,
    )


def source_for(plain: CodeType) -> str:
    names = iter(plain.co_varnames)
    positional, named = (
        [next(names) for _ in range(n)] for n in (plain.co_argcount, plain.co_kwonlyargcount)
    )
    rest = ["*" + next(names)] if plain.co_flags & CO_VARARGS else []
    others = ["**" + next(names)] if plain.co_flags & CO_VARKEYWORDS else []
    parameters = positional + (rest or ["*"] * bool(named)) + named + others
    if plain.co_posonlyargcount:
        parameters.insert(plain.co_posonlyargcount, "/")
    return SOURCE.format(
        free=", ".join(plain.co_freevars),
        parameters=", ".join(parameters),
        arguments="".join(f"{name}, " for name in positional + rest),
        keywords=", ".join([f"{name!r}: {name}" for name in named] + others),
    )


@functools.lru_cache(256)
def compiled(source: str) -> CodeType:
    """The trampoline's code, all on one line. A traceback then shows the plain function's first line."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        vars(node).update(lineno=1, end_lineno=1, col_offset=-1, end_col_offset=-1)
    code: CodeType = compile(tree, "", "exec", dont_inherit=True)
    for _ in "outer", "trampoline":
        [code] = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return code
