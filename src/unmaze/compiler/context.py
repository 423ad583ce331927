"""What compiled Python needs around it: guards, fuel, an arena, and what has been learnt so far."""

import ast
import ctypes
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum
from traceback import walk_stack
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from .constants import Constants, Pool
from .kinds.base import DEEPEST, Kind, Unsupported, Value, join
from .kinds.known import known
from .machine import Cell, Code, Dead, Label, Module, Operand, Word
from .refusals import described
from .source import Definition

if TYPE_CHECKING:
    from .lowering.earlier_results import Use
    from .ordering import Unordered
    from .reach import Reach

NODE_FUEL = 1 << 25
"""The steps that one node may take: a few hundredths of a second. Past that, only Python can hear Ctrl-C."""
MOST_BLOCKS = 30_000
MOST_WORDS = 16
"""Of an integer."""


class Why(Enum):
    """Why a guard gives a node back."""

    EXCEPTION = "a case that is left to Python"
    OVERFLOW = "a big integer, of more than 1,023 bits"
    FUEL = "a very long loop or sequence in one state"
    ROOM = "too much memory in one path"
    LENGTH = "a state of another length than the start"
    FRACTION = "an integer to a negative power"
    DEPTH = "very deep recursion"
    CACHE = "a cached function with too many results"
    ANCESTORS = "too many states that each hold their parent"
    SHARED = "a deep copy, where one list or object is in two places of a value"
    RESULT = "a call to Python that gives a new kind of value"
    CARRIED = "an iterator or an inner function that is kept from one round of a loop to the next"
    NAME = "a name that is not a constant, and that compiled code was not ready for"
    SIZES = "an __eq__ with a loop, on objects of different sizes"
    MEMBERS = "sets with more members than bits can stand for"
    ORDER = "the order of a set decides something here, and only Python knows it"
    UNREAD = (
        "a case that is always left to Python, where the order of a set in the state may decide something"
    )
    CROSSED = "a loop over a set changes what it also reads, so that its order may matter"
    REORDERED = "an object whose attributes are first assigned in another order than before"
    IDENTITY = "an object that does not equal itself, where only Python knows whether it is the very same"
    YIELDED = "a change to a state that has already been yielded"
    EFFECT = "a side effect: this changes a global or a state, and not a copy of it"


NEVER_ERRORS = Why.FUEL, Why.ROOM, Why.OVERFLOW, Why.CROSSED, Why.MEMBERS, Why.REORDERED


@dataclass(eq=False)
class Place:
    """A point in the source, and the calls that were inlined on the way to it. Each is made only once."""

    node: ast.AST
    file: str | None
    """None within the library."""
    caller: "Place | None"
    inner: dict[Hashable, "Place"] = field(default_factory=dict)
    texts: dict[Why, str] = field(default_factory=dict)

    def within(self, node: ast.AST, file: str | None, variant: Hashable = None) -> "Place":
        if (node, variant) not in self.inner:
            self.inner[node, variant] = Place(node, file, self)
        return self.inner[node, variant]

    def outwards(self) -> Iterator["Place"]:
        """The place itself, and then those of the calls that it is in."""
        place: Place | None = self
        while place:
            yield place
            place = place.caller

    @property
    def in_a_file(self) -> "Place":
        return self.caller.in_a_file if self.file is None and self.caller else self

    def __str__(self) -> str:
        place = self.in_a_file
        return f"{place.file}, line {line}" if (line := getattr(place.node, "lineno", 0)) else str(place.file)


class Doubt(NamedTuple):
    why: Why
    place: Place
    words: int = 0
    """The width that an integer outgrew; or the bits that sets should have."""
    is_error: bool = False
    """Whether Python is sure to raise there."""

    def __str__(self) -> str:
        if self.why not in self.place.texts:
            self.place.texts[self.why] = described(self.place, self.why.value)
        return self.place.texts[self.why]


class Outdated(Exception):
    """A hope about a class has been dropped, and with it goes all that was known."""

    def amend(self, hopes: "Hopes") -> None:
        """Drop it, if whoever raised this could not."""


@dataclass
class Hopes:
    """Code is written in the hope that 64 bits are enough, and that states keep their lengths."""

    root: Place = field(default_factory=lambda: Place(ast.Pass(), "the problem", None))
    widths: dict[Hashable, int] = field(default_factory=dict)
    """The words that integers have proved to need: at a place, for an operator, or under `None` anywhere."""
    lengths_stay: bool = True
    set_bits: int = 512
    """The size of a bit set, or 0 if all sets are hash tables."""
    powers_are_fractions: bool = False
    overflows: int = 0
    made: set[Any] = field(default_factory=set)
    """The classes that the search makes instances of. Those of any other are older than it, and pooled."""
    numbered: set[Any] = field(default_factory=set)
    """Those among them whose instances are compared by identity."""
    open_generations: dict[Any, float] = field(default_factory=lambda: defaultdict(int))
    """For a class of nodes that hold their parents, how far back code looks."""
    results: dict[Hashable, Kind] = field(default_factory=dict)
    """What callbacks have been seen to give. They note it themselves."""
    kept: set[ast.AST] = field(default_factory=set)
    """The inner functions that are put in containers, and so need words."""
    trials: dict[Place, Place] = field(default_factory=dict)
    """The loops over sets that are run in every order, each with the call that is made again for that."""
    reordered: set[Place] = field(default_factory=set)
    """A place for each class whose instances get their attributes in more than one order."""
    packs_sharing: bool = False
    """Whether rows stay in this process, and so can say which of their parts are shared."""
    labels_are_read: bool = False
    earlier_results: dict[Any, dict[Any, Any]] = field(default_factory=dict)
    """For a cached function, what its cache held that it is not known to give again."""

    def width(self, place: Place) -> int:
        return max(self.widths.get(scope, 1) for scope in scopes_of(place))

    def can_drop(self, doubt: Doubt) -> bool:
        return doubt.why in (Why.LENGTH, Why.MEMBERS, Why.RESULT, Why.FRACTION, Why.REORDERED) or (
            doubt.why is Why.OVERFLOW and doubt.words < MOST_WORDS
        )

    def drop(self, doubt: Doubt, widest: int) -> None:
        """Compiling is slow, so the more often integers overflow, the more of them are made wider."""
        if doubt.why is Why.RESULT:
            return
        if doubt.why is Why.LENGTH:
            self.lengths_stay = False
            return
        if doubt.why is Why.MEMBERS:
            self.set_bits = self.set_bits and doubt.words and max(self.set_bits, doubt.words)
            return
        if doubt.why is Why.REORDERED:
            self.reordered.add(doubt.place)
            return
        if doubt.why is Why.FRACTION:
            self.powers_are_fractions = True
            return
        scope = scopes_of(doubt.place)[(self.overflows >= 2) + (self.overflows >= 6)]
        wider = widest if widest > doubt.words else min(2 * doubt.words, MOST_WORDS)
        self.widths[scope] = max(wider, self.widths.get(scope, 0))
        self.overflows += 1


def scopes_of(place: Place) -> tuple[Any, ...]:
    return place, type(getattr(place.node, "op", place.node)), None


@dataclass
class Knowledge:
    """The kinds of stored things, and other facts. They only grow, and code that relied on less is stale."""

    hopes: Hopes
    constants: Constants = field(default_factory=Constants)
    kinds: dict[Hashable, Kind] = field(default_factory=dict)
    facts: set[Hashable] = field(default_factory=set)
    memo: dict[Hashable, Any] = field(default_factory=dict)
    relied_on: set[Hashable] = field(default_factory=set)
    stale: bool = False

    def recall(self, thing: Hashable) -> Kind | None:
        self.relied_on.add(thing)
        return self.kinds.get(thing)

    def widen(self, thing: Hashable, kind: Kind) -> Kind:
        old, kind = self.kinds.get(thing), kind.general(self.constants).stored()
        self.kinds[thing] = new = join(old or kind, kind)
        if new != old:
            if new.depth > DEEPEST + 1:
                raise Unsupported("a value that nests deeper and deeper")
            self.stale |= thing in self.relied_on
        self.relied_on.add(thing)
        return new

    def holds(self, fact: Hashable) -> bool:
        self.relied_on.add(fact)
        return fact in self.facts

    def learn(self, fact: Hashable) -> None:
        self.stale |= fact not in self.facts and fact in self.relied_on
        self.facts.add(fact)

    def once(self, name: Hashable, make: Callable[[], Any]) -> Any:
        """Something that must be the same object in every draft, since facts refer to it."""
        if name not in self.memo:
            self.memo[name] = make()
        return self.memo[name]


@dataclass
class Draft:
    """One attempt at a program. A failed guard returns `~n`, for the nth of its `doubts`."""

    knowledge: Knowledge
    module: Module = field(default_factory=Module)
    doubts: dict[Doubt, int] = field(default_factory=dict)
    place: Place | None = None
    tabulated: dict[Pool, int] = field(default_factory=dict)
    """The pools for which tables were made, and their sizes then."""
    routines: dict[Place, str] = field(default_factory=dict)
    """The names of those that have been written for recursive functions."""
    real_calls: int = 0
    faults: list[tuple[Place, str]] | None = None
    """If the draft is only for listing the reasons for a refusal."""
    misses: int = 0
    """There: the operands so far whose values are missing."""
    news: Outdated | None = None
    shuffled_at: Place | None = None
    """A loop for which children may come in another order than Python's."""
    functions: dict[Definition, tuple[Place, FunctionType]] = field(default_factory=dict)
    """The user's definitions that have been inlined: each with a call of it, and its outermost function."""
    roots: list[Any] = field(default_factory=list)
    """The problem's functions, and its start."""
    reach: "Reach | None" = None
    """What those can get at. It is found only to judge unread code, once the draft is final."""
    read: set[ast.AST] = field(default_factory=set)
    """The syntax that code has been written for, or that can never run."""
    given_back_at: set[ast.AST] = field(default_factory=set)
    """The user's syntax that is being written, and in which some case is always left to Python."""
    dead_ends: list[Place] = field(default_factory=list)
    """The places beyond which only Python can go."""
    catches: bool = False
    """Whether the user's code has an `except`."""
    caches: dict[Any, "Use"] = field(default_factory=dict)
    direct_calls: set[Place] = field(default_factory=set)
    """Those that Python makes without going through C, which counts towards its limit on recursion too."""
    stack_depth: int = field(default_factory=lambda: sum(1 for _ in walk_stack(None)))
    """Of the Python that asks for the program."""


class Handler(NamedTuple):
    """An `except` clause."""

    catches: type[BaseException] | tuple[type[BaseException], ...]
    label: Label | None
    """None leaves it to Python."""


class Trial(NamedTuple):
    """One run of a call that is made for every order of a set. It may change only what is above `floor`."""

    floor: Word
    digits: Word | None
    """The address of what chooses the order. None in a cached call, which only the first run makes."""
    sources: tuple[Word, ...] = ()
    """The headers of what is being looped over."""


@dataclass
class Update:
    """Changes that commute with all that are made in the same way, `how`.

    They are to the container with this `header`, or without one to variables.
    """

    how: Hashable = None
    header: Word | None = None


class Access(NamedTuple):
    """To a variable, with the word that it holds; or to a container, with its header."""

    block: Label
    place: Place
    word: Word
    is_change: bool
    update: Update | None

    @property
    def how(self) -> Hashable:
        return self.update and self.update.how


class Context(Code):
    """A function in which a user's code runs."""

    def __init__(self, draft: Draft, name: str, registers: type[ctypes.Structure]) -> None:
        super().__init__(draft.module, name, registers)
        self.draft, self.knowledge, self.constants = draft, draft.knowledge, draft.knowledge.constants
        self.handlers: tuple[Handler, ...] = ()
        """Those in force, innermost first."""
        self.accesses: dict[Cell, list[Access]] = defaultdict(list)
        self.updates: tuple[Update, ...] = ()
        self.unordered_loops: list[Unordered] = []
        self.trial: Trial | None = None
        self.top = self.cell(self.register("arena").load())
        self.arena_end = self.register("arena_end").load()
        self.owner = self.cell(self.top.value)
        """The arena's top when the user's function was called.

        It marks what that call makes, and may change.
        """
        self.last_sealed: Any = None
        self.fuel = self.cell(NODE_FUEL)
        self.spelt: dict[Word, Value] = {}
        """For the first word of an encoded text, or of its MD5 hash: that text."""
        self.unyielded: dict[str, tuple[Label, ...]] = {}
        """The headers that have been made since the last child was written, each with the loops open then."""
        self.is_in_label = False
        self.long_loops = 0
        """The places so far where fuel is burnt."""
        self.exit, self.status = self.label(), self.cell()

    @property
    def place(self) -> Place:
        return self.draft.place or self.knowledge.hopes.root

    @contextmanager
    def at(self, place: Place) -> Iterator[None]:
        """Write code for this place. An error leaves the place as it is, for the message."""
        draft, before = self.draft, self.draft.place
        is_outermost = before is None or before.node is not place.node
        draft.place = place
        draft.read.add(place.node)
        try:
            yield
        except Dead:
            if is_outermost and place.node in draft.given_back_at:
                draft.dead_ends.append(place)
            draft.place = before
            raise
        finally:
            if is_outermost:
                draft.given_back_at.discard(place.node)
        draft.place = before

    def apart(self, variant: Hashable) -> AbstractContextManager[None]:
        """Write code for this same place, which learns its kinds apart from the place's other code."""
        return self.at(self.place.within(self.place.node, self.place.file, ("apart", variant)))

    @contextmanager
    def handling(self, handlers: tuple[Handler, ...]) -> Iterator[None]:
        before, self.handlers = self.handlers, handlers
        try:
            yield
        finally:
            self.handlers = before

    @contextmanager
    def trying(self, trial: Trial | None) -> Iterator[None]:
        before, self.trial = self.trial, trial
        try:
            yield
        finally:
            self.trial = before

    @contextmanager
    def owning_apart(self) -> Iterator[None]:
        """What is made within has an owner of its own, so that the code around cannot change it."""
        before, self.owner = self.owner, self.cell(self.allocate(1) + 1)
        try:
            yield
        finally:
            self.owner = before

    @contextmanager
    def body(self) -> Iterator[None]:
        """The whole of the function, up to where it exits."""
        with suppress(Dead):
            yield
            self.stop(0)
        self.here = self.exit

    def leave(self) -> None:
        with suppress(Dead):
            self.finish(self.status.value)
        if self.unordered_loops and not self.knowledge.stale:
            from .ordering import complete

            complete(self)

    def update_of(self, header: Word | None) -> Update | None:
        text = header.text if header is not None else None
        return next((u for u in self.updates if getattr(u.header, "text", None) == text), None)

    def note(self, cell: Cell, word: Word, is_change: bool) -> None:
        update = self.update_of(None) if self.updates else None
        self.accesses[cell].append(Access(self.here, self.place, word, is_change, update))

    def note_header(self, loop: "Unordered", header: Word, is_change: bool = False) -> None:
        if header.text not in loop.fresh:
            access = Access(self.here, self.place, header, is_change, self.update_of(header))
            loop.headers.append((access, self.gap()))

    def guard_own(self, header: Word, loops: "list[Unordered]") -> None:
        """A container that is to be changed must be the work of these loops' present iterations."""
        if loops and header.text not in loops[-1].fresh:
            self.guard(header >= loops[-1].floor, Why.CROSSED)
        if self.trial:
            for test in header >= self.trial.floor, *map(header.differs, self.trial.sources):
                self.guard(test, Why.CROSSED)

    def towards(self, label: Label) -> Label:
        loops = self.here.unordered
        if len(label.unordered) < len(loops) and label is not self.exit and label is not loops[-1].end:
            label = loops[-1].way_out(label)
        return super().towards(label)

    def call(self, function: Any, /, *arguments: Value, **keywords: Value) -> Value:
        callee = known(function)
        return callee.kind.call(self, callee, arguments, keywords)

    def constant(self, number: int) -> Word:
        return self.address(number) if number in self.constants.blocks else self.word(number)

    def read(self, header: Word, at: int, can_change: bool = True) -> Word:
        """A word of a container's header. That of a global is read at once, so its length is known."""
        for address, name in self.module.symbols.items() if "@" in header.text else ():
            if f"@{name} " in header.text:
                return self.constant(int(self.constants.blocks[address].flat[at]))
        for loop in self.here.unordered if can_change else ():
            self.note_header(loop, header)
        return (header + 8 * at).load()

    def stop_if(self, test: Word, status: Operand, is_rare: bool = False) -> None:
        self.status.value = status
        self.jump_if(test, self.exit, is_rare)

    def stop(self, status: Operand) -> NoReturn:
        self.status.value = status
        self.jump(self.exit)

    def doubt(self, why: Why, words: int = 0, is_error: bool = False) -> int:
        if len(self.blocks) > MOST_BLOCKS:
            raise Unsupported("too much code, once every call is inlined")
        for loop in self.here.unordered:
            loop.may_raise |= why not in NEVER_ERRORS
        return ~self.draft.doubts.setdefault(Doubt(why, self.place, words, is_error), len(self.draft.doubts))

    def guard(self, test: Word, why: Why = Why.EXCEPTION, words: int = 0) -> None:
        """Give the node back unless the test holds."""
        if test.constant == 0:
            self.give_back(why, words)
        if test.constant is None:
            self.stop_if(~test, self.doubt(why, words), is_rare=True)

    def give_back(self, why: Why = Why.EXCEPTION, words: int = 0) -> NoReturn:
        """Leave the node to Python, which may go on from here into code that is never read."""
        node = self.place.in_a_file.node
        if why in (Why.EXCEPTION, Why.CARRIED, Why.NAME) and hasattr(node, "col_offset"):
            self.draft.given_back_at.add(node)
        self.stop(self.doubt(why, words))

    def fail(self) -> NoReturn:
        """Give the node back where Python is sure to raise, or can never come."""
        self.stop(self.doubt(Why.EXCEPTION, is_error=True))

    def require(self, test: Word, error: type[BaseException]) -> None:
        """Unless the test holds, Python is sure to raise just this."""
        if label := next((label for catches, label in self.handlers if issubclass(error, catches)), None):
            self.jump_if(~test, label)
        elif not test.constant:
            self.stop_if(~test, self.doubt(Why.EXCEPTION, is_error=True), is_rare=True)

    def throw(self, error: type[BaseException]) -> NoReturn:
        self.require(self.test(False), error)
        raise AssertionError("a test that cannot hold ends the block")

    def burn(self, steps: Operand = 1) -> None:
        self.long_loops += 1
        self.fuel.value = left = self.fuel.value - steps
        self.guard(left >= 0, Why.FUEL)

    @contextmanager
    def allocating_to(self, end: Word) -> Iterator[None]:
        before, self.arena_end = self.arena_end, end
        try:
            yield
        finally:
            self.arena_end = before

    def allocate(self, count: Operand, words_each: int = 1) -> Word:
        """Room in the arena, which the driver takes back when the node is done with."""
        words = self.word(count) * words_each
        self.fuel.value -= words
        address = self.top.value
        self.top.value = top = address + words * 8
        self.guard(top <= self.arena_end, Why.ROOM)
        return address
