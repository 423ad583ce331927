"""A path or a search on the user's map, as text for a terminal."""

from collections.abc import Mapping, Sequence

from ..problem import State
from ..results import CostEvent, Event, PruningEvent
from .drawings import aligned, columns
from .maps import Map
from .terminal import paint
from .view import Cell

HERE, PATH, VISITED, FRONTIER = "@", "*", ":", "o"
BACKGROUNDS = {HERE: 203, PATH: 217, VISITED: 153, FRONTIER: 220}


class TextMap:
    """Writes a map with marks on some of its cells."""

    def __init__(self, board: Map, colour: bool) -> None:
        self.board, self.colour, self.cells = board, colour, aligned(board.cells)

    def marked(self, marks: Mapping[Cell, str]) -> str:
        rows = [row.copy() for row in self.cells]
        for (row, col), mark in marks.items():
            text = mark.rjust(columns(rows[row][col]))
            rows[row][col] = paint(text, BACKGROUNDS[mark]) if self.colour else text
        return "\n".join(map("".join, rows))

    def path(self, states: Sequence[State]) -> str:
        cells = [*map(self.board.cell_of, states)]
        return self.marked(dict.fromkeys(cells, PATH) | {cells[-1]: HERE})


class Painter:
    """Follows the events of a search, and gives the map after each."""

    def __init__(self, text_map: TextMap) -> None:
        self.text_map = text_map
        self.visited: dict[Cell, str] = {}
        self.frontier: dict[object, tuple[Cell, ...]] = {}
        """The path to each state in the queue, by the state's number or its node."""
        self.path: tuple[Cell, ...] = ()
        self.queued = self.taken = 0

    def after(self, event: Event) -> str:
        cell = self.text_map.board.cell_of(event.state)
        if isinstance(event, PruningEvent):
            self.follow_node(event)
        else:
            self.follow(event, cell)
        frontier = {path[-1]: FRONTIER for path in self.frontier.values()}
        return self.text_map.marked(self.visited | frontier | dict.fromkeys(self.path, PATH) | {cell: HERE})

    def follow(self, event: Event, cell: Cell) -> None:
        number = event._entry[2] if isinstance(event, CostEvent) else None
        if event.kind == "enqueue":
            self.frontier[self.queued if number is None else number] = *self.path, cell
            self.queued += 1
        elif event.kind == "dequeue":
            self.path = self.frontier.pop(self.taken if number is None else number)
            self.taken += 1
        elif event.kind in ("step in", "step back"):
            self.path = *self.path[: event.depth], cell
        if self.path:
            self.visited[self.path[-1]] = VISITED

    def follow_node(self, event: PruningEvent) -> None:
        """Follow a search that skips states, whose events know their own paths."""
        node, path = event._node, []
        while node:
            path.append(self.text_map.board.cell_of(node.state))
            node = node.parent
        self.path = tuple(reversed(path))
        self.frontier.pop(event._node, None)
        if event.kind == "new pass":
            self.visited = {}
        elif event.kind == "enqueue":
            self.frontier[event._node] = self.path
        elif event.kind in ("step in", "dequeue", "kept"):
            self.visited[self.path[-1]] = VISITED
