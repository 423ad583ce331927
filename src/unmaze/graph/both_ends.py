"""Breadth-first search from both ends, in one space. The end with the smaller last layer is expanded next.

    number    starts │ target │ forward 1 │ backward 1 │ backward 2 │ forward 2 …

Until the ends meet, a move from one end's last layer can reach the other end only in its last layer too.
"""

from collections.abc import Iterator

from ..errors import Limit
from ..problem import Moves, State, starts_of
from .space import GraphSearch, Needs, Space, lineage


class BothEnds(GraphSearch[Space]):
    """A bidirectional breadth-first search, from the starts and from one target."""

    def __init__(self, space: Space, target: State, backward: Moves, max_depth: int | None) -> None:
        super().__init__(space, max_depth)
        starts = starts_of(space.problem)
        space.open(Needs(parents=True, edges=True, backward=backward), [*starts, target])
        space.add(starts)
        self.starts, self.target = len(space), space.find(target)
        space.add([target])
        self.numbers: list[int] | None = None
        """The numbers of the states on the path, once it is found."""
        self.depth = 0

    def run(self) -> Iterator[None]:
        space = self.space
        if self.target is not None:
            self.numbers = [self.target]
            return
        layers = [range(self.starts), range(self.starts, len(space))]
        while all(layers):
            is_backward = len(layers[1]) < len(layers[0])
            unexpanded, opposite, first_new = layers[is_backward], layers[not is_backward], len(space)
            while unexpanded:
                yield
                expanded, found = yield from space.expand(unexpanded, opposite.start, is_backward)
                unexpanded = unexpanded[expanded:]
                meeting = next(filter(None, (edges.first_into(opposite) for edges in found)), None)
                if self.depth == self.max_depth and (meeting or len(space) > first_new):
                    raise Limit("max_depth", f"no path has {self.depth} moves or fewer")
                if meeting:
                    ahead, behind = (
                        [*lineage(n, space.parent, self.starts + 1)] for n in meeting[:: 1 - 2 * is_backward]
                    )
                    self.numbers = ahead[::-1] + behind
                    return
            layers[is_backward] = range(first_new, len(space))
            self.depth += 1

    def figures(self) -> dict[str, int]:
        return {"cost": self.depth + 1}
