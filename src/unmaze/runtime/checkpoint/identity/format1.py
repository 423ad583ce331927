"""How checkpoints of format 1 identified their problem. Any change, even a fix, would make them unusable."""

import __future__

import ast
import copy
import dis
import hashlib
import linecache
import sys
import sysconfig
import warnings
from contextlib import suppress
from functools import lru_cache
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from ....compiler.syntax.source import Definition, first_line, imported
from ....errors import InputError
from ....problem import Problem
from ...tree import Path

LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})


class Inventory:
    """Describes values by their contents, never by their addresses, so that two processes agree."""

    def __init__(self) -> None:
        self.open: list[int] = []
        self.described: dict[int, tuple[Any, str]] = {}

    def describe(self, value: Any) -> str:
        if type(value) in (bool, float, complex, str, bytes, range, type(None)):
            return repr(value)
        if type(value) is int:
            return hex(value)
        if id(value) in self.open:
            return f"cycle {self.open[::-1].index(id(value))}"
        if id(value) not in self.described:
            self.open.append(id(value))
            text = f"{type(value).__name__}({','.join(self.parts(value))})"
            self.open.pop()
            self.described[id(value)] = value, hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
        return self.described[id(value)][1]

    def parts(self, value: Any) -> list[str]:
        describe = self.describe
        match value:
            case set() | frozenset():
                return sorted(map(describe, value))
            case dict():
                return sorted(f"{describe(key)}:{describe(item)}" for key, item in value.items())
            case tuple() | list():
                return [*map(describe, [*value, *[type(value)] * hasattr(value, "_fields")])]
            case FunctionType() if self.is_users(value.__module__, value.__code__.co_filename):
                return self.function_parts(value)
            case type() if self.is_users(value.__module__):
                members = {k: v for k, v in vars(value).items() if self.is_written_by_user(k, v)}
                return [value.__name__, describe(members), describe(value.__bases__)]
            case FunctionType() | BuiltinFunctionType() | type() | ModuleType():
                return [value.__name__]
            case MethodType():
                return [describe(value.__self__), describe(value.__func__)]
            case property():
                return [describe(value.fget)]
        if hasattr(value, "__wrapped__"):
            return [describe(value.__wrapped__)]
        with suppress(Exception):  # the parts that a copy would be made from; nothing is pickled
            recipe = value.__reduce_ex__(2)
            return [describe([*part] if hasattr(part, "__next__") else part) for part in recipe]
        return []

    def is_users(self, module: str | None, file: str | None = None) -> bool:
        file = file or getattr(sys.modules.get(module or ""), "__file__", None) or ""
        package = (module or "").partition(".")[0]
        is_ours = (
            package == "unmaze" or package in sys.stdlib_module_names or package.startswith("namedtuple_")
        )
        return not is_ours and not file.startswith(LIBRARIES)

    def is_written_by_user(self, name: str, member: Any) -> bool:
        """Whether the user wrote a class's member. Python adds its own, which vary with its version."""
        if isinstance(member, FunctionType):
            return member.__code__.co_filename != "<string>" and self.is_users(member.__module__)
        return name == "_fields" or not name.startswith(("__", "_abc_", "_make", "_field_"))

    def function_parts(self, function: FunctionType) -> list[str]:
        tree = definition(function)
        code = ast.unparse(tree) if tree else self.describe(essence(function.__code__))
        read, attributes = names_read(function.__code__)
        values = {name: function.__globals__[name] for name in read if name in function.__globals__}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            with suppress(ValueError):
                values[name] = cell.cell_contents
        owners = list(values.items())
        for name, owner in owners:
            if isinstance(owner, ModuleType) and self.is_users(owner.__name__) and name.count(".") < 5:
                members = [
                    (f"{name}.{key}", vars(owner)[key]) for key in sorted(attributes) if key in vars(owner)
                ]
                values.update(members)
                owners += members
        return [
            code,
            *map(
                self.describe, [dict(sorted(values.items())), function.__defaults__, function.__kwdefaults__]
            ),
        ]


def names_read(code: CodeType) -> tuple[set[str], set[str]]:
    """The globals that a function and its inner functions read, and every name that they use."""
    read = {step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    used = set(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            inner_read, inner_used = names_read(inner)
            read, used = read | inner_read, used | inner_used
    return read, used


def describe(problem: Problem) -> str:
    try:
        return Inventory().describe((problem.start, problem.moves, problem.goal))
    except RecursionError:
        raise InputError("this problem's values nest too deeply to be saved or sent") from None


def witness(problem: Problem, path: Path) -> str:
    """A digest of all the children along a path, in their order."""
    inventory, state, seen = Inventory(), problem.start, hashlib.sha256()
    for index in path[1:]:
        children = [*problem.moves(state)]
        seen.update(inventory.describe(children).encode())
        if index >= len(children):
            return "none"
        state = children[index]
    return seen.hexdigest()[:16]


def definition(function: FunctionType) -> Definition | None:
    """A function's syntax tree, found as in format 1. The current compiler finds more, and must not here."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    with warnings.catch_warnings(action="ignore"), suppress(SyntaxError):
        tree = parse("".join(linecache.getlines(code.co_filename, function.__globals__)))
        for node in ast.walk(tree):
            if isinstance(node, Definition) and first_line(node) == code.co_firstlineno:
                for imports in imported(tree), []:
                    if essence(compile_alone(node, code, imports)) == essence(code):
                        return node
    return None


@lru_cache(16)
def parse(text: str) -> ast.Module:
    return ast.parse(text)


def compile_alone(node: Definition, like: CodeType, imports: list[str]) -> CodeType | None:
    """The code of the definition, inside a function that supplies its free variables."""
    header = "".join(f"import {name}\n" for name in imports)
    module = ast.parse(f"{header}def outer({', '.join(like.co_freevars)}): pass")
    outer = module.body[-1]
    assert isinstance(outer, ast.FunctionDef)
    if isinstance(node, ast.Lambda):
        outer.body = [ast.copy_location(ast.Return(node), node)]
    else:
        renamed = copy.copy(node)
        renamed.name = "inner"  # so that a call to itself stays a global, or a free variable
        outer.body = [renamed]
    try:
        flags = like.co_flags & __future__.annotations.compiler_flag
        code: CodeType = compile(module, like.co_filename, "exec", flags, dont_inherit=True)
    except SyntaxError:
        return None
    for _ in "outer", "inner":
        code = [constant for constant in code.co_consts if isinstance(constant, CodeType)][-1]
    return code


def essence(code: object) -> object:
    """The parts of a code object that decide what it does, without its file or line numbers."""
    if isinstance(code, CodeType):
        names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
        return code.co_code, code.co_argcount, code.co_kwonlyargcount, names, essence(code.co_consts)
    if isinstance(code, tuple):
        return tuple(map(essence, code))
    return type(code), code
