"""The instructions of the IR. Each has an operation, some words as operands, and perhaps a `detail`."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ..syntax.places import Place
    from .graph import UnorderedLoop
    from .words import Word


class Op(StrEnum):
    """An operation. A comment gives its operands, and after a semicolon its detail."""

    # Operands that belong to no block
    CONSTANT = auto()
    SYMBOL = auto()  # ; an address outside the module
    PARAMETER = auto()  # ; its position

    # Integers, which are signed and wrap around
    ADD, SUB, MUL, DIV, UNSIGNED_DIV, UNSIGNED_REM = auto(), auto(), auto(), auto(), auto(), auto()
    AND, OR, XOR, SHL, SHR, UNSIGNED_SHR = auto(), auto(), auto(), auto(), auto(), auto()
    EQ, NE, LT, LE, GT, GE, UNSIGNED_LT = auto(), auto(), auto(), auto(), auto(), auto(), auto()
    TRUNCATE, SIGN_EXTEND, ZERO_EXTEND = auto(), auto(), auto()
    COUNT_ONES, LEADING_ZEROS, TRAILING_ZEROS, SWAP_BYTES = auto(), auto(), auto(), auto()
    SELECT = auto()  # a test, the result if it holds, the result if not

    # Floats, each held as the bits of a double
    FADD, FSUB, FMUL, FDIV = auto(), auto(), auto(), auto()
    FEQ, FLT, FLE, FGT, FGE = auto(), auto(), auto(), auto(), auto()
    TO_FLOAT, TO_INTEGER = auto(), auto()
    FLOAT_FUNCTION = auto()  # the arguments; a function whose result IEEE 754 fixes, such as "sqrt"

    # Variables and memory
    GET = auto()  # ; a variable
    SET = auto()  # a value; a variable
    LOAD, LOAD_CONSTANT, PREFETCH = auto(), auto(), auto()  # an address
    STORE = auto()  # an address, a value
    MOVE = auto()  # the target, the source, the number of bytes
    CLEAR = auto()  # the target, the number of bytes
    STACK = auto()  # ; the number of words to reserve in the function's frame
    ATOMIC_LOAD = auto()  # an address; whether the load has acquire ordering
    ATOMIC_ADD = auto()  # an address, a term. The result is the old word
    ATOMIC_CLAIM = auto()  # an address, a word to store there if it holds 0. The result is the old word
    SCAN = auto()  # the address of a cache line, a wanted word, a mask. See `Builder.scan`

    # Calls
    CALL = auto()  # the arguments; the name of a function of the module
    FUNCTION = auto()  # ; the name of a function of the module, whose address is the result
    CALL_C = auto()  # the address of a function of integers, the arguments
    CALL_MATH = auto()  # the address of a pure function of floats, the arguments
    CALL_ON_STACK = auto()  # a stack pointer, where to store the present one, a function, its argument
    SAVE_REGISTERS = auto()  # makes the function's frame hold all the registers that it must preserve

    # Instructions that can fail. The detail is a `GuardFailure`, and control goes to the function's exit
    GUARD = auto()  # a test that must hold
    CHECKED_ADD, CHECKED_SUB, CHECKED_MUL = auto(), auto(), auto()
    ALLOCATE = auto()  # the number of words, the end of the arena; with a heap, whether it is a leaf
    SPEND_FUEL = auto()  # the number of steps; or, with a heap, a poll: whether to check the stack too

    # What happens to Python's objects. The analyses read these
    READ = auto()  # the header of a container that can change; the index of a word in it
    MUTATE = auto()  # a header (if it may come from Python, also its owner and the call's); a `Mutation`
    SIDE_EFFECT = auto()  # ; a description, such as "a call to print"
    NAME = auto()  # the words of a value; the Python name that it is assigned to, and its type

    # Terminators. Their targets are the block's `successors`
    JUMP = auto()  # ; whether it closes a loop
    BRANCH = auto()  # a test; whether it rarely holds
    SWITCH = auto()  # the index of a successor
    RETURN = auto()  # a status
    DEOPTIMIZE = auto()  # ; a `GuardFailure`


CAN_FAIL = frozenset(
    [Op.GUARD, Op.CHECKED_ADD, Op.CHECKED_SUB, Op.CHECKED_MUL, Op.ALLOCATE, Op.SPEND_FUEL, Op.DEOPTIMIZE]
)


class Instruction:
    """An operation and its operands. Its result is a word of so many `bits`; with 0 bits it has none."""

    __slots__ = "bits", "detail", "op", "operands", "place", "update"

    op: Op
    bits: int
    operands: tuple[Word, ...]
    detail: Any
    place: Place | None
    """Where in the user's source the instruction comes from, or None in the search's own code."""
    update: Update | None
    """For an access to a variable or a container: the update that it is part of."""


@dataclass
class Update:
    """A change that commutes with all others of the same `how`, as integer additions do, unless that is None.

    The update changes the container with this `header`, or variables if `header` is None.
    """

    how: Hashable = None
    header: Word | None = None


class OrderRun(NamedTuple):
    """One run of a call that is made for every order of a set. It may change only memory above `floor`."""

    floor: Word
    digits: Word | None
    """The address of the number that chooses the order. None in a cached call, which only one run makes."""
    sources: tuple[Word, ...] = ()
    """The headers of the sets that are being looped over."""


class Mutation(NamedTuple):
    """What is known about a container that is about to change."""

    origins: frozenset[Hashable]
    """The places in the search that may have made the container. If there are none, it comes from Python."""
    shared_by: tuple[UnorderedLoop, ...]
    """The open loops over sets that did not make the container, so that all their iterations can reach it."""
    order_run: OrderRun | None
