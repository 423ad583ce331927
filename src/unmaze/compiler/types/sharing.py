"""Whether a value holds the same mutable object in two places, which a deep copy would have to preserve."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Reason
from ..marshalling.seen import Seen
from .base import Consumer, Type, Value, split
from .instances import Instance, attributes_of
from .known import concrete
from .lists import List
from .mutable import GIVEN, Mutable
from .numpy_arrays import NumpyArray
from .sequences import Wrapper, view
from .tables import HashTable
from .tuples import Record
from .unions import cases

CHANGEABLE = (list, set, dict, deque)


def changeables(typ: Type) -> list[Mutable | NumpyArray]:
    return [k for k in typ.within if isinstance(k, Mutable | NumpyArray) and k.cls is not frozenset]


def is_owned(typ: Type) -> bool:
    """Whether the code that made a value of this type could change a part of it."""
    return any(inner.origins != {GIVEN} for inner in changeables(typ))


def can_share(typ: Type) -> bool:
    return any(changeables(part) for part in typ.parts)


def guard_unshared(code: Context, value: Value) -> None:
    """Guard that a value has no mutable object twice."""
    seen = Seen(code)

    def visit(part: Value) -> None:
        if isinstance(part.type, Mutable):
            part.type.widen_origins(code, part.type.item)
        _, distance = seen.note(part.word, code.test(True))
        code.guard(distance.equals(0), Reason.SHARED)

    each_changeable(code, value, visit)
    seen.close()


def guard_in_order(code: Context, value: Value) -> None:
    """Guard that each list in a value has been sorted since a set last filled it."""

    def is_marked(typ: Type) -> bool:
        return isinstance(typ, List) and typ.is_marked

    def visit(part: Value) -> None:
        if is_marked(part.type):
            view(code, part)

    each_changeable(code, value, visit, lambda typ: any(map(is_marked, typ.within)))


def each_changeable(
    code: Context, value: Value, visit: Consumer, is_wanted: Callable[[Type], object] = changeables
) -> None:
    """Write code for each list, set, dict, array and object within the parts whose types are wanted."""

    def walk_one(case: Value) -> None:
        typ = case.type
        if isinstance(typ, Mutable | NumpyArray) and typ.cls is not frozenset:
            visit(case)
        if not any(map(is_wanted, typ.parts)):
            return
        if isinstance(typ, Instance):
            typ.present(code, case, lambda name, attribute: walk(attribute))
        elif isinstance(typ, HashTable):
            typ.each_item(code, case, walk)
        elif isinstance(typ, Record | Wrapper):
            for item in split(case):
                walk(item)
        else:
            case.each(code, walk)

    def walk(part: Value) -> None:
        if is_wanted(part.type.general(code.constants)):
            cases(code, part, lambda case: walk_one(concrete(code, case)))

    walk(value)


def has_sharing(value: Any, made: set[Any]) -> bool:
    """Whether a Python value has a mutable object twice. Instances of the classes in `made` count too."""
    pending, seen = [value], set[int]()
    for part in pending:
        if isinstance(part, (*CHANGEABLE, np.ndarray)) or type(part) in made:
            if id(part) in seen:
                return True
            seen.add(id(part))
        if type(part) in made:
            pending += attributes_of(part).values()
        elif isinstance(part, (*CHANGEABLE, tuple, frozenset)):
            pending += part.items() if isinstance(part, dict) else part
    return False
