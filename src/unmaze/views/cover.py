"""Exact covers as text."""

from ..cover.model import Chosen, Cover
from .text import printable


def names(cover: Cover, chosen: Chosen) -> list[str]:
    """Each option as a `.dlx` file has it."""
    options = (cover._options[index].items() for index in chosen)
    return [
        " ".join(f"{item}" if colour is None else f"{item}:{colour}" for item, colour in option)
        for option in options
    ]


def solution(cover: Cover, chosen: Chosen) -> str:
    return "\n".join(map(printable, names(cover, chosen)))
