"""A driver and the user's functions that it calls, compiled."""

import ast
import ctypes
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from typing import Any, NoReturn, TypeAlias

import numpy as np

from ..errors import NotCompiled, Outgrown
from ..problem import Move
from . import library, unread  # noqa: F401  (the library fills the table of implementations)
from .constants import Constants, Image, LargeTable, TableReading, Words, reading
from .context import Context, Doubt, Draft, Hopes, Knowledge, Outdated, Place, Update, Why
from .jit import Library
from .kinds import floats, pooled, ranges  # noqa: F401  (they say what the kinds of constants are)
from .kinds.ancestors import LastSealed
from .kinds.base import NOTHING, Consumer, Kind, Unsupported, Value, join, load, split
from .kinds.hash_sets import Set
from .kinds.iterators import AnIterator
from .kinds.known import LONG_LOOPS_TOO, NAMES_VARY, concrete, known
from .kinds.mutable import SHARING_MATTERS, Mutable
from .kinds.sharing import can_share, guard_unshared, has_sharing
from .kinds.strings import Str
from .kinds.tables import Table
from .kinds.tuples import Array, Record, record
from .kinds.unions import cases, convert
from .lowering import earlier_results
from .lowering.labels import LEAVES_LABELS_OUT, LabelsAreRead
from .lowering.recovery import is_missing
from .machine import Word
from .ordering import updating
from .pauses import NEVER, pauses, pausing
from .pickling import Pickler, Unpickler
from .refusals import described, listed
from .sealing import with_ancestors_sealed
from .yielded import Yielded

MOST_DRAFTS, MOST_LISTINGS = 60, 8
LONGEST_UNROLLED = 32
FIRST_ROOM = 1 << 16
GIVES_MOVES = "moves gives a Move"

Examples: TypeAlias = dict[str, list[Any]]
"""Values that a program must be able to take from Python, by name. The first "state" is the start."""


class Functions:
    """The user's functions as a driver sees them: each call writes one out."""

    def __init__(self, draft: Draft, examples: Examples) -> None:
        self.draft, self.knowledge, self.examples = draft, draft.knowledge, examples["state"]
        for name, values in examples.items():
            draft.place = self.knowledge.hopes.root.within(line(0), f"a {name} of the problem", name)
            self.knowledge.widen(name, self.knowledge.constants.kind_of(values).parts[0].given())
        draft.place, self.knowledge.constants.knows_states = None, True
        self.state = self.knowledge.kinds["state"]
        draft.roots.append(self.examples[:1])

    @contextmanager
    def entering(self, code: Context, function: Any, role: str) -> Iterator[None]:
        """Faults that belong to no line of a function are put down to its first."""
        self.draft.roots.append(function)
        source = getattr(function, "__code__", None)
        file = source.co_filename if source else f"the {type(function).__name__} given as {role}"
        with code.at(
            self.knowledge.hopes.root.within(line(source.co_firstlineno if source else 0), file, role)
        ):
            code.owner.value, code.last_sealed = code.top.value, LastSealed(code)
            yield

    def call(self, code: Context, function: Any, role: str, state: Value) -> Value:
        with self.entering(code, function, role):
            result = code.call(function, state)
        return known(0) if is_missing(result) else result

    def test(self, code: Context, function: Any, role: str, state: Value) -> Word:
        """A test that is never constant, and that the code after it is written for in any case."""
        result = code.cell(code.test(False))
        with code.perhaps(), self.entering(code, function, role):
            result.value = code.call(function, state).truth(code)
        return result.value

    def moves(self, code: Context, function: Any, state: Value, consume: Consumer) -> None:
        def take(child: Value) -> None:
            if is_missing(child):
                child = state
            if child.type is Move:
                self.knowledge.learn(GIVES_MOVES)
                child = split(concrete(code, child))[0]
            consume(self.kept(code, "state", child))

        with self.entering(code, function, "moves"):
            self.children(code, code.call(function, state), lambda child: take_apart(code, child, take))

    def children(self, code: Context, source: Value, keep: Consumer) -> None:
        """Unlike all else, they may come in another order than Python's."""

        def take(child: Value) -> None:
            if code.here.unordered:
                self.draft.shuffled_at = code.here.unordered[0].place
            with updating(code, Update("append")):
                keep(child)
            if "key" not in self.knowledge.kinds and source.type is AnIterator:
                yielded.add(child)

        yielded = Yielded(code)
        source.each(code, take)
        yielded.guard_arrays()

    def kept(self, code: Context, name: str, value: Value) -> Value:
        """The value in the kind that the program has for all of that name."""
        value = with_ancestors_sealed(code, value)
        for inner in value.kind.within if name in ("state", "key") else ():
            if not isinstance(inner, Set):
                inner.require_order()  # to pack or pickle it would refuse too, but name no line
        kind = self.knowledge.widen(name, value.kind.general(code.constants).given())
        if name == "state" and can_share(kind):
            for inner in value.kind.within:
                if isinstance(inner, Mutable) and inner.type is not frozenset:
                    inner.teach(code, NOTHING)  # a literal that is made only once would seem to be shared
            if self.knowledge.holds(SHARING_MATTERS):
                guard_unshared(code, value)
        return convert(code, value, kind)

    def shaped(self, code: Context, state: Value, examples: Sequence[Any] = ()) -> Value:
        """The state, guarded to keep the lengths that all the examples have, so that loops unroll."""
        examples = examples or self.examples
        if not self.knowledge.hopes.lengths_stay:
            return state
        if isinstance(state.kind, Record):
            columns = zip(split(state), zip(*examples))
            return record((self.shaped(code, *column) for column in columns), state.type)
        if isinstance(state.kind, Array | Str):
            length, *others = {*map(len, examples)}
            if not others and 1 < length <= LONGEST_UNROLLED:
                code.guard(state.words[1].equals(length), Why.LENGTH)
                return Value(state.kind, [state.word, code.word(length)])
        return state


def take_apart(code: Context, child: Value, consume: Consumer) -> None:
    if any(kind.type is Move for kind in child.kind.members):
        cases(code, child, consume)  # type: ignore[arg-type]
    else:
        consume(child)


@cache
def line(number: int) -> ast.AST:
    return ast.Pass(lineno=number)


Driver: TypeAlias = Callable[[Functions], Any]


class Transfer(ctypes.Structure):
    """The registers of the functions that take values in and out."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in ["arena", "arena_end", "output", "output_end", "addresses", "count"]
    ]


@contextmanager
def each_address(code: Context) -> Iterator[Word]:
    addresses, top = code.register("addresses").load(), code.top.value
    with code.counting(code.register("count").load()) as at:
        code.top.value = top
        yield (addresses + at * 8).load()


def dumping(draft: Draft, name: str, value_at: Callable[[Context, Word], Value]) -> None:
    """Write a function for `transfer`, that pickles the value at each address."""
    code = Context(draft, name, Transfer)
    pickler = Pickler(code)
    with code.body(), each_address(code) as address:
        code.fuel.value = 1 << 62
        pickler.dump(value_at(code, address))
    code.register("output").store(pickler.cursor.value)
    code.leave()


class Program:
    """Machine code for one search.

    One that replaces an `earlier` one keeps its constants, and widens its kinds.
    """

    kinds: dict[str, Kind]

    def __init__(
        self, driver: Driver, examples: Examples, hopes: Hopes, earlier: "Program | None" = None
    ) -> None:
        self.constants: Constants = earlier.constants if earlier else Constants(hopes)
        self.lock: threading.RLock = earlier.lock if earlier else threading.RLock()
        self.faults: list[tuple[Place, str]] = []
        with self.lock:
            draft = self.settle_undisturbed(driver, examples, hopes, earlier)
            self.sharing_matters = SHARING_MATTERS in draft.knowledge.facts
            given = [value for value, _ in self.constants.laid_out.values()]
            if self.has_sharing(chain(given, *examples.values())):
                raise NotCompiled(described(hopes.root, Why.SHARED.value))
            self.kinds = {name: kind for name, kind in draft.knowledge.kinds.items() if isinstance(name, str)}
            self.doubts, self.tabulated, self.hopes = [*draft.doubts], draft.tabulated, hopes
            self.state, self.gives_moves = self.kinds["state"], GIVES_MOVES in draft.knowledge.facts
            self.shuffled_at = draft.shuffled_at
            self.judge_hand_overs(draft)
            self.library = Library(draft.module)
            self.index(self.constants)

    def judge_hand_overs(self, draft: Draft) -> None:
        """Find out whether Python may be given a node. Its state is rebuilt, and so are the sets in it."""
        has_sets = any(kind.is_shuffled for kind in self.state.within)
        if has_sets:
            self.doubts += [Doubt(Why.UNREAD, place) for place in draft.dead_ends]
        orders = [doubt for doubt in self.doubts if doubt.why in (Why.ORDER, Why.UNREAD)]
        self.may_see_order = orders[0] if has_sets and orders else None
        """Why Python must not go on from the frontier of compiled code."""
        self.catches, self.has_caches = draft.catches, bool(draft.caches)
        self.may_have_effects = has_effects(self.doubts) or unread.may_differ(draft)
        is_order_doubted = any(doubt.why in (Why.ORDER, Why.CROSSED) for doubt in self.doubts)
        self.keeps_nodes = self.may_have_effects or (
            has_sets and (is_order_doubted or unread.may_see_order(draft))
        )
        """Whether Python must do all of the search, if it is to do any node."""

    def settle_undisturbed(
        self, driver: Driver, examples: Examples, hopes: Hopes, earlier: "Program | None"
    ) -> Draft:
        """If the code may have side effects, the interpreter could change a table while it is being read."""
        if earlier:
            with pausing(NEVER if has_effects(earlier.doubts) else pauses()):
                return self.settle_classes(driver, examples, hopes, earlier)
        taken, draft = pauses().taken, self.rehearse_and_settle(driver, examples, hopes)
        if pauses().taken == taken or not has_effects(draft.doubts):
            return draft
        self.constants = Constants(hopes)
        with pausing(NEVER):
            return self.settle_classes(driver, examples, hopes, None)

    def rehearse_and_settle(self, driver: Driver, examples: Examples, hopes: Hopes) -> Draft:
        """If there is a large table, the code is first written for a sample of it, and thrown away."""
        with suppress(LargeTable), reading(TableReading.STOP):
            return self.settle_classes(driver, examples, hopes, None)
        try:
            with reading(TableReading.SAMPLE):
                self.constants = Constants(hopes)
                self.settle_classes(driver, examples, hopes, None)
        except NotCompiled as refusal:
            if isinstance(refusal.__cause__, Unsupported | NotCompiled):
                raise
        self.constants, self.faults = Constants(hopes), []
        return self.settle_classes(driver, examples, hopes, None)

    def settle_classes(
        self, driver: Driver, examples: Examples, hopes: Hopes, earlier: "Program | None"
    ) -> Draft:
        while True:
            try:
                kinds: dict[Any, Kind] = dict(earlier.kinds if earlier else {})
                return self.settle(driver, examples, Knowledge(hopes, self.constants, kinds))
            except Outdated as news:
                if earlier:
                    raise NotCompiled(f"{hopes.root}: {news}, only late in the search") from None
                news.amend(hopes)
                self.constants = Constants(hopes)

    def has_sharing(self, values: Iterable[Any]) -> bool:
        return self.sharing_matters and any(has_sharing(value, self.constants.made) for value in values)

    def settle(self, driver: Driver, examples: Examples, knowledge: Knowledge) -> Draft:
        """Write the code again and again, until it has taught us nothing new."""
        for _ in range(MOST_DRAFTS):
            if self.faults:
                self.list_faults(driver, examples, knowledge)
            draft = Draft(knowledge)
            fault = self.attempt(driver, examples, draft)
            if draft.news:
                raise draft.news
            if fault:
                for last_resort in NAMES_VARY, LONG_LOOPS_TOO:
                    if not knowledge.stale and last_resort in knowledge.relied_on:
                        knowledge.learn(last_resort)
                if not knowledge.stale and LEAVES_LABELS_OUT in knowledge.facts:  # that may be the cause
                    raise LabelsAreRead(explained(fault))
                if not knowledge.stale:
                    self.faults, self.cause = [(draft.place or knowledge.hopes.root, explained(fault))], fault
            elif not knowledge.stale and all(len(p.values) == size for p, size in draft.tabulated.items()):
                return draft
        raise NotCompiled(described(knowledge.hopes.root, "values whose kinds keep changing"))

    def attempt(self, driver: Driver, examples: Examples, draft: Draft) -> Exception | None:
        self.constants.pause()
        draft.knowledge.stale, draft.knowledge.relied_on = False, set()
        try:
            driver(Functions(draft, examples))
            self.write_transfers(draft)
            if not draft.knowledge.stale:
                unread.require_harmless(draft)
            if not draft.knowledge.stale and draft.faults is None:
                earlier_results.check(draft)
        except Outdated:
            raise
        except Exception as fault:
            return fault
        return None

    def list_faults(self, driver: Driver, examples: Examples, knowledge: Knowledge) -> NoReturn:
        for _ in range(MOST_LISTINGS):
            self.attempt(driver, examples, Draft(knowledge, faults=self.faults))
            if not knowledge.stale:
                break
        raise NotCompiled(listed(self.faults)) from self.cause

    def write_transfers(self, draft: Draft) -> None:
        """`dump` pickles the states at some addresses, and an `index` prepares hash tables of one layout."""
        dumping(draft, "dump", lambda code, address: load(code, draft.knowledge.kinds["state"], address))
        named = [kind for name, kind in draft.knowledge.kinds.items() if isinstance(name, str)]
        tables = [inner for kind in named for inner in kind.within if isinstance(inner, Table)]
        self.indexers: dict[Kind, str] = {}
        for kind in tables + [kind for kind, _ in self.constants.unindexed]:
            if kind.layout not in self.indexers:
                self.indexers[kind.layout] = f"index{len(self.indexers)}"
                code = Context(draft, self.indexers[kind.layout], Transfer)
                with code.body(), each_address(code) as header:
                    kind.given().index(code, header)  # type: ignore[attr-defined]
                code.leave()

    def transfer(self, function: str, addresses: Words) -> bytes:
        room, addresses = FIRST_ROOM + 64 * len(addresses), np.ascontiguousarray(addresses, np.int64)
        while True:
            buffer = np.empty(2 * room, np.uint8)
            start = buffer.ctypes.data
            registers = Transfer(
                start + room, start + 2 * room, start, start + room, addresses.ctypes.data, len(addresses)
            )
            if not (status := self.library.call(function, registers)):
                return buffer[: registers.output - start].tobytes()
            if self.doubt(status).why is not Why.ROOM:
                raise self.failure(self.doubt(status))
            room *= 4

    def index(self, image: Image) -> None:
        for kind, headers in image.unindexed:
            self.transfer(self.indexers[kind.layout], headers)
        image.unindexed.clear()

    def states_at(self, addresses: Words) -> list[Any]:
        return self.unpickled(self.transfer("dump", addresses))

    def unpickled(self, data: bytes) -> list[Any]:
        values: list[Any] = Unpickler(data, self.constants.objects.values).load()
        return values

    def holds(self, name: str, values: list[Any]) -> bool:
        """Whether these values, which Python made, are of the kind that the code has for that name."""
        with self.lock:
            if self.has_sharing(values):
                return False
            try:
                kind = join(self.kinds[name], self.constants.survey(values).given())
            except Unsupported:
                return False
            return kind == self.kinds[name] and all(
                len(p.values) == size for p, size in self.tabulated.items()
            )

    def image_of(self, name: str, values: list[Any]) -> tuple[Image, Words]:
        """What values that it `holds` point to, and their words."""
        with self.lock:
            image = Image(self.constants)
            words = image.encode(self.kinds[name], values)
            self.index(image)
        return image, np.ascontiguousarray(words)

    @property
    def slow_calls(self) -> str | None:
        """A fallback, if calls back into Python are most of the work."""
        meter = self.library.meter
        return meter.reason if meter and meter.is_most else None

    def require_quick_calls(self) -> None:
        if (meter := self.library.meter) and not meter.is_worth_it:
            raise NotCompiled(meter.reason)

    def failure(self, doubt: Doubt) -> NotCompiled:
        """What ends the search. After too many members, one without bit sets can begin again."""
        if doubt.why is not Why.MEMBERS:
            return NotCompiled(str(doubt))
        self.hopes.drop(doubt, 1)
        return Outgrown(str(doubt))

    def ends_at(self, doubt: Doubt) -> bool:
        """Whether Python must do the whole search, and not just the node that is given back."""
        if doubt.why in (Why.EFFECT, Why.ORDER, Why.CROSSED, Why.YIELDED, Why.IDENTITY):
            return True
        if doubt.why is Why.ROOM or self.hopes.can_drop(doubt):
            return False
        if doubt.why is Why.DEPTH and self.has_caches:  # Python's own cache would have ended the recursion
            return True
        ends_in_error = doubt.is_error and not self.catches and not self.may_see_order
        return self.keeps_nodes and not ends_in_error

    def doubt(self, status: int) -> Doubt:
        return self.doubts[~status]


def has_effects(doubts: Iterable[Doubt]) -> bool:
    return any(doubt.why is Why.EFFECT for doubt in doubts)


def explained(fault: Exception) -> str:
    if isinstance(fault, Unsupported | NotCompiled):
        return str(fault)
    if isinstance(fault, RecursionError):
        return "code that nests too deeply"
    return f"a fault in unmaze's compiler ({type(fault).__name__}: {fault})"
