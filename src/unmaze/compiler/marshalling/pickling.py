"""States leave compiled code as pickle opcodes, since `pickle` makes objects faster than Python can.

The bytes never leave the process. A class or a function is written as its number in `Constants.objects`.
"""

import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..context import Context
from ..ir import Reason, Word
from ..types.base import Value
from .seen import Seen

BREAK = pickle.LIST + pickle.STOP + pickle.MARK
FIRST_SHARED = 2001
"""The first index in the pickle's memo for shared parts. Lower ones are for solutions and ancestors."""


class Pickler:
    """Writes the IR that pickles values. Given `bounds`, it writes a fragment, which cannot use the memo."""

    def __init__(self, code: Context, bounds: tuple[Word, Word] | None = None) -> None:
        start, self.end = bounds or (code.register("output").load(), code.register("output_end").load())
        self.code, self.cursor = code, code.variable(start)
        self.may_share = not bounds
        self.seen: Seen | None = None

    def dump(self, value: Value) -> None:
        """Pickle a value. Its mutable parts stay shared: with each other, and with Python's originals."""
        code, typ = self.code, value.type
        if self.may_share and not self.seen and any(inner.can_change for inner in typ.within[1:]):
            self.seen = seen = Seen(code)
            try:
                self.dump_part(value)
            finally:
                self.seen = None
            seen.close()
        else:
            self.dump_part(value)

    def dump_part(self, value: Value) -> None:
        code, typ = self.code, value.type
        if not typ.can_change:
            typ.dump(self, value)
            return
        owner, address = typ.owner_and_address(code, value)
        with code.block() as end:
            with code.when(owner < 0):
                self.put_item(code.constants.originals.values, ~owner)
                code.jump(end)
            if not self.seen:
                typ.dump(self, value)
                code.jump(end)
            index, distance = self.seen.note(address, owner.differs(0))
            with code.when(distance > 0):
                self.put(pickle.LONG_BINGET, (index + FIRST_SHARED).resized(32))
                code.jump(end)
            typ.dump(self, value)
            self.put(pickle.LONG_BINPUT, (index + FIRST_SHARED).resized(32))

    def put(self, *pieces: bytes | Word) -> None:
        code = self.code
        words = [
            p if isinstance(p, Word) else code.word(int.from_bytes(p, "little"), 8 * len(p)) for p in pieces
        ]
        code.guard(self.cursor.value + sum(word.bits // 8 for word in words) <= self.end, Reason.ROOM)
        for word in words:
            self.cursor.value.store(word)
            self.cursor.value += word.bits // 8

    def refer_to(self, thing: Any) -> None:
        self.refer_by(self.code.word(self.code.constants.objects.number(thing)))

    def refer_by(self, number: Word) -> None:
        self.put(pickle.BININT, number.resized(32), pickle.BINPERSID)

    def put_item(self, things: list[Any], index: Word) -> None:
        """Pickle a reference to an item of a Python list."""
        numbers = (self.code.constants.objects.number(thing) for thing in (list.__getitem__, things))
        call = b"".join(pickle.BININT + n.to_bytes(4, "little") + pickle.BINPERSID for n in numbers)
        self.put(call + pickle.BININT, index.resized(32), pickle.TUPLE2 + pickle.REDUCE)

    @contextmanager
    def calling(self, function: Any) -> Iterator[None]:
        """Pickle a call of a function. Its arguments are dumped within the `with` block."""
        self.refer_to(function)
        self.put(pickle.MARK)
        yield
        self.put(pickle.TUPLE + pickle.REDUCE)


class Unpickler(pickle.Unpickler):
    """Reads what a `Pickler` wrote. Each `load()` gives a list of the values up to the next `BREAK`."""

    def __init__(self, values: bytes, objects: list[Any]) -> None:
        self.objects = objects
        # Without a buffer that can `peek`, `pickle` would call `read` for every opcode.
        super().__init__(io.BufferedReader(io.BytesIO(pickle.MARK + values + BREAK)))

    @property
    def persistent_load(self) -> Callable[[int], Any]:
        return self.objects.__getitem__
