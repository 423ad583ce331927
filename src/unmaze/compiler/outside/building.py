"""Makes Python's objects from the words that a whole call has left in memory.

Values are built a column at a time, and each address only once, so sharing is kept. Deep nesting goes
through an instance or a box. Those are made empty and filled later, so recursion is only as deep as a type.
"""

import _random
import itertools
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress, filterfalse, islice, repeat
from operator import is_not, itemgetter, setitem
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np

from ..marshalling.pickling import Unpickler
from ..marshalling.set_tables import DUMMY, EMPTY, rebuilt, restore, table_of
from ..types.base import NOTHING, UNKNOWN, Type, Unsupported, member
from ..types.boxes import CHANGEABLE, Boxed
from ..types.bytearrays import ByteArray
from ..types.classes import exception_fields, is_local, native_base
from ..types.complexes import Complex
from ..types.deques import MAXLEN, VARIES, Deque
from ..types.dicts import FACTORY, Dict
from ..types.factories import Lambda
from ..types.floats import Float
from ..types.foreign import Foreign
from ..types.functions import Choice
from ..types.instances import MISSING, Attributes, usual_order
from ..types.integers import Bool, Int
from ..types.known import Known
from ..types.lists import List
from ..types.mutable import ADDRESS, LENGTH, Mutable
from ..types.none import TypeOfNone
from ..types.numpy_arrays import NumpyArray
from ..types.numpy_characters import NumpyCharacter
from ..types.numpy_scalars import NumpyScalar
from ..types.objects import CONTENTS, ORDER
from ..types.opaque import Opaque
from ..types.pooled import Pooled
from ..types.probed_sets import FINGER, MASK, TABLE, ProbedSet
from ..types.ranges import TypeOfRange
from ..types.references import Reference
from ..types.strings import Char, Str, Symbol, Symbols
from ..types.tables import USED
from ..types.tuples import Array, Record
from ..types.unions import Union
from .snapshots import BYTES, WORDS
from .survey import base_of, mutable_in
from .variables import Step

if TYPE_CHECKING:
    from .copying import Copy

Columns: TypeAlias = Sequence[Sequence[int]]
"""Some values of one type: the first word of each, then the second of each, and so on."""
Build: TypeAlias = Callable[["Builder", Any, Columns, int], Iterable[Any]]

BUILDERS: dict[type, Build] = {}


class Inexact(Exception):
    """What the call has left cannot be made in Python just as it is, so Python must make the call."""


def builds(*classes: type) -> Callable[[Build], Build]:
    def register(build: Build) -> Build:
        BUILDERS.update(dict.fromkeys(classes, build))
        return build

    return register


def require_buildable(typ: Type) -> None:
    if typ != NOTHING and type(typ) not in BUILDERS:
        typ.refuse("{} that outlives the call")
    classes = [option.value for _, option in typ.options] if isinstance(typ, Choice) else [typ.cls]
    if any(map(is_local, [*classes, typ.constant, typ.factory.constant if isinstance(typ, Dict) else None])):
        raise Unsupported("a class that is defined within the call, and outlives it")
    typ.require_order()
    if isinstance(typ, Dict) and not isinstance(typ.factory, Known | Lambda):
        typ.refuse("{} that outlives the call, with a function that the call has made")


def words_at(addresses: Iterable[int], index: int) -> list[int]:
    return [WORDS[(address >> 3) + index] for address in addresses]


def spans_at(starts: Iterable[int], lengths: Iterable[int], size: int, first: int = 0) -> list[list[int]]:
    """The columns of the items in some spans, from the `first` on."""
    words = array("q")
    for start, length in zip(starts, lengths):
        words.frombytes(BYTES[start : start + 8 * size * length])
    return [words[at::size].tolist() for at in range(first, size)]


def items_in(typ: Mutable, item: Type, headers: Sequence[int]) -> tuple[list[list[int]], list[int]]:
    """The columns of the items of some containers, and their lengths."""
    starts, lengths = words_at(headers, ADDRESS), words_at(headers, LENGTH)
    if isinstance(typ, List):
        return spans_at(starts, lengths, item.size), lengths
    if (used := words_at(headers, USED)) == lengths:
        return spans_at(starts, used, 1 + item.size, 1), lengths
    digests, *columns = spans_at(starts, used, 1 + item.size)
    return [[*compress(column, digests)] for column in columns], lengths


def pieces(items: Any, lengths: Sequence[int]) -> Iterator[Any]:
    ends = [*accumulate(lengths)]
    return map(items.__getitem__, map(slice, [0, *ends], ends))


def take(steps: Iterable[Step]) -> None:
    for step in steps:
        deque(map(step.function, *step.columns), 0)


class Builder:
    def __init__(self, copy: "Copy") -> None:
        self.copy, self.constants, self.contents = copy, copy.constants, copy.interface.contents
        self.objects: dict[int, Any] = {}
        """The mutable objects by their addresses: the caller's own, and those that have been built."""
        self.has_originals = False
        self.waiting: dict[Reference, list[int]] = {}
        """The instances that have no attributes yet."""
        self.unfilled: list[Callable[[], object]] = []
        """What fills the new containers that hold boxes."""
        self.hashing: dict[Type, list[Step]] = {item: [] for item in copy.interface.rehashed}
        """The steps that fill dicts whose keys are hashed by their attributes, and so must come last."""
        self.refills: list[Step] = []
        """The steps that set the contents of objects whose classes extend a built-in."""
        self.rehashed: dict[Type, list[int]] = {item: [] for item in copy.interface.rehashed}
        """The headers of the dicts whose keys Python will hash by the user's code, by their type of item."""
        self.arrays: dict[tuple[int, ...], Any] = {}

    def without_originals(self) -> "Builder":
        """Keep the memory that was copied in, but not the caller's objects. Only plain data can be built."""
        memory = self.copy.blocks, self.copy.kept.blocks
        self.copy = cast("Copy", SimpleNamespace(interface=self.copy.interface, memory=memory))
        self.has_originals = True
        return self

    def values(self, typ: Type, columns: Columns, count: int) -> list[Any]:
        built = BUILDERS[type(typ)](self, typ, columns, count) if count else []
        return built if type(built) is list else [*built]

    def value(self, typ: Type, words: Sequence[int]) -> Any:
        return self.values(typ, [[word] for word in words], 1)[0]

    def parts(self, typ: Type, columns: Columns, count: int) -> list[list[Any]]:
        own = pieces(columns, [part.size for part in typ.parts])
        return [*map(self.values, typ.parts, own, repeat(count))]

    def once(self, addresses: Sequence[int], make: Callable[[list[int]], Iterable[Any]]) -> list[Any]:
        """The objects at some addresses. `make` gives those that do not yet exist."""
        if not self.has_originals:
            self.has_originals = True
            self.objects.update(self.copy.kept.objects)
            self.objects.update(self.copy.originals())
        if new := [*filterfalse(self.objects.__contains__, dict.fromkeys(addresses))]:
            self.objects.update(zip(new, [*make(new)]))
        return [*map(self.objects.__getitem__, addresses)]

    def attributes(self, typ: Reference, addresses: Sequence[int], name: str) -> list[Any]:
        """An attribute of some instances, or `UNKNOWN` for one that lacks it."""
        layout = self.contents[typ]
        assert isinstance(layout, Attributes)
        if name not in layout.by_name:
            return [UNKNOWN] * len(addresses)
        own, start, bit = layout.by_name[name], layout.offsets[name] // 8, layout.bit(name)
        has = [not missing & bit for missing in words_at(addresses, MISSING)]
        holders = [*compress(addresses, has)]
        values = self.values(own, [words_at(holders, start + at) for at in range(own.size)], len(holders))
        if len(holders) == len(addresses):
            return values
        rest = iter(values)
        return [next(rest) if is_there else UNKNOWN for is_there in has]

    def names(self, typ: Reference) -> list[str]:
        """The attributes of a class in their usual order, apart from those that only stand for others."""
        layout = self.contents[typ]
        assert isinstance(layout, Attributes)
        names = dict.fromkeys([*usual_order(self.constants, typ.cls), *layout.names])
        return [name for name in names if name in layout.by_name and name not in (CONTENTS, ORDER)]

    def reordered(self, typ: Reference, addresses: Sequence[int]) -> Iterator[tuple[int, Sequence[str]]]:
        """The instances that have recorded the order of their attributes, each by its index."""
        if ORDER in self.contents[typ].names:  # type: ignore[attr-defined]
            orders = self.attributes(typ, addresses, ORDER)
            yield from ((at, order) for at, order in enumerate(orders) if order is not UNKNOWN)

    def complete(self) -> None:
        """Give the new instances their attributes, and so on for all that those lead to."""
        while self.waiting or self.unfilled:
            if self.unfilled:
                self.unfilled.pop()()
                continue
            typ, addresses = self.waiting.popitem()
            things = [*map(self.objects.__getitem__, addresses := self.with_chains(typ, addresses))]
            fields = exception_fields(typ.cls)
            for name in sorted(dict.fromkeys([*self.names(typ), *fields]), key="__suppress_context__".__eq__):
                values = self.attributes(typ, addresses, name)
                if name in fields and any(value is UNKNOWN for value in values):
                    raise Inexact("an exception whose message only Python knows")
                take([assignments(things, name, values)])
            for at, order in self.reordered(typ, addresses):
                own = vars(things[at])
                own.update({name: own.pop(name) for name in order if name in own})
            if native_base(typ.cls) in REFILLS:
                self.refills += refills(things, self.attributes(typ, addresses, CONTENTS))

    def last_steps(self) -> list[Step]:
        """The steps that follow `complete`. A key is hashed only once all that its methods read is there."""
        of_dicts = [step for step in self.refills if step.function in (dict.clear, dict.update)]
        return self.refills + [step for steps in self.hashing.values() if steps for step in steps + of_dicts]

    def with_chains(self, typ: Reference, addresses: list[int]) -> list[int]:
        """Add the new instances that these link to directly, so that a long chain is built as one column."""
        layout, links = self.contents[typ], []
        assert isinstance(layout, Attributes)
        for name, own in layout.by_name.items():
            if typ in own.members:
                tag = own.members.index(typ) if isinstance(own, Union) else None
                links.append((layout.bit(name), layout.offsets[name] // 8, tag))
        found, more = {*addresses}, [*addresses]
        for address in more if links else ():
            row = address >> 3
            for bit, start, tag in links:
                if not WORDS[row + MISSING] & bit and (tag is None or WORDS[row + start] == tag):
                    linked = WORDS[row + start + (tag is not None)]
                    if linked not in found and linked not in self.objects:
                        found.add(linked)
                        more.append(linked)
        self.objects.update(zip(new := more[len(addresses) :], [*blanks(self, typ, new)]))
        return more


def assignments(things: Sequence[Any], name: str, values: Sequence[Any]) -> Step:
    """The step that assigns an attribute without running any code of the class. `UNKNOWN` is left out."""
    has = [*map(is_not, values, repeat(UNKNOWN))]
    things, values = [*compress(things, has)], [*compress(values, has)]
    if things and type(slot := member(type(things[0]), name)).__name__ in (
        "member_descriptor",
        "getset_descriptor",
    ):
        return Step(slot.__set__, [things, values])
    if things and not hasattr(type(slot), "__set__"):  # without `vars`, which would make each a dict
        return Step(object.__setattr__, [things, repeat(name), values])
    return Step(setitem, [[*map(vars, things)], repeat(name), values])


EVERYTHING = slice(None)
REFILLS: dict[type, Callable[[Any, Any], list[Step]]] = {
    list: lambda things, lists: [Step(list.__setitem__, [things, repeat(EVERYTHING), lists])],
    dict: lambda things, tables: [Step(dict.clear, [things]), Step(dict.update, [things, tables])],
    defaultdict: lambda things, tables: [
        *REFILLS[dict](things, tables),
        Step(vars(defaultdict)["default_factory"].__set__, [things, [t.default_factory for t in tables]]),
    ],
    set: lambda things, sets: [Step(lambda thing, own: restore(thing, *table_of(own)), [things, sets])],
    itertools.count: lambda things, states: [
        Step(deque, [Mapped(islice, things, Mapped(itemgetter(2), states)), repeat(0)])
    ],
    _random.Random: lambda things, states: [
        Step(_random.Random.setstate, [things, Mapped(tuple, states)]),
    ],
}
"""For each built-in that a class may extend and that can change, the steps that set objects' contents."""


class Mapped:
    """A column that is computed only when its step is taken."""

    def __init__(self, function: Callable[..., Any], *columns: Iterable[Any]) -> None:
        self.function, self.columns = function, columns

    def __iter__(self) -> Iterator[Any]:
        return map(self.function, *self.columns)


def refills(things: Sequence[Any], contents: Sequence[Any]) -> list[Step]:
    return REFILLS[native_base(type(things[0]))](things, contents) if things else []


def blanks(builder: Builder, typ: Reference, addresses: list[int]) -> Iterable[Any]:
    if (base := native_base(typ.cls)) is itertools.count:
        return [base(first, step) for first, step, _ in builder.attributes(typ, addresses, CONTENTS)]
    if base is object or base in REFILLS or issubclass(base, BaseException):
        return map(base.__new__, repeat(typ.cls, len(addresses)))
    contents = builder.attributes(typ, addresses, CONTENTS)
    if base is frozenset:
        return [restore(base.__new__(typ.cls, [None]), *table_of(own)) for own in contents]
    return map(base.__new__, repeat(typ.cls), contents)


@builds(Reference)
def instances(builder: Builder, typ: Reference, columns: Columns, count: int) -> list[Any]:
    def make(addresses: list[int]) -> Iterable[Any]:
        builder.waiting.setdefault(typ, []).extend(addresses)
        return blanks(builder, typ, addresses)

    return builder.once(columns[0], make)


def sequences(builder: Builder, typ: Mutable, headers: list[int]) -> Iterator[Any]:
    columns, lengths = items_in(typ, item := builder.contents[typ], headers)
    return pieces(builder.values(item, columns, sum(lengths)), lengths)


def filled(builder: Builder, typ: Mutable, empty: list[Any], fill: Callable[[], Step]) -> list[Any]:
    """Fill new containers now, unless their items may nest without bound, or hash what is not yet there."""

    def run() -> None:
        is_rehashed = isinstance(typ, Dict) and builder.contents[typ] in builder.hashing
        builder.hashing[builder.contents[typ]].append(fill()) if is_rehashed else take([fill()])

    builder.unfilled.append(run) if has_boxes(builder.contents[typ]) else run()
    return empty


def has_boxes(typ: Type) -> bool:
    return any(isinstance(inner, Boxed) for inner in typ.within)


@builds(List, Deque)
def lists(builder: Builder, typ: Any, columns: Columns, count: int) -> list[Any]:
    def maxlen_at(header: int) -> Any:
        return words_at([header], MAXLEN)[0] if typ.maxlen == VARIES else typ.maxlen

    def make(headers: list[int]) -> Iterable[Any]:
        if typ.cls is list and not has_boxes(builder.contents[typ]):
            return sequences(builder, typ, headers)
        new: list[Any] = [[] if typ.cls is list else deque(maxlen=maxlen_at(each)) for each in headers]
        own = mutable_in(typ)
        return filled(
            builder, own, new, lambda: Step(typ.cls.extend, [new, sequences(builder, own, headers)])
        )

    return builder.once(columns[0], make)


@builds(Dict)
def dicts(builder: Builder, typ: Dict, columns: Columns, count: int) -> list[Any]:
    def make(headers: list[int]) -> list[Any]:
        def fill() -> Step:
            columns, lengths = items_in(typ, item := builder.contents[typ], headers)
            owners = [*chain.from_iterable(map(repeat, tables, lengths))]
            put = setitem if typ.cls is dict else base_of(typ.cls).__setitem__
            return Step(put, [owners, *builder.parts(item, columns, len(owners))])

        tables = [*map(native_base(typ.cls).__new__, repeat(typ.cls, len(headers)))]
        if issubclass(typ.cls, defaultdict):
            assign = vars(defaultdict)["default_factory"].__set__
            take([Step(assign, [tables, factories(builder, typ, headers)])])
        builder.rehashed.get(builder.contents[typ], []).extend(headers)
        return filled(builder, typ, tables, fill)

    return builder.once(columns[0], make)


def factories(builder: Builder, typ: Dict, headers: list[int]) -> Iterable[Any]:
    if not isinstance(factory := typ.factory, Lambda):
        return repeat(factory.constant)
    if not all(identities := words_at(headers, FACTORY)):
        raise Inexact("a copy of a defaultdict")
    return builder.once(identities, lambda new: [factory.made() for _ in new])


@builds(Boxed)
def boxes(builder: Builder, typ: Boxed, columns: Columns, count: int) -> list[Any]:
    if typ.kind in CHANGEABLE:
        return builder.values(builder.contents[typ], columns, count)
    heights, levels = dict[int, int](), defaultdict[int, dict[Boxed, list[int]]](dict)
    stack = [(typ, address) for address in filterfalse(builder.objects.__contains__, columns[0])]
    while stack:  # a tuple can be made only after those within it
        box, address = stack[-1]
        inner = [
            each
            for each in tuples_in(builder, builder.contents[box], address)
            if each[1] not in builder.objects
        ]
        if unknown := [each for each in inner if each[1] not in heights]:
            stack += unknown
        elif stack.pop()[1] not in heights:
            heights[address] = height = 1 + max((heights[own] for _, own in inner), default=0)
            levels[height].setdefault(box, []).append(address)
    for box, addresses in (pair for height in sorted(levels) for pair in levels[height].items()):
        contents = builder.contents[box]
        words = [words_at(addresses, at) for at in range(contents.size)]
        builder.objects.update(zip(addresses, builder.values(contents, words, len(addresses))))
    return [*map(builder.objects.__getitem__, columns[0])]


def tuples_in(builder: Builder, typ: Type, address: int) -> Iterator[tuple[Boxed, int]]:
    """The boxed tuples in the value at an address, apart from those in other boxes and in what can change."""
    if isinstance(typ, Boxed) and typ.kind not in CHANGEABLE:
        yield typ, WORDS[address >> 3]
    elif isinstance(typ, Union):
        yield from tuples_in(builder, typ.types[WORDS[address >> 3]], address + 8)
    elif isinstance(typ, Record):
        for part in typ.items:
            yield from tuples_in(builder, part, address)
            address += 8 * part.size
    elif isinstance(typ, Array) and has_boxes(typ):
        start, length = WORDS[address >> 3 : (address >> 3) + 2]
        for at in range(length):
            yield from tuples_in(builder, typ.item, start + 8 * at * typ.item.size)


@builds(ProbedSet)
def sets(builder: Builder, typ: ProbedSet, columns: Columns, count: int) -> list[Any]:
    return builder.once(
        columns[0], lambda headers: new_sets(builder, typ.cls, builder.contents[typ], headers)
    )


def new_sets(builder: Builder, cls: type, item: Type, headers: Sequence[int]) -> Iterator[Any]:
    sizes, lengths = [mask + 1 for mask in words_at(headers, MASK)], words_at(headers, LENGTH)
    is_indirect = ProbedSet(cls).is_indirect(item)
    tags, *columns = spans_at(words_at(headers, TABLE), sizes, 1 if is_indirect else 1 + item.size)
    is_member = [tag not in (EMPTY, DUMMY) for tag in tags]
    columns = [[*compress(column, is_member)] for column in columns]
    if is_indirect:
        columns = [words_at(compress(tags, is_member), 1 + at) for at in range(item.size)]
        tags = [WORDS[slot >> 3] if has_entry else slot for slot, has_entry in zip(tags, is_member)]
    members = builder.values(item, columns, sum(lengths))
    fingers = words_at(headers, FINGER) if cls is set else repeat(0)
    build = rehashed if item in builder.copy.interface.hashed_by_address else rebuilt
    return map(build, repeat(cls), pieces(members, lengths), pieces(array("q", tags), sizes), fingers)


def rehashed(cls: type, members: list[Any], tags: Sequence[int], finger: int) -> Any:
    """A set of members that are hashed by address. With a new object among them, any order is right."""
    is_as_assumed = [~hash(each) for each in members] == [tag for tag in tags if tag not in (EMPTY, DUMMY)]
    return rebuilt(cls, members, tags, finger) if is_as_assumed else cls(members)


@builds(Record)
def records(builder: Builder, typ: Record, columns: Columns, count: int) -> Iterable[Any]:
    rows = zip(*builder.parts(typ, columns, count)) if typ.items else repeat((), count)
    return rows if typ.cls is tuple else map(tuple.__new__, repeat(typ.cls), rows)


@builds(Array)
def long_tuples(builder: Builder, typ: Array, columns: Columns, count: int) -> Iterable[Any]:
    def make(starts: Sequence[int], lengths: Sequence[int]) -> Iterator[Any]:
        return pieces(
            tuple(builder.values(typ.item, spans_at(starts, lengths, typ.item.size), sum(lengths))), lengths
        )

    return shared(columns, make)


def shared(columns: Columns, make: Callable[[Any, Any], Iterable[Any]]) -> Iterable[Any]:
    """Immutable sequences, of which those with the same address and length are built once."""
    if len({*columns[0]}) == len(columns[0]):
        return make(*columns)
    spans = dict.fromkeys(zip(*columns))
    return map(dict(zip(spans, make(*zip(*spans)))).__getitem__, zip(*columns))


@builds(Str)
def strings(builder: Builder, typ: Str, columns: Columns, count: int) -> Iterable[str]:
    def make(starts: Sequence[int], lengths: Sequence[int]) -> Iterator[str]:
        points = array("I", spans_at(starts, lengths, 1)[0])
        return pieces(points.tobytes().decode("utf-32-le", "surrogatepass"), lengths)

    return shared(columns, make)


@builds(Symbol)
def symbols(builder: Builder, typ: Symbol, columns: Columns, count: int) -> list[str]:
    texts = Symbols.of(builder.constants).texts
    return [chr(~word) if word < 0 else texts[word] for word in columns[0]]


@builds(Union)
def unions(builder: Builder, typ: Union, columns: Columns, count: int) -> Iterable[Any]:
    tags, built = columns[0], {}
    for tag in {*tags}:
        chosen, own = [*map(tag.__eq__, tags)], typ.types[tag]
        words = [[*compress(column, chosen)] for column in columns[1 : 1 + own.size]]
        built[tag] = iter(builder.values(own, words, sum(chosen)))
    return map(next, map(built.__getitem__, tags))


@builds(Int)
def integers(builder: Builder, typ: Int, columns: Columns, count: int) -> Iterable[int]:
    numbers = columns[-1]
    for column in columns[-2::-1]:
        numbers = [high << 64 | low & (1 << 64) - 1 for high, low in zip(numbers, column)]
    return numbers


def floats(words: Sequence[int]) -> list[float]:
    return array("d", array("q", words).tobytes()).tolist()


@builds(Foreign)
def foreign(builder: Builder, typ: Foreign, columns: Columns, count: int) -> list[Any]:
    opcodes = b"".join(BYTES[start : start + size] for start, size in zip(*columns))
    values: list[Any] = Unpickler(opcodes, builder.constants.objects.values).load()
    return values


@builds(ByteArray)
def bytearrays(builder: Builder, typ: Any, columns: Columns, count: int) -> list[Any]:
    return builder.once(columns[0], lambda headers: map(bytearray, sequences(builder, typ.items, headers)))


@builds(NumpyArray)
def arrays(builder: Builder, typ: NumpyArray, columns: Columns, count: int) -> Iterator[Any]:
    for address, owner, *axes in zip(*columns):
        if owner < 0:
            yield builder.copy.arrays[~owner][0]
        elif (key := (address, *axes)) in builder.arrays:
            yield builder.arrays[key][0]
        else:
            view = array_at(address, axes)
            if owner == 0 or any(np.may_share_memory(view, other) for _, other in builder.arrays.values()):
                raise Inexact("a view of a NumPy array that outlives the call")
            builder.arrays[key] = as_items(typ, view), view
            yield builder.arrays[key][0]


def array_at(address: int, axes: Sequence[int]) -> Any:
    first = np.frombuffer(BYTES[address : address + 8], np.int64)
    return np.lib.stride_tricks.as_strided(first, axes[::2], axes[1::2])


def as_items(typ: NumpyArray, words: Any) -> Any:
    """A new array of the type's items, from one that has a word for each."""
    if isinstance(typ.item, NumpyCharacter):
        return words.astype(np.uint32).view("U1")
    return words.copy().view(np.float64) if typ.item.cls is np.float64 else words.astype(typ.item.cls)


def plainly(build: Callable[..., Iterable[Any]]) -> Build:
    return lambda builder, typ, columns, count: build(*columns)


BUILDERS |= {
    Bool: plainly(lambda words: map(bool, words)),
    Float: plainly(floats),
    Char: plainly(lambda words: map(chr, words)),
    NumpyCharacter: plainly(lambda words: map(np.str_, map(chr, words))),
    Complex: plainly(lambda *parts: map(complex, *map(floats, parts))),
    TypeOfRange: plainly(lambda *bounds: map(range, *bounds)),
    TypeOfNone: lambda builder, typ, columns, count: [None] * count,
    NumpyScalar: lambda builder, typ, columns, count: map(typ.decode, zip(*columns)),
    Choice: lambda builder, typ, columns, count: map(builder.constants.objects.values.__getitem__, *columns),
    Pooled: lambda builder, typ, columns, count: map(
        typ.pool(builder.constants).values.__getitem__, *columns
    ),
    Opaque: lambda builder, typ, columns, count: map(builder.copy.opaque.__getitem__, *columns),
}
