"""The user's functions as seen by a *driver*, which writes a search's loop around the calls to them."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeAlias

from ..problem import Move
from .context import At, Context
from .frontend.recovery import is_missing
from .frontend.sealing import with_ancestors_sealed
from .frontend.yielded import Yielded
from .ir import Reason, Update, Variable, Word
from .types import floats, pooled, ranges  # noqa: F401  (they say what the types of constants are)
from .types.ancestors import LastSealed
from .types.base import NOTHING, Consumer, Value, split
from .types.hash_sets import Set
from .types.iterators import AnIterator
from .types.known import concrete, known
from .types.mutable import SHARING_MATTERS, Mutable
from .types.numpy_indexing import FREEZES
from .types.sharing import can_share, guard_in_order, guard_unshared
from .types.strings import Str
from .types.tuples import Array, Record, record
from .types.unions import cases, convert
from .unit import Unit

LONGEST_UNROLLED = 32
GIVES_MOVES = "moves gives a Move"

Examples: TypeAlias = dict[str, list[Any]]
"""Values that a program must be able to take from Python, by name. The first "state" is the start."""


class Functions:
    """Each method writes a call of one of the user's functions, into the driver's code."""

    def __init__(self, unit: Unit, examples: Examples) -> None:
        self.unit, self.inference, self.examples = unit, unit.inference, examples["state"]
        for name, values in examples.items():
            unit.place = self.inference.assumptions.root.within(line(0), f"a {name} of the problem", name)
            self.inference.widen(name, self.inference.constants.type_of(values).parts[0].given())
        unit.place, self.inference.constants.knows_states = None, True
        self.state = self.inference.types["state"]
        unit.roots.append(self.examples[:1])

    def at_first_line(self, code: Context, function: Any, role: str) -> At:
        """Write a call of a user's function. A refusal that belongs to no line of it names its first line."""
        source = getattr(function, "__code__", None)
        file = source.co_filename if source else f"the {type(function).__name__} given as {role}"
        root = self.inference.assumptions.root
        return code.at(root.within(line(source.co_firstlineno if source else 0), file, role))

    @contextmanager
    def entering(self, code: Context, function: Any, role: str) -> Iterator[None]:
        """Enter a call of one of a problem's functions, which may change only what it makes."""
        self.unit.roots.append(function)
        with self.at_first_line(code, function, role):
            code.owner.value, code.last_sealed = code.top.value, LastSealed(code)
            frozen_below = Variable(code, is_bookkeeping=True) if self.inference.holds(FREEZES) else None
            if frozen_below:
                frozen_below.value = 0
            with code.setting("scratch", {}), code.setting("frozen_below", frozen_below):
                yield

    def call(self, code: Context, function: Any, role: str, state: Value) -> Value:
        with self.entering(code, function, role):
            result = code.call(function, state)
        return known(0) if is_missing(result) else result

    def test(self, code: Context, function: Any, role: str, state: Value) -> Word:
        """The truth of a call's result. It is never constant, so the code after it is always written."""
        result = code.variable(code.test(False))
        with code.perhaps(), self.entering(code, function, role):
            result.value = code.call(function, state).truth(code)
        return result.value

    def moves(self, code: Context, function: Any, state: Value, consume: Consumer) -> None:
        def take(child: Value) -> None:
            if is_missing(child):
                child = state
            if child.cls is Move:
                self.inference.learn(GIVES_MOVES)
                child = split(concrete(code, child))[0]
            consume(self.kept(code, "state", child))

        with self.entering(code, function, "moves"):
            self.children(code, code.call(function, state), lambda child: take_apart(code, child, take))

    def children(self, code: Context, source: Value, keep: Consumer) -> None:
        """Write a loop over a state's children, which are allowed to come in another order than Python's."""

        def take(child: Value) -> None:
            if code.here.unordered:
                self.unit.shuffled_at = code.here.unordered[0].place
            with code.updating(Update("append")):
                keep(child)
            if "key" not in self.inference.types and source.cls is AnIterator:
                yielded.add(child)

        yielded = Yielded(code)
        source.each(code, take)
        yielded.guard_arrays()

    def kept(self, code: Context, name: str, value: Value) -> Value:
        """The value, converted to the one type that the program has for all values of that name."""
        value = with_ancestors_sealed(code, value)
        for inner in value.type.within if name in ("state", "key") else ():
            if not isinstance(inner, Set):
                inner.require_order()  # packing or pickling would refuse it too, but without a line number
        guard_in_order(code, value)
        typ = self.inference.widen(name, value.type.general(code.constants).given())
        if name == "state" and can_share(typ):
            for inner in value.type.within:
                if isinstance(inner, Mutable) and inner.cls is not frozenset:
                    # A literal that is made only once would seem to be shared.
                    inner.widen_origins(code, NOTHING)
            if self.inference.holds(SHARING_MATTERS):
                guard_unshared(code, value)
        return convert(code, value, typ)

    def shaped(self, code: Context, state: Value, examples: Sequence[Any] = ()) -> Value:
        """The state, guarded to keep the lengths that all the examples have, so that loops unroll."""
        examples = examples or self.examples
        if not self.inference.assumptions.lengths_stay:
            return state
        if isinstance(state.type, Record):
            columns = zip(split(state), zip(*examples))
            return record((self.shaped(code, *column) for column in columns), state.cls)
        if isinstance(state.type, Array | Str):
            length, *others = {*map(len, examples)}
            if not others and 1 < length <= LONGEST_UNROLLED:
                code.guard(state.words[1].equals(length), Reason.LENGTH)
                return Value(state.type, [state.word, code.word(length)])
        return state


def take_apart(code: Context, child: Value, consume: Consumer) -> None:
    if any(typ.cls is Move for typ in child.type.members):
        cases(code, child, consume)  # type: ignore[arg-type]
    else:
        consume(child)


@cache
def line(number: int) -> ast.AST:
    return ast.Pass(lineno=number)


Driver: TypeAlias = Callable[[Functions], Any]
