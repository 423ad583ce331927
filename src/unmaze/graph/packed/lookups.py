"""The look-ups of a table from `distances`, for a user's function that compiles. They read a plain dict."""

from typing import Any

from ...compiler.context import Context
from ...compiler.types.base import UNKNOWN, Value, implements, primitive
from ...compiler.types.known import known
from ...compiler.types.pooled import Pooled
from ...problem import State
from ..distances import Distances


@primitive()
def by_key(code: Context, table: Value, /) -> Value:
    if table.constant is not UNKNOWN:
        return known(table.constant._by_key)
    if not isinstance(table.type, Pooled):
        table.type.refuse("a look-up in {}")
    return table.type.tabulated(code, table, "(by key)", lambda distances: distances._by_key)


def key_in(table: Distances, state: State) -> Any:
    key = table.problem.key
    return state if key is None else key(state)


@implements(Distances.__getitem__.__code__)
def cost(table: Distances, state: State) -> Any:
    return by_key(table)[key_in(table, state)]


@implements(Distances.__contains__.__code__)
def is_reached(table: Distances, state: State) -> bool:
    return key_in(table, state) in by_key(table)


@implements(Distances.__len__.__code__)
def length(table: Distances) -> int:
    return len(by_key(table))
