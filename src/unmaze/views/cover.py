"""Exact covers as text."""

from ..errors import plural, printable
from ..puzzles.cover.branching import Open
from ..puzzles.cover.model import Chosen, Cover
from ..results import Event
from .view import LONGEST_LABEL, View, shortened

OPEN_CAPTIONS = {
    "step in": "the same solution, to see if more options can join it",
    "dead end": "no more options can join it",
}


def names(cover: Cover, chosen: Chosen) -> list[str]:
    """Each option's name; or, if it has none, the option as a `.dlx` file has it."""
    if cover._names is not None:
        return [*map(str, chosen)]
    options = (cover._table.written(index) for index in cover._indices(chosen))
    return [
        " ".join(f"{item}" if colour is None else f"{item}:{colour}" for item, colour in option)
        for option in options
    ]


def solution(cover: Cover, chosen: Chosen) -> str:
    return "\n".join(map(printable, names(cover, chosen)))


class CoverView(View):
    """The view of an exact cover problem, which shows a state as its chosen options."""

    labels_add_up = True

    def __init__(self, cover: Cover) -> None:
        self.cover, self.title = cover, f"Exact cover with {plural(cover._table.option_count, 'option')}"

    def text(self, state: Chosen) -> str:
        return solution(self.cover, state) if state else "nothing chosen"

    def label(self, before: Chosen, after: Chosen) -> str:
        return shortened(solution(self.cover, tuple(set(after) - set(before))), LONGEST_LABEL)

    def caption(self, event: Event) -> str:
        if isinstance(event.state, Open) and event.kind in OPEN_CAPTIONS:
            return OPEN_CAPTIONS[event.kind]
        if event.kind == "dead end" and self.cover._is_other_image(event.state):
            return "every primary item is covered, but a symmetric solution stands for this one"
        lack = "too few options" if self.cover._table.times else "no option"
        captions = {
            "step in": "an option is chosen, for the item that has the fewest"
            if event.state
            else "the start",
            "dead end": f"an item has {lack} left",
            "step back": "the last choice is undone" if event.state else "nothing is left to try",
            "solution": "every primary item is covered",
        }
        return captions.get(event.kind) or super().caption(event)


def step(cover: Cover, event: Event) -> str:
    """A frame of a trace: what happens, and the options chosen so far."""
    options = (f"  {printable(name)}" for name in names(cover, event.state))
    return "\n".join([f"{event.kind}: {CoverView(cover).caption(event)}", *options, ""])
