"""A value while its code is being written, and how it changes kind."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, TypeAlias

from .. import kinds
from ..context import Context
from ..kinds import (
    BOOL,
    CHAR,
    INT,
    MIXED,
    NONE,
    NOTHING,
    Array,
    Kind,
    Known,
    List,
    Maybe,
    Record,
    Unsupported,
)
from ..machine import Dead, Operand, Word


class Value(NamedTuple):
    kind: Kind
    words: Sequence[Word] = ()

    @property
    def word(self) -> Word:
        return self.words[0]

    @property
    def constant(self) -> Any:
        """The value itself if it is known, and otherwise `UNKNOWN`."""
        return self.kind.value if isinstance(self.kind, Known) else UNKNOWN


UNKNOWN = object()
Consumer: TypeAlias = Callable[[Value], object]


@dataclass
class Lazy:
    """An iterator. Nothing is written until it is used: then `run` writes a loop around the consumer."""

    run: Callable[[Consumer], object]
    open_loops: int
    used: bool = False


def known(value: Any) -> Value:
    return Value(Known(value))


def lazy(code: Context, run: Callable[[Consumer], object]) -> Value:
    return known(Lazy(run, code.open_loops))


def integer(word: Word) -> Value:
    return Value(INT, [word])


def boolean(code: Context, test: Word | bool) -> Value:
    return known(test) if isinstance(test, bool) else Value(BOOL, [test.resized(code.bits)])


def record(items: Iterable[Value], cls: Any = tuple) -> Value:
    items = list(items)
    return Value(Record(tuple(item.kind for item in items), cls), [w for item in items for w in item.words])


def fields(value: Value) -> list[Value]:
    """The items of a record."""
    words = iter(value.words)
    return [Value(kind, [next(words) for _ in range(kinds.size(kind))]) for kind in kinds.parts(value.kind)]


def unwrapped(value: Value) -> Value:
    """What a `Maybe` holds when it is not None."""
    assert isinstance(value.kind, Maybe)
    return Value(value.kind.item, value.words[1:])


def concrete(code: Context, value: Value) -> Value:
    """The value as words. A short tuple's items stay known."""
    if value.constant is UNKNOWN:
        return value
    if isinstance(value.constant, Lazy):
        raise Unsupported("an iterator that is kept, where only a loop over it is understood")
    constant = value.constant
    if kinds.is_named_tuple(type(constant)) or (
        type(constant) is tuple and len(constant) <= kinds.LONGEST_RECORD
    ):
        return record(map(known, constant), type(constant))
    return convert(code, value, code.constants.kind_of(constant))


def present(code: Context, value: Value) -> Value:
    """The value as words, for an operation that None would fail."""
    if value.kind == NONE:
        code.give_back()
    if isinstance(value.kind, Maybe):
        code.guard(value.word.differs(0))
        return unwrapped(value)
    return concrete(code, value)


def number(code: Context, value: Value) -> Word:
    value = present(code, value)
    if value.kind not in kinds.NUMBERS:
        raise Unsupported(f"{kinds.name(value.kind)} where an integer is needed")
    return value.word


def offset(code: Context, address: Word, index: Operand, words_each: int = 1) -> Word:
    return address + address.like(index) * (words_each * code.bits // 8)


def load_word(code: Context, address: Word, index: Operand) -> Word:
    return offset(code, address, index).load(code.bits)


def load(code: Context, kind: Kind, address: Word, index: Operand = 0) -> Value:
    if kind == NOTHING:
        code.give_back()
    start = offset(code, address, index, kinds.size(kind))
    return Value(kind, [load_word(code, start, at) for at in range(kinds.size(kind))])


def store(code: Context, value: Value, address: Word, index: Operand = 0) -> None:
    start = offset(code, address, index, len(value.words))
    for at, word in enumerate(value.words):
        offset(code, start, at).store(word)


class View(NamedTuple):
    """Items that lie side by side in memory."""

    item: Kind
    address: Word
    length: Word


def view(code: Context, value: Value) -> View:
    value = present(code, value)
    kind = value.kind
    if isinstance(kind, Array):
        return View(kind.item, *value.words)
    if isinstance(kind, List | kinds.Table):
        code.read |= getattr(kind, "origins", frozenset())
        return View(kind.item, load_word(code, value.word, 0), load_word(code, value.word, 1))
    if kind != CHAR and not isinstance(kind, Record):
        raise Unsupported(f"{kinds.name(kind)} where a sequence is needed")
    items = [value] if kind == CHAR else fields(value)
    return spill(code, items, kinds.join_all(item.kind for item in items))


def spill(code: Context, items: list[Value], kind: Kind) -> View:
    address = code.allocate(len(items), kinds.size(kind))
    for index, item in enumerate(items):
        store(code, convert(code, item, kind), address, index)
    return View(kind, address, code.word(len(items)))


def copy_into(code: Context, source: View, kind: Kind, address: Word) -> None:
    """Item by item: at the lengths of states, that is quicker than a call to `memmove`."""
    with code.counting(source.length) as index:
        store(code, convert(code, load(code, source.item, source.address, index), kind), address, index)


def copied(code: Context, source: View, kind: Kind) -> View:
    address = code.allocate(source.length, kinds.size(kind))
    copy_into(code, source, kind, address)
    return View(kind, address, source.length)


def list_header(code: Context, items: View) -> Word:
    header = code.allocate(3)
    store(code, Value(kinds.RANGE, [items.address, items.length, items.length]), header)
    return header


def share_kinds(code: Context, kind: Kind) -> None:
    """A list is changed in place, so it must be made with the widest items that any alias expects."""
    for inner in kinds.within(kind):
        if isinstance(inner, List):
            for origin in inner.origins:
                # Nothing is stored through a frozen alias, so it does not freeze the list's own items.
                code.knowledge.widen(origin, kinds.frozen(inner.item, False) if inner.frozen else inner.item)


def convert(code: Context, value: Value, kind: Kind) -> Value:
    """The same value in a wider kind."""
    if value.kind == kind:
        return value
    share_kinds(code, kind)
    if value.constant is not UNKNOWN:
        return Value(kind, [code.word(word) for word in code.constants.words(value.constant, kind)])
    if kinds.layout(value.kind) == kinds.layout(kind):
        return Value(kind, value.words)
    match kind:
        case Maybe() if isinstance(value.kind, Maybe):
            return branch(
                code,
                value.word.differs(0),
                lambda: convert(code, unwrapped(value), kind),
                lambda: convert(code, known(None), kind),
            )
        case Maybe():
            return Value(kind, [code.word(1), *convert(code, value, kind.item).words])
        case Record():
            return record((convert(code, *pair) for pair in zip(fields(value), kind.items)), kind.type)
        case Array() if value.kind == CHAR or isinstance(value.kind, Record):
            return Value(kind, spill(code, [value] if value.kind == CHAR else fields(value), kind.item)[1:])
        case Array():
            return Value(kind, copied(code, view(code, value), kind.item)[1:])
        case List():  # a global, which nothing changes; any other list makes this code stale
            return Value(kind, [list_header(code, copied(code, view(code, value), kind.item))])
    if kind != MIXED:
        raise Unsupported("global sets or dicts that hold different kinds of things")
    return Value(kind, [value.word, code.word(value.kind == BOOL)])


class Merge:
    """Where several paths meet, each with a value. The kind is settled when all have arrived."""

    def __init__(self, code: Context, is_looped: bool) -> None:
        self.code, self.is_looped = code, is_looped
        self.arrivals: list[tuple[Any, Value]] = []
        self.value = known(None)

    def arrive(self, value: Value) -> NoReturn:
        self.arrivals.append((self.code.builder.block, value))
        raise Dead

    def each_arrival(self, change: Callable[[Value], Value]) -> None:
        waiting, self.arrivals = self.arrivals, []
        for block, value in waiting:
            self.code.builder.position_at_end(block)
            with suppress(Dead):
                self.arrive(change(value))

    def close(self) -> None:
        from .iteration import each, read_ahead

        code = self.code
        has_iterators = len(self.arrivals) > 1 and any(isinstance(v.constant, Lazy) for _, v in self.arrivals)
        has_iterators |= self.is_looped and len({kinds.python_type(v.kind) for _, v in self.arrivals}) > 1
        if has_iterators:
            self.each_arrival(lambda value: read_ahead(code, value))
        if len({value.kind for _, value in self.arrivals}) > 1:
            kind = kinds.join_all(value.kind for _, value in self.arrivals)
            self.each_arrival(lambda value: convert(code, value, kind))
        with code.block() as end:
            for block, _ in self.arrivals:
                code.builder.position_at_end(block)
                with suppress(Dead):
                    code.jump(end)
            raise Dead
        words = []
        for choices in zip(*(value.words for _, value in self.arrivals)):
            words.append(Word(code, code.builder.phi(choices[0].ir.type)))
            for word, (block, _) in zip(choices, self.arrivals):
                words[-1].ir.add_incoming(word.ir, block)
        merged = Value(self.arrivals[0][1].kind, words)
        self.value = lazy(code, lambda consume: each(code, merged, consume)) if has_iterators else merged


@contextmanager
def merging(code: Context, is_looped: bool = False) -> Iterator[Merge]:
    merge = Merge(code, is_looped)
    with suppress(Dead):
        yield merge
    merge.close()


def branch(code: Context, test: Word | bool, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
    if isinstance(test, bool):
        return yes() if test else no()
    with merging(code) as merge:
        with code.when(test):
            merge.arrive(yes())
        merge.arrive(no())
    return merge.value
