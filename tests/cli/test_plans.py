"""The best solution so far, its bound and its gap: on the bar, at a limit and after Ctrl-C."""

import gc
import json
import sys
import threading
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from inspect import CO_GENERATOR
from itertools import count
from math import inf
from pathlib import Path

import numpy
import pytest
from pages import recordings

import unmaze
from unmaze import Move, Problem, cli
from unmaze.cli import output
from unmaze.results import Partial
from unmaze.runtime.progress import summary

JOBS = """\
from unmaze import Move
N, FUSE = 8, 0
start = (0, 0, 0)
calls = [0]
def moves(state):
    done, last, time = state
    calls[0] += 1
    if calls[0] == FUSE:
        raise KeyboardInterrupt
    for job in range(N):
        if not done >> job & 1:
            minutes = 1 + (7 * last + 3) * (job + 2) % 11
            yield Move((done | 1 << job, job, time + minutes), minutes, f"job {job}")
goal = lambda state: state[0] == 2**N - 1
heuristic = lambda state: N - state[0].bit_count()
minimize = lambda state: state[2]
bound = lambda state: state[2] + heuristic(state)
dominance = lambda state: (state[:2], (state[2],))
"""
VERBS = [("cheapest", "cost", "cost"), ("best", "value", "bound")]
"""Each verb, the field of its result that it optimizes, and the field of `partial` with the bound."""


@pytest.fixture
def ask(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("jobs.py").write_text(JOBS)
    return lambda *arguments: run("run", "jobs.py", *arguments, "--engine", "python")


def page():
    return Path("page.html").read_text("utf-8")


def with_best(value, **figures):
    best = unmaze.best(Problem(0, lambda _: []), maximize=abs)
    return Partial(nodes=10**9, seconds=1, best=replace(best, value=value), **figures)


@pytest.mark.parametrize(
    ("value", "bound", "gap"),
    [
        (100, 90, 0.1),
        (90, 100, 0.1),
        (-90, -100, 0.1),
        (0, 0.0, 0),
        (0, 5, 1),
        (3, -4, 1),
        (3, -inf, 1),
        (inf, inf, 0),
        (Decimal("Infinity"), Fraction(1, 3), 1),
        (Decimal("0.50"), Fraction(1, 3), 1 / 3),
        (Decimal("0.50"), 0.25, 0.5),
        (10**400, 9 * 10**399, 0.1),
        (-(10**400), -0.5, 1),
        (numpy.uint8(90), numpy.float32(100), 0.1),
        (-1234567.123456789, -1234567.123456, pytest.approx(0, abs=1e-9)),
        (Fraction(-(10**30), 7), Fraction(-(10**30), 3), 4 / 7),
        (5, None, None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_the_gap_and_a_bar_that_fits_a_line(value, bound, gap):
    figures = with_best(value, bound=bound, found=10**6, share=0.001)
    assert figures.gap == gap and ("gap " in summary(figures)) == (gap is not None)
    assert len(summary(figures)) <= 63


def test_what_the_bar_says():
    assert summary(with_best(1000, cost=900)).startswith("best so far 1,000, bound 900, gap 10.0%, ")
    assert "gap <0.1%" in summary(with_best(10**6, bound=10**6 + 1))
    assert Partial(nodes=1, seconds=1, cost=4).gap is None


@pytest.mark.parametrize(("verb", "measure", "bound"), VERBS)
def test_methods_and_dominance(ask, verb, measure, bound):
    methods = "auto", "beam", "astar" if verb == "cheapest" else "dfs"
    plain, *others = [
        ask(verb, "--set", "N=6", "--json", "--method", *words).records[0]
        for words in [("beam", "--ignore", "dominance"), *zip(methods)]
    ]
    assert {record[measure] for record in others} == {plain[measure]} and others[1]["nodes"] < plain["nodes"]
    result = ask(verb, "--set", "N=4")
    assert "and the dominance is right" in result.out + result.err
    assert ask(verb, "--method", "dfs" if verb == "cheapest" else "ida").status == 2


def test_a_method_in_the_file_may_be_meant_for_cheapest(ask):
    Path("jobs.py").write_text(JOBS + "method = 'ida'")
    assert ask("best", "--set", "N=4").status == 0


@pytest.mark.parametrize(
    ("words", "search", "line"),
    [
        ("cheapest", "best-first", "dequeue, depth 0, cost 0, bound 4: (0, 0, 0)"),
        ("cheapest --ignore dominance --method beam", "beam", "has no room left for this one"),
        ("cheapest --ignore dominance --method astar", "cheapest", "dequeue, depth 0, cost 0: (0, 0, 0)"),
        ("cheapest --ignore dominance --method ida", None, ""),
        ("best", "best-first", "which does not beat the record of"),
        ("best --method dfs --ignore bound", "best", "\n  the earlier state: ("),
        ("best --method beam", "beam", ", by job 2: "),
    ],
)
def test_a_method_is_replayed_as_itself(ask, words, search, line):
    arguments = *words.split(), "--set", "N=4"
    traced = ask(*arguments, "--trace")
    assert traced.status == (0 if search else 2) and line in traced.out
    for limit in 3, 1000:
        ask(*arguments, "--html", "page.html", "--max-nodes", limit)
        assert {it["search"] for it in recordings(page()) if it} - {"path"} == {search} - {None}


def test_the_verb_trace_takes_a_score_and_gives_the_numbers(ask):
    events = ask("trace", "--search", "best", "--set", "N=6", "--json").records[:-1]
    pruned = [event for event in events if event["kind"] == "pruned"]
    assert pruned and all(event["bound"] >= event["record"] for event in pruned)
    assert any("dominator" in event for event in events)


@pytest.mark.parametrize(("verb", "measure", "bound"), VERBS)
def test_a_stop_gives_the_best_the_bound_and_the_gap(ask, verb, measure, bound):
    arguments = verb, "--method", "beam", "--max-nodes", 60
    partial = ask(*arguments, "--json").records[0]["partial"]
    best, result = partial["best"], ask(*arguments, "--html", "page.html")
    assert partial["gap"] == pytest.approx(1 - partial[bound] / best[measure]) and not best["optimal"]
    words = f"bound {partial[bound]}, gap {partial['gap']:.1%}"
    headline = result.out.splitlines()[0]
    assert result.status == 3 and headline.startswith(f"{measure} {best[measure]}, ")
    assert all("not proved" in text and words in text for text in (headline, page()))
    assert len(best["labels"]) == 8 and all(label in result.out for label in best["labels"])
    early = ask(verb, "--method", "beam", "--max-nodes", 3)
    assert early.out == "" and "no solution yet" in early.err


@pytest.mark.parametrize(("verb", "measure", "bound"), VERBS)
def test_ctrl_c_gives_the_same(ask, capsys, monkeypatch, verb, measure, bound):
    def interrupted(*flags):
        words = "run", "jobs.py", verb, "--method", "beam", "--engine", "python", "--set", "FUSE=60"
        monkeypatch.setattr(sys, "argv", ["unmaze", *words, *flags])
        with pytest.raises(SystemExit, match="130"):
            cli.main()
        return capsys.readouterr().out

    monkeypatch.setattr(cli.os, "_exit", sys.exit)
    record = json.loads(interrupted("--json"))
    assert record["status"] == "interrupted" and {bound, "gap"} <= record["partial"].keys()
    headline = interrupted("--html", "page.html").splitlines()[0]
    assert headline.startswith(f"{measure} {record['partial']['best'][measure]}, ")
    assert all("not proved" in text and "gap" in text for text in (headline, page()))


def test_a_log_has_each_improvement_on_stderr(ask, monkeypatch):
    monkeypatch.setattr(output, "LOG_SECONDS", 0)
    result = ask("cheapest", "--method", "beam", "--progress", "--json")
    lines = result.err.splitlines()
    assert f"best so far {result.records[0]['cost']}, " in lines[-1] and len(lines) == len({*lines})
    assert ask("cheapest", "--no-progress").err == ""


@pytest.mark.parametrize("method", ["beam", "dfs", "cheapest"])
def test_ctrl_c_at_any_call_keeps_a_true_best_and_bound(method):
    def moves(state):
        expanded.append(done := state[0])
        _, last, time = state
        steps = [(job, 1 + (7 * last + 3) * (job + 2) % 11) for job in range(4) if not done >> job & 1]
        return [Move((done | 1 << job, job, time + minutes), minutes) for job, minutes in steps]

    def time(state):
        return state[2]

    def search():
        problem, options = Problem((0, 0, 0), moves, lambda state: state[0] == 15), {"engine": "python"}
        if method == "cheapest":
            return unmaze.cheapest(problem, method="beam", **options).cost
        return unmaze.best(problem, minimize=time, bound=time, method=method, **options).value

    def interrupt(frame, event, _):
        # An exception in a generator that is being closed would be lost, and `threading` survives none.
        is_safe = not frame.f_code.co_flags & CO_GENERATOR and frame.f_globals is not vars(threading)
        if event == "call" and is_safe and next(calls) == fuse:
            raise KeyboardInterrupt(frame.f_code.co_filename)

    expanded, values = [], []
    least = search()
    for fuse in count(0, 17):  # noqa: B007
        calls, expanded = count(), []
        try:
            sys.setprofile(interrupt)
            search()
            break
        except KeyboardInterrupt as ending:
            if partial := getattr(ending, "partial", None):
                value, bound = partial._bracket
                assert (bound or 0) <= least <= value == time(partial.best.path[-1])
                assert not partial.best.optimal
                values += [(-len(expanded), value)] * (ending.args == (__file__,))
        finally:
            sys.setprofile(None)
            gc.enable()
    latest_first = [value for _, value in sorted(values)]  # the calls in between depend on the clock
    assert latest_first == sorted(latest_first) and latest_first[0] == least
