import io
import json
import os
import sys
from functools import partial
from math import inf
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from unmaze import cli
from unmaze.compiler.backend import llvm, loader
from unmaze.runtime import tiering

os.environ["UNMAZE_CACHE"] = str(Path(__file__).parents[1] / ".pytest_cache" / "unmaze")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every process that a test starts compiles unmaze anew

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """Which engine ends a search is not to hang on the cache, or on how busy the machine is."""
    monkeypatch.setattr(tiering, "ALLOWANCE", inf)
    monkeypatch.setattr(tiering, "SHORT_TRIAL", inf)


def pytest_addoption(parser):
    parser.addoption("--optimize-all", action="store_true", help="let LLVM optimize in every test")


@pytest.fixture
def unoptimized(request, monkeypatch):
    """For tests of what code means. Optimizing it would be most of their time."""
    if not request.config.getoption("--optimize-all"):
        monkeypatch.setattr(loader, "object_code", partial(llvm.machine_code, is_optimized=False))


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
