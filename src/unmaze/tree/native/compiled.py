"""Compiles, checks and recompiles the program that all the threads of a tree search share."""

import threading
from collections import Counter
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any, Self

from ...compiler import differential
from ...compiler.assumptions import Assumptions
from ...compiler.ir import GuardFailure
from ...compiler.refusals import commonest
from ...compiler.reuse.program_cache import Inputs, program_for
from ...compiler.set_loops import UNKNOWN_ORDER
from ...errors import NotCompiled, Outgrown
from ...problem import State, state_of
from ...runtime.memory import all_children, out_of_memory
from ...runtime.options import Options
from ...runtime.search import Notes
from ...runtime.tree import Root
from ..backtrack import Tree
from .driver import AT_GOAL, COUNT, Driver
from .stack import RootedProgram, Stack

FIRST_ROOM = 1 << 19
DEOPTIMIZATION_COST = 200
"""One deoptimization takes as long as interpreting this many nodes."""
STREAMING_COST = 4000
"""The cost in nodes of one deoptimization in `solutions`, where it also ends a step of the search."""


class CompiledTree:
    """The program, assumptions and statistics that all the walks of one job share."""

    def __init__(self, tree: Tree, driver: type[Driver], options: Options, samples: list[State]) -> None:
        self.tree, self.driver, self.options = tree, driver, options
        self.assumptions: Assumptions = options.feedback.setdefault(
            "assumptions", Assumptions(is_quick=options.engine == "auto")
        )
        self.examples = options.feedback.setdefault("examples", {})
        self.examples["state"] = [tree.problem.start, *(root.state for root in tree.roots), *samples]
        roots = driver, tree.want, tree.visitor, tree.problem.moves, tree.problem.goal, tree.problem.key
        sample = samples[-1] if samples and not tree.problem._other_starts else None
        self.inputs = Inputs(roots, (), options.feedback.get("varying"), sample)
        self.needs_pythons_order = options.checkpoint is not None or options.client is not None
        self.has_races = options.workers > 1 and tree.visitor is not None and tree.visitor.prunes
        """Whether the nodes that are visited depend on the timing of threads."""
        self.room, self.lock = FIRST_ROOM, threading.Lock()
        self.native_nodes = self.python_nodes = self.deoptimized = 0
        self.inner_failures: set[GuardFailure] = set()
        """The guard failures that have happened at a node that was not a goal."""
        self.last_failure: GuardFailure | None = None
        self.presumed = 0
        """The status of the guard failure at which nodes are presumed to be goals, or 0."""
        self.deoptimized_for = Counter[GuardFailure]()
        """The number of nodes that the interpreter has done, for each guard failure."""
        self.rooted = self.compiled()
        if samples and not (tree.visitor and self.rooted.program.deoptimization.has_cold_branches):
            self.compare(samples)  # with a visitor, this calls `goal` before the kernel has tried it

    def compiled(self) -> RootedProgram:
        program = program_for(partial(self.driver, self.tree), self.inputs, self.examples, self.assumptions)
        if program.shuffled_at and self.needs_pythons_order:
            raise NotCompiled(
                f"{program.shuffled_at}: with a checkpoint or a client, a loop over a set, {UNKNOWN_ORDER}"
            )
        if program.deoptimization.may_see_order and self.tree.want == "all":
            raise NotCompiled(str(program.deoptimization.may_see_order))  # no solution can be taken back
        self.tree.notes.add_program(program)
        self.tree.notes.is_reordered |= self.has_races
        return RootedProgram(program, self.tree.roots)

    def below(self, roots: list[Root]) -> Self:
        """The same search from other roots. It is compiled again only if their types are new."""
        states = [root.state for root in roots]
        if not self.rooted.program.holds("state", states):
            self.examples["state"] += states
            self.rooted = self.compiled()
        other = copy(self)
        other.tree, other.rooted = replace(self.tree, roots=roots), RootedProgram(self.rooted.program, roots)
        return other

    def compare(self, samples: list[State]) -> None:
        """Check the kernel against Python. With a visitor it only expands states, so as to record nothing."""
        problem, only_expands = self.tree.problem, self.tree.visitor is not None
        stack = Stack(RootedProgram(self.rooted.program, [*map(Root, samples)]), self.room, self.tree)
        notes = Notes(require_room=self.require_room)
        children = differential.InAnyOrder if self.rooted.program.shuffled_at else list

        def is_goal(state: State) -> bool:
            return bool(problem.goal and problem.goal(state))

        def python(state: State) -> Any:
            return is_goal(state) or [*map(state_of, all_children(problem.moves(state), notes))]

        def native(at: int) -> Any:
            if only_expands and differential.outcome(is_goal, samples[at]):
                return None
            stack.open((at,), (len(samples) + 1,))
            stack.registers.safe_depth = 1
            status = stack.run(1, only_expands)
            if status == AT_GOAL or (stack.registers.found and not only_expands):
                return True
            return None if status < 0 else children(stack.states(1, range(stack.levels[1, COUNT])))

        differential.compare(samples, python, native)

    def require_room(self, size: int) -> None:
        if not self.options.has_room_for(size):
            raise out_of_memory(size, self.options.memory_limit)

    def recompile(self, outdated: RootedProgram, amend: Callable[[], object]) -> None:
        with self.lock:
            if self.rooted is outdated:
                began = perf_counter()
                amend()
                if outdated.program.shuffled_at:  # new code may give the children in another order
                    raise Outgrown("a loop over a set")
                self.rooted = self.compiled()
                self.tree.notes.compiling += perf_counter() - began

    def review(self) -> None:
        """Update the notes that say whether, and why, Python is doing much of the work."""
        notes = self.tree.notes
        notes.is_mostly_python = self.python_nodes > self.native_nodes
        if 20 * self.python_nodes > self.native_nodes:
            notes.fallback = commonest(self.deoptimized_for, self.python_nodes)
        elif not self.presumed:
            notes.fallback = self.rooted.program.slow_calls

    @property
    def is_worth_it(self) -> bool:
        """Whether compiled code still saves time. If many nodes fail a guard, Python alone is quicker."""
        cost = STREAMING_COST if self.tree.want == "all" else DEOPTIMIZATION_COST
        return self.deoptimized < 200 + (self.native_nodes + self.python_nodes) // cost
