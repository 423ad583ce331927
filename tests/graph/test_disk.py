"""Breadth-first search that spills to disk, against the interpreter's."""

import errno

import pytest
from graphs import FACTS, expected, facts, ladder, robots, swelling, tangle

import unmaze
from unmaze import InputError, Problem, Stopped
from unmaze.graph.packed import log, window

pytestmark = pytest.mark.usefixtures("unoptimized")


@pytest.fixture(autouse=True)
def tiny_windows(monkeypatch):
    monkeypatch.setattr(window, "FEWEST", 64)


@pytest.mark.parametrize("verb", FACTS)
@pytest.mark.parametrize(("graph", "seeds"), [(tangle, 3), (ladder, 3), (swelling, 1), (robots, 1)])
def test_the_answer_is_the_same_in_any_memory(verb, graph, seeds, tmp_path):
    for seed in range(1, 1 + seeds):
        problem, seen = graph(seed), []
        memory = [1, 39_000, 40_000][seed % 3] if seeds > 1 else 1
        result = verb(problem, engine="native", disk=tmp_path, memory=memory, progress=seen.append)
        assert facts(verb, result) == expected(verb, problem)
        assert result.engine == "native" and seen[-1].disk > 0
        layers = unmaze.explore(problem, engine="python").layers
        assert all(partial.layers == layers[: len(partial.layers)] for partial in seen)
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("verb", FACTS)
@pytest.mark.slow
def test_threads_share_a_search_on_disk(verb, tmp_path):
    problem = tangle(2, 700_001)
    problem = Problem(problem.start, problem.moves, lambda state: state[2] == 234_567)
    result = verb(problem, disk=tmp_path, memory="3MB", workers=3)
    assert facts(verb, result) == facts(verb, verb(problem, engine="native", workers=1))


def test_a_duplicate_is_never_expanded_or_tested_in_place_of_its_key(tmp_path):
    def moves(state):
        place, steps = state
        ahead = [(place + 1, steps + 1)] if place < 400 else []
        return ahead + [(place // 2, steps + 1)] + [(1000 + place, steps)] * (place < steps)

    problem = Problem((0, 0), moves, lambda state: state[0] < state[1] or state[0] == 400, key=lambda s: s[0])
    assert unmaze.explore(problem, disk=tmp_path, memory=1).total == 401
    assert unmaze.shortest(problem, disk=tmp_path, memory=1).length == 400


def test_limits(tmp_path):
    problem, small = ladder(3), {"disk": tmp_path, "memory": 1}
    layers = unmaze.explore(problem, engine="python").layers
    assert unmaze.explore(problem, max_depth=len(layers) - 1, **small).layers == layers
    with pytest.raises(Stopped) as stop:
        unmaze.explore(problem, max_depth=len(layers) - 2, **small)
    assert (stop.value.reason, stop.value.partial.layers) == ("max_depth", layers[:-1])
    with pytest.raises(Stopped) as stop:
        unmaze.explore(problem, max_nodes=150, **small)
    assert stop.value.reason == "max_nodes" and 150 <= stop.value.partial.nodes < 180


def test_a_full_disk_is_a_stop_that_can_be_resumed(tmp_path, monkeypatch):
    problem, options = tangle(1), {"disk": tmp_path, "memory": 39_000, "checkpoint": tmp_path / "saved"}
    write = log.StoredArray.__init__

    def write_while_there_is_room(block, file, array):
        if file.length > 2000:
            with log.writing(file.folder):
                raise OSError(errno.ENOSPC, "No space left on device")
        write(block, file, array)

    with monkeypatch.context() as patch, pytest.raises(Stopped, match="No space left") as stop:
        patch.setattr(log.StoredArray, "__init__", write_while_there_is_room)
        unmaze.explore(problem, **options)
    seen = []
    result = unmaze.explore(problem, **options, progress=seen.append)
    assert facts(unmaze.explore, result) == expected(unmaze.explore, problem)
    assert stop.value.reason == "disk" and seen[0].nodes >= stop.value.partial.nodes > 200


def test_a_stop_for_memory_names_the_option(tmp_path):
    with pytest.raises(Stopped, match="the option disk"):
        unmaze.explore(Problem(0, lambda n: [n + 1]), memory="1MB")
    with pytest.raises(InputError, match="folder that exists"):
        unmaze.explore(tangle(1), disk=tmp_path / "missing")
    with pytest.raises(InputError, match="needs compiled code"):
        unmaze.explore(tangle(1), disk=tmp_path, engine="python")
    with pytest.raises(InputError, match="cannot honour the option disk"):
        unmaze.cheapest(tangle(1), disk=tmp_path)


def test_a_puzzle_that_must_be_interpreted_is_so_in_a_long_run_too(tmp_path):
    problem = unmaze.Cover([["a"]] * 3, times={"a": 2})
    for option in "disk", "checkpoint":
        with pytest.raises(InputError, match="does not compile"):
            unmaze.explore(problem, engine="native", **{option: tmp_path})
    result, plain = unmaze.explore(problem, disk=tmp_path), unmaze.explore(problem, engine="python")
    assert (result.layers, result.engine) == (plain.layers, "python")
