"""A search, or a path, written down as a tree and the steps that grow it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Literal, NamedTuple

from ..errors import InputError, Stopped, plural, quoted
from ..problem import State
from ..results import Event
from .view import Places, View

MOST_LETTERS = 5_000_000
"""Of all the labels together, so that large states cannot make a page of any size."""


class Node(NamedTuple):
    parent: int
    """Its number in the list of nodes; -1 for the start."""
    label: str
    moved: Places
    """How its board differs from its parent's."""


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
    search: Literal["backtrack", "bfs", "path"]
    nodes: list[Node] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    cut: str | None = None
    """Why it ends before the search does."""
    letters: int = 0

    def add(self, state: State, parent: int = -1, before: State = None) -> int:
        view, board = self.view, self.view.board
        if parent < 0:
            self.nodes.append(Node(parent, view.text(state), board.places(state) if board else {}))
        else:
            self.nodes.append(
                Node(parent, view.label(before, state), board.moved(before, state) if board else {})
            )
        self.letters += len(self.nodes[-1].label)
        return len(self.nodes) - 1

    def is_full(self, size: Size) -> bool:
        return len(self.steps) == size.steps or self.letters > MOST_LETTERS


def record_path(view: View, path: Iterable[State], size: Size) -> Recording:
    recording, states = Recording(view, "path"), iter(path)
    before = next(states)
    recording.steps.append(Step("start", "no move is made yet", recording.add(before)))
    for parent, state in enumerate(states):
        if recording.is_full(size):
            recording.cut = f"The path is cut after {plural(parent, 'move')}."
            break
        recording.steps.append(Step("move", view.move(before, state), recording.add(state, parent, before)))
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
            recording.steps.append(Step(event.kind, view.caption(event), node))
    except Stopped as stop:
        recording.cut = f"Here the search is stopped by {stop.reason}."
    if recording.steps and recording.steps[0].kind == "enqueue":
        recording.search = "bfs"
        follow_parent_links(recording)
    return recording


class Growth:
    """Events name states, not nodes. This finds the node of each, and adds it if it is new."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.trail: list[tuple[int, Event]] = []
        """Backtracking: the path, whose last node is `here`. Breadth-first: all that were ever queued."""
        self.here = -1

    def node_of(self, event: Event) -> int:
        if not isinstance(event, Event):
            raise InputError(
                f"html takes the result of a verb, or a trace, not items such as {quoted(event)}"
            )
        is_new = event.kind in ("step in", "enqueue", "already seen")
        self.here += event.kind == "dequeue"
        if is_new and not self.recording.nodes and event.depth == 0:
            node = self.recording.add(event.state)
        elif max(self.here, 0) < len(self.trail) and self.trail[self.here][1].depth + is_new == event.depth:
            node, reached = self.trail[self.here]
            node = self.recording.add(event.state, node, reached.state) if is_new else node
        else:
            raise InputError("the events must be those of one search, from its start, with none left out")
        if event.kind == "step back":
            self.trail.pop()
        elif event.kind in ("step in", "enqueue"):
            self.trail.append((node, event))
        return node


def follow_parent_links(recording: Recording) -> None:
    kind, _, node = recording.steps[-1]
    while kind == "solution" and (node := recording.nodes[node].parent) >= 0:
        caption = (
            "back to the state that it was reached from" if node else "back at the start: a shortest path"
        )
        recording.steps.append(Step("parent link", caption, node))
