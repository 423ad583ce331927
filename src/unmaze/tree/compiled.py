"""Backtracking on a user's compiled functions, with the interpreter at hand for what they give back."""

import threading
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from ..compiler.context import Doubt, Hopes, Why
from ..compiler.program import Program
from ..errors import NotCompiled, Outgrown
from ..problem import State, state_of
from ..runtime.memory import out_of_memory
from ..runtime.options import Options
from ..runtime.search import Pace
from ..runtime.tree import Job, Path, Position, Root, Task, Walk
from ..search import net
from . import driver
from .backtrack import Backtrack, Tree, endless_path

FIRST_ROOM = 1 << 19
BUFFERS = ("arena", "children", "levels", "output")


def compiled_job(tree: Tree, options: Options, samples: list[State]) -> Job:
    """`samples` are states that the interpreter has met, on which the two are compared."""
    shared = Shared(tree, options, net.thinned(samples), tree.lessons.setdefault("hopes", Hopes()))
    return Job(partial(CompiledBacktrack, shared), "native", [tree.whole], notes=tree.notes)


class Code:
    """A program, and some roots in its words."""

    def __init__(self, program: Program, roots: list[Root]) -> None:
        self.program = program
        self.image, self.roots = program.image_of("state", [root.state for root in roots])
        self.depths = np.array([root.depth for root in roots], np.int64)


class Shared:
    """What the walks of one job have in common."""

    def __init__(self, tree: Tree, options: Options, samples: list[State], hopes: Hopes) -> None:
        self.tree, self.hopes, self.memory = tree, hopes, options.memory_limit
        self.examples = {"state": [tree.problem.start, *(root.state for root in tree.roots), *samples]}
        self.room, self.lock = FIRST_ROOM, threading.Lock()
        self.native_nodes = self.python_nodes = self.given_back = 0
        self.code = self.compiled()
        if samples:
            self.compare(samples)

    def compiled(self) -> Code:
        program = Program(partial(driver.Driver, self.tree), self.examples, self.hopes)
        self.tree.notes.has_labels |= program.gives_moves
        return Code(program, self.tree.roots)

    def compare(self, samples: list[State]) -> None:
        problem, stack = (
            self.tree.problem,
            Stack(Code(self.code.program, [*map(Root, samples)]), self.room, self.tree),
        )

        def python(state: State) -> Any:
            return (problem.goal and bool(problem.goal(state))) or [*map(state_of, [*problem.moves(state)])]

        def native(at: int) -> Any:
            stack.open((at,), (len(samples) + 1,))
            stack.registers.safe_depth = 1
            status = stack.run(1)
            if status == driver.AT_GOAL or stack.registers.found:
                return True
            return None if status < 0 else stack.states(1, range(stack.levels[1, driver.COUNT]))

        net.compare(samples, python, native)

    def widen(self, code: Code, doubt: Doubt) -> None:
        with self.lock:
            if self.code is code:
                began = perf_counter()
                self.hopes.drop(doubt, code.program.constants.widest)
                self.code = self.compiled()
                self.tree.notes.compiling += perf_counter() - began

    @property
    def is_worth_it(self) -> bool:
        """Giving a node back costs as much as many in Python. If most are, Python is quicker alone."""
        return self.given_back < 200 + (self.native_nodes + self.python_nodes) // 50


class Stack:
    """The memory that the kernel works in."""

    def __init__(self, code: Code, room: int, tree: Tree) -> None:
        self.code, self.room, self.used = code, room, 0
        self.buffers = {name: np.zeros(room // 8, np.int64) for name in BUFFERS}
        self.levels = self.buffers["levels"][: room // driver.STRIDE * driver.LEVEL_WORDS].reshape(
            -1, driver.LEVEL_WORDS
        )
        self.registers = registers = driver.Registers(
            deepest=tree.deepest,
            safe_depth=tree.deepest - int(code.depths.max()),
            root_depths=code.depths.ctypes.data,
            may_cut=tree.max_depth is not None,
        )
        for name, buffer in self.buffers.items():
            setattr(registers, name, buffer.ctypes.data)
            setattr(registers, f"{name}_end", buffer.ctypes.data + room - 2 * driver.STRIDE)
        self.output = registers.output

    def open(self, first: Path, stop: Path) -> None:
        """Get ready to go down from a root.

        The first level is placed so that only the task's roots take room.
        """
        registers, roots = self.registers, self.code.roots[first[0] : stop[0] + (len(stop) > 1)]
        self.levels[: max(registers.depth, self.used) + 2] = 0
        self.used, registers.depth = len(first), 0
        self.buffers["children"][: roots.size] = roots.ravel()
        children = registers.children - first[0] * 8 * roots.shape[1]
        self.levels[0] = first[0], first[0] + len(roots), 0, children, registers.arena
        self.levels[: len(first), driver.INDEX] = first
        self.levels[: len(stop), driver.END] = [*(index + 1 for index in stop[:-1]), stop[-1]]

    def run(self, budget: int) -> int:
        self.registers.budget, self.registers.output = budget, self.output
        return self.code.program.library.call("search", self.registers)

    def skip(self) -> bool:
        """Move past the node that the kernel is at, and say whether there is another."""
        registers, levels = self.registers, self.levels
        levels[registers.depth, driver.INDEX] += 1
        while True:
            index, count, end, _, _ = levels[registers.depth].tolist()
            if index < min(end or count, count) or not registers.depth:
                return bool(index < min(end or count, count))
            levels[registers.depth, driver.INDEX] = 0
            registers.depth -= 1

    def solutions(self) -> list[State]:
        size = self.registers.output - self.output
        return (
            self.code.program.unpickled(self.buffers["output"].view(np.uint8)[:size].tobytes())
            if size
            else []
        )

    def node(self) -> Path:
        """The node that the kernel is at."""
        *above, index = self.levels[: self.registers.depth + 1, driver.INDEX].tolist()
        return (*(index - 1 for index in above), index)

    def states(self, depths: Any, indices: Any) -> list[State]:
        program = self.code.program
        offsets = np.array(indices, np.int64) * (8 * program.state.size)
        return program.states_at(self.levels[depths, driver.CHILDREN] + offsets)

    def path(self) -> list[State]:
        return self.states(slice(self.registers.depth + 1), self.node())


class CompiledBacktrack(Walk):
    def __init__(self, shared: Shared, task: Task) -> None:
        super().__init__(task)
        self.shared, self.tree = shared, shared.tree
        self.stack: Stack = None  # type: ignore[assignment]
        self.helper: Backtrack | None = None
        """The interpreter, while it does a subtree that was given back."""
        self.above: Path = ()
        """The root of that subtree; or nothing, if the interpreter has the rest of the task."""
        self.helper_pace = Pace()
        self.reason: str | None = None
        self.fault: Exception | None = None
        """What the kernel has met, to be raised once all before it is done."""
        self.descend(task.first)

    def descend(self, first: Path) -> None:
        """Go down to a node, from its root, with the program and the room that have proved needed."""
        shared, self.first = self.shared, first
        while shared.room <= max(driver.STRIDE * (len(first) + 3), 2 * shared.code.roots.nbytes):
            shared.room *= 4
        if not self.stack or (self.stack.code, self.stack.room) != (shared.code, shared.room):
            self.stack = Stack(shared.code, shared.room, self.tree)
        self.stack.open(first, self.task.stop)
        owed, status = len(first) - 1, driver.PAUSED
        while owed and status == driver.PAUSED:
            status = self.stack.run(owed)
            owed -= self.stack.registers.nodes
        self.act_on(status)

    def advance(self, budget: int) -> None:
        if self.fault:
            raise self.fault
        if self.helper:
            self.help(self.helper, budget)
        elif not self.done:
            status, registers = self.stack.run(budget), self.stack.registers
            self.nodes += registers.nodes
            self.found += registers.found
            self.cut |= bool(registers.cut)
            self.shared.native_nodes += registers.nodes
            self.solutions += self.stack.solutions()
            self.act_on(status)

    def position(self) -> Position:
        widths = [
            len(self.tree.roots),
            *self.stack.levels[1 : self.stack.registers.depth + 1, driver.COUNT].tolist(),
        ]
        if self.helper:
            path, below = self.helper.position()
            return (
                Position((*self.above, *path[1:]), [*widths, *below[1:]])
                if self.above
                else Position(path, below)
            )
        return Position(max(self.stack.node(), self.first), widths + [1] * (len(self.first) - len(widths)))

    def frontier(self) -> list[Root]:
        stack, roots = self.stack, self.helper.frontier() if self.helper else []
        node, above = stack.node(), self.tree.roots[stack.node()[0]].depth
        for depth, (index, count, end, _, _) in reversed([*enumerate(stack.levels[: len(node)].tolist())]):
            left = range(index + (bool(self.helper) and depth == len(node) - 1), min(end or count, count))
            roots += (
                [Root(s, above + depth) for s in stack.states(depth, left)]
                if depth
                else self.tree.roots[left.start : left.stop]
            )
        return roots

    def memory(self) -> int:
        stack, depth = self.stack, self.stack.registers.depth
        held = stack.levels[depth, driver.ARENA] - stack.registers.arena + driver.STRIDE * depth
        return int(held) + (self.helper.memory() if self.helper else 0)

    @property
    def needs_caller(self) -> bool:  # type: ignore[override]
        return bool(self.helper or self.fault)

    def act_on(self, status: int) -> None:
        self.done, self.fault = status == driver.DONE, endless_path() if status == driver.ENDLESS else None
        if status == driver.AT_GOAL:
            self.path = self.stack.path()
            self.solutions, self.nodes, self.found, self.done = (
                self.path[-1:],
                self.nodes + 1,
                self.found + 1,
                True,
            )
        elif status < 0:
            self.resolve(self.stack.code.program.doubt(status))

    def resolve(self, doubt: Doubt) -> None:
        """The reader of `solutions` may have changed a global, so no other code may go by these indices."""
        shared, stack, is_streaming = self.shared, self.stack, self.tree.want == "all"
        first = max(stack.node(), self.first)  # on the way down, the kernel is above where it should begin
        if doubt.why is Why.EFFECT or (is_streaming and not shared.is_worth_it):
            self.fault = NotCompiled(str(doubt))
        elif shared.hopes.can_drop(doubt) and is_streaming:
            shared.hopes.drop(doubt, stack.code.program.constants.widest)
            self.fault = Outgrown(str(doubt))
        elif shared.hopes.can_drop(doubt):
            shared.widen(stack.code, doubt)
            self.descend(first)
        elif doubt.why is Why.ROOM and 4 * stack.room > shared.memory:
            self.fault = out_of_memory(4 * stack.room, shared.memory)
        elif doubt.why is Why.ROOM:
            shared.room = max(shared.room, stack.room * (4 if 16 * stack.room < shared.memory else 2))
            self.descend(first)
        else:
            self.give_back(first, str(doubt))

    def give_back(self, first: Path, reason: str) -> None:
        """The interpreter does the node's subtree; or all that is left of the task, if this is too common."""
        node, stop, self.reason = self.stack.node(), self.task.stop, reason
        self.shared.given_back += 1
        if not self.shared.is_worth_it and self.tree.want != "all":
            self.above, self.helper = (), Backtrack(self.tree, Task(first, stop))
            return
        (state,) = self.stack.states(len(node) - 1, node[-1:])
        subtree = replace(self.tree, roots=[Root(state, self.tree.roots[node[0]].depth + len(node) - 1)])
        ends_inside = len(stop) > len(node) and stop[: len(node)] == node
        task = Task((0, *first[len(node) :]), (0, *stop[len(node) :]) if ends_inside else (1,))
        self.above, self.helper = node, Backtrack(subtree, task)

    def help(self, helper: Backtrack, budget: int) -> None:
        shared, began = self.shared, perf_counter()
        helper.advance(min(budget, self.helper_pace.budget))
        self.helper_pace.took(perf_counter() - began)
        shared.python_nodes += helper.nodes
        if 20 * shared.python_nodes > shared.native_nodes:
            self.tree.notes.fallback = self.reason
        helper.hand_over(self)
        if self.path and self.above:
            self.path[:1] = self.stack.path()
        if helper.done:
            self.stack.levels[len(self.above) : len(self.first), driver.INDEX] = (
                0  # a way down that is not taken
            )
            self.helper, self.done = None, not self.above or not self.stack.skip()
