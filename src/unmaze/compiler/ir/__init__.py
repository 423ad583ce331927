"""The intermediate representation (IR): functions of basic blocks, whose instructions compute on words.

    instructions   the operations, and what each one's operands are
    words          integers of any width, with Python's operators to build instructions from them
    graph          variables, blocks, loops over sets, functions and modules
    builder        writes instructions, with structured control flow
    guards         why compiled code leaves a node to Python
    flow           predecessors, reachability and liveness, for the analyses
    resumable      moves to memory what a function needs in order to go on where it stopped
    printer        the IR as text

The IR knows nothing of LLVM. `python -m unmaze.compiler` prints it for a function.
"""

from ..syntax.places import Place
from .builder import Builder, Unreachable
from .graph import Block, Function, Module, UnorderedLoop, Variable
from .guards import GuardFailure, Reason
from .instructions import Instruction, Mutation, Op, OrderRun, Update
from .words import Operand, Word

__all__ = [
    "Block",
    "Builder",
    "Function",
    "GuardFailure",
    "Instruction",
    "Module",
    "Mutation",
    "Op",
    "Operand",
    "OrderRun",
    "Place",
    "Reason",
    "UnorderedLoop",
    "Unreachable",
    "Update",
    "Variable",
    "Word",
]  # fmt: skip
