"""Text that every puzzle's view shares."""

from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from math import inf
from typing import Any

from ..errors import amount, printable_lines
from ..model.routes import route_along
from ..problem import Problem, State
from ..results import Best, Cheapest, Estimate, Partial, Range, Result
from ..runtime.progress import duration, percent
from ..search.streaming import Stream
from .terminal import bar

ESTIMATE = "an estimate, with ranges that hold the truth about 19 times in 20"
UNREACHABLE = "no goal can be reached"
LONGEST_BAR = 40


def about(number: float) -> str:
    return f"{number:,}" if number < 10**6 else f"{Decimal(number):.2e}"


def claim(result: Best | Cheapest) -> str:
    """What is proved of a result's value or cost, and on which of the user's promises that rests."""
    if not result.optimal:
        return "the best so far"
    if isinstance(result, Best):
        extreme, promises = "the best", ["the bound always holds"] * bool(result._functions.get("bound"))
        dominance = result._functions.get("dominance")
    else:
        extreme, promises = "the least", ["the heuristic never overestimates"] * bool(result._heuristic)
        dominance = result._dominance
    promises += ["the dominance is right"] * bool(dominance)
    return f"{extreme}, if {' and '.join(promises)}" if promises else f"{extreme} possible"


def unproved(partial: Partial, show: Callable[[Any], str] = amount) -> str:
    """The words that follow the cost or value of a stopped search's best solution."""
    words = f"not proved the {'best' if isinstance(partial.best, Best) else 'least'}"
    if partial.gap is None:
        return words
    return f"{words}: bound {show(partial._bracket[1])}, gap {percent(partial.gap)}"


def known_labels(result: Best | Cheapest) -> list[Any] | None:
    """The labels of a result, or None if a stopped search could not find them."""
    return None if isinstance(result._labels, Exception) else result.labels


def labels_along(problem: Problem, path: Sequence[State]) -> list[Any]:
    """The labels of the cheapest moves along a path."""
    return [move.label for move in route_along(problem, path, by_cost=True)[1:]]


def in_order(values: Collection[Any]) -> list[Any]:
    """Sort the values, by their text if they cannot be compared."""
    by_text = sorted(values, key=lambda value: "" if isinstance(value, int | float) else repr(value))
    try:
        return sorted(by_text)
    except TypeError:
        return by_text


def in_seconds(seconds: float) -> str:
    rounded = Decimal(f"{seconds:.3g}")
    return f"{rounded:f} s"


def statistics(result: Result | Stream, show: Callable[[float], str] = in_seconds) -> str:
    times = f"time: {show(result.seconds)}", f"overhead: {show(result.overhead)}"
    lines = [f"nodes: {result.nodes:,}", *times, f"engine: {result.engine}"]
    return "\n".join(lines + ([f"fallback: {printable_lines(result.fallback)}"] if result.fallback else []))


def estimate_rows(guess: Estimate) -> list[tuple[str, Range, Callable[[float], str]]]:
    return [
        ("solutions", guess.count, about),
        ("nodes", guess.total_nodes, about),
        ("time", guess.total_seconds, duration),
    ]


def estimate_table(guess: Estimate) -> str:
    lines = [ESTIMATE]
    for name, (value, low, high), show in estimate_rows(guess):
        rough = f"about {show(value)} ({show(low)} to {show(high)})"
        lines.append(f"{name}: exactly {value:,}" if low == high != inf else f"{name}: {rough}")
    return "\n".join(lines)


def count_chart(rows: Sequence[tuple[str, int]]) -> list[str]:
    """A line for each name and its count, with a bar in colour."""
    largest, widest = (
        max((count for _, count in rows), default=0),
        max((len(name) for name, _ in rows), default=0),
    )
    return [
        f"{name:>{widest}} {count:>{len(str(largest))}}  {bar(LONGEST_BAR * count / largest, True)}"
        for name, count in rows
    ]


def layer_table(layers: Sequence[int], colour: bool) -> str:
    largest = max(layers)
    width = max(len("states"), len(f"{largest:,}"))
    rows = [
        f"{depth:>5}  {states:>{width},}  {bar(LONGEST_BAR * states / largest, colour)}".rstrip()
        for depth, states in enumerate(layers)
    ]
    return "\n".join([f"depth  {'states':>{width}}", *rows])
