"""Python's side of what a whole call prints. `compiler/stdlib/printing.py` has the layout of the buffer.

The buffer is emptied at each poll, when it is full, and before the call commits. If a guard fails, what is
still in it is dropped. If a stream raises, the call is abandoned, and Python meets that error in its place.
"""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiler.marshalling.arrays import address
from ..compiler.whole_call import Abandoned
from .transcripts import Transcript

if TYPE_CHECKING:
    from .machine import Machine

BUFFER_WORDS = 1 << 15


class Printer:
    """Writes the text of one call, in all the attempts at it."""

    def __init__(self) -> None:
        self.transcripts: dict[int, Transcript] = {}
        self.machine: Machine | None = None
        """The machine of the present attempt, once that has printed."""

    def make_room(self, machine: "Machine", objects: list[Any], words: int) -> None:
        if self.machine is None:
            self.machine, self.objects, self.buffer = machine, objects, np.empty(0, np.int64)
            machine.on_poll.append(self.drain)
            for transcript in self.transcripts.values():
                transcript.rewind()
        else:
            self.drain()
        if words > len(self.buffer):
            self.buffer = np.empty(max(words, BUFFER_WORDS), np.int64)
        machine.registers.printed = address(self.buffer)
        machine.registers.printed_end = address(self.buffer) + self.buffer.nbytes

    def run(self, machine: "Machine", *arguments: Any) -> int:
        """Make an attempt, as `Machine.run` does."""
        try:
            status = machine.run(*arguments)
            if not status and self.machine:
                self.finish(machine)
            return status
        except Abandoned:
            raise
        except BaseException:  # Ctrl-C, so there is no further attempt
            with suppress(Abandoned):
                self.drain()
            raise
        finally:
            self.machine = None

    def finish(self, machine: "Machine") -> None:
        try:
            self.drain()
        except Abandoned:
            machine.roll_back()
            raise
        for transcript in self.transcripts.values():
            transcript.finish()

    def drain(self) -> None:
        if not self.machine or not (size := self.machine.registers.printed - address(self.buffer)):
            return
        words, self.machine.registers.printed = self.buffer[: size // 8], address(self.buffer)
        is_character = words >= 0
        text = words[is_character].astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        ends = np.flatnonzero(~is_character)
        marks, bounds = ~words[ends], np.append(0, ends - np.arange(len(ends)))
        changes = (np.flatnonzero(np.diff(marks)) + 1).tolist()
        for first, last in zip([0, *changes], [*changes, len(marks)]):
            number, is_flush = divmod(int(marks[first]), 2)
            transcript = self.transcript_of(self.objects[number])
            try:
                if is_flush:
                    transcript.flush(last - first)
                else:
                    write(transcript, text, bounds[first : last + 1])
            except Exception as error:
                transcript.error = "flush" if is_flush else "write", error
                raise Abandoned(f"its output has met an error ({type(error).__name__})") from None

    def transcript_of(self, stream: Any) -> Transcript:
        stream = getattr(sys, stream, None) if type(stream) is str else stream
        if id(stream) not in self.transcripts:
            if not Transcript.can_be_kept(stream):
                raise Abandoned(f"it prints to a stream of type {type(stream).__name__}")
            self.transcripts[id(stream)] = Transcript(stream)
        return self.transcripts[id(stream)]

    @contextmanager
    def replaying(self) -> Iterator[None]:
        """Enclose the call that Python makes after a failure, so that nothing is printed twice."""
        with ExitStack() as stack:
            for transcript in self.transcripts.values():
                stack.enter_context(transcript.replaying())
            yield


def write(transcript: Transcript, text: str, bounds: Any) -> None:
    """Write the pieces of a text: all at once, unless the stream could tell, or one of them is in error."""
    stream = transcript.stream
    if type(stream) in (io.TextIOWrapper, io.StringIO) and "write" not in vars(stream):
        with suppress(UnicodeEncodeError):
            whole = text[bounds[0] : bounds[-1]]
            if stream.encoding and not whole.isascii():
                whole.encode(stream.encoding, stream.errors)
            return transcript.write(whole)
    for start, end in pairwise(bounds.tolist()):
        transcript.write(text[start:end])
