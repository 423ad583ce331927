"""Text that every puzzle's view shares."""

from collections.abc import Sequence

from ..results import Result


def printable(text: str) -> str:
    """A user's text with its control characters spelt out, so that a terminal cannot obey them."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def statistics(result: Result) -> str:
    lines = [f"nodes: {result.nodes:,}", f"time: {result.seconds:.3g} s", f"engine: {result.engine}"]
    return "\n".join(lines + ([f"fallback: {printable(result.fallback)}"] if result.fallback else []))


def layer_table(layers: Sequence[int]) -> str:
    width = max(len("states"), len(f"{max(layers):,}"))
    rows = [f"{depth:>5}  {states:>{width},}" for depth, states in enumerate(layers)]
    return "\n".join([f"depth  {'states':>{width}}", *rows])
