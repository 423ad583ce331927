"""The kernel's memory, as Python sees it. `driver.py` has a diagram of the layout."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from ...compiler.marshalling.pickling import Unpickler
from ...compiler.program import Program
from ...problem import State
from ...runtime.tree import AT_ONCE, Path, Root
from ..backtrack import Tree
from .driver import CHILDREN, END, INDEX, LEVEL_WORDS, NUMBER_WORDS, NUMBERS, STRIDE, TreeRegisters

BUFFERS = ("arena", "children", "levels", "output")
MOST_WRITTEN = 1 << 16
"""The bytes of solutions after which the kernel pauses."""


class RootedProgram:
    """A compiled program, with the roots of a search encoded as its machine words."""

    def __init__(self, program: Program, roots: list[Root]) -> None:
        self.program = program
        self.image, self.roots = program.image_of("state", [root.state for root in roots])
        self.depths = np.array([root.depth for root in roots], np.int64)


@dataclass
class PickledStates:
    """States that become objects only as they are read."""

    program: Program
    data: bytes
    count: int
    are_presumed: bool
    """Whether some states failed a guard, and are only presumed to be goals."""
    frontier_after: Callable[[int], list[Root]]
    """A function that gives the frontier as it was after the given number of these states had been found."""

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[State]:
        unpickler = Unpickler(self.data, self.program.constants.objects.values)
        return chain.from_iterable(unpickler.load() for _ in range(0, self.count, AT_ONCE))


class Stack:
    """The buffers and registers of one walk's kernel."""

    def __init__(self, rooted: RootedProgram, room: int, tree: Tree) -> None:
        self.rooted, self.room, self.used = rooted, room, 0
        self.buffers = {name: np.empty(room // 8, np.int64) for name in BUFFERS}
        self.buffers["levels"] = np.zeros(room // 8, np.int64)  # clearing the others would slow every task
        self.levels = self.buffers["levels"][: room // STRIDE * LEVEL_WORDS].reshape(-1, LEVEL_WORDS)
        self.numbers = np.zeros((len(NUMBERS), NUMBER_WORDS), np.int64)
        self.registers = registers = TreeRegisters(
            deepest=tree.deepest,
            safe_depth=tree.deepest - int(rooted.depths.max()),
            root_depths=rooted.depths.ctypes.data,
            may_cut=tree.max_depth is not None,
            numbers=self.numbers.ctypes.data,
            most_written=MOST_WRITTEN,
            parameters=rooted.program.parameter_address,
        )
        for name, buffer in self.buffers.items():
            setattr(registers, name, buffer.ctypes.data)
            setattr(registers, f"{name}_end", buffer.ctypes.data + room - 2 * STRIDE)
        self.output = registers.output

    def open(self, first: Path, stop: Path) -> None:
        """Get ready to go down from a root.

        Only the task's roots are copied in, so the first level's address is shifted to keep their indices.
        """
        registers, roots = self.registers, self.rooted.roots[first[0] : stop[0] + (len(stop) > 1)]
        self.levels[: max(registers.depth, self.used) + 2] = 0
        self.used, registers.depth = len(first), 0
        self.buffers["children"][: roots.size] = roots.ravel()
        children = registers.children - first[0] * 8 * roots.shape[1]
        self.levels[0, :5] = first[0], first[0] + len(roots), 0, children, registers.arena
        self.levels[: len(first), INDEX] = first
        self.levels[: len(stop), END] = [*(index + 1 for index in stop[:-1]), stop[-1]]

    def run(self, budget: int, is_descending: bool = False) -> int:
        registers = self.registers
        registers.budget, registers.output, registers.is_descending = budget, self.output, is_descending
        return self.rooted.program.library.call("search", registers)

    def skip(self) -> bool:
        """Move past the node that the kernel is at, and say whether there is another."""
        registers, levels = self.registers, self.levels
        levels[registers.depth, INDEX] += 1
        while True:
            index, count, end, *_ = levels[registers.depth].tolist()
            if index < min(end or count, count) or not registers.depth:
                return bool(index < min(end or count, count))
            levels[registers.depth, INDEX] = 0
            registers.depth -= 1

    def written(self) -> bytes:
        """The bytes that the last run of the kernel wrote."""
        return self.buffers["output"].view(np.uint8)[: self.registers.output - self.output].tobytes()

    def number(self, slot: str, name: str) -> Any:
        """The number in a slot, decoded by the type called `name`; or None if it is not set."""
        is_set, *words = self.numbers[NUMBERS.index(slot)].tolist()
        typ = self.rooted.program.types.get(name)
        return typ.decode(words[: typ.size]) if typ and is_set else None

    def set_number(self, slot: str, name: str, value: Any) -> bool:
        """Put a number in a slot. Return False if the program's type cannot hold it."""
        program, row = self.rooted.program, self.numbers[NUMBERS.index(slot)]
        if value is None:
            row[0] = 0
        elif self.number(slot, name) != value:
            if name not in program.types or not program.holds(name, [value]):
                return False
            row[: 1 + program.types[name].size] = 1, *program.image_of(name, [value])[1][0]
        return True

    def node(self) -> Path:
        """The node that the kernel is at."""
        *above, index = self.levels[: self.registers.depth + 1, INDEX].tolist()
        return (*(index - 1 for index in above), index)

    def states(self, depths: Any, indices: Any) -> list[State]:
        program = self.rooted.program
        offsets = np.array(indices, np.int64) * (8 * program.state.size)
        return program.states_at(self.levels[depths, CHILDREN] + offsets)

    def path(self) -> list[State]:
        return self.states(slice(self.registers.depth + 1), self.node())
