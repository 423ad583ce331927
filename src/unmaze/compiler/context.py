"""What compiled Python needs around it: guards, fuel, an arena, and the kinds learnt so far."""

import ast
import ctypes
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, NoReturn

from llvmlite import ir

from .constants import Constants
from .kinds import DEEPEST, Kind, Unsupported, depth, join
from .machine import Code, Dead, Operand, Word

NODE_FUEL = 1 << 25
"""The steps that one node may take: a few hundredths of a second. Past that, only Python can hear Ctrl-C."""
MOST_BLOCKS = 30_000


class Doubt(Enum):
    """Why a guard gives a node back."""

    EXCEPTION = auto()
    OVERFLOW = auto()
    FUEL = auto()
    ROOM = auto()
    LENGTH = auto()


class Use(Enum):
    TESTED = auto()
    LOOPED = auto()


class Place(NamedTuple):
    """A point in the source, and the calls that were inlined on the way to it."""

    node: ast.AST
    file: str | None
    """None within the prelude."""
    caller: "Place | None"

    def __str__(self) -> str:
        line = getattr(self.node, "lineno", 0)
        return str(self.caller) if self.file is None else f"{self.file}, line {line}" if line else self.file


@dataclass
class Knowledge:
    """The kinds of stored things. They only widen, and code that was written for narrower ones is stale."""

    kinds: dict[Hashable, Kind] = field(default_factory=dict)
    relied_on: set[Hashable] = field(default_factory=set)
    stale: bool = False

    def recall(self, thing: Hashable) -> Kind | None:
        self.relied_on.add(thing)
        return self.kinds.get(thing)

    def widen(self, thing: Hashable, kind: Kind) -> Kind:
        old = self.kinds.get(thing)
        self.kinds[thing] = new = join(old or kind, kind)
        if depth(new) > DEEPEST + 1:
            raise Unsupported("a value that nests deeper and deeper")
        self.stale |= new != old and thing in self.relied_on
        self.relied_on.add(thing)
        return new


class Context(Code):
    """A function in which a user's code runs. A failed guard returns its number in `doubts`, below 0."""

    def __init__(
        self, module: Any, registers: type[ctypes.Structure], constants: Constants, knowledge: Knowledge
    ) -> None:
        super().__init__(module, "search", registers, constants.bits)
        self.constants, self.knowledge = constants, knowledge
        self.place: Place | None = None
        self.doubts: list[tuple[Doubt, str]] = []
        self.uses: dict[Place | None, Use | None] = {}
        """Calls and choices whose result has one narrow use, and so may be of several kinds."""
        self.read: set[Hashable] = set()
        self.read_early: set[Hashable] = set()
        """Lists and variables that an iterator has read ahead of time, and that must now not change."""
        self.top = self.cell(self.register("arena").load())
        self.arena_end = self.register("arena_end").load()
        self.fuel = self.cell(self.word(NODE_FUEL, 64))
        self.exit = self.label()
        self.status = ir.IRBuilder(self.exit.block).phi(ir.IntType(64))

    @contextmanager
    def body(self) -> Iterator[None]:
        """The whole of the function, up to where it exits."""
        with suppress(Dead):
            yield
        self.builder.position_at_end(self.exit.block)

    def stop_if(self, test: Word, status: int) -> None:
        self.status.add_incoming(self.word(status, 64).ir, self.builder.block)
        self.jump_if(test, self.exit)

    def stop(self, status: int) -> NoReturn:
        self.status.add_incoming(self.word(status, 64).ir, self.builder.block)
        self.jump(self.exit)

    def doubt(self, why: Doubt) -> int:
        if len(self.function.blocks) > MOST_BLOCKS:
            raise Unsupported("too much code, once every call is inlined")
        self.doubts.append((why, str(self.place)))
        return ~(len(self.doubts) - 1)

    def guard(self, test: Word, why: Doubt = Doubt.EXCEPTION) -> None:
        branch = self.builder.block
        self.stop_if(~test, self.doubt(why))
        branch.terminator.set_weights([1, 10_000])

    def give_back(self) -> NoReturn:
        self.stop(self.doubt(Doubt.EXCEPTION))

    def burn(self, steps: Operand = 1) -> None:
        self.fuel.value = left = self.fuel.value - (steps.resized(64) if isinstance(steps, Word) else steps)
        self.guard(left >= 0, Doubt.FUEL)

    def allocate(self, count: Operand, words_each: int = 1) -> Word:
        """Room in the arena, which the driver takes back when the node is done with."""
        words = self.word(0).like(count).resized(64) * words_each
        self.fuel.value -= words
        address = self.top.value
        self.top.value = top = address + words * (self.bits // 8)
        self.guard(top <= self.arena_end, Doubt.ROOM)
        return address.resized(self.bits)

    def changes(self, things: frozenset[Hashable]) -> None:
        if things & self.read_early:
            raise Unsupported("a change to something that an unfinished generator reads")
