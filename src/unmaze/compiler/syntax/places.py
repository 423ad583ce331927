"""Positions in the source."""

import ast
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field


@dataclass(eq=False)
class Place:
    """A point in the source, and the calls that were inlined on the way to it. Each is made only once."""

    node: ast.AST
    file: str | None
    """The name of the source file, or None within unmaze's own `stdlib`."""
    caller: "Place | None"
    inner: dict[Hashable, "Place"] = field(default_factory=dict)
    texts: dict[Hashable, str] = field(default_factory=dict)
    """The messages that have been made for its guard failures."""

    def within(self, node: ast.AST, file: str | None, variant: Hashable = None) -> "Place":
        if (place := self.inner.get((node, variant))) is None:
            place = self.inner[node, variant] = Place(node, file, self)
        return place

    def outwards(self) -> Iterator["Place"]:
        """The place itself, and then those of the calls that it is in."""
        place: Place | None = self
        while place:
            yield place
            place = place.caller

    @property
    def in_a_file(self) -> "Place":
        """The place itself; or within `stdlib`, the user's call that has led there."""
        return self.caller.in_a_file if self.file is None and self.caller else self

    def __str__(self) -> str:
        place = self.in_a_file
        return f"{place.file}, line {line}" if (line := getattr(place.node, "lineno", 0)) else str(place.file)
