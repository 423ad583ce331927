"""A checkpoint that is a folder: logs, and a manifest that says how many bytes of each are valid.

A save syncs the logs and then replaces the manifest, so a crash at any moment leaves the last save whole.
`docs/internals/checkpoints.md` describes the files; every later release must read them.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files import is_signed, replacing, signed_name
from .file import read_record, record_bytes, require_ours
from .locks import Lock
from .logs import AppendOnlyLog, writing

FORMAT = "unmaze checkpoint folder"
LOGS = "tapes"
"""The field of the manifest that lists the logs."""
MANIFEST, LOCK = "manifest.json", "lock"
LOG_NAME = re.compile(r"[a-z]+-[0-9a-f]+\.bin")
HARMLESS = re.compile(rf"{LOCK}(\.unmaze)?|{MANIFEST}(-[0-9a-f]+)?\.new|lost\+found|\..*")


class Folder:
    """A checkpoint folder, which is locked until it is closed. Nothing in it changes until a write."""

    def __init__(self, path: Path) -> None:
        self.name, self.path = repr(str(path)), path.resolve()
        self.record: dict[str, Any] | None = None
        """The manifest that was last saved."""
        self.logs: dict[str, AppendOnlyLog] = {}
        """The logs that the manifest lists, by their roles."""
        self.has_saved = False
        if self.path.is_file() or not self.path.parent.is_dir():
            fault = "is a file" if self.path.is_file() else "is in a folder that does not exist"
            raise InputError(f"the checkpoint {self.name} {fault}; for this search it must be a folder")
        with writing(self.path):
            self.path.mkdir(exist_ok=True)
            names = {file.name for file in self.path.iterdir()}
            if not (self.path / MANIFEST).is_file() and not all(map(HARMLESS.fullmatch, names)):
                raise self.refusal("has other files, and no manifest of an unmaze checkpoint")
            self.lock = Lock(self.path / LOCK)
            if not self.lock.acquire():
                raise InputError(f"the checkpoint {self.name} is in use by another run")
        try:
            self.load()
        except BaseException:
            self.close()
            raise

    def refusal(self, fault: str) -> InputError:
        return InputError(f"{self.name} {fault}; it is left as it is")

    def load(self) -> None:
        self.record, self.logs = read_record(self.path / MANIFEST, FORMAT, self.name, self.logs_in) or (
            None,
            {},
        )
        for log in self.logs.values():
            if not log.is_intact():
                raise self.refusal(f"is a damaged checkpoint: {log.path.name} is not as it was written")

    def logs_in(self, record: dict[str, Any]) -> dict[str, AppendOnlyLog]:
        listed = record[LOGS].items()
        if not all(LOG_NAME.fullmatch(file) for _, (file, _, _) in listed):
            raise ValueError
        return {role: AppendOnlyLog(self.path / file, length, crc) for role, (file, length, crc) in listed}

    def new_log(self, role: str) -> AppendOnlyLog:
        """Make a new log. Call `save` first: a folder with a log and no manifest is refused later."""
        assert self.record is not None
        return AppendOnlyLog(self.path / signed_name(role, ".bin"))

    def save(self, fields: Mapping[str, Any], logs: Mapping[str, AppendOnlyLog]) -> None:
        """Save a manifest of these fields and logs, and delete any other log."""
        listed = {role: [log.path.name, log.length, log.crc] for role, log in logs.items()}
        data = record_bytes(FORMAT, record := {**fields, LOGS: listed})
        before, manifest = [log.path for log in self.logs.values()], self.path / MANIFEST
        for log in logs.values():
            log.sync()
        with writing(self.path):
            try:
                with replacing(require_ours(manifest, FORMAT)) as file:
                    file.write(data)
            finally:  # Ctrl-C or an error may come just after the manifest is replaced
                if manifest.is_file() and manifest.read_bytes() == data:
                    self.logs = {role: copy(log) for role, log in logs.items()}
                    self.record, self.has_saved = record, True
        self.tidy(*before)

    def tidy(self, *earlier: Path) -> None:
        """Delete the logs that `new_log` named and those in `earlier`, unless the manifest lists them."""
        with suppress(OSError):  # a log that is left behind only wastes disk space
            signed = (file for file in self.path.glob("*.bin") if is_signed(file.name))
            for file in {*signed, *earlier} - {log.path for log in self.logs.values()}:
                file.unlink(missing_ok=True)

    def close(self) -> None:
        self.lock.release(leave_nothing=not self.has_saved)
