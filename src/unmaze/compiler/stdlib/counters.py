"""The methods of `Counter` and `defaultdict`."""

import ast
import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ..context import Context
from ..types.base import UNKNOWN, Value, implements, primitive
from ..types.cells import Cell
from ..types.dicts import FACTORY, Dict, delete
from ..types.factories import Lambda
from ..types.functions import AFunction
from ..types.iterators import AnIterator
from ..types.known import NONE, concrete
from . import dicts
from .inspection import is_exactly


@primitive()
def new_counter(code: Context, /) -> Value:
    return Dict(Counter).new(code)


@primitive(defaultdict)
def new_defaultdict(code: Context, factory: Value = NONE, /, *source: Value, **keywords: Value) -> Value:
    from ..frontend.calls import Closure
    from ..frontend.closures import Kept

    typ = factory.type
    if isinstance(typ, Closure) and isinstance(typ.node, ast.Lambda) and typ.is_self_contained:
        is_fresh = code.is_whole_call and typ.node in getattr(code.place.node, "args", ())
        own = is_fresh and not typ.signature.defaults and Lambda.of(code, typ.function, typ.node)
        typ = own or code.inference.once(typ.node, partial(replace, typ, parent=None))
    elif code.is_whole_call and (factory.cls is AFunction or isinstance(typ, Kept)):
        typ = Cell((code.place.node, "factory"))
    elif factory.constant is UNKNOWN or not (factory.constant is None or callable(factory.constant)):
        typ.refuse("a defaultdict whose factory is {} that depends on local names")
    table = Dict(defaultdict, factory=typ).new(code)
    if isinstance(typ, Cell):
        typ.set(code, cell := typ.new(code), factory)
        (table.word + 8 * FACTORY).store(cell.word)
    elif isinstance(typ, Lambda):
        (table.word + 8 * FACTORY).store(code.allocate(1))
    if source or keywords:
        code.call(dicts.update, table, *source, **keywords)
    return table


@primitive(defaultdict.copy, defaultdict.__copy__, Counter.copy.__code__)
def copy(code: Context, table: Value, /) -> Value:
    table = concrete(code, table)
    if not isinstance(table.type, Dict) or table.cls not in (defaultdict, Counter):
        table.type.refuse("a copy of {}")
    return Dict(table.cls, factory=table.type.factory).copy(code, table)


@implements(Counter)
def counter(source: Any = None, /, **keywords: Any) -> Any:
    counts = new_counter()
    update(counts, source, **keywords)
    return counts


def is_mapping(source: Any) -> bool:
    if is_exactly(source, AnIterator) or not isinstance(source, Mapping):
        return False
    assert is_exactly(source, dict, Counter, defaultdict)
    return True


@implements(Counter.update.__code__)
def update(self: Any, source: Any = None, /, **keywords: Any) -> None:
    add(self, source)
    add(self, keywords)


def add(self: Any, source: Any) -> None:
    assert is_exactly(self, Counter)
    if source is None:
        return
    if not is_mapping(source):
        for item in source:
            self[item] += 1
    elif self:
        for item, count in source.items():
            self[item] = count + self.get(item, 0)
    else:
        dicts.merge(self, source)


@implements(Counter.subtract.__code__)
def subtract(self: Any, source: Any, /) -> None:
    assert is_exactly(self, Counter)
    if is_mapping(source):
        for item, count in source.items():
            self[item] = self.get(item, 0) - count
    else:
        for item in source:
            self[item] -= 1


@implements(Counter.__delitem__.__code__)
def discard(self: Any, item: Any) -> None:
    if item in self:
        delete(self, item)


@implements(Counter.__missing__.__code__)
def missing(self: Any, key: Any) -> int:
    return 0


@implements(Counter.total.__code__)
def total(self: Any) -> Any:
    return sum(self.values())


@implements(Counter.most_common.__code__)
def most_common(self: Any, n: Any = None) -> Any:
    if n is None:
        return sorted(self.items(), key=lambda item: item[1], reverse=True)
    return heapq.nlargest(n, self.items(), key=lambda item: item[1])


@implements(Counter.elements.__code__)
def elements(self: Any) -> Any:
    return (item for item, count in self.items() for _ in range(count))


def positive(pairs: Any) -> Any:
    counts = new_counter()
    for item, count in pairs:
        if count > 0:
            counts[item] = count
    return counts


@implements(Counter.__pos__.__code__)
def positive_counts(self: Any) -> Any:
    return positive(self.items())


def register_operator(name: str, combined: Any, alone: Any, in_place: Any) -> None:
    """Implement an operator of `Counter`. `alone` handles an item that only the second operand has."""

    def pairs(self: Any, other: Any) -> Any:
        for item, count in self.items():
            yield item, combined(count, other[item])
        for item, count in other.items():
            if item not in self:
                yield item, alone(count)

    @implements(getattr(Counter, f"__{name}__").__code__)
    def forward(self: Any, other: Any) -> Any:
        return positive(pairs(self, other)) if isinstance(other, Counter) else NotImplemented

    @implements(getattr(Counter, f"__i{name}__").__code__)
    def changing(self: Any, other: Any) -> Any:
        in_place(self, other)
        for item in [item for item, count in self.items() if not count > 0]:
            del self[item]
        return self


def add_counts(self: Any, other: Any) -> None:
    for item, count in other.items():
        self[item] += count


def subtract_counts(self: Any, other: Any) -> None:
    for item, count in other.items():
        self[item] -= count


def raise_counts(self: Any, other: Any) -> None:
    for item, count in other.items():
        if count > self[item]:
            self[item] = count


def lower_counts(self: Any, other: Any) -> None:
    for item, count in self.items():
        if other[item] < count:
            self[item] = other[item]


register_operator("add", lambda a, b: a + b, lambda b: b, add_counts)
register_operator("sub", lambda a, b: a - b, lambda b: 0 - b, subtract_counts)
register_operator("or", lambda a, b: b if a < b else a, lambda b: b, raise_counts)
register_operator("and", lambda a, b: a if a < b else b, lambda b: 0, lower_counts)


def are_related(relation: Any, ours: Any, theirs: Any) -> bool:
    """Whether a relation holds between the counts of every item of two counters."""
    return all(relation(ours[item], theirs[item]) for counts in (ours, theirs) for item in counts)
