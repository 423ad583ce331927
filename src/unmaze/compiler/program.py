"""A problem and a driver, compiled."""

import ast
import ctypes
from collections.abc import Callable
from functools import cache
from time import perf_counter
from typing import Any, TypeAlias

from llvmlite import ir

from ..errors import NotCompiled
from ..problem import Problem
from ..runtime.search import Notes
from . import kinds
from .constants import Constants, TooWide
from .context import Context, Doubt, Knowledge, Place, Use
from .kinds import Unsupported
from .lowering import calls
from .machine import Library, Word
from .operations.comparisons import as_word, truth
from .operations.iteration import each
from .operations.values import Consumer, Value, convert, fields, known, record

MOST_ROUNDS = 30
LONGEST_UNROLLED = 32

REASONS = {
    Doubt.EXCEPTION: "a case that is left to Python",
    Doubt.OVERFLOW: "a big integer, of more than 127 bits",
    Doubt.FUEL: "a very long loop or sequence in one state",
    Doubt.ROOM: "too much memory in one path",
}


class Functions:
    """The user's functions as a driver sees them: each call writes one out."""

    def __init__(self, code: Context, problem: Problem, hopes_for_lengths: bool) -> None:
        self.code, self.problem, self.hopes_for_lengths = code, problem, hopes_for_lengths
        self.enter(problem.moves)
        self.state = code.knowledge.widen("state", code.constants.kind_of(problem.start))
        for kind in kinds.within(self.state):
            if isinstance(kind, kinds.Table) or kind == kinds.RANGE or getattr(kind, "type", None) is set:
                raise Unsupported("a state that holds a set, a frozenset, a dict or a range")

    def enter(self, function: Any) -> None:
        """Faults that belong to no line of a function are put down to its first."""
        source = getattr(function, "__code__", None)
        place = (
            line(source.co_firstlineno if source else 0),
            source.co_filename if source else f"the {type(function).__name__} given",
        )
        self.code.place = Place(*place, None)

    def call(self, function: Any, state: Value, use: Use | None = None) -> Value:
        self.enter(function)
        self.code.uses[self.code.place] = use
        return calls.call(self.code, known(function), [state])

    def start(self) -> Value:
        return convert(self.code, known(self.problem.start), self.state)

    def shaped(self, state: Value, start: Any) -> Value:
        """The state, guarded to have sequences as long as the start's, so that loops over them unroll."""
        if self.hopes_for_lengths and isinstance(state.kind, kinds.Record) and start is not None:
            return record(map(self.shaped, fields(state), start), state.kind.type)
        if (
            self.hopes_for_lengths
            and isinstance(state.kind, kinds.Array)
            and 1 < len(start) <= LONGEST_UNROLLED
        ):
            self.code.guard(state.words[1].equals(len(start)), Doubt.LENGTH)
            return Value(state.kind, [state.word, self.code.word(len(start))])
        return state

    def goal(self, state: Value) -> Word:
        return as_word(self.code, truth(self.code, self.call(self.problem.goal, state, Use.TESTED)))

    def key(self, state: Value) -> Value:
        key = self.call(self.problem.key, state) if self.problem.key else state
        return convert(self.code, key, self.code.knowledge.widen("key", key.kind))

    def moves(self, state: Value, consume: Consumer) -> None:
        def take(child: Value) -> None:
            kind = self.code.knowledge.widen("state", kinds.frozen(kinds.general(child.kind)))
            consume(convert(self.code, child, kind))

        each(self.code, self.call(self.problem.moves, state, Use.LOOPED), take)


@cache
def line(number: int) -> ast.AST:
    return ast.Pass(lineno=number)


Driver: TypeAlias = Callable[[Context, Functions], Any]


class Program:
    """Machine code for one search.

    It is written in the *hope* that 64 bits are enough and that states keep their lengths. When a guard
    dashes a hope, the search goes on in a program that does without it.
    """

    def __init__(
        self,
        problem: Problem,
        driver: Driver,
        registers: type[ctypes.Structure],
        notes: Notes | None = None,
        hopes: frozenset[Doubt] = frozenset([Doubt.OVERFLOW, Doubt.LENGTH]),
    ) -> None:
        self.recipe, self.notes, self.hopes = (problem, driver, registers), notes or Notes(), hopes
        try:
            module = self.settle()
        except TooWide:
            self.hopes -= {Doubt.OVERFLOW}
            module = self.settle()
        self.library = Library(module)

    @property
    def bits(self) -> int:
        return 64 if Doubt.OVERFLOW in self.hopes else 128

    def settle(self) -> Any:
        """Write the code again and again, until it has taught us nothing new about the kinds."""
        problem, driver, registers = self.recipe
        self.constants, knowledge = Constants(self.bits), Knowledge()
        for _ in range(MOST_ROUNDS):
            knowledge = Knowledge(knowledge.kinds)
            module = ir.Module()
            code = Context(module, registers, self.constants, knowledge)
            try:
                self.facts = driver(code, Functions(code, problem, Doubt.LENGTH in self.hopes))
            except (Unsupported, RecursionError) as fault:
                if isinstance(fault, TooWide) and self.bits == 64:
                    raise
                if not knowledge.stale:
                    what = "code that nests too deeply" if isinstance(fault, RecursionError) else fault
                    raise NotCompiled(f"{code.place}: {what}") from None
            if not knowledge.stale:
                self.doubts = code.doubts
                return module
        raise NotCompiled(f"{code.place}: values whose kinds keep changing")

    def without(self, hope: Doubt) -> "Program":
        began = perf_counter()
        program = Program(*self.recipe, self.notes, self.hopes - {hope})
        self.notes.compiling += perf_counter() - began
        return program

    def doubt(self, status: int) -> Doubt:
        return self.doubts[~status][0]

    def reason(self, status: int) -> str:
        why, place = self.doubts[~status]
        return f"{place}: {REASONS[why]}"
