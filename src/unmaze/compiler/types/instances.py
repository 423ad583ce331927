"""Instances of the classes that the search itself instantiates. A value is the address of:

    │ identity │ a bit for each attribute that is missing │ owner │ the attributes, by name │

Only an object that is equal to nothing but itself has an identity. An object from Python has a positive one.
A new object gets a negative one: at once if objects of its class are ever compared, and otherwise only when
states may share the object. Until then its identity is 0.

Python keeps attributes in the order that they were first assigned. Each class has a *usual order*, which a
guard checks. Once that has failed, objects of the class list their names in one more attribute, `ORDER`.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from types import MemberDescriptorType
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ...model.decorated import undecorated
from ..assumptions import AssumptionFailed
from ..context import Context
from ..ir import Operand, Reason, Word
from ..marshalling.constants import Constants, Image, Words, distinct
from ..marshalling.packing import Packer, Unpacker
from ..marshalling.pickling import Pickler
from .ancestors import infer_attribute
from .base import NOTHING, UNKNOWN, Type, Unsupported, Value, join, load, member, store
from .classes import exception_fields, hash_reads, hashed_parts, is_generated, native_base, ranking_of
from .comparisons import equal, has_own_equality
from .integers import integer
from .known import ATOMS, known
from .mutable import GIVEN, Mutable
from .objects import CONTENTS, ORDER, Object, own_attribute, tagged
from .shared_memory import ZeroedMemory
from .tuples import Array
from .unions import branch, convert

IDENTITY, MISSING, OWNER, FIRST = range(4)
MOST_ATTRIBUTES = 62
IS_REPLACED = "is replaced by a copy"


@dataclass(frozen=True)
class Attributes(Type):
    names: tuple[str, ...] = ()
    types: tuple[Type, ...] = ()
    can_be_stored = True
    family = "attributes"

    @staticmethod
    def of(types: dict[str, Type]) -> "Attributes":
        if len(types) > MOST_ATTRIBUTES:
            raise Unsupported(f"an object with more than {MOST_ATTRIBUTES} attributes")
        return Attributes(tuple(sorted(types)), tuple(types[name] for name in sorted(types)))

    @cached_property
    def by_name(self) -> dict[str, Type]:
        return dict(zip(self.names, self.types))

    @cached_property
    def offsets(self) -> dict[str, int]:
        return dict(zip(self.names, accumulate((8 * typ.size for typ in self.types), initial=8 * FIRST)))

    def __str__(self) -> str:
        return ", ".join(f"{name}: {typ}" for name, typ in self.by_name.items())

    def bit(self, name: str) -> int:
        return 1 << self.names.index(name)

    @property
    def size(self) -> int:
        return sum(typ.size for typ in self.types)

    @property
    def parts(self) -> tuple[Type, ...]:
        return self.types

    @cached_property
    def depth(self) -> int:
        return max((typ.depth for typ in self.types), default=0)

    def made_of(self, parts: Iterable[Type]) -> Type:
        return Attributes(self.names, tuple(parts))

    def join(self, other: "Attributes") -> Type:
        wider = {name: join(self.by_name.get(name, NOTHING), typ) for name, typ in other.by_name.items()}
        return Attributes.of(self.by_name | wider)


@dataclass(frozen=True)
class Instance(Object, Mutable):
    item: Attributes = Attributes()
    own_fields = 2
    owner_at = OWNER

    def attributes(self, code: Context) -> Attributes:
        attributes = self.latest(code)
        assert isinstance(attributes, Attributes)
        return attributes

    def blank(self, code: Context, identity: Operand, owner: Operand = 0) -> Value:
        value = self.header(code, identity, (1 << len(self.item.names)) - 1, owner)
        code.allocate(self.item.size)
        return value

    def lacks(self, code: Context, value: Value, name: str) -> Word:
        attributes = self.attributes(code)
        if name not in attributes.names:
            return code.test(True)
        return (code.read(value.word, MISSING) & attributes.bit(name)).differs(0)

    def field(self, code: Context, value: Value, name: str) -> Value | None:
        attributes = self.attributes(code)
        if name not in attributes.names:
            return None
        code.guard(~self.lacks(code, value, name))
        return load(code, attributes.by_name[name], value.word + attributes.offsets[name])

    def put(self, code: Context, value: Value, name: str, attribute: Value) -> None:
        store(code, convert(code, attribute, self.item.by_name[name]), value.word + self.item.offsets[name])
        (value.word + 8 * MISSING).store((value.word + 8 * MISSING).load() & ~self.item.bit(name))

    def assign(self, code: Context, value: Value, name: str, attribute: Value) -> None:
        if any(code.inference.holds((origin, IS_REPLACED)) for origin in self.origins):
            code.guard(code.read(value.word, OWNER) > 0)
        typ = self.changing(code, value, Attributes.of({name: attribute.type}))
        if is_in_dict(code.constants, self.cls, name):
            typ.note_order(code, value, name)
        typ.put(code, value, name, attribute)

    def note_order(self, code: Context, value: Value, name: str) -> None:
        """Guard or record the order of attributes before an assignment. Python puts a new attribute last."""
        order, assumptions = usual_order(code.constants, self.cls), code.inference.assumptions
        if name not in order:
            order.insert(
                max((at + 1 for at, own in enumerate(order) if own in self.item.names), default=0), name
            )
        place = assumptions.root.within(assumptions.root.node, assumptions.root.file, (ORDER, self.cls))
        if place in assumptions.reordered:
            with code.when(self.lacks(code, value, name)), code.apart(ORDER):
                before = branch(
                    code,
                    self.lacks(code, value, ORDER),
                    lambda: known(()),
                    lambda: self.field(code, value, ORDER) or code.fail(),
                )
                self.assign(code, value, ORDER, code.call(operator.add, before, known((name,))))
            return
        later = sum(
            self.item.bit(own) for own in [*order[order.index(name) + 1 :], ORDER] if own in self.item.names
        )
        if later:
            present = ~code.read(value.word, MISSING)
            with code.at(place):
                code.guard(
                    (present & self.item.bit(name)).differs(0) | (present & later).equals(0), Reason.REORDERED
                )

    def names(self, code: Context) -> list[str]:
        """The attributes that the object may have: first those in its dict, in the usual order."""
        names = self.attributes(code).names
        usual = [name for name in usual_order(code.constants, self.cls) if name in names]
        return usual + sorted({*names} - {*usual}, key=lambda name: (name == ORDER, name))

    def names_in_dict(self, code: Context) -> list[str]:
        return [name for name in self.names(code) if is_in_dict(code.constants, self.cls, name)]

    def require_usual_order(self, code: Context, value: Value) -> None:
        """Guard that the object's attributes are in the order of `names_in_dict`."""
        if ORDER in self.attributes(code).names:
            with code.when(~self.lacks(code, value, ORDER)):
                order = self.field(code, value, ORDER) or code.fail()
                code.guard(equal(code, order, known(tuple(self.names_in_dict(code)))))

    def present(self, code: Context, value: Value, visit: Any, is_sorted: bool = False) -> None:
        """Write `visit(name, value)` for each attribute that the object has at run time."""
        for name in self.attributes(code).names if is_sorted else self.names(code):
            with code.when(~self.lacks(code, value, name)), code.apart(name):
                visit(name, self.field(code, value, name))

    def copy_of(self, code: Context, value: Value) -> Value:
        assert isinstance(value.type, Instance)
        typ = self.made_of([join(self.item, value.type.attributes(code))])
        copy = typ.blank(code, code.read(value.word, IDENTITY), value.type.original(code, value))
        value.type.present(code, value, lambda name, attribute: typ.put(code, copy, name, attribute))
        return copy

    def replaced(self, code: Context, value: Value, change: Callable[[str, Value], Value]) -> Value:
        """A copy with changed attributes, to replace the object. Assigning to the original deoptimizes."""
        for origin in self.origins - {GIVEN}:
            code.inference.learn((origin, IS_REPLACED))
        with code.apart("replacement"):
            typ = Instance(self.cls).made_here(code, Attributes())
        copy = typ.blank(code, code.read(value.word, IDENTITY), code.owner.value)
        self.present(code, value, lambda name, own: typ.assign(code, copy, name, change(name, own)))
        with code.when(code.read(value.word, OWNER) > 0):
            (value.word + 8 * OWNER).store(0)
        return copy

    def is_ordered(self, is_alone: bool = False) -> bool:
        parts, types = ranking_of(self.cls), self.item.by_name
        if parts is None or not (is_alone or (self.equality and {*self.equality.parts} == {*parts})):
            return False
        ranked = [types[part] for part in types if part in parts and self.is_plain_attribute(part)]
        return len(ranked) == len(parts) and all(k.is_ordered() and k.is_mirrored() for k in ranked)

    def is_reflexive(self, code: Context) -> bool:
        if not has_own_equality(self) or not self.equality:
            return not has_own_equality(self)
        types, parts = self.attributes(code).by_name, self.equality.parts
        if all(part in types for part in parts):
            return all(typ.is_reflexive(code) for part in parts for typ in types[str(part)].members)
        return all(inner.is_reflexive(code) for typ in types.values() for inner in typ.within)

    def same_or_equal(self, code: Context, value: Value, other: Value) -> Word:
        """`is` or `==`. A state or a global may be at two addresses, which matters only if `x != x`."""
        assert isinstance(other.type, Instance)
        may_be_copies = GIVEN in self.origins & other.type.origins
        result = code.variable(code.test(True))
        with code.when(value.word.differs(other.word)), code.handling(() if may_be_copies else code.handlers):
            result.value = equal(code, value, other)
            if may_be_copies:
                with code.when(~result.value):
                    code.guard(equal(code, other, other), Reason.IDENTITY)
        return result.value

    # As a key

    def identity(self, code: Context, value: Value) -> Value:
        if self.cls not in code.inference.assumptions.numbered:
            code.inference.assumptions.numbered.add(self.cls)
            raise AssumptionFailed(f"a comparison of objects of type {self.name}")
        return tagged(id, integer(code.read(value.word, IDENTITY)))

    def identical(self, code: Context, value: Value, other: Value) -> Word:
        assert isinstance(other.type, Instance)
        if self.is_equal_only_to_itself and GIVEN in self.origins & other.type.origins:
            return self.identity(code, value).word.equals(self.identity(code, other).word)
        return super().identical(code, value, other)

    @cached_property
    def hashed_names(self) -> set[str] | None:
        """The attributes that `__hash__` reads, or None unless it reads only what `__eq__` compares."""
        reads = hash_reads(self.cls)
        if reads is None or not self.equality or not reads <= {*self.equality.parts}:
            return None
        return reads if all(map(self.is_plain_attribute, reads)) else None

    def hash_follows_equality(self) -> bool:
        """Whether `__hash__` reads only attributes that `__eq__` compares, and that hash alike if equal."""
        reads, types = self.hashed_names, self.item.by_name
        if reads is None or not reads <= {*types}:
            return False
        is_safe = is_hashed_alike_if_equal if is_generated(member(self.cls, "__hash__")) else is_same_if_equal
        return all(is_safe(types[name]) for name in reads)

    def is_peer(self, other: Type) -> bool:
        if not isinstance(other, Instance) or self.peer_class is not other.peer_class:
            return False
        either = self.made_of([join(self.item, other.item)])
        return (
            all(member(self.cls, name) is member(other.cls, name) for name in ("__hash__", "__setattr__"))
            and self.hashed_names == other.hashed_names
            and self.hash_follows_equality()
            == other.hash_follows_equality()
            == either.hash_follows_equality()
        )

    def hash_is_harmless(self) -> bool:
        parts, types = hashed_parts(self.cls), self.item.by_name
        if not all(inner.hash_is_harmless() for inner in self.item.within if isinstance(inner, Instance)):
            return False
        return self.is_keyed_by_contents or (
            parts is not None and all(name in types and converts(way, types[name]) for name, way in parts)
        )

    def digest(self, code: Context, value: Value) -> Word:
        """The class alone decides how the digest is computed, since equal objects may differ in type."""
        if self.hashed_names is None or not self.equality:
            return super().digest(code, value)
        is_frozen = is_generated(member(self.cls, "__setattr__"))
        if not is_frozen and any(type(p) is str and p not in self.hashed_names for p in self.equality.parts):
            return code.call(hash, value).digest(code)  # changing an unhashed part must keep the digest
        if not (self.is_own_key and self.hash_is_harmless()):
            code.call(hash, value)  # `__hash__` may raise
        return self.comparison_key(code, value).digest(code)

    @property
    def digest_hides_hash(self) -> bool:
        return self.hashed_names is not None and not self.hash_follows_equality()

    def is_plain_attribute(self, name: str) -> bool:
        inherited = member(self.cls, name)
        return isinstance(inherited, MemberDescriptorType) or not hasattr(type(inherited), "__get__")

    @cached_property
    def is_own_key(self) -> bool:
        return (
            self.equality is not None
            and {*self.equality.parts} == {*self.item.names}
            and all(typ.is_own_key and self.is_plain_attribute(n) for n, typ in self.item.by_name.items())
            and (self.is_keyed_by_contents or self.hash_follows_equality())
            and member(self.cls, "__hash__") is not None
        )

    # Marshalling

    def encode(self, image: Image, values: list[Any]) -> Words:
        rows = np.zeros((len(values), FIRST + self.item.size), np.int64)
        rows[:, OWNER] = image.owners(self, values)
        if self.is_equal_only_to_itself:
            rows[:, IDENTITY] = [*map(identities(image.constants).number, values)]
        for name, typ in self.item.by_name.items():
            column = [own_attribute(value, name) for value in values]
            has = np.array([own is not UNKNOWN for own in column])
            start = self.item.offsets[name] // 8
            rows[has, start : start + typ.size] = image.encode(typ, [a for a in column if a is not UNKNOWN])
            rows[~has, MISSING] |= self.item.bit(name)
        return image.rows(rows)

    def give_identity(self, code: Context, value: Value) -> None:
        """Give an identity to an object that has none, so that the states which share it go on sharing it."""
        if self.is_equal_only_to_itself and self.cls not in code.inference.assumptions.numbered:
            with code.when((address := value.word + 8 * IDENTITY).load().equals(0)):
                address.store(new_identity(code))

    def dump(self, pickler: Pickler, value: Value) -> None:
        code = pickler.code

        def dump_attribute(name: str, attribute: Value) -> None:
            pickler.refer_to(name)
            pickler.dump(attribute)

        if self.cls is not code.inference.types["state"].cls and self.cls.__weakrefoffset__:
            self.give_identity(code, value)
        with pickler.calling(identities(code.constants).restore):
            pickler.refer_to(self.cls)
            pickler.dump(integer((value.word + 8 * IDENTITY).load()))
            self.present(code, value, dump_attribute)

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        code, fields = packer.code, dict(zip(self.item.names, self.item.part_fields(field + 2)))
        if self.is_own_key:  # a missing attribute reads the class's default, which may be equal
            code.guard(code.read(value.word, MISSING).equals(0))
            if packer.is_key and not self.hash_is_harmless():
                code.call(hash, value)  # `__hash__` may raise
        if may_repeat(self.cls, code.inference.types["state"]):
            self.give_identity(code, value)
        for at in self.packed_words:
            packer.put(field + at, code.read(value.word, at))
        self.present(code, value, lambda name, own: packer.pack(own, fields[name]), is_sorted=True)

    @property
    def packed_words(self) -> list[int]:
        return [IDENTITY] * self.is_equal_only_to_itself + [MISSING] * (not self.is_own_key)

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        code, words = unpacker.code, {at: unpacker.get(field + at) for at in self.packed_words}
        value = self.blank(code, words.get(IDENTITY, 0))
        for (name, typ), first in zip(self.item.by_name.items(), self.item.part_fields(field + 2)):
            with code.when((code.word(words.get(MISSING, 0)) & self.item.bit(name)).equals(0)):
                self.put(code, value, name, unpacker.unpack(typ, first))
        return value


def may_repeat(cls: Any, state: Type) -> bool:
    """Whether a state has more than one place for an instance of this class."""
    containers = (k for k in state.within if isinstance(k, Mutable | Array) and not isinstance(k, Instance))
    items = (item for container in containers for item in container.within)
    return sum(inner.cls is cls for inner in state.within) > 1 or any(item.cls is cls for item in items)


def converts(way: Any, typ: Type) -> bool:
    """Whether a function such as `str` takes each value of a type, and gives the same for equal ones."""
    if way in (str, repr):
        return all(inner.cls in (*ATOMS, tuple) or len(inner.members) != 1 for inner in typ.within)
    return way is None or typ.cls in ((int, bool) if way is int else (tuple, str, way))


def is_same_if_equal(typ: Type) -> bool:
    return typ.is_own_key or (typ.cls in (tuple, list) and all(map(is_same_if_equal, typ.parts)))


def is_hashed_alike_if_equal(typ: Type) -> bool:
    """Whether equal values of this type have equal hashes, as those of Python's own classes do."""
    return typ.is_own_key or (not isinstance(typ, Object) and all(map(is_hashed_alike_if_equal, typ.parts)))


def made(code: Context, cls: Any) -> None:
    """Note that the search instantiates this class. Then no instance is `Pooled`, not even an older one."""
    if cls not in code.constants.made:
        code.constants.made.add(cls)
        if cls in code.constants.inferred_classes:
            raise AssumptionFailed(f"a new object of type {cls.__name__}")


def new(code: Context, cls: Any) -> Value:
    """A new instance of a class, with no attributes yet."""
    if member(cls, "__del__") is not UNKNOWN:
        code.side_effect(f"{cls.__name__} has a __del__")
    made(code, cls)
    if code.is_whole_call:
        from .references import Reference

        return Reference.of(cls).blank(code, 0, code.owner.value)
    identity = new_identity(code) if cls in code.inference.assumptions.numbered else 0
    return Instance(cls).made_here(code, Attributes()).blank(code, identity, code.owner.value)


def new_identity(code: Context) -> Word:
    counter = identities(code.constants).last_serial.located(code)
    return counter.atomic_add(-1) - 1


class Identities:
    """Maps identities to Python objects, so that each leaves compiled code as the object that came in."""

    def __init__(self, numbered: set[Any]) -> None:
        self.objects, self.numbers = dict[int, Any](), dict[int, int]()
        self.numbered, self.in_use = numbered, WeakValueDictionary[int, Any]()
        """Objects that compiled code never compares are kept only while Python holds them."""
        self.last_given, self.last_serial = 0, ZeroedMemory(8)
        self.restore = self.restored

    def __getstate__(self) -> object:
        given = {number: thing for number, thing in self.objects.items() if number > 0}
        return self.numbered, given, self.last_serial, self.restore

    def __setstate__(self, state: Any) -> None:
        numbered, given, last_serial, restore = state
        Identities.__init__(self, numbered)
        self.last_given, self.last_serial, self.restore = max(given, default=0), last_serial, restore
        self.objects, self.numbers = given, {id(thing): number for number, thing in given.items()}

    def number(self, thing: Any) -> int:
        number = self.numbers.setdefault(id(thing), self.last_given + 1)
        self.last_given = max(self.last_given, number)
        self.objects[number] = thing
        return number

    def restored(self, cls: Any, identity: int, *names_and_values: Any) -> Any:
        if identity and (thing := self.objects.get(identity, self.in_use.get(identity))) is not None:
            return thing
        thing = assembled(cls, dict(zip(names_and_values[::2], names_and_values[1::2])), ())
        if identity and cls not in self.numbered and cls.__weakrefoffset__:
            return self.in_use.setdefault(identity, thing)
        if identity:
            thing = self.objects.setdefault(identity, thing)
            self.numbers[id(thing)] = identity
        return thing


def identities(constants: Constants) -> Identities:
    if Identities not in constants.pools:
        constants.pools[Identities] = Identities(constants.numbered)
    found: Identities = constants.pools[Identities]
    return found


def assembled(cls: Any, attributes: dict[str, Any], order: Iterable[str] | None = None) -> Any:
    """Build an object without running its class's code. The `order` of attributes is guessed if not given."""
    base, contents = native_base(cls), [attributes.pop(CONTENTS)] if CONTENTS in attributes else []
    thing, order = base.__new__(cls, *contents), attributes.pop(ORDER, order)
    if base in (list, set, dict, defaultdict):
        base.__init__(thing, *[contents[0].default_factory] if base is defaultdict else [], *contents)
    names = filter(attributes.__contains__, likely_order(cls) if order is None else order)
    for name in dict.fromkeys([*names, *attributes]):
        if isinstance(slot := member(cls, name), MemberDescriptorType):
            slot.__set__(thing, attributes[name])
        else:
            vars(thing)[name] = attributes[name]
    return thing


def likely_order(cls: Any) -> Iterable[str]:
    code = getattr(undecorated(cls.__init__), "__code__", None)
    return getattr(cls, "__dataclass_fields__", None) or (code.co_names if code else ())


def usual_order(constants: Constants, cls: Any) -> list[str]:
    """The expected order of names in the `__dict__` of an instance. Names are inserted, never reordered."""
    order: list[str] = constants.pools.setdefault((ORDER, cls), [])
    return order


def is_in_dict(constants: Constants, cls: Any, name: str) -> bool:
    """Whether an attribute has a place in the usual order. A search sets a cached property at any time."""
    descriptor = type(member(cls, name))
    if descriptor is cached_property:
        return constants.is_whole_call
    return name not in (CONTENTS, ORDER, *exception_fields(cls)) and descriptor is not MemberDescriptorType


def have_usual_order(constants: Constants, things: list[Any]) -> bool:
    """Whether objects of one class have their attributes in the usual order. New names are added to it."""
    cls, is_usual = type(things[0]), True
    order, has_dict = usual_order(constants, cls), member(cls, "__dict__") is not UNKNOWN
    for own in dict.fromkeys(map(tuple, map(vars, things))) if has_dict else ():
        names = [name for name in own if is_in_dict(constants, cls, name)]
        for at, name in enumerate(names):
            if name not in order:
                order.insert(order.index(names[at - 1]) + 1 if at else 0, name)
        is_usual &= names == [name for name in order if name in own]
    return is_usual


def slots_of(cls: Any) -> list[str]:
    names = (name for base in cls.__mro__ if "__slots__" in vars(base) for name in vars(base))
    return [name for name in names if isinstance(member(cls, name), MemberDescriptorType)]


def attribute_names(values: list[Any]) -> Iterator[str]:
    cls = type(values[0])
    yield from slots_of(cls)
    if member(cls, "__dict__") is not UNKNOWN:
        yield from set().union(*map(vars, values))
    if native_base(cls) is not object:
        yield CONTENTS


def attributes_of(thing: Any) -> dict[str, Any]:
    return {name: own_attribute(thing, name) for name in sorted(attribute_names([thing]))}


def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    if constants.is_whole_call:
        raise Unsupported(f"a {type(values[0]).__name__} in a constant, where the call makes others")
    values, types = distinct(values), {}
    for name in [*attribute_names(values), *[ORDER] * (not have_usual_order(constants, values))]:
        if column := [own for value in values if (own := own_attribute(value, name)) is not UNKNOWN]:
            types[name] = infer_attribute(constants, type(values[0]), column, depth - 1)
    return Instance(type(values[0]), Attributes.of(types))
