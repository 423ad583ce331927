"""Calls and attributes. A call is inlined: its body is written out with the caller's values."""

import functools
import inspect
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter, Signature
from types import FunctionType, MethodDescriptorType, MethodType
from typing import Any

from .. import kinds, methods, prelude
from ..context import Context, Place, Use
from ..kinds import Record, Unsupported
from ..operations.comparisons import is_data
from ..operations.values import (
    UNKNOWN,
    Consumer,
    Lazy,
    Value,
    fields,
    known,
    lazy,
    merging,
    present,
    record,
)
from ..scopes import scope_of
from ..source import Definition, definition
from . import builtins, expressions, statements
from .frames import Frame

MOST_NESTED = 4
"""A function inlined within itself more often than this is taken to recurse without a known end."""
OUR_FILES = (prelude.__file__, methods.__file__)


@dataclass
class Closure:
    node: Definition
    signature: Signature
    function: FunctionType
    parent: Frame | None = None


@dataclass
class Bound:
    """A method of a value that is not known."""

    receiver: Value
    name: str


def closure(frame: Frame, node: Definition) -> Value:
    """A function that is defined in compiled code."""
    args, value = node.args, expressions.evaluator(frame)
    positional = [Parameter(arg.arg, Parameter.POSITIONAL_ONLY) for arg in args.posonlyargs]
    positional += [Parameter(arg.arg, Parameter.POSITIONAL_OR_KEYWORD) for arg in args.args]
    for at, default in enumerate(args.defaults, len(positional) - len(args.defaults)):
        positional[at] = positional[at].replace(default=value(default))
    rest = [Parameter(args.vararg.arg, Parameter.VAR_POSITIONAL)] if args.vararg else []
    named = [
        Parameter(arg.arg, Parameter.KEYWORD_ONLY, default=value(default) if default else Parameter.empty)
        for arg, default in zip(args.kwonlyargs, args.kw_defaults)
    ]
    return known(Closure(node, Signature(positional + rest + named), frame.function, frame))


def signature_of(function: Any) -> Signature:
    return (
        function.signature
        if isinstance(function, Closure)
        else inspect.signature(function, follow_wrapped=False)
    )


def arity(callee: Value) -> int:
    """How many arguments a call must have, for `f(*items)` with items of a length that is not known."""
    if isinstance(callee.constant, Closure | FunctionType) or kinds.is_named_tuple(callee.constant):
        return len(signature_of(callee.constant).parameters)
    raise Unsupported("`*` on a sequence of unknown length in this call")


def bind(signature: Signature, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> dict[str, Value]:
    try:
        bound = signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise Unsupported(f"this form of a call ({error})") from None
    bound.apply_defaults()
    spread = {name for name, p in signature.parameters.items() if p.kind is Parameter.VAR_POSITIONAL}
    return {
        name: record(given) if name in spread else given if isinstance(given, Value) else known(given)
        for name, given in bound.arguments.items()
    }


def call(
    code: Context, callee: Value, arguments: Sequence[Value], keywords: Mapping[str, Value] = {}
) -> Value:
    function = callee.constant
    if (result := builtins.call(code, function, arguments, keywords)) is not None:
        return result
    match function:
        case Closure():
            return inline(code, function, arguments, keywords)
        case FunctionType() if (function.__module__ or "").partition(".")[0] not in sys.stdlib_module_names:
            return inline(
                code, Closure(definition(function), signature_of(function), function), arguments, keywords
            )
        case Bound():
            return call_method(code, function.receiver, function.name, arguments, keywords)
        case MethodType():
            return call(code, known(function.__func__), [known(function.__self__), *arguments], keywords)
        case MethodDescriptorType() if (
            arguments and kinds.python_type(arguments[0].kind) is function.__objclass__
        ):
            return call_method(code, arguments[0], function.__name__, arguments[1:], keywords)
        case functools.partial():
            given = {name: known(value) for name, value in function.keywords.items()}
            return call(
                code, known(function.func), [*map(known, function.args), *arguments], given | {**keywords}
            )
        case functools._lru_cache_wrapper():
            return call(code, known(function.__wrapped__), arguments, keywords)
    if kinds.is_named_tuple(function):
        return record(bind(inspect.signature(function), arguments, keywords).values(), function)
    if function is UNKNOWN:
        raise Unsupported("a call to a function that is chosen while the search runs")
    if isinstance(function, type) and issubclass(function, tuple):
        raise Unsupported(f"{function.__name__}, a tuple with operators or a constructor of its own")
    name = getattr(function, "__name__", type(function).__name__)
    raise Unsupported("a side effect: a call to print" if function is print else f"a call to {name}")


def inline(
    code: Context, callee: Closure, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    node, scope = callee.node, scope_of(callee.node)
    file = None if callee.function.__code__.co_filename in OUR_FILES else callee.function.__code__.co_filename
    entry = Place(node, file, code.place)
    callers = [entry]
    while callers[-1].caller:
        callers.append(callers[-1].caller)
    if file and sum(place.node is node for place in callers) > MOST_NESTED:
        raise Unsupported(f"recursion: {getattr(node, 'name', 'a lambda')} calls itself")
    if node.args.kwarg:
        code.place = entry
        raise Unsupported("a `**` parameter")
    values = bind(callee.signature, arguments, keywords)

    def run(consumer: Consumer | None = None) -> Value:
        frame = Frame(code, callee.function, file, entry, callee.parent, scope, consumer=consumer)
        frame.use = code.uses.get(entry.caller) if file and not consumer else None
        with frame.at(node), merging(code, frame.use is Use.LOOPED) as frame.returns:
            for parameter in scope.parameters:
                frame.bind(parameter.arg, parameter, values[parameter.arg])
            statements.run(frame, scope.body)
            frame.returns.arrive(known(None))
        if consumer and frame.returns.value.kind != kinds.NONE:
            raise Unsupported("a generator that returns a value")
        return frame.returns.value

    return lazy(code, run) if scope.is_generator else run()


def iterable(code: Context, value: Value) -> Value:
    """The value, after the check that Python makes when it asks for an iterator that it may never use."""
    if isinstance(value.constant, Lazy | tuple | list | dict):
        return value
    value = present(code, value)
    return code.give_back() if value.kind in kinds.NUMBERS else value


def attribute(code: Context, owner: Value, name: str) -> Value:
    if owner.constant is not UNKNOWN and not is_data(owner.constant):
        return attribute_of_object(code, owner, name)
    if isinstance(owner.kind, kinds.Maybe) or kinds.is_named_tuple(type(owner.constant)):
        owner = present(code, owner)
    if isinstance(owner.kind, Record) and (cls := owner.kind.type) is not tuple:
        member = getattr(cls, name, None)
        if isinstance(member, property):
            return call(code, known(member.fget), [owner])
        if name in cls._fields:
            return fields(owner)[int(cls._fields.index(name))]
    return known(Bound(owner, name))


def attribute_of_object(code: Context, owner: Value, name: str) -> Value:
    """An attribute of a module, a class or an instance, which is read once like any global."""
    thing = owner.constant
    member = inspect.getattr_static(thing, name, UNKNOWN)
    if isinstance(member, property) and not isinstance(thing, type):
        return call(code, known(member.fget), [owner])
    if member is UNKNOWN or isinstance(thing, Lazy | Closure | Bound):
        raise Unsupported(f"the attribute {name}")
    return known(getattr(thing, name))


def call_method(
    code: Context, receiver: Value, name: str, arguments: Sequence[Value], keywords: Mapping[str, Value] = {}
) -> Value:
    if isinstance(receiver.kind, Record) and (cls := receiver.kind.type) is not tuple:
        if name == "_replace" and not arguments and set(keywords) <= set(cls._fields):
            return record((dict(zip(cls._fields, fields(receiver))) | {**keywords}).values(), cls)
        if isinstance(member := inspect.getattr_static(cls, name, None), FunctionType):
            return call(code, known(member), [receiver, *arguments], keywords)
    return builtins.call_method(code, receiver, name, arguments, keywords)
