"""Speculation: what compiled code assumes for speed, until a guard or the compiler disproves it."""

import ast
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from .ir import GuardFailure, Place, Reason
from .types.base import Type

MOST_WORDS = 16
"""The size of the widest integer, in 64-bit words."""
DISPROVING = Reason.LENGTH, Reason.MEMBERS, Reason.RESULT, Reason.FRACTION, Reason.REORDERED, Reason.UNCLEARED


class AssumptionFailed(Exception):
    """The compiler has disproved an assumption, and so type inference must start again."""

    def amend(self, assumptions: "Assumptions") -> None:
        """Drop the failed assumption. The default does nothing, for a raiser that has already dropped it."""


@dataclass
class Assumptions:
    """At first, code assumes that 64 bits are enough, that states keep their lengths, and so on."""

    root: Place = field(default_factory=lambda: Place(ast.Pass(), "the problem", None))
    shared_entries: dict[Hashable, Place] = field(default_factory=dict)
    """The entries of shared routines. They outlast a restart, since other assumptions name them."""
    widths: dict[Hashable, int] = field(default_factory=dict)
    """How many words integers have needed. A key is a place, a kind of operator, or `None` for everywhere."""
    is_quick: bool = False
    """Whether the code may run before it is optimized. Its frames are then too large for deep recursion."""
    is_whole_call: bool = False
    """Whether the code is for a call of a function that `jit` has, and not for the nodes of a search."""
    varying: frozenset[str] = frozenset()
    """In a whole call, the names of the variables whose numbers and strings are data, and not constants."""
    clears_caches: bool = True
    """Whether a whole call that begins with `cache_clear()` always does, and so needs no earlier results."""
    boxes_outside: bool = False
    """Whether all outside containers that hold others of their class are boxed, and not only deep ones."""
    lengths_stay: bool = True
    set_bits: int = 512
    """The number of bits in a bit set, or 0 if all sets are hash tables."""
    powers_are_fractions: bool = False
    overflows: int = 0
    made: set[Any] = field(default_factory=set)
    """The classes that the search makes instances of. Instances of any other class are pooled."""
    numbered: set[Any] = field(default_factory=set)
    """The classes in `made` whose instances are compared by identity."""
    open_generations: dict[Any, float] = field(default_factory=lambda: defaultdict(int))
    """For each class of objects that hold their parents, how many generations back the code reads."""
    results: dict[Hashable, Type] = field(default_factory=dict)
    """The types that calls back into Python have given so far."""
    kept: set[ast.AST] = field(default_factory=set)
    """The inner functions that are put in containers, and so need words."""
    boxed: set[Hashable] = field(default_factory=set)
    """The positions of the expressions whose values nest without bound."""
    local_classes: dict[Hashable, type] = field(default_factory=dict)
    """The classes that a whole call defines, by their places and the constants that they read."""
    cold: set[Place] = field(default_factory=set)
    """The branches that are assumed never to be taken, and so are not translated."""
    repeated_calls: dict[Place, Place] = field(default_factory=dict)
    """The loops over sets that are run in every order, each with the call that is repeated for each order."""
    sorted_lists: set[Hashable] = field(default_factory=set)
    """The origins of the lists that a loop over a set fills, and that are then sorted in place."""
    reordered: set[Place] = field(default_factory=set)
    """A place for each class whose instances get their attributes in more than one order."""
    packs_sharing: bool = False
    """Whether packed rows stay in this process, and so may record which parts of a state are shared."""
    is_long_run: bool = False
    """Whether a graph search has a disk, a checkpoint or a client. Python then does its first nodes twice."""
    labels_are_read: bool = False
    inlines_all: bool = False
    """Whether even a large unit is inlined. A routine knows less of its arguments, and may be refused."""
    earlier_results: dict[Any, dict[Any, Any]] = field(default_factory=dict)
    """For each cached function, the results in its cache that calling it again has not confirmed."""

    parameters: dict[Hashable, int] = field(default_factory=dict)
    """The variables whose values are passed as data, each with its number. Any other is a constant."""
    settings: str | None = None
    """The plain fields as they were for the search's first program, or None before that."""

    def __getstate__(self) -> object:
        """A stored program has no syntax, so what was assumed of that must be found out again."""
        fresh, lost = Assumptions(), ("root", "shared_entries", "kept", "local_classes", "parameters")
        return vars(self) | {name: vars(fresh)[name] for name in lost}

    def width(self, place: Place) -> int:
        return max(self.widths.get(scope, 1) for scope in scopes_of(place))

    def can_drop(self, failure: GuardFailure) -> bool:
        """Whether the failure disproves an assumption, so that new code would not fail there."""
        is_too_narrow = failure.reason is Reason.OVERFLOW and failure.words < MOST_WORDS
        return (
            is_too_narrow
            or (failure.reason is Reason.DEPTH and self.is_quick and not self.is_whole_call)
            or failure.reason in DISPROVING
        )

    def drop(self, failure: GuardFailure, widest: int) -> None:
        """Drop the assumption that the failure disproves. `widest` is the size of the largest constant."""
        if failure.reason is Reason.LENGTH:
            self.lengths_stay = False
        elif failure.reason is Reason.DEPTH:
            self.is_quick = False
        elif failure.reason is Reason.MEMBERS:
            self.set_bits = self.set_bits and failure.words and max(self.set_bits, failure.words)
        elif failure.reason is Reason.REORDERED:
            self.reordered.add(failure.place)
        elif failure.reason is Reason.UNCLEARED:
            self.clears_caches = False
        elif failure.reason is Reason.FRACTION:
            self.powers_are_fractions = True
        elif failure.reason is Reason.OVERFLOW:
            # Compiling is slow, so the more often integers overflow, the more of them are made wider.
            scope = scopes_of(failure.place)[(self.overflows >= 2) + (self.overflows >= 6)]
            wider = widest if widest > failure.words else min(2 * failure.words, MOST_WORDS)
            self.widths[scope] = max(wider, self.widths.get(scope, 0))
            self.overflows += 1


def scopes_of(place: Place) -> tuple[Any, ...]:
    return place, type(getattr(place.node, "op", place.node)), None
