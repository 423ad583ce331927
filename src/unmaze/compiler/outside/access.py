"""The IR that reads and assigns outside variables, and the inference of their types.

A variable is surveyed when code first reads it. Its type, and those of the origins that it leads to, then
widen like any other. The data is laid out in the final types, so an outside object is never converted.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from ..assumptions import AssumptionFailed
from ..context import Context
from ..inference import TOO_DEEP
from ..ir import Op, Unreachable, Word
from ..types.base import NOTHING, UNKNOWN, Type, Unsupported, Value, join, load, member, store
from ..types.boxes import Boxed
from ..types.classes import is_local
from ..types.dicts import Dict
from ..types.functions import Choice
from ..types.instances import Attributes
from ..types.known import NONE, known
from ..types.mutable import GIVEN, Mutable, Outside
from ..types.numpy_arrays import NEW
from ..types.objects import ORDER
from ..types.probed_sets import ProbedSet
from ..types.references import HASHES_AN_ADDRESS, IS_USED, Reference
from ..types.unions import convert
from ..types.unordered_sets import UnorderedSet
from . import keys
from .building import require_buildable
from .interface import Interface
from .snapshots import Snapshot
from .survey import Survey, mutable_in
from .variables import Argument, Fixed, Global, Variable, is_data, is_mutable, is_plain

IS_ASSIGNED, MAY_BE_UNSET = "is assigned in the call", "may be unset"


def survey_of(code: Context) -> Survey:
    survey: Survey = code.inference.once(Survey, lambda: Survey(code.constants))
    return survey


def interface_of(code: Context) -> Interface:
    if code.unit.outside is None:
        raise Unsupported("outside data, where a value is only being copied")
    return code.unit.outside


def is_copied(code: Context, variable: Variable) -> bool:
    """Whether a variable is data, and not a constant."""
    inference, name, value = code.inference, variable.name, first_value(code, variable)
    has_data, may_vary = inference.once((variable, "kind"), lambda: (is_data(value), is_plain(value)))
    varies = name in inference.assumptions.varying or inference.holds((name, IS_ASSIGNED))
    return bool(has_data or (may_vary and varies) or inference.holds((variable, IS_ASSIGNED)))


def first_value(code: Context, variable: Variable) -> Any:
    return code.inference.once((variable, "value"), lambda: variable.take(Snapshot()))


def value_of(code: Context, variable: Variable) -> Value | None:
    """A variable's value, as a constant if it can be one; or None if it is sure to have no value."""
    if is_copied(code, variable):
        return read(code, variable)
    return None if (value := first_value(code, variable)) is UNKNOWN else known(value)


def has_value(code: Context, variable: Variable) -> Word:
    if is_copied(code, variable):
        return is_set(code, variable)
    return code.test(first_value(code, variable) is not UNKNOWN)


def held(code: Context, value: Any) -> Value:
    """An object that a constant holds. In a whole call, one that can change is data."""
    return read(code, Fixed(value, None)) if code.is_whole_call and is_mutable(value) else known(value)


def argument(code: Context, position: int, value: Any) -> Value:
    code.inference.once((variable := Argument(None, position), "value"), lambda: value)
    return read(code, variable)


def declare(code: Context, variable: Variable) -> Type:
    """Have a variable copied in, and give its type."""
    inference, survey = code.inference, survey_of(code)
    if variable not in survey.values:
        survey.add(variable, value := first_value(code, variable))
        if value is UNKNOWN:
            inference.learn((variable, MAY_BE_UNSET))
        settle(code, survey.found)
    return inference.recall(variable) or NOTHING


def slot_of(code: Context, thing: Hashable, words: int) -> Word:
    return code.shared("variables").load_constant() + 8 * interface_of(code).slot(thing, words)


def is_set(code: Context, variable: Variable) -> Word:
    slot = slot_of(code, variable, 1 + declare(code, variable).size)
    return slot.load().differs(0) if code.inference.holds((variable, MAY_BE_UNSET)) else code.test(True)


def read(code: Context, variable: Variable) -> Value:
    """The value of a variable that is copied in."""
    code.guard(is_set(code, variable))
    typ = declare(code, variable)
    interface_of(code).reads.append((code.place, typ))
    if isinstance(typ, Choice) and len(typ.options) == 1:
        return Value(next(iter(typ.options))[1])
    return NONE if typ.cls is type(None) else load(code, typ, slot_of(code, variable, 0) + 8)


def assign(code: Context, variable: Variable, value: Value) -> None:
    if is_local(variable.owner) and type(variable) is not Global:  # the next call would see the change
        raise Unsupported("a class that is defined within the call, and is changed")
    declare(code, variable)
    for name in variable, variable.name:  # a stored program knows only the names of those that are data
        code.inference.learn((name, IS_ASSIGNED))
    interface_of(code).effects.append(code.place)
    put(code, variable, value, code.inference.holds((variable, MAY_BE_UNSET)))


def hand_back(code: Context, name: str, value: Value) -> None:
    """Give Python a value, such as the call's result. It is built along with the changes to outside data."""
    put(code, (name, "is handed back"), value, True)
    if name not in (results := interface_of(code).results):
        results.append(name)


def put(code: Context, thing: Hashable, value: Value, may_be_unset: bool) -> None:
    typ = code.inference.widen(thing, value.type)
    slot = slot_of(code, thing, 1 + typ.size)
    store(code, convert(code, value, typ), slot + 8)
    if may_be_unset:
        with code.when(slot.load().equals(0)):
            created = code.shared("variables").load_constant()
            created.store(created.load() + 1)
            slot.store(created.load())


# Inference


def deepened(code: Context, typ: Type) -> Type:
    """A type that a survey has found, with the items of its containers as they are inferred so far."""
    if isinstance(typ, Mutable) and not isinstance(typ, Reference):
        return replace(typ, item=typ.latest(code))
    return typ.made_of([deepened(code, part) for part in typ.parts]) if typ.parts else typ


def settle(code: Context, found: dict[Hashable, Type]) -> None:
    """Widen each thing to hold what was found in it, and each origin to the type of any place that has it."""
    inference, before = code.inference, None
    while before != (before := [*map(inference.types.get, found)]):
        for thing, typ in found.items():
            for inner in inference.widen(thing, deepened(code, typ)).within:
                if isinstance(inner, Mutable):
                    for origin in (origin for origin in inner.origins if type(origin) is Outside):
                        inference.widen(origin, inner.latest(code))


def mutables_in(code: Context, types: Iterable[Type]) -> Iterator[tuple[Type, Type | None]]:
    """Each type that values of these types lead to. A mutable one comes with the type of its contents."""
    waiting, seen = [*types], set[Type]()
    for typ in waiting:
        if typ not in seen:
            seen.add(typ)
            contents = typ.latest(code) if isinstance(typ, Mutable) else None
            if isinstance(typ, Boxed):
                contents = code.inference.recall(typ) or NOTHING
            yield typ, contents
            if isinstance(contents, Attributes):
                waiting += (own for name, own in contents.by_name.items() if is_used(code, typ.cls, name))
            else:
                waiting += typ.parts if contents is None else [contents]


def is_used(code: Context, cls: type, name: str) -> bool:
    return name == ORDER or (cls, name, IS_USED) in code.inference.facts


@contextmanager
def with_outside(code: Context, earlier: dict[Hashable, Type]) -> Iterator[None]:
    """Enclose the body of a whole call. The program is also to fit the types that were found `earlier`."""
    code.unit.outside, survey = Interface(), survey_of(code)
    indexing, checking, body = code.new_block(), code.new_block(), code.new_block()
    code.branch(code.shared("variables").load_constant().load() < 0, checking, is_rare=True)
    code.terminate(Op.BRANCH, code.test(True), to=(indexing, body))
    code.here = body
    try:
        settle(code, earlier)
        settle(code, survey.found)
        with suppress(Unreachable):
            yield
            code.stop(0)
        code.here, found = indexing, None
        while found != (found := earlier | exact_findings(code, earlier)):  # to hash a key may read more
            settle(code, found)
            index_tables(code, found)
    except Unsupported as fault:
        if str(fault) == TOO_DEEP and survey.has_nesting and not code.inference.assumptions.boxes_outside:
            code.inference.assumptions.boxes_outside = True  # code walks down them, as down a trie
            raise AssumptionFailed(TOO_DEEP) from None
        raise
    describe(code, found)
    with suppress(Unreachable):
        code.jump(body)
    code.here = checking
    keys.write_checks(code, interface_of(code))
    code.inference.stale |= used_attributes(code) != interface_of(code).used


def used_attributes(code: Context) -> set[tuple[type, str]]:
    return {fact[:2] for fact in code.inference.facts if type(fact) is tuple and fact[-1] == IS_USED}


def exact_findings(code: Context, earlier: dict[Hashable, Type]) -> dict[Hashable, Type]:
    """What a call's own survey will find. It skips unused attributes, so other paths may come first."""
    survey = survey_of(code)
    names = {(type(batch.objects[0]), name) for batch in survey.batches for name in batch.presence}
    used = frozenset(name for name in names if is_used(code, *name))

    def again() -> Survey:
        exact = Survey(code.constants, used)
        for variable, column in survey.values.items():
            exact.add(variable, column.values[0] if column.values else UNKNOWN)
        return exact

    if used != names and not code.inference.stale:
        settle(code, survey.found)
        survey = code.inference.once((Survey, used, len(survey.values)), again)
    return {thing: join(earlier.get(thing, typ), typ) for thing, typ in survey.found.items()}


def index_tables(code: Context, found: Iterable[Hashable]) -> None:
    """Write the code that hashes the keys of the dicts from outside."""
    for origin in [origin for origin in found if origin not in interface_of(code).slots]:
        if type(origin) is Outside and isinstance(origin.form, Dict):
            typ = replace(
                origin.form, item=code.inference.recall(origin) or NOTHING, origins=frozenset([origin])
            )
            slot = slot_of(code, origin, 2)
            with code.counting((slot + 8).load()) as at, code.apart(origin):
                typ.index(code, (slot.load() + at * 8).load())


def hashes_addresses(code: Context, member: Type) -> bool:
    """Whether the hash of a set's member may change when Python's object is built for it."""
    types = [*member.within]
    for typ in types:
        types += (
            {*(code.inference.recall(typ) or NOTHING).within} - {*types} if isinstance(typ, Boxed) else ()
        )
    classes = {typ.cls for typ in types if isinstance(typ, Reference)}
    by_address = {cls for cls in classes if cls.__hash__ is object.__hash__}
    is_plain = all(Reference.of(cls).is_keyed_by_identity for cls in classes)
    if (by_address and not is_plain) or any(
        (cls, HASHES_AN_ADDRESS) in code.inference.facts for cls in classes
    ):
        raise Unsupported("a set that outlives the call, whose members' own methods hash an address")
    return bool(by_address)


def describe(code: Context, found: dict[Hashable, Type]) -> None:
    """Complete the interface, and make sure that all that may go back to Python can be built there."""
    inference, interface = code.inference, interface_of(code)
    facts, interface.found = inference.facts, found
    interface.variables = [*survey_of(code).values]
    for variable in interface.variables:
        interface.slot(variable, 1 + declare(code, variable).size)
    interface.assigned = {variable for variable in interface.variables if (variable, IS_ASSIGNED) in facts}
    interface.may_be_unset = {
        variable for variable in interface.variables if (variable, MAY_BE_UNSET) in facts
    }
    interface.changing = {origin for origin in found if (origin, "changes") in facts}
    interface.used = used_attributes(code)
    interface.writes_arrays = (NEW, "changes") in facts
    results: Sequence[Hashable] = [(name, "is handed back") for name in interface.results]
    interface.types = {thing: inference.recall(thing) or NOTHING for thing in [*found, *results]}
    leaving = [interface.types[thing] for thing in [*results, *interface.assigned]]
    replaced = [interface.types[thing] for thing in [*interface.assigned, *interface.changing]]
    for typ, _ in mutables_in(code, replaced):
        if isinstance(typ, Reference) and member(typ.cls, "__del__") is not UNKNOWN:  # it would run too late
            typ.refuse("{}, which has a __del__, in data that the call changes")
    for origin in interface.changing:
        form = mutable_in(origin.form) if type(origin) is Outside else Reference.of(origin[1])  # type: ignore[index]
        leaving.append(replace(form, origins=frozenset([origin])))
    for typ, contents in mutables_in(code, leaving):
        if isinstance(typ, UnorderedSet):
            typ.keep_order(code)
            continue
        require_buildable(typ)
        if isinstance(typ, ProbedSet) and hashes_addresses(code, typ.latest(code)):
            interface.hashed_by_address.add(typ.latest(code))
        if contents is not None:
            interface.contents[typ] = contents
        if isinstance(typ, Mutable):
            if GIVEN in typ.origins and typ.can_change:
                typ.refuse("{} from a constant, that goes back to Python")
            typ.widen_origins(code, NOTHING)  # a literal that is made only once would come back as one object
