"""The pass that lets no side effect go unnoticed.

A search calls the user's functions in its own order, and some of them twice. So a call may change only what
it has made itself. A change that is sure to outlive the call is refused, and one that may do so is guarded.
The user's code that has no IR can still run in Python, so `untranslated.py` judges that code by its syntax.
"""

from collections.abc import Collection

from ..ir import GuardFailure, Op, Place, Reason
from ..unit import Unit
from . import scratch, untranslated


def refusals(unit: Unit, is_complete: bool) -> list[tuple[Place, str]]:
    """The side effects that are certain. A stale pass may not yet know all the origins of a container."""
    found = scratch.refusals(unit) if is_complete and not unit.inference.stale else []
    for code in unit.functions:
        for _, instruction in code.instructions(Op.SIDE_EFFECT, Op.MUTATE):
            place = instruction.place or unit.inference.assumptions.root
            if instruction.op is Op.SIDE_EFFECT:
                found.append((place, f"a side effect: {instruction.detail}"))
            elif not instruction.detail.origins and not unit.inference.stale:
                found.append((place, Reason.EFFECT.value))
    return found


def check(unit: Unit) -> None:
    """Guard changes to containers that Python may have made. Refuse side effects that only Python runs."""
    for code in unit.functions:
        for block, mutate in code.instructions(Op.MUTATE):
            if owners := mutate.operands[1:]:
                with code.writing_after(block, mutate):
                    failure = GuardFailure(Reason.EFFECT, mutate.place or unit.inference.assumptions.root)
                    code.fail_unless(owners[0].equals(owners[1]), failure)
    if not unit.outside:  # a whole call is made again from its start
        untranslated.require_harmless(unit)
        untranslated.require_unmentioned(unit)


def are_guarded(failures: Collection[GuardFailure]) -> bool:
    """Whether compiled code may meet a side effect, at which it stops."""
    return any(failure.reason is Reason.EFFECT for failure in failures)


def are_possible(unit: Unit) -> bool:
    """Whether the user's functions may have a side effect, or use `is`, when Python runs them."""
    return bool(unit.outside) or are_guarded(unit.failures()) or untranslated.may_differ(unit)


def are_possible_within(unit: Unit, calls: Collection[Place]) -> bool:
    """Whether one of these calls may have a side effect. It may be asked before the unit is complete."""
    written = (each for code in unit.functions for _, each in code.instructions(Op.SIDE_EFFECT, Op.MUTATE))
    places = [each.place for each in written if each.op is Op.SIDE_EFFECT or each.operands[1:]]
    places += (failure.place for failure in unit.failures() if failure.reason is Reason.EFFECT)
    places += (place.caller for place in unit.python_only)
    return any(place and not unit.calls_around(place).isdisjoint(calls) for place in places)
