"""The IR as text, for people to read.

    %3 is a word, $1 is a variable, @0 is an address outside the module, and b2 is a block.

The text leaves out what makes no difference: blocks that are never reached, results that nothing uses, and
jumps that only join two blocks.
"""

import linecache
from collections import defaultdict
from collections.abc import Iterator

from .graph import Block, Function, Variable
from .instructions import CAN_FAIL, Instruction, Op

HAVE_EFFECTS = {Op.CALL, Op.CALL_C, Op.ATOMIC_ADD, Op.ATOMIC_CLAIM, *CAN_FAIL}
"""The operations with a result that must run even if it is not used."""


def printed(function: Function) -> str:
    return "\n".join(Printer(function).lines())


class Printer:
    def __init__(self, function: Function) -> None:
        self.function, self.numbers = function, defaultdict[str, dict[object, int]](dict)
        self.entrances = defaultdict[Block, int](int, {function.exit: 2})
        """The number of edges into each block that is reached."""
        self.blocks: list[Block] = []
        waiting = [function.exit, function.blocks[0]]
        while waiting:
            self.blocks.append(block := waiting.pop())
            for target in reversed(self.targets(block)):
                self.entrances[target] += 1
                waiting += [target] * (self.entrances[target] == 1)
        self.needed = self.find_needed()

    def targets(self, block: Block) -> list[Block]:
        """The successors that can be taken, past the blocks that do nothing but jump."""
        last, targets = block.terminator, block.successors
        if last is not None and last.op is Op.BRANCH and (holds := last.operands[0].constant) is not None:
            targets = [targets[not holds]]
        return [*map(self.destination, targets)]

    def destination(self, block: Block) -> Block:
        while not block.instructions and len(block.successors) == 1 and block is not self.function.exit:
            if block.terminator is not None and block.terminator.detail:  # it closes a loop
                return block
            block = block.successors[0]
        return block

    def find_needed(self) -> set[Instruction]:
        """The instructions that have an effect, and those whose results they use."""
        everything = [each for block in self.blocks for each in block]
        stores = defaultdict[Variable, list[Instruction]](list)
        for each in (each for each in everything if each.op is Op.SET):
            stores[each.detail].append(each)
        pending = [
            each for each in everything if each.op in HAVE_EFFECTS or not (each.bits or each.op is Op.SET)
        ]
        needed = set(pending)
        for each in pending:
            used = {*each.operands, *(stores[each.detail] if each.op is Op.GET else ())} - needed
            needed |= used
            pending += used
        return needed

    def lines(self) -> Iterator[str]:
        yield f"function {self.function.name}({', '.join(map(self.name, self.function.parameters))}):"
        position, joined = None, self.blocks[0]
        for block in self.blocks:
            if block is not joined:
                yield f"{self.name(block)}:" + "  # in a loop over a set" * bool(block.unordered)
            targets = self.targets(block)
            is_joined = [(self.entrances[t], t.unordered) for t in targets] == [(1, block.unordered)]
            joined = targets[0] if is_joined else block
            for each in block.instructions if is_joined else block:
                if each not in self.needed:
                    continue
                place = each.place and each.place.in_a_file
                line = place and (str(place.file), getattr(place.node, "lineno", 0))
                if line and line != position and (source := linecache.getline(*line).strip()):
                    yield f"    # {source}"
                position = line or position
                yield f"    {self.text(each, targets)}"

    def text(self, instruction: Instruction, targets: list[Block]) -> str:
        op, detail, operands = instruction.op, instruction.detail, [*map(self.name, instruction.operands)]
        if op is Op.NAME:
            return f"{detail[0]}: {detail[1]}" + f" = {', '.join(operands)}" * bool(operands)
        if op is Op.SET:
            return f"{self.name(detail)} = {operands[0]}"
        if op in (Op.JUMP, Op.BRANCH, Op.SWITCH) and len(targets) == 1:
            return f"jump {self.name(targets[0])}"
        if op in (Op.BRANCH, Op.SWITCH):
            operands += map(self.name, targets)
        elif op in (Op.READ, Op.STACK, Op.CALL, Op.FLOAT_FUNCTION, Op.SIDE_EFFECT):
            operands.insert(len(operands) * (op is Op.READ), str(detail))
        text = self.name(detail) if op is Op.GET else f"{op} {', '.join(operands)}".strip()
        if op in CAN_FAIL:
            text += f"{' else' * (op is not Op.DEOPTIMIZE)} {detail.reason.name.lower()}"
        width = f": i{instruction.bits}" * (instruction.bits != 64)
        return f"{self.name(instruction)}{width} = {text}" if instruction.bits else text

    def name(self, thing: object) -> str:
        op = getattr(thing, "op", None)
        if thing is self.function.exit or op is Op.CONSTANT:
            return str(getattr(thing, "constant", "exit"))
        for name in "status", "top", "fuel":
            if thing is getattr(self.function, name):
                return f"${name}"
        sigil = "b" if isinstance(thing, Block) else "$" if op is None else "@" if op is Op.SYMBOL else "%"
        return f"{sigil}{self.numbers[sigil].setdefault(thing, len(self.numbers[sigil]))}"
