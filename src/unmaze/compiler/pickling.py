"""States leave compiled code as pickle opcodes, since `pickle` makes objects faster than Python can.

The bytes never leave the process. A class or a function is written as its number in a pool of objects.
"""

import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .context import Context, Why
from .kinds.base import Value
from .machine import Word

BREAK = pickle.LIST + pickle.STOP + pickle.MARK


class Pickler:
    def __init__(self, code: Context, bounds: tuple[Word, Word] | None = None) -> None:
        start, self.end = bounds or (code.register("output").load(), code.register("output_end").load())
        self.code, self.cursor = code, code.cell(start)

    def dump(self, value: Value) -> None:
        value.kind.dump(self, value)

    def put(self, *pieces: bytes | Word) -> None:
        code = self.code
        words = [
            p if isinstance(p, Word) else code.word(int.from_bytes(p, "little"), 8 * len(p)) for p in pieces
        ]
        code.guard(self.cursor.value + sum(word.bits // 8 for word in words) <= self.end, Why.ROOM)
        for word in words:
            self.cursor.value.store(word)
            self.cursor.value += word.bits // 8

    def refer_to(self, thing: Any) -> None:
        self.refer_by(self.code.word(self.code.constants.objects.number(thing)))

    def refer_by(self, number: Word) -> None:
        self.put(pickle.BININT, number.resized(32), pickle.BINPERSID)

    @contextmanager
    def calling(self, function: Any) -> Iterator[None]:
        """The result of a function, whose arguments are dumped within."""
        self.refer_to(function)
        self.put(pickle.MARK)
        yield
        self.put(pickle.TUPLE + pickle.REDUCE)


class Unpickler(pickle.Unpickler):
    def __init__(self, values: bytes, objects: list[Any]) -> None:
        """`load()` gives a list of the values, up to the next `BREAK`."""
        self.objects = objects
        # Of a file that cannot `peek`, `pickle` calls `read` for every opcode.
        super().__init__(io.BufferedReader(io.BytesIO(pickle.MARK + values + BREAK)))

    @property
    def persistent_load(self) -> Callable[[int], Any]:
        return self.objects.__getitem__
