"""A problem: where to start, what can follow a state, and when to stop."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from decimal import Decimal
from math import inf
from numbers import Rational
from typing import Any, NamedTuple, NoReturn, TypeAlias

from .errors import InputError, listed, quoted

State: TypeAlias = Any
Cost: TypeAlias = Any
"""An `int`, a `float`, a `Fraction` or a `Decimal`."""
Moves: TypeAlias = Callable[[State], Iterable[State]]
NOT_GIVEN: Any = object()


class Move(NamedTuple):
    """A next state with a cost and a label. A bare state costs 1. No search depends on the label.

    >>> from unmaze import Move, Problem, cheapest
    >>> def moves(stop):
    ...     yield Move(stop + 1, cost=2, label="walk")
    ...     yield Move(stop + 3, cost=5, label="bus")
    >>> result = cheapest(Problem(0, moves, goal=lambda stop: stop == 3))
    >>> result.cost, result.labels
    (5, ['bus'])
    """

    state: State
    cost: Cost = 1
    label: Any = None


def refuse_subclass(cls: type) -> NoReturn:
    raise TypeError("Move cannot have subclasses: put what else a move has in its label")


Move.__init_subclass__ = classmethod(refuse_subclass)  # type: ignore[method-assign, assignment]


class Problem:
    """A search problem, in plain Python.

    `moves(state)` yields or returns the next states, or a `Move` for each, and `goal(state)` says whether a
    state is a solution. `key(state)` names the states that graph search treats as one. All three must
    be pure: the same state gives the same result, and nothing else happens. Give `starts` in place of
    `start` to search from several states.

    >>> from unmaze import Problem, solutions
    >>> words = Problem("", lambda word: [word + "a", word + "b"], goal=lambda word: len(word) == 2)
    >>> list(solutions(words))
    ['aa', 'ab', 'ba', 'bb']
    """

    _other_starts: tuple[State, ...] = ()

    def __init__(
        self,
        start: State = NOT_GIVEN,
        moves: Moves = NOT_GIVEN,
        goal: Callable[[State], object] | None = None,
        *,
        key: Callable[[State], Hashable] | None = None,
        starts: Iterable[State] | None = None,
    ) -> None:
        if moves is NOT_GIVEN:
            raise TypeError("Problem() needs moves")
        for name, function in ("moves", moves), ("goal", goal), ("key", key):
            require_function(name, function, is_optional=name != "moves")
        if (start is NOT_GIVEN) == (starts is None):
            raise InputError("a Problem needs either a start or starts, and not both")
        if starts is not None:
            if isinstance(starts, str) or not (states := listed("starts", starts, "a collection of states")):
                raise InputError(f"starts must be a collection of at least one state, not {quoted(starts)}")
            start, self._other_starts = states[0], tuple(states[1:])
        self.start = start
        self.moves = moves
        self.goal = goal
        self.key = key

    def __repr__(self) -> str:
        start = f"starts={quoted(starts_of(self))}" if self._other_starts else f"start={quoted(self.start)}"
        return f"Problem({start}, moves={getattr(self.moves, '__name__', '...')})"


def require_function(name: str, function: object, is_optional: bool = True) -> None:
    if not (callable(function) or (function is None and is_optional)):
        raise InputError(f"{name} must be a function of a state, not {quoted(function)}")


def starts_of(problem: Problem) -> list[State]:
    return [problem.start, *problem._other_starts]


def state_of(child: Any) -> State:
    return child.state if type(child) is Move else child


def remembered(name: Any) -> Any:
    """Return a state or a key unchanged, after checking that it is hashable."""
    try:
        hash(name)
    except TypeError:
        raise InputError(
            f"this search must remember states, and {quoted(name)} is not hashable: "
            "use tuples, or give a key that returns one"
        ) from None
    return name


def plain_number(value: Any) -> Any:
    """The Python number that a NumPy scalar stands for. Any other value is left as it is."""
    return value.item() if type(value).__module__ == "numpy" and getattr(value, "ndim", 1) == 0 else value


def price_of(state: State, move: Move) -> Cost:
    """The cost of a move from this state, or None if it is infinite, which forbids the move.

    This function, `priced` and `added` are also compiled, together with the user's code.
    """
    cost = plain_number(move.cost)
    if not (isinstance(cost, (int, float, Rational, Decimal)) and cost == cost and cost >= 0):  # type: ignore[operator]
        raise InputError(bad_cost(state, move))
    return None if isinstance(cost, (float, Decimal)) and cost == inf else cost


def priced(moves: Moves, state: State) -> Iterator[tuple[State, Cost]]:
    """Each child that can be reached, with the cost of its move."""
    for move in moves(state):
        if type(move) is not Move:
            yield move, 1
        elif (price := price_of(state, move)) is not None:
            yield move.state, price


def added(paid: Cost, price: Cost) -> Cost:
    try:
        return paid + price
    except TypeError:
        raise InputError(
            f"the costs {quoted(paid)} and {quoted(price)} cannot be added: use one type"
        ) from None


def bad_cost(state: State, move: Move) -> str:
    label = "" if move.label is None else f" ({quoted(move.label)})"
    return (
        f"a cost must be an int, a float, a Fraction or a Decimal, 0 or more, "
        f"but the move from {quoted(state)} to {quoted(move.state)}{label} costs {quoted(move.cost)}"
    )
