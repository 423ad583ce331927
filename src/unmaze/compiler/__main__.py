"""Print the IR of a function, for arguments of the same types as some examples.

python -m unmaze.compiler walks.py "moves((0, 1))"
"""

import argparse
import ast
import runpy
import sys
from collections.abc import Callable
from typing import Any

from ..errors import NotCompiled
from .assumptions import Assumptions
from .backend.codegen import assembly_of
from .context import Context
from .fixpoint import Fixpoint
from .functions import Functions
from .ir import Op
from .ir.printer import printed
from .marshalling.transfers import Transfer
from .types.base import Value, load, split
from .types.iterators import AnIterator
from .unit import Unit


def translated(function: Callable[..., Any], *examples: Any) -> Unit:
    """The IR of one call. It loads the arguments from memory, and names what is returned or yielded."""

    def write(user: Functions) -> None:
        def name(what: str, value: Value) -> None:
            code.emit(Op.NAME, 0, *value.words, detail=(what, value.type))

        code = Context(user.unit, function.__name__, Transfer)
        arguments = split(load(code, user.state, code.register("addresses").load()))
        with code.body(), user.entering(code, function, "the function"):
            result = code.call(function, *arguments)
            if result.cls is AnIterator:
                result.each(code, lambda item: name("yield", item))
            else:
                name("return", result)
        code.leave()

    return Fixpoint(write, {"state": [examples]}, Assumptions()).first()


def ir_of(function: Callable[..., Any], *examples: Any) -> str:
    return "\n\n".join(map(printed, translated(function, *examples).functions))


def main() -> None:
    parser = argparse.ArgumentParser("python -m unmaze.compiler", description=__doc__.partition("\n")[0])
    parser.add_argument("file", help="the Python file that defines the function")
    parser.add_argument("call", help="a call of the function, such as 'moves((0, 1))'")
    parser.add_argument("--llvm", action="store_true", help="print what the back end makes of the IR")
    options = parser.parse_args()
    names, call = runpy.run_path(options.file), ast.parse(options.call, mode="eval").body
    if not isinstance(call, ast.Call) or call.keywords:
        parser.error("give a call with positional arguments, such as 'moves((0, 1))'")
    function, *examples = (eval(ast.unparse(part), names) for part in (call.func, *call.args))
    try:
        unit = translated(function, *examples)
        print(
            assembly_of(unit, unit.failures()).text
            if options.llvm
            else "\n\n".join(map(printed, unit.functions))
        )
    except NotCompiled as refusal:
        sys.exit(str(refusal))


if __name__ == "__main__":
    main()
