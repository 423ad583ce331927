"""Hashes of keys that are the same in every process, as Python's own are not."""

import dataclasses
import zlib
from enum import Enum
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

from ...compiler.marshalling.arrays import address
from ...errors import InputError, NotCompiled, quoted
from ...runtime.checkpoint.identity.origins import is_standard
from ..saved.names import Names
from ..saved.packets import Integers
from ..space import Space, finished

if TYPE_CHECKING:
    from ..packed.space import PackedSpace

MIXER = np.uint64(0x9E3779B97F4A7C15)
CACHED = 1 << 13
"""The number of digests that are mixed at a time, so that they stay in the cache."""


def shards_of(digests: Integers, shards: int) -> Integers:
    homes = np.empty(len(digests), np.min_scalar_type(shards))
    for at in range(0, len(digests), CACHED):
        mixed = digests[at : at + CACHED].view(np.uint64) * MIXER
        homes[at : at + CACHED] = ((mixed ^ mixed >> 32) * MIXER >> 32) * shards >> 32
    return homes


def plain_digests(space: Space, numbers: Integers, names: Names) -> Integers:
    key = space.problem.key or (lambda state: state)
    return np.array([steady_hash(key(state), names) for state in space.states(numbers.tolist())], np.int64)


def steady_hash(value: Any, names: Names) -> int:
    """A hash that is the same in every process. Python's own is, for numbers and tuples and sets of them."""
    cls: Any = type(value)
    if cls is int or value is None:
        return hash(value or 0)
    if cls.__eq__ is tuple.__eq__ or cls.__eq__ is frozenset.__eq__:
        items = [steady_hash(item, names) for item in value]
        return hash(tuple(items) if isinstance(value, tuple) else frozenset(items))
    if cls.__eq__ is str.__eq__ or cls is bytes:
        return zlib.crc32(value if cls is bytes else str.encode(value, errors="surrogatepass"))
    if isinstance(value, Number) and (is_standard(cls) or isinstance(value, Enum | np.generic)):
        return hash(value + 0)  # type: ignore[operator]
    if cls.__eq__ is object.__eq__ and (name := names.of(value)):
        return steady_hash(name, names)
    if dataclasses.is_dataclass(value) and hasattr(cls.__eq__, "__code__") and is_standard(cls.__eq__):
        return steady_hash(
            tuple(getattr(value, f.name) for f in dataclasses.fields(value) if f.compare), names
        )
    raise InputError(
        f"workers cannot agree on where {quoted(value)} belongs: "
        "give the problem a key that is made of numbers, strings, tuples and frozensets"
    )


def packed_digests(space: "PackedSpace", numbers: Integers) -> Integers:
    from ..packed.expander import DIGEST, PAUSED

    digests, done = np.empty(len(numbers), np.int64), 0
    while done < len(numbers):
        workspace = space.store.workspace()
        status = workspace.search(DIGEST, range(done, len(numbers)), chosen=address(numbers))
        count = workspace.registers.count
        digests[done : done + count], done = workspace.hashes[:count], done + count
        if status != PAUSED and not finished(space.recover(status, workspace.registers)):
            raise NotCompiled(space.reason)
    return digests


def numbering(space: "PackedSpace", names: Names) -> dict[str, int]:
    """The numbers by which compiled code hashes some objects in keys. All workers must agree on them."""
    from ...compiler.types.ancestors import Ancestor
    from ...compiler.types.functions import Choice
    from ...compiler.types.instances import Instance
    from ...compiler.types.pooled import Pooled

    layout, found = space.store.layout, dict[str, int]()
    for typ in (layout.key or layout.state).within:
        if isinstance(typ, Pooled):
            things = typ.pool(space.store.program.constants).values
            if not all(spelt := [*map(names.of, things)]):
                raise NotCompiled(f"workers cannot share keys that hold objects of type {typ.name}")
            found[f"all of {typ.name}"] = zlib.crc32(ascii(spelt).encode())
        elif isinstance(typ, Choice):
            if any(known.value is hash for _, known in typ.options):
                raise NotCompiled("workers cannot share keys that need their class's own __hash__")
            found |= {getattr(known.value, "__qualname__", ""): number for number, known in typ.options}
        elif isinstance(typ, Ancestor | Instance) and getattr(typ, "is_equal_only_to_itself", True):
            raise NotCompiled("workers cannot share keys that are compared by identity")
    return found
