"""The plot of an anytime search: its best solution and its bound, which close in on the optimum."""

from collections.abc import Sequence
from contextlib import suppress
from math import ceil, floor, isfinite, log10
from typing import Any

from ..errors import amount
from ..results import Best, Cheapest, Result
from .charts import BLUE, WIDTH
from .markup import Markup, svg, tag

ORANGE = "#d9730d"
TOP, BOTTOM, RIGHT = 48, 168, WIDTH - 24
SHORTEST = 1e-5
"""The logarithmic axis begins no earlier than this many seconds."""


def anytime_plot(result: Result) -> Markup | None:
    """The plot of a result of `best` or `cheapest`; None if the search was too short to have a history."""
    if not isinstance(result, Best | Cheapest) or len(history := result._history) < 2:
        return None
    times = [log10(max(point.seconds, SHORTEST)) for point in history]
    best = series(times, [point.best for point in history])
    bound = series(times, [point.bound for point in history])
    if not best:
        return None
    heights = [height for _, height in best + bound]
    low, high, first = min(heights), max(heights), floor(times[0])
    last, left = max(times[-1], first + 1), 12 + 7 * max(len(f"{end:,.6g}") for end in (low, high))

    def x(time: float) -> float:
        return left + (RIGHT - left) * (time - first) / (last - first)

    def y(height: float) -> float:
        return BOTTOM - 8 - (BOTTOM - TOP - 8) * ((height - low) / (high - low) if high > low else 0.5)

    def line(
        points: list[tuple[float, float]], colour: str, radius: float, dashes: str | None
    ) -> list[Markup]:
        if not points:
            return []
        start, end = (f"{x(points[0][0]):.1f} {y(points[0][1]):.1f}", points[-1])
        steps = "".join(f"H{x(time):.1f}V{y(height):.1f}" for time, height in points[1:])
        return [
            tag(
                "path",
                d=f"M{start}{steps}",
                fill="none",
                stroke=colour,
                stroke_width=2,
                stroke_dasharray=dashes,
            ),
            tag("circle", cx=x(end[0]), cy=y(end[1]), r=radius, fill=colour),
        ]

    heading = "The best solution and the bound, over time" if bound else "The best solution, over time"
    measure = "value" if isinstance(result, Best) else "cost"
    keys = [tag("tspan", f"━ best {measure}: {amount(history[-1].best)}", fill=BLUE)]
    if bound:
        keys.append(tag("tspan", f"╍ bound: {amount(history[-1].bound)}", fill=ORANGE, dx=16))
    ticks = range(first, floor(last) + 1, ceil((last - first) / 5))
    grid = f"M{left} {BOTTOM}H{RIGHT}" + "".join(f"M{x(tick):.1f} {TOP - 6}V{BOTTOM + 4}" for tick in ticks)
    return svg(
        WIDTH,
        BOTTOM + 36,
        heading,
        tag("text", heading, x=0, y=12),
        tag("text", keys, x=0, y=30),
        tag("path", d=grid, stroke="currentColor", opacity="0.25"),
        [tag("text", f"{10.0**tick:g} s", x=x(tick), y=BOTTOM + 17, text_anchor="middle") for tick in ticks],
        [tag("text", f"{end:,.6g}", x=left - 6, y=y(end) + 4, text_anchor="end") for end in {low, high}],
        line(bound, ORANGE, 4.5, "5 3"),
        line(best, BLUE, 3, None),
        tag("text", "time of searching, on a logarithmic scale", x=left, y=BOTTOM + 32, font_size=10),
    )


def series(times: Sequence[float], numbers: Sequence[Any]) -> list[tuple[float, float]]:
    """The points whose numbers are known, and fit a float."""
    points = []
    for time, number in zip(times, numbers):
        with suppress(TypeError, OverflowError):
            if isfinite(2 * float(number)):  # twice, so that the distance between two is finite too
                points.append((time, float(number)))
    return points
