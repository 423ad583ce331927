"""`method="auto"`: the search that proves the answer takes turns with a beam, which finds solutions early.

Both share one record. The beam gets a small share of the time, and a larger one with `dominance`. Once a
fifth of `timeout` or of `max_nodes` is used, it gets most of what is left. If the proof runs out of memory,
the beam goes on alone.
"""

import gc
from abc import abstractmethod
from dataclasses import replace
from math import inf
from time import perf_counter
from typing import Any, Self

from ..errors import Limit, Outgrown
from ..graph.anytime.beam import BeamSearch
from ..graph.anytime.interpreted import InterpretedRegistry
from ..graph.anytime.record import Record
from ..graph.anytime.registry import Registry
from ..problem import Cost, Problem, State, starts_of
from ..runtime.options import Options
from ..runtime.puzzle import require_compilable
from ..runtime.search import Search
from .history import History

USUAL, WITH_DOMINANCE, NEAR_A_LIMIT = 1 / 20, 1 / 3, 4.0
"""The beam's seconds for each second of the proof."""
HEAD_START = {USUAL: 1.0, WITH_DOMINANCE: 0.005}
"""The seconds for which the proof runs alone, so that a small search never sees the beam."""
LATE = 0.2
NODES_SHARE, FIRST_NODES = 1 / 3, 64
"""Under `max_nodes` the turns go by nodes. A beam counts fewer of them, so a smaller share does."""
COMPILING_SECONDS = 1.0
"""The beam is compiled once it has had this long, or if this much is at stake near a `timeout`."""
LEAST_COMPILED_WIDTH = 32
"""A narrower layer takes compiled code just as long, since Python's work between the layers is most of it."""
MEMORY_SHARE = 1 / 4
"""The beam's share of `memory`, while the proof goes on."""


def registry_for(
    problem: Problem, record: Record, options: Options, native: bool, samples: list[State]
) -> Registry:
    if record.bound is None:  # so that a search that is stopped at once has a bound too
        assessed = [record.criterion.assess(start, 0) for start in starts_of(problem)]
        record.prove(*(estimate for is_open, _, estimate, _ in assessed if is_open))
    if not native:
        return InterpretedRegistry(problem, record, options.max_depth)
    require_compilable(problem)
    from ..compiler.assumptions import Assumptions
    from ..graph.anytime.packed.registry import PackedRegistry

    if options.timeout is not None:  # quick code would waste the time that the user has allowed
        options.feedback.setdefault("assumptions", Assumptions())
    return PackedRegistry(problem, record, options, samples)


class Portfolio(Search):
    """The search of `cheapest` or `best`: a `prover`, and with `has_beam` a beam that takes turns with it."""

    def __init__(
        self, problem: Problem, record: Record, prover: Search, options: Options, has_beam: bool
    ) -> None:
        self.problem, self.record, self.options, self.has_beam = problem, record, options, has_beam
        self.prover: Search | None = prover
        """None once it has run out of memory."""
        self.notes, self.engine = prover.notes, prover.engine
        self.beam: BeamSearch | None = None
        self.can_compile_beam, self.is_beam_waiting = self.engine == "native", False
        self.beam_feedback: dict[str, Any] = {}
        """What compiling the beam has learnt. It has a program of its own, apart from the prover's."""
        self.width, self.beam_seconds = 1, 0.0
        self.beam_nodes = self.prover_nodes = self.earlier_expanded = 0
        self.share = WITH_DOMINANCE if record.criterion.dominance else USUAL
        self.credit = -self.share * HEAD_START[self.share]
        """The seconds that the beam is owed."""
        self.compiles_eagerly = self.share == WITH_DOMINANCE or isinstance(prover, BeamSearch)
        self.history = History()

    @abstractmethod
    def exchange(self, prover: Search) -> None:
        """Tell the record what the prover has found, and the prover what the record has."""

    @abstractmethod
    def known_bound(self) -> Any:
        """The bound as the user sees it, or None. This calls none of the user's functions."""

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return (self.prover.nodes if self.prover else self.prover_nodes) + self.beam_nodes

    @property
    def expanded(self) -> int:
        return self.earlier_expanded + getattr(self.prover, "expanded", 0) + self.beam_nodes

    @property
    def is_depth_first(self) -> bool:  # type: ignore[override]
        return bool(self.prover and self.prover.is_depth_first)

    @property
    def may_be_endless(self) -> bool:
        """Whether compiled code may be on a path without end that Python avoids, so that Python must try."""
        return self.is_depth_first and self.notes.is_reordered

    def advance(self, nodes_left: int) -> None:
        prover, began, compiling = self.prover, perf_counter(), self.notes.compiling
        if self.has_beam and self.options.max_nodes:
            nodes_left = min(nodes_left, FIRST_NODES + self.nodes // 8)
        share = self.present_share()
        if prover is None or self.is_beams_turn(prover):
            self.advance_beam(nodes_left)
            self.beam_seconds += (seconds := perf_counter() - began - (self.notes.compiling - compiling))
            self.credit -= seconds
        else:
            self.advance_prover(prover, nodes_left)
            self.credit += share * (perf_counter() - began - (self.notes.compiling - compiling))
        if self.prover:
            self.exchange(self.prover)
        self.done = bool(self.prover and self.prover.done) or (self.has_beam and self.record.is_proved)
        self.history.seconds += max(0.0, perf_counter() - began - (self.notes.compiling - compiling))
        if not self.done:
            found = self.record.incumbent
            self.history.note(found and found.value, self.known_bound())

    def course(self, value: Any) -> dict[str, Any]:
        """The fields of a result with this value that say how the search went."""
        bound = value if self.done else self.known_bound()
        return {"_history": self.history.ending_in(value, bound), "_took_turns": self.beam_nodes > 0}

    # The turns

    def present_share(self) -> float:
        timeout = self.options.timeout
        if timeout is None:
            return 0.0 if self.options.max_nodes else self.share
        if self.share != NEAR_A_LIMIT and self.notes.deadline - perf_counter() < (1 - LATE) * timeout:
            self.share, self.credit = NEAR_A_LIMIT, max(self.credit, 1e-9)
        return self.share

    def is_beams_turn(self, prover: Search) -> bool:
        if not self.has_beam or self.is_beam_waiting:
            return False
        if self.credit > 0:
            return True
        head_start = (
            FIRST_NODES if self.record.criterion.dominance else LATE * (self.options.max_nodes or inf)
        )
        return bool(self.options.max_nodes) and self.beam_nodes < NODES_SHARE * (prover.nodes - head_start)

    def advance_prover(self, prover: Search, nodes_left: int) -> None:
        try:
            prover.advance(nodes_left)
        except Limit as limit:
            self.exchange(prover)
            if limit.reason != "memory" or not self.has_beam or self.may_be_endless:
                raise
            self.retire(prover)

    def advance_beam(self, nodes_left: int) -> None:
        """Give the beam a turn. While there is a prover, nothing that the beam meets can end the search."""
        try:
            beam = self.ready_beam()
            before = beam.nodes
            try:
                beam.advance(nodes_left)
            finally:
                self.beam_nodes, self.width = self.beam_nodes + beam.nodes - before, beam.width
                self.notes.compiling, beam.notes.compiling = self.notes.compiling + beam.notes.compiling, 0.0
                self.notes.has_labels |= beam.notes.has_labels
            if self.prover and not self.options.has_room_for(int(beam.memory() / MEMORY_SHARE)):
                self.shed()
        except Limit as limit:
            if limit.reason == "timeout" or not self.prover:
                raise
            self.has_beam, self.is_beam_waiting = limit.reason == "memory", True
            self.close_beam()
        except Outgrown:
            self.close_beam()
        except Exception:
            if not (self.prover or self.can_compile_beam):
                raise
            # The interpreter tries next. If it fails too, that is at a state that the proof may not need.
            self.has_beam, self.can_compile_beam = self.is_beam_compiled, False
            self.close_beam()

    def ready_beam(self) -> BeamSearch:
        """The beam, which begins its pass again if it has been closed, or if it is now worth compiling."""
        timeout = self.options.timeout or 0
        is_worth = self.compiles_eagerly or not self.prover or self.beam_seconds > COMPILING_SECONDS
        is_worth |= self.share == NEAR_A_LIMIT and timeout >= COMPILING_SECONDS
        self.is_beam_compiled = self.can_compile_beam and is_worth
        if self.beam is None or (self.is_beam_compiled and self.beam.engine != "native"):
            began, samples = perf_counter(), self.beam.samples() if self.beam else self.samples()
            self.close_beam()
            if self.prover is None:
                gc.collect()  # the prover's memory is needed now
            try:
                options = replace(self.options, feedback=self.beam_feedback)
                registry = registry_for(self.problem, self.record, options, self.is_beam_compiled, samples)
            finally:
                self.notes.compiling += (perf_counter() - began) * self.is_beam_compiled
            width = max(self.width, LEAST_COMPILED_WIDTH * (self.is_beam_compiled and not options.max_nodes))
            self.beam, registry.notes.compiling = BeamSearch(registry, options.max_depth, width), 0.0
        self.beam.notes.require_room, self.beam.notes.deadline = self.notes.require_room, self.notes.deadline
        self.beam.notes.deadline += self.notes.compiling
        self.beam.share = NEAR_A_LIMIT / (1 + NEAR_A_LIMIT) if self.prover else 1.0
        return self.beam

    def close_beam(self) -> None:
        if self.beam:
            self.beam.close()
        self.beam = None

    def shed(self) -> bool:
        if not (self.has_beam and self.prover):
            return False
        if self.beam:
            self.close_beam()
            self.is_beam_waiting = True
        else:
            self.retire(self.prover)
        return True

    def retire(self, prover: Search) -> None:
        self.prover_nodes, self.earlier_expanded = prover.nodes, getattr(prover, "expanded", 0)
        prover.close()
        self.prover = None

    def least_cost(self) -> Cost | None:
        """The record's bound. A packed registry holds integers as floats, so a whole float becomes an int."""
        cost = self.record.least_cost
        return int(cost) if self.engine == "native" and type(cost) is float and cost.is_integer() else cost

    # What the run asks of any search

    def inherit(self, earlier: Self) -> None:
        if earlier.prover:
            earlier.exchange(earlier.prover)
        self.record.inherit(earlier.record)
        self.width, self.history = max(self.width, earlier.width), earlier.history
        if isinstance(self.prover, BeamSearch) and isinstance(earlier.prover, BeamSearch):
            self.prover.width = self.prover.width if self.prover.steps else earlier.prover.width
        if self.prover:
            self.exchange(self.prover)

    def memory(self) -> int:
        return sum(search.memory() for search in (self.prover, self.beam) if search)

    def samples(self) -> list[Any]:
        return self.prover.samples() if self.prover else []

    def close(self) -> None:
        self.close_beam()
        if self.prover:
            self.prover.close()
