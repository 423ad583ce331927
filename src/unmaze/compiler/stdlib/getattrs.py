"""`getattr`, `hasattr`, `setattr` and `vars`.

A name may be unknown until run time, as in `getattr(self, "do_" + action)`. As a last resort, code is then
written for each likely name, and any other name deoptimizes.
"""

import ast
from collections.abc import Callable

from ..context import Context
from ..frontend.attributes import assign, assign_plainly, attribute, attribute_or
from ..ir import Reason
from ..types.base import Unsupported, Value, primitive
from ..types.comparisons import equal
from ..types.instances import Instance, attribute_names
from ..types.known import NAMES_VARY, NONE, concrete, known
from ..types.objects import CONTENTS
from ..types.pooled import Pooled
from ..types.strings import CHAR, Symbols
from ..types.unions import cases, merging


@primitive(getattr)
def get_attribute(code: Context, owner: Value, name: Value, default: Value | None = None, /) -> Value:
    def get(thing: Value, text: str) -> Value:
        if default is None:
            return attribute(code, thing, text)
        return attribute_or(code, thing, text, lambda found: found, lambda case: default)

    return with_name(code, owner, name, get)


@primitive(vars)
def namespace(code: Context, owner: Value, /) -> Value:
    return attribute(code, owner, "__dict__")


@primitive(hasattr)
def has_attribute(code: Context, owner: Value, name: Value, /) -> Value:
    def has(thing: Value, text: str) -> Value:
        return attribute_or(code, thing, text, lambda found: known(True), lambda case: known(False))

    return with_name(code, owner, name, has)


@primitive(setattr)
def set_attribute(code: Context, owner: Value, name: Value, value: Value, /) -> Value:
    return with_name(code, owner, name, lambda thing, text: assign(code, thing, text, value))


@primitive(object.__setattr__)
def set_attribute_plainly(code: Context, owner: Value, name: Value, value: Value, /) -> Value:
    def put(thing: Value, text: str) -> Value:
        return cases(code, thing, lambda case: assign_plainly(code, case, text, value))

    return with_name(code, owner, name, put)


def with_name(code: Context, owner: Value, name: Value, act: Callable[[Value, str], Value | None]) -> Value:
    """Write `act(owner, text)` for each text that the string `name` may hold."""
    if type(name.constant) is str:
        return act(owner, name.constant) or NONE
    if name.cls is not str or not code.inference.holds(NAMES_VARY):
        raise Unsupported("an attribute whose name is not a constant")

    def of_one_class(case: Value) -> Value:
        with merging(code) as merge:
            for likely in likely_names(code, concrete(code, case), name):
                with code.when(equal(code, name, known(likely))), code.apart(likely):
                    merge.arrive(act(case, likely) or NONE)
            code.deoptimize(Reason.NAME)
        return merge.value

    return cases(code, owner, of_one_class)


def likely_names(code: Context, owner: Value, name: Value) -> list[str]:
    """The attribute names that a string may hold.

    If the call shows a prefix, as in `"do_" + action`, these are the names with that prefix. Otherwise they
    are the object's own names, and those of its class that occur as strings in the program.
    """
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
        case ast.Call(args=[_, ast.BinOp(ast.Constant(str(text)), ast.Add()), *_]):
            return text
        case ast.Call(args=[_, ast.JoinedStr([ast.Constant(str(text)), *_]), *_]):
            return text
    return ""
