"""A checkpoint that is a folder: tapes, and a manifest that says how much of each counts.

A save syncs the tapes and then replaces the manifest, so a crash at any moment leaves the last save whole.
`docs/checkpoints.md` describes the files; every later release must read them.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import InputError
from ..files import replacing
from .checkpoint import LARGEST, checksum
from .tapes import Tape, writing

FORMAT, VERSION = "unmaze checkpoint folder", 2
MANIFEST, LOCK = "manifest.json", "lock"
TAPE = re.compile(r"[a-z]+-(\d+)\.bin")
HARMLESS = re.compile(rf"{LOCK}|{MANIFEST}\.new|lost\+found|\..*")


class Folder:
    """Holds the lock from when it is made until it is closed. It changes nothing until it is written to."""

    def __init__(self, path: Path) -> None:
        self.name, self.path = repr(str(path)), path.resolve()
        self.record: dict[str, Any] | None = None
        """What was last saved."""
        self.tapes: dict[str, Tape] = {}
        """Those of the record, by their roles."""
        if self.path.is_file() or not self.path.parent.is_dir():
            fault = "is a file" if self.path.is_file() else "is in a folder that does not exist"
            raise InputError(f"the checkpoint {self.name} {fault}; for this search it must be a folder")
        with writing(self.path):
            self.path.mkdir(exist_ok=True)
            names = {file.name for file in self.path.iterdir()}
            if MANIFEST not in names and not all(map(HARMLESS.fullmatch, names)):
                raise self.refusal("has other files, and no manifest of an unmaze checkpoint")
            self.lock, self.had_lock = FileLock(self.path / LOCK, blocking=False), LOCK in names
            try:
                self.lock.acquire()
            except Timeout:
                raise InputError(f"the checkpoint {self.name} is in use by another run") from None
        try:
            self.load()
        except BaseException:
            self.close()
            raise
        self.serial = max((int(match[1]) for _, match in self.tape_files()), default=0)

    def refusal(self, fault: str) -> InputError:
        return InputError(f"{self.name} {fault}; it is left as it is")

    def load(self) -> None:
        try:
            with (self.path / MANIFEST).open("rb") as file:
                data = file.read(LARGEST)
        except FileNotFoundError:
            return
        except OSError as error:
            raise InputError(f"cannot read the checkpoint {self.name}: {error.strerror}") from None
        try:
            record = json.loads(data)
            if record["format"] != FORMAT:
                raise ValueError
            is_newer = record["version"] > VERSION
            if not is_newer and record.pop("checksum") != checksum(record):
                raise ValueError
            for role, (file, length, crc) in {} if is_newer else record["tapes"].items():
                if not TAPE.fullmatch(file):
                    raise ValueError
                self.tapes[role] = Tape(self.path / file, length, crc)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            is_ours = FORMAT.encode() in data[:100]
            raise self.refusal(
                "is a damaged checkpoint" if is_ours else "is not an unmaze checkpoint"
            ) from None
        if is_newer:
            raise InputError(f"the checkpoint {self.name} is from a newer unmaze: upgrade to resume it")
        for tape in self.tapes.values():
            if not tape.is_intact():
                raise self.refusal(f"is a damaged checkpoint: {tape.path.name} is not as it was written")
        self.record = record

    def tape_files(self) -> list[tuple[Path, re.Match[str]]]:
        return [(file, match) for file in self.path.iterdir() if (match := TAPE.fullmatch(file.name))]

    def new_tape(self, role: str) -> Tape:
        """Only after a first `save`, without which a crash would leave a folder that looks foreign."""
        assert self.record is not None
        self.serial += 1
        return Tape(self.path / f"{role}-{self.serial}.bin")

    def save(self, fields: Mapping[str, Any], tapes: Mapping[str, Tape]) -> None:
        """Any other tape is deleted."""
        listed = {role: [tape.path.name, tape.length, tape.crc] for role, tape in tapes.items()}
        record = {"format": FORMAT, "version": VERSION, **fields, "tapes": listed}
        for tape in tapes.values():
            tape.sync()
        with writing(self.path), replacing(self.path / MANIFEST) as manifest:
            manifest.write(json.dumps(record | {"checksum": checksum(record)}).encode() + b"\n")
        self.record, self.had_lock = record, True
        self.tapes = {role: Tape(tape.path, tape.length, tape.crc) for role, tape in tapes.items()}
        self.tidy()

    def tidy(self) -> None:
        for file, _ in self.tape_files():
            if all(file != tape.path for tape in self.tapes.values()):
                file.unlink()

    def close(self) -> None:
        if not self.had_lock and self.lock.is_locked:
            (self.path / LOCK).unlink(missing_ok=True)
        self.lock.release()
