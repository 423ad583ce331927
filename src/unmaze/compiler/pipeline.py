"""Runs the stages of the compiler, from a driver and the user's functions to a `Program`."""

import threading
from collections.abc import Sequence
from itertools import chain

from ..errors import NotCompiled, Outgrown
from .analysis import effects
from .analysis.deoptimization import Deoptimization
from .assumptions import Assumptions
from .backend.codegen import assembly_of
from .fixpoint import Fixpoint
from .functions import Driver, Examples, Functions
from .ir import Reason
from .marshalling.transfers import dumping, written_indexers
from .program import Program, examples_of
from .refusals import described
from .reuse.fingerprint import Parameter
from .types.base import Type, load
from .unit import Unit


def compiled(
    driver: Driver,
    examples: Examples,
    assumptions: Assumptions,
    earlier: Program | None = None,
    parameters: Sequence[Parameter] = (),
) -> Program:
    """Compile a program. After an `earlier` one, it keeps the constants and only widens the types."""
    indexers: dict[Type, str] = {}

    def write(user: Functions) -> None:
        driver(user)
        dumping(user.unit, "dump", lambda code, address: load(code, user.inference.types["state"], address))
        indexers.clear()
        indexers.update(written_indexers(user.unit))

    assumptions.parameters = {parameter.slot: number for number, parameter in enumerate(parameters)}
    examples = examples | examples_of(parameters)
    fixpoint, lock = Fixpoint(write, examples, assumptions), earlier.lock if earlier else threading.RLock()
    with lock:
        unit = widened(fixpoint, earlier) if earlier else fixpoint.first()
        deoptimization = Deoptimization(unit, unit.failures())
        program = Program(unit, assembly_of(unit, deoptimization.failures), indexers, deoptimization, lock)
        tables = (table.value for table in program.constants.laid_out.values())
        if program.has_sharing(chain(tables, *examples.values())):
            raise NotCompiled(described(assumptions.root, Reason.SHARED.value))
        program.load(program.assembly, assumptions.is_quick)
        program.take(parameters)
    return program


def widened(fixpoint: Fixpoint, earlier: Program) -> Unit:
    has_effects = effects.are_guarded(earlier.deoptimization.failures)
    if earlier.is_reused and earlier.is_stateless:  # it has read an earlier call's objects, which may change
        earlier.constants.forget_objects()
    try:
        return fixpoint.wider(earlier.constants, earlier.types, has_effects)
    except NotCompiled as refusal:
        if earlier.is_reused:  # it has lost some of its assumptions, which only a new search can make again
            raise Outgrown(str(refusal)) from None
        raise
