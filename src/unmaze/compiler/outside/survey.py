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
from operator import countOf, is_not, itemgetter, ne
from typing import Any, NamedTuple

import numpy as np

from ..marshalling.constants import INFERRERS, Constants
from ..types import dicts, pooled, tuples
from ..types.base import DEEPEST, NOTHING, UNKNOWN, Type, Unsupported, join, join_all, member
from ..types.classes import hashed_parts, native_base
from ..types.deques import Deque
from ..types.dicts import Dict
from ..types.instances import Attributes, have_usual_order, slots_of
from ..types.known import Known
from ..types.lists import List
from ..types.mutable import Mutable, Outside
from ..types.objects import CONTENTS, ORDER, contents_of
from ..types.opaque import Opaque
from ..types.probed_sets import ProbedSet
from ..types.references import Reference
from ..types.tuples import Array, Record
from .snapshots import Changed, Snapshot
from .variables import Variable, is_instance_class, within

MOST_ROUNDS = 8
"""After so many generations of instances, the rest are found at once, since a chain may be very long."""


class Kind(Enum):
    """How the objects of a class are copied in."""

    CONSTANT, TUPLE, CONTAINER, INSTANCE, OPAQUE = range(5)


KINDS = {tuple: Kind.TUPLE, object: Kind.CONSTANT, functools._lru_cache_wrapper: Kind.CONSTANT}
KINDS |= dict.fromkeys([list, dict, set, frozenset, deque], Kind.CONTAINER)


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
    return next(base for base in (list, OrderedDict, dict, set, frozenset, deque) if issubclass(cls, base))


class Column(NamedTuple):
    values: Sequence[Any]
    is_opaque: bool = False
    """Whether something in the values cannot be represented, so that none of them is."""


@dataclass(eq=False)
class Batch:
    """Some objects of one origin, with all that they held when they were surveyed."""

    origin: Hashable
    objects: list[Any]
    snapshot: Snapshot = field(default_factory=Snapshot)
    item: Type = NOTHING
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
        """The containers that a batch holds are in earlier batches."""
        self.origins: dict[int, Hashable] = {}
        self.open: list[Hashable] = []
        self.waiting: dict[type, list[Any]] = {}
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
            for cls, things in waiting.items():
                self.attributes(cls, things)

    def whole(self, path: tuple[Any, ...], values: Sequence[Any]) -> tuple[Type, Column]:
        """Survey a variable or an attribute. It is no fault if it cannot be represented, until it is used."""
        try:
            return self.column(path, values), Column(values)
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
                if cls is np.ndarray:
                    self.snapshot.take(partial(map, getattr, values, repeat("shape")), ne)
                    self.snapshot.take(partial(map, np.ndarray.tobytes, values), ne)
                return INFERRERS.get(cls, INFERRERS[object])(self.constants, values, 1)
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

    def unclaimed(self, values: Sequence[Any]) -> list[Any]:
        named = dict(zip(map(id, values), values))
        return [*map(named.__getitem__, filterfalse(self.origins.__contains__, named))]

    def containers(self, path: tuple[Any, ...], cls: Any, values: Sequence[Any]) -> Type:
        origins: set[Any] = {*map(self.origins.get, map(id, values))}
        if not origins.isdisjoint(self.open):
            raise Unsupported("a container that is within itself")
        form = form_of(cls, values)
        if None in origins:
            origins = origins - {None} | {origin := Outside(path, form)}
            self.claim(Batch(origin, self.unclaimed(values)), path, base_of(cls))
        return with_origins(form, frozenset(origins))

    def claim(self, batch: Batch, path: tuple[Any, ...], base: Any) -> None:
        objects, snapshot = batch.objects, batch.snapshot
        batch.lengths = snapshot.lengths(objects, base.__len__)
        if isinstance(objects[0], defaultdict):
            snapshot.each(vars(defaultdict)["default_factory"].__get__, objects)
        for at, iterate in enumerate(
            [base.__iter__, base.values] if issubclass(base, dict) else [base.__iter__]
        ):
            batch.columns[at] = Column(items := snapshot.items(objects, iterate))
            if len(items) != sum(batch.lengths):
                raise Changed
        self.origins.update(zip(map(id, objects), repeat(batch.origin)))
        self.open.append(batch.origin)
        try:
            types = [self.column((*path, at), column.values) for at, column in batch.columns.items()]
            if issubclass(base, dict):
                require_plain_keys(types[0])
        except Unsupported:
            deque(map(self.origins.pop, map(id, objects)), 0)
            raise
        finally:
            self.open.pop()
        self.finish(batch, Record(tuple(types)) if types[1:] and NOTHING not in types else types[0])

    def finish(self, batch: Batch, item: Type) -> None:
        batch.item, self.found[batch.origin] = item, join(self.found.get(batch.origin, item), item)
        self.batches.append(batch)

    def instances(self, cls: Any, values: Sequence[Any]) -> Type:
        typ = Reference.of(cls)
        if new := self.unclaimed(values):
            self.origins.update(zip(map(id, new), repeat(typ.origin)))
            self.waiting.setdefault(cls, []).extend(new)
        return typ

    def attributes(self, cls: Any, things: list[Any]) -> None:
        batch, types = Batch(Reference.of(cls).origin, things), {}
        snapshot, readers = batch.snapshot, dict[str, Callable[[Snapshot], Sequence[Any]]]()
        snapshot.each(type, things)
        if member(cls, "__dict__") is not UNKNOWN:
            namespaces = snapshot.each(vars, things)
            snapshot.lengths(namespaces)
            for name in dict.fromkeys(snapshot.items(namespaces, iter)):
                readers[name] = partial(entries, namespaces, name)
            if not have_usual_order(self.constants, things):
                readers[ORDER] = lambda _: [*map(tuple, namespaces)]
        readers |= {name: partial(slots, things, name) for name in slots_of(cls)}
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
    if cls is deque:
        return join_all(Deque(deque, List(), maxlen) for maxlen in {value.maxlen for value in values})
    if issubclass(cls, defaultdict):
        return join_all(Dict(cls, factory=factory) for factory in {Known(v.default_factory) for v in values})
    return Dict(cls)


def mutable_in(typ: Type) -> Mutable:
    inner = typ.items if isinstance(typ, Deque) else typ
    assert isinstance(inner, Mutable)
    return inner


def with_origins(form: Type, origins: frozenset[Hashable]) -> Type:
    inner = replace(mutable_in(form), origins=origins)
    return form.made_of([inner]) if isinstance(form, Deque) else inner


def require_plain_keys(typ: Type) -> None:
    """Refuse keys that cannot be hashed again without a trace, as they are when a table is copied."""
    for inner in typ.within:
        if isinstance(inner, Opaque) or (isinstance(inner, Reference) and not has_plain_hash(inner)):
            raise Unsupported(f"a key of type {inner.name}")


def has_plain_hash(typ: Reference) -> bool:
    if typ.is_keyed_by_identity or typ.is_keyed_by_contents:
        return True
    return hashed_parts(typ.cls) is not None and typ.equality is not None
