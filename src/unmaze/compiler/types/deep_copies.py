"""Deep copies of values, for the memory that outlasts a node."""

from functools import partial

from ..context import Context
from .base import NOTHING, Nothing, Scalar, Value, split
from .bit_sets import BitSet
from .foreign import MATCH, Foreign
from .instances import IDENTITY, Attributes, Instance
from .lists import List
from .spans import allocated
from .strings import Str
from .tables import HashTable
from .tuples import Array, Record
from .unions import Union, convert, select

COPYABLE = Scalar | Nothing | Foreign | Union | Record | Array | Str | List | Instance | Attributes


def can_be_kept(code: Context, *values: Value) -> bool:
    """Whether `deep_copy` can copy all these values."""
    types = (typ for value in values for typ in value.type.general(code.constants).within)
    return all(isinstance(t, HashTable) or (isinstance(t, COPYABLE) and not t.is_shuffled) for t in types)


def deep_copy(code: Context, value: Value) -> Value:
    typ = value.type
    if isinstance(typ, Scalar) or typ == NOTHING:
        return value
    if isinstance(typ, Foreign):
        return typ.copy(code, value)
    if typ == MATCH:
        return Value(typ, deep_copy(code, Value(MATCH.contents, value.words)).words)
    if isinstance(typ, Union):
        return select(code, value, lambda case: convert(code, deep_copy(code, case), typ))
    if isinstance(typ, Record):
        return Value(typ, [word for part in split(value) for word in deep_copy(code, part).words])
    if isinstance(typ, Array | Str | List):
        items = typ.view(code, value)
        copies = allocated(code, items.item, items.length)
        with code.counting(items.length) as index:
            copies.set(code, index, deep_copy(code, items.get(code, index)))
        return typ.around(code, copies) if isinstance(typ, List) else Value(typ, copies[1:])
    if isinstance(typ, Instance):
        copy = typ.blank(code, code.read(value.word, IDENTITY))
        typ.present(code, value, lambda name, own: typ.put(code, copy, name, deep_copy(code, own)))
        return copy
    if isinstance(typ, BitSet):
        return Value(typ, typ.copy_of(code, value).words)
    if isinstance(typ, HashTable):
        table = typ.empty(code)
        typ.reserve(code, table, value.length(code) + 1)
        typ.append_all(code, table, value, partial(deep_copy, code))
        return table
    typ.refuse("{} that a cache would keep")
