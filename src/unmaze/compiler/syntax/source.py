"""Finds a function's syntax tree, and checks that it is the code that is running."""

import __future__

import ast
import copy
import inspect
import linecache
import re
import warnings
from bisect import bisect_left, bisect_right
from functools import lru_cache
from types import CodeType, FunctionType
from typing import TypeAlias

from ...errors import NotCompiled
from ...model.decorated import undecorated

Definition: TypeAlias = ast.FunctionDef | ast.Lambda

OUR_MODULES = "unmaze."
NAME_FIELDS: dict[type, str] = {
    ast.Name: "id",
    ast.Attribute: "attr",
    ast.arg: "arg",
    ast.MatchMapping: "rest",
    **dict.fromkeys([ast.Global, ast.Nonlocal], "names"),
    **dict.fromkeys([ast.FunctionDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar], "name"),
}
"""The field of each syntax node in which a class mangles private names. A call's keywords are not mangled."""


def definition(function: FunctionType) -> Definition:
    """The syntax tree of a function, with private names mangled: `self.__x` in class `C` is `self._C__x`."""
    code = undecorated(function).__code__
    if not (text := "".join(lines_of(function))):
        raise NotCompiled(f"the source of {code.co_name} cannot be found: put it in a file or a cell")
    if (found := find(text, code)) is None:
        raise NotCompiled(f"{code.co_name} is not what its source now says: load it again")
    return found


def lines_of(function: FunctionType) -> list[str]:
    """The lines of the file, notebook cell or interactive input that a function came from."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    # From Python 3.13, the source of the REPL and of `python -c` is kept apart, where `inspect` also looks.
    typed_in: list[str] = getattr(linecache, "_getlines_from_code", lambda code: [])(code)
    return linecache.getlines(code.co_filename, function.__globals__) or typed_in


@lru_cache(256)
def find(text: str, code: CodeType) -> Definition | None:
    """The definition that compiles to this code. The file may have changed, or lambdas may share a line."""
    with warnings.catch_warnings(action="ignore"):
        try:
            definitions, modules = parse(text)
        except SyntaxError:
            return None
        for node in definitions.get(code.co_firstlineno, ()):
            # The bytecode of `module.function()` depends on whether the import was compiled with it.
            for imports in modules, []:
                if essence(compile_alone(node, code, imports)) == essence(code):
                    return node
    return None


@lru_cache(32)
def parse(text: str) -> tuple[dict[int, list[Definition]], list[str]]:
    """The definitions that begin on each line, outer ones first, and the names that the module imports."""
    tree, definitions = ast.parse(text), dict[int, list[Definition]]()
    waiting: list[tuple[ast.AST, str]] = [(tree, "")]
    lambdas = [number for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if "lambda" in line]
    for node, owner in waiting:
        if isinstance(node, Definition):
            definitions.setdefault(first_line(node), []).append(node)
        if owner and (field := NAME_FIELDS.get(type(node))):
            setattr(node, field, mangled(getattr(node, field), owner))
        if not owner and isinstance(node, ast.expr) and not is_on_one_of(node, lambdas):
            continue  # most nodes are in expressions that hold no definition
        for child in ast.iter_child_nodes(node):
            if isinstance(node, ast.ClassDef) and isinstance(child, ast.stmt):
                waiting.append((child, node.name.lstrip("_")))
            else:
                waiting.append((child, owner))
    return definitions, imported(tree)


def is_on_one_of(node: ast.expr, lines: list[int]) -> bool:
    return bisect_left(lines, node.lineno) < bisect_right(lines, node.end_lineno or node.lineno)


def mangled(name: str | list[str] | None, owner: str) -> object:
    if isinstance(name, list):
        return [mangled(each, owner) for each in name]
    return f"_{owner}{name}" if name and name.startswith("__") and not name.endswith("__") else name


def first_line(node: Definition) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def imported(node: ast.AST) -> list[str]:
    """The names that the module itself imports."""
    if isinstance(node, ast.alias):
        return [(node.asname or node.name).partition(".")[0]] * (node.name != "*")
    children = [] if isinstance(node, Definition | ast.ClassDef | ast.expr) else ast.iter_child_nodes(node)
    return [name for child in children for name in imported(child)]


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
        renamed.name = "<inner>"  # so that a call to itself stays a global, or a free variable
        vars(renamed)["type_params"] = []  # type parameters that are in use are among the free variables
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
    """The parts of a code object that decide its behaviour, without its file and line numbers."""
    if isinstance(code, CodeType):
        names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
        stars = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
        parameters = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, stars
        constants = code.co_consts
        if not code.co_flags & inspect.CO_OPTIMIZED:  # the body of a class holds its qualified name
            constants = tuple(constant for constant in constants if constant != code.co_qualname)
        return code.co_code, code.co_exceptiontable, parameters, names, essence(constants)
    if isinstance(code, tuple):
        return tuple(map(essence, code))
    return type(code), code if isinstance(code, int | frozenset) else repr(code)  # 0.0 is not -0.0
