"""`operator.itemgetter` and `operator.attrgetter`."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce

from ..context import Context
from ..types.base import Primitive, Unsupported, Value, primitive
from ..types.functions import Bound
from ..types.known import known
from ..types.tuples import record


def getter(get: Callable[[Context, Value, Value], Value], keys: Sequence[Value]) -> Value:
    def apply(code: Context, owner: Value, /) -> Value:
        parts = [get(code, owner, key) for key in keys]
        return record(parts) if len(parts) > 1 else parts[0]

    return Value(Bound(known(Primitive(apply)), []))


@primitive(operator.itemgetter)
def item_getter(code: Context, key: Value, /, *more: Value) -> Value:
    return getter(lambda code, owner, key: code.call(operator.getitem, owner, key), [key, *more])


@primitive(operator.attrgetter)
def attribute_getter(code: Context, name: Value, /, *more: Value) -> Value:
    from ..frontend.attributes import attribute

    def get(code: Context, owner: Value, path: Value) -> Value:
        return reduce(partial(attribute, code), path.constant.split("."), owner)

    if any(type(path.constant) is not str for path in (name, *more)):
        raise Unsupported("attrgetter with a name that is not a constant")
    return getter(get, [name, *more])
