"""The checks on dicts that are copied in or out, and whose keys have the user's `__hash__` or `__eq__`.

Such keys are hashed again when they are copied. That can be seen in two ways. The methods may have a side
effect, which is refused. Or a key may have changed since it was added, so that Python would have it under its
old hash: then a guard fails, in a second short run of the code. A dict that the methods read is filled first.
"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from ..context import Context
from ..ir import Op, Place, Reason, Word
from ..types.base import NOTHING, Type, Unsupported, Value
from ..types.boxes import Boxed
from ..types.comparisons import same_or_equal
from ..types.dicts import Dict
from ..types.mutable import Outside
from ..types.references import Reference
from ..types.tables import spread
from .interface import Interface


def write_checks(code: Context, interface: Interface) -> None:
    leaving = [item for typ, item in interface.contents.items() if isinstance(typ, Dict)]
    origins = (thing for thing in interface.found if type(thing) is Outside and isinstance(thing.form, Dict))
    needs: dict[Type, set[type]] = {}
    for item in dict.fromkeys([*leaving, *map(interface.types.__getitem__, origins)]):
        if item != NOTHING and any(classes_with_own_hash(code, item.parts[0])):
            with code.apart(("rehashed", item)):
                check_keys(code, Dict(item=item, origins=frozenset()), interface.slot(item, 2))
                if has_effects(code, code.place, interface.effects):
                    name = next(classes_with_own_hash(code, item.parts[0])).__name__
                    raise Unsupported(
                        f"a dict that outlives the call, where hashing a {name} has a side effect"
                    )
                needs[item] = {*keys_of_dicts_read(code, code.place, interface.reads)}
    interface.rehashed = in_order_of_filling(code, needs)
    interface.effects.clear()
    interface.reads.clear()


def unboxed(code: Context, outer: Type) -> Iterator[Type]:
    """The types within a type, and within its boxes."""
    types = [*outer.within]
    for typ in types:
        yield typ
        if isinstance(typ, Boxed):
            types += (inner for inner in (code.inference.recall(typ) or NOTHING).within if inner not in types)


def classes_with_own_hash(code: Context, key: Type) -> Iterator[type]:
    return (t.cls for t in unboxed(code, key) if isinstance(t, Reference) and not t.is_keyed_by_identity)


def keys_of_dicts_read(code: Context, around: Place, reads: list[tuple[Place, Type]]) -> Iterator[type]:
    """The classes with their own hash in the keys of the older dicts that the code at a place may read."""
    for place, outer in dict.fromkeys(reads):
        items = [typ.latest(code) for typ in unboxed(code, outer) if isinstance(typ, Dict)]
        if items and around in code.unit.calls_around(place):
            yield from (
                cls for item in items for key in item.parts[:1] for cls in classes_with_own_hash(code, key)
            )


def in_order_of_filling(code: Context, needs: dict[Type, set[type]]) -> list[Type]:
    """Sort types of item, given the classes of the keys in the dicts that hashing each one reads."""
    own = {item: {*classes_with_own_hash(code, item.parts[0])} for item in needs}
    earlier = {item: [other for other in needs if own[other] & needs[item]] for item in needs}
    try:
        return [*TopologicalSorter(earlier).static_order()]
    except CycleError:
        raise Unsupported(
            "a dict that outlives the call, whose keys are hashed by dicts of such keys"
        ) from None


def check_keys(code: Context, typ: Dict, at: int) -> None:
    def check(entry: Word) -> None:
        key = typ.key_of(typ.item_in(code, entry))
        code.guard(spread(key.digest(code)).equals(entry.load()), Reason.KEY)
        with code.when(code.test(False)):  # only for its side effects to be seen
            same_or_equal(code, key, typ.key_of(typ.item_in(code, entry + 8)))

    slot = code.shared("variables").load_constant() + 8 * at
    with code.counting((slot + 8).load()) as index:
        typ.entries(code, Value(typ, [(slot.load() + index * 8).load()]))(check)


def has_effects(code: Context, around: Place, effects: list[Place]) -> bool:
    """Whether the code at a place may change anything but the containers that it makes."""

    def is_within(place: object) -> bool:
        return isinstance(place, Place) and around in code.unit.calls_around(place)

    changes = (change for function in code.unit.functions for _, change in function.instructions(Op.MUTATE))
    return any(map(is_within, effects)) or any(
        not all(is_within(origin[0]) for origin in change.detail.origins)
        for change in changes
        if is_within(change.place)
    )
