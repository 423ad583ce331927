"""A search, or a path, written down as a tree and the steps that grow it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ..errors import InputError, amount, plural, printable, printable_lines, quoted
from ..problem import Cost, Problem, State
from ..results import CostEvent, Event, PruningEvent, Stopped
from .changes import LONGEST_NAME, Spans, changes, name_of
from .view import Places, View, label_text, rough, shortened

if TYPE_CHECKING:
    from .pruning import Pruning, PruningGrowth

OUT_OF_ORDER = "the events must be those of one search, from its start, with none left out"
PRUNING_KINDS = "pruned", "dominated", "dropped", "kept", "record", "new pass"
PRUNING_STEPS = 20_000
"""The limit for a search that skips states, which has a tree even on a map."""
QUEUE_CAPTIONS = {
    "enqueue": "this state is new, and joins the back of the queue",
    "already seen": "this state was met before, and is dropped",
    "dequeue": "this state has waited longest, and is taken from the queue",
    "solution": "a goal has come off the queue, so the search ends",
}


class Unreplayable(Exception):
    """A replay has met an error, its `__cause__`, at a state that the real search did not need."""


class Node(NamedTuple):
    """A node of a recorded tree."""

    parent: int
    """The parent's index in the list of nodes, or -1 for a start."""
    label: str
    name: str
    """A short one-line name, which the tree shows."""
    changed: Spans
    """The spans in which the label differs from the parent's."""
    moved: Places
    """The pieces that the move to this node has placed; for a start, all the pieces."""
    cost: str = ""
    """The cost of the path to this node, if costs count."""


class RecordedStep(NamedTuple):
    """One step of a recording: what happened, and at which node."""

    kind: str
    caption: str
    node: int


class Size(NamedTuple):
    """The limits at which a recording is cut short."""

    steps: int
    seconds: float
    letters: int = 5_000_000
    """The most characters in all the labels together, so that large states cannot fill the memory."""


@dataclass
class Recording:
    """The tree and the steps of a search or a path. A state that is met again gets a new node."""

    view: View
    search: Literal["backtrack", "bfs", "cheapest", "path", "solutions", "best", "best-first", "beam"]
    nodes: list[Node] = field(default_factory=list)
    steps: list[RecordedStep] = field(default_factory=list)
    cut: str | None = None
    """The reason that the recording ends before the search does, if it does."""
    letters: int = 0
    entries: dict[int, tuple[Cost, Cost, int]] = field(default_factory=dict)
    """In a search by cost, each queued node's entry: its estimate, the cost left, and its state's number."""
    unrounded: dict[int, float] = field(default_factory=dict)
    """For a queued node, the heuristic's own value, if the search has rounded it down."""
    beside: "Recording | None" = None
    """For a search by cost, a breadth-first search of the same problem, to show beside it."""
    tally: str = ""
    """A line that compares how many states each search has taken from its queue."""
    labels: dict[int, str] = field(default_factory=dict)
    """The label of the move to each node, where it has one."""
    pruning: "Pruning | None" = None
    """For a search that skips states, the numbers that say why."""
    caveat: str = ""
    """How this search differs from the one that gave the answer, if a reader must know."""

    def add(self, state: State, parent: int = -1, before: State = None, cost: Cost | None = None) -> int:
        view, board = self.view, self.view.board
        if parent < 0:
            label, moved = view.text(state), board.places(state) if board else {}
        else:
            label, moved = view.label(before, state), board.moved(before, state) if board else {}
        label = printable_lines(label)
        is_compared = parent >= 0 and not board and not view.labels_add_up
        changed = changes(self.nodes[parent].label, label) if is_compared else []
        price = "" if cost is None else amount(cost)
        self.nodes.append(Node(parent, label, name_of(label, changed), changed, moved, price))
        self.letters += len(label)
        return len(self.nodes) - 1

    def name_move(self, at: int, label: object) -> None:
        """Give a node its move's label, which joins its name in the tree."""
        if text := printable(label_text(label)):
            node, short = self.nodes[at], shortened(text, LONGEST_NAME)
            self.labels[at] = text
            self.nodes[at] = node._replace(name=short if "\n" in node.label else f"{short}: {node.name}")
            self.letters += len(text)

    @property
    def taken(self) -> int:
        """The number of states that are taken from the queue."""
        return sum(step.kind == "dequeue" for step in self.steps)

    @property
    def has_heuristic(self) -> bool:
        return bool(self.unrounded) or any(left for _, left, _ in self.entries.values())

    def mark_as_cut(self, why: str = "") -> None:
        count = len(self.steps)
        kept = plural(max(count - 1, 0), "move") if self.search == "path" else plural(count, "step")
        self.cut = f"replay is cut after its first {kept}{why}"

    def keep_nodes(self, count: int) -> None:
        """Cut the recording down to its first `count` nodes, and the steps that need no others."""
        # On a map, the step that takes a state also shows all its children.
        incomplete = ("dequeue", self.nodes[count].parent) if self.view.is_map else None
        self.steps = [*takewhile(lambda it: it.node < count and (it.kind, it.node) != incomplete, self.steps)]
        del self.nodes[count:]
        self.entries, self.labels = of_nodes(count, self.entries), of_nodes(count, self.labels)
        if self.pruning:
            self.pruning.keep_nodes(count)
        self.mark_as_cut()

    def is_full(self, size: Size) -> bool:
        return len(self.steps) == size.steps or self.letters > size.letters

    def notice(self, has_answer: bool = False) -> str | None:
        cut = self.cut and (
            f"The answer is whole: only the {self.cut}." if has_answer else f"The {self.cut}."
        )
        return " ".join(filter(None, [self.caveat, cut])) or None


def of_nodes(count: int, by_node: dict[int, Any]) -> dict[int, Any]:
    """The items for the first `count` nodes."""
    return {node: value for node, value in by_node.items() if node < count}


def record_solutions(view: View, solutions: Sequence[State], which: str) -> Recording:
    """Record a step for each solution. `which` names them all, as in "the first 24"."""
    recording = Recording(view, "solutions")
    for number, solution in enumerate(solutions, 1):
        recording.steps.append(
            RecordedStep("solution", f"number {number} of {which}", recording.add(solution))
        )
    return recording


def record_path(
    view: View,
    path: Iterable[State],
    size: Size,
    labels: Sequence[object] | None = None,
    prices: Sequence[Cost] | None = None,
    ending: str | None = None,
) -> Recording:
    """Record a path, with its moves' `labels` and `prices`. `ending` describes an end that is no goal."""
    recording, states = Recording(view, "path"), iter(path)
    before = next(states)
    paid: Cost | None = None if prices is None else 0
    recording.steps.append(RecordedStep("start", "no move is made yet", recording.add(before, cost=paid)))
    for parent, state in enumerate(states):
        if recording.is_full(size):
            recording.mark_as_cut()
            return recording
        caption = label_text(labels[parent] if labels else None) or view.move(before, state)
        if prices and paid is not None:
            caption, paid = f"{caption}, at a cost of {amount(prices[parent])}", paid + prices[parent]
        recording.steps.append(RecordedStep("move", caption, recording.add(state, parent, before, paid)))
        recording.name_move(parent + 1, labels[parent] if labels else None)
        before = state
    _, caption, moves = recording.steps[-1]
    solved = f"{ending or view.solved}, in {plural(moves, 'move')}"
    recording.steps[-1] = RecordedStep("solved", f"{caption}: {solved}" if moves else solved, moves)
    return recording


def record_search(
    view: View, events: Iterable[Event], size: Size, problem: Problem | None = None
) -> Recording:
    """Record a search. Give `problem` only if the events are known to cover its whole search."""
    recording, deadline = Recording(view, "backtrack"), perf_counter() + size.seconds
    growth: Growth | PruningGrowth = Growth(recording)
    try:
        for count, event in enumerate(events):
            if not count and isinstance(event, PruningEvent):
                from . import pruning

                growth = pruning.PruningGrowth(recording, event)
                size = size._replace(steps=min(size.steps, PRUNING_STEPS))
            is_full = recording.is_full(size)
            if is_full or (count and perf_counter() > deadline):
                recording.mark_as_cut("" if is_full else f", which took {size.seconds:g} s")
                break
            growth.add(event)
    except Stopped as stop:
        recording.cut = f"replay ends where the search is stopped by {stop.reason}"
    except Unreplayable as error:
        recording.cut = f"replay ends where one of your functions raises {quoted(error.__cause__)}"
    if not isinstance(growth, Growth):
        recording.steps += growth.ending(is_whole=problem is not None and not recording.cut)
    elif recording.steps and recording.steps[0].kind == "enqueue":
        recording.search = "cheapest" if recording.entries else "bfs"
        if recording.steps[-1].kind == "solution":
            recording.steps += parent_links(recording)
        elif not recording.cut and not growth.waiting:
            recording.steps.append(
                RecordedStep("queue empty", why_it_ends(problem), growth.trail[growth.here][0])
            )
    return recording


class Growth:
    """Grows a recording's tree. Events name only states, so this finds or adds the node of each."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.trail: list[tuple[int, Event]] = []
        """In backtracking, the current path, ending at `here`. With a queue, every node ever queued."""
        self.here = -1
        self.latest: dict[int, int] = {}
        """For each state's number, the index in `trail` at which it was last queued."""
        self.waiting: set[int] = set()
        """The numbers of the states in the queue."""

    def add(self, event: Event) -> None:
        if not isinstance(event, Event):
            raise InputError(
                f"html takes the result of a verb, or a trace, not items such as {quoted(event)}"
            )
        if event.kind in PRUNING_KINDS:
            raise InputError(OUT_OF_ORDER)
        entry = event._entry if isinstance(event, CostEvent) else None
        if event.kind == "dequeue":
            number = entry[2] if entry else self.here + 1
            self.here = self.latest.get(number, len(self.trail))
            self.waiting.discard(number)
        node = self.node_of(event)
        self.recording.name_move(node, event.label)
        self.recording.steps.append(RecordedStep(event.kind, self.caption(event), node))
        if event.kind == "enqueue":
            number = entry[2] if entry else len(self.trail)
            self.latest[number] = len(self.trail)
            self.waiting.add(number)
            if entry:
                self.recording.entries[node] = entry
            if isinstance(event, CostEvent) and event._unrounded:
                self.recording.unrounded[node] = event._unrounded
        if event.kind == "step back":
            self.trail.pop()
        elif event.kind in ("step in", "enqueue"):
            self.trail.append((node, event))

    def node_of(self, event: Event) -> int:
        is_new = event.kind in ("step in", "enqueue", "already seen")
        is_at_top = not self.trail if event.kind == "step in" else self.here < 0
        if is_new and is_at_top and event.depth == 0:
            return self.recording.add(event.state, cost=event.cost)
        if max(self.here, 0) < len(self.trail) and self.trail[self.here][1].depth + is_new == event.depth:
            node, reached = self.trail[self.here]
            return self.recording.add(event.state, node, reached.state, event.cost) if is_new else node
        raise InputError(OUT_OF_ORDER)

    def caption(self, event: Event) -> str:
        view = self.recording.view
        if not self.latest and event.kind != "enqueue":
            return view.caption(event)
        if event.kind == "enqueue" and not event.depth:
            return "the search begins with this state in the queue"
        if isinstance(event, CostEvent):
            caption = cost_caption(event, event._entry[2] in self.latest)
        else:
            caption = QUEUE_CAPTIONS[event.kind]
        if view.board and event.depth and event.label is None and event.kind in ("enqueue", "already seen"):
            return f"{view.move(self.trail[self.here][1].state, event.state)}: {caption}"
        return caption


def cost_caption(event: CostEvent, is_known: bool) -> str:
    cost, left = amount(event.cost), event._unrounded or event._entry[1]
    price = f"at a cost of {cost}" + (f", with at least {rough(left)} to go" if left else "")
    price += f", which the queue counts as {amount(event._entry[1])}" if event._unrounded else ""
    joins = "is queued anew by a cheaper way" if is_known else "joins the queue"
    return {
        "enqueue": f"this state {joins}, {price}",
        "already seen": f"this way to a state met before costs {cost}, saves nothing, and is dropped",
        "dequeue": f"this state is first in the queue, and is taken, {price}",
        "solution": f"{QUEUE_CAPTIONS['solution']}, {price}",
    }[event.kind]


def parent_links(recording: Recording) -> list[RecordedStep]:
    goal = node = recording.steps[-1].node
    steps = []
    while (node := recording.nodes[node].parent) >= 0:
        steps.append(RecordedStep("parent link", "the way back from the goal leads through this state", node))
    if steps:
        cost = recording.nodes[goal].cost
        path = (
            f"a cheapest path, at a cost of {cost}"
            if cost
            else f"a shortest path, of {plural(len(steps), 'move')}"
        )
        steps[-1] = steps[-1]._replace(caption="the way back from the goal ends here, at the start")
        steps.append(RecordedStep("solved", f"the parent links, read from the start, are {path}", goal))
    return steps


def why_it_ends(problem: Problem | None) -> str:
    if problem is None:
        return "the queue is empty, and the steps end here"
    why = "no goal can be reached" if problem.goal else "every state that can be reached has been taken"
    return f"the queue is empty, so the search ends: {why}"
