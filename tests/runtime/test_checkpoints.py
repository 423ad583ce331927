import json
import random
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from checkers import ALL_QUEENS, UNIQUE_QUEENS, python
from processes import KILL, send, started
from resuming import FINDINGS, GRAPHS, SOURCE, STORED, count_in_bits, walks

import unmaze
from unmaze import InputError, Queens, Stopped
from unmaze.runtime.checkpoint.file import checksum

SPARSE_QUEENS = Queens(34, placed=[(row, 2 * row + 1) for row in range(14)])


@pytest.mark.parametrize(
    ("problem", "engines", "nodes"),
    [
        (Queens(6), ["python"], 1),
        (Queens(8), ["native"], 5),
        (Queens(9), ["python", "native"], 50),
        (Queens(9, unique=True), ["native", "auto"], 50),
        (Queens(8, unique=True), ["python", "native"], 50),
        (walks(5), ["auto"], 3),
        (walks(8), ["python", "native"], 900),
    ],
    ids=str,
)
def test_a_stop_every_few_nodes_changes_nothing(tmp_path, problem, engines, nodes):
    def options(stops):
        return {"engine": engines[stops % len(engines)], "max_nodes": nodes, "workers": 1 + stops % 3}

    count, stops = count_in_bits(problem, tmp_path / "count", options)
    assert count == unmaze.count(problem, engine="python").count and stops > 3
    assert unmaze.count(problem, checkpoint=tmp_path / "count", max_nodes=1).count == count


@pytest.mark.slow
def test_kill_9_at_random_moments(tmp_path):
    file, rng = tmp_path / "count", random.Random(0)
    command = [
        sys.executable,
        "-m",
        "unmaze",
        "queens",
        "count",
        "17",
        "--block",
        "0,0",
        "--checkpoint",
        file,
    ]
    saved, last = [None], None
    for ending in [KILL] * 4 + [signal.SIGINT]:
        with started([*command, "--checkpoint-every", "0", "--workers", str(rng.randint(1, 3))]) as process:
            while process.poll() is None and (not file.exists() or file.stat().st_mtime_ns == last):
                time.sleep(0.002)
            time.sleep(rng.random() / 20)
            send(process, ending)
        saved.append(file.read_text())
        last = file.stat().st_mtime_ns
    assert json.loads(saved[1])["tasks"]
    expected = ALL_QUEENS[16] - unmaze.count(Queens(17, placed=[(0, 0)])).count
    assert python(*command[1:]).stdout == f"{expected}\n"


def test_ctrl_c_saves(tmp_path):
    def interrupt(figures):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        unmaze.count(Queens(8), checkpoint=tmp_path / "count", progress=interrupt, engine="python")
    assert json.loads((tmp_path / "count").read_text())["nodes"] > 0
    assert unmaze.count(Queens(8), checkpoint=tmp_path / "count", engine="python").nodes == 2057


@pytest.mark.parametrize(
    ("name", "problem", "expected"),
    [
        ("queens", Queens(14), ALL_QUEENS[13]),
        ("unique", Queens(13, unique=True), UNIQUE_QUEENS[12]),
        ("walks", walks(12), None),
        ("halves", Queens(15, unique=True), UNIQUE_QUEENS[14]),
        ("lines", SPARSE_QUEENS, None),
        ("cover", unmaze.Cover([(a, b) for a in range(12) for b in range(a)]), 11 * 9 * 7 * 5 * 3),
    ],
)
def test_files_of_version_1_resume(tmp_path, name, problem, expected):
    """These files must never be made again: every release has to read them as they are."""
    file = shutil.copy(STORED / f"version-1-{name}.json", tmp_path)
    before = json.loads(Path(file).read_text())
    assert before["total"] and before["tasks"]
    assert unmaze.count(problem, checkpoint=file).count == (expected or unmaze.count(problem).count)


@pytest.mark.parametrize(
    ("name", "problem"), [("queens", Queens(10)), ("walks", walks(12)), ("times", GRAPHS)]
)
def test_files_of_version_2_resume(tmp_path, name, problem):
    """These too must never be made again."""
    file = shutil.copy(STORED / f"version-2-{name}.json", tmp_path)
    assert json.loads(Path(file).read_text())["total"]
    assert unmaze.count(problem, checkpoint=file).count == unmaze.count(problem).count


def test_findings_of_version_2_resume(tmp_path):
    """Nor these."""
    problem = walks(12)
    for name, ask, field in FINDINGS:
        file = shutil.copy(STORED / f"version-2-{name}.json", tmp_path)
        assert json.loads(Path(file).read_text())["findings"]
        assert getattr(ask(problem, checkpoint=file), field) == getattr(ask(problem), field)


def begun(tmp_path, problem):
    with pytest.raises(Stopped):
        unmaze.count(problem, checkpoint=tmp_path / "count", max_nodes=20)
    return tmp_path / "count"


def assert_refused(problem, file, message, **options):
    before = file.read_bytes()
    with pytest.raises(InputError, match=message):
        unmaze.count(problem, checkpoint=file, **options)
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[1, -1, 2]", "[1, 2, -1]"),
        (": 7", ": 6"),
        ("slack=0", "slack=1"),
        ("(0, 0)", "(1, 0)"),
        ("+ slack", "- slack"),
    ],
)
def test_a_change_to_code_or_values_is_noticed(tmp_path, old, new):
    assert_refused(walks(6, SOURCE.replace(old, new)), begun(tmp_path, walks(6)), "another problem")


def test_comments_and_unread_globals_may_change(tmp_path):
    edited = walks(6, "# a note\nUNUSED = 1\n" + SOURCE.replace("(0, 0)", "(0,   0)  # home"))
    assert unmaze.count(edited, checkpoint=begun(tmp_path, walks(6))).count == unmaze.count(edited).count


def test_other_problems_are_refused(tmp_path):
    file = begun(tmp_path, Queens(8))
    for other in Queens(9), Queens(8, unique=True), Queens(8, blocked=[(1, 1)]), walks(3):
        assert_refused(other, file, "another problem")
    assert_refused(Queens(8), file, "another problem", max_depth=9)


def rewritten(record, **changes):
    record = {name: value for name, value in record.items() if name != "checksum"} | changes
    return json.dumps(record | {"checksum": checksum(record)})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "damaged"),
        (lambda text: text.replace('"total": 0', '"total": 1'), "damaged"),
        (lambda text: rewritten(json.loads(text), tasks=[{"first": [0]}]), "damaged"),
        (lambda text: rewritten(json.loads(text), version=4), "newer unmaze"),
        (lambda text: rewritten(json.loads(text), scheme="future"), "newer unmaze"),
        (lambda text: "", "not an unmaze checkpoint"),
        (lambda text: "[" * 100_000, "not an unmaze checkpoint"),
        (lambda text: '{"my": "thesis"}', "not an unmaze checkpoint"),
    ],
)
def test_damaged_and_foreign_files_are_left_alone(tmp_path, damage, message):
    file = begun(tmp_path, Queens(8))
    file.write_text(damage(file.read_text()))
    assert_refused(Queens(8), file, message)


def test_a_file_in_use_is_refused(tmp_path, run):
    def second_run(figures):
        outcomes.append(run("queens", "count", 8, "--checkpoint", tmp_path / "count"))

    outcomes = []
    assert unmaze.count(Queens(8), checkpoint=tmp_path / "count", progress=second_run).count == 92
    assert outcomes[0].status == 2 and "in use" in outcomes[0].err
    assert "does not exist" in run("queens", "count", 8, "--checkpoint", tmp_path / "no" / "count").err
