"""What Python must do after a guard has failed: only that node, or the whole search.

For one node, Python is given a copy of the state. That is wrong if the user's code has side effects, or if
it could see the order of a set in the copy, which need not be that of the original.
"""

from ..ir import GuardFailure, Reason
from ..unit import Unit
from . import effects, untranslated

END_THE_SEARCH = Reason.EFFECT, Reason.ORDER, Reason.CROSSED, Reason.YIELDED, Reason.IDENTITY, Reason.ALIKE


class Deoptimization:
    """Decides, for one program, how much of the search Python must do after each guard failure."""

    def __init__(self, unit: Unit, failures: list[GuardFailure]) -> None:
        self.assumptions, self.catches = unit.inference.assumptions, unit.catches
        self.failures = failures
        """The ways in which the code can fail. The nth of them has the status `~n`."""
        self.has_caches = bool(unit.caches or unit.memos)
        has_sets = any(typ.is_shuffled for typ in unit.inference.types["state"].within)
        orders = [failure for failure in failures if failure.reason is Reason.ORDER]
        orders += (GuardFailure(Reason.UNREAD, place) for place in [*unit.python_only, *unit.cold])
        self.may_see_order = orders[0] if has_sets and orders else None
        """Why Python must not go on from the frontier of compiled code, if it must not."""
        self.may_have_effects = effects.are_possible(unit)
        self.has_cold_branches = bool(unit.cold)
        self.may_change_data = self.has_cold_branches and (
            bool(unit.outside) or untranslated.may_differ(unit, allows_output=True)
        )
        """Whether a cold branch may do more than output, and so change what compiled code reads."""
        self.harmless: list[object] = []
        """The names of scratch variables, and the memos, that the interpreter may have changed to no harm."""
        if unit.hidden_names and not untranslated.may_differ(unit, allows_output=True):
            self.harmless = [*unit.hidden_names, *(memo.table for memo in unit.memos)]
        is_order_guarded = any(failure.reason in (Reason.ORDER, Reason.CROSSED) for failure in failures)
        self.needs_originals = self.may_have_effects or (
            has_sets and (is_order_guarded or untranslated.may_see_order(unit))
        )
        """Whether Python must do all of the search, if it is to do any node."""

    def ends_search(self, failure: GuardFailure) -> bool:
        """Whether Python must do the whole search after this failure, and not just its node."""
        if failure.reason in END_THE_SEARCH:
            return True
        if failure.reason is Reason.ROOM or self.assumptions.can_drop(failure):
            return False
        if failure.reason is Reason.DEPTH and self.has_caches:
            return True  # Python's cache would have ended the recursion
        ends_in_error = failure.is_error and not self.catches and not self.may_see_order
        return self.needs_originals and not ends_in_error

    def restarts_stream(self, failure: GuardFailure) -> bool:
        """Whether `solutions` must not go on from copies of states, which a cold branch could tell apart."""
        return self.may_change_data and self.ends_search(failure)
