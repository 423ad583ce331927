"""Breadth-first search on a user's compiled functions. `compiler.drivers.graph` draws the table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from time import perf_counter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..compiler.context import Doubt
from ..compiler.drivers import graph
from ..compiler.drivers.packing import FIELD_TOO_NARROW, ROW_TOO_SHORT
from ..compiler.drivers.pickling import Unpickler
from ..compiler.program import Program
from ..errors import Limit, NotCompiled
from ..native.arrays import address, aligned_zeros
from ..problem import Problem, State
from ..runtime.memory import out_of_memory
from ..runtime.options import Options
from ..runtime.threads import in_parallel
from .breadth import Breadth, Question, start_key

BATCH = 1 << 14
"""Candidates at a time: enough to hide the cost of a call, and few enough to stay in the cache."""
MOST_STATES = 1 << 31
SHARED_FROM = 2048
"""Fewer states than this are not worth a thread."""

Batch: TypeAlias = tuple[NDArray[np.int64], NDArray[np.uint32]]
"""Candidates: their rows, and the states that they came from."""


@dataclass(frozen=True)
class Layout:
    """How wide each field is, and whether it may be negative; and the words that a key and a state take."""

    fields: tuple[tuple[int, bool], ...]
    key_words: int
    state_words: int

    @property
    def row_words(self) -> int:
        return self.key_words + self.state_words

    @cached_property
    def widths(self) -> dict[int, NDArray[np.uint8]]:
        """The table that compiled code reads, for each size of its words."""
        numbers = [
            n for bits, signed in self.fields for n in (-(1 << bits >> 1) * signed, (1 << bits) - 1, bits)
        ]
        return {
            size: np.frombuffer(
                b"".join((n % 2**size).to_bytes(size // 8, "little") for n in [*numbers, 0]), np.uint8
            )
            for size in (64, 128)
        }

    def fitting(self, status: int, registers: graph.Registers) -> "Layout":
        """The layout that has room for what did not fit."""
        if status == ROW_TOO_SHORT:
            name = "key_words" if registers.misfit else "state_words"
            return replace(self, **{name: getattr(self, name) * 9 // 8 + 1})
        number = registers.misfit_high << 64 | registers.misfit_low % 2**64
        bits, was_signed = self.fields[registers.misfit]
        signed = was_signed or number < 0
        field = max(bits - was_signed, max(number, ~number).bit_length()) + signed, signed
        return replace(
            self, fields=(*self.fields[: registers.misfit], field, *self.fields[registers.misfit + 1 :])
        )


class Bench:
    """The memory that one thread needs to turn states into candidates."""

    def __init__(self, layout: Layout, room: int, capacity: int) -> None:
        self.registers = graph.Registers(
            capacity=capacity, new_key_words=layout.key_words, new_row_words=layout.row_words
        )
        self.buffers = {name: np.empty(room, np.uint8) for name in ("arena", "children", "output")}
        self.candidates = np.empty((capacity, layout.row_words), np.int64)
        self.sources, self.hashes = np.empty(capacity, np.uint32), np.empty(capacity, np.int64)
        for name, buffer in self.buffers.items():
            setattr(self.registers, name, address(buffer))
            setattr(self.registers, f"{name}_end", address(buffer) + room)
        for name in "candidates", "sources", "hashes":
            setattr(self.registers, name, address(getattr(self, name)))
        self.output = self.registers.output


class CompiledBreadth(Breadth):
    engine = "native"

    def __init__(self, problem: Problem, question: Question, options: Options) -> None:
        self.paths = self.next_paths = np.ones(1, np.int64)
        super().__init__(question, options.max_depth)
        self.problem, self.memory_limit, self.workers = problem, options.memory_limit, options.workers
        self.program = Program(problem, partial(graph.breadth_first, question != "explore"), graph.Registers)
        self.notes = self.program.notes
        facts = self.program.facts
        self.layout = self.new_layout = Layout(((0, False),) * facts.fields, 1, int(facts.has_key))
        self.room, self.capacity = 1 << 20, 2 * BATCH
        self.nodes, self.places, self.counts = 0, 3 * BATCH, question == "count_shortest"
        self.rows = np.zeros((1, 1), np.int64)
        self.parents = np.zeros(0, np.uint32)
        self.chores: Iterator[None] | None = self.rebuild(self.places)
        while not self.nodes:
            self.add_batch(graph.START, range(1), 1)

    def equip(self) -> None:
        """Make the bench again, after a change to anything that it points at."""
        self.bench = Bench(self.new_layout, self.room, self.capacity)
        self.point(self.bench.registers)
        self.benches = [self.bench]

    def point(self, registers: graph.Registers) -> None:
        registers.rows, registers.parents = address(self.rows), address(self.parents)
        registers.has_parents = self.question == "shortest"
        registers.key_words, registers.row_words = self.layout.key_words, self.layout.row_words
        registers.widths = address(self.layout.widths[self.program.bits])
        registers.new_widths = address(self.new_layout.widths[self.program.bits])
        registers.slots, registers.mask = address(self.slots), len(self.slots) - 1

    def search(self, bench: Bench, mode: int, numbers: range, most: int) -> int:
        registers = bench.registers
        registers.mode, registers.number, registers.stop = mode, numbers.start, numbers.stop
        registers.count, registers.most, registers.output = 0, min(most, self.capacity // 2), bench.output
        return self.program.library.call("search", registers)

    def on_table(self, step: str, registers: graph.Registers) -> int:
        return self.program.library.call(f"{step}{8 * self.slots.itemsize}", registers)

    def mend(self, status: int, registers: graph.Registers) -> None:
        """Remove what kept the kernel from the state that it stopped at."""
        program = self.program
        if status in (FIELD_TOO_NARROW, ROW_TOO_SHORT):
            self.new_layout = self.new_layout.fitting(status, registers)
            self.chores = self.rebuild(self.places)
        elif status == graph.FULL:
            self.capacity *= 4
        elif program.doubt(status) in program.hopes:
            self.program = program.without(program.doubt(status))
        elif program.doubt(status) is Doubt.ROOM and 12 * self.room * len(self.benches) < self.memory_limit:
            self.room *= 4
        else:
            self.redo(registers.mode, registers.number)
            raise NotCompiled(program.reason(status))
        self.equip()

    def redo(self, mode: int, number: int) -> None:
        """Let Python raise the exception, if that is what the kernel met, without starting again."""
        problem = self.problem
        if mode == graph.START:
            start_key(problem)
        elif mode == graph.TEST and problem.goal:
            bool(problem.goal(self.state(number)))
        elif mode == graph.EXPAND:
            for child in problem.moves(self.state(number)):
                hash(problem.key(child) if problem.key else child)

    def size_at(self, capacity: int) -> int:
        """The bytes that a full table of this many states takes."""
        slot = 8 if self.new_layout.key_words == 1 and not self.counts else 4
        return (
            capacity * (8 * self.new_layout.row_words + 4 * (self.question == "shortest"))
            + capacity * 4 // 3 * slot
        )

    def memory(self) -> int:
        in_use = self.nodes * (self.rows.strides[0] + 4 * (self.question == "shortest"))
        return (
            in_use
            + self.slots.nbytes * (self.places > 3 * BATCH)
            + self.paths.nbytes
            + self.next_paths.nbytes
        )

    def rebuild(self, capacity: int) -> Iterator[None]:
        """Move the states to a larger table, or to a new layout, a piece at a time."""
        if capacity > MOST_STATES:
            raise Limit("memory", f"a compiled search holds at most {MOST_STATES:,} states")
        if self.nodes and (needed := self.size_at(capacity)) > self.memory_limit:
            raise out_of_memory(needed, self.memory_limit)
        self.places, self.slots = capacity, np.zeros(1, np.uint32)
        self.equip()
        rows = np.empty((capacity + 2, self.new_layout.row_words), np.int64)
        parents = np.empty(1 + capacity * (self.question == "shortest"), np.uint32)
        moved = 0
        while moved < self.nodes:
            end = min(moved + 16 * BATCH, self.nodes)
            if self.new_layout is self.layout:
                rows[moved:end] = self.rows[moved:end]
            else:
                bench = self.bench
                status = self.search(bench, graph.COPY, range(moved, end), BATCH)
                end = bench.registers.number
                rows[moved:end] = bench.candidates[: end - moved]
                if status != graph.PAUSED:
                    self.mend(status, bench.registers)
            parents[moved:end] = self.parents[moved:end]
            moved = end
            yield
        self.rows, self.parents, self.layout = rows, parents, self.new_layout
        self.slots = aligned_zeros(
            capacity * 4 // 3, np.int64 if self.layout.key_words == 1 and not self.counts else np.uint32
        )
        self.equip()
        registers = graph.Registers(hashes=address(self.bench.hashes), sources=address(self.bench.sources))
        self.point(registers)
        registers.parents, registers.has_parents = registers.sources, False
        for registers.size in range(0, self.nodes, BATCH):
            registers.candidates = address(rows[registers.size :])
            registers.count = min(BATCH, self.nodes - registers.size)
            self.on_table("insert", registers)
            yield
        self.chores = None

    def test(self, numbers: range) -> int:
        bench = self.bench
        status = self.search(bench, graph.TEST, numbers, 1 if self.question == "shortest" else BATCH)
        self.goals += bench.sources[: bench.registers.count].tolist()
        if status != graph.PAUSED:
            self.mend(status, bench.registers)
        return int(bench.registers.number - numbers.start)

    def expand(self, numbers: range, room: int) -> int:
        return self.add_batch(graph.EXPAND, numbers, room)

    def add_batch(self, mode: int, numbers: range, room: int) -> int:
        if self.chores:
            next(self.chores, None)
            return 0
        if self.workers > 1 and len(numbers) >= SHARED_FROM and room > 1 << 20:
            return self.add_shared(numbers)
        bench, registers = self.bench, self.bench.registers
        status = self.search(bench, mode, numbers, room)
        if registers.number == numbers.start:
            self.mend(status, registers)
            return 0
        count = self.sift(registers) if self.counts else registers.count
        is_added = self.add([(bench.candidates[:count], bench.sources[:count])])
        return (int(registers.number) - numbers.start) * is_added

    def add_shared(self, numbers: range) -> int:
        """Each thread expands a stretch of the states. What is new is then added in order, by this one."""
        while len(self.benches) < self.workers:
            self.benches.append(Bench(self.layout, self.room, self.capacity))
            self.point(self.benches[-1].registers)
        share = -(-len(numbers) // self.workers)
        stretches = [numbers[worker * share :][:share] for worker in range(self.workers)]
        found: list[list[Batch]] = [[] for _ in stretches]
        statuses = [graph.PAUSED for _ in stretches]

        def work(worker: int) -> None:
            bench, deadline = self.benches[worker], perf_counter() + 0.05
            while stretches[worker] and statuses[worker] == graph.PAUSED and perf_counter() < deadline:
                statuses[worker] = self.search(bench, graph.EXPAND, stretches[worker], BATCH)
                stretches[worker] = range(bench.registers.number, stretches[worker].stop)
                count = self.sift(bench.registers)
                found[worker].append((bench.candidates[:count].copy(), bench.sources[:count].copy()))

        in_parallel(self.workers, work)
        last = next((worker for worker, left in enumerate(stretches) if left), self.workers - 1)
        reached = stretches[last].start if stretches[last] else numbers.stop
        if reached == numbers.start:
            self.mend(statuses[0], self.bench.registers)
            return 0
        return (reached - numbers.start) * self.add(
            [batch for batches in found[: last + 1] for batch in batches]
        )

    def sift(self, registers: graph.Registers) -> int:
        registers.counted_from = self.layer.stop if self.counts else MOST_STATES
        return self.on_table("sift", registers)

    def add(self, batches: list[Batch]) -> bool:
        """Insert candidates, or else begin to make room for them, after which they must be found again."""
        if self.nodes + sum(len(sources) for _, sources in batches) > self.places:
            leaps = self.places < 500_000 and self.size_at(4 * self.places) <= self.memory_limit
            self.chores = self.rebuild(self.places * (4 if leaps else 2))
            return False
        registers = graph.Registers.from_buffer_copy(self.bench.registers)
        for rows, sources in batches:
            registers.candidates, registers.sources = address(rows), address(sources)
            registers.count, registers.size = len(sources), self.nodes
            self.nodes = self.on_table("insert", registers)
            if self.counts and registers.size and len(sources):
                self.add_paths(sources, self.bench.hashes[: len(sources)])
        return True

    def enter(self, layer: range) -> None:
        super().enter(layer)
        self.paths, self.next_paths, self.most_paths = self.next_paths, np.zeros(0, self.next_paths.dtype), 0

    def add_paths(self, sources: NDArray[np.uint32], targets: NDArray[np.int64]) -> None:
        paths = self.paths[sources - self.layer.start]
        self.most_paths += int(paths.max()) * len(paths)
        kind: Any = np.int64 if self.most_paths < 2**63 and paths.dtype != object else object
        if self.next_paths.dtype != kind or len(self.next_paths) < self.nodes - self.layer.stop:
            grown = np.zeros(2 * (self.nodes - self.layer.stop), kind)
            grown[: len(self.next_paths)] = self.next_paths[: len(grown)]
            self.next_paths = grown
        np.add.at(self.next_paths, targets - self.layer.stop, paths.astype(kind))

    def state(self, number: int) -> State:
        while (status := self.search(self.bench, graph.SHOW, range(number, number + 1), 1)) != graph.PAUSED:
            self.mend(status, self.bench.registers)
        written = self.bench.buffers["output"][: self.bench.registers.output - self.bench.output]
        return Unpickler(written.tobytes(), self.program.facts.makers).load()[0]

    def parent(self, number: int) -> int:
        return int(self.parents[number])

    def ways(self, number: int) -> int:
        return int(self.paths[number - self.layer.start])
