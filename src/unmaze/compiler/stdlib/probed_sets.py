"""The methods of sets in a whole call. Each takes the steps that CPython takes, since they decide the order.

An *operand* is a value of one class that is not a constant. CPython treats a set, a plain dict and any other
iterable in three different ways.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, NamedTuple

from ..context import Context
from ..ir import Word
from ..types.base import NOTHING, Primitive, Transient, Type, Value, in_whole_calls, primitive
from ..types.bit_sets import without
from ..types.comparisons import every, order, same_or_equal
from ..types.dicts import KEYS, Dict, viewed
from ..types.integers import boolean
from ..types.known import NONE, NOT_IMPLEMENTED, concrete, known
from ..types.probed_sets import FILL, Header, ProbedSet, set_type
from ..types.tables import table_type
from ..types.unions import branch, cases
from ..types.unordered_sets import UnorderedSet, combine, has_any, set_made_here
from .objects import SHOWS_INHERITED_KEYS, plain_set


class Hashed(NamedTuple):
    """What is known of an item that comes from a set: its tag, and its entry if others may share that."""

    tag: Word | None = None
    entry: Word | None = None


Visitor = Callable[[Value, Hashed], object]
Operation = Callable[[Context, Value, Value], Value]


def leaves_rest(method: Callable[[set[int], Any], object]) -> bool:
    """Whether a method stops reading an iterator once it has found all the members of its set."""
    method({0}, items := iter([0, 1]))
    return bool([*items])


INTERSECTION_STOPS, SUBSET_STOPS = leaves_rest(set.intersection), leaves_rest(set.issubset)


@dataclass(eq=False)
class Singleton(Transient):
    """The set `{member}` on the right of an operator, which need not be made."""

    member: Value
    tag: Word | None
    cls = set

    def length(self, code: Context, value: Value) -> Word:
        return code.word(1)


def singleton(code: Context, member: Value, left: Value) -> Value:
    if (tag := tag_of(code, left, member, Hashed())) is None:
        member.digest(code)  # Python raises if it has no hash
    return Value(Singleton(member, tag))


def is_set(operand: Value) -> bool:
    return isinstance(operand.type, ProbedSet | UnorderedSet | Singleton)


def form_of(table: Value) -> ProbedSet | UnorderedSet:
    return table.type if isinstance(table.type, UnorderedSet) else set_type(table)


def changing(code: Context, table: Value, item: Type = NOTHING) -> ProbedSet | UnorderedSet:
    return form_of(table).changing(code, table, item)


def item_of(code: Context, source: Value) -> Type:
    """The type of a set's members, or `NOTHING` for another operand."""
    if isinstance(source.type, Singleton):
        return source.type.member.type
    return form_of(source).latest(code) if is_set(source) else NOTHING


def feed(code: Context, source: Value, target: Value) -> None:
    if isinstance(source.type, UnorderedSet):
        source.type.feed(code, target.type)


def is_table(operand: Value) -> bool:
    return is_set(operand) or (isinstance(operand.type, Dict) and operand.cls is dict)


def operands(code: Context, source: Value, handle: Callable[[Value], Value | None]) -> Value:
    def take(case: Value) -> Value | None:
        if case.cls not in (set, frozenset) and issubclass(case.cls or object, set | frozenset):
            case.type.refuse("an operation on {}, which has its own __iter__")
        return handle(concrete(code, case) if case.cls in (set, frozenset, dict) else case)

    return cases(code, plain_set(code, source), take)


def is_itself(code: Context, table: Value, other: Value) -> Word:
    if isinstance(table.type, ProbedSet) and isinstance(other.type, ProbedSet):
        return table.type.is_same_object(table, other)
    return table.word.equals(other.word) if type(table.type) is type(other.type) else code.test(False)


def each(code: Context, source: Value, visit: Visitor, skips_bits: bool = False) -> None:
    """Write a loop over an operand. If its order may matter, the caller must `feed` it to the result."""
    if isinstance(typ := source.type, Singleton):
        visit(typ.member, Hashed(typ.tag))
    elif isinstance(typ, ProbedSet):
        shares = typ.is_indirect(typ.latest(code))
        typ.entries(code, source)(
            lambda e: visit(typ.item_in(code, e), Hashed(e.load(), e if shares else None))
        )
    elif isinstance(typ, UnorderedSet):
        typ.each_member(code, source, lambda item: visit(item, Hashed()), skips_bits)
    else:
        source.each(code, lambda item: visit(item, Hashed()))


def tag_of(code: Context, table: Value, item: Value, hashed: Hashed) -> Word | None:
    """An item's tag, if a table needs one."""
    return table.type.digest_of(code, item, hashed.tag) if isinstance(table.type, ProbedSet) else None


def has(code: Context, table: Value, item: Value, hashed: Hashed) -> Word:
    if isinstance(typ := table.type, Singleton):
        tests = (
            [partial(hashed.tag.equals, typ.tag)] if hashed.tag is not None and typ.tag is not None else []
        )
        return every(code, [*tests, partial(same_or_equal, code, typ.member, item)])
    is_there: Word = table_type(table).has(code, table, item, tag_of(code, table, item, hashed))
    return is_there


def add(code: Context, table: Value, item: Value, hashed: Hashed) -> None:
    if isinstance(typ := changing(code, table, item.type), ProbedSet):
        return typ.add(code, table, item, *hashed)
    typ.add(code, table, item)


def discard(code: Context, table: Value, item: Value, hashed: Hashed) -> Word:
    if isinstance(typ := changing(code, table), UnorderedSet):
        return typ.discard(code, table, item)
    slot = typ.find(code, table, item, tag_of(code, table, item, hashed)).entry
    with code.when(slot.differs(0)):
        typ.remove(code, table, slot)
    return slot.differs(0)


def new(code: Context, cls: type, item: Type = NOTHING) -> Value:
    return set_made_here(code, cls, item).new(code)


def copy(code: Context, table: Value) -> Value:
    return made_from(code, table.cls, table)


def made_from(code: Context, cls: type, source: Value) -> Value:
    typ = set_made_here(code, cls, item_of(code, source))
    if type(typ) is not type(source.type):
        return update(code, typ.new(code), source)
    feed(code, source, result := typ.copy(code, source))
    return result


def clear_if(code: Context, table: Value, test: Word, otherwise: Callable[[], object]) -> Value:
    with code.block() as end:
        if test.constant is None:
            with code.when(test):
                changing(code, table).clear(code, table)
                code.jump(end)
        otherwise()
    return table


# Operations that change a set, and give it


def update(code: Context, table: Value, other: Value) -> Value:
    typ = changing(code, table, item_of(code, other))
    feed(code, other, table)
    with code.block() as end:
        if isinstance(typ, ProbedSet) and isinstance(other.type, ProbedSet):
            code.jump_if(other.length(code).equals(0) | is_itself(code, table, other), end)
        if isinstance(typ, ProbedSet) and is_table(other):
            typ.make_room(code, table, other.length(code))
        if isinstance(typ, ProbedSet) and isinstance(other.type, ProbedSet):
            with code.when(Header(table.word)[FILL].equals(0)):
                typ.fill_from(code, table, other)
                code.jump(end)
        each(code, other, partial(add, code, table), combine(code, operator.or_, table, table, other))
    return table


def intersection_update(code: Context, table: Value, *others: Value) -> Value:
    kept = in_turn(intersection, intersection, code, table, *others)
    typ = changing(code, table, item_of(code, kept))
    form_of(kept).widen_origins(code, typ.item)  # so that the tables have one layout
    feed(code, kept, table)
    feed(code, table, kept)
    typ.take_table(table, kept)
    return table


def difference_update(code: Context, table: Value, other: Value) -> Value:
    def remove_all() -> None:
        with code.block() as end:
            if is_set(other):
                with code.when(other.length(code) >> 3 > table.length(code)), code.apart("common"):
                    remove_each(code, table, common(code, set, table, other))
                    code.jump(end)
            remove_each(code, table, other)
        drop_dummies(code, table)

    return clear_if(code, table, is_itself(code, table, other), remove_all)


def remove_each(code: Context, table: Value, source: Value) -> None:
    changing(code, table)
    each(code, source, partial(discard, code, table), combine(code, without, table, table, source))


def drop_dummies(code: Context, table: Value) -> None:
    if isinstance(typ := changing(code, table), ProbedSet):
        typ.drop_dummies(code, table)


def symmetric_difference_update(code: Context, table: Value, other: Value) -> Value:
    if not is_table(other):
        with code.apart("other"):
            other = made_from(code, set, other)
    return clear_if(code, table, is_itself(code, table, other), partial(toggle_each, code, table, other))


def toggle_each(code: Context, table: Value, source: Value) -> Value:
    def toggle(item: Value, hashed: Hashed) -> None:
        hashed = hashed._replace(tag=tag_of(code, table, item, hashed))
        with code.when(~discard(code, table, item, hashed)):
            add(code, table, item, hashed)

    changing(code, table, item_of(code, source))
    feed(code, source, table)
    each(code, source, toggle, combine(code, operator.xor, table, table, source))
    return table


# Operations that give a new set


def union(code: Context, table: Value, *others: Value) -> Value:
    result = copy(code, table)

    def include(other: Value) -> None:
        with code.when(~is_itself(code, table, other)):
            update(code, result, other)

    for other in others:
        operands(code, other, include)
    return result


def filtered(code: Context, cls: type, source: Value, other: Value, is_common: bool) -> Value:
    """A new set of the members of one that are in another, or else of those that are not."""

    def take(item: Value, hashed: Hashed) -> None:
        with code.when(has(code, other, item, hashed).equals(int(is_common))):
            add(code, result, item, hashed)

    feed(code, source, result := new(code, cls, item_of(code, source)))
    each(code, source, take, combine(code, operator.and_ if is_common else without, result, source, other))
    return result


def common(code: Context, cls: type, small: Value, large: Value) -> Value:
    return filtered(code, cls, small, large, is_common=True)


def by_size(code: Context, table: Value, other: Value, write: Callable[[Value, Value], Value]) -> Value:
    """Write code for the smaller set and the larger, of which `other` is the smaller in a tie."""
    ours, theirs, is_swapped = form_of(table), form_of(other), other.length(code) > table.length(code)
    if ours.made_of([ours.latest(code)]).layout != theirs.made_of([theirs.latest(code)]).layout:
        return branch(code, is_swapped, lambda: write(table, other), lambda: write(other, table))
    typ, (a, b) = ours.join(theirs), (table.word, other.word)
    return write(Value(typ, [is_swapped.choose(a, b)]), Value(typ, [is_swapped.choose(b, a)]))


def intersection(code: Context, table: Value, other: Value) -> Value:
    if is_set(other):
        both = partial(by_size, code, table, other, partial(common, code, table.cls))
        return branch(code, is_itself(code, table, other), lambda: copy(code, table), both)
    return found_in(code, table, other, INTERSECTION_STOPS)


def found_in(code: Context, table: Value, items: Value, stops: bool) -> Value:
    result = new(code, table.cls)
    with code.block() as end:

        def take(item: Value) -> None:
            with code.when(has(code, table, item, hashed := Hashed(tag_of(code, table, item, Hashed())))):
                add(code, result, item, hashed)
                code.jump_if(code.test(stops) & (result.length(code) >= table.length(code)), end)

        items.each(code, take)
    return result


def difference(code: Context, table: Value, other: Value) -> Value:
    def by_removing() -> Value:
        remove_each(code, result := copy(code, table), other)
        drop_dummies(code, result)
        return result

    by_adding = partial(filtered, code, table.cls, table, other, is_common=False)
    if not is_table(other):
        return by_removing()
    return branch(code, table.length(code) >> 2 > other.length(code), by_removing, by_adding)


def symmetric_difference(code: Context, table: Value, other: Value) -> Value:
    return toggle_each(code, made_from(code, table.cls, other), table)


def in_turn(first: Operation, later: Operation, code: Context, table: Value, /, *others: Value) -> Value:
    result = table if others else copy(code, table)
    for at, other in enumerate(others):
        with code.apart(at):
            result = operands(code, other, partial(later if at else first, code, result))
    return result


# Tests


def finds_any(code: Context, source: Value, test: Callable[..., Word]) -> Word:
    found = code.variable(code.test(True))
    with code.block() as end:
        each(code, source, lambda item, hashed: code.jump_if(test(item, hashed), end))
        found.value = 0
    return found.value


def isdisjoint(code: Context, table: Value, other: Value) -> Value:
    def are_apart(source: Value, rival: Value) -> Value:
        if UnorderedSet in (type(source.type), type(rival.type)) and is_set(source):
            return boolean(~has_any(code, source, rival, is_common=True))
        return boolean(~finds_any(code, source, partial(has, code, rival)))

    return by_size(code, table, other, are_apart) if is_set(other) else are_apart(other, table)


def issubset(code: Context, table: Value, other: Value) -> Value:
    if is_set(other):
        return boolean(order(code, operator.le, table, other))
    if SUBSET_STOPS:
        return boolean(found_in(code, table, other, stops=True).length(code).equals(table.length(code)))
    return issubset(code, table, made_from(code, set, other))


def issuperset(code: Context, table: Value, other: Value) -> Value:
    if is_set(other):
        return issubset(code, other, table)
    return boolean(~finds_any(code, other, lambda item, hashed: ~has(code, table, item, hashed)))


# The table of implementations


def implement(name: str, write: Callable[..., Value]) -> None:
    in_whole_calls(*(vars(cls)[name] for cls in (set, frozenset) if name in vars(cls)))(Primitive(write))


def with_operand(operation: Operation) -> Operation:
    return lambda code, table, other, /: operands(code, other, partial(operation, code, table))


def with_each_operand(operation: Operation) -> Callable[..., Value]:
    def write(code: Context, table: Value, /, *others: Value) -> Value:
        for at, other in enumerate(others):
            with code.apart(at):
                with_operand(operation)(code, table, other)
        return NONE

    return write


def implement_operator(name: str, operation: Operation, in_place: Operation) -> None:
    def on_sets(write: Operation) -> Operation:
        return with_operand(lambda code, a, b: write(code, a, b) if is_set(b) else NOT_IMPLEMENTED)

    implement(f"__{name}__", on_sets(operation))
    implement(f"__r{name}__", on_sets(lambda code, table, other: operation(code, other, table)))
    implement(f"__i{name}__", on_sets(in_place))


def construct(cls: type, code: Context, source: Value = known(()), /) -> Value:
    def make(case: Value) -> Value:
        return case if case.cls is cls is frozenset else operands(code, case, partial(made_from, code, cls))

    return cases(code, source, make)


def returning_none(write: Callable[..., Value]) -> Callable[..., Value]:
    return wraps(write)(lambda *arguments: write(*arguments) and NONE)


for cls in set, frozenset:
    in_whole_calls(cls)(Primitive(partial(construct, cls)))
for test in isdisjoint, issubset, issuperset:
    implement(test.__name__, with_operand(test))
implement("pop", lambda code, table, /: changing(code, table).pop(code, table))
implement("union", union)
implement("intersection", partial(in_turn, intersection, intersection))
implement("difference", partial(in_turn, difference, difference_update))
implement("symmetric_difference", with_operand(symmetric_difference))
implement("update", with_each_operand(update))
implement("intersection_update", returning_none(intersection_update))
implement("difference_update", with_each_operand(difference_update))
implement("symmetric_difference_update", returning_none(with_operand(symmetric_difference_update)))
implement_operator("or", union, update)
implement_operator("and", intersection, intersection_update)
implement_operator("sub", difference, difference_update)
implement_operator("xor", symmetric_difference, symmetric_difference_update)


@primitive()
def set_for_operator(code: Context, left: Value, /) -> Value:
    """The set that an operator of a dict's keys begins with. Python makes it from a plain dict."""
    if left.cls is KEYS and code.inference.holds(SHOWS_INHERITED_KEYS):
        left.type.refuse("an operator on {}, where a class extends dict")
    is_plain = left.cls is KEYS and code.call(viewed, left).cls is dict
    return construct(set, code, code.call(viewed, left) if is_plain else left)


def keys_operator(in_place: Operation, code: Context, left: Value, right: Value, /) -> Value:
    return with_operand(in_place)(code, cases(code, left, partial(code.call, set_for_operator)), right)


for name, change in ("or", update), ("sub", difference_update), ("xor", symmetric_difference_update):
    forward = partial(keys_operator, change)
    in_whole_calls(getattr(KEYS, f"__{name}__"))(Primitive(forward))
    in_whole_calls(getattr(KEYS, f"__r{name}__"))(Primitive(lambda code, a, b, /, f=forward: f(code, b, a)))
