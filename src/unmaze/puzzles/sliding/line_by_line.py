"""Solves a board as people do: one row or column at a time, tile by tile, and never disturbs it again."""

from collections.abc import Iterator, Sequence

from .board import Shape, Tiles, places


class LineSolver:
    """Solves towards a goal whose blank is in the last cell. The unsolved part starts at `top`, `left`."""

    def __init__(self, shape: Shape, start: Tiles, goal: Tiles) -> None:
        self.shape, self.goal, self.board, self.place = shape, goal, list(start), places(start)
        self.beside = [[*sources.values()] for sources in shape.sources]
        self.at = [divmod(cell, shape.cols) for cell in range(shape.cells)]
        self.fixed = [False] * shape.cells
        self.trail = [start.index(0)]
        self.top = self.left = 0

    @property
    def unsolved(self) -> list[range]:
        cols = self.shape.cols
        return [range(row * cols + self.left, (row + 1) * cols) for row in range(self.top, self.shape.rows)]

    def move(self, cell: int) -> None:
        """Move the blank. A move that undoes the last one cancels it."""
        blank, tile = self.trail[-1], self.board[cell]
        self.board[blank], self.board[cell], self.place[tile], self.place[0] = tile, 0, blank, cell
        if len(self.trail) > 1 and self.trail[-2] == cell:
            self.trail.pop()
        else:
            self.trail.append(cell)

    def solve_lines(self, until_cells: int) -> Iterator[None]:
        """Solve the top row or left column, the shorter, until `until_cells` are left. Yields per tile."""
        while len(rows := self.unsolved) * len(rows[0]) > max(until_cells, 4):
            is_row = len(rows) >= len(rows[0])
            lines: Sequence[Sequence[int]] = rows if is_row else [*zip(*rows)]
            for cell in lines[0][:-1]:
                self.move_tile(self.goal[cell], [cell])
                self.fixed[cell] = True
                yield
            # A line's last tile cannot slide in alone, so the last two are arranged in a window of six cells.
            ends, window = lines[0][-2:], [cell for line in lines[:3] for cell in line[-2:]]
            if self.board[ends[1]] != self.goal[ends[1]]:
                last = self.goal[ends[1]]
                self.move_tile(last, window[::-1])
                if self.place[0] not in window:
                    self.route_blank(window, self.place[last])
                self.arrange(ends, window)
            self.fixed[ends[1]] = True
            self.top, self.left = self.top + is_row, self.left + (not is_row)
        if len(rows) * len(rows[0]) == 4:
            corner = [*rows[0], *rows[1]]
            self.arrange(corner[:3], corner)

    def towards(self, cell: int, target: int) -> list[int]:
        """The neighbours of `cell` that are nearer to `target` and not fixed."""
        (row, col), (goal_row, goal_col), cols = self.at[cell], self.at[target], self.shape.cols
        steps = (cols if row < goal_row else -cols) * (row != goal_row), (col < goal_col) - (col > goal_col)
        return [cell + step for step in steps if step and not self.fixed[cell + step]]

    def move_tile(self, tile: int, targets: list[int]) -> None:
        """Slide a tile towards the first of these cells, until it is in any of them."""
        while (cell := self.place[tile]) not in targets:
            ahead = min(
                self.towards(cell, targets[0]), key=lambda step: self.shape.distance(step, self.place[0])
            )
            while self.place[0] != ahead:
                if steps := [step for step in self.towards(self.place[0], ahead) if step != cell]:
                    self.move(steps[0])
                else:
                    self.route_blank([ahead], cell)
            self.move(cell)

    def route_blank(self, targets: list[int], avoided: int) -> None:
        """Move the blank to the nearest target, around the cell `avoided` and around all the fixed cells."""
        routes: dict[int, tuple[int, ...]] = {self.place[0]: ()}
        queue = [self.place[0]]
        for here in queue:
            if here in targets:
                break
            for there in self.beside[here]:
                if there not in routes and there != avoided and not self.fixed[there]:
                    routes[there] = (*routes[here], there)
                    queue.append(there)
        for cell in routes[here]:
            self.move(cell)

    def arrange(self, homes: Sequence[int], window: list[int]) -> None:
        """Bring the right tiles to these cells, by a breadth-first search that stays inside the window."""
        queue: list[tuple[tuple[int, ...], tuple[int, ...]]]
        queue = [((self.place[0], *(self.place[self.goal[cell]] for cell in homes)), ())]
        seen = {queue[0][0]}
        for (blank, *tiles), route in queue:
            if tiles == [*homes]:
                break
            for cell in self.beside[blank]:
                after = (cell, *(blank if tile == cell else tile for tile in tiles))
                if cell in window and after not in seen:
                    seen.add(after)
                    queue.append((after, (*route, cell)))
        for cell in route:
            self.move(cell)
