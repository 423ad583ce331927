"""Decides which of a file's names are arguments of the search, and which have such a name by chance."""

import ast
import dis
import linecache
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any

from ..errors import InputError
from ..model.functions import GLOBAL_READS, codes_in
from .tracebacks import is_users

MAIN = "__main__"
OPTIONAL = {
    "key": [],
    "target": [],
    "backward": [MAIN],
    "by": [MAIN],
    "bound": [MAIN, "heuristic"],
    "heuristic": [MAIN, "bound", "goal"],
    "dominance": [MAIN],
    "draw": [MAIN],
    "grid": [MAIN, "draw"],
}
"""The optional arguments of a search, each with the code that may read it without making it ambiguous."""
GOAL_IS_TARGET = re.compile(
    r"(def goal\(.*:\s+(\"\"\".*\"\"\"\s+)?return|goal = lambda \w+:) (\w+ == target|target == \w+)"
)


@dataclass(frozen=True)
class ScriptNames:
    """A file's globals, with the names that `--use` and `--ignore` have chosen."""

    values: dict[str, Any]
    used: Collection[str]
    ignored: Collection[str]

    def __post_init__(self) -> None:
        for name in [*self.used, *self.ignored]:
            if name not in self.values:
                raise InputError(f"--use and --ignore take one of the file's names, and it has no {name!r}")
            if name in self.used and name in self.ignored:
                raise InputError(f"give either --use {name} or --ignore {name}, and not both")

    def __contains__(self, name: str) -> bool:
        return name in self.values and name not in self.ignored

    def take(self, name: str, is_needed: bool = False) -> Any:
        """The argument of that name, or `None`. Raise `InputError` if the name may mean something else."""
        if name not in self or (value := self.values[name]) is None:
            return None
        for file in () if name in self.used else self.files_with(name):
            tree = ast.parse("".join(linecache.getlines(file)))
            if line := other_use(tree, name, is_needed):
                place = f"line {line}" + f" of {file!r}" * (file != self.values["__file__"])
                raise InputError(
                    f"{name} may be the search's {name}, or only something that {place} uses: "
                    f"give --use {name} for the one, and --ignore {name} (or rename it) for the other"
                )
        return value

    def is_meant(self, name: str) -> bool:
        """Whether the file has this name for unmaze, with no sign that it has it for a use of its own."""
        try:
            return self.take(name) is not None
        except InputError:
            return False

    def files_with(self, name: str) -> Iterator[str]:
        """The file, and any of the user's other modules that shares this name with it."""
        yield self.values["__file__"]
        for module in [*sys.modules.values()]:
            names = getattr(module, "__dict__", {})
            is_shared = names is not self.values and names.get(name) is self.values[name]
            if is_shared and (file := names.get("__file__") or "").endswith(".py") and is_users(file):
                yield file


def other_use(tree: ast.Module, name: str, is_needed: bool) -> int | None:
    """A line on which the global is left over from a loop, or is read by the file's own code."""
    is_plain_goal = name == "target" and any(GOAL_IS_TARGET.fullmatch(ast.unparse(it)) for it in tree.body)
    is_meant = name not in OPTIONAL or is_plain_goal or is_passed_to_unmaze(tree, name)
    in_functions, since_binding = list[int](), list[int]()
    for statement in tree.body:
        owner, code = owner_of(statement), compile(ast.Module([statement], []), "", "exec", dont_inherit=True)
        may_read = is_meant or (is_needed and (owner == MAIN or not tests_a_part(statement, name)))
        counts = not may_read and owner not in [name, *OPTIONAL[name]]
        for operation, line in uses(code, name):
            if operation == "STORE_NAME" and owner != MAIN:
                since_binding = [line] * is_loop_variable(statement, name)
            elif counts and operation.startswith("LOAD"):
                (in_functions if operation == "LOAD_GLOBAL" else since_binding).append(line)
    return min(in_functions + since_binding, default=None)


def uses(module: CodeType, name: str) -> Iterator[tuple[str, int]]:
    """Yield each instruction on a global of this name, with its line. Bytecode tells globals from locals."""
    for code in codes_in(module):
        for step in dis.get_instructions(code) if name in code.co_names else ():
            is_store = step.opname == "STORE_NAME" and code is module
            if step.argval == name and (is_store or step.opname in GLOBAL_READS):
                yield step.opname, (step.positions and step.positions.lineno) or code.co_firstlineno


def owner_of(statement: ast.stmt) -> str | None:
    """The name that a top-level statement defines, or `MAIN` for the `__main__` block, which is not run."""
    match statement:
        case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]), orelse=[]):
            return MAIN
    return None


def tests_a_part(statement: ast.stmt, name: str) -> bool:
    """Whether a statement has a test like `sum(state) == target`, where the name is not a whole state."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
            sides = node.left, node.comparators[0]
            is_part = any(isinstance(side, ast.Call | ast.Subscript | ast.Attribute) for side in sides)
            if is_part and name in map(ast.unparse, sides):
                return True
    return False


def is_loop_variable(statement: ast.stmt, name: str) -> bool:
    targets = (loop.target for loop in ast.walk(statement) if isinstance(loop, ast.For))
    is_named = (getattr(node, "id", None) == name for target in targets for node in ast.walk(target))
    return not isinstance(statement, ast.FunctionDef | ast.ClassDef) and any(is_named)


def is_passed_to_unmaze(tree: ast.Module, name: str) -> bool:
    """Whether the file itself passes the name as that argument, as in `unmaze.Problem(..., key=key)`."""
    imports = (
        node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module == "unmaze"
    )
    ours = {"unmaze", *(alias.asname or alias.name for node in imports for alias in node.names)}
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).partition(".")[0] in ours:
            given = [keyword.value for keyword in call.keywords if keyword.arg == name]
            given += call.args[1:2] if ast.unparse(call.func).endswith("cheapest") else []
            if name in map(ast.unparse, given):
                return True
    return False
