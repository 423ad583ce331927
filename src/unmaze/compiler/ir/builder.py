"""The builder, which writes a function's instructions in order, with `with` blocks for its control flow."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NoReturn

from .graph import Block, Function, Module, Variable
from .guards import GuardFailure
from .instructions import Op, Update
from .words import Operand, Word, wrapped


class Unreachable(Exception):
    """Control cannot reach this point. Writing goes on at the end of the nearest `Builder.block`."""


class Builder(Function):
    """A function that is being written. Python can call one that has `registers`, and no `parameters`."""

    def __init__(
        self, module: Module, name: str, registers: type[ctypes.Structure], parameters: int = 0
    ) -> None:
        self.module, self.name, self.registers, self.is_exported = module, name, registers, not parameters
        self.parameters = [Word(self, Op.PARAMETER, 64, (), at) for at in range(parameters or 1)]
        self.size = 0
        """The number of the function's blocks and guards, which is what LLVM's time depends on."""
        self.here = Block()
        """The block that new instructions go to."""
        self.blocks, self.variables, self.unordered_loops = [self.here], [], []
        self.exit = self.new_block()
        self.status, self.top, self.fuel = (Variable(self, is_bookkeeping=True) for _ in range(3))
        self.loops: tuple[Block, ...] = ()
        """The heads of the loops that are open."""
        self.steps = 1
        """The most steps that a loop within the innermost one may take without a poll, of those so far."""
        self.updates: tuple[Update, ...] = ()
        """The updates that are open."""
        self.literals: dict[tuple[int, int], Word] = {}
        module.functions.append(self)

    def grow(self) -> None:
        self.size += 1
        self.module.size += 1

    # Words

    def emit(self, op: Op, bits: int, *operands: Word, detail: Any = None) -> Word:
        word = Word(self, op, bits, operands, detail)
        self.here.instructions.append(word)
        return word

    def word(self, number: Operand, bits: int = 64) -> Word:
        if isinstance(number, Word):
            return number
        if (word := self.literals.get((number, bits))) is None:
            constant = wrapped(int(number), bits)
            word = self.literals.setdefault((constant, bits), Word(self, Op.CONSTANT, bits, (), None))
            word.constant, self.literals[number, bits] = constant, word
        return word

    def test(self, holds: object) -> Word:
        return self.word(bool(holds), 1)

    def address(self, number: int) -> Word:
        """An address outside the module. It is a symbol, so that the code is the same in every process."""
        if (number, 0) not in self.literals:
            self.literals[number, 0] = Word(self, Op.SYMBOL, 64, (), number)
        return self.literals[number, 0]

    def locate(self, find: Callable[[Any], int], thing: Any) -> Word:
        """The address `find(thing)`. The thing then lasts as long as the code, and is stored with it."""
        self.module.located[number := find(thing)] = find, thing
        return self.address(number)

    def fail_unless(self, test: Word, failure: GuardFailure) -> None:
        if test.constant != 1:
            self.failing(Op.GUARD, 0, test, failure=failure)

    def failing(self, op: Op, bits: int, *operands: Word, failure: GuardFailure) -> Word:
        """Emit an instruction that can fail."""
        self.grow()
        return self.emit(op, bits, *operands, detail=failure)

    # Variables and memory

    def variable(self, initial: Operand = 0) -> Variable:
        variable = Variable(self, self.word(initial).bits)
        variable.value = initial
        return variable

    def access(self, op: Op, bits: int, *operands: Word, detail: Any) -> Word:
        """Emit an access to a variable, or to the container whose header is the first operand."""
        word = self.emit(op, bits, *operands, detail=detail)
        if self.updates:
            word.update = self.update_of(None if op in (Op.GET, Op.SET) else operands[0])
        return word

    def update_of(self, header: Word | None) -> Update | None:
        return next((update for update in self.updates if update.header is header), None)

    @contextmanager
    def updating(self, update: Update) -> Iterator[None]:
        """Mark the accesses in a `with` block as parts of the update, unless an outer one has its target."""
        before, self.updates = self.updates, (*self.updates, update)
        try:
            yield
        finally:
            self.updates = before

    def on_stack(self, words: int) -> Word:
        """The address of some words in the function's own frame."""
        return self.emit(Op.STACK, 64, detail=words)

    def register(self, name: str) -> Word:
        """The address of a word that is shared with Python."""
        return self.parameters[0] + int(getattr(self.registers, name).offset)

    def move(self, target: Word, source: Word, size: Word) -> None:
        self.emit(Op.MOVE, 0, target, source, size)

    def clear(self, target: Word, size: Word) -> None:
        self.emit(Op.CLEAR, 0, target, size)

    def prefetch(self, address: Word) -> None:
        self.emit(Op.PREFETCH, 0, address)

    def scan(self, line: Word, wanted: Word, mask: Word) -> Word:
        """Search the words of a cache line all at once, for the first that is 0 or is wanted under the mask.

        The result is that word's index, or the number of words if there is none. Each is as wide as `wanted`.
        """
        return self.emit(Op.SCAN, 512 // wanted.bits, line, wanted, mask).trailing_zeros()

    # Calls

    def subroutine(self, write: Callable[..., None], *arguments: Operand) -> Word:
        """Call the function that `write` writes, which is too long to inline. A module has one copy of it."""
        if all(function.name != write.__name__ for function in self.module.functions):
            code = Builder(self.module, write.__name__, self.registers, len(arguments))
            with suppress(Unreachable):
                write(code, *code.parameters)
                code.finish(0)
        return self.call_function(write.__name__, *arguments)

    def call_function(self, name: str, *arguments: Operand) -> Word:
        """Call another function of the module. Without arguments, it gets this one's registers."""
        return self.emit(Op.CALL, 64, *map(self.word, arguments or self.parameters), detail=name)

    def call_c(self, address: Word, *arguments: Operand, bits: int = 64) -> Word:
        return self.emit(Op.CALL_C, bits, address, *map(self.word, arguments))

    def call_on_stack(self, stack: Word, saved: Word, address: Word, argument: Word) -> Word:
        """Call a function with another stack pointer, after storing the present one at `saved`."""
        return self.emit(Op.CALL_ON_STACK, 64, stack, saved, address, argument)

    # Blocks and jumps

    def new_block(self) -> Block:
        self.grow()
        self.blocks.append(Block(self.here.unordered))
        return self.blocks[-1]

    def terminate(self, op: Op, *operands: Word, to: tuple[Block, ...] = (), detail: Any = None) -> None:
        assert self.here.terminator is None
        self.here.terminator = Word(self, op, 0, operands, detail)
        for target in to:
            self.here.add_successor(target)

    def gap(self) -> Block:
        """End the present block and return it, so that instructions that do not jump can be added later."""
        gap, onward = self.here, self.new_block()
        self.terminate(Op.JUMP, to=(onward,))
        self.here = onward
        return gap

    @contextmanager
    def writing(self, block: Block) -> Iterator[None]:
        """Write at the end of another block, before its terminator if it has one."""
        here, self.here = self.here, block
        with suppress(Unreachable):
            yield
        self.here = here

    @contextmanager
    def writing_after(self, block: Block, instruction: Word) -> Iterator[None]:
        """After `instruction`, insert instructions that do not jump. They get the same `place` as it has."""
        at, self.module.place = block.instructions.index(instruction) + 1, instruction.place
        rest, block.instructions[at:] = block.instructions[at:], []
        with self.writing(block):
            yield
        block.instructions += rest

    def jump(self, target: Block, closes_loop: bool = False) -> NoReturn:
        self.terminate(Op.JUMP, to=(target,), detail=closes_loop)
        raise Unreachable

    def branch(self, test: Word, target: Block, is_rare: bool = False) -> None:
        """Jump if the test holds. Both ways count as reached, even if the test is a constant."""
        onward = self.new_block()
        self.terminate(Op.BRANCH, test, to=(target, onward), detail=is_rare)
        self.here = onward

    def jump_if(self, test: Word, target: Block, is_rare: bool = False) -> None:
        if test.constant is None:
            self.branch(test, target, is_rare)
        elif test.constant:
            self.jump(target)

    def switch(self, index: Word, *targets: Block) -> Block:
        """End the block with a jump to the target at `index`. Return the block, to add more targets to."""
        self.terminate(Op.SWITCH, index, to=targets)
        return self.here

    def finish(self, status: Operand) -> NoReturn:
        self.terminate(Op.RETURN, self.word(status))
        raise Unreachable

    # Structured control flow

    @contextmanager
    def block(self) -> Iterator[Block]:
        """Write code that can be left early, by a jump to the block that the `with` statement binds."""
        end = self.new_block()
        try:
            yield end
            self.terminate(Op.JUMP, to=(end,))
        except Unreachable:
            pass
        self.here = end
        if not end.is_reached:
            raise Unreachable

    @contextmanager
    def when(self, test: Word) -> Iterator[None]:
        end, body = self.new_block(), self.new_block()
        self.terminate(Op.BRANCH, test, to=(body, end))
        self.here = body
        try:
            yield
            self.terminate(Op.JUMP, to=(end,))
        except Unreachable:
            pass
        self.here = end

    def perhaps(self) -> AbstractContextManager[None]:
        """Write code that may always end in a jump, and still treat what follows it as reachable."""
        return self.when(self.test(True))

    @contextmanager
    def loop(self, rounds: int | None = 1) -> Iterator[Block]:
        """Write code that repeats until it jumps to the block that the `with` statement binds.

        It makes about so many `rounds`, unless it spends fuel in each. None stands for a container's length.
        """
        with self.block() as end:
            self.gap()
            head, outer, size, before = self.gap(), self.loops, self.size, self.steps
            self.loops, self.steps = (*outer, head), 1
            try:
                yield end
                self.close_loop(head, rounds, self.size - size)
            finally:
                self.loops, self.steps = outer, max(before, self.steps)
            self.jump(head, closes_loop=True)

    def close_loop(self, head: Block, rounds: int | None, size: int) -> None:
        """Write what ends each round of a loop, which has so many blocks and guards."""

    @contextmanager
    def counting(self, stop: Word, start: Operand = 0) -> Iterator[Word]:
        counter = self.variable(start)
        with self.loop(stop.constant) as end:
            index = counter.value
            self.branch(index >= stop, end)
            counter.value = index + 1
            yield index
