"""The tables of Python's own sets, read and written through `ctypes`.

The order of a set depends on its history, which its table holds: the size, the slot of each member, the
*dummies* that removed members have left, and the *finger*, where `pop` begins to look. No method shows those.
Nothing here hashes or compares a member, so none of the user's code runs.
"""

import ctypes
import sys
import sysconfig
from functools import cache
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ..types.base import Unsupported

LEAST_SLOTS = 8
EMPTY, DUMMY = 0, -(1 << 63)
"""The *tags* of slots without a member. That of a member is the complement of its hash, which is never -1."""
KNOWN_ORDERS = 898465892
"""What `sample_orders` gives, in each version of Python whose sets compiled code imitates."""


class Table(NamedTuple):
    members: list[Any]
    """The members, in the order of their slots."""
    tags: NDArray[np.int64]
    finger: int


class SetObject(ctypes.Structure):
    """The fields of CPython's `PySetObject`, after the header that every object has."""

    _fields_ = [
        *((name, ctypes.c_int64) for name in ["fill", "used", "mask", "table", "hash", "finger"]),
        ("small_table", ctypes.c_int64 * (2 * LEAST_SLOTS)),
    ]


def fields_of(members: object) -> SetObject:
    return SetObject.from_address(id(members) + object.__basicsize__)


def table_of(members: Any) -> Table:
    """The table of a set or a frozenset, which may be an instance of a subclass."""
    require_known_sets()
    return read(members)


def read(members: Any) -> Table:
    fields, listed = fields_of(members), [*(set if isinstance(members, set) else frozenset).__iter__(members)]
    table = ctypes.POINTER(ctypes.c_char).from_buffer(fields, SetObject.table.offset)
    raw: Any = table[: 16 * (fields.mask + 1)]  # a call would let another thread free the table first
    slots = np.frombuffer(raw, np.int64)
    keys, hashes = slots[::2], slots[1::2]
    tags = np.where(keys == 0, EMPTY, np.where(hashes == -1, DUMMY, ~hashes))
    if keys[tags << 1 != 0].tolist() != [*map(id, listed)]:
        raise Unsupported("a set that changes while it is read, or whose member has the largest hash")
    return Table(listed, tags, fields.finger)


def restore(target: Any, members: list[Any], tags: Any, finger: int) -> Any:
    """Give this table to a set, or to a frozenset from `blank`, and return that. `tags` is any buffer."""
    tags, owned = np.frombuffer(tags, np.int64), [*members]
    slots, is_member = np.zeros((len(tags), 2), np.int64), tags << 1 != 0
    slots[tags == DUMMY] = address_of_dummy(), -1
    slots[is_member, 0], slots[is_member, 1] = np.fromiter(map(id, owned), np.int64), ~tags[is_member]
    new = SetObject(int(np.count_nonzero(tags)), len(owned), len(tags) - 1, 0, -1, finger)
    if len(tags) == LEAST_SLOTS:
        new.table = ctypes.addressof(fields_of(target)) + SetObject.small_table.offset
        ctypes.memmove(new.small_table, slots.tobytes(), slots.nbytes)
    elif table := allocator()(slots.nbytes):
        new.table = ctypes.memmove(table, slots.ctypes.data, slots.nbytes)
    else:
        raise MemoryError
    if isinstance(target, set):
        set.clear(target)
    length = ctypes.c_ssize_t.from_address(id(owned) + object.__basicsize__)
    fields, raw = (memoryview(each).cast("B") for each in (fields_of(target), new))
    # The set takes over the list's references. No thread or signal can interrupt a line that calls nothing.
    length.value, fields[:] = 0, raw
    return target


def blank(cls: type) -> Any:
    """A new set or frozenset, for `restore`. Python may share an empty frozenset, so this has a member."""
    return set() if cls is set else frozenset([blank])


def rebuilt(cls: type, members: list[Any], tags: Any, finger: int) -> Any:
    return restore(blank(cls), members, tags, finger)


@cache
def allocator() -> Any:
    return ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(("PyMem_Malloc", ctypes.pythonapi))


@cache
def address_of_dummy() -> int:
    (emptied := {0}).remove(0)
    return int(fields_of(emptied).small_table[0])


def require_known_sets() -> None:
    if not are_sets_known():
        raise Unsupported("a set, in this build of Python")


@cache
def are_sets_known() -> bool:
    """Whether this Python lays its sets out, and fills them, as compiled code assumes."""
    size = object.__basicsize__ + ctypes.sizeof(SetObject) + 8
    is_usual = sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
    if not (is_usual and set.__basicsize__ == size and sample_orders() == KNOWN_ORDERS):
        return False
    (sample := {1, 2, 11}).pop()
    fields = fields_of(sample)
    own_table = ctypes.addressof(fields) + SetObject.small_table.offset
    return (fields.fill, fields.used, fields.mask, fields.table, fields.finger) == (3, 2, 7, own_table, 2)


def sample_orders() -> int:
    """A checksum of the orders that each operation gives, on sets of several sizes."""
    seen, kept = list[Any](), set[int]()
    for count in 3, 5, 9, 20, 45:
        numbers = [at * at * 37 % 1009 - 99 for at in range(count)]
        a, b, table = set(numbers), {n * 8 for n in numbers[::3]} | {*numbers[::2]}, dict.fromkeys(numbers)
        kept.update(numbers)
        kept -= b
        kept ^= {kept.pop(), count}
        kept |= {*numbers[:2]}
        keys, few = table.keys(), {numbers[1]}
        results = [a | b, a & b, b & a, a - b, a - few, a ^ b, kept, kept.copy(), set(table), a & a, a | a]
        results += [a.intersection(numbers[::-1]), b.difference(numbers), b.difference(table), keys & b]
        results += [keys | b, keys - b, keys ^ b, b.symmetric_difference(numbers), b.union(table)]
        seen += map(list, [*results, frozenset({n for n in numbers}), frozenset({*numbers, 0})])  # noqa: C416
    return crc32(str(seen).encode())
