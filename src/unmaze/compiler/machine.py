"""A thin, structured way to write LLVM instructions, and to run them."""

import ctypes
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from llvmlite import binding, ir

Operand: TypeAlias = "Word | int"

LLVM_LOCK = threading.Lock()


class Dead(Exception):
    """Control cannot reach this point. Writing goes on at the end of the nearest block."""


def operator(instruction: str, *leading: str) -> Callable[["Word", Operand], "Word"]:
    def apply(self: "Word", other: Operand) -> "Word":
        write = getattr(self.code.builder, instruction)
        return Word(self.code, write(*leading, self.ir, self.like(other).ir))

    return apply


class Word:
    """A machine integer of any width: signed, and wrapping. An address is one too, and a test is one bit."""

    def __init__(self, code: "Code", value: Any) -> None:
        self.code, self.ir = code, value

    __add__, __sub__, __mul__ = operator("add"), operator("sub"), operator("mul")
    __and__, __or__, __xor__ = operator("and_"), operator("or_"), operator("xor")
    __lshift__, __rshift__, shift_unsigned = operator("shl"), operator("ashr"), operator("lshr")
    __lt__, __le__ = operator("icmp_signed", "<"), operator("icmp_signed", "<=")
    __gt__, __ge__ = operator("icmp_signed", ">"), operator("icmp_signed", ">=")
    equals, differs = operator("icmp_signed", "=="), operator("icmp_signed", "!=")
    below, quotient = operator("icmp_unsigned", "<"), operator("sdiv")

    def __invert__(self) -> "Word":
        return self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("a word has no value until the code runs")

    @property
    def bits(self) -> int:
        return int(self.ir.type.width)

    def like(self, other: Operand) -> "Word":
        return other if isinstance(other, Word) else self.code.word(other, self.bits)

    def resized(self, bits: int, signed: bool = False) -> "Word":
        change = "trunc" if bits < self.bits else "sext" if signed else "zext"
        return Word(self.code, getattr(self.code.builder, change)(self.ir, ir.IntType(bits)))

    def choose(self, yes: Operand, no: Operand) -> "Word":
        model = yes if isinstance(yes, Word) else no if isinstance(no, Word) else self.code.word(0)
        return Word(self.code, self.code.builder.select(self.ir, model.like(yes).ir, model.like(no).ir))

    def at_most(self, other: Operand) -> "Word":
        return (self > other).choose(other, self)

    def at_least(self, other: Operand) -> "Word":
        return (self < other).choose(other, self)

    def pointer(self, bits: int) -> Any:
        return self.code.builder.inttoptr(self.ir, ir.IntType(bits).as_pointer())

    def load(self, bits: int = 64) -> "Word":
        return Word(self.code, self.code.builder.load(self.pointer(bits), align=1))

    def load_constant(self, bits: int) -> "Word":
        """A load from memory that does not change during the call, which LLVM may lift out of loops."""
        word = self.load(bits)
        word.ir.set_metadata("invariant.load", self.code.function.module.add_metadata([]))
        return word

    def store(self, value: Operand) -> None:
        value = value if isinstance(value, Word) else self.code.word(value, 64)
        self.code.builder.store(value.ir, self.pointer(value.bits), align=1)


class Cell:
    """A variable. LLVM keeps it in a register."""

    def __init__(self, code: "Code", bits: int) -> None:
        self.code, self.bits = code, bits
        self.slot = code.prologue.alloca(ir.IntType(bits))
        code.prologue.store(code.word(0, bits).ir, self.slot)

    @property
    def value(self) -> Word:
        return Word(self.code, self.code.builder.load(self.slot))

    @value.setter
    def value(self, value: Operand) -> None:
        word = value if isinstance(value, Word) else self.code.word(value, self.bits)
        self.code.builder.store(word.ir, self.slot)


@dataclass
class Label:
    block: Any
    reached: bool = False


class Code:
    """One function, which takes the address of its `registers` and returns a status."""

    def __init__(self, module: Any, name: str, registers: type[ctypes.Structure], bits: int = 64) -> None:
        self.bits, self.registers, self.open_loops = bits, registers, 0
        self.function = ir.Function(module, ir.FunctionType(ir.IntType(64), [ir.IntType(64)]), name)
        self.prologue = ir.IRBuilder(self.function.append_basic_block())
        self.builder = ir.IRBuilder(self.function.append_basic_block())
        self.prologue.position_before(self.prologue.branch(self.builder.block))

    def word(self, number: int, bits: int | None = None) -> Word:
        bits = bits or self.bits
        return Word(self, ir.Constant(ir.IntType(bits), number & 1 if bits == 1 else int(number)))

    def cell(self, initial: Operand) -> Cell:
        cell = Cell(self, initial.bits if isinstance(initial, Word) else self.bits)
        cell.value = initial
        return cell

    def register(self, name: str) -> Word:
        """The address of a value that is shared with Python."""
        return Word(self, self.function.args[0]) + int(getattr(self.registers, name).offset)

    def intrinsic(self, name: str, returns: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        module = self.function.module
        return self.builder.call(module.globals.get(name) or ir.Function(module, signature, name), arguments)

    def move(self, target: Word, source: Word, size: Word) -> None:
        pointers, volatile = (target.pointer(8), source.pointer(8)), self.word(0, 1).ir
        self.intrinsic("llvm.memmove.p0.p0.i64", ir.VoidType(), *pointers, size.resized(64).ir, volatile)

    def prefetch(self, address: Word) -> None:
        for_reading, keep_close, is_data = (self.word(flag, 32).ir for flag in (0, 3, 1))
        self.intrinsic(
            "llvm.prefetch.p0", ir.VoidType(), address.pointer(8), for_reading, keep_close, is_data
        )

    def label(self) -> Label:
        return Label(self.function.append_basic_block())

    def jump(self, label: Label) -> NoReturn:
        label.reached = True
        self.builder.branch(label.block)
        raise Dead

    def jump_if(self, test: Word, label: Label) -> None:
        label.reached = True
        onward = self.function.append_basic_block()
        self.builder.cbranch(test.ir, label.block, onward)
        self.builder.position_at_end(onward)

    def finish(self, status: Operand) -> NoReturn:
        self.builder.ret(self.word(0, 64).like(status).ir)
        raise Dead

    @contextmanager
    def block(self) -> Iterator[Label]:
        """Code that can be left by a jump to the label at its end."""
        end = self.label()
        with suppress(Dead):
            yield end
            self.jump(end)
        self.builder.position_at_end(end.block)
        if not end.reached:
            self.builder.unreachable()
            raise Dead

    @contextmanager
    def when(self, test: Word) -> Iterator[None]:
        with self.block() as end:
            self.jump_if(~test, end)
            yield

    @contextmanager
    def loop(self) -> Iterator[Label]:
        """Code that repeats until a jump to the label at its end."""
        with self.block() as end:
            with self.block() as again:
                pass
            self.open_loops += 1
            try:
                yield end
            finally:
                self.open_loops -= 1
            self.jump(again)

    @contextmanager
    def counting(self, stop: Word, start: Operand = 0) -> Iterator[Word]:
        counter = self.cell(stop.like(start))
        with self.loop() as end:
            index = counter.value
            self.jump_if(index >= stop, end)
            counter.value = index + 1
            yield index


class Library:
    """A module's functions as machine code for this CPU. They free the GIL while they run."""

    def __init__(self, module: Any) -> None:
        # LLVM's objects must go in the reverse of the order they came in, which the garbage collector
        # would not keep to. At exit they stay, since a daemon thread may still be in their code.
        owned = ExitStack()
        weakref.finalize(self, owned.close).atexit = False
        with LLVM_LOCK:
            binding.initialize_native_target()
            binding.initialize_native_asmprinter()
            cpu, features = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
            machine = binding.Target.from_default_triple().create_target_machine(
                cpu, features, opt=2, jit=True
            )
            context = owned.enter_context(binding.create_context())
            parsed = owned.enter_context(binding.parse_assembly(str(module), context))
            parsed.triple, parsed.data_layout = machine.triple, str(machine.target_data)
            parsed.verify()
            tuning = binding.create_pipeline_tuning_options(speed_level=2)
            tuning.loop_vectorization = False  # states are short
            passes = binding.create_pass_builder(machine, tuning)
            passes.getModulePassManager().run(parsed, passes)
            engine = owned.enter_context(binding.create_mcjit_compiler(parsed, machine))
            engine.finalize_object()
            signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
            names = [function.name for function in module.functions if function.blocks]
            self.functions = {name: signature(engine.get_function_address(name)) for name in names}

    def call(self, name: str, registers: ctypes.Structure) -> int:
        return int(self.functions[name](ctypes.addressof(registers)))
