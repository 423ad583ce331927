import asyncio
import dataclasses
import json
import os
import pickle
import sys
import threading
import time

import dask
import generated
import pytest
from checkers import ALL_QUEENS, UNIQUE_QUEENS, python
from clusters import local_cluster
from distributed import Client
from processes import KILL
from resuming import FINDINGS, GRAPHS, walks

import unmaze
from unmaze import InputError, Problem, Queens, Stopped
from unmaze.runtime.failures import packed


@pytest.fixture(scope="module")
def client():
    with local_cluster() as cluster, Client(cluster, set_as_default=False, timeout=5) as client:
        yield client


@pytest.mark.slow
def test_a_cover_with_symmetries_on_a_cluster(client):
    """Necklaces of eight beads, by the number that are black."""
    turn = {at: (at + 1) % 8 for at in range(8)}
    beads = unmaze.Cover([[at] for at in turn], times=dict.fromkeys(turn, (0, 1)), symmetries=[turn])
    by_number = unmaze.count(beads, by=len, client=client, engine="python").counts
    assert [*by_number.values()] == [1, 1, 4, 7, 10, 7, 4, 1, 1]
    assert unmaze.count(beads, max_depth=8, client=client, engine="python").count == 36


def test_a_sliding_board_on_a_cluster(client, run, tmp_path):
    puzzle, file = unmaze.Sliding("7 2 4/5 0 6/8 3 1"), tmp_path / "solve"
    with pytest.raises(Stopped):
        puzzle.solve(client=client, engine="python", max_nodes=20, checkpoint=file)
    run("slide", "tables", "build", "3x3")
    command = "slide", "solve", "7 2 4/5 0 6/8 3 1", "--checkpoint", file, "--json"
    [record] = run(*command, "--scheduler", client.scheduler.address).records
    assert record["length"] == 20 and puzzle.check(record["moves"])


def test_counts_on_a_cluster(client, run, tmp_path):
    assert unmaze.count(Queens(15, unique=True), client=client).count == UNIQUE_QUEENS[14]
    assert unmaze.count(Queens(8), client=client, engine="python").nodes == 2057
    assert unmaze.count(GRAPHS, client=client).count == unmaze.count(GRAPHS).count
    assert run("queens", "count", 13, "--scheduler", client.scheduler.address).out == f"{ALL_QUEENS[12]}\n"
    part = "queens", "count", 22, "--part", "3/1000000"
    assert run(*part, "--scheduler", client.scheduler.address).out == run(*part).out != "0\n"

    with pytest.raises(Stopped):
        unmaze.count(Queens(15), client=client, max_nodes=10**4, checkpoint=tmp_path / "queens")
    assert unmaze.count(Queens(15), checkpoint=tmp_path / "queens").count == ALL_QUEENS[14]

    there, here = unmaze.count(walks(15), client=client), unmaze.count(walks(15))
    assert (there.count, there.nodes, there.engine, there.fallback) == (
        here.count,
        here.nodes,
        "native",
        None,
    )
    with pytest.raises(Stopped):
        unmaze.count(walks(15), client=client, max_nodes=10**5, checkpoint=tmp_path / "count")
    assert unmaze.count(walks(15), checkpoint=tmp_path / "count").count == here.count

    source = "def moves(n):\n    return [2 * n, 2 * n + 1] if n < 2**18 or n % 2**16 != 9 else {}[n]\n"
    names = generated.load(f"import unmaze\n@unmaze.jit\n{source}", "<cell>")
    with pytest.raises(KeyError, match=str(2**18 + 9)):
        unmaze.count(Problem(1, names["moves"], lambda n: n >= 2**19), client=client)


def test_findings_on_a_cluster(client):
    for _, ask, field in FINDINGS:
        there, here = (
            getattr(ask(walks(12), engine="python", **on), field) for on in ({"client": client}, {})
        )
        assert there == here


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


class BadMove(Exception):
    def __init__(self, state, why="none"):
        super().__init__(f"{state}: {why}")
        self.state = state


class Missing(FileNotFoundError):
    __slots__ = ("number",)

    def __init__(self, number, name):
        super().__init__(2, "gone", name)
        self.number = number


@dataclasses.dataclass(frozen=True)
class Frozen(KeyError):
    number: int


@pytest.mark.parametrize(
    "error",
    [
        BadMove(1, "why"),
        Missing(1, "file"),
        Frozen(number=1),
        OSError(2, "gone", "file"),
        ImportError("no", name="module"),
        UnicodeDecodeError("ascii", b"x", 0, 1, "why"),
        json.JSONDecodeError("why", "text", 1),
        ExceptionGroup("all", [BadMove(1, "why")]),
    ],
    ids=repr,
)
def test_an_exception_travels_as_itself(error):
    def facts(error):
        parts = [getattr(error, name, None) for name in ("number", "name", "filename")]
        return type(error), repr(error), str(error), vars(error), parts

    assert facts(pickle.loads(packed(error))) == facts(error)


def test_an_exception_comes_back(client):
    class Stuck(Exception):
        def __init__(self, state, why):
            super().__init__(f"{state} is {why}")
            self.state, self.lock = state, threading.Lock()

    def moves(n):
        if n == 9:
            raise Stuck(n, "stuck") from KeyError(n)
        return [2 * n, 2 * n + 1]

    with pytest.raises(Stuck, match=r"^9 is stuck$") as raised:
        unmaze.count(Problem(1, moves, lambda n: n > 99), client=client)
    assert (raised.value.state, repr(raised.value.__cause__)) == (9, "KeyError(9)")


def test_workers_with_another_hash_seed_count_the_same(client):
    def moves(word):
        return [word + letter for letter in set("abcdefgh") if letter >= word[-1:] or len(word) < 3]

    words = Problem("", moves, lambda word: len(word) == 7)
    there, here = unmaze.count(words, client=client, engine="python"), unmaze.count(words, engine="python")
    assert (there.count, there.nodes) == (here.count, here.nodes)


def test_workers_with_another_version_are_refused(client, monkeypatch):
    monkeypatch.setattr("unmaze.runtime.cluster.release", lambda: "99")
    with pytest.raises(InputError, match=r"another version of unmaze: .*, and not 99"):
        unmaze.count(Queens(6), client=client, engine="python")


def test_an_asynchronous_client_is_refused(client):
    async def ask():
        async with Client(client.scheduler.address, asynchronous=True, set_as_default=False) as other:
            unmaze.count(Queens(6), client=other)

    with pytest.raises(InputError, match="asynchronous"):
        asyncio.run(ask())


@pytest.mark.slow
def test_a_cluster_that_grows_and_loses_a_worker_and_then_its_scheduler(tmp_path):
    def moves(n):
        if os.getpid() != here:
            time.sleep(0.002)  # so that a count takes several tasks, however quick the machine
        return [2 * n, 2 * n + 1]

    def until_grown(figures):
        if len(cluster.workers) > 1:
            raise KeyboardInterrupt

    def kill_a_worker(figures):
        if figures.found and victims:
            os.kill(victims.pop(), KILL)

    def end_the_scheduler(figures):
        if figures.found and not victims:
            victims.append(cluster.sync(cluster.scheduler.close))

    here, tree = os.getpid(), Problem(1, moves, lambda n: n >= 512)
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "1s"})  # or closing waits for 30 s
    with impatient, local_cluster(1) as cluster, Client(cluster, set_as_default=False, timeout=5) as client:
        on_cluster = {"client": client, "engine": "python"}
        adaptive = cluster.adapt(minimum=1, maximum=2, interval="100ms")
        with pytest.raises(KeyboardInterrupt):
            unmaze.count(
                Problem(1, moves, lambda n: n >= 2**30), **on_cluster, progress=until_grown, timeout=120
            )
        adaptive.stop()
        client.wait_for_workers(2)

        victims = list(client.run(os.getpid).values())[:1]
        assert unmaze.count(tree, **on_cluster, progress=kill_a_worker).count == 512
        assert not victims
        client.wait_for_workers(
            2
        )  # Dask cannot close a worker that is still starting when the scheduler ends

        with pytest.raises(Stopped, match="cluster was lost") as stop:
            unmaze.count(tree, **on_cluster, progress=end_the_scheduler, checkpoint=tmp_path / "count")
    assert stop.value.reason == "client"
    assert unmaze.count(tree, engine="python", checkpoint=tmp_path / "count").count == 512


def test_without_dask_the_message_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = run("queens", "count", 8, "--scheduler", "127.0.0.1:1")
    assert result.status == 2 and 'pip install ".[cluster]"' in result.err


def test_a_file_is_run_on_workers_that_do_not_have_it(client, run, tmp_path):
    (tmp_path / "sizes.py").write_text("def steps():\n    return 1, 1\n")
    (file := tmp_path / "walks.py").write_text(
        "import sizes\nN, BAD = 3, -1\nstart = 0\n"
        "def moves(n):\n    assert n != BAD\n    return [n + step for step in sizes.steps()]\n"
        "goal = lambda n: n == N\n"
    )
    command = "run", file, "count", "--scheduler", client.scheduler.address, "--set", "N=12"
    assert run(*command, "--json").records[0].items() >= {"count": 4096, "engine": "native"}.items()
    result = run(*command, "--set", "BAD=11")
    assert result.status == 2 and result.err.count("File") == 1 and "assert n != BAD" in result.err
