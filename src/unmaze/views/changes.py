"""What a move changed in a state's text, and a short name that shows it."""

import re
from itertools import pairwise, zip_longest
from typing import TypeAlias

from .view import shortened

LONGEST_NAME = 32
WORD = re.compile(r"[\w.]+")

Spans: TypeAlias = list[tuple[int, int]]
"""Slices of a text, in order."""


def changes(before: str, after: str) -> Spans:
    """The spans that changed: characters in a drawing, or words in one line (none if all changed)."""
    if "\n" not in after:
        old, new = WORD.findall(before), [*WORD.finditer(after)]
        spans = [word.span() for was, word in zip(old, new) if was != word[0]]
        return spans if len(spans) < len(new) == len(old) else []
    spans, start = [], 0
    for was, line in zip_longest(before.split("\n"), after.split("\n"), fillvalue=""):
        if was != line:
            differs = bytes(a != b for a, b in zip(was.ljust(len(line)), line))
            spans += [(start + run.start(), start + run.end()) for run in re.finditer(b"\1+", differs)]
        start += len(line) + 1
    return spans


def name_of(text: str, changed: Spans) -> str:
    """A one-line name. For a drawing, the line with its rarest new character, such as a maze's walker."""
    if "\n" not in text:
        return shortened(text, LONGEST_NAME)
    places = {text[at]: at for start, end in reversed(changed) for at in range(start, end)}
    at = places[min(places, key=text.count)] if places else len(text) - len(text.lstrip("\n"))
    left, line = text[:at].rpartition("\n")[2], text[at:].partition("\n")[0]
    if len(left + line) > LONGEST_NAME and len(left) > LONGEST_NAME // 2:
        left = "…" + left[-LONGEST_NAME // 2 :]
    return shortened(left + line, LONGEST_NAME)


def cut_at(text: str, spans: Spans) -> list[str]:
    """The text in parts, of which every second one is a span."""
    ends = [0, *(end for span in spans for end in span), len(text)]
    return [text[start:end] for start, end in pairwise(ends)]
