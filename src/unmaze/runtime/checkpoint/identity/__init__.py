"""What makes two searches the same search, so that a checkpoint resumes its own problem and no other.

    reading      the code and values that the functions can reach, with a digest for each variable (*place*)
    behaviour    the results of the functions, since a reading cannot see everything
    description  the digest of a value; `syntax`, of code; `origins` says whose code is read
    tables       the digest of a large table, quickly
    outside      the environment variables and files that only a reading shows
    format1      how checkpoints of the first format identified a problem
    parcel       the same functions, packed for a cluster
    bookmarks    a solution as plain numbers, from which another process can find it again

Checkpoints store these digests, so changing how any of them is made needs a new format.

These fields of a checkpoint identify the problem:

- `fingerprint` is the SHA-256 of a tree search's `max_depth`, and of a built-in puzzle with its symmetries.
- `places` has a digest for each function, variable and attribute, under a name such as `moves.WALLS`.
- `scratch` lists the places that are counters or memos.
- `arguments` has digests of the `target` and of a cover's option names, where the answer depends on them.
  Another digest covers any cached values that were out of date when the search began.
- `inputs` has a digest for each thing that the functions have read. Its keys are `variable NAME`, `variables`
  (their names), `file PATH` (its bytes), `path PATH` (its type and size), `type PATH`, `folder PATH`, `cwd`
  and `argv`.
- `has_all_inputs` is false if the search began in an earlier format, and may have read other inputs then.
- `reads_standard` is present if the search began in format 2 with Homebrew's Python. That format took the
  standard library there for the user's code, so the search continues to do so.
- `probes` counts the nodes that were probed, and `behaviour` is a digest of the results.

Version 2 has no `arguments`, `inputs` or `has_all_inputs`. Its `places` digest a table of 256 or more items
in a slower way. A witness without `^` includes the last node's results.

Version 1 also has no `places`, `scratch`, `probes`, `behaviour` or `findings`. Its `fingerprint` covers the
functions less deeply, and may differ between versions of Python. It resumes only with the same order of
children.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from itertools import islice
from time import perf_counter
from typing import Any

from ....model.functions import codes_in
from ....problem import Problem
from ....scopes import set_to
from ...puzzle import Puzzle
from ...tree import Task
from ..file import OtherProblem
from ..inputs import Inputs, digest_of, subject_of
from . import format1
from .behaviour import Behaviour, Functions, shared_parts
from .description import Description, digest
from .origins import STANDARD, STANDARD_IN_FORMAT_2, package_of
from .outside import cached_reads, held_inputs, is_self_contained, may_read_inputs
from .reading import CODE, ORDER, Reading, parts_of

MOST_PROBES, PROBING_SECONDS = 1000, 0.5
QUICK_READING = 50_000
"""The most items that each save reads again, to find counters and memos that have changed."""
TARGET, NAMES, INPUTS = (
    "the target",
    "the naming of the options",
    "what the functions read from the environment or from files",
)
STALE = "what a cached function had read"


class TooLarge(Exception):
    """A reading has more items than are allowed."""


class Identity:
    """Identifies a search by its problem, the verb's own functions and `max_depth`.

    Functions may keep counters and memos, which are not part of the problem. A place is treated as such
    *scratch* once it is seen to change while they run.
    """

    def __init__(
        self,
        problem: Problem,
        max_depth: int | None,
        functions: Functions | None = None,
        saves_states: bool = False,
    ) -> None:
        self.problem, self.max_depth = problem, max_depth
        own = {name: function for name, function in (functions or {}).items() if function is not None}
        self.name = problem._identity() if isinstance(problem, Puzzle) else "problem"
        self.fingerprint = self.sealed(" ".join([self.name, *sorted(own)]))
        self.roots = own if isinstance(problem, Puzzle) else parts_of(problem) | own
        self.behaviour, self.inputs = Behaviour(problem, own), Inputs()
        self.depends_on_states = saves_states or bool(own)
        self.check: Callable[[], None] = lambda: None
        """A function that `begin` and `resume` call often. It raises to stop them."""
        self.individuals: Sequence[tuple[Any, str]] = ()
        """Objects that are equal only to themselves, with their names."""
        self.found: dict[str, str] = {}
        """The digest of each place as this run found it. The saved digests are those of the first run."""
        self.fields: dict[str, Any] = {}
        self.scratch: set[str] = set()
        self.unrecorded: list[str] = []
        """After `resume`: the parts of the question that an earlier release did not save."""
        self.reads_standard = False

    def sealed(self, text: str) -> str:
        return hashlib.sha256(f"{text} {self.max_depth}".encode()).hexdigest()

    def recording(self) -> AbstractContextManager[object]:
        """Record inputs if any may be read. The audit hook slows `id`, and so `deepcopy`, permanently."""
        if is_self_contained(self.reading):
            return nullcontext()
        self.inputs.codes = {code for each in self.reading.functions for code in codes_in(each.__code__)}
        return self.inputs

    @contextmanager
    def as_begun(self, record: dict[str, Any]) -> Iterator[None]:
        """Keep reading the standard library as the user's code, if the record's search began so."""
        was_misplaced = record.get("version") == 2 and not hashlib.__file__.startswith(STANDARD_IN_FORMAT_2)
        if not (was_misplaced or record.get("reads_standard")):
            yield
            return
        self.reads_standard = True
        with set_to(STANDARD, STANDARD_IN_FORMAT_2):
            self.reading, self.behaviour.shared = self.read(), shared_parts(self.problem.start)
            yield

    def read(self, version: int = 3) -> Reading:
        return Reading(self.roots, lambda items: self.check(), version)

    @cached_property
    def reading(self) -> Reading:
        """The reading from before any of the functions has run."""
        return self.read()

    @cached_property
    def arguments(self) -> dict[str, str]:
        """Digests of the parts of the question that no place holds, and that can never be scratch."""
        found: dict[str, Any] = {}
        goals = [f for f in self.reading.standard.values() if package_of(f) == "unmaze" and f.__closure__]
        if goals:  # the only closures that unmaze hands out compare a state with a target
            held = (cell.cell_contents for goal in goals for cell in goal.__closure__ or ())
            found[TARGET] = [value for value in held if value is not self.problem.key]
        if isinstance(self.problem, Puzzle) and self.depends_on_states and (names := self.problem._naming()):
            found[NAMES] = names
        named = [*self.behaviour.shared, *self.individuals]
        return {name: Description(value, named=named).digest for name, value in found.items()}

    def begin(self) -> None:
        """Record the problem as it is before the search, when there is no checkpoint yet."""
        self.found, arguments, self.unrecorded = self.reading.places(), self.arguments, []
        arguments = arguments | self.find_earlier_inputs()
        probes = self.probes(MOST_PROBES if self.roots else 0, PROBING_SECONDS)
        self.find_scratch(self.read().places())
        self.fields = {"places": self.found, "probes": len(probes), "behaviour": digest(" ".join(probes))}
        self.fields["arguments"] = arguments

    def find_earlier_inputs(self) -> dict[str, str]:
        """Record inputs read before the search. Return any outdated cached values, as one more argument."""
        for key in held_inputs(self.reading):
            self.inputs.add(key)
        stale = []
        for calls in cached_reads(self.reading):
            with suppress(Exception):  # the inputs that a failing call has read are still recorded
                fresh, kept = (Description(call(), tables={}).digest for call in calls)
                stale += [kept] * (fresh != kept)
            self.check()
        return {STALE: digest(" ".join(sorted(stale)))} if stale else {}

    def probes(self, most: int, seconds: float = float("inf")) -> list[str]:
        probes, deadline = [], perf_counter() + seconds
        for _, probe in islice(self.behaviour.probes(self.max_depth), most):
            self.check()
            probes.append(probe)
            if perf_counter() > deadline:
                break
        return probes

    def resume(self, record: dict[str, Any], tasks: list[Task]) -> list[Task]:
        """Return the tasks to continue with. Raises `OtherProblem` if the record is of another search."""
        if record["version"] == 1:
            tasks = self.resume_format1(record, tasks)
        elif record["fingerprint"] != self.fingerprint:
            raise OtherProblem("it was begun with another puzzle, question or max_depth")
        else:
            self.compare(record)
        if record["version"] < 3:
            reads_inputs = bool(self.inputs.saved()) or may_read_inputs(self.reading)
            self.unrecorded = [*self.arguments, *[INPUTS] * reads_inputs]
            if NAMES in self.unrecorded and self.has_probed_all_names(record.get("probes", 0)):
                self.unrecorded.remove(NAMES)
        else:
            self.unrecorded = [INPUTS] * (not record["has_all_inputs"])
        return tasks

    def has_probed_all_names(self, probes: int) -> bool:
        """Whether this many probes, whose results are unchanged, meet every option that a state can hold."""
        assert isinstance(self.problem, Puzzle)
        states = [state for state, _ in islice(self.behaviour.probes(self.max_depth), probes + 1)]
        met = {name for state in states[:probes] for name in state}
        return len(states) <= probes or met.issuperset(self.problem._naming() or ())

    def compare(self, record: dict[str, Any]) -> None:
        self.found, self.scratch = self.reading.places(), set(record["scratch"])
        is_current, saved, arguments = record["version"] > 2, dict(record["places"]), self.arguments
        found = self.found if is_current else self.read(version=2).places()
        if edited := [place for place in differing(saved, found) if place.startswith(CODE)]:
            self.refuse(edited)  # before any of the edited code is run
        if is_current:
            arguments = arguments | (self.find_earlier_inputs() if STALE in record["arguments"] else {})
            self.compare_question(record, arguments)
        else:
            self.find_earlier_inputs()
        probes = self.probes(min(record["probes"], MOST_PROBES))
        probed = self.read().places()
        if is_current and self.inputs.saved().keys() - record["inputs"].keys():
            # The first run read less, so it began with the contents in a variable that is filled only now.
            self.refuse([place for place in differing(saved, probed) if place in differing(saved, found)])
        self.find_scratch(probed)
        self.refuse(differing(saved, found))
        if digest(" ".join(probes)) != record["behaviour"]:
            raise OtherProblem("its functions now give other results for the same states")
        self.fields = {name: record[name] for name in ("probes", "behaviour")}
        self.fields |= {"places": saved if is_current else self.found, "arguments": arguments}

    def compare_question(self, record: dict[str, Any], arguments: dict[str, str]) -> None:
        for name in sorted({*record["arguments"], *arguments}):
            if record["arguments"].get(name) != arguments.get(name):
                raise OtherProblem(f"{name} has changed")
        for key, saved in record["inputs"].items():
            if digest_of(key) != saved:
                raise OtherProblem(f"{subject_of(key)}, which its functions read, has changed")
            self.check()
        self.inputs.digests |= record["inputs"]
        self.inputs.resumed = record["inputs"]

    def refuse(self, places: list[str]) -> None:
        if changed := [p for p in places if not {p, p.removeprefix(ORDER)} & self.scratch]:
            exact = max((place for place in changed if place.startswith(changed[0])), key=len)
            raise OtherProblem(f"{exact} has changed")

    def resume_format1(self, record: dict[str, Any], tasks: list[Task]) -> list[Task]:
        problem = self.problem
        name = self.name if isinstance(problem, Puzzle) else format1.describe(problem)
        if (
            record["fingerprint"] != self.sealed(name)
            or self.fingerprint != self.sealed(self.name)
            or problem._other_starts
        ):
            raise OtherProblem("its code, its values, max_depth or the version of Python has changed")
        self.begin()
        if any(task.witness and task.witness != format1.witness(problem, task.first) for task in tasks):
            raise OtherProblem(
                "moves gives its children in another order than it did. "
                "If it loops over a set of strings, give PYTHONHASHSEED the value that it had"
            )
        return [task._replace(witness="") for task in tasks]

    def record(self) -> dict[str, Any]:
        """The fields to save, by which `resume` will recognise the search."""
        left = QUICK_READING

        def spend(items: int) -> None:
            nonlocal left
            if (left := left - items) < 0:
                raise TooLarge

        with suppress(TooLarge):
            self.find_scratch(Reading(self.roots, spend).places())
        known: dict[str, Any] = {"scratch": sorted(self.scratch), "inputs": self.inputs.saved()}
        known |= {"reads_standard": True} if self.reads_standard else {}
        is_whole = INPUTS not in self.unrecorded
        return {"fingerprint": self.fingerprint, **self.fields, **known, "has_all_inputs": is_whole}

    def find_scratch(self, places: dict[str, str]) -> None:
        self.scratch.update(differing(self.found, places))


def differing(old: dict[str, str], new: dict[str, str]) -> list[str]:
    """The places whose digests differ. If only one reading has a place, the place around it differs."""
    return [place for place in old if place in new and old[place] != new[place]]
