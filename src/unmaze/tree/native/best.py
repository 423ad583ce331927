"""Branch and bound as machine code.

Each thread keeps the record in its own memory, and the threads exchange records every few milliseconds.
"""

import operator
from functools import partial, reduce
from typing import Any

from ...compiler.analysis import cold
from ...compiler.ir import Block, Word
from ...compiler.marshalling.columns import is_decodable, require_decodable
from ...compiler.types.base import Value, load, split, store
from ...compiler.types.comparisons import order
from ...compiler.types.known import concrete, known
from ...model.dominance import Dominance, Resources
from ...model.scores import Incumbent, measured
from ...problem import State, plain_number
from ...rounding import PROMISE_SHARE, clearly_exceeds, farthest_tie
from ..best import BestSoFar, Objective
from .driver import NOTE, PAUSED, STRIDE, Driver
from .fronts import FrontCode, FrontTable
from .table import TableCode, write_rehash
from .walk import NativeWalk

BOUND_IS_WRONG = 7


def group_and_resources(dominance: Dominance, state: State) -> Any:
    return dominance(state)


def resource_at(resources: Resources, at: int) -> Any:
    return plain_number(resources[at])


def resource_names(dominance: Dominance) -> list[str]:
    return [f"resource {at}" for at in range(dominance.count)]


class BoundingDriver(Driver):
    """Writes branch and bound. A level's `note` is the address of the tightest bound down to its node."""

    def search(self) -> None:
        code, typ = self.code, self.user.inference.recall("score")
        assert isinstance(self.tree.visitor, Objective)
        self.objective = self.tree.visitor
        dominance = self.objective.dominance
        self.has_table = bool(dominance or self.tree.problem.key)
        if self.has_table:
            payload = 1 if dominance else typ.size if typ else 0
            self.rows, self.row = TableCode(code, payload), code.variable()
            write_rehash(self.user.unit, payload)
            if dominance:
                self.user.inference.learn(cold.STOPS_EARLY)
                self.fronts = FrontCode(code)
            else:
                self.score = [code.variable() for _ in range(payload)]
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
        if self.has_table:
            self.row.value = 0
        if self.objective.bound:
            self.apply_bound(self.measure("bound", state), visited)
        with code.when(~self.is_descending):
            score = self.measure("score", state) if self.has_table else None
            if score and self.objective.dominance:
                self.apply_dominance(self.objective.dominance, state, score, visited)
            elif score:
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

    def apply_dominance(self, dominance: Dominance, state: Value, score: Value, visited: Block) -> None:
        code, user, numbers = self.code, self.user, [score]
        with user.entering(code, dominance.function, "dominance"):
            group, resources = split(concrete(code, code.call(group_and_resources, known(dominance), state)))
            key = user.kept(code, "key", group.key(code))
            for at, name in enumerate(resource_names(dominance)):
                numbers.append(user.kept(code, name, code.call(resource_at, resources, known(at))))
        for number in numbers:
            require_decodable(number.type)  # an entry outlives the arena, so it must not point into it
        row = self.rows.find(code, key)
        with code.when(self.fronts.is_dominated(row, numbers, self.loses, self.wins)):
            self.skip(visited)
        self.row.value = row

    def loses(self, new: list[Value], old: list[Value]) -> Word:
        """Whether an old state dominates a new one. Each has its score, and then its resources."""
        return ~self.beats_ties(new[0], old[0]) & self.needs_no_more(old[1:], new[1:])

    def wins(self, new: list[Value], old: list[Value]) -> Word:
        return ~self.beats(old[0], new[0]) & self.needs_no_more(new[1:], old[1:])

    def needs_no_more(self, resources: list[Value], others: list[Value]) -> Word:
        tests = map(partial(order, self.code, operator.le), resources, others)
        return reduce(operator.and_, tests, self.code.test(True))

    def note_cut(self) -> None:
        typ = self.user.inference.recall("bound")
        if typ and all(map(is_decodable, typ.within)):
            ceiling = load(self.code, typ, self.field(NOTE).load())
            with self.code.when(self.holds(partial(self.beats, ceiling), "cut", "bound")):
                self.set("cut", ceiling)
        super().note_cut()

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
        if self.has_table:
            with self.code.when(self.row.value.differs(0)):
                self.rows.claim(self.row.value)
                if self.objective.dominance:
                    self.fronts.add(self.row.value)
                else:
                    for at, cell in enumerate(self.score):
                        (self.row.value + 8 * at).store(cell.value)


class NativeBranchAndBound(NativeWalk):
    """A walk that runs compiled branch and bound, and shares its record with the other walks."""

    driver = BoundingDriver
    findings: BestSoFar

    def numbers(self) -> dict[str, tuple[str, Any]]:
        return {"record": ("score", self.findings.record)}

    def run_kernel(self, budget: int) -> int:
        types = self.stack.rooted.program.types
        if dominance := self.findings.objective.dominance:
            names = ["score", *resource_names(dominance)]
            words = sum(types[name].size for name in names if name in types)
            return self.run_with_table(budget, words, FrontTable)
        if self.tree.problem.key and "score" in types:
            return self.run_with_table(budget, types["score"].size)
        return self.stack.run(budget)

    def run(self, budget: int) -> int:
        stack, status = self.stack, self.run_kernel(budget)
        if stack.registers.cut and self.findings.proved_bound:
            self.findings.proved_bound.note_cut(stack.number("cut", "bound"))
        self.findings.is_interpreted = False
        if written := stack.written():
            value, path = stack.number("record", "score"), partial(stack.rooted.program.unpickled, written)
            self.findings.offer(Incumbent(value, path))
            if status == BOUND_IS_WRONG:
                self.pending = partial(self.findings.objective.require_bounded, path(), value)
        return PAUSED if status == BOUND_IS_WRONG else status
