"""Numbers as SVG."""

from collections.abc import Callable, Mapping, Sequence
from math import inf, log10
from typing import Any

from ..errors import plural
from ..results import Range
from .markup import Markup, svg, tag
from .text import about, in_order

BLUE = "#3d8be8"
WIDTH, RANGE_WIDTH = 360, 480
MOST_BARS = 240


def text(words: str, x: float, y: float, anchor: str = "start") -> Markup:
    return tag("text", words, x=x, y=y, text_anchor=anchor)


def layer_chart(layers: Sequence[int]) -> Markup:
    tallest = max(layers)
    peak = f"States by depth. Depth {layers.index(tallest):,} has the most, {tallest:,}."
    return bar_chart(peak, layers, "{:,}".format, lambda at: f"depth {at}: {plural(layers[at], 'state')}")


def table_chart(heading: str, counts: Mapping[Any, int], name: Callable[[Any], str], noun: str) -> Markup:
    """A bar chart of the count for each value, with the values in order."""
    values = in_order(counts)
    if all(type(value) is int for value in values) and values[-1] - values[0] < MOST_BARS:
        values = [*range(values[0], values[-1] + 1)]  # so that a value with no count leaves a gap
    sizes = [counts.get(value, 0) for value in values]
    return bar_chart(
        heading,
        sizes,
        lambda at: name(values[at]),
        lambda at: f"{name(values[at])}: {plural(sizes[at], noun)}",
    )


def bar_chart(
    heading: str, sizes: Sequence[int], name: Callable[[int], str], tip: Callable[[int], str]
) -> Markup:
    """Draw a bar for each size. If there are too many, draw only the largest of each group."""
    tallest, height, each = max(sizes), 120, -(-len(sizes) // MOST_BARS)
    step = min(32, WIDTH * each / len(sizes))
    bars = []
    for column, first in enumerate(range(0, len(sizes), each)):
        at = max(range(first, min(first + each, len(sizes))), key=sizes.__getitem__)
        tall = max(1.0, height * sizes[at] / tallest) if sizes[at] else 0
        bars.append(
            tag(
                "rect",
                tag("title", tip(at)),
                x=column * step,
                y=22 + height - tall,
                width=step * 0.85,
                height=tall,
            )
        )
    ends = [text(name(0), 0, height + 38)]
    if each == 1 and all(8 * len(name(at)) <= step for at in range(len(sizes))):
        ends = [text(name(at), (at + 0.425) * step, height + 38, "middle") for at in range(len(sizes))]
    elif last := len(sizes) - 1:
        right = max(len(bars) * step - step * 0.15, 8 * len(name(0) + name(last)))
        ends.append(text(name(last), right, height + 38, "end"))
    return svg(WIDTH, height + 44, heading, text(heading, 0, 12), tag("g", bars, fill=BLUE), ends)


def magnitudes(numbers: Mapping[str, int]) -> Markup:
    """Draw a bar for each number, on a logarithmic scale."""
    longest = max(log10(number + 1) for number in numbers.values()) or 1
    rows = []
    for row, (name, number) in enumerate(numbers.items()):
        length = 170 * log10(number + 1) / longest
        bar = tag("rect", x=110, y=row * 22 + 3, width=length, height=14, fill=BLUE)
        rows.append(
            [text(name, 102, row * 22 + 14, "end"), bar, text(about(number), 116 + length, row * 22 + 14)]
        )
    note = tag("text", "logarithmic scale", x=110, y=len(rows) * 22 + 10, font_size=10, opacity="0.7")
    return svg(WIDTH, len(rows) * 22 + 16, ", ".join(numbers), rows, note)


def range_chart(ranges: Sequence[tuple[str, Range, Callable[[float], str]]]) -> Markup:
    """Each best guess as a dot on its range, with one logarithmic scale for all."""

    def ratio(bound: float, value: float) -> float:
        return (
            max(-1.0, min(1.0, log10(bound) - log10(value)))
            if 0 < bound < inf and 0 < value < inf
            else (bound > value) - (bound < value)
        )

    rows = []
    for row, (name, (value, low, high), show) in enumerate(ranges):
        y, left, right = row * 44 + 28, 275 + 120 * ratio(low, value), 275 + 120 * ratio(high, value)
        guess = f"exactly {value:,}" if low == high != inf else show(value)
        rows += [text(name, 0, y + 4), text(guess, 275, y - 11, "middle")]
        rows += [tag("path", d=f"M{left:.1f} {y - 5}v10m0-5H{right:.1f}m0-5v10", stroke=BLUE, stroke_width=2)]
        rows += [tag("circle", cx=275, cy=y, r=3.5)]
        rows += [text(show(low), left - 7, y + 4, "end"), text(show(high), right + 7, y + 4)] * (low != high)
    return svg(RANGE_WIDTH, len(ranges) * 44, "best guesses and their ranges", rows)
