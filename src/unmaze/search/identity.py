"""What a user's problem is made of: for a checkpoint to know it again, and for a cluster to be sent it."""

import ast
import dis
import hashlib
import linecache
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from ..compiler.source import definition, essence
from ..errors import InputError, NotCompiled
from ..problem import Problem
from ..runtime.tree import Path
from .puzzle import Puzzle

LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})


class Inventory:
    """Describes values by what they are, never by where they lie, so that two processes agree."""

    def __init__(self) -> None:
        self.functions: list[FunctionType] = []
        self.modules: set[str] = set()
        """The user's own modules that were met."""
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
        if is_own := not is_ours and not file.startswith(LIBRARIES):
            self.modules.add(module or "__main__")
        return is_own

    def is_written_by_user(self, name: str, member: Any) -> bool:
        """Python adds members of its own to a class, and not the same ones in every version."""
        if isinstance(member, FunctionType):
            return member.__code__.co_filename != "<string>" and self.is_users(member.__module__)
        return name == "_fields" or not name.startswith(("__", "_abc_", "_make", "_field_"))

    def function_parts(self, function: FunctionType) -> list[str]:
        self.functions.append(function)
        try:
            code = ast.unparse(definition(function))  # without comments or layout, and the same in any Python
        except NotCompiled:
            code = self.describe(essence(function.__code__))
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


def inventory_of(problem: Problem) -> tuple[Inventory, str]:
    inventory = Inventory()
    try:
        return inventory, inventory.describe((problem.start, problem.moves, problem.goal))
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


def parcel(problem: Problem, make: Callable[[], Any]) -> bytes:
    """`make`, pickled with the user's functions and their source, for a machine that has neither."""
    import cloudpickle

    inventory = Inventory() if isinstance(problem, Puzzle) else inventory_of(problem)[0]
    homes = [(function, function.__code__.co_filename) for function in inventory.functions]
    sources = {file: linecache.getlines(file, function.__globals__) for function, file in homes}
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in inventory.modules - registered if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(partial(unwrap, homes, sources, make)))
    except Exception as error:
        raise InputError(f"this problem cannot be sent to a cluster: {error}") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def unwrap(
    homes: list[tuple[FunctionType, str]], sources: dict[str, list[str]], make: Callable[[], Any]
) -> Any:
    for function, file in homes:  # cloudpickle forgets the file that a function came from
        function.__code__ = function.__code__.replace(co_filename=file)
    for file, lines in sources.items():
        linecache.cache[file] = 0, None, lines, file
    return make()
