"""Two names that are unpacked from a set, as in `for a, b in combinations(cells, 2)`.

Only Python knows which member each name gets. So an expression that uses them is evaluated both ways round,
and a guard checks that the results are the same. Any other use of either name is refused.
"""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NoReturn

from ..context import Context
from ..ir import Reason
from ..set_loops import UNKNOWN_ORDER, changing_nothing
from ..syntax.scopes import names_in
from ..types.base import Type, Unsupported, Value, join, split, unshuffled
from ..types.comparisons import equal, have_same_words, is_same
from ..types.sequences import view
from ..types.tuples import record
from ..types.unions import convert
from ..types.universes import is_in_words
from .frames import Frame
from .orders import is_comparable

ONE_OF_TWO = f"one of two members of a set, {UNKNOWN_ORDER}"
PASSING_ON = "append", "add", "Move"
"""The calls whose arguments are each evaluated both ways, and which are themselves made only once."""


@dataclass(frozen=True)
class OneOfTwo(Type):
    """One of two values, of which it holds both."""

    both: Type
    is_second: bool
    can_be_stored = True
    is_data = False

    @property
    def family(self) -> object:
        return OneOfTwo, self.is_second

    @property
    def size(self) -> int:
        return self.both.size

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.both,)

    def made_of(self, parts: Iterable[Type]) -> Type:
        return replace(self, both=next(iter(parts)))

    def converted(self, code: Context, value: Value) -> Value:
        return Value(self, convert(code, split(value)[0], self.both).words)

    def refuse(self, what: str) -> NoReturn:
        raise Unsupported(ONE_OF_TWO)


def unpacked(frame: Frame, targets: list[ast.expr], source: Value) -> list[Value] | None:
    """The values for two names, if the source's order came from a set; or else None."""
    names = [target.id for target in targets if isinstance(target, ast.Name)]
    if not (source.type.is_shuffled and len(targets) == len({*names}) == 2):
        return None
    code = frame.code
    items = view(code, unshuffled(code.call(tuple, source)))
    code.require(items.length.equals(2), ValueError)
    both = record(items.get(code, at) for at in range(2))
    frame.pairs.add((names[0], names[1]))
    return [Value(OneOfTwo(both.type, is_second), both.words) for is_second in (False, True)]


def both_ways(frame: Frame, node: ast.expr, write: Callable[[Frame, ast.expr], Value]) -> Value | None:
    """Write an expression that uses both names of a pair. The result is None for any other expression."""
    names = next((pair for pair in sorted(frame.pairs) if {*pair} <= names_in(node)), None)
    if not names or is_passed_on(node):
        return None
    uses = [part for part in ast.walk(node) if isinstance(part, ast.Name) and part.id in names]
    is_plain = not any(
        isinstance(part, ast.Lambda | ast.NamedExpr | ast.Yield | ast.YieldFrom) for part in ast.walk(node)
    )
    if not is_plain or not all(isinstance(use.ctx, ast.Load) for use in uses):
        return None
    code = frame.code
    first, second = (frame.look_up(name, next(use for use in uses if use.id == name)) for name in names)
    if not (
        isinstance(first.type, OneOfTwo)
        and second.type == replace(first.type, is_second=not first.type.is_second)
    ):
        return None
    code.guard(have_same_words(code, first, second), Reason.ORDER)
    results = []
    for step in 1, -1:
        inner = Frame(
            code, frame.function, frame.entry, frame, targets=dict(zip(names[::step], split(split(first)[0])))
        )
        with frame.at(node), changing_nothing(code, ONE_OF_TWO):
            results.append(write(inner, node))
    typ = join(*(result.type.general(code.constants) for result in results))
    ours, other = (convert(code, result, typ) for result in results)
    is_display = isinstance(node.right if isinstance(node, ast.BinOp) else node, ast.Set | ast.SetComp)
    is_new_set = is_display and typ.cls is set and typ.parts[0].is_own_key
    if not (is_new_set or is_comparable(typ) or is_in_words(typ)):
        raise Unsupported(ONE_OF_TWO)
    code.guard((equal if is_new_set else is_same)(code, ours, other), Reason.ORDER)
    return ours


def is_passed_on(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).rpartition(".")[2] in PASSING_ON
    return isinstance(node, ast.Tuple | ast.List)
