"""The pass that lets nothing depend on the order of a set, since only Python knows that order.

So one iteration of a loop over a set may leave for the next only what *commutes*: a sum of integers, a
constant in a flag, items added to a set. Liveness shows which variables carry anything else, and those are
refused. Whether two containers are the same shows only at run time, so guards compare their addresses.

A jump out of the loop is put off until every item has had its turn, since Python might have come to any of
them first. All the iterations that leave must do so in the same way, and with the same values.

What does not commute may still give the same result in every order, which `frontend/orders` tries.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import NoReturn

from ..assumptions import AssumptionFailed
from ..ir import Block, Builder, GuardFailure, Instruction, Op, Reason, UnorderedLoop, Variable, Word
from ..ir.flow import Flow
from ..ir.instructions import CAN_FAIL
from ..set_loops import UNDONE, UNKNOWN_ORDER
from ..types.base import Unsupported
from ..unit import Unit

NEVER_ERRORS = Reason.FUEL, Reason.ROOM, Reason.OVERFLOW, Reason.CROSSED, Reason.MEMBERS, Reason.REORDERED
"""The guard failures at which Python would not raise an exception."""


def check(unit: Unit) -> None:
    """Refuse the loops over sets whose order may matter, and add guards to the others."""
    routines, restart = set(unit.routines.values()), None
    calls = (pair for code in unit.functions if code.unordered_loops for pair in code.instructions(Op.CALL))
    calling = {loop for block, call in calls if call.detail in routines for loop in block.unordered}
    for code in unit.functions:
        guard_mutations(code, code.floor if calling else None)
        checks = [LoopCheck(unit, code, loop, loop in calling) for loop in code.unordered_loops]
        for loop in reversed(checks):
            loop.find_exits()
        try:
            flow = Flow(code) if checks else None
            for loop in checks:
                loop.examine(flow)  # type: ignore[arg-type]
        except AssumptionFailed as failure:  # check the other functions first, so that one restart serves all
            restart = failure
            continue
        for loop in checks:
            loop.rewrite()
    if restart:
        raise restart


def guard_mutations(code: Builder, callers_floor: Word | None) -> None:
    """Guard that a container whose changes no loop examines was made in this iteration or order run."""
    fresh = {address: block.unordered for block, address in code.instructions(Op.ALLOCATE)}
    for block, mutate in code.instructions(Op.MUTATE):
        header, (_, shared_by, order_run) = mutate.operands[0], mutate.detail
        own = [loop for loop in block.unordered if loop not in shared_by]
        floors = [own[-1].floor] if own and own[-1] not in fresh.get(header, ()) else []
        floors += [order_run.floor] if order_run else []
        floors += [] if callers_floor is None else [callers_floor]
        if floors:
            with code.writing_after(block, mutate):
                tests = [header >= floor for floor in floors]
                for test in *tests, *map(header.differs, order_run.sources if order_run else ()):
                    code.fail_unless(test, GuardFailure(Reason.CROSSED, mutate.place))  # type: ignore[arg-type]


@dataclass
class Exit:
    """A jump out of a loop. It passes through its `stub` within the loop, and then `onward` outside."""

    stub: Block
    onward: Block
    carried: list[Variable] = field(default_factory=list)
    """The variables that the loop sets, and that are live after this exit."""
    is_spoilt: bool = False
    """Whether the code after the exit could see what earlier iterations have done."""
    is_lone: bool = False
    """Whether an iteration that takes the exit does something that must not be done twice."""
    is_constant: bool = True
    """Whether the `carried` variables always have the same values at the exit."""


class LoopCheck:
    """The analysis of one loop over a set, and then its rewriting."""

    def __init__(self, unit: Unit, code: Builder, loop: UnorderedLoop, has_calls: bool) -> None:
        self.unit, self.code, self.loop = unit, code, loop
        inside = [(block, each) for block in code.blocks if loop in block.unordered for each in block]
        fresh = {each for _, each in inside if each.op is Op.ALLOCATE}
        shared = [
            (block, each)
            for block, each in inside
            if each.op is Op.READ or (each.op is Op.MUTATE and loop in each.detail.shared_by)
        ]
        self.changed = {
            origin for _, each in shared if each.op is Op.MUTATE for origin in each.detail.origins
        }
        self.accesses = [(block, each) for block, each in shared if each.operands[0] not in fresh]
        """Where the loop reads and changes containers that its iterations may share."""
        self.changes = [
            (b, each) for b, each in self.accesses if each.op is Op.MUTATE and how(each) != UNDONE
        ]
        failures = (each.detail for _, each in inside if each.op in CAN_FAIL)
        self.may_raise = (
            has_calls or bool(loop.undo_logs) or any(f.reason not in NEVER_ERRORS for f in failures)
        )
        self.exits: dict[Block, Exit] = {}
        self.restored: list[Variable] = []
        """The variables that only an exit sets, and that the later iterations must see as they were."""

    def find_exits(self) -> None:
        """Split each edge that leaves the loop. Those of the loops within it have been split already."""
        code, loop = self.code, self.loop
        for block in [block for block in code.blocks if block.unordered[-1:] == (loop,)]:
            for at, target in enumerate(block.successors):
                if len(target.unordered) >= len(block.unordered) or target in (code.exit, loop.end):
                    continue
                if target not in self.exits:
                    self.exits[target] = exit = Exit(Block(block.unordered), Block(loop.end.unordered))
                    code.blocks += exit.stub, exit.onward
                    for source, successor in (exit.stub, exit.onward), (exit.onward, target):
                        with code.writing(source):
                            code.jump(successor)
                block.successors[at] = self.exits[target].stub

    # What commutes

    def examine(self, flow: Flow) -> None:
        """Refuse what does not commute, and find the variables that each exit carries out of the loop."""
        goes_on = flow.reaching([self.loop.end], lambda block: self.loop in block.unordered)
        for variable in flow.accesses:
            if not variable.is_bookkeeping and self.loop not in variable.unordered:
                self.examine_variable(flow, variable, goes_on)
        for block, change in self.changes:
            if not how(change):
                self.refuse(change, "this change")
            if any(a.operands[0] is change.operands[0] and how(a) != how(change) for _, a in self.accesses):
                self.refuse(change, "a change to something that is also read, or changed in another way,")
            if self.changed & self.loop.passed:
                self.refuse(change, "a change to something that a recursive function is given")
            for exit in self.exits.values():
                exit.is_spoilt |= block in goes_on
                exit.is_lone = True

    def examine_variable(self, flow: Flow, variable: Variable, goes_on: set[Block]) -> None:
        """Check a variable that outlives the loop. The blocks in `goes_on` lead to an iteration's end."""
        inside = [(block, each) for block, each in flow.accesses[variable] if self.loop in block.unordered]
        if not (writes := [(block, each) for block, each in inside if each.op is Op.SET]):
            return
        live = flow.live_blocks(variable)
        outlives_iteration = self.loop.end in live
        lasting = [write for block, write in writes if block in goes_on and outlives_iteration]
        if lasting and not commute(each for _, each in inside):
            self.refuse(lasting[0], "a variable that keeps its value from one item to the next")
        if outlives_iteration and not lasting:
            self.restored.append(variable)
        for exit in (exit for exit in self.exits.values() if exit.stub in live):
            exit.carried.append(variable)
            exit.is_spoilt |= bool(lasting)
            exit.is_lone |= any(how(write) for _, write in writes)
            is_always_set = not outlives_iteration or {*flow.predecessors[exit.stub]} <= dict(writes).keys()
            exit.is_constant &= is_always_set and commute(write for _, write in writes)

    def refuse(self, access: Instruction, what: str) -> NoReturn:
        loop, repeated_calls = self.loop, self.unit.inference.assumptions.repeated_calls
        if loop.can_be_tried and loop.repeatable_call and loop.place not in repeated_calls:
            repeated_calls[loop.place] = loop.repeatable_call
            raise AssumptionFailed(f"{what} in a loop over a set, {UNKNOWN_ORDER}")
        self.unit.place = access.place
        raise Unsupported(f"{what} in a loop over a set, {UNKNOWN_ORDER}")

    # Rewriting

    def rewrite(self) -> None:
        """Put the exits off until the loop has ended, and guard that its containers are distinct."""
        code, after, self.unit.place = self.code, self.loop.after, self.loop.place
        with code.writing(self.loop.before):
            self.taken = code.variable()
            """The successor of the loop's last block that an exit has chosen, or 0."""
            saved = [(variable, variable.value) for variable in self.restored]
        with code.writing(after):
            code.fail_unless(self.are_apart(), self.failure(Reason.CROSSED))
            after.terminator = None
            code.switch(self.taken.value)
        for exit in self.exits.values():
            is_settled = exit.is_constant and not exit.is_lone and len(self.exits) == 1
            if exit.is_spoilt or not is_settled or self.may_raise:
                exit.stub.terminator, exit.stub.successors = None, []
                with code.writing(exit.stub):
                    self.put_off(exit, saved, is_settled)

    def put_off(self, exit: Exit, saved: list[tuple[Variable, Word]], is_settled: bool) -> None:
        """Delay an exit until the loop ends. It `is_settled` if all iterations that leave do the same."""
        code, taken = self.code, self.taken
        if exit.is_spoilt:
            code.terminate(Op.DEOPTIMIZE, detail=self.failure(Reason.ORDER))
            return
        number = self.loop.after.add_successor(exit.onward)
        kept = [(variable, Variable(code, variable.bits)) for variable in exit.carried]
        if not is_settled:
            is_same = taken.value.equals(number) & code.test(not exit.is_lone)
            for variable, copy in kept:
                is_same &= variable.value.equals(copy.value)
            code.fail_unless(taken.value.equals(0) | is_same, self.failure(Reason.ORDER))
        taken.value = number
        for variable, copy in kept:
            copy.value = variable.value
        for variable, word in saved:
            variable.value = word
        with code.writing(exit.onward):
            for variable, copy in kept:
                variable.value = copy.value
        code.jump(self.loop.end)

    def are_apart(self) -> Word:
        """Test that no container is changed in one way and used in another, by the ranges of addresses."""
        code, uses = self.code, {(each.operands[0], how(each)): None for _, each in self.accesses}
        changes = {(each.operands[0], how(each)): None for _, each in self.changes}
        if not (rivals := [(change, use) for change, use in product(changes, uses) if change[1] != use[1]]):
            return code.test(True)
        with code.writing(self.loop.before):
            spans = {use: (code.variable(2**63 - 1), code.variable()) for use in uses}
        for block, header, way in {(b, each.operands[0], how(each)): None for b, each in self.accesses}:
            low, high = spans[header, way]
            with code.writing(block):
                low.value, high.value = low.value.at_most(header), high.value.at_least(header)
        are_apart = code.test(True)
        for (low, high), (other_low, other_high) in ((spans[a], spans[b]) for a, b in rivals):
            are_apart &= (high.value < other_low.value) | (other_high.value < low.value)
        return are_apart

    def failure(self, reason: Reason) -> GuardFailure:
        return GuardFailure(reason, self.loop.place)


def how(access: Instruction) -> Hashable:
    """The kind of commuting update that an access is part of (`Update.how`), or None."""
    return access.update and access.update.how


def commute(accesses: Iterable[Instruction]) -> bool:
    """Whether accesses to a variable are all parts of one kind of update, or all store one constant."""

    def way(access: Instruction) -> Hashable:
        stores_constant = access.op is Op.SET and access.operands[0].op in (Op.CONSTANT, Op.SYMBOL)
        return how(access) or (access.operands[0] if stores_constant else None)

    first, *others = {*map(way, accesses)}
    return first is not None and not others
