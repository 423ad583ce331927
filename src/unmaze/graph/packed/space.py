"""The packed space.

If a guard fails on a state, Python expands that state alone, and its children are then packed.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any, TypeAlias

import numpy as np

from ...compiler import differential
from ...compiler.assumptions import Assumptions
from ...compiler.functions import Functions
from ...compiler.ir import Reason
from ...compiler.marshalling.arrays import address
from ...compiler.marshalling.columns import Column
from ...compiler.program import Program
from ...compiler.reuse.program_cache import Inputs, program_for
from ...compiler.types.base import NOTHING, UNKNOWN, Unsupported, primitive
from ...compiler.types.known import is_frozen
from ...errors import NotCompiled, Outgrown
from ...problem import Cost, Moves, Problem, State, remembered
from ...runtime.options import Options
from ...runtime.search import UNLIMITED, Notes
from ..interpreted import children_of
from ..space import Edge, Expansion, Needs, Pause, Space, Step, Work, finished
from . import lookups, steps  # noqa: F401  (`lookups` adds to the table of implementations)
from .cost_counts import PackedCostCounts
from .counts import EdgeArrays, PackedLayerCounts, PackedPathCounts
from .expander import ADD, EXPAND, EXPAND_BACKWARD, PAUSED, SHOW, TEST, Expander, GraphRegisters
from .layout import Layout
from .queue import BucketQueue
from .step_threads import StepThreads
from .store import BATCH, Store, Workspace
from .table import write_insert
from .thread_pool import ThreadPool

SHARED_FROM = 2048
"""Fewer states than this are not worth a thread."""
MOST_COLUMNS, FIRST_PLACES = 32, 6144
STEP_BUDGET, STEP_BATCH = 1 << 17, 256
PATIENCE_SECONDS = {"auto": 0.1, "native": 1.0}
WASTE = 0.1
"""Guard failures may take this fraction of the time that the interpreter would have taken so far."""
FAILURE_COST = 60
"""A state that fails a guard takes as long as this many states take in the interpreter."""

NewStore: TypeAlias = Callable[[Program, Layout, Needs, Options], Store]
TableOperation: TypeAlias = Callable[[int], Work[EdgeArrays | None]]
"""`insert` or `look_up`: a function that is given the number of candidates in the first workspace."""


class PackedSpace(Space):
    """A space that keeps its states as rows of bits, and expands them with compiled code."""

    engine = "native"

    def __init__(
        self,
        problem: Problem,
        options: Options,
        samples: list[State],
        new_store: NewStore = Store,
    ) -> None:
        """`samples` are states that the interpreter has met, on which compiled code is checked against it."""
        super().__init__(problem)
        self.options, self.samples = options, differential.thinned(samples)
        self.assumptions: Assumptions = options.feedback.setdefault(
            "assumptions", Assumptions(is_quick=options.engine == "auto")
        )
        if options.checkpoint or options.client:  # bits stand for a set's members only in one process
            self.assumptions.set_bits = 0
        self.assumptions.packs_sharing = not (options.checkpoint or options.client)
        self.assumptions.is_long_run = bool(options.checkpoint or options.client or options.disk)
        self.columns: list[Column] = []
        self.layouts: dict[str | None, Layout] = options.feedback.get("layouts", {})
        self.headers = np.zeros((MOST_COLUMNS, 3), np.int64)
        self.failures, self.deoptimized_seconds, self.look_ups = 0, 0.0, 0
        self.last_check = 0, 0, 0.0
        """The guard failures, the states met and the seconds in Python, when their cost was last checked."""
        self.new_store = new_store
        self.since_failure = 0
        """The number of states expanded since the kernel last stopped for anything but a pause."""
        self.numbers: dict[Any, int] | None = None

    def open(self, needs: Needs, roots: list[State]) -> None:
        self.needs, self.examples = needs, {"state": roots + self.samples}
        keys = [remembered(self.key_of(root)) for root in roots]
        self.examples |= {"key": keys} if self.problem.key else {}
        self.inputs = self.compilers_inputs()
        program = self.compiled(None)
        least, last = Layout.least(self.problem, program.types), self.layouts.get(program.digest)
        layout = last if last and (last.state, last.key) == (least.state, least.key) else least
        self.store = self.new_store(program, layout, needs, self.options)
        if layout is last:  # the calls of a series are short, and large arrays are slow to make
            self.store.places, self.store.capacity = FIRST_PLACES, FIRST_PLACES // 2
        self.store.other_arrays, self.store.notes = self.columns, self.notes
        self.pool = ThreadPool(self.store, self.options.workers)
        self.step_threads = StepThreads(self.store, self.options.workers)
        finished(self.store.rebuild(self.store.places))
        if self.samples:
            self.compare()

    def close(self) -> None:
        if self.store.program.is_reused:  # the next call of the series then need not find the widths again
            self.layouts.clear()
            self.layouts[self.store.program.digest] = self.store.layout

    # Compiling

    def compilers_inputs(self) -> Inputs:
        """All that the code is written from. A step's object is copied, since it gains attributes later."""
        problem, needs = self.problem, replace(self.needs, steps=(), position=None)
        steps = [(step.__func__, copy(step.__self__)) for step in self.needs.steps]  # type: ignore[attr-defined]
        columns = str([(column.is_narrow, column.like) for column in self.columns])
        sample = self.samples[-1] if self.samples and not self.problem._other_starts else None
        roots = PackedSpace, problem.moves, problem.goal, problem.key, needs, steps, columns
        return Inputs(roots, [self, self.notes, *self.columns], self.options.feedback.get("varying"), sample)

    def compiled(self, earlier: Program | None) -> Program:
        older = self.store.layout if earlier else None

        def write(user: Functions) -> None:
            for column in self.columns if earlier else ():
                user.inference.widen(column.name, column.type)
            has_key = self.expander(older, user).has_key
            if self.needs.steps:
                write_insert(user.unit)
            for at, step in enumerate(self.needs.steps):
                steps.StepWriter(user, f"step{at}", step, has_key, self.needs)

        program = program_for(write, self.inputs, self.examples, self.assumptions, earlier)
        for column in self.columns:
            column.adopt(program.types.get(column.name, column.first_type))
            column.has_grown_wider = False
        self.notes.add_program(program)
        self.notes.is_reordered |= self.needs.prices  # states of one cost leave the queue in another order
        return program

    def expander(self, older: Layout | None, user: Functions) -> Expander:
        return Expander(self.problem, self.needs, older, user)

    def recompile(self) -> Work[None]:
        store, began = self.store, perf_counter()
        store.program, store.workspaces = self.compiled(store.program), []
        self.notes.compiling += perf_counter() - began
        layout = Layout.least(self.problem, store.program.types)
        if (layout.state, layout.key) != (store.layout.state, store.layout.key):
            store.new_layout = layout
            yield from store.rebuild(store.places)

    def compare(self) -> None:
        """Run the differential check on the samples."""
        problem, store = self.problem, self.store
        image, words = store.program.image_of("state", self.samples)
        children = differential.InAnyOrder if store.program.shuffled_at else list

        def python(state: State) -> Any:
            children = [child for child, _ in self.children_of(problem.moves, state)]
            pairs = [(problem.key(child), child) if problem.key else (child,) for child in children]
            return bool(self.needs.goal and problem.goal and problem.goal(state)), pairs

        def native(at: int) -> Any:
            workspace, given = store.workspace(), (image.block(words), 0)
            tested = workspace.search(TEST, range(at, at + 1), given=given)
            is_goal = workspace.registers.count > 0
            if tested != PAUSED or workspace.search(EXPAND, range(at, at + 1), given=given) != PAUSED:
                return None
            written = iter(store.program.unpickled(workspace.written()))
            return is_goal, children(zip(*[written] * (2 if problem.key else 1)))

        differential.compare(self.samples, python, native)

    def recover(self, status: int, registers: GraphRegisters) -> Work[bool]:
        """Remove the cause of the kernel's stop. Return False if the state must be left to Python instead."""
        store, program = self.store, self.store.program
        if status == steps.TABLE_IS_FULL:
            yield from store.grow()
            return True
        if store.make_room(status, registers):
            if store.new_layout is not store.layout:
                yield from store.rebuild(store.places)
            return True
        failure = program.failure(status)
        if failure.reason is Reason.MEMBERS or program.deoptimization.ends_search(failure):
            raise program.error_for(failure)  # the rows mean nothing to a program without bit sets
        if not self.assumptions.can_drop(failure):
            self.reason = str(failure)
            return False
        self.assumptions.drop(failure, program.constants.widest)
        yield from self.recompile()
        return True

    def must_recover(self, status: int, registers: GraphRegisters) -> None:
        """Like `recover`, for work that Python cannot do in the kernel's place."""
        if not finished(self.recover(status, registers)):
            raise NotCompiled(self.reason)

    def in_python(self, work: Callable[[], Any]) -> Any:
        """Do in Python the work that failed a guard. Raise `NotCompiled` if the interpreter is quicker."""
        began, compiling = perf_counter(), self.notes.compiling
        try:
            result = work()
        except Outgrown:
            raise
        except NotCompiled:
            raise NotCompiled(self.reason) from None
        self.failures += 1
        self.deoptimized_seconds += perf_counter() - began - (self.notes.compiling - compiling)
        self.review()
        (failures, size, seconds), met = self.last_check, len(self) + self.forgotten
        if self.deoptimized_seconds > seconds + PATIENCE_SECONDS[self.options.engine]:
            is_slower = (self.failures - failures) * FAILURE_COST > met - size
            if is_slower and self.failures * FAILURE_COST > met * WASTE:
                raise NotCompiled(self.reason)
            self.last_check = self.failures, met, self.deoptimized_seconds
        return result

    def review(self) -> None:
        met = len(self) + self.forgotten
        is_much = self.failures * FAILURE_COST > max(met, 5 * FAILURE_COST)
        self.notes.is_mostly_python = 2 * self.failures > met
        is_reported = is_much or self.notes.is_mostly_python
        self.notes.fallback = self.reason if is_reported else self.store.program.slow_calls
        self.store.program.require_quick_calls()

    # States in and out

    def __len__(self) -> int:
        return self.store.size

    def memory(self) -> int:
        return self.store.memory() + self.store.other_bytes()

    def given(self, states: list[State]) -> tuple[Any, tuple[int, int]] | None:
        """Encode states and keys for the kernel, or return None if they do not fit the program's types.

        The result is the images, which keep the memory alive, and the addresses of the states and the keys.
        """
        program, key = self.store.program, self.problem.key
        values = {"state": states} | ({"key": [key(state) for state in states]} if key else {})
        hash(tuple(values.get("key", states)))
        if not all(program.holds(*pair) for pair in values.items()):
            self.misfits = values
            return None
        images = [program.image_of(*pair) for pair in values.items()]
        return images, (images[0][0].block(images[0][1]), images[-1][0].block(images[-1][1]))

    def add(self, states: list[State], source: int = 0, use: TableOperation | None = None) -> list[int]:  # type: ignore[override]
        """Add states, and return their numbers if the space keeps those. `use` replaces `insert`."""
        numbers, done = list[int](), 0
        while done < len(states):
            if (given := self.given(some := states[done : done + BATCH])) is None:
                self.examples = {name: self.examples[name][:1] + new for name, new in self.misfits.items()}
                finished(self.recompile())
                continue
            workspace = self.store.workspace()
            status, count = workspace.search(ADD, range(len(some)), given=given[1]), workspace.registers.count
            workspace.sources[:count] = source
            if not count:
                self.must_recover(status, workspace.registers)
            elif edges := finished((use or self.insert)(count)):
                numbers += edges.targets.tolist()
                done += count
        return numbers

    def find(self, state: State) -> int | None:
        """A state's number, or None. Look-ups are slow, so build a dict once they have cost as much."""
        self.look_ups += 1
        if self.numbers is None and self.look_ups < 100 + len(self) // 100:
            with suppress(Unsupported, Outgrown):
                return self.find_packed(state)
        if self.numbers is None:
            self.numbers = {self.key_of(state): at for at, state in enumerate(self.states(range(len(self))))}
        return self.numbers.get(self.problem.key(state) if self.problem.key else state)

    def numbers_of(self, states: list[State]) -> list[int]:
        return self.add(states, use=self.look_up)

    def expect_look_ups(self, count: int) -> None:
        self.look_ups += count

    def find_packed(self, state: State) -> int | None:
        store, given = self.store, self.given([state])
        if given is None and not self.problem.key and is_frozen(state):
            same = store.program.state.equal_to(state)
            if same is UNKNOWN:
                return None
            given = self.given([same])
        workspace = store.workspace()
        if given is None or (status := workspace.search(ADD, range(1), given=given[1])) < 0:
            raise Unsupported
        if status != PAUSED:
            return None
        number = int(finished(self.look_up(1)).targets[0])
        return None if number < 0 else number

    def batches(self, mode: int, numbers: Any) -> Iterator[Workspace]:
        """Run the kernel on each of these states. Yield the workspace whenever it has some results."""
        chosen, done = np.ascontiguousarray(numbers, np.int64), 0
        while done < len(chosen):
            workspace = self.store.workspace()
            status = workspace.search(mode, range(done, len(chosen)), chosen=address(chosen))
            if workspace.registers.number == done:
                self.must_recover(status, workspace.registers)
            else:
                done = workspace.registers.number
                yield workspace

    def states(self, numbers: Sequence[int]) -> list[State]:
        states: list[State] = []
        for workspace in self.batches(SHOW, numbers):
            states += self.store.program.unpickled(workspace.written())
        return states

    @property
    def parents(self) -> Any:
        return self.store.parents

    @property
    def is_intact(self) -> bool:
        return self.store.program.state == self.store.layout.state

    def reserve(self, states: int) -> None:
        if (places := len(self) + states + BATCH) > self.store.places:
            finished(self.store.rebuild(places))

    def clear(self) -> None:
        self.forgotten, self.store.size = self.forgotten + len(self), 0
        if self.store.places > 3 * BATCH:
            finished(self.store.rebuild(3 * BATCH))
        self.store.slots[:] = 0

    @property
    def places(self) -> int:
        return self.store.places

    def forget(self, old: range, kept: range) -> None:
        store, rows = self.store, self.store.rows
        known, dropped = old.start + len(kept), len(old) - len(kept)
        rows[old.start : known] = rows[kept.start : kept.stop : kept.step].copy()
        rows[known : store.size - dropped] = rows[old.stop : store.size]
        self.forgotten, self.full = self.forgotten + dropped, self.full - dropped
        store.size, store.slots[:] = store.size - dropped, 0
        finished(store.index(known))

    # Many states at once

    def goals(self, numbers: range, most: int = UNLIMITED) -> Work[list[int]]:
        found, goal = list[int](), self.problem.goal
        assert goal is not None
        while numbers and len(found) < most:
            if self.is_shared(numbers[::32]):
                reached, goals = self.pool.goals(numbers, most - len(found))
                found, numbers = found + goals, range(reached, numbers.stop)
                if len(found) >= most or not numbers:
                    break
            workspace, length = self.store.workspace(), 64 * BATCH if self.options.workers == 1 else BATCH
            status = workspace.search(TEST, numbers[:length], most)
            found += workspace.sources[: workspace.registers.count].tolist()
            numbers = range(workspace.registers.number, numbers.stop)
            if status != PAUSED and not (yield from self.recover(status, workspace.registers)):
                if self.in_python(partial(lambda number: bool(goal(self.state(number))), numbers[0])):
                    found.append(numbers[0])
                numbers = numbers[1:]
            if numbers:
                yield
        return found

    def expand(self, numbers: range, edges_from: int = UNLIMITED, is_backward: bool = False) -> Expansion:
        store, nodes_left = self.store, self.full - len(self)
        mode = EXPAND_BACKWARD if is_backward else EXPAND
        self.review()
        if self.is_shared(numbers) and (spare := nodes_left - self.options.workers * store.capacity) > 0:
            reached, shared = yield from self.pool.expand(mode, numbers, edges_from, spare)
            if reached > numbers.start:
                return reached - numbers.start, [*shared]
        workspace = store.workspace()
        status, reached = workspace.search(mode, numbers, nodes_left), workspace.registers.number
        count = store.sift(workspace, edges_from) if self.needs.edges else workspace.registers.count
        self.since_failure = self.since_failure + reached - numbers.start if status == PAUSED else 0
        if reached > numbers.start:
            edges = yield from self.insert(count)
            return (reached - numbers.start, [edges]) if edges else (0, [])
        if (yield from self.recover(status, workspace.registers)):
            return 0, []
        moves = self.needs.backward if is_backward else self.problem.moves
        found = self.in_python(lambda: self.expand_in_python(moves, numbers.start))
        targets = np.array([target for _, target, _ in found if target >= edges_from], np.int64)
        return 1, [EdgeArrays(np.full(len(targets), numbers.start, np.uint32), targets)]

    def is_shared(self, numbers: range) -> bool:
        """Whether to use threads. A stop of the kernel wastes their later work, so stops must be rare."""
        return self.options.workers > 1 and min(len(numbers), self.since_failure) >= SHARED_FROM

    def insert(self, count: int) -> Work[EdgeArrays | None]:
        """Add the first workspace's candidates. If the table must grow, return None: they must be remade."""
        store, workspace = self.store, self.store.workspace()
        if store.size + count > store.places:
            yield from store.grow()
            return None
        workspace.registers.count, workspace.registers.size = count, store.size
        store.size = store.on_table("insert", workspace.registers)
        return EdgeArrays(workspace.sources[:count], workspace.hashes[: count * self.needs.is_numbered])

    def look_up(self, count: int) -> Work[EdgeArrays]:
        """Like `insert`, but add nothing: a new candidate gets the number -1."""
        workspace = self.store.workspace()
        workspace.registers.count = count
        self.store.on_table("find", workspace.registers)
        return EdgeArrays(workspace.sources[:count], workspace.hashes[:count])
        yield

    def children_of(self, moves: Moves, state: State) -> list[tuple[State, Cost]]:
        return children_of(moves, state, self.needs.prices, Notes(require_room=self.store.require_room))

    def expand_in_python(self, moves: Moves | None, source: int) -> list[Edge]:
        assert moves is not None
        children, types = self.children_of(moves, self.state(source)), self.store.program.types
        prices, self.notes.has_labels = [price for _, price in children], True
        price_classes = {typ.cls for typ in types.get("price", NOTHING).members}
        if self.needs.prices and not {*map(type, prices)} <= price_classes:
            raise NotCompiled(self.reason)  # the costs so far may have been kept in another type
        targets = self.add([child for child, _ in children], source)
        return [*zip([source] * len(targets), targets, prices)]

    def layer_counts(self) -> PackedLayerCounts:
        self.ways = PackedLayerCounts(len(self))
        self.store.other_arrays = [*self.columns, self.ways]
        return self.ways

    # Steps

    def repeat(self, step: Step, pause: Pause | None = None) -> Work[None]:
        """Repeat a compiled step. After a guard failure, take one state at a time to find its cause."""
        store, batch = self.store, STEP_BATCH
        while True:
            if any(column.has_grown_wider for column in self.columns):
                yield from self.recompile()
            self.review()
            registers = store.workspace().registers
            began, budget = perf_counter(), self.step_threads.budget(min(STEP_BUDGET, store.places))
            status = self.call_step(step, registers, batch, budget)
            self.step_threads.seconds_alone += perf_counter() - began
            if status == steps.ENDED:
                return
            if status == PAUSED or (yield from self.recover(status, registers)):
                batch = STEP_BATCH
            elif batch == 1 and self.in_python(step):
                return
            else:
                batch = STEP_BATCH if batch == 1 else 1
            yield from pause() if pause else [None]

    def call_step(
        self, step: Step, registers: GraphRegisters, batch: int, budget: int, offered: int = 0
    ) -> int:
        store = self.store
        for column in self.columns:
            if column.grows in store.program.facts:
                column.reserve(column.burst * (budget + store.capacity + batch))
        registers.size, registers.full, registers.budget = store.size, self.full, budget
        registers.most, registers.given, registers.batch = UNLIMITED, 0, batch
        registers.columns, registers.offered = address(self.headers), offered
        status = store.program.library.call(f"step{self.needs.steps.index(step)}", registers)
        store.size = registers.size
        if status not in (PAUSED, steps.ENDED) and registers.has_committed:
            raise store.program.error_for(store.program.failure(status))
        return status

    def share(self, step: Step, numbers: range, are_goals: Column) -> bool:
        def take(workspace: Workspace, states: int) -> bool:
            registers = workspace.registers
            has_room = len(self) + registers.count < self.full
            return has_room and self.call_step(step, registers, states, 1, 1 + registers.count) == PAUSED

        is_current = not any(column.has_grown_wider for column in self.columns)
        return is_current and self.step_threads.run(numbers, self.forgotten, are_goals, take)

    def state(self, number: int) -> State:
        return self.states([number])[0]

    def edges(self, numbers: list[int]) -> list[Edge]:
        return [edge for number in numbers for edge in self.expand_in_python(self.problem.moves, number)]

    def column(self, length: int = 0, is_narrow: bool = True, like: Any = 0) -> Column:
        self.columns.append(Column(self.headers, len(self.columns), length, like, is_narrow))
        return self.columns[-1]

    def negatives(self, column: Column) -> Any:
        return np.flatnonzero(column.rows[: len(column), 0] < 0)

    def queue(self) -> BucketQueue:
        return BucketQueue(self.column)

    def counts(self) -> PackedPathCounts:
        return PackedPathCounts(self.column)

    def cost_counts(self) -> PackedCostCounts:
        return PackedCostCounts(self.column)


for method, write in {
    PackedSpace.__len__: steps.size,
    PackedSpace.state: steps.state,
    PackedSpace.edges: steps.edges,
    Space.batch: steps.batch,
    Space.commit: steps.commit,
}.items():
    primitive(method.__code__)(write)  # type: ignore[arg-type]
