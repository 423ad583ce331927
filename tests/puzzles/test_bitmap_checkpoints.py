"""The checkpoint of a sliding board's census."""

import json
import shutil
from pathlib import Path

import pytest
from checkers import LAYERS

import unmaze
from unmaze import InputError, Sliding, Stopped
from unmaze.puzzles.sliding import bitmap_bfs, exploration
from unmaze.runtime.checkpoint.folder import Folder
from unmaze.runtime.checkpoint.logs import AppendOnlyLog

EIGHT = Sliding("1 2 3/4 5 6/7 8 0")
SAVED = Path(__file__).parents[1] / "checkpoints" / "version-2-census"


@pytest.fixture(autouse=True)
def a_row_at_a_time(monkeypatch):
    monkeypatch.setattr(bitmap_bfs, "CALL_WORDS", 0)
    monkeypatch.setattr(bitmap_bfs, "STEP_SECONDS", 0)
    monkeypatch.setattr(exploration, "PIECE_BYTES", 10_000)
    monkeypatch.setattr(exploration, "SEARCH_PER_SAVE", 0)
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_it_resumes_from_what_a_crash_at_any_moment_leaves(tmp_path, monkeypatch):
    """A copy of the folder, made in the middle of a save, is what `kill -9` would have left."""
    copies, calls = [], iter(range(10**6))

    def after_a_copy(function):
        def copying(*arguments):
            if next(calls) % 97 == 0:
                copies.append(shutil.copytree(tmp_path / "run", tmp_path / str(len(copies))))
            function(*arguments)

        return copying

    with monkeypatch.context() as patch:
        for owner, name in (AppendOnlyLog, "append"), (Folder, "save"), (Folder, "tidy"):
            patch.setattr(owner, name, after_a_copy(getattr(owner, name)))
        whole = unmaze.explore(EIGHT, checkpoint=tmp_path / "run", checkpoint_every=0, workers=1)
    assert len(copies) > 6 and whole.layers == LAYERS[3, 3]
    for copy in [*copies, tmp_path / "run"]:
        resumed = unmaze.explore(EIGHT, checkpoint=copy, workers=1)
        assert (resumed.layers, resumed.farthest) == (whole.layers, whole.farthest)
        assert resumed.total == resumed.nodes == 181_440 and len(files_in(copy).keys() - {"lock.unmaze"}) == 3


def test_limits_and_ctrl_c_save_it(tmp_path, monkeypatch, run):
    options, expand_rows, calls = (
        {"checkpoint": tmp_path / "run"},
        bitmap_bfs.BitmapBFS.expand_rows,
        iter(range(10**6)),
    )
    for limit, depth in ({"max_depth": 9}, 9), ({"max_depth": 4}, 4), ({"max_nodes": 700}, 12):
        with pytest.raises(Stopped) as stop:
            unmaze.explore(EIGHT, **options, **limit)
        assert stop.value.partial.layers == LAYERS[3, 3][: depth + 1]

    def interrupted(*arguments):
        expand_rows(*arguments)
        if next(calls) % 7 == 6:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(bitmap_bfs.BitmapBFS, "expand_rows", interrupted)
        for _ in range(5):
            with pytest.raises(KeyboardInterrupt):
                unmaze.explore(EIGHT, **options, workers=2)
    assert len(json.loads((tmp_path / "run" / "manifest.json").read_text())["layers"]) > 16
    [record] = run("slide", "explore", "3x3", "--checkpoint", tmp_path / "run", "--json").records
    assert record["layers"] == LAYERS[3, 3]


def test_it_stands_aside_for_the_general_search(tmp_path):
    def search_in(folder):
        return json.loads((folder / "manifest.json").read_text())["search"]

    for name, options in {"begun": {"max_nodes": 50, "engine": "python"}, "own": {"max_depth": 3}}.items():
        for limits in options, {"max_depth": options.get("max_depth"), "max_nodes": 200, "engine": "auto"}:
            with pytest.raises(Stopped) as stop:
                unmaze.explore(EIGHT, checkpoint=tmp_path / name, **limits)
            assert stop.value.partial.layers == LAYERS[3, 3][: len(stop.value.partial.layers)]
    assert (search_in(tmp_path / "begun"), search_in(tmp_path / "own")) == ("breadth-first", "bitmap census")
    before = files_in(tmp_path / "own")
    with pytest.raises(InputError):
        unmaze.explore(EIGHT, checkpoint=tmp_path / "own", engine="python")
    assert files_in(tmp_path / "own") == before


def test_a_saved_census_keeps_opening_and_a_bad_one_is_left_as_it_is(tmp_path):
    folder = shutil.copytree(SAVED, tmp_path / "run")
    [rows] = folder.glob("rows-*")
    whole = rows.read_bytes()
    for puzzle, data, message in [
        (Sliding("1 2 3/4 0 6/7 8 5"), whole, "another board"),
        (EIGHT, whole[:-1], "damaged"),
        (EIGHT, bytes([whole[0] ^ 1]) + whole[1:], "damaged"),
    ]:
        rows.write_bytes(data)
        before = files_in(folder)
        with pytest.raises(InputError, match=message):
            unmaze.explore(puzzle, checkpoint=folder)
        assert files_in(folder) == before
    rows.write_bytes(whole)
    seen = []
    assert unmaze.explore(EIGHT, checkpoint=folder, progress=seen.append).layers == LAYERS[3, 3]
    assert len(seen[0].layers) > 10
