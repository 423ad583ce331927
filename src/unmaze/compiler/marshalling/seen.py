"""Finds the shared parts of a value, by recording the address of each part that compiled code visits."""

from ..context import Context
from ..ir import Reason, Word
from ..whole_call import SCRATCH_BYTES

SHARE_BITS = 3
"""The list takes an eighth of the free arena, so that it never has to move."""
SLOT_BITS = (SCRATCH_BYTES // 8).bit_length() - 1


class Seen:
    """A list of addresses. A new one is usually the highest so far, so the list is seldom searched."""

    def __init__(self, code: Context) -> None:
        self.code, self.start, self.is_used = code, code.gap(), False

    def open(self) -> None:
        """Set the list up on its first use, by inserting code at the point where it was created."""
        code, self.is_used = self.code, True
        with code.writing(self.start):
            if code.call_registers is not None:
                self.next = code.variable()
                return
            self.first = code.top.value
            self.end = code.top.value = self.first + ((code.arena_end - self.first >> SHARE_BITS) & -8)
            self.next, self.highest = code.variable(self.first), code.variable()

    def close(self) -> None:
        """Free the list, and all that has been allocated since it was set up."""
        if self.is_used and self.code.call_registers is None:
            self.code.top.value = self.first

    def note(self, address: Word, is_unique: Word) -> tuple[Word, Word]:
        """Add an address, and return the index of its first occurrence and the distance back to that.

        An address that is not unique may stand for many objects, and so always counts as new.
        """
        if not self.is_used:
            self.open()
        if self.code.call_registers is not None:
            return self.note_by_hash(address, is_unique)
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

    def note_by_hash(self, address: Word, is_unique: Word) -> tuple[Word, Word]:
        """As `note`, for addresses in a heap, which come in any order. The scratch memory holds a table.

            │ entries, each an address and its slot │ slots of 32 bits, each the index of an entry │

        The table is never cleared: a slot is in use only if its entry exists, and names it.
        """
        code, count, entries = self.code, self.next.value, self.code.runtime("scratch").load()
        code.guard(count < SCRATCH_BYTES // 32, Reason.ROOM)
        slot, found = (
            code.variable((address * 0x9E3779B97F4A7C15).shift_unsigned(64 - SLOT_BITS)),
            code.variable(),
        )
        with code.loop() as end, code.block() as again:
            place = entries + SCRATCH_BYTES // 2 + slot.value * 4
            found.value = index = place.load(32).resized(64)
            with code.when(
                (index < count) & (entries + index.at_most(count) * 16 + 8).load().equals(slot.value)
            ):
                code.jump_if(is_unique & (entries + index * 16).load().equals(address), end)
                with code.when(is_unique):
                    slot.value = slot.value + 1 & (1 << SLOT_BITS) - 1
                    code.jump(again)
            with code.when(is_unique):
                place.store(count.resized(32))
            found.value = count
            code.jump(end)
        (entries + count * 16).store(address)
        (entries + count * 16 + 8).store(is_unique.choose(slot.value, -1))
        self.next.value = count + 1
        return found.value, count - found.value
