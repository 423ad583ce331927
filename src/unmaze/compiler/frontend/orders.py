"""A loop over a few members of a set, whose iterations do not plainly commute, is run in every order.

The call around it is made again and again, and must give the same result in each of these *order runs*. Run
n picks each next item by a digit of n, whose base is the number of items that are left.
"""

from collections.abc import Callable, Iterable
from dataclasses import is_dataclass

from ..context import Context
from ..ir import OrderRun, Place, Reason, Variable, Word
from ..set_loops import UNKNOWN_ORDER
from ..types.base import Consumer, Transient, Type, Unsupported, Value
from ..types.comparisons import is_same
from ..types.instances import Instance
from ..types.spans import collect_in_any_order
from ..types.unions import convert

MOST_RUNS = 200


def call(code: Context, entry: Place, arguments: Iterable[Value], write: Callable[[], Value]) -> Value:
    """Write a call that reaches only its arguments and globals, in every order if a loop in it needs that."""
    if any(isinstance(typ, Transient) for value in arguments for typ in value.type.within):
        return write()
    loops, recursive_calls = len(code.unordered_loops), code.unit.recursive_calls
    is_repeated = entry in code.inference.assumptions.repeated_calls.values()
    result = in_every_order(code, write) if is_repeated else write()
    if code.unit.recursive_calls > recursive_calls:
        if is_repeated:
            raise Unsupported(f"recursion, and a loop over a set, {UNKNOWN_ORDER}")
    elif code.unordered_loops[loops:] and is_comparable(result.type.general(code.constants)):
        for loop in code.unordered_loops[loops:]:
            loop.repeatable_call = loop.repeatable_call or entry
    return result


def is_comparable(typ: Type) -> bool:
    """Whether equal values of this type can stand for each other, now and later."""
    return typ.is_own_key and not any(
        (inner.is_shuffled and inner.cls is not frozenset)
        or (isinstance(inner, Instance) and not is_frozen_dataclass(inner.cls))
        for inner in typ.within
    )


def is_frozen_dataclass(cls: type) -> bool:
    return is_dataclass(cls) and cls.__dataclass_params__.frozen  # type: ignore[attr-defined]


def in_every_order(code: Context, write: Callable[[], Value]) -> Value:
    run, runs, digits = code.variable(), code.variable(1), code.on_stack(2)
    with code.loop() as end:
        digits.store(run.value)
        (digits + 8).store(1)  # the product of the bases so far
        with code.in_order_run(OrderRun(code.top.value, digits)), code.handling(()):
            result = write()
        result = convert(code, result, result.type.general(code.constants))
        first = [Variable(code) for _ in result.words]
        with code.when(run.value > 0):
            if not is_comparable(result.type):
                code.deoptimize(Reason.ORDER)
            code.guard(
                is_same(code, Value(result.type, [cell.value for cell in first]), result), Reason.ORDER
            )
        for cell, word in zip(first, result.words):
            cell.value = word
        run.value, runs.value = run.value + 1, runs.value.at_least((digits + 8).load())
        code.jump_if(run.value >= runs.value, end)
    return Value(result.type, [cell.value for cell in first])


def in_this_order(code: Context, run: Callable[[Consumer], object], consume: Consumer, source: Word) -> None:
    """Write a loop over a set, in the order that the digits of the present run choose."""
    order_run, (items, _) = code.order_run, collect_in_any_order(code, run, "in every order")
    assert order_run and order_run.digits is not None
    with code.counting(items.length) as at:
        base, rest = items.length - at, order_run.digits.load()
        (order_run.digits + 8).store(runs := (order_run.digits + 8).load() * base)
        code.guard(runs <= MOST_RUNS, Reason.ORDER)
        order_run.digits.store(rest.quotient(base))
        chosen = at + rest.unsigned_remainder(base)
        item = items.get(code, chosen)
        items.set(code, chosen, items.get(code, at))
        with code.in_order_run(order_run._replace(sources=(*order_run.sources, source))):
            consume(item)
