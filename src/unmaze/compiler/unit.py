"""A compilation unit: the IR that one inference pass writes, and what the front end notes beside it."""

import ast
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from traceback import walk_stack
from types import FunctionType
from typing import TYPE_CHECKING, Any

from .inference import Inference
from .ir import Module, Place, Word
from .marshalling.constants import Pool
from .syntax.source import Definition
from .types.base import Type

if TYPE_CHECKING:
    from .analysis.reachable import Reachable
    from .analysis.scratch import Scratch
    from .frontend.earlier_results import Use
    from .meter import Meter
    from .outside.interface import Interface


LARGE_UNIT, LARGE_PIECE = 2500, 24
"""Sizes in blocks. LLVM takes about 2 s for a large unit, and a call costs little beside a large piece."""
IS_LARGE = "the unit is so large that some code has not been inlined"


@dataclass
class Unit(Module):
    """The module of one search, with the user's functions in it."""

    inference: Inference
    most_blocks: int
    """The limit on the unit's size."""
    meter: "Meter | None" = None
    """The timer of the calls back into Python, if there are any."""
    tabulated: dict[Pool, int] = field(default_factory=dict)
    """The pools for which tables were made, and their sizes then."""
    caches: dict[Any, "Use"] = field(default_factory=dict)
    """How the code uses each `functools` cache."""
    memos: dict[Any, tuple["Use", object]] = field(default_factory=dict)
    """The memos that the user keeps in dicts and lazy attributes, each with what computes its results."""
    containers: dict[int, Any] = field(default_factory=dict)
    """The constant containers that the user's expressions read, by their ids."""
    hidden_names: set[str] = field(default_factory=set)
    """The names of the globals and attributes that Python changes, and compiled code does not."""
    shuffled_at: Place | None = None
    """A loop over a set that may make a state's children come in another order than Python's."""

    outside: "Interface | None" = None
    """In a whole call, its outside data."""

    # What a stored program depends on

    tables: dict[tuple[int, Type], Any] = field(default_factory=dict)
    """The constants whose words are in the code, by their `id` and type."""
    header_words: set[tuple[int, int]] = field(default_factory=set)
    """The address and index of each word of a constant's header that is in the code."""
    ordered_sets: list[Collection[object]] = field(default_factory=list)
    """The constant sets whose order is in the code."""
    module_attributes: list[tuple[object, str]] = field(default_factory=list)
    is_portable: bool = True
    """False if the code holds something that differs between processes, such as the hash of an object."""

    # Calls

    routines: dict[Place, str] = field(default_factory=dict)
    """The names of the user's functions that are not inlined, by their entries."""
    call_sites: dict[Place, set[Place]] = field(default_factory=lambda: defaultdict(set))
    """The calls of each routine, by its entry."""
    new_generators: dict[Word, Place] = field(default_factory=dict)
    """The frames that calls of recursive generator functions give, each with the place of its call."""
    recursive_calls: int = 0
    """The number of calls so far that lead to recursion."""
    inlined_sizes: dict[Definition, int] = field(default_factory=dict)
    """The size of each of the user's functions, where it was last inlined."""
    hashing: list[type] = field(default_factory=list)
    """The classes whose `__hash__` is being written."""
    direct_calls: set[Place] = field(default_factory=set)
    """The calls that Python makes directly. A call through C uses up more of its recursion limit."""
    stack_depth: int = field(default_factory=lambda: sum(1 for _ in walk_stack(None)))
    """The depth of the Python stack that asks for the program."""

    # Which of the user's code has been translated

    definitions: dict[Definition, tuple[Place, FunctionType]] = field(default_factory=dict)
    """The user's definitions that have been called: each with a call of it, and its outermost function."""
    translated: set[ast.AST] = field(default_factory=set)
    """The syntax that has instructions, or that can never run."""
    deoptimized_at: set[ast.AST] = field(default_factory=set)
    """The syntax nodes that are still being translated, and in which some case is always left to Python."""
    python_only: list[Place] = field(default_factory=list)
    """The places beyond which only Python can go."""
    cold: dict[Place, Sequence[ast.AST]] = field(default_factory=dict)
    """The branches that a guard replaces, with their syntax."""
    class_statements: set[Place] = field(default_factory=set)
    catches: bool = False
    """Whether the user's code has an `except`."""
    roots: list[Any] = field(default_factory=list)
    """The problem's functions, and its start."""
    reach: "Reachable | None" = None
    """The objects that the roots can reach. They are found only if some code has not been translated."""

    # Assignments to globals and attributes

    scratch: "list[Scratch]" = field(default_factory=list)
    outside_reads: set[tuple[Any, str]] = field(default_factory=set)
    """The variables and attributes that are read as Python has left them."""

    # In a pass that only lists the reasons for a refusal

    faults: list[tuple[Place, str]] | None = None
    misses: int = 0
    """The number of operands so far that have no value, because they were refused."""

    def is_too_much(self, blocks: int) -> bool:
        """Whether a piece of code of this size should not be written a second time."""
        facts = self.inference.facts
        if self.inference.assumptions.inlines_all or blocks < LARGE_PIECE:
            return False
        if self.size > LARGE_UNIT:
            facts.add(IS_LARGE)
        return IS_LARGE in facts

    def calls_around(self, place: Place) -> set[Place]:
        """The place itself, and every call that may be under way when control is there."""
        found, waiting = set[Place](), [place]
        for inner in waiting:
            new = {*inner.outwards()} - found
            found |= new
            waiting += (site for outer in new for site in self.call_sites.get(outer, ()))
        return found
