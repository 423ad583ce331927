"""`functools.cache` and `cached_property`. A cache must make no difference but to the time."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

from ..context import Context
from ..kinds.base import UNKNOWN, Keywords, Transient, Unsupported, Value, member
from ..kinds.instances import OWNER, Instance
from ..kinds.known import known
from ..kinds.mutable import GIVEN
from ..kinds.numpy_arrays import NumpyArray
from ..kinds.pooled import Pooled
from ..kinds.sequences import view
from ..kinds.tuples import record
from ..kinds.unions import branch
from ..memo import can_be_kept, remembered

RECURSES, LOOPS = "has recursion within", "has a loop within"


def call_cached(code: Context, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    """Its results are kept if there is recursion within, or if they take a while."""
    knowledge, given = code.knowledge, dict[int | str, Value]([*enumerate(arguments), *keywords.items()])
    for place, argument in given.items():
        require_hashable(code, argument)
        if not knowledge.widen((function, place), argument.kind).is_own_key:
            raise Unsupported(
                "a cached function with arguments that are equal but not the same, such as 1 and True"
            )
    compute = partial(code.call, function.__wrapped__, *arguments, **keywords)
    if knowledge.holds((function, RECURSES)):
        return remembered(code, (function, *given), record(given.values()), compute)
    varying = record(argument for argument in given.values() if argument.constant is UNKNOWN)
    name = function, *((place, value.constant is UNKNOWN or value.kind) for place, value in given.items())
    if knowledge.holds((name, LOOPS)):
        return remembered(code, name, varying, lambda: shared(code, compute()), may_forget=True)
    calls, loops = code.draft.real_calls, code.long_loops
    try:
        result = shared(code, compute())
    finally:
        if code.draft.real_calls > calls:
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
        code.give_back()


def shared(code: Context, result: Value) -> Value:
    """What all callers get, and so none may change."""
    for kind in result.kind.within:
        is_numbered = isinstance(kind, Instance) and kind.type in code.knowledge.hopes.numbered
        if isinstance(kind, Transient) or (is_numbered and kind.origins != {GIVEN}):  # type: ignore[attr-defined]
            kind.refuse("a cached function that gives {}, which its callers would share")
        if isinstance(kind, NumpyArray) and kind.origins != {GIVEN}:
            kind.refuse("a cached function that gives {}, which its callers would share")
    return Value(result.kind.given(), result.words)


def cached_attribute(code: Context, owner: Value, name: str, descriptor: cached_property[Any]) -> Value:
    """An object that may still change keeps the value. For any other, it is the same each time."""
    kind, compute = owner.kind, partial(code.call, descriptor.func, owner)
    if descriptor.attrname != name or member(owner.type, "__dict__") is UNKNOWN:
        code.give_back()
    if owner.constant is not UNKNOWN:
        try:
            return known(getattr(owner.constant, name))
        except Exception:
            code.give_back()
    if isinstance(kind, Pooled):
        kept = kind.tabulated(
            code, owner, name, lambda thing: (vars(thing)[name],) if name in vars(thing) else ()
        )
        return branch(
            code, kept.truth(code), lambda: view(code, kept).get(code, 0), lambda: shared(code, compute())
        )
    if not isinstance(kind, Instance):
        kind.refuse(f"the attribute {name} of {{}}")

    def first_time() -> Value:
        result = compute()

        def keep() -> Value:
            kind.assign(code, owner, name, result)
            return result

        is_new = code.read(owner.word, OWNER).equals(code.owner.value)
        is_new = is_new if GIVEN in kind.origins else code.test(True)
        return branch(
            code, code.test(False) if kind.origins == {GIVEN} else is_new, keep, lambda: shared(code, result)
        )

    return branch(
        code,
        kind.lacks(code, owner, name),
        first_time,
        lambda: kind.field(code, owner, name) or code.give_back(),
    )
