"""Exact covers as text."""

from ..cover.model import Chosen, Cover
from ..errors import plural
from ..results import Event
from .text import printable
from .view import LONGEST_LABEL, View, shortened


def names(cover: Cover, chosen: Chosen) -> list[str]:
    """Each option's name; or, if it has none, the option as a `.dlx` file has it."""
    if cover._names is not None:
        return [*map(str, chosen)]
    options = (cover._options[index].items() for index in cover._indices(chosen))
    return [
        " ".join(f"{item}" if colour is None else f"{item}:{colour}" for item, colour in option)
        for option in options
    ]


def solution(cover: Cover, chosen: Chosen) -> str:
    return "\n".join(map(printable, names(cover, chosen)))


class CoverView(View):
    labels_add_up = True

    def __init__(self, cover: Cover) -> None:
        self.cover, self.title = cover, f"Exact cover with {plural(len(cover._options), 'option')}"

    def text(self, state: Chosen) -> str:
        return solution(self.cover, state) if state else "nothing chosen"

    def label(self, before: Chosen, after: Chosen) -> str:
        return shortened(solution(self.cover, tuple(set(after) - set(before))), LONGEST_LABEL)

    def caption(self, event: Event) -> str:
        captions = {
            "step in": "an option is chosen, for the item that has the fewest"
            if event.state
            else "the start",
            "dead end": "an item has no option left",
            "step back": "the last choice is undone" if event.state else "nothing is left to try",
            "solution": "every primary item is covered",
        }
        return captions.get(event.kind) or super().caption(event)
