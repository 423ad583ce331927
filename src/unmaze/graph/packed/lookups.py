"""The look-ups of a table from `distances`, for a user's function that compiles. They read a plain dict."""

from typing import Any

from ...compiler.kinds.base import implements
from ...problem import State
from ..distances import Distances


def key_in(table: Distances, state: State) -> Any:
    key = table.problem.key
    return state if key is None else key(state)


@implements(Distances.__getitem__.__code__)
def cost(table: Distances, state: State) -> Any:
    return table._by_key[key_in(table, state)]


@implements(Distances.__contains__.__code__)
def is_reached(table: Distances, state: State) -> bool:
    return key_in(table, state) in table._by_key


@implements(Distances.__len__.__code__)
def length(table: Distances) -> int:
    return len(table._by_key)
