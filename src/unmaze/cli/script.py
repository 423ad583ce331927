"""A user's Python file, run as a module that can import its neighbours."""

import ast
import io
import linecache
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import InputError
from ..files import MAX_CHARACTERS
from .settings import Settings
from .tracebacks import blaming_the_user, is_users

ANONYMOUS = "__problem__"


@contextmanager
def loaded(file: str, assignments: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Run the file and yield its globals. In the block, an error in its code is reported as the user's."""
    path = "<stdin>" if file == "-" else os.path.abspath(file)
    folder = os.getcwd() if file == "-" else os.path.dirname(os.path.realpath(file))
    with process_restored(path, folder), blaming_the_user(path):
        text = source_of(file)
        # The compiler needs the text that was run, even if the file is edited meanwhile, or was a pipe.
        linecache.cache[path] = len(text), None, io.StringIO(text).readlines(), path
        tree = ast.parse(text, path)
        settings = Settings(assignments, tree)
        module = ModuleType(module_name(path))
        module.__file__, sys.modules[module.__name__], sys.argv = path, module, [file]
        sys.path.insert(0, folder)
        with settings.applied_to(vars(module)):
            exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
        # Later imports are unmaze's, and a neighbour called `queue.py` must not hide Python's module.
        if folder in sys.path:
            sys.path.append(sys.path.pop(sys.path.index(folder)))
        yield vars(module)


def source_of(file: str) -> str:
    try:
        with open(sys.stdin.fileno() if file == "-" else file, "rb", closefd=file != "-") as stream:
            data = stream.read(MAX_CHARACTERS + 1)
        text = decode_source(data)
    except OSError as error:
        raise InputError(f"cannot read {file!r}: {error.strerror}") from None
    except (SyntaxError, UnicodeDecodeError) as error:
        raise InputError(f"{file!r} is not UTF-8 text ({error}): save it as UTF-8") from None
    if len(data) > MAX_CHARACTERS:
        raise InputError(f"{file!r} is longer than the limit of {MAX_CHARACTERS:,} bytes")
    if "\0" in text:
        raise InputError(f"{file!r} has a NUL character, as UTF-16 does: save it as UTF-8")
    return text


def module_name(path: str) -> str:
    """The file's own name, unless it is taken, so that a neighbour importing it gets the same constants."""
    stem = Path(path).stem
    if not stem.isidentifier() or stem in sys.modules:
        return ANONYMOUS
    return stem if (spec := find_spec(stem)) is None or spec.origin == path else ANONYMOUS


@contextmanager
def process_restored(path: str, folder: str) -> Iterator[None]:
    search_path, arguments, modules = sys.path.copy(), sys.argv, set(sys.modules)
    try:
        with chdir(os.curdir):
            yield
    finally:
        sys.path[:], sys.argv = search_path, arguments
        linecache.cache.pop(path, None)
        for name in sys.modules.keys() - modules:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            if file == path or (file.startswith(folder) and is_users(file)):
                del sys.modules[name]
