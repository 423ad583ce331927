"""Breadth-first search on real Dask workers, against the interpreter's."""

import os
import signal

import pytest
from distributed import Client
from graphs import expected, facts, robots, swelling, tangle
from test_cluster import local_cluster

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


def test_exceptions_and_refusals(client, tmp_path):
    with pytest.raises(KeyError, match="5"):
        unmaze.explore(Problem(0, lambda n: [n + 1, n + 2] if n < 5 else {}[n]), client=client)
    with pytest.raises(InputError, match="one machine"):
        unmaze.explore(tangle(1), client=client, disk=tmp_path)
