"""A self-contained HTML page that plays recordings. `player/` holds its source."""

import json
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import groupby
from operator import itemgetter
from string import Template
from typing import Any, NamedTuple

from ..errors import amount, printable_lines
from .markup import Markup, markup, tag
from .pictures import ring
from .recording import Recording, Size
from .view import CELL, Board

PAGE = Size(steps=20_000, seconds=10)
DATA_BYTES, FIGURE_BYTES = 4_800_000, 1_500_000
"""The room for the recordings and the figures, which keeps a page under 5 MB, and for the figures alone."""
NO_ROOM = "The page has no room for these figures."
SCRIPTS = (
    "moment.js",
    "state.js",
    "strip.js",
    "tree.js",
    "map.js",
    "scene.js",
    "pruning.js",
    "place.js",
    "player.js",
)


class Chapter(NamedTuple):
    """One part of a page. A page has one or more chapters, and shows one at a time."""

    title: str
    headline: str = ""
    figures: Markup | None = None
    recording: Recording | None = None
    has_answer: bool = False


class Document(str):
    """A page's text. A notebook plays it, in a frame of its own."""

    def __repr__(self) -> str:
        return f"<a page of {len(self):,} characters>"

    def _repr_html_(self) -> str:
        style = "width:100%;height:40rem;border:0"
        return str(tag("iframe", srcdoc=self, sandbox="allow-scripts", title="unmaze player", style=style))


def page(chapters: Sequence[Chapter], title: str, note: str | None = None) -> str:
    def source(name: str) -> str:
        return (files(__package__) / "player" / name).read_text("utf-8")

    figures = markup(figures_of(chapters))
    recordings, room = [chapter.recording for chapter in chapters], DATA_BYTES - len(figures.encode())
    if len(data := as_json([*map(with_beside, recordings)])) > room:
        shorten(recordings, room)
        data = as_json([*map(with_beside, recordings)])
    text = Template(source("page.html")).substitute(
        title=markup(title),
        styles=source("player.css") + source("map.css"),
        options=markup(tag("option", chapter.title) for chapter in chapters),
        headlines=markup(notice(note), (part([at], opening(chapter)) for at, chapter in enumerate(chapters))),
        figures=figures,
        data=data,
        script="\n".join(map(source, SCRIPTS)),
    )
    return Document(text)


def part(chapters: list[int], content: Markup | None) -> Markup:
    """An element that is shown only with these chapters."""
    return tag("div", content, data_chapters=" ".join(map(str, chapters)), hidden="" if chapters[0] else None)


def figures_of(chapters: Sequence[Chapter]) -> Iterator[Markup]:
    """The figures that there is room for. The chapters of one answer share theirs."""
    room = FIGURE_BYTES
    for figures, numbers in groupby(range(len(chapters)), lambda at: chapters[at].figures):
        room -= len((figures or "").encode())
        yield part([*numbers], notice(NO_ROOM) if figures and room < 0 else figures)


def opening(chapter: Chapter) -> Markup:
    recording = chapter.recording
    return markup(
        tag("p", chapter.headline), notice(recording.notice(chapter.has_answer)) if recording else None
    )


def notice(text: str | None) -> Markup | None:
    return tag("p", text, class_="notice") if text else None


def as_json(data: object) -> str:
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")  # so no text can end the script


def shorten(recordings: list[Recording | None], room: int) -> None:
    """Make the recordings fit in so many bytes, by cutting those that need more than an equal share."""
    every = [it for recording in recordings if recording for it in (recording, recording.beside) if it]
    sizes = [(len(as_json(as_data(recording))), recording) for recording in every]
    for done, (size, recording) in enumerate(sorted(sizes, key=itemgetter(0))):
        share = room // (len(every) - done)
        while size > share:
            recording.keep_nodes(int(len(recording.nodes) * 0.97 * share / size))
            size = len(as_json(as_data(recording)))
        room -= size


def with_beside(recording: Recording | None) -> dict[str, Any] | None:
    data = as_data(recording) if recording else None
    return data | {"beside": with_beside(recording.beside)} if recording and data else None


def as_data(recording: Recording) -> dict[str, Any] | None:
    """The data that `moment.js` reads. Steps share captions, and a node holds only what its move changed."""
    if not recording.steps:
        return None
    view, nodes, captions = recording.view, recording.nodes, dict[tuple[str, str], int]()
    steps = [
        [captions.setdefault((kind, printable_lines(caption)), len(captions)), node]
        for kind, caption, node in recording.steps
    ]
    turns = sorted(recording.entries.items(), key=lambda item: item[1])
    pieces = {piece for node in nodes for piece in node.moved}
    return {
        "search": recording.search,
        "labelsAddUp": view.labels_add_up,
        "board": view.board and board_data(view.board, pieces),
        "nodes": [[node.parent, node.label, *node.moved.items()] for node in nodes],
        "isDrawn": view.is_drawn,
        "moves": recording.labels,
        "names": {at: node.name for at, node in enumerate(nodes) if node.name != node.label},
        "changes": {at: node.changed for at, node in enumerate(nodes) if node.changed},
        "costs": [node.cost for node in nodes if node.cost],
        "turns": [[node, state, to_go(recording, node)] for node, (_, _, state) in turns],
        "captions": [*captions],
        "steps": steps,
        "isCut": bool(recording.cut),
        "tally": recording.tally,
        "pruning": recording.pruning and recording.pruning.as_data(),
    }


def to_go(recording: Recording, node: int) -> str:
    """The text that follows a queued node's cost: what the heuristic adds, and the sum."""
    if recording.view.is_map:  # it shows no queue
        return ""
    total, left, _ = recording.entries[node]
    if given := recording.unrounded.get(node):
        return f"+⌊{amount(given)}⌋={amount(total)}"
    return f"+{amount(left)}={amount(total)}" if left else ""


def board_data(board: Board, pieces: set[int]) -> dict[str, Any]:
    return {
        "rows": board.rows,
        "cols": board.cols,
        "cell": CELL,
        "ground": board.ground(),
        "writing": board.writing(),
        "coordinates": board.coordinates(),
        "legend": board.legend(),
        "reach": board.reach(),
        "ring": ring(),
        "pieces": {piece: board.piece(piece) for piece in pieces},
    }
