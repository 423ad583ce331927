"""Cases that Python lists: each attribute, operator and built-in, on each type of value.

Compiled code must give Python's value and type, or deoptimize, or be refused. It runs alone, with no
search and no differential check around it, and its arguments come at run time. A new type needs one line in
`TYPES`. With `--jit` a case is a whole call on its caller's own operands, whose changes are compared too.

The sweep has over three million cases. With `--unoptimized`, those that Python accepts take about three
hours of one core, and the others twelve:  uv run python tests/helpers/enumerated.py --help
"""

import argparse
import ast
import copy
import enum
import faulthandler
import itertools
import linecache
import math
import random
import re
import warnings
from collections import Counter, OrderedDict, defaultdict, deque  # noqa: F401  (the cases use it)
from collections.abc import Iterator, MappingView
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from numbers import Integral, Real
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import transparent

from unmaze.compiler import fixpoint, pipeline
from unmaze.compiler.assumptions import Assumptions
from unmaze.compiler.backend import codegen, llvm, loader
from unmaze.compiler.context import Context
from unmaze.compiler.marshalling.pickling import Pickler
from unmaze.compiler.marshalling.transfers import Transfer
from unmaze.compiler.types.base import IMPLEMENTATIONS, load, primitive, split
from unmaze.compiler.types.dicts import DictView
from unmaze.compiler.types.iterators import AnIterator
from unmaze.compiler.types.opaque import Opaque
from unmaze.compiler.types.unions import cases
from unmaze.errors import NotCompiled
from unmaze.model.copies import is_copy


class Point(NamedTuple):
    x: int
    y: int


class Colour(enum.Enum):
    RED, GREEN = 0, "g"


class Level(enum.IntEnum):
    LOW, HIGH = 0, 2


class Thing:
    def __init__(self, size):
        self.size = size

    def __deepcopy__(self, memo):
        return self


class Keys(enum.Flag):
    A, B = 1, 2


class Side(enum.StrEnum):
    NONE, LEFT = "", "a"


@dataclass(frozen=True, order=True)
class Cell:
    x: int
    note: str = field(default="", compare=False)


@dataclass
class Bag:
    """A container by its special methods."""

    items: list

    def __len__(self):
        return len(self.items)

    def __getitem__(self, at):
        return self.items[at]

    def __setitem__(self, at, item):
        self.items[at] = item


class Row(tuple):
    pass


class Stack(list):
    pass


class Board(dict):
    def __missing__(self, key):
        return 5


class Group(frozenset):
    pass


def contrary(base):
    """A subclass whose special methods tell another story than its contents do."""
    methods = {
        "__len__": lambda self: 1,
        "__iter__": lambda self: iter((2, 0)),
        "__getitem__": lambda self, at: (4, 5)[at],
        "__contains__": lambda self, item: item == 3,
        "__eq__": lambda self, other: isinstance(other, int),
        "__lt__": lambda self, other: True,
        "__hash__": lambda self: 1,
        "__radd__": lambda self, other: 6,
        "__mul__": lambda self, other: 7,
        "__str__": lambda self: "8",
        "__deepcopy__": lambda self, memo: self,
    }
    return type(f"Contrary{base.__name__.title()}", (base,), methods)


ContraryTuple, ContraryList, ContraryDict, ContraryInt, ContraryStr = map(
    contrary, (tuple, list, dict, int, str)
)


class Operand(NamedTuple):
    samples: list
    made: str = "{}"
    """How a case makes its operand of a sample, which it may not change. The first two samples are small."""


TYPES = {
    "int": Operand([0, 1, -1, 2, 3, -3, 7, 63, 64, 97, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "wide": Operand([0, 1, -2, 5, 2**63, 2**64, -(2**64) - 1, 2**100 + 7]),
    "bool": Operand([False, True]),
    "float": Operand([0.0, -0.0, 1.0, -1.0, 2.0, 0.1, 2.5, -3.5, 2.0**53, 2.0**63, 1e308, 5e-324, -math.inf]),
    "complex": Operand([0j, 1 + 0j, 1j, complex(-0.0, -0.0), 2.5 - 3j, complex(math.inf, 1e308)]),
    "int64": Operand([*np.array([0, 1, -1, 2, 64, 2**53 + 1, -(2**63)])]),
    "uint8": Operand([*np.array([0, 1, 2, 97, 255], np.uint8)]),
    "float64": Operand([*np.array([0.0, 1.0, -0.0, 2.5, -3.0, 2.0**53, 1e308, math.inf])]),
    "numpy bool": Operand([np.False_, np.True_]),
    "array": Operand([np.arange(0), np.arange(1), np.array([3, -1, 2])]),
    "matrix": Operand([np.zeros((1, 0)), np.eye(2), np.array([[2.5, -0.0, 1]]).T]),
    "numpy char": Operand([*np.array(["a", "1", " ", "\xe9"])]),
    "char array": Operand([np.array([["a"]]), np.array([["1", "a"], ["Z", "1"]])]),
    "mask": Operand([np.array([True]), np.array([True, False]), np.array([False, True, True])]),
    "new array": Operand([np.zeros((1, 1), np.int8), np.int8([[3, 0], [-1, 127]])], "np.array({})"),
    "none": Operand([None]),
    "union": Operand([None, 0, 1, True, 1.0, "a", (1,)]),
    "char": Operand(["a", "Z", "1", " ", "\x1c", "\xe9", "\ud800", "\U0001f600"]),
    "symbol": Operand(["", "a", "ab", "aab", "-12", "A b", " 1\n", "\xdf\xb2"]),
    "str": Operand(["", "a", "ab", "abab", "007", "-", "1_0", "Xy1 \t", "\xe9a"], "({} + '.')[:-1]"),
    "bytes": Operand([b"", b"a", b"ab\x00", b"-12 \xff"]),
    "Fraction": Operand([Fraction(0), Fraction(1), Fraction(-7, 2), Fraction(1, 2**70)]),
    "match": Operand(["", "a", "ab", "cab"], "re.search('(?P<a>a)?(b?)$', {})"),
    "pair": Operand([(0, 1), (1, 1), (2, -1)]),
    "record": Operand([(1, "a"), (0, "b")]),
    "tuple": Operand([(), (1,), (0, 1), (1, 1), (3, -1, 2, 3)]),
    "rows": Operand([(), ((0, 1),), ((1, 2), (0, 1), (1, 3)), ((), (1,))]),
    "named": Operand([Point(0, 1), Point(2, -1)]),
    "range": Operand([range(0), range(3), range(1, 2), range(5, -2, -3), range(4, 4, 2)]),
    "list": Operand([[], [1], [0, 1], [3, -1, 2, 3]], "list({})"),
    "mixed list": Operand([[], [1, True, 1.0], [2.5, 0, False], ["a", None]], "list({})"),
    "given list": Operand([[], [1], [3, -1, 2, 3]]),
    "set": Operand([set(), {1}, {0, 1}, {3, -1, 2}], "set({})"),
    "frozenset": Operand([frozenset(), frozenset([True]), frozenset([0.0, 1, "a"]), frozenset([(0, 1), 2])]),
    "dict": Operand([{}, {1: 2}, {True: 0, 0: 1}, {"a": 1, (0, 1): None}], "dict({})"),
    "defaultdict": Operand([defaultdict(int), defaultdict(int, {1: 2, 0: 3})]),
    "Counter": Operand([Counter(), Counter({1: 2, 0: 0})]),
    "OrderedDict": Operand([OrderedDict({0: 1, 1: 2}), OrderedDict({1: 2, 0: 1})]),
    "keys": Operand([{}, {1: 2, 0: 1}], "{}.keys()"),
    "values": Operand([{}, {1: 2, 0: 1}], "{}.values()"),
    "items": Operand([{}, {1: 2, 0: 1}], "{}.items()"),
    "iterator": Operand([(), (1,), (3, 0, 2, 1)], "iter({})"),
    "function": Operand([abs, bool]),
    "enum": Operand([*Colour]),
    "IntEnum": Operand([*Level]),
    "Flag": Operand([Keys(0), Keys.A, Keys(3)]),
    "StrEnum": Operand([*Side]),
    "object": Operand([Thing(0), Thing(1)]),
    "dataclass": Operand([0, 1, -2], "Cell({}, 'a')"),
    "given dataclass": Operand([Cell(0), Cell(1), Cell(1, "b")]),
    "container": Operand([(), (1,), (3, 0, 2)], "Bag(list({}))"),
    "deque": Operand([(), (1,), (3, -1, 2, 3)], "deque({})"),
    "bounded deque": Operand([(), (1,), (3, -1, 2, 3)], "deque({}, 3)"),
    "new OrderedDict": Operand([{}, {1: 2, 0: 1}, {0: 1, 1: 2}], "OrderedDict({})"),
    "new Counter": Operand([{}, {1: 2, 0: 0}, {1: 3, 2: -1}], "Counter({})"),
    "new defaultdict": Operand([{}, {1: 2, 0: 3}], "defaultdict(int, {})"),
    "tuple subclass": Operand([(), (0, 1), (3, -1, 2)], "Row({})"),
    "list subclass": Operand([(), (0, 1), (3, -1, 2)], "Stack({})"),
    "dict subclass": Operand([{}, {1: 2, 0: 1}], "Board({})"),
    "frozenset subclass": Operand([(), (0, 1)], "Group({})"),
    "contrary tuple": Operand([(), (0, 1)], "ContraryTuple({})"),
    "contrary list": Operand([(), (0, 1)], "ContraryList({})"),
    "contrary dict": Operand([{}, {1: 2, 0: 1}], "ContraryDict({})"),
    "contrary int": Operand([ContraryInt(0), ContraryInt(2)]),
    "contrary str": Operand([ContraryStr(""), ContraryStr("a")]),
}
USUAL = ["int", "str", "tuple", "none", "bool"]
"""Where there are too many operands to try every type in each place."""

ARITHMETIC = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^", "@"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "is", "in"]
FORMS = [
    *("-a", "+a", "~a", "not a", "[*a]", "{*a}", "{**a}", "f'{a}'", "f'{a!r}'", "a()", "a[::-1]"),
    *("x, y = a; r = y, x", "x, *y = a; r = y, x", "r = [x for x in a]", "r = {a: 0}", "r = {a}"),
    *(f"a {operator} b" for operator in [*ARITHMETIC, *COMPARISONS, "and", "or"]),
    *(f"r = a; r {operator}= b" for operator in ARITHMETIC),
    *("a[b]", "a[b:]", "a[:b]", "a[::b]", "del a[b]", "del a[b:]", "a[1:] = b", "a[::2] = b", "a(b)"),
    *("{a: 0, b: 1}", "a in {b}", "[a, b][::-1]", "a[b:c]", "a[b] = c", "a < b < c", "a[b:c:d]"),
]
KEYWORDS = ["key", "default", "start", "reverse", "repeat", "strict", "base", "r"]
ERRORS = [
    "IndexError",
    "KeyError",
    "ZeroDivisionError",
    "OverflowError",
    "StopIteration",
    "ValueError",
    "TypeError",
]
MOST_ROWS = 200
COMPILED, DEOPTIMIZED, REFUSED = "compiled", "deoptimized", "refused"


# Running one function


class Direct:
    """The function `case` pickles what a function gives for the arguments at an address."""

    def __init__(self, function, rows, assumptions):
        self.function = function
        with (
            patch.object(fixpoint, "LISTED_BLOCKS", 0),  # the first reason for a refusal is enough here
            patch.object(pipeline, "assembly_of", self.assembly_of),
        ):
            self.program = pipeline.compiled(self.write, {"state": [None], "arguments": rows}, assumptions)

    def write(self, user):
        code, self.returns = Context(user.unit, "case", Transfer), False
        pickler = Pickler(code)
        with code.body():
            row = load(code, user.inference.types["arguments"], code.register("addresses").load())
            with user.entering(code, self.function, "the case"):
                result = code.call(self.function, *split(row))
                pickler.dump(user.kept(code, "result", result))
            self.returns = True
        code.register("output").store(pickler.cursor.value)
        code.leave()

    def assembly_of(self, *given):
        if not self.returns:
            raise NeverReturns  # which spares LLVM most of the cases
        return codegen.assembly_of(*given)

    def run(self, rows):
        """For each row, a list of the result, or else why it was given back."""
        _image, words = self.program.image_of("arguments", rows)
        room = 1 << 20
        buffer = np.empty(2 * room, np.uint8)
        start = buffer.ctypes.data
        for row in words:
            registers = Transfer(start + room, start + 2 * room, start, start + room, row.ctypes.data)
            status = self.program.library.call("case", registers)
            yield (
                self.program.failure(status)
                if status
                else self.program.unpickled(buffer[: registers.output - start].tobytes())
            )


class NeverReturns(Exception):
    pass


def check(function, rows, widenings=1):
    """Compare compiled code with Python on some rows of arguments, and give the verdict and its reason."""
    assumptions, rows = Assumptions(overflows=6), [*rows]
    try:
        results = [*Direct(function, rows, assumptions).run(rows)]
        for _ in range(widenings):
            if failures := [r for r in results if not isinstance(r, list) and assumptions.can_drop(r)]:
                assumptions.drop(failures[0], 1)
                wider = Direct(function, rows, assumptions).run(rows)
                results = [old if isinstance(old, list) else new for old, new in zip(results, wider)]
    except NeverReturns:
        return DEOPTIMIZED, "always"
    except NotCompiled as refusal:
        assert "a fault in unmaze" not in str(refusal), refusal
        return REFUSED, str(refusal).partition(": ")[2]
    answered = [(row, result[0]) for row, result in zip(rows, results) if isinstance(result, list)]
    for row, got in answered:
        try:
            expected = function(*copy.deepcopy(row))
        except Exception as error:
            expected = error
        assert is_copy(expected, got), f"on {row!r} Python gives {expected!r}, and compiled code {got!r}"
    return COMPILED if answered else DEOPTIMIZED, "always" if len(answered) in (0, len(rows)) else "in part"


def shown(value):
    """What cannot leave compiled code is compared by its items."""
    return list(value) if isinstance(value, Iterator | MappingView) else value


@primitive(shown.__code__)
def compiled_shown(code, value, /):
    def show(case):
        if isinstance(case.type, Opaque):
            case.type.refuse("the items of {}")
        return code.call(list, case) if case.cls is AnIterator or isinstance(case.type, DictView) else case

    return cases(code, value, show)


# Listing the cases


class Case(NamedTuple):
    form: str
    """An expression, or statements that may set `r`. Its operands are `a`, `b` and so on."""
    types: tuple[str, ...]
    constant: int | None = None
    """The operand that is a global, and so known while compiling."""

    def __str__(self):
        return f"{self.form} on " + ", ".join(
            "constant " * (at == self.constant) + typ for at, typ in enumerate(self.types)
        )

    def function(self, constant=None):
        names, types = "abcd"[: len(self.types)], [TYPES[name] for name in self.types]
        sources = ["CONSTANT" if at == self.constant else name for at, name in enumerate(names)]
        is_expression = isinstance(ast.parse(self.form).body[0], ast.Expr)
        made = "".join(f"shown({name}), " for name, typ in zip(names, types) if typ.made != "{}")
        lines = [
            f"def case({', '.join(names)}):",
            *(f"    {n} = {typ.made.format(source)}" for n, typ, source in zip(names, types, sources)),
            "    r = None",
            f"    try: {'r = ' * is_expression}{self.form}; return shown(r), {made}",
            *(f"    except {error}: return {at}" for at, error in enumerate(ERRORS)),
        ]
        return loaded("\n".join(lines) + "\n", CONSTANT=copy.deepcopy(constant))["case"]

    def check(self):
        chance, columns = random.Random(str(self)), [TYPES[name].samples for name in self.types]
        if "Fraction" in self.types and re.search(r"\*\*|pow|round", self.form):  # Python would never finish
            columns = [[x for x in some if not isinstance(x, Integral) or -99 < x < 99] for some in columns]
        constant = None
        if self.constant is not None:
            constant, columns[self.constant] = chance.choice(columns[self.constant]), [None]
        rows = [*itertools.product(*columns)]
        return check(self.function(constant), chance.sample(rows, min(len(rows), MOST_ROWS)))

    def check_whole_call(self):
        """Run the case under `jit`, on a few small operands. In the last call, some are aliases."""
        chance, names = random.Random(str(self)), "abcd"[: len(self.types)]
        is_expression = isinstance(ast.parse(self.form).body[0], ast.Expr)
        parameters = ", ".join(name for at, name in enumerate(names) if at != self.constant)
        source = f"from {__name__} import FUNCTIONS, example, shown\ndef case({parameters}):\n"
        source += f"    global {names[self.constant]}\n" if self.constant is not None else ""
        source += f"    r = None; {'r = ' * is_expression}{self.form}; return shown(r)\n"
        steps = []
        for is_aliased in False, False, True:
            for name, typ in zip(names, self.types):
                first, samples = names[self.types.index(typ)], TYPES[typ].samples
                small = [at for at, x in enumerate(samples) if not isinstance(x, Real) or -99 < x < 99]
                made = first if is_aliased and first != name else f"example({typ!r}, {chance.choice(small)})"
                steps.append(f"{name} = {made}")
            steps.append(f"case({parameters})")
        verdict = transparent.compare(source, *steps)
        assert "a fault in unmaze" not in (verdict.reason or ""), verdict.reason
        return {"native": COMPILED, "python": DEOPTIMIZED, "refused": REFUSED}[verdict.engine], verdict.reason

    def is_valid(self):
        """Whether Python accepts some operands of these types. Most cases are a TypeError."""
        function = plain_function(self.form, len(self.types))
        for row in itertools.product(*(range(min(2, len(TYPES[typ].samples))) for typ in self.types)):
            with suppress(Exception):
                function(*map(example, self.types, row))
                return True
        return False


def loaded(text, **more):
    """The names that some source defines, which may use all of this file's."""
    names, file = globals() | more, "<case>"
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    with warnings.catch_warnings(action="ignore"):
        exec(compile(text, file, "exec"), names)
    return names


@cache
def plain_function(form, count):
    statement = f"r = {form}" if isinstance(ast.parse(form).body[0], ast.Expr) else f"r = None; {form}"
    return loaded(f"def case({', '.join('abcd'[:count])}): {statement}; return r")["case"]


def example(typ, at=0):
    return plain_function(TYPES[typ].made.format("a"), 1)(copy.copy(TYPES[typ].samples[at]))


FUNCTIONS = {
    f"{getattr(function, '__module__', None) or ''}.{function.__qualname__}".lstrip("."): function
    for function in IMPLEMENTATIONS
    if callable(function) and not hasattr(function, "__objclass__")
    if function not in (np.empty, np.empty_like)  # their items may be anything
}


ATTRIBUTES = {typ: dir(example(typ)) for typ in TYPES}
"""Listed now, since copying or pickling a value adds to its class, and would change a seed's cases."""


def all_operands(count, first):
    """Every type in the first two places, or if there are more, the usual ones."""
    others = [TYPES] if count == 2 else [USUAL[: 7 - count]] * (count - 1)
    return itertools.product(first, *others) if count else [()]


def at_run_time(step=1):
    """The cases whose operands all come at run time. Only every `step`-th choice of types is taken."""

    def operands(count, first=TYPES):
        return itertools.islice(all_operands(count, first), 0, None, step)

    calls = ["()", "(b)", "(b, c)", "(b, c, d)"]
    for form in FORMS:
        count = len({node.id for node in ast.walk(ast.parse(form)) if isinstance(node, ast.Name)} & {*"abcd"})
        yield from (Case(form, types) for types in operands(count))
    for typ in TYPES:
        value = example(typ)
        for name in ATTRIBUTES[typ]:
            if not callable(getattr(type(value), name, None)):
                yield Case(f"a.{name}", (typ,))
                continue
            yield Case(f"not a.{name}", (typ,))
            is_stated = getattr(type(value), name, None) in IMPLEMENTATIONS
            for count, call in enumerate(calls if is_stated else calls[:2], 1):
                rows = operands(count, [typ]) if is_stated else [(typ,) * count]
                yield from (Case(f"a.{name}{call}", types) for types in rows)
    for name in sorted(FUNCTIONS):  # some are registered in the order of a set
        if name.startswith("_operator."):  # they stand for forms that are tried above
            yield Case(f"FUNCTIONS[{name!r}](a)", ("int",))
            yield Case(
                f"FUNCTIONS[{name!r}](a, b)", ("tuple" if name.endswith(("item", "ins")) else "int", "int")
            )
            continue
        for count in range(4):
            form = f"FUNCTIONS[{name!r}]({', '.join('abc'[:count])})"
            yield from (Case(form, types) for types in operands(count))
        yield from (Case(f"FUNCTIONS[{name!r}](*a)", types) for types in operands(1))
        for keyword in KEYWORDS:
            for types in itertools.product(["tuple", "str"], [*USUAL, "function"]):
                yield Case(f"FUNCTIONS[{name!r}](a, {keyword}=b)", types)


def shuffled(seed=0, step=1):
    """Each case, and each again with a constant for one of its operands."""
    chance, plain = random.Random(seed), [*at_run_time(step)]
    for case in chance.sample(plain, len(plain)):
        yield case
        if case.types:
            yield case._replace(constant=chance.randrange(len(case.types)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("words", nargs="*", help="only the cases that mention all of these")
    parser.add_argument("--part", default="0/1", help="one of so many equal parts")
    parser.add_argument("--only", choices=["valid", "invalid"], help="by whether Python accepts the types")
    parser.add_argument("--list", choices=[COMPILED, DEOPTIMIZED, REFUSED])
    parser.add_argument("--unoptimized", action="store_true", help="skip LLVM's optimizer, to be quicker")
    parser.add_argument("--jit", action="store_true", help="run each case as a whole call")
    options = parser.parse_args()
    loader.object_code = lambda text, *_, **__: llvm.machine_code(text, not options.unoptimized)
    faulthandler.enable()
    warnings.simplefilter("ignore")
    (part, parts), tally = map(int, options.part.split("/")), Counter()
    chosen = (case for case in shuffled() if all(word in str(case) for word in options.words))
    for case in itertools.islice(chosen, part, None, parts):
        if options.only and case.is_valid() != (options.only == "valid"):
            continue
        try:
            verdict, reason = case.check_whole_call() if options.jit else case.check()
        except Exception as fault:
            verdict, reason = "DIFFERS", f"{fault!r:.400}"
        tally[verdict] += 1
        if verdict in ("DIFFERS", options.list):
            print(f"{verdict}: {case}: {reason}", flush=True)
    print(dict(tally))
