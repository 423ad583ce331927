"""What makes two searches the same search, so that a checkpoint resumes its own problem and no other.

    reading      the code and values that the functions can reach, place by place
    behaviour    what the functions give, since no reading sees everything
    description  the digest of a value; `syntax`, of code; `origins` says whose code is read
    format1      what the first checkpoints had instead
    parcel       the same functions, packed for a cluster

Checkpoints store these digests: to change how any is made is to make a new format.
"""

import hashlib
from contextlib import suppress
from itertools import islice
from time import perf_counter
from typing import Any

from ...problem import Problem
from ...runtime.checkpoint import OtherProblem
from ...runtime.tree import Task
from ..puzzle import Puzzle
from . import format1
from .behaviour import Behaviour, Functions
from .description import TooLarge, digest
from .reading import CODE, ORDER, Reading, parts_of

MOST_PROBES, PROBING_SECONDS = 1000, 0.5
QUICK_READING = 50_000
"""The items that may be read again at each save."""


class Identity:
    """A problem, a verb's own functions and a depth.

    Functions may keep counters and memos, which are not part of the problem. A place is taken for such
    *scratch* once it is seen to change while they run.
    """

    def __init__(self, problem: Problem, max_depth: int | None, functions: Functions | None = None) -> None:
        self.problem, self.max_depth = problem, max_depth
        own = {name: function for name, function in (functions or {}).items() if function is not None}
        self.name = problem._identity() if isinstance(problem, Puzzle) else "problem"
        self.fingerprint = self.sealed(" ".join([self.name, *sorted(own)]))
        self.roots = own if isinstance(problem, Puzzle) else parts_of(problem) | own
        self.behaviour = Behaviour(problem, own)
        self.found: dict[str, str] = {}
        """The places as this run found them. Those that are saved are as the first run did."""
        self.fields: dict[str, Any] = {}
        self.scratch: set[str] = set()

    def sealed(self, text: str) -> str:
        return hashlib.sha256(f"{text} {self.max_depth}".encode()).hexdigest()

    def begin(self) -> None:
        self.found, probes = Reading(self.roots).places(), []
        deadline = perf_counter() + PROBING_SECONDS
        for probe in islice(self.behaviour.probes(self.max_depth), MOST_PROBES if self.roots else 0):
            probes.append(probe)
            if perf_counter() > deadline:
                break
        self.find_scratch(Reading(self.roots))
        self.fields = {"places": self.found, "probes": len(probes), "behaviour": digest(" ".join(probes))}

    def resume(self, record: dict[str, Any], tasks: list[Task]) -> list[Task]:
        if record["version"] == 1:
            return self.resume_format1(record, tasks)
        if record["fingerprint"] != self.fingerprint:
            raise OtherProblem("it was begun with another puzzle, question or max_depth")
        self.fields = {name: record[name] for name in ("places", "probes", "behaviour")}
        self.found, self.scratch = Reading(self.roots).places(), set(record["scratch"])
        saved = dict(record["places"])
        if edited := [place for place in differing(saved, self.found) if place.startswith(CODE)]:
            self.refuse(edited)  # before any of it is run
        probes = [*islice(self.behaviour.probes(self.max_depth), min(record["probes"], MOST_PROBES))]
        self.find_scratch(Reading(self.roots))
        self.refuse(differing(saved, self.found))
        if digest(" ".join(probes)) != record["behaviour"]:
            raise OtherProblem("its functions now give other results for the same states")
        return tasks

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
        with suppress(TooLarge):
            self.find_scratch(Reading(self.roots, QUICK_READING))
        return {"fingerprint": self.fingerprint, **self.fields, "scratch": sorted(self.scratch)}

    def find_scratch(self, reading: Reading) -> None:
        self.scratch.update(differing(self.found, reading.places()))


def differing(old: dict[str, str], new: dict[str, str]) -> list[str]:
    """A place that only one of them has is part of another, which then differs."""
    return [place for place in old if place in new and old[place] != new[place]]
