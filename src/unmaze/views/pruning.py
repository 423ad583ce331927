"""The recording of a search that skips states, with the reason for each step in words and numbers."""

from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError, amount, plural
from ..results import Event, PruningEvent
from .recording import OUT_OF_ORDER, Node, RecordedStep, Recording, of_nodes
from .view import rough

VERDICTS = "pruned", "dominated", "dropped", "record", "new pass"
"""The kinds of event whose reasons a terminal prints too."""
MOST_RESOURCES = 8


@dataclass
class Pruning:
    """The numbers of a recording's nodes, as `pruning.js` reads them."""

    aim: str
    bounds: list[str] = field(default_factory=list)
    values: dict[int, str] = field(default_factory=dict)
    dominators: dict[int, int] = field(default_factory=dict)
    priorities: dict[int, Any] = field(default_factory=dict)

    @property
    def sign(self) -> str:
        """The sign that stands before a bound."""
        return "≤" if self.aim == "maximize" else "≥"

    def bound_text(self, node: int) -> str:
        return f" {self.sign}{self.bounds[node]}" if self.bounds[node] else ""

    def verdict_text(self, node: int, nodes: list[Node]) -> str:
        """The text after a node in a still tree: the state that dominates it, or a solution's value."""
        if node in self.dominators:
            return f" by {nodes[self.dominators[node]].name}"
        return f" {self.values[node]}" if node in self.values else ""

    def keep_nodes(self, count: int) -> None:
        del self.bounds[count:]
        self.values, self.dominators = of_nodes(count, self.values), of_nodes(count, self.dominators)
        self.priorities = of_nodes(count, self.priorities)

    def as_data(self) -> dict[str, Any]:
        turns = sorted(self.priorities, key=self.priorities.__getitem__)
        numbers = {"bounds": self.bounds, "values": self.values, "dominators": self.dominators}
        return {"aim": self.aim, "sign": self.sign, "turns": turns, **numbers}


class PruningGrowth:
    """Grows the tree of a search whose events know their own nodes. Each pass of a beam has a new tree."""

    def __init__(self, recording: Recording, first: PruningEvent) -> None:
        self.recording, self.numbers = recording, Pruning(first._aim)
        recording.search, recording.pruning = first._search, self.numbers
        self.places: dict[object, int] = {}
        """For each of the tracer's nodes, its index in the recording."""
        self.answer: int | None = None

    def add(self, event: Event) -> None:
        if not isinstance(event, PruningEvent):
            raise InputError(OUT_OF_ORDER)
        if event.kind == "new pass":
            self.places = {}
        numbers, node = self.numbers, self.place_of(event)
        if event.value is not None:
            numbers.values[node] = amount(event.value)
        if event._dominator:
            numbers.dominators[node] = self.known(event._dominator)
        if event.kind == "enqueue":
            numbers.priorities[node] = event._priority
        if event.kind == "record" or (event.kind == "solution" and ends_at_a_goal(event)):
            self.answer = node
        self.recording.name_move(node, event.label)
        caption = reason(event) or self.recording.view.caption(event)
        self.recording.steps.append(RecordedStep(event.kind, caption, node))

    def known(self, node: object) -> int:
        if node not in self.places:
            raise InputError(OUT_OF_ORDER)
        return self.places[node]

    def place_of(self, event: PruningEvent) -> int:
        recording, parent = self.recording, event._node.parent
        if event._node not in self.places:
            above, before = (self.known(parent), parent.state) if parent else (-1, None)
            self.places[event._node] = recording.add(event.state, above, before, event.cost)
            self.numbers.bounds.append("" if event.bound is None else amount(event.bound))
        return self.places[event._node]

    def ending(self, is_whole: bool) -> list[RecordedStep]:
        """A last step that shows the answer, if the events cover the whole search."""
        last = self.recording.steps[-1]
        if not is_whole or (last.kind == "solution" and last.node != self.answer):
            return []
        if self.answer is None:
            return [RecordedStep("no solution", "nothing is left to try, so the search ends", last.node)]
        measure = "cost" if self.numbers.aim == "cost" else "value"
        caption = f"this solution is the answer, with a {measure} of {self.numbers.values[self.answer]}"
        return [RecordedStep("solved", f"nothing better is left, so {caption}", self.answer)]


def ends_at_a_goal(event: PruningEvent) -> bool:
    """Whether the search is A*, which needs no record, since its first solution is the best."""
    return event._search == "best-first" and event._aim == "cost"


def reason(event: PruningEvent) -> str | None:
    """The sentence for a step; or None if the step is one of plain backtracking."""
    measure = "cost" if event._aim == "cost" else "value"
    value, record = amount(event.value), amount(event.record)
    beam = f"the beam keeps {plural(event.width or 0, 'state')} of each layer"
    match event.kind:
        case "pruned":
            return f"{promise(event)}, which does not beat the record of {record}, so the branch is cut"
        case "dominated":
            return dominance(event, measure)
        case "record" if event.record is None:
            return f"this is the first solution, so its {measure} of {value} becomes the record"
        case "record":
            return f"this solution's {measure} of {value} beats the record of {record}, and takes its place"
        case "solution" if event.record is None:
            return f"this state is a solution, with a {measure} of {value}"
        case "solution":
            return f"this state is a solution, with a {measure} of {value}, and the record is {record}"
        case "new pass" if event.width == 1:
            return f"the first pass begins, in which {beam}"
        case "new pass":
            return f"the last pass dropped states, so a wider one begins, in which {beam}"
        case "dropped":
            return f"{beam}, and has no room left for this one{standing(event)}"
        case "kept":
            return f"the beam has room for this state, and expands it{standing(event)}"
        case "enqueue":
            return f"this state joins the queue{standing(event)}"
        case "dequeue":
            return f"this state is first in the queue, and is taken{standing(event)}"
        case "step in" if event.bound is not None:
            return f"this state is visited{standing(event)}"
    return None


def promise(event: PruningEvent) -> str:
    """What a state's bound means."""
    if event._aim == "cost":
        paid = f"costs {amount(event.cost)} so far, and " * (event.cost != event.bound)
        return f"this path {paid}will cost at least {rough(event.bound)}"
    side = "above" if event._aim == "maximize" else "below"
    return f"no solution from here has a value {side} {rough(event.bound)}"


def standing(event: PruningEvent) -> str:
    if event.bound is None:
        return ""
    return f": {promise(event)}" + (
        "" if event.record is None else f", and the record is {amount(event.record)}"
    )


def dominance(event: PruningEvent, measure: str) -> str:
    own, other = event._node, event._dominator
    compared = f"a {measure} of {amount(other.value)} against {amount(own.value)}"
    if own.resources:
        compared += f", and resources {listed(other.resources)} against {listed(own.resources)}"
    return f"an earlier state of its group is at least as good, with {compared}, so this one is skipped"


def listed(resources: tuple[Any, ...]) -> str:
    more = ["…"] * (len(resources) > MOST_RESOURCES)
    return f"({', '.join([*map(amount, resources[:MOST_RESOURCES]), *more])})"
