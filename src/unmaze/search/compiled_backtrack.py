"""Backtracking on a user's compiled functions, with the interpreter at hand for what they give back."""

import threading
from functools import partial
from time import perf_counter

import numpy as np

from ..compiler.context import Doubt
from ..compiler.drivers import tree
from ..compiler.drivers.pickling import Unpickler
from ..compiler.program import Program
from ..errors import Limit
from ..problem import Problem
from ..runtime.memory import out_of_memory
from ..runtime.options import Options
from ..runtime.search import Pace
from ..runtime.tree import Job, Path, Position, Task, Walk, Want
from .backtrack import CYCLE_DEPTH, Backtrack, endless_path

FIRST_ROOM = 1 << 19
BUFFERS = ("arena", "children", "levels", "output")


def compiled_job(problem: Problem, want: Want, options: Options) -> Job:
    shared = Shared(problem, want, options)
    return Job(partial(CompiledBacktrack, shared), "native", notes=shared.program.notes)


class Shared:
    """What the walks of one job have in common."""

    def __init__(self, problem: Problem, want: Want, options: Options) -> None:
        self.program = Program(problem, partial(tree.backtrack, want), tree.Registers)
        self.interpret = partial(Backtrack, problem, want, options.max_depth)
        self.max_depth, self.memory = options.max_depth, options.memory_limit
        self.room, self.lock = FIRST_ROOM, threading.Lock()
        self.native_nodes = self.python_nodes = self.replayed_nodes = 0

    @property
    def is_worth_it(self) -> bool:
        """Each hand-over replays a path in Python. If that is most of the work, Python is quicker alone."""
        return self.replayed_nodes < 5000 + self.native_nodes // 10


class CompiledBacktrack(Walk):
    def __init__(self, shared: Shared, task: Task) -> None:
        super().__init__(task)
        self.shared = shared
        self.registers = tree.Registers()
        self.room = 0
        self.first: Path = ()
        self.helper: Backtrack | None = None
        """The interpreter, while it does a subtree that was given back."""
        self.helper_pace = Pace()
        self.reason: str | None = None
        self.limit: Limit | None = None
        """One that the kernel has met, to be raised once all before it is done."""
        self.descend(task.first)

    def descend(self, first: Path) -> None:
        """Go down to a node, from the root, with the program and the room that have proved needed."""
        self.program = self.shared.program
        while self.shared.room <= 8 * tree.LEVEL_WORDS * (len(first) + 1):
            self.shared.room *= 4
        if self.room != self.shared.room:
            self.room = self.shared.room
            self.buffers = {name: np.zeros(self.room // 8, np.int64) for name in BUFFERS}
            self.levels = self.buffers["levels"][: self.room // 8 // tree.LEVEL_WORDS * tree.LEVEL_WORDS]
            self.levels = self.levels.reshape(-1, tree.LEVEL_WORDS)
        else:
            self.levels[: max(self.registers.depth, len(self.first)) + 1] = 0
        registers, stop, self.first = self.registers, self.task.stop, first
        for name, buffer in self.buffers.items():
            setattr(registers, name, buffer.ctypes.data)
            setattr(registers, f"{name}_end", buffer.ctypes.data + self.room - 16 * tree.LEVEL_WORDS)
        self.output = registers.output
        self.levels[1 : len(first), tree.INDEX] = first[1:]
        self.levels[: len(stop), tree.END] = [*(index + 1 for index in stop[:-1]), stop[-1]]
        self.levels[0] = 0, 1, 1, registers.children, registers.arena
        registers.depth, registers.may_cut = 0, self.shared.max_depth is not None
        registers.deepest = (
            CYCLE_DEPTH - 1 if self.shared.max_depth is None else min(self.shared.max_depth, 1 << 40)
        )
        owed, status = len(first) - 1, tree.PAUSED
        while owed and status == tree.PAUSED:
            status = self.run(owed)
            owed -= registers.nodes
        self.act_on(status)

    def run(self, budget: int) -> int:
        self.registers.budget, self.registers.output = budget, self.output
        return self.program.library.call("search", self.registers)

    def advance(self, budget: int) -> None:
        if self.limit:
            raise self.limit
        if self.helper:
            self.help(self.helper, budget)
        elif not self.done:
            status, registers = self.run(budget), self.registers
            self.nodes += registers.nodes
            self.found += registers.found
            self.cut |= bool(registers.cut)
            self.shared.native_nodes += registers.nodes
            if size := registers.output - self.output:
                self.solutions += Unpickler(
                    self.buffers["output"].view(np.uint8)[:size].tobytes(), self.program.facts
                ).load()
            self.act_on(status)

    def node(self) -> Path:
        """The node that the kernel is at."""
        indices = self.levels[: self.registers.depth + 1, tree.INDEX]
        return (self.task.first[0], *(indices[1:-1] - 1).tolist(), *indices[1:][-1:].tolist())

    def position(self) -> Position:
        if self.helper:
            return self.helper.position()
        widths = self.levels[: self.registers.depth + 1, tree.COUNT].tolist()
        return Position(max(self.node(), self.first), widths + [1] * (len(self.first) - len(widths)))

    def memory(self) -> int:
        depth = self.registers.depth
        held = self.levels[depth, tree.ARENA] - self.registers.arena + self.levels.strides[0] * depth
        return int(held) + (self.helper.memory() if self.helper else 0)

    @property
    def needs_caller(self) -> bool:  # type: ignore[override]
        return bool(self.helper or self.limit)

    def act_on(self, status: int) -> None:
        shared, program = self.shared, self.program
        self.done, self.limit = status == tree.DONE, endless_path() if status == tree.ENDLESS else None
        if status in (tree.PAUSED, tree.DONE, tree.ENDLESS):
            return
        node = self.node()
        first = max(node, self.first)  # on the way down, the kernel is above where it should begin
        doubt = None if status == tree.AT_GOAL else program.doubt(status)
        if doubt and doubt in program.hopes:
            with shared.lock:
                if shared.program is program:
                    shared.program = program.without(doubt)
            self.descend(first)
        elif doubt is Doubt.ROOM and 4 * self.room > shared.memory:
            self.limit = out_of_memory(4 * self.room, shared.memory)
        elif doubt is Doubt.ROOM:
            shared.room = max(shared.room, 4 * self.room if 16 * self.room < shared.memory else 2 * self.room)
            self.descend(first)
        else:
            shared.replayed_nodes += len(first) + 30
            stop = (*node[:-1], node[-1] + 1) if shared.is_worth_it else self.task.stop
            self.helper = shared.interpret(Task(first, min(stop, self.task.stop)))
            self.reason = doubt and program.reason(status)

    def help(self, helper: Backtrack, budget: int) -> None:
        shared, began = self.shared, perf_counter()
        helper.advance(min(budget, self.helper_pace.budget))
        self.helper_pace.took(perf_counter() - began)
        shared.python_nodes += helper.nodes
        if self.reason and 20 * shared.python_nodes > shared.native_nodes:
            self.program.notes.fallback = self.reason
        helper.hand_over(self)
        if helper.done:
            self.helper, self.done = None, helper.task.stop == self.task.stop
            if not self.done:
                self.descend(helper.task.stop)
