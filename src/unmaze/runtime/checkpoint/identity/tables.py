"""The digest of a large table of plain data, made a level at a time so that all the loops run in C.

Each value gets a hash of 64 bits. A container's hash comes from the sum of its items' hashes, so the order of
a set or a dict does not count; the items of a sequence are first mixed with their indices.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .description import ATOMS, CONTAINERS, EMPTY_BY_DEFAULT, NotPlain, filled

Hashes: TypeAlias = NDArray[np.uint64]

DEEPEST = 6


class TableDigest:
    """The digest of one large table. `spend` is called with the number of items at each level."""

    def __init__(self, value: Any, spend: Callable[[int], None]) -> None:
        self.value, self.spend = value, spend
        self.orders: list[str] = []
        """Digests of the order of the table's dicts."""
        self.classes: set[type] = set()
        """The standard classes that the table refers to: `defaultdict` and its factories."""
        self.record: type | None = None
        """The class of the table's named tuples."""
        self.text = hex(self.hashes([value], 0)[0])

    def hashes(self, values: list[Any], depth: int) -> Hashes:
        if len(classes := {*map(type, values)}) == 1:
            return self.hashes_of_class(classes.pop(), values, depth)
        groups, found = defaultdict(list), np.zeros(len(values), np.uint64)
        for at, cls in enumerate(map(type, values)):
            groups[cls].append(at)
        for cls, indices in sorted(groups.items(), key=lambda group: group[0].__name__):
            found[indices] = self.hashes_of_class(cls, [values[at] for at in indices], depth)
        return found

    def hashes_of_class(self, cls: type, values: list[Any], depth: int) -> Hashes:
        if cls is int or cls in ATOMS:
            return mixed(atom_hashes(cls, values) + text_hashes([cls.__name__]))
        if self.record is None and is_record(cls):
            self.record = cls
        if depth > DEEPEST or not (cls in CONTAINERS or cls is self.record):
            raise NotPlain
        if issubclass(cls, tuple) and sum(map(len, values)) <= 4 * len(values):
            return self.container_hashes(cls, values, depth)
        places = [*map(id, values)]  # a container that appears several times is read once
        distinct = dict(zip(places, values))
        return spread(self.container_hashes(cls, [*distinct.values()], depth), distinct, places)

    def container_hashes(self, cls: type, values: list[Any], depth: int) -> Hashes:
        names = [cls.__name__]
        if cls is defaultdict:
            factories = [value.default_factory for value in values]
            if not all(factory in EMPTY_BY_DEFAULT for factory in factories):
                raise NotPlain
            self.classes |= {defaultdict, *factories}
            names, values = [f"default {factory.__name__}" for factory in factories], [*map(filled, values)]
        sizes = np.fromiter(map(len, values), np.int64)
        ends = np.cumsum(sizes)
        self.spend(int(ends[-1]))
        items = self.hashes([*chain.from_iterable(values)], depth + 1)
        if issubclass(cls, dict):
            self.orders.append(hashlib.sha256(items.astype("<u8").tobytes()).hexdigest())
            items = mixed(
                mixed(items) + self.hashes([*chain.from_iterable(map(dict.values, values))], depth + 1)
            )
        elif issubclass(cls, tuple | list):
            items = mixed(items + (np.arange(len(items)) - np.repeat(ends - sizes, sizes)).astype(np.uint64))
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(items, dtype=np.uint64)])
        return mixed(sums[ends] - sums[ends - sizes] + text_hashes(names))


def is_record(cls: Any) -> bool:
    """Whether a class is a named tuple with no other attributes, whose items are read in the usual way."""
    is_bare = issubclass(cls, tuple) and hasattr(cls, "_fields") and not cls.__dictoffset__
    return is_bare and cls.__iter__ is tuple.__iter__ and cls.__len__ is tuple.__len__


def atom_hashes(cls: type, values: list[Any]) -> Hashes:
    if cls in (int, float):
        with suppress(OverflowError):
            return mixed(np.fromiter(values, np.int64 if cls is int else np.float64).view(np.uint64))
    return text_hashes(values if cls is str else [*map(hex if cls is int else ascii, values)])


def text_hashes(texts: list[str]) -> Hashes:
    distinct = dict.fromkeys(texts)
    digests = (
        hashlib.blake2s(text.encode(errors="surrogatepass"), digest_size=8).digest() for text in distinct
    )
    return spread(np.frombuffer(b"".join(digests), "<u8"), distinct, texts)


def spread(hashes: Hashes, distinct: dict[Any, Any], keys: list[Any]) -> Hashes:
    """The hash for each key, given those of the distinct keys."""
    if len(distinct) == len(keys):
        return hashes
    numbers = dict(zip(distinct, range(len(distinct))))
    return hashes[np.fromiter(map(numbers.__getitem__, keys), np.int64)]


def mixed(words: Hashes) -> Hashes:
    """The output function of SplitMix64."""
    words = (words ^ words >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return words ^ words >> np.uint64(31)
