"""A search, or a path, written down as a tree and the steps that grow it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Literal, NamedTuple

from ..errors import InputError, Stopped, plural, quoted
from ..problem import Cost, State
from ..results import Event
from ..runtime.progress import amount
from ..search.trace import CostEvent
from .view import Places, View, label_text

MOST_LETTERS = 5_000_000
"""Of all the labels together, so that large states cannot make a page of any size."""


class Node(NamedTuple):
    parent: int
    """Its number in the list of nodes; -1 for a start."""
    label: str
    moved: Places
    """How its board differs from its parent's."""
    cost: str = ""
    """Of the way to it, if costs count."""


class Step(NamedTuple):
    kind: str
    caption: str
    node: int


class Size(NamedTuple):
    """Where a recording is cut."""

    steps: int
    seconds: float


@dataclass
class Recording:
    """A repeated state is a node too, with nothing below it."""

    view: View
    search: Literal["backtrack", "bfs", "cheapest", "path"]
    nodes: list[Node] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    cut: str | None = None
    """Why it ends before the search does."""
    letters: int = 0
    entries: dict[int, tuple[Cost, Cost, int]] = field(default_factory=dict)
    """In a search by cost, each queued node's place in the queue, which ends in its state's number."""

    def add(self, state: State, parent: int = -1, before: State = None, cost: Cost | None = None) -> int:
        view, board = self.view, self.view.board
        if parent < 0:
            label, moved = view.text(state), board.places(state) if board else {}
        else:
            label, moved = view.label(before, state), board.moved(before, state) if board else {}
        self.nodes.append(Node(parent, label, moved, "" if cost is None else amount(cost)))
        self.letters += len(self.nodes[-1].label)
        return len(self.nodes) - 1

    def is_full(self, size: Size) -> bool:
        return len(self.steps) == size.steps or self.letters > MOST_LETTERS


def record_path(
    view: View,
    path: Iterable[State],
    size: Size,
    labels: Sequence[object] | None = None,
    prices: Sequence[Cost] | None = None,
) -> Recording:
    """`labels` and `prices` are those of its moves."""
    recording, states = Recording(view, "path"), iter(path)
    before = next(states)
    paid: Cost | None = None if prices is None else 0
    recording.steps.append(Step("start", "no move is made yet", recording.add(before, cost=paid)))
    for parent, state in enumerate(states):
        if recording.is_full(size):
            recording.cut = f"The path is cut after {plural(parent, 'move')}."
            break
        caption = label_text(labels[parent] if labels else None) or view.move(before, state)
        if prices and paid is not None:
            caption, paid = f"{caption}, at a cost of {amount(prices[parent])}", paid + prices[parent]
        recording.steps.append(Step("move", caption, recording.add(state, parent, before, paid)))
        recording.letters += len(caption)
        before = state
    return recording


def record_search(view: View, events: Iterable[Event], size: Size) -> Recording:
    recording, deadline = Recording(view, "backtrack"), perf_counter() + size.seconds
    growth = Growth(recording)
    try:
        for count, event in enumerate(events):
            is_full = recording.is_full(size)
            if is_full or (count and perf_counter() > deadline):
                slow = "" if is_full else f", which took {size.seconds:g} s"
                recording.cut = f"The search is cut after its first {plural(count, 'step')}{slow}."
                break
            node = growth.node_of(event)
            caption = cost_caption(event) if isinstance(event, CostEvent) else view.caption(event)
            recording.steps.append(Step(event.kind, caption, node))
    except Stopped as stop:
        recording.cut = f"Here the search is stopped by {stop.reason}."
    if recording.steps and recording.steps[0].kind == "enqueue":
        recording.search = "cheapest" if recording.entries else "bfs"
        follow_parent_links(recording)
    return recording


def cost_caption(event: CostEvent) -> str:
    cost, left = amount(event.cost), event._entry[1]
    price = f"{cost}, with at least {amount(left)} still to pay" if left else cost
    return {
        "enqueue": f"a state joins the queue, by the cheapest way to it so far: {price}",
        "already seen": f"this way costs {cost}, which saves nothing, and is dropped",
        "dequeue": f"the cheapest state is taken from the queue: {price}",
        "solution": f"it is a goal, at a cost of {cost}",
    }[event.kind]


class Growth:
    """Events name states, not nodes. This finds the node of each, and adds it if it is new."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.trail: list[tuple[int, Event]] = []
        """Backtracking: the path, whose last node is `here`. With a queue: all that were ever in it."""
        self.here = -1
        self.latest: dict[int, int] = {}
        """In a search by cost: where in the trail each state's number was last queued."""

    def node_of(self, event: Event) -> int:
        if not isinstance(event, Event):
            raise InputError(
                f"html takes the result of a verb, or a trace, not items such as {quoted(event)}"
            )
        entry = event._entry if isinstance(event, CostEvent) else None
        is_new = event.kind in ("step in", "enqueue", "already seen")
        if event.kind == "dequeue":
            self.here = self.latest.get(entry[2], len(self.trail)) if entry else self.here + 1
        is_at_top = not self.trail if event.kind == "step in" else self.here < 0
        if is_new and is_at_top and event.depth == 0:
            node = self.recording.add(event.state, cost=event.cost)
        elif max(self.here, 0) < len(self.trail) and self.trail[self.here][1].depth + is_new == event.depth:
            node, reached = self.trail[self.here]
            node = self.recording.add(event.state, node, reached.state, event.cost) if is_new else node
        else:
            raise InputError("the events must be those of one search, from its start, with none left out")
        if event.kind == "step back":
            self.trail.pop()
        elif event.kind in ("step in", "enqueue"):
            if entry:
                self.latest[entry[2]], self.recording.entries[node] = len(self.trail), entry
            self.trail.append((node, event))
        return node


def follow_parent_links(recording: Recording) -> None:
    kind, _, node = recording.steps[-1]
    end = f"back at the start: a {'cheapest' if recording.entries else 'shortest'} path"
    while kind == "solution" and (node := recording.nodes[node].parent) >= 0:
        caption = "back to the state that it was reached from" if recording.nodes[node].parent >= 0 else end
        recording.steps.append(Step("parent link", caption, node))
