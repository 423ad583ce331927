"""A search on a map. It has a step for each state that is taken, so that a whole map fits on a page."""

from collections.abc import Iterable
from contextlib import suppress

from ..errors import plural
from ..problem import Problem
from ..results import Event
from ..verbs import trace
from .recording import RecordedStep, Recording, Size, record_search
from .view import View

ON_A_MAP = Size(steps=60_000, seconds=20)
MOST_BYTES, STEP_BYTES, NODE_BYTES = 1_700_000, 12, 56
"""The room that one search has on a page, and about what a step and a node take besides their text."""
TAKEN = "this state is first in the queue and is taken, and its new neighbours join the frontier"
WAITING = "the search with the heuristic has ended, and the search without it goes on"


def record_on_map(view: View, problem: Problem | None, events: Iterable[Event]) -> Recording:
    """Record a search. One with a heuristic gets the search without it at its side."""
    recording = without_repeats(view, problem, events)
    if recording.pruning:  # its reasons need the tree, beside which each state is shown on the map
        return recording
    has_heuristic = any(left for _, left, _ in recording.entries.values())
    condense(recording)
    if problem and has_heuristic:
        # That search meets states that the user's own did not, and the user's functions may fail on those.
        with suppress(Exception):
            recording.beside = without_repeats(view, problem, trace(problem, "cheapest"))
            condense(recording.beside)
    if (beside := recording.beside) and not recording.cut:
        recording.tally = saving(taken(recording), taken(beside), bool(beside.cut))
        if (longer := len(beside.steps) - len(recording.steps)) > 0:
            last = recording.steps[-1]
            recording.steps += [RecordedStep("waiting", WAITING, last.node)] * (longer - 1) + [last]
    return recording


def without_repeats(view: View, problem: Problem | None, events: Iterable[Event]) -> Recording:
    news = (event for event in events if getattr(event, "kind", None) != "already seen")
    return record_search(view, news, ON_A_MAP, problem)


def condense(recording: Recording) -> None:
    """Keep only the steps and the facts that a map shows, and no more of them than a page has room for."""
    kept, room, nodes = list[RecordedStep](), MOST_BYTES, 0
    for step in recording.steps:
        if step.node == nodes:
            node = recording.nodes[nodes]
            recording.nodes[nodes] = node._replace(name=node.label)  # a map has no tree to name it in
            room -= NODE_BYTES + len(ascii(node.label + recording.labels.get(nodes, ""))) + 2 * len(node.cost)
            nodes += 1
        if not kept or step.kind not in ("enqueue", "parent link"):
            kept.append(step._replace(caption=TAKEN) if step.kind == "dequeue" else step)
            room -= STEP_BYTES
        if room < 0:
            break
    if room < 0 or (recording.cut and "cut" in recording.cut):
        recording.cut = f"replay is cut after its first {plural(len(kept), 'step')}"
    recording.steps, recording.nodes = kept, recording.nodes[:nodes]
    recording.entries = {
        node: (0, 0, state) for node, (*_, state) in recording.entries.items() if node < nodes
    }
    recording.unrounded = {}
    recording.labels = {node: label for node, label in recording.labels.items() if node < nodes}


def taken(recording: Recording) -> int:
    return sum(step.kind == "dequeue" for step in recording.steps)


def saving(with_it: int, without: int, is_cut: bool) -> str:
    at_least = "at least " * is_cut
    counts = f"{plural(with_it, 'state')} taken with it, and {at_least}{without:,} without"
    if with_it >= without:
        return f"The heuristic {'may save' if is_cut else 'saves'} nothing here: {counts}."
    share = 100 * (without - with_it) // without
    return f"The heuristic saves {at_least}{f'{share}%' if share else 'under 1%'}: {counts}."
