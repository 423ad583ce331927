"""Checks the user's code that has no IR, and that Python may still run.

Such code follows a place that always deoptimizes, or it is a branch for a type of value that only Python
makes. The compiler has checked nothing there. So the syntax alone must show that the code has no side effect,
and cannot tell a copy of a state from the original.
"""

import ast
import builtins
import dataclasses
import functools
import itertools
import math
import sys
import time
import warnings
from abc import ABCMeta
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from enum import EnumType
from io import IOBase
from random import Random
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ...errors import NotCompiled
from ...model.decorated import undecorated
from ...problem import Move
from ..ir import Place
from ..syntax.scopes import Comprehension, assigned_name, scope_of
from ..syntax.source import Definition, definition
from ..types.base import UNKNOWN, Unsupported, member
from ..types.classes import is_generated, is_users_class
from ..unit import Unit
from .reachable import is_defined_by_user, is_trusted, reachable_from

MAKERS = list, set, dict, deque, defaultdict, Counter, sorted
"""The callables that always return a new container."""
PURE = (
    *(*MAKERS, abs, all, any, bin, bool, chr, divmod, enumerate, float, format, frozenset, hash, hex, int),
    *(isinstance, len, max, min, ord, pow, range, repr, reversed, round, str, sum, tuple, type, zip),
    *filter(callable, vars(math).values()),
    *(Move, itertools.product, itertools.permutations, itertools.combinations, itertools.chain),
)
PURE_METHODS = {name for cls in (str, tuple, frozenset, int) for name in dir(cls) if "__" not in name}
PURE_METHODS |= {"get", "items", "keys", "values", "_replace"}
OUTPUT = object()
"""Among the functions that are taken to be pure, this stands for all those that only reach the outside."""
OUTPUT_FUNCTIONS = (
    *(print, input, sys.exit, getattr(builtins, "exit", None), getattr(builtins, "quit", None)),
    *(time.time, time.perf_counter, time.sleep, warnings.warn),
)
OUTPUT_MODULES = "logging", "pprint", "traceback"
OUTPUT_METHODS = {"debug", "info", "warning", "error", "critical", "exception", "log", "write", "flush"}
OUTPUT_METHODS |= {"random", "choice", "choices", "randint", "randrange", "sample", "uniform"}
SPECIAL = "int index float complex bool str repr format hash len iter next getitem contains divmod rdivmod"
CALLED_BY_BUILTINS = {f"__{name}__" for name in SPECIAL.split()} | {"keys"}
"""The methods of an object that a built-in may call, after `stdlib` has deoptimized on that object."""
CONSTRUCTORS = "__new__", "__init__", "__post_init__"
JUDGED_APART = {*CONSTRUCTORS, "__setitem__", "__delitem__", "__copy__", "__deepcopy__", "__annotate_func__"}
"""The special methods that only a call or an assignment runs. Those are checked where they occur."""
TRACKED = ast.stmt | ast.Call | ast.Compare | ast.NamedExpr
MAY_SEE_ORDER = ast.Call | ast.For | ast.comprehension | ast.Starred | ast.YieldFrom | ast.FormattedValue


def may_differ(unit: Unit, allows_output: bool = False) -> bool:
    """Whether Python may have a side effect, or use `is`, where compiled code has checked nothing.

    With `allows_output`, an effect does not count if it changes nothing that compiled code could read.
    """
    seen = (OUTPUT,) * allows_output
    if unit.python_only:
        return True
    if skipped := [*skipped_parts(unit, seen)]:
        unit.reach = reachable_from(unit.roots)
        types = (cls for cls in unit.reach.types if not (allows_output and issubclass(cls, IOBase)))
        if not unit.reach.is_complete or any(issubclass(cls, Iterator) for cls in types):
            return True  # any loop might use an iterator up
    special = (
        method
        for cls in users_classes(unit)
        for base in cls.__mro__
        for name, method in vars(base).items()
        if (name in CALLED_BY_BUILTINS or (skipped and is_called_by_syntax(name)))
        and is_users_class(base)
        and not is_generated(getattr(method, "__wrapped__", method))
    )
    inlined = {function for _, function in unit.definitions.values()}
    return any(checker.fault(node) for _, checker, node in skipped) or not all(
        undecorated(method) in inlined or is_pure(unit, method, seen)
        for method in special
        if isinstance(method, FunctionType) and not is_trusted(method)
    )


def is_called_by_syntax(name: str) -> bool:
    """Whether a name is that of a special method which harmless-looking syntax may call, as `a + b` does."""
    return name.startswith("__") and name.endswith("__") and name not in JUDGED_APART


def may_see_order(unit: Unit) -> bool:
    return any(sees_order(part) for _, _, node in skipped_parts(unit) for part in ast.walk(node))


def require_harmless(unit: Unit) -> None:
    """Refuse side effects in code that only Python runs, since they may happen before the search restarts."""
    for hand_over in unit.python_only:
        callers = {place.node for place in unit.calls_around(hand_over)}
        for entry, checker, node in skipped_parts(unit):
            may_follow = entry.node in callers or scope_of(checker.whole).is_generator
            if may_follow and (fault := checker.fault(node)):
                unit.place = entry.within(node, entry.file)
                raise Unsupported(f"{fault}, in code that is not compiled: Python takes over at {hand_over}")


def require_unmentioned(unit: Unit) -> None:
    """Refuse code that only Python runs if it names a memo or a scratch variable, which are out of date."""
    if not unit.hidden_names:
        return
    parts = [(entry, node) for entry, _, node in skipped_parts(unit)]
    for whole, (entry, _) in unit.definitions.items():
        parts += ((entry, node) for node in ast.walk(whole) if isinstance(node, ast.Raise))
        parts += ((entry, node.msg) for node in ast.walk(whole) if isinstance(node, ast.Assert) and node.msg)
    for entry, node in parts:
        for part in ast.walk(node):
            if (name := getattr(part, "id", getattr(part, "attr", None))) in unit.hidden_names:
                unit.place = entry.within(part, entry.file)
                raise Unsupported(f"{name}, which the search changes, in code that is not compiled")


def sees_order(node: ast.AST) -> bool:
    is_unpacking = isinstance(node, ast.Tuple | ast.List) and isinstance(node.ctx, ast.Store)
    return is_unpacking or isinstance(node, MAY_SEE_ORDER)


def skipped_parts(unit: Unit, seen: tuple[Any, ...] = ()) -> Iterator[tuple[Place, "SyntaxCheck", ast.AST]]:
    """The outermost statements, calls and comparisons that have no IR, in the user's functions that do."""
    cold = {node for nodes in unit.cold.values() for node in nodes}  # another call may have translated them
    for whole, (entry, function) in unit.definitions.items():
        checker, pending = SyntaxCheck(unit, function, whole, seen), [*executed_parts(whole)]
        for node in pending:
            if isinstance(node, ast.Raise | ast.Assert) and not unit.catches:
                continue  # if any of it is left to Python, the search ends with an exception
            if node not in cold and (node in unit.translated or not isinstance(node, TRACKED)):
                pending += () if node in unit.definitions else executed_parts(node)
            else:
                yield entry, checker, node


def users_classes(unit: Unit) -> Iterator[type]:
    constants, reachable = unit.inference.constants, unit.reach.classes if unit.reach else set()
    return filter(is_defined_by_user, constants.made | constants.inferred_classes | reachable)


def executed_parts(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, Definition):
        return [*node.body] if isinstance(node.body, list) else [node.body]
    return [part for part in ast.iter_child_nodes(node) if part is not getattr(node, "annotation", None)]


class SyntaxCheck:
    """Checks parts of one definition by their syntax. `function` supplies the globals and the closure."""

    def __init__(
        self, unit: Unit, function: FunctionType, whole: Definition, seen: tuple[Any, ...] = ()
    ) -> None:
        self.unit, self.function, self.whole, self.seen = unit, function, whole, seen

    def fault(self, node: ast.AST) -> str | None:
        for part in ast.walk(node):
            if self.may_have_effect(part):
                return "what may be a side effect"
            for relation, right in zip(part.ops, part.comparators) if isinstance(part, ast.Compare) else ():
                is_singleton = isinstance(right, ast.Constant) and type(right.value) in (bool, type(None))
                is_member = type(type(self.value(right))) is EnumType
                if isinstance(relation, ast.Is | ast.IsNot) and not (is_singleton or is_member):
                    return "`is`"
        return None

    def may_have_effect(self, node: ast.AST) -> bool:
        match node:
            case ast.Name(name) | ast.Attribute(_, name) if name in self.unit.hidden_names:
                return True
            case ast.Attribute(owner, ctx=use) | ast.Subscript(owner, ctx=use) if type(use) is not ast.Load:
                return not self.is_new(owner)
            case ast.Name(name, ast.Store() | ast.Del()):
                return self.outlives_call(name)
            case ast.AugAssign(ast.Name() as target, _, term):
                is_number = self.is_number(term) and not isinstance(node.op, ast.Mult)
                rebinds = is_number and not self.may_meet(np.ndarray)
                return not (rebinds or self.is_new(target, literals_too=True))
            case ast.Subscript(owner):
                return self.may_meet(defaultdict) and not self.is_new(owner)
            case ast.Attribute(_, name):
                return not all(map(self.is_pure_lookup, (member(c, name) for c in users_classes(self.unit))))
            case ast.FunctionDef(decorator_list=decorators):
                return not all(map(self.is_pure_call, decorators))
            case ast.Call(callee, arguments, keywords):
                keys = (keyword.value for keyword in keywords if keyword.arg in ("key", None))
                functions = [callee, *(key for key in keys if not isinstance(key, ast.Lambda))]
                if self.value(callee) is defaultdict:
                    functions += [first for first in arguments[:1] if not isinstance(first, ast.Lambda)]
                return not all(map(self.is_pure_call, functions))
        return isinstance(node, ast.With | ast.Import | ast.ImportFrom | ast.ClassDef)

    def may_meet(self, cls: type) -> bool:
        return bool(self.unit.reach and self.unit.reach.has(cls))

    def is_pure_lookup(self, attribute: Any) -> bool:
        """Whether reading an attribute has no side effect, given what the class holds under its name."""
        if isinstance(attribute, property | functools.cached_property):
            getter = attribute.fget if isinstance(attribute, property) else attribute.func
            return is_pure(self.unit, getter, self.seen)
        getter = member(type(attribute), "__get__") if is_defined_by_user(type(attribute)) else None
        return not isinstance(getter, FunctionType) or is_pure(self.unit, getter, self.seen)

    def is_number(self, node: ast.expr) -> bool:
        """Whether an expression is certainly not a container, so that `+=` with it cannot extend a list."""
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub(), right):
                return self.is_number(left) or self.is_number(right)
            case ast.BinOp(_, ast.Div() | ast.FloorDiv() | ast.Pow() | ast.LShift() | ast.RShift(), _):
                return True
            case ast.Call(callee):
                return any(self.value(callee) is function for function in (abs, len, int, float, ord, round))
        return isinstance(node, ast.Constant) and type(node.value) in (int, float)

    def outlives_call(self, name: str) -> bool:
        declared = (node for node in ast.walk(self.whole) if isinstance(node, ast.Global | ast.Nonlocal))
        return any(
            name in node.names
            and (isinstance(node, ast.Global) or name in self.function.__code__.co_freevars)
            for node in declared
        )

    def is_new(self, node: ast.expr, literals_too: bool = False) -> bool:
        """Whether an expression is a local name that only ever holds a new container."""
        if not isinstance(node, ast.Name) or self.outlives_call(node.id):
            return False
        nodes = [*ast.walk(self.whole)]
        bindings = {part for part in nodes if assigned_name(part) == node.id}
        safe: set[ast.AST] = {part.target for part in nodes if isinstance(part, ast.AugAssign)}
        for part in nodes:
            if isinstance(part, ast.Assign) and (
                self.makes_new(part.value) or (literals_too and isinstance(part.value, ast.Constant))
            ):
                safe.update(part.targets)
        is_initializer = self.function.__name__ in ("__init__", "__post_init__")
        if is_initializer and self.whole is definition(self.function):
            safe.update(self.whole.args.args[:1])
        return bool(bindings) and bindings <= safe

    def makes_new(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Call):
            return any(self.value(node.func) is maker for maker in MAKERS)
        return isinstance(node, ast.List | ast.Set | ast.Dict | Comprehension)

    def value(self, node: ast.expr) -> Any:
        """The object that a global name, or an attribute of a module or a class, refers to; or `UNKNOWN`."""
        if isinstance(node, ast.Attribute) and isinstance(owner := self.value(node.value), ModuleType | type):
            return getattr(owner, node.attr, UNKNOWN)
        if not isinstance(node, ast.Name):
            return UNKNOWN
        if node.id in assigned_within(definition(self.function)):
            return UNKNOWN
        cells = dict(zip(self.function.__code__.co_freevars, self.function.__closure__ or ()))
        try:
            if node.id in cells:
                return cells[node.id].cell_contents
        except ValueError:
            return UNKNOWN
        return self.function.__globals__.get(node.id, vars(builtins).get(node.id, UNKNOWN))

    def is_pure_call(self, callee: ast.expr) -> bool:
        held = self.unit.reach.callable_attributes if self.unit.reach else ()
        if isinstance(callee, ast.Attribute) and (callee.attr in CONSTRUCTORS or callee.attr in held):
            return False
        if (function := self.value(callee)) is not UNKNOWN or not isinstance(callee, ast.Attribute):
            return is_pure(self.unit, function, self.seen)
        classes = users_classes(self.unit)
        methods = [method for cls in classes if isinstance(method := member(cls, callee.attr), FunctionType)]
        is_output = callee.attr in OUTPUT_METHODS and includes(self.seen, OUTPUT)
        is_known = methods or callee.attr in PURE_METHODS or is_output
        is_changing = callee.attr not in PURE_METHODS and any(hasattr(cls, callee.attr) for cls in MAKERS)
        return self.is_new(callee.value) or bool(
            is_known and not is_changing and all(is_pure(self.unit, m, self.seen) for m in methods)
        )


def includes(things: tuple[Any, ...], thing: Any) -> bool:
    return any(each is thing for each in things)


def is_output(function: Any) -> bool:
    """Whether one of Python's functions only writes text, exits, or gives the time or a random value."""
    if isinstance(function, FunctionType):
        return function.__module__ in OUTPUT_MODULES and is_trusted(function)
    if isinstance(function, MethodType | BuiltinMethodType) and type(function.__self__) is Random:
        return function.__name__ in OUTPUT_METHODS
    return includes(OUTPUT_FUNCTIONS, function)


@functools.lru_cache(1024)
def assigned_within(whole: ast.AST) -> set[str | None]:
    return {assigned_name(part) for part in ast.walk(whole) if part is not whole}


def is_pure(unit: Unit, function: Any, seen: tuple[Any, ...] = ()) -> bool:
    """Whether the syntax shows that a call has no side effect. `seen` has the functions being checked."""
    if includes((*PURE, *seen), function) or (includes(seen, OUTPUT) and is_output(function)):
        return True
    if isinstance(function, functools._lru_cache_wrapper):
        return is_pure(unit, function.__wrapped__, seen)
    if isinstance(function, type):
        if type(function) is EnumType:
            missing = function._missing_.__func__  # type: ignore[attr-defined]
            return is_trusted(missing) or is_pure(unit, missing, seen)
        if "_tuple_new" in getattr(function.__new__, "__globals__", ()):
            return True
        fields = dataclasses.fields(function) if dataclasses.is_dataclass(function) else ()
        factories = (f.default_factory for f in fields if f.default_factory is not dataclasses.MISSING)
        methods = (getattr(function, name, None) for name in CONSTRUCTORS)
        written = (m for m in methods if isinstance(m, FunctionType) and not is_generated(m))
        is_plain = issubclass(function, BaseException) or is_users_class(function)
        is_plain &= type(function) in (type, ABCMeta)
        return is_plain and all(is_pure(unit, method, seen) for method in (*written, *factories))
    if not isinstance(function, FunctionType):
        return False
    try:
        whole = definition(function)
    except NotCompiled:
        return False
    return not any(map(SyntaxCheck(unit, function, whole, (*seen, function)).fault, executed_parts(whole)))
