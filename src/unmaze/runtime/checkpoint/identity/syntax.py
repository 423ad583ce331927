"""What a function's code says, in terms that are the same in every version of Python."""

import ast
import copy
import weakref
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType
from typing import Any, NamedTuple

from ....compiler.syntax.source import definition, essence
from ....errors import NotCompiled
from ....model.decorated import undecorated
from ....model.functions import GLOBAL_READS, codes_in, instructions_in

COMMENTARY = {"annotation", "returns", "type_comment", "type_params", "kind", "ctx", "simple"}
"""Fields of a syntax tree that have no effect."""


class Syntax(NamedTuple):
    """A function's code in a normal form, and the names that it uses."""

    form: object
    """The syntax tree without layout, docstrings or annotations. Without source, it is the bytecode."""
    reads: set[str]
    """The names of the globals that the function reads."""
    mentions: set[str]
    """Every name and string in the code: any of them may name an attribute of a module."""
    imports: list[tuple[str, tuple[str, ...], int]]
    """Each module's name, the names taken from it, and the number of dots before it."""
    looks_up: set[str]
    """The variables and attributes that the function uses only for look-ups, where order does not matter."""
    uses: set[str]
    """The variables and attributes that the function uses in any other way."""
    calls: set[tuple[str, str]]
    """Each call's first and last name, such as `os` and `exists`. An `open` for writing is left out."""

    @property
    def has_source(self) -> bool:
        return isinstance(self.form, str)


KNOWN: dict[int, Syntax] = {}
"""Each `Syntax`, cached by the id of its code, so that editing a file during a run changes nothing."""


def syntax_of(function: FunctionType) -> Syntax:
    function = undecorated(function)
    if (key := id(function.__code__)) not in KNOWN:
        KNOWN[key] = read(function)
        weakref.finalize(function.__code__, KNOWN.pop, key, None)
    return KNOWN[key]


def read(function: FunctionType) -> Syntax:
    codes, steps = codes_in(function.__code__), instructions_in(function.__code__)
    reads = {step.argval for step in steps if step.opname in GLOBAL_READS}
    mentions = {name for code in codes for name in (*code.co_names, *code.co_consts) if isinstance(name, str)}
    imports = [
        (step.argval, steps[at - 1].argval or (), steps[at - 2].argval)
        for at, step in enumerate(steps)
        if step.opname == "IMPORT_NAME"
    ]
    if reads & {"globals", "eval"}:
        reads |= mentions & function.__globals__.keys()
    with suppress(NotCompiled):
        tree = copy.copy(definition(function))
        if isinstance(tree, ast.FunctionDef):
            tree.decorator_list = [node for node in tree.decorator_list if not is_jit(node, function)]
        nodes = [*walk(tree)]
        tables = tables_in(nodes)
        named = [(node, name) for node in nodes if (name := getattr(node, "id", getattr(node, "attr", "")))]
        looks_up = {name for node, name in named if node in tables}
        uses = {name for node, name in named if node not in tables}
        strings = {node.value for node in nodes if isinstance(node, ast.Constant)}
        reads &= looks_up | uses | strings
        return Syntax(form_of(nodes), reads, mentions, imports, looks_up, uses, calls_in(nodes))
    variables = {name for code in codes for name in (*code.co_varnames, *code.co_freevars)}
    calls = {(name, name) for name in mentions}
    return Syntax(essence(function.__code__), reads, mentions, imports, set(), mentions | variables, calls)


def is_jit(decorator: ast.expr, function: FunctionType) -> bool:
    """Whether a decorator is `unmaze.jit`, which changes no answer."""
    first, *names = ast.unparse(decorator.func if isinstance(decorator, ast.Call) else decorator).split(".")
    found = function.__globals__.get(first)
    for name in names:
        found = getattr(found, "__dict__", {}).get(name)
    return getattr(found, "__module__", None) == "unmaze.calls.decorator"


def fields(node: ast.AST) -> Iterator[tuple[str, list[Any]]]:
    """A node's fields that have an effect. Empty ones are left out, since each Python version adds more."""
    for name, value in sorted(ast.iter_fields(node)):
        items = value if isinstance(value, list) else [] if value is None else [value]
        items = [item for item in items if not is_idle(item, node)]
        if items and name not in COMMENTARY:
            yield name, items


def is_idle(node: object, parent: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Constant()):
            return True
        case ast.Constant(""):
            return isinstance(parent, ast.JoinedStr)  # only some versions put these in f-strings
    return False


def walk(tree: ast.AST) -> Iterator[ast.AST]:
    nodes = [tree]
    for node in nodes:
        yield node
        nodes += [item for _, items in fields(node) for item in items if isinstance(item, ast.AST)]


def form_of(nodes: list[ast.AST]) -> str:
    """A syntax tree as text. It is written breadth first, since a long `elif` chain nests deeply."""

    def word(item: object) -> str:
        return "*" if isinstance(item, ast.AST) else hex(item) if type(item) is int else ascii(item)

    return ";".join(
        type(node).__name__ + "".join(f" {name}={','.join(map(word, items))}" for name, items in fields(node))
        for node in nodes
    )


def calls_in(nodes: list[ast.AST]) -> set[tuple[str, str]]:
    calls = set()
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        first, last = call.func, getattr(call.func, "attr", getattr(call.func, "id", ""))
        while isinstance(first, ast.Attribute):
            first = first.value
        words = [getattr(part, "value", "") for part in (*call.args, *(k.value for k in call.keywords))]
        if last != "open" or not any(word in ("w", "a", "x", "wb", "ab", "xb", "wt", "at") for word in words):
            calls.add((getattr(first, "id", ""), last))
    return calls


def tables_in(nodes: list[ast.AST]) -> set[ast.AST]:
    """The expressions that are only asked for an item, and whose item is not looped over as a dict."""
    tables: set[ast.AST] = set()
    looped: set[ast.AST] = set()
    for node in nodes:  # parents first
        match node:
            case ast.Attribute(table, "items" | "keys" | "values"):
                looped.add(table)
            case ast.Subscript(table) | ast.Call(ast.Attribute(table, "get")):
                (looped if node in looped else tables).add(table)
            case ast.Compare(_, [ast.In() | ast.NotIn()], [table]) | ast.Call(ast.Name("len"), [table]):
                tables.add(table)
    return tables
