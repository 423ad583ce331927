"""HTML and SVG, built so that a user's text can only ever be text."""

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

from ..errors import printable_lines


class Markup(str):
    """Text that is already HTML or SVG. Any other string is escaped when it is inserted."""


Content: TypeAlias = "str | Iterable[Content] | None"


def markup(*contents: Content) -> Markup:
    def flat(content: Content) -> str:
        if isinstance(content, Markup):
            return content
        if isinstance(content, str):
            return escape(printable_lines(content))
        return "".join(map(flat, content or ()))

    return Markup(flat(contents))


def tag(name: str, /, *contents: Content, **attributes: str | float | None) -> Markup:
    """Make an element. In an attribute's name, `_` becomes `-`; a final one, as in `class_`, is dropped."""
    pairs = ""
    for key, value in attributes.items():
        if value is not None:
            text = str(round(value, 1) if isinstance(value, float) else value)
            pairs += f' {key.rstrip("_").replace("_", "-")}="{markup(text)}"'
    return Markup(f"<{name}{pairs}>{markup(*contents)}</{name}>")


def svg(
    width: float, height: float, meaning: str, *contents: Content, scale: float = 1, **more: str
) -> Markup:
    """A picture in the colour of the text around it, which suits light and dark pages alike."""
    usual = {
        "fill": "currentColor",
        "font_family": "sans-serif",
        "font_size": "12",
        "style": "max-width:100%;height:auto",
    }
    return tag(
        "svg",
        *contents,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:.0f} {height:.0f}",
        width=width * scale,
        height=height * scale,
        role="img",
        aria_label=meaning,
        **usual | more,
    )
