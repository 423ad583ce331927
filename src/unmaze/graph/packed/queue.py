"""A priority queue on columns, in the subset that compiles. States with one estimate leave in batches.

    entries   a binary heap of (estimate, rank, a state's number or the complement of a bucket's place)
    buckets   │ count │ slot │ numbers… │ each is one cache line; `free` lists the buckets not in use
    recent    for each slot, the (estimate, tier) that last hashed to it, and the place of its bucket, or 0

An estimate that is not in `recent` gets an entry of its own, so costs that all differ waste no buckets.
"""

from collections.abc import Callable
from typing import Any

from ...compiler.marshalling.columns import Column
from ...problem import Cost

BUCKET, COUNT, SLOT, NUMBERS = 16, 0, 1, 2
SLOTS = 1 << 12
FAR = 63
"""The highest tier. Of equal estimates, the state with less still to pay (its tier) goes first.

Among states with this much or more to pay, the newest goes first, as an approximation.
"""


class BucketQueue:
    """The `Queue` of a packed space: a heap of buckets, each holding states with one estimate and tier."""

    def __init__(self, column: Callable[..., Column]) -> None:
        self.entries, self.recent = (column(length, False, (0, 0, 0)) for length in (0, SLOTS))
        self.buckets, self.free, self.serial = column(BUCKET), column(), column(1, False)
        self.buckets.burst = BUCKET

    def push(self, estimate: Cost, left: Cost, number: int) -> None:
        buckets, tier = self.buckets, int(left) if left < FAR else FAR
        spread = int(min(estimate, 1e15) * 1021) if isinstance(estimate, float) else estimate & SLOTS - 1
        slot = spread + 67 * tier & SLOTS - 1
        last_estimate, last_tier, place = self.recent[slot]
        if last_estimate != estimate or last_tier != tier:
            place = 0
        elif place and buckets[place + COUNT] < BUCKET - NUMBERS:
            buckets[place + NUMBERS + buckets[place + COUNT]] = number
            buckets[place + COUNT] += 1
            return
        else:
            place = self.new_bucket()
            buckets[place + COUNT], buckets[place + SLOT], buckets[place + NUMBERS] = 1, slot, number
        self.recent[slot] = estimate, tier, place
        self.serial[0] += 1
        rank = (tier << 50) + (self.serial[0] if tier < FAR else -self.serial[0])
        self.entries.append(entry := (estimate, rank, ~place if place else number))
        self.lift(entry, len(self.entries) - 1)

    def new_bucket(self) -> Any:
        if len(self.free):
            return self.free.pop()
        for _ in range(BUCKET):
            self.buckets.append(0)
        return len(self.buckets) - BUCKET

    def first(self, most: int) -> list[int]:
        """Some of the states with the least estimate."""
        place = ~self.entries[0][2]
        count = 1 if place < 0 else self.buckets[place + COUNT]
        return [
            ~place if place < 0 else self.buckets[place + NUMBERS + at]
            for at in range(max(count - most, 0), count)
        ]

    def pop(self, count: int) -> None:
        """Remove the `count` states that `first` returned."""
        buckets, place = self.buckets, ~self.entries[0][2]
        if place > 0:
            buckets[place + COUNT] -= count
            if buckets[place + COUNT]:
                return
            self.free.append(place)
            estimate, tier, open_place = self.recent[buckets[place + SLOT]]
            self.recent[buckets[place + SLOT]] = estimate, tier, 0 if open_place == place else open_place
        self.sink()

    def sink(self) -> None:
        """Remove the root. The gap sinks to a leaf, with no branch to predict, and the last entry rises."""
        entries, at = self.entries, 0
        last, size = entries.pop(), len(entries)
        while 2 * at + 2 < size:
            child = 2 * at + 1 + precedes(entries[2 * at + 2], entries[2 * at + 1])
            entries[at], at = entries[child], child
        if 2 * at + 1 < size:
            entries[at], at = entries[2 * at + 1], 2 * at + 1
        if size:
            self.lift(last, at)

    def lift(self, entry: Any, at: int) -> None:
        entries = self.entries
        while at and precedes(entry, entries[at - 1 >> 1]):
            entries[at], at = entries[at - 1 >> 1], at - 1 >> 1
        entries[at] = entry


def precedes(a: Any, b: Any) -> Any:
    return (a[0] < b[0]) | ((a[0] == b[0]) & (a[1] < b[1]))
