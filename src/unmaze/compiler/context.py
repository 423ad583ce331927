"""The builder for a function in which Python code runs: it adds guards, exceptions, fuel and an arena."""

import ctypes
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NamedTuple, NoReturn

from .ir import (
    Block,
    Builder,
    GuardFailure,
    Mutation,
    Op,
    Operand,
    OrderRun,
    Place,
    Reason,
    Unreachable,
    Variable,
    Word,
)
from .landings import Landing
from .types.base import Unsupported, Value
from .types.known import known
from .unit import Unit
from .whole_call import NAMES, Runtime, offset_of

NODE_FUEL = 1 << 25
"""The steps that one node may take: a few hundredths of a second. Compiled code cannot see Ctrl-C."""
NO_ARENA = 1 << 62
"""The arena's top and end in a function that has a heap. No block is above it, and it has no room."""
MANY_STEPS = 4096
UNPOLLED_SIZE = 30
"""The blocks and guards of a loop over a container, which is soon over if it has no more than these."""


class Handler(NamedTuple):
    """An `except` clause."""

    catches: type[BaseException] | tuple[type[BaseException], ...]
    block: Block | Landing | None
    """The block where the clause's code begins, or None if the exception is left to Python."""


class At:
    """A `with` block that writes code for a place. An error keeps `unit.place`, for its message to name."""

    __slots__ = "before", "place", "unit"

    def __init__(self, unit: Unit, place: Place) -> None:
        self.unit, self.place = unit, place

    def __enter__(self) -> None:
        self.before, self.unit.place = self.unit.place, self.place
        self.unit.translated.add(self.place.node)

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        unit, node = self.unit, self.place.node
        if node in unit.deoptimized_at and (self.before is None or self.before.node is not node):
            unit.deoptimized_at.remove(node)
            if error is Unreachable:
                unit.python_only.append(self.place)
        if error is None or error is Unreachable:
            unit.place = self.before


class Context(Builder):
    """A function in which a user's code runs."""

    def __init__(self, unit: Unit, name: str, registers: type[ctypes.Structure]) -> None:
        super().__init__(unit, name, registers)
        self.unit, self.inference, self.constants = unit, unit.inference, unit.inference.constants
        if self.is_whole_call and hasattr(registers, "parameters"):
            self.call_registers = self.register("parameters").load()
            self.top.value = self.arena_end = self.word(NO_ARENA)
        else:
            self.top.value, self.fuel.value = self.register("arena").load(), NODE_FUEL
            self.arena_end = self.register("arena_end").load()
        self.polled: set[Block] = set()
        """The heads of the loops that poll."""
        self.deepest = 0
        """The most of Python's frames that this function stands for at one time, so far."""
        self.on_leaving: list[Callable[[], object]] = []
        """What to write once the function's body is complete."""
        self.owner = self.variable(self.top.value)
        """The arena's top when the user's function was called. It marks what that call may change."""
        self.handlers: tuple[Handler, ...] = ()
        """The `except` clauses in force, the innermost first."""
        self.order_run: OrderRun | None = None
        self.loop_around: Place | None = None
        """The innermost loop over a set from within which this function is called."""
        self.last_sealed: Any = None
        self.spelt: dict[Word, Value] = {}
        """The string behind each result of `str.encode`, keyed by that result's first word."""
        self.unyielded: dict[Word, tuple[Block, ...]] = {}
        """The headers of the containers made since the last child was yielded, with the loops open then."""
        self.scratch: dict[Any, Any] | None = None
        """The scratch variables of this call of a problem's function; None where it can have none."""
        self.frozen_below: Variable | None = None
        """The address below which no NumPy array may change in this call of a problem's function."""
        self.is_in_label = False
        self.open_operations: tuple[Hashable, ...] = ()
        """The built-in operations being written on values that may hold their own kind."""
        self.hidden_frames = 0
        """The most that those add to Python's depth of recursion."""
        self.long_loops = 0
        """The number of places so far where fuel is spent."""

    @property
    def is_whole_call(self) -> bool:
        return self.inference.assumptions.is_whole_call

    def shared(self, name: str) -> Word:
        """The address of a register of a whole call."""
        return self.with_heap() + 8 * NAMES.index(name)

    def runtime(self, name: str) -> Word:
        """The address of a field of a whole call's `Runtime`."""
        return self.with_heap() + offset_of(name)

    def with_heap(self) -> Word:
        if self.call_registers is None:
            raise Unsupported("code that needs a whole call, where a value is only being copied")
        return self.call_registers

    def call_support(self, name: str, *arguments: Operand) -> Word:
        return self.call_c(self.runtime(name).load(), self.with_heap() - ctypes.sizeof(Runtime), *arguments)

    def ask(self, function: Callable[..., int | None], *operands: Operand) -> Word:
        """In a whole call, have Python call `function(machine, *operands)`, and give its result, or else 0.

        If it raises, the compiled call ends, and `Machine.run` raises the same. It must be picklable.
        """
        if self.unit.outside:
            self.unit.outside.effects.append(self.place)
        for at, operand in enumerate(operands):
            (self.runtime("operands") + 8 * at).store(operand)
        self.runtime("operand_count").store(len(operands))
        self.runtime("request").store(self.locate(id, function))
        self.guard(self.call_support("ask").differs(0))
        return self.runtime("reply").load()

    # Places

    @property
    def place(self) -> Place:
        return self.unit.place or self.inference.assumptions.root

    def at(self, place: Place) -> "At":
        return At(self.unit, place)

    def apart(self, variant: Hashable) -> AbstractContextManager[None]:
        """Write a variant of the present place's code, whose types are inferred separately from the rest."""
        return self.at(self.place.within(self.place.node, self.place.file, ("apart", variant)))

    @contextmanager
    def setting(self, name: str, value: object) -> Iterator[None]:
        """Give an attribute of this context another value during a `with` block."""
        before = getattr(self, name)
        setattr(self, name, value)
        try:
            yield
        finally:
            setattr(self, name, before)

    def handling(self, handlers: tuple[Handler, ...]) -> AbstractContextManager[None]:
        return self.setting("handlers", handlers)

    def in_order_run(self, order_run: OrderRun | None) -> AbstractContextManager[None]:
        return self.setting("order_run", order_run)

    def owning_apart(self) -> AbstractContextManager[None]:
        """Give the containers made in a `with` block a new owner, so that outer code cannot change them."""
        return self.setting("owner", self.variable(self.allocate(1) + 1))

    def allocating_to(self, end: Word) -> AbstractContextManager[None]:
        if self.call_registers is not None:
            raise Unsupported("code that needs an arena, in a whole call")
        return self.setting("arena_end", end)

    # Values

    def call(self, function: Any, /, *arguments: Value, **keywords: Value) -> Value:
        callee = known(function)
        return callee.type.call(self, callee, arguments, keywords)

    def constant(self, number: int) -> Word:
        """The IR for one word of a constant in memory: a symbol if it is an address, or else a number."""
        return self.address(number) if number in self.constants.blocks else self.word(number)

    def variable_outside(self, slot: Hashable, value: Any) -> Value:
        """The value of a global, a cell or a default. It is constant, unless it is one of the parameters."""
        if (number := self.inference.assumptions.parameters.get(slot)) is None:
            return known(value)
        address = (self.register("parameters").load() + 8 * number).load_constant()
        typ = self.inference.types[f"parameter {number}"]
        return Value(typ, [(address + 8 * at).load_constant() for at in range(typ.size)])

    def allocate(self, count: Operand, words_each: int = 1, is_leaf: bool = False) -> Word:
        """Take room in the arena, which the driver takes back when the node is done with; or in the heap.

        A block that `is_leaf` will never hold an address, so the collector does not look inside it.
        """
        count = self.word(count)
        if self.call_registers is not None and count.constant is None and words_each > 1:
            count = count.at_most(1 << 40)  # too many in any case, but the product does not wrap round
        words, second = (
            count * words_each,
            self.arena_end if self.call_registers is None else self.word(is_leaf),
        )
        return self.failing(Op.ALLOCATE, 64, words, second, failure=self.failure(Reason.ROOM))

    def read(self, header: Word, at: int, can_change: bool = True) -> Word:
        """Read a word of a container's header. A global's is read while compiling, so its length is known."""
        if header.op is Op.SYMBOL:
            self.unit.header_words.add((header.detail, at))
            return self.constant(int(self.constants.blocks[header.detail].flat[at]))
        return self.access(Op.READ, 64, header, detail=at) if can_change else (header + 8 * at).load()

    def mutate(self, header: Word, owner: Word | None, mutation: Mutation) -> None:
        """Mark a change to a container, for the analyses. One that may come from Python needs its `owner`."""
        owners = () if owner is None else (owner, self.owner.value)
        self.access(Op.MUTATE, 0, header, *owners, detail=mutation)

    def side_effect(self, description: str) -> None:
        """Mark a side effect that compiled code cannot perform, such as `print`, so that it is refused."""
        self.emit(Op.SIDE_EFFECT, 0, detail=description)

    # Leaving the function

    @contextmanager
    def body(self) -> Iterator[None]:
        """Write the function's body. What follows the `with` block is its exit, which failures reach too."""
        with suppress(Unreachable):
            yield
            self.stop(0)
        self.here = self.exit

    def leave(self) -> None:
        for write in self.on_leaving:
            write()
        self.terminate(Op.RETURN, self.status.value)

    def stop_if(self, test: Word, status: Operand, is_rare: bool = False) -> None:
        self.status.value = status
        self.jump_if(test, self.exit, is_rare)

    def stop(self, status: Operand) -> NoReturn:
        self.status.value = status
        self.jump(self.exit)

    # Guards and exceptions

    def failure(self, reason: Reason, words: int = 0, is_error: bool = False) -> GuardFailure:
        if self.unit.size > self.unit.most_blocks:
            raise Unsupported("too much code")
        return GuardFailure(reason, self.place, words, is_error)

    def guard(self, test: Word, reason: Reason = Reason.EXCEPTION, words: int = 0) -> None:
        """Leave the node to Python unless the test holds."""
        if test.constant == 0:
            self.deoptimize(reason, words)
        if test.constant is None:
            self.fail_unless(test, self.failure(reason, words))

    def deoptimize(self, reason: Reason = Reason.EXCEPTION, words: int = 0) -> NoReturn:
        """Leave the node to Python, which may go on from here into code that is never translated."""
        if reason in (Reason.EXCEPTION, Reason.CARRIED, Reason.NAME):
            self.python_may_go_on()
        self.terminate(Op.DEOPTIMIZE, detail=self.failure(reason, words))
        raise Unreachable

    def python_may_go_on(self) -> None:
        """Note that Python may go on past the user's present expression, where compiled code deoptimizes."""
        if hasattr(node := self.place.in_a_file.node, "col_offset"):
            self.unit.deoptimized_at.add(node)

    def fail(self) -> NoReturn:
        """Leave the node to Python, at a point where Python is sure to raise, or which it never reaches."""
        self.terminate(Op.DEOPTIMIZE, detail=self.failure(Reason.EXCEPTION, is_error=True))
        raise Unreachable

    def target_of(self, error: type[BaseException]) -> Block | Landing | None:
        """Where an exception of this class goes first."""
        return next((target for catches, target in self.handlers if issubclass(error, catches)), None)

    def catches(self, error: type[BaseException]) -> bool:
        """Whether a clause is waiting for an error of one of Python's operations."""
        targets = (target for catches, target in self.handlers if issubclass(error, catches))
        answers = (at.waits_for(error) if isinstance(at, Landing) else at is not None for at in targets)
        return next((answer for answer in answers if answer is not None), False)

    def require(self, test: Word, error: type[BaseException]) -> None:
        """Raise `error` unless the test holds: jump to its `except` clause, or leave the node to Python."""
        if test.constant == 1:
            return
        target = self.target_of(error) if self.catches(error) else None
        if isinstance(target, Landing):
            self.jump_if(~test, target.block_for(error), target.is_rare)
        elif target:
            self.jump_if(~test, target)
        elif test.constant == 0:
            self.fail()
        else:
            self.fail_unless(test, self.failure(Reason.EXCEPTION, is_error=True))

    def throw(self, error: type[BaseException]) -> NoReturn:
        self.require(self.test(False), error)
        raise AssertionError("a test that cannot hold ends the block")

    def spend_fuel(self, steps: Operand = 1) -> None:
        """Pay for one step of a loop, or for all its steps at once. A whole call has no fuel, and polls."""
        self.long_loops += 1
        if self.call_registers is None:
            self.failing(Op.SPEND_FUEL, 0, self.word(steps), failure=self.failure(Reason.FUEL))
        elif type(steps) is int and steps == 1:
            self.poll()
        elif self.word(steps).constant is None:
            self.steps = max(self.steps, MANY_STEPS)

    def poll(self, checks_stack: bool = False) -> None:
        """Let Python handle signals, if it is time; and grow the stack, if this frame is near its end."""
        self.polled.update(self.loops[-1:])
        self.failing(Op.SPEND_FUEL, 0, self.word(checks_stack), failure=self.failure(Reason.FUEL))

    def close_loop(self, head: Block, rounds: int | None, size: int) -> None:
        """Poll only where time could run on, since a poll slows a tight loop by up to a fifth."""
        is_simple = self.steps == 1 and size <= UNPOLLED_SIZE
        self.steps *= MANY_STEPS if rounds is None else rounds
        if head in self.polled:
            self.steps = 1
        elif self.call_registers is not None and self.steps >= MANY_STEPS and rounds != 1 and not is_simple:
            self.poll()
            self.steps = 1
