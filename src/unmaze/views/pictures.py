"""Still pictures of states, as SVG."""

from collections.abc import Sequence
from itertools import islice

from ..problem import State
from .markup import Markup, svg, tag
from .text import printable
from .view import CELL, View, label_text, shortened

LETTER, LINE = 7.3, 16
"""The width and height that monospaced text of size 12 takes."""
MOST_STATES, MOST_CELLS, MOST_LINES = 48, 5000, 40


def picture(view: View, state: State, pixels: int = 240, before: State = None) -> Markup:
    """A board whose cells are at least legible, with a ring on what has moved; or else the state as text."""
    if not (board := view.board):
        return card(view.text(state))
    moved = {} if before is None else board.moved(before, state)
    pieces = [
        tag(
            "g",
            board.piece(piece),
            ring() if piece in moved else None,
            transform=f"translate({cell % board.cols * CELL} {cell // board.cols * CELL})",
        )
        for piece, cell in board.places(state).items()
    ]
    longest = max(board.rows, board.cols)
    scale = min(1, max(pixels / longest, min(16, 800 / longest)) / CELL)
    return svg(board.cols * CELL, board.rows * CELL, view.text(state), board.ground(), pieces, scale=scale)


def ring() -> Markup:
    return tag("rect", x=2, y=2, width=36, height=36, rx=4, fill="none", stroke="#1a6fd4", stroke_width=4)


def card(text: str) -> Markup:
    lines = [shortened(printable(line), 100) for line in text.split("\n")]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = [f"… and {len(lines) - MOST_LINES + 1:,} more lines"]
    width, height = max(map(len, lines)) * LETTER + 16, len(lines) * LINE + 10
    frame = tag("rect", width=width, height=height, rx=5, fill_opacity="0.08")
    written = [
        tag("text", line, x=8, y=LINE * row + 1, style="white-space:pre") for row, line in enumerate(lines, 1)
    ]
    return svg(width, height, "a state", frame, written, font_family="monospace")


def gallery(
    view: View, states: Sequence[State], is_path: bool = False, labels: Sequence[object] | None = None
) -> Markup:
    """Many states side by side. Of too many, it shows the first ones, and a path's end."""
    most = min(MOST_STATES, MOST_CELLS // (view.board.rows * view.board.cols)) if view.board else MOST_STATES
    shown = [*islice(states, max(most, 1))]
    befores = [None, *shown] if is_path else [None] * len(shown)
    items: list[str] = [picture(view, state, 88, before) for state, before in zip(shown, befores)]
    for at, label in enumerate((labels or ())[: len(shown) - 1], 1):
        if label is not None:
            arrow = tag("span", f"{shortened(label_text(label), 60)} →", style="font-size:85%")
            items[at] = tag("span", arrow, items[at], style="display:flex;gap:8px;align-items:center")
    if left_out := len(states) - len(shown):
        items += [tag("span", f"… {left_out - is_path:,} more …")] * (left_out > is_path)
        items += [picture(view, states[-1], 88)] if is_path else []
    return tag("div", items, style="display:flex;flex-wrap:wrap;gap:8px;align-items:center")
