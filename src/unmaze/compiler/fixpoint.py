"""Type inference: the front end writes the IR again and again, until no type widens. Then the analyses run.

No pass writes anything for LLVM, and only the IR of the last one is kept.
"""

from contextlib import suppress
from itertools import islice
from typing import NoReturn

from ..errors import NotCompiled
from . import stdlib  # noqa: F401  (it fills the table of implementations)
from .analysis import cold, effects, memos, set_order
from .assumptions import AssumptionFailed, Assumptions
from .frontend import earlier_results
from .frontend.labels import LEAVES_LABELS_OUT, LabelsAreRead
from .functions import Driver, Examples, Functions
from .inference import Inference
from .ir import Place
from .marshalling.constants import Constants, LargeTable, TableReading, reading
from .pauses import NEVER, collector_off, pauses, pausing
from .refusals import listed
from .types.base import Type, Unimplemented, Unsupported
from .types.known import LONG_LOOPS_TOO, NAMES_VARY
from .unit import IS_LARGE, Unit

MOST_PASSES, MOST_IN_A_ROW = 300, 60
"""The limits on inference passes: in all, and without a restart."""
MOST_BLOCKS, MOST_RETRIED = 30_000, 6000
"""The limits on the size of a unit: at first, and when it is inlined in full after a refusal."""
LISTED_BLOCKS = 6000
"""The compiler stops looking for more reasons for a refusal once its passes have written this many blocks."""


class MustInlineAll(AssumptionFailed):
    def amend(self, assumptions: Assumptions) -> None:
        assumptions.inlines_all = True


class Fixpoint:
    """Finds the IR of a driver and of the user's functions, or raises `NotCompiled` with the reasons."""

    def __init__(self, driver: Driver, examples: Examples, assumptions: Assumptions) -> None:
        self.driver, self.examples, self.assumptions = driver, examples, assumptions
        self.faults: list[tuple[Place, str]] = []
        self.earlier_faults: list[tuple[Place, str]] = []
        """The reasons for a refusal while some code was not inlined. Inlining all of it may remove them."""
        self.is_listing = False
        self.cause: Exception | None = None
        self.blocks_to_list, self.passes = LISTED_BLOCKS, iter(range(MOST_PASSES))

    def first(self) -> Unit:
        """The IR for a new search, made again if the interpreter ran meanwhile and may have changed data."""
        taken, unit = pauses().taken, self.sample_first()
        if pauses().taken == taken or not effects.are_guarded(unit.failures()):
            return unit
        with pausing(NEVER):
            return self.afresh()

    def wider(self, constants: Constants, types: dict[str, Type], has_effects: bool) -> Unit:
        """The IR for a search that is under way, and so must keep its constants and only widen its types."""
        try:
            with pausing(NEVER if has_effects else pauses()):
                return self.until_stable(Inference(self.assumptions, constants, {**types}))  # type: ignore[dict-item]
        except AssumptionFailed as failure:
            raise NotCompiled(f"{self.assumptions.root}: {failure}, only late in the search") from None

    def sample_first(self) -> Unit:
        """Infer the types, first on a sample of any large constant container, to find most refusals early."""
        with suppress(LargeTable), reading(TableReading.STOP):
            return self.afresh()
        try:
            with reading(TableReading.SAMPLE):
                self.afresh()
        except NotCompiled as refusal:
            if isinstance(refusal.__cause__, Unsupported | NotCompiled):
                raise
        self.faults, self.is_listing, self.blocks_to_list = [], False, LISTED_BLOCKS
        self.earlier_faults = []
        return self.afresh()

    def afresh(self) -> Unit:
        """Infer the types from scratch, and start again whenever an assumption fails."""
        while True:
            try:
                return self.until_stable(Inference(self.assumptions, Constants(self.assumptions)))
            except AssumptionFailed as failure:
                failure.amend(self.assumptions)

    def until_stable(self, inference: Inference) -> Unit:
        """Make inference passes until one is not stale, and has passed the analyses."""
        for _ in islice(self.passes, MOST_IN_A_ROW):
            if self.faults and not cold.leave_out(inference, self.faults):
                break
            self.faults = []
            unit = Unit(inference, MOST_RETRIED if self.earlier_faults else MOST_BLOCKS)
            fault = self.translate(unit)
            if not (fault or self.faults or inference.stale):
                fault = self.analyze(unit)
            if self.faults and self.has_last_resort(inference):
                self.faults = []
            elif self.faults:
                self.cause = Unsupported()
            elif fault:
                self.note(unit, fault)
            elif not inference.stale and all(len(pool.values) == n for pool, n in unit.tabulated.items()):
                return unit
        if not self.faults:
            self.faults = [(self.assumptions.root, "values whose types keep changing")]
        if IS_LARGE in inference.facts and not self.is_listing:
            self.earlier_faults, self.faults = self.faults, []
            raise MustInlineAll(self.earlier_faults[0][1])
        self.list_faults(inference)

    def translate(self, unit: Unit) -> Exception | None:
        """Make one inference pass, record the user's side effects, and return its exception, if any."""
        inference, fault = unit.inference, None
        inference.constants.pause()
        inference.stale, inference.relied_on = False, set()
        with collector_off():
            try:
                self.driver(Functions(unit, self.examples))
            except AssumptionFailed:
                unit.discard()
                raise
            except Exception as error:
                fault = error
            self.faults += effects.refusals(unit, is_complete=not fault)
            self.blocks_to_list -= max(unit.size, 400 * self.is_listing)
            if fault or self.faults or inference.stale:
                unit.discard()
        return fault

    def analyze(self, unit: Unit) -> Exception | None:
        try:
            cold.check(unit)
            effects.check(unit)
            set_order.check(unit)
            memos.check(unit)
            earlier_results.check(unit)
        except AssumptionFailed:
            raise
        except Exception as fault:
            return fault
        return None

    def note(self, unit: Unit, fault: Exception) -> None:
        """Record the exception as a refusal, unless wider types or a slower translation may avoid it."""
        inference, place, reason = unit.inference, unit.place or self.assumptions.root, explained(fault)
        is_repeated = any((place.node, reason) == (at.node, text) for at, text in self.earlier_faults)
        if self.earlier_faults and (is_repeated or unit.size > unit.most_blocks):
            place, reason = self.earlier_faults[0]
        elif isinstance(fault, Unimplemented):
            if self.has_last_resort(inference):
                return
        elif inference.stale or self.has_last_resort(inference):
            return
        elif LEAVES_LABELS_OUT in inference.facts:
            raise LabelsAreRead(reason)
        self.faults, self.cause = [(place, reason)], fault

    def has_last_resort(self, inference: Inference) -> bool:
        """Turn on the next way of writing more code to know more constants, and say whether one applies."""
        for last_resort in NAMES_VARY, LONG_LOOPS_TOO:
            if last_resort in inference.relied_on and last_resort not in inference.facts:
                inference.learn(last_resort)
                return True
        return False

    def list_faults(self, inference: Inference) -> NoReturn:
        """Translate the code again, going on after each fault, to give the user more reasons at once."""
        self.is_listing = True
        falls_back = self.assumptions.is_whole_call and self.assumptions.is_quick  # so one reason will do
        is_useful = not falls_back or any(cold.may_be_left_out(inference, place) for place, _ in self.faults)
        while is_useful and self.blocks_to_list > 0:
            self.translate(Unit(inference, self.blocks_to_list, faults=self.faults))
            if not inference.stale:
                break
        if cold.leave_out(inference, faults := self.faults):
            self.faults, self.is_listing, self.blocks_to_list = [], False, LISTED_BLOCKS
            raise cold.FoundColdBranches(faults[0][1])
        raise NotCompiled(listed(self.faults)) from self.cause


def explained(fault: Exception) -> str:
    if isinstance(fault, Unsupported | NotCompiled):
        return str(fault)
    if isinstance(fault, RecursionError):
        return "code that nests too deeply"
    return f"a fault in unmaze's compiler ({type(fault).__name__}: {fault})"
