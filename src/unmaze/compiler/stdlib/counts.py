"""`itertools.count` of integers in a whole call, where it may come from Python or go back to it.

One that is stored is an instance, whose `CONTENTS` is a list: its first number, its step, and how many
numbers compiled code has taken.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any

from ..context import Context
from ..types import instances, iterators
from ..types.base import Primitive, Value, in_whole_calls, primitive
from ..types.known import known
from ..types.objects import CONTENTS
from ..types.references import Reference
from ..types.tuples import record
from .itertools import count_from, steps


@in_whole_calls(count)
@Primitive
def new(code: Context, start: Value = known(0), step: Value = known(1)) -> Value:
    if not start.cls is step.cls is int:
        return code.call(count_from, start, step)
    numbers = iterators.Iterator(code, lambda add: code.call(steps, start, step).each(code, add), count)
    if not code.inference.holds(numbers.is_kept):
        return Value(numbers)
    counter = instances.new(code, count)
    Reference.of(count).assign(code, counter, CONTENTS, code.call(list, record([start, step, known(0)])))
    return counter


@primitive()
def contents(code: Context, counter: Value, /) -> Value:
    if counter.type != Reference.of(count):
        counter.type.refuse("a method of {}")
    return counter.type.field(code, counter, CONTENTS) or code.fail()


@in_whole_calls(count.__next__)
def advance(counter: Any, /) -> Any:
    state = contents(counter)
    first, step, taken = state
    state[2] = taken + 1
    return first + step * taken


def numbers_of(counter: Any) -> Iterator[int]:
    while True:
        yield advance(counter)
