"""Indexing NumPy's arrays. Integers and slices select a view. Arrays and masks *pick* items to copy."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from ..context import Context
from ..ir import Mutation, Word
from .base import Value, primitive, split
from .integers import integer
from .known import NONE, concrete, known
from .mutable import GIVEN
from .none import is_none
from .numpy_arrays import (
    NEW,
    Cursor,
    NumpyArray,
    array_type,
    axes,
    broadcast,
    common_lengths,
    count,
    in_step,
    is_position,
    lengths_of,
    strides_of,
)
from .numpy_scalars import NumpyScalar, convert_to
from .sequences import Slice, position
from .tuples import Record

PICKING = np.ndarray, list, tuple, range
FREEZES, ROUTINES_WRITE = "new arrays are frozen", "a routine changes an array"
OFFSETS = NumpyArray(NumpyScalar(np.int64), 1)

Axis: TypeAlias = tuple[Word, Word]
"""A length and a stride."""


class Selection(NamedTuple):
    """The items that an index selects."""

    offset: Word
    axes: list[Axis]
    picks: Cursor | None = None
    """For each item, a further offset. Along the axes that are picked, the array's own strides are 0."""

    @property
    def lengths(self) -> list[Word]:
        return [length for length, _ in self.axes]

    def each(self, code: Context, array: Value, others: list[Cursor], visit: Callable[..., object]) -> None:
        """Write a loop over the addresses of the items, in step with other arrays of the same shape."""
        cursors = [(array.word + self.offset, [stride for _, stride in self.axes]), *others]
        if self.axes:
            code.spend_fuel(reduce(Word.__mul__, self.lengths))
        if self.picks:
            in_step(
                code,
                self.lengths,
                [self.picks, *cursors],
                lambda pick, at, *rest: visit(at + pick.load(), *rest),
            )
        else:
            in_step(code, self.lengths, cursors, visit)


def parts_of(code: Context, array: Value, index: Value) -> list[Value]:
    """The parts of an index. Each list among them becomes an array."""
    parts, dimensions = [index], array_type(array).dimensions
    if issubclass(index.cls or object, tuple):
        if isinstance((index := concrete(code, index)).type, Record):
            parts = split(index)
        else:
            code.guard(index.length(code).equals(dimensions))
            parts = [code.call(tuple.__getitem__, index, known(at)) for at in range(dimensions)]
    for at, part in enumerate(parts):
        if part.cls in PICKING:
            with code.apart(at):
                parts[at] = concrete(code, code.call(np.asarray, part))
        elif not (isinstance(part.type, Slice) or is_position(part) or is_none(part)):
            part.type.refuse("{} as an index of a NumPy array")
    return parts


def selected(code: Context, array: Value, index: Value) -> Selection:
    parts, left = parts_of(code, array, index), axes(array)
    if sum(map(axes_taken, parts)) > len(left):
        code.fail()
    offset, kept, picks, places = code.word(0), list[Axis](), list[tuple[Value, Axis | None]](), set[int]()
    with code.handling(code.handlers if all(map(is_position, parts)) else ()):
        for part in parts:
            taken, left = left[: axes_taken(part)], left[axes_taken(part) :]
            if not taken:
                kept.append((code.word(1), code.word(8)))
                continue
            length, stride = taken[0]
            if isinstance(part.type, Slice):
                start, step, size = part.type.indices(code, length)
                kept.append((size, stride * step))
                offset += start * stride
                continue
            places.add(len(kept))
            if is_mask(part):
                picks.append((offsets_where(code, part, taken), None))
            elif part.cls is np.ndarray:
                picks.append((part, taken[0]))
            else:
                offset += position(code, part, length) * stride
        if not picks:
            return Selection(offset, kept + left)
        offsets = summed(code, picks)
    at, zero = places.pop() if len(places) == 1 else 0, code.word(0)  # picks that are apart come first
    before, after = kept[:at], kept[at:] + left
    strides = [zero] * len(before) + strides_of(offsets) + [zero] * len(after)
    return Selection(
        offset, before + [(n, zero) for n in lengths_of(offsets)] + after, (offsets.word, strides)
    )


def is_mask(part: Value) -> bool:
    return isinstance(part.type, NumpyArray) and part.type.item.cls is np.bool_


def axes_taken(part: Value) -> int:
    return len(axes(part)) if is_mask(part) else int(not is_none(part))


def offsets_where(code: Context, mask: Value, over: Sequence[Axis]) -> Value:
    """The offsets along some axes of the items for which a mask is true."""
    for own, (length, _) in zip(lengths_of(mask), over):
        code.guard(own.equals(length))
    room, found = OFFSETS.new(code, [count(mask)]), code.variable()

    def visit(flag: Word, offset: Word) -> None:
        (room.word + found.value * 8).store(offset)
        found.value += flag.load()

    code.spend_fuel(count(mask))
    cursors = [(mask.word, strides_of(mask)), (code.word(0), [stride for _, stride in over])]
    in_step(code, lengths_of(mask), cursors, visit)
    return OFFSETS.at(code, room.word, 0, [found.value])


def summed(code: Context, picks: list[tuple[Value, Axis | None]]) -> Value:
    """The offsets that some arrays pick together. Each has indices along an axis, or else offsets."""
    arrays = [array for array, _ in picks]
    code.guard(code.test(all(issubclass(array_type(array).item.cls, np.integer) for array in arrays)))
    lengths = common_lengths(code, arrays)
    offsets = OFFSETS.new(code, lengths)
    for array in arrays:  # NumPy may check indices that are then not used
        code.guard(count(offsets).differs(0) | count(array).equals(0))

    def visit(target: Word, *sources: Word) -> None:
        total = code.word(0)
        for (_, axis), source in zip(picks, sources):
            total += position(code, integer(source.load()), axis[0]) * axis[1] if axis else source.load()
        target.store(total)

    in_step(code, lengths, [broadcast(code, array, lengths) for array in (offsets, *arrays)], visit)
    return offsets


@primitive(np.ndarray.__getitem__)
def get_item(code: Context, array: Value, index: Value, /) -> Value:
    typ, selection = array_type(array), selected(code, array, index)
    if not selection.picks:
        return typ.part(code, array, selection.offset, selection.axes)
    copy = typ.new(code, selection.lengths)
    selection.each(
        code, array, [(copy.word, strides_of(copy))], lambda source, target: target.store(source.load())
    )
    return copy


@primitive()
def freeze(code: Context, /) -> Value:
    """Guard that no present array changes during the rest of this call. A copy can then stand for a view."""
    code.inference.learn(FREEZES)
    if not code.frozen_below or code.inference.holds(ROUTINES_WRITE):
        code.deoptimize()
    code.frozen_below.value = code.top.value
    return NONE


@primitive()
def overwrite(code: Context, array: Value, index: Value, source: Value, /) -> Value:
    """Overwrite the items that an index selects, with a number or with the items of a new array."""
    typ = array_type(array := concrete(code, array))
    selection = selected(code, array, index)
    owner = None if code.is_whole_call and GIVEN not in typ.origins else array.words[1]
    code.mutate(array.word, owner, Mutation(typ.origins - {GIVEN}, (), code.order_run))
    code.inference.learn((NEW, "changes"))
    if code.frozen_below:
        code.guard(array.word >= code.frozen_below.value)
    elif not code.is_exported:
        code.inference.learn(ROUTINES_WRITE)
    if not isinstance(source.type, NumpyArray):
        word = convert_to(typ.item, code, source).word  # it must fit, even if nothing is selected
        selection.each(code, array, [], lambda target: target.store(word))
        return NONE
    assert source.type.item == typ.item
    cursors = [broadcast(code, source, selection.lengths)]
    selection.each(code, array, cursors, lambda target, item: target.store(item.load()))
    if selection.picks:  # NumPy does not say which value stays, if an item is picked twice
        selection.each(
            code, array, cursors, lambda target, item: code.guard(target.load().equals(item.load()))
        )
    return NONE
