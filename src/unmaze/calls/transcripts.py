"""What a call has printed, so that a later attempt at the same call does not print it again.

An attempt prints what the one before it did, unless the text depends on the clock. So the latest lines are
kept, and a line is passed over if it differs from the one that is due only in its numbers. Any other is new.
"""

import re
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

KEPT = 1 << 20
"""The characters of a stream's latest text that are kept. Earlier lines are only counted."""
LOOKAHEAD = 4
"""An earlier attempt may have printed fewer than this many lines in a row that a later one does not."""
LINE_END = re.compile(r"(?<=[\n\r])")
NUMBER = re.compile(r" *-?\d+(?:\.\d+)?(?:e[-+]\d+)? *")
LOCK = threading.RLock()


class Repetition:
    """Takes from an attempt's text all that has been printed already."""

    def __init__(self, counted: int, kept: str) -> None:
        *lines, self.unfinished = LINE_END.split(kept)
        self.counted, self.lines, self.matched, self.held = counted, deque(lines), 0, ""
        self.has_new = False
        """Whether any text has been new. Until then, each flush has been made before too."""

    @property
    def is_over(self) -> bool:
        return not (self.counted or self.lines) and self.matched == len(self.unfinished)

    def new_in(self, text: str) -> str:
        if self.counted:
            parts = text.split("\n", self.counted)
            self.counted -= len(parts) - 1
            text = "" if self.counted else parts[-1]
        pieces, new, self.held = deque(LINE_END.split(self.held + text)), "", ""
        while self.lines and len(pieces) > 1:
            new += "" if self.is_due(line := pieces.popleft()) else line
        if self.lines:
            self.held = pieces[0]
        new += "" if self.lines else self.past_unfinished("".join(pieces))
        self.has_new |= bool(new)
        return new

    def is_due(self, line: str) -> bool:
        for at, earlier in enumerate(islice(self.lines, LOOKAHEAD if line.strip() else 1)):
            if line == earlier or NUMBER.split(line) == NUMBER.split(earlier):
                for _ in range(at + 1):
                    self.lines.popleft()
                return True
        return False

    def past_unfinished(self, text: str) -> str:
        if self.unfinished.startswith(text, self.matched):
            self.matched += len(text)
            return ""
        due = self.unfinished[self.matched :]
        pattern = (
            re.escape(due) if text.startswith(due) else NUMBER.pattern.join(map(re.escape, NUMBER.split(due)))
        )
        if not (match := re.match(pattern, text)) and not LINE_END.search(text):
            self.held = text
            return ""
        self.matched = len(self.unfinished)
        return text[match.end() if match else 0 :]


class Transcript:
    """The text that one stream has been given."""

    def __init__(self, stream: Any) -> None:
        self.stream, self.counted, self.kept, self.room = stream, 0, list[str](), 2 * KEPT
        self.repetition: Repetition | None = None
        self.error: tuple[str, Exception] | None = None
        """The stream's method that has raised, and the exception."""

    @staticmethod
    def can_be_kept(stream: Any) -> bool:
        """Whether a stream's own dict can hide its methods, which is how Python's attempt is diverted."""
        cls = type(stream)
        is_plain = not any(hasattr(getattr(cls, name, None), "__set__") for name in ("write", "flush"))
        return bool(cls.__dictoffset__) and is_plain

    def rewind(self) -> None:
        self.repetition = Repetition(self.counted, "".join(self.kept))

    def repeating(self) -> Repetition | None:
        return self.repetition if self.repetition and not self.repetition.is_over else None

    def write(self, text: str) -> None:
        if (repetition := self.repeating()) and not (text := repetition.new_in(text)):
            return
        self.stream.write(text)
        self.kept.append(text)
        self.room -= len(text) + 8
        if self.room < 0:
            whole = "".join(self.kept)
            start = whole.rfind("\n", 0, max(len(whole) - KEPT, 0)) + 1
            self.counted += whole.count("\n", 0, start)
            self.kept, self.room = [whole[start:]], KEPT

    def flush(self, times: int) -> None:
        if not (repetition := self.repeating()) or repetition.has_new:
            for _ in range(times):
                self.stream.flush()

    def finish(self) -> None:
        """Write the end of the last attempt's text, if that was held back in case it was an old line."""
        if self.repetition and self.repetition.held:
            self.stream.write(self.repetition.held)

    @contextmanager
    def replaying(self) -> Iterator[None]:
        self.rewind()
        with LOCK:
            diversions = [Diversion(self, name) for name in ("write", "flush") if hasattr(self.stream, name)]
        try:
            yield
        finally:
            for diversion in diversions:
                diversion.remove()
            self.finish()


class Diversion:
    """Stands for a method of a stream, while Python makes a call in this thread. Several may be chained."""

    def __init__(self, transcript: Transcript, name: str) -> None:
        self.transcript, self.name, self.own = transcript, name, vars(transcript.stream)
        self.method, self.hidden = getattr(transcript.stream, name), self.own.get(name)
        self.thread: int | None = threading.get_ident()
        self.own[name] = self

    def __call__(self, *arguments: Any) -> Any:
        transcript, text = self.transcript, arguments[0] if arguments else ""
        if threading.get_ident() != self.thread or not isinstance(text, str):
            return self.method(*arguments)
        repetition = transcript.repeating()
        new = repetition.new_in(text) if repetition and text else text
        is_new = new if arguments else not repetition
        if is_new and transcript.error and transcript.error[0] == self.name:
            error, transcript.error = transcript.error[1], None
            raise error
        if not repetition:
            if not transcript.error:
                self.remove()
            return self.method(*arguments)
        if new:
            self.method(new)
        return len(text) if arguments else self.method() if repetition.has_new else None

    def remove(self) -> None:
        with LOCK:
            self.thread = None
            while isinstance(top := self.own.get(self.name), Diversion) and top.thread is None:
                if top.hidden is None:
                    del self.own[self.name]
                else:
                    self.own[self.name] = top.hidden
