"""Loops in an order that need not be Python's: over a set, or over what such a loop has filled.

Nothing may depend on that order. So one iteration may leave for the next only what *commutes*: a sum of
integers, a constant in a flag, items added to a set. Once a function is written, the flow graph shows which
variables carry anything else, and those are refused. Which containers are one shows only at run time.

A jump out of the loop is put off until every item has had its turn, since Python might have come to any of
them first. All the iterations that leave must do so in the same way, and with the same values.

What does not commute may still come to the same in every order, which `lowering/orders` tries.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NoReturn, TypeAlias

from .context import Access, Context, Outdated, Place, Update, Why
from .kinds.base import Consumer, Function, Kind, Unsupported, Value, load, store
from .kinds.comparisons import is_same
from .machine import Cell, Dead, Label, Switch, Word

Predecessors: TypeAlias = dict[Label, list[Label]]

ADVICE = "whose order only Python knows"
COUNTS_MEMBERS = "the user's code takes the length of a set"
UNDONE = "a store that the iteration undoes"
TAKE_ANY_ORDER: set[Any] = set()


def takes_any_order(function: Function) -> Function:
    """For the library: the function sees to it that the order decides nothing through its own variables."""
    TAKE_ANY_ORDER.add(function)
    return function


@dataclass
class Exit:
    """From its `stub`, within the loop, to the block from which it goes `onward`."""

    number: int
    stub: Label
    onward: Label
    gap: Label
    carried: list[Cell] = field(default_factory=list)
    is_spoilt: bool = False
    """Whether it takes along what earlier iterations have done."""
    is_lone: bool = False
    """Whether it does something that must not be done twice."""
    is_constant: bool = True
    """Whether it always takes the same values along."""


class Unordered:
    """One such loop. Each block within it has it in its `unordered`."""

    floor: Word
    """The arena's top as an iteration begins. What is above that is the iteration's own."""
    end: Label
    """Of an iteration."""

    def __init__(self, code: Context, can_be_tried: bool) -> None:
        self.code, self.place, self.outer = code, code.place, code.here.unordered
        self.taken, self.before, self.after = code.cell(), code.gap(), code.label()
        self.exits: dict[Label, Exit] = {}
        self.headers: list[tuple[Access, Label]] = []
        """Where containers are read and changed, each with a gap for more code."""
        self.origins: set[Hashable] = set()
        """Of the containers that an iteration makes."""
        self.fresh: set[str] = set()
        """Their headers."""
        self.changed: set[Hashable] = set()
        self.passed: set[Hashable] = set()
        """The origins of what it changes, and of what recursive functions can reach."""
        self.checks: list[Callable[[], object]] = []
        self.logs: dict[Kind, tuple[Kind, Cell]] = {}
        """For each layout of item, what an iteration must put back: a linked list."""
        self.may_raise, self.can_be_tried = False, can_be_tried
        self.trial: Place | None = None
        """The innermost call around it that could be made in every order."""

    def write(self, run: Callable[[Consumer], object], consume: Consumer) -> None:
        code = self.code

        def iterate(item: Value) -> None:
            if self in code.unordered_loops:
                raise Unsupported(f"this loop over a set, {ADVICE}")
            code.unordered_loops.append(self)
            with code.block() as self.end:
                code.fork(code.test(False), self.end)  # an exit comes back to it
                code.here.unordered = (*self.outer, self)
                self.floor = code.top.value
                consume(item)
            for kind, log in self.logs.values():
                with entries(code, log) as entry:
                    now = load(code, kind, (entry + 8).load())
                    code.guard(is_same(code, now, load(code, kind, entry + 16)), Why.CROSSED)
                log.value = 0

        self.parting, self.dispatch = code.label(), Switch("", [ended := code.label()])
        with code.perhaps():
            run(iterate)
        if self not in code.unordered_loops:  # the set is always empty, so nothing will complete the loop
            return
        for check in self.checks:
            check()
        with suppress(Dead):
            code.jump(self.after)
        with code.writing(self.parting):
            self.dispatch.number = self.taken.value.typed
            code.write(self.dispatch)
        self.after.successors, code.here = [ended], ended

    def way_out(self, target: Label) -> Label:
        code = self.code
        if target not in self.exits:
            stub = code.label()
            with code.writing(self.end):
                onward = code.label()
            with code.writing(onward):
                self.exits[target] = Exit(self.dispatch.add(onward), stub, onward, code.gap())
                code.jump(target)
            stub.successors.append(onward)
        return self.exits[target].stub

    def borrow(self, kind: Kind, address: Word) -> None:
        """An item is about to be overwritten, and must be as it was by the end of the iteration."""
        code, self.may_raise = self.code, True
        if kind.layout not in self.logs:
            with code.writing(self.before):
                self.logs[kind.layout] = kind, code.cell()
        _, log = self.logs[kind.layout]
        with code.block() as logged:
            with entries(code, log) as entry:
                code.jump_if((entry + 8).load().equals(address), logged)
            entry = code.allocate(2 + kind.size)
            entry.store(log.value)
            (entry + 8).store(address)
            store(code, load(code, kind, address), entry + 16)
            log.value = entry
        del code.accesses[log]

    @property
    def changes(self) -> list[Access]:
        return [access for access, _ in self.headers if access.is_change and access.how != UNDONE]

    def refuse(self, access: Access, what: str) -> NoReturn:
        trials = self.code.knowledge.hopes.trials
        if self.can_be_tried and self.trial and self.place not in trials:
            trials[self.place] = self.trial
            raise Outdated(f"{what} in a loop over a set, {ADVICE}")
        self.code.draft.place = access.place
        raise Unsupported(f"{what} in a loop over a set, {ADVICE}")

    def examine(self, predecessors: Predecessors) -> None:
        """Refuse what does not commute, and find out what each exit takes along."""
        goes_on = reaching([self.end], predecessors, lambda block: self in block.unordered)
        self.restored: list[Cell] = []
        for cell, accesses in self.code.accesses.items():
            inside = [] if self in cell.unordered else [a for a in accesses if self in a.block.unordered]
            if not (writes := [access for access in inside if access.is_change]):
                continue
            live = live_blocks(accesses, predecessors)
            lasting = [write for write in writes if write.block in goes_on and self.end in live]
            if lasting and not is_one_way(map(how, inside)):
                self.refuse(lasting[0], "a variable that keeps its value from one item to the next")
            self.restored += [cell] * (self.end in live and not lasting)
            for exit in (exit for exit in self.exits.values() if exit.stub in live):
                exit.carried.append(cell)
                exit.is_spoilt |= bool(lasting)
                exit.is_lone |= any(write.how for write in writes)
                is_always_set = self.end not in live or {*predecessors[exit.stub]} <= {
                    w.block for w in writes
                }
                exit.is_constant &= is_always_set and is_one_way(map(how, writes))
        for change in self.changes:
            if not change.how:
                self.refuse(change, "this change")
            if any(a.word.text == change.word.text and a.how != change.how for a, _ in self.headers):
                self.refuse(change, "a change to something that is also read, or changed in another way,")
            if self.changed & self.passed:
                self.refuse(change, "a change to something that a recursive function is given")
            for exit in self.exits.values():
                exit.is_spoilt |= change.block in goes_on
                exit.is_lone = True

    def complete(self) -> None:
        code = self.code
        with code.at(self.place):
            with code.writing(self.before):
                saved = [(cell, cell.value) for cell in self.restored]
            for exit in self.exits.values():
                with code.writing(exit.stub):
                    self.put_off(exit, saved)
            with code.writing(self.after):
                code.guard(self.are_apart(), Why.CROSSED)
                code.jump(self.parting)

    def put_off(self, exit: Exit, saved: list[tuple[Cell, Word]]) -> None:
        code, taken = self.code, self.taken
        if exit.is_spoilt:
            code.give_back(Why.ORDER)
        is_settled = exit.is_constant and not exit.is_lone and len(self.exits) == 1
        if is_settled and not self.may_raise:
            code.write(f"br label {exit.onward.name}")
            return
        kept = [(cell, Cell(code, cell.bits)) for cell in exit.carried]
        if not is_settled:
            is_same = taken.value.equals(exit.number) & code.test(not exit.is_lone)
            for cell, copy in kept:
                is_same &= cell.value.equals(copy.value)
            code.guard(taken.value.equals(0) | is_same, Why.ORDER)
        taken.value = exit.number
        for cell, copy in kept:
            copy.value = cell.value
        for cell, word in saved:
            cell.value = word
        code.write(f"br label {self.end.name}")
        with code.writing(exit.gap):
            for cell, copy in kept:
                cell.value = copy.value

    def are_apart(self) -> Word:
        """What is changed in one way must be no container that is met in another. Their addresses tell."""
        code, uses = self.code, {(access.word.text, access.how): None for access, _ in self.headers}
        changes = {(access.word.text, access.how): None for access in self.changes}
        if not (rivals := [(change, use) for change, use in product(changes, uses) if change[1] != use[1]]):
            return code.test(True)
        with code.writing(self.before):
            spans = {use: (code.cell(2**63 - 1), code.cell()) for use in uses}
        for access, gap in self.headers:
            low, high = spans[access.word.text, access.how]
            with code.writing(gap):
                low.value, high.value = low.value.at_most(access.word), high.value.at_least(access.word)
        are_apart = code.test(True)
        for (low, high), (other_low, other_high) in ((spans[a], spans[b]) for a, b in rivals):
            are_apart &= (high.value < other_low.value) | (other_high.value < low.value)
        return are_apart


def how(access: Access) -> Hashable:
    """To store one constant again and again commutes too."""
    is_constant = access.is_change and not access.word.text.startswith("%")
    return access.how or (access.word.text if is_constant else None)


def is_one_way(ways: Iterable[Hashable]) -> bool:
    first, *others = set(ways)
    return first is not None and not others


def reaching(
    ends: Iterable[Label], predecessors: Predecessors, passes: Callable[[Label], bool]
) -> set[Label]:
    """These blocks, and those that lead to them."""
    pending = [*ends]
    found = set(pending)
    for block in pending:
        pending += (new := [b for b in predecessors[block] if b not in found and passes(b)])
        found.update(new)
    return found


def live_blocks(accesses: list[Access], predecessors: Predecessors) -> set[Label]:
    """Those from whose start a variable may be read before it is written."""
    first = {access.block: access for access in reversed(accesses)}
    written = {access.block for access in accesses if access.is_change}
    reading = (block for block, access in first.items() if not access.is_change)
    return reaching(reading, predecessors, lambda block: block not in written)


def complete(code: Context) -> None:
    """Finish the loops of a function that has been written."""
    predecessors: Predecessors = defaultdict(list)
    for block in code.blocks:
        last = block.lines[-1] if block.lines else None
        for successor in block.successors or (last.targets if isinstance(last, Switch) else ()):
            predecessors[successor].append(block)
    for cell in code.top, code.fuel:
        del code.accesses[cell]
    try:
        for loop in code.unordered_loops:
            loop.examine(predecessors)
    except Outdated as news:  # the other functions are written first, so that one new start does for all
        code.draft.news = news
        return
    for loop in code.unordered_loops:
        loop.complete()


def in_any_order(
    code: Context, run: Callable[[Consumer], object], consume: Consumer, source: Word | None = None
) -> None:
    """It can be tried in every order if the `source` is known: its header, or 0 if it cannot change."""
    is_tried = code.trial and code.trial.digits is not None and code.place in code.knowledge.hopes.trials
    if is_tried and source is not None:
        from .lowering.orders import in_this_order

        in_this_order(code, run, consume, source)
    else:
        Unordered(code, source is not None).write(run, consume)


@contextmanager
def entries(code: Context, last: Cell) -> Iterator[Word]:
    """A loop over a linked list."""
    link = code.cell(last.value)
    with code.loop() as end:
        code.jump_if((entry := link.value).equals(0), end)
        link.value = entry.load()
        yield entry


@contextmanager
def updating(code: Context, update: Update) -> Iterator[None]:
    before, code.updates = code.updates, (*code.updates, update)
    try:
        yield
    finally:
        code.updates = before


def linked(code: Context, start: Label, words: Sequence[Word]) -> Cell:
    """Add an entry to a linked list that is empty at `start`. The cell has the address of the last."""
    with code.writing(start):
        last = code.cell()
    link = code.allocate(1 + len(words))
    for at, word in enumerate([last.value, *words]):
        (link + 8 * at).store(word)
    last.value = link
    del code.accesses[last]
    return last


def check_later(code: Context, loop: Unordered, value: Value, check: Consumer) -> None:
    """Keep a value until the loop has ended, in a linked list."""
    value.kind.stored()
    last = linked(code, loop.before, value.words)

    def check_all() -> None:
        with code.at(place), entries(code, last) as entry:
            check(load(code, value.kind, entry + 8))

    place = code.place
    loop.checks.append(check_all)
