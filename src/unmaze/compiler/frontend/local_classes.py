"""The classes that a whole call defines, by a `class` statement or by `namedtuple`.

Such a class is made while compiling, and is then a constant. Python makes a new one each time, and that must
not show. So the definition may run only once, it may run none of the user's code, and it may read only
constants. `outside/` refuses to change the class, and to hand it or an instance back.
"""

import __future__

import ast
import builtins
from collections import namedtuple
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial, total_ordering
from inspect import CO_OPTIMIZED
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, NoReturn

from ...model.functions import codes_in
from ..reuse.fingerprint import is_library
from ..syntax.scopes import UNSET, annotations_of, assigned_name
from ..types.base import UNKNOWN, Unsupported, Value
from ..types.classes import is_local, mark_as_local, native_base
from ..types.functions import Choice
from ..types.known import is_frozen, known
from . import expressions
from .frames import Frame

METHOD_DECORATORS = staticmethod, classmethod, property, cached_property
HOOKS = "__init_subclass__", "__class_getitem__", "__module__"
ARITHMETIC = ast.Add | ast.Sub | ast.Mult | ast.Div | ast.FloorDiv | ast.BitOr


def refuse(reason: str) -> NoReturn:
    raise Unsupported(f"a class that is defined within the call, and {reason}")


def is_among(thing: object, others: Iterable[object]) -> bool:
    return any(thing is other for other in others)


class Definition:
    """One definition of a class, with the constants that it has been found to read."""

    def __init__(self, frame: Frame) -> None:
        code = frame.code
        if code.loops or not code.is_exported or code.place in code.unit.class_statements:
            refuse("perhaps more than once")
        code.unit.class_statements.add(code.place)
        self.frame, self.inputs = frame, list[Hashable]()
        self.own: dict[str, ast.stmt | None] = {}
        """The names that the body assigns, each with the last statement that has done so."""

    def made(self, make: Callable[[], type]) -> Value:
        """The class, which is the same one in every pass."""
        code = self.frame.code
        classes, key = code.inference.assumptions.local_classes, (code.place, *self.inputs)
        if key not in classes:
            try:
                classes[key] = mark_as_local(make())
            except Exception as error:
                refuse(f"raises {type(error).__name__}")
        return known(classes[key])

    def constant(self, value: Value, node: ast.AST) -> Any:
        """The object that a value is sure to be."""
        is_single = isinstance(value.type, Choice) and len(value.type.options) == 1
        thing = next(iter(value.type.options))[1].value if is_single else value.constant  # type: ignore[attr-defined]
        is_code = isinstance(thing, type | FunctionType | BuiltinFunctionType | ModuleType)
        if thing is UNKNOWN or not (is_frozen(thing) or is_code or type(thing).__module__ == "typing"):
            refuse(f"reads {ast.unparse(node)}, which is not a constant")
        self.inputs.append(ascii(thing) if is_frozen(thing) else known(thing).type)
        return thing

    def evaluated(self, node: ast.expr) -> Any:
        match node:
            case ast.Call(ast.Attribute(ast.Constant(str(text)), "split"), [], []):  # a list is no constant
                return (*text.split(),)
        return self.constant(expressions.read_only(self.frame, node), node)

    def keywords(self, node: ast.Call) -> dict[str, Any]:
        return {each.arg or refuse("has `**`"): self.evaluated(each.value) for each in node.keywords}

    def base(self, node: ast.expr) -> Any:
        """One of the user's other classes would not do, since it knows its subclasses."""
        base = self.evaluated(node)
        is_native = type(base) is type and native_base(base) is base
        is_allowed = base is object or (is_native and issubclass(base, BaseException))
        return base if is_allowed or base is NamedTuple or is_local(base) else refuse("has such a base")

    def decorator(self, node: ast.expr) -> Any:
        match node:
            case ast.Call(function, []) if self.evaluated(function) is dataclass:
                return partial(dataclass, **self.keywords(node))
            case ast.Name() | ast.Attribute():
                if is_among(function := self.evaluated(node), [dataclass, total_ordering]):
                    return function
        refuse("has such a decorator")

    def cell(self, name: str, node: ast.ClassDef) -> CellType:
        """The cell of a captured variable, which must get its only value here or before."""
        scope, use = self.frame.scope, ast.Name(name)
        found = [each for each in scope.variables if assigned_name(each) == name] if scope else []
        if not scope or scope.is_unruly(name) or len({*found} - {UNSET}) != 1:
            refuse(f"captures {name}, which may change")
        if found == [node]:
            return CellType()
        if getattr(found[0], "lineno", node.lineno) > node.lineno:
            refuse(f"captures {name}, which is assigned later")
        return CellType(self.constant(self.frame.local(scope.variable(name, found[0])), use))

    # The body is run while compiling. These check that nothing can tell.

    def check_body(self, node: ast.ClassDef) -> None:
        for statement in node.body:
            self.own |= dict.fromkeys(names_bound_by(statement), None)
        if self.own.keys() & HOOKS:
            refuse(f"has {min(self.own.keys() & HOOKS)}")
        for statement in node.body:
            self.check_statement(statement)
            if getattr(statement, "value", True):  # an annotation alone assigns nothing
                self.own |= dict.fromkeys(names_bound_by(statement), statement)

    def check_statement(self, statement: ast.stmt) -> None:
        values: list[ast.expr | None] = []
        annotations: list[ast.expr] = []
        match statement:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Assign([ast.Name()], value):
                values = [value]
            case ast.AnnAssign(ast.Name(), annotation, default):
                values, annotations = [default], [annotation]
            case ast.FunctionDef(args=args) if not getattr(statement, "type_params", ()):
                values, annotations = [*args.defaults, *args.kw_defaults], annotations_of(statement)
                for decorator in statement.decorator_list:
                    self.check_decorator(decorator)
            case _:
                refuse("has more than constants and methods")
        for node in filter(None, values):
            self.check(node, is_annotation=False)
        for node in annotations if not self.postpones_annotations else ():
            self.check(node, is_annotation=True)

    @property
    def postpones_annotations(self) -> bool:
        return bool(self.frame.function.__code__.co_flags & __future__.annotations.compiler_flag)

    def check_decorator(self, node: ast.expr) -> None:
        match node:
            case ast.Attribute(ast.Name(name), "setter") if isinstance(self.own.get(name), ast.FunctionDef):
                pass
            case _ if not is_among(self.named(node), METHOD_DECORATORS):
                refuse("has such a decorator")

    def check(self, node: ast.expr, is_annotation: bool) -> None:
        parts: list[ast.expr] = []
        match node:
            case ast.Constant():
                pass
            case ast.Name(name) if self.own.get(name):
                pass
            case ast.Tuple(items):
                parts = items
            case ast.UnaryOp(_, operand):
                parts = [operand]
            case ast.BinOp(left, operator, right) if isinstance(operator, ARITHMETIC):
                parts = [left, right]
            case ast.Call(function, given, keywords) if is_among(self.named(function), [float, field]):
                parts = [*given, *(keyword.value for keyword in keywords)]
            case ast.List(items) if is_annotation:
                parts = items
            case ast.Subscript(generic, index) if is_annotation and is_from_library(self.named(generic)):
                parts = [index]
            case _:
                thing = self.named(node)
                if not (
                    is_frozen(thing) or type(thing) is type or (is_annotation and is_from_library(thing))
                ):
                    refuse(f"reads {ast.unparse(node)}")
        for part in parts:
            self.check(part, is_annotation)

    def named(self, node: ast.expr) -> Any:
        """The constant that a name from outside the body means, or an attribute of a library's module."""
        match node:
            case ast.Name(name) if name not in self.own and not name.startswith("__"):
                return self.evaluated(node)
            case ast.Attribute(owner) if type(module := self.named(owner)) is ModuleType:
                if is_library(module.__name__):
                    return self.evaluated(node)
        refuse(f"computes {ast.unparse(node)}")


def is_from_library(thing: Any) -> bool:
    return is_library(getattr(thing, "__module__", "__main__"))


def names_bound_by(statement: ast.stmt) -> list[str]:
    parts = [statement] if isinstance(statement, ast.FunctionDef) else ast.walk(statement)
    return [name for part in parts if (name := assigned_name(part))]


def body_of(frame: Frame, node: ast.ClassDef) -> CodeType:
    codes = codes_in(frame.function.__code__)
    found = [code for code in codes if code.co_name == node.name and not code.co_flags & CO_OPTIMIZED]
    if len(found) != 1:
        refuse("has the name of another")
    return found[0]


def from_statement(frame: Frame, node: ast.ClassDef) -> Value:
    if node.keywords or getattr(node, "type_params", None) or node.name.startswith("__"):
        refuse("has such a heading")
    definition, body, namespace = Definition(frame), body_of(frame, node), frame.function.__globals__
    decorators, bases = [*map(definition.decorator, node.decorator_list)], [*map(definition.base, node.bases)]
    definition.check_body(node)
    cells = {name: definition.cell(name, node) for name in body.co_freevars}

    def make() -> type:
        function = FunctionType(body, namespace, closure=(*cells.values(),))
        cls: type = builtins.__build_class__(function, node.name, *bases)
        for decorator in reversed(decorators):
            cls = decorator(cls)
        cells.get(node.name, CellType()).cell_contents = cls
        return cls

    return definition.made(make)


def from_namedtuple(frame: Frame, node: ast.Call) -> Value:
    definition = Definition(frame)
    arguments, keywords = [*map(definition.evaluated, node.args)], definition.keywords(node)
    if not is_frozen((*arguments, *keywords.values())):
        refuse("has fields that are not plain constants")
    module = frame.function.__globals__.get("__name__", "__main__")
    return definition.made(partial(namedtuple, *arguments, module=module, **keywords))
