"""Counts by a value. Each thread has a table, which Python reads when the counts are asked for."""

from ...compiler.context import Context
from ...compiler.kinds.base import Value
from ...compiler.machine import Label, Word
from ...compiler.program import dumping
from ..counts import Grouping
from .driver import Driver
from .table import Rows, value_at, write_rehash
from .walk import NativeWalk


class CountingDriver(Driver):
    def search(self) -> None:
        user, kind = self.user, self.user.knowledge.recall("by")
        self.rows, self.row = Rows(self.code, 1), self.code.cell()
        write_rehash(user.draft.module, 1)

        def read(code: Context, key: Word) -> Value:
            return value_at(code, kind, key) if kind else code.give_back()

        dumping(user.draft, "read", read)
        super().search()

    def examine(self, state: Value, visited: Label) -> None:
        code, user, goal, aim = self.code, self.user, self.tree.problem.goal, self.tree.aim
        assert isinstance(aim, Grouping)
        self.row.value = 0
        with code.when(~self.is_descending), self.when_solution(state):
            self.row.value = self.rows.find(code, user.kept(code, "by", user.call(code, aim.by, "by", state)))
            if goal:
                self.skip(visited)

    def commit(self) -> None:
        with self.code.when(self.row.value.differs(0)):
            self.rows.claim(self.row.value)
            self.row.value.store(self.row.value.load() + 1)
            self.found.value += 1


class NativeCountBy(NativeWalk):
    driver = CountingDriver

    def run(self, budget: int) -> int:
        return self.run_with_table(budget, 1)
