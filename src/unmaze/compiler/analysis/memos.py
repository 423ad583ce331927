"""The pass that lets no code look at a memo of the user's, which gains no entries from compiled code."""

import gc
from collections import deque
from typing import Any

from ..types.base import Unsupported, Value
from ..types.known import ATOMS
from ..unit import Unit
from . import scratch

CONTAINERS = tuple, list, dict, set, frozenset, deque


def note(unit: Unit, value: Value) -> None:
    """Note that a value is read, in case it is or holds a memo."""
    if isinstance(value.constant, CONTAINERS):
        unit.containers[id(value.constant)] = value.constant


def check(unit: Unit) -> None:
    """Refuse a memo that is among the constants which compiled code reads."""
    if not unit.memos:
        return
    constants, seen = unit.inference.constants, dict[int, Any]()
    level = [*unit.containers.values(), *(value for value, _ in constants.types.values())]
    while level:
        fresh = {id(thing): thing for thing in level if type(thing) not in ATOMS and id(thing) not in seen}
        seen |= fresh
        holders = (
            each for each in fresh.values() if isinstance(each, CONTAINERS) or type(each) in constants.made
        )
        level = gc.get_referents(*holders)
    for memo, (use, _) in unit.memos.items():
        if id(memo.table) in seen or (memo.attribute and scratch.is_used_otherwise(unit, memo.attribute)):
            unit.place = use.place
            raise Unsupported("a memo that other code uses too")
