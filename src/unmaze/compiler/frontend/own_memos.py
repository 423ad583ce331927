"""A memo that the user keeps in a dict or a lazy attribute (`syntax/memos.py`).

It is compiled as a `functools` cache is: compiled code uses what is there, and stores nothing in it.
"""

import ast
import gc
import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from types import FunctionType, NoneType
from typing import Any

from ..analysis import scratch
from ..ir import Unreachable
from ..syntax.memos import Item, Memoized, items_in, with_memos
from ..syntax.source import Definition
from ..types.base import UNKNOWN, Unsupported, Value
from ..types.unions import cases
from . import attributes, caching, calls, expressions
from .earlier_results import Use
from .frames import Frame
from .signatures import Signature


@dataclass(eq=False)
class Memo:
    """Stands for one dict or lazy attribute wherever a cached function is named."""

    table: dict[Any, Any] = field(default_factory=dict)
    earlier: dict[Any, Any] = field(default_factory=dict)
    """The entries that the dict had when compiling began."""
    attribute: scratch.Name | None = None


def definition_for(function: FunctionType, node: Definition, values: Mapping[str, Value]) -> Definition:
    """The definition to translate for a call: one in which the memos that outlive the call are rewritten."""

    def named(path: ast.expr) -> Any:
        if isinstance(path, ast.Attribute):
            return inspect.getattr_static(named(path.value), path.attr, UNKNOWN)
        assert isinstance(path, ast.Name)
        if path.id in (code := function.__code__).co_varnames + code.co_cellvars:
            return values[path.id].constant if path.id in values else UNKNOWN
        if cell := dict(zip(code.co_freevars, function.__closure__ or ())).get(path.id):
            return next(iter(gc.get_referents(cell)), UNKNOWN)  # the cell may be empty
        return function.__globals__.get(path.id)

    def outlives_call(item: Item) -> bool:
        if isinstance(item, ast.Subscript):
            return type(named(item.value)) is dict
        owner = values.get(ast.unparse(item.value))
        return owner is not None and attributes.is_plain_and_older(owner, item.attr)

    items = frozenset(text for text, item in items_in(node).items() if outlives_call(item))
    return with_memos(node, items) if items else node


def look_up(frame: Frame, node: Memoized) -> Value:
    if isinstance(item := node.item, ast.Attribute):
        return lazy_attribute(frame, node, expressions.evaluate(frame, item.value), item.attr)
    code = frame.code
    if type(table := expressions.passed(frame, item.value).constant) is not dict:
        raise Unsupported("a memo that is not always the same dict")
    memo = code.inference.once((id(table), "memo"), lambda: Memo(table, earlier_entries(table, node)))
    code.unit.hidden_names.add(ast.unparse(item.value).rpartition(".")[2])
    key = expressions.evaluate(frame, item.slice)
    use, compute, given = computation(frame, node, memo)
    caching.take_arguments(code, use, {"(key)": key})
    lent = caching.take_arguments(code, use, given)
    computed = partial(caching.worked_out, code, use, given, lent, compute)
    return caching.held_or(code, memo.earlier, lambda: key, computed) if memo.earlier else computed()


def earlier_entries(table: dict[Any, Any], node: Memoized) -> dict[Any, Any]:
    return {key: value for key, value in table.items() if value is not None or not node.none_is_missing}


def lazy_attribute(frame: Frame, node: Memoized, owner: Value, name: str) -> Value:
    """The attribute of an object that cannot change, or if that is None, what Python would put there."""
    code, variable = frame.code, (owner.cls, name)
    if not attributes.is_plain_and_older(owner, name):
        raise Unsupported("a lazy attribute of an object that may be new")

    def computed() -> Value:
        memo = code.inference.once((variable, "memo"), lambda: Memo(attribute=variable))
        code.unit.hidden_names.add(name)
        use, compute, given = computation(frame, node, memo)
        if owner.constant is not UNKNOWN:
            return caching.worked_out(code, use, given, set(), compute)
        return caching.shared(code, lambda: compute.type.call(code, compute, [], given))  # type: ignore[arg-type]

    held = attributes.as_it_is(
        code, owner, name, lambda found: found, lambda _: code.throw(AttributeError), True
    )
    return cases(code, held, lambda case: computed() if case.cls is NoneType else case)


def computation(frame: Frame, node: Memoized, memo: Memo) -> tuple[Use, Value, dict[int | str, Value]]:
    """The memo's use, the function that a miss calls, and its arguments. Other inputs must be constant."""
    try:
        inputs = {name.id: expressions.passed(frame, name) for name in node.inputs}
    except Unreachable:
        raise Unsupported("a memo whose results may depend on a variable that is not set") from None
    fixed = {name: value for name, value in inputs.items() if name not in node.determined}
    for name, value in fixed.items():
        if value.constant is UNKNOWN:
            raise Unsupported(f"a memo whose results may depend on {name}, which is not in its key")
    unit, purpose = frame.code.unit, (node, frame.function, [value.type for value in fixed.values()])
    use, first_purpose = unit.memos.setdefault(memo, (Use(memo, frame.code.place), purpose))
    if purpose != first_purpose:
        raise Unsupported("a memo whose results may depend on more than its key")
    compute = calls.Closure(node.compute, Signature([], 0, [*inputs], None, None, fixed), frame.function)
    return use, Value(compute), {name: value for name, value in inputs.items() if name not in fixed}
