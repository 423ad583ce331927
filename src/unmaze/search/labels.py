"""The labels of a trace's moves. The textbook algorithms see only states, so the labels are kept here."""

from collections import deque
from collections.abc import Iterable, Iterator
from decimal import Decimal
from math import inf
from numbers import Real
from typing import Any

from ..problem import Move, state_of
from ..results import Event

ARRIVALS = "step in", "enqueue", "already seen"


class LabelledEvent(Event):
    """An `Event` that can hold a label."""

    def __repr__(self) -> str:
        return repr(Event._make(self))


class Labels:
    """Notes the moves that are offered, and gives each one's label to the event that arrives by it."""

    def __init__(self) -> None:
        self.offers: dict[int, deque[Any]] = {}
        """For each depth, the latest children that no event has arrived at yet."""

    def noted(self, children: Iterable[Any], depth: int, by_cost: bool = False) -> Iterator[Any]:
        offers = self.offers[depth] = deque()
        for child in children:
            cost = child.cost if by_cost and type(child) is Move else 1
            if not (isinstance(cost, Real | Decimal) and cost == inf):  # such a move is never taken
                offers.append(child)
            yield child

    def attached(self, event: Event) -> Event:
        offers = self.offers.get(event.depth) if event.kind in ARRIVALS else None
        for at, child in enumerate(offers or ()):
            if offers and state_of(child) is event.state:
                del offers[at]  # two moves may lead to one state
                if type(child) is Move and child.label is not None:
                    event = LabelledEvent(*event) if type(event) is Event else event
                    vars(event)["_label"] = child.label
                break
        return event
