"""NumPy's arrays, and views of them: │ address │ owner │ and then │ length │ stride │ for each axis.

An item takes a word, whatever its type. As with a list, only the call that owns an array may change it.
A view of an array from Python has no owner, since it is another object than that array.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from ..context import NODE_FUEL, Context
from ..ir import Mutation, Operand, Word
from ..marshalling.constants import LONGEST, Constants, Image, Words, infers
from ..marshalling.packing import Packer, Unpacker
from ..marshalling.pickling import Pickler
from .base import Consumer, Type, Unsupported, Value, load, primitive, split
from .foreign import blank_bytes
from .integers import boolean, integer, mixed, number
from .iterators import Iterator, iterator
from .known import NONE, concrete, known
from .mutable import GIVEN
from .numpy_scalars import CLASSES, NumpyScalar, convert_to, type_of_items, words_of
from .sequences import Indexed, Slice, position
from .spans import ItemSpan, collect
from .tuples import Record, record

NEW = "new"
UNLIKE = "NumPy arrays of different types or dimensions in one place"


@dataclass(frozen=True)
class NumpyArray(Indexed):
    item: NumpyScalar
    dimensions: int
    origins: frozenset[Hashable] = frozenset([GIVEN])
    cls = np.ndarray
    is_data = False
    can_change = True

    @property
    def size(self) -> int:
        return 2 + 2 * self.dimensions

    def join(self, other: Type) -> Type:
        if not isinstance(other, NumpyArray) or self.layout != other.layout:
            raise Unsupported(UNLIKE)
        return replace(self, origins=self.origins | other.origins)

    def given(self) -> Type:
        return NumpyArray(self.item, self.dimensions)

    layout = property(given)

    def truth(self, code: Context, value: Value) -> Word:
        code.guard(count(value).equals(1))
        return load(code, self.item, value.word).truth(code)

    def length(self, code: Context, value: Value) -> Word:
        return axes(value)[0][0]

    def item_at(self, code: Context, value: Value, index: Word) -> Value:
        first, *others = axes(value)
        return self.part(code, value, index * first[1], others)

    def part(self, code: Context, whole: Value, offset: Operand, axes: Iterable[tuple[Word, Word]]) -> Value:
        address, words = whole.word + offset, [word for axis in axes for word in axis]
        if not words:
            return load(code, self.item, address)
        return Value(replace(self, dimensions=len(words) // 2), [address, whole.words[1].at_least(0), *words])

    def at(self, code: Context, address: Word, owner: Operand, lengths: Sequence[Word]) -> Value:
        """An array at this address, whose items are contiguous in row-major order."""
        words, stride = list[Word](), code.word(8)
        for length in reversed(lengths):
            words[:0], stride = [length, stride], stride * length
        return Value(replace(self, dimensions=len(lengths)), [address, code.word(owner), *words])

    def each_address(self, code: Context, value: Value, visit: Callable[[Word], object]) -> None:
        def walk(address: Word, axes: list[tuple[Word, Word]]) -> None:
            if not axes:
                visit(address)
                return
            with code.counting(axes[0][0]) as index:
                walk(address + index * axes[0][1], axes[1:])

        code.spend_fuel(count(value))
        walk(value.word, axes(value))

    def each_item(self, code: Context, value: Value, consume: Consumer) -> None:
        self.each_address(code, value, lambda address: consume(load(code, self.item, address)))

    def encode(self, image: Image, values: list[Any]) -> Words:
        shapes = np.array([array.shape for array in values], np.int64)
        spans = (
            8 * np.column_stack([shapes, np.ones(len(values), np.int64)])[:, ::-1].cumprod(axis=1)[:, ::-1]
        )
        start = image.block(np.concatenate([*map(words_of, values)]))
        each_axis = np.dstack([shapes, spans[:, 1:]]).reshape(len(values), -1)
        return np.column_stack(
            [start + spans[:, 0].cumsum() - spans[:, 0], image.owners(self, values), each_axis]
        )

    def owner_and_address(self, code: Context, value: Value) -> tuple[Word, Word]:
        """The address is mixed with the axes, since different views of an array may start at one address."""
        return value.words[1], reduce(lambda total, word: mixed(total) + word, value.words[2:], value.word)

    def with_owner(self, code: Context, value: Value, owner: Word) -> Value:
        return Value(self, [value.word, owner, *value.words[2:]])

    def dump(self, pickler: Pickler, value: Value) -> None:
        with pickler.calling(restored):
            pickler.refer_to(self.item.cls)
            pickler.dump(shape(pickler.code, value))
            self.each_item(pickler.code, value, lambda item: pickler.dump(Value(self.item.plain, item.words)))

    @property
    def own_fields(self) -> int:  # type: ignore[override]
        return self.dimensions + 1

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        for at, (length, _) in enumerate(axes(value)):
            packer.put(field + at, length)
        self.each_item(packer.code, value, lambda item: packer.put(field + self.dimensions, item.word))

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        code, lengths = unpacker.code, [unpacker.get(field + at) for at in range(self.dimensions)]
        value = self.at(code, code.allocate(reduce(Word.__mul__, lengths)), 0, lengths)
        with code.counting(count(value)) as at:
            (value.word + at * 8).store(unpacker.get(field + self.dimensions))
        return value


def restored(cls: Any, shape: tuple[int, ...], *items: Any) -> Any:
    return np.array(items, cls).reshape(shape)


def array_type(array: Value) -> NumpyArray:
    return array.type if isinstance(array.type, NumpyArray) else array.type.refuse("NumPy on {}")


def count(array: Value) -> Word:
    return reduce(Word.__mul__, (length for length, _ in axes(array)))


def axes(array: Value) -> list[tuple[Word, Word]]:
    return [*zip(array.words[2::2], array.words[3::2])]


@infers(np.ndarray)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    if sum(array.size for array in values) > LONGEST:
        raise Unsupported(f"a global of more than {LONGEST:,} items")
    typ, *others = {NumpyArray(type_of_items(array), array.ndim) for array in values}
    if others or not typ.dimensions:
        raise Unsupported(UNLIKE if others else "a NumPy array of no dimensions")
    return typ


def is_position(index: Value) -> bool:
    """Whether an index is an integer. A bool is not, since NumPy takes it as a mask."""
    classes = [typ.cls or object for typ in index.type.members]
    return all(cls is int or issubclass(cls, np.integer) for cls in classes)


@primitive(np.ndarray.__getitem__)
def get_item(code: Context, array: Value, index: Value, /) -> Value:
    return array_type(array).part(code, array, *selected(code, array, index))


@primitive()
def target(code: Context, array: Value, index: Value, /) -> Value:
    """A view of what an assignment changes, even if that is one item."""
    array = concrete(code, array)
    offset, kept = selected(code, array, index)
    return array_type(array).part(code, array, offset, kept or [(code.word(1), code.word(8))])


def selected(code: Context, array: Value, index: Value) -> tuple[Word, list[tuple[Word, Word]]]:
    """The offset and the axes of the part of an array that an index selects."""
    typ, offset, left, kept = array_type(array), code.word(0), axes(array), []
    indices = [index]
    if issubclass(index.cls or object, tuple):
        if isinstance((index := concrete(code, index)).type, Record):
            indices = split(index)
        else:
            code.guard(index.length(code).equals(typ.dimensions))
            indices = [code.call(tuple.__getitem__, index, known(at)) for at in range(typ.dimensions)]
    if len(indices) > len(left):
        code.fail()
    for part in indices:
        if not isinstance(part.type, Slice) and not is_position(part):
            part.type.refuse("{} as an index of a NumPy array")
    with code.handling(code.handlers if all(map(is_position, indices)) else ()):
        for part, (length, stride) in zip(indices, left):
            if isinstance(part.type, Slice):
                start, step, count = part.type.indices(code, length)
                kept.append((count, stride * step))
            else:
                start = position(code, part, length)
            offset += start * stride
    return offset, kept + left[len(indices) :]


@primitive()
def overwrite(code: Context, array: Value, source: Value, /) -> Value:
    """Overwrite an array's items with a number, or with the items of a new array of the same shape."""
    typ, at = array_type(array := concrete(code, array)), code.variable()
    code.mutate(array.word, array.words[1], Mutation(typ.origins - {GIVEN}, (), code.order_run))
    code.inference.learn((NEW, "changes"))

    if not isinstance(source.type, NumpyArray):
        source = convert_to(typ.item, code, source)  # it must fit, even if the array is empty

    def put(address: Word) -> None:
        is_array = isinstance(source.type, NumpyArray)
        item = load(code, array_type(source).item, source.word, at.value) if is_array else source
        address.store(convert_to(typ.item, code, item).word)
        at.value += 1

    typ.each_address(code, array, put)
    return NONE


def lengths_in(code: Context, shape: Value) -> list[Word]:
    shape = concrete(code, shape)
    if shape.cls in (tuple, list) and not (isinstance(shape.type, Record) and shape.type.items):
        shape.type.refuse("{} of unknown length as the shape of a NumPy array")
    parts = split(shape) if isinstance(shape.type, Record) else [shape]
    code.guard(code.test(all(map(is_position, parts))))
    return [number(code, part) for part in parts]


def class_of_items(dtype: Value, items: ItemSpan) -> NumpyScalar:
    """The type of a new array's items. Without a `dtype`, all classes of item must imply the same one."""
    if dtype.constant is None:
        classes = {typ.cls for typ in items.item.members}
        types = {np.dtype(cls) if cls in CLASSES | {bool, int, float} else None for cls in classes}
        if len(types) > 1 or None in types:
            items.item.refuse("a NumPy array, without a dtype, of {}")
        return type_of_items(np.zeros(0, types.pop()))
    if not isinstance(dtype.constant, type | str | np.dtype):
        raise Unsupported("a dtype that is not a constant")
    try:
        example = np.zeros(0, dtype.constant)
    except (TypeError, ValueError, SyntaxError):
        raise Unsupported("this dtype") from None
    if example.dtype != example.dtype.type:
        raise Unsupported(f"NumPy values of type {example.dtype}: use int64 or float64")
    return type_of_items(example)


@primitive()
def built(code: Context, shape: Value, source: Value, dtype: Value = NONE, /) -> Value:
    """A new array, which takes the items of an iterable row after row."""
    lengths, items = lengths_in(code, shape), collect(code, partial(source.each, code), "items")
    for length in lengths:
        code.guard(length.below(NODE_FUEL >> 5))
    code.guard(items.length.equals(reduce(Word.__mul__, lengths)) & code.test(len(lengths) <= 3))
    code.guard(items.length.differs(0) | code.test(dtype.constant is not None))
    if not items.item.members and dtype.constant is None:
        code.deoptimize()
    typ = NumpyArray(class_of_items(dtype, items), len(lengths), frozenset([NEW]))
    array = typ.at(code, code.allocate(items.length + 1), code.owner.value, lengths)
    with code.counting(items.length) as at:
        (array.word + at * 8).store(convert_to(typ.item, code, items.get(code, at)).word)
    return array


@primitive()
def reshaped(code: Context, array: Value, shape: Value, /) -> Value:
    """A view with a new shape, of an array whose items are contiguous. One length may be -1."""
    lengths = lengths_in(code, shape)
    rest = reduce(Word.__mul__, (length.equals(-1).choose(1, length) for length in lengths))
    open_axes = reduce(Word.__add__, (length.equals(-1).resized(64) for length in lengths))
    for length in lengths:
        code.guard((length + 1).below(NODE_FUEL >> 5) & code.test(len(lengths) <= 3))
    code.guard((rest > 0) & (open_axes <= 1))
    lengths = [length.equals(-1).choose(count(array).quotient(rest), length) for length in lengths]
    view = array_type(array).at(code, array.word, array.words[1].at_least(0), lengths)
    code.guard(count(view).equals(count(array)))
    return view


@primitive()
def read_only(code: Context, array: Value, /) -> Value:
    return Value(array.type.given(), [array.word, code.word(0), *array.words[2:]])


@primitive()
def is_owned(code: Context, array: Value, /) -> Value:
    is_new = NEW in array_type(concrete(code, array)).origins
    return boolean(array.words[1].equals(code.owner.value)) if is_new else known(False)


@primitive()
def is_row(code: Context, array: Value, /) -> Value:
    """Whether an array has one axis and contiguous items, as it then has in NumPy too."""
    return boolean(axes(array)[0][1].equals(8)) if len(axes(array)) == 1 else known(False)


class FlatIterator(Iterator):
    cls: Any = np.flatiter


@primitive(vars(np.ndarray)["flat"])
def flat_iterator(code: Context, array: Value, /) -> Value:
    array = concrete(code, array)
    return Value(FlatIterator(code, partial(array_type(array).each_item, code, array), None))


@primitive()
def flat(code: Context, array: Value, /) -> Value:
    array = concrete(code, array)
    return iterator(code, partial(array_type(array).each_item, code, array))


@primitive(vars(np.ndarray)["dtype"])
def dtype_of(code: Context, array: Value, /) -> Value:
    return known(np.dtype(array_type(array).item.cls))


def shape(code: Context, array: Value, /) -> Value:
    return record(integer(length) for length, _ in axes(array))


primitive(vars(np.ndarray)["shape"])(shape)


@primitive(vars(np.ndarray)["ndim"])
def dimensions(code: Context, array: Value, /) -> Value:
    return known(len(axes(array)))


@primitive(vars(np.ndarray)["size"])
def size(code: Context, array: Value, /) -> Value:
    return integer(count(array))


@primitive(vars(np.ndarray)["T"])
def transposed(code: Context, array: Value, /) -> Value:
    return array_type(array).part(code, array, 0, axes(array)[::-1])


@primitive(np.ndarray.tobytes)
def to_bytes(code: Context, array: Value, /) -> Value:
    typ = array_type(array)
    width = np.dtype(typ.item.cls).itemsize
    value, start = blank_bytes(code, count(array) * width)
    cursor = code.variable(start)

    def write(item: Value) -> None:
        cursor.value.store(item.word.resized(8 * width))
        cursor.value += width

    typ.each_item(code, array, write)
    return value
