"""A result as a headline and pictures: what a notebook shows, and what a page opens with."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import Any

from ..errors import amount, plural, quoted
from ..graph.breadth import FARTHEST
from ..graph.distances import Distances
from ..problem import starts_of
from ..puzzles.sliding.routes import Slides
from ..results import (
    Best,
    Census,
    Cheapest,
    CheapestPaths,
    Count,
    Counts,
    Estimate,
    First,
    PathCount,
    Result,
    Sample,
    Shortest,
    ShortestCount,
)
from ..runtime.progress import duration
from . import sliding
from .anytime import anytime_plot
from .charts import layer_chart, magnitudes, range_chart, table_chart
from .markup import Content, Markup, tag
from .pictures import MOST_STATES, gallery, picture
from .solutions import Examples, gallery_of
from .text import ESTIMATE, UNREACHABLE, claim, estimate_rows, in_order, labels_along, statistics
from .view import LONGEST_LABEL, View, shortened

MOST_ROWS = 50


def answer(result: Result, view: View, examples: Examples | None) -> tuple[str, Markup]:
    headline, *figures = contents(result, view, examples)
    figures.insert(0, anytime_plot(result))
    facts = tag("div", statistics(result, duration).replace("\n", " · "), style="font-size:85%;opacity:0.75")
    spaced = [tag("div", figure, style="margin:8px 0") for figure in figures if figure]
    return str(headline), tag("div", spaced, facts)


def contents(result: Result, view: View, examples: Examples | None) -> list[Content]:
    """The headline, and then the figures."""
    starts = starts_of(result.problem)
    start = gallery(view, starts) if starts[1:] else picture(view, starts[0])
    match result:
        case First(path=[*path]):
            headline = f"a solution, {plural(len(path) - 1, 'move')} from the start"
            return [headline, gallery(view, path, True, result.labels)]
        case First(solution=None):
            return ["no solution", start]
        case First():
            return ["a solution", picture(view, result.solution)]
        case Best(value=None):
            return ["no solution", start]
        case Best():
            headline = f"a value of {amount(result.value)}, {claim(result)}"
            steps = gallery(view, result.path, True, result.labels) if result.path else None
            return [headline, picture(view, result.solution), steps and "The way to it:", steps]
        case Counts(counts=counts) if counts:
            headline = f"{plural(result.count, 'solution')}, with {plural(len(counts), 'value')}"
            chart = table_chart("Solutions by value", counts, quoted, "solution")
            return [headline, chart, table(counts), *gallery_of(examples, view)]
        case PathCount():
            return [
                plural(result.count, "path"),
                magnitudes({"states": result.nodes, "paths": result.count}),
                *gallery_of(examples, view),
            ]
        case Count():
            chart = magnitudes({"nodes": result.nodes, "solutions": result.count})
            return [plural(result.count, "solution"), *gallery_of(examples, view), chart]
        case Sample(count=0):
            return ["no solution", start]
        case Sample():
            headline = (
                f"{plural(len(result.solutions), 'random draw')} from {plural(result.count, 'solution')}"
            )
            return [headline, *gallery_of(examples, view)]
        case Estimate():
            return [ESTIMATE, range_chart(estimate_rows(result))]
        case Census():
            headline = f"{plural(result.total, 'state')}, at most {plural(result.depth, 'move')} away"
            return [headline, layer_chart(result.layers), "The farthest:", gallery(view, result.farthest)]
        case ShortestCount(length=int(length)):
            paths = plural(result.count, "shortest path")
            chart = magnitudes({"nodes": result.nodes, "shortest paths": result.count})
            return [f"{paths}, of {plural(length, 'move')}", chart]
        case Slides():
            moves = tag("code", shortened(result.moves or "", LONGEST_LABEL), style="overflow-wrap:anywhere")
            return [sliding.headline(result), moves if result.moves else None, *route(result, view)]
        case Shortest(length=None):
            return [UNREACHABLE, *route(result, view)]
        case Shortest(length=int(length)):
            return [f"{plural(length, 'move')}, the fewest possible", *route(result, view)]
        case Cheapest(cost=cost, path=[*path]) if cost is not None:
            headline = f"a cost of {amount(cost)}, {claim(result)}, in {plural(len(path) - 1, 'move')}"
            return [headline, gallery(view, path, True, result.labels)]
        case CheapestPaths(cost=cost) if cost is not None:
            headline = f"{plural(result.count, 'cheapest path')}, at a cost of {amount(cost)}"
            one = next(iter(result))
            labels = labels_along(result.problem, one[: MOST_STATES + 2])
            return [headline, "One of them:" * (result.count > 1), gallery(view, one, True, labels)]
        case Distances():
            costs = Counter(result.values())
            most = max(costs)
            headline = f"{plural(len(result), 'state')}, at a cost of at most {amount(most)}"
            farthest = islice((state for state, cost in result.items() if cost == most), FARTHEST)
            chart = table_chart("States by least cost", costs, amount, "state")
            return [headline, chart, "The farthest:", gallery(view, [*farthest])]
    return [UNREACHABLE, start]


def table(counts: Mapping[Any, int]) -> Markup:
    rows = [(quoted(value), amount(counts[value])) for value in in_order(counts)[:MOST_ROWS]]
    rows += [("…", "…")] * (len(counts) > MOST_ROWS)
    head = tag("tr", tag("th", "value"), tag("th", "solutions"))
    body = [tag("tr", [tag("td", cell) for cell in row]) for row in rows]
    return tag("table", head, body, style="text-align:right;border-spacing:12px 0")


def route(result: Slides | Shortest, view: View) -> list[Content]:
    labels = result.labels if isinstance(result, Shortest) else None
    path = gallery(view, result.path or starts_of(result.problem), bool(result.path), labels)
    return [path, layer_chart(result.layers) if result.layers else None]
