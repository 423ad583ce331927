"""A round of IDA*, as machine code."""

import operator
from typing import Any

from ...compiler.ir import Block
from ...compiler.types.base import Value, split
from ...compiler.types.comparisons import equal, order
from ...compiler.types.known import concrete, known
from ..ida import Estimating, Round, estimate
from .driver import NOTE, STRIDE, Driver
from .walk import NativeWalk


class BoundedDriver(Driver):
    """Writes a round of IDA*. A level's `note` is the digest of its state's key."""

    def examine(self, node: Value, visited: Block) -> None:
        code, user, visitor = self.code, self.user, self.tree.visitor
        assert isinstance(visitor, Estimating)
        self.forget_path()
        with code.when(~self.is_descending):
            with user.entering(code, visitor.heuristic, "heuristic"):
                least = user.kept(code, "cost", code.call(estimate, known(visitor.heuristic), node))
            is_closed = order(code, operator.lt, least, known(0))
            with code.when(is_closed | ~self.compared(operator.lt, least, "record", "cost")):
                self.skip(visited)
            with code.when(self.compared(operator.gt, least, "limit", "cost")):
                with code.when(self.compared(operator.lt, least, "beyond", "cost")):
                    self.set("beyond", least)
                self.skip(visited)
        self.avoid_own_path(node, visited)
        with code.when(~self.is_descending), self.when_solution(node):
            self.dump_path()
            self.set("record", user.kept(code, "cost", split(concrete(code, node))[1]))
            self.skip(visited)
        self.is_found.value = 1

    def avoid_own_path(self, node: Value, visited: Block) -> None:
        code, key = self.code, self.tree.problem.key
        name, level = self.user.call(code, key, "key", node), code.variable(self.level.value)
        self.field(NOTE).store(digest := name.digest(code))
        with code.loop() as at_root:
            code.jump_if(level.value.equals(self.given["levels"]), at_root)
            level.value -= STRIDE
            with code.when((level.value + 8 * NOTE).load().equals(digest)):
                theirs = self.user.call(code, key, "an ancestor's key", self.state_on_path(level.value))
                with code.when(equal(code, name, theirs)):
                    self.skip(visited)


class NativeBounded(NativeWalk):
    """A walk that runs a compiled round of IDA*."""

    driver = BoundedDriver
    findings: Round

    def numbers(self) -> dict[str, tuple[str, Any]]:
        this = self.findings
        return {"record": ("cost", this.cost), "limit": ("cost", this.limit), "beyond": ("cost", None)}

    def run(self, budget: int) -> int:
        status = self.stack.run(budget)
        if (beyond := self.stack.number("beyond", "cost")) is not None:
            self.findings.note_beyond(beyond)
        if written := self.stack.written():
            self.findings.offer_path(self.stack.rooted.program.unpickled(written))
        return status
