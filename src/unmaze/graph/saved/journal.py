"""The checkpoint of a breadth-first search: a folder, to which each save adds the newest states.

`docs/checkpoints.md` describes the files; every later release must read them.
"""

import json
import signal
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from ...errors import InputError, Limit
from ...problem import Problem, State
from ...runtime.checkpoint import OtherProblem, failure_reported, last_failure_reported
from ...runtime.folder import Folder
from ...runtime.loop import Run
from ...runtime.search import STEP_SECONDS
from ...runtime.tapes import Tape, WriteError
from ...search.identity import Identity
from ..breadth import Answer, Breadth, Question
from ..space import Work, finished
from .names import Names
from .packets import Integers, Packet, Page
from .ports import Pages

SEARCH = "breadth-first"
COUNTS_AT_ONCE = 1 << 18


class Journal:
    """Holds the folder's lock from when it is made until it is closed."""

    def __init__(self, path: Path, every: float, problem: Problem, question: Question, names: Names) -> None:
        self.folder, self.identity, self.question = Folder(path), Identity(problem, None), question
        self.names, self.every, self.due = names, every, perf_counter() + every
        self.run: Run[Breadth] | None = None
        self.pages: Pages
        """Of the search that is under way."""
        self.is_interrupted = False
        try:
            self.identify()
        except BaseException:
            self.folder.close()
            raise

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

    def heading(self) -> dict[str, Any]:
        return {"search": SEARCH, "question": self.question, **self.identity.record()}

    # Reading

    def saved_pages(self) -> Iterator[Page]:
        form = None
        for header, data in records(self.folder.tapes["states"]):
            length, form = header["length"], header.get("form", form)
            states, parents = np.split(data, [len(data) - 8 * length * header["parents"]])
            packet = Packet(length, form, states.view("<i8").reshape(length, -1) if form else states)
            yield Page(packet, parents.view("<i8") if header["parents"] else None)

    def saved_counts(self) -> Iterator[Integers]:
        for header, data in records(self.folder.tapes["counts"]):
            if (width := header["width"]) == 8:
                yield data.view("<i8")
            else:
                yield np.array([int.from_bytes(row, "little") for row in data.reshape(-1, width)], object)

    def resume(self, search: Breadth) -> Work[None]:
        """The time that this takes does not count, or a short `timeout` would never get further."""
        record, at, began = self.record, search.at, perf_counter()
        for size in record["layers"]:
            at.descend(at.layer.stop + size)
        at.unexpanded = range(record["expanded"], at.layer.stop)
        search.earlier_nodes, search.earlier_seconds = record["nodes"], record["seconds"]
        if self.has_answer:
            states = [state for page in self.saved_pages() for state in page.packet.states(self.names)]
            search.answer, search.engine = Answer(int(record["paths"], 16), states), record["engine"]
            return
        search.notes.has_labels = True
        if search.ways:
            search.ways.enter(at.layer)
        for page in self.pages_with_counts(at.layer):
            for _ in yield_after(self.pages.restore(page)):
                search.notes.compiling, began = perf_counter() - began, perf_counter()
                yield

    def pages_with_counts(self, layer: range) -> Iterator[Page]:
        first, counts, more = 0, np.zeros(0, np.int64), self.saved_counts()
        for whole in self.saved_pages():
            for page in whole.cut([layer.start - first, layer.stop - first], self.names):
                length = page.packet.length
                if "counts" in self.folder.tapes and first >= layer.start:
                    while len(counts) < length:
                        counts = np.concatenate([counts, next(more)])
                    page, counts = page._replace(counts=counts[:length]), counts[length:]
                yield page
                first += length

    # Writing

    def watch(self, run: Run[Breadth]) -> None:
        self.run = run
        run.watchers.insert(0, self)

    def stepped(self, run: Run[Breadth]) -> None:
        if self.is_interrupted:
            raise KeyboardInterrupt
        self.defer_interrupts()
        search = run.search
        if perf_counter() < self.due or search.done:
            return
        search.stride = 0  # until it is at rest
        if self.can_save(search):
            try:
                with failure_reported(self.folder.name):
                    self.save(run)
            except (Limit, WriteError) as failure:
                self.run = None  # so that `close` does not fail again
                raise run.stopped(failure) if isinstance(failure, Limit) else failure from None
            search.stride, self.due = STEP_SECONDS, perf_counter() + self.every

    def defer_interrupts(self) -> None:
        """Ctrl-C waits for the end of the step, where the search can be saved. A second one does not wait."""
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self.interrupt)

    def interrupt(self, *_: object) -> None:
        self.is_interrupted = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def can_save(self, search: Breadth) -> bool:
        return not search.resume and (search.is_at_rest or search.space.numbers_whole_layers)

    def save(self, run: Run[Breadth]) -> None:
        search, at, space = run.search, run.search.at, run.search.space
        if space.numbers_whole_layers:
            expanded, size = at.layer.start, at.layer.stop
        else:
            finished(space.settle())
            expanded, size = at.unexpanded.start, len(space)
        saved = self.record.get("nodes", 0)
        if size < saved or (size == saved and expanded <= self.record["expanded"]):
            return
        old = self.folder.tapes.get("states")
        tapes = {"states": Tape(old.path, old.length, old.crc) if old else self.folder.new_tape("states")}
        self.write_states(tapes["states"], self.pages_of(range(saved, size)))
        if search.ways:
            tapes["counts"], left = self.folder.new_tape("counts"), range(at.layer.start, size)
            while left:
                write_counts(tapes["counts"], counts := search.ways.of(left[:COUNTS_AT_ONCE]))
                left = left[len(counts) :]
        self.commit(run, tapes, expanded=expanded, nodes=size)

    def pages_of(self, numbers: range) -> Iterator[Page]:
        while numbers:
            yield (page := self.pages.page(numbers))
            numbers = numbers[page.packet.length :]

    def write_states(self, tape: Tape, pages: Iterator[Page]) -> None:
        form: Any = ...
        for (length, new_form, data), parents, _ in pages:
            header: dict[str, Any] = {"length": length, "parents": parents is not None}
            if new_form != form:
                header["form"] = new_form
            columns = [data.astype("<i8", copy=False) if new_form else data]
            write_record(tape, header, columns + ([] if parents is None else [parents.astype("<i8")]))
            form = new_form

    def save_answer(self, run: Run[Breadth], paths: int, states: list[State]) -> None:
        """It takes the place of all the states."""
        tape, search = self.folder.new_tape("states"), run.search
        self.write_states(tape, iter([Page(Packet.pickled(states, self.names))]))
        fields = {"paths": hex(paths), "engine": run.facts()["engine"], "nodes": run.effort()["nodes"]}
        self.commit(run, {"states": tape}, expanded=search.at.layer.stop, **fields)

    def commit(self, run: Run[Breadth], tapes: dict[str, Tape], **fields: Any) -> None:
        progress = {"layers": run.search.layers.copy(), "seconds": run.effort()["seconds"], **fields}
        self.folder.save(self.heading() | progress, tapes)

    def close(self) -> None:
        if signal.getsignal(signal.SIGINT) == self.interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            if self.run and not self.has_answer:
                with last_failure_reported(self.folder.name, is_done=self.run.search.done):
                    self.save_at_last(self.run)
        finally:
            self.folder.tidy()
            self.folder.close()

    def save_at_last(self, run: Run[Breadth]) -> None:
        search = run.search
        if not search.resume and not self.can_save(search):
            with suppress(Exception):  # the next run meets it in its own time
                any(search.is_at_rest for _ in search.steps or ())
        if search.answer:
            self.save_answer(run, *search.answer)
        elif self.can_save(search):
            self.save(run)


def yield_after(work: Work[None]) -> Work[None]:
    yield from work
    yield


def write_record(tape: Tape, header: dict[str, Any], columns: list[Any]) -> None:
    text = json.dumps(header | {"bytes": sum(column.nbytes for column in columns)}).encode()
    tape.append(len(text).to_bytes(8, "little") + text)
    for column in columns:
        tape.append(np.ascontiguousarray(column))


def records(tape: Tape) -> Iterator[tuple[dict[str, Any], Any]]:
    offset = 0
    while offset < tape.length:
        length = int.from_bytes(tape.read(offset, 8), "little")
        header, offset = json.loads(tape.read(offset + 8, length)), offset + 8 + length
        yield header, np.frombuffer(tape.read(offset, header["bytes"]), np.uint8)
        offset += header["bytes"]


def write_counts(tape: Tape, counts: Integers) -> None:
    width = max(8, int(counts.max()).bit_length() // 8 + 1)
    data = counts.astype("<i8") if width == 8 else b"".join(n.to_bytes(width, "little") for n in counts)
    write_record(tape, {"width": width}, [np.frombuffer(data, np.uint8)])
