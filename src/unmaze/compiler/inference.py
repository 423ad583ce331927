"""What type inference knows so far: the types of variables and containers, and other facts.

Types only widen, and facts are only added. If one changes after the present pass has read it, that pass is
*stale*, and `fixpoint` makes another.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from .assumptions import Assumptions
from .marshalling.constants import Constants
from .types.base import DEEPEST, Type, Unsupported, join

TOO_DEEP = "a value that nests deeper and deeper"


@dataclass
class Inference:
    """The type environment. A *thing* names where values are stored. Things and facts are any hashables."""

    assumptions: Assumptions
    constants: Constants
    types: dict[Hashable, Type] = field(default_factory=dict)
    facts: set[Hashable] = field(default_factory=set)
    memo: dict[Hashable, Any] = field(default_factory=dict)
    branches: dict[Hashable, dict[Any, Any]] = field(default_factory=dict)
    """For each call of a user's function, the branches in it that could be made cold, by their places."""
    relied_on: set[Hashable] = field(default_factory=set)
    """The things and the facts that the present pass has read."""
    stale: bool = False

    def recall(self, thing: Hashable) -> Type | None:
        """The type of a thing, or None if nothing has been stored in it."""
        self.relied_on.add(thing)
        return self.types.get(thing)

    def widen(self, thing: Hashable, typ: Type) -> Type:
        """Let a thing hold values of this type too, and give its type."""
        old, typ = self.types.get(thing), typ.general(self.constants).stored()
        self.types[thing] = new = join(old or typ, typ)
        if new != old:
            if new.depth > DEEPEST + 1:
                raise Unsupported(TOO_DEEP)
            self.stale |= thing in self.relied_on
        self.relied_on.add(thing)
        return new

    def holds(self, fact: Hashable) -> bool:
        self.relied_on.add(fact)
        return fact in self.facts

    def learn(self, fact: Hashable) -> None:
        self.stale |= fact not in self.facts and fact in self.relied_on
        self.facts.add(fact)

    def once(self, name: Hashable, make: Callable[[], Any]) -> Any:
        """Make something that must be the same object in every pass, since facts refer to it."""
        if name not in self.memo:
            self.memo[name] = make()
        return self.memo[name]
