"""The pass that lets a function return, and later go on from where it was.

Such a function begins with a switch to the point at which it stopped. So whatever it may read before setting
it, counting from its entry, has come from an earlier call or from the function that made it. All of that
moves to a *frame* in memory, and the rest stays in registers:

    │ a header │ words of the maker │ variables, which start as 0 │ the function's own words │ its stack │
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from .builder import Builder
from .graph import Block, Variable
from .instructions import Instruction, Op
from .words import Word

Thing: TypeAlias = Word | Variable
FREE = Op.CONSTANT, Op.SYMBOL
ACCESSES = Op.LOAD, Op.LOAD_CONSTANT, Op.STORE, Op.ADD, Op.CALL, Op.CALL_C
"""The operations that use their address only at once, and do not keep it."""


class CannotResume(Exception):
    """The function uses a variable, or the stack, of the function that made it."""


class FrameLayout(NamedTuple):
    """Offsets and sizes in bytes."""

    captured: dict[Word, int]
    """The words that the maker must store."""
    zeros: range
    size: int


def make_resumable(code: Builder, frame: Word, header: int) -> FrameLayout:
    """Move what outlives a call to the address `frame`, after a header of so many bytes."""
    for block in code.blocks:
        block.instructions = [each for each in block.instructions if each.op is not Op.NAME]
    own = {*code.variables, *(word for block in code.blocks for word in block.instructions)}
    lasting = [thing for thing in live_at_entry(code) if thing not in (code.status, code.top, code.fuel)]
    captured = [thing for thing in lasting if thing not in own]
    words = [thing for thing in captured if isinstance(thing, Word) and not is_on_stack(thing)]
    if len(words) < len(captured):
        raise CannotResume
    offsets, ends = dict[Thing, int](), [header]
    for group in (
        captured,
        [thing for thing in lasting if thing in own and isinstance(thing, Variable)],
        [thing for thing in lasting if thing in own and isinstance(thing, Word) and thing.op is not Op.STACK],
        lasting_stack(code, {*lasting}),
    ):
        ends.append(ends[-1])
        for thing in group:
            offsets[thing] = ends[-1]
            is_stack = isinstance(thing, Word) and thing.op is Op.STACK
            ends[-1] += 8 * (thing.detail if is_stack else -(-thing.bits // 64))  # type: ignore[union-attr]
    for block in code.blocks:
        rewrite(code, block, frame, offsets)
    code.variables = [variable for variable in code.variables if variable not in offsets]
    return FrameLayout({word: offsets[word] for word in words}, range(ends[1], ends[2]), ends[-1])


def live_at_entry(code: Builder) -> list[Thing]:
    """The words and variables that may be read before they are set. A set of them is an integer's bits."""
    bits, live, defined = dict[Thing, int](), dict[Block, int](), dict[Block, set[Thing]]()
    for block in code.blocks:
        defined[block], live[block] = {*code.parameters}, 0
        for instruction in block:
            for thing in read_by(instruction):
                if thing not in defined[block]:
                    live[block] |= bits.setdefault(thing, 1 << len(bits))
            defined[block].add(instruction.detail if instruction.op is Op.SET else instruction)  # type: ignore[arg-type]
    passing = {block: ~sum(bits.get(thing, 0) for thing in defined[block]) for block in code.blocks}
    predecessors: dict[Block, list[Block]] = {block: [] for block in code.blocks}
    for block in code.blocks:
        for successor in block.successors:
            if successor not in predecessors:
                raise CannotResume
            predecessors[successor].append(block)
    pending = dict.fromkeys(code.blocks)
    while pending:
        block, _ = pending.popitem()
        for before in predecessors[block]:
            if live[block] & passing[before] & ~live[before]:
                live[before] |= live[block] & passing[before]
                pending[before] = None
    foreign = {*bits} - {*code.variables, *(word for block in code.blocks for word in block.instructions)}
    assigned = [each.detail for _, each in code.instructions(Op.SET) if each.detail.code is not code]
    return [thing for thing, bit in bits.items() if live[code.blocks[0]] & bit or thing in foreign] + assigned


def read_by(instruction: Instruction) -> Iterator[Thing]:
    yield from (word for word in instruction.operands if word.op not in FREE)
    if instruction.op is Op.GET:
        yield instruction.detail


def base_of(address: Word) -> Word:
    while address.op is Op.ADD:
        address = address.operands[0]
    return address


def is_on_stack(address: Word) -> bool:
    return base_of(address).op in (Op.STACK, Op.PARAMETER)


def lasting_stack(code: Builder, lasting: set[Thing]) -> Iterable[Word]:
    """The reserved parts of the stack whose addresses may be used in a later call."""
    kept = [thing for thing in lasting if isinstance(thing, Word)]
    for block in code.blocks:
        for instruction in block:
            is_access = instruction.op in ACCESSES
            kept += instruction.operands[1:] if instruction.op in (Op.STORE, Op.ADD) else ()
            kept += () if is_access else instruction.operands
    bases = {*map(base_of, kept)}
    return [word for _, word in code.instructions(Op.STACK) if word in bases]


def rewrite(code: Builder, block: Block, frame: Word, offsets: dict[Thing, int]) -> None:
    """Make a block use the frame for the things that have an offset in it."""
    instructions, block.instructions, code.here = block.instructions, [], block
    at_hand: dict[Word, Word] = {}

    def fetched(word: Word) -> Word:
        if word in offsets and word not in at_hand:
            address = frame + offsets[word]
            at_hand[word] = address if word.op is Op.STACK else address.load(word.bits)
        return at_hand.get(word, word)

    for each in instructions:
        each.operands = (*map(fetched, each.operands),)
        if each.op in (Op.GET, Op.SET) and each.detail in offsets:
            each.operands = (frame + offsets[each.detail], *each.operands)
            each.op, each.detail = Op.LOAD if each.op is Op.GET else Op.STORE, None
        if each not in offsets:
            block.instructions.append(each)
        elif each.op is not Op.STACK:
            block.instructions.append(each)
            (frame + offsets[each]).store(each)
            at_hand[each] = each
    if block.terminator is not None:
        block.terminator.operands = (*map(fetched, block.terminator.operands),)
