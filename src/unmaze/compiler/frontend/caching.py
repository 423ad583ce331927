"""`functools.cache` and `cached_property`. A cache may change the time taken, and nothing else."""

import gc
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from typing import Any

from ..analysis import effects, untranslated
from ..context import Context
from ..stdlib.cache_tables import call_through, from_outside
from ..stdlib.caches import key_of
from ..types.base import NOTHING, UNKNOWN, Keywords, Transient, Type, Unsupported, Value, member
from ..types.deep_copies import can_be_kept
from ..types.instances import OWNER, Instance, made
from ..types.known import Known, concrete, is_frozen, known
from ..types.mutable import GIVEN, IS_COMPARED
from ..types.numpy_arrays import NumpyArray
from ..types.pooled import Pooled
from ..types.references import Reference
from ..types.sequences import view
from ..types.sharing import changeables, is_owned
from ..types.tuples import record
from ..types.unions import branch, convert
from .cache_keys import guard_usual, is_own_key_if_usual
from .earlier_results import OUTDATED, Use
from .memo import remembered
from .orders import is_frozen_dataclass

RECURSES, LOOPS = "has recursion within", "has a loop within"


def call_cached(code: Context, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    if code.is_whole_call:
        return code.call(call_through, *from_outside(code, function), *arguments, **keywords)
    inference, given = code.inference, dict[int | str, Value]([*enumerate(arguments), *keywords.items()])
    if function not in code.unit.caches and id(function.__wrapped__) not in map(
        id, gc.get_referents(function)
    ):
        raise Unsupported("a cached function whose __wrapped__ is another function")
    use = code.unit.caches.setdefault(function, Use(function, code.place))
    lent = take_arguments(code, use, given)
    compute = partial(worked_out, code, use, given, lent, known(function.__wrapped__))
    if not (table := inference.assumptions.earlier_results.get(function)):
        return compute()
    if keywords:
        raise Unsupported(OUTDATED)
    return held_or(code, table, lambda: code.call(key_of, record(given.values())), compute)


def take_arguments(code: Context, use: Use, given: dict[int | str, Value]) -> set[Any]:
    """Replace each argument by its form in a key. Give the classes of the objects that the caller lends."""
    lent = {typ.cls for value in given.values() for typ in changeables(value.type) if is_owned(typ)}
    for place, argument in given.items():
        require_hashable(code, argument)
        given[place] = as_key(code, argument)
        use.arguments[place] = code.inference.widen((use.function, place), given[place].type)
        if not is_own_key_if_usual(use.arguments[place]):
            for typ in use.arguments[place].within:  # a pooled type says nothing of its attributes
                if isinstance(typ, Pooled) and typ.equality and not typ.builtin:
                    made(code, typ.cls)
            raise Unsupported(
                "a cached function with arguments that are equal but not the same, such as 1 and True"
            )
        guard_usual(code, given[place], use.arguments[place])
    return lent


def held_or(
    code: Context, table: dict[Any, Any], make_key: Callable[[], Value], compute: Callable[[], Value]
) -> Value:
    """The result in a table of earlier ones, or else a computed one."""
    with code.apart("earlier results"):
        held = concrete(code, known(table))
        # The table's address goes through a variable, so that its length is not a constant in the code.
        held = Value(held.type.given(), [code.variable(held.word).value])
        is_held = code.call(dict.__contains__, held, key := make_key()).truth(code)
    return branch(code, is_held, lambda: code.call(dict.__getitem__, held, key), compute)


def as_key(code: Context, argument: Value) -> Value:
    """An argument as a cache's key. It may not change, and a set in it has no known order."""
    typ = argument.type.general(code.constants)
    has_order = any(inner.cls is frozenset and not inner.is_shuffled for inner in typ.within)
    return convert(code, argument, typ.given()) if has_order or is_owned(typ) else argument


def worked_out(
    code: Context, use: Use, given: dict[int | str, Value], lent: set[Any], wrapped: Value
) -> Value:
    """Call a cached function. Its results are kept only if it recurses, or if they are slow to compute.

    `lent` has the classes of the objects among its arguments that the caller has made.
    """
    inference, unit, function = code.inference, code.unit, use.function
    arguments = [value for place, value in given.items() if isinstance(place, int)]
    keywords = {place: value for place, value in given.items() if isinstance(place, str)}

    def compute() -> Value:
        use.calls.add(code.place)
        with code.owning_apart() if lent else nullcontext():  # to change an argument is a side effect
            result = wrapped.type.call(code, wrapped, arguments, keywords)
        constants = (typ.constant for typ in result.type.within if isinstance(typ, Known))
        use.globals_given.update(id(c) for c in constants if not is_frozen(c))
        for typ in changeables(result.type):  # Python would give the object of the first call
            may_be_lent = typ.cls in lent and GIVEN in typ.origins
            if may_be_lent and (not is_frozen_dataclass(typ.cls) or inference.holds((typ.cls, IS_COMPARED))):
                typ.refuse("a cached function that may give back its argument, {}")
        return result

    if inference.holds((function, RECURSES)):
        return remembered(code, (function, *given), record(given.values()), lambda: shared(code, compute))
    varying = record(argument for argument in given.values() if argument.constant is UNKNOWN)
    name = function, *((place, value.constant is UNKNOWN or value.type) for place, value in given.items())
    if inference.holds((name, LOOPS)):
        return remembered(code, name, varying, lambda: shared(code, compute), may_forget=True)
    calls, loops = unit.recursive_calls, code.long_loops
    try:
        result = shared(code, compute)
    finally:
        if unit.recursive_calls > calls:
            inference.learn((function, RECURSES))
    if code.long_loops > loops and result.constant is UNKNOWN and can_be_kept(code, varying, result):
        inference.learn((name, LOOPS))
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
    """Compute a result that all callers share, and that none of them may change."""
    gives_containers = code.place, "gives containers that callers share"
    owning = code.owning_apart() if code.inference.holds(gives_containers) else nullcontext()
    with owning, code.setting("scratch", None):
        result = compute()
    if is_owned(result.type):
        code.inference.learn(gives_containers)
    for typ in result.type.within:
        shows_sharing = isinstance(typ, NumpyArray) or is_told_apart(code, typ)
        if isinstance(typ, Transient) or (shows_sharing and typ.origins != {GIVEN}):  # type: ignore[attr-defined]
            typ.refuse("a cached function that gives {}, which its callers would share")
    return Value(result.type.given(), result.words)


def is_told_apart(code: Context, typ: Type) -> bool:
    """Whether the type is of objects that equal only themselves, and are compared or are part of a state."""
    if not isinstance(typ, Instance) or not typ.is_equal_only_to_itself:
        return False
    state = code.inference.recall("state") or NOTHING
    return typ.cls in code.inference.assumptions.numbered or any(
        inner.cls is typ.cls for inner in state.within
    )


def cached_attribute(code: Context, owner: Value, name: str, descriptor: cached_property[Any]) -> Value:
    """Read a `cached_property`. An object that this call made keeps the value; others compute it again."""
    typ, compute = owner.type, partial(code.call, descriptor.func, owner)
    if descriptor.attrname != name or member(owner.cls, "__dict__") is UNKNOWN:
        code.deoptimize()
    if code.is_whole_call and not isinstance(typ, Reference):
        typ.refuse(f"the cached property {name} of {{}}")
    if owner.constant is not UNKNOWN:
        if name not in vars(owner.constant) and not untranslated.is_pure(code.unit, descriptor.func):
            with code.when(code.test(False)), code.apart("never run"), code.setting("scratch", None):
                place = code.place
                compute()
            if code.inference.stale:  # this pass may not have reached all of its code
                raise Unsupported("a cached property whose types keep changing")
            if code.unit.faults is not None or effects.are_possible_within(code.unit, [place]):
                return shared(code, compute)  # the compiler must not run what may have a side effect
        try:
            return known(getattr(owner.constant, name))
        except Exception:
            code.deoptimize()
    if isinstance(typ, Pooled):
        kept = typ.tabulated(
            code, owner, name, lambda thing: (vars(thing)[name],) if name in vars(thing) else ()
        )
        return branch(
            code, kept.truth(code), lambda: view(code, kept).get(code, 0), lambda: shared(code, compute)
        )
    if not isinstance(typ, Instance):
        typ.refuse(f"the attribute {name} of {{}}")

    def first_time() -> Value:
        def keep() -> Value:
            typ.assign(code, owner, name, result := compute())
            return result

        is_new = code.read(owner.word, OWNER).equals(code.owner.value)
        is_new = is_new if GIVEN in typ.origins else code.test(True)
        return branch(
            code, code.test(False) if typ.origins == {GIVEN} else is_new, keep, lambda: shared(code, compute)
        )

    return branch(
        code,
        typ.lacks(code, owner, name),
        first_time,
        lambda: typ.field(code, owner, name) or code.deoptimize(),
    )
