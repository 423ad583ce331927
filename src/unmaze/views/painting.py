"""A search on a map. It has a step for each state that is taken, so that a whole map fits on a page."""

from collections.abc import Iterable

from ..errors import plural
from ..problem import Problem
from ..results import Event
from .recording import Recording, Size, record_search
from .view import View

ON_A_MAP = Size(steps=60_000, seconds=20)
TAKEN = "this state is first in the queue, and is taken"
EXPANDED = "this state is taken from the queue, and its new neighbours join the frontier"


def record_on_map(view: View, events: Iterable[Event], problem: Problem | None) -> Recording:
    """Record a search, with only the steps and the facts that a map shows."""
    news = (event for event in events if getattr(event, "kind", None) != "already seen")
    recording = record_search(view, news, ON_A_MAP, problem)
    if recording.pruning:  # its reasons need every step, and the tree
        return recording
    parents = {node.parent for node in recording.nodes}
    recording.nodes = [node._replace(name=node.label) for node in recording.nodes]  # there is no tree
    recording.steps = [
        step._replace(caption=EXPANDED if step.node in parents else TAKEN) if step.kind == "dequeue" else step
        for at, step in enumerate(recording.steps)
        if not at or step.kind not in ("enqueue", "parent link")
    ]
    if recording.cut and recording.cut.startswith("replay is cut"):
        recording.mark_as_cut()
    return recording


def saving(guided: Recording, blind: Recording) -> str:
    """The sentence that compares a whole search that has a heuristic with the one that has none."""
    with_it, without, is_cut = guided.taken, blind.taken, bool(blind.cut)
    at_least = "at least " * is_cut
    counts = f"{plural(with_it, 'state')} taken with it, and {at_least}{without:,} without"
    if with_it >= without:
        return f"The heuristic {'may save' if is_cut else 'saves'} nothing here: {counts}."
    share = 100 * (without - with_it) // without
    return f"The heuristic saves {at_least}{f'{share}%' if share else 'under 1%'}: {counts}."
