"""Finds the shared parts of a value, by recording the address of each part that compiled code visits."""

from ..context import Context
from ..ir import Reason, Word

SHARE_BITS = 3
"""The list takes an eighth of the free arena, so that it never has to move."""


class Seen:
    """A list of addresses. A new one is usually the highest so far, so the list is seldom searched."""

    def __init__(self, code: Context) -> None:
        self.code, self.start, self.is_used = code, code.gap(), False

    def open(self) -> None:
        """Set the list up on its first use, by inserting code at the point where it was created."""
        code, self.is_used = self.code, True
        with code.writing(self.start):
            self.first = code.top.value
            self.end = code.top.value = self.first + ((code.arena_end - self.first >> SHARE_BITS) & -8)
            self.next, self.highest = code.variable(self.first), code.variable()

    def close(self) -> None:
        """Free the list, and all that has been allocated since it was set up."""
        if self.is_used:
            self.code.top.value = self.first

    def note(self, address: Word, is_unique: Word) -> tuple[Word, Word]:
        """Add an address, and return the index of its first occurrence and the distance back to that.

        An address that is not unique may stand for many objects, and so always counts as new.
        """
        if not self.is_used:
            self.open()
        code, place, highest = self.code, self.next.value, self.highest.value
        code.guard(place < self.end, Reason.ROOM)
        place.store(address)
        self.next.value, found = place + 8, code.variable(place)
        with code.when(is_unique & (address <= highest)):
            code.spend_fuel(place - self.first >> 3)
            found.value = self.first
            with code.loop() as end:
                code.jump_if(found.value.load().equals(address), end)
                found.value += 8
        self.highest.value = highest.at_least(is_unique.choose(address, 0))
        return found.value - self.first >> 3, place - found.value >> 3
