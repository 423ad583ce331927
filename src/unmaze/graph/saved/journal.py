"""The checkpoint of a breadth-first search: a folder, to which each save adds the newest states.

`docs/internals/checkpoints.md` describes the manifest. Every later release must read the manifest and logs.

A log is a series of records. Each has a word with its header's length, a JSON header, and as many `bytes` as
the header says.

- In the log `states`, a record has `length` states, in the order found. If `parents` is true, a word follows
  for each state, with its parent's number. The header has a `form` whenever that changes. A finished search
  keeps only the path, or the farthest states.
- The log `counts` has the number of shortest paths to each state, from the last finished layer on. Each takes
  `width` bytes.

If `form` is null, the states are a pickled list. An object that is older than the search is saved as a
*name*, such as `moves.MAZE.doors[2]`. This is the shortest way to it from the problem's functions.

Otherwise each state is a row of words, and `form` gives the row's shape (`shapes.py`).
"""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ...errors import InputError, Limit, Restart
from ...problem import Problem, State
from ...results import Stopped
from ...runtime.checkpoint.file import OtherProblem, failure_reported, is_set_aside, last_failure_reported
from ...runtime.checkpoint.folder import Folder
from ...runtime.checkpoint.identity import TARGET, Identity
from ...runtime.checkpoint.identity.behaviour import Functions
from ...runtime.checkpoint.logs import AppendOnlyLog
from ...runtime.checkpoint.preparation import Preparation
from ...runtime.frames import is_from_users_code
from ...runtime.loop import Run
from ...runtime.options import Options
from ...runtime.search import STEP_SECONDS
from ...runtime.watchdog import Overdue
from ..breadth import Answer, Breadth
from ..space import Work, finished
from .interrupts import Interrupts
from .names import Names
from .packets import Integers, Packet, Page
from .serializer import Pages

SEARCH = "breadth-first"
COUNTS_AT_ONCE = 1 << 18


class Journal:
    """The open checkpoint of a breadth-first search. It holds the folder's lock until it is closed."""

    def __init__(
        self, options: Options, problem: Problem, question: str, functions: Functions | None = None
    ) -> None:
        assert options.checkpoint
        self.options, self.question, self.preparation = options, question, Preparation(options)
        self.due = perf_counter() + options.checkpoint_every
        self.identity = identity = Identity(problem, None, functions, saves_states=True)
        self.run: Run[Breadth] | None = None
        self.pages = WeakKeyDictionary[Any, Any]()
        """For each search, the object through which its states are read and written."""
        self.interrupts, self.is_saving = Interrupts(self.may_interrupt), False
        identity.check = self.preparation.check
        with ExitStack() as self.held:
            self.folder = self.held.enter_context(closing(Folder(options.checkpoint)))
            self.held.enter_context(identity.as_begun(self.record))
            self.names = Names(problem, identity.reading)
            identity.individuals = self.names.individuals()
            self.held.enter_context(identity.recording())
            self.identify()
            while self.has_progress and self.is_set_aside(again := self.folder.path / "again"):
                self.folder = self.held.enter_context(closing(Folder(again)))
                self.identify()
            self.preparation.check()
            self.held = self.held.pop_all()

    @property
    def record(self) -> dict[str, Any]:
        return self.folder.record or {}

    @property
    def has_progress(self) -> bool:
        return bool(self.record.get("layers"))

    @property
    def has_answer(self) -> bool:
        return "paths" in self.record

    def identify(self) -> None:
        try:
            if not self.record:
                self.identity.begin()
                self.preparation.check()
                with failure_reported(self.folder.name):
                    self.folder.save(self.heading(), {})
            elif (self.record.get("search"), self.record.get("question")) != (SEARCH, self.question):
                raise OtherProblem("it was begun with another question or method")
            else:
                self.identity.resume(self.record, [])
        except OtherProblem as why:
            raise why.refusal(self.folder.name) from None
        except Limit as limit:
            raise InputError(limit.detail) from None

    def is_set_aside(self, again: Path) -> bool:
        unrecorded = self.identity.unrecorded
        if unrecorded == [TARGET] and self.serves_target():
            return False
        return is_set_aside(self.folder.name, unrecorded, again)

    def serves_target(self) -> bool:
        """Whether a checkpoint of format 2, which does not record its target, is valid for this target.

        The states are the same for every target until that target is met. So this one must end the saved
        path, or not have been met yet.
        """
        record, goal = self.record, self.identity.problem.goal
        if self.question == "explore":
            return True
        if not goal or (self.has_answer and (self.question, record["paths"]) != ("shortest", hex(1))):
            return False
        states = self.saved_states()
        if self.has_answer:
            is_served = goal([*states][-1])
        else:
            above = sum(record["layers"][:-1])
            tested = above if record["expanded"] == above else sum(record["layers"])
            is_served = not any(map(goal, islice(states, tested)))
        if not is_served:
            raise OtherProblem(f"{TARGET} has changed").refusal(self.folder.name)
        return True

    def heading(self) -> dict[str, Any]:
        return {"search": SEARCH, "question": self.question, **self.identity.record()}

    # Reading

    def saved_pages(self) -> Iterator[Page]:
        form = None
        for header, data in records(self.folder.logs["states"]):
            length, form = header["length"], header.get("form", form)
            states, parents = np.split(data, [len(data) - 8 * length * header["parents"]])
            packet = Packet(length, form, states.view("<i8").reshape(length, -1) if form else states)
            yield Page(packet, parents.view("<i8") if header["parents"] else None)

    def saved_states(self) -> Iterator[State]:
        for page in self.saved_pages():
            yield from page.packet.states(self.names)

    def saved_counts(self) -> Iterator[Integers]:
        for header, data in records(self.folder.logs["counts"]):
            if (width := header["width"]) == 8:
                yield data.view("<i8")
            else:
                yield np.array([int.from_bytes(row, "little") for row in data.reshape(-1, width)], object)

    def resume(self, search: Breadth) -> Work[None]:
        """Load the saved search. The time is not counted, or a short `timeout` would allow no progress."""
        record, at, began = self.record, search.at, perf_counter()
        for size in record["layers"]:
            at.descend(at.layer.stop + size)
        at.unexpanded = range(record["expanded"], at.layer.stop)
        search.earlier_nodes, search.earlier_seconds = record["nodes"], record["seconds"]
        if self.has_answer:
            states = [*self.saved_states()]
            search.answer, search.engine = Answer(int(record["paths"], 16), states), record["engine"]
            return
        search.notes.has_labels = True
        if search.ways:
            search.ways.enter(at.layer)
        for page in self.pages_with_counts(at.layer):
            for _ in yield_after(self.pages[search].restore(page)):
                search.notes.compiling, began = perf_counter() - began, perf_counter()
                yield

    def pages_with_counts(self, layer: range) -> Iterator[Page]:
        first, counts, more = 0, np.zeros(0, np.int64), self.saved_counts()
        for whole in self.saved_pages():
            for page in whole.cut([layer.start - first, layer.stop - first], self.names):
                length = page.packet.length
                if "counts" in self.folder.logs and first >= layer.start:
                    while len(counts) < length:
                        counts = np.concatenate([counts, next(more)])
                    page, counts = page._replace(counts=counts[:length]), counts[length:]
                yield page
                first += length

    # Writing

    def watch(self, run: Run[Breadth]) -> None:
        self.run = run
        self.preparation.count_in(run)
        run.watchers.insert(0, self)

    def stepped(self, run: Run[Breadth]) -> None:
        self.interrupts.take_over()
        search = run.search
        if perf_counter() >= self.due and not search.done and not self.interrupts.received:
            search.stride = 0  # pause at every yield, until the search can be saved
            if self.can_save(search):
                self.save_on_the_way(run)
                search.stride, self.due = STEP_SECONDS, perf_counter() + self.options.checkpoint_every
        if self.interrupts.received:
            raise KeyboardInterrupt

    def save_on_the_way(self, run: Run[Breadth]) -> None:
        try:
            with failure_reported(self.folder.name):
                self.save(run)
        except Restart as restart:
            # The loop then makes the search again, from the last save.
            run.search.steps, self.is_saving = raising(restart), False
        except Exception as failure:
            self.run = None  # so that `close` does not fail again
            if isinstance(failure, Limit):
                raise run.stopped(failure) from None
            raise

    def may_interrupt(self, is_in_users_code: bool) -> bool:
        if not self.run or self.run.search.space.numbers_whole_layers:
            return True
        return not self.is_saving and (is_in_users_code or bool(self.run.search.resume))

    def can_save(self, search: Breadth) -> bool:
        if search.space.numbers_whole_layers:
            return not search.resume and sum(search.layers) == search.at.layer.stop
        return not search.resume and search.is_at_rest

    def save(self, run: Run[Breadth]) -> None:
        """Save the search. Reading a space may change it, so `is_at_rest` is false until the save ends."""
        self.is_saving, run.search.is_at_rest = True, False
        self.save_states(run)
        self.is_saving, run.search.is_at_rest = False, True

    def save_states(self, run: Run[Breadth]) -> None:
        search, at, space = run.search, run.search.at, run.search.space
        if space.numbers_whole_layers:
            expanded, size = at.layer.start, at.layer.stop
        else:
            finished(space.settle())
            expanded, size = at.unexpanded.start, search.savable_size()
        saved = self.record.get("nodes", 0)
        if size < saved or (size == saved and expanded <= self.record["expanded"]):
            return
        old = self.folder.logs.get("states")
        logs = {
            "states": AppendOnlyLog(old.path, old.length, old.crc) if old else self.folder.new_log("states")
        }
        self.write_states(logs["states"], pages_of(self.pages[search], range(saved, size)))
        if search.ways:
            logs["counts"], left = self.folder.new_log("counts"), range(at.layer.start, size)
            while left:
                write_counts(logs["counts"], counts := search.ways.of(left[:COUNTS_AT_ONCE]))
                left = left[len(counts) :]
        self.commit(run, logs, expanded=expanded, nodes=size)

    def write_states(self, log: AppendOnlyLog, pages: Iterator[Page]) -> None:
        form: Any = ...
        for (length, new_form, data), parents, _ in pages:
            header: dict[str, Any] = {"length": length, "parents": parents is not None}
            if new_form != form:
                header["form"] = new_form
            columns = [data.astype("<i8", copy=False) if new_form else data]
            write_record(log, header, columns + ([] if parents is None else [parents.astype("<i8")]))
            form = new_form

    def save_answer(self, run: Run[Breadth], paths: int, states: list[State]) -> None:
        """Save the answer, which replaces all the saved states."""
        log, search = self.folder.new_log("states"), run.search
        self.write_states(log, iter([Page(Packet.pickled(states, self.names))]))
        fields = {"paths": hex(paths), "engine": run.facts()["engine"], "nodes": run.effort()["nodes"]}
        self.commit(run, {"states": log}, expanded=search.at.layer.stop, **fields)

    def commit(self, run: Run[Breadth], logs: dict[str, AppendOnlyLog], **fields: Any) -> None:
        progress = {"layers": run.search.layers.copy(), "seconds": run.effort()["seconds"], **fields}
        self.folder.save(self.heading() | progress, logs)

    def close(self) -> None:
        ending = sys.exception()
        with self.held, closing(self.interrupts):
            self.held.callback(self.folder.tidy)
            if (run := self.run) and not self.has_answer:
                with last_failure_reported(self.folder.name, is_done=run.search.done):
                    self.save_at_last(run, ending)
        if self.interrupts.received and not isinstance(ending, KeyboardInterrupt):
            raise KeyboardInterrupt

    def save_at_last(self, run: Run[Breadth], ending: BaseException | None) -> None:
        search, escaped = run.search, [ending]
        if search.resume or not search.steps:
            return
        if not self.can_save(search) and not self.is_saving:
            try:
                any(search.is_at_rest for _ in search.steps)
            except (Exception, Overdue, KeyboardInterrupt) as error:  # a resumed run will meet it again
                escaped.append(error)
        self.is_saving, reason = True, ending.reason if isinstance(ending, Stopped) else "timeout"
        interruptions = [error for error in escaped if isinstance(error, Overdue | KeyboardInterrupt)]
        if self.options.watchdog.firings + self.interrupts.raised > sum(
            map(is_from_users_code, interruptions)
        ):
            raise Limit(reason, "a function caught the interruption, so the last save stands")
        if search.answer:
            self.save_answer(run, *search.answer)
        elif self.can_save(search):
            search.space.deadline = perf_counter()
            try:
                self.save(run)
            except Restart as restart:
                raise restart.limit from None
        elif interruptions or isinstance(ending, Stopped):
            raise Limit(reason, "the search was left in the middle of a step, so the last save stands")


def raising(error: Exception) -> Work[None]:
    raise error
    yield


def pages_of(pages: Pages, numbers: range) -> Iterator[Page]:
    while numbers:
        yield (page := pages.page(numbers))
        numbers = numbers[page.packet.length :]


def yield_after(work: Work[Any]) -> Work[None]:
    yield from work
    yield


def write_record(log: AppendOnlyLog, header: dict[str, Any], columns: list[Any]) -> None:
    text = json.dumps(header | {"bytes": sum(column.nbytes for column in columns)}).encode()
    log.append(len(text).to_bytes(8, "little") + text)
    for column in columns:
        log.append(np.ascontiguousarray(column))


def records(log: AppendOnlyLog) -> Iterator[tuple[dict[str, Any], Any]]:
    offset = 0
    while offset < log.length:
        length = int.from_bytes(log.read(offset, 8), "little")
        header, offset = json.loads(log.read(offset + 8, length)), offset + 8 + length
        yield header, np.frombuffer(log.read(offset, header["bytes"]), np.uint8)
        offset += header["bytes"]


def write_counts(log: AppendOnlyLog, counts: Integers) -> None:
    width = max(8, int(counts.max()).bit_length() // 8 + 1)
    data = counts.astype("<i8") if width == 8 else b"".join(n.to_bytes(width, "little") for n in counts)
    write_record(log, {"width": width}, [np.frombuffer(data, np.uint8)])
