"""Branch and bound as machine code.

Each thread keeps the record in its own memory, and the threads exchange records every few milliseconds.
"""

from functools import partial
from typing import Any

from ...compiler.ir import Block, Word
from ...compiler.types.base import Value, load, store
from ...compiler.types.comparisons import order
from ...compiler.types.known import known
from ...model.scores import Incumbent, measured
from ...rounding import PROMISE_SHARE, clearly_exceeds, farthest_tie
from ..best import BestSoFar, Objective
from .driver import NOTE, PAUSED, STRIDE, Driver
from .table import TableCode, write_rehash
from .walk import NativeWalk

BOUND_IS_WRONG = 7


class BoundingDriver(Driver):
    """Writes branch and bound. A level's `note` is the address of the tightest bound down to its node."""

    def search(self) -> None:
        code, typ = self.code, self.user.inference.recall("score")
        assert isinstance(self.tree.visitor, Objective)
        self.objective = self.tree.visitor
        if self.tree.problem.key:
            self.rows, self.row = TableCode(code, typ.size if typ else 0), code.variable()
            self.score = [code.variable() for _ in range(self.rows.payload)]
            write_rehash(self.user.unit, self.rows.payload)
        super().search()

    def measure(self, name: str, state: Value) -> Value:
        code, objective = self.code, self.objective
        function, role = (objective.score, objective.name) if name == "score" else (objective.bound, name)
        with self.user.entering(code, function, role):
            return self.user.kept(code, name, code.call(measured, known(function), known(role), state))

    def beats(self, value: Value, other: Value) -> Word:
        return order(self.code, self.objective.beats, value, other)

    def beats_ties(self, value: Value, other: Value) -> Word:
        """Whether `value` is better than `other` by more than rounding."""
        return self.beats(value, self.code.call(farthest_tie, other, known(self.objective.direction)))

    def examine(self, state: Value, visited: Block) -> None:
        code, problem = self.code, self.tree.problem
        self.forget_path()
        if problem.key:
            self.row.value = 0
        if self.objective.bound:
            self.apply_bound(self.measure("bound", state), visited)
        with code.when(~self.is_descending):
            score = self.measure("score", state) if problem.key else None
            if score:
                self.apply_key(state, score, visited)
            with self.when_solution(state):
                self.is_found.value = 1
                self.offer(score or self.measure("score", state))
                if problem.goal:
                    self.skip(visited)

    def apply_bound(self, bound: Value, visited: Block) -> None:
        code = self.code
        with code.when(~self.holds(partial(self.beats_ties, bound), "record", "score") & ~self.is_descending):
            self.skip(visited)
        ceiling = code.allocate(bound.type.size)
        store(code, bound, ceiling)
        self.field(NOTE).store(ceiling)
        with code.when(self.level.value > self.given["levels"]):
            above = (self.field(NOTE) - STRIDE).load()
            self.field(NOTE).store(self.beats(bound, load(code, bound.type, above)).choose(above, ceiling))

    def apply_key(self, state: Value, score: Value, visited: Block) -> None:
        code, user = self.code, self.user
        key = user.kept(code, "key", user.call(code, self.tree.problem.key, "key", state).key(code))
        row = self.rows.find(code, key)
        with (
            code.when(~self.rows.is_free(row)),
            code.when(~self.beats_ties(score, load(code, score.type, row))),
        ):
            self.skip(visited)
        self.row.value = row
        for cell, word in zip(self.score, score.words):
            cell.value = word

    def offer(self, score: Value) -> None:
        code, typ = self.code, self.user.inference.recall("bound")
        with code.when(self.holds(partial(self.beats, score), "record", "score")):
            self.dump_path()
            self.set("record", score)
            if typ:
                ceiling = load(code, typ, self.field(NOTE).load())
                high, low = (score, ceiling)[:: self.objective.direction]
                is_wrong = code.call(clearly_exceeds, high, low, known(PROMISE_SHARE))
                code.stop_if(is_wrong.truth(code), BOUND_IS_WRONG, is_rare=True)

    def commit(self) -> None:
        if self.tree.problem.key:
            with self.code.when(self.row.value.differs(0)):
                self.rows.claim(self.row.value)
                for at, cell in enumerate(self.score):
                    (self.row.value + 8 * at).store(cell.value)


class NativeBranchAndBound(NativeWalk):
    """A walk that runs compiled branch and bound, and shares its record with the other walks."""

    driver = BoundingDriver
    findings: BestSoFar

    def numbers(self) -> dict[str, tuple[str, Any]]:
        incumbent = self.findings.incumbent
        return {"record": ("score", incumbent.value if incumbent else None)}

    def run(self, budget: int) -> int:
        stack, typ = self.stack, self.stack.rooted.program.types.get("score")
        status = self.run_with_table(budget, typ.size) if self.tree.problem.key and typ else stack.run(budget)
        self.findings.is_interpreted = False
        if written := stack.written():
            value, path = stack.number("record", "score"), partial(stack.rooted.program.unpickled, written)
            self.findings.offer(Incumbent(value, path))
            if status == BOUND_IS_WRONG:
                self.pending = partial(self.findings.objective.require_bounded, path(), value)
        return PAUSED if status == BOUND_IS_WRONG else status
