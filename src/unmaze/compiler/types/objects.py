"""What all instances of a user's classes have in common: special methods, and the keys that they imply.

An object whose class extends a built-in holds that built-in's value as the attribute `CONTENTS`.
"""

import operator
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import cached_property, partial
from itertools import count
from types import FunctionType, MemberDescriptorType, NoneType, NotImplementedType
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Word
from ..marshalling.set_tables import are_sets_known, rebuilt, table_of
from .base import UNKNOWN, Consumer, Keywords, Relation, Type, Value, member, split
from .classes import (
    EXTENSIBLE,
    Comparison,
    Part,
    equality_of,
    is_derived_order,
    is_mirrored_order,
    native_base,
    peer_class,
)
from .comparisons import equal, every, order
from .deques import Deque
from .dicts import Dict, value_of
from .integers import Int, number
from .iterators import is_iterator, iterate
from .known import concrete, known
from .sequences import view
from .sets import add, new_set
from .spans import collect
from .tuples import Record, array, record
from .unions import cases, convert, require_no_lookalikes, word_cases

SPECIAL = {operator.lt: "__lt__", operator.le: "__le__", operator.gt: "__gt__", operator.ge: "__ge__"}
RIVALS: dict[type, Any] = {int: int | float | complex, float: float | complex, defaultdict: dict}
RIVALS |= dict.fromkeys([set, frozenset], set | frozenset)
"""For a built-in class, the classes whose comparisons accept its values. By default, only it does."""
CONTENTS, ORDER = "(contents)", "(order)"


class Object(Type):
    base = None
    is_data = False

    @cached_property
    def builtin(self) -> Any:
        """The built-in class that the object's class extends, or None."""
        return base if (base := native_base(self.cls)) in EXTENSIBLE else None

    def inherits(self, name: str) -> bool:
        """Whether the class inherits this method from the built-in that it extends."""
        return bool(self.builtin) and member(self.cls, name) is member(self.builtin, name)

    def contents(self, code: Context, value: Value) -> Value:
        """The object's value as its built-in class. A set is a copy, which may have another order."""
        contents = self.field(code, value, CONTENTS) or code.fail()
        return without_order(code, contents) if self.builtin in (set, frozenset) else contents

    def method(self, name: str) -> Any:
        """The special method that the user wrote, or None if it is missing or comes from a built-in."""
        method = member(self.cls, name)
        if (
            method is UNKNOWN
            or method in (member(object, name), BaseException.__setattr__)
            or self.inherits(name)
        ):
            return None
        if not isinstance(method, FunctionType):
            self.refuse(f"{name} on {{}}")
        return method

    def truth(self, code: Context, value: Value) -> Word:
        if method := self.method("__bool__"):
            return self.as_test(code, code.call(method, value))
        if self.method("__len__") and self.builtin not in (int, float):
            return self.length(code, value) > 0
        return self.contents(code, value).truth(code) if self.builtin else code.test(True)

    def as_test(self, code: Context, result: Value) -> Word:
        if result.cls is not bool:
            self.refuse("a special method of {} that does not always give a bool")
        return result.truth(code)

    def compare(self, code: Context, name: str, value: Value, other: Value) -> Word | None:
        if not (method := self.method(name)):
            return None
        result = code.call(method, value, other)
        classes = {typ.cls for typ in result.type.members}
        for cls in classes:
            code.inference.learn((self.cls, name, cls))  # for code that keeps the result of a comparison
        if result.constant is NotImplemented:
            return None
        if not classes <= {bool, np.bool_, NotImplementedType}:
            return self.as_test(code, result)
        return word_cases(
            code,
            result,
            lambda case: code.deoptimize() if case.cls is NotImplementedType else case.truth(code),
        )

    def builtin_operands(self, code: Context, name: str, value: Value, other: Value) -> list[Value]:
        """The operands for a comparison inherited from a built-in; or [], to let the other operand decide."""
        if isinstance(other.type, Object):
            if not other.type.builtin:
                return []
            if other.cls is not self.cls and other.type.method(name):
                self.refuse("a comparison of {} with another subclass of a built-in")
            other = other.type.contents(code, other)
        return [self.contents(code, value), other]

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        if self.inherits("__eq__"):
            operands = self.builtin_operands(code, "__eq__", value, other)
            return equal(code, *operands) if operands else None
        is_by_parts = other.cls is self.cls and self.is_compared_by_parts(code, other.type)
        if not (is_by_parts and self.equality) or self.equality.is_for_keys:
            return self.compare(code, "__eq__", value, other)

        def are_equal(part: Part) -> Word:
            return equal(code, *(part_of(code, each, part, "__eq__") for each in (value, other)))

        return every(code, [partial(are_equal, part) for part in self.equality.parts])

    def is_compared_by_parts(self, code: Context, other: Type) -> bool:
        """Whether `==` on each part can replace `__eq__`. That may try `is`, so `x == x` must hold."""
        return self.is_reflexive(code) and other.is_reflexive(code)

    def unequal(self, code: Context, value: Value, other: Value) -> Word | None:
        if self.method("__ne__"):
            return self.compare(code, "__ne__", value, other)
        if self.inherits("__ne__"):
            operands = self.builtin_operands(code, "__ne__", value, other)
            return ~equal(code, *operands) if operands else None
        return super().unequal(code, value, other)

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        if self.inherits(SPECIAL[relation]):
            operands = self.builtin_operands(code, SPECIAL[relation], value, other)
            return order(code, relation, *operands) if operands else None
        return self.compare(code, SPECIAL[relation], value, other)

    def is_ordered(self, is_alone: bool = False) -> bool:
        return self.builtin in (int, str) and self.inherits("__lt__") and self.inherits("__eq__")

    def is_mirrored(self) -> bool:
        return is_mirrored_order(self.cls) or (is_derived_order(self.cls) and self.is_ordered())

    def length(self, code: Context, value: Value) -> Word:
        if not (method := self.method("__len__")):
            return self.contents(code, value).length(code) if self.builtin else code.fail()
        length = number(code, code.call(method, value))
        code.guard(length >= 0)
        return length

    def start_loop(self, code: Context, value: Value) -> Value:
        from ..stdlib.counts import numbers_of
        from ..stdlib.objects import by_index, by_next

        if self.cls is count and code.is_whole_call:
            return code.call(numbers_of, value)
        if method := self.method("__iter__"):
            items = code.call(method, value)
            if isinstance((whole := concrete(code, items)).type, Object) and whole.type.method("__next__"):
                return code.call(by_next, items)
            return items if is_iterator(items) else self.refuse("a loop over {}")
        if self.builtin:
            return code.call(iterate, self.contents(code, value))
        return code.call(by_index, value) if self.method("__getitem__") else code.fail()

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        is_plain = self.builtin and not self.method("__iter__")
        (self.contents(code, value) if is_plain else self.start_loop(code, value)).each(code, consume)

    def call(self, code: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return code.call(self.method("__call__") or code.fail(), callee, *arguments, **keywords)

    def contents_for(self, code: Context, value: Value, rival: Type, is_order: bool = False) -> Value | None:
        cls = rival.cls or object
        if not self.builtin or isinstance(rival, Object) or cls is Counter or issubclass(cls, np.generic):
            return None
        if is_order and issubclass(cls, complex | dict):
            return None
        return self.contents(code, value) if issubclass(cls, RIVALS.get(self.builtin, self.builtin)) else None

    def plain_integer(self, code: Context, value: Value) -> Value:
        return concrete(code, self.contents(code, value)) if self.builtin is int else value

    # As a key

    @cached_property
    def equality(self) -> Comparison | None:
        if self.inherits("__eq__"):
            return Comparison((CONTENTS,), self.builtin)
        return equality_of(self.cls)

    @property
    def is_equal_only_to_itself(self) -> bool:
        return member(self.cls, "__eq__") is object.__eq__

    @property
    def is_keyed_by_identity(self) -> bool:
        method = member(self.cls, "__hash__")
        return self.is_equal_only_to_itself and method in (object.__hash__, Enum.__hash__)

    @property
    def is_keyed_by_contents(self) -> bool:
        return self.inherits("__eq__") and self.inherits("__hash__")

    @cached_property
    def peer_class(self) -> Any:
        return peer_class(self.cls)

    def may_equal(self, other: Type) -> bool:
        if self.equality and issubclass(other.cls or object, self.equality.strangers):
            return True
        is_apart = other.cls is NoneType or (isinstance(other, Object) and other.is_keyed_by_identity)
        if is_apart or self.is_equal_only_to_itself or self.is_keyed_by_contents or self.is_peer(other):
            return False
        return issubclass(other.cls or object, self.equality.others if self.equality else object)

    def identity(self, code: Context, value: Value) -> Value:
        """A key that no other object has."""
        raise NotImplementedError

    def hash_follows_equality(self) -> bool:
        """Whether two equal objects are sure to have the same hash, if that can be computed."""
        return False

    def hash_is_harmless(self) -> bool:
        """For a type that is its own key: whether `__hash__` can neither raise nor see a set's order."""
        return False

    def comparison_key(self, code: Context, value: Value) -> Value:
        if self.is_equal_only_to_itself:
            return self.identity(code, value)
        if self.inherits("__eq__"):
            return comparison_key(code, self.contents(code, value))
        if not self.equality:
            self.refuse("{} as a key or a state, with an __eq__ that does not just compare like with like")
        keys = []
        for part in self.equality.parts:
            with code.apart((self.cls, part)):
                keys.append(comparison_key(code, part_of(code, value, part, "__eq__")))
        return tagged(self.peer_class, *keys)

    def key(self, code: Context, value: Value) -> Value:
        """The key includes the hash unless equality implies it, since a dict compares hashes too."""
        if member(self.cls, "__hash__") is None:
            code.fail()
        if self.is_keyed_by_contents:
            return self.contents(code, value).key(code)
        key = self.comparison_key(code, value)
        if self.is_keyed_by_identity or (self.is_own_key and self.hash_is_harmless()):
            return key
        hashed = code.call(hash, value)  # `__hash__` may raise
        return key if self.hash_follows_equality() else tagged(hash, key, hashed)

    def digest(self, code: Context, value: Value) -> Word:
        if self.is_keyed_by_contents:
            return self.contents(code, value).digest(code)
        if self.equality or self.is_equal_only_to_itself:
            return self.key(code, value).digest(code)
        return code.call(hash, value).digest(code)


def tagged(tag: Any, *keys: Value) -> Value:
    """A tuple of keys, with a tag that keeps it apart from a plain tuple of the same keys."""
    return record([known(tag), *keys])


def comparison_key(code: Context, value: Value) -> Value:
    """A key for any value that `==` compares, even an unhashable one. Equal values have equal keys.

    The key may share a list's memory, so it must be used at once.
    """

    def key(case: Value) -> Value:
        case = concrete(code, case.type.compared_as(code, case))
        if isinstance(case.type, Object):
            return case.type.comparison_key(code, case)
        if isinstance(case.type, Record):
            return record(inner(item, at) for at, item in enumerate(split(case)))
        if case.cls in (tuple, list):
            items = view(code, case)
            if not isinstance(items.item, Int) and items.item.cls is not str:
                items = collect(code, lambda add: case.each(code, lambda item: add(inner(item))), "keys")
            return array(items) if case.cls is tuple else tagged(list, array(items))
        if isinstance(case.type, Deque):
            return tagged(case.cls, inner(split(case)[0]))
        if isinstance(case.type, Dict) and case.cls is OrderedDict:  # it equals a dict in any order, too
            if any(typ.cls is not OrderedDict for typ in value.type.members if isinstance(typ, Dict)):
                case.type.refuse("{} or a dict in a key")
            return tagged(
                OrderedDict, inner(code.call(list, code.call(OrderedDict.keys, case))), pairs(case.type, case)
            )
        if isinstance(case.type, Dict):
            return tagged(dict, pairs(case.type, case))
        return (code.call(frozenset, case) if case.cls is set else case).key(code)

    def inner(item: Value, at: int = 0) -> Value:
        with code.apart(at):
            return comparison_key(code, item)

    def pairs(typ: Dict, table: Value) -> Value:
        if typ.cls.__eq__ is not dict.__eq__ and typ.cls is not OrderedDict:
            typ.refuse("{} in a key")
        keys = code.call(new_set, known(frozenset))

        def add_pair(item: Value) -> None:
            code.call(add, keys, record([typ.key_of(item).key(code), inner(value_of(item))]))

        typ.each_item(code, table, add_pair)
        return keys

    require_no_lookalikes(value.type)
    return cases(code, value, key)


def without_order(code: Context, value: Value) -> Value:
    """Convert a value to a type in which the order of every set counts as unknown."""
    typ = value.type.general(code.constants)
    is_known = any(inner.cls in (set, frozenset) and not inner.is_shuffled for inner in typ.within)
    return convert(code, value, typ.given()) if is_known and not code.is_whole_call else value


def part_of(code: Context, value: Value, part: Part, method: str) -> Value:
    """Evaluate one of the parts that a comparison method compares."""
    from ..frontend.attributes import attribute
    from ..frontend.calls import Closure
    from ..frontend.signatures import Signature

    if isinstance(part, str):
        return attribute(code, value, part)
    function = Closure(
        part, Signature([part.args.args[0].arg], 0, [], None, None, {}), member(value.cls, method)
    )
    return function.call(code, Value(function), [value], {})


def own_attribute(thing: Any, name: str) -> Any:
    """What an object itself holds under this name, in a slot or in its dict, or else `UNKNOWN`."""
    if name == CONTENTS:
        return contents_of(thing)
    if name == ORDER:
        return tuple(vars(thing))
    if isinstance(slot := member(type(thing), name), MemberDescriptorType):
        try:
            return slot.__get__(thing)
        except AttributeError:
            return UNKNOWN
    return vars(thing).get(name, UNKNOWN) if member(type(thing), "__dict__") is not UNKNOWN else UNKNOWN


def contents_of(thing: Any) -> Any:
    """Copy an object to the built-in class that it extends, without calling the subclass's methods."""
    base = native_base(type(thing))
    if base in (int, float, str):
        return base.__getnewargs__(thing)[0]
    if base is defaultdict:
        return defaultdict(thing.default_factory, dict.items(thing))
    if base in (set, frozenset) and are_sets_known():
        return rebuilt(base, *table_of(thing))
    items: Iterable[Any] = dict.items(thing) if base is dict else base.__iter__(thing)
    return base(items)
