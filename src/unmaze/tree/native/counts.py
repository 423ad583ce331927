"""`count` with `by`, as machine code. Each thread has a table, which Python reads when counts are needed.

    payload   │ count │ time │

The time, which `Groups` explains, is left out if the values can be sorted and are equal only if the same.
"""

from ...compiler.context import Context
from ...compiler.kinds.base import Kind, Value
from ...compiler.kinds.instances import Instance
from ...compiler.machine import Label, Word
from ...compiler.program import Program, dumping
from ..counts import Grouping, Groups
from .driver import Driver
from .table import Rows, value_at, write_rehash
from .walk import NativeWalk


def payload_for(kind: Kind | None) -> int:
    is_sortable = not kind or all(
        not inner.members or inner.type in (int, bool, str, tuple) for inner in kind.within
    )
    return 1 if is_sortable else 2


class CountingDriver(Driver):
    """Writes a search that counts each solution in a hash table, under its value of `by`."""

    def search(self) -> None:
        user, kind = self.user, self.user.knowledge.recall("by")
        self.rows, self.row = Rows(self.code, payload_for(kind)), self.code.cell()
        write_rehash(user.draft.module, self.rows.payload)

        def read(code: Context, key: Word) -> Value:
            return value_at(code, kind, key) if kind else code.give_back()

        dumping(user.draft, "read", read)
        super().search()

    def examine(self, state: Value, visited: Label) -> None:
        code, user, goal, aim = self.code, self.user, self.tree.problem.goal, self.tree.aim
        assert isinstance(aim, Grouping)
        self.row.value = 0
        with code.when(~self.is_descending), self.when_solution(state):
            value = user.kept(code, "by", user.call(code, aim.by, "by", state))
            for kind in value.kind.within:  # a row holds only the contents of an object that the search made
                if isinstance(kind, Instance) and kind.is_equal_only_to_itself:
                    kind.refuse("{} with no __eq__ as a value of by")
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
        return payload_for(program.kinds.get("by")) > 1

    def run(self, budget: int) -> int:
        groups, registers = self.findings, self.stack.registers
        if (payload := payload_for(self.stack.code.program.kinds.get("by"))) == 1:
            return self.run_with_table(budget, payload)
        groups.note_times()
        registers.clock = groups.clock
        status = self.run_with_table(budget, payload)
        groups.clock += registers.found
        return status
