"""Every argument of a verb or a puzzle that can change the answer is part of a checkpoint's question.

These tests go through the signatures, so a new argument fails them until it is listed here.
"""

import inspect
import typing
from contextlib import suppress
from functools import partial

import pytest

import unmaze
from unmaze import Cover, InputError, Problem, Queens, Sliding, Stopped, verbs
from unmaze.runtime.checkpoint import identity

NEUTRAL = {"engine", "workers", "timeout", "max_nodes", "memory", "progress", "client", "disk"}
NEUTRAL |= {"checkpoint", "checkpoint_every"}
"""They change how an answer is found, and never what it is."""


def steps(n):
    return [2 * n, 2 * n + 1] if n < 32 else []


def problem(**changes):
    return Problem(**{"start": 1, "moves": steps, "goal": lambda n: n >= 32} | changes)


def cover(**changes):
    options = {"x": ["a"], "y": ["a", "c"], "z": ["b"], "w": ["b", "c"]}
    return Cover(**{"options": options, "secondary": ["c"]} | changes)


def sliding(**changes):
    return Sliding(**{"board": "1 2 3/4 5 6/0 7 8"} | changes)


def queens(**changes):
    return Queens(**{"n": 5} | changes)


def on(make, verb, **fixed):
    return lambda checkpoint, **changes: verb(
        make(**changes), checkpoint=checkpoint, engine="python", **fixed
    )


def with_options(verb, **fixed):
    return partial(verb, engine="python", **fixed)


OTHER = {"problem": problem(start=2), "max_depth": 2}
CASES = {
    unmaze.count: (with_options(unmaze.count, problem=problem(), by=abs), OTHER | {"by": hex}),
    unmaze.best: (
        with_options(unmaze.best, problem=problem(), maximize=abs),
        OTHER
        | {"maximize": lambda n: -n, "minimize": abs, "bound": lambda n: 99}
        | {"dominance": lambda n: (n, ()), "method": "beam"},
    ),
    unmaze.shortest: (
        with_options(unmaze.shortest, problem=problem(), target=40),
        OTHER | {"target": 9, "backward": lambda n: [n // 2]},
    ),
    unmaze.count_paths: (with_options(unmaze.count_paths, problem=problem()), OTHER | {"by": "cost"}),
    unmaze.count_shortest: (with_options(unmaze.count_shortest, problem=problem()), OTHER),
    unmaze.explore: (with_options(unmaze.explore, problem=problem()), OTHER),
    Sliding.solve: (
        with_options(Sliding.solve, self=sliding(), method="ida"),
        {"self": sliding(board="1 2 3/4 5 6/7 0 8"), "method": "bfs", "max_depth": 1},
    ),
    Problem: (
        on(problem, unmaze.count_shortest),
        {"start": 2, "moves": lambda n: steps(n)[:1], "goal": lambda n: n > 8, "key": bool, "starts": [1, 3]},
    ),
    Queens: (on(queens, unmaze.count), {"n": 6, "placed": [(0, 0)], "blocked": [(0, 0)], "unique": True}),
    Cover: (
        on(cover, unmaze.count),
        {"options": [["a"], ["b"]], "primary": ["a", "b", "d"], "secondary": [], "times": {"a": (0, 2)}}
        | {"symmetries": [{"a": "b", "b": "a"}]},
    ),
    Sliding: (on(sliding, Sliding.solve), {"board": "1 2 3/4 5 6/7 0 8", "goal": "1 2 3/4 5 6/7 0 8"}),
}
"""For each: how to ask a question with a checkpoint, and another value for each argument."""
IN_PLACE_OF = {"minimize": {"maximize": None}, "starts": {"start": unmaze.problem.NOT_GIVEN}}


def arguments_of(function):
    """Its named parameters, and the keys of the `TypedDict` that gives its other keywords."""
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            yield from typing.get_args(parameter.annotation)[0].__annotations__
        else:
            yield name


def test_every_verb_with_a_checkpoint_and_every_puzzle_is_listed(tmp_path):
    public = [getattr(unmaze, name) for name in unmaze.__all__]
    puzzles = {thing for thing in public if inspect.isclass(thing) and issubclass(thing, Problem)}
    assert puzzles <= CASES.keys()
    for verb in {thing for thing in public if getattr(thing, "__module__", "") == verbs.__name__} - {*CASES}:
        with pytest.raises(InputError, match="cannot honour the option checkpoint"):
            verb(problem(), checkpoint=tmp_path)


def outcome(ask, **arguments):
    try:
        result = ask(**arguments)
    except Stopped as stop:
        return stop.reason
    return [
        getattr(result, name, None) for name in ("count", "counts", "value", "path", "layers", "farthest")
    ]


@pytest.mark.parametrize(
    ("function", "name"),
    [(function, name) for function in CASES for name in arguments_of(function) if name not in NEUTRAL],
    ids=lambda part: getattr(part, "__name__", part),
)
def test_another_argument_never_gets_the_old_answer(tmp_path, monkeypatch, function, name):
    monkeypatch.setattr(identity, "MOST_PROBES", 0)
    ask, others = CASES[function]
    change, saved = {name: others[name], **IN_PLACE_OF.get(name, {})}, tmp_path / "saved"
    assert outcome(ask, checkpoint=saved) == outcome(ask, checkpoint=saved) == outcome(ask, checkpoint=None)
    expected = outcome(ask, checkpoint=None, **change)
    with suppress(InputError):
        assert outcome(ask, checkpoint=saved, **change) == expected
        assert name == "max_depth"


class Room:
    """Its instances all look alike."""


ROOMS = [Room() for _ in range(4)]
RING = Problem(ROOMS[0], lambda room: [ROOMS[ROOMS.index(room) - 1]])
RENAMED = cover(options={"X": ["a"], "y": ["a", "c"], "z": ["b"], "w": ["b", "c"]})


def borrowing(board):
    return Problem(board.start, board.moves, board.goal)


@pytest.mark.parametrize(
    ("verb", "old", "new"),
    [
        (partial(unmaze.shortest, RING), ROOMS[1], ROOMS[2]),
        (partial(unmaze.shortest, problem(key=abs)), 40, 41),
        (partial(unmaze.shortest, sliding()), (1, 2, 3, 4, 5, 6, 7, 0, 8), (1, 2, 3, 0, 5, 6, 4, 7, 8)),
        (partial(unmaze.shortest, queens()), (0, 2), (0, 3)),
        (unmaze.count_shortest, borrowing(sliding()), borrowing(sliding(goal="1 2 3/4 5 6/7 0 8"))),
        (partial(unmaze.count, by=min), cover(), RENAMED),
        (unmaze.shortest, cover(), RENAMED),
    ],
)
def test_targets_and_the_names_of_options_count(tmp_path, monkeypatch, verb, old, new):
    monkeypatch.setattr(identity, "MOST_PROBES", 0)
    ask = partial(verb, engine="python", checkpoint=tmp_path / "saved")
    assert outcome(partial(ask, old)) == outcome(partial(ask, old))
    with pytest.raises(InputError, match=r"the (target|naming of the options) has changed"):
        ask(new)


def test_a_count_does_not_depend_on_names(tmp_path):
    for puzzle in cover(), RENAMED:
        assert unmaze.count(puzzle, checkpoint=tmp_path / "saved").count == 3
