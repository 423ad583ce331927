"""Breadth-first search on real Dask workers, against the interpreter's."""

import os
import signal
import time
from collections import Counter
from types import SimpleNamespace

import cloudpickle
import pytest
from clusters import local_cluster, stop_optimizing
from distributed import Client
from graphs import FACTS, expected, facts, ladder, robots, swelling, tangle
from processes import KILL

import unmaze
from unmaze import InputError, Problem, Stopped
from unmaze.graph.saved.names import Names
from unmaze.graph.saved.packets import Packet, Page
from unmaze.graph.sharded import space, tasks, workers
from unmaze.graph.sharded.dispatch import Dispatcher
from unmaze.graph.space import Needs
from unmaze.runtime.cluster import release
from unmaze.runtime.options import Options


@pytest.fixture(scope="module")
def client():
    with local_cluster() as cluster, Client(cluster, set_as_default=False, timeout=5) as client:
        client.run(stop_optimizing)
        yield client


@pytest.fixture(autouse=True)
def spread_beyond(monkeypatch):
    """`spread_beyond(width)` sets the widest layer in one shard. Wide layers take several rounds."""

    def set_width(width):
        monkeypatch.setattr(space.ShardedSpace, "widest", lambda self: width)

    monkeypatch.setattr(space, "SMALLEST_PAGE", {"native": 2, "python": 2})
    monkeypatch.setattr(space, "PAGES_IN_A_TASK", 12)
    set_width(20)
    return set_width


@pytest.fixture
def calls(monkeypatch):
    """How often each kind of task has been started."""

    def counted(self, task, arguments):
        calls[task.__name__] += 1
        return start(self, task, arguments)

    calls, start = Counter(), Dispatcher.start
    monkeypatch.setattr(Dispatcher, "start", counted)
    return calls


def flood(state):
    """More shortest paths than a word holds, which at last come from all over a wide layer."""
    depth, place = state
    return [(depth + 1, (place + k) % 61 if depth > 6 else 0) for k in range(600)]


@pytest.mark.parametrize(
    ("verb", "problem", "engine", "width"),
    [
        (unmaze.explore, swelling(1), "native", 20),
        (unmaze.shortest, robots(1), "native", 50),
        (unmaze.count_shortest, tangle(1), "native", 20),
        (unmaze.count_shortest, Problem((0, 0), flood, lambda state: state[0] == 9), "native", 20),
        (unmaze.shortest, tangle(2), "python", 20),
        (unmaze.count_shortest, robots(2), "python", 55),
    ],
)
@pytest.mark.slow
def test_the_answer_is_the_same_on_a_cluster(verb, problem, engine, width, client, calls, spread_beyond):
    spread_beyond(width)
    result = verb(problem, client=client, engine=engine)
    assert (facts(verb, result), result.engine) == (expected(verb, problem), engine)
    assert calls["deepen"] and calls["merge"]


@pytest.mark.parametrize("verb", FACTS)
def test_one_task_takes_many_narrow_layers(verb, client, calls):
    problem = ladder(3)
    assert facts(verb, verb(problem, client=client, engine="python")) == expected(verb, problem)
    assert calls["deepen"] < 10 and not calls["merge"]


def test_states_are_spread_before_they_fill_a_worker(client, calls, spread_beyond):
    spread_beyond(10**6)
    result = unmaze.shortest(tangle(3), client=client, engine="python", memory=100_000)
    assert facts(unmaze.shortest, result) == expected(unmaze.shortest, tangle(3)) and calls["spread"]


@pytest.mark.parametrize(
    ("threads", "seconds", "is_spread"), [(2, 2e-7, False), (2, 1e-5, True), (64, 2e-7, True)]
)
def test_layers_are_shared_only_if_that_is_quicker(threads, seconds, is_spread, monkeypatch):
    monkeypatch.undo()
    sharded = space.ShardedSpace(tangle(1), Options(), True, [], None)
    sharded.cluster = SimpleNamespace(addresses=["worker"] * threads)
    sharded.deepened, sharded.deepening_seconds = 10**5, 10**5 * seconds
    assert sharded.widest() > 10**4 and (sharded.widest() < 10**6) == is_spread


@pytest.mark.parametrize("width", [20, 10**6])
@pytest.mark.parametrize("verb", [unmaze.shortest, unmaze.count_shortest])
@pytest.mark.slow
def test_a_checkpoint_goes_to_a_cluster_and_back(verb, width, client, tmp_path, spread_beyond):
    spread_beyond(width)
    problem, nodes = tangle(5), []
    for options in {}, {"client": client}:  # the first stops in the middle of a layer
        with pytest.raises(Stopped) as stop:
            verb(problem, checkpoint=tmp_path, engine="python", max_nodes=40, **options)
        nodes.append(stop.value.partial.nodes)
    assert nodes[0] < nodes[1]
    assert facts(verb, verb(problem, checkpoint=tmp_path)) == expected(verb, problem)


def test_a_depth_limit_within_one_task(client, tmp_path):
    verb, problem, options = unmaze.count_shortest, ladder(3), {"client": client, "engine": "python"}
    with pytest.raises(Stopped, match="deeper than 65"):
        verb(problem, **options, max_depth=65, checkpoint=tmp_path)
    assert facts(verb, verb(problem, **options, max_depth=66, checkpoint=tmp_path)) == expected(verb, problem)


def test_children_in_another_order_are_noticed():
    def expanded(moves):
        problem = Problem(0, moves)
        spec = workers.WorkerSpec(problem, Needs(), False, Options(), [], release(), False)
        page = Page(Packet.pickled([0], Names(problem)))
        return workers.run(tasks.expand, False, cloudpickle.dumps(lambda: spec), [page], [slice(1)], 0, 2)

    first, second = expanded(lambda n: [1, 2]), expanded(lambda n: [2, 1])
    assert workers.part_of(0, first, first.report.checksum).page.packet.length == 2
    with pytest.raises(workers.Diverged):
        workers.part_of(0, second, first.report.checksum)


def test_exceptions_and_refusals(client, tmp_path):
    with pytest.raises(KeyError, match="5"):
        unmaze.explore(Problem(0, lambda n: [n + 1, n + 2] if n < 5 else {}[n]), client=client)
    with pytest.raises(InputError, match="one machine"):
        unmaze.explore(tangle(1), client=client, disk=tmp_path)


def test_a_killed_worker_costs_only_time(client):
    victims = [min(client.run(os.getpid).items())[1]]  # the home of the first shard

    def kill(partial):
        if partial.nodes > 20 and victims:
            os.kill(victims.pop(), KILL)

    result = unmaze.shortest(tangle(3), client=client, progress=kill, engine="python")
    assert not victims and facts(unmaze.shortest, result) == expected(unmaze.shortest, tangle(3))


@pytest.mark.slow
def test_lost_pages_of_a_checkpoint_send_the_search_back_to_it(client, tmp_path, monkeypatch):
    monkeypatch.setattr(space, "SCATTERED_FROM", 0)
    verb, problem, victims = unmaze.shortest, tangle(3), [*client.run(os.getpid).values()]

    def kill(partial):
        while partial.nodes > saved.value.partial.nodes and victims:
            os.kill(victims.pop(), KILL)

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
@pytest.mark.slow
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
            verb(problem, client=client, engine="python", timeout=0.3)
    finally:
        signal.signal(signal.SIGINT, handler)
        freed.touch()
    assert verb(problem, **options).count == 64
    assert not [warning for warning in recwarn if "cannot save" in str(warning.message)]
