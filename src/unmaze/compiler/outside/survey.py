"""The survey walks outside data a column at a time, and gives each mutable object one *origin*.

A container's origin is the first path that reaches it, such as "the items of the argument 0". All instances
of a class have one origin. The types that a survey finds are shallow: a container's names its origins, and
leaves out its items. So a second path to an object shows as that object's origin in another place, and data
fits a program, aliases and all, if every type that is found fits the program's type for the same thing.
"""

import _random
import functools
import gc
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import partial
from itertools import chain, compress, count, filterfalse, repeat
from operator import call, countOf, is_not, itemgetter, ne
from typing import Any, NamedTuple

import numpy as np

from ..marshalling.constants import INFERRERS, Constants
from ..types import dicts, pooled, tuples
from ..types.base import DEEPEST, NOTHING, UNKNOWN, Type, Unsupported, join, join_all, member
from ..types.boxes import CHANGEABLE, Boxed
from ..types.bytearrays import ByteArray
from ..types.classes import hashed_parts, native_base
from ..types.deques import Deque
from ..types.dicts import Dict
from ..types.instances import Attributes, have_usual_order, slots_of
from ..types.known import Known
from ..types.lists import List
from ..types.mutable import Mutable, Outside
from ..types.numpy_arrays import NumpyArray
from ..types.objects import CONTENTS, ORDER, contents_of
from ..types.opaque import Opaque
from ..types.probed_sets import ProbedSet
from ..types.references import Reference
from ..types.sequences import Wrapper
from ..types.tuples import Array, Record
from .snapshots import Changed, Snapshot
from .variables import QUEUES, Fixed, Variable, is_instance_class, within

MOST_ROUNDS = 8
"""After so many generations of instances, the rest are found at once, since a chain may be very long."""
MOST_NESTED = {list: 5, dict: 4, defaultdict: 4}
"""Containers that are deeper than this within others of their class are boxed."""
OUTSIDE_ARRAY, BOXED = "outside", ("boxed",)


class Kind(Enum):
    """How the objects of a class are copied in."""

    CONSTANT, TUPLE, CONTAINER, INSTANCE, OPAQUE = range(5)


KINDS = {tuple: Kind.TUPLE, object: Kind.CONSTANT, functools._lru_cache_wrapper: Kind.CONSTANT}
KINDS |= dict.fromkeys([list, dict, set, frozenset, deque, bytearray], Kind.CONTAINER)


def kind_of(cls: Any) -> Kind:
    if cls in KINDS:
        return KINDS[cls]
    if cls in INFERRERS or issubclass(cls, Enum | type):
        return Kind.CONSTANT
    if tuples.is_named_tuple(cls):
        return Kind.TUPLE
    if dicts.is_plain_dict(cls) and not pooled.has_attributes(cls):
        return Kind.CONTAINER
    hooks = "__getattribute__", "__dict__", *["__getattr__"] * bool(slots_of(cls))
    is_hooked = any(type(member(cls, name)).__name__ in ("function", "property") for name in hooks)
    return Kind.INSTANCE if is_instance_class(cls) and not is_hooked else Kind.OPAQUE


def base_of(cls: Any) -> Any:
    """The built-in class whose methods read and change a container, without any of a subclass's code."""
    return next(
        base for base in (list, OrderedDict, dict, set, frozenset, deque, bytearray) if issubclass(cls, base)
    )


class Column(NamedTuple):
    values: Sequence[Any]
    is_opaque: bool = False
    """Whether something in the values cannot be represented, so that none of them is."""
    boxed: frozenset[type] = frozenset()
    """The classes of the containers in it that nest without bound, as the dicts of a trie do."""


class Nests(Exception):
    """Containers of one class are so deep within one another that they need a box."""


@dataclass(eq=False)
class Batch:
    """Some objects of one origin, with all that they held when they were surveyed."""

    origin: Hashable
    objects: list[Any]
    snapshot: Snapshot = field(default_factory=Snapshot)
    columns: dict[Any, Column] = field(default_factory=dict)
    """The items of all the containers, or their keys and their values; or each attribute that is used."""
    lengths: Sequence[int] = ()
    presence: dict[str, Sequence[bool]] = field(default_factory=dict)
    """For each attribute, which instances have it."""


class Survey:
    def __init__(
        self,
        constants: Constants,
        used: Container[tuple[type, str]] | None = None,
        kept: Iterable[Batch] = (),
    ) -> None:
        """Only the attributes that are `used` are read. The objects in `kept` have been surveyed before."""
        self.constants, self.used, self.snapshot = constants, used, Snapshot()
        self.values: dict[Variable, Column] = {}
        self.found: dict[Hashable, Type] = {}
        """The type of each variable, and of the items or attributes of each origin."""
        self.batches: list[Batch] = []
        """The containers that a batch holds are in earlier batches, or else boxed."""
        self.origins: dict[int, Hashable] = {}
        self.open: list[Any] = []
        self.waiting: dict[Hashable, list[Any]] = {}
        """The instances and the boxed containers whose contents are yet to be surveyed, by their origins."""
        self.boxed: frozenset[type] = frozenset()
        self.has_nesting = False
        self.arrays, self.namespaces = Snapshot(), list[Any]()
        for batch in kept:
            self.origins.update(zip(map(id, batch.objects), repeat(batch.origin)))

    def add(self, variable: Variable, value: Any) -> None:
        self.found[variable], self.values[variable] = self.whole(
            (variable,), () if value is UNKNOWN else (value,)
        )
        for generation in count():
            if not self.waiting:
                break
            if generation == MOST_ROUNDS:
                for cls, things in by_class([*within(chain(*self.waiting.values()))]):
                    if kind_of(cls) is Kind.INSTANCE:
                        self.instances(cls, things)
            waiting, self.waiting = self.waiting, {}
            for origin, things in waiting.items():
                if type(origin) is Outside:
                    self.boxes(Batch(origin, things))
                else:
                    self.attributes(type(things[0]), things)

    def has_namespaces(self) -> bool:
        """Whether a dict in the data is also where a variable or an instance keeps its values."""
        holders = chain(
            (variable.holder for variable in self.values if type(variable) is not Fixed), *self.namespaces
        )
        return not self.origins.keys().isdisjoint(map(id, holders))

    def whole(
        self, path: tuple[Any, ...], values: Sequence[Any], boxed: frozenset[type] = frozenset()
    ) -> tuple[Type, Column]:
        """Survey a variable or an attribute. It is no fault if it cannot be represented, until it is used."""
        try:
            self.boxed = boxed
            return self.column(path, values), Column(values, boxed=boxed)
        except Nests as nests:
            return self.whole(path, values, boxed | {*nests.args})
        except Unsupported as fault:
            has_none = any(value is None for value in values)
            return Opaque(f"{type(values[0]).__name__} (with {fault})", has_none), Column(values, True)

    def column(self, path: tuple[Any, ...], values: Sequence[Any]) -> Type:
        if len(path) > DEEPEST and values:
            raise Unsupported(f"values that nest more than {DEEPEST - 1} deep")
        return join_all([self.of_class(path, cls, things) for cls, things in by_class(values)])

    def of_class(self, path: tuple[Any, ...], cls: Any, values: Any) -> Type:
        match kind_of(cls):
            case Kind.CONSTANT:
                if issubclass(cls, Enum):  # so that a later call may have any member
                    values = [*cls.__members__.values(), *values]
                typ = INFERRERS.get(cls, INFERRERS[object])(self.constants, values, 1)
                return self.numpy_arrays(typ, values) if isinstance(typ, NumpyArray) else typ
            case Kind.TUPLE:
                return self.tuples(path, cls, values)
            case Kind.CONTAINER:
                return self.containers(path, cls, values)
            case Kind.INSTANCE:
                return self.instances(cls, values)
        return Opaque(cls.__name__)

    def tuples(self, path: tuple[Any, ...], cls: Any, values: Sequence[Any]) -> Type:
        length, *others = {*map(len, values)}
        if cls is not tuple and (others or any(getattr(value, "__dict__", None) for value in values)):
            raise Unsupported(f"a {cls.__name__} with attributes besides its fields")
        if cls is tuple and (others or length > tuples.LONGEST_MIXED):
            return Array(self.column((*path, None), [*chain.from_iterable(values)]))
        items = [self.column((*path, at), [*map(itemgetter(at), values)]) for at in range(length)]
        is_long = cls is tuple and length > tuples.LONGEST_RECORD and len(join_all(items).members) == 1
        return Array(join_all(items)) if is_long else Record(tuple(items), cls)

    def numpy_arrays(self, typ: NumpyArray, values: Sequence[Any]) -> Type:
        """Code may write to the arrays, unless NumPy would not let it."""
        self.arrays.take(partial(map, getattr, values, repeat("shape")), ne)
        self.arrays.take(partial(map, np.ndarray.tobytes, values), ne)
        if any(
            isinstance(getattr(array.base, "base", array.base), bytearray | memoryview) for array in values
        ):
            raise Unsupported("the memory of another object")
        is_writable = all(array.flags.writeable and 0 not in array.strides for array in values)
        return replace(typ, origins=frozenset([OUTSIDE_ARRAY])) if is_writable else typ

    def unclaimed(self, values: Sequence[Any]) -> list[Any]:
        named = dict(zip(map(id, values), values))
        return [*map(named.__getitem__, filterfalse(self.origins.__contains__, named))]

    def containers(self, path: tuple[Any, ...], cls: Any, values: Sequence[Any]) -> Type:
        origins: set[Any] = {*map(self.origins.get, map(id, values))}
        form, depth = form_of(cls, values), sum(origin.form.cls is cls for origin in self.open)
        is_cycle, self.has_nesting = not origins.isdisjoint(self.open), self.has_nesting or depth > 0
        if cls in self.boxed:
            origin, box = Outside(BOXED, form), Boxed(cls, 1)
            if new := self.unclaimed(values):
                self.origins.update(zip(map(id, new), repeat(origin)))
                self.waiting.setdefault(origin, []).extend(new)
            typ = with_origins(form, frozenset(origins - {None} | {origin}))
            self.found[box] = join(self.found.get(box, typ), typ)
            return box
        if cls in CHANGEABLE and (
            is_cycle or depth >= (1 if self.constants.boxes_outside else MOST_NESTED[cls])
        ):
            raise Nests(cls)
        if is_cycle:
            raise Unsupported("a container that is within itself")
        if None in origins:
            origins = origins - {None} | {origin := Outside(path, form)}
            self.claim(Batch(origin, self.unclaimed(values)), path)
        return with_origins(form, frozenset(origins))

    def claim(self, batch: Batch, path: tuple[Any, ...]) -> None:
        columns = items_of(batch)
        self.origins.update(zip(map(id, batch.objects), repeat(batch.origin)))
        self.open.append(batch.origin)
        try:
            types = [self.column((*path, at), values) for at, values in enumerate(columns)]
            batch.columns = {at: Column(values, boxed=self.boxed) for at, values in enumerate(columns)}
            self.finish(batch, item_of(types))
        except (Unsupported, Nests):
            deque(map(self.origins.pop, map(id, batch.objects)), 0)
            raise
        finally:
            self.open.pop()

    def boxes(self, batch: Batch) -> None:
        types, boxed = [], frozenset([type(batch.objects[0])])
        for at, values in enumerate(items_of(batch)):
            typ, batch.columns[at] = self.whole(((batch.origin, at),), values, boxed)
            types.append(typ)
        self.finish(batch, item_of(types))

    def finish(self, batch: Batch, item: Type) -> None:
        self.found[batch.origin] = join(self.found.get(batch.origin, item), item)
        self.batches.append(batch)

    def instances(self, cls: Any, values: Sequence[Any]) -> Type:
        typ = Reference.of(cls)
        if new := self.unclaimed(values):
            self.origins.update(zip(map(id, new), repeat(typ.origin)))
            self.waiting.setdefault(typ.origin, []).extend(new)
        return typ

    def attributes(self, cls: Any, things: list[Any]) -> None:
        batch, types = Batch(Reference.of(cls).origin, things), {}
        snapshot, readers = batch.snapshot, dict[str, Callable[[Snapshot], Sequence[Any]]]()
        snapshot.each(type, things)
        if member(cls, "__dict__") is not UNKNOWN:
            namespaces = snapshot.each(vars, things)
            snapshot.lengths(namespaces)
            self.namespaces.append(namespaces)
            for name in dict.fromkeys(snapshot.items(namespaces, iter)):
                readers[name] = partial(entries, namespaces, name)
            if not have_usual_order(self.constants, things):
                readers[ORDER] = lambda _: [*map(tuple, namespaces)]
        readers |= {name: partial(slots, things, name) for name in slots_of(cls)}
        if cls in QUEUES:
            require_idle(things, snapshot)
        if native_base(cls) is not object:
            readers[CONTENTS] = partial(contents, things)
        for name, read in readers.items():
            is_used = self.used is None or (cls, name) in self.used or name == ORDER
            values = read(snapshot if is_used else Snapshot())
            batch.presence[name], types[name] = [*map(is_not, values, repeat(UNKNOWN))], NOTHING
            if is_used:
                types[name], batch.columns[name] = self.whole(
                    ((cls, name),), [*compress(values, batch.presence[name])]
                )
        self.finish(batch, Attributes.of(types))


def items_of(batch: Batch) -> list[Sequence[Any]]:
    """Read the items of some containers, or their keys and their values."""
    objects, snapshot, base = batch.objects, batch.snapshot, base_of(type(batch.objects[0]))
    batch.lengths = snapshot.lengths(objects, base.__len__)
    if base is set:
        snapshot.tables(objects)
    if isinstance(objects[0], defaultdict):
        snapshot.each(vars(defaultdict)["default_factory"].__get__, objects)
    columns: list[Sequence[Any]] = [
        snapshot.lists(objects, batch.lengths) if base is list else snapshot.items(objects, base.__iter__)
    ]
    if issubclass(base, dict):
        columns.append(snapshot.items(objects, base.values))
        if any(map(dict.__contains__, objects, repeat("__builtins__"))):
            raise Unsupported("a module's globals")
    if any(len(column) != sum(batch.lengths) for column in columns):
        raise Changed
    return columns


def item_of(types: list[Type]) -> Type:
    """The type of a container's items, given that of each of its columns."""
    if types[1:] and (opaque := [inner for inner in types[0].within if isinstance(inner, Opaque)]):
        raise Unsupported(f"a key of type {opaque[0].name}")
    return Record(tuple(types)) if types[1:] and NOTHING not in types else types[0]


def require_idle(queues: Sequence[Any], snapshot: Snapshot) -> None:
    """Make sure that no thread is using these queues, or waiting for them. A commit would not wake it."""
    waiting = [condition._waiters for queue in queues for condition in (queue.not_empty, queue.not_full)]
    is_locked = snapshot.take(partial(map, call, [queue.mutex.locked for queue in queues]))
    if any(snapshot.lengths(waiting)) or any(is_locked):
        raise Changed


def entries(namespaces: Sequence[Any], name: str, snapshot: Snapshot) -> Sequence[Any]:
    return snapshot.each(dict.get, namespaces, name, UNKNOWN)


def slots(things: Sequence[Any], name: str, snapshot: Snapshot) -> Sequence[Any]:
    return snapshot.each(getattr, things, name, UNKNOWN)


def contents(things: Sequence[Any], snapshot: Snapshot) -> Sequence[Any]:
    """Copies of some objects, as the built-in that their class extends."""
    base = native_base(type(things[0]))
    if base is _random.Random:
        return [*map(list, snapshot.take(partial(map, base.getstate, things), ne))]
    if base is count:
        if not {*map(type, gc.get_referents(*things))} <= {int, type}:
            raise Unsupported("an itertools.count of anything but integers")
        texts = snapshot.take(partial(map, repr, things), ne)  # nothing else tells its state
        return [[*[*map(int, text[len("count(") : -1].split(",")), 1][:2], 0] for text in texts]
    if base in (list, set, dict, defaultdict):
        snapshot.lengths(things, base.__len__)
        for iterate in [base.__iter__, dict.values][: 1 + issubclass(base, dict)]:
            snapshot.items(things, iterate)
    return [*map(contents_of, things)]


def by_class(values: Sequence[Any]) -> Iterable[tuple[Any, Sequence[Any]]]:
    if not values or countOf(map(type, values), type(values[0])) == len(values):
        return [(cls, values) for cls in map(type, values[:1])]
    groups = defaultdict[type, list[Any]](list)
    deque(map(list.append, map(groups.__getitem__, map(type, values)), values), 0)
    return groups.items()


FORMS: dict[type, Type] = {list: List(), dict: Dict(), set: ProbedSet(), frozenset: ProbedSet(frozenset)}


def form_of(cls: Any, values: Sequence[Any]) -> Type:
    """The type of some containers of one class, without their items or origins."""
    if cls in FORMS:
        return FORMS[cls]
    if cls is bytearray:
        return ByteArray(items=List())
    if cls is deque:
        return join_all(Deque(deque, List(), maxlen) for maxlen in {value.maxlen for value in values})
    if issubclass(cls, defaultdict):
        return join_all(Dict(cls, factory=factory) for factory in {Known(v.default_factory) for v in values})
    return Dict(cls)


def mutable_in(typ: Type) -> Mutable:
    inner = typ.items if isinstance(typ, Wrapper) else typ
    assert isinstance(inner, Mutable)
    return inner


def with_origins(form: Type, origins: frozenset[Hashable]) -> Type:
    inner = replace(mutable_in(form), origins=origins)
    return form.made_of([inner]) if isinstance(form, Wrapper) else inner


def require_plain_keys(typ: Type) -> None:
    """Refuse keys unless their source shows that Python can hash them again without a trace."""
    for inner in typ.within:
        if isinstance(inner, Opaque) or (isinstance(inner, Reference) and not has_plain_hash(inner)):
            raise Unsupported(f"a key of type {inner.name}")


def has_plain_hash(typ: Reference) -> bool:
    if typ.is_keyed_by_identity or typ.is_keyed_by_contents:
        return True
    return hashed_parts(typ.cls) is not None and typ.equality is not None
