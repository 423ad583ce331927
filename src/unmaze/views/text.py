"""Text that every puzzle's view shares."""

from collections.abc import Sequence
from decimal import Decimal
from math import inf

from ..results import Estimate, Result
from ..runtime.progress import duration


def printable(text: str) -> str:
    """A user's text with its control characters spelt out, so that a terminal cannot obey them."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def statistics(result: Result) -> str:
    lines = [f"nodes: {result.nodes:,}", f"time: {result.seconds:.3g} s", f"engine: {result.engine}"]
    return "\n".join(lines + ([f"fallback: {printable(result.fallback)}"] if result.fallback else []))


def estimate_table(guess: Estimate) -> str:
    def about(number: float) -> str:
        return f"{number:,}" if number < 10**6 else f"{Decimal(number):.2e}"

    lines = ["an estimate, with ranges that hold the truth about 19 times in 20"]
    rows = (
        ("solutions", guess.count, about),
        ("nodes", guess.total_nodes, about),
        ("time", guess.total_seconds, duration),
    )
    for name, (value, low, high), show in rows:
        lines.append(
            f"{name}: "
            + (
                f"exactly {value:,}"
                if low == high != inf
                else f"about {show(value)} ({show(low)} to {show(high)})"
            )
        )
    return "\n".join(lines)


def layer_table(layers: Sequence[int]) -> str:
    width = max(len("states"), len(f"{max(layers):,}"))
    rows = [f"{depth:>5}  {states:>{width},}" for depth, states in enumerate(layers)]
    return "\n".join([f"depth  {'states':>{width}}", *rows])
