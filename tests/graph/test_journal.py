"""The checkpoints of breadth-first searches."""

import json
import runpy
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psutil
import pytest
from graphs import FACTS, expected, facts, ladder, robots, swelling, tangle
from processes import KILL, send, started

import unmaze
from unmaze import InputError, Problem, Stopped
from unmaze.graph.saved import journal
from unmaze.runtime.checkpoint.logs import AppendOnlyLog

pytestmark = pytest.mark.usefixtures("unoptimized")
HERE = Path(__file__).parents[1]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def stop(verb, problem, **options):
    with pytest.raises(Stopped) as stopped:
        verb(problem, **options)
    return stopped.value.partial


@pytest.mark.parametrize("verb", FACTS)
@pytest.mark.parametrize(
    "graph", [tangle, *(pytest.param(it, marks=pytest.mark.slow) for it in (ladder, swelling, robots))]
)
def test_each_engine_goes_on_from_the_others(verb, graph, tmp_path):
    problem, folder = graph(2), tmp_path / "saved"
    whole = verb(problem, engine="python")
    ways = [{"engine": "native"}, {"engine": "python"}, {"disk": tmp_path, "memory": 39_000}]
    options, nodes = {"checkpoint": folder, "max_nodes": whole.nodes // 4 + 1}, 0
    for way in cycle(ways):
        try:
            result = verb(problem, **way, **options)
            break
        except Stopped as stopped:
            assert stopped.partial.nodes > nodes
            nodes = stopped.partial.nodes
    assert nodes and (facts(verb, result), result.nodes) == (facts(verb, whole), whole.nodes)
    assert facts(verb, verb(problem, checkpoint=folder, max_nodes=10**6)) == facts(verb, whole)
    assert sum(map(len, contents(folder).values())) < 20_000


def test_threads_that_take_over_in_mid_layer_number_no_state_twice(tmp_path):
    problem = Problem(0, lambda n: [(n * k + 1) % 60_013 for k in (2, 3, 5)], lambda n: False)
    options = {"engine": "native", "checkpoint": tmp_path, "workers": 2}
    for _ in range(2):
        stop(unmaze.count_shortest, problem, max_nodes=20_000, **options)
    assert unmaze.count_shortest(problem, **options).nodes == unmaze.explore(problem, engine="python").total


@pytest.mark.parametrize("graph", [tangle, swelling, robots])
def test_compiled_states_are_saved_as_rows(graph, tmp_path):
    stop(unmaze.explore, graph(2), engine="native", checkpoint=tmp_path, max_nodes=100)
    file, length, _ = json.loads((tmp_path / "manifest.json").read_text())["tapes"]["states"]
    assert all(header["form"] for header, _ in journal.records(AppendOnlyLog(tmp_path / file, length)))


@pytest.mark.parametrize(
    "fixture", sorted((HERE / "checkpoints").glob("version-*-layers-*")), ids=lambda p: p.name
)
@pytest.mark.parametrize("engine", ["python", "native"])
def test_stored_checkpoints_open(fixture, engine, tmp_path):
    verb, problem = runpy.run_path(str(HERE / "checkpoints" / "shelves.py"))["CASES"][
        fixture.name.rpartition("-")[2]
    ]
    result = verb(problem, engine=engine, checkpoint=shutil.copytree(fixture, tmp_path / "saved"))
    assert facts(verb, result) == expected(verb, problem)


KILLED = """
import sys, unmaze
from graphs import tangle
unmaze.explore(tangle(2, 60_013), engine="python", checkpoint=sys.argv[1], checkpoint_every=0)
"""


@pytest.mark.parametrize("how", [KILL, signal.SIGINT])
@pytest.mark.slow
def test_a_process_that_is_killed_loses_only_time(how, tmp_path):
    problem, command = tangle(2, 60_013), [sys.executable, "-c", KILLED, tmp_path]
    with started(command, cwd=HERE / "helpers", stderr=subprocess.PIPE) as process:
        while sum(file.stat().st_size for file in tmp_path.glob("states-*")) < 20_000:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.001)
        psutil.Process(process.pid).suspend()
        with pytest.raises(InputError, match="in use by another run"):
            unmaze.explore(problem, checkpoint=tmp_path)
        send(process, how)
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            psutil.Process(process.pid).resume()
    with next(tmp_path.glob("states-*")).open("ab") as file:
        file.write(b"half of a write")
    result = unmaze.explore(problem, checkpoint=tmp_path)
    assert process.returncode and facts(unmaze.explore, result) == expected(unmaze.explore, problem)


def test_a_damaged_or_foreign_folder_is_refused_and_left_alone(tmp_path):
    stop(unmaze.shortest, tangle(1), engine="python", checkpoint=tmp_path, max_nodes=100)

    def refuses(message, verb=unmaze.shortest, problem=None):
        before = contents(tmp_path)
        with pytest.raises(InputError, match=message):
            verb(problem or tangle(1), checkpoint=tmp_path)
        assert contents(tmp_path) == before

    refuses("another problem", problem=tangle(2))
    refuses("another question", verb=unmaze.explore)
    for file in next(tmp_path.glob("states-*")), tmp_path / "manifest.json":
        data = file.read_bytes()
        for damaged in data[:-9], data[:99] + bytes([data[99] ^ 1]) + data[100:]:
            file.write_bytes(damaged)
            refuses("damaged")
        file.write_bytes(data)
    (tmp_path / "manifest.json").unlink()
    refuses("has other files")


def test_max_depth_may_change(tmp_path):
    problem, options = ladder(1), {"checkpoint": tmp_path, "engine": "python"}
    assert len(stop(unmaze.shortest, problem, max_depth=20, **options).layers) == 21
    stop(unmaze.shortest, problem, max_depth=10, **options)
    assert unmaze.shortest(problem, **options).length == 66
    stop(unmaze.shortest, problem, max_depth=65, **options)


class Token:
    pass


def test_states_that_a_copy_would_change_are_refused(tmp_path):
    problem = Problem(0, lambda state: [Token()])
    with pytest.raises(InputError, match="is another state"):
        unmaze.explore(problem, engine="python", checkpoint=tmp_path, max_nodes=10)
