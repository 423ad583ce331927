"""Runs a program plainly and under `jit`, and checks that nothing can tell the two apart.

    check(source, "solve(GRID)")                             # the same, and it ran as machine code
    check(source, "row = GRID[0]", "solve(GRID)", "f(row)")  # statements run plainly, between the calls
    compare(source, "solve(GRID)").engine                    # the same, however it ran

The function that a step calls last gets `jit(engine="native")`. A source that has `@jit` in it decorates what
it likes instead, and its steps are then run as they are.
"""

import ast
import enum
import functools
import io
import itertools
import linecache
import random
import re
import sys
import textwrap
import types
from collections import defaultdict, deque
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import NamedTuple

import unmaze
from unmaze.model.decorated import without_decoration

MODULE = "transparent_program"
MODULES_OWN = {"__builtins__", "__warningregistry__", "jit"}
REPR_TELLS_ALL = "fractions", "decimal", "array"
ATOMS = type(None), bool, int, float, complex, str, bytes, range, enum.Enum


class Verdict(NamedTuple):
    engine: str
    """It is "native" if every call was, "python" if a guard failed, and "refused" if one did not compile."""
    reason: str | None
    value: object = None
    """What the last step gave or raised under `jit`."""
    printed: str = ""


def compare(source, *steps):
    """Assert that each step has the same outcome and effects both ways, and say how the steps ran."""
    source = textwrap.dedent(source)
    plain, decorated = Run(source, is_decorated=False), Run(source, is_decorated=True)
    reasons = []
    for step in steps:
        expected, got = plain.take(step), decorated.take(step)
        if isinstance(decorated.value, unmaze.InputError):
            return Verdict("refused", str(decorated.value))
        for wanted, found in itertools.zip_longest(expected, got):
            assert wanted == found, f"after {step}\nPython has {wanted!s:.2000}\njit has    {found!s:.2000}"
        reasons += [function.fallback for function in decorated.functions if function.engine == "python"]
    assert any(function.engine for function in decorated.functions), "no decorated function was called"
    engine, reason = ("python", reasons[0]) if reasons else ("native", None)
    return Verdict(engine, reason, decorated.value, decorated.out.getvalue())


def check(source, *steps):
    """Assert too that every call ran as machine code. Returns what the last one gave or raised."""
    verdict = compare(source, *steps)
    assert verdict.engine == "native", f"{verdict.engine}: {verdict.reason}"
    return verdict.value


def load(source, **names):
    """A module with this source, whose lines are in `linecache` as a notebook's are."""
    module, file = types.ModuleType(MODULE), f"<program {hash(source)}>"
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    vars(module).update(names)
    sys.modules[MODULE] = module
    exec(compile(source, file, "exec"), vars(module))
    return module


class Run:
    """One of the two copies of a program."""

    def __init__(self, source, is_decorated):
        self.is_decorated, self.decorates_itself = is_decorated, "@jit" in source
        self.functions, self.by_callee, self.objects = [], {}, Objects()
        self.out, self.err = io.StringIO(), io.StringIO()
        random.seed(0)
        with redirect_stdout(self.out), redirect_stderr(self.err):
            self.module = load(source, **{"jit": self.jit} if self.decorates_itself else {})
        self.random_state, self.value = random.getstate(), None

    def jit(self, function):
        if not self.is_decorated:
            return function
        if function not in self.by_callee:
            self.by_callee[function] = decorated = unmaze.jit(function, engine="native")
            self.functions.append(getattr(decorated, "__func__", decorated))
        return self.by_callee[function]

    def take(self, step):
        """Run a step, and describe all that can be seen afterwards."""
        sys.modules[MODULE] = self.module
        random.setstate(self.random_state)
        with redirect_stdout(self.out), redirect_stderr(self.err):
            function, arguments, keywords = self.parts_of(step)
            roots = {"globals": vars(self.module), "arguments": arguments, "keywords": keywords}
            self.objects.describe(roots)  # so that a copy cannot pass for one of the caller's own objects
            try:
                ending, self.value = "returned", function(*arguments, **keywords)
            except Exception as error:
                ending, self.value = "raised", error
        self.random_state = random.getstate()
        streams = {"stdout": self.out.getvalue(), "stderr": self.err.getvalue()}
        return self.objects.describe({ending: self.value, **streams, **roots, "random": random.random()})

    def parts_of(self, step):
        names, [*before, last] = vars(self.module), ast.parse(step).body
        if before or not isinstance(last, ast.Expr):
            return lambda: exec(step, names), (), {}
        if self.decorates_itself or not isinstance(call := last.value, ast.Call):
            return lambda: eval(step, names), (), {}
        callee = ast.unparse(call.func)
        call.func = ast.parse("lambda *arguments, **keywords: (arguments, keywords)", mode="eval").body
        return self.jit(eval(callee, names)), *eval(ast.unparse(call), names)


class Objects:
    """Numbers a program's mutable objects as they are met, so that aliases and cycles can be compared."""

    def __init__(self):
        self.numbers, self.kept = {}, []

    def describe(self, roots):
        """A line for each value that the roots reach, or that they reached in an earlier description."""
        waiting = [*roots.items(), *((f"object #{at}", thing) for at, thing in enumerate(self.kept))][::-1]
        lines, seen = [], set()
        while waiting:
            path, thing = waiting.pop()
            text = summary(thing)
            if type(thing) not in ATOMS and not is_value(thing):
                if id(thing) not in self.numbers:
                    self.numbers[id(thing)] = len(self.kept)
                    self.kept.append(thing)
                text += f" #{self.numbers[id(thing)]}"
                is_new = id(thing) not in seen
                seen.add(id(thing))
            else:
                is_new = type(thing) not in ATOMS
            lines.append(f"{path}: {text}")
            if is_new:
                waiting += [((path + step)[-100:], part) for step, part in self.parts(thing)][::-1]
        return lines

    def parts(self, thing):
        if isinstance(thing, dict):
            for at, (key, value) in enumerate(thing.items()):
                if type(key) is not str or key not in MODULES_OWN:
                    yield f".keys()[{at}]", key
                    yield f"[{key!r}]" if type(key) in ATOMS else f".values()[{at}]", value
        elif isinstance(thing, set | frozenset):
            members = sorted(thing, key=self.rank) if any(map(is_hashed_by_address, thing)) else thing
            yield from ((f"{{{at}}}", member) for at, member in enumerate(members))
        elif isinstance(thing, list | tuple | deque):
            yield from ((f"[{at}]", item) for at, item in enumerate(thing))
        yield from ((f".{name}", value) for name, value in attributes(thing))

    def rank(self, member):
        """An order for the members of a set that Python orders by their addresses."""
        return self.numbers.get(id(member), -1), Objects().describe({"": member})


def is_value(thing):
    """Whether only `is` could tell the thing from an equal one."""
    return isinstance(thing, (*ATOMS, tuple, frozenset, types.MethodType)) or is_foreign(thing)


def is_foreign(thing):
    """Whether it is code or a constant of a library, which has no parts to compare."""
    if isinstance(thing, type | types.FunctionType):
        return thing.__module__ != MODULE
    kinds = types.ModuleType | types.BuiltinFunctionType | re.Pattern | io.IOBase
    return isinstance(thing, kinds) or type(thing).__module__ in ("fractions", "decimal", "typing")


def is_hashed_by_address(thing):
    if isinstance(thing, tuple | frozenset):
        return any(map(is_hashed_by_address, thing))
    return thing is not None and type(thing).__hash__ is object.__hash__


def summary(thing):
    kind = type(thing).__qualname__
    if isinstance(thing, type | types.FunctionType | types.BuiltinFunctionType):
        return f"{kind} {thing.__qualname__}"
    if isinstance(thing, int) and thing.bit_length() > 4000:
        return f"{kind} {thing:x}"
    if isinstance(thing, (*ATOMS, bytearray, itertools.count)) or type(thing).__module__ in REPR_TELLS_ALL:
        return f"{kind} {thing!r}"
    if type(thing).__module__ == "numpy" and hasattr(thing, "tolist"):
        return f"{kind} {thing.dtype} {thing.shape} {thing.tolist()}"
    if isinstance(thing, random.Random):
        return f"{kind} {hash(thing.getstate())}"
    if isinstance(thing, functools._lru_cache_wrapper):
        return f"{kind} {thing.cache_info()}"
    if isinstance(thing, BaseException):
        return f"{kind} {re.sub('0x[0-9a-f]+', '', str(thing))!r} {thing.__suppress_context__}"
    if isinstance(thing, list | tuple | dict | set | frozenset | deque):
        return f"{kind} of {len(thing)}"
    return kind


def attributes(thing):
    """The names and values of all that the thing holds, apart from its items."""
    if is_foreign(thing) or isinstance(thing, enum.Enum | enum.EnumType):
        return
    if isinstance(thing, types.FunctionType):
        for name, cell in zip(thing.__code__.co_freevars, thing.__closure__ or ()):
            with suppress(ValueError):  # an empty cell
                yield name, cell.cell_contents
        yield "__defaults__", thing.__defaults__
        yield "__kwdefaults__", (*(thing.__kwdefaults__ or {}).items(),)
    for kinds, names in HIDDEN.items():
        if isinstance(thing, kinds):
            yield from ((name, getattr(thing, name)) for name in names.split())
    for cls in () if isinstance(thing, type) else type(thing).__mro__:
        for name, slot in vars(cls).items() if cls.__module__ == MODULE else ():
            if isinstance(slot, types.MemberDescriptorType):
                with suppress(AttributeError):
                    yield name, slot.__get__(thing)
    for name, value in without_decoration(getattr(thing, "__dict__", {})).items():
        if not name.startswith("__"):
            yield name, value


HIDDEN = {
    BaseException: "args __cause__ __context__",
    defaultdict: "default_factory",
    deque: "maxlen",
    types.MethodType: "__self__ __func__",
    functools.partial: "func args keywords",
    (functools._lru_cache_wrapper, staticmethod, classmethod): "__wrapped__",
}
"""The attributes of Python's own classes that `vars` does not show."""
