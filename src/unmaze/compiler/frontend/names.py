"""Names that are strings until the code runs: `getattr(self, "do_" + action)` and `f(**table)`.

Code is written for each name that is likely, and any other gives the node back. That is the last resort.
"""

import ast
import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from types import FunctionType, MethodType

from ..context import Context
from ..ir import Reason
from ..types.base import UNKNOWN, Keywords, Unsupported, Value
from ..types.classes import is_generated, is_users_class
from ..types.comparisons import equal
from ..types.functions import Bound
from ..types.instances import Instance, attribute_names
from ..types.known import NONE, concrete, known
from ..types.objects import CONTENTS
from ..types.pooled import Pooled
from ..types.strings import CHAR, Symbols
from ..types.tuples import SAMPLE, is_named_tuple
from ..types.unions import branch, cases, merging
from . import calls
from .attributes import attribute
from .signatures import Signature

Defaults = dict[str, Callable[[], Value]]


def by_name(code: Context, owner: Value, name: Value, act: Callable[[Value, str], Value | None]) -> Value:
    """Write code for an object and for each name of an attribute that the string may be."""

    def of_one_class(case: Value) -> Value:
        with merging(code) as merge:
            for likely in likely_names(code, concrete(code, case), name):
                with code.when(equal(code, name, known(likely))), code.apart(likely):
                    merge.arrive(act(case, likely) or NONE)
            code.deoptimize(Reason.NAME)
        return merge.value

    return cases(code, owner, of_one_class)


def likely_names(code: Context, owner: Value, name: Value) -> list[str]:
    """Those with the prefix that the call shows; or else its own, and those of its class that are in use."""
    if isinstance(owner.type, Instance):
        own = {*owner.type.attributes(code).names}
    elif isinstance(owner.type, Pooled):
        own = {*attribute_names(owner.type.pool(code.constants).values)}
    else:
        own = {*getattr(owner.cls, "_fields", ())} or owner.type.refuse("an attribute of {}, by its name")
    inherited = {each for base in owner.cls.__mro__[:-1] for each in vars(base) if not each.startswith("__")}
    if prefix := prefix_in(code.place.node):
        return sorted(each for each in own | inherited if each.startswith(prefix))
    if name.type == CHAR:
        return sorted(each for each in own | inherited if len(each) == 1)
    return sorted(own - {CONTENTS} | inherited & Symbols.of(code.constants).numbers.keys())


def prefix_in(call: ast.AST) -> str:
    match call:
        case ast.Call(
            args=[
                _,
                ast.BinOp(ast.Constant(str(text)), ast.Add()) | ast.JoinedStr([ast.Constant(str(text)), *_]),
                *_,
            ]
        ):
            return text
    return ""


def spread(
    code: Context, callee: Value, arguments: Sequence[Value], given: Keywords, table: Value
) -> Keywords:
    """The rest of the keywords in `callee(*arguments, **given, **table)`: each is looked for in the table."""
    found, keywords = code.variable(), dict[str, Value]()

    def take(name: str) -> Value:
        found.value += 1
        return code.call(dict.__getitem__, table, known(name))

    for name, default in parameters(code, callee, arguments).items():
        if name not in given:
            with code.apart(name):
                is_there = code.call(dict.__contains__, table, known(name)).truth(code)
                keywords[name] = branch(code, is_there, partial(take, name), default)
    code.guard(found.value.equals(table.length(code)), Reason.NAME)
    return keywords


def parameters(code: Context, callee: Value, arguments: Sequence[Value]) -> Defaults:
    """Those that are left for keywords, of a function that cannot tell in which order it is given them."""
    typ, function = callee.type, callee.constant
    if isinstance(typ, Bound) and not typ.keywords:
        return parameters(code, typ.function, [*typ.arguments, *arguments])
    if isinstance(function, MethodType):
        return parameters(code, known(function.__func__), [known(function.__self__), *arguments])
    if is_users_class(function) and function.__new__ is object.__new__:
        return parameters(code, known(function.__init__), [NONE, *arguments])
    if is_users_class(function) and function.__init__ is object.__init__:
        return parameters(code, known(function.__new__), [NONE, *arguments])
    if arguments and (fields := replaced_fields(function, arguments[0].cls)):
        return {name: partial(attribute, code, arguments[0], name) for name in fields}
    signature = typ.signature if isinstance(typ, calls.Closure) else None
    if isinstance(function, FunctionType) and not calls.is_standard(function):
        signature = Signature.of(function)
    if not signature or signature.other_keywords:
        raise Unsupported("`**` in this call, on a dict whose keys are not constants")

    def default(name: str) -> Value:
        value = signature.defaults.get(name)
        is_usable = value and value.constant is not vars(dataclasses)["_HAS_DEFAULT_FACTORY"]
        return value if value and is_usable else code.deoptimize(Reason.NAME)

    names = *signature.positional[max(len(arguments), signature.by_position_only) :], *signature.named
    return {name: partial(default, name) for name in names}


def replaced_fields(function: object, cls: type) -> Sequence[str]:
    """If this is `replace` or `_replace`, for which a field that is left out keeps its value."""
    if function is dataclasses.replace and dataclasses.is_dataclass(cls) and is_generated(cls.__init__):
        return [field.name for field in dataclasses.fields(cls) if field.init]
    is_named_tuples = getattr(function, "__code__", UNKNOWN) is SAMPLE._replace.__code__
    return getattr(cls, "_fields", ()) if is_named_tuples and is_named_tuple(cls) else ()
