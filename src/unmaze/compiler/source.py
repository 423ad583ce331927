"""A function's syntax tree, proved to be the code that is running."""

import __future__

import ast
import copy
import linecache
import warnings
from functools import lru_cache
from types import CodeType, FunctionType
from typing import TypeAlias

from ..errors import NotCompiled

Definition: TypeAlias = ast.FunctionDef | ast.Lambda


def definition(function: FunctionType) -> Definition:
    code = function.__code__
    place = f"{code.co_filename}, line {code.co_firstlineno}"
    linecache.checkcache(code.co_filename)
    if not (text := "".join(linecache.getlines(code.co_filename, function.__globals__))):
        raise NotCompiled(
            f"{place}: the source of {code.co_name} cannot be found: put it in a file or a cell"
        )
    if (found := find(text, code)) is None:
        raise NotCompiled(f"{place}: {code.co_name} is not what its source now says: load it again")
    return found


@lru_cache(256)
def find(text: str, code: CodeType) -> Definition | None:
    """The file may have changed, and a line may hold two lambdas: so compile each candidate, and compare."""
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = parse(text)
        except SyntaxError:
            return None
        for node in ast.walk(tree):
            if isinstance(node, Definition) and first_line(node) == code.co_firstlineno:
                # Python calls `module.function()` in its own way if it saw the import, as in a file.
                for imports in imported(tree), []:
                    if essence(compile_alone(node, code, imports)) == essence(code):
                        return node
    return None


@lru_cache(16)
def parse(text: str) -> ast.Module:
    return ast.parse(text)


def first_line(node: Definition) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def imported(node: ast.AST) -> list[str]:
    """The names that the module itself imports."""
    if isinstance(node, ast.alias):
        return [(node.asname or node.name).partition(".")[0]] * (node.name != "*")
    children = [] if isinstance(node, Definition | ast.ClassDef) else ast.iter_child_nodes(node)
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
    """What a piece of code does, without where it stands."""
    if isinstance(code, CodeType):
        names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
        return code.co_code, code.co_argcount, code.co_kwonlyargcount, names, essence(code.co_consts)
    if isinstance(code, tuple):
        return tuple(map(essence, code))
    return type(code), code
