import gc
import io
import json
import os
import sys
from math import inf
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from unmaze import cli
from unmaze.compiler.backend import llvm, loader
from unmaze.compiler.reuse import program_cache
from unmaze.runtime import loop, profile, series, tiering

os.environ["UNMAZE_CACHE"] = str(Path(__file__).parents[1] / ".pytest_cache" / "unmaze")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every process that a test starts compiles unmaze anew

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def compile_after(monkeypatch):
    """For tests of the change of engine. `compile_after(seconds)` sets the length of the interpreter's trial.

    The default engine then finishes compiling, whatever the cache holds and however busy the machine is.
    With 0 the interpreter takes one step first, and with a negative number none.
    """

    def set_trial(seconds):
        monkeypatch.setattr(loop, "TRIAL_SECONDS", seconds)
        monkeypatch.setattr(profile, "SHORT_TRIAL", inf)
        monkeypatch.setattr(tiering, "USUAL_COST", 0)
        monkeypatch.setattr(tiering, "FREE_READING", inf)
        monkeypatch.setattr(tiering, "ALLOWANCE", inf)

    return set_trial


@pytest.fixture
def short_trial(compile_after, monkeypatch):
    """The interpreter's trial does about 50 nodes, and then waits for compiled code to do the search."""
    compile_after(0)
    nodes_left = tiering.TieredRun.nodes_left
    monkeypatch.setattr(
        tiering.TieredRun, "nodes_left", lambda run: min(nodes_left(run), 64 if run.on_trial else inf)
    )
    monkeypatch.setattr(tiering.TieredRun, "trial_is_quicker", lambda *_: False)
    monkeypatch.setattr(tiering.TieredRun, "has_tried_enough", lambda run: run.search.nodes > 50)


def pytest_collection_finish():
    gc.freeze()  # or every full collection scans all that the test files have imported


def pytest_addoption(parser):
    parser.addoption("--optimize-all", action="store_true", help="let LLVM optimize in every test")
    parser.addoption("--reuse-programs", action="store_true", help="store programs, for a second run to load")


@pytest.fixture
def unoptimized(request, monkeypatch):
    """For tests of what code means. Optimizing it would be most of their time."""
    if not request.config.getoption("--optimize-all"):
        monkeypatch.setattr(loader, "object_code", lambda text, *_, **__: llvm.machine_code(text, False))


@pytest.fixture(autouse=True)
def fresh_programs(request, monkeypatch):
    """A test that changes the compiler's settings must not get a program that another test has stored."""
    if not (request.config.getoption("--reuse-programs") or "reused_programs" in request.fixturenames):
        monkeypatch.setattr(program_cache, "fingerprint_of", lambda *_: None)
        monkeypatch.setattr(series, "SHORTEST", inf)
    monkeypatch.setattr(series, "SERIES", {})


@pytest.fixture
def reused_programs(monkeypatch, tmp_path):
    """Turns on the cache of whole programs, in a folder of the test's own."""
    monkeypatch.setenv("UNMAZE_CACHE", str(tmp_path))
    monkeypatch.setattr(program_cache, "LOADED", {})


@pytest.fixture
def run(capsys, monkeypatch):
    """Run the command line in this process."""

    def command(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        status = cli.run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        records = [json.loads(line) for line in out.splitlines()] if "--json" in arguments else None
        return SimpleNamespace(status=status, out=out, err=err, records=records)

    return command
