"""One compiled call: from its arguments, through machine code, to its result."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from ..compiler.frontend.recursion_limit import python_depth
from ..compiler.ir import Reason
from ..compiler.outside.building import Inexact
from ..compiler.outside.commit import Commit
from ..compiler.outside.copying import Copy
from ..compiler.outside.snapshots import Changed
from ..compiler.pauses import collector_off
from ..compiler.whole_call import Abandoned, RaiseSite
from ..errors import NotCompiled
from .machine import Machine, Restart
from .printer import Printer
from .programs import Programs
from .raising import raise_at

WATCHED_SHARE = 50
"""A call spends one part in this many, at most, on looking for changes to its data."""
DISPATCH_FRAMES = 4
"""The frames from the trampoline's to that of `Transaction.run`. A plain call would have none of them."""


@dataclass
class Outcome:
    """How a compiled call ended."""

    seconds: float
    overhead: float
    """The seconds in machine code, and those that went to copying."""
    value: Any = None
    failure: str | None = None
    """Why Python must make the call after all, if it must. Nothing has then been changed."""
    printer: Printer | None = None
    raised_at: RaiseSite | None = None
    """If the `value` is an exception that the call has raised: where it did so."""

    def result(self) -> Any:
        return raise_at(self.raised_at, self.value) if self.raised_at else self.value

    def replaying(self) -> AbstractContextManager[None]:
        """Enclose the call that Python makes after a failure."""
        return self.printer.replaying() if self.printer else nullcontext()


class Transaction:
    def __init__(self, programs: Programs, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        """Find or compile the program, and copy the data in; or else raise `NotCompiled`."""
        self.programs, self.names, self.values = programs, (*keywords,), (*arguments, *keywords.values())
        self.began, self.printer = perf_counter(), Printer()
        self.change: Changed | None = None
        try:
            self.entry, self.copy = programs.for_call(self.names, self.values)
        except Changed as change:
            self.change = change

    def run(self) -> Outcome:
        """Run the call. If a guard disproves an assumption, compile it again and begin anew."""
        depth = python_depth() - DISPATCH_FRAMES
        if self.change:
            return Outcome(0.0, 0.0, failure=str(self.change))
        while True:
            self.entered, program, copy = perf_counter(), self.entry.program, self.copy
            try:
                try:
                    with Machine.take() as machine:
                        machine.registers.variables, machine.roots = copy.address, copy.roots
                        machine.owner = self
                        machine.on_poll.append(Watch(copy))
                        if not (status := self.printer.run(machine, program.library, "call", depth)):
                            return self.committed(machine)
                except Restart:
                    self.entry, self.copy = self.programs.for_call(self.names, self.values)
                    continue
                failure = program.failure(status)
                if failure.reason is Reason.MEMBERS or not program.assumptions.can_drop(failure):
                    return self.failed(failure)
                assumptions = self.programs.assumptions() if program.is_reused else program.assumptions
                assumptions.drop(failure, program.constants.widest)
                self.entry, self.copy = self.programs.compiled(
                    self.names, self.values, assumptions, program.outside.found
                )
                self.began = perf_counter()
            except (Abandoned, NotCompiled, Changed, Inexact) as reason:
                return self.failed(reason)

    def failed(self, reason: object) -> Outcome:
        return Outcome(
            perf_counter() - self.entered, self.entered - self.began, None, str(reason), self.printer
        )

    def committed(self, machine: Machine) -> Outcome:
        seconds = perf_counter() - self.entered
        try:
            with collector_off():  # a collection may run a finalizer, and is slow while many objects are made
                commit = Commit(self.copy)
                program, raised_at = self.entry.program, machine.registers.raised_at
                if commit.is_to_check_keys() and (status := machine.run(program.library, "call", 0)):
                    raise Inexact(program.failure(status))
                if commit.late:
                    machine.leave_to(commit.late)
                commit.write()
        except (Changed, Inexact):
            machine.roll_back()
            raise
        self.entry.kept = self.copy.kept.after(self.copy)
        outcome = Outcome(seconds, perf_counter() - self.began - seconds, commit.results.get("result"))
        if "raised" in commit.results:
            outcome.value = commit.results["raised"]
            outcome.raised_at = self.copy.constants.objects.values[raised_at]
        return outcome


class Watch:
    """At a poll, ends the call if Python has changed its data. Only variables are looked at each time."""

    def __init__(self, copy: Copy) -> None:
        self.copy, self.due = copy, 0.0

    def __call__(self) -> None:
        snapshots, began = self.copy.snapshots(), perf_counter()
        is_due = began >= self.due
        if not all(snapshot.holds() for snapshot in (snapshots if is_due else snapshots[:2])):
            raise Abandoned(str(Changed()))
        if is_due:
            self.due = began + WATCHED_SHARE * (perf_counter() - began)
