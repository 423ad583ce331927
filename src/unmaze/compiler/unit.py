"""A compilation unit: the IR that one inference pass writes, and what the front end notes beside it."""

import ast
from dataclasses import dataclass, field
from traceback import walk_stack
from types import FunctionType
from typing import TYPE_CHECKING, Any

from .frontend.source import Definition
from .inference import Inference
from .ir import Module, Place
from .marshalling.constants import Pool

if TYPE_CHECKING:
    from .analysis.reachable import Reachable
    from .backend.meter import Meter
    from .frontend.earlier_results import Use


@dataclass
class Unit(Module):
    """The module of one search, with the user's functions in it."""

    inference: Inference
    most_blocks: int
    """The limit on the size of each function."""
    kept: list[object] = field(default_factory=list)
    """The objects that the code points into, which must last as long as it does."""
    meter: "Meter | None" = None
    """What times the calls back into Python, if there are any."""
    tabulated: dict[Pool, int] = field(default_factory=dict)
    """The pools for which tables were made, and their sizes then."""
    caches: dict[Any, "Use"] = field(default_factory=dict)
    """How the code uses each `functools` cache."""
    shuffled_at: Place | None = None
    """A loop for which children may come in another order than Python's."""

    # Calls

    routines: dict[Place, str] = field(default_factory=dict)
    """The name of the function that has been written for each call that is not inlined."""
    real_calls: int = 0
    """The number of such calls so far."""
    direct_calls: set[Place] = field(default_factory=set)
    """The calls that Python makes without going through C, which counts towards its recursion limit too."""
    stack_depth: int = field(default_factory=lambda: sum(1 for _ in walk_stack(None)))
    """The depth of the Python stack that asks for the program."""

    # Which of the user's code has been translated

    definitions: dict[Definition, tuple[Place, FunctionType]] = field(default_factory=dict)
    """The user's definitions that have been called: each with a call of it, and its outermost function."""
    translated: set[ast.AST] = field(default_factory=set)
    """The syntax that has instructions, or that can never run."""
    deoptimized_at: set[ast.AST] = field(default_factory=set)
    """The syntax that is being translated, and in which some case is always left to Python."""
    dead_ends: list[Place] = field(default_factory=list)
    """The places beyond which only Python can go."""
    catches: bool = False
    """Whether the user's code has an `except`."""
    roots: list[Any] = field(default_factory=list)
    """The problem's functions, and its start."""
    reach: "Reachable | None" = None
    """The objects that the roots can get at. They are found only if some code has not been translated."""

    # In a pass that only lists the reasons for a refusal

    faults: list[tuple[Place, str]] | None = None
    misses: int = 0
    """The number of operands so far that have no value, because they were refused."""
