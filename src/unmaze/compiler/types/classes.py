"""What a user's class says about its instances: which methods were generated, and how they are compared.

A packed key must merge exactly the states that `__eq__` would. So the source of `__eq__` is parsed into a
list of *parts*, each an expression that it evaluates on both `self` and `other`:

    return isinstance(other, Yard) and self.at == other.at and str(self) == str(other)    ->    at, str(self)
"""

import _random
import ast
import builtins
import copy
import dataclasses
import functools
import sys
from abc import ABCMeta
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from enum import EnumType
from functools import cached_property, lru_cache
from types import FunctionType, MethodType, ModuleType
from typing import Any, Generic, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from ...errors import NotCompiled
from ..syntax.scopes import names_in, scope_of
from ..syntax.source import definition
from ..syntax.substitution import by_index, located, replaced, without_assignment
from .base import member
from .compared_parts import array_contents, as_members, contents_of_one_shape, of_one_length

IMMUTABLE_TYPE, HEAP_TYPE = 1 << 8, 1 << 9
EXTENSIBLE = (int, float, str, tuple, frozenset, list, set, dict, defaultdict)
METACLASSES = type, ABCMeta, EnumType
LOCAL = WeakValueDictionary[int, Any]()
"""The classes that stand in for those which Python makes within a whole call, and their methods."""

Part: TypeAlias = str | ast.Lambda
"""The name of an attribute, or a function of the object."""
Ranking: TypeAlias = dict[Part, bool]
"""The parts that a method such as `__lt__` compares. True means that `self`'s part must be the smaller."""


def native_base(cls: Any) -> Any:
    """The nearest base of a class that is not written in Python."""
    bases = (base for base in cls.__mro__ if base is not Generic)
    return next(
        b for b in bases if b.__flags__ & (IMMUTABLE_TYPE | HEAP_TYPE) != HEAP_TYPE or b is _random.Random
    )


def is_users_class(cls: Any) -> bool:
    return (
        isinstance(cls, type)
        and native_base(cls) in (object, *EXTENSIBLE)
        and str(cls.__module__).partition(".")[0] not in sys.stdlib_module_names
    )


def mark_as_local(cls: Any) -> Any:
    parts = [part for own in vars(cls).values() for part in [own, *functions_of(own)]]
    LOCAL.update({id(part): part for part in [cls, *parts] if part is cls or type(part) is FunctionType})
    return cls


def functions_of(thing: Any) -> list[Any]:
    """The functions within a property or a method of any kind."""
    is_wrapper = type(thing) in (staticmethod, classmethod, property, cached_property)
    return [getattr(thing, name, None) for name in ("__func__", "func", "fget", "fset") if is_wrapper]


def is_local(thing: Any) -> bool:
    parts = [thing.__self__, thing.__func__] if type(thing) is MethodType else [thing]
    return any(id(part) in LOCAL for part in parts)


def exception_fields(cls: Any) -> list[str]:
    """The attributes that an exception has outside its dict. To assign `__cause__` changes the next."""
    if not issubclass(cls, BaseException):
        return []
    own = ["value"] * issubclass(cls, StopIteration) + ["code"] * issubclass(cls, SystemExit)
    return ["args", "__context__", "__cause__", "__suppress_context__", *own]


def cached_names(cls: Any) -> set[str]:
    """The names of a class's cached properties, which an instance has only once they have been read."""
    return {name for base in cls.__mro__ for name in vars(base) if type(member(cls, name)) is cached_property}


def is_generated(function: Any) -> bool:
    """Whether `dataclass` generated this function."""
    return (
        isinstance(function, FunctionType)
        and function.__code__.co_filename in ("<string>", "<dynamic-code>")  # the latter on a worker
        and function.__code__.co_qualname.startswith("__create_fn__.")
    )


def author_of(method: Any, cls: Any) -> Any:
    """The dataclass, among a class's bases, that a generated method was made for, or None."""
    owners = (base for base in reversed(cls.__mro__) if vars(base).get(method.__name__) is method)
    return next((base for base in owners if "__dataclass_fields__" in vars(base)), None)


def compared_fields(dataclass: Any) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(dataclass) if field.compare)


def hashed_fields(dataclass: Any) -> tuple[str, ...]:
    return tuple(f.name for f in dataclasses.fields(dataclass) if (f.compare if f.hash is None else f.hash))


class Comparison(NamedTuple):
    """What an `__eq__` compares."""

    parts: tuple[Part, ...]
    others: Any = object
    """The other classes whose instances may equal an instance of this one."""
    is_for_keys: bool = False
    """Whether the parts serve only as a key, because the method has a loop or may raise in other cases."""
    strangers: tuple[Any, ...] = ()
    """The classes that the method has branches of their own for, in which it may do anything."""
    asks_class: bool = True
    """Whether the method depends on the class of `self`. If not, subclasses that share it can be equal."""


class Unrecognised(Exception):
    pass


def equality_of(cls: Any) -> Comparison | None:
    """The parts that decide `==` between two instances of exactly this class, or None if unknown."""
    method = member(cls, "__eq__")
    if is_generated(method):
        return (author := author_of(method, cls)) and Comparison(compared_fields(author), ())
    try:
        parsed = ComparisonMethod(method, cls)
        match parsed.body:  # it may leave all its work to another method
            case [
                ast.Return(
                    ast.Call(ast.Attribute(ast.Name(parsed.ours), name), [ast.Name(parsed.theirs)], [])
                )
            ]:
                parsed = ComparisonMethod(member(cls, name), cls)
                if (
                    parsed.method.__globals__ is not method.__globals__
                    or parsed.method.__closure__
                    or method.__closure__
                ):
                    raise Unrecognised
        parts = tuple(parsed.parts_of(parsed.body))
        parsed.require_compared(parts)
    except (Unrecognised, NotCompiled):
        return None
    asks_class = any(
        isinstance(n, ast.Call | ast.Attribute) and parsed.is_class(n) for n in ast.walk(parsed.node)
    )
    return Comparison(parts, parsed.others, parsed.is_for_keys, parsed.strangers, asks_class)


def peer_class(cls: Any) -> Any:
    """The furthest base whose instances `==` compares with those of this class, part by part."""
    method = member(cls, "__eq__")
    bases = [base for base in cls.__mro__[:0:-1] if member(base, "__eq__") is method]
    if not bases or not (equality := equality_of(cls)) or equality.asks_class:
        return cls
    return next((base for base in bases if equality_of(base) == equality), cls)


def ranking_of(cls: Any, name: str = "__lt__") -> Ranking | None:
    """How a method ranks two instances of exactly this class, or None unless it compares tuples of parts."""
    method = member(cls, name)
    if is_generated(method):
        author = author_of(method, cls)
        return author and dict.fromkeys(compared_fields(author), method.__name__ == "__lt__")
    with suppress(Unrecognised, NotCompiled):
        parsed = ComparisonMethod(method, cls)
        match parsed.past_class_tests(parsed.body):
            case [ast.Return(ast.Compare(left, [ast.Lt() | ast.Gt() as way], [right])), *_]:
                ranking: Ranking = {}
                for part, is_ours_first in parsed.sided(left, right):
                    ranking.setdefault(part, is_ours_first == isinstance(way, ast.Lt))
                return ranking
    return None


def is_mirrored_order(cls: Any) -> bool:
    """Whether `a > b` is sure to be `b < a`, on two instances of exactly this class."""
    greater = member(cls, "__gt__")
    if not isinstance(greater, FunctionType):
        return greater is member(native_base(cls), "__gt__")
    ours, theirs = ranking_of(cls), ranking_of(cls, "__gt__")
    if ours is None or theirs is None:
        return False
    return [*ours.items()] == [(part, not rises) for part, rises in theirs.items()]


def is_derived_order(cls: Any) -> bool:
    """Whether `total_ordering` made a class's `>`. Then unequal objects that tie are each `>` the other."""
    return member(cls, "__gt__") is vars(functools)["_gt_from_lt"] and member(cls, "__ne__") is object.__ne__


def declines_others(cls: Any) -> bool:
    """Whether a class's `<` ranks an object of another class like its own, or else gives NotImplemented."""
    method = member(cls, "__lt__")
    returns = () if is_generated(method) else ast.walk(definition(method))
    answers = [ast.unparse(node) for node in returns if isinstance(node, ast.Return)]
    return len(answers) - answers.count("return NotImplemented") < 2


def hash_reads(cls: Any) -> set[str] | None:
    """The attributes that a class's `__hash__` reads, or None if it uses the object in any other way."""
    method = member(cls, "__hash__")
    if is_generated(method):
        return {*hashed_fields(author)} if (author := author_of(method, cls)) else None
    if not isinstance(method, FunctionType) or method.__closure__ or method.__code__.co_argcount != 1:
        return None
    try:
        nodes, name = [*ast.walk(definition(method))], method.__code__.co_varnames[0]
    except NotCompiled:
        return None
    reads = [node.attr for node in nodes if isinstance(node, ast.Attribute) and is_name(node.value, name)]
    return {*reads} if len(reads) == sum(is_name(node, name) for node in nodes) else None


def hashed_parts(cls: Any) -> list[tuple[str, Any]] | None:
    """The attributes that `__hash__` hashes, or None if it does more than arithmetic that cannot fail.

    Each attribute comes with what it is converted to. So `hash((self.at, tuple(self.boxes))) ^ self.n` gives
    `at` with None, `boxes` with `tuple`, and `n` with `int`.
    """
    method = member(cls, "__hash__")
    if is_generated(method):
        author = author_of(method, cls)
        return author and [(name, None) for name in hashed_fields(author)]
    with suppress(Unrecognised, NotCompiled):
        parsed = HashMethod(method, cls, 1)
        match parsed.body:
            case [ast.Return(ast.expr() as result)]:
                return [*parsed.in_integer(result)]
    return None


def is_name(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


class MethodSource:
    """The source of a special method, whose parameters are all instances of one class."""

    def __init__(self, method: Any, cls: Any, parameters: int) -> None:
        if not isinstance(method, FunctionType) or method.__code__.co_argcount != parameters:
            raise Unrecognised
        self.method, self.cls, self.node = method, cls, definition(method)
        self.names = method.__code__.co_varnames[:parameters]
        self.ours, body = self.names[0], scope_of(self.node).body
        self.body = body[isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant) :]

    def is_class(self, node: ast.expr) -> bool:
        return any(ast.unparse(node) in (f"type({name})", f"{name}.__class__") for name in self.names)

    def resolved(self, node: ast.expr) -> Any:
        """The class, function or constant that an expression names."""
        if self.is_class(node):
            return self.cls
        if isinstance(node, ast.Constant) and callable(node.value):
            return node.value
        if isinstance(node, ast.Tuple):
            return tuple(map(self.resolved, node.elts))
        if isinstance(node, ast.Attribute) and isinstance(owner := self.resolved(node.value), ModuleType):
            return vars(owner).get(node.attr)
        cells = dict(zip(self.method.__code__.co_freevars, self.method.__closure__ or ()))
        names = vars(builtins) | self.method.__globals__
        if not isinstance(node, ast.Name) or node.id in self.names or node.id not in names | cells:
            raise Unrecognised
        return cells[node.id].cell_contents if node.id in cells else names[node.id]


class HashMethod(MethodSource):
    """The source of a `__hash__`."""

    def in_integer(self, node: ast.expr) -> Iterator[tuple[str, Any]]:
        match node:
            case ast.Attribute(ast.Name(self.ours), name):
                yield name, int
            case ast.Call(function, [whole], []) if self.resolved(function) is hash:
                yield from self.in_hashed(whole)
            case ast.BinOp(
                left, ast.Add() | ast.Sub() | ast.Mult() | ast.BitXor() | ast.BitOr() | ast.BitAnd(), right
            ):
                yield from self.in_integer(left)
                yield from self.in_integer(right)
            case ast.BinOp(left, ast.LShift() | ast.RShift() | ast.Mod(), right) if self.number(right) > 0:
                yield from self.in_integer(left)
            case _:
                self.number(node)

    def in_hashed(self, node: ast.expr) -> Iterator[tuple[str, Any]]:
        match node:
            case ast.Tuple(items):
                yield from (part for item in items for part in self.in_hashed(item))
            case ast.Attribute(ast.Name(self.ours), name):
                yield name, None
            case ast.Call(function, [ast.Attribute(ast.Name(self.ours), name)], []) if any(
                self.resolved(function) is way for way in (str, repr, tuple, frozenset)
            ):
                yield name, self.resolved(function)
            case _:
                yield from self.in_integer(node)

    def number(self, node: ast.expr) -> int:
        """The value of an integer literal, or of a name that is bound to an integer."""
        if type(number := node.value if isinstance(node, ast.Constant) else self.resolved(node)) is not int:
            raise Unrecognised
        return number


class ComparisonMethod(MethodSource):
    """The source of a method that compares two objects of one class."""

    def __init__(self, method: Any, cls: Any) -> None:
        super().__init__(method, cls, 2)
        self.theirs = self.names[1]
        self.others: Any = object
        self.strangers: tuple[Any, ...] = ()
        self.is_for_keys = self.has_parts = False
        self.counterparts = {self.ours: self.theirs}
        """For each name in scope on the side of `self`, the matching name on the side of `other`."""
        self.evaluated: list[ast.expr] = []
        """The expressions that the method evaluates outside any comparison."""
        if any(isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom) for node in ast.walk(self.node)):
            raise Unrecognised

    def parts_of(self, statements: list[ast.stmt]) -> Iterator[Part]:
        match statements:
            case [ast.Return(ast.IfExp(test, yes, no)), *_]:
                yield from self.parts_of([ast.If(test, [ast.Return(yes)], [ast.Return(no)])])
            case [ast.Return(ast.Constant(True)), *_]:
                pass
            case [ast.Return(ast.expr() as test), *_]:
                yield from self.conditions(test, True)
            case [ast.Assign(value=value) as first, *rest] if len(self.counterparts) == 1:
                self.is_for_keys, self.evaluated = True, [*self.evaluated, *getattr(value, "elts", [value])]
                yield from self.parts_of([*without_assignment(first, tuple(rest), self.names)])
            case [ast.Try(body, [_, *_] as handlers, [], []), *rest] if all(
                self.returns_false(handler.body) for handler in handlers
            ):
                self.is_for_keys = True
                yield from self.parts_of([*body, *rest])
            case [ast.If(test, yes, no), *rest] if self.returns_false([*yes, *rest]):
                yield from self.conditions(test, False)
                yield from self.parts_of([*no, *rest])
            case [ast.If(test, [ast.Return(ast.Constant(True))], no), *rest] if self.is_shortcut(test):
                yield from self.parts_of([*no, *rest])
            case [ast.If(test, yes, no), *rest] if self.returns_false([*no, *rest]):
                yield from self.conditions(test, True)
                yield from self.parts_of([*yes, *rest])
            case [ast.If(ast.UnaryOp(ast.Not(), test), yes, no), *rest] if self.tested_class(test):
                yield from self.parts_of([ast.If(test, no, yes), *rest])
            case [ast.If(test, yes, no), *rest] if classes := self.tested_class(test):
                if issubclass(self.cls, classes):
                    self.strangers += self.accepted_by([*no, *rest])
                    yield from self.parts_of([ast.If(test, [*yes, *rest], [ast.Return(ast.Constant(False))])])
                else:
                    self.strangers += (classes,)
                    yield from self.parts_of([*no, *rest])
            case [
                ast.For(
                    ast.Name(item),
                    ours,
                    [ast.If(ast.Compare(ast.Name(sought), [ast.NotIn()], [theirs]), no, [])],
                    [],
                ),
                *rest,
            ] if item == sought not in self.names and self.returns_false(no):
                yield self.within(ours, theirs)
                yield from self.parts_of(rest)
            case [ast.For() as loop, *rest] if self.only_returns_false(loop.body):
                target, source, steps = (
                    by_index(loop) if self.is_enumeration(loop) else (loop.target, loop.iter, (*loop.body,))
                )
                yield self.looped(target, source, self.parts_of([*steps, ast.Return(ast.Constant(True))]))
                yield from self.parts_of([*loop.orelse, *rest])
            case _:
                raise Unrecognised

    def is_enumeration(self, loop: ast.For) -> bool:
        match loop.target, loop.iter:
            case ast.Tuple([ast.Name(), ast.Name()]), ast.Call(function, [_], []):
                return self.refers_to(function, enumerate)
        return False

    def tested_class(self, test: ast.expr) -> Any:
        """The classes in a test such as `isinstance(other, tuple)`, or None for any other test."""
        match test:
            case ast.Call(function, [ast.Name(self.theirs), named], []) if self.refers_to(
                function, isinstance
            ):
                classes = self.resolved(named)
                is_plain = all(
                    type(cls) in METACLASSES for cls in (classes if type(classes) is tuple else [classes])
                )
                return classes if is_plain else None
        return None

    def accepted_by(self, statements: list[ast.stmt]) -> tuple[Any, ...]:
        """The classes of `other` for which some statements may give anything but False."""
        match statements:
            case [ast.If(test, _, no), *rest] if classes := self.tested_class(test):
                return classes, *self.accepted_by([*no, *rest])
        return () if self.returns_false(statements) else (object,)

    def require_compared(self, parts: tuple[Part, ...]) -> None:
        """Check that all that the method evaluates is within its parts, since only those are translated."""
        ours = [expression_of(self.ours, part) for part in parts]
        both = [*ours, *map(self.mirror_image, ours)]
        if not {*map(ast.dump, self.evaluated)} <= {ast.dump(n) for side in both for n in ast.walk(side)}:
            raise Unrecognised

    def past_class_tests(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """The statements that run for two objects of exactly this class, after any tests of their class."""
        match statements:
            case [ast.If(test, yes, no), *rest]:
                holds = not self.returns_false(yes)
                if not [*self.conditions(test, holds)]:
                    return self.past_class_tests([*(yes if holds else no), *rest])
        return statements

    def only_returns_false(self, body: list[ast.stmt]) -> bool:
        return all(
            self.returns_false([n]) for part in body for n in ast.walk(part) if isinstance(n, ast.Return)
        )

    def looped(self, target: ast.expr, source: ast.expr, inner: Iterator[Part]) -> Part:
        """One part that lists all that a loop compares. `inner` is read with the loop's names in scope."""
        counterparts, others = self.counterparts, self.others
        match target, source:
            case ast.Tuple([ast.Name(ours), ast.Name(theirs)]), ast.Call(function, [left, right], []) if (
                self.resolved(function) is zip and self.is_mirrored(left, right) and ours != theirs
            ):
                source = left
            case ast.Name(ours), ast.Call(function, [_], []) if self.refers_to(function, range):
                theirs = ours
            case ast.Name(ours), _ if not self.is_sided(source):
                theirs = ours
            case _:
                raise Unrecognised
        if {ours, theirs} & {*counterparts, *counterparts.values()} or not self.is_mirrored(
            source, self.mirror_image(source)
        ):
            raise Unrecognised
        self.is_for_keys, self.counterparts = True, counterparts | {ours: theirs}
        parts = tuple(inner)
        self.counterparts, self.others = counterparts, others
        return loop_of(self.ours, ours, source, self.is_sided(source), parts)

    def is_sided(self, node: ast.expr) -> bool:
        """Whether an expression depends on one of the two objects."""
        return any(names_in(node) & {*pair} for pair in self.counterparts.items() if len({*pair}) == 2)

    def is_shortcut(self, test: ast.expr) -> bool:
        return ast.unparse(test) in (f"{self.ours} is {self.theirs}", f"{self.theirs} is {self.ours}")

    def returns_false(self, statements: list[ast.stmt]) -> bool:
        return bool(statements) and ast.unparse(statements[0]) in ("return False", "return NotImplemented")

    def conditions(self, test: ast.expr, holds: bool) -> Iterator[Part]:
        """The parts that must be equal for the test to have the result `holds`."""
        match test:
            case ast.UnaryOp(ast.Not(), inner):
                yield from self.conditions(inner, not holds)
            case ast.BoolOp(operator, tests) if isinstance(operator, ast.And) == holds:
                for inner in tests:
                    yield from self.conditions(inner, holds)
            case ast.BoolOp(ast.Or(), [first, second]) if self.is_shortcut(first):
                yield from self.conditions(second, holds)
            case ast.Call(ast.Attribute(ast.Compare() as inner, name), [], []) if name == (
                "all" if holds else "any"
            ):
                yield self.item_by_item(inner, holds)
            case ast.Call(function, [ast.Compare() as inner], []) if self.refers_to(
                function, np.all if holds else np.any
            ):
                yield self.item_by_item(inner, holds)
            case ast.Call(function, [left, right], []) if holds and self.refers_to(function, np.array_equal):
                yield self.by_contents(left, right, array_contents)
            case ast.Call(function, [ast.Name(self.theirs) as other, ast.Constant(str(name))], []) if (
                holds and self.refers_to(function, hasattr) and self.is_equality
            ):
                self.evaluated.append(ast.Attribute(other, name, ast.Load()))
            case ast.Name(self.theirs) if holds and not any(
                hasattr(self.cls, n) for n in ("__bool__", "__len__")
            ):
                pass
            case ast.Compare(ast.Name(self.theirs), [ast.Eq() | ast.NotEq() as way], [ast.Constant(None)]):
                # This calls the method with None, which gets as far as this same test, and so gives False.
                is_plain = self.is_equality and (isinstance(way, ast.Eq) or self.cls.__ne__ is object.__ne__)
                if isinstance(way, ast.Eq) == holds or self.has_parts or self.evaluated or not is_plain:
                    raise Unrecognised
            case ast.Call(function, [ast.GeneratorExp(inner, clauses)], []) if self.resolved(function) is (
                all if holds else any
            ):
                yield from self.generated(clauses, inner, holds)
            case ast.Call() if not holds and (unwanted := self.tested_class(test)):
                if issubclass(self.cls, unwanted):
                    raise Unrecognised
                self.strangers += (unwanted,)
            case ast.Call(function, [ast.Name(self.theirs), classes], []) if holds:
                self.others = self.others and self.resolved(classes)
                if self.resolved(function) is not isinstance or not issubclass(
                    self.cls, self.resolved(classes)
                ):
                    raise Unrecognised
            case ast.Compare(ast.Name(self.theirs), [ast.Is() | ast.IsNot() as way], [ast.Constant(None)]):
                if isinstance(way, ast.Is) == holds:
                    raise Unrecognised
            case ast.Compare(left, [way], [right]) if self.is_class(left) or self.is_class(right):
                wanted = ast.Is | ast.Eq if holds else ast.IsNot | ast.NotEq
                if not isinstance(way, wanted) or self.resolved(left) is not self.resolved(right):
                    raise Unrecognised
                self.others = () if all(map(ast.unparse(test).__contains__, self.names)) else object
            case ast.Compare(left, [way], [right]) if isinstance(way, ast.Eq if holds else ast.NotEq):
                yield from (part for part, _ in self.sided(left, right))
            case _:
                raise Unrecognised

    @property
    def is_equality(self) -> bool:
        return self.method is member(self.cls, "__eq__")

    def refers_to(self, node: ast.expr, function: Any) -> bool:
        with suppress(Unrecognised):
            return self.resolved(node) is function
        return False

    def item_by_item(self, test: ast.Compare, holds: bool) -> Part:
        """The part for a test such as `(self.board == other.board).all()`."""
        if len(test.ops) > 1 or not isinstance(test.ops[0], ast.Eq if holds else ast.NotEq):
            raise Unrecognised
        return self.by_contents(test.left, test.comparators[0], contents_of_one_shape)

    def within(self, left: ast.expr, right: ast.expr) -> Part:
        """The part for a test that each item of one list is in the other."""
        return self.by_contents(left, right, as_members)

    def by_contents(self, left: ast.expr, right: ast.expr, contents: Any) -> Part:
        self.is_for_keys = True
        return applied(self.ours, contents, self.part_in(left, right)[0], left)

    def generated(self, clauses: list[ast.comprehension], test: ast.expr, holds: bool) -> Iterator[Part]:
        match clauses:
            case []:
                yield from self.conditions(test, holds)
            case [ast.comprehension(ast.Name(item), source, [])] if (
                isinstance(test, ast.Compare)
                and is_name(test.left, item)
                and item not in self.names
                and [*map(type, test.ops)] == [ast.In if holds else ast.NotIn]
            ):
                yield self.within(source, test.comparators[0])
            case [ast.comprehension(target, source, []), *deeper]:
                yield self.looped(target, source, self.generated(deeper, test, holds))
            case _:
                raise Unrecognised

    def sided(self, left: ast.expr, right: ast.expr) -> Iterator[tuple[Part, bool]]:
        """The parts that are compared, each with whether the part of `self` is on the left."""
        if isinstance(left, ast.Tuple) and isinstance(right, ast.Tuple) and len(left.elts) == len(right.elts):
            for pair in zip(left.elts, right.elts):
                yield from self.sided(*pair)
        else:
            yield self.part_in(left, right)

    def part_in(self, left: ast.expr, right: ast.expr) -> tuple[Part, bool]:
        self.has_parts = True
        if not (self.is_mirrored(left, right) or self.is_mirrored(right, left)):
            left, right = (without_getters(side, self.names, getters_of(self.cls)) for side in (left, right))
        if not (is_ours_first := self.is_mirrored(left, right)):
            left, right = right, left
        if not self.is_mirrored(left, right) or is_name(left, self.ours):
            raise Unrecognised
        is_attribute = isinstance(left, ast.Attribute) and is_name(left.value, self.ours)
        return left.attr if is_attribute else function_of(self.ours, left), is_ours_first  # type: ignore[attr-defined]

    def is_mirrored(self, left: ast.expr, right: ast.expr) -> bool:
        """Whether `right` is the expression `left`, with `other` in the place of `self`."""
        nodes, code = [*ast.walk(left)], self.method.__code__
        own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        return not (
            any(isinstance(node, ast.Lambda | ast.Starred) for node in nodes)
            or own & {*self.counterparts, *self.counterparts.values()}
            or names_in(left)
            & {*code.co_varnames, *code.co_cellvars, *self.counterparts.values()} - own - {*self.counterparts}
        ) and ast.dump(self.mirror_image(left)) == ast.dump(right)

    def mirror_image(self, expression: ast.expr) -> ast.expr:
        mirror_image = copy.deepcopy(expression)
        for node in ast.walk(mirror_image):
            if isinstance(node, ast.Name):
                node.id = self.counterparts.get(node.id, node.id)
        return mirror_image


def expression_of(name: str, part: Part) -> ast.expr:
    return ast.Attribute(ast.Name(name, ast.Load()), part, ast.Load()) if isinstance(part, str) else part.body


def getters_of(cls: Any) -> frozenset[tuple[str, str]]:
    """The uses of a class, such as `.size` or `.size()`, that only give an attribute, each with its name."""
    getters = set()
    for name in {name for base in cls.__mro__ for name in vars(base)}:
        is_property = type(method := member(cls, name)) is property
        with suppress(Unrecognised, NotCompiled):
            parsed = MethodSource(method.fget if is_property else method, cls, 1)
            match parsed.body:
                case [ast.Return(ast.Attribute(ast.Name(parsed.ours), attribute))]:
                    getters.add((name if is_property else f"{name}()", attribute))
    return frozenset(getters)


@lru_cache(1024)
def without_getters(whole: ast.expr, names: tuple[str, ...], getters: frozenset[tuple[str, str]]) -> ast.expr:
    plain = {f"{name}.{use}": expression_of(name, own) for name in names for use, own in getters}
    return replaced(whole, lambda node: plain.get(ast.unparse(node)))


@lru_cache(1024)
def applied(name: str, function: Any, part: Part, origin: ast.expr) -> ast.Lambda:
    """Build the syntax tree of `lambda name: function(part)`."""
    return function_of(
        name, located(ast.Call(ast.Constant(function), [expression_of(name, part)], []), origin)
    )


@lru_cache(1024)
def loop_of(name: str, target: str, source: ast.expr, is_own: bool, parts: tuple[Part, ...]) -> ast.Lambda:
    """Build the syntax tree of `lambda name: [(*parts,) for target in source]`."""
    load, items = ast.Load(), [expression_of(name, part) for part in parts]
    looped = ast.Call(ast.Constant(of_one_length), [source], []) if is_own else source
    clause = ast.comprehension(ast.Name(target, ast.Store()), looped, [], 0)
    return function_of(name, located(ast.ListComp(ast.Tuple(items, load), [clause]), source))


@lru_cache(1024)
def function_of(name: str, body: ast.expr) -> ast.Lambda:
    """Build `lambda name: body`. It is cached, since inference keys its facts by syntax node."""
    return ast.copy_location(
        ast.Lambda(ast.arguments([], [ast.arg(name)], None, [], [], None, []), body), body
    )
