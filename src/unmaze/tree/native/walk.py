"""Backtracking on a user's compiled functions. The interpreter does the nodes that fail a guard."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

from ...compiler import differential
from ...compiler.ir import GuardFailure, Reason
from ...compiler.marshalling.packing import ROW_TOO_SHORT
from ...compiler.program import Program
from ...errors import InputError, NotCompiled, Outgrown, Unsettled
from ...problem import State
from ...runtime.memory import out_of_memory
from ...runtime.options import Options
from ...runtime.search import UNLIMITED, Pace
from ...runtime.tree import AT_ONCE, Job, Path, Position, Root, Task, Walk
from ..backtrack import Backtrack, Tree, endless_path
from .compiled import CompiledTree
from .driver import ARENA, AT_GOAL, COUNT, DONE, END, ENDLESS, INDEX, PAUSED, STRIDE, Driver
from .stack import PickledStates, Stack
from .table import TABLE_IS_FULL, ValueTable


def native_job(tree: Tree, options: Options, samples: list[State]) -> Job:
    """Compile a tree search. The machine code is checked against Python on the states in `samples`."""
    walk = tree.visitor.native_walk() if tree.visitor else NativeWalk
    return job_of(walk, CompiledTree(tree, walk.driver, options, differential.thinned(samples)))


def job_of(walk: "type[NativeWalk]", shared: CompiledTree) -> Job:
    return Job(
        partial(walk, shared),
        "native",
        [shared.tree.whole],
        notes=shared.tree.notes,
        is_serial=walk.is_serial(shared.rooted.program),
        below=lambda roots: job_of(walk, shared.below(roots)),
    )


class NativeWalk(Walk):
    """A walk that runs the kernel. After a guard failure it recompiles, or leaves the node to Python."""

    driver = Driver

    def __init__(self, shared: CompiledTree, task: Task) -> None:
        super().__init__(task)
        self.shared, self.tree = shared, shared.tree
        self.stack: Stack = None  # type: ignore[assignment]
        self.interpreter: Backtrack | None = None
        """The interpreted walk, while it does the subtree of a node that failed a guard."""
        self.above: Path = ()
        """The path to that subtree's root; or empty, if the interpreter has the rest of the task."""
        self.interpreter_pace = Pace()
        self.failure: GuardFailure
        """The guard failure at that subtree's root."""
        self.fault: Exception | None = None
        """An error that the kernel has met. It is raised once all earlier nodes are done."""
        self.pending: Callable[[], object] | None = None
        """A call that must be made next, and that runs the user's code."""
        self.descend(task.first)

    @staticmethod
    def is_serial(program: Program) -> bool:
        """Whether this program must visit the nodes in order, on one thread."""
        return False

    def descend(self, first: Path) -> None:
        """Go down from a root to a node, with the job's latest program and size of stack."""
        shared, self.first = self.shared, first
        while shared.room <= max(STRIDE * (len(first) + 3), 2 * shared.rooted.roots.nbytes):
            shared.room *= 4
        if not self.stack or (self.stack.rooted, self.stack.room) != (shared.rooted, shared.room):
            self.stack = Stack(shared.rooted, shared.room, self.tree)
        self.stack.open(first, self.task.stop)
        self.stack.registers.presumed = 0  # a node on the way down is known not to be a goal
        left, status = len(first) - 1, PAUSED
        while left and status == PAUSED:
            status = self.stack.run(left, is_descending=True)
            left -= self.stack.registers.nodes
        self.act_on(status)

    def advance(self, budget: int) -> None:
        if self.fault:
            raise self.fault
        if pending := self.pending:
            self.pending = None
            pending()
        elif self.interpreter:
            self.interpret(self.interpreter, budget)
        elif not self.done and self.pass_numbers():
            self.stack.rooted.program.require_quick_calls()
            status, registers = self.run(budget), self.stack.registers
            self.nodes += registers.nodes
            self.found += registers.found
            self.cut |= bool(registers.cut)
            self.shared.native_nodes += registers.nodes
            self.act_on(status)
            self.shared.review()

    def run(self, budget: int) -> int:
        stack = self.stack
        stack.registers.presumed = presumed = self.shared.presumed
        if self.tree.want != "all":
            return stack.run(budget)
        again = partial(frontier_after, self.shared, stack.node(), presumed)
        status = stack.run(budget)
        found = stack.registers.found
        self.solutions = PickledStates(stack.rooted.program, stack.written(), found, presumed != 0, again)
        return status

    def run_with_table(self, budget: int, payload: int, kind: type[ValueTable] = ValueTable) -> int:
        program, registers = self.stack.rooted.program, self.stack.registers
        if (table := self.findings.borrow(program)) is None:
            table = kind(program, payload)
            self.findings.all_tables.append(table)
        try:
            table.describe(registers)
            status, table.size = self.stack.run(budget), table.most - registers.free
            if status not in (TABLE_IS_FULL, ROW_TOO_SHORT):
                return status
            with self.shared.lock:  # or two threads could each take all the room that is left
                (table.grow if status == TABLE_IS_FULL else table.widen)(self.require_room)
            return PAUSED
        finally:
            self.findings.tables[program].append(table)

    def require_room(self, size: int) -> None:
        self.shared.require_room(size + sum(table.nbytes for table in self.findings.all_tables))

    def numbers(self) -> dict[str, tuple[str, Any]]:
        """The numbers for the kernel, as {slot in `driver.NUMBERS`: (name of its type, value)}."""
        return {}

    def pass_numbers(self) -> bool:
        """Pass `numbers` to the kernel. If one does not fit its type, recompile and return False."""
        for slot, (name, value) in self.numbers().items():
            if not self.stack.set_number(slot, name, value):
                more = {name: [*self.shared.examples.get(name, ()), value]}
                self.shared.recompile(self.stack.rooted, partial(self.shared.examples.update, more))
                self.descend(self.position().path)
                return False
        return True

    def position(self) -> Position:
        stack = self.stack
        widths = [len(self.tree.roots), *stack.levels[1 : stack.registers.depth + 1, COUNT].tolist()]
        if not self.interpreter:
            return Position(max(stack.node(), self.first), widths + [1] * (len(self.first) - len(widths)))
        below = self.interpreter.position()
        return Position((*self.above, *below.path[1:]), [*widths, *below.widths[1:]]) if self.above else below

    def frontier(self) -> list[Root]:
        stack, roots = self.stack, self.interpreter.frontier() if self.interpreter else []
        node, above = stack.node(), self.tree.roots[stack.node()[0]].depth
        for depth, (index, count, *_) in reversed([*enumerate(stack.levels[: len(node)].tolist())]):
            first = index + (bool(self.interpreter) and depth == len(node) - 1)
            if depth:
                roots += [Root(state, above + depth) for state in stack.states(depth, range(first, count))]
            else:
                roots += self.tree.roots[first:]
        return roots

    def open_states(self) -> Iterator[tuple[State, bool]]:
        stack, deepest = self.stack, self.stack.registers.depth
        for depth in range(0 if self.interpreter and not self.above else deepest + 1):
            index, count, end = stack.levels[depth, [INDEX, COUNT, END]].tolist()
            later = range(index + (depth == deepest and bool(self.interpreter)), min(end or count, count))
            for first in range(0, len(later), AT_ONCE):
                yield from ((state, False) for state in stack.states(depth, later[first : first + AT_ONCE]))
            if depth < deepest:
                yield stack.states(depth, [index - 1])[0], True
        if self.interpreter:
            yield from self.interpreter.open_states()

    def memory(self) -> int:
        stack, depth = self.stack, self.stack.registers.depth
        held = stack.levels[depth, ARENA] - stack.registers.arena + STRIDE * depth
        return int(held) + (self.interpreter.memory() if self.interpreter else 0)

    @property
    def needs_caller(self) -> bool:  # type: ignore[override]
        return bool(self.interpreter or self.fault or self.pending)

    def act_on(self, status: int) -> None:
        self.done, self.fault = status == DONE, endless_path() if status == ENDLESS else None
        if status == AT_GOAL:
            self.path = self.stack.path()
            self.solutions, self.done = self.path[-1:], True
            self.nodes, self.found = self.nodes + 1, self.found + 1
        elif status < 0 and not self.presumes(status):
            self.resolve(self.stack.rooted.program.failure(status))

    def presumes(self, status: int) -> bool:
        """Decide whether to presume that nodes which fail this guard are goals, for Python to confirm later.

        That is done if too many nodes fail a guard, and all that failed this one have been goals.
        """
        shared, failure = self.shared, self.stack.rooted.program.failure(status)
        is_usual = failure == shared.last_failure and failure not in shared.inner_failures
        is_resumable = self.tree.max_depth is None and self.stack.node() >= self.first
        if self.tree.want != "all" or shared.is_worth_it or not (is_usual and is_resumable):
            return False
        shared.presumed, self.tree.notes.fallback = status, str(failure)
        return True

    def resolve(self, failure: GuardFailure) -> None:
        """Handle a guard failure: recompile, take more memory, deoptimize, or end the compiled search.

        `solutions` never recompiles in place, since its caller may have changed a global that `moves` reads.
        """
        shared, stack, is_streaming = self.shared, self.stack, self.tree.want == "all"
        first = max(stack.node(), self.first)  # on the way down, the kernel is above where it should begin
        program = stack.rooted.program
        holds_sets = any(typ.is_shuffled for typ in program.state.within)
        if is_streaming and holds_sets and failure.reason in (Reason.CROSSED, Reason.ORDER):
            self.fault = Unsettled(str(failure))  # a copy of a set has another order
        elif is_streaming and program.deoptimization.restarts_stream(failure) and not program.shuffled_at:
            self.fault = Unsettled(str(failure))
        elif program.deoptimization.ends_search(failure) or (is_streaming and not shared.is_worth_it):
            self.fault = NotCompiled(str(failure))
        elif shared.assumptions.can_drop(failure) and is_streaming:
            shared.assumptions.drop(failure, program.constants.widest)
            self.fault = Outgrown(str(failure))
        elif shared.assumptions.can_drop(failure):
            shared.recompile(
                stack.rooted, partial(shared.assumptions.drop, failure, program.constants.widest)
            )
            self.descend(first)
        elif failure.reason is Reason.ROOM and 4 * stack.room > shared.options.memory_limit:
            self.fault = out_of_memory(4 * stack.room, shared.options.memory_limit)
        elif failure.reason is Reason.ROOM:
            shared.room = max(
                shared.room, stack.room * (4 if 16 * stack.room < shared.options.memory_limit else 2)
            )
            self.descend(first)
        else:
            self.deoptimize(first, failure)

    def deoptimize(self, first: Path, failure: GuardFailure) -> None:
        """Leave the node's subtree to the interpreter; or the rest of the task, if failures are common."""
        stack, node, stop = self.stack, self.stack.node(), self.task.stop
        self.failure = self.shared.last_failure = failure
        self.shared.deoptimized += 1
        ends_inside = len(stop) > len(node) and stop[: len(node)] == node
        leaves_rest = not self.shared.is_worth_it and self.tree.want != "all"
        if stack.rooted.program.shuffled_at and (leaves_rest or ends_inside or len(first) > len(node)):
            self.fault = NotCompiled(str(failure))  # to Python these indices would mean other children
            return
        if leaves_rest:
            self.above, self.interpreter = (), self.tree.walk(Task(first, stop))
            return
        *above, state = stack.path() if self.tree.visitor else stack.states(len(node) - 1, node[-1:])
        subtree = replace(self.tree, roots=[Root(state, self.tree.roots[node[0]].depth + len(node) - 1)])
        task = Task((0, *first[len(node) :]), (0, *stop[len(node) :]) if ends_inside else (1,))
        self.above, self.interpreter = node, subtree.walk(task, above)

    def interpret(self, interpreter: Backtrack, budget: int) -> None:
        began, interpreter.findings = perf_counter(), self.findings
        interpreter.advance(min(budget, self.interpreter_pace.budget))
        self.interpreter_pace.took(perf_counter() - began)
        self.take_from(interpreter)

    @property
    def can_stream(self) -> bool:  # type: ignore[override]
        return bool(self.interpreter and not (self.fault or self.pending))

    def stream(self, budget: int) -> Iterator[State]:
        assert self.interpreter
        try:
            yield from self.interpreter.stream(budget)
        finally:
            self.take_from(self.interpreter)

    def take_from(self, interpreter: Backtrack) -> None:
        shared = self.shared
        shared.python_nodes += interpreter.nodes
        shared.deoptimized_for[self.failure] += interpreter.nodes
        shared.review()
        if interpreter.nodes > interpreter.found:
            shared.inner_failures.add(self.failure)
        interpreter.hand_over(self)
        self.tree.notes.has_labels = True  # only the interpreter has seen these moves
        if self.path and self.above:
            self.path[:1] = self.stack.path()
        if interpreter.done:
            # Clear the indices that `Stack.open` set below this node, since the kernel will not descend.
            self.stack.levels[len(self.above) : len(self.first), INDEX] = 0
            self.interpreter, self.done = None, not self.above or not self.stack.skip()


def frontier_after(shared: CompiledTree, first: Path, presumed: int, solutions: int) -> list[Root]:
    """The frontier after the given number of solutions, found by repeating a kernel run from `first`."""
    walk, status = NativeWalk(shared, Task(first, shared.tree.whole.stop)), PAUSED
    registers = walk.stack.registers
    registers.presumed, registers.most_written = presumed, 0
    while solutions and status == PAUSED and not walk.needs_caller:
        status = walk.stack.run(UNLIMITED)
        solutions -= registers.found
    if solutions or walk.needs_caller:
        raise InputError("compiled code cannot go back to the last solution given: use engine='python'")
    return [] if status == DONE else walk.frontier()
