"""The functions that give a key for what an `__eq__` compares in a loop, or as NumPy arrays."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, Any

import numpy as np

from ..ir import Reason, Word
from .base import Value, primitive
from .known import concrete, known

if TYPE_CHECKING:
    from ..context import Context


def array_contents(source: Any) -> Any:
    array = np.asarray(source)
    return array.shape, tuple(array.flat)


def contents_of_one_shape(source: Any) -> Any:
    return tuple(of_one_shape(np.asarray(source)).flat)


@primitive()
def of_one_length(code: Context, items: Value, /) -> Value:
    """Guard that this list always has one length, since `__eq__` would skip the end of a longer list."""
    guard_one_size(code, code.place.node, 0, items.length(code))
    return items


@primitive()
def as_members(code: Context, items: Value, /) -> Value:
    """The keys of a list's items, as a set. If lists have one length and no repeats, a subset is equal."""
    from .objects import comparison_key
    from .sets import add, new_set

    if items.cls not in (list, tuple):
        items.type.refuse("an __eq__ that looks for each member of {}")
    keys = code.call(new_set, known(frozenset))
    with code.apart("items"):
        items.each(code, lambda item: code.call(add, keys, comparison_key(code, item)))
    guard_one_size(code, code.place.node, 0, items.length(code))
    code.guard(keys.length(code).equals(items.length(code)), Reason.SIZES)
    return keys


@primitive()
def of_one_shape(code: Context, array: Value, /) -> Value:
    """Guard that this array always has one shape, since `==` would broadcast another."""
    from .numpy_arrays import axes

    lengths = [length for length, _ in axes(concrete(code, array))]
    for at, size in enumerate([code.word(len(lengths)), *lengths]):
        guard_one_size(code, code.place.in_a_file.node, at, size)
    return array


def guard_one_size(code: Context, node: ast.AST, axis: int, size: Word) -> None:
    from .shared_memory import ZeroedMemory

    name = ZeroedMemory, ast.dump(node, include_attributes=True), axis
    first = code.constants.pools.setdefault(name, ZeroedMemory(8)).located(code)
    with code.when(first.load().equals(0)):
        first.atomic_claim(size + 1)
    code.guard(first.load().equals(size + 1), Reason.SIZES)
