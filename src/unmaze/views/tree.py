"""A recorded search as a still picture: the start at the top left, and a line for each leaf."""

import re
from collections import defaultdict
from itertools import accumulate

from .charts import BLUE
from .markup import Markup, svg, tag
from .pictures import LETTER
from .pruning import VERDICTS
from .recording import Recording

ROW, GAP = 19, 22
SIGNS = {
    "dead end": " ✗",
    "solution": " ◆",
    "already seen": " ↺",
    "pruned": " ⊥",
    "dominated": " □",
    "dropped": " ▽",
    "record": " ★",
}
PRUNING_LEGEND = (
    "≤ or ≥ gives a bound. ⊥ is pruned by its bound, □ is dominated, ◆ is a solution, and ★ a new record. "
    "Point at a state to read why."
)
LEGENDS = {
    "backtrack": "Backtracking, from the top down. ✗ is a dead end, and ◆ a solution.",
    "bfs": "Breadth-first search, a layer to a column. ↺ is a state already seen, and ◆ the goal.",
    "cheapest": "Cheapest first, with costs. ↺ is a way that saves nothing, and ◆ the goal.",
    "best": f"Branch and bound, from the top down. {PRUNING_LEGEND}",
    "best-first": f"Best-first search. {PRUNING_LEGEND}",
    "beam": f"Beam search, with a tree for each pass. ▽ is dropped for lack of room. {PRUNING_LEGEND}",
}
SKIPPED = {"already seen", "pruned", "dominated", "dropped"}


def tree(recording: Recording) -> Markup:
    nodes, pruning = recording.nodes, recording.pruning
    kinds: defaultdict[int, dict[str, str]] = defaultdict(
        dict
    )  # each node's kinds of step, with their captions
    for step in recording.steps:
        kinds[step.node][step.kind] = step.caption
    words = [
        node.name
        + (f" ({brief(node.cost)})" if node.cost else "")
        + (brief(pruning.bound_text(at)) if pruning else "")
        + "".join(SIGNS.get(kind, "") for kind in kinds[at])
        + (pruning.verdict_text(at, nodes) if pruning else "")
        for at, node in enumerate(nodes)
    ]
    depths, rows = layout(recording)
    widths = [0] * (max(depths, default=0) + 1)
    for depth, word in zip(depths, words):
        widths[depth] = max(widths[depth], len(word))
    lefts = [*accumulate((width * LETTER + GAP for width in widths), initial=4)]

    lit = {at for at in kinds if "solution" in kinds[at]}
    if pruning:  # only the best solution so far
        lit = {*[step.node for step in recording.steps if step.kind in ("record", "solved")][-1:]}
    for at in reversed(range(len(nodes))):
        if at in lit:
            lit.add(nodes[at].parent)
    edges, texts = {False: "", True: ""}, []
    for at, node in enumerate(nodes):
        x, y, is_skipped = lefts[depths[at]], rows[at] * ROW + 10, kinds[at].keys() & SKIPPED
        if (parent := node.parent) >= 0:
            start = lefts[depths[parent]] + len(words[parent]) * LETTER + 3
            edges[at in lit] += f"M{start:.0f} {rows[parent] * ROW + 10}H{x - 11:.0f}V{y}h8"
        look = {"opacity": "0.65"} if is_skipped else {"font_weight": "bold"} if at in lit else {}
        reasons = [f"{kind}: {why}" for kind, why in kinds[at].items() if pruning and kind in VERDICTS]
        texts.append(
            tag("text", tag("title", "\n".join([node.label, *reasons])), words[at], x=x, y=y + 4, **look)
        )
    return svg(
        lefts[-1],
        (max(rows, default=0) + 1) * ROW + 2,
        "the search tree",
        tag("path", d=edges[False], fill="none", stroke="currentColor", opacity="0.4"),
        tag("path", d=edges[True], fill="none", stroke=BLUE, stroke_width=2.5),
        texts,
        font_family="monospace",
        style="max-width:none;white-space:pre",
    )


def brief(number: str) -> str:
    """A number's text with at most three decimal places, so that it does not widen its whole column."""
    return re.sub(r"(\.\d{3})\d\d+", r"\1…", number)


def layout(recording: Recording) -> tuple[list[int], list[int]]:
    """Each node's depth and line. A first child shares its parent's line. Parents are listed first."""
    nodes = recording.nodes
    leaves = [0] * (len(nodes) + 1)  # the last item, at index -1, stands for the parent of all the starts
    for at in reversed(range(len(nodes))):
        leaves[nodes[at].parent] += leaves[at] or 1
    depths, rows, next_rows = [0] * len(nodes), [0] * len(nodes), [0] * (len(nodes) + 1)
    for at, (parent, *_) in enumerate(nodes):
        depths[at] = depths[parent] + 1 if parent >= 0 else 0
        rows[at] = next_rows[at] = next_rows[parent]
        next_rows[parent] += leaves[at] or 1
    return depths, rows
