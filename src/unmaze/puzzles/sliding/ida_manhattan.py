"""One round of IDA* (Korf, 1985) with the Manhattan distance: for easy boards, and for large ones.

The same function, `descend`, runs in the interpreter on lists, and as a Numba kernel on arrays.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from ...runtime.tree import Job, Path, Task
from .board import Shape
from .ida_rounds import BoundedRound, job_of


def manhattan_job(shape: Shape, home: int, labels: list[int], native: bool) -> Job:
    """The job for a round. A tile's label is its cell in the goal, and `home` is the blank's."""
    beside = [cell for cells in shape.beside for cell in cells]
    rows, cols = zip(*(divmod(cell, shape.cols) for cell in range(shape.cells)))
    backtrack, array = (compiled(), as_array) if native else (descend, list)
    search = partial(backtrack, array(beside), array(rows), array(cols))
    return job_of(partial(ManhattanRound, shape, home, labels, search, array), native)


def as_array(numbers: Any) -> Any:
    import numpy as np

    return np.array(numbers, np.int64)


@cache
def compiled() -> Callable[..., tuple[int, int, int, int]]:
    from ..kernels.jit import kernel

    backtrack = kernel(descend)
    backtrack(*[as_array([0])] * 5, *[0] * 7)  # loads the kernel
    return backtrack


class ManhattanRound(BoundedRound):
    """Walks one task of a round, with the Manhattan distance as the heuristic."""

    def __init__(
        self, shape: Shape, home: int, labels: list[int], search: Any, array: Any, task: Task
    ) -> None:
        super().__init__(task)
        board, blank, ways = labels.copy(), labels.index(home), list[int]()
        distance = sum(shape.distance(cell, label) for cell, label in enumerate(labels) if label != home)
        for way in task.first[1:-1]:  # a task made with another heuristic may pass this one's bound
            cell = shape.beside[blank][way]
            after = distance + shape.distance(blank, board[cell]) - shape.distance(cell, board[cell])
            if len(ways) + 1 + after > self.bound:
                break
            board[blank], blank, distance = board[cell], cell, after
            ways.append(way)
        self.depth, self.blank, self.distance, self.search = len(ways), blank, distance, search
        self.board, self.ways = array(board), array([*task.first[1:], *[0] * (self.bound + 1)])
        self.done = self.depth < len(task.stop) - 2

    def work(self, budget: int) -> None:
        limits = self.bound, len(self.task.stop) - 2, self.task.stop[-1], budget
        nodes, self.depth, self.blank, self.distance = self.search(
            self.board, self.ways, self.depth, self.blank, self.distance, *limits
        )
        self.nodes, self.done = self.nodes + nodes, self.depth < 0
        if self.distance == 0:
            self.findings.offer(tuple(map(int, self.ways[: self.depth])))

    def next_ways(self) -> Path:
        return tuple(map(int, self.ways[: self.depth + 1]))


def descend(
    beside: Any,
    rows: Any,
    cols: Any,
    board: Any,
    ways: Any,
    depth: int,
    blank: int,
    distance: int,
    bound: int,
    floor: int,
    end: int,
    budget: int,
) -> tuple[int, int, int, int]:
    """Backtrack from the move `ways[depth]`, until it reaches the move `end` at the depth `floor`.

    Returns the nodes, the depth (-1 at the end), the blank's cell and the distance (0 at the goal).
    """
    nodes = 0
    while distance:
        way = ways[depth]
        is_forward = way < (end if depth == floor else 4)
        if not is_forward:
            if depth == floor:
                return nodes, -1, blank, distance
            way = ways[depth - 1] ^ 1
        elif nodes >= budget:
            break
        cell = beside[4 * blank + way]
        if is_forward and (cell < 0 or (depth > 0 and way ^ 1 == ways[depth - 1])):
            ways[depth] += 1
            continue
        tile = board[cell]
        line = rows if way < 2 else cols
        after = distance + abs(line[blank] - line[tile]) - abs(line[cell] - line[tile])
        nodes += is_forward
        if is_forward and depth + 1 + after > bound:
            ways[depth] += 1
            continue
        board[blank], blank, distance = tile, cell, after
        depth += 1 if is_forward else -1
        ways[depth] = 0 if is_forward else ways[depth] + 1
    return nodes, depth, blank, distance
