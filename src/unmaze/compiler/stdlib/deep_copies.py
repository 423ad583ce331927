"""`copy.deepcopy` in a whole call, where the copy has the same aliases and cycles as its original.

A copy has its original's type, so the memo only needs to map one address to another.
"""

import copy
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..context import Context
from ..frontend.recursion_limit import note_frame
from ..ir import Reason
from ..types import instances
from ..types.base import NOTHING, UNKNOWN, Primitive, Type, Value, in_whole_calls, member, primitive, split
from ..types.boxes import Boxed
from ..types.bytearrays import ByteArray
from ..types.deques import VARIES, Deque
from ..types.dicts import Dict, set_item, value_of
from ..types.foreign import FOREIGN
from ..types.instances import MISSING
from ..types.integers import INT, integer
from ..types.known import NONE
from ..types.lists import List
from ..types.mutable import Mutable
from ..types.numpy_arrays import NumpyArray
from ..types.references import Reference
from ..types.sequences import view
from ..types.spans import allocated
from ..types.tuples import Array, Record, record
from ..types.unions import Union, branch, convert, select
from .copying import is_atom, require_copyable
from .nested import unless_open

FRAMES = {list: 2, tuple: 3, dict: 2}
REDUCED_FRAMES = 7
"""The most frames that Python takes to copy one level: of those classes, and of any other."""
TABLE = Dict(dict, Record((INT, INT)), frozenset(["the memo of deepcopy"]))


@dataclass(frozen=True)
class Memo(Type):
    """The dict that a `__deepcopy__` is given. The method can only pass it on."""

    name = "memo of deepcopy"
    can_be_stored = True
    is_data = may_be_none = False


@in_whole_calls(copy.deepcopy)
@Primitive
def deep_copy(code: Context, x: Value, memo: Value = NONE) -> Value:
    if memo.constant is None:
        memo = Value(Memo(), TABLE.empty(code).words)
    return copied_now(code, x, memo if memo.type == Memo() else memo.type.refuse("{} as a memo"))


def is_own_copy(typ: Type) -> bool:
    is_function = typ.family == "function" and typ.is_own_key
    is_plain = typ.cls is tuple or isinstance(typ, Union) or typ == NOTHING
    return all(map(is_own_copy, typ.parts)) if is_plain else is_atom(typ) or is_function or typ.cls in FOREIGN


@primitive()
def copied(code: Context, value: Value, memo: Value, /) -> Value:
    return copied_now(code, value, memo)


def copied_now(code: Context, value: Value, memo: Value) -> Value:
    typ = value.type.general(code.constants)
    if is_own_copy(typ):
        return value
    value = convert(code, value, typ)
    if isinstance(typ, Union):
        return select(code, value, lambda case: convert(code, copied_now(code, case, memo), typ))
    if isinstance(typ, Boxed | Reference):
        address = unless_open(code, copy_again, [value, memo], lambda: address_of_copy(code, value, memo))
        return Value(typ, address.words)
    with code.setting("hidden_frames", code.hidden_frames + FRAMES.get(typ.cls, REDUCED_FRAMES)):
        note_frame(code, code.place.node)
        with code.apart(typ.cls):
            return copy_container(code, value, memo)


def copy_again(value: Any, memo: Any) -> Any:
    return copy_each_case(value, memo)


@primitive()
def copy_each_case(code: Context, value: Value, memo: Value, /) -> Value:
    def copy_one(case: Value) -> Value:
        return integer(copied_now(code, case, memo).word)

    return select(code, value, copy_one) if isinstance(value.type, Union) else copy_one(value)


def address_of_copy(code: Context, value: Value, memo: Value) -> Value:
    typ = value.type
    with code.apart(typ):
        if isinstance(typ, Boxed):
            return integer(typ.box(code, copied_now(code, typ.unboxed(code, value), memo)).word)
        with code.setting("hidden_frames", code.hidden_frames + 4):
            note_frame(code, code.place.node)
            return integer(once(code, value, memo, lambda note: copy_instance(code, value, memo, note)).word)


def once(
    code: Context, value: Value, memo: Value, make: Callable[[Callable[[Value], Value]], Value]
) -> Value:
    """The copy that the memo has, or else a new one. `make` is given a function that adds it to the memo."""
    table, address = Value(TABLE, memo.words), integer(value.word)

    def note(twin: Value) -> Value:
        code.call(set_item, table, address, integer(twin.word))
        return Value(value.type, twin.words)

    if isinstance(value.type, Mutable):
        value.type.widen_origins(code, value.type.item)  # a literal that is made once would seem shared
    entry = TABLE.find(code, table, address).entry
    return branch(
        code,
        entry.differs(0),
        lambda: Value(value.type, value_of(TABLE.item_in(code, entry)).words),
        lambda: make(note),
    )


def copy_instance(code: Context, value: Value, memo: Value, note: Callable[[Value], Value]) -> Value:
    typ = value.type
    assert isinstance(typ, Reference)
    if member(typ.cls, "__deepcopy__") is not UNKNOWN:
        twin = code.call(typ.method("__deepcopy__"), value, memo)
        return note(twin) if twin.type == typ else typ.refuse("a __deepcopy__ of {} that gives another type")
    require_copyable(typ)
    twin, attributes = note(instances.new(code, typ.cls)), typ.attributes(code)

    def put(name: str, own: Value) -> None:
        for at, word in enumerate(copied_now(code, own, memo).words):
            (twin.word + attributes.offsets[name] + 8 * at).store(word)

    typ.present(code, value, put)
    (twin.word + 8 * MISSING).store(code.read(value.word, MISSING))  # Python adds them all at the end
    return twin


def copy_container(code: Context, value: Value, memo: Value) -> Value:
    typ = value.type

    def part(at: int, item: Value) -> Value:
        with code.apart(at):
            return copied_now(code, item, memo)

    def as_original(made: Value) -> Value:
        if isinstance(made.type, Mutable) and isinstance(typ, Mutable):
            made.type.widen_origins(code, typ.latest(code))
        return convert(code, made, typ)

    def copy_list(note: Callable[[Value], Value]) -> Value:
        assert isinstance(typ, List)
        items = view(code, value)
        if is_own_copy(items.item):
            return note(typ.made_of([items.item]).around(code, items.copy(code), code.owner.value))
        twin = note(
            typ.made_of([items.item]).around(
                code, allocated(code, items.item, code.word(0)), code.owner.value
            )
        )
        value.each(code, lambda item: code.call(list.append, twin, part(0, item)))
        return twin

    def copy_dict(note: Callable[[Value], Value]) -> Value:
        assert isinstance(typ, Dict)
        twin = note(typ.empty(code, code.owner.value))

        def add(item: Value) -> None:
            order = (1, 0) if typ.cls in (dict, Counter) else (0, 1)
            copies = {at: part(at, split(item)[at]) for at in order}
            code.call(set_item, twin, copies[0], copies[1])

        typ.each_item(code, value, add)
        return twin

    def copy_set(note: Callable[[Value], Value]) -> Value:
        return note(as_original(code.call(copy_members, value, memo)))

    if isinstance(typ, Record) and not any(hasattr(typ.cls, n) for n in ("__deepcopy__", "__setstate__")):
        items = [*map(part, range(len(typ.items)), split(value))]
        made = record(items) if typ.cls is tuple else code.call(typ.cls, *items)
        return convert(code, made, typ) if made.type == typ else typ.refuse("a deep copy of {}")
    if isinstance(typ, Array):
        span, copies = view(code, value), allocated(code, typ.item, value.length(code))
        with span.loop(code) as at:
            copies.set(code, at, part(0, span.get(code, at)))
        return Value(typ, copies[1:])
    if isinstance(typ, ByteArray) or (isinstance(typ, Deque) and typ.maxlen != VARIES):
        return Value(typ, part(0, split(value)[0]).words)
    if isinstance(typ, List):
        return once(code, value, memo, copy_list)
    if isinstance(typ, Dict) and typ.cls in (dict, defaultdict, OrderedDict, Counter):
        return once(code, value, memo, copy_dict)
    if typ.cls in (set, frozenset):
        return once(code, value, memo, copy_set)
    if isinstance(typ, NumpyArray):
        table, address = Value(TABLE, memo.words), integer(value.word)
        code.guard(~TABLE.has(code, table, address), Reason.SHARED)
        code.call(set_item, table, address, address)
        twin = code.call(typ.cls.copy, value)
        return Value(typ, twin.words) if twin.type.layout == typ.layout else typ.refuse("a deep copy of {}")
    typ.refuse("a deep copy of {}")


def copy_members(members: Any, memo: Any) -> Any:
    return type(members)([copied(member, memo) for member in members])
