"""A program as bytes: a pickle, in which the user's objects are only their numbers in a fingerprint.

No table is stored. Each is laid out again from the user's objects, and the code is linked to its new address.
"""

import ast
import dataclasses
import io
import pickle
import types
from collections.abc import Iterable
from itertools import count
from types import FunctionType
from typing import Any

from ..ir import GuardFailure, Place
from ..refusals import blamed
from ..types.base import NOTHING, Type, join_all
from ..types.known import Known
from .fingerprint import is_library

UNNAMED = {cls: name for name, cls in vars(types).items() if type(cls) is type}
"""The classes that `pickle` cannot find by their own names, with those that they have in `types`."""


class NotPortable(Exception):
    """A program holds something that would mean nothing to another process."""


def pickled(thing: object, objects: list[object]) -> bytes:
    try:
        Writer(file := io.BytesIO(), objects).dump(thing)
    except Exception as error:
        raise NotPortable from error
    return file.getvalue()


def unpickled(data: bytes, objects: list[object]) -> Any:
    class Reader(pickle.Unpickler):
        persistent_load = objects.__getitem__

    return Reader(io.BytesIO(data)).load()


class Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, objects: Iterable[object]) -> None:
        super().__init__(file, 5)
        self.numbers = dict(zip(map(id, objects), count()))
        self.failures: dict[object, GuardFailure] = {}

    def persistent_id(self, thing: object) -> int | None:
        return self.numbers.get(id(thing))

    def reducer_override(self, thing: Any) -> Any:
        cls = type(thing)
        if cls is GuardFailure:
            return GuardFailure, tuple(self.with_message(thing))
        if cls is Place:
            place = thing.in_a_file
            return place_at, (place.file, getattr(place.node, "lineno", 0), thing.texts)
        if cls is Known:
            return Known, (thing.value,)
        if thing is NOTHING:
            return join_all, ((),)
        if cls is type and thing in UNNAMED:
            return class_named, (UNNAMED[thing],)
        if issubclass(cls, Type):  # its other attributes are caches, some of them keyed by `id`
            return type_with, (
                cls,
                {field.name: getattr(thing, field.name) for field in dataclasses.fields(thing)},
            )
        owner = thing if cls is FunctionType or isinstance(thing, type) else cls
        if not is_library(owner.__module__) or isinstance(thing, ast.AST):
            raise NotPortable(thing)
        return NotImplemented

    def with_message(self, failure: GuardFailure) -> GuardFailure:
        """The failure, with its message already made. A stored place has no syntax."""
        place = failure.place
        line = blamed(place).node, place.in_a_file.node, place is blamed(place), failure.reason
        place.texts[failure.reason] = str(self.failures.setdefault(line, failure))
        return failure


def place_at(file: str | None, line: int, texts: dict[Any, str]) -> Place:
    return Place(ast.Pass(lineno=line), file, None, texts=texts)


def class_named(name: str) -> object:
    return getattr(types, name)


def type_with(cls: type[Type], fields: dict[str, Any]) -> Type:
    vars(typ := object.__new__(cls)).update(fields)
    return typ
