"""Breadth-first search on real Dask workers, against the interpreter's."""

import os
import signal
import time

import pytest
from clusters import local_cluster
from distributed import Client
from graphs import expected, facts, robots, swelling, tangle

import unmaze
from unmaze import InputError, Problem, Stopped
from unmaze.graph.sharded import space


@pytest.fixture(scope="module")
def client():
    with local_cluster() as cluster, Client(cluster, set_as_default=False, timeout=5) as client:
        yield client


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    """So that a layer takes several rounds."""
    monkeypatch.setattr(space, "SMALLEST_PAGE", {"native": 2, "python": 2})


@pytest.mark.parametrize(
    ("verb", "problem", "engine"),
    [
        (unmaze.explore, swelling(1), "native"),
        (unmaze.shortest, robots(1), "native"),
        (unmaze.count_shortest, tangle(1), "native"),
        (unmaze.count_shortest, Problem(0, lambda n: [n + 1] * 600, lambda n: n == 8), "native"),
        (unmaze.shortest, tangle(2), "python"),
        (unmaze.count_shortest, robots(2), "python"),
    ],
)
def test_the_answer_is_the_same_on_a_cluster(verb, problem, engine, client):
    result = verb(problem, client=client, engine=engine)
    assert (facts(verb, result), result.engine) == (expected(verb, problem), engine)


def test_a_checkpoint_goes_to_a_cluster_and_back(client, tmp_path):
    verb, problem, nodes = unmaze.count_shortest, tangle(5), []
    for options in {"engine": "python"}, {"client": client}:
        with pytest.raises(Stopped) as stop:
            verb(problem, checkpoint=tmp_path, max_nodes=40, **options)
        nodes.append(stop.value.partial.nodes)
    assert nodes[0] < nodes[1]
    assert facts(verb, verb(problem, checkpoint=tmp_path)) == expected(verb, problem)


def test_a_killed_worker_costs_only_time(client):
    victims = [min(client.run(os.getpid).values())]

    def kill(partial):
        if partial.nodes > 20 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    result = unmaze.shortest(tangle(3), client=client, progress=kill, engine="python")
    assert not victims and facts(unmaze.shortest, result) == expected(unmaze.shortest, tangle(3))


def test_lost_pages_of_a_checkpoint_send_the_search_back_to_it(client, tmp_path, monkeypatch):
    monkeypatch.setattr(space, "SCATTERED_FROM", 0)
    verb, problem, victims = unmaze.shortest, tangle(3), [*client.run(os.getpid).values()]

    def kill(partial):
        while partial.nodes > saved.value.partial.nodes and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    with pytest.raises(Stopped) as saved:
        verb(problem, checkpoint=tmp_path, engine="python", max_nodes=10)
    result = verb(problem, checkpoint=tmp_path, client=client, engine="python", progress=kill)
    assert not victims and facts(verb, result) == expected(verb, problem)


@pytest.mark.parametrize("verb", [unmaze.count, unmaze.count_shortest])
def test_a_file_that_only_workers_read_is_an_input(client, tmp_path, monkeypatch, verb):
    monkeypatch.setattr("unmaze.runtime.checkpoint.identity.MOST_PROBES", 0)
    (file := tmp_path / "width").write_text("2")
    problem = Problem(0, lambda n: [n + 1] * (int(file.read_text()) if n == 2 else 1), lambda n: n == 3)
    options = {"checkpoint": tmp_path / "saved", "client": client, "engine": "python"}
    assert verb(problem, **options).count == verb(problem, **options).count == 2
    file.write_text("3")
    with pytest.raises(InputError, match="which its functions read"):
        verb(problem, **options)


@pytest.mark.parametrize("verb", [unmaze.count, unmaze.count_shortest])
def test_ctrl_c_ends_a_search_whose_workers_are_stuck(client, tmp_path, recwarn, verb):
    def moves(n):
        if n >= 4 and os.getpid() != here and not os.access(freed, os.F_OK):
            stuck.touch()
            while not os.access(freed, os.F_OK):
                time.sleep(0.01)
        return [2 * n, 2 * n + 1]

    def interrupt(partial):
        if stuck.exists():
            signal.raise_signal(signal.SIGINT)

    here, stuck, freed = os.getpid(), tmp_path / "stuck", tmp_path / "freed"
    problem, options = Problem(1, moves, lambda n: n >= 64), {"checkpoint": tmp_path / "saved"}
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            verb(problem, **options, client=client, engine="python", progress=interrupt)
        with pytest.raises(Stopped, match="timeout"):
            verb(problem, client=client, engine="python", timeout=0.5)
    finally:
        signal.signal(signal.SIGINT, handler)
        freed.touch()
    assert verb(problem, **options).count == 64
    assert not [warning for warning in recwarn if "cannot save" in str(warning.message)]


def test_exceptions_and_refusals(client, tmp_path):
    with pytest.raises(KeyError, match="5"):
        unmaze.explore(Problem(0, lambda n: [n + 1, n + 2] if n < 5 else {}[n]), client=client)
    with pytest.raises(InputError, match="one machine"):
        unmaze.explore(tangle(1), client=client, disk=tmp_path)
