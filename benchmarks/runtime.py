"""Threads, progress and the cluster, each beside the same search without it."""

import time
from contextlib import contextmanager

import unmaze

from .baselines import plain
from .measure import EXAMPLES, Timing, measure, row


def lopsided_moves(state):
    left, seed = state
    return [(left - 1 - 3 * k, (seed * 48271 + k) % 2147483647) for k in range(2 + seed % 3) if left > 3 * k]


LOPSIDED = unmaze.Problem((52, 1), lopsided_moves, lambda state: state[0] == 0)
SOKOBAN = unmaze.Problem(*plain.load(EXAMPLES / "sokoban.py")[1][:3])
PANCAKES = unmaze.Problem(tuple(range(10)), lambda s: [s[:k][::-1] + s[k:] for k in range(2, 11)])
SEARCHES = {
    "count 17 queens": "count(Queens(17), %s)",
    "count a lopsided tree": "count(LOPSIDED, %s)",
    "shortest Sokoban": "shortest(SOKOBAN, %s)",
    "explore 10 pancakes": "explore(PANCAKES, %s)",
}


def run(**_):
    setup = "from benchmarks.runtime import LOPSIDED, PANCAKES, SOKOBAN"
    for name, call in SEARCHES.items():
        # In turns, so that a slow spell of the machine falls on both.
        pairs = [[measure(call % f"workers={w}", setup=setup, repeats=1) for w in (1, 2)] for _ in range(5)]
        one, two = map(min, zip(*pairs))
        row(f"{name}, two threads", two, "one thread", one)
    progress()
    cluster()


def progress():
    """The time that the bar takes, against the time of the search that it shows."""
    setup = """
import io, os, sys
from unmaze.runtime.progress import Progress
os.environ["FORCE_COLOR"], sys.stderr, spent, stepped = "1", io.StringIO(), [], Progress.stepped
def timed(self, run):
    began = time.perf_counter()
    stepped(self, run)
    spent.append(time.perf_counter() - began)
Progress.stepped = timed
"""
    ours = measure("count(Queens(19), progress=True)", "sum(spent)", setup, repeats=1)
    row("count 19 queens, with a bar", Timing(ours.seconds + ours.answer), "its search", Timing(ours.seconds))


@contextmanager
def local_client():
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as workers, Client(workers) as client:
        yield client


def cluster():
    with local_client() as client:
        queens = unmaze.Queens(18)
        unmaze.count(queens, client=client)  # the workers load their kernels
        pairs = [(unmaze.count(queens, client=client), unmaze.count(queens, workers=2)) for _ in range(2)]
        there, here = (
            min(Timing(result.seconds, answer=result.count) for result in side) for side in zip(*pairs)
        )
        row("count 18 queens, two Dask workers", there, "two threads", here)

        # The scheduler and the client both live in this process, so its CPU time is theirs.
        scheduler = client.cluster.scheduler
        tasks, began = scheduler.n_tasks, time.process_time()
        for _ in range(3):
            unmaze.count(queens, client=client)
        cost = (time.process_time() - began) / (scheduler.n_tasks - tasks)
        row("scheduler's and client's CPU for a task", Timing(cost), "a task's work", Timing(2.0))
