"""The programs of one decorated function: finds the one that fits a call, or else compiles it.

    in memory   a program serves while the snapshot of its constants holds, and the data fits its types
    on disk     it is found by its fingerprint, which leaves out the variables that are known to vary
    compiled    if the data did not fit an earlier program, the new one takes both

A function's `History` says which variables vary: those that it assigns, and those whose values have differed
between two calls, in this process or in another. A `Refusal` saves the next run from compiling in vain.
"""

import json
import locale
import sys
import threading
import time
import zlib
from abc import get_cache_token
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from operator import call, is_, ne
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from .. import cache
from ..compiler.assumptions import Assumptions
from ..compiler.backend import object_cache
from ..compiler.marshalling.constants import Constants
from ..compiler.outside.copying import Copy, Kept
from ..compiler.outside.snapshots import Changed, Snapshot
from ..compiler.outside.survey import Survey
from ..compiler.outside.variables import Argument
from ..compiler.program import Program
from ..compiler.reuse.call_fingerprint import CallFingerprint
from ..compiler.reuse.fingerprint import Indescribable, digest_of
from ..compiler.reuse.program_cache import file_for, is_portable, versions
from ..compiler.reuse.serialization import NotPortable, pickled, unpickled
from ..compiler.types.base import Type
from ..compiler.types.opaque import Opaque
from ..errors import NotCompiled, NotForThisData
from ..runtime.profile import REFUSAL_SECONDS

MOST_PROGRAMS = 8
SETTINGS: Any = sys.get_int_max_str_digits, partial(locale.setlocale, locale.LC_NUMERIC), np.get_printoptions
"""The limits and formats that compiled code imitates."""


class Entry:
    """A program that is loaded, with the fingerprint of the constants that it was made for."""

    def __init__(self, program: Program, fingerprint: CallFingerprint | None, form: Hashable) -> None:
        self.program, self.form, self.kept = program, form, Kept()
        self.digest = fingerprint.digest if fingerprint else None
        self.watch = fingerprint.watch if fingerprint else None
        self.described = fingerprint.described if fingerprint else []
        self.registrations = get_cache_token()

    def is_current(self) -> bool:
        """Whether the constants are as they were, and no class has been registered with an abstract one."""
        return bool(self.watch and self.watch.holds()) and self.registrations == get_cache_token()

    def copy_in(self, values: Sequence[Any]) -> Copy | None:
        """Lay out the data for a call, or give None if it does not fit."""
        with self.program.lock:
            if self.kept.batches and self.kept.holds() and (copy := self.copy_with(self.kept, values)):
                return copy
            self.kept = Kept()  # its objects may have other origins now
            return self.copy_with(self.kept, values)

    def copy_with(self, kept: Kept, values: Sequence[Any]) -> Copy | None:
        program, interface = self.program, self.program.outside
        survey = Survey(program.constants, interface.used, kept.batches)
        for variable in interface.variables:
            is_argument = type(variable) is Argument
            survey.add(variable, values[variable.name] if is_argument else variable.take(survey.snapshot))
        if not interface.fits(survey) or any(len(pool.values) != n for pool, n in program.tabulated.items()):
            return None
        if survey.has_namespaces():
            raise NotForThisData("a dict that is also an object's `__dict__`")
        try:
            return Copy(program.constants, interface, survey, kept, self.watch or Snapshot())
        except Exception:  # a set is read again, and another thread may have changed it
            if all(batch.snapshot.holds() for batch in survey.batches):
                raise
            raise Changed from None


class History:
    """What earlier calls have shown about a function's variables, by their names."""

    def __init__(self, function: Any) -> None:
        parts = [function.func, *function.args] if type(function) is partial else [function]  # with a reader
        code = [part.__code__ for part in parts if type(part) is FunctionType][-1]
        key = digest_of(code, code.co_filename)
        self.file: Path = cache.cache_folder() / "programs" / f"{key}.history"
        self.assigned, self.differing, self.needed = set[str](), set[str](), set[str]()
        """`needed` are those that differ, but that the code compiles only with as constants."""
        self.values: dict[str, str] = {}
        self.stored = cache.load(self.file)
        with suppress(TypeError, ValueError):
            self.values, *names = json.loads(self.stored)  # type: ignore[arg-type]
            self.assigned, self.differing, self.needed = map(set, names)

    @property
    def varying(self) -> frozenset[str]:
        return frozenset(self.assigned | self.differing - self.needed)

    def note(self, constants: dict[str, list[object]]) -> None:
        for name, values in constants.items():
            with suppress(ValueError):  # an integer may be too long for `repr`
                if not any(type(value) is frozenset for value in values):  # its text depends on the process
                    text = blake2b(ascii(sorted({*map(ascii, values)})).encode(), digest_size=8).hexdigest()
                    self.differing |= {name} if self.values.setdefault(name, text) != text else set()

    def store(self) -> None:
        data = json.dumps([self.values, *map(sorted, [self.assigned, self.differing, self.needed])]).encode()
        if data != self.stored:
            object_cache.store(self.file, data)
            self.stored = data


class Refusal:
    """A cache file with the reason why a call did not compile.

    It is named after the code, the constants, and the classes of objects in the data. The fault may lie
    in the rest of the data, so the reason is believed only for a while.
    """

    def __init__(self, fingerprint: CallFingerprint) -> None:
        classes = sorted(f"{cls.__module__}.{cls.__qualname__}" for cls in fingerprint.data_classes)
        key = blake2b(ascii([fingerprint.for_any_process().digest, classes]).encode(), digest_size=32)
        self.file = cache.cache_folder() / "programs" / f"{key.hexdigest()}.refusal"

    def reason(self) -> str | None:
        with suppress(TypeError, ValueError):
            stored_at, reason = json.loads(cache.load(self.file))  # type: ignore[arg-type]
            return reason if 0 <= time.time() - stored_at < REFUSAL_SECONDS else None
        return None

    def store(self, reason: str) -> None:
        object_cache.store(self.file, json.dumps([time.time(), reason]).encode())


class Programs:
    def __init__(self, function: FunctionType, engine: str) -> None:
        self.function, self.is_quick = function, engine == "auto"
        self.entries: list[Entry] = []
        """The newest first."""
        self.last: tuple[object, frozenset[str], CallFingerprint] | None = None
        self.lock, self.history = threading.RLock(), History(function)

    def for_call(self, names: tuple[str, ...], values: Sequence[Any]) -> tuple[Entry, Copy]:
        """A program for these arguments, of which the last have the `names`; and the data in its memory."""
        form = names, *map(type, values)
        for entry in self.entries:
            if entry.form == form and entry.is_current() and (copy := entry.copy_in(values)):
                return entry, copy
        with self.lock:
            try:
                return self.found_or_compiled(names, values, form)
            except NotCompiled as refusal:
                raise NotForThisData(*refusal.args) if has_opaque(values) else refusal from None
            finally:
                self.last = None

    def fingerprint(
        self, names: tuple[str, ...], values: Sequence[Any], varying: frozenset[str] | None = None
    ) -> CallFingerprint | None:
        """The last one is used again within a call, since it walks all the data."""
        varying = self.history.varying if varying is None else varying
        if self.last and self.last[0] is values and self.last[1] == varying and self.last[2].watch.holds():
            return self.last[2]
        classes = [f"{cls.__module__}.{cls.__qualname__}" for cls in map(type, values)]
        roots = versions(), ascii([names, classes]), [*map(call, SETTINGS)], self.function
        with suppress(Indescribable):
            fingerprint = CallFingerprint(roots, values, varying)
            fingerprint.watch.take(partial(map, call, SETTINGS), ne)
            self.last = values, varying, fingerprint
            return fingerprint
        return None

    def found_or_compiled(
        self, names: tuple[str, ...], values: Sequence[Any], form: Hashable
    ) -> tuple[Entry, Copy]:
        varying, fingerprint = self.history.varying, self.fingerprint(names, values)
        self.history.note(fingerprint.constants if fingerprint else {})
        if self.history.varying != varying:
            fingerprint = self.fingerprint(names, values)
        if fingerprint and (entry := self.loaded(fingerprint, form) or self.stored(fingerprint, form)):
            if copy := entry.copy_in(values):
                return self.listed(entry), copy
            with suppress(NotCompiled):
                is_own = (
                    not entry.program.is_reused
                )  # a stored program has lost the places in its assumptions
                assumptions = entry.program.assumptions if is_own else self.assumptions()
                return self.compiled(names, values, assumptions, entry.program.outside.found)
        refusal = self.refusal(names, values)
        if refusal and (reason := refusal.reason()):
            raise NotCompiled(reason)
        try:
            return self.compiled_afresh(names, values)
        except NotCompiled as fault:
            if refusal and not isinstance(fault, NotForThisData) and not has_opaque(values):
                refusal.store(str(fault))
            raise

    def refusal(self, names: tuple[str, ...], values: Sequence[Any]) -> Refusal | None:
        """The place for this call's refusal, unless the user has asked for all the reasons."""
        with suppress(Indescribable):  # a variable that only differs between calls counts as a constant here
            if self.is_quick and (key := self.fingerprint(names, values, frozenset(self.history.assigned))):
                return Refusal(key)
        return None

    def compiled_afresh(self, names: tuple[str, ...], values: Sequence[Any]) -> tuple[Entry, Copy]:
        """Compile a program that takes the differing variables as data, or else as constants."""
        try:
            return self.compiled(names, values, self.assumptions(), {})
        except NotCompiled:
            if not (differing := self.history.varying - self.history.assigned):
                raise
        self.history.needed |= differing
        try:
            return self.compiled(names, values, self.assumptions(), {})
        except NotCompiled:
            self.history.needed -= differing
            raise

    def assumptions(self) -> Assumptions:
        return Assumptions(is_quick=self.is_quick, is_whole_call=True, set_bits=0, labels_are_read=True)

    def loaded(self, fingerprint: CallFingerprint, form: Hashable) -> Entry | None:
        """A program in memory with this digest, and for the very same functions and classes."""
        for entry in self.entries:
            if entry.digest == fingerprint.digest and all(map(is_, entry.described, fingerprint.described)):
                return Entry(entry.program, fingerprint, form)
        return None

    def stored(self, fingerprint: CallFingerprint, form: Hashable) -> Entry | None:
        with suppress(Exception):  # a stored program that cannot be loaded only costs time
            if data := cache.load(file_for(key := fingerprint.for_any_process())):
                program: Program = unpickled(zlib.decompress(data), key.objects())
                program.is_reused = True
                return Entry(program, fingerprint, form) if program.link(self.is_quick) else None
        return None

    def listed(self, entry: Entry) -> Entry:
        others = (other for other in self.entries if other.digest != entry.digest)
        self.entries = [entry, *others][:MOST_PROGRAMS]
        return entry

    def compiled(
        self,
        names: tuple[str, ...],
        values: Sequence[Any],
        assumptions: Assumptions,
        earlier: dict[Hashable, Type],
    ) -> tuple[Entry, Copy]:
        """Compile a program for this call, that also fits the types which were found `earlier`."""
        from ..compiler.pipeline import (
            compiled,  # a program that is found needs none of the compiler's stages
        )
        from .driver import write_call

        with self.lock:
            before, assumptions.varying = self.fingerprint(names, values), self.history.varying
            program = compiled(
                partial(write_call, self.function, names, values, earlier), {"state": [0]}, assumptions
            )
            self.history.assigned |= {variable.name for variable in program.outside.assigned}
            self.history.store()
            fingerprint, self.last = self.fingerprint(names, values), None
            if before and not before.watch.holds():
                raise Changed
            entry = Entry(program, fingerprint, (names, *map(type, values)))
            if fingerprint:
                for module, name in program.module_attributes:
                    fingerprint.entry(vars(module), name)
                with suppress(NotPortable, Indescribable):
                    store(program, fingerprint)
            if not (copy := entry.copy_in(values)):
                raise Changed
            return self.listed(entry), copy


def has_opaque(values: Sequence[Any]) -> bool:
    """Whether some arguments hold something that compiled code cannot represent."""
    survey = Survey(Constants(Assumptions(is_whole_call=True)))
    for at, value in enumerate(values):
        survey.add(Argument(None, at), value)
    return any(isinstance(inner, Opaque) for typ in survey.found.values() for inner in typ.within)


def store(program: Program, fingerprint: CallFingerprint) -> None:
    key = fingerprint.for_any_process()
    objects = key.objects()
    owners = {id(variable.owner) for variable in program.outside.variables if type(variable) is not Argument}
    if is_portable(program, fingerprint) and owners <= {*map(id, objects)}:
        object_cache.store(file_for(key), zlib.compress(pickled(program, objects), 1))
