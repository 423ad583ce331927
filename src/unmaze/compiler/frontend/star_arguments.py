"""`f(*items)` and `f(**table)`, where the number of items, or the keys, are unknown until run time.

Code is written for each form of the call that the callee accepts, and any other form deoptimizes.
"""

import dataclasses
import inspect
from collections.abc import Callable, Hashable, Sequence
from functools import _lru_cache_wrapper, partial
from itertools import takewhile
from types import FunctionType, MethodType
from typing import NamedTuple

from ..context import Context
from ..ir import Reason
from ..stdlib import cache_tables, formatting
from ..types.base import (
    IMPLEMENTATIONS,
    UNKNOWN,
    WHOLE_CALL_IMPLEMENTATIONS,
    Keywords,
    Primitive,
    Unsupported,
    Value,
)
from ..types.classes import is_generated, is_users_class
from ..types.functions import Bound, KeptBound
from ..types.known import NONE, concrete, known
from ..types.sequences import concatenate, view
from ..types.tuples import SAMPLE, array, is_named_tuple, record
from ..types.unions import branch, cases, merging
from . import calls
from .attributes import attribute
from .closures import Kept
from .signatures import Rest, Signature

UNKNOWN_LENGTH = "`*` on a sequence of unknown length in this call"


class Arity(NamedTuple):
    """The least and the most positional arguments that a callee takes. A wrong guess only deoptimizes."""

    least: int
    most: int
    takes_rest: bool = False

    def less(self, given: int) -> "Arity":
        return Arity(max(0, self.least - given), max(0, self.most - given), self.takes_rest)


def call(code: Context, callee: Value, first: list[Value], items: Value, keywords: Keywords) -> Value:
    """Write `callee(*first, *items, **keywords)`, where `items` is a tuple."""

    def call_one(callee: Value) -> Value:
        if isinstance(callee.type, Kept):
            callee = callee.type.as_closure(code, callee)
        elif isinstance(callee.type, KeptBound):
            callee = callee.type.as_bound(callee)
        function = callee.constant
        if code.is_whole_call and id(function) in WHOLE_CALL_IMPLEMENTATIONS:
            callee = known(function := WHOLE_CALL_IMPLEMENTATIONS[id(function)])
        if isinstance(function, Hashable) and (function, "*") in IMPLEMENTATIONS and not keywords:
            whole = code.call(concatenate, record(first), items) if first else items
            return code.call(IMPLEMENTATIONS[function, "*"], whole)
        least, most, takes_rest = arity(callee, keywords).less(len(first))
        spread = view(code, concrete(code, items))

        def call_with(count: int, *rest: Value) -> Value:
            with code.apart(("arguments", count)):
                taken = [spread.get(code, at) for at in range(count)]
                return callee.type.call(code, callee, [*first, *taken, *rest], keywords)

        with merging(code) as merge:
            for count in range(least, most + (not takes_rest)):
                with code.when(spread.length.equals(count)):
                    merge.arrive(call_with(count))
            code.guard(spread.length >= most if takes_rest else code.test(False))
            merge.arrive(call_with(most, Value(Rest(array(spread.part(most, spread.length - most))))))
        return merge.value

    return cases(code, callee, call_one)


def arity(callee: Value, keywords: Keywords) -> Arity:
    typ, function = callee.type, callee.constant
    if isinstance(typ, Bound) and typ.function.constant is str.format:
        fields = formatting.positional_fields(typ.arguments[0])
        return Arity(fields, fields)
    if isinstance(typ, Bound) and typ.function.constant is cache_tables.call_through:
        return arity(typ.arguments[0], keywords)._replace(takes_rest=False)
    if isinstance(typ, Bound):
        return arity(typ.function, {**typ.keywords, **keywords}).less(len(typ.arguments))
    if isinstance(typ, calls.Closure):
        return of_signature(typ.signature, keywords)
    if isinstance(function, MethodType):
        return arity(known(function.__func__), keywords).less(1)
    if isinstance(function, partial):
        return arity(known(function.func), {**function.keywords, **keywords}).less(len(function.args))
    if isinstance(function, _lru_cache_wrapper):
        return arity(known(function.__wrapped__), keywords)._replace(takes_rest=False)
    if is_users_class(function):
        maker = function.__new__ if function.__init__ is object.__init__ else function.__init__
        found = arity(known(maker), keywords).less(1)
        return found if function.__new__ is object.__new__ else found._replace(takes_rest=False)
    if isinstance(function, Hashable) and (key := getattr(function, "__code__", function)) in IMPLEMENTATIONS:
        function = IMPLEMENTATIONS[key]
    if isinstance(function, FunctionType):
        return of_signature(Signature.shape_of(function), keywords)
    if isinstance(function, Primitive):
        return of_primitive(function.write)
    raise Unsupported(UNKNOWN_LENGTH)


def of_signature(signature: Signature, keywords: Keywords) -> Arity:
    names = [*takewhile(lambda name: name not in keywords, signature.positional)]
    return Arity(sum(name not in signature.defaults for name in names), len(names), bool(signature.rest))


def of_primitive(write: Callable[..., Value]) -> Arity:
    parameters = inspect.signature(write).parameters.values()
    if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
        raise Unsupported(UNKNOWN_LENGTH)
    positional = [parameter for parameter in parameters if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD]
    required = sum(parameter.default is parameter.empty for parameter in positional)
    return Arity(required, len(positional)).less(1)  # the first is the context


def unpack_keywords(
    code: Context, callee: Value, arguments: Sequence[Value], given: Keywords, table: Value
) -> Keywords:
    """The keywords that `table` adds in `callee(*arguments, **given, **table)`. Each is looked up in it."""
    found, keywords = code.variable(), dict[str, Value]()

    def take(name: str) -> Value:
        found.value += 1
        return code.call(dict.__getitem__, table, known(name))

    for name, default in keyword_defaults(code, callee, arguments).items():
        if name not in given:
            with code.apart(name):
                is_there = code.call(dict.__contains__, table, known(name)).truth(code)
                keywords[name] = branch(code, is_there, partial(take, name), default)
    code.guard(found.value.equals(table.length(code)), Reason.NAME)
    return keywords


def keyword_defaults(
    code: Context, callee: Value, arguments: Sequence[Value]
) -> dict[str, Callable[[], Value]]:
    """The parameters left for keywords, with their defaults. A callee that sees their order is refused."""
    typ, function = callee.type, callee.constant
    if isinstance(typ, Bound) and not typ.keywords:
        return keyword_defaults(code, typ.function, [*typ.arguments, *arguments])
    if isinstance(function, MethodType):
        return keyword_defaults(code, known(function.__func__), [known(function.__self__), *arguments])
    if is_users_class(function) and function.__new__ is object.__new__:
        return keyword_defaults(code, known(function.__init__), [NONE, *arguments])
    if is_users_class(function) and function.__init__ is object.__init__:
        return keyword_defaults(code, known(function.__new__), [NONE, *arguments])
    if arguments and (fields := replaced_fields(function, arguments[0].cls)):
        return {name: partial(attribute, code, arguments[0], name) for name in fields}
    signature = typ.signature if isinstance(typ, calls.Closure) else None
    if isinstance(function, FunctionType) and not calls.is_standard(function):
        signature = Signature.of(code, function)
    if not signature or signature.other_keywords:
        raise Unsupported("`**` in this call, on a dict whose keys are not constants")

    def default(name: str) -> Value:
        value = signature.defaults.get(name)
        is_usable = value and value.constant is not vars(dataclasses)["_HAS_DEFAULT_FACTORY"]
        return value if value and is_usable else code.deoptimize(Reason.NAME)

    names = *signature.positional[max(len(arguments), signature.by_position_only) :], *signature.named
    return {name: partial(default, name) for name in names}


def replaced_fields(function: object, cls: type) -> Sequence[str]:
    """The fields of a class, if the function is `replace` or `_replace`, which default to the old values."""
    if function is dataclasses.replace and dataclasses.is_dataclass(cls) and is_generated(cls.__init__):
        return [field.name for field in dataclasses.fields(cls) if field.init]
    is_named_tuples = getattr(function, "__code__", UNKNOWN) is SAMPLE._replace.__code__
    return getattr(cls, "_fields", ()) if is_named_tuples and is_named_tuple(cls) else ()
