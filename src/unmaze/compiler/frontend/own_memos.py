"""A memo that the user keeps in a dict (`syntax/memos.py`). It is compiled as a `functools` cache is."""

import ast
import gc
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from ..ir import Unreachable
from ..syntax.memos import Memoized, with_memos
from ..syntax.source import Definition
from ..types.base import UNKNOWN, Unsupported, Value
from . import caching, calls, expressions
from .earlier_results import Use
from .frames import Frame
from .signatures import Signature


@dataclass(eq=False)
class Memo:
    """Stands for one dict wherever a cached function is named."""

    table: dict[Any, Any]
    earlier: dict[Any, Any]
    """The entries that the dict had when compiling began."""


def definition_for(function: FunctionType, node: Definition, values: Mapping[str, Value]) -> Definition:
    """The definition to translate for a call: one with its memos rewritten, if they outlive the call."""
    rewritten, memos = with_memos(node)

    def named(path: ast.expr) -> Any:
        if isinstance(path, ast.Attribute):
            return inspect.getattr_static(named(path.value), path.attr, UNKNOWN)
        assert isinstance(path, ast.Name)
        if path.id in (code := function.__code__).co_varnames + code.co_cellvars:
            return values[path.id].constant if path.id in values else UNKNOWN
        if cell := dict(zip(code.co_freevars, function.__closure__ or ())).get(path.id):
            return next(iter(gc.get_referents(cell)), UNKNOWN)  # the cell may be empty
        return function.__globals__.get(path.id)

    return rewritten if memos and all(type(named(memo)) is dict for memo in memos) else node


def look_up(frame: Frame, node: Memoized) -> Value:
    code, inference = frame.code, frame.code.inference
    if type(table := expressions.passed(frame, node.memo).constant) is not dict:
        raise Unsupported("a memo that is not always the same dict")
    memo = inference.once((id(table), "memo"), lambda: Memo(table, earlier_entries(table, node)))
    key = expressions.evaluate(frame, node.key)
    try:
        inputs = {name.id: expressions.passed(frame, name) for name in node.inputs}
    except Unreachable:
        raise Unsupported("a memo whose results may depend on a variable that is not set") from None
    fixed = {name: value for name, value in inputs.items() if name not in node.determined}
    purpose = node, frame.function, [value.type for value in fixed.values()]
    for name, value in fixed.items():
        if value.constant is UNKNOWN:
            raise Unsupported(f"a memo whose results may depend on {name}, which is not in its key")
    if code.unit.memos.setdefault(memo, purpose) != purpose:
        raise Unsupported("a memo whose results may depend on more than its key")
    code.unit.hidden_names.add(ast.unparse(node.memo).rpartition(".")[2])
    code.unit.caches.setdefault(memo, Use(code.place))
    caching.take_arguments(code, memo, {"(key)": key})
    given: dict[int | str, Value] = {name: value for name, value in inputs.items() if name not in fixed}
    lent = caching.take_arguments(code, memo, given)
    compute = calls.Closure(node.compute, Signature([], 0, [*inputs], None, None, fixed), frame.function)

    def computed() -> Value:
        return caching.worked_out(code, memo, given, lent, Value(compute))

    return caching.held_or(code, memo.earlier, lambda: key, computed) if memo.earlier else computed()


def earlier_entries(table: dict[Any, Any], node: Memoized) -> dict[Any, Any]:
    return {key: value for key, value in table.items() if value is not None or not node.none_is_missing}
