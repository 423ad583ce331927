import os
import signal
import sys

import generated
import pytest
from checkers import ALL_QUEENS, UNIQUE_QUEENS, python
from distributed import Client, LocalCluster
from test_checkpoints import walks

import unmaze
from unmaze import Problem, Queens, Stopped

HARD = Queens(17, blocked=[(0, 0)])


def local_cluster():
    return LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster() as cluster, Client(cluster, set_as_default=False, timeout=5) as client:
        yield client


def test_counts_on_a_cluster(client, run, tmp_path):
    assert unmaze.count(Queens(15, unique=True), client=client).count == UNIQUE_QUEENS[14]
    assert unmaze.count(Queens(8), client=client, engine="python").nodes == 2057
    assert run("queens", "count", 13, "--scheduler", client.scheduler.address).out == f"{ALL_QUEENS[12]}\n"

    there, here = unmaze.count(walks(17), client=client), unmaze.count(walks(17))
    assert (there.count, there.nodes, there.engine, there.fallback) == (
        here.count,
        here.nodes,
        "native",
        None,
    )
    with pytest.raises(Stopped):
        unmaze.count(walks(17), client=client, max_nodes=10**6, checkpoint=tmp_path / "count")
    assert unmaze.count(walks(17), checkpoint=tmp_path / "count").count == here.count

    names = generated.load(
        "def moves(n):\n    return [2 * n, 2 * n + 1] if n < 2**22 or n % 2**20 != 9 else {}[n]\n", "<cell>"
    )
    with pytest.raises(KeyError, match=str(2**22 + 9)):
        unmaze.count(Problem(1, names["moves"], lambda n: n >= 2**23), client=client)


def test_a_module_that_workers_cannot_import_is_sent(client, tmp_path):
    (tmp_path / "mine.py").write_text(
        "DEPTH = 12\ndef moves(n):\n    return [n + 1] * 2\ndef goal(n):\n    return n == DEPTH\n"
    )
    (tmp_path / "main.py").write_text(
        "import sys, distributed, unmaze, mine\n"
        "with distributed.Client(sys.argv[1]) as client:\n"
        "    result = unmaze.count(unmaze.Problem(0, mine.moves, mine.goal), client=client)\n"
        "print(result.count, result.engine)\n"
    )
    assert python(tmp_path / "main.py", client.scheduler.address).stdout == "4096 native\n"


def test_a_killed_worker_and_a_lost_scheduler(tmp_path):
    expected = unmaze.count(HARD).count
    with local_cluster() as cluster, Client(cluster, set_as_default=False, timeout=5) as client:
        victims = list(client.run(os.getpid).values())[:1]

        def kill_a_worker(figures):
            if figures.found and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        assert unmaze.count(HARD, client=client, progress=kill_a_worker).count == expected
        assert not victims

        def end_the_scheduler(figures):
            if figures.found and not victims:
                victims.append(cluster.sync(cluster.scheduler.close))

        with pytest.raises(Stopped, match="cluster was lost") as stop:
            unmaze.count(HARD, client=client, progress=end_the_scheduler, checkpoint=tmp_path / "count")
    assert stop.value.reason == "client"
    assert unmaze.count(HARD, checkpoint=tmp_path / "count").count == expected


def test_without_dask_the_message_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = run("queens", "count", 8, "--scheduler", "127.0.0.1:1")
    assert result.status == 2 and 'pip install ".[cluster]"' in result.err
