"""A checkpoint harms no file of the user's, says when it is not saved, and survives an interruption."""

import errno
import json
import os
import signal
import stat
import time
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import pytest

import unmaze
from unmaze import InputError, Problem, Sliding, Stopped, files
from unmaze.compiler.backend import object_cache
from unmaze.graph import interpreted
from unmaze.runtime import watchdog
from unmaze.runtime.checkpoint import identity, preparation

pytestmark = pytest.mark.usefixtures("unoptimized")

TREE = Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n: n >= 512)
SEARCHES = {
    "tree": partial(unmaze.count, TREE, engine="python"),
    "graph": partial(unmaze.count_shortest, TREE, engine="python"),
    "census": partial(unmaze.explore, Sliding("1 2 3/4 5 6/7 8 0"), workers=1),
}
LIMITS = {"tree": {"max_nodes": 100}, "graph": {"max_nodes": 100}, "census": {"max_depth": 5}}
every_search = pytest.mark.parametrize("kind", SEARCHES)


@pytest.fixture(autouse=True)
def few_probes(monkeypatch):
    monkeypatch.setattr(identity, "MOST_PROBES", 0)


def record_in(path):
    return json.loads((path / "manifest.json" if path.is_dir() else path).read_text())


# The user's files


@every_search
def test_files_in_and_beside_a_checkpoint_are_kept(tmp_path, kind):
    saved, elsewhere = tmp_path / "saved", tmp_path / "elsewhere"
    mine = [elsewhere, tmp_path / "saved.new", tmp_path / "saved.lock"]
    for file in mine:
        file.write_text("mine")
    with pytest.raises(Stopped):
        SEARCHES[kind](checkpoint=saved, **LIMITS[kind])
    if saved.is_dir():
        copies = [f"old{log.name}" for log in saved.glob("*.bin")]
        names = "results-1.bin", "states-1.bin", "counts-3.bin", "rows-4.bin", "lock", *copies
        mine += [saved / name for name in names]
        (saved / "manifest.json.new").symlink_to(elsewhere)
        (saved / "states-2.bin").mkdir()
    for file in mine:
        file.write_text("mine")
    assert SEARCHES[kind](checkpoint=saved).nodes == SEARCHES[kind](checkpoint=saved).nodes
    assert {file.read_text() for file in mine} == {"mine"}


@every_search
def test_a_path_that_holds_something_else_is_left_as_it_is(tmp_path, kind):
    (tmp_path / "folder").mkdir()
    for name in "file", "folder/manifest.json":
        (tmp_path / name).write_text("mine")
    (tmp_path / "link").symlink_to("file")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
    before = sorted(tmp_path.rglob("*"))
    for path in [*tmp_path.iterdir()]:
        with pytest.raises(InputError):
            SEARCHES[kind](checkpoint=path)
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / "file").read_text() == (tmp_path / "folder/manifest.json").read_text() == "mine"


def test_a_file_that_takes_the_place_of_a_checkpoint_is_kept(tmp_path):
    file = tmp_path / "saved"
    with pytest.warns(RuntimeWarning, match="is now another file"):
        SEARCHES["tree"](checkpoint=file, progress=lambda _: file.write_text("mine"))
    assert file.read_text() == "mine"


def test_other_files_in_the_cache_are_kept(tmp_path, monkeypatch, run):
    monkeypatch.setenv("UNMAZE_CACHE", str(tmp_path))
    monkeypatch.setattr(object_cache, "MOST_CACHED", 2)
    mine = ["programs/main.o", "programs/a.c", "tables/4x4-my.table2", "tables/4x4-moves10.table2.copy"]
    for name in *mine, "tables/4x4-moves10.table2":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for digit in "123":
        object_cache.store(tmp_path / "programs" / f"{digit * 64}.o", b"code")
    run("slide", "tables", "clear")
    left = {file.relative_to(tmp_path).as_posix() for file in tmp_path.glob("*/*")}
    assert left > {*mine} and len(left) == len(mine) + 2


# Failed saves


def fail_to_sync(monkeypatch, number, is_failing):
    def sync(descriptor):
        if is_failing(os.fstat(descriptor)):
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", sync)


@every_search
def test_a_folder_that_cannot_be_synced_is_no_failure(tmp_path, monkeypatch, recwarn, kind):
    fail_to_sync(monkeypatch, errno.EINVAL, lambda status: stat.S_ISDIR(status.st_mode))
    SEARCHES[kind](checkpoint=tmp_path / "saved")
    assert record_in(tmp_path / "saved")["seconds"] and not recwarn


def test_on_windows_a_save_waits_for_a_program_that_has_the_file_open(tmp_path, monkeypatch):
    def refuse_once(*_):
        monkeypatch.setattr(os, "replace", replace)
        raise PermissionError(errno.EACCES, "in use")

    replace = os.replace
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(os, "replace", refuse_once)
    with pytest.raises(Stopped):
        SEARCHES["tree"](checkpoint=tmp_path / "saved", **LIMITS["tree"])
    assert record_in(tmp_path / "saved")["tasks"] and os.replace is replace


@every_search
@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EIO])
def test_a_failed_save_is_reported_and_the_last_one_stands(tmp_path, monkeypatch, kind, number):
    def interrupt(figures):
        raise KeyboardInterrupt

    ask, saved, told = (
        SEARCHES[kind],
        tmp_path / "saved",
        f"cannot save the checkpoint.*{os.strerror(number)}",
    )
    with pytest.raises(Stopped):
        ask(checkpoint=saved, **dict.fromkeys(LIMITS[kind], 2))
    before = record_in(saved)
    with monkeypatch.context() as patch:
        fail_to_sync(patch, number, lambda status: True)
        for options in LIMITS[kind], LIMITS[kind] | {"checkpoint_every": 0}:
            with pytest.raises((Stopped, InputError), match=told) as raised:
                ask(checkpoint=saved, **options)
            assert getattr(raised.value, "reason", "disk") == "disk"
        with pytest.warns(RuntimeWarning, match=told):
            assert ask(checkpoint=saved).nodes == ask().nodes
        if kind == "tree":
            with pytest.warns(RuntimeWarning, match=told), pytest.raises(KeyboardInterrupt):
                ask(checkpoint=saved, progress=interrupt)
    assert record_in(saved) == before and ask(checkpoint=saved).nodes == ask().nodes


@pytest.mark.skipif(os.name == "nt", reason="Windows does not sync a folder")
def test_a_failure_just_after_the_manifest_is_replaced_damages_nothing(tmp_path, monkeypatch):
    ask = partial(SEARCHES["graph"], checkpoint=tmp_path)
    with pytest.raises(Stopped):
        ask(max_nodes=9)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="cannot save"):
        fail_to_sync(patch, errno.EIO, lambda status: stat.S_ISDIR(status.st_mode))
        ask(max_nodes=99)
    assert ask().count == 512


# Functions that never return


def stuck(where, wait):
    """A lattice, one of whose functions calls `wait` at one state, the first time that it comes there."""
    waits = iter([wait])  # a checkpoint does not look into an iterator

    def visit(name, state):
        if (name, state) == (where, (4, 3)):
            next(waits, lambda: None)()

    def moves(state):
        yield state[0] + 1, state[1]
        visit("moves", state)
        yield state[0], state[1] + 1

    return Problem((0, 0), moves, lambda state: visit("goal", state) or sum(state) == 10)


def forever():
    while True:
        time.sleep(0.01)


def ctrl_c():
    signal.raise_signal(signal.SIGINT)
    forever()


@pytest.fixture
def short_steps(monkeypatch):
    monkeypatch.setattr(watchdog, "GRACE_SECONDS", 0.05)
    monkeypatch.setattr("unmaze.runtime.search.Stepwise.stride", 0)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler


@pytest.mark.usefixtures("short_steps")
@pytest.mark.parametrize("where", ["moves", "goal"])
@pytest.mark.parametrize("verb", [unmaze.count, unmaze.count_shortest])
@pytest.mark.parametrize(("wait", "timeout"), [(forever, 0.3), (ctrl_c, None)])
def test_an_interruption_in_a_function_leaves_a_valid_save(tmp_path, recwarn, verb, where, wait, timeout):
    ask = partial(verb, stuck(where, wait), checkpoint=tmp_path / "saved", engine="python")
    with pytest.raises(Stopped if timeout else KeyboardInterrupt):
        ask(timeout=timeout)
    assert verb is unmaze.count or record_in(tmp_path / "saved")["nodes"] >= 36
    assert ask().count == 1024 and not recwarn


@pytest.mark.usefixtures("short_steps")
def test_ctrl_c_just_before_a_function_that_never_returns(tmp_path, monkeypatch):
    def expand(space, numbers, *arguments):
        if (4, 3) in space.states(numbers):
            space.expanding.budget = len(numbers)
            with pytest.MonkeyPatch.context() as patch:  # as if it came in unmaze's own code
                patch.setitem(globals(), "__name__", "unmaze.test")
                signal.raise_signal(signal.SIGINT)
        return original(space, numbers, *arguments)

    original = interpreted.InterpretedSpace.expand
    ask = partial(unmaze.count_shortest, stuck("moves", forever), checkpoint=tmp_path, engine="python")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(interpreted.InterpretedSpace, "expand", expand)
        ask()
    assert record_in(tmp_path)["nodes"] >= 36 and ask().count == 1024


@pytest.mark.usefixtures("short_steps")
@pytest.mark.parametrize(("wait", "timeout"), [(forever, 0.3), (ctrl_c, None)])
def test_nothing_is_saved_from_a_function_that_caught_the_interruption(tmp_path, wait, timeout):
    problem = stuck("moves", wait)
    plain_moves = problem.moves

    def moves(state):
        with suppress(BaseException):
            return [*plain_moves(state)]
        return []

    problem.moves = moves
    ask = partial(unmaze.count_shortest, problem, checkpoint=tmp_path, engine="python")
    with pytest.warns(RuntimeWarning, match="cannot save"), pytest.raises((Stopped, KeyboardInterrupt)):
        ask(timeout=timeout)
    assert ask().count == 1024


@pytest.mark.parametrize("kind", ["tree", "graph"])
def test_reading_the_problem_counts_towards_the_timeout_and_the_overhead(tmp_path, monkeypatch, kind):
    assert SEARCHES[kind](checkpoint=tmp_path / "first").overhead > 0
    monkeypatch.setattr(preparation, "LEAST_PREPARING", 0)
    with pytest.raises(Stopped, match="went to reading the problem"):
        SEARCHES[kind](checkpoint=tmp_path / "second", timeout=1e-9)
    assert SEARCHES[kind](checkpoint=tmp_path / "second").count == 512
