"""How wide the fields of a row are. They begin with no bits, and grow when something does not fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...compiler.types.base import Type
from ...compiler.types.integers import INT
from ...problem import Problem

SPARE_BITS = 4


def widths_of(fields: Iterable[Sequence[int]]) -> NDArray[np.uint64]:
    """The table of each field's least value, mask and width, which compiled code reads."""
    rows = [(-(1 << bits >> 1) * signed % 2**64, (1 << bits) - 1, bits) for bits, signed in fields]
    return np.array([*rows, (0, 0, 0)], np.uint64)


@dataclass(frozen=True)
class Layout:
    """The layout of a row: the number of bits in each field, and whether the field may be negative.

    The state's fields come first, and then the key's.
    """

    state: Type
    key: Type | None
    """The type of the key, or None if the state is its own key."""
    fields: tuple[tuple[int, bool], ...]
    key_words: int
    state_words: int

    @staticmethod
    def least(problem: Problem, types: dict[str, Type]) -> "Layout":
        """The narrowest layout for a program that has these types."""
        state = types["state"]
        if not problem.key and state.is_own_key:
            return Layout(state, None, ((0, False),) * state.fields, 1, 0)
        key = types.get("packed key", INT)
        return Layout(state, key, ((0, False),) * (state.fields + key.fields), 1, 1)

    @property
    def row_words(self) -> int:
        return self.key_words + self.state_words

    @cached_property
    def widths(self) -> NDArray[np.uint64]:
        return widths_of(self.fields)

    def with_longer(self, is_key: bool) -> "Layout":
        name = "key_words" if is_key else "state_words"
        return replace(self, **{name: getattr(self, name) * 9 // 8 + 1})

    def with_room_for(self, field: int, number: int) -> "Layout":
        """Widen a field for a number. Each change repacks every state, so add spare bits if they fit."""
        bits, was_signed = self.fields[field]
        signed = was_signed or number < 0
        bits = max(bits - was_signed, max(number, ~number).bit_length()) + signed
        is_fixed = all(typ.is_flat for whole in (self.state, self.key or self.state) for typ in whole.within)
        free = 63 - bits - sum(other for at, (other, _) in enumerate(self.fields) if at != field)
        bits += min(SPARE_BITS, free // (2 * len(self.fields))) if is_fixed and free > 0 else 0
        return replace(self, fields=(*self.fields[:field], (bits, signed), *self.fields[field + 1 :]))
