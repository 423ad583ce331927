"""Calls that are not inlined. A function that recurses, or is too large to repeat, becomes a *routine*.

A caller and a routine exchange all their data through one area of memory on the caller's stack:

    │ `Link` │ on the way in, the values and the captured variables; out, the result and the `nonlocal` ones │

An inner function has no run-time value, so a routine gets a `Copy` of it and of the frames that it can see.
Nothing else runs meanwhile, so copying variables in and out is the same as sharing them.
"""

import ast
import ctypes
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NoReturn

from .. import propagation
from ..context import Context
from ..ir import Place, Reason, Unreachable, Word
from ..syntax.scopes import Local, Scope, names_in, scope_of
from ..types.base import UNKNOWN, Consumer, Transient, Type, Unsupported, Value
from ..types.functions import Bound
from ..types.known import NONE
from ..types.mutable import may_change
from ..types.spans import collect_in_any_order
from ..types.tuples import array
from ..types.unions import convert
from . import calls, generators, inlining, orders
from .frames import HOLDS_TRANSIENTS, Frame
from .recursion_limit import depth_here, depth_of_call, frames_left, frames_open, guard_depth
from .signatures import Named

MOST_STACK = 1 << 19
"""The bytes of stack that routines may use: half of what the smallest threads have."""
MOST_OPEN = 4
"""The most routines of one function that may nest, each with different inner functions as arguments."""
CALL_FUEL = 4
VARIES, IS_CONSTANT, LEADS_TO_RECURSION = "varies", "has been a constant", "leads to recursion"
TAKES_ANY_FUNCTION = "passes itself new functions"


class Link(ctypes.Structure):
    """The caller's arena, fuel and recursion counters, which come first in the memory passed to a routine."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in ["arena", "arena_end", "owner", "fuel", "depth", "stack", "floor", "parameters"]
    ]


class Copy:
    """A callee and its arguments, copied for another function of the IR. `take` replaces each plain value."""

    def __init__(
        self, code: Context, callee: "calls.Closure", values: dict[str, Value], take: Callable[[Value], Value]
    ) -> None:
        self.code, self.take = code, take
        self.shape: list[Hashable] = []
        """A description of all but the plain values. Calls with the same shape can share a routine."""
        self.closures: dict[Type, calls.Closure] = {}
        self.frames: dict[int, Frame] = {}
        self.variables: dict[tuple[int, Local], tuple[Frame, Frame, Local]] = {}
        """The captured locals that have storage: each with its frame, and the copy of that frame."""
        self.assigned: set[tuple[int, Local]] = set()
        self.callee = self.closure(callee)
        self.values = {name: self.value(value) for name, value in values.items()}

    def value(self, value: Value) -> Value:
        if isinstance(typ := value.type, calls.Closure):
            return Value(self.closure(typ))
        if isinstance(typ, Bound):
            self.shape.append((len(typ.arguments), *typ.keywords))
            keywords = {name: self.value(given) for name, given in typ.keywords.items()}
            return Value(Bound(self.value(typ.function), [*map(self.value, typ.arguments)], keywords))
        if isinstance(typ, Named):
            self.shape.append((*typ.values,))
            return Value(Named({name: self.value(given) for name, given in typ.values.items()}))
        if any(isinstance(inner, Transient) for inner in typ.within) and not self.code.is_whole_call:
            typ.refuse("{} that a recursive function is given, or captures")
        self.shape.append(None)
        return self.take(value)

    def closure(self, original: "calls.Closure") -> "calls.Closure":
        if original in self.closures:
            self.shape.append([*self.closures].index(original))
            return self.closures[original]
        node, parent, signature = original.node, original.parent, replace(original.signature)
        self.shape.append((node, original.function))
        self.closures[original] = copy = replace(original, signature=signature, parent=self.frame(parent))
        signature.defaults = {name: self.value(value) for name, value in signature.defaults.items()}
        if parent:
            statements = (part for part in ast.walk(node) if isinstance(part, ast.Nonlocal))
            nonlocals = {name for statement in statements for name in statement.names}
            for name in sorted(names_in(node) - scope_of(node).names):
                self.capture(parent, name, name in nonlocals)
        return copy

    def frame(self, original: Frame | None) -> Frame | None:
        if original is None:
            return None
        if id(original) not in self.frames:
            parent, targets = self.frame(original.parent), dict.fromkeys(original.targets)
            copy = Frame(self.code, original.function, original.entry, parent, original.scope, targets)
            self.frames[id(original)] = copy
        self.shape.append((original.entry, original.scope, [*self.frames].index(id(original))))
        return self.frames[id(original)]

    def capture(self, frame: Frame | None, name: str, is_assigned: bool) -> None:
        while frame and name not in frame.targets and not (frame.scope and name in frame.scope.names):
            frame = frame.parent
        if frame is None:
            return
        copy, variable = self.frames[id(frame)], frame.scope and frame.scope.shared.get(name)
        self.shape.append(name)
        if (target := frame.targets.get(name)) and copy.targets[name] is None:
            copy.targets[name] = self.value(target)
        if variable in frame.values and variable not in copy.values:
            copy.values[variable] = self.value(frame.values[variable])
        if variable in frame.stored:
            if self.code.inference.holds((frame.name_of(variable), HOLDS_TRANSIENTS)):
                frame.move_to_cell(variable)
                raise Unsupported(f"a recursive function that captures {name}, which is assigned again")
            self.variables[id(frame), variable] = frame, copy, variable
            self.assigned |= {(id(frame), variable)} if is_assigned else set()

    def carry(self, slots: Iterator[Word], of_copy: bool, is_leaving: bool) -> None:
        """Store or load the captured variables in `slots`: all at a call, and the assigned ones at return."""
        is_way_in = of_copy != is_leaving
        for key, (original, copy, variable) in self.variables.items():
            frame = copy if of_copy else original
            typ, storage = self.code.inference.recall(frame.name_of(variable)), frame.stored[variable]
            if typ is None or not (is_way_in or key in self.assigned):
                continue
            for cell, slot in zip([storage.is_set, *storage.cells(typ.size)], slots):
                if is_leaving:
                    slot.store(cell.value.resized(64))
                else:
                    cell.value = slot.load().resized(cell.bits)


class Routine(Context):
    """A user's function that is not inlined."""

    def __init__(self, caller: Context, entry: Place, is_recursive: bool) -> None:
        super().__init__(caller.unit, f"routine{len(caller.module.functions)}", Link)
        self.entry, self.is_recursive, self.is_exported = entry, is_recursive, False
        self.has_slot = is_recursive and self.is_whole_call
        self.open: list[Place] = [*(caller.open if isinstance(caller, Routine) else ()), entry]
        """The entries of the routines that are being written."""
        self.loop_around = caller.here.unordered[-1].place if caller.here.unordered else caller.loop_around
        if not self.is_whole_call:
            self.owner.value, self.fuel.value = self.register("owner").load(), self.register("fuel").load()
            self.floor = self.register("floor").load()

    def run(self, callee: "calls.Closure", scope: Scope, values: dict[str, Value], types: list[Type]) -> None:
        slots, waiting = slots_of(self.register("arena")), iter(types)

        def leave(status: int, result: Value = NONE) -> NoReturn:
            slots = slots_of(self.register("arena"))
            store_words(result, slots)
            copy.carry(slots, of_copy=True, is_leaving=True)
            if not self.is_whole_call:
                self.register("arena").store(self.top.value)
                self.register("fuel").store(self.fuel.value)
            self.stop(status)

        with (
            self.at(self.entry),
            self.body(),
            propagation.boundary(self, self.entry, lambda: leave(propagation.RAISED)),
        ):
            copy = Copy(self, callee, values, lambda _: load_words(next(waiting), slots))
            copy.carry(slots, of_copy=True, is_leaving=False)
            self.check_depth()

            def body(consumer: Consumer | None = None) -> Value:
                return calls.write_out(self, copy.callee, self.entry, scope, copy.values, consumer)

            if scope.is_generator and self.is_whole_call:
                result = generators.recursive(self, body)
            elif scope.is_generator:
                result = array(*collect_in_any_order(self, body, "yielded"))
            else:
                result = (
                    body() if self.is_recursive else orders.call(self, self.entry, copy.values.values(), body)
                )
            if self.is_whole_call and self.is_recursive:
                result = in_words(self, result)
            if not inlining.can_be_passed(result.type):
                self.inference.learn((callee.node, inlining.MUST_BE_INLINED))
                result.type.refuse("a recursive function that gives {}")
            leave(0, widened_for_calls(self, (self.entry, "result"), result))
        self.leave()

    def check_depth(self) -> None:
        if self.is_whole_call:
            guard_depth(self, self.register("depth").load())
            return self.poll(checks_stack=True)
        self.guard(self.register("depth").load() < frames_left(self), Reason.DEPTH)
        self.guard(self.register("stack").load() - self.register("arena") < MOST_STACK, Reason.DEPTH)
        self.spend_fuel(CALL_FUEL)


def call(
    code: Context,
    callee: "calls.Closure",
    site: Place,
    scope: Scope,
    values: dict[str, Value],
    is_recursive: bool,
) -> Value:
    """Write a call of a routine. In a search, a generator runs to its end at once, so it must be pure."""
    given: list[Value] = []
    if code.inference.holds((site.node, TAKES_ANY_FUNCTION)):
        values = {k: v if isinstance(v.type, Named) else in_words(code, v) for k, v in values.items()}
    copy = Copy(code, callee, values, lambda value: given.append(value) or value)  # type: ignore[func-returns-value]
    entry = (
        entry_for(code, site, tuple(copy.shape))
        if is_recursive
        else inlining.shared_entry(code, site, callee.function, given)
    )
    if not is_recursive and isinstance(code, Routine) and entry in code.open:
        calls.found_recursion(code, callee.node)
    given = [widened_for_calls(code, (entry, at), value) for at, value in enumerate(given)]
    code.unit.call_sites[entry].add(code.place)
    propagation.expect(code, entry)
    if entry not in code.unit.routines:
        routine, recursive_calls = Routine(code, entry, is_recursive), code.unit.recursive_calls
        code.unit.routines[entry] = routine.name
        with suppress(Unreachable):
            routine.run(callee, scope, values, [value.type for value in given])
        if code.unit.recursive_calls > recursive_calls:
            code.inference.learn((entry, LEADS_TO_RECURSION))
    code.unit.recursive_calls += is_recursive or code.inference.holds((entry, LEADS_TO_RECURSION))
    code.long_loops += 1
    typ = type_passed(code, (entry, "result"))
    types = [value.type for value in given] + ([typ] if typ else [])
    is_collected = scope.is_generator and not code.is_whole_call
    if is_collected and (copy.variables or any(may_change(code, typ) for typ in types)):
        raise Unsupported("a recursive generator that is given, captures or yields something that changes")
    variables = [code.inference.recall(frame.name_of(v)) for frame, _, v in copy.variables.values()]
    for loop in code.here.unordered:
        if is_recursive or code.inference.holds((entry, LEADS_TO_RECURSION)):
            loop.passed |= inlining.origins_in(filter(None, [*types, *variables]))
        else:  # the routine is given nothing that the search has made, so its result is the iteration's own
            loop.origins |= inlining.origins_in(types)
    block = new_link(code, sum(typ.size + 1 for typ in [*types, *variables] if typ))
    if code.is_whole_call:
        (block + Link.depth.offset).store(depth_of_call(code, site, entry))
    slots = slots_of(block)
    for value in given:
        store_words(value, slots)
    copy.carry(slots, of_copy=False, is_leaving=True)
    unwind = partial(copy.carry, slots_of(block), of_copy=False, is_leaving=False)
    enter(code, block, lambda: code.call_function(code.unit.routines[entry], block), entry, unwind)
    if typ is None:
        code.fail()
    slots = slots_of(block)
    result = load_words(typ, slots)
    copy.carry(slots, of_copy=False, is_leaving=False)
    return result


def new_link(code: Context, slots: int) -> Word:
    """The memory for one call of a routine, with so many slots after its `Link`."""
    block = code.on_stack(len(Link._fields_) + slots)
    for name, word in (link_of_call(code) if code.is_whole_call else link_of_search(code, block)).items():
        (block + getattr(Link, name).offset).store(word)
    return block


def link_of_call(code: Context) -> dict[str, Word]:
    return {"parameters": code.with_heap(), "depth": depth_here(code)}


def link_of_search(code: Context, block: Word) -> dict[str, Word]:
    is_inner, loops = isinstance(code, Routine), code.here.unordered
    link = {
        "arena": code.top.value,
        "arena_end": code.arena_end,
        "owner": code.owner.value,
        "fuel": code.fuel.value,
        "depth": (code.register("depth").load() if is_inner else code.word(0))
        + frames_open(code, getattr(code, "entry", None)),
        "stack": code.register("stack").load() if is_inner else block,
        "floor": loops[-1].floor if loops else code.word(0) if code.floor is None else code.floor,
    }
    if code.inference.assumptions.parameters:
        link["parameters"] = code.register("parameters").load()
    return link


def enter(
    code: Context, block: Word, make_call: Callable[[], Word], name: Hashable, unwind: Callable[[], object]
) -> None:
    """Call a routine, whose memory is ready, and go on if it succeeds. If it raises, `unwind` runs first."""
    status = make_call()

    def resume() -> None:
        code.stop_if(status.differs(propagation.RAISED), status)
        unwind()

    propagation.rethrow(code, name, lambda: status.differs(0), resume)
    code.stop_if(status.differs(0), status, is_rare=True)
    if not code.is_whole_call:
        code.top.value, code.fuel.value = ((block + field.offset).load() for field in (Link.arena, Link.fuel))


def entry_for(code: Context, site: Place, shape: Hashable) -> Place:
    """The entry of a recursive routine. There is one for each call from outside, and for each shape."""
    same = [entry for entry in code.open if entry.node is site.node] if isinstance(code, Routine) else []
    if code.is_whole_call and len(same) > 2 and not code.inference.holds((site.node, TAKES_ANY_FUNCTION)):
        code.inference.learn((site.node, TAKES_ANY_FUNCTION))
        raise Unsupported("recursion")  # the next pass passes its functions as words
    if len(same) > MOST_OPEN:
        raise Unsupported("a recursive function that passes itself a new function each time")
    outside = (same[0] if same else site).caller
    assert outside is not None
    return outside.within(site.node, site.file, shape)


def in_words(code: Context, value: Value) -> Value:
    """The value, with any iterator or inner function in it as a whole call stores them."""
    is_passed = inlining.can_be_passed(value.type)
    return value if is_passed else convert(code, value, value.type.general(code.constants).stored())


def widened_for_calls(code: Context, name: Hashable, value: Value) -> Value:
    """Convert an argument or result to the type that all calls share, unless it is always one constant."""
    inference = code.inference
    if value.constant is UNKNOWN or inference.once(name, lambda: value.type) != value.type:
        inference.learn((name, VARIES))
    if not inference.holds((name, VARIES)):
        inference.learn((name, IS_CONSTANT))
        return value
    return convert(code, value, inference.widen(name, value.type))


def type_passed(code: Context, name: Hashable) -> Type | None:
    """The type of all that has been passed under this name so far, if anything has."""
    if code.inference.holds((name, VARIES)):
        return code.inference.recall(name)
    return code.inference.memo[name] if code.inference.holds((name, IS_CONSTANT)) else None


def slots_of(block: Word) -> Iterator[Word]:
    return (block + offset for offset in count(ctypes.sizeof(Link), 8))


def store_words(value: Value, slots: Iterator[Word]) -> None:
    for word, slot in zip(value.words, slots):
        slot.store(word)


def load_words(typ: Type, slots: Iterator[Word]) -> Value:
    return Value(typ, [next(slots).load() for _ in range(typ.size)])
