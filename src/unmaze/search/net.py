"""A net under the compiler: before compiled code takes over, it is compared with Python on a few states."""

from collections import defaultdict, deque
from collections.abc import Callable
from time import perf_counter
from typing import Any

from ..errors import NotCompiled, Quoting
from ..problem import State

SECONDS = 0.008
MOST_SAMPLES = 64


class InAnyOrder(list[State]):
    """Children from a loop over a set."""


def thinned(samples: list[State]) -> list[State]:
    return samples[:: -(-len(samples) // MOST_SAMPLES) or 1]


def compare(samples: list[State], python: Callable[[State], Any], native: Callable[[int], Any]) -> None:
    """`native` takes a sample's index, and gives None where it leaves the state to Python."""
    deadline = perf_counter() + SECONDS
    for at in sorted(range(len(samples)), key=lambda at: f"{at:08b}"[::-1]):  # any first few are spread out
        if perf_counter() > deadline:
            return
        if (got := native(at)) is not None and not is_copy(outcome(python, samples[at]), got):
            raise NotCompiled(
                f"compiled code differs from Python at the state {Quoting(200).repr(samples[at])}. "
                "That is a fault in unmaze, and not in the problem: please report it"
            )


def outcome(function: Callable[[State], Any], state: State) -> Any:
    try:
        return function(state)
    except Exception as error:
        return error


def is_copy(a: Any, b: Any) -> bool:
    """As `is_same`, with objects compared by what they hold, whatever their `__eq__` says."""
    from ..compiler.classes import cached_names, is_users_class
    from ..compiler.kinds.instances import attributes_of

    if a is not b and type(a) is type(b) and is_users_class(type(a)):
        unread = dict.fromkeys(cached_names(type(a)))
        return is_copy(*(sorted((attributes_of(thing) | unread).items()) for thing in (a, b)))
    return is_same(a, b, is_copy)


def matching(wanted: list[State], offered: list[State]) -> list[int | None]:
    """For each state, the index of one on offer that is the same and not yet taken."""
    free: dict[int, list[int]] = defaultdict(list)
    for at, state in enumerate(offered):
        free[rough_hash(state)].append(at)
    found = []
    for state in wanted:
        rivals = free[rough_hash(state)]
        found.append(next((at for at in rivals if is_same(state, offered[at])), None))
        if found[-1] is not None:
            rivals.remove(found[-1])
    return found


def rough_hash(state: State) -> int:
    """It runs no code of the user's."""
    if type(state) in (int, str):
        return hash(state)
    if type(state) in (set, frozenset):
        return sum(map(rough_hash, state))
    if isinstance(state, tuple | list):
        return hash(tuple(map(rough_hash, state)))
    return 0


def is_same(a: Any, b: Any, inner: Callable[[Any, Any], bool] | None = None) -> bool:
    """Equal in value and in type, all the way down."""
    inner = inner or is_same
    if type(b) is InAnyOrder and type(a) is list:
        return len(a) == len(b) and None not in matching(a, b)
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, dict):
        return inner([*a.items()], [*b.items()])
    if isinstance(a, set | frozenset):
        twins = {item: item for item in b}
        return len(a) == len(b) and all(item in twins and inner(item, twins[item]) for item in a)
    if type(a).__name__ == "ndarray":
        return bool(a.dtype == b.dtype and a.shape == b.shape and a.tobytes() == b.tobytes())
    if isinstance(a, tuple | list | deque):
        return len(a) == len(b) and all(map(inner, a, b))
    return repr(a) == repr(b) if isinstance(a, float | complex) else bool(a == b)
