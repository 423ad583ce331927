"""The compiled function `search` of a packed registry. Beside its row, each candidate gets some *numbers*:

    │ cost │ resources… │ estimate │ rank │ the greatest cost that ties with its own │

All are floats, so that the code that compares them is the same for every problem. An integer that a float
cannot stand for fails a guard, and the interpreter then takes the search. A number that may be of several
types may keep their union even after `as_float`, so its word is always taken with `real`.
"""

from contextlib import ExitStack
from math import inf
from typing import Any

from ....compiler.analysis import cold
from ....compiler.functions import Functions
from ....compiler.ir import Op, Word
from ....compiler.types.base import Value, load, split
from ....compiler.types.floats import FLOAT, real
from ....compiler.types.known import concrete, known
from ....errors import NotCompiled
from ....problem import Cost, Moves, Problem, State, plain_number
from ....rounding import farthest_tie
from ...packed.expander import EXPAND, Expander
from ...packed.layout import Layout
from ...space import Needs
from ..criteria import Criterion

COST, ESTIMATE, RANK, TYING_COST = 0, -3, -2, -1
LARGEST = 1 << 50
"""The limit on an integer cost. Below it, the margin for rounding is less than 1."""
INEXACT = "a cost, a score or a resource that is not a float, nor an integer of at most 50 bits"


def stored_words(criterion: Criterion) -> int:
    """How many of its numbers a registered node keeps: its cost and its resources."""
    return 1 + (criterion.dominance.count if criterion.dominance else 0)


# These functions are compiled. Python calls them too, for a node that has failed a guard.


def as_float(number: Any) -> float:
    if isinstance(number, float):
        return number
    if isinstance(number, int) and -LARGEST < number < LARGEST:
        return float(number)
    raise NotCompiled(INEXACT)


def as_estimate(number: Any) -> float:
    """An estimate as a float. A huge integer, which often stands for infinity, is lowered, which is safe."""
    if isinstance(number, int):
        return -inf if number <= -LARGEST else float(min(number, LARGEST))
    return as_float(number)


def as_resource(resource: Any) -> float:
    number = plain_number(resource)
    return float(number) if isinstance(number, int) and float(number) == number else as_float(number)


def paid_after(cost: float, price: Cost) -> float:
    paid = cost + as_float(price)
    if isinstance(price, int) and paid >= LARGEST:
        raise NotCompiled(INEXACT)
    return paid


def assessed(criterion: Criterion, state: State, paid: float) -> tuple[bool, float, float, float]:
    is_open, cost, estimate, rank = criterion.assess(state, paid)
    return bool(is_open), as_float(cost), as_estimate(estimate), as_estimate(rank)


def resources_of(criterion: Criterion, state: State) -> Any:
    return () if criterion.dominance is None else criterion.dominance(state)[1]


def cost_of_solution(criterion: Criterion, state: State, cost: float) -> float:
    return as_float(criterion.to_cost(criterion.value(state, cost)))


def is_beyond_cutoff(code: Any, estimate: Word, rank: Word) -> Word:
    """Whether a candidate is no better than the cutoff. That is NaN if there is none, so the tests fail."""
    cutoff, cutoff_rank = (code.register(name).load_constant() for name in ("cutoff", "cutoff_rank"))
    is_tied = code.emit(Op.FEQ, 1, estimate, cutoff) & code.emit(Op.FGE, 1, rank, cutoff_rank)
    return code.emit(Op.FGT, 1, estimate, cutoff) | is_tied  # type: ignore[no-any-return]


class NodeExpander(Expander):
    """Writes `search`. Its mode `EXPAND` also notes the best solution among the nodes that it expands."""

    def __init__(
        self, problem: Problem, needs: Needs, older: Layout | None, user: Functions, criterion: Criterion
    ) -> None:
        self.criterion, self.words = criterion, stored_words(criterion)
        user.inference.learn(cold.CALLS_DIFFER)
        super().__init__(problem, needs, older, user)

    def measure(self, function: Any, state: Value, cost: Value) -> Value:
        """Write a call of a function that takes the criterion, and may call the user's functions in that."""
        code = self.code
        with ExitStack() as stack:
            for role, called in self.criterion.functions.items():
                if called is not None:
                    stack.enter_context(self.user.entering(code, called, role))
            return concrete(code, code.call(function, known(self.criterion), state, cost))

    def note_source(self) -> None:
        (self.get("sources") + self.count.value * 4).store(self.row().resized(32))
        self.count.value += 1

    def own_cost(self) -> Value:
        return load(self.code, FLOAT, self.get("numbers") + self.row() * (8 * self.words))

    def expand(self, moves: Moves, state: Value) -> None:
        code, user, goal = self.code, self.user, self.problem.goal
        with code.block() as end:
            with code.when(~self.is_sample()):
                if goal is None:
                    self.note_solution(state)
                else:
                    with code.when(user.test(code, goal, "goal", state)):
                        self.note_solution(state)
                        code.jump(end)
            super().expand(moves, state)

    def note_solution(self, state: Value) -> None:
        code = self.code
        cost = real(code, self.measure(cost_of_solution, state, self.own_cost()))
        with code.when(~code.emit(Op.FGE, 1, cost, code.register("record").load())):
            code.register("record").store(cost)
            code.register("record_number").store(self.row())

    def consider(self, child: Value, place: Word) -> None:
        code = self.code
        with code.block() as pruned:
            with code.when(self.in_mode(EXPAND) & ~self.is_sample()):
                state = self.user.shaped(code, child)
                is_open, *numbers = self.assess(state, place)
                code.jump_if(is_open.equals(0) | is_beyond_cutoff(code, *numbers[1:]), pruned)
                self.write_numbers(state, *numbers)
            self.add_candidate(child)

    def assess(self, state: Value, place: Word) -> list[Word]:
        code, paid = self.code, known(0.0)
        if self.needs.prices:
            typ = self.user.inference.recall("price")
            price = load(code, typ, self.get("prices"), place) if typ else known(1)
            paid = code.call(paid_after, self.own_cost(), price)
        is_open, *numbers = split(self.measure(assessed, state, paid))
        return [is_open.truth(code).resized(64), *(real(code, number) for number in numbers)]

    def write_numbers(self, state: Value, cost: Word, estimate: Word, rank: Word) -> None:
        code, words = self.code, self.words + 3
        numbers = self.get("offered") + self.count.value * (8 * words)
        tying_cost = real(code, code.call(farthest_tie, Value(FLOAT, [cost]), known(1)))
        for at, word in (COST, cost), (ESTIMATE, estimate), (RANK, rank), (TYING_COST, tying_cost):
            (numbers + 8 * (at % words)).store(word)
        if dominance := self.criterion.dominance:
            cursor = code.variable(numbers)

            def write(resource: Value) -> None:
                cursor.value += 8
                cursor.value.store(real(code, code.call(as_resource, resource)))

            with self.user.entering(code, dominance.function, "dominance"):
                code.call(resources_of, known(self.criterion), state).each(code, write)
