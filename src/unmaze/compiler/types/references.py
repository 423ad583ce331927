"""Instances of a user's classes in a whole call. A value is the address of the one copy of its object:

    │ identity │ a bit for each attribute that is missing │ owner │ the attributes, by name │

The type is *nominal*: it is only the class. The types of the attributes are inferred for the class as a
whole, under its one `origin`. So an object may hold others of its class, or itself, to any depth, and no
object is ever converted. The address is the identity, so the first word holds `object.__hash__` of an
object from Python, or else 0.

Nothing is concluded from the source of a special method. It is called whenever Python would call it.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from ..context import Context
from ..ir import Operand, Word
from .base import Type, Value
from .comparisons import equal, every, has_own_equality
from .instances import Attributes, Instance
from .integers import integer
from .objects import Object, tagged

HASHES_AN_ADDRESS = "has a __hash__ that hashes an object by its address"
IS_USED = "is an attribute that is read or assigned"


@dataclass(frozen=True)
class Reference(Instance):
    """Its `item` is empty in any value's type. Use `attributes`."""

    parts = ()
    encode, dump, pack, unpack = Type.encode, Type.dump, Type.pack, Type.unpack

    @staticmethod
    def of(cls: Any) -> "Reference":
        return Reference(cls, Attributes(), frozenset([("instances", cls)]))

    @property
    def origin(self) -> Hashable:
        """The thing whose inferred type is the `Attributes` of all instances."""
        return "instances", self.cls

    def made_of(self, parts: Iterable[Type]) -> Self:
        return self

    def given(self) -> Type:
        return self

    @cached_property
    def layout(self) -> Type:
        return self

    def join(self, other: Type) -> Self:
        self.refuse("{} from before the call, together with a new one")

    def blank(self, code: Context, identity: Operand = 0, owner: Operand = 0) -> Value:
        attributes = self.attributes(code)
        return self.header(code, identity, (1 << len(attributes.names)) - 1, owner, spare=attributes.size)

    def field(self, code: Context, value: Value, name: str) -> Value | None:
        code.inference.learn((self.cls, name, IS_USED))
        if (attribute := super().field(code, value, name)) and code.unit.outside:
            code.unit.outside.reads.append((code.place, attribute.type))
        return attribute

    def put(self, code: Context, value: Value, name: str, attribute: Value) -> None:
        code.inference.learn((self.cls, name, IS_USED))
        super().put(code, value, name, attribute)

    def replaced(self, code: Context, value: Value, change: Callable[[str, Value], Value]) -> Value:
        return value

    # Comparing

    def identical(self, code: Context, value: Value, other: Value) -> Word:
        if other.type != self:
            self.join(other.type)
        return value.word.equals(other.word)

    def is_reflexive(self, code: Context) -> bool:
        return not has_own_equality(self)

    def same_or_equal(self, code: Context, value: Value, other: Value) -> Word:
        return ~every(code, [lambda: value.word.differs(other.word), lambda: ~equal(code, value, other)])

    def is_compared_by_parts(self, code: Context, other: Type) -> bool:
        return False

    def is_ordered(self, is_alone: bool = False) -> bool:
        return False

    # As a key

    def identity(self, code: Context, value: Value) -> Value:
        return tagged(id, integer(value.word))

    @cached_property
    def is_own_key(self) -> bool:
        return self.is_keyed_by_identity

    def is_peer(self, other: Type) -> bool:
        return False

    def hash_follows_equality(self) -> bool:
        return False

    def hash_is_harmless(self) -> bool:
        return False

    def digest(self, code: Context, value: Value) -> Word:
        if self.is_keyed_by_identity or self.is_keyed_by_contents:
            return Object.digest(self, code, value)
        return code.call(hash, value).digest(code)

    digest_hides_hash = False
