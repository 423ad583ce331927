"""`functools.cache` and `cached_property`. A cache must make no difference but to the time."""

import gc
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from itertools import islice
from typing import Any

from .. import unread
from ..context import Context, Why
from ..kinds.base import NOTHING, UNKNOWN, Keywords, Kind, Transient, Unsupported, Value, member
from ..kinds.instances import OWNER, Instance, made
from ..kinds.known import Known, concrete, is_frozen, known
from ..kinds.mutable import GIVEN, IS_COMPARED
from ..kinds.numpy_arrays import NumpyArray
from ..kinds.pooled import Pooled
from ..kinds.sequences import view
from ..kinds.sharing import changeables, is_owned
from ..kinds.tuples import record
from ..kinds.unions import branch, convert
from ..library.caches import key_of
from ..memo import can_be_kept, remembered
from .earlier_results import OUTDATED, Use
from .orders import is_frozen_dataclass

RECURSES, LOOPS = "has recursion within", "has a loop within"


def call_cached(code: Context, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    knowledge, given = code.knowledge, dict[int | str, Value]([*enumerate(arguments), *keywords.items()])
    if function not in code.draft.caches and id(function.__wrapped__) not in map(
        id, gc.get_referents(function)
    ):
        raise Unsupported("a cached function whose __wrapped__ is another function")
    use = code.draft.caches.setdefault(function, Use(code.place))
    lent = {kind.type for value in given.values() for kind in changeables(value.kind) if is_owned(kind)}
    for place, argument in given.items():
        require_hashable(code, argument)
        given[place] = as_key(code, argument)
        use.arguments[place] = knowledge.widen((function, place), given[place].kind)
        if not use.arguments[place].is_own_key:
            for kind in use.arguments[place].within:  # only of records is it known what their attributes are
                if isinstance(kind, Pooled) and kind.equality and not kind.builtin:
                    made(code, kind.type)
            raise Unsupported(
                "a cached function with arguments that are equal but not the same, such as 1 and True"
            )
    if not (table := knowledge.hopes.earlier_results.get(function)):
        return worked_out(code, function, given, lent)
    if keywords:
        raise Unsupported(OUTDATED)
    with code.apart("earlier results"):
        held = concrete(code, known(table))
        held = Value(held.kind.given(), [code.cell(held.word).value])  # so that its length is not in the code
        key = code.call(key_of, record(given.values()))
        is_held = code.call(dict.__contains__, held, key).truth(code)
    return branch(
        code,
        is_held,
        lambda: code.call(dict.__getitem__, held, key),
        lambda: worked_out(code, function, given, lent),
    )


def as_key(code: Context, argument: Value) -> Value:
    """An argument stands for all that equal it: it may not change, and a set in it has no known order."""
    kind = argument.kind.general(code.constants)
    has_order = any(inner.type is frozenset and not inner.is_shuffled for inner in kind.within)
    return convert(code, argument, kind.given()) if has_order or is_owned(kind) else argument


def worked_out(code: Context, function: Any, given: dict[int | str, Value], lent: set[Any]) -> Value:
    """Its results are kept if there is recursion within, or if they take a while.

    `lent` has the classes of the objects among its arguments that the caller has made.
    """
    knowledge, draft = code.knowledge, code.draft
    arguments = [value for place, value in given.items() if isinstance(place, int)]
    keywords = {place: value for place, value in given.items() if isinstance(place, str)}

    def compute() -> Value:
        doubts, dead_ends = len(draft.doubts), len(draft.dead_ends)
        try:
            result = code.call(function.__wrapped__, *arguments, **keywords)
        finally:
            has_effect = any(doubt.why is Why.EFFECT for doubt in islice(draft.doubts, doubts, None))
            draft.caches[function].is_pure &= not has_effect and len(draft.dead_ends) == dead_ends
        constants = (kind.constant for kind in result.kind.within if isinstance(kind, Known))
        draft.caches[function].globals_given.update(id(c) for c in constants if not is_frozen(c))
        for kind in changeables(result.kind):  # Python would give the object of the first call
            may_be_lent = kind.type in lent and GIVEN in kind.origins
            if may_be_lent and (
                not is_frozen_dataclass(kind.type) or knowledge.holds((kind.type, IS_COMPARED))
            ):
                kind.refuse("a cached function that may give back its argument, {}")
        return result

    if knowledge.holds((function, RECURSES)):
        return remembered(code, (function, *given), record(given.values()), lambda: shared(code, compute))
    varying = record(argument for argument in given.values() if argument.constant is UNKNOWN)
    name = function, *((place, value.constant is UNKNOWN or value.kind) for place, value in given.items())
    if knowledge.holds((name, LOOPS)):
        return remembered(code, name, varying, lambda: shared(code, compute), may_forget=True)
    calls, loops = draft.real_calls, code.long_loops
    try:
        result = shared(code, compute)
    finally:
        if draft.real_calls > calls:
            knowledge.learn((function, RECURSES))
    if code.long_loops > loops and result.constant is UNKNOWN and can_be_kept(code, varying, result):
        knowledge.learn((name, LOOPS))
    return result


def require_hashable(code: Context, value: Value) -> None:
    if value.constant is UNKNOWN:
        value.digest(code)
        return
    try:
        hash(value.constant)
    except TypeError:
        code.fail()


def shared(code: Context, compute: Callable[[], Value]) -> Value:
    """A result that all callers get, and so none may change."""
    gives_containers = code.place, "gives containers that callers share"
    with code.owning_apart() if code.knowledge.holds(gives_containers) else nullcontext():
        result = compute()
    if is_owned(result.kind):
        code.knowledge.learn(gives_containers)
    for kind in result.kind.within:
        shows_sharing = isinstance(kind, NumpyArray) or is_told_apart(code, kind)
        if isinstance(kind, Transient) or (shows_sharing and kind.origins != {GIVEN}):  # type: ignore[attr-defined]
            kind.refuse("a cached function that gives {}, which its callers would share")
    return Value(result.kind.given(), result.words)


def is_told_apart(code: Context, kind: Kind) -> bool:
    """Whether it is an object that equals only itself, and that is compared or is part of a state."""
    if not isinstance(kind, Instance) or not kind.is_equal_only_to_itself:
        return False
    state = code.knowledge.recall("state") or NOTHING
    return kind.type in code.knowledge.hopes.numbered or any(
        inner.type is kind.type for inner in state.within
    )


def cached_attribute(code: Context, owner: Value, name: str, descriptor: cached_property[Any]) -> Value:
    """An object that may still change keeps the value. For any other, it is the same each time."""
    kind, compute = owner.kind, partial(code.call, descriptor.func, owner)
    if descriptor.attrname != name or member(owner.type, "__dict__") is UNKNOWN:
        code.give_back()
    if owner.constant is not UNKNOWN:
        if name not in vars(owner.constant) and not unread.is_pure(code.draft, descriptor.func):
            with code.when(code.test(False)):  # it is written only so that a side effect is refused
                compute()
        try:
            return known(getattr(owner.constant, name))
        except Exception:
            code.give_back()
    if isinstance(kind, Pooled):
        kept = kind.tabulated(
            code, owner, name, lambda thing: (vars(thing)[name],) if name in vars(thing) else ()
        )
        return branch(
            code, kept.truth(code), lambda: view(code, kept).get(code, 0), lambda: shared(code, compute)
        )
    if not isinstance(kind, Instance):
        kind.refuse(f"the attribute {name} of {{}}")

    def first_time() -> Value:
        def keep() -> Value:
            kind.assign(code, owner, name, result := compute())
            return result

        is_new = code.read(owner.word, OWNER).equals(code.owner.value)
        is_new = is_new if GIVEN in kind.origins else code.test(True)
        return branch(
            code, code.test(False) if kind.origins == {GIVEN} else is_new, keep, lambda: shared(code, compute)
        )

    return branch(
        code,
        kind.lacks(code, owner, name),
        first_time,
        lambda: kind.field(code, owner, name) or code.give_back(),
    )
