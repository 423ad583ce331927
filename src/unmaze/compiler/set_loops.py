"""Writing a loop over a set, or over what such a loop has filled. `analysis/set_order` then checks it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .context import Context
from .ir import Block, Op, OrderRun, Reason, UnorderedLoop, Variable, Word
from .types.base import Consumer, Function, Type, Unsupported, Value, load
from .types.comparisons import is_same

UNKNOWN_ORDER = "whose order only Python knows"
COUNTS_MEMBERS = "the user's code takes the length of a set"
UNDONE = "a store that the iteration undoes"
TAKE_ANY_ORDER: set[Any] = set()


def takes_any_order(function: Function) -> Function:
    """Mark a function of `stdlib` whose local variables are trusted not to make a set's order matter."""
    TAKE_ANY_ORDER.add(function)
    return function


def in_any_order(
    code: Context, run: Callable[[Consumer], object], consume: Consumer, source: Word | None = None
) -> None:
    """Write a loop over what `run` gives, whose order need not be Python's.

    The loop can be run in every order only with a `source`: the container's header, or 0 if it is immutable.
    """
    is_tried = (
        code.order_run
        and code.order_run.digits is not None
        and code.place in code.inference.assumptions.repeated_calls
    )
    if is_tried and source is not None:
        from .frontend.orders import in_this_order

        return in_this_order(code, run, consume, source)
    outer, loop = code.here.unordered, UnorderedLoop(code.place, code.gap(), source is not None)

    def iterate(item: Value) -> None:
        if loop in code.unordered_loops:
            raise Unsupported(f"this loop over a set, {UNKNOWN_ORDER}")
        code.unordered_loops.append(loop)
        with code.block() as loop.end:
            code.branch(code.test(False), loop.end)  # `set_order` will redirect early exits to this block
            code.here.unordered = *outer, loop
            loop.floor = code.top.value
            consume(item)
        guard_undone(code, loop)

    with code.perhaps():
        run(iterate)
    for check in loop.checks:
        check()
    loop.after = code.gap()


@contextmanager
def changing_nothing(code: Context, refusal: str) -> Iterator[None]:
    """Write code that runs more often than in Python. It may change only what it makes itself."""
    code.gap()
    calls, first, older = code.unit.recursive_calls, len(code.blocks) - 1, {*code.variables}
    with code.handling(()), code.in_order_run(OrderRun(code.top.value, None)), code.setting("scratch", None):
        yield
    assigned = {each.detail for block in code.blocks[first:] for each in block if each.op is Op.SET}
    if code.unit.recursive_calls > calls or not all(variable.is_bookkeeping for variable in assigned & older):
        raise Unsupported(refusal)


def check_later(code: Context, loop: UnorderedLoop, value: Value, check: Consumer) -> None:
    """Keep a value in a linked list, and check it once the loop has ended."""
    value.type.stored()
    last, place = linked(code, loop.before, value.words), code.place

    def check_all() -> None:
        with code.at(place), entries(code, last) as entry:
            check(load(code, value.type, entry + 8))

    loop.checks.append(check_all)


def borrow(code: Context, loop: UnorderedLoop, typ: Type, address: Word) -> None:
    """Log an item that is about to be overwritten, and that the iteration must put back before it ends.

    entry    │ the previous entry │ the address │ the item │
    """
    if typ.layout not in loop.undo_logs:
        loop.undo_logs[typ.layout] = typ, new_list(code, loop.before)
    _, log = loop.undo_logs[typ.layout]
    with code.block() as logged:
        with entries(code, log) as entry:
            code.jump_if((entry + 8).load().equals(address), logged)
        link(code, log, [address, *load(code, typ, address).words])


def guard_undone(code: Context, loop: UnorderedLoop) -> None:
    for typ, log in loop.undo_logs.values():
        with entries(code, log) as entry:
            now = load(code, typ, (entry + 8).load())
            code.guard(is_same(code, now, load(code, typ, entry + 16)), Reason.CROSSED)
        log.value = 0


# Linked lists in the arena. A variable points to the newest entry, and each entry to the one before it.


def new_list(code: Context, start: Block) -> Variable:
    """A list that is empty at the end of the block `start`."""
    with code.writing(start):
        last = code.variable()
    last.is_bookkeeping = True
    return last


def link(code: Context, last: Variable, words: Sequence[Word]) -> None:
    entry = code.allocate(1 + len(words))
    for at, word in enumerate([last.value, *words]):
        (entry + 8 * at).store(word)
    last.value = entry


def linked(code: Context, start: Block, words: Sequence[Word]) -> Variable:
    """A new list, to which these words are added each time that control comes here."""
    link(code, last := new_list(code, start), words)
    return last


@contextmanager
def entries(code: Context, last: Variable) -> Iterator[Word]:
    """Write a loop over the entries of a list."""
    cursor = code.variable(last.value)
    with code.loop() as end:
        code.jump_if((entry := cursor.value).equals(0), end)
        cursor.value = entry.load()
        yield entry
