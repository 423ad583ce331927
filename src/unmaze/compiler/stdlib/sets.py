"""The methods of sets.

Where two members are equal, such as 1 and True, each method keeps the one that Python keeps.
"""

from collections.abc import Callable
from typing import Any

from ..context import Context
from ..types.base import Function, Value, implements, primitive
from ..types.sets import add, are_alike, combine, discard, members, new_set
from ..types.unions import cases
from .inspection import is_exactly
from .objects import plain_set


def both(name: str) -> Callable[[Function], Function]:
    return implements(getattr(set, name), getattr(frozenset, name))


def is_set(value: Any) -> Any:
    assert not isinstance(value, (set, frozenset)) or is_exactly(value, set, frozenset)
    return is_exactly(value, set, frozenset)


@primitive()
def filled(code: Context, cls: Value, source: Value, /) -> Value:
    def fill(case: Value) -> Value:
        return case if case.cls is cls.constant is frozenset else code.call(filled_from, cls, case)

    return cases(code, plain_set(code, source), fill)


def filled_from(cls: Any, source: Any) -> Any:
    if is_set(source):
        return new_set(cls, source)
    result = new_set(cls)
    for item in source:
        add(result, item)
    return result


@implements(set)
def set_(source: Any = (), /) -> Any:
    return filled(set, source)


@implements(frozenset)
def frozenset_(source: Any = (), /) -> Any:
    return filled(frozenset, source)


@both("copy")
def copy(self: Any, /) -> Any:
    return filled(type(self), self)


@implements(set.pop)
def pop(self: Any, /) -> Any:
    if not self:
        raise KeyError
    item = list(self)[0]  # noqa: RUF015
    self.clear()
    return item


@implements(set.update)
def update(self: Any, /, *sources: Any) -> None:
    for source in sources:
        if are_alike(self, source):
            combine("add", self, source)
            continue
        for item in members(source):
            add(self, item)


@both("union")
def union(self: Any, /, *sources: Any) -> Any:
    result = new_set(type(self), self)
    update(result, *sources)
    return result


@both("intersection")
def intersection(self: Any, other: Any, /, *more: Any) -> Any:
    result = common(self, other)
    return intersection(result, *more) if more else result


def common(self: Any, other: Any) -> Any:
    if are_alike(self, other):
        result = new_set(type(self), self)
        combine("and", result, other)
        return result
    result = new_set(type(self))
    if is_set(other) and len(other) > len(self):
        update(result, (item for item in members(self) if item in other))
        return result
    for item in members(other):
        if not is_set(other) and not is_exactly(other, tuple, list, str, range):
            assert not len(result) == len(self) > 0  # some versions of Python stop reading here
        if item in self:
            add(result, item)
    return result


@implements(set.intersection_update)
def intersection_update(self: Any, /, *sources: Any) -> None:
    if len(sources) == 1 and are_alike(self, sources[0]):
        combine("and", self, sources[0])
        return
    kept = self.intersection(*sources)
    self.clear()
    self.update(kept)


@implements(set.difference_update)
def difference_update(self: Any, /, *sources: Any) -> None:
    for source in sources:
        if are_alike(self, source):
            combine("discard", self, source)
            continue
        for item in members(source):
            discard(self, item)


@both("difference")
def difference(self: Any, /, *sources: Any) -> Any:
    result = new_set(type(self), self)
    difference_update(result, *sources)
    return result


@implements(set.symmetric_difference_update)
def symmetric_difference_update(self: Any, other: Any, /) -> None:
    if are_alike(self, other):
        combine("xor", self, other)
        return
    for item in members(frozenset(other)):
        if item in self:
            discard(self, item)
        else:
            add(self, item)


@both("symmetric_difference")
def symmetric_difference(self: Any, other: Any, /) -> Any:
    others = frozenset(other)  # Python reads the other operand first
    result = new_set(type(self), self)
    symmetric_difference_update(result, others)
    return result


@both("issubset")
def issubset(self: Any, other: Any, /) -> Any:
    # How much Python reads of any other iterable depends on its version.
    assert is_set(other) or is_exactly(other, tuple, list, str, range, dict)
    return self <= (other if is_set(other) else set(other))


@both("issuperset")
def issuperset(self: Any, other: Any, /) -> Any:
    return self >= other if is_set(other) else all(item in self for item in other)


@both("isdisjoint")
def isdisjoint(self: Any, other: Any, /) -> bool:
    if are_alike(self, other):
        return not common(self, other)
    if is_set(other) and len(other) > len(self):
        return not any(item in other for item in members(self))
    return not any(item in self for item in members(other))


def register_operator(name: str, method: Any, in_place: Any) -> None:
    @both(f"__{name}__")
    def forward(self: Any, other: Any, /) -> Any:
        return method(self, other) if is_set(other) else NotImplemented

    @both(f"__r{name}__")
    def reflected(self: Any, other: Any, /) -> Any:
        return method(other, self) if is_set(other) else NotImplemented

    @implements(getattr(set, f"__i{name}__"))
    def changing(self: Any, other: Any, /) -> Any:
        if not is_set(other):
            return NotImplemented
        in_place(self, other)
        return self


register_operator("or", union, update)
register_operator("and", intersection, intersection_update)
register_operator("sub", difference, difference_update)
register_operator("xor", symmetric_difference, symmetric_difference_update)
