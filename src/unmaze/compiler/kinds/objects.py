"""Instances of a user's classes. What Python does with one is done by its class's special methods."""

import operator
from collections.abc import Sequence
from types import FunctionType, MemberDescriptorType
from typing import Any

from ..context import Context
from ..machine import Word
from .base import UNKNOWN, Consumer, Keywords, Kind, Relation, Value, member
from .integers import number
from .iterators import Iterator

SPECIAL = {operator.lt: "__lt__", operator.le: "__le__", operator.gt: "__gt__", operator.ge: "__ge__"}


class Object(Kind):
    base = None
    is_data = False

    def method(self, name: str) -> Any:
        """A special method of the user's, or None if the class has none but `object`'s."""
        method = member(self.type, name)
        if method is UNKNOWN or method is member(object, name):
            return None
        if not isinstance(method, FunctionType):
            self.refuse(f"{name} on {{}}")
        return method

    def truth(self, code: Context, value: Value) -> Word:
        if method := self.method("__bool__"):
            return self.as_test(code, code.call(method, value))
        return self.length(code, value) > 0 if self.method("__len__") else code.test(True)

    def as_test(self, code: Context, result: Value) -> Word:
        if result.type is not bool:
            self.refuse("a special method of {} that does not always give a bool")
        return result.truth(code)

    def compare(self, code: Context, name: str, value: Value, other: Value) -> Word | None:
        if not (method := self.method(name)):
            return None
        result = code.call(method, value, other)
        return None if result.constant is NotImplemented else self.as_test(code, result)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        if self.method("__eq__") or self.method("__ne__"):
            self.refuse("== on {}, which has its own")
        return None

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        return self.compare(code, SPECIAL[relation], value, other)

    def length(self, code: Context, value: Value) -> Word:
        if not (method := self.method("__len__")):
            code.give_back()
        length = number(code, code.call(method, value))
        code.guard(length >= 0)
        return length

    def start_loop(self, code: Context, value: Value) -> Value:
        if not (method := self.method("__iter__")):
            return super().start_loop(code, value)
        items = code.call(method, value)
        return items if isinstance(items.kind, Iterator) else self.refuse("a loop over {}")

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        self.start_loop(code, value).each(code, consume)

    def call(self, code: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return code.call(self.method("__call__") or code.give_back(), callee, *arguments, **keywords)


def own_attribute(thing: Any, name: str) -> Any:
    """What an object itself holds under this name, in a slot or in its dict, or else `UNKNOWN`."""
    if isinstance(member(type(thing), name), MemberDescriptorType):
        return getattr(thing, name, UNKNOWN)
    return vars(thing).get(name, UNKNOWN) if member(type(thing), "__dict__") is not UNKNOWN else UNKNOWN
