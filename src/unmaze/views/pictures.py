"""Still pictures of states, as SVG."""

from collections.abc import Sequence
from itertools import islice

from ..errors import printable_lines
from ..problem import State
from .changes import changes, cut_at
from .drawings import columns
from .maps import Map
from .markup import Markup, svg, tag
from .view import CELL, View, label_text, shortened

LETTER, LINE = 7.3, 16
"""The width and height that monospaced text of size 12 takes."""
MOST_STATES, MOST_CELLS, MOST_BYTES = 48, 5000, 300_000
WIDEST_LINE, TALLEST_CARD = 100, 400


def picture(view: View, state: State, pixels: int = 240, before: State = None) -> Markup:
    """Draw a state: as a board with legible cells and a ring on what has moved, or else as text."""
    if isinstance(view.board, Map) and not view.is_drawn:
        return on_map(view.board, [state])
    if view.is_drawn or not (board := view.board):
        return card(view.text(state), None if before is None or view.labels_add_up else view.text(before))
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


def on_map(board: Map, states: Sequence[State], is_path: bool = False) -> Markup:
    scale = min(24, 720 / max(board.rows, board.cols)) / CELL
    meaning = "a path on the map" if is_path else "states on the map"
    marks = board.marks(states, is_path)
    return svg(
        board.cols * CELL, board.rows * CELL, meaning, board.ground(), board.writing(), marks, scale=scale
    )


def ring() -> Markup:
    return tag("rect", x=2, y=2, width=36, height=36, rx=4, fill="none", stroke="#1a6fd4", stroke_width=4)


def card(text: str, before: str | None) -> Markup:
    """Draw text in a box, marking what differs from `before`. A tall drawing is scaled down, not cut."""
    text = printable_lines(text) if "\n" in text else shortened(printable_lines(text), WIDEST_LINE)
    parts = cut_at(text, [] if before is None else changes(printable_lines(before), text))
    lines: list[list[str]] = [[]]
    for at, part in enumerate(parts):
        first, *others = part.split("\n")
        lines[-1].append(tag("tspan", first, fill="#e0561f", font_weight="bold") if at % 2 else first)
        lines += [[line] for line in others]
    width, height = max(map(columns, text.split("\n"))) * LETTER + 16, len(lines) * LINE + 10
    frame = tag("rect", width=width, height=height, rx=5, fill_opacity="0.08")
    written = [
        tag("text", line, x=8, y=LINE * row + 1, style="white-space:pre") for row, line in enumerate(lines, 1)
    ]
    scale = 1 if "\n" not in text else min(1, max(0.4, TALLEST_CARD / height))
    return svg(width, height, "a state", frame, written, scale=scale, font_family="monospace")


def gallery(
    view: View, states: Sequence[State], is_path: bool = False, labels: Sequence[object] | None = None
) -> Markup:
    """Draw states side by side. If there are too many, show the first ones, and the last of a path."""
    if isinstance(view.board, Map) and not view.is_drawn:
        named = [shortened(label_text(label), 60) for label in labels or () if label is not None]
        moves = " → ".join(named[:MOST_STATES] + ["…"] * (len(named) > MOST_STATES))
        return tag("div", on_map(view.board, states, is_path), tag("div", moves, style="font-size:85%"))
    board = None if view.is_drawn else view.board
    most = min(MOST_STATES, MOST_CELLS // (board.rows * board.cols)) if board else MOST_STATES
    shown = [*islice(states, max(most, 1))]
    befores = [None, *shown] if is_path else [None] * len(shown)
    items, room = list[str](), MOST_BYTES
    for state, before in zip(shown, befores):
        items.append(picture(view, state, 88, before))
        if (room := room - len(items[-1].encode())) < 0:
            break
    del shown[len(items) :]
    for at, label in enumerate((labels or ())[: len(shown) - 1], 1):
        if label is not None:
            arrow = tag("span", f"{shortened(label_text(label), 60)} →", style="font-size:85%")
            items[at] = tag("span", arrow, items[at], style="display:flex;gap:8px;align-items:center")
    if left_out := len(states) - len(shown):
        items += [tag("span", f"… {left_out - is_path:,} more …")] * (left_out > is_path)
        items += [picture(view, states[-1], 88)] if is_path else []
    return tag("div", items, style="display:flex;flex-wrap:wrap;gap:8px;align-items:center")
