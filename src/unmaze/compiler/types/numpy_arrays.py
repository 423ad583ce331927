"""NumPy's arrays, and views of them: │ address │ owner │ and then │ length │ stride │ for each axis.

An item takes a word, whatever its type. As with a list, only the call that owns an array may change it.
A view of an array from Python has no owner, since it is another object than that array.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np

from ..context import NODE_FUEL, Context
from ..ir import Operand, Word
from ..marshalling.constants import LONGEST, Constants, Image, Words, infers
from ..marshalling.packing import Packer, Unpacker
from ..marshalling.pickling import Pickler
from ..set_loops import UNKNOWN_ORDER
from .base import Consumer, Type, Unsupported, Value, load, primitive, split
from .foreign import blank_bytes
from .integers import boolean, integer, mixed, number
from .iterators import Iterator, iterator
from .known import NONE, concrete, known
from .mutable import GIVEN
from .numpy_characters import CHARACTER, NumpyCharacter
from .numpy_scalars import CLASSES, NumpyScalar, convert_to, type_of_items, words_of
from .sequences import Indexed, position
from .spans import collect
from .tuples import Record, record
from .tuples import array as array_of

NEW = "new"
MOST_DIMENSIONS = 3
UNLIKE = "NumPy arrays of different types or dimensions in one place"

Cursor: TypeAlias = tuple[Word, Sequence[Word]]
"""The address of an array's first item, and its strides."""


@dataclass(frozen=True)
class NumpyArray(Indexed):
    item: NumpyScalar | NumpyCharacter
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

    def new(self, code: Context, lengths: Sequence[Word]) -> Value:
        """An array whose items are not yet set."""
        size = code.word(1)
        for length in lengths:
            code.guard(length.below(NODE_FUEL) & (size * length).below(NODE_FUEL))
            size *= length
        typ = replace(self, origins=frozenset([NEW]))
        return typ.at(code, code.allocate(size + 1), code.owner.value, lengths)

    def each_address(self, code: Context, value: Value, visit: Callable[[Word], object]) -> None:
        code.spend_fuel(count(value))
        in_step(code, lengths_of(value), [(value.word, strides_of(value))], visit)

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


def lengths_of(array: Value) -> list[Word]:
    return [*array.words[2::2]]


def strides_of(array: Value) -> list[Word]:
    return [*array.words[3::2]]


def in_step(
    code: Context, lengths: Sequence[Word], cursors: Sequence[Cursor], visit: Callable[..., object]
) -> None:
    """Write a loop over several arrays of one shape. `visit` takes the address of an item of each."""
    if not lengths:
        visit(*(address for address, _ in cursors))
        return
    with code.counting(lengths[0]) as index:
        in_step(code, lengths[1:], [(at + index * strides[0], strides[1:]) for at, strides in cursors], visit)


def common_lengths(code: Context, arrays: Sequence[Value]) -> list[Word]:
    """The shape that some arrays are broadcast to, if they can be."""
    columns = zip_longest(*(lengths_of(array)[::-1] for array in arrays), fillvalue=code.word(1))
    return [reduce(lambda a, b: a.equals(1).choose(b, a), column) for column in columns][::-1]


def broadcast(code: Context, array: Value, lengths: Sequence[Word]) -> Cursor:
    """A cursor that repeats an array's items to fill a shape."""
    code.guard(code.test((more := len(lengths) - len(axes(array))) >= 0))
    strides = [code.word(0)] * more
    for (own, stride), length in zip(axes(array), lengths[more:]):
        if own is not length:
            code.guard(own.equals(length) | own.equals(1))
        strides.append(stride if own is length else own.equals(1).choose(0, stride))
    return array.word, strides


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


def lengths_in(code: Context, shape: Value) -> list[Word]:
    shape = concrete(code, shape)
    if shape.cls in (tuple, list) and not (isinstance(shape.type, Record) and shape.type.items):
        shape.type.refuse("{} of unknown length as the shape of a NumPy array")
    parts = split(shape) if isinstance(shape.type, Record) else [shape]
    code.guard(code.test(all(map(is_position, parts))))
    return [number(code, part) for part in parts]


def implied_by(item: Type) -> Any:
    """The type of a new array's items, without a `dtype`. All classes of item must imply the same one."""
    classes = {typ.cls for typ in item.members}
    if classes <= {str, np.str_}:
        return CHARACTER
    if classes == {int, float}:
        return NumpyScalar(np.float64)
    types = {np.dtype(cls) if cls in CLASSES | {bool, int, float} else None for cls in classes}
    if len(types) > 1 or None in types:
        item.refuse("a NumPy array, without a dtype, of {}")
    return type_of_items(np.zeros(0, types.pop()))


def named_by(dtype: Value) -> Any:
    if not isinstance(dtype.constant, type | str | np.dtype):
        raise Unsupported("a dtype that is not a constant")
    try:
        example = np.zeros(0, dtype.constant)
    except (TypeError, ValueError, SyntaxError):
        raise Unsupported("this dtype") from None
    if example.dtype != example.dtype.type and example.dtype.kind != "U":
        raise Unsupported(f"NumPy values of type {example.dtype}: use int64 or float64")
    return type_of_items(example)


@primitive()
def built(code: Context, shape: Value, source: Value, dtype: Value = NONE, /) -> Value:
    """A new array, which takes the items of an iterable row after row."""
    lengths, loops, filled = lengths_in(code, shape), code.here.unordered, code.variable()
    code.guard(code.test(len(lengths) <= MOST_DIMENSIONS))
    if dtype.constant is None:
        items = collect(code, partial(source.each, code), "items")
        code.guard(items.length.differs(0) & code.test(items.item.members))
        typ, each = implied_by(items.item), items.each
        if typ.cls is np.float64 and len(items.item.members) > 1:
            code.call(require_a_float, array_of(items))
    else:
        typ, each = named_by(dtype), source.each
    array = NumpyArray(typ, len(lengths)).new(code, lengths)
    size = count(array)

    def put(item: Value) -> None:
        if code.here.unordered != loops:
            raise Unsupported(f"this use of a set, {UNKNOWN_ORDER}")
        (array.word + filled.value.at_most(size) * 8).store(convert_to(typ, code, item).word)
        filled.value += 1

    each(code, put)
    code.guard(filled.value.equals(size))
    return array


def require_a_float(items: Any) -> None:
    assert any(isinstance(item, float) for item in items)
    assert all(isinstance(item, float) or abs(item) < 1 << 63 for item in items)


@primitive()
def reshaped(code: Context, array: Value, shape: Value, /) -> Value:
    """A view with a new shape, of an array whose items are contiguous. One length may be -1."""
    lengths = lengths_in(code, shape)
    rest = reduce(Word.__mul__, (length.equals(-1).choose(1, length) for length in lengths))
    open_axes = reduce(Word.__add__, (length.equals(-1).resized(64) for length in lengths))
    for length in lengths:
        code.guard((length + 1).below(NODE_FUEL >> 5) & code.test(len(lengths) <= MOST_DIMENSIONS))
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
    return known(dtype_for(array_type(array).item.cls))


@cache
def dtype_for(cls: Any) -> Any:
    return np.zeros(0, cls).dtype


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
    width = dtype_for(typ.item.cls).itemsize
    value, start = blank_bytes(code, count(array) * width)
    cursor = code.variable(start)

    def write(item: Value) -> None:
        cursor.value.store(item.word.resized(8 * width))
        cursor.value += width

    typ.each_item(code, array, write)
    return value


# Along an axis


def axis_in(code: Context, array: Value, axis: Value) -> Word:
    if not is_position(axis):
        axis.type.refuse("{} as an axis of a NumPy array")
    with code.handling(()):
        return position(code, axis, code.word(len(axes(array))))


def axis_at(array: Value, number: Word) -> tuple[Word, Word]:
    (length, stride), *others = axes(array)
    for at, other in enumerate(others, 1):
        length, stride = map(number.equals(at).choose, other, (length, stride))
    return length, stride


@primitive(np.ndarray.swapaxes)
def swapped(code: Context, array: Value, first: Value, second: Value, /) -> Value:
    array = concrete(code, array)
    typ, a, b = array_type(array), axis_in(code, array, first), axis_in(code, array, second)
    order = [a.equals(at).choose(b, b.equals(at).choose(a, at)) for at in range(typ.dimensions)]
    return typ.part(code, array, 0, [axis_at(array, number) for number in order])


@primitive()
def moved_last(code: Context, array: Value, axis: Value, /) -> Value:
    """A view in which one axis comes last, and the others keep their order."""
    array = concrete(code, array)
    typ, last = array_type(array), axis_in(code, array, axis)
    order = [(last <= at).choose(at + 1, at) for at in range(typ.dimensions - 1)]
    return typ.part(code, array, 0, [axis_at(array, number) for number in (*order, last)])


@primitive()
def shape_with(code: Context, array: Value, axis: Value, length: Value, /) -> Value:
    """An array's shape, with another length for one axis."""
    array = concrete(code, array)
    changed, new = axis_in(code, array, axis), number(code, length)
    return record(integer(changed.equals(at).choose(new, old)) for at, old in enumerate(lengths_of(array)))


@primitive(np.ndarray.diagonal)
def diagonal(code: Context, array: Value, /) -> Value:
    if len(axes(array := concrete(code, array))) != 2:
        array.type.refuse("the diagonal of {} that is not a matrix")
    (rows, down), (columns, across) = axes(array)
    view = array_type(array).part(code, array, 0, [(rows.at_most(columns), down + across)])
    return code.call(read_only, view)


# Several arrays at once


@primitive()
def common_shape(code: Context, /, *operands: Value) -> Value:
    arrays = [concrete(code, operand) for operand in operands if operand.cls is np.ndarray]
    return record(map(integer, common_lengths(code, arrays)))


@primitive()
def together(code: Context, shape: Value, /, *operands: Value) -> Value:
    """An iterator of tuples, with an item of each array that is broadcast to a shape, or else a number."""
    arrays = {at: concrete(code, operand) for at, operand in enumerate(operands) if operand.cls is np.ndarray}
    lengths = lengths_in(code, shape)
    cursors = [broadcast(code, array, lengths) for array in arrays.values()]

    def run(consume: Consumer) -> None:
        def visit(*addresses: Word) -> None:
            items = {at: load(code, array_type(arrays[at]).item, own) for at, own in zip(arrays, addresses)}
            consume(record(items.get(at, operand) for at, operand in enumerate(operands)))

        code.spend_fuel(reduce(Word.__mul__, lengths))
        in_step(code, lengths, cursors, visit)

    return iterator(code, run)
