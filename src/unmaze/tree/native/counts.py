"""`count` with `by`, as machine code. Each thread has a table, which Python reads when counts are needed.

    payload   │ count │ time │

`time` is the number of solutions found before the value's first, so that values keep Python's order. It is
left out if the values can be sorted, and equal values are identical.
"""

from ...compiler.context import Context
from ...compiler.ir import Block, Word
from ...compiler.marshalling.transfers import dumping
from ...compiler.program import Program
from ...compiler.types.base import Type, Value
from ...compiler.types.instances import Instance
from ..counts import Grouping, Groups
from .driver import Driver
from .table import TableCode, value_at, write_rehash
from .walk import NativeWalk


def payload_for(typ: Type | None) -> int:
    is_sortable = not typ or all(
        not inner.members or inner.cls in (int, bool, str, tuple) for inner in typ.within
    )
    return 1 if is_sortable else 2


class CountingDriver(Driver):
    """Writes a search that counts each solution in a hash table, under its value of `by`."""

    def search(self) -> None:
        user, typ = self.user, self.user.inference.recall("by")
        self.rows, self.row = TableCode(self.code, payload_for(typ)), self.code.variable()
        write_rehash(user.unit, self.rows.payload)

        def read(code: Context, key: Word) -> Value:
            return value_at(code, typ, key) if typ else code.deoptimize()

        dumping(user.unit, "read", read)
        super().search()

    def examine(self, state: Value, visited: Block) -> None:
        code, user, goal, visitor = self.code, self.user, self.tree.problem.goal, self.tree.visitor
        assert isinstance(visitor, Grouping)
        self.row.value = 0
        with code.when(~self.is_descending), self.when_solution(state):
            value = user.kept(code, "by", user.call(code, visitor.by, "by", state))
            for typ in value.type.within:  # a row holds only the contents of an object that the search made
                if isinstance(typ, Instance) and typ.is_equal_only_to_itself:
                    typ.refuse("{} with no __eq__ as a value of by")
            self.row.value = self.rows.find(code, value)
            if goal:
                self.skip(visited)

    def commit(self) -> None:
        with self.code.when(self.row.value.differs(0)):
            self.rows.claim(self.row.value)
            if self.rows.payload > 1:
                with self.code.when(self.row.value.load().equals(0)):
                    (self.row.value + 8).store(self.given["clock"] + self.found.value)
            self.row.value.store(self.row.value.load() + 1)
            self.found.value += 1


class NativeCountBy(NativeWalk):
    """A walk that runs the compiled `count` with `by`."""

    driver = CountingDriver
    findings: Groups

    @staticmethod
    def is_serial(program: Program) -> bool:
        return payload_for(program.types.get("by")) > 1

    def run(self, budget: int) -> int:
        groups, registers = self.findings, self.stack.registers
        if (payload := payload_for(self.stack.rooted.program.types.get("by"))) == 1:
            return self.run_with_table(budget, payload)
        groups.note_times()
        registers.clock = groups.clock
        status = self.run_with_table(budget, payload)
        groups.clock += registers.found
        return status
