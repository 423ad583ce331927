"""A result as a headline and pictures: what a notebook shows, and what a page opens with."""

from ..errors import plural
from ..results import Census, Count, Estimate, First, Result, Shortest, ShortestCount
from ..sliding.routes import Slides
from . import sliding
from .charts import layer_chart, magnitudes, range_chart
from .markup import Content, Markup, tag
from .pictures import gallery, picture
from .text import ESTIMATE, estimate_rows, in_full, statistics
from .view import LONGEST_LABEL, View, shortened

UNREACHABLE = "no goal can be reached"


def answer(result: Result, view: View) -> tuple[str, Markup]:
    headline, *figures = contents(result, view)
    facts = tag("div", statistics(result).replace("\n", " · "), style="font-size:85%;opacity:0.75")
    spaced = [tag("div", figure, style="margin:8px 0") for figure in figures if figure]
    return str(headline), tag("div", spaced, facts)


def contents(result: Result, view: View) -> list[Content]:
    """The headline, and then the figures."""
    start = result.problem.start
    match result:
        case First(path=[*path]):
            return [f"a solution, {plural(len(path) - 1, 'move')} from the start", gallery(view, path, True)]
        case First(solution=None):
            return ["no solution", picture(view, start)]
        case First():
            return ["a solution", picture(view, result.solution)]
        case Count():
            chart = magnitudes({"nodes": result.nodes, "solutions": result.count})
            return [plural(result.count, "solution"), chart]
        case Estimate():
            return [ESTIMATE, range_chart(estimate_rows(result))]
        case Census():
            headline = f"{plural(result.total, 'state')}, at most {plural(result.depth, 'move')} away"
            return [headline, layer_chart(result.layers), "The farthest:", gallery(view, result.farthest)]
        case ShortestCount(length=int(length)):
            paths = f"{in_full(result.count)} shortest path{'s' * (result.count != 1)}"
            chart = magnitudes({"nodes": result.nodes, "shortest paths": result.count})
            return [f"{paths}, of {plural(length, 'move')}", chart]
        case Slides():
            moves = tag("code", shortened(result.moves or "", LONGEST_LABEL), style="overflow-wrap:anywhere")
            return [sliding.headline(result), moves if result.moves else None, *route(result, view)]
        case Shortest(length=None):
            return [UNREACHABLE, *route(result, view)]
        case Shortest(length=int(length)):
            return [f"{plural(length, 'move')}, the fewest possible", *route(result, view)]
    return [UNREACHABLE, picture(view, start)]


def route(result: Slides | Shortest, view: View) -> list[Content]:
    path = gallery(view, result.path or [result.problem.start], True)
    return [path, layer_chart(result.layers) if result.layers else None]
