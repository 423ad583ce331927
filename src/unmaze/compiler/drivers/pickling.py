"""States leave compiled code as pickle opcodes, since `pickle` makes objects faster than Python can.

The bytes never leave the process. A class or a function is written as its number in `makers`.
"""

import io
import pickle
from functools import partial
from typing import Any

from ..context import Context, Doubt
from ..kinds import BOOL, INT, MIXED, NONE, Maybe, Record, python_type
from ..machine import Word
from ..operations.integers import fits
from ..operations.values import Value, fields, load, unwrapped, view

TEXT = partial(str, encoding="utf-32-le", errors="surrogatepass")


class Pickler:
    def __init__(self, code: Context, makers: list[Any]) -> None:
        self.code, self.makers = code, makers
        self.cursor = code.cell(code.register("output").load())
        self.end = code.register("output_end").load()

    def put(self, *pieces: bytes | Word) -> None:
        code = self.code
        words = [
            p if isinstance(p, Word) else code.word(int.from_bytes(p, "little"), 8 * len(p)) for p in pieces
        ]
        code.guard(self.cursor.value + sum(word.bits // 8 for word in words) <= self.end, Doubt.ROOM)
        for word in words:
            self.cursor.value.store(word)
            self.cursor.value += word.bits // 8

    def maker(self, maker: Any) -> None:
        self.makers.append(maker)
        self.put(pickle.BININT + (len(self.makers) - 1).to_bytes(4, "little") + pickle.BINPERSID)

    def either(self, test: Word, yes: Value, no: Value) -> None:
        with self.code.block() as end:
            with self.code.when(test):
                self.dump(yes)
                self.code.jump(end)
            self.dump(no)

    def dump(self, value: Value) -> None:
        code, kind = self.code, value.kind
        if kind == NONE:
            self.put(pickle.NONE)
        elif kind == BOOL:
            self.put(value.word.differs(0).choose(pickle.NEWTRUE[0], pickle.NEWFALSE[0]).resized(8))
        elif kind == INT:
            with code.block() as end:
                with code.when(fits(value.word, 32)):
                    self.put(pickle.BININT, value.word.resized(32))
                    code.jump(end)
                self.put(pickle.LONG1 + bytes([code.bits // 8]), value.word)
        elif kind == MIXED:
            self.either(value.words[1].differs(0), Value(BOOL, [value.word]), Value(INT, [value.word]))
        elif isinstance(kind, Maybe):
            self.either(value.word.differs(0), unwrapped(value), Value(NONE))
        elif isinstance(kind, Record):
            if kind.type is not tuple:
                self.maker(kind.type)
            self.put(pickle.MARK)
            for item in fields(value):
                self.dump(item)
            self.put(pickle.TUPLE + pickle.REDUCE * (kind.type is not tuple))
        else:
            self.dump_sequence(value)

    def dump_sequence(self, value: Value) -> None:
        cls, (kind, address, length) = python_type(value.kind), view(self.code, value)
        if cls is str:
            self.maker(TEXT)
        self.put(*([pickle.BINBYTES, (length * 4).resized(32)] if cls is str else [pickle.MARK]))
        with self.code.counting(length) as index:
            item = load(self.code, kind, address, index)
            if cls is str:
                self.put(item.word.resized(32))
            else:
                self.dump(item)
        self.put({str: pickle.TUPLE1 + pickle.REDUCE, tuple: pickle.TUPLE, list: pickle.LIST}[cls])


class Unpickler(pickle.Unpickler):
    def __init__(self, states: bytes, makers: list[Any]) -> None:
        """`load()` gives a list of the states."""
        super().__init__(io.BytesIO(pickle.MARK + states + pickle.LIST + pickle.STOP))
        self.makers = makers

    def persistent_load(self, number: int) -> Any:
        return self.makers[number]
