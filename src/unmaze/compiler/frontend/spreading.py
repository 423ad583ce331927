"""`f(*items)`, where the number of items is not known until the code runs."""

import inspect
from collections.abc import Callable, Hashable
from functools import _lru_cache_wrapper, partial
from itertools import takewhile
from types import FunctionType, MethodType
from typing import NamedTuple

from ..context import Context
from ..stdlib import formatting
from ..types.base import IMPLEMENTATIONS, Keywords, Primitive, Unsupported, Value
from ..types.classes import is_users_class
from ..types.functions import Bound
from ..types.known import concrete, known
from ..types.sequences import concatenate, view
from ..types.tuples import array, record
from ..types.unions import cases, merging
from . import calls
from .signatures import Rest, Signature

UNKNOWN_LENGTH = "`*` on a sequence of unknown length in this call"


class Arity(NamedTuple):
    """How many positional arguments a call may have. A wrong guess only gives nodes back."""

    least: int
    most: int
    takes_rest: bool = False

    def less(self, given: int) -> "Arity":
        return Arity(max(0, self.least - given), max(0, self.most - given), self.takes_rest)


def call(code: Context, callee: Value, first: list[Value], items: Value, keywords: Keywords) -> Value:
    """`callee(*first, *items, **keywords)`, where `items` is a tuple."""

    def call_one(callee: Value) -> Value:
        function = callee.constant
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
        return of_signature(Signature.of(function), keywords)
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
    return Arity(sum(parameter.default is parameter.empty for parameter in positional), len(positional)).less(
        1
    )
