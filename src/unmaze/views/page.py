"""One page that plays recordings, and needs nothing else. `player/` holds its source."""

import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

from ..runtime.progress import amount
from .markup import Markup, markup, tag
from .pictures import ring
from .recording import Recording, Size
from .text import printable_lines
from .view import CELL, Board

PAGE = Size(steps=20_000, seconds=10)
SCRIPTS = "moment.js", "board.js", "tree.js", "player.js"


class Chapter(NamedTuple):
    """A page has one or more, and shows one at a time."""

    title: str
    headline: str = ""
    figures: Markup | None = None
    recording: Recording | None = None


class Document(str):
    """A page's text. A notebook plays it, in a frame of its own."""

    def __repr__(self) -> str:
        return f"<a page of {len(self):,} characters>"

    def _repr_html_(self) -> str:
        style = "width:100%;height:46rem;border:0"
        return str(tag("iframe", srcdoc=self, sandbox="allow-scripts", title="unmaze player", style=style))


def page(chapters: Sequence[Chapter], title: str, note: str | None = None) -> str:
    def source(name: str) -> str:
        return (files(__package__) / "player" / name).read_text("utf-8")

    data = [chapter.recording and as_data(chapter.recording) for chapter in chapters]
    text = Template(source("page.html")).substitute(
        title=markup(title),
        styles=source("player.css"),
        options=markup(tag("option", chapter.title) for chapter in chapters),
        headlines=markup(notice(note), (part(at, opening(chapter)) for at, chapter in enumerate(chapters))),
        figures=markup(part(at, chapter.figures) for at, chapter in enumerate(chapters)),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),  # so nothing can end the script
        script="\n".join(map(source, SCRIPTS)),
    )
    return Document(text)


def part(chapter: int, content: Markup | None) -> Markup:
    return tag("div", content, data_chapter=chapter, hidden="" if chapter else None)


def opening(chapter: Chapter) -> Markup:
    return markup(tag("p", chapter.headline), notice(chapter.recording.cut) if chapter.recording else None)


def notice(text: str | None) -> Markup | None:
    return tag("p", text, class_="notice") if text else None


def as_data(recording: Recording) -> dict[str, Any] | None:
    """What `moment.js` reads. Steps share their captions, and a node holds only what its move changed."""
    if not recording.steps:
        return None
    view, captions = recording.view, dict[tuple[str, str], int]()
    steps = [
        [captions.setdefault((kind, printable_lines(caption)), len(captions)), node]
        for kind, caption, node in recording.steps
    ]
    turns = sorted(recording.entries.items(), key=lambda item: item[1])
    pieces = {piece for node in recording.nodes for piece in node.moved}
    return {
        "search": recording.search,
        "labelsAddUp": view.labels_add_up,
        "board": view.board and board_data(view.board, pieces),
        "nodes": [
            [parent, printable_lines(label), *moved.items()] for parent, label, moved, _ in recording.nodes
        ],
        "costs": [node.cost for node in recording.nodes if node.cost],
        "turns": [[node, state, amount(left) if left else ""] for node, (_, left, state) in turns],
        "captions": [*captions],
        "steps": steps,
    }


def board_data(board: Board, pieces: set[int]) -> dict[str, Any]:
    return {
        "rows": board.rows,
        "cols": board.cols,
        "cell": CELL,
        "ground": board.ground(),
        "reach": board.reach(),
        "ring": ring(),
        "pieces": {piece: board.piece(piece) for piece in pieces},
    }
