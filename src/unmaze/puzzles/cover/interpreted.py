"""The exact cover search in the interpreter. It walks the same tree as `ExactBranching`, many times quicker.

Instead of deriving each node from its chosen options, it keeps track of which options are *live*, and of how
many live options hold each item.
"""

from collections.abc import Callable, Sequence
from sys import getsizeof
from typing import TypeAlias

from ...problem import State
from ...runtime.tree import Position, Task, Walk, Want
from .table import Table

Counts: TypeAlias = bytearray | list[int]
Level: TypeAlias = tuple[list[int], int, Counts, list[bool]]
"""The options to choose among, the index to stop at, and the counts and live options before that choice."""

ROOT = -1
BYTES_PER_LEVEL = 200


class InterpretedWalk(Walk):
    """Backtracks through one task. It stops after each solution, since the caller may want no more."""

    needs_caller = True

    def __init__(
        self,
        table: Table,
        want: Want,
        max_depth: int | None,
        finish: Callable[[list[int]], State | None] | None,
        task: Task,
    ) -> None:
        super().__init__(task)
        self.table, self.want, self.max_depth, self.finish = table, want, max_depth, finish
        counts: Counts = [*map(len, table.holders)]
        self.covered = max(counts, default=0) + 1
        """The count that marks an item as covered."""
        live = [True] * table.option_count
        # A search of bytes is far quicker than one of a list.
        self.stack: list[Level] = [([ROOT], 1, bytearray(counts) if self.covered < 256 else counts, live)]
        self.next = [0]
        """For each level, the index of the option to choose next."""
        floor = len(task.stop) - 1
        for depth, index in enumerate(task.first):
            if depth:
                self.advance(1)
            options, end, counts, live = self.stack[depth]
            end = index + 1 if depth < floor else min(end, task.stop[-1]) if depth == floor else end
            self.stack[depth], self.next[depth] = (options, end, counts, live), index
        self.nodes = 0

    def advance(self, budget: int) -> None:
        table, stack, following, covered = self.table, self.stack, self.next, self.covered
        rows, holders, primary_count = table.rows, table.holders, table.primary_count
        for visited in range(1, budget + 1):  # noqa: B007
            options, end, counts, live = stack[-1]
            option = options[following[-1]]
            following[-1] += 1
            if following[-1] < end:  # the last choice may overwrite its level's arrays
                counts, live = counts[:], live[:]
            for item in rows[option] if option != ROOT else ():
                for other in holders[item] if item < primary_count else self.conflicts(option, item):
                    if live[other]:
                        live[other] = False
                        for held in rows[other]:
                            counts[held] -= 1
                if item < primary_count:
                    counts[item] = covered
            primary = counts[:primary_count]
            fewest = 0 if 0 in primary else 1 if 1 in primary else min(primary, default=covered)
            if fewest == covered:
                if self.finish is None:
                    self.found += 1
                else:
                    chosen = [level[0][index - 1] for level, index in zip(stack, following)]
                    if (solution := self.finish(chosen[1:])) is not None:
                        self.found += 1
                        self.solutions += [solution] * (self.want != "count")
            elif fewest and len(stack) - 1 == self.max_depth:
                self.cut = True
            elif fewest:
                options = [other for other in holders[primary.index(fewest)] if live[other]]
                stack.append((options, fewest, counts, live))
                following.append(0)
                continue
            while stack and following[-1] >= stack[-1][1]:
                del stack[-1], following[-1]
            if not stack or self.solutions:
                break
        self.nodes, self.done = self.nodes + visited, not stack

    def conflicts(self, option: int, item: int) -> Sequence[int]:
        """The options that cannot share a secondary item with this one."""
        table = self.table
        if len(table.palette) > 1 and (colour := table.options[option][item]):
            return [other for other in table.holders[item] if table.options[other][item] != colour]
        return table.holders[item]

    def position(self) -> Position:
        path = *(index - 1 for index in self.next[:-1]), self.next[-1]
        return Position(path, [len(options) for options, *_ in self.stack])

    def memory(self) -> int:
        arrays = {id(array): array for level in self.stack for array in (level[0], *level[2:])}
        return BYTES_PER_LEVEL * len(self.stack) + sum(map(getsizeof, arrays.values()))
