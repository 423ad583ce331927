"""Binding the arguments of a call to a function's parameters.

Annotations are never read, because from Python 3.14 reading them runs the user's code.
"""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import FunctionType
from typing import NoReturn

from ...model.functions import defaults_of
from ..context import Context
from ..ir import Word
from ..outside import access
from ..outside.variables import Default
from ..reuse.fingerprint import is_library
from ..types.base import Keywords, Primitive, Transient, Unsupported, Value
from ..types.dicts import new_dict, set_item
from ..types.iterators import iterator
from ..types.known import known
from ..types.sequences import concatenate
from ..types.tuples import record


@dataclass(eq=False)
class Named(Transient):
    """The arguments that a `**` parameter took, for as long as they are only passed on, counted or listed."""

    values: Keywords

    def attribute(self, code: Context, name: str) -> Value:
        """The method `items`, whose loop is written out for each keyword."""
        pairs = [record([known(key), value]) for key, value in self.values.items()]
        return known(Primitive(lambda code: iterator(code, lambda consume: [*map(consume, pairs)])))

    def length(self, code: Context, value: Value) -> Word:
        return code.word(len(self.values))

    def as_dict(self, code: Context) -> Value:
        table = code.call(new_dict)
        for name, value in self.values.items():
            code.call(set_item, table, known(name), value)
        return table


@dataclass(eq=False)
class Rest(Transient):
    """A last argument that stands for any number of arguments, as a tuple for a `*` parameter to take."""

    items: Value


@dataclass
class Signature:
    positional: Sequence[str]
    by_position_only: int
    named: Sequence[str]
    rest: str | None
    other_keywords: str | None
    defaults: dict[str, Value]

    @staticmethod
    def of(code: Context, function: FunctionType) -> "Signature":
        given = defaults_of(function).items()
        defaults = {name: code.variable_outside((id(function), name), value) for name, value in given}
        if code.is_whole_call and not is_library(function.__globals__.get("__name__")):
            defaults = {
                name: access.value_of(code, Default(function, name)) or own for name, own in defaults.items()
            }
        return replace(Signature.shape_of(function), defaults=defaults)

    @staticmethod
    def shape_of(function: FunctionType) -> "Signature":
        """A function's signature, with None for each default value."""
        code = function.__code__
        names = iter(code.co_varnames)
        positional, named = (
            [next(names) for _ in range(n)] for n in (code.co_argcount, code.co_kwonlyargcount)
        )
        rest, others = (
            next(names) if code.co_flags & flag else None for flag in (CO_VARARGS, CO_VARKEYWORDS)
        )
        values = dict.fromkeys(defaults_of(function), known(None))
        return Signature(positional, code.co_posonlyargcount, named, rest, others, values)

    @staticmethod
    def written(args: ast.arguments, evaluate: Callable[[ast.expr], Value]) -> "Signature":
        positional, named = (
            [arg.arg for arg in part] for part in (args.posonlyargs + args.args, args.kwonlyargs)
        )
        given = [
            *zip(positional[len(positional) - len(args.defaults) :], args.defaults),
            *zip(named, args.kw_defaults),
        ]
        defaults = {name: evaluate(default) for name, default in given if default}
        rest, others = (arg.arg if arg else None for arg in (args.vararg, args.kwarg))
        return Signature(positional, len(args.posonlyargs), named, rest, others, defaults)

    def bind(
        self, code: Context, arguments: Sequence[Value], keywords: Keywords, is_stand_in: bool = False
    ) -> dict[str, Value]:
        """The value of each parameter. A bad call is a TypeError, or a refusal for a `stdlib` callee."""

        def misfit(why: str) -> NoReturn:
            if is_stand_in:
                raise Unsupported(f"this form of a call ({why})")
            code.fail()

        rest = record(arguments[len(self.positional) :])
        if arguments and isinstance(last := arguments[-1].type, Rest):
            if not self.rest or len(arguments) <= len(self.positional):
                last.refuse("`*` on a sequence of unknown length in this call")
            rest = code.call(concatenate, record(arguments[len(self.positional) : -1]), last.items)
        values, others = dict(zip(self.positional, arguments)), dict[str, Value]()
        if len(arguments) > len(self.positional) and not self.rest:
            misfit("too many arguments")
        for name, value in keywords.items():
            is_parameter = name in self.named or name in self.positional[self.by_position_only :]
            if name in values if is_parameter else not self.other_keywords:
                misfit(f"the argument {name}")
            (values if is_parameter else others)[name] = value
        values = self.defaults | values
        if missing := [name for name in (*self.positional, *self.named) if name not in values]:
            misfit(f"without the argument {missing[0]}")
        bound = {name: values[name] for name in (*self.positional, *self.named)}
        if self.rest:
            bound[self.rest] = rest
        if self.other_keywords:
            bound[self.other_keywords] = Value(Named(others))
        return bound
