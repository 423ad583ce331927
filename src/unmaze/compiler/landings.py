"""The places where the exceptions of a whole call arrive. A `raise` is a jump to one of them.

An exception on its way is a value. It is an object if the user's code has made one. For an error of one of
Python's own operations it is only the class, since Python alone knows the message. Such an error leaves its
operation only if some clause is waiting for it. Otherwise a guard fails, which costs the usual path nothing.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from .ir import Block
from .types.known import known
from .types.unions import Merge

if TYPE_CHECKING:
    from .context import Context


class Landing(Merge):
    """A merge of exceptions. Once it is closed, its `value` is the one that is being handled."""

    def __init__(self, code: Context, is_waiting: bool | None, is_rare: bool = True) -> None:
        super().__init__(code)
        self.is_waiting, self.is_rare, self.blocks = is_waiting, is_rare, dict[type, Block]()

    def waits_for(self, error: type) -> bool | None:
        """Whether such an error is caught here. The answer is None if the handlers further out decide."""
        return self.is_waiting

    def block_for(self, error: type) -> Block:
        if error not in self.blocks:
            self.blocks[error] = self.code.new_block()
            self.arrivals.append((self.blocks[error], known(error)))
        return self.blocks[error]


class Boundary(Landing):
    """The way out of code that is written once for all its callers: a routine or a coroutine."""

    CATCHES = "has a caller that catches"

    def __init__(self, code: Context, name: Hashable) -> None:
        super().__init__(code, None)
        self.name = name

    def waits_for(self, error: type) -> bool:
        return self.code.inference.holds((self.name, self.CATCHES, error))
