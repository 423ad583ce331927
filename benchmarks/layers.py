"""Breadth-first search on disk, with a checkpoint and on a cluster, each beside the same search in memory."""

import tempfile
import time

import unmaze

from .measure import Timing, measure, row
from .runtime import local_client

SETUP = "from benchmarks.layers import pancakes, hanoi, sieve"


def pancakes(size):
    return unmaze.Problem(tuple(range(size)), lambda s: [s[:k][::-1] + s[k:] for k in range(2, size + 1)])


def hanoi(discs):
    """Thousands of narrow layers."""

    def moves(pegs):
        for disc, peg in enumerate(pegs):
            if peg not in pegs[:disc]:
                for other in range(3):
                    if other not in pegs[: disc + 1]:
                        yield (*pegs[:disc], other, *pegs[disc + 1 :])

    return unmaze.Problem((0,) * discs, moves)


def sieve(size):
    """Directed, with edges back to every layer."""
    return unmaze.Problem(1, lambda n: [(n * n + 1) % size, (3 * n + 1) % size, n * 5 % size])


def run(**_):
    each = {}
    for problem in "pancakes(10)", "pancakes(11)", "hanoi(14)", "sieve(10_000_019)":
        call = f"explore({problem}, engine='native', %s)"
        whole = each[problem] = measure(call % "", "result.total", SETUP, repeats=2)
        with tempfile.TemporaryDirectory() as folder:
            options = f"disk={folder!r}, memory={int(whole.megabytes / 5)} * 10**6"
            spilt = measure(call % options, "result.total", SETUP, repeats=2)
        row(f"{problem} on disk, in a fifth", spilt, f"in memory, {whole.megabytes:.0f} MB", whole)

    larger, smaller = each["pancakes(11)"], each["pancakes(10)"]
    scaled = Timing(larger.seconds / 11, megabytes=larger.megabytes / 11)
    row("an eleventh of 11 pancakes", scaled, f"10 pancakes, {smaller.megabytes:.0f} MB", smaller)

    with tempfile.TemporaryDirectory() as folder:
        call = f"explore(pancakes(11), checkpoint={folder!r}, checkpoint_every=2)"
        saved = measure(call, "result.total", SETUP, repeats=1)
    row("11 pancakes, saved every 2 s", saved._replace(seconds=saved.wall), "unsaved", Timing(larger.wall))
    cluster()


def cluster():
    from unittest import mock  # these would add to the other rows' memory

    from unmaze.graph.sharded.space import ShardedSpace

    with local_client() as client:
        unmaze.explore(pancakes(4), client=client)  # the workers load the compiler
        problems = {
            "ten million numbers": sieve(10_000_019),
            "10 pancakes": pancakes(10),
            "Hanoi with 14 discs": hanoi(14),
            "11 pancakes": pancakes(11),
        }
        for name, problem in problems.items():
            here = whole_call(problem, workers=2)
            row(f"{name}, two Dask workers", whole_call(problem, client=client), "two threads", here)
            if name == "ten million numbers":  # they fit one worker, so they are not spread unless forced
                with mock.patch.object(ShardedSpace, "widest", lambda self: 500_000):
                    row(f"{name}, in two shards", whole_call(problem, client=client), "two threads", here)


def whole_call(problem, **options):
    """The second of two calls, so that the cache is warm."""
    for _ in range(2):
        began = time.perf_counter()
        result = unmaze.explore(problem, **options)
    return Timing(time.perf_counter() - began, answer=result.layers)
