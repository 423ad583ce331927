"""Code generation: a module of IR, as text in LLVM's assembly language. Only it and `helpers` write that."""

from collections.abc import Iterable
from itertools import count

from ..ir import Block, Function, GuardFailure, Instruction, Module, Op, Word
from ..whole_call import offset_of
from . import helpers
from .llvm import COROUTINES, SLOT, Assembly

BINARY = {
    Op.ADD: "add", Op.SUB: "sub", Op.MUL: "mul", Op.DIV: "sdiv", Op.UNSIGNED_DIV: "udiv",
    Op.UNSIGNED_REM: "urem", Op.AND: "and", Op.OR: "or", Op.XOR: "xor", Op.SHL: "shl", Op.SHR: "ashr",
    Op.UNSIGNED_SHR: "lshr", Op.EQ: "icmp eq", Op.NE: "icmp ne", Op.LT: "icmp slt", Op.LE: "icmp sle",
    Op.GT: "icmp sgt", Op.GE: "icmp sge", Op.UNSIGNED_LT: "icmp ult",
}  # fmt: skip
CASTS = {Op.TRUNCATE: "trunc", Op.SIGN_EXTEND: "sext", Op.ZERO_EXTEND: "zext"}
CHECKED = {Op.CHECKED_ADD: "sadd", Op.CHECKED_SUB: "ssub", Op.CHECKED_MUL: "smul"}
BIT_COUNTS = {Op.LEADING_ZEROS: "ctlz", Op.TRAILING_ZEROS: "cttz"}
OTHER_UNARY = {Op.COUNT_ONES: "ctpop", Op.SWAP_BYTES: "bswap"}
FLOAT_ARITHMETIC = Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV
FLOAT_TESTS = {Op.FEQ: "oeq", Op.FLT: "olt", Op.FLE: "ole", Op.FGT: "ogt", Op.FGE: "oge"}

RARELY = ', !prof !{!"branch_weights", i32 1, i32 10000}'
MOSTLY = ', !prof !{!"branch_weights", i32 10000, i32 1}'
LOOP_HINT = '!0 = distinct !{!0, !{!"llvm.loop.unroll.runtime.disable"}, !{!"llvm.loop.align", i32 64}}'
"""Loops are short, so unrolling only slows compiling. One that crosses a cache line can be a tenth slower."""


def assembly_of(module: Module, failures: Iterable[GuardFailure] = ()) -> Assembly:
    """A module's text. The nth of the `failures` has the status `~n`."""
    shared = ModuleWriter(failures, [function.name for function in module.functions if function.has_slot])
    functions = [FunctionWriter(shared, function).text() for function in module.functions]
    outside = [f"@{name} = external global i8" for name in shared.symbols.values()]
    slots = {SLOT + name: name for name in shared.slotted + ["poll"] * ("poll" in shared.declarations)}
    outside += (f"@{slot} = global ptr @{name}" for slot, name in slots.items())
    lines = [*outside, *shared.declarations.values(), *functions, LOOP_HINT]
    exported = [function.name for function in module.functions if function.is_exported] + [*slots]
    return Assembly(COROUTINES * module.has_coroutines + "\n".join(lines), exported, shared.symbols)


class ModuleWriter:
    """What the functions of one module share."""

    def __init__(self, failures: Iterable[GuardFailure], slotted: list[str]) -> None:
        self.slotted = slotted
        self.statuses = {failure: ~number for number, failure in enumerate(failures)}
        self.symbols: dict[int, str] = {}
        self.declarations: dict[str, str] = {}


class FunctionWriter:
    """Writes one function. Each variable is a stack slot, which LLVM then keeps in a register."""

    def __init__(self, module: ModuleWriter, function: Function) -> None:
        self.module, self.function, self.numbers = module, function, count()
        self.names: dict[object, str] = {}
        self.slots: list[str] = []
        self.lines: list[str] = []
        self.has_own_stack = function.call_registers is not None
        self.attributes = "nounwind" + f" {helpers.NO_PROBES}" * self.has_own_stack

    def text(self) -> str:
        function, name = self.function, self.name
        for variable in function.variables:
            self.slots.append(f"{name(variable)} = alloca i{variable.bits}")
            self.slots.append(f"store i{variable.bits} 0, ptr {name(variable)}")
        for block in function.blocks:
            self.lines.append(f"{name(block)[1:]}:")
            for instruction in block.instructions:
                if result := self.translated(instruction):
                    self.lines.append(f"{name(instruction)} = {result}")
            self.lines.append(self.terminator(block))
        linkage = "" if function.is_exported else "internal"
        parameters = self.listed(function.parameters)
        head = f"define {linkage} i64 @{function.name}({parameters}) {self.attributes} {{"
        return "\n".join([head, *self.slots, f"br label {name(function.blocks[0])}", *self.lines, "}"])

    # Operands

    def name(self, thing: object) -> str:
        """The name of a word, a variable or a block. It may be used before its definition is written."""
        if (name := self.names.get(thing)) is None:
            name = self.names[thing] = self.new_name(thing)
        return name

    def new_name(self, thing: object) -> str:
        if isinstance(thing, Word) and thing.op is Op.CONSTANT:
            return str(thing.constant)
        if isinstance(thing, Word) and thing.op is Op.SYMBOL:
            symbols = self.module.symbols
            return f"ptrtoint (ptr @{symbols.setdefault(thing.detail, f'outside{len(symbols)}')} to i64)"
        return f"%v{next(self.numbers)}"

    def temporary(self, instruction: str) -> str:
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def typed(self, word: Word) -> str:
        return f"i{word.bits} {self.name(word)}"

    def listed(self, words: Iterable[Word]) -> str:
        return ", ".join(map(self.typed, words))

    def pointer(self, address: Word) -> str:
        return self.temporary(f"inttoptr {self.typed(address)} to ptr")

    def double(self, word: Word) -> str:
        return self.temporary(f"bitcast {self.typed(word)} to double")

    def bits_of(self, instruction: str) -> str:
        return f"bitcast double {self.temporary(instruction)} to i64"

    def intrinsic(self, name: str, returns: str, *arguments: str) -> str:
        types = ", ".join(argument.partition(" ")[0] for argument in arguments)
        self.module.declarations.setdefault(name, f"declare {returns} @llvm.{name}({types})")
        return f"call {returns} @llvm.{name}({', '.join(arguments)})"

    # Instructions

    def translated(self, instruction: Instruction) -> str | None:
        """Write an instruction's first lines, and return the LLVM expression for its result, if any."""
        op, bits, operands, detail = (
            instruction.op,
            instruction.bits,
            instruction.operands,
            instruction.detail,
        )
        name, typed, pointer, write = self.name, self.typed, self.pointer, self.lines.append
        if op is Op.DIV and bits > 64:
            return self.wide_quotient(*operands)
        if op in BINARY:
            return f"{BINARY[op]} {typed(operands[0])}, {name(operands[1])}"
        match op:
            case Op.GET:
                return f"load i{bits}, ptr {name(detail)}"
            case Op.SET:
                write(f"store {typed(operands[0])}, ptr {name(detail)}")
            case Op.LOAD:
                return f"load i{bits}, ptr {pointer(operands[0])}, align 1"
            case Op.STORE:
                write(f"store {typed(operands[1])}, ptr {pointer(operands[0])}, align 1")
            case Op.READ:
                address = self.temporary(f"add {typed(operands[0])}, {8 * detail}")
                return f"load i64, ptr {self.temporary(f'inttoptr i64 {address} to ptr')}, align 1"
            case Op.GUARD:
                self.fail_unless(name(operands[0]), detail)
            case Op.SELECT:
                return f"select {self.listed(operands)}"
            case _ if op in CASTS:
                return f"{CASTS[op]} {typed(operands[0])} to i{bits}"
            case _ if op in CHECKED:
                both = f"{{i{bits}, i1}}"
                call = self.intrinsic(f"{CHECKED[op]}.with.overflow.i{bits}", both, *map(typed, operands))
                pair = self.temporary(call)
                overflows = self.temporary(f"extractvalue {both} {pair}, 1")
                self.fail_unless(self.temporary(f"xor i1 {overflows}, 1"), detail)
                return f"extractvalue {both} {pair}, 0"
            case Op.ALLOCATE if (registers := self.function.call_registers) is not None:
                return f"add i64 {self.call_runtime('allocate', registers, self.listed(operands), detail)}, 0"
            case Op.SPEND_FUEL if (registers := self.function.call_registers) is not None:
                self.poll(registers, bool(operands[0].constant), detail)
            case Op.ALLOCATE:
                return self.allocate(*operands, failure=detail)
            case Op.SPEND_FUEL:
                self.fail_unless(self.temporary(f"icmp sge i64 {self.spend(operands[0])}, 0"), detail)
            case Op.NAME | Op.MUTATE:
                pass
            case _:
                return self.rare(instruction)
        return None

    def rare(self, instruction: Instruction) -> str | None:
        """As `translated`, for floats, calls, and the less usual operations on bits and memory."""
        op, bits, operands, detail = (
            instruction.op,
            instruction.bits,
            instruction.operands,
            instruction.detail,
        )
        typed, pointer = self.typed, self.pointer
        match op:
            case _ if op in BIT_COUNTS:
                return self.intrinsic(f"{BIT_COUNTS[op]}.i{bits}", f"i{bits}", typed(operands[0]), "i1 0")
            case _ if op in OTHER_UNARY:
                return self.intrinsic(f"{OTHER_UNARY[op]}.i{bits}", f"i{bits}", typed(operands[0]))

            case _ if op in FLOAT_ARITHMETIC:
                return self.bits_of(f"{op} double {', '.join(map(self.double, operands))}")
            case _ if op in FLOAT_TESTS:
                return f"fcmp {FLOAT_TESTS[op]} double {', '.join(map(self.double, operands))}"
            case Op.TO_FLOAT:
                return self.bits_of(f"sitofp {typed(operands[0])} to double")
            case Op.TO_INTEGER:
                return self.intrinsic("fptosi.sat.i64.f64", "i64", *self.doubles(operands))
            case Op.FLOAT_FUNCTION:
                return self.bits_of(self.intrinsic(f"{detail}.f64", "double", *self.doubles(operands)))

            case Op.CALL if detail in self.module.slotted:
                return f"call i64 {self.temporary(f'load ptr, ptr @{SLOT}{detail}')}({self.listed(operands)})"
            case Op.CALL:
                return f"call i64 @{detail}({self.listed(operands)}) noinline"
            case Op.FUNCTION:
                return f"ptrtoint ptr @{detail} to i64"
            case Op.CALL_C:
                return f"call i{bits} {pointer(operands[0])}({self.listed(operands[1:])})"
            case Op.CALL_MATH:
                call = f"call double {pointer(operands[0])}({', '.join(self.doubles(operands[1:]))})"
                return self.bits_of(f"{call} nounwind willreturn memory(none)")
            case Op.CALL_ON_STACK:
                return self.helper("call_on_stack", self.listed(operands))
            case Op.SAVE_REGISTERS:
                self.lines.append(self.intrinsic("eh.unwind.init", "void"))
                return None

            case Op.SCAN:
                return self.scan(*operands)
            case Op.STACK:
                self.slots.append(f"{(slot := self.new_name(None))} = alloca [{detail} x i64]")
                return f"ptrtoint ptr {slot} to i64"
        return self.memory_access(instruction)

    def memory_access(self, instruction: Instruction) -> str | None:
        """As `translated`, for an instruction whose first operand is an address."""
        address, *operands = instruction.operands
        target = f"ptr {self.pointer(address)}"
        bits, rest, write = instruction.bits, self.listed(operands), self.lines.append
        match instruction.op:
            case Op.LOAD_CONSTANT:
                return f"load i64, {target}, align 8, !invariant.load !{{}}"
            case Op.ATOMIC_LOAD:
                ordering = "acquire" if instruction.detail else "monotonic"
                return f"load atomic i{bits}, {target} {ordering}, align {bits // 8}"
            case Op.ATOMIC_ADD:
                return f"atomicrmw add {target}, {rest} monotonic"
            case Op.ATOMIC_CLAIM:
                swap = self.temporary(f"cmpxchg {target}, i{bits} 0, {rest} acq_rel acquire")
                return f"extractvalue {{i{bits}, i1}} {swap}, 0"
            case Op.MOVE:
                source, size = f"ptr {self.pointer(operands[0])}", self.typed(operands[1])
                write(self.intrinsic("memmove.p0.p0.i64", "void", target, source, size, "i1 0"))
            case Op.CLEAR:
                write(self.intrinsic("memset.p0.i64", "void", target, "i8 0", rest, "i1 0"))
            case Op.PREFETCH:
                for_reading, keep_close, is_data = "i32 0", "i32 3", "i32 1"
                write(self.intrinsic("prefetch.p0", "void", target, for_reading, keep_close, is_data))
            case other:
                raise ValueError(f"the operation {other} has no machine code")
        return None

    def doubles(self, words: Iterable[Word]) -> list[str]:
        return [f"double {self.double(word)}" for word in words]

    def terminator(self, block: Block) -> str:
        last, targets = block.terminator, [f"label {self.name(target)}" for target in block.successors]
        if last is None or (last.op is Op.SWITCH and not targets):
            return "unreachable"
        match last.op:
            case Op.JUMP:
                return f"br {targets[0]}" + ", !llvm.loop !0" * bool(last.detail)
            case Op.BRANCH:
                return f"br {self.listed(last.operands)}, {', '.join(targets)}" + RARELY * bool(last.detail)
            case Op.SWITCH:
                cases = " ".join(f"i64 {at}, {target}" for at, target in enumerate(targets) if at)
                return f"switch {self.listed(last.operands)}, {targets[0]} [{cases}]"
            case Op.DEOPTIMIZE:
                self.set_status(last.detail)
                return f"br label {self.name(self.function.exit)}"
        return f"ret {self.listed(last.operands)}"

    def set_status(self, failure: GuardFailure) -> None:
        self.lines.append(f"store i64 {self.module.statuses[failure]}, ptr {self.name(self.function.status)}")

    def fail_unless(self, test: str, failure: GuardFailure) -> None:
        onward, exit = self.new_name(None), self.name(self.function.exit)
        self.set_status(failure)
        self.lines += f"br i1 {test}, label {onward}, label {exit}{MOSTLY}", f"{onward[1:]}:"

    def spend(self, steps: Word) -> str:
        """Take from the fuel, and give what is left."""
        fuel = self.name(self.function.fuel)
        left = self.temporary(f"sub i64 {self.temporary(f'load i64, ptr {fuel}')}, {self.name(steps)}")
        self.lines.append(f"store i64 {left}, ptr {fuel}")
        return left

    def allocate(self, words: Word, end: Word, *, failure: GuardFailure) -> str:
        """Take words from the arena. Each costs a step of fuel too, which the next `SPEND_FUEL` tests."""
        self.spend(words)
        top = self.name(self.function.top)
        address, size = self.temporary(f"load i64, ptr {top}"), self.temporary(f"mul {self.typed(words)}, 8")
        new_top = self.temporary(f"add i64 {address}, {size}")
        self.lines.append(f"store i64 {new_top}, ptr {top}")
        self.fail_unless(self.temporary(f"icmp sle i64 {new_top}, {self.name(end)}"), failure)
        return f"add i64 {address}, 0"

    def helper(self, name: str, arguments: str) -> str:
        self.module.declarations[name] = helpers.TEXTS[name]
        return f"call i64 @{name}({arguments})"

    def call_runtime(self, name: str, registers: Word, operands: str, failure: GuardFailure) -> str:
        """Call a helper that gives 0 if the whole call has been abandoned."""
        result = self.temporary(self.helper(name, f"{self.typed(registers)}, {operands}"))
        self.fail_unless(self.temporary(f"icmp ne i64 {result}, 0"), failure)
        return result

    def poll(self, registers: Word, checks_stack: bool, failure: GuardFailure) -> None:
        """Let Python run if the alarm rings. That one test also finds a frame past the stack's limit."""
        address = self.temporary(f"add {self.typed(registers)}, {offset_of('alarm')}")
        alarm = self.temporary(f"load volatile i64, ptr {self.temporary(f'inttoptr i64 {address} to ptr')}")
        frame, test = "0", f"slt i64 {alarm}, 0"
        if checks_stack:
            frame = self.temporary(
                f"ptrtoint ptr {self.temporary(self.intrinsic('stacksave.p0', 'ptr'))} to i64"
            )
            test = f"ugt i64 {alarm}, {frame}"
        test, rare, onward = self.temporary(f"icmp {test}"), self.new_name(None), self.new_name(None)
        self.lines += f"br i1 {test}, label {rare}, label {onward}{RARELY}", f"{rare[1:]}:"
        self.call_runtime("poll", registers, f"i64 {frame}", failure)
        self.lines += f"br label {onward}", f"{onward[1:]}:"

    def wide_quotient(self, a: Word, b: Word) -> str:
        """Divide in over 128 bits, which LLVM does inline. For 128 it calls a library that may be absent."""
        wide, name = f"i{a.bits + 64}", f"divide{a.bits}.{self.has_own_stack:d}"
        self.module.declarations[name] = (
            f"define internal {wide} @{name}({wide} %a, {wide} %b) noinline optnone {self.attributes} {{\n"
            f"%quotient = sdiv {wide} %a, %b\nret {wide} %quotient\n}}"
        )
        operands = (self.temporary(f"sext {self.typed(word)} to {wide}") for word in (a, b))
        quotient = self.temporary(f"call {wide} @{name}({', '.join(f'{wide} {each}' for each in operands)})")
        return f"trunc {wide} {quotient} to i{a.bits}"

    def scan(self, line: Word, wanted: Word, mask: Word) -> str:
        """Compare a cache line as one vector, and give a bit for each lane that is empty or wanted."""
        lanes, new = 512 // wanted.bits, self.temporary
        vector = f"<{lanes} x i{wanted.bits}>"

        def broadcast(word: Word) -> str:
            one = new(f"insertelement {vector} poison, {self.typed(word)}, i32 0")
            return new(f"shufflevector {vector} {one}, {vector} poison, <{lanes} x i32> zeroinitializer")

        entries = new(f"load {vector}, ptr {self.pointer(line)}, align 4")
        masked = new(f"and {vector} {entries}, {broadcast(mask)}")
        matches = new(f"icmp eq {vector} {masked}, {broadcast(wanted)}")
        empties = new(f"icmp eq {vector} {entries}, zeroinitializer")
        return f"bitcast <{lanes} x i1> {new(f'or <{lanes} x i1> {matches}, {empties}')} to i{lanes}"
