"""Stand-ins for the built-ins that read a generator at once, where Python passes them a decorated one.

Each runs the generator just as far as the built-in would. It gives some items, from which the built-in
then makes the very same result.
"""

from itertools import islice
from typing import Any

from ..context import Context
from ..types.base import Value, primitive
from ..types.iterators import GENERATOR_RETURNS
from ..types.known import ATOMS, FROZEN, known
from .inspection import is_exactly


def read(reader: Any, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    items = function(*arguments, **keywords)
    if reader is next:
        first = list(islice(items, 1))
        assert first or not any_generator_returns()  # the value would be in the StopIteration
        return first
    if reader is max or reader is min:
        return [reader(items)]
    if reader is len:
        return range(sum(1 for _ in items))
    if reader is sum:
        total = sum(items)
        assert is_exactly(total, int, float)
        return [total]
    if reader is set or reader is frozenset:
        return list(dict.fromkeys(frozen(item) for item in items))
    return list(items)


@primitive()
def any_generator_returns(code: Context, /) -> Value:
    return known(code.inference.holds(GENERATOR_RETURNS))


@primitive()
def frozen(code: Context, item: Value, /) -> Value:
    """The item, if hashing it a second time runs none of the user's code."""
    for typ in item.type.general(code.constants).within:
        if len(typ.members) == 1 and typ.cls not in ATOMS | FROZEN:
            typ.refuse("a set that Python makes of a generator, with {}")
    return item
