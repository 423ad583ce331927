"""The moves along a path, with their costs and labels.

The interpreter keeps the moves that it takes. Compiled code and checkpoints keep only copies of states, so
there the moves are found again by running `moves` along the path. That also gives Python's own states, which
share their parts as the user's code made them share.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import partial, reduce
from itertools import chain
from operator import attrgetter
from typing import Any, TypeAlias

from ..errors import InputError, quoted
from ..problem import Cost, Move, Problem, State, added, plain_number, starts_of, state_of
from ..rounding import PROMISE_SHARE, clearly_exceeds
from .copies import copied_parts

Route: TypeAlias = list[Move]
"""A path as a list of moves. The first move only holds the start."""
Match: TypeAlias = Callable[[list[Any], State], list[Any]]
"""A function that selects, from children as `moves` gave them, those that best match the wanted state."""

ATOMS = {int, bool, float, complex, str, bytes, type(None)}
DEEPEST = 8


def route_of(children: Iterable[Any]) -> Route:
    """The route through a start and then children as `moves` gave them, bare or in a `Move`."""
    return [child if type(child) is Move else Move(child) for child in children]


def path_fields(route: Route | None) -> dict[str, Any]:
    """The fields of a result that its route gives."""
    if route is None:
        return {"path": None}
    return {"path": [move.state for move in route], "_labels": [move.label for move in route[1:]]}


def prices_of(route: Route) -> list[Cost]:
    prices = [move.cost for move in route[1:]]
    return prices if ATOMS.issuperset(map(type, prices)) else [*map(plain_number, prices)]


def cost_of(route: Route) -> Cost:
    return reduce(added, prices_of(route), 0)  # `sum` rounds floats differently from the search


def is_plain(states: Sequence[State]) -> bool:
    """Whether copies are as good as these states themselves, since they hold only atoms and tuples."""
    for _ in range(DEEPEST):
        if not all(cls in ATOMS or issubclass(cls, tuple | Enum) for cls in {*map(type, states)}):
            return False
        if not (states := [*chain.from_iterable(part for part in states if isinstance(part, tuple))]):
            return True
    return False


def route_down(problem: Problem, path: Sequence[State], has_labels: bool = True) -> Route:
    """The route through copies of a tree's states, which need not be comparable. It ends at a solution."""
    if not has_labels and is_plain(path):
        return route_of(path)
    return to_a_goal(problem, replayed(problem, path, [nearest_copies], by_cost=False))


def route_along(problem: Problem, path: Sequence[State], by_cost: bool = False) -> Route:
    """The route through a graph's states, or through states with the same keys."""
    return replayed(problem, path, by_keys(problem), by_cost)


def route_to_cost(problem: Problem, path: Sequence[State], cost: Cost, has_keys: bool = True) -> Route:
    """The cheapest route through a graph's states, after checking that it reaches a goal at this cost.

    `has_keys` is false if the search has compared neither states nor keys, so that they need not allow it.
    """
    matches: list[Match] = by_keys(problem) if has_keys else [nearest_copies]
    route = to_a_goal(problem, replayed(problem, path, matches, by_cost=True))
    if clearly_exceeds(cost_of(route), cost, PROMISE_SHARE):
        raise unlike_the_search(f"the path to {quoted(route[-1].state)} costs more than {quoted(cost)}")
    return route


def by_keys(problem: Problem) -> list[Match]:
    key = problem.key

    def by_key(children: list[Any], wanted: State) -> list[Any]:
        if key is None:
            return [child for child in children if (child.state if type(child) is Move else child) == wanted]
        name = key(wanted)
        return [child for child in children if key(state_of(child)) == name]

    # An object that is equal only to itself differs from its copy, so the contents are compared next.
    return [by_key, partial(nearest_copies, key=key) if key else nearest_copies]


def nearest_copies(children: list[Any], wanted: State, key: Any = lambda state: state) -> list[Any]:
    """The children of which `wanted` is a copy, and which share the most parts with it."""
    name = key(wanted)
    distances = [copied_parts(key(state_of(child)), name) for child in children]
    least = min((far for far in distances if far is not None), default=-1)
    return [child for child, far in zip(children, distances) if far == least]


def to_a_goal(problem: Problem, route: Route) -> Route:
    """Return the route, after checking in Python that it ends at a goal."""
    if problem.goal and not problem.goal(route[-1].state):
        raise unlike_the_search(f"{quoted(route[-1].state)} is no goal")
    return route


def replayed(problem: Problem, path: Sequence[State], matches: list[Match], by_cost: bool) -> Route:
    """Find the moves along a path by calling `moves`. Of several matches, take the first or the cheapest."""
    route, source = list[Move](), list[State]()
    for wanted in path:
        moves = matching_moves(problem, source, wanted, matches)
        route.append(move := min(moves, key=attrgetter("cost")) if by_cost and len(moves) > 1 else moves[0])
        source = [move.state]
    return route


def matching_moves(problem: Problem, source: list[State], wanted: State, matches: list[Match]) -> list[Move]:
    """The best matches for `wanted`, by the first test to find any. `source` holds the parent, if any."""
    offered = [*problem.moves(source[0])] if source else starts_of(problem)
    if not source and len(offered) == 1:
        return route_of(offered)
    for match in matches:
        if fitting := match(offered, wanted):
            return route_of(fitting)
    raise unlike_the_search(
        f"moves does not lead from {quoted(source[0]) if source else 'a start'} to {quoted(wanted)}"
    )


def unlike_the_search(fact: str) -> InputError:
    return InputError(
        f"{fact}, though the search found otherwise: the functions must be pure, "
        "states with one key must have the same future, and backward must undo moves"
    )
