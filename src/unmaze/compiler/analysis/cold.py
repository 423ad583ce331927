"""Cold branches: code with a side effect that a search may never reach, such as a report of an error.

Such a branch is not translated. A guard takes its place, and if that fails, Python does the whole search.
In a whole call, any code that does not compile may be left out so, if its branch is `unlikely`.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..assumptions import AssumptionFailed
from ..context import Context
from ..ir import Place, Reason
from ..refusals import listed, target_of
from ..types.base import Unsupported
from .unlikely import is_unlikely, may_talk

if TYPE_CHECKING:
    from ..inference import Inference
    from ..unit import Unit

STOPS_EARLY = "the order in which states are visited decides which of them are"
CALLS_DIFFER = "the search may call the functions on other states than the interpreter, or again on the same"
EFFECTS = re.compile(
    r"side effect|`with`|^a call to ((Logger|LoggerAdapter|Random|SystemRandom|RandomState|Generator)\.\w+"
    r"|\w+\.(write|writelines|flush)|debug|info|warn|warning|error|critical|exception|log|pprint|print_\w+"
    r"|input|open|exit|Quitter|breakpoint|set_trace|time|perf_counter|sleep)$"
)
"""The refusals that suggest a cold branch. Others are likelier to be in use, and are reported at once."""


class Branch(NamedTuple):
    """Statements, or a part of an expression, that only some calls of a function run."""

    nodes: Sequence[ast.AST]
    other: Sequence[ast.AST] = ()
    """What runs whenever the branch does not."""
    test: ast.expr | None = None
    guarded_by: ast.AST | None = None
    """The `if`, `and`, `or`, `assert` or `except` that chooses the branch."""

    def tests_what_changes(self, place: Place) -> bool:
        """Whether the test reads what a side effect changes, as with a record or a set of states seen."""
        target = target_of(place.in_a_file.node)
        return bool(self.test and target and ast.unparse(target) in map(ast.unparse, ast.walk(self.test)))


class FoundColdBranches(AssumptionFailed):
    """Starts inference again, after passes that only listed faults."""


def enter(code: Context, entry: Place, branch: Branch) -> None:
    """Begin a branch of the call at `entry`. If the branch is cold, write its guard and go no further."""
    if not ((nodes := branch.nodes) and entry.file):
        return
    code.inference.branches.setdefault(entry, {})[place := start_of(entry, nodes)] = branch
    if place in code.inference.assumptions.cold:
        code.unit.cold[place] = nodes
        with code.at(place):
            code.deoptimize(Reason.EFFECT)


def start_of(entry: Place, nodes: Sequence[ast.AST]) -> Place:
    return entry.within(nodes[0], entry.file, Branch.__name__)


def ends_in_error(nodes: Sequence[ast.AST]) -> bool:
    """Whether statements are sure to end in `raise` or in a call to `exit`."""
    match nodes[-1]:
        case ast.Raise() | ast.Expr(
            ast.Call(ast.Name("exit" | "quit") | ast.Attribute(ast.Name("sys"), "exit"))
        ):
            return not any(map(may_leave, nodes))
    return False


def may_leave(statement: ast.AST) -> bool:
    leaving = ast.Return | ast.Break | ast.Continue | ast.Yield | ast.YieldFrom
    return any(isinstance(part, leaving) for part in ast.walk(statement))


def error_report(statements: Sequence[ast.stmt]) -> Sequence[ast.stmt]:
    """The last statements, if they end in an error: those that follow the last one that may leave."""
    if not ends_in_error(statements[-1:] or [ast.Pass()]):
        return ()
    return statements[max((at + 1 for at, each in enumerate(statements) if may_leave(each)), default=0) :]


def leave_out(inference: "Inference", faults: list[tuple[Place, str]]) -> bool:
    """Mark branches as cold, if that removes all these reasons for a refusal, and say whether it does."""
    cold, chosen = inference.assumptions.cold, set[Place]()
    for place, reason in faults:
        may_be_cold = EFFECTS.search(reason) and CALLS_DIFFER not in inference.facts
        for start, branch in branches_around(inference, place):
            assert start.caller
            if branch.other and start_of(start.caller, branch.other) in chosen | cold:
                continue  # one of the two is sure to run
            if inference.assumptions.is_whole_call:
                is_cold = is_unlikely(branch.nodes, branch.guarded_by, start.caller.node, reason)
            else:
                is_cold = ends_in_error(branch.nodes) or bool(
                    may_be_cold and not branch.tests_what_changes(place)
                )
            if is_cold:
                chosen.add(start)
                break
    reasons = defaultdict[Place, list[tuple[Place, str]]](list)
    for fault in faults:
        if not (around := [start for start, _ in branches_around(inference, fault[0]) if start in chosen]):
            return False
        reasons[around[-1]].append(fault)
    if cold >= reasons.keys():
        return False
    for start, own in reasons.items():
        start.texts[Reason.EFFECT] = listed(own)
    cold.update(reasons)
    return True


def may_be_left_out(inference: "Inference", place: Place) -> bool:
    """Whether a fault that has not been found yet may show that this place of a whole call is cold."""
    return any(may_talk(branch.nodes) for _, branch in branches_around(inference, place))


def branches_around(inference: "Inference", place: Place) -> Iterator[tuple[Place, Branch]]:
    """The branches that a place is in, the innermost first."""
    for outer in place.outwards():
        holding = []
        for start, branch in inference.branches.get(outer.caller, {}).items():
            if outer.node in (parts := {part for node in branch.nodes for part in ast.walk(node)}):
                holding.append((len(parts), start, branch))
        yield from (found[1:] for found in sorted(holding, key=lambda found: found[0]))


def check(unit: "Unit") -> None:
    """Refuse a cold branch that Python might reach at a state which compiled code does not visit.

    A branch that ends the search with an error is allowed, since the same may be said of any exception.
    """
    facts = unit.inference.facts
    if CALLS_DIFFER in facts or (STOPS_EARLY in facts and unit.shuffled_at):
        for place, nodes in unit.cold.items():
            if unit.catches or not ends_in_error(nodes):
                unit.place = place
                raise Unsupported("a side effect, in a search that may visit other states than Python")
