"""A thin, structured way to write LLVM's assembly language. What is constant is worked out on the spot."""

import ctypes
import operator
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, NoReturn, TypeAlias

from .meter import Meter

if TYPE_CHECKING:
    from .ordering import Unordered

Operand: TypeAlias = "Word | int"

LOOP_HINT = '!0 = distinct !{!0, !{!"llvm.loop.unroll.runtime.disable"}}'
"""Loops are short, so unrolling one whose length is not known only takes time."""


class Dead(Exception):
    """Control cannot reach this point. Writing goes on at the end of the nearest block."""


def wrapped(number: int, bits: int) -> int:
    half = 1 << bits - 1
    return number & 1 if bits == 1 else (number + half) % (2 * half) - half


def arithmetic(
    instruction: str, fold: Callable[[int, int], int], neutral: int
) -> Callable[["Word", Operand], "Word"]:
    is_partial = instruction in ("shl", "ashr", "sdiv")  # a guard keeps bad operands from these

    def apply(self: "Word", operand: Operand) -> "Word":
        other = self.like(operand)
        if other.constant is not None:
            if other.constant == wrapped(neutral, self.bits):
                return self
            if self.constant is not None and (not is_partial or 0 < other.constant < self.bits):
                return self.like(fold(self.constant, other.constant))
        return self.code.emit(self.bits, f"{instruction} {self.typed}, {other}")

    return apply


def relation(condition: str, fold: Callable[[int, int], bool]) -> Callable[["Word", Operand], "Word"]:
    def apply(self: "Word", operand: Operand) -> "Word":
        other = self.like(operand)
        if self.constant is not None and other.constant is not None:
            return self.code.test(fold(self.constant, other.constant))
        return self.code.emit(1, f"icmp {condition} {self.typed}, {other}")

    return apply


class Word:
    """A machine integer of any width: signed, and wrapping. An address is one too, and a test is one bit."""

    __slots__ = "bits", "code", "constant", "text"

    def __init__(self, code: "Code", bits: int, text: str, constant: int | None = None) -> None:
        self.code, self.bits, self.text, self.constant = code, bits, text, constant

    __add__, __sub__ = arithmetic("add", operator.add, 0), arithmetic("sub", operator.sub, 0)
    __mul__, __xor__ = arithmetic("mul", operator.mul, 1), arithmetic("xor", operator.xor, 0)
    __and__, __or__ = arithmetic("and", operator.and_, -1), arithmetic("or", operator.or_, 0)
    __lshift__, __rshift__ = arithmetic("shl", operator.lshift, 0), arithmetic("ashr", operator.rshift, 0)
    quotient = arithmetic("sdiv", lambda a, b: a // b if a >= 0 else -(-a // b), 1)
    __lt__, __le__ = relation("slt", operator.lt), relation("sle", operator.le)
    __gt__, __ge__ = relation("sgt", operator.gt), relation("sge", operator.ge)
    equals, differs = relation("eq", operator.eq), relation("ne", operator.ne)
    below = relation("ult", lambda a, b: (a < 0, a) < (b < 0, b))

    def __invert__(self) -> "Word":
        return self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("a word has no value until the code runs")

    def __str__(self) -> str:
        return self.text

    @property
    def typed(self) -> str:
        return f"i{self.bits} {self}"

    def like(self, other: Operand) -> "Word":
        return other if isinstance(other, Word) else self.code.word(other, self.bits)

    def unsigned(self, instruction: str, other: Operand) -> "Word":
        return self.code.emit(self.bits, f"{instruction} {self.typed}, {self.like(other)}")

    def shift_unsigned(self, places: Operand) -> "Word":
        return self.unsigned("lshr", places)

    def resized(self, bits: int, signed: bool = False) -> "Word":
        if bits == self.bits:
            return self
        if self.constant is not None:
            return self.code.word(self.constant if signed else self.constant % (1 << self.bits), bits)
        change = "trunc" if bits < self.bits else "sext" if signed else "zext"
        return self.code.emit(bits, f"{change} {self.typed} to i{bits}")

    def fits(self, bits: int) -> "Word":
        if bits >= self.bits:
            return self.code.test(True)
        return self.resized(bits).resized(self.bits, signed=True).equals(self)

    def count_bits(self, intrinsic: str) -> "Word":
        """`ctpop`, `ctlz` or `cttz`."""
        flag = [] if intrinsic == "ctpop" else [self.code.test(False).typed]
        return self.code.intrinsic(f"llvm.{intrinsic}.i{self.bits}", self.bits, self.typed, *flag).resized(64)

    def choose(self, yes: Operand, no: Operand) -> "Word":
        model = yes if isinstance(yes, Word) else no if isinstance(no, Word) else self.code.word(0)
        yes, no = model.like(yes), model.like(no)
        if self.constant is not None or yes.text == no.text:
            return yes if self.constant else no
        return self.code.emit(model.bits, f"select {self.typed}, {yes.typed}, {no.typed}")

    def at_most(self, other: Operand) -> "Word":
        return (self > other).choose(other, self)

    def at_least(self, other: Operand) -> "Word":
        return (self < other).choose(other, self)

    @property
    def pointer(self) -> str:
        return f"ptr {self.code.emit(64, f'inttoptr {self.typed} to ptr')}"

    def load(self, bits: int = 64) -> "Word":
        return self.code.emit(bits, f"load i{bits}, {self.pointer}, align 1")

    def load_constant(self) -> "Word":
        """A load from memory that does not change during the call, which LLVM may lift out of loops."""
        return self.code.emit(64, f"load i64, {self.pointer}, align 8, !invariant.load !{{}}")

    def store(self, value: Operand) -> None:
        self.code.write(f"store {self.like(value).typed}, {self.pointer}, align 1")


class Cell:
    """A variable. LLVM keeps it in a register."""

    def __init__(self, code: "Code", bits: int = 64) -> None:
        self.code, self.bits, self.slot = code, bits, Word(code, 64, code.name())
        self.unordered = code.here.unordered
        code.prologue += f"{self.slot} = alloca i{bits}", f"store i{bits} 0, ptr {self.slot}"

    @property
    def value(self) -> Word:
        word = self.code.emit(self.bits, f"load i{self.bits}, ptr {self.slot}")
        self.code.note(self, word, is_change=False)
        return word

    @value.setter
    def value(self, value: Operand) -> None:
        word = value if isinstance(value, Word) else self.code.word(value, self.bits)
        self.code.write(f"store {word.typed}, ptr {self.slot}")
        self.code.note(self, word, is_change=True)


@dataclass(eq=False)
class Label:
    """A basic block."""

    name: str
    lines: list[object] = field(default_factory=list)
    reached: bool = False
    successors: list["Label"] = field(default_factory=list)
    unordered: tuple["Unordered", ...] = ()
    """The loops around it whose order is not Python's."""

    def __str__(self) -> str:
        return "\n".join(map(str, self.lines))


@dataclass
class Switch:
    """A jump by a number, to which targets can be added until the module is complete."""

    number: str
    targets: list[Label] = field(default_factory=list)

    def add(self, target: Label) -> int:
        target.reached = True
        self.targets.append(target)
        return len(self.targets) - 1

    def __str__(self) -> str:
        if not self.targets:
            return "unreachable"
        cases = " ".join(f"i64 {at}, label {label.name}" for at, label in enumerate(self.targets) if at)
        return f"switch {self.number}, label {self.targets[0].name} [{cases}]"


@dataclass
class Module:
    functions: list["Code"] = field(default_factory=list)
    declarations: dict[str, str] = field(default_factory=dict)
    symbols: dict[int, str] = field(default_factory=dict)
    """The addresses outside the module, by name, so that its text is the same in every process."""
    kept: list[object] = field(default_factory=list)
    """What must last as long as the code does."""
    meter: Meter | None = None
    """If it calls Python back."""
    has_coroutines: bool = False
    """Whether a word is used where only the order of events, and not the flow graph, says that it is set."""

    def __str__(self) -> str:
        outside = [f"@{name} = external global i8" for name in self.symbols.values()]
        return "\n".join([*outside, *self.declarations.values(), *map(str, self.functions), LOOP_HINT])


class Code:
    """One function, which takes the address of its `registers` and returns a status.

    One that has `parameters` instead is private to the module.
    """

    def __init__(
        self, module: Module, name: str, registers: type[ctypes.Structure], parameters: int = 0
    ) -> None:
        self.module, self.function, self.registers = module, name, registers
        self.parameters = [Word(self, 64, f"%p{at}") for at in range(parameters)]
        self.numbers, self.prologue, self.blocks = count(), list[str](), list[Label]()
        self.here = Label(self.name())
        self.blocks.append(self.here)
        self.loops: tuple[Label, ...] = ()
        """The heads of the loops that are open."""
        module.functions.append(self)

    def __str__(self) -> str:
        parameters = ", ".join(word.typed for word in self.parameters) or "i64 %registers"
        head = f"define {'internal' * bool(self.parameters)} i64 @{self.function}({parameters}) nounwind {{"
        lines = [head, *self.prologue]
        lines.append(f"br label {self.blocks[0].name}")
        for block in self.blocks:
            lines += f"{block.name[1:]}:", *map(str, block.lines)
            if not lines[-1].startswith(("br ", "ret ", "switch ", "unreachable")):
                lines.append("unreachable")
        return "\n".join([*lines, "}"])

    def name(self) -> str:
        return f"%v{next(self.numbers)}"

    def write(self, instruction: object) -> None:
        self.here.lines.append(instruction)

    def emit(self, bits: int, instruction: str) -> Word:
        name = self.name()
        self.here.lines.append(f"{name} = {instruction}")
        return Word(self, bits, name)

    def word(self, number: Operand, bits: int = 64) -> Word:
        if isinstance(number, Word):
            return number
        number = wrapped(int(number), bits)
        return Word(self, bits, str(number), number)

    def test(self, holds: object) -> Word:
        return self.word(bool(holds), 1)

    def address(self, number: int) -> Word:
        name = self.module.symbols.setdefault(number, f"outside{len(self.module.symbols)}")
        return Word(self, 64, f"ptrtoint (ptr @{name} to i64)")

    def cell(self, initial: Operand = 0) -> Cell:
        cell = Cell(self, self.word(initial).bits)
        cell.value = initial
        return cell

    def on_stack(self, words: int) -> Word:
        """The address of some words in the function's own frame."""
        name = self.name()
        self.prologue.append(f"{name} = alloca [{words} x i64]")
        return self.emit(64, f"ptrtoint ptr {name} to i64")

    def register(self, name: str) -> Word:
        """The address of a value that is shared with Python."""
        return Word(self, 64, "%registers") + int(getattr(self.registers, name).offset)

    def declared(self, name: str, returns: str, arguments: tuple[str, ...]) -> str:
        """A call of a function of LLVM's own."""
        types = ", ".join(argument.partition(" ")[0] for argument in arguments)
        self.module.declarations.setdefault(name, f"declare {returns} @{name}({types})")
        return f"call {returns} @{name}({', '.join(arguments)})"

    def intrinsic(self, name: str, bits: int, *arguments: str) -> Word:
        return self.emit(bits, self.declared(name, f"i{bits}", arguments))

    def procedure(self, name: str, *arguments: str) -> None:
        self.write(self.declared(name, "void", arguments))

    def subroutine(self, write: Callable[..., None], *arguments: Operand) -> None:
        """Call code that is too long to be written out each time."""
        if all(code.function != write.__name__ for code in self.module.functions):
            code = Code(self.module, write.__name__, self.registers, len(arguments))
            with suppress(Dead):
                write(code, *code.parameters)
                code.finish(0)
        self.write(f"call i64 @{write.__name__}({', '.join(self.word(a).typed for a in arguments)}) noinline")

    def call_entry(self, name: str) -> Word:
        """Call another function of the module, with the same registers."""
        return self.emit(64, f"call i64 @{name}(i64 %registers) noinline")

    def move(self, target: Word, source: Word, size: Word) -> None:
        self.procedure("llvm.memmove.p0.p0.i64", target.pointer, source.pointer, size.typed, "i1 0")

    def clear(self, target: Word, size: Word) -> None:
        self.procedure("llvm.memset.p0.i64", target.pointer, "i8 0", size.typed, "i1 0")

    def prefetch(self, address: Word) -> None:
        for_reading, keep_close, is_data = "i32 0", "i32 3", "i32 1"
        self.procedure("llvm.prefetch.p0", address.pointer, for_reading, keep_close, is_data)

    def label(self) -> Label:
        self.blocks.append(Label(self.name(), unordered=self.here.unordered))
        return self.blocks[-1]

    def gap(self) -> Label:
        """Room for instructions that are written later, and do not jump."""
        self.write(gap := Label("", unordered=self.here.unordered))
        return gap

    @contextmanager
    def writing(self, label: Label) -> Iterator[None]:
        here, self.here = self.here, label
        with suppress(Dead):
            yield
        self.here = here

    def note(self, cell: Cell, word: Word, is_change: bool) -> None:
        """A variable is read or written."""

    def towards(self, label: Label) -> Label:
        label.reached = True
        self.here.successors.append(label)
        return label

    def jump(self, label: Label, hint: str = "") -> NoReturn:
        self.write(f"br label {self.towards(label).name}{hint}")
        raise Dead

    def fork(self, test: Word, label: Label, is_rare: bool = False) -> None:
        label, onward = self.towards(label), self.towards(self.label())
        weights = ', !prof !{!"branch_weights", i32 1, i32 10000}' * is_rare
        self.write(f"br {test.typed}, label {label.name}, label {onward.name}{weights}")
        self.here = onward

    def jump_if(self, test: Word, label: Label, is_rare: bool = False) -> None:
        if test.constant is None:
            self.fork(test, label, is_rare)
        elif test.constant:
            self.jump(label)

    def finish(self, status: Operand) -> NoReturn:
        self.write(f"ret {self.word(status).typed}")
        raise Dead

    @contextmanager
    def block(self) -> Iterator[Label]:
        """Code that can be left by a jump to the label at its end."""
        end = self.label()
        with suppress(Dead):
            yield end
            self.jump(end)
        self.here = end
        if not end.reached:
            raise Dead

    @contextmanager
    def when(self, test: Word) -> Iterator[None]:
        with self.block() as end:
            self.fork(~test, end)
            yield

    def perhaps(self) -> AbstractContextManager[None]:
        """Code after which writing goes on, even if it always ends in a jump."""
        return self.when(self.test(True))

    @contextmanager
    def loop(self) -> Iterator[Label]:
        """Code that repeats until a jump to the label at its end."""
        with self.block() as end:
            with self.block() as again:
                pass
            outer, self.loops = self.loops, (*self.loops, again)
            try:
                yield end
            finally:
                self.loops = outer
            self.jump(again, ", !llvm.loop !0")

    @contextmanager
    def counting(self, stop: Word, start: Operand = 0) -> Iterator[Word]:
        counter = self.cell(start)
        with self.loop() as end:
            index = counter.value
            self.fork(index >= stop, end)
            counter.value = index + 1
            yield index
