"""The compiled functions that move values between Python and compiled code."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..context import Context
from ..ir import Word
from ..types.base import Type, Value
from ..types.tables import HashTable
from ..unit import Unit
from .pickling import Pickler


class Transfer(ctypes.Structure):
    """The registers of these functions."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in ["arena", "arena_end", "output", "output_end", "addresses", "count"]
    ]


@contextmanager
def each_address(code: Context) -> Iterator[Word]:
    addresses, top = code.register("addresses").load(), code.top.value
    with code.counting(code.register("count").load()) as at:
        code.top.value = top
        yield (addresses + at * 8).load()


def dumping(unit: Unit, name: str, value_at: Callable[[Context, Word], Value]) -> None:
    """Write a function for `transfer`, that pickles the value at each address."""
    code = Context(unit, name, Transfer)
    pickler = Pickler(code)
    with code.body(), each_address(code) as address:
        code.fuel.value = 1 << 62
        pickler.dump(value_at(code, address))
    code.register("output").store(pickler.cursor.value)
    code.leave()


def written_indexers(unit: Unit) -> dict[Type, str]:
    """Write a function to fill the slots of each layout of table, and give their names."""
    named = [typ for name, typ in unit.inference.types.items() if isinstance(name, str)]
    tables = [inner for typ in named for inner in typ.within if isinstance(inner, HashTable)]
    indexers: dict[Type, str] = {}
    for typ in tables + [typ for typ, _ in unit.inference.constants.unindexed]:
        if typ.layout not in indexers:
            indexers[typ.layout] = f"index{len(indexers)}"
            code = Context(unit, indexers[typ.layout], Transfer)
            with code.body(), each_address(code) as header:
                typ.given().index(code, header)  # type: ignore[attr-defined]
            code.leave()
    return indexers
