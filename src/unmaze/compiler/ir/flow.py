"""Facts about a function's flow graph, for the analyses."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from .graph import Block, Function, Variable
from .instructions import CAN_FAIL, Instruction, Op


class Flow:
    """The predecessors of each block, and the accesses to each variable, as they are when this is made."""

    def __init__(self, function: Function) -> None:
        self.exit = function.exit
        self.predecessors: dict[Block, list[Block]] = defaultdict(list)
        self.accesses: dict[Variable, list[tuple[Block, Instruction]]] = defaultdict(list)
        self.set_before_failing: dict[Block, set[Variable]] = {}
        """For each block that can fail, the variables that it is sure to have set by then."""
        for block in function.blocks:
            assigned = set[Variable]()
            for successor in block.successors:
                self.predecessors[successor].append(block)
            for instruction in block:
                if instruction.op is Op.GET or instruction.op is Op.SET:
                    self.accesses[instruction.detail].append((block, instruction))
                    assigned.update([instruction.detail] * (instruction.op is Op.SET))
                elif instruction.op in CAN_FAIL and block not in self.set_before_failing:
                    self.set_before_failing[block] = assigned.copy()

    def reaching(self, ends: Iterable[Block], passes: Callable[[Block], bool]) -> set[Block]:
        """These blocks, and those that lead to them through blocks that pass the test."""
        pending = [*ends]
        found = set(pending)
        for block in pending:
            pending += (new := [b for b in self.predecessors[block] if b not in found and passes(b)])
            found.update(new)
        return found

    def live_blocks(self, variable: Variable) -> set[Block]:
        """The blocks from whose start the variable may be read before it is set."""
        first = dict(reversed(self.accesses[variable]))
        setting = {block for block, access in self.accesses[variable] if access.op is Op.SET}
        reading = [block for block, access in first.items() if access.op is Op.GET]
        live = self.reaching(reading, lambda block: block not in setting)
        if self.exit not in live:
            return live
        failing = [block for block, assigned in self.set_before_failing.items() if variable not in assigned]
        return self.reaching([*reading, *failing], lambda block: block not in setting)
