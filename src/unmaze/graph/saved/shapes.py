"""Rows of bits, read by Python alone.

A *shape* says what a row holds. Checkpoints store shapes, so each name in a shape must keep its meaning: a
type that comes to be packed in another way needs a new name.

From the lowest bit up, a row has a 1 bit and then its fields. A `form` has a `shape`, and gives the width and
signedness of each of its `fields`. A signed number has half of its range added. A shape's own fields, which
this table lists, come before those of its parts.

    ["none"]                            no fields
    ["nothing"]                         no fields; this is the item of an always empty collection
    ["int", words]                      each word, the lowest first
    ["bool"]                            0 or 1
    ["char"]                            a code point
    ["float"]                           the bits of a double
    ["complex"]                         two doubles, each with its bytes reversed
    ["symbol", texts]                   an index into `texts`, or `~c` for the character `c`
    ["named", names]                    an index into `names`
    ["union", shape, ...]               the index of the shape that follows
    ["record", name or null, shape, ...]
                                        no fields; this is a named or plain tuple
    ["object", name, has_gaps, [[attribute, shape], ...], order]
                                        one field that is never stored, and a bit for each missing
                                        attribute, which is stored only if `has_gaps`
    ["tuple", shape]                    the length; all items share the fields that follow

The shapes `list`, `deque`, `set`, `frozenset` and `str` are like `tuple`, and so is `dict`, whose items are
pairs. `order` lists the attributes as `vars` does, unless the object has an attribute `(order)`. Older files
lack `order`.
"""

import struct
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from .names import Names

Shape: TypeAlias = list[Any]
Read: TypeAlias = Callable[[], Any]

COLLECTIONS: dict[str, Any] = {
    "tuple": tuple,
    "list": list,
    "deque": deque,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "str": "".join,
}


class Decoder:
    """Turns rows of one shape into Python states."""

    def __init__(self, shape: Shape, fields: list[list[Any]], names: Names) -> None:
        self.fields, self.names, self.bits = iter(fields), names, 0
        self.read = self.reader(shape)

    def states(self, data: bytes, row_bytes: int) -> Iterator[Any]:
        for first in range(0, len(data), row_bytes):
            self.bits = int.from_bytes(data[first : first + row_bytes], "little") >> 1
            yield self.read()

    def field(self) -> Callable[[], int]:
        width, is_signed = next(self.fields)
        low, mask = -(1 << width >> 1) * is_signed, (1 << width) - 1

        def read() -> int:
            number, self.bits = self.bits & mask, self.bits >> width
            return number + low  # type: ignore[no-any-return]

        return read

    def reader(self, shape: Shape) -> Read:
        """Make a function that reads one value. A shape takes its own fields, then those of its parts."""
        match shape:
            case ["none" | "nothing"]:
                return lambda: None
            case ["int", 1]:
                return self.field()
            case ["int", size]:
                *low, top = [self.field() for _ in range(size)]
                return lambda: (
                    sum(w() % 2**64 << 64 * at for at, w in enumerate(low)) + (top() << 64 * len(low))
                )
            case ["bool" | "char" | "float" as word]:
                number, meaning = self.field(), {"bool": bool, "char": chr, "float": as_float}[word]
                return lambda: meaning(number())  # type: ignore[operator]
            case ["complex"]:
                real, imaginary = self.field(), self.field()
                return lambda: complex(as_float(real(), ">"), as_float(imaginary(), ">"))
            case ["symbol", texts]:
                number = self.field()
                return lambda: texts[at] if (at := number()) >= 0 else chr(~at)
            case ["named", names]:
                number = self.field()
                return lambda: self.names[names[number()]]
            case ["union", *shapes]:
                tag, cases = self.field(), [*map(self.reader, shapes)]
                return lambda: cases[tag()]()
            case ["record", name, *shapes]:
                cls, items = self.names[name] if name else tuple, [*map(self.reader, shapes)]
                return lambda: tuple.__new__(cls, [item() for item in items])
            case ["object", name, has_gaps, attributes, *order]:
                return self.object_reader(self.names[name], has_gaps, attributes, *order)
            case [word, inner] if word in COLLECTIONS:
                length, item, collect = self.field(), self.reader(inner), COLLECTIONS[word]
                return lambda: collect([item() for _ in range(length())])
        raise ValueError(shape)

    def object_reader(self, cls: Any, has_gaps: bool, attributes: list[Any], order: Any = None) -> Read:
        from ...compiler.types.instances import assembled

        _, gaps = self.field(), self.field()
        parts = [(name, self.reader(shape)) for name, shape in attributes]

        def read() -> Any:
            missing = gaps() if has_gaps else 0
            return assembled(
                cls, {name: part() for at, (name, part) in enumerate(parts) if ~missing >> at & 1}, order
            )

        return read


def as_float(word: int, order: str = "<") -> float:
    return struct.unpack("<d", struct.pack(order + "q", word))[0]  # type: ignore[no-any-return]
