"""What a notebook shows for a result or a trace: still SVG, which needs no script and no trust."""

from ..results import Result, Trace
from .answers import answer
from .choice import view_of
from .markup import Content, tag
from .recording import Size, record_search
from .solutions import examples_of
from .tree import LEGENDS, tree

TREE = Size(steps=600, seconds=2, letters=300_000)


def cell(shown: Result | Trace) -> str:
    view = view_of(shown.problem)
    if isinstance(shown, Result):
        headline, figures = answer(shown, view, examples_of(shown))
        return frame(tag("b", f"{view.title}: {headline}"), figures)
    recording = record_search(view, shown._again(), TREE, shown.problem)
    drawn = tag("div", tree(recording), style="max-height:32em;overflow:auto;margin:8px 0")
    return frame(tag("b", view.title), tag("div", LEGENDS[recording.search]), drawn, recording.notice())


def frame(*contents: Content) -> str:
    """Wrap the contents in CSS classes that keep Jupyter from reading dollar signs as mathematics."""
    return str(tag("div", contents, class_="tex2jax_ignore mathjax_ignore"))
