"""No search depends on a move's label, so it is not worked out, unless the user's own code reads it."""

import ast
import copy
from dataclasses import dataclass

from ..kinds.base import Kind

LABELS_ARE_READ = "a label is read"
HARMLESS_CALLS = {"str", "repr", "format", "join", "upper", "lower", "tuple", "len", "chr", "sorted", "dict"}


@dataclass(frozen=True)
class LeftOut(Kind):
    """It has no class, so that whatever is done with it is refused."""

    size = 0
    can_be_stored = True


def without_label(call: ast.Call) -> ast.Call:
    """A call of `Move`."""
    bare = copy.copy(call)
    bare.args = [omitted(argument) if at == 2 else argument for at, argument in enumerate(call.args)]
    bare.keywords = [ast.keyword(k.arg, omitted(k.value)) if k.arg == "label" else k for k in call.keywords]
    return call if any(isinstance(argument, ast.Starred) for argument in call.args) else bare


def omitted(label: ast.expr) -> ast.expr:
    for node in ast.walk(label):
        name = (
            getattr(node.func, "id", getattr(node.func, "attr", "")) if isinstance(node, ast.Call) else "str"
        )
        if name not in HARMLESS_CALLS or isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom):
            return label
    return ast.copy_location(Omitted(), label)


class Omitted(ast.expr):
    _fields = ()
