"""How the searches call a user's `dominance`, and check what it gives. This code is also compiled."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Self, TypeAlias

from ..errors import InputError, plural, quoted
from ..problem import State, plain_number

Resources: TypeAlias = tuple[Any, ...]
DominanceFunction: TypeAlias = Callable[[State], tuple[Hashable, Resources]]


@dataclass(frozen=True)
class Dominance:
    """A user's `dominance`, with the number of resources that it gives for every state."""

    function: DominanceFunction
    count: int

    @classmethod
    def of(cls, function: DominanceFunction, start: State) -> Self:
        group, resources = pair_from(function(start), start)
        require_hashable(group, start)
        return cls(function, len(resources))

    def __call__(self, state: State) -> tuple[Hashable, Resources]:
        group, resources = pair_from(self.function(state), state)
        if len(resources) != self.count:
            raise InputError(
                f"dominance must give equally many resources for all states, but gives {quoted(resources)} "
                f"for {quoted(state)}, and {plural(self.count, 'resource')} for the start"
            )
        for resource in resources:
            if type(resource) is not int and not is_number(plain_number(resource)):
                raise InputError(
                    f"each resource must be a number, but dominance gives {quoted(resource)} "
                    f"for {quoted(state)}"
                )
        return group, resources

    def exactly(self, state: State) -> tuple[Hashable, Resources]:
        """The pair with Python's own numbers, since NumPy would round one to compare it with another."""
        group, resources = self(state)
        return group, tuple([it if type(it) is int else plain_number(it) for it in resources])

    def group(self, state: State) -> Hashable:
        return pair_from(self.function(state), state)[0]


def pair_from(given: Any, state: State) -> tuple[Hashable, Resources]:
    if not (isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], tuple)):
        raise InputError(
            f"dominance must give a pair of a group and a tuple of numbers, but gives {quoted(given)} "
            f"for {quoted(state)}"
        )
    return given[0], given[1]


def is_number(value: Any) -> bool:
    return isinstance(value, (int, float, Real, Decimal)) and value == value


def require_hashable(group: Any, state: State) -> None:
    try:
        hash(group)
    except TypeError:
        raise InputError(
            f"a group must be hashable, but dominance gives {quoted(group)} for {quoted(state)}"
        ) from None
