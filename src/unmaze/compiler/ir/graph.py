"""The control-flow graph: a module has functions, a function has blocks, and a block has instructions."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .instructions import CAN_FAIL, Instruction, Op

if TYPE_CHECKING:
    from ..syntax.places import Place
    from .builder import Builder
    from .guards import GuardFailure
    from .words import Operand, Word


class Variable:
    """A word that can be assigned again. It starts as 0."""

    __slots__ = "bits", "code", "is_bookkeeping", "unordered"

    def __init__(self, code: Builder, bits: int = 64, is_bookkeeping: bool = False) -> None:
        self.code, self.bits = code, bits
        self.unordered = code.here.unordered
        """The loops over sets that the variable is local to."""
        self.is_bookkeeping = is_bookkeeping
        """Whether the variable is the compiler's own, and so may depend on the order of a set."""
        code.variables.append(self)

    @property
    def value(self) -> Word:
        return self.code.access(Op.GET, self.bits, detail=self)

    @value.setter
    def value(self, value: Operand) -> None:
        self.code.access(Op.SET, 0, self.code.word(value, self.bits), detail=self)


@dataclass(eq=False, slots=True)
class Block:
    """A basic block. An instruction that fails leaves it early, for the function's exit."""

    unordered: tuple[UnorderedLoop, ...] = ()
    """The loops over sets that the block is in, the outermost first."""
    instructions: list[Word] = field(default_factory=list)
    terminator: Instruction | None = None
    """The last instruction. None while the block is being written, or if control never comes to its end."""
    successors: list[Block] = field(default_factory=list)
    is_reached: bool = False

    def add_successor(self, target: Block) -> int:
        """Add a target to the block's terminator, and give its index."""
        target.is_reached = True
        self.successors.append(target)
        return len(self.successors) - 1

    def __iter__(self) -> Iterator[Instruction]:
        yield from self.instructions
        if self.terminator is not None:
            yield self.terminator


@dataclass(eq=False)
class UnorderedLoop:
    """A loop whose order need not be Python's: over a set, or over what such a loop has filled."""

    place: Place
    before: Block
    """The block that control leaves to start the loop."""
    can_be_tried: bool
    """Whether the loop's container is known, so that the loop could be run in every order."""
    floor: Word = field(init=False)
    """The arena's top as an iteration begins. What is above that is the iteration's own."""
    end: Block = field(init=False)
    """Where an iteration ends."""
    after: Block = field(init=False)
    """Where control comes once every item has had its turn."""
    repeatable_call: Place | None = None
    """The innermost call around the loop that could be repeated for every order of the set."""
    origins: set[Hashable] = field(default_factory=set)
    """The origins of the containers that an iteration makes."""
    passed: set[Hashable] = field(default_factory=set)
    """The origins of the containers that an iteration passes to functions that are not inlined."""
    undo_logs: dict[Any, tuple[Any, Variable]] = field(default_factory=dict)
    """For each layout of item: its type, and a linked list of what an iteration must put back."""
    checks: list[Callable[[], object]] = field(default_factory=list)
    """Functions that write guards after the last iteration."""


class Function:
    """A function of words, which returns a status. It begins at its first block."""

    name: str
    is_exported: bool
    """Whether Python may call the function. If so, its one parameter is the address of its registers."""
    has_slot = False
    """Whether it is called through a slot, so that quick code that is running can go on in optimized code."""
    parameters: list[Word]
    variables: list[Variable]
    blocks: list[Block]
    unordered_loops: list[UnorderedLoop]
    """The function's loops over sets. Each comes before those within it."""
    exit: Block
    """Where an instruction that fails goes, after it has set the `status`."""
    status: Variable
    top: Variable
    """The first free address in the arena."""
    fuel: Variable
    """The steps that the present node may still take."""
    call_registers: Word | None = None
    """The address of a whole call's registers. With them, a function has a heap and polls, and no arena."""
    floor: Word | None = None
    """In a routine, the `floor` of the innermost loop over a set that its callers are in, or else 0."""

    def instructions(self, *ops: Op) -> list[tuple[Block, Word]]:
        """The instructions with one of these operations, each with its block. Terminators are left out."""
        return [(block, word) for block in self.blocks for word in block.instructions if word.op in ops]


@dataclass(kw_only=True)
class Module:
    """Functions that are compiled together."""

    functions: list[Builder] = field(default_factory=list)
    place: Place | None = None
    """The place in the source that new instructions come from."""
    size: int = 0
    """The number of blocks and guards that have been written."""
    located: dict[int, tuple[Callable[[Any], int], Any]] = field(default_factory=dict)
    """For addresses outside the module: a function that finds each in any process, and its argument."""
    has_coroutines: bool = False
    """Whether some word is used where its definition does not dominate, though it has always run by then."""

    def discard(self) -> None:
        """Free the instructions at once. They are in cycles, which only the garbage collector would find."""
        for function in self.functions:
            for block in function.blocks:
                block.instructions, block.terminator, block.successors = [], None, []
            function.blocks, function.variables = [], []

    def failures(self) -> list[GuardFailure]:
        """The ways in which the module's instructions can fail. The nth of them has the status `~n`."""
        blocks = (block for function in self.functions for block in function.blocks)
        return [*{each.detail: None for block in blocks for each in block if each.op in CAN_FAIL}]
