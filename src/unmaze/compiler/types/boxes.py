"""Tuples, lists and dicts that nest without bound in a whole call, such as `path = (move, path)` or a trie.

The type of such a value would grow in every pass. So an expression whose value may hold an earlier one is
*boxed*. The type of a box is nominal, like an instance's: all boxes of a kind share one type of contents.
A boxed tuple is the address of the tuple's words. A boxed list or dict has its usual word.
"""

from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..assumptions import AssumptionFailed
from ..context import Context
from ..ir import Place, Word
from .base import Type, Unsupported, Value, join, load, store
from .mutable import Mutable
from .tuples import is_named_tuple
from .unions import Alternatives, convert

FOUND_IN = "the pass that found new boxes"
CHANGEABLE = list, dict, defaultdict


@dataclass(frozen=True)
class Boxed(Alternatives):
    """Its one alternative is its contents."""

    kind: Any
    arity: int
    """The class of the contents, and the number of their type's parts."""
    is_boxed = True
    is_data = may_be_none = False

    @property
    def name(self) -> str:
        return f"nested {self.kind.__name__}"

    def contents(self, code: Context) -> Type:
        return code.inference.recall(self) or code.fail()

    def unboxed(self, code: Context, value: Value) -> Value:
        typ = self.contents(code)
        return Value(typ, value.words) if self.kind in CHANGEABLE else load(code, typ, value.word)

    def box(self, code: Context, contents: Value) -> Value:
        contents = convert(code, contents, code.inference.widen(self, contents.type))
        if self.kind in CHANGEABLE:
            return Value(self, contents.words)
        store(code, contents, address := code.allocate(contents.type.size))
        return Value(self, [address])

    def alternatives(self, code: Context, value: Value) -> list[tuple[Word, Value]]:
        return [(code.test(True), self.unboxed(code, value))]

    def digest(self, code: Context, value: Value) -> Word:
        from ..stdlib.nested import digest_of_box

        return digest_of_box(code, value)

    def key(self, code: Context, value: Value) -> Value:
        return Type.key(self, code, value)


def boxed_if_growing(code: Context, value: Value) -> Value:
    """The value that the present expression has just made, in a box if its type would grow without end."""
    if not (code.is_whole_call and code.place.file):
        return value
    if value.cls not in (tuple, *CHANGEABLE) and not is_named_tuple(value.cls):
        return value
    inference = code.inference
    if inference.memo.get(FOUND_IN, code.unit) is not code.unit:  # the deep types must be forgotten
        raise AssumptionFailed("a value that nests deeper and deeper")
    if (site := position_of(code.place)) not in inference.assumptions.boxed:
        if not holds_its_like(code, value.type):
            return value
        inference.assumptions.boxed.add(site)
        inference.memo[FOUND_IN], inference.stale = code.unit, True
    return Boxed(value.cls, len(value.type.general(code.constants).parts)).box(code, value)


def position_of(place: Place) -> Hashable:
    return place.file, *(getattr(place.node, name, 0) for name in place.node._attributes)


def box_if_within_itself(code: Context, typ: Mutable, item: Type) -> None:
    """Start again with boxes, if such an item may hold a container that was made where its own was."""
    inner = (origin for part in item.within for origin in getattr(part, "origins", ()))
    places = [origin[0] for origin in typ.origins.intersection(inner) if type(origin) is tuple]
    sites = {position_of(place.in_a_file) for place in places if isinstance(place, Place)}
    if not sites <= code.inference.assumptions.boxed:
        code.inference.assumptions.boxed |= sites
        raise AssumptionFailed("a value that nests deeper and deeper")


def holds_its_like(code: Context, typ: Type) -> bool:
    """Whether a value that the present expression makes may hold one that it has made before."""
    if isinstance(typ, Mutable):
        return any(typ.origins & getattr(inner, "origins", set()) for inner in typ.within[1:])
    before = code.inference.memo.get(made := (code.place, typ.cls, "has made"))
    code.inference.memo[made] = typ
    if not before or typ.depth <= before.depth:
        return False
    with suppress(Unsupported):
        before = before.general(code.constants)
        return any(inner.cls is typ.cls and join(inner, before) == inner for inner in typ.within[1:])
    return False
